//! What a thread can be doing, and which events say so.

use serde::{Deserialize, Serialize};

use super::parts::Part;
use super::source::MONITOR_ENTER;
use super::{corrections, gc};
use crate::query::waits::{PARK, SLEEP, SOCKET_READ, WaitClass};
use crate::query::{Input, Measure};

pub(super) const PINNED: &str = "jdk.VirtualThreadPinned";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Activity {
    Running,
    /// A lock that others want, as far as that can be inferred.
    Holding,
    Lock,
    Wait,
    Park,
    Sleep,
    Socket,
    File,
    Pinned,
    /// A thread waits for ZGC to free memory, while others may run.
    Stall,
    Gc,
    Safepoint,
    Idle,
    Unaccounted,
}

impl Activity {
    pub const WAITS: [Self; 8] = [
        Self::Lock,
        Self::Wait,
        Self::Park,
        Self::Sleep,
        Self::Socket,
        Self::File,
        Self::Pinned,
        Self::Stall,
    ];

    /// Its name in tables, and what a thread is then doing.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Running => ("running", "Running"),
            Self::Holding => ("holding", "Holding (inferred)"),
            Self::Lock => ("lock", "Blocked"),
            Self::Wait => ("wait", "Waiting"),
            Self::Park => ("park", "Parked"),
            Self::Sleep => ("sleep", "Sleeping"),
            Self::Socket => ("socket", "On a socket"),
            Self::File => ("file", "On a file"),
            Self::Pinned => ("pinned", "Pinned"),
            Self::Stall => ("stall", "Stalled for memory"),
            Self::Gc => ("gc", "Paused for GC"),
            Self::Safepoint => ("safepoint", "At a safepoint"),
            Self::Idle => ("idle", "Idle"),
            Self::Unaccounted => ("unaccounted", "Unknown"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn doing(self) -> &'static str {
        self.words().1
    }
}

/// Every wait event belongs to exactly one of these.
pub(super) fn parts() -> impl Iterator<Item = Part> {
    let part = |input, activity, is_idle| Part {
        activity: Some(activity),
        is_idle,
        ..Part::new(input, Measure::Time)
    };
    let always_busy = [
        (MONITOR_ENTER, Activity::Lock),
        ("jdk.SocketWrite", Activity::Socket),
        ("jdk.FileRead", Activity::File),
        ("jdk.FileWrite", Activity::File),
        ("jdk.FileForce", Activity::File),
        (PINNED, Activity::Pinned),
        (gc::STALL, Activity::Stall),
    ];
    let judged = [
        ("jdk.JavaMonitorWait", Activity::Wait),
        (PARK, Activity::Park),
        (SLEEP, Activity::Sleep),
        (SOCKET_READ, Activity::Socket),
    ];
    let judged = judged.into_iter().flat_map(move |(name, activity)| {
        [
            part(corrections::input(name).only(WaitClass::Busy.subset()), activity, false),
            part(corrections::input(name).only(WaitClass::Idle.subset()), activity, true),
        ]
    });
    let always_busy =
        always_busy.map(|(name, activity)| part(corrections::input(name), activity, false));
    always_busy.into_iter().chain([part(lock_parks(), Activity::Lock, false)]).chain(judged)
}

fn lock_parks() -> Input {
    corrections::input(PARK).only(WaitClass::Locking.subset())
}
