//! Rules about what is allocated, and what stays on the heap.

use itertools::Itertools;

use super::rule::Needs::{Enabled, Present};
use super::rule::{FINE, MEBIBYTE, Rule, RuleResult, blaming, found, grade, info_if};
use crate::analysis::diagnosis::evidence::{Evidence, EvidenceRow, bytes, most, per_second, total};
use crate::analysis::diagnosis::{Site, allocation};
use crate::analysis::table::key;
use crate::analysis::{gc, memory};
use crate::jvm::readings::limit;
use crate::model::units::{count, percent, share};
use crate::model::{event, field};
use crate::query::{Cell, Query};
use crate::store::{is_jdk_class, simple_name};
use crate::{Error, Result};

pub(super) const HEAP_SIZES: &[super::rule::Needs] = &[
    Enabled(&[event::GARBAGE_COLLECTION]),
    Enabled(&[event::GC_HEAP_SUMMARY]),
    Present(&[event::GC_HEAP_CONFIGURATION]),
];
const ALLOCATIONS: &[&str] = &[
    event::OBJECT_ALLOCATION_SAMPLE,
    event::OBJECT_ALLOCATION_IN_NEW_TLAB,
    event::DATADOG_OBJECT_SAMPLE,
];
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
        needs: &[Enabled(&[event::FINALIZER_STATISTICS])],
        advice: "They keep objects for an extra collection. Use try-with-resources or a Cleaner.",
        check: finalizers,
    },
];

/// The collection that left the least in each stretch, and the heap's limit.
fn lows<'a>(query: Query, evidence: &'a Evidence) -> Result<(Vec<EvidenceRow<'a>>, i64)> {
    let rows =
        evidence.rows().filter(|row| *row.cell(key::heap_after_bytes) != Cell::Null).collect_vec();
    let size = limit(query, event::GC_HEAP_CONFIGURATION, field::maxSize)?;
    let Some(size) = size.filter(|_| rows.len() >= 2 * STRETCHES) else {
        return Err(Error::NoEvidence(format!("It takes {} collections to tell.", 2 * STRETCHES)));
    };
    let edges = (0..=STRETCHES).map(|stretch| stretch * rows.len() / STRETCHES);
    let low = |(from, to)| rows[from..to].iter().copied().min_by_key(|&row| left(row));
    Ok((edges.tuple_windows().filter_map(low).collect(), size))
}

fn left(collection: EvidenceRow) -> i64 {
    collection.integer(key::heap_after_bytes)
}

fn full(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &gc::GC)?;
    let (lows, size) = lows(query, &evidence)?;
    let last = lows[STRETCHES - 1];
    let explanation = format!(
        "The last quarter of the collections each left at least {} of {} in use.",
        bytes(left(last)),
        bytes(size)
    );
    found(
        grade(share(left(last), size), [0.8, 0.9]),
        "The heap is nearly full",
        explanation,
        last.drilldown(),
    )
}

fn boxing(query: Query) -> RuleResult {
    let evidence = allocation::by_class(query)?;
    let is_box = |row: &EvidenceRow| {
        row.text(key::class).strip_prefix("java.lang.").is_some_and(|name| BOXES.contains(&name))
    };
    let all_bytes = evidence.total(key::bytes);
    let boxes =
        evidence.rows().filter(|row| is_box(row) && allocation::is_well_sampled(row, all_bytes));
    let Some(main) = most(boxes.clone(), key::bytes) else { return FINE };
    let size = total(boxes.clone(), key::bytes);
    let (part, rate) = (share(size, all_bytes), per_second(size, query) as i64);
    let severity = grade(rate, [MEBIBYTE / 4, 50 * MEBIBYTE]);
    let severity = severity.filter(|_| part >= 0.2 && total(boxes, key::samples) >= LEAST_SAMPLES);
    let explanation = format!(
        "Boxes, mostly {}, are {} of all allocation: {} a second.",
        simple_name(&main.text(key::class)),
        percent(part),
        bytes(rate)
    );
    let events = main.drilldown().row.filter(|_| severity.is_some());
    let site = events.map(|it| Site::of_events(query, &it)).transpose()?.flatten();
    let title = format!("Boxing drives allocation{}", Site::place(&site));
    blaming(found(severity, title, explanation, main.drilldown()), site, None)
}

fn rate(query: Query) -> RuleResult {
    let evidence = allocation::by_site(query)?;
    let all_bytes = evidence.total(key::bytes);
    let sites = evidence.rows().filter(|row| allocation::is_well_sampled(row, all_bytes));
    let Some(top) = most(sites, key::bytes) else { return FINE };
    let rate = per_second(all_bytes, query) as i64;
    let explanation = format!(
        "The program allocates {} a second, {} of it at one site.",
        bytes(rate),
        percent(share(top.integer(key::bytes), all_bytes))
    );
    let is_heavy = rate >= 500 * MEBIBYTE && evidence.total(key::samples) >= LEAST_SAMPLES;
    found(
        info_if(is_heavy),
        format!("Allocation is heavy{}", top.in_site()),
        explanation,
        top.drilldown(),
    )
}

fn finalizers(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &memory::FINALIZERS)?;
    let own = evidence.rows().filter(|row| !is_jdk_class(&row.text(key::class)));
    let objects =
        |row: &EvidenceRow| row.integer(key::count).saturating_add(row.integer(key::finalized));
    let Some(row) = own.max_by_key(objects) else { return FINE };
    let explanation = format!(
        "{} are on the heap, and {} have been finalized.",
        count(row.integer(key::count)),
        count(row.integer(key::finalized))
    );
    let title = format!("Objects of {} have a finalizer", simple_name(&row.text(key::class)));
    found(info_if(objects(&row) >= 1000), title, explanation, row.drilldown())
}
