//! Tells a thread that has nothing to do from one whose work is held up.
//!
//! A wait is idle if no unit of work waits with it. Its length says nothing, as a saturated pool and
//! an idle one both wait all day. What tells is where it lies in the thread's own loop.

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use super::activity::Doing;
use super::habits::Habits;
use super::sightings::sightings;
use super::wait;
use super::wait::{Wait, WaitKind};
use crate::Result;
use crate::jvm::origin::OwnCode;
use crate::model::{Activity, IntervalSet, TimeRange, event};
use crate::query::{Filter, Mask, Query};
use crate::store::{DURATION, EventType, Method, STACK, START, StackId, Vector, site_of};

/// A server has this many frames around the user's code, and an executor fewer.
const SERVER_FRAMES: usize = 10;
/// The program's own events are looked for in this many blocks, which is enough to show a pattern.
const OPERATION_BLOCKS: usize = 4;

pub(crate) fn mask(query: Query, ty: &EventType) -> Result<Mask> {
    let activity = match &*ty.name {
        event::SOCKET_READ => Activity::Socket,
        event::THREAD_SLEEP => Activity::Sleep,
        _ => Activity::Wait,
    };
    let is_for_lock =
        |frames: &[&Method]| wait::activity(frames).filter(|&it| it == Activity::Lock);
    let doings = doings(query, &ty.name, |frames| is_for_lock(frames).or(Some(activity)))?;
    let is_idle = |stack| doings.get(&stack).is_some_and(|doing| doing.0);
    Ok(Mask::by_distinct_value(&*query.column(ty, STACK)?, is_idle))
}

/// Judges each stack of an event type for which `activity` finds a wait.
pub(crate) fn doings(
    query: Query,
    event_type: &str,
    activity: impl Fn(&[&Method]) -> Option<Activity>,
) -> Result<HashMap<i64, Doing>> {
    let (symbols, own_code, seen) =
        (&query.recording.symbols, OwnCode::of(query)?, sightings(query, event_type)?);
    let stacks = seen.iter().map(|it| it.stack).unique().filter_map(|cell| {
        let frames = wait::methods(symbols, cell);
        Some((cell, activity(&frames)?, frames))
    });
    let (stacks, mut doings, mut undecided) =
        (stacks.collect_vec(), HashMap::default(), HashMap::<_, Vec<_>>::default());
    for (cell, activity, frames) in &stacks {
        let (wait, stack) = (
            Wait::new(frames, *activity, &own_code),
            StackId::from_cell(*cell).map(|id| symbols.stack(id)),
        );
        let overruled = stack
            .and_then(|stack| overruled(query, site_of(stack, symbols)?))
            .filter(|_| !matches!(wait.kind, WaitKind::Lock | WaitKind::File));
        match overruled.or_else(|| by_stack(&wait, stack.is_some_and(|it| it.is_truncated))) {
            Some(is_idle) => drop(doings.insert(*cell, (is_idle, *activity))),
            None => undecided
                .entry((wait.kind, wait.own.clone()))
                .or_default()
                .push((*cell, *activity, wait)),
        }
    }
    let by_stack =
        seen.iter().filter(|it| !doings.contains_key(&it.stack)).into_group_map_by(|it| it.stack);
    let operations = (!undecided.is_empty())
        .then(|| within_operations(query, event_type))
        .transpose()?
        .unwrap_or_default();
    for waits in undecided.into_values() {
        query.task.check()?;
        let seen = waits
            .iter()
            .flat_map(|it| &by_stack[&it.0])
            .copied()
            .sorted_by_key(|it| it.span.start)
            .collect_vec();
        let habits = Habits::of(query, event_type, &waits[0].2, &seen)?;
        let is_idle =
            !waits.iter().any(|it| operations.contains(&it.0)) && by_habits(&waits[0].2, &habits);
        doings.extend(waits.into_iter().map(|(cell, activity, _)| (cell, (is_idle, activity))));
    }
    Ok(doings)
}

pub(crate) fn is_idle_in_dump(query: Query, wait: &Wait, threads: usize) -> bool {
    // A task that waits for a result has had work done. A lone thread may wait for the program's end.
    let is_task = wait.dispatcher_frames > 0 && wait.machinery.iter().all(|it| it.is_jdk);
    let awaits_work = matches!(wait.kind, WaitKind::Future | WaitKind::Barrier | WaitKind::Process)
        && (threads > 1 || is_task);
    let site = wait.machinery.iter().chain(&wait.own).find(|it| it.is_java() && !it.is_jdk);
    let habits = Habits { threads, waits_per_thread: 1.0, ..Habits::default() };
    (site.and_then(|site| overruled(query, site)))
        .or_else(|| by_stack(wait, false))
        .unwrap_or_else(|| !awaits_work && by_habits(wait, &habits))
}

fn overruled(query: Query, site: &Method) -> Option<bool> {
    query.selection.filters.iter().find_map(|filter| match filter {
        Filter::Idle { site: name, is_idle } if site.is_named(name) => Some(*is_idle),
        _ => None,
    })
}

