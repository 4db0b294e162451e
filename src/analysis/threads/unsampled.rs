//! The time that threads were measured to run, and that no sample or wait already accounts for.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::starts::Lifetimes;
use crate::Result;
use crate::jvm::WeightedRows;
use crate::jvm::sources::cpu_time::MeasuredCpu;
use crate::model::Source;
use crate::query::Query;
use crate::store::{Footprint, ThreadId, ThreadKey};

#[derive(Clone, Default)]
struct ThreadTimes(HashMap<ThreadKey, i64>);

impl Footprint for ThreadTimes {
    fn bytes(&self) -> usize {
        32 * self.0.len()
    }
}

pub(crate) fn by_thread(query: Query) -> Result<Arc<Vec<(ThreadKey, i64)>>> {
    query.recording.recent.get_or_compute(("unsampled", query.selection.clone()), || find(query))
}

/// A read from a file uses CPU time too, so a thread gets no more than its events leave of its life.
fn find(query: Query) -> Result<Vec<(ThreadKey, i64)>> {
    let measured = MeasuredCpu::of(query)?;
    let mut unsampled = measured.unsampled_by_thread(query)?;
    unsampled.retain(|it| it.1 > 0);
    if unsampled.is_empty() {
        return Ok(Vec::new());
    }
    let accounted = accounted(query)?;
    let (lifetimes, recorded) = (Lifetimes::of(query)?, query.recorded_times());
    let capped = unsampled.into_iter().map(|(thread, time)| {
        let life = lifetimes.of_thread(thread.key);
        let lived =
            recorded[thread.key.jvm.0 as usize].covered(life.intersection(query.selection.range));
        let left = lived.saturating_sub(accounted.get(&thread.key).copied().unwrap_or(0));
        (thread.key, time.min(left).max(0))
    });
    Ok(capped.collect())
}

/// The time of each thread's waits and samples. A virtual thread is never measured, so it has none.
fn accounted(query: Query) -> Result<HashMap<ThreadKey, i64>> {
    let add = |times: &mut ThreadTimes, block: WeightedRows| {
        let threads = block.rows.column(block.rows.event_type().thread_column()).values();
        let weights = izip!(threads, block.weights).filter(|it| it.1 > 0);
        // A thread writes its events in batches.
        let join = |a: (i64, i64), b: (i64, i64)| match a.0 == b.0 {
            true => Ok((a.0, a.1.saturating_add(b.1))),
            false => Err((a, b)),
        };
        for (thread, weight) in weights.coalesce(join) {
            let thread = ThreadId::from_cell(thread).map(|id| query.recording.symbols.thread(id));
            if let Some(thread) = thread.filter(|it| !it.is_virtual) {
                let time = times.0.entry(thread.key).or_default();
                *time = time.saturating_add(weight);
            }
        }
    };
    let parts = Source::Activity.fold_in_parts(query, ("accounted times", true), add)?;
    let times = parts.into_iter().flat_map(|it| it.0).into_grouping_map();
    Ok(times.reduce(|a, _, b| a.saturating_add(b)).into_iter().collect())
}
