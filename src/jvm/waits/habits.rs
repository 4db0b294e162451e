//! What the threads that wait in one place do for the rest of the recording.

use foldhash::HashMap;
use itertools::Itertools;

use super::sightings::{Sighting, Witnesses};
use super::wait;
use super::wait::{Wait, WaitKind};
use crate::Result;
use crate::jvm::origin::OwnCode;
use crate::model::{Activity, NULL, TimeRange, event};
use crate::query::Query;
use crate::query::by::FIRST_EPHEMERAL_PORT;
use crate::store::{StackId, ThreadId, ThreadKey};

/// So many threads, and so many stacks of each, are enough to show a habit.
const MOST_THREADS: usize = 8;
const MOST_STACKS: usize = 400;

#[derive(Default)]
pub(crate) struct Habits {
    pub threads: usize,
    pub waits_per_thread: f64,
    pub mean_ns: f64,
    /// Between two of these waits, the threads go back to their dispatcher, or they end.
    pub returns: bool,
    /// They also wait for something to do, further out in the user's code.
    pub takes_jobs_further_out: bool,
    /// How many of the user's methods, lambdas apart, the wait shares with other work.
    pub shared_depth: usize,
    pub writes: bool,
    /// A server's peers each have a port of their own, while a client's threads share the server's.
    /// It is `None` if no ports are known, as in samples.
    pub serves_clients: Option<bool>,
    pub is_main: bool,
}

impl Habits {
    /// `seen` has the events of one site, of which `wait` is one.
    pub fn of(query: Query, event_type: &str, wait: &Wait, seen: &[&Sighting]) -> Result<Self> {
        let (symbols, own_code) = (&query.recording.symbols, OwnCode::of(query)?);
        // Two JVMs with one such thread each do not make a pool.
        let jvm_of = |it: &Sighting| Some(symbols.thread(ThreadId::from_cell(it.thread)?).key.jvm);
        let jvm = seen.iter().max_by_key(|it| it.time).and_then(|it| jvm_of(it));
        let seen = &seen.iter().copied().filter(|it| jvm_of(it) == jvm).collect_vec();
        let recorded = jvm.map_or(0, |jvm| {
            query.unfiltered().recorded_times()[jvm.0 as usize].covered(TimeRange::ALL)
        });
        let mut spans = HashMap::<ThreadKey, TimeRange>::default();
        let by_thread = seen
            .iter()
            .filter_map(|it| Some((symbols.thread(ThreadId::from_cell(it.thread)?), it.span)));
        for (thread, span) in by_thread.clone() {
            spans.entry(thread.key).and_modify(|it| *it = it.hull(span)).or_insert(span);
        }
        let (count, time) = seen
            .iter()
            .fold((0.0, 0.0), |sum, it| (sum.0 + it.count as f64, sum.1 + it.time as f64));
        let is_brief = |span: TimeRange| span.length() < recorded / 2;
        let mut habits = Self {
            threads: spans.len(),
            waits_per_thread: count / spans.len().max(1) as f64,
            mean_ns: time / count,
            serves_clients: serves_clients(seen),
            is_main: spans.len() == 1 && wait.own.last().is_some_and(|it| it.bare_name() == "main"),
            ..Self::default()
        };
        let is_sampled = !event::WAITS.contains(&event_type);
        // Samples do not tell one long wait from many, and `main` mostly waits for the end.
        if is_sampled && habits.is_main {
            habits.waits_per_thread = 1.0;
        }
        // A stray sample is not worth reading every other stack for.
        if is_sampled && count < 3.0 {
            return Ok(habits);
        }
        let (witnesses, mut returning, mut known) = (Witnesses::of(query)?, 0, 0);
        for (thread, _) in by_thread.unique_by(|it| it.0.key).take(MOST_THREADS) {
            let (span, others) = (spans[&thread.key], witnesses.of_thread(thread.key));
            // Threads that come and go are each a unit of work.
            let is_passing = if thread.is_virtual {
                spans.len() > MOST_THREADS
            } else {
                spans.len() > 1 && wait.kind == WaitKind::Sleep
            };
            let mut returns = is_passing && is_brief(span);
            for (event_type, other) in others.iter().step_by(others.len() / MOST_STACKS + 1) {
                let frames = wait::methods(symbols, other.stack);
                // A profiler that cannot walk a stack gives only its reason, or native frames.
                let is_whole = StackId::from_cell(other.stack)
                    .is_some_and(|id| !symbols.stack(id).is_truncated)
                    && frames.iter().any(|it| it.is_java());
                let is_between = other.span.end > span.start && other.span.start < span.end;
                let shared = wait.own.iter().skip_while(|own| !frames.contains(own)).collect_vec();
                returns |=
                    is_whole && is_between && shared.is_empty() && wait.dispatcher_frames > 0;
                habits.writes |= *event_type == event::SOCKET_WRITE
                    || frames.iter().any(|it| it.class().ends_with("SocketOutputStream"));
                let activity = wait::activity(&frames)
                    .or((*event_type == event::SOCKET_READ).then_some(Activity::Socket));
                let is_sleep =
                    *event_type == event::THREAD_SLEEP || activity == Some(Activity::Sleep);
                let other = activity.map(|activity| Wait::new(&frames, activity, &own_code));
                // A loop may rest in a sleep. In the method that took something, that is its use.
                let is_rest =
                    is_sleep && (wait.kind != WaitKind::Take || shared.len() < wait.own.len());
                if is_rest
                    || other.as_ref().is_some_and(|it| it.kind == wait.kind && it.own == wait.own)
                {
                    continue;
                }
                let depth = shared.iter().filter(|it| !it.bare_name().contains("lambda")).count();
                habits.shared_depth = habits.shared_depth.max(depth);
                habits.takes_jobs_further_out |= other.is_some_and(|it| {
                    matches!(it.kind, WaitKind::Take | WaitKind::Listen | WaitKind::Read)
                        && it.own.len() < wait.own.len()
                        && it.own.last() == wait.own.last()
                        && it.own.len() <= 2
                });
            }
            (returning, known) = (returning + usize::from(returns), known + 1);
        }
        habits.returns = 2 * returning >= known.max(1);
        Ok(habits)
    }
}

fn serves_clients(seen: &[&Sighting]) -> Option<bool> {
    let readers = seen
        .iter()
        .flat_map(|it| it.ports.map(|port| (port, it.thread)))
        .filter(|it| it.0 != NULL)
        .unique()
        .counts_by(|it| it.0);
    let with_one_reader = readers.values().filter(|&&threads| threads == 1).count();
    (!readers.is_empty()).then(|| {
        readers.len() >= 2
            && readers.keys().all(|&port| port >= FIRST_EPHEMERAL_PORT)
            && with_one_reader * 2 >= readers.len()
    })
}
