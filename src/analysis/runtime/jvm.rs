//! The tables of the JVM itself: how it was started, and its threads, compiler and classes.

use std::sync::LazyLock;

use super::joins;
use crate::Result;
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{code, form, table};
use crate::analysis::table::recipe::Recipe;
use crate::model::{event, field};
use crate::query::Aggregate::{Growth, Max, Min, Sum};
use crate::query::{By, Cell, Query, Table};
use crate::store::DURATION;

/// The types of the flags' values, and of changes to them.
fn flag_types(suffixes: &[&str]) -> Recipe<'static> {
    let kinds = ["Boolean", "Int", "UnsignedInt", "Long", "UnsignedLong", "Double", "String"];
    let names = itertools::iproduct!(suffixes, kinds).map(|(end, it)| format!("jdk.{it}Flag{end}"));
    Recipe::of(&names.collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>())
}

/// Flags have values of many kinds, and are compared exactly, so all are text.
fn spell_flags(_: Query, table: &mut Table) -> Result<()> {
    let [Some(value), Some(changed)] = ["value", "changed"].map(|key| table.column(key)) else {
        return Ok(());
    };
    for row in &mut table.rows {
        let text = [changed, value].into_iter().find_map(|at| row[at].clone().into_text());
        row[value] = text.map(Cell::Text).into();
    }
    table.retain_columns(|column| column.key != "changed");
    Ok(())
}

pub(crate) fn pairs(event_type: &str) -> Recipe<'static> {
    Recipe::of(&[event_type]).context().by("name", "Name", field::key).with_last(
        "value",
        "Value",
        field::value,
    )
}

pub static JVM_INFORMATION: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["jvm-information", "Version and arguments", "The JVM's version, and how it was started"],
        Recipe::of(&[event::JVM_INFORMATION])
            .context()
            .with_last("version", "Version", field::jvmVersion)
            .with_last("name", "Name", field::jvmName)
            .with_last("pid", "Process id", field::pid)
            .with_last("started", "Started", field::jvmStartTime)
            .with_last("jvm_arguments", "JVM arguments", field::jvmArguments)
            .with_last("flags_file", "Flags from a file", field::jvmFlags)
            .with_last("program_arguments", "Program and arguments", field::javaArguments),
    )
});

pub static JVM_FLAGS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["jvm-flags", "Flags", "Each flag's last value, and where it came from"],
        flag_types(&["", "Changed"])
            .context()
            .by("name", "Flag", field::name)
            .with_last("value", "Value", field::value)
            .with_last("origin", "Origin", field::origin)
            .with_last("changed", "", field::newValue)
            .finishing(spell_flags),
    )
});

pub static SYSTEM_PROPERTIES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["system-properties", "System properties", "The system properties at the JVM's start"],
        pairs(event::INITIAL_SYSTEM_PROPERTY),
    )
});

pub static ENVIRONMENT_VARIABLES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["environment-variables", "Environment", "The process's environment variables"],
        pairs(event::INITIAL_ENVIRONMENT_VARIABLE),
    )
});

pub static JDK_AGENTS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["jdk-agents", "Agents", "Java and native agents"],
        Recipe::of(&[event::JAVA_AGENT, event::NATIVE_AGENT])
            .context()
            .by("name", "Agent", field::name)
            .by("type", "Event type", By::TYPE_NAME)
            .by("options", "Options", field::options)
            .with_last("initialization_ns", "Took to start", field::initializationDuration)
            .with_last("started", "Started", field::initializationTime)
            .with_last("dynamic", "Attached later", field::dynamic),
    )
});

pub static NATIVE_LIBRARIES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["native-libraries", "Native libraries", "The libraries in the process"],
        Recipe::of(&[event::NATIVE_LIBRARY])
            .context()
            .by("name", "Library", field::name)
            .with_last("base_address", "Address", field::baseAddress),
    )
});

pub static NATIVE_LIBRARY_FAILURES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "native-library-failures",
            "Library failures",
            "Native libraries that failed to load or unload",
        ],
        Recipe::log_of(&[event::NATIVE_LIBRARY_LOAD, event::NATIVE_LIBRARY_UNLOAD])
            .when(field::success, "false")
            .by("name", "Library", field::name)
            .showing("error", "Error", field::errorMessage)
            .showing("type", "Event type", By::TYPE_NAME),
    )
});

fn deoptimizations() -> Recipe<'static> {
    Recipe::of(&[event::DEOPTIMIZATION])
}

pub static COMPILER_STATISTICS: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        [
            "compiler-statistics",
            "Statistics",
            "What the JIT compilers have done since the JVM started",
        ],
        Recipe::fields_of(event::COMPILER_STATISTICS),
    )
});

pub static LONGEST_COMPILATIONS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["longest-compilations", "Longest compilations", "The compilations that took longest"],
        Recipe::longest_of(&[event::COMPILATION])
            .by("method", "Method", field::method)
            .showing("level", "Level", field::compileLevel)
            .showing("code_bytes", "Code", field::codeSize)
            .showing("osr", "On-stack replacement", field::isOsr)
            .showing("succeeded", "Succeeded", field::succeded),
    )
});

