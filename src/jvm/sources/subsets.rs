//! Rules for which events of a type belong to a source.

use foldhash::HashSet;

use super::allocation::recorded_samples;
use crate::Result;
use crate::jvm::sampling::Samplings;
use crate::jvm::settings::text;
use crate::model::{event, field};
use crate::query::{Input, Mask, Query, Subset};
use crate::store::EventType;

pub static CPU_SAMPLES: Subset = Subset { name: "cpu samples", fields: &[], mask: cpu_samples };

pub static WALL_SAMPLES: Subset =
    Subset { name: "wall samples", fields: &[], mask: |query, ty| Ok(!cpu_samples(query, ty)?) };

/// CPU samples, in the chunks that lack the better samples of CPU time.
pub static UNTIMED_SAMPLES: Subset = Subset {
    name: "untimed samples",
    fields: &[],
    mask: |query, ty| {
        Ok(cpu_samples(query, ty)?.and(in_chunks_without(query, ty, &[event::CPU_TIME_SAMPLE])))
    },
};

/// The TLAB events and the sample event are two estimates of the same bytes. Each chunk uses one.
pub static UNSAMPLED_ALLOCATIONS: Subset = Subset {
    name: "unsampled allocations",
    fields: &[],
    mask: |query, ty| {
        let (tlabs, samples) = (
            chunks_with(query, event::OBJECT_ALLOCATION_IN_NEW_TLAB),
            chunks_with(query, event::OBJECT_ALLOCATION_SAMPLE),
        );
        Ok(Mask::whole_blocks(ty, |block| {
            tlabs.contains(&block.segment) || !samples.contains(&block.segment)
        }))
    },
};

pub static ALLOCATION_SAMPLES: Subset =
    Subset { name: "allocation samples", fields: &[], mask: allocation_samples };

/// The same, even where there are TLAB events.
pub static LATER_ALLOCATION_SAMPLES: Subset =
    Subset { name: "later allocation samples", fields: &[], mask: recorded_samples };

pub(crate) fn in_chunks_without(query: Query, ty: &EventType, others: &[&str]) -> Mask {
    let chunks: HashSet<_> = others.iter().flat_map(|name| chunks_with(query, name)).collect();
    Mask::whole_blocks(ty, |block| !chunks.contains(&block.segment))
}

fn chunks_with(query: Query, event_type: &str) -> HashSet<usize> {
    query.recording.event_type(event_type).blocks.iter().map(|block| block.segment).collect()
}

/// async-profiler can write wall-clock samples under the name of the JDK's CPU samples.
fn cpu_samples(query: Query, ty: &EventType) -> Result<Mask> {
    const CPU: &str = "STATE_DEFAULT";
    let from_jvm = Mask::whole_blocks(ty, |block| !query.recording.is_from_profiler(block.segment));
    if (!from_jvm.clone()).is_empty() {
        return Ok(from_jvm);
    }
    // Old versions mark nothing, and then all of a JVM's samples are of the event that was profiled.
    let (samplings, mut needs_marks) = (Samplings::of(query)?, HashSet::default());
    for rows in query.scan(&Input::new(&ty.name), &[field::state])?.blocks() {
        let is_telling = |row| {
            matches!(text(query, &rows, field::state, row).as_deref(), Some(CPU | "STATE_SLEEPING"))
        };
        let chunk = rows.block.segment;
        if query.recording.is_from_profiler(chunk)
            && (samplings.0[chunk].is_wall_only || (0..rows.block.rows.len()).any(is_telling))
        {
            needs_marks.insert(rows.block.jvm);
        }
    }
    let unmarked = Mask::whole_blocks(ty, |block| !needs_marks.contains(&block.jvm));
    Ok(from_jvm.or(unmarked).or(query.text_mask(ty, field::state, |state| state == CPU)?))
}

fn allocation_samples(query: Query, ty: &EventType) -> Result<Mask> {
    let tlabs = chunks_with(query, event::OBJECT_ALLOCATION_IN_NEW_TLAB);
    let is_used = Mask::whole_blocks(ty, |block| !tlabs.contains(&block.segment));
    if is_used.is_empty() {
        return Ok(is_used);
    }
    Ok(is_used.and(recorded_samples(query, ty)?))
}
