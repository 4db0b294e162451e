//! What each thread did, in order of time: the context for lock holders and time budgets.
//! No filter narrows it.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::Result;
use crate::analysis::gc;
use crate::input::FieldKind;
use crate::jvm::WeightedRows;
use crate::jvm::sources::waits;
use crate::jvm::waits::activity::Doing;
use crate::model::{Activity, IntervalSet, Source, TimeRange, event, field};
use crate::query::{ESTIMATE, Input, Query, Rows, events_by};
use crate::store::{
    DURATION, EventType, Footprint, JvmId, STACK, START, StackId, ThreadId, ThreadKey,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TrackEvent {
    /// For a sample, its time and its period.
    pub span: TimeRange,
    stack: u32,
    pub activity: Activity,
    pub is_idle: bool,
}

impl TrackEvent {
    fn new(span: TimeRange, stack: i64, (is_idle, activity): Doing) -> Self {
        Self { span, stack: u32::try_from(stack).unwrap_or(u32::MAX), activity, is_idle }
    }

    pub fn stack(&self) -> Option<StackId> {
        (self.stack != u32::MAX).then_some(StackId(self.stack))
    }
}

#[derive(Default)]
pub(crate) struct Track {
    /// These do not overlap: where the events did, the innermost has the time.
    waits: Vec<TrackEvent>,
    /// Those of running, and what a sampled wait stands for beyond itself.
    samples: Vec<TrackEvent>,
}

impl Track {
    pub fn waits(&self, range: TimeRange) -> impl Iterator<Item = &TrackEvent> {
        let first = self.waits.partition_point(|wait| wait.span.end <= range.start);
        self.waits[first..].iter().take_while(move |wait| wait.span.start < range.end)
    }

    pub fn samples(&self, range: TimeRange) -> impl Iterator<Item = &TrackEvent> {
        let first = self.samples.partition_point(|sample| sample.span.start < range.start);
        self.samples[first..].iter().take_while(move |sample| sample.span.start < range.end)
    }

    /// From its first event to its last.
    pub fn extent(&self) -> TimeRange {
        let ends = [&self.waits, &self.samples]
            .into_iter()
            .flat_map(|it| it.first().into_iter().chain(it.last()));
        ends.map(|event| event.span).reduce(TimeRange::hull).unwrap_or(TimeRange::of(0, 0))
    }
}

pub(crate) struct Tracks(HashMap<ThreadKey, Track>);

impl Footprint for Tracks {
    fn bytes(&self) -> usize {
        self.0.values().map(|track| 64 + track.waits.bytes() + track.samples.bytes()).sum()
    }
}

impl Tracks {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        let overrides = query.selection.cleared();
        query
            .recording
            .cache
            .get_or_compute(overrides.clone(), || Self::build(query.with(&overrides)))
    }

    pub fn of_thread(&self, thread: ThreadKey) -> &Track {
        static EMPTY: Track = Track { waits: Vec::new(), samples: Vec::new() };
        self.0.get(&thread).unwrap_or(&EMPTY)
    }

    fn build(query: Query) -> Result<Self> {
        let mut tracks = HashMap::<_, Track>::default();
        let sampled = sampled(query)?;
        for (thread, waits) in recorded_waits(query)? {
            tracks.entry(thread).or_default().waits = waits;
        }
        for (thread, event, is_wait) in sampled {
            let Track { waits, samples } = tracks.entry(thread).or_default();
            if is_wait { waits } else { samples }.push(event);
        }
        let tracks = Vec::from_iter(tracks).into_par_iter().with_max_len(1);
        let tracks = tracks.map(|(thread, Track { mut waits, mut samples })| {
            query.task.check()?;
            // File order is nearly time order, which the stable sort exploits.
            for events in [&mut samples, &mut waits] {
                events.sort_by_key(|event| (event.span.start, std::cmp::Reverse(event.span.end)));
            }
            Ok((thread, Track { waits: flatten(waits), samples }))
        });
        Ok(Self(tracks.collect::<Result<_>>()?))
    }
}

