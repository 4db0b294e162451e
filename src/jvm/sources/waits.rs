//! Which events are waits, and of what kind.

use super::part::SourcePart;
use crate::jvm::corrections;
use crate::model::{Activity, event};
use crate::query::{Input, Measure, WaitClass};

/// Every wait event belongs to exactly one of these.
pub(crate) fn parts() -> impl Iterator<Item = SourcePart> {
    let part = |input, activity, is_idle| SourcePart {
        activity: Some(activity),
        is_idle,
        ..SourcePart::new(input, Measure::Time)
    };
    let always_busy = [
        (event::JAVA_MONITOR_ENTER, Activity::Lock),
        (event::SOCKET_WRITE, Activity::Socket),
        (event::FILE_READ, Activity::File),
        (event::FILE_WRITE, Activity::File),
        (event::FILE_FORCE, Activity::File),
        (event::VIRTUAL_THREAD_PINNED, Activity::Pinned),
        (event::Z_ALLOCATION_STALL, Activity::Stall),
    ];
    let judged = [
        (event::JAVA_MONITOR_WAIT, Activity::Wait),
        (event::THREAD_PARK, Activity::Park),
        (event::THREAD_SLEEP, Activity::Sleep),
        (event::SOCKET_READ, Activity::Socket),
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
    corrections::input(event::THREAD_PARK).only(WaitClass::Locking.subset())
}
