//! The list of all tables, by pane and section.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::analysis::cpu::tables;
use crate::analysis::diagnosis::findings;
use crate::analysis::runtime::{environment, jvm};
use crate::analysis::table::{TableDef, TableGroup};
use crate::analysis::{exceptions, io};
use crate::{Error, Result};

impl TableGroup {
    /// Those of a section stand together, and the first is the one to show first.
    pub fn views(self) -> impl Iterator<Item = &'static TableDef> {
        TABLES.iter().filter(move |view| view.group == self)
    }
}

/// To add a table, declare it beside the code of its question, and name it here.
pub static TABLES: LazyLock<Vec<TableDef>> = LazyLock::new(|| {
    let sections = [
        (TableGroup::Overview, "Overview", vec![&findings::FINDINGS]),
        (
            TableGroup::Methods,
            "Methods",
            vec![
                &tables::HOT_METHODS,
                &tables::CALL_TREE,
                &tables::METHOD_TIMING,
                &tables::METHOD_CALLS,
                &tables::SLOWEST_CALLS,
                &tables::CPU_TIME_HOT_METHODS,
                &tables::NATIVE_METHODS,
                &tables::CPU_TIME_STATISTICS,
            ],
        ),
        (
            TableGroup::Gc,
            "Garbage collection",
            vec![
                &crate::analysis::gc::tables::GC,
                &crate::analysis::gc::tables::GC_PAUSES,
                &crate::analysis::gc::tables::GC_PAUSE_PHASES,
                &crate::analysis::gc::tables::GC_CONCURRENT_PHASES,
                &crate::analysis::gc::tables::GC_PARALLEL_PHASES,
                &crate::analysis::gc::tables::GC_REFERENCES,
                &crate::analysis::gc::tables::GC_TENURING,
                &crate::analysis::gc::tables::GC_CPU_TIME,
                &crate::analysis::gc::tables::GC_ALLOCATION_TRIGGER,
                &crate::analysis::gc::tables::BLOCKED_BY_SYSTEM_GC,
                &crate::analysis::gc::tables::GC_CONFIGURATION,
                &crate::analysis::gc::tables::HEAP_CONFIGURATION,
            ],
        ),
        (
            TableGroup::Locks,
            "Locks",
            vec![
                &crate::analysis::locks::tables::LOCKS,
                &crate::analysis::locks::tables::CONTENTION_BY_CLASS,
                &crate::analysis::locks::tables::CONTENTION_BY_SITE,
                &crate::analysis::locks::tables::CONTENTION_BY_THREAD,
                &crate::analysis::locks::tables::CONTENTION_BY_ADDRESS,
                &crate::analysis::locks::tables::LOCK_HOLDERS,
                &crate::analysis::locks::tables::MONITOR_INFLATION,
            ],
        ),
        (
            TableGroup::Latencies,
            "Latencies",
            vec![
                &crate::analysis::threads::tables::LATENCIES_BY_KIND,
                &crate::analysis::threads::tables::LATENCIES_BY_SITE,
                &crate::analysis::threads::tables::LATENCIES_BY_THREAD,
                &crate::analysis::threads::tables::IDLE_WAITS,
                &crate::analysis::threads::tables::LATENCIES_BY_TYPE,
                &crate::analysis::threads::tables::TIME_BUDGET,
                &crate::analysis::threads::tables::SLOWEST_EVENTS,
            ],
        ),
        (
            TableGroup::Latencies,
            "Thread dumps",
            vec![
                &crate::analysis::threads::tables::THREAD_DUMPS,
                &crate::analysis::threads::tables::STUCK_THREADS,
                &crate::analysis::threads::tables::DEADLOCKS,
            ],
        ),
        (
            TableGroup::Memory,
            "Allocation",
            vec![
                &crate::analysis::memory::tables::ALLOCATION_BY_CLASS,
                &crate::analysis::memory::tables::ALLOCATION_BY_SITE,
                &crate::analysis::memory::tables::ALLOCATION_BY_THREAD,
                &crate::analysis::memory::tables::TLABS,
                &crate::analysis::memory::tables::THREAD_ALLOCATION,
            ],
        ),
        (
            TableGroup::Memory,
            "Heap",
            vec![
                &crate::analysis::memory::tables::MEMORY_LEAKS_BY_SITE,
                &crate::analysis::memory::tables::MEMORY_LEAKS_BY_CLASS,
                &crate::analysis::memory::tables::LEAK_PATHS,
                &crate::analysis::memory::tables::LIVE_BY_SITE,
                &crate::analysis::memory::tables::OBJECT_STATISTICS,
                &crate::analysis::memory::tables::FINALIZERS,
            ],
        ),
        (
            TableGroup::Memory,
            "Native memory",
            vec![
                &crate::analysis::memory::tables::NATIVE_MEMORY_COMMITTED,
                &crate::analysis::memory::tables::NATIVE_MEMORY_RESERVED,
                &crate::analysis::memory::tables::NATIVE_LEAKS_BY_SITE,
                &crate::analysis::memory::tables::RESIDENT_SIZE,
                &crate::analysis::memory::tables::DIRECT_BUFFERS,
            ],
        ),
        (
            TableGroup::Io,
            "I/O",
            vec![
                &io::SOCKETS,
                &io::FILES,
                &io::IO_BY_SITE,
                &io::SOCKET_READS_BY_HOST,
                &io::SOCKET_WRITES_BY_HOST,
                &io::FILE_READS_BY_PATH,
                &io::FILE_WRITES_BY_PATH,
                &io::NETWORK_UTILIZATION,
            ],
        ),
        (
            TableGroup::Exceptions,
            "Exceptions",
            vec![
                &exceptions::EXCEPTION_BY_TYPE,
                &exceptions::EXCEPTION_BY_MESSAGE,
                &exceptions::EXCEPTION_BY_SITE,
                &exceptions::EXCEPTION_COUNT,
            ],
        ),
        (
            TableGroup::Events,
            "Events",
            vec![
                &crate::analysis::events::tables::EVENTS_BY_COUNT,
                &crate::analysis::events::tables::EVENTS_BY_NAME,
                &crate::analysis::events::tables::EVENTS_BY_SIZE,
                &crate::analysis::events::tables::EVENTS_BY_FIELD,
            ],
        ),
        (
            TableGroup::Jvm,
            "JVM",
            vec![
                &jvm::JVM_INFORMATION,
                &jvm::JVM_FLAGS,
                &jvm::SYSTEM_PROPERTIES,
                &jvm::ENVIRONMENT_VARIABLES,
                &jvm::JDK_AGENTS,
                &jvm::NATIVE_LIBRARIES,
                &jvm::NATIVE_LIBRARY_FAILURES,
            ],
        ),
        (
            TableGroup::Jvm,
            "Machine",
            vec![
                &environment::SYSTEM_INFORMATION,
                &environment::CPU_INFORMATION,
                &environment::CPU_LOAD,
                &environment::CPU_LOAD_SAMPLES,
                &environment::CPU_TSC,
                &environment::SYSTEM_PROCESSES,
                &environment::STARTED_PROCESSES,
            ],
        ),
        (
            TableGroup::Jvm,
            "Container",
            vec![
                &environment::CONTAINER_CONFIGURATION,
                &environment::CONTAINER_CPU_THROTTLING,
                &environment::CONTAINER_CPU_USAGE,
                &environment::CONTAINER_MEMORY_USAGE,
                &environment::CONTAINER_IO_USAGE,
            ],
        ),
        (
            TableGroup::Jvm,
            "Threads",
            vec![
                &crate::analysis::threads::tables::THREAD_COUNT,
                &crate::analysis::threads::tables::THREAD_CPU_LOAD,
                &crate::analysis::threads::tables::THREAD_START,
                &crate::analysis::threads::tables::PINNED_THREADS,
                &crate::analysis::runtime::jvm::SAFEPOINTS,
                &crate::analysis::runtime::jvm::VM_OPERATIONS,
            ],
        ),
        (
            TableGroup::Jvm,
            "Compiler",
            vec![
                &jvm::COMPILER_STATISTICS,
                &jvm::LONGEST_COMPILATIONS,
                &jvm::COMPILER_PHASES,
                &jvm::COMPILATION_FAILURES,
                &jvm::DEOPTIMIZATIONS_BY_REASON,
                &jvm::DEOPTIMIZATIONS_BY_SITE,
                &jvm::CODE_CACHE,
                &jvm::CODE_CACHE_CONFIGURATION,
                &jvm::COMPILER_CONFIGURATION,
            ],
        ),
        (
            TableGroup::Jvm,
            "Classes",
            vec![
                &jvm::CLASS_LOADING,
                &jvm::CLASS_LOADERS,
                &jvm::LONGEST_CLASS_LOADING,
                &jvm::CLASS_MODIFICATIONS,
                &jvm::MODULES,
                &jvm::DEPRECATED_METHODS_FOR_REMOVAL,
            ],
        ),
        (
            TableGroup::Jvm,
            "Security",
            vec![
                &environment::CERTIFICATES,
                &environment::TLS_HANDSHAKES,
                &environment::SECURITY_PROPERTIES,
            ],
        ),
        (
            TableGroup::Jvm,
            "Recording",
            vec![
                &environment::RECORDING,
                &environment::ACTIVE_RECORDINGS,
                &environment::ACTIVE_SETTINGS,
                &environment::DATA_LOSS,
            ],
        ),
    ];
    let place =
        |(group, section, tables): (TableGroup, &'static str, Vec<&'static LazyLock<TableDef>>)| {
            tables.into_iter().map(move |table| TableDef {
                group,
                section,
                ..TableDef::clone(table)
            })
        };
    sections.into_iter().flat_map(place).collect_vec()
});

pub fn find(name: &str) -> Result<&'static TableDef> {
    let unknown = || Error::unknown("view", name, TABLES.iter().map(|view| view.name));
    TABLES.iter().find(|view| view.name == name).ok_or_else(unknown)
}
