//! The views of the JVM itself: how it was started, and its threads, compiler and classes.

use super::{View, code, form, table};
use crate::Result;
use crate::analysis::recipe::Recipe;
use crate::analysis::{Sheet, runtime, waits};
use crate::query::Aggregate::{Count, Growth, Max, Mean, Min, Sum};
use crate::query::{By, Cell, Query};
use crate::store::DURATION;

/// The types of the flags' values, and of changes to them.
fn flag_types(suffixes: &[&str]) -> Recipe<'static> {
    let kinds = ["Boolean", "Int", "UnsignedInt", "Long", "UnsignedLong", "Double", "String"];
    let names = itertools::iproduct!(suffixes, kinds).map(|(end, it)| format!("jdk.{it}Flag{end}"));
    Recipe::of(&names.collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>())
}

/// Flags have values of many kinds, and are compared exactly, so all are text.
fn spell_flags(_: Query, sheet: &mut Sheet) -> Result<()> {
    let table = &mut sheet.table;
    let [Some(value), Some(changed)] = ["value", "changed"].map(|key| table.column(key)) else {
        return Ok(());
    };
    for row in &mut table.rows {
        let text = [changed, value].into_iter().find_map(|at| row[at].clone().into_text());
        row[value] = text.map(Cell::Text).into();
    }
    table.retain_columns(|heading| heading.key != "changed");
    Ok(())
}

pub(super) fn pairs(event_type: &str) -> Recipe<'static> {
    Recipe::of(&[event_type])
        .context()
        .by("name", "Name", "key")
        .with_last("value", "Value", "value")
}

pub(super) fn identity() -> Vec<View> {
    vec![
        form(
            [
                "jvm-information",
                "Version and arguments",
                "The JVM's version, and how it was started",
            ],
            Recipe::of(&["jdk.JVMInformation"])
                .context()
                .with_last("version", "Version", "jvmVersion")
                .with_last("name", "Name", "jvmName")
                .with_last("pid", "Process id", "pid")
                .with_last("started", "Started", "jvmStartTime")
                .with_last("jvm_arguments", "JVM arguments", "jvmArguments")
                .with_last("flags_file", "Flags from a file", "jvmFlags")
                .with_last("program_arguments", "Program and arguments", "javaArguments"),
        ),
        table(
            ["jvm-flags", "Flags", "Each flag's last value, and where it came from"],
            flag_types(&["", "Changed"])
                .context()
                .by("name", "Flag", "name")
                .with_last("value", "Value", "value")
                .with_last("origin", "Origin", "origin")
                .with_last("changed", "", "newValue")
                .finishing(spell_flags),
        ),
        table(
            ["system-properties", "System properties", "The system properties at the JVM's start"],
            pairs("jdk.InitialSystemProperty"),
        ),
        table(
            ["environment-variables", "Environment", "The process's environment variables"],
            pairs("jdk.InitialEnvironmentVariable"),
        ),
        table(
            ["jdk-agents", "Agents", "Java and native agents"],
            Recipe::of(&["jdk.JavaAgent", "jdk.NativeAgent"])
                .context()
                .by("name", "Agent", "name")
                .by("type", "Event type", By::TYPE_NAME)
                .by("options", "Options", "options")
                .with_last("initialization_ns", "Took to start", "initializationDuration")
                .with_last("started", "Started", "initializationTime")
                .with_last("dynamic", "Attached later", "dynamic"),
        ),
        table(
            ["native-libraries", "Native libraries", "The libraries in the process"],
            Recipe::of(&["jdk.NativeLibrary"]).context().by("name", "Library", "name").with_last(
                "base_address",
                "Address",
                "baseAddress",
            ),
        ),
        table(
            [
                "native-library-failures",
                "Library failures",
                "Native libraries that failed to load or unload",
            ],
            Recipe::log_of(&["jdk.NativeLibraryLoad", "jdk.NativeLibraryUnload"])
                .when("success", "false")
                .by("name", "Library", "name")
                .showing("error", "Error", "errorMessage")
                .showing("type", "Event type", By::TYPE_NAME),
        ),
    ]
}

pub(super) fn threads() -> Vec<View> {
    vec![
        table(
            [
                "thread-count",
                "Thread count",
                "How many platform threads there were at each reading",
            ],
            Recipe::log_of(&["jdk.JavaThreadStatistics"])
                .showing("active", "Alive", "activeCount")
                .showing("daemon", "Daemons", "daemonCount")
                .showing("started", "Ever started", "accumulatedCount")
                .showing("peak", "Peak", "peakCount"),
        ),
        table(
            [
                "thread-cpu-load",
                "CPU load by thread",
                "Each thread's share of the machine's processors",
            ],
            Recipe::of(&["jdk.ThreadCPULoad"])
                .by_thread()
                .with("user", "User", Mean("user"))
                .with("system", "System", Mean("system"))
                .with("max_user", "Peak user", Max("user"))
                .with("readings", "Readings", Count)
                .noting(
                    "Means of the readings, which skip a thread while it uses next to \
                     nothing. 100% is every core.",
                ),
        ),
        code(
            [
                "thread-start",
                "Threads started",
                "Each platform thread that started: where, and how long it lived",
            ],
            |q, _| runtime::thread_starts(q),
        ),
        table(
            [
                "pinned-threads",
                "Pinned virtual threads",
                "Where virtual threads blocked their carriers, and why",
            ],
            Recipe::of(&[waits::PINNED])
                .by_site()
                .by("reason", "Reason", "pinnedReason")
                .with_durations(),
        ),
        code(
            [
                "safepoints",
                "Safepoints",
                "Each time that the JVM stopped all threads, and what for",
            ],
            |q, _| runtime::safepoints(q),
        ),
        table(
            ["vm-operations", "VM operations", "The work of the JVM's own thread, by operation"],
            Recipe::of(&["jdk.ExecuteVMOperation"])
                .by("operation", "Operation", "operation")
                .by("safepoint", "Stops all threads", "safepoint")
                .with_durations(),
        ),
    ]
}

