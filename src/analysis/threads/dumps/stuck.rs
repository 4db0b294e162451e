//! Finds deadlocks, and threads that stay in one place from dump to dump.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::read::{Dump, ThreadInDump, dumps, sightings, thread_test};
use super::thread::DumpedThread;
use crate::Result;
use crate::query::Query;

/// Dumps that are closer together, as on each side of a chunk's end, show nothing.
const LEAST_STAY_NS: i64 = 500_000_000;
/// A thread that used less CPU time between two dumps stood still. They round it to 10 µs.
const STILL_CPU_NS: i64 = 50_000;
/// A busy thread can be caught twice at its hottest line by chance.
const LEAST_SPINNING_DUMPS: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Deadlock {
    /// As last seen. Each thread wants a lock that the next holds, and the last one the first's.
    pub cycle: Vec<ThreadInDump>,
    pub first_seen: i64,
    pub dumps: usize,
}

/// From the worst down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StuckKind {
    Deadlocked,
    /// On a lock, or on a class that another thread is initialising.
    Blocked,
    /// Busy on the CPU, at one line.
    Spinning,
    /// In native code, such as a read, without using the CPU.
    Native,
    /// For a condition, a future or a time, or for the JVM to let it go on.
    Waiting,
}

impl StuckKind {
    /// The name of the view that shows such threads.
    pub fn view(self) -> &'static str {
        if self == Self::Deadlocked { "deadlocks" } else { "stuck-threads" }
    }

    pub fn name(self) -> &'static str {
        ["deadlocked", "blocked", "spinning", "in native code", "waiting"][self as usize]
    }
}

/// A thread's longest stay in one place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stuck {
    pub last: ThreadInDump,
    pub stuck_kind: StuckKind,
    pub first_seen: i64,
    pub dumps: usize,
}

impl Stuck {
    pub fn duration(&self) -> i64 {
        self.last.dump.time.saturating_sub(self.first_seen)
    }
}

/// Those with any selected thread in them, in order of their first appearance.
pub fn deadlocks(query: Query) -> Result<Vec<Deadlock>> {
    let (mut found, is_selected) = (HashMap::<_, Deadlock>::default(), thread_test(query)?);
    for dump in dumps(query)? {
        for cycle in cycles(&dump) {
            let key = (dump.jvm, cycle.iter().map(|it| it.thread().id).collect_vec());
            let first = Deadlock { cycle: Vec::new(), first_seen: dump.time, dumps: 0 };
            let known = found.entry(key).or_insert(first);
            (known.cycle, known.dumps) = (cycle, known.dumps + 1);
        }
    }
    let found = found.into_iter().sorted_by_key(|(key, it)| (it.first_seen, key.clone()));
    let has_selected = |it: &Deadlock| it.cycle.iter().any(|it| is_selected(it.thread()));
    Ok(found.map(|(_, deadlock)| deadlock).filter(has_selected).collect())
}

/// Each starts from its thread with the lowest id.
fn cycles(dump: &Arc<Dump>) -> Vec<Vec<ThreadInDump>> {
    let (mut cycles, mut is_visited) = (Vec::new(), vec![false; dump.threads.len()]);
    for start in sightings(dump) {
        let (mut chain, mut next) = (Vec::new(), Some(start));
        while let Some(dumped) = next.take_if(|it| !is_visited[it.index]) {
            is_visited[dumped.index] = true;
            next = dumped.blocker();
            chain.push(dumped);
        }
        if let Some(at) = next.and_then(|next| chain.iter().position(|it| it.index == next.index)) {
            let mut cycle = chain.split_off(at);
            let lowest = cycle.iter().position_min_by_key(|it| it.thread().id).unwrap_or_default();
            cycle.rotate_left(lowest);
            cycles.push(cycle);
        }
    }
    cycles
}

