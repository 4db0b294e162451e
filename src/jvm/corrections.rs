//! Where what was recorded is not what happened, and what to read instead.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::flags::Flags;
use super::readings::readings;
use super::sampling::{Counter, Samplings};
use super::settings::texts;
use crate::Result;
use crate::jvm::waits::classes::OUTERMOST;
use crate::model::{NULL, event, field};
use crate::query::{Correction, ESTIMATE, Filter, Input, Mask, Query, Subset};
use crate::store::{Block, DURATION, EventType, JvmId, START, Vector, Vectors};

/// The events of a type as an analysis should read them. Only the event browser shows them raw.
pub(crate) fn input(event_type: &str) -> Input {
    let recorded = Input::new(event_type);
    match event_type {
        event::CPU_LOAD | event::THREAD_CONTEXT_SWITCH_RATE => recorded.only(&LATER_READINGS),
        event::THREAD_CPU_LOAD => recorded.only(&super::thread_loads::RECORDED),
        event::JAVA_MONITOR_ENTER | event::PROFILER_NATIVE_LOCK => {
            recorded.corrected(&SAMPLED_LOCKS)
        }
        event::THREAD_PARK => recorded.only(&OUTERMOST).corrected(&SAMPLED_LOCKS),
        event::RESIDENT_SET_SIZE => recorded.corrected(&MAPPED_ONCE),
        _ => recorded,
    }
}

/// A rate is measured since the reading before, so the first is zero or is of an earlier time.
static LATER_READINGS: Subset =
    Subset { name: "later readings", fields: &[START], mask: later_readings };

fn later_readings(query: Query, ty: &EventType) -> Result<Mask> {
    let (runs, starts) = (query.recording.runs(), query.column(ty, START)?);
    let earliest =
        |(block, starts): (&Block, &Vector)| Some((runs[block.segment], *starts.bounds()?.start()));
    // async-profiler takes a reading as it starts, which it does not write.
    let blocks =
        izip!(&ty.blocks, &starts.0).filter(|it| !query.recording.is_from_profiler(it.0.segment));
    let firsts = blocks.filter_map(earliest).into_grouping_map().min();
    Ok(Mask::by_block(ty.blocks.len(), |index| {
        starts.0[index].map(|start| firsts.get(&runs[ty.blocks[index].segment]) != Some(&start))
    }))
}

/// async-profiler adds up the waits, and writes the one with which they reach its interval. So a
/// shorter wait stands for the whole interval, and a longer one for itself.
static SAMPLED_LOCKS: Correction = Correction {
    name: "sampled locks",
    fields: &[ESTIMATE],
    is_of_samples: false,
    correct: |query, ty, _| {
        let Some(counter) = Counter::of_waits(&ty.name) else { return Ok(None) };
        at_least_interval(query, ty, counter, [DURATION; 2])
    },
};

/// It samples allocations in the same way. Before JDK 11 it writes the size of the TLAB or object.
pub(super) static SAMPLED_ALLOCATIONS: Correction = Correction {
    name: "sampled allocations",
    fields: &[field::tlabSize, field::allocationSize],
    is_of_samples: false,
    correct: |query, ty, field| match (&*ty.name, field) {
        (event::OBJECT_ALLOCATION_IN_NEW_TLAB, field::allocationSize) => Ok(None),
        _ => at_least_interval(query, ty, Counter::Allocations, [field, field::allocationSize]),
    },
};

fn at_least_interval(
    query: Query,
    ty: &EventType,
    counter: Counter,
    fields: [&str; 2],
) -> Result<Option<Vectors>> {
    if !query.recording.has_profiler_chunks() {
        return Ok(None);
    }
    let (samplings, [first, second]) = (Samplings::of(query)?, query.columns(ty, fields)?);
    let columns = izip!(&ty.blocks, &first.0, &second.0).map(|(block, first, second)| {
        let interval = samplings.0[block.segment].interval(counter);
        let sizes = izip!(first.values(), second.values());
        Vector::new(sizes.map(|(a, b)| if a > 0 { a } else { b }.max(interval)).collect())
    });
    Ok(Some(Vectors(columns.collect())))
}

/// Until it became generational, ZGC mapped its heap three times, and Linux counts a page once for
/// each mapping that has touched it. The size that remains is the least that the process can hold.
static MAPPED_ONCE: Correction = Correction {
    name: "mapped once",
    fields: &[field::size, field::peak],
    is_of_samples: false,
    correct: mapped_once,
};

pub(crate) fn maps_heap_thrice(query: Query, jvm: JvmId) -> Result<bool> {
    let selection = query.unfiltered().selection.narrowed(&[Filter::jvm(query.recording.jvm(jvm))]);
    let own = |field| texts(query.with(&selection), event::GC_CONFIGURATION, field);
    let flags = Flags::of(query, jvm)?;
    Ok(match flags.get("ZGenerational") {
        Some(generational) => flags.is_on("UseZGC") && generational.value == 0,
        None => own(field::oldCollector)?.iter().any(|name| &**name == "Z"),
    })
}

fn mapped_once(query: Query, ty: &EventType, field: &str) -> Result<Option<Vectors>> {
    let mut heaps = HashMap::default();
    for jvm in ty.blocks.iter().map(|block| block.jvm).unique() {
        if maps_heap_thrice(query, jvm)? {
            let most = |event_type, field| -> Result<_> {
                let sizes = readings(query, &Input::new(event_type), &[field])?;
                Ok(sizes.iter().filter(|it| it.0 == jvm).map(|it| it.2 as i64).max())
            };
            let committed = most(event::GC_HEAP_SUMMARY, field::heapSpace_committedSize)?;
            let heap = committed.or(most(event::GC_HEAP_CONFIGURATION, field::maxSize)?);
            heaps.insert(jvm, heap.unwrap_or(i64::MAX).max(0));
        }
    }
    if heaps.is_empty() {
        return Ok(None);
    }
    let sizes = query.column(ty, field)?;
    let columns = izip!(&ty.blocks, &sizes.0).map(|(block, sizes)| {
        let heap = heaps.get(&block.jvm).copied().unwrap_or(0);
        Vector::new(
            sizes.map(|size| if size == NULL { NULL } else { size - 2 * heap.min(size / 3) }),
        )
    });
    Ok(Some(Vectors(columns.collect())))
}
