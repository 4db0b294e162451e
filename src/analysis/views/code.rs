//! The views of methods, collections, locks, waits and events. Most have code of their own.

use super::{EVENTS_BY_FIELD, Options, Search, View, code, form, table};
use crate::Result;
use crate::analysis::latencies::{self, BUSY, IDLE, Split};
use crate::analysis::recipe::Recipe;
use crate::analysis::source::{CPU_TIME_SAMPLE, MONITOR_ENTER};
use crate::analysis::{Sheet, Source, browser, budget, dumps, events, gc, holders};
use crate::analysis::{locks, methods, timing};
use crate::query::Aggregate::{Count, Max, Present, Sum, Threads};
use crate::query::{By, Dimension, Query, WAIT_TYPES};

fn hot_methods_of(source: Source, query: Query, options: &Options) -> Result<Sheet> {
    methods::hot_methods(query, &Options { source: Some(source), ..options.clone() })
}

pub(super) fn methods() -> Vec<View> {
    let call_tree = code(
        ["call-tree", "Call tree", "Total and self weight along each path of calls"],
        methods::call_tree,
    );
    vec![
        code(
            [
                "hot-methods",
                "Hot methods",
                "Self and total weight of each method, line, class or package",
            ],
            methods::hot_methods,
        ),
        View { search: Search::Frames, ..call_tree },
        code(
            ["method-timing", "Timed methods", "Measured calls and times of the timed methods"],
            |q, _| timing::timed(q),
        ),
        code(
            ["method-calls", "Traced methods", "Percentiles of the traced calls of each method"],
            |q, _| timing::traced(q),
        ),
        code(["slowest-calls", "Slowest traced calls", "The slowest traced calls"], |q, _| {
            latencies::slowest(q, timing::TRACE)
        }),
        code(
            [
                "cpu-time-hot-methods",
                "Hot methods by CPU time",
                "hot-methods, from CPU-time samples",
            ],
            |q, options| hot_methods_of(Source::CpuTime, q, options),
        ),
        code(
            [
                "native-methods",
                "Native methods",
                "hot-methods, from samples of threads in native code",
            ],
            |q, options| hot_methods_of(Source::Native, q, options),
        ),
        form(
            [
                "cpu-time-statistics",
                "CPU-time sampling",
                "How many CPU-time samples failed, were biased or were lost",
            ],
            Recipe::of(&[CPU_TIME_SAMPLE, "jdk.CPUTimeSamplesLost"])
                .with("samples", "Samples", Present("samplingPeriod"))
                .with("total_ns", "CPU time", Sum("samplingPeriod"))
                .with("failed", "Without a stack", Sum("failed"))
                .with("biased", "Taken at a safepoint", Sum("biased"))
                .with("lost", "Lost", Sum("lostSamples")),
        ),
    ]
}

pub(super) fn gc() -> Vec<View> {
    vec![
        code(["gc", "Collections", "Each garbage collection"], |q, _| gc::collections(q)),
        code(
            [
                "gc-pauses",
                "Pauses",
                "Pause percentiles, the share of time paused, the worst second, and stalls",
            ],
            |q, _| gc::pause_summary(q),
        ),
        code(["gc-pause-phases", "Pause phases", "The phases within pauses"], |q, _| {
            gc::phases(q, gc::PAUSE_PHASES)
        }),
        code(
            ["gc-concurrent-phases", "Concurrent phases", "The phases of concurrent work"],
            |q, _| gc::phases(q, gc::CONCURRENT_PHASES),
        ),
        table(
            [
                "gc-parallel-phases",
                "Worker phases",
                "The phases that the collector's workers run side by side",
            ],
            Recipe::of(&["jdk.GCPhaseParallel"])
                .by("phase", "Phase", "name")
                .with_durations()
                .noting("Workers run at once, so these add up to more than the pauses."),
        ),
        code(["gc-references", "References", "References processed, by type"], |q, _| {
            gc::references(q)
        }),
        code(["gc-tenuring", "Tenuring ages", "Surviving bytes, by age"], |q, _| gc::tenuring(q)),
        form(
            ["gc-cpu-time", "CPU time", "The processor time that collections took"],
            Recipe::of(&["jdk.GCCPUTime"])
                .with("user_ns", "User time", Sum("userTime"))
                .with("system_ns", "System time", Sum("systemTime"))
                .with("real_ns", "Elapsed time", Sum("realTime"))
                .with("count", "Measurements", Count),
        ),
        table(
            [
                "gc-allocation-trigger",
                "Triggers",
                "The allocations that set off a collection, by site",
            ],
            Recipe::of(&["jdk.AllocationRequiringGC"])
                .by_site()
                .with_count()
                .with("bytes", "Requested", Sum("size"))
                .with("max_bytes", "Largest", Max("size")),
        ),
        table(
            [
                "blocked-by-system-gc",
                "System.gc() calls",
                "Each call of System.gc() that held up its thread",
            ],
            Recipe::longest_of(&["jdk.SystemGC"])
                .when("invokedConcurrent", "false")
                .by_thread()
                .by_site(),
        ),
        code(
            ["gc-configuration", "Configuration", "The collector's and the heap's settings"],
            |q, _| gc::configuration(q),
        ),
        form(
            ["heap-configuration", "Heap limits", "The heap's sizes, and how it is addressed"],
            Recipe::fields_of("jdk.GCHeapConfiguration").context(),
        ),
    ]
}

