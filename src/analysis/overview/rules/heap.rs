//! Rules about what is allocated, and what stays on the heap.

use itertools::Itertools;

use super::Needs::{Enabled, Present};
use super::{FINE, Found, MEBIBYTE, Rule, SECOND, found, grade, info_if};
use crate::analysis::gc::COLLECTION;
use crate::analysis::notes::advice::Jdk;
use crate::analysis::overview::allocation;
use crate::analysis::overview::proof::{Proof, Row, bytes, limit, most, per_second, span, total};
use crate::analysis::parts::OLD_OBJECT;
use crate::analysis::source::{ALLOCATION_SAMPLE, IN_NEW_TLAB};
use crate::query::units::{count, counted, percent, share};
use crate::query::{Cell, Query};
use crate::store::{is_jdk_class, simple_name};
use crate::{Error, Result};

pub(super) const HEAP_CONFIGURATION: &str = "jdk.GCHeapConfiguration";
const HEAP_SIZES: &[super::Needs] =
    &[Enabled(&[COLLECTION]), Enabled(&["jdk.GCHeapSummary"]), Present(&[HEAP_CONFIGURATION])];
const ALLOCATIONS: &[&str] = &[ALLOCATION_SAMPLE, IN_NEW_TLAB, "datadog.ObjectSample"];
const BOXES: [&str; 6] = ["Integer", "Long", "Double", "Float", "Short", "Character"];
const LEAST_SAMPLES: i64 = 20;
/// The heap's trend is judged by the lowest point of each of this many stretches.
const STRETCHES: usize = 4;

pub const RULES: &[Rule] = &[
    Rule {
        name: "heap-full",
        title: "A nearly full heap",
        needs: HEAP_SIZES,
        advice: "Raise -Xmx, or keep less alive. \
            The leak candidates (jdk.OldObjectSample) show what fills it.",
        check: full,
    },
    Rule {
        name: "leak",
        title: "Leaks",
        needs: &[Enabled(&[OLD_OBJECT])],
        advice: "See what holds them under the paths from GC roots, and bound or clear it.",
        check: leak,
    },
    Rule {
        name: "heap-growth",
        title: "A growing heap",
        needs: HEAP_SIZES,
        advice: "It may be garbage that awaits an old collection. If it lasts, look for a leak.",
        check: growth,
    },
    Rule {
        name: "boxing",
        title: "Boxing",
        needs: &[Enabled(ALLOCATIONS)],
        advice: "Use primitive arrays, collections or streams where these are allocated.",
        check: boxing,
    },
    Rule {
        name: "allocation-rate",
        title: "Heavy allocation",
        needs: &[Enabled(ALLOCATIONS)],
        advice: "Reuse buffers and avoid copies there, for fewer collections.",
        check: rate,
    },
    Rule {
        name: "finalizers",
        title: "Finalizers",
        needs: &[Enabled(&["jdk.FinalizerStatistics"])],
        advice: "They keep objects for an extra collection. Use try-with-resources or a Cleaner.",
        check: finalizers,
    },
];

/// The collection that left the least in each stretch, and the heap's limit.
fn lows<'a>(query: Query, proof: &'a Proof) -> Result<(Vec<Row<'a>>, i64)> {
    let rows = proof.rows().filter(|row| *row.cell("heap_after_bytes") != Cell::Null).collect_vec();
    let size = limit(query, HEAP_CONFIGURATION, "maxSize")?;
    let Some(size) = size.filter(|_| rows.len() >= 2 * STRETCHES) else {
        return Err(Error::Invalid(format!("It takes {} collections to tell.", 2 * STRETCHES)));
    };
    let edges = (0..=STRETCHES).map(|stretch| stretch * rows.len() / STRETCHES);
    let low = |(from, to)| rows[from..to].iter().copied().min_by_key(|&row| left(row));
    Ok((edges.tuple_windows().filter_map(low).collect(), size))
}

fn left(collection: Row) -> i64 {
    collection.integer("heap_after_bytes")
}

fn full(query: Query) -> Found {
    let proof = Proof::of(query, "gc")?;
    let (lows, size) = lows(query, &proof)?;
    let last = lows[STRETCHES - 1];
    let evidence = format!(
        "The last quarter of the collections each left at least {} of {} in use.",
        bytes(left(last)),
        bytes(size)
    );
    found(
        grade(share(left(last), size), [0.8, 0.9]),
        "The heap is nearly full",
        evidence,
        last.lead(),
    )
}

