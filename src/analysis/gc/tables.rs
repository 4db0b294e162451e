//! The tables of garbage collection.

use std::sync::LazyLock;

use super::{collections, parts, pauses};
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{code, form, table};
use crate::analysis::table::recipe::Recipe;
use crate::model::{event, field};
use crate::query::Aggregate::{Count, Max, Sum};

pub static GC: LazyLock<TableDef> = LazyLock::new(|| {
    code(["gc", "Collections", "Each garbage collection"], |q, _| collections::collections(q))
});

pub static GC_PAUSES: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "gc-pauses",
            "Pauses",
            "Pause percentiles, the share of time paused, the worst second, and stalls",
        ],
        |q, _| pauses::pause_summary(q),
    )
});

pub static GC_PAUSE_PHASES: LazyLock<TableDef> = LazyLock::new(|| {
    code(["gc-pause-phases", "Pause phases", "The phases within pauses"], |q, _| {
        parts::phases(q, parts::PAUSE_PHASES)
    })
});

pub static GC_CONCURRENT_PHASES: LazyLock<TableDef> = LazyLock::new(|| {
    code(["gc-concurrent-phases", "Concurrent phases", "The phases of concurrent work"], |q, _| {
        parts::phases(q, parts::CONCURRENT_PHASES)
    })
});

pub static GC_PARALLEL_PHASES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "gc-parallel-phases",
            "Worker phases",
            "The phases that the collector's workers run side by side",
        ],
        Recipe::of(&[event::GC_PHASE_PARALLEL])
            .by("phase", "Phase", field::name)
            .with_durations()
            .noting("Workers run at once, so these add up to more than the pauses."),
    )
});

pub static GC_REFERENCES: LazyLock<TableDef> = LazyLock::new(|| {
    code(["gc-references", "References", "References processed, by type"], |q, _| {
        parts::references(q)
    })
});

pub static GC_TENURING: LazyLock<TableDef> = LazyLock::new(|| {
    code(["gc-tenuring", "Tenuring ages", "Surviving bytes, by age"], |q, _| parts::tenuring(q))
});

pub static GC_CPU_TIME: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["gc-cpu-time", "CPU time", "The processor time that collections took"],
        Recipe::of(&[event::GCCPU_TIME])
            .with("user_ns", "User time", Sum(field::userTime))
            .with("system_ns", "System time", Sum(field::systemTime))
            .with("real_ns", "Elapsed time", Sum(field::realTime))
            .with("count", "Measurements", Count),
    )
});

pub static GC_ALLOCATION_TRIGGER: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["gc-allocation-trigger", "Triggers", "The allocations that set off a collection, by site"],
        Recipe::of(&[event::ALLOCATION_REQUIRING_GC])
            .by_site()
            .with_count()
            .with("bytes", "Requested", Sum(field::size))
            .with("max_bytes", "Largest", Max(field::size)),
    )
});

pub static BLOCKED_BY_SYSTEM_GC: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "blocked-by-system-gc",
            "System.gc() calls",
            "Each call of System.gc() that held up its thread",
        ],
        Recipe::longest_of(&[event::SYSTEM_GC])
            .when(field::invokedConcurrent, "false")
            .by_thread()
            .by_site(),
    )
});

pub static GC_CONFIGURATION: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["gc-configuration", "Configuration", "The collector's and the heap's settings"],
        |q, _| parts::configuration(q),
    )
});

pub static HEAP_CONFIGURATION: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["heap-configuration", "Heap limits", "The heap's sizes, and how it is addressed"],
        Recipe::fields_of(event::GC_HEAP_CONFIGURATION).context(),
    )
});
