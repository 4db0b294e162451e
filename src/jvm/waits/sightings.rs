//! Where each thread was seen, by the events of one type, over the whole recording.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use crate::Result;
use crate::model::{TimeRange, event, field};
use crate::query::{Input, Query};
use crate::store::{DURATION, Footprint, STACK, START, ThreadId, ThreadKey};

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

/// They come in order of time.
pub(crate) fn sightings(query: Query, event_type: &str) -> Result<Arc<Vec<Sighting>>> {
    let ty = query.recording.event_type(event_type);
    query.recording.cache.get_or_compute(ty.name.clone(), || {
        let fields = [ty.thread_column(), STACK, START, DURATION, field::port];
        let scan = query.unfiltered().scan(&Input::new(event_type), &fields)?;
        let add = |all: &mut HashMap<_, Sighting>, new: Sighting| {
            all.entry((new.thread, new.stack)).and_modify(|it| *it = it.join(new)).or_insert(new);
        };
        let parts = scan.fold(HashMap::default, |all, rows| {
            let [threads, stacks, starts, times, ports] = fields.map(|it| rows.column(it).values());
            let each = izip!(threads, stacks, starts, times, ports).map(
                |(thread, stack, start, time, port)| {
                    let (time, ports) = (time.max(0), [port; 2]);
                    Sighting {
                        thread,
                        stack,
                        count: 1,
                        time,
                        span: TimeRange::of(start, time.max(1)),
                        ports,
                    }
                },
            );
            // A thread writes its events in batches.
            let runs = each.coalesce(|a, b| {
                if (a.thread, a.stack) == (b.thread, b.stack) { Ok(a.join(b)) } else { Err((a, b)) }
            });
            runs.for_each(|run| add(all, run));
        })?;
        let mut all = HashMap::default();
        parts.into_iter().flat_map(HashMap::into_values).for_each(|it| add(&mut all, it));
        Ok(all.into_values().sorted_unstable_by_key(|it| (it.span.start, it.span.end)).collect())
    })
}

/// The types whose events show what else a thread does.
const WITNESSES: [&str; 9] = [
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

/// Everything that was seen of each thread, with the type of the events.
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
                for &seen in sightings(query, name)?.iter() {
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