fn growth(query: Query) -> Found {
    let proof = Proof::of(query, "gc")?;
    let (lows, size) = lows(query, &proof)?;
    let (first, last) = (lows[0], lows[STRETCHES - 1]);
    let is_growing = lows.is_sorted_by(|&a, &b| left(a) < left(b))
        && left(last).saturating_sub(left(first)) >= size / 10;
    let evidence = format!(
        "The least left after a collection rose steadily from {} to {}, of {}.",
        bytes(left(first)),
        bytes(left(last)),
        bytes(size)
    );
    found(info_if(is_growing), "The heap keeps growing", evidence, last.lead())
}

/// What is built at start-up is all old, and what is in use is all young. A leak has every age.
fn leak(query: Query) -> Found {
    let proof = Proof::of(query, "memory-leaks-by-site")?;
    if proof.rows().next().is_none() {
        let reason =
            "The selection has no surviving objects. They are noted at the recording's end.";
        let obstacle = Jdk::of(query)?.obstacle(OLD_OBJECT);
        return Err(Error::Invalid(obstacle.unwrap_or(reason.to_owned())));
    }
    let least_gap = (span(query).length() / 10).max(SECOND / 2);
    let has_every_age = |row: &Row| {
        let [young, middle, old] =
            ["min_age_ns", "p50_age_ns", "max_age_ns"].map(|it| row.integer(it));
        middle.saturating_sub(young).min(old.saturating_sub(middle)) >= least_gap
            && young <= old / 2
    };
    let Some(row) =
        most(proof.rows().filter(|it| has_every_age(it) && !it.is_in_recorder()), "count")
    else {
        return FINE;
    };
    let mut evidence = format!(
        "{} of {} still alive are these, aged from {} to {}.",
        count(row.integer("count")),
        counted(proof.total("count"), "sampled object"),
        row.time("min_age_ns"),
        row.time("max_age_ns")
    );
    if let Cell::List(path) = row.cell("path") {
        let steps = path.iter().skip(1).rev().skip(1).filter_map(|it| it.clone().into_text());
        let mut own = steps.filter(|step| step.contains('.') && !is_jdk_class(step));
        evidence.extend(own.next().map(|holder| format!(" They are held through {holder}.")));
    }
    // Without a site, the objects of one class may have nothing to do with each other.
    let warning = if *row.cell("method") == Cell::Null { i64::MAX } else { 40 };
    let title = format!("Possible leak of {}{}", simple_name(&row.text("class")), row.in_site());
    found(grade(row.integer("count"), [15, warning]), title, evidence, row.lead())
}

fn boxing(query: Query) -> Found {
    let proof = allocation::by_class(query)?;
    let is_box = |row: &Row| {
        row.text("class").strip_prefix("java.lang.").is_some_and(|name| BOXES.contains(&name))
    };
    let boxes = proof.rows().filter(|row| is_box(row) && row.integer("samples") > 1);
    let Some(main) = most(boxes.clone(), "bytes") else { return FINE };
    let size = total(boxes.clone(), "bytes");
    let (part, rate) = (share(size, proof.total("bytes")), per_second(size, query) as i64);
    let severity = grade(rate, [MEBIBYTE / 4, 50 * MEBIBYTE]);
    let severity = severity.filter(|_| part >= 0.2 && total(boxes, "samples") >= LEAST_SAMPLES);
    let evidence = format!(
        "Boxes, mostly {}, are {} of all allocation: {} a second.",
        simple_name(&main.text("class")),
        percent(part),
        bytes(rate)
    );
    found(severity, "Boxing drives allocation", evidence, main.lead())
}

fn rate(query: Query) -> Found {
    let proof = allocation::by_site(query)?;
    let Some(top) = most(proof.rows().filter(|it| it.integer("samples") > 1), "bytes") else {
        return FINE;
    };
    let rate = per_second(proof.total("bytes"), query) as i64;
    let evidence = format!(
        "The program allocates {} a second, {} of it here.",
        bytes(rate),
        percent(share(top.integer("bytes"), proof.total("bytes")))
    );
    let is_heavy = rate >= 500 * MEBIBYTE && proof.total("samples") >= LEAST_SAMPLES;
    found(info_if(is_heavy), format!("Allocation is heavy{}", top.in_site()), evidence, top.lead())
}

fn finalizers(query: Query) -> Found {
    let proof = Proof::of(query, "finalizers")?;
    let own = proof.rows().filter(|row| !is_jdk_class(&row.text("class")));
    let objects = |row: &Row| row.integer("count").saturating_add(row.integer("finalized"));
    let Some(row) = own.max_by_key(objects) else { return FINE };
    let evidence = format!(
        "{} are on the heap, and {} have been finalized.",
        count(row.integer("count")),
        count(row.integer("finalized"))
    );
    let title = format!("Objects of {} have a finalizer", simple_name(&row.text("class")));
    found(info_if(objects(&row) >= 1000), title, evidence, row.lead())
}
