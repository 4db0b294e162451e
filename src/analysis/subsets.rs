//! Rules for which events of a type belong to a source.

use foldhash::{HashMap, HashSet};
use itertools::izip;

use super::settings::Settings;
use super::source::{ALLOCATION_SAMPLE, EXCEPTION, IN_NEW_TLAB};
use crate::Result;
use crate::query::{Mask, Query, Subset};
use crate::store::{EventType, Kind, STACK, START, ThreadId};

pub static CPU_SAMPLES: Subset = Subset { name: "cpu samples", fields: &[], mask: cpu_samples };

pub static WALL_SAMPLES: Subset =
    Subset { name: "wall samples", fields: &[], mask: |query, ty| Ok(!cpu_samples(query, ty)?) };

/// CPU samples, in the chunks that lack the better samples of CPU time.
pub static UNTIMED_SAMPLES: Subset = Subset {
    name: "untimed samples",
    fields: &[],
    mask: |query, ty| {
        let timed = chunks_with(query, super::source::CPU_TIME_SAMPLE);
        Ok(cpu_samples(query, ty)?
            .and(Mask::whole_blocks(ty, |block| !timed.contains(&block.chunk))))
    },
};

/// The TLAB events and the sample event are two estimates of the same bytes. Each chunk uses one.
pub static UNSAMPLED_ALLOCATIONS: Subset = Subset {
    name: "unsampled allocations",
    fields: &[],
    mask: |query, ty| {
        let (tlabs, samples) =
            (chunks_with(query, IN_NEW_TLAB), chunks_with(query, ALLOCATION_SAMPLE));
        Ok(Mask::whole_blocks(ty, |block| {
            tlabs.contains(&block.chunk) || !samples.contains(&block.chunk)
        }))
    },
};

pub static ALLOCATION_SAMPLES: Subset =
    Subset { name: "allocation samples", fields: &[], mask: allocation_samples };

/// The constructors of `Throwable` and `Error` each report an `Error`.
pub static THROWABLES_ONCE: Subset = Subset {
    name: "throwables once",
    fields: &[STACK],
    mask: |query, ty| {
        let symbols = &query.recording.symbols;
        Ok(Mask::by_distinct_value(&*query.column(ty, STACK)?, |stack| {
            symbols
                .innermost_methods(stack)
                .next()
                .is_none_or(|top| top.name != "java.lang.Error.<init>")
        }))
    },
};

pub static OTHERWISE_UNSEEN_ERRORS: Subset = Subset {
    name: "otherwise unseen errors",
    fields: &[],
    mask: |query, ty| {
        let with_exceptions = chunks_with(query, EXCEPTION);
        Ok(Mask::whole_blocks(ty, |block| !with_exceptions.contains(&block.chunk)))
    },
};

fn chunks_with(query: Query, event_type: &str) -> HashSet<usize> {
    query.recording.event_type(event_type).blocks.iter().map(|block| block.chunk).collect()
}

/// async-profiler can write wall-clock samples under the name of the JDK's CPU samples.
fn cpu_samples(query: Query, ty: &EventType) -> Result<Mask> {
    let from_jvm = Mask::whole_blocks(ty, |block| !query.recording.is_from_profiler(block.chunk));
    if (!from_jvm.clone()).is_empty() {
        return Ok(from_jvm);
    }
    let marked_as_cpu = query.text_mask(ty, "state", |state| state == "STATE_DEFAULT")?;
    // Old versions mark nothing, and then all samples are of the one event that was profiled.
    if marked_as_cpu.is_empty() && !Settings::of(query)?.has("jdk.ActiveRecording", "event", "wall")
    {
        let is_asleep = query.text_mask(ty, "state", |state| state == "STATE_SLEEPING")?;
        if is_asleep.is_empty() {
            return Ok(Mask::whole_blocks(ty, |_| true));
        }
    }
    Ok(from_jvm.or(marked_as_cpu))
}

/// A thread's first sample carries all that it allocated before, so that of a thread which is older
/// than the recording is left out.
fn allocation_samples(query: Query, ty: &EventType) -> Result<Mask> {
    let tlabs = chunks_with(query, IN_NEW_TLAB);
    let is_used = Mask::whole_blocks(ty, |block| !tlabs.contains(&block.chunk));
    if is_used.is_empty() {
        return Ok(is_used);
    }
    let thread = |cell| ThreadId::from_cell(cell).map(|id| query.recording.symbols.thread(id));
    let started = query.recording.event_type("jdk.ThreadStart");
    let field = if started.has("thread", Kind::Thread) { "thread" } else { "" };
    let (runs, threads) = (query.recording.runs(), query.column(&started, field)?);
    let started = izip!(&started.blocks, &threads.0).flat_map(|(block, column)| {
        column.map(|cell| Some((runs[block.chunk], thread(cell)?.key)))
    });
    let started: HashSet<_> = started.flatten().collect();

    let [starts, threads] = query.columns(ty, [START, ty.thread_column()])?;
    let mut firsts = HashMap::default();
    for (block, (starts, threads)) in izip!(&starts.0, &threads.0).enumerate() {
        for (row, (start, thread)) in izip!(starts.values(), threads.map(thread)).enumerate() {
            // A virtual thread's weight is counted by its carrier, whose first sample is unknown.
            let key =
                thread.filter(|it| !it.is_virtual).map(|it| (runs[ty.blocks[block].chunk], it.key));
            if let Some(key) = key.filter(|key| !started.contains(key)) {
                let first = firsts.entry(key).or_insert((start, block, row));
                *first = (*first).min((start, block, row));
            }
        }
    }
    let firsts: HashSet<_> = firsts.into_values().map(|(_, block, row)| (block, row)).collect();
    Ok(is_used.and(Mask::by_block(ty.blocks.len(), |block| {
        (0..ty.blocks[block].rows.len()).map(|row| !firsts.contains(&(block, row))).collect()
    })))
}