/// The selected ones, worst first. Threads that wait for work are not stuck.
pub fn stuck(query: Query) -> Result<Vec<Stuck>> {
    let (dumps, is_selected) = (dumps(query)?, thread_test(query)?);
    let place = |it: &ThreadInDump| (it.dump.jvm, it.dump.time, it.index);
    let deadlocked: HashSet<_> =
        dumps.iter().flat_map(cycles).flatten().map(|it| place(&it)).collect();
    let all = dumps.iter().flat_map(sightings);
    let by_thread = all.into_group_map_by(|it| (it.dump.jvm, it.thread().id));
    let longest_stay = |sightings: Vec<ThreadInDump>| {
        let stays = sightings.chunk_by(has_stayed).filter_map(|stay| {
            let (first, last) = (stay.first()?, stay.last()?);
            let is_long = last.dump.time.saturating_sub(first.dump.time) >= LEAST_STAY_NS;
            let stuck_kind = match deadlocked.contains(&place(last)) {
                true => StuckKind::Deadlocked,
                false => stuck_kind_of(stay).filter(|_| is_long)?,
            };
            let stuck = Stuck {
                last: last.clone(),
                stuck_kind,
                first_seen: first.dump.time,
                dumps: stay.len(),
            };
            is_selected(last.thread()).then_some(stuck)
        });
        stays.min_by_key(|it| (it.stuck_kind, Reverse(it.duration())))
    };
    let order = |it: &Stuck| {
        (it.stuck_kind, Reverse(it.duration()), it.last.thread().name.clone(), place(&it.last))
    };
    Ok(by_thread.into_values().filter_map(longest_stay).sorted_by_key(order).collect())
}

fn cpu_between(earlier: &ThreadInDump, later: &ThreadInDump) -> Option<i64> {
    Some(later.thread().cpu_ns?.saturating_sub(earlier.thread().cpu_ns?))
}

fn is_busy(earlier: &ThreadInDump, later: &ThreadInDump) -> bool {
    // A fifth of a core, since a spinning thread shares the machine with others.
    let elapsed = later.dump.time.saturating_sub(earlier.dump.time);
    cpu_between(earlier, later).is_some_and(|cpu| cpu > STILL_CPU_NS.max(elapsed / 5))
}

/// A worker that is caught at the same wait twice has usually done other things in between.
fn has_stayed(earlier: &ThreadInDump, later: &ThreadInDump) -> bool {
    let (was, now) = (earlier.thread(), later.thread());
    // The JVM wakes a thread that is blocked on a monitor now and then, which takes a little time.
    let elapsed = later.dump.time.saturating_sub(earlier.dump.time);
    let is_still =
        cpu_between(earlier, later).is_none_or(|cpu| cpu <= STILL_CPU_NS.max(elapsed / 2000));
    (&was.frames, &was.state, was.carrier) == (&now.frames, &now.state, now.carrier)
        && (is_still || (&*now.state == "RUNNABLE" && is_busy(earlier, later)))
}

fn stuck_kind_of(stay: &[ThreadInDump]) -> Option<StuckKind> {
    let (first, last) = (stay.first()?, stay.last()?);
    let thread = last.thread();
    // Native methods have no lines.
    let is_in_java = thread.frames.first().is_some_and(|frame| frame.line.is_some());
    // Without CPU times, all that is known is that nothing holds it up.
    let seems_busy = is_busy(first, last) || (is_in_java && thread.cpu_ns.is_none());
    match &*thread.state {
        _ if stay.iter().any(is_posed) => None,
        _ if thread.wants.is_some() => Some(StuckKind::Blocked),
        "RUNNABLE" if seems_busy => {
            (stay.len() >= LEAST_SPINNING_DUMPS).then_some(StuckKind::Spinning)
        }
        _ if waits_for_work(thread) => None,
        "RUNNABLE" if !is_in_java => Some(StuckKind::Native),
        _ => Some(StuckKind::Waiting),
    }
}

/// Whether the thread is where it is only because the dump is being taken: it takes the dump, or
/// waits in Flight Recorder for the one that does.
fn is_posed(dumped: &ThreadInDump) -> bool {
    let is_in = |it: &ThreadInDump, code| {
        it.thread().frames.first().is_some_and(|top| top.method.starts_with(code))
    };
    let takes_dump = |it: &ThreadInDump| is_in(it, "jdk.jfr.internal.JVM.emitEvent");
    takes_dump(dumped)
        || (is_in(dumped, "jdk.jfr.") && dumped.blocker().is_some_and(|it| takes_dump(&it)))
}

fn waits_for_work(thread: &DumpedThread) -> bool {
    const WAITS: [&str; 7] =
        [".getTask", ".awaitWork", "Queue.take", "Queue.remove", ".accept", ".select", ".doSelect"];
    let mut in_jdk = thread.frames.iter().take_while(|frame| frame.is_jdk());
    thread.frames.iter().all(|frame| frame.is_jdk())
        || thread.frames.iter().any(|frame| WAITS[..2].iter().any(|it| frame.method.ends_with(it)))
        || in_jdk.any(|frame| WAITS.iter().any(|it| frame.method.ends_with(it)))
}
