//! The tables of waits, threads and thread dumps.

use std::sync::LazyLock;

use super::latencies::{BUSY, IDLE, WaitKey};
use super::{budget, dumps, latencies, starts};
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{code, table};
use crate::analysis::table::recipe::Recipe;
use crate::model::{Source, event, field};
use crate::query::Aggregate::{Count, Max, Mean};

pub static LATENCIES_BY_KIND: LazyLock<TableDef> = LazyLock::new(|| {
    code(["latencies-by-kind", "By kind", "Waits that are not idle, by kind"], |q, _| {
        latencies::by_kind(q)
    })
    .expecting(event::WAITS)
});

pub static LATENCIES_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["latencies-by-site", "By site", "Waits that are not idle, by the waiting method"],
        |q, _| latencies::split(q, &BUSY, WaitKey::Site),
    )
    .expecting(event::WAITS)
});

pub static LATENCIES_BY_THREAD: LazyLock<TableDef> = LazyLock::new(|| {
    code(["latencies-by-thread", "By thread", "Waits that are not idle, by thread"], |q, _| {
        latencies::split(q, &BUSY, WaitKey::Thread)
    })
    .expecting(event::WAITS)
});

pub static WAITS_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "waits-by-site",
            "Waits and sleeps",
            "Waits for pools, futures and queues, and sleeps, that are not idle",
        ],
        |q, _| latencies::split(q, &Source::Waiting, WaitKey::Site),
    )
    .expecting(event::MAY_BE_IDLE)
});

pub static IDLE_WAITS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "idle-waits",
            "Idle waits, set apart",
            "Waits that are judged to be idle, by the waiting method",
        ],
        |q, _| latencies::split(q, &IDLE, WaitKey::Site),
    )
    .expecting(event::WAITS)
});

pub static LATENCIES_BY_TYPE: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["latencies-by-type", "All waits by event type", "All waits, idle ones too, by event type"],
        |q, _| latencies::by_type(q),
    )
    .expecting(event::WAITS)
});

pub static TIME_BUDGET: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "time-budget",
            "Time budget",
            "Where the time of the --during events, or else of the threads, went",
        ],
        |q, _| budget::table(q),
    )
    .expecting(event::WAITS)
});

pub static SLOWEST_EVENTS: LazyLock<TableDef> = LazyLock::new(|| {
    code(["slowest-events", "Slowest events", "The slowest of the --during events"], |q, _| {
        budget::slowest(q)
    })
});

pub static THREAD_DUMPS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "thread-dumps",
            "Thread dumps",
            "The threads in the dumps, with identical stacks together",
        ],
        |q, _| dumps::by_stack(q),
    )
});

pub static STUCK_THREADS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["stuck-threads", "Stuck threads", "Threads that stay in one place from dump to dump"],
        |q, _| dumps::stuck_table(q),
    )
});

pub static DEADLOCKS: LazyLock<TableDef> = LazyLock::new(|| {
    code(["deadlocks", "Deadlocks", "Threads that wait for each other in a cycle"], |q, _| {
        dumps::deadlock_table(q)
    })
});

pub static THREAD_COUNT: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["thread-count", "Thread count", "How many platform threads there were at each reading"],
        Recipe::log_of(&[event::JAVA_THREAD_STATISTICS])
            .showing("active", "Alive", field::activeCount)
            .showing("daemon", "Daemons", field::daemonCount)
            .showing("started", "Ever started", field::accumulatedCount)
            .showing("peak", "Peak", field::peakCount),
    )
});

pub static THREAD_CPU_LOAD: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["thread-cpu-load", "CPU load by thread", "Each thread's share of the JVM's processors"],
        Recipe::of(&[event::THREAD_CPU_LOAD])
            .by_thread()
            .with("user", "User", Mean(field::user))
            .with("system", "System", Mean(field::system))
            .with("max_user", "Peak user", Max(field::user))
            .with("readings", "Readings", Count)
            .noting(
                "Means of the readings, which skip a thread while it uses next to nothing. The \
                first reading of a thread that is older than the recording is left out. 100% is \
                every core that the JVM may use.",
            ),
    )
});

pub static THREAD_START: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "thread-start",
            "Threads started",
            "Each platform thread that started: where, and how long it lived",
        ],
        |q, _| starts::thread_starts(q),
    )
});

pub static PINNED_THREADS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "pinned-threads",
            "Pinned virtual threads",
            "Where virtual threads blocked their carriers, and why",
        ],
        Recipe::of(&[event::VIRTUAL_THREAD_PINNED])
            .by_site()
            .by("reason", "Reason", field::pinnedReason)
            .with_durations(),
    )
});
