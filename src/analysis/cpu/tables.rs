//! The tables of methods.

use std::sync::LazyLock;

use super::{methods, timing};
use crate::Result;
use crate::analysis::table::definition::{SearchScope, code, form};
use crate::analysis::table::recipe::Recipe;
use crate::analysis::table::{TableDef, TableOptions};
use crate::analysis::threads::latencies;
use crate::model::{Source, event, field};
use crate::query::Aggregate::{Present, Sum};
use crate::query::{Query, Table};

fn hot_methods_of(source: Source, query: Query, options: &TableOptions) -> Result<Table> {
    methods::hot_methods(query, &TableOptions { source: Some(source), ..options.clone() })
}

pub static HOT_METHODS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        [
            "hot-methods",
            "Hot methods",
            "Self and total weight of each method, line, class or package",
        ],
        methods::hot_methods,
    )
});

pub static CALL_TREE: LazyLock<TableDef> = LazyLock::new(|| TableDef {
    search: SearchScope::Frames,
    ..code(
        ["call-tree", "Call tree", "Total and self weight along each path of calls"],
        methods::call_tree,
    )
});

pub static METHOD_TIMING: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["method-timing", "Timed methods", "Measured calls and times of the timed methods"],
        |q, _| timing::timed(q),
    )
});

pub static METHOD_CALLS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["method-calls", "Traced methods", "Percentiles of the traced calls of each method"],
        |q, _| timing::traced(q),
    )
});

pub static SLOWEST_CALLS: LazyLock<TableDef> = LazyLock::new(|| {
    code(["slowest-calls", "Slowest traced calls", "The slowest traced calls"], |q, _| {
        latencies::slowest(q, event::METHOD_TRACE)
    })
});

pub static CPU_TIME_HOT_METHODS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["cpu-time-hot-methods", "Hot methods by CPU time", "hot-methods, from CPU-time samples"],
        |q, options| hot_methods_of(Source::CpuTime, q, options),
    )
});

pub static NATIVE_METHODS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["native-methods", "Native methods", "hot-methods, from samples of threads in native code"],
        |q, options| hot_methods_of(Source::Native, q, options),
    )
});

pub static CPU_TIME_STATISTICS: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        [
            "cpu-time-statistics",
            "CPU-time sampling",
            "How many CPU-time samples failed, were biased or were lost",
        ],
        Recipe::of(&[event::CPU_TIME_SAMPLE, event::CPU_TIME_SAMPLES_LOST])
            .with("samples", "Samples", Present(field::samplingPeriod))
            .with("total_ns", "CPU time", Sum(field::samplingPeriod))
            .with("failed", "Without a stack", Sum(field::failed))
            .with("biased", "Taken at a safepoint", Sum(field::biased))
            .with("lost", "Lost", Sum(field::lostSamples)),
    )
});
