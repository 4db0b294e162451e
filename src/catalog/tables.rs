//! The list of all tables, by pane and section.

use std::sync::LazyLock;

use crate::analysis::table::TableDef;
use crate::analysis::{
    cpu, diagnosis, events, exceptions, gc, io, locks, memory, runtime, threads,
};
use crate::{Error, Result};

/// The pane that a view belongs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TableGroup {
    Overview,
    Methods,
    Gc,
    Locks,
    Latencies,
    Memory,
    Io,
    Exceptions,
    Events,
    Jvm,
}

impl TableGroup {
    /// Those of a section stand together, and the first is the one to show first.
    pub fn views(self) -> impl Iterator<Item = &'static TableDef> {
        TABLES.iter().copied().filter(move |table| table.group() == self)
    }
}

impl TableDef {
    pub fn group(&self) -> TableGroup {
        self.place().0
    }

    /// A heading for it and its neighbours, such as `Compiler`.
    pub fn section(&self) -> &'static str {
        self.place().1
    }

    fn place(&self) -> &'static Section {
        let has_it = |section: &&Section| section.2.iter().any(|table| table.name == self.name);
        SECTIONS.iter().find(has_it).expect("every table is in a section")
    }
}

pub static TABLES: LazyLock<Vec<&TableDef>> = LazyLock::new(|| {
    SECTIONS.iter().flat_map(|section| &section.2).map(|table| &***table).collect()
});

type Section = (TableGroup, &'static str, Vec<&'static LazyLock<TableDef>>);

