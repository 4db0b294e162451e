//! Today's names for the types and fields of format 0.9.

use super::description::LegacyEvent;

pub const SETTING: &str = "jdk.ActiveSetting";
const HOTSPOT: &str = "http://www.oracle.com/hotspot/";

/// The events whose modern name is not simply the last part of their path in camel case.
#[rustfmt::skip]
const EVENTS: &[(&str, &str)] = &[
    ("java/error_throw", "JavaErrorThrow"),
    ("java/exception_throw", "JavaExceptionThrow"),
    ("java/monitor_enter", "JavaMonitorEnter"),
    ("java/monitor_wait", "JavaMonitorWait"),
    ("java/object_alloc_in_new_TLAB", "ObjectAllocationInNewTLAB"),
    ("java/object_alloc_outside_TLAB", "ObjectAllocationOutsideTLAB"),
    ("java/statistics/class_loading", "ClassLoadingStatistics"),
    ("java/statistics/thread_allocation", "ThreadAllocationStatistics"),
    ("java/statistics/threads", "JavaThreadStatistics"),
    ("java/statistics/throwables", "ExceptionStatistics"),
    ("os/information", "OSInformation"),
    ("os/processor/context_switch_rate", "ThreadContextSwitchRate"),
    ("os/processor/cpu_tsc", "CPUTimeStampCounter"),
    ("recordings/recording", "ActiveRecording"),
    ("recordings/recording_setting", "ActiveSetting"),
    ("vm/class/load", "ClassLoad"),
    ("vm/class/unload", "ClassUnload"),
    ("vm/code_cache/config", "CodeCacheConfiguration"),
    ("vm/code_cache/full", "CodeCacheFull"),
    ("vm/code_cache/stats", "CodeCacheStatistics"),
    ("vm/code_sweeper/config", "CodeSweeperConfiguration"),
    ("vm/code_sweeper/stats", "CodeSweeperStatistics"),
    ("vm/code_sweeper/sweep", "SweepCodeCache"),
    ("vm/compiler/config", "CompilerConfiguration"),
    ("vm/compiler/failure", "CompilationFailure"),
    ("vm/compiler/phase", "CompilerPhase"),
    ("vm/compiler/stats", "CompilerStatistics"),
    ("vm/flag/boolean", "BooleanFlag"),
    ("vm/flag/boolean_changed", "BooleanFlagChanged"),
    ("vm/flag/double", "DoubleFlag"),
    ("vm/flag/double_changed", "DoubleFlagChanged"),
    ("vm/flag/long", "LongFlag"),
    ("vm/flag/long_changed", "LongFlagChanged"),
    ("vm/flag/string", "StringFlag"),
    ("vm/flag/string_changed", "StringFlagChanged"),
    ("vm/flag/ulong", "UnsignedLongFlag"),
    ("vm/flag/ulong_changed", "UnsignedLongFlagChanged"),
    ("vm/gc/collector/parold_garbage_collection", "ParallelOldGarbageCollection"),
    ("vm/gc/configuration/gc", "GCConfiguration"),
    ("vm/gc/configuration/heap", "GCHeapConfiguration"),
    ("vm/gc/configuration/survivor", "GCSurvivorConfiguration"),
    ("vm/gc/configuration/tlab", "GCTLABConfiguration"),
    ("vm/gc/configuration/young_generation", "YoungGenerationConfiguration"),
    ("vm/gc/detailed/evacuation_info", "EvacuationInformation"),
    ("vm/gc/heap/ps_summary", "PSHeapSummary"),
    ("vm/gc/heap/summary", "GCHeapSummary"),
    ("vm/gc/metaspace/allocation_failure", "MetaspaceAllocationFailure"),
    ("vm/gc/metaspace/chunk_free_list_summary", "MetaspaceChunkFreeListSummary"),
    ("vm/gc/metaspace/gc_threshold", "MetaspaceGCThreshold"),
    ("vm/gc/metaspace/out_of_memory", "MetaspaceOOM"),
    ("vm/gc/phases/pause", "GCPhasePause"),
    ("vm/gc/phases/pause_level_1", "GCPhasePauseLevel1"),
    ("vm/gc/phases/pause_level_2", "GCPhasePauseLevel2"),
    ("vm/gc/phases/pause_level_3", "GCPhasePauseLevel3"),
    ("vm/gc/reference/statistics", "GCReferenceStatistics"),
    ("vm/info", "JVMInformation"),
];

/// Events that are not HotSpot's are named by their producer's address and their path.
pub fn of_event(event: &LegacyEvent) -> String {
    let producer = String::from_utf8_lossy(event.producer);
    if !producer.starts_with(HOTSPOT) {
        let address = producer.rsplit("://").next().unwrap_or_default();
        let parts = address.split('/').chain(event.path.split('/')).filter(|it| !it.is_empty());
        return parts.collect::<Vec<_>>().join(".");
    }
    match EVENTS.iter().find(|(path, _)| *path == event.path) {
        Some((_, name)) => format!("jdk.{name}"),
        None => format!("jdk.{}", camel_case(event.path.rsplit('/').next().unwrap_or_default())),
    }
}

pub fn of_constant(name: &str) -> String {
    match name {
        "Thread" | "Class" => format!("java.lang.{name}"),
        "UTFConstant" => "jdk.types.Symbol".to_owned(),
        _ => format!("jdk.types.{name}"),
    }
}

/// A struct has no name, so it takes that of a field that holds it.
pub fn of_struct(field: &str) -> String {
    of_constant(&camel_case(if field == "frames" { "StackFrame" } else { field }))
}

/// `owner` is the modern name of the field's type.
pub fn of_field<'a>(owner: &str, field: &'a str) -> &'a str {
    match (owner.strip_prefix("jdk.").unwrap_or_default(), field) {
        ("types.Method", "class") => "type",
        ("types.Method", "signature") => "descriptor",
        ("types.StackFrame", "line") => "lineNumber",
        ("types.StackFrame", "bci") => "bytecodeIndex",
        ("ThreadPark", "klass") => "parkedClass",
        ("JavaMonitorEnter" | "JavaMonitorWait", "klass") => "monitorClass",
        ("ThreadStart" | "ThreadEnd", "javalangthread") => "thread",
        ("ActiveRecording", "startTime") => "recordingStart",
        ("ActiveRecording", "duration") => "recordingDuration",
        ("CompilationFailure", "failure") => "failureMessage",
        ("SweepCodeCache", "sweepIndex") => "sweepId",
        ("PromotionFailed", "data") => "promotionFailed",
        ("EvacuationFailed", "data") => "evacuationFailed",
        ("EvacuationInformation", "allocRegionsUsedBefore") => "allocationRegionsUsedBefore",
        ("EvacuationInformation", "allocRegionsUsedAfter") => "allocationRegionsUsedAfter",
        (event, "class") if event.starts_with("Object") => "objectClass",
        (_, "compileID") => "compileId",
        (_, "old_value") => "oldValue",
        (_, "new_value") => "newValue",
        _ => field,
    }
}

fn camel_case(name: &str) -> String {
    let capitalise = |word: &str| match word {
        "cpu" | "gc" | "vm" => word.to_uppercase(),
        _ => {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
        }
    };
    name.split('_').map(capitalise).collect()
}
