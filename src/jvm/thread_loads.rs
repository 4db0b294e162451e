//! The stretch of time that each reading of a thread's CPU load covers.
//!
//! The JVM reads all threads at once each period, and a single thread as it ends. A reading covers
//! the time since the last such round, or since the thread's start if that is later.

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use super::thread_starts::ThreadStarts;
use crate::Result;
use crate::input::FieldKind;
use crate::model::{TimeRange, Unit, event, field};
use crate::query::{Input, Mask, Query, Subset};
use crate::store::{EventType, START, Thread, ThreadId};

pub(crate) struct ThreadLoad<'a> {
    pub thread: &'a Thread,
    pub span: TimeRange,
    /// These are shares of all the processors that the JVM may use.
    pub user: f64,
    pub total: f64,
    /// It reaches back before the recording, so it is only the part in `span` if the thread has
    /// been as busy all along.
    pub is_of_earlier_time: bool,
}

/// The readings that cover recorded time alone.
pub(super) static RECORDED: Subset =
    Subset { name: "recorded thread loads", fields: &[START], mask: recorded };

fn recorded(query: Query, ty: &EventType) -> Result<Mask> {
    let kept: HashSet<_> = all(query)?.iter().map(|it| (it.thread.key, it.span.end)).collect();
    let [times, threads] = query.columns(ty, [START, ty.thread_column()])?;
    let is_kept = |(time, thread)| {
        let thread = ThreadId::from_cell(thread).map(|id| query.recording.symbols.thread(id));
        thread.is_some_and(|thread| kept.contains(&(thread.key, time)))
    };
    Ok(Mask::by_block(ty.blocks.len(), |block| {
        izip!(times.0[block].values(), threads.0[block].values()).map(is_kept).collect()
    }))
}

/// In order of time. A reading that reaches back before the recording is left out.
pub(super) fn all(query: Query<'_>) -> Result<Vec<ThreadLoad<'_>>> {
    Ok(with_earlier(query)?.into_iter().filter(|it| !it.is_of_earlier_time).collect())
}

/// The same with those readings.
pub(super) fn with_earlier(query: Query<'_>) -> Result<Vec<ThreadLoad<'_>>> {
    let (recording, ty) = (query.recording, query.recording.event_type(event::THREAD_CPU_LOAD));
    let is_share = |name| {
        ty.has(name, FieldKind::Float(Unit::Fraction))
            || ty.has(name, FieldKind::Float(Unit::Plain))
    };
    if ty.count == 0 || !is_share(field::user) || !is_share(field::system) {
        return Ok(Vec::new());
    }
    let (runs, fields) =
        (recording.runs(), [START, ty.thread_column(), field::user, field::system]);
    let scan = query.unfiltered().scan(&Input::new(event::THREAD_CPU_LOAD), &fields)?;
    let readings = scan.collect(|rows, row| {
        let [time, thread, user, system] = fields.map(|field| rows.column(field).get(row));
        let thread = recording.symbols.thread(ThreadId::from_cell(thread)?);
        let shares = [user, system].map(|bits| f64::from_bits(bits as u64).clamp(0.0, 1.0));
        Some((time, runs[rows.block.segment], thread, shares))
    });
    let readings = readings.into_iter().flatten().sorted_by_key(|it| (it.0, it.1)).collect_vec();
    let last: HashMap<_, _> = readings.iter().map(|it| (it.2.key, it.0)).collect();
    let (starts, mut rounds, mut loads) =
        (ThreadStarts::of(query)?, HashMap::default(), Vec::new());
    for together in readings.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (end, run, first, _) = together[0];
        loads.extend(together.iter().filter_map(|&(_, _, thread, [user, system])| {
            let start = rounds.get(&run).copied().max(starts.time(run, thread.key));
            let span = TimeRange { start: start.unwrap_or(recording.segment_start(run)), end };
            let (total, is_of_earlier_time) = (user + system, start.is_none());
            (!span.is_empty()).then_some(ThreadLoad {
                thread,
                span,
                user,
                total,
                is_of_earlier_time,
            })
        }));
        if together.len() > 1 || last[&first.key] > end || first.is_recorders() {
            rounds.insert(run, end);
        }
    }
    Ok(loads)
}