/// To add a table, declare it beside the code of its question, and name it here.
static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
    vec![
        (TableGroup::Overview, "Overview", vec![&diagnosis::DIAGNOSIS, &diagnosis::FINDINGS]),
        (
            TableGroup::Methods,
            "Methods",
            vec![
                &cpu::HOT_METHODS,
                &cpu::CALL_TREE,
                &cpu::METHOD_TIMING,
                &cpu::METHOD_CALLS,
                &cpu::SLOWEST_CALLS,
                &cpu::CPU_TIME_HOT_METHODS,
                &cpu::NATIVE_METHODS,
                &cpu::CPU_TIME_STATISTICS,
            ],
        ),
        (
            TableGroup::Gc,
            "Garbage collection",
            vec![
                &gc::GC,
                &gc::GC_PAUSES,
                &gc::GC_PAUSE_PHASES,
                &gc::GC_CONCURRENT_PHASES,
                &gc::GC_PARALLEL_PHASES,
                &gc::GC_REFERENCES,
                &gc::GC_TENURING,
                &gc::GC_CPU_TIME,
                &gc::GC_ALLOCATION_TRIGGER,
                &gc::BLOCKED_BY_SYSTEM_GC,
                &gc::GC_CONFIGURATION,
                &gc::HEAP_CONFIGURATION,
            ],
        ),
        (
            TableGroup::Locks,
            "Locks",
            vec![
                &locks::LOCKS,
                &locks::CONTENTION_BY_CLASS,
                &locks::CONTENTION_BY_SITE,
                &locks::CONTENTION_BY_THREAD,
                &locks::CONTENTION_BY_ADDRESS,
                &locks::LOCK_HOLDERS,
                &locks::MONITOR_INFLATION,
            ],
        ),
        (
            TableGroup::Latencies,
            "Latencies",
            vec![
                &threads::LATENCIES_BY_KIND,
                &threads::LATENCIES_BY_SITE,
                &threads::LATENCIES_BY_THREAD,
                &threads::WAITS_BY_SITE,
                &threads::IDLE_WAITS,
                &threads::LATENCIES_BY_TYPE,
                &threads::TIME_BUDGET,
                &threads::SLOWEST_EVENTS,
            ],
        ),
        (
            TableGroup::Latencies,
            "Thread dumps",
            vec![&threads::THREAD_DUMPS, &threads::STUCK_THREADS, &threads::DEADLOCKS],
        ),
        (
            TableGroup::Memory,
            "Allocation",
            vec![
                &memory::ALLOCATION_BY_CLASS,
                &memory::ALLOCATION_BY_SITE,
                &memory::ALLOCATION_BY_THREAD,
                &memory::TLABS,
                &memory::THREAD_ALLOCATION,
            ],
        ),
        (
            TableGroup::Memory,
            "Heap",
            vec![
                &memory::MEMORY_LEAKS_BY_SITE,
                &memory::MEMORY_LEAKS_BY_CLASS,
                &memory::LEAK_PATHS,
                &memory::LIVE_BY_SITE,
                &memory::OBJECT_STATISTICS,
                &memory::FINALIZERS,
            ],
        ),
        (
            TableGroup::Memory,
            "Native memory",
            vec![
                &memory::NATIVE_MEMORY_COMMITTED,
                &memory::NATIVE_MEMORY_RESERVED,
                &memory::NATIVE_LEAKS_BY_SITE,
                &memory::RESIDENT_SIZE,
                &memory::DIRECT_BUFFERS,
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
                &events::EVENTS_BY_COUNT,
                &events::EVENTS_BY_NAME,
                &events::EVENTS_BY_SIZE,
                &events::EVENTS_BY_FIELD,
            ],
        ),
        (
            TableGroup::Jvm,
            "JVM",
            vec![
                &runtime::JVM_INFORMATION,
                &runtime::JVM_FLAGS,
                &runtime::SYSTEM_PROPERTIES,
                &runtime::ENVIRONMENT_VARIABLES,
                &runtime::JDK_AGENTS,
                &runtime::NATIVE_LIBRARIES,
                &runtime::NATIVE_LIBRARY_FAILURES,
            ],
        ),
        (
            TableGroup::Jvm,
            "Machine",
            vec![
                &runtime::SYSTEM_INFORMATION,
                &runtime::CPU_INFORMATION,
                &runtime::CPU_LOAD,
                &runtime::CPU_LOAD_SAMPLES,
                &runtime::CPU_TSC,
                &runtime::SYSTEM_PROCESSES,
                &runtime::STARTED_PROCESSES,
            ],
        ),
        (
            TableGroup::Jvm,
            "Container",
            vec![
                &runtime::CONTAINER_CONFIGURATION,
                &runtime::CONTAINER_CPU_THROTTLING,
                &runtime::CONTAINER_CPU_USAGE,
                &runtime::CONTAINER_MEMORY_USAGE,
                &runtime::CONTAINER_IO_USAGE,
            ],
        ),
        (
            TableGroup::Jvm,
            "Threads",
            vec![
                &threads::THREAD_COUNT,
                &threads::THREAD_CPU_LOAD,
                &threads::THREAD_START,
                &threads::PINNED_THREADS,
                &runtime::SAFEPOINTS,
                &runtime::VM_OPERATIONS,
            ],
        ),
        (
            TableGroup::Jvm,
            "Compiler",
            vec![
                &runtime::COMPILER_STATISTICS,
                &runtime::LONGEST_COMPILATIONS,
                &runtime::COMPILER_PHASES,
                &runtime::COMPILATION_FAILURES,
                &runtime::DEOPTIMIZATIONS_BY_REASON,
                &runtime::DEOPTIMIZATIONS_BY_SITE,
                &runtime::CODE_CACHE,
                &runtime::CODE_CACHE_CONFIGURATION,
                &runtime::COMPILER_CONFIGURATION,
            ],
        ),
        (
            TableGroup::Jvm,
            "Classes",
            vec![
                &runtime::CLASS_LOADING,
                &runtime::CLASS_LOADERS,
                &runtime::LONGEST_CLASS_LOADING,
                &runtime::CLASS_MODIFICATIONS,
                &runtime::MODULES,
                &runtime::DEPRECATED_METHODS_FOR_REMOVAL,
            ],
        ),
        (
            TableGroup::Jvm,
            "Security",
            vec![&runtime::CERTIFICATES, &runtime::TLS_HANDSHAKES, &runtime::SECURITY_PROPERTIES],
        ),
        (
            TableGroup::Jvm,
            "Recording",
            vec![
                &runtime::RECORDING,
                &runtime::ACTIVE_RECORDINGS,
                &runtime::ACTIVE_SETTINGS,
                &runtime::DATA_LOSS,
            ],
        ),
    ]
});

pub fn find(name: &str) -> Result<&'static TableDef> {
    let unknown = || Error::unknown("view", name, TABLES.iter().map(|view| view.name));
    TABLES.iter().copied().find(|view| view.name == name).ok_or_else(unknown)
}
