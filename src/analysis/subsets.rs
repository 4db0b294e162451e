//! Rules for which events of a type belong to a source.

use foldhash::{HashMap, HashSet};
use itertools::izip;

use super::parts::DATADOG_EXCEPTION;
use super::sampling::Samplings;
use super::settings::text;
use super::source::{ALLOCATION_SAMPLE, CPU_TIME_SAMPLE, EXCEPTION, IN_NEW_TLAB};
use crate::Result;
use crate::query::{Input, Mask, Query, Subset};
use crate::store::{EventType, Kind, STACK, START, ThreadId};

pub static CPU_SAMPLES: Subset = Subset { name: "cpu samples", fields: &[], mask: cpu_samples };

pub static WALL_SAMPLES: Subset =
    Subset { name: "wall samples", fields: &[], mask: |query, ty| Ok(!cpu_samples(query, ty)?) };

/// CPU samples, in the chunks that lack the better samples of CPU time.
pub static UNTIMED_SAMPLES: Subset = Subset {
    name: "untimed samples",
    fields: &[],
    mask: |query, ty| {
        Ok(cpu_samples(query, ty)?.and(in_chunks_without(query, ty, &[CPU_TIME_SAMPLE])))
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

/// The same, even where there are TLAB events.
pub static LATER_ALLOCATION_SAMPLES: Subset =
    Subset { name: "later allocation samples", fields: &[], mask: later_allocation_samples };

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
    mask: |query, ty| Ok(in_chunks_without(query, ty, &[EXCEPTION, DATADOG_EXCEPTION])),
};

pub static OTHERWISE_UNSEEN_THROWABLES: Subset = Subset {
    name: "otherwise unseen throwables",
    fields: &[],
    mask: |query, ty| Ok(in_chunks_without(query, ty, &[EXCEPTION])),
};

fn in_chunks_without(query: Query, ty: &EventType, others: &[&str]) -> Mask {
    let chunks: HashSet<_> = others.iter().flat_map(|name| chunks_with(query, name)).collect();
    Mask::whole_blocks(ty, |block| !chunks.contains(&block.chunk))
}

fn chunks_with(query: Query, event_type: &str) -> HashSet<usize> {
    query.recording.event_type(event_type).blocks.iter().map(|block| block.chunk).collect()
}

/// async-profiler can write wall-clock samples under the name of the JDK's CPU samples.
fn cpu_samples(query: Query, ty: &EventType) -> Result<Mask> {
    const CPU: &str = "STATE_DEFAULT";
    let from_jvm = Mask::whole_blocks(ty, |block| !query.recording.is_from_profiler(block.chunk));
    if (!from_jvm.clone()).is_empty() {
        return Ok(from_jvm);
    }
    // Old versions mark nothing, and then all of a JVM's samples are of the event that was profiled.
    let (samplings, mut needs_marks) = (Samplings::of(query)?, HashSet::default());
    for rows in query.scan(&Input::new(&ty.name), &["state"])?.blocks() {
        let is_telling = |row| {
            matches!(text(query, &rows, "state", row).as_deref(), Some(CPU | "STATE_SLEEPING"))
        };
        let chunk = rows.block.chunk;
        if query.recording.is_from_profiler(chunk)
            && (samplings.0[chunk].is_wall_only || (0..rows.block.rows.len()).any(is_telling))
        {
            needs_marks.insert(rows.block.jvm);
        }
    }
    let unmarked = Mask::whole_blocks(ty, |block| !needs_marks.contains(&block.jvm));
    Ok(from_jvm.or(unmarked).or(query.text_mask(ty, "state", |state| state == CPU)?))
}

/// A thread's first sample carries all that it allocated before, so that of a thread which is older
/// than the recording is left out.
fn allocation_samples(query: Query, ty: &EventType) -> Result<Mask> {
    let tlabs = chunks_with(query, IN_NEW_TLAB);
    let is_used = Mask::whole_blocks(ty, |block| !tlabs.contains(&block.chunk));
    if is_used.is_empty() {
        return Ok(is_used);
    }
    Ok(is_used.and(later_allocation_samples(query, ty)?))
}

fn later_allocation_samples(query: Query, ty: &EventType) -> Result<Mask> {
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
    Ok(Mask::by_block(ty.blocks.len(), |block| {
        (0..ty.blocks[block].rows.len()).map(|row| !firsts.contains(&(block, row))).collect()
    }))
}
