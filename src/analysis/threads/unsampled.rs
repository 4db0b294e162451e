//! The time that threads were measured to run, and that no sample or wait already accounts for.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{pools, starts};
use crate::Result;
use crate::jvm::sources::cpu_time::MeasuredCpu;
use crate::jvm::{Source, event};
use crate::model::TimeRange;
use crate::query::Query;
use crate::store::ThreadKey;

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
    let accounted = pools::by_thread(query, &Source::Activity, |_| {})?
        .map(|(thread, time)| (query.recording.symbols.thread(thread).key, time))
        .into_grouping_map()
        .reduce(|a, _, b| a.saturating_add(b));
    let times_of = |name| starts::times(query, name).map(HashMap::from_iter);
    let (starts, ends) = (times_of(event::THREAD_START)?, times_of(event::THREAD_END)?);
    let recorded = query.recorded_times();
    let capped = unsampled.into_iter().map(|(thread, time)| {
        let start = starts.get(&thread.key).copied().unwrap_or(i64::MIN);
        let life = TimeRange { start, end: ends.get(&thread.key).copied().unwrap_or(i64::MAX) };
        let lived =
            recorded[thread.key.jvm.0 as usize].covered(life.intersection(query.selection.range));
        let left = lived.saturating_sub(accounted.get(&thread.key).copied().unwrap_or(0));
        (thread.key, time.min(left).max(0))
    });
    Ok(capped.collect())
}
