//! Which sampled allocations were still in use when the recording ended.

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use crate::Result;
use crate::model::{NULL, event, field};
use crate::query::{Mask, Query, Subset};
use crate::store::{EventType, START};

/// A profiler lists the survivors again in each chunk.
pub static LAST_SURVIVORS: Subset = Subset {
    name: "last survivors",
    fields: &[],
    mask: |_, ty| {
        let last: HashMap<_, _> =
            ty.blocks.iter().map(|block| (block.jvm, block.segment)).collect();
        Ok(Mask::whole_blocks(ty, |block| last[&block.jvm] == block.segment))
    },
};

/// The JVM lists them again at each dump, all with one time. A profiler's list is preferred.
pub static LAST_OLD_OBJECTS: Subset =
    Subset { name: "last old objects", fields: &[START], mask: last_old_objects };

pub static NEVER_FREED: Subset =
    Subset { name: "never freed", fields: &[START, field::address], mask: never_freed };

fn last_old_objects(query: Query, ty: &EventType) -> Result<Mask> {
    let starts = query.column(ty, START)?;
    let latest = izip!(&ty.blocks, &starts.0)
        .map(|(block, starts)| (block.jvm, starts.bounds().map_or(NULL, |it| *it.end())));
    let mut latest = latest.into_grouping_map().max();
    for name in [event::PROFILER_LIVE_OBJECT, event::DATADOG_HEAP_LIVE_OBJECT] {
        for block in &query.recording.event_type(name).blocks {
            latest.remove(&block.jvm);
        }
    }
    Ok(Mask::by_block(ty.blocks.len(), |block| {
        let latest = latest.get(&ty.blocks[block].jvm).copied();
        starts.0[block].map(|start| Some(start) == latest)
    }))
}

/// A block is gone once anything later happens at its address: a free, or its use for another.
fn never_freed(query: Query, mallocs: &EventType) -> Result<Mask> {
    let mut last = HashMap::default();
    for (ty, is_malloc) in
        [(mallocs, true), (&*query.recording.event_type(event::PROFILER_FREE), false)]
    {
        let [starts, addresses] = query.columns(ty, [START, field::address])?;
        for (index, block) in ty.blocks.iter().enumerate() {
            query.task.check()?;
            let events = izip!(0usize.., starts.0[index].values(), addresses.0[index].values());
            for (row, start, address) in events {
                // `realloc` can free and allocate an address within one tick, in that order.
                let event = (start, is_malloc.then_some((index, row)));
                let known = last.entry((block.jvm, address)).or_insert(event);
                *known = event.max(*known);
            }
        }
    }
    let kept: HashSet<_> = last.into_values().filter_map(|(_, malloc)| malloc).collect();
    Ok(Mask::by_block(mallocs.blocks.len(), |block| {
        (0..mallocs.blocks[block].rows.len()).map(|row| kept.contains(&(block, row))).collect()
    }))
}
