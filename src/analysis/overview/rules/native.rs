//! Rules about memory outside the heap.

use super::Needs::Present;
use super::heap::HEAP_CONFIGURATION;
use super::{FINE, Found, MEBIBYTE, Rule, SECOND, finding, found, grade, info_if, warn_if};
use crate::analysis::overview::Lead;
use crate::analysis::overview::proof::{Proof, bytes, figure, limit, most, span};
use crate::query::units::{count, duration, percent, share};
use crate::query::{Aggregate, Query, Selection, TimeRange};
use crate::{Error, Result};

const CONTAINER: &str = "jdk.ContainerConfiguration";
const MACHINE: &str = "jdk.PhysicalMemory";
const RESIDENT: &str = "jdk.ResidentSetSize";
const NEAR_LIMIT: f64 = 0.9;
const NATIVE_GROWTH: [i64; 2] = [64 * MEBIBYTE, 512 * MEBIBYTE];
/// A younger JVM is expected to load classes.
const SETTLED_NS: i64 = 300 * SECOND;

pub const RULES: &[Rule] = &[
    Rule {
        name: "memory-limit",
        title: "Memory near its limit",
        needs: &[Present(&[CONTAINER, MACHINE])],
        advice: "The process may be killed or swapped. Lower -Xmx, or provide more memory.",
        check: near_limit,
    },
    Rule {
        name: "native-growth",
        title: "Growing native memory",
        needs: &[Present(&[RESIDENT]), Present(&[HEAP_CONFIGURATION])],
        advice: "Look for direct buffers, threads and native libraries that are never released. \
            -XX:NativeMemoryTracking=summary shows the JVM's own part.",
        check: native_growth,
    },
    Rule {
        name: "class-growth",
        title: "Classes that pile up",
        needs: &[Present(&["jdk.ClassLoadingStatistics"])],
        advice: "Look for class loaders, proxies or scripts that are made again for each use.",
        check: class_growth,
    },
    Rule {
        name: "code-cache",
        title: "A full code cache",
        needs: &[Present(&["jdk.CodeCacheStatistics"])],
        advice: "Without room, the JIT stops compiling. Raise -XX:ReservedCodeCacheSize.",
        check: code_cache,
    },
];

fn near_limit(query: Query) -> Found {
    let limits = [
        limit(query, CONTAINER, "memoryLimit")?.map(|size| (size, "container")),
        limit(query, MACHINE, "totalSize")?.map(|size| (size, "machine")),
    ];
    let Some((size, owner)) = limits.into_iter().flatten().min() else { return FINE };
    let of_limit = |used| {
        format!("{}, {} of the {owner}'s {}", bytes(used), percent(share(used, size)), bytes(size))
    };
    let is_near = |used| share(used, size) >= NEAR_LIMIT;
    let resident = Proof::of(query, "resident-size")?;
    let container = Proof::of(query, "container-memory-usage")?;
    let [own, all] = [&resident, &container].map(|it| it.total("max_bytes"));
    let heap = limit(query, HEAP_CONFIGURATION, "maxSize")?.unwrap_or(0);
    let title = format!("Memory is near the {owner}'s limit");
    let usage = if is_near(own) {
        finding(warn_if(true), title, format!("The process held {}.", of_limit(own)), resident.lead)
    } else {
        let evidence = format!("It used {}. Some may be file cache, which can go.", of_limit(all));
        finding(info_if(owner == "container" && is_near(all)), title, evidence, container.lead)
    };
    let evidence = format!("The heap may grow to {}. The JVM needs more besides.", of_limit(heap));
    let title = format!("The heap's limit leaves no room in the {owner}");
    let setup = finding(
        grade(share(heap, size), [NEAR_LIMIT, 1.0]),
        title,
        evidence,
        Lead::to("heap-configuration"),
    );
    Ok(usage.into_iter().chain(setup).collect())
}

/// Growth that stops is a program settling in, so trends are judged in both halves of the time.
fn halves(query: Query) -> Result<[Selection; 2]> {
    let span = span(query);
    if span.length() < 60 * SECOND {
        return Err(Error::Invalid("It takes a minute to tell a trend.".to_owned()));
    }
    let middle = span.start + span.length() / 2;
    let halves = [TimeRange { end: middle, ..span }, TimeRange { start: middle, ..span }];
    Ok(halves.map(|range| Selection { range, ..query.selection.clone() }))
}

fn native_growth(query: Query) -> Found {
    let [earlier, later] = halves(query)?;
    let resident = Proof::of(query.with(&later), "resident-size")?;
    let row = resident.highest("growth_bytes")?;
    let before = Proof::of(query.with(&earlier), "resident-size")?.total("growth_bytes");
    let heap = figure(query, "jdk.GCHeapSummary", Aggregate::Max("heapSpace.committedSize"))?;
    let heap = heap.map(|size| size as i64).or(limit(query, HEAP_CONFIGURATION, "maxSize")?);
    // Touching the heap's pages also makes the process grow, but never beyond the heap's size.
    let outside = row.integer("bytes").saturating_sub(heap.unwrap_or(0));
    let growth = row.integer("growth_bytes").min(outside.saturating_sub(4 * NATIVE_GROWTH[0]));
    let mut evidence = format!(
        "The process grew by {} in the first half of the time and {} in the second. \
         At least {} is outside the heap.",
        bytes(before),
        bytes(row.integer("growth_bytes")),
        bytes(outside)
    );
    let tracked = Proof::of(query, "native-memory-committed")?;
    let part = most(tracked.rows().filter(|it| !it.is("category", "Java Heap")), "growth_bytes");
    let part = part.filter(|it| it.integer("growth_bytes") >= NATIVE_GROWTH[0]);
    evidence.extend(part.map(|it| {
        format!(
            " The category '{}' grew by {}.",
            it.text("category"),
            bytes(it.integer("growth_bytes"))
        )
    }));
    let lead = part.map_or(row.lead(), |it| it.lead());
    found(grade(growth.min(before), NATIVE_GROWTH), "Native memory keeps growing", evidence, lead)
}

fn class_growth(query: Query) -> Found {
    let gain = |half: Selection| -> Result<i64> {
        let proof = Proof::of(query.with(&half), "class-loading")?;
        Ok(proof.highest("loaded")?.integer("loaded").saturating_sub(proof.total("unloaded")))
    };
    let [earlier, later] = halves(query)?;
    let started = query.jvms().find_map(|jvm| query.recording.jvm(jvm).start_ns);
    let middle = query.recording.start_ns.saturating_add(later.range.start);
    let is_settled = started.is_none_or(|start| middle.saturating_sub(start) >= SETTLED_NS);
    let (earlier, later) = (gain(earlier)?, gain(later)?);
    let evidence = format!(
        "In {}, the JVM gained {} classes in the first half and {} in the second.",
        duration(span(query).length()),
        count(earlier),
        count(later)
    );
    let severity = grade(earlier.min(later), [500, 5_000]).filter(|_| is_settled);
    found(severity, "Classes pile up", evidence, Lead::to("class-loaders"))
}

fn code_cache(query: Query) -> Found {
    let proof = Proof::of(query, "code-cache")?;
    proof.highest("min_free_bytes")?;
    let (free, times_full) = (proof.total("min_free_bytes"), proof.total("times_full"));
    let size = limit(query, "jdk.CodeCacheConfiguration", "reservedSize")?.unwrap_or(0);
    let severity = warn_if(times_full > 0).or(info_if(free < size / 10));
    let evidence =
        format!("As little as {} was free. Times full: {}.", bytes(free), count(times_full));
    found(severity, "The code cache is running out", evidence, proof.lead)
}
