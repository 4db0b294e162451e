//! Rules about memory outside the heap.

use super::rule::Needs::Present;
use super::rule::{
    FINE, MEBIBYTE, Rule, RuleResult, SECOND, blaming, finding, found, grade, info_if, warn_if,
};
use crate::analysis::diagnosis::evidence::{Evidence, bytes, most};
use crate::analysis::diagnosis::{Drilldown, Growth};
use crate::analysis::table::key;
use crate::analysis::{gc, memory, runtime};
use crate::jvm::readings::{figure, limit};
use crate::model::units::{count, percent, share};
use crate::model::{TimeRange, event, field};
use crate::query::{Aggregate, Query, Selection};
use crate::{Error, Result};

const NEAR_LIMIT: f64 = 0.9;
const NATIVE_GROWTH: [i64; 2] = [64 * MEBIBYTE, 512 * MEBIBYTE];

pub const RULES: &[Rule] = &[
    Rule {
        name: "memory-limit",
        title: "Memory near its limit",
        needs: &[Present(&[event::CONTAINER_CONFIGURATION, event::PHYSICAL_MEMORY])],
        advice: "The process may be killed or swapped. Lower -Xmx, or provide more memory.",
        check: near_limit,
    },
    Rule {
        name: "native-growth",
        title: "Growing native memory",
        needs: &[Present(&[event::RESIDENT_SET_SIZE]), Present(&[event::GC_HEAP_CONFIGURATION])],
        advice: "Look for direct buffers, threads and native libraries that are never released. \
            -XX:NativeMemoryTracking=summary shows the JVM's own part.",
        check: native_growth,
    },
    Rule {
        name: "code-cache",
        title: "A full code cache",
        needs: &[Present(&[event::CODE_CACHE_STATISTICS])],
        advice: "Without room, the JIT stops compiling. Raise -XX:ReservedCodeCacheSize.",
        check: code_cache,
    },
];

fn near_limit(query: Query) -> RuleResult {
    let limits = [
        limit(query, event::CONTAINER_CONFIGURATION, field::memoryLimit)?
            .map(|size| (size, "container")),
        limit(query, event::PHYSICAL_MEMORY, field::totalSize)?.map(|size| (size, "machine")),
    ];
    let Some((size, owner)) = limits.into_iter().flatten().min() else { return FINE };
    let of_limit = |used| {
        format!("{}, {} of the {owner}'s {}", bytes(used), percent(share(used, size)), bytes(size))
    };
    let is_near = |used| share(used, size) >= NEAR_LIMIT;
    let resident = Evidence::of(query, &memory::RESIDENT_SIZE)?;
    let container = Evidence::of(query, &runtime::CONTAINER_MEMORY_USAGE)?;
    let [own, all] = [&resident, &container].map(|it| it.total(key::max_bytes));
    let heap = limit(query, event::GC_HEAP_CONFIGURATION, field::maxSize)?.unwrap_or(0);
    let title = format!("Memory is near the {owner}'s limit");
    let usage = if is_near(own) {
        finding(
            warn_if(true),
            title,
            format!("The process held {}.", of_limit(own)),
            resident.drilldown,
        )
    } else {
        let explanation =
            format!("It used {}. Some may be file cache, which can go.", of_limit(all));
        finding(
            info_if(owner == "container" && is_near(all)),
            title,
            explanation,
            container.drilldown,
        )
    };
    let explanation =
        format!("The heap may grow to {}. The JVM needs more besides.", of_limit(heap));
    let title = format!("The heap's limit leaves no room in the {owner}");
    let setup = finding(
        grade(share(heap, size), [NEAR_LIMIT, 1.0]),
        title,
        explanation,
        Drilldown::to(&gc::HEAP_CONFIGURATION),
    );
    Ok(usage.into_iter().chain(setup).collect())
}

/// Growth that stops is a program settling in, so trends are judged in both halves of the time.
fn halves(query: Query) -> Result<[Selection; 2]> {
    let span = query.span();
    if span.length() < 60 * SECOND {
        return Err(Error::NoEvidence("It takes a minute to tell a trend.".to_owned()));
    }
    let middle = span.start + span.length() / 2;
    let halves = [TimeRange { end: middle, ..span }, TimeRange { start: middle, ..span }];
    Ok(halves.map(|range| Selection { range, ..query.selection.clone() }))
}

fn native_growth(query: Query) -> RuleResult {
    let [earlier, later] = halves(query)?;
    let resident = Evidence::of(query.with(&later), &memory::RESIDENT_SIZE)?;
    let row = resident.highest(key::growth_bytes)?;
    let before =
        Evidence::of(query.with(&earlier), &memory::RESIDENT_SIZE)?.total(key::growth_bytes);
    let heap =
        figure(query, event::GC_HEAP_SUMMARY, Aggregate::Max(field::heapSpace_committedSize))?;
    let heap = heap.map(|size| size as i64).or(limit(
        query,
        event::GC_HEAP_CONFIGURATION,
        field::maxSize,
    )?);
    // Touching the heap's pages also makes the process grow, but never beyond the heap's size.
    let outside = row.integer(key::bytes).saturating_sub(heap.unwrap_or(0));
    let growth = row.integer(key::growth_bytes).min(outside.saturating_sub(4 * NATIVE_GROWTH[0]));
    let mut explanation = format!(
        "The process grew by {} in the first half of the time and {} in the second. \
         At least {} is outside the heap.",
        bytes(before),
        bytes(row.integer(key::growth_bytes)),
        bytes(outside)
    );
    let tracked = Evidence::of(query, &memory::NATIVE_MEMORY_COMMITTED)?;
    let part =
        most(tracked.rows().filter(|it| !it.is(key::category, "Java Heap")), key::growth_bytes);
    let part = part.filter(|it| it.integer(key::growth_bytes) >= NATIVE_GROWTH[0]);
    explanation.extend(part.map(|it| {
        format!(
            " The category '{}' grew by {}.",
            it.text(key::category),
            bytes(it.integer(key::growth_bytes))
        )
    }));
    let drilldown = part.map_or(row.drilldown(), |it| it.drilldown());
    let is_steady = row.integer(key::growth_bytes) >= before / 2;
    blaming(
        found(
            grade(growth.min(before), NATIVE_GROWTH).filter(|_| is_steady),
            "Native memory keeps growing",
            explanation,
            drilldown,
        ),
        None,
        Some(Growth::Native),
    )
}

fn code_cache(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::CODE_CACHE)?;
    evidence.highest(key::min_free_bytes)?;
    let (free, times_full) = (evidence.total(key::min_free_bytes), evidence.total(key::times_full));
    let size = limit(query, event::CODE_CACHE_CONFIGURATION, field::reservedSize)?.unwrap_or(0);
    let severity = warn_if(times_full > 0).or(info_if(free < size / 10));
    let explanation =
        format!("As little as {} was free. Times full: {}.", bytes(free), count(times_full));
    found(severity, "The code cache is running out", explanation, evidence.drilldown)
}