/// Each with whether its span is a wait, as opposed to an amount of time that lies somewhere near.
fn sampled(query: Query) -> Result<Vec<(ThreadKey, TrackEvent, bool)>> {
    let parts = Source::Activity.parts();
    let add = |sampled: &mut Vec<_>, block: WeightedRows| {
        let (part, thread) = (&parts[block.part], block.rows.event_type().thread_column());
        let [stacks, threads] = [STACK, thread].map(|field| block.rows.column(field));
        let is_estimated = part.is_sample() || block.rows.has(ESTIMATE);
        let weights = if is_estimated { &block.weights[..] } else { &[] };
        sampled.extend(weights.iter().positions(|&weight| weight > 0).filter_map(|row| {
            let thread = query.recording.symbols.thread(ThreadId::from_cell(threads.get(row))?);
            let own =
                if part.is_sample() { 0 } else { block.rows.column(DURATION).get(row).max(0) };
            let span = block.sample_span(row);
            let span = TimeRange { end: span.end.saturating_sub(own), ..span };
            let event = TrackEvent::new(span, stacks.get(row), block.doing(part, row));
            let is_wait = part.is_sample() && event.activity != Activity::Running;
            (!span.is_empty()).then_some((thread.key, event, is_wait))
        }));
    };
    Ok(Source::Activity.fold(query, (&[START, STACK], true), Vec::new, add)?.concat())
}

fn recorded_waits(query: Query) -> Result<HashMap<ThreadKey, Vec<TrackEvent>>> {
    const FIELDS: [&str; 3] = [START, DURATION, STACK];
    let (mut scans, symbols) = (Vec::new(), &query.recording.symbols);
    for part in waits::parts() {
        let thread = query.recording.event_type(&part.input.event_type).thread_column();
        scans.push((
            query.scan(&part.input, &[&FIELDS[..], &[thread]].concat())?,
            thread,
            part.doing(),
        ));
    }
    let blocks = scans
        .iter()
        .flat_map(|(scan, thread, doing)| scan.blocks().map(|rows| ((rows, *thread), *doing)));
    let (blocks, doings): (Vec<_>, Vec<_>) = blocks.unzip();
    let event = |block: usize, [start, duration, stack]: [i64; 3]| {
        TrackEvent::new(TimeRange::of(start, duration), stack, doings[block])
    };
    events_by(&blocks, Rows::lasting, |_, thread| Some(symbols.thread(thread?).key), FIELDS, event)
}

/// `events` are in order of start, the longer first.
fn flatten(events: Vec<TrackEvent>) -> Vec<TrackEvent> {
    if events.is_sorted_by(|a, b| a.span.end <= b.span.start) {
        return events;
    }
    let (mut flat, mut open, mut now) =
        (Vec::with_capacity(events.len()), Vec::<TrackEvent>::new(), i64::MIN);
    for next in events.into_iter().map(Some).chain([None]) {
        let until = next.map_or(i64::MAX, |next| next.span.start);
        while let Some(&innermost) = open.last() {
            let span = TimeRange { start: now, end: innermost.span.end.min(until) };
            if !span.is_empty() {
                flat.push(TrackEvent { span, ..innermost });
                now = span.end;
            }
            if innermost.span.end > until {
                break;
            }
            open.pop();
        }
        now = until;
        open.extend(next);
    }
    flat
}

/// When all of a JVM's threads stood still.
#[derive(Default)]
pub(crate) struct Stops {
    pub gc: IntervalSet,
    /// For any reason, GC included.
    pub all: IntervalSet,
}

pub(crate) struct AllStops(pub Vec<Stops>);

impl Footprint for AllStops {
    fn bytes(&self) -> usize {
        self.0.iter().map(|stops| size_of_val(stops.all.ranges()) * 3).sum()
    }
}