/// Whether a wait is idle, if its stack alone tells.
fn by_stack(wait: &Wait, is_truncated: bool) -> Option<bool> {
    use super::wait::WaitKind::*;
    match wait.kind {
        Lock | Send | File => Some(false),
        Listen => Some(true),
        _ if wait.asks_for_task() => Some(true),
        // No loop is as far from its thread's start as a stack that is cut short.
        _ if is_truncated => Some(false),
        Room => Some(false),
        // A client's own threads make the calls that others have handed to them.
        Read if wait.own.is_empty() => {
            Some(!(wait.mentions(&["response"]) && wait.mentions(&["execute"])))
        }
        _ if wait.own.is_empty() => Some(true),
        Sleep if wait.mentions(&["retry"]) => Some(false),

        Permit | Future | Latch | Barrier | Process | Take | Sleep | Read => None,
    }
}

fn by_habits(wait: &Wait, habits: &Habits) -> bool {
    // A pool with no idle time is never seen to return. But a loop has its wait near the top, and
    // seldom has many threads, while a request waits deep in the calls that do its work.
    let loop_depth = match wait.dispatcher_frames {
        0 => 2,
        1..SERVER_FRAMES if !wait.is_in_librarys_thread => 1,
        _ => 0,
    };
    let is_deep = habits.threads > 1 && habits.shared_depth.max(wait.depth()) > loop_depth;
    let is_work = match wait.kind {
        WaitKind::Read if habits.serves_clients == Some(true) => false,
        _ if habits.returns => true,
        // One that waits just once or twice is waiting for the program to start or to end.
        WaitKind::Future | WaitKind::Barrier | WaitKind::Process => {
            habits.waits_per_thread > 3.0 || is_deep
        }
        WaitKind::Latch => {
            !habits.is_main && habits.threads > 1 && (habits.waits_per_thread > 3.0 || is_deep)
        }
        // A semaphore at the top of a loop is a signal that there is something to do.
        WaitKind::Permit => {
            (habits.threads > 1 && wait.depth() > 0) || wait.machinery.iter().any(|it| !it.is_jdk)
        }
        WaitKind::Read => answers_request(wait, habits) || is_deep,
        _ => habits.takes_jobs_further_out || is_deep,
    };
    !is_work
}

/// Most writes are too quick to be recorded, so a read through a client counts as an answer too.
fn answers_request(wait: &Wait, habits: &Habits) -> bool {
    let is_long_poll =
        habits.mean_ns >= 1e9 || wait.mentions(&["poll", "listen", "subscri", "watch", "receive"]);
    // A server's loop writes too. Without ports, only its read at the very top tells it apart.
    let asks = habits.writes && (habits.serves_clients.is_some() || wait.depth() > 0);
    !is_long_poll && (asks || wait.machinery.iter().any(|it| !is_plain_stream(it)))
}

fn is_plain_stream(method: &Method) -> bool {
    const PREFIXES: [&str; 7] = [
        "java.io.",
        "java.net.Socket",
        "java.lang.",
        "java.nio.",
        "java.util.",
        "sun.nio.",
        "sun.security.",
    ];
    !method.is_java() || PREFIXES.iter().any(|prefix| method.name.starts_with(prefix))
}

/// The stacks of the waits that mostly lie inside the program's own events, such as its requests.
fn within_operations(query: Query, event_type: &str) -> Result<HashSet<i64>> {
    let recording = query.recording;
    let spans = |ty: &EventType| -> Result<Vec<_>> {
        let (blocks, fields) = (
            ty.blocks.iter().take(OPERATION_BLOCKS).cloned().collect(),
            [ty.thread_column(), STACK, START, DURATION],
        );
        let columns = recording.columns_of_blocks(ty, blocks, &fields, query.task)?;
        let [threads, stacks, starts, times] =
            [0, 1, 2, 3].map(|at| columns[at].0.iter().flat_map(Vector::values));
        Ok(izip!(threads, stacks, starts, times)
            .map(|it| (it.0, it.1, TimeRange::of(it.2, it.3.max(1))))
            .collect())
    };

    let operations: Vec<_> =
        recording.event_types().filter(|ty| ty.is_operation()).map(|ty| spans(ty)).try_collect()?;
    // An event that lasts for most of the recording is the loop itself.
    let brief =
        operations.into_iter().flatten().filter(|it| it.2.length() < recording.duration_ns / 2);
    let by_thread = brief.map(|(thread, _, span)| (thread, span)).into_group_map();
    if by_thread.is_empty() {
        return Ok(HashSet::default());
    }
    let by_thread: HashMap<_, _> =
        by_thread.into_iter().map(|(thread, spans)| (thread, IntervalSet::new(spans))).collect();
    let mut votes = HashMap::<i64, i64>::default();
    for (thread, stack, span) in spans(&recording.event_type(event_type))? {
        let Some(own) = by_thread
            .get(&thread)
            .filter(|it| it.ranges().last().is_some_and(|last| span.end <= last.end))
        else {
            continue;
        };
        *votes.entry(stack).or_default() += if own.covered(span) == span.length() { 1 } else { -1 };
    }
    Ok(votes.into_iter().filter(|it| it.1 > 0).map(|it| it.0).collect())
}