pub(super) fn locks() -> Vec<View> {
    let of_contention = [
        code(
            ["locks", "By lock", "Contended locks: class, then instance, then thread and site"],
            locks::outline,
        ),
        code(["contention-by-class", "By class", "Time blocked, by the lock's class"], |q, _| {
            locks::by_class(q)
        }),
        code(["contention-by-site", "By site", "Time blocked, by the waiting method"], |q, _| {
            latencies::split(q, &Source::Lock, Split::Site)
        }),
        code(
            ["contention-by-thread", "By thread", "Time blocked, by the waiting thread"],
            |q, _| latencies::split(q, &Source::Lock, Split::Thread),
        ),
    ];
    let others = [
        table(
            [
                "contention-by-address",
                "By address",
                "Time blocked on monitors, by class and address",
            ],
            Recipe::of(&[MONITOR_ENTER])
                .by("class", "Lock", By::Dimension(Dimension::Lock))
                .by("address", "Address", By::Local("address"))
                .with_time()
                .with("threads", "Threads", Threads)
                .with_percentiles()
                .noting(
                    "The JVM reuses monitors, so an address is only a hint of which object it was.",
                ),
        ),
        code(
            [
                "lock-holders",
                "What holders did",
                "What the holders of locks were doing while others waited",
            ],
            |q, _| holders::table(q),
        )
        .expecting(WAIT_TYPES),
        table(
            ["monitor-inflation", "Inflation", "Where monitors became heavyweight, and why"],
            Recipe::of(&["jdk.JavaMonitorInflate"])
                .by("class", "Lock", By::Dimension(Dimension::Lock))
                .by_site()
                .by("cause", "Cause", "cause")
                .with_time(),
        ),
    ];
    let expecting = |view: View| view.expecting(Source::Lock.event_type_names());
    of_contention.map(expecting).into_iter().chain(others).collect()
}

pub(super) fn latencies() -> Vec<View> {
    let of_waits = [
        code(["latencies-by-kind", "By kind", "Waits that are not idle, by kind"], |q, _| {
            latencies::by_kind(q)
        }),
        code(
            ["latencies-by-site", "By site", "Waits that are not idle, by the waiting method"],
            |q, _| latencies::split(q, &BUSY, Split::Site),
        ),
        code(["latencies-by-thread", "By thread", "Waits that are not idle, by thread"], |q, _| {
            latencies::split(q, &BUSY, Split::Thread)
        }),
        code(
            [
                "idle-waits",
                "Idle waits, set apart",
                "Waits that are judged to be idle, by the waiting method",
            ],
            |q, _| latencies::split(q, &IDLE, Split::Site),
        ),
        code(
            [
                "latencies-by-type",
                "All waits by event type",
                "All waits, idle ones too, by event type",
            ],
            |q, _| latencies::by_type(q),
        ),
        code(
            [
                "time-budget",
                "Time budget",
                "Where the time of the --during events, or else of the threads, went",
            ],
            |q, _| budget::table(q),
        ),
    ];
    let slowest =
        code(["slowest-events", "Slowest events", "The slowest of the --during events"], |q, _| {
            budget::slowest(q)
        });
    of_waits.map(|view| view.expecting(WAIT_TYPES)).into_iter().chain([slowest]).collect()
}

pub(super) fn dumps() -> Vec<View> {
    vec![
        code(
            [
                "thread-dumps",
                "Thread dumps",
                "The threads in the dumps, with identical stacks together",
            ],
            |q, _| dumps::by_stack(q),
        ),
        code(
            ["stuck-threads", "Stuck threads", "Threads that stay in one place from dump to dump"],
            |q, _| dumps::stuck_table(q),
        ),
        code(["deadlocks", "Deadlocks", "Threads that wait for each other in a cycle"], |q, _| {
            dumps::deadlock_table(q)
        }),
    ]
}

pub(super) fn events() -> Vec<View> {
    vec![
        code(["events-by-count", "By count", "How many events there are of each type"], |q, _| {
            events::by_count(q)
        }),
        code(
            ["events-by-name", "By name", "The same in order of name, with labels and categories"],
            |q, _| events::by_name(q),
        ),
        code(
            ["events-by-size", "By size", "How much of the file each type's events take"],
            |q, _| events::by_size(q),
        ),
        code(
            [
                EVENTS_BY_FIELD,
                "By field",
                "An event type grouped by its fields: view TYPE --group-by FIELD",
            ],
            |q, options| browser::groups(q, &options.breakdown),
        ),
    ]
}