pub static COMPILER_PHASES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["compiler-phases", "Phases", "Where the compilers' time goes"],
        Recipe::of(&[event::COMPILER_PHASE])
            .by("phase", "Phase", field::phase)
            .by("level", "Level", field::phaseLevel)
            .with_durations(),
    )
});

pub static COMPILATION_FAILURES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["compilation-failures", "Failures", "Why compilations were given up"],
        Recipe::of(&[event::COMPILATION_FAILURE])
            .by("message", "Message", field::failureMessage)
            .with_count(),
    )
});

pub static DEOPTIMIZATIONS_BY_REASON: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["deoptimizations-by-reason", "Deoptimisations by reason", "Why compiled code was left"],
        deoptimizations().by("reason", "Reason", field::reason).with_count().with_share(),
    )
});

pub static DEOPTIMIZATIONS_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["deoptimizations-by-site", "Deoptimisations by site", "Where compiled code was left"],
        deoptimizations()
            .by("method", "Method", field::method)
            .by("line", "Line", By::Local(field::lineNumber))
            .by("reason", "Reason", field::reason)
            .with_count(),
    )
});

pub static CODE_CACHE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["code-cache", "Code cache", "How full each part of the code cache is"],
        Recipe::of(&[event::CODE_CACHE_STATISTICS])
            .by("segment", "Segment", field::codeBlobType)
            .with_last("free_bytes", "Free", field::unallocatedCapacity)
            .with("min_free_bytes", "Least free", Min(field::unallocatedCapacity))
            .with_last("methods", "Methods", field::methodCount)
            .with_last("entries", "Entries", field::entryCount)
            .with_last("times_full", "Times full", field::fullCount),
    )
});

pub static CODE_CACHE_CONFIGURATION: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["code-cache-configuration", "Code cache limits", "The sizes of the code cache"],
        Recipe::fields_of(event::CODE_CACHE_CONFIGURATION).context(),
    )
});

pub static COMPILER_CONFIGURATION: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["compiler-configuration", "Configuration", "The compilers' threads and tiers"],
        Recipe::fields_of(event::COMPILER_CONFIGURATION).context(),
    )
});

pub static CLASS_LOADING: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        ["class-loading", "Class loading", "How many classes were loaded and unloaded"],
        Recipe::of(&[event::CLASS_LOADING_STATISTICS])
            .with("loaded", "Loaded between readings", Growth(field::loadedClassCount))
            .with("unloaded", "Unloaded between readings", Growth(field::unloadedClassCount))
            .with_last(
                "loaded_since_start",
                "Loaded since the JVM started",
                field::loadedClassCount,
            )
            .with_last(
                "unloaded_since_start",
                "Unloaded since the JVM started",
                field::unloadedClassCount,
            ),
    )
});

pub static CLASS_LOADERS: LazyLock<TableDef> = LazyLock::new(|| {
    code(["class-loaders", "Class loaders", "Classes and metaspace, by kind of loader"], |q, _| {
        joins::class_loaders(q)
    })
});

pub static LONGEST_CLASS_LOADING: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["longest-class-loading", "Slowest to load", "The classes that took longest to load"],
        Recipe::longest_of(&[event::CLASS_LOAD])
            .by("class", "Class", field::loadedClass)
            .showing("loader", "Loader", field::definingClassLoader)
            .showing("method", "Site", By::Site),
    )
});

pub static CLASS_MODIFICATIONS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["class-modifications", "Modified classes", "Who redefined or retransformed classes"],
        Recipe::of(&[event::RETRANSFORM_CLASSES, event::REDEFINE_CLASSES])
            .by_site()
            .by("type", "Event type", By::TYPE_NAME)
            .with_time()
            .with("classes", "Classes", Sum(field::classCount))
            .with("max_ns", "Longest", Max(DURATION)),
    )
});

pub static MODULES: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["modules", "Modules", "The modules that read others"],
        Recipe::of(&[event::MODULE_REQUIRE])
            .context()
            .by("module", "Module", field::source)
            .with_last("reads", "Reads, among others", field::requiredModule),
    )
});

pub static DEPRECATED_METHODS_FOR_REMOVAL: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "deprecated-methods-for-removal",
            "Deprecated calls",
            "Calls of JDK methods that are to be removed",
        ],
        Recipe::of(&[event::DEPRECATED_INVOCATION])
            .context()
            .when(field::forRemoval, "true")
            .by("method", "Method", field::method)
            .by("caller", "Caller", By::Site)
            .with("first_called", "First called", Min(field::invocationTime)),
    )
});

pub static SAFEPOINTS: LazyLock<TableDef> = LazyLock::new(|| {
    code(
        ["safepoints", "Safepoints", "Each time that the JVM stopped all threads, and what for"],
        |q, _| joins::safepoints(q),
    )
});

pub static VM_OPERATIONS: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["vm-operations", "VM operations", "The work of the JVM's own thread, by operation"],
        Recipe::of(&[event::EXECUTE_VM_OPERATION])
            .by("operation", "Operation", field::operation)
            .by("safepoint", "Stops all threads", field::safepoint)
            .with_durations(),
    )
});
