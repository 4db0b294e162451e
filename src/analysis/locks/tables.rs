//! The tables of locks.

use std::sync::LazyLock;

use super::{contention, holders};
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{code, table};
use crate::analysis::table::recipe::Recipe;
use crate::analysis::threads::{WaitKey, dumps, latencies};
use crate::model::{Source, event, field};
use crate::query::Aggregate::Threads;
use crate::query::{By, Dimension};

pub static LOCKS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["locks", "By lock", "Contended locks: class, then instance, then thread and site"],
        contention::outline,
    )
    .expecting(Source::Lock.event_type_names())
    .noting(dumps::unseen_by_lock_events)
});

pub static CONTENTION_BY_CLASS: LazyLock<TableDef> = LazyLock::new(|| {
    code(["contention-by-class", "By class", "Time blocked, by the lock's class"], |q, _| {
        contention::by_class(q)
    })
    .expecting(Source::Lock.event_type_names())
    .noting(dumps::unseen_by_lock_events)
});

pub static CONTENTION_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    code(["contention-by-site", "By site", "Time blocked, by the waiting method"], |q, _| {
        latencies::split(q, &Source::Lock, WaitKey::Site)
    })
    .expecting(Source::Lock.event_type_names())
    .noting(dumps::unseen_by_lock_events)
});

pub static CONTENTION_BY_THREAD: LazyLock<TableDef> = LazyLock::new(|| {
    code(["contention-by-thread", "By thread", "Time blocked, by the waiting thread"], |q, _| {
        latencies::split(q, &Source::Lock, WaitKey::Thread)
    })
    .expecting(Source::Lock.event_type_names())
    .noting(dumps::unseen_by_lock_events)
});

pub static CONTENTION_BY_ADDRESS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["contention-by-address", "By address", "Time blocked on monitors, by class and address"],
        Recipe::of(&[event::JAVA_MONITOR_ENTER])
            .by("class", "Lock", By::Dimension(Dimension::Lock))
            .by("address", "Address", By::Local(field::address))
            .with_time()
            .with("threads", "Threads", Threads)
            .with_percentiles()
            .noting(
                "The JVM reuses monitors, so an address is only a hint of which object it was.",
            ),
    )
    .noting(dumps::unseen_by_lock_events)
});

pub static LOCK_HOLDERS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "lock-holders",
            "What holders did",
            "What the holders of locks were doing while others waited",
        ],
        |q, _| holders::table(q),
    )
    .expecting(event::WAITS)
    .noting(dumps::unseen_by_lock_events)
});

pub static MONITOR_INFLATION: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["monitor-inflation", "Inflation", "Where monitors became heavyweight, and why"],
        Recipe::of(&[event::JAVA_MONITOR_INFLATE])
            .by("class", "Lock", By::Dimension(Dimension::Lock))
            .by_site()
            .by("cause", "Cause", field::cause)
            .with_time(),
    )
    .noting(dumps::unseen_by_lock_events)
});