pub(super) fn compiler() -> Vec<View> {
    let deoptimizations = || Recipe::of(&["jdk.Deoptimization"]);
    vec![
        form(
            [
                "compiler-statistics",
                "Statistics",
                "What the JIT compilers have done since the JVM started",
            ],
            Recipe::fields_of("jdk.CompilerStatistics"),
        ),
        table(
            ["longest-compilations", "Longest compilations", "The compilations that took longest"],
            Recipe::longest_of(&["jdk.Compilation"])
                .by("method", "Method", "method")
                .showing("level", "Level", "compileLevel")
                .showing("code_bytes", "Code", "codeSize")
                .showing("osr", "On-stack replacement", "isOsr")
                .showing("succeeded", "Succeeded", "succeded"),
        ),
        table(
            ["compiler-phases", "Phases", "Where the compilers' time goes"],
            Recipe::of(&["jdk.CompilerPhase"])
                .by("phase", "Phase", "phase")
                .by("level", "Level", "phaseLevel")
                .with_durations(),
        ),
        table(
            ["compilation-failures", "Failures", "Why compilations were given up"],
            Recipe::of(&["jdk.CompilationFailure"])
                .by("message", "Message", "failureMessage")
                .with_count(),
        ),
        table(
            [
                "deoptimizations-by-reason",
                "Deoptimisations by reason",
                "Why compiled code was left",
            ],
            deoptimizations().by("reason", "Reason", "reason").with_count().with_share(),
        ),
        table(
            ["deoptimizations-by-site", "Deoptimisations by site", "Where compiled code was left"],
            deoptimizations()
                .by("method", "Method", "method")
                .by("line", "Line", By::Local("lineNumber"))
                .by("reason", "Reason", "reason")
                .with_count(),
        ),
        table(
            ["code-cache", "Code cache", "How full each part of the code cache is"],
            Recipe::of(&["jdk.CodeCacheStatistics"])
                .by("segment", "Segment", "codeBlobType")
                .with_last("free_bytes", "Free", "unallocatedCapacity")
                .with("min_free_bytes", "Least free", Min("unallocatedCapacity"))
                .with_last("methods", "Methods", "methodCount")
                .with_last("entries", "Entries", "entryCount")
                .with_last("times_full", "Times full", "fullCount"),
        ),
        form(
            ["code-cache-configuration", "Code cache limits", "The sizes of the code cache"],
            Recipe::fields_of("jdk.CodeCacheConfiguration").context(),
        ),
        form(
            ["compiler-configuration", "Configuration", "The compilers' threads and tiers"],
            Recipe::fields_of("jdk.CompilerConfiguration").context(),
        ),
    ]
}

pub(super) fn classes() -> Vec<View> {
    vec![
        form(
            ["class-loading", "Class loading", "How many classes were loaded and unloaded"],
            Recipe::of(&["jdk.ClassLoadingStatistics"])
                .with("loaded", "Loaded between readings", Growth("loadedClassCount"))
                .with("unloaded", "Unloaded between readings", Growth("unloadedClassCount"))
                .with_last("loaded_since_start", "Loaded since the JVM started", "loadedClassCount")
                .with_last(
                    "unloaded_since_start",
                    "Unloaded since the JVM started",
                    "unloadedClassCount",
                ),
        ),
        code(
            ["class-loaders", "Class loaders", "Classes and metaspace, by kind of loader"],
            |q, _| runtime::class_loaders(q),
        ),
        table(
            ["longest-class-loading", "Slowest to load", "The classes that took longest to load"],
            Recipe::longest_of(&["jdk.ClassLoad"])
                .by("class", "Class", "loadedClass")
                .showing("loader", "Loader", "definingClassLoader")
                .showing("method", "Site", By::Site),
        ),
        table(
            ["class-modifications", "Modified classes", "Who redefined or retransformed classes"],
            Recipe::of(&["jdk.RetransformClasses", "jdk.RedefineClasses"])
                .by_site()
                .by("type", "Event type", By::TYPE_NAME)
                .with_time()
                .with("classes", "Classes", Sum("classCount"))
                .with("max_ns", "Longest", Max(DURATION)),
        ),
        table(
            ["modules", "Modules", "The modules that read others"],
            Recipe::of(&["jdk.ModuleRequire"])
                .context()
                .by("module", "Module", "source")
                .with_last("reads", "Reads, among others", "requiredModule"),
        ),
        table(
            [
                "deprecated-methods-for-removal",
                "Deprecated calls",
                "Calls of JDK methods that are to be removed",
            ],
            Recipe::of(&["jdk.DeprecatedInvocation"])
                .context()
                .when("forRemoval", "true")
                .by("method", "Method", "method")
                .by("caller", "Caller", By::Site)
                .with("first_called", "First called", Min("invocationTime")),
        ),
    ]
}
