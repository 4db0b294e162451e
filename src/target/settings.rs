//! The event settings of a `.jfc` file that is complete in itself.

use crate::jvm::advice::{EventSettings, enabling};

/// These events may hold secrets, and no pane needs them.
const LEFT_OUT: [&str; 3] =
    ["InitialEnvironmentVariable", "InitialSystemProperty", "SystemProcess"];

/// The events that panes read, at about the cost of the JDK's `profile`. JVMs skip unknown ones.
const USUAL: [(&str, &str); 11] = [
    ("period=10ms", "ExecutionSample"),
    ("period=20ms", "NativeMethodSample"),
    (
        "threshold=10ms stackTrace=true",
        "JavaMonitorEnter JavaMonitorWait ThreadPark ThreadSleep SocketRead SocketWrite FileRead FileWrite \
         FileForce VirtualThreadPinned",
    ),
    ("stackTrace=true cutoff=0ns", "OldObjectSample"),
    ("throttle=300/s stackTrace=true", "ObjectAllocationSample"),
    ("stackTrace=true", "JavaErrorThrow SystemGC Deoptimization ZAllocationStall Shutdown"),
    (
        "threshold=0ms",
        "GarbageCollection YoungGarbageCollection OldGarbageCollection G1GarbageCollection GCPhasePause \
         GCPhasePauseLevel1 GCPhaseConcurrent GCHeapSummary MetaspaceSummary GCReferenceStatistics GCCPUTime \
         TenuringDistribution ExecuteVMOperation SafepointBegin ThreadStart ThreadEnd ConcurrentModeFailure \
         EvacuationFailed PromotionFailed MetaspaceOOM CodeCacheFull DataLoss DumpReason ActiveSetting ActiveRecording",
    ),
    (
        "period=1s",
        "CPULoad JavaThreadStatistics ClassLoadingStatistics ExceptionStatistics CompilerStatistics \
         ResidentSetSize NativeMemoryUsage NativeMemoryUsageTotal",
    ),
    (
        "period=10s",
        "ThreadCPULoad ThreadContextSwitchRate ContainerCPUThrottling ContainerMemoryUsage",
    ),
    (
        "period=everyChunk",
        "ThreadDump PhysicalMemory CodeCacheStatistics GCConfiguration GCHeapMemoryUsage",
    ),
    (
        "period=beginChunk",
        "JVMInformation OSInformation CPUInformation ContainerConfiguration GCHeapConfiguration \
         CodeCacheConfiguration BooleanFlag IntFlag UnsignedIntFlag LongFlag UnsignedLongFlag DoubleFlag StringFlag",
    ),
];

pub fn usual() -> EventSettings {
    let on = USUAL.iter().flat_map(|(values, types)| enabling(values, types));
    on.chain(LEFT_OUT.iter().flat_map(|types| enabling("enabled=false", types))).collect()
}
