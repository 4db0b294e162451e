//! Where each thread was seen, by the events of one type, over the whole recording.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::Result;
use crate::model::{TimeRange, event, field};
use crate::query::{Input, Query};
use crate::store::{DURATION, EventType, Footprint, STACK, START, ThreadId, ThreadKey};

/// Of a type with more events than this, only some serve as witnesses.
const MOST_GLIMPSED: usize = 250_000;

/// The events of one thread that have one stack.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    /// These two are the cells of their columns.
    pub thread: i64,
    pub stack: i64,
    pub count: i64,
    pub time: i64,
    /// From the start of the first event to the end of the last.
    pub span: TimeRange,
    /// The least and the greatest remote port that they read from.
    pub ports: [i64; 2],
}

impl Sighting {
    fn join(self, other: Self) -> Self {
        let [least, most] = [self.ports[0].min(other.ports[0]), self.ports[1].max(other.ports[1])];
        let (count, time) = (self.count + other.count, self.time.saturating_add(other.time));
        Self { count, time, span: self.span.hull(other.span), ports: [least, most], ..self }
    }
}

pub(crate) fn sightings(query: Query, event_type: &str) -> Result<Arc<Vec<Sighting>>> {
    let ty = query.recording.event_type(event_type);
    query.recording.cache.get_or_compute(ty.name.clone(), || {
        let fields = fields(&ty);
        let scan = query.unfiltered().scan(&Input::new(event_type), &fields)?;
        let parts = scan.fold(Sightings::default, |all, rows| {
            all.add_events(fields.map(|it| rows.column(it).values()))
        })?;
        Ok(Sightings::in_order(parts))
    })
}

/// Those of a few blocks from all over the recording, which are enough to show a habit.
fn glimpses(query: Query, event_type: &str) -> Result<Arc<Vec<Sighting>>> {
    let ty = query.recording.event_type(event_type);
    if ty.count <= MOST_GLIMPSED || event::MAY_BE_IDLE.contains(&event_type) {
        return sightings(query, event_type);
    }
    let blocks = ty.blocks.iter().rev().step_by(ty.count / MOST_GLIMPSED + 1).rev().cloned();
    let columns =
        query.recording.columns_of_blocks(&ty, blocks.collect(), &fields(&ty), query.task)?;
    let mut all = Sightings::default();
    for (block, _) in columns[0].0.iter().enumerate() {
        all.add_events(std::array::from_fn(|field| columns[field].0[block].values()));
    }
    Ok(Arc::new(Sightings::in_order(vec![all])))
}

fn fields(ty: &EventType) -> [&str; 5] {
    [ty.thread_column(), STACK, START, DURATION, field::port]
}

/// By thread and stack.
#[derive(Default)]
struct Sightings(HashMap<(i64, i64), Sighting>);

impl Sightings {
    fn add(&mut self, new: Sighting) {
        self.0.entry((new.thread, new.stack)).and_modify(|it| *it = it.join(new)).or_insert(new);
    }

    fn add_events(&mut self, [threads, stacks, starts, times, ports]: [Vec<i64>; 5]) {
        let mut first = 0;
        // A thread writes its events in batches.
        for end in 1..=threads.len() {
            let (thread, stack) = (threads[first], stacks[first]);
            if end < threads.len() && (threads[end], stacks[end]) == (thread, stack) {
                continue;
            }
            let events = (first..end).map(|row| {
                let (time, ports) = (times[row].max(0), [ports[row]; 2]);
                Sighting {
                    thread,
                    stack,
                    count: 1,
                    time,
                    span: TimeRange::of(starts[row], time.max(1)),
                    ports,
                }
            });
            events.reduce(Sighting::join).into_iter().for_each(|run| self.add(run));
            first = end;
        }
    }

    fn in_order(parts: Vec<Self>) -> Vec<Sighting> {
        let mut all = Self::default();
        parts.into_iter().flat_map(|part| part.0.into_values()).for_each(|it| all.add(it));
        all.0
            .into_values()
            .sorted_unstable_by_key(|it| (it.span.start, it.span.end, it.thread, it.stack))
            .collect()
    }
}

/// The types whose events show what else a thread does.
pub(crate) const WITNESSES: [&str; 9] = [
    event::THREAD_PARK,
    event::JAVA_MONITOR_WAIT,
    event::THREAD_SLEEP,
    event::SOCKET_READ,
    event::SOCKET_WRITE,
    event::NATIVE_METHOD_SAMPLE,
    event::EXECUTION_SAMPLE,
    event::OBJECT_ALLOCATION_SAMPLE,
    event::PROFILER_WALL_CLOCK_SAMPLE,
];

/// What else was seen of each thread, with the type of the events.
#[derive(Default)]
pub(crate) struct Witnesses(HashMap<ThreadKey, Vec<(&'static str, Sighting)>>);

impl Footprint for Witnesses {
    fn bytes(&self) -> usize {
        self.0.values().map(|seen| 64 + seen.bytes()).sum()
    }
}

impl Witnesses {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || {
            let mut all = Self::default();
            for name in WITNESSES {
                for &seen in glimpses(query, name)?.iter() {
                    let Some(thread) = ThreadId::from_cell(seen.thread) else { continue };
                    all.0
                        .entry(query.recording.symbols.thread(thread).key)
                        .or_default()
                        .push((name, seen));
                }
            }
            Ok(all)
        })
    }

    pub fn of_thread(&self, thread: ThreadKey) -> &[(&'static str, Sighting)] {
        self.0.get(&thread).map_or(&[], Vec::as_slice)
    }
}