/// By JVM.
pub(crate) fn stops(query: Query) -> Result<Arc<AllStops>> {
    query.recording.cache.get_or_compute((), || {
        let pauses = gc::pauses(query.unfiltered())?
            .into_iter()
            .map(|pause| (pause.jvm, pause.span))
            .into_group_map();
        let scan = query
            .unfiltered()
            .scan(&Input::new(event::EXECUTE_VM_OPERATION), &[START, DURATION, field::safepoint])?;
        let operations = scan.collect(|rows, row| {
            let span = TimeRange::of(rows.column(START).get(row), rows.column(DURATION).get(row));
            (rows.column(field::safepoint).get(row) == 1).then_some((rows.block.jvm, span))
        });
        let operations = operations.into_iter().flatten().into_group_map();
        let of_jvm = |jvm| {
            let [gc, other] = [&pauses, &operations]
                .map(|spans| spans.get(&JvmId(jvm)).cloned().unwrap_or_default());
            Stops { all: IntervalSet::new([&gc[..], &other].concat()), gc: IntervalSet::new(gc) }
        };
        Ok(AllStops((0..query.recording.jvms.len() as u32).map(of_jvm).collect()))
    })
}

/// A wait to enter a monitor, which the JVM records with the thread that it got the monitor from.
#[derive(Clone, Copy)]
pub(crate) struct MonitorEntry {
    pub span: TimeRange,
    pub class: i64,
    pub address: i64,
    pub previous_owner: Option<ThreadId>,
}

pub(crate) const ENTRY_FIELDS: [&str; 6] = [
    START,
    DURATION,
    field::monitorClass,
    field::address,
    field::previousOwner,
    field::eventThread,
];

impl MonitorEntry {
    pub fn at(rows: &Rows, row: usize) -> Self {
        let [values @ .., _] = ENTRY_FIELDS.map(|field| rows.column(field).get(row));
        Self::new(values, has_owners(rows.event_type()))
    }

    fn new([start, duration, class, address, owner]: [i64; 5], has_owners: bool) -> Self {
        let previous_owner = ThreadId::from_cell(owner).filter(|_| has_owners);
        Self { span: TimeRange::of(start, duration), class, address, previous_owner }
    }
}

fn has_owners(ty: &EventType) -> bool {
    ty.has(field::previousOwner, FieldKind::Thread)
}

/// Each thread's, in order of time.
pub(crate) struct MonitorEntries(pub HashMap<ThreadKey, Vec<MonitorEntry>>);

impl Footprint for MonitorEntries {
    fn bytes(&self) -> usize {
        self.0.values().map(|entries| 64 + entries.bytes()).sum()
    }
}

pub(crate) fn entries(query: Query) -> Result<Arc<MonitorEntries>> {
    query.recording.cache.get_or_compute((), || {
        let scan =
            query.unfiltered().scan(&Input::new(event::JAVA_MONITOR_ENTER), &ENTRY_FIELDS)?;
        let (ty, symbols) =
            (query.recording.event_type(event::JAVA_MONITOR_ENTER), &query.recording.symbols);
        let thread = ty.thread_field().filter(|&name| name == field::eventThread);
        let blocks = scan.blocks().filter_map(|rows| Some((rows, thread?))).collect_vec();
        let ([fields @ .., _], has_owners) = (ENTRY_FIELDS, has_owners(&ty));
        let key = |_, thread: Option<_>| Some(symbols.thread(thread?).key);
        let mut by_key = events_by(&blocks, Rows::counted, key, fields, |_, it| {
            MonitorEntry::new(it, has_owners)
        })?;
        by_key
            .par_iter_mut()
            .for_each(|(_, entries)| entries.sort_by_key(|entry: &MonitorEntry| entry.span.end));
        Ok(MonitorEntries(by_key))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_event_has_the_time() {
        let event = |(start, end, stack)| TrackEvent {
            span: TimeRange { start, end },
            stack,
            activity: Activity::Park,
            is_idle: false,
        };
        let nested = [(0, 10, 1), (2, 6, 2), (3, 4, 3), (8, 12, 4), (20, 21, 5)];
        let flat = [(0, 2, 1), (2, 3, 2), (3, 4, 3), (4, 6, 2), (6, 8, 1), (8, 12, 4), (20, 21, 5)];
        assert_eq!(flatten(nested.map(event).into()), flat.map(event));
    }
}
