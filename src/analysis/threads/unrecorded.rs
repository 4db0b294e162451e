//! Accounts for time that left no event, because it came in pieces that were under the thresholds.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::cost::Cost;
use crate::Result;
use crate::jvm::waits::{idle, wait};
use crate::model::{Activity, Source, event};
use crate::query::{Input, Query, Selection};
use crate::store::{STACK, ThreadId};

/// Fewer traces of a wait than this may be chance.
const LEAST_TRACES: i64 = 5;

/// The samples of one event type, by thread and stack.
fn counts(query: Query, event_type: &str) -> Result<HashMap<(ThreadId, i64), i64>> {
    let fields = [query.recording.event_type(event_type).thread_column(), STACK];
    let parts =
        query.scan(&Input::new(event_type), &fields)?.fold(HashMap::default, |counts, rows| {
            let [threads, stacks] = fields.map(|field| rows.column(field).values());
            for (thread, stack, _) in izip!(threads, stacks, rows.counted()).filter(|it| it.2) {
                ThreadId::from_cell(thread)
                    .inspect(|&thread| *counts.entry((thread, stack)).or_insert(0) += 1);
            }
        })?;
    Ok(parts.into_iter().flatten().into_grouping_map().sum().into_iter().collect())
}

/// The time that each thread spent in native calls, whether or not they were recorded as events.
///
/// The sampler takes one thread in native code each period, in turn. So the thread that it takes
/// most often is there for as long as any is, and the others are in proportion.
pub(super) fn native_calls(query: Query) -> Result<Vec<(ThreadId, Cost)>> {
    let (recording, name) = (query.recording, event::NATIVE_METHOD_SAMPLE);
    let Some(period) = Source::Native.period(query)?.filter(|_| recording.count(name) > 0) else {
        return Ok(Vec::new());
    };
    let all = Selection { range: query.selection.range, ..query.selection.jvms_only() };
    let by_thread = counts(query.with(&all), name)?
        .into_iter()
        .map(|((id, _), count)| (recording.symbols.thread(id).key, count));
    let by_jvm =
        by_thread.into_grouping_map().sum().into_iter().map(|(key, count)| (key.jvm, count));
    let sums = by_jvm
        .into_grouping_map()
        .fold((0, 1), |(total, most), _, count| (total + count, count.max(most)));
    let (recorded, overrides) = (query.recorded_times(), query.selection.cleared());
    let doings = idle::doings(query.with(&overrides), name, wait::activity)?;
    let cost = |((thread, stack), count): ((ThreadId, i64), i64)| {
        let jvm = recording.symbols.thread(thread).key.jvm;
        let (total, most) = sums[&jvm];
        let sampled = recorded[jvm.0 as usize]
            .covered(query.selection.range)
            .min(period.saturating_mul(total));
        let doing = doings.get(&stack).copied().unwrap_or((false, Activity::Running));
        (thread, Cost::new(doing, stack, (sampled / most).saturating_mul(count), 0))
    };
    Ok(counts(query, name)?.into_iter().map(cost).collect())
}

/// The samples that caught a thread on its way into a wait. They count waits, and have no time.
pub(super) fn traces(query: Query) -> Result<Vec<(ThreadId, Cost)>> {
    let (mut traces, overrides) = (Vec::new(), query.selection.cleared());
    for name in [event::EXECUTION_SAMPLE, event::OBJECT_ALLOCATION_SAMPLE] {
        let doings = idle::doings(query.with(&overrides), name, wait::activity_in_passing)?;
        traces.extend(counts(query, name)?.into_iter().filter_map(|((thread, stack), count)| {
            Some((thread, Cost::new(*doings.get(&stack)?, stack, 0, count)))
        }));
    }
    Ok(traces)
}

/// Shares out the time that nothing accounts for among the waits that a pool is seen in: its
/// `traces`, and those of its `costs` that are so near the threshold that more must lie below it.
/// Counts do not say how long each kind lasts, so that is only done if hardly any is idle.
pub(super) fn short_waits(costs: &[Cost], traces: &[Cost], threshold: i64, time: i64) -> Vec<Cost> {
    let is_wait = |it: &&Cost| {
        matches!(it.activity, Activity::Lock | Activity::Wait | Activity::Park | Activity::Sleep)
    };
    let (short, long): (Vec<_>, Vec<&Cost>) = costs
        .iter()
        .filter(|it| !it.is_idle && it.count > 0)
        .filter(is_wait)
        .partition(|it| it.time / it.count <= threshold.saturating_mul(3));
    // A long wait leaves a trace too, and is accounted for.
    let explained = long.iter().map(|it| it.activity).unique().collect_vec();
    let unexplained = traces.iter().filter(|it| !it.is_idle && !explained.contains(&it.activity));
    let work = short.into_iter().chain(unexplained).collect_vec();
    let idle: i64 =
        costs.iter().chain(traces).filter(|it| it.is_idle).map(|it| it.count.max(1)).sum();
    let count: i64 = work.iter().map(|it| it.count).sum();
    if count < LEAST_TRACES.max(20 * idle) {
        return Vec::new();
    }
    work.into_iter()
        .map(|it| Cost { time: (time / count).saturating_mul(it.count), count: 0, ..*it })
        .collect()
}
