//! Tells a thread that has nothing to do from one that is kept waiting. The rule is in
//! `docs/reference/methods.md`. It goes by stacks and behaviour over the whole recording, never by names.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use crate::Result;
use crate::model::{event, field};
use crate::query::by::FIRST_EPHEMERAL_PORT;
use crate::query::{Filter, Input, Mask, Query};
use crate::store::{DURATION, EventType, Method, STACK, Stack, StackId, Symbols, site_of};

/// A loop that waits for work is this close to its thread's entry. A request's wait is deeper.
const SHALLOW_FRAMES: usize = 4;

#[derive(Default)]
struct Behaviour {
    time: i64,
    threads: HashSet<i64>,
    /// The threads that read from each remote port.
    readers: HashMap<i64, HashSet<i64>>,
}

pub(crate) fn mask(query: Query, ty: &EventType) -> Result<Mask> {
    let (symbols, thread) = (&query.recording.symbols, ty.thread_column());
    let scan =
        query.unfiltered().scan(&Input::new(&ty.name), &[STACK, DURATION, thread, field::port])?;
    let parts = scan.fold(HashMap::<_, i64>::default, |times, rows| {
        let keys = izip!(
            rows.column(STACK).values(),
            rows.column(thread).values(),
            rows.column(field::port).values()
        );
        // A wait that began before the recording says as much about its thread as any other.
        let runs = keys.zip(rows.column(DURATION).map(|time| time.max(0))).coalesce(|a, b| {
            if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1))) } else { Err((a, b)) }
        });
        for (key, time) in runs {
            let sum = times.entry(key).or_default();
            *sum = sum.saturating_add(time);
        }
    })?;
    let (mut sites, mut behaviours) = (HashMap::default(), HashMap::<_, Behaviour>::default());
    for ((stack, thread, port), time) in parts.into_iter().flatten() {
        let site = sites
            .entry(stack)
            .or_insert_with(|| site_of(symbols.stack(StackId::from_cell(stack)?), symbols));
        let behaviour = behaviours.entry(*site).or_default();
        behaviour.time = behaviour.time.saturating_add(time);
        behaviour.threads.insert(thread);
        behaviour.readers.entry(port).or_default().insert(thread);
    }
    let behaviours: HashMap<_, _> = behaviours
        .into_iter()
        .map(|(site, it)| (site, (it.share(query), it.serves_clients())))
        .collect();
    let judge = |(stack, site): (i64, Option<&Arc<Method>>)| {
        let (share, serves_clients) = behaviours[&site];
        let frames = StackId::from_cell(stack).map(|id| symbols.stack(id));
        let is_idle = match &*ty.name {
            event::SOCKET_READ => overruled(query, site).unwrap_or_else(|| {
                // As when the JDK waits for a monitoring tool's next request.
                serves_clients || frames.is_some_and(|it| own_depth(it, symbols) == 0)
            }),
            name => is_idle_wait(query, name == event::THREAD_SLEEP, frames, share),
        };
        is_idle.then_some(stack)
    };
    let idle_stacks: HashSet<_> = sites.into_iter().filter_map(judge).collect();
    Ok(Mask::by_distinct_value(&*query.column(ty, STACK)?, |stack| idle_stacks.contains(&stack)))
}

/// `share` is the part of their time that its site's threads spend waiting there.
pub fn is_idle_wait(query: Query, is_sleep: bool, stack: Option<&Stack>, share: f64) -> bool {
    let symbols = &query.recording.symbols;
    let is_mostly_waiting = share >= if is_sleep { 0.9 } else { 0.5 };
    match stack {
        None => !is_sleep || is_mostly_waiting,
        Some(stack) => overruled(query, site_of(stack, symbols))
            .unwrap_or_else(|| waits_for_work(stack, symbols, is_mostly_waiting)),
    }
}

fn overruled(query: Query, site: Option<&Arc<Method>>) -> Option<bool> {
    query.selection.filters.iter().find_map(|filter| match filter {
        Filter::Idle { site: name, is_idle } if site?.is_named(name) => Some(*is_idle),
        _ => None,
    })
}

fn waits_for_work(stack: &Stack, symbols: &Symbols, is_mostly_waiting: bool) -> bool {
    const TASK_RUNNERS: [&str; 4] = [
        "ThreadPoolExecutor.runWorker",
        "ForkJoinTask.doExec",
        "FutureTask.run",
        "VirtualThread.run",
    ];
    let methods = || symbols.visible_frames(stack).map(|(_, method)| method);
    // Servers have their own copies of the JDK's pools, with the same names in them.
    let is_pool = methods().any(|it| matches!(it.bare_name(), "getTask" | "awaitWork"));
    let takes_from_queue =
        methods().take_while(|it| is_machinery(it)).any(|it| it.name.ends_with("Queue.take"));
    let is_in_task = methods().any(|it| it.is_jdk && TASK_RUNNERS.contains(&it.short_name()));
    let depth = own_depth(stack, symbols);
    is_pool
        || depth == 0
        || (depth == 1 && !is_in_task)
        || (is_mostly_waiting && (depth <= SHALLOW_FRAMES || takes_from_queue))
}

/// What a thread waits with, as opposed to what it waits for. Libraries have queues of their own.
fn is_machinery(method: &Method) -> bool {
    !method.is_java() || method.is_jdk || method.class().ends_with("Queue")
}

/// How many of its frames are outside the JDK and the queue that it waits on.
/// A truncated stack may have any number.
fn own_depth(stack: &Stack, symbols: &Symbols) -> usize {
    let callers = symbols.visible_frames(stack).skip_while(|(_, it)| is_machinery(it));
    let own = callers.filter(|(_, it)| it.is_java() && !it.is_jdk);
    if stack.is_truncated { usize::MAX } else { own.count() }
}

impl Behaviour {
    /// The part of the recording that its threads spend waiting there.
    fn share(&self, query: Query) -> f64 {
        self.time as f64 / self.threads.len() as f64 / query.recording.duration_ns.max(1) as f64
    }

    /// A server's peers each have a port of their own, while a client's threads share the server's.
    fn serves_clients(&self) -> bool {
        let with_one_reader = self.readers.values().filter(|threads| threads.len() == 1).count();
        self.readers.len() >= 2
            && self.readers.keys().all(|&port| port >= FIRST_EPHEMERAL_PORT)
            && with_one_reader * 2 >= self.readers.len()
    }
}
