//! The names of the event types that Debrief reads, whichever input they come from.
//! A misspelled constant does not compile.

// The JDK writes these.
pub const ACTIVE_RECORDING: &str = "jdk.ActiveRecording";
pub const ACTIVE_SETTING: &str = "jdk.ActiveSetting";
pub const ALLOCATION_REQUIRING_GC: &str = "jdk.AllocationRequiringGC";
pub const BOOLEAN_FLAG: &str = "jdk.BooleanFlag";
pub const CLASS_LOAD: &str = "jdk.ClassLoad";
pub const CLASS_LOADER_STATISTICS: &str = "jdk.ClassLoaderStatistics";
pub const CLASS_LOADING_STATISTICS: &str = "jdk.ClassLoadingStatistics";
pub const CODE_CACHE_CONFIGURATION: &str = "jdk.CodeCacheConfiguration";
pub const CODE_CACHE_STATISTICS: &str = "jdk.CodeCacheStatistics";
pub const COMPILATION: &str = "jdk.Compilation";
pub const COMPILATION_FAILURE: &str = "jdk.CompilationFailure";
pub const COMPILER_CONFIGURATION: &str = "jdk.CompilerConfiguration";
pub const COMPILER_PHASE: &str = "jdk.CompilerPhase";
pub const COMPILER_STATISTICS: &str = "jdk.CompilerStatistics";
pub const CONTAINER_CONFIGURATION: &str = "jdk.ContainerConfiguration";
pub const CONTAINER_CPU_THROTTLING: &str = "jdk.ContainerCPUThrottling";
pub const CONTAINER_CPU_USAGE: &str = "jdk.ContainerCPUUsage";
pub const CONTAINER_IO_USAGE: &str = "jdk.ContainerIOUsage";
pub const CONTAINER_MEMORY_USAGE: &str = "jdk.ContainerMemoryUsage";
pub const CPU_INFORMATION: &str = "jdk.CPUInformation";
pub const CPU_LOAD: &str = "jdk.CPULoad";
pub const CPU_TIME_SAMPLE: &str = "jdk.CPUTimeSample";
pub const CPU_TIME_SAMPLES_LOST: &str = "jdk.CPUTimeSamplesLost";
pub const CPU_TIME_STAMP_COUNTER: &str = "jdk.CPUTimeStampCounter";
pub const DATA_LOSS: &str = "jdk.DataLoss";
pub const DEOPTIMIZATION: &str = "jdk.Deoptimization";
pub const DEPRECATED_INVOCATION: &str = "jdk.DeprecatedInvocation";
pub const DIRECT_BUFFER_STATISTICS: &str = "jdk.DirectBufferStatistics";
pub const DUMP_REASON: &str = "jdk.DumpReason";
pub const EXCEPTION_STATISTICS: &str = "jdk.ExceptionStatistics";
pub const EXECUTE_VM_OPERATION: &str = "jdk.ExecuteVMOperation";
pub const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
pub const FILE_FORCE: &str = "jdk.FileForce";
pub const FILE_READ: &str = "jdk.FileRead";
pub const FILE_WRITE: &str = "jdk.FileWrite";
pub const FINALIZER_STATISTICS: &str = "jdk.FinalizerStatistics";
pub const GARBAGE_COLLECTION: &str = "jdk.GarbageCollection";
pub const GCCPU_TIME: &str = "jdk.GCCPUTime";
pub const GCTLAB_CONFIGURATION: &str = "jdk.GCTLABConfiguration";
pub const GC_CONFIGURATION: &str = "jdk.GCConfiguration";
pub const GC_HEAP_CONFIGURATION: &str = "jdk.GCHeapConfiguration";
pub const GC_HEAP_MEMORY_USAGE: &str = "jdk.GCHeapMemoryUsage";
pub const GC_HEAP_SUMMARY: &str = "jdk.GCHeapSummary";
pub const GC_PHASE_CONCURRENT: &str = "jdk.GCPhaseConcurrent";
pub const GC_PHASE_CONCURRENT_LEVEL1: &str = "jdk.GCPhaseConcurrentLevel1";
pub const GC_PHASE_CONCURRENT_LEVEL2: &str = "jdk.GCPhaseConcurrentLevel2";
pub const GC_PHASE_PARALLEL: &str = "jdk.GCPhaseParallel";
pub const GC_PHASE_PAUSE: &str = "jdk.GCPhasePause";
pub const GC_PHASE_PAUSE_LEVEL1: &str = "jdk.GCPhasePauseLevel1";
pub const GC_PHASE_PAUSE_LEVEL2: &str = "jdk.GCPhasePauseLevel2";
pub const GC_PHASE_PAUSE_LEVEL3: &str = "jdk.GCPhasePauseLevel3";
pub const GC_PHASE_PAUSE_LEVEL4: &str = "jdk.GCPhasePauseLevel4";
pub const GC_REFERENCE_STATISTICS: &str = "jdk.GCReferenceStatistics";
pub const GC_SURVIVOR_CONFIGURATION: &str = "jdk.GCSurvivorConfiguration";
pub const INITIAL_ENVIRONMENT_VARIABLE: &str = "jdk.InitialEnvironmentVariable";
pub const INITIAL_SECURITY_PROPERTY: &str = "jdk.InitialSecurityProperty";
pub const INITIAL_SYSTEM_PROPERTY: &str = "jdk.InitialSystemProperty";
pub const INT_FLAG: &str = "jdk.IntFlag";
pub const JAVA_AGENT: &str = "jdk.JavaAgent";
pub const JAVA_ERROR_THROW: &str = "jdk.JavaErrorThrow";
pub const JAVA_EXCEPTION_THROW: &str = "jdk.JavaExceptionThrow";
pub const JAVA_MONITOR_ENTER: &str = "jdk.JavaMonitorEnter";
pub const JAVA_MONITOR_INFLATE: &str = "jdk.JavaMonitorInflate";
pub const JAVA_MONITOR_WAIT: &str = "jdk.JavaMonitorWait";
pub const JAVA_THREAD_STATISTICS: &str = "jdk.JavaThreadStatistics";
pub const JVM_INFORMATION: &str = "jdk.JVMInformation";
pub const LONG_FLAG: &str = "jdk.LongFlag";
pub const METASPACE_OOM: &str = "jdk.MetaspaceOOM";
pub const METASPACE_SUMMARY: &str = "jdk.MetaspaceSummary";
pub const METHOD_TIMING: &str = "jdk.MethodTiming";
pub const METHOD_TRACE: &str = "jdk.MethodTrace";
pub const MODULE_REQUIRE: &str = "jdk.ModuleRequire";
pub const NATIVE_AGENT: &str = "jdk.NativeAgent";
pub const NATIVE_LIBRARY: &str = "jdk.NativeLibrary";
pub const NATIVE_LIBRARY_LOAD: &str = "jdk.NativeLibraryLoad";
pub const NATIVE_LIBRARY_UNLOAD: &str = "jdk.NativeLibraryUnload";
pub const NATIVE_MEMORY_USAGE: &str = "jdk.NativeMemoryUsage";
pub const NATIVE_METHOD_SAMPLE: &str = "jdk.NativeMethodSample";
pub const NETWORK_UTILIZATION: &str = "jdk.NetworkUtilization";
pub const OBJECT_ALLOCATION_IN_NEW_TLAB: &str = "jdk.ObjectAllocationInNewTLAB";
pub const OBJECT_ALLOCATION_OUTSIDE_TLAB: &str = "jdk.ObjectAllocationOutsideTLAB";
pub const OBJECT_ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";
pub const OBJECT_COUNT: &str = "jdk.ObjectCount";
pub const OBJECT_COUNT_AFTER_GC: &str = "jdk.ObjectCountAfterGC";
pub const OLD_OBJECT_SAMPLE: &str = "jdk.OldObjectSample";
pub const OS_INFORMATION: &str = "jdk.OSInformation";
pub const PHYSICAL_MEMORY: &str = "jdk.PhysicalMemory";
pub const PROCESS_START: &str = "jdk.ProcessStart";
pub const REDEFINE_CLASSES: &str = "jdk.RedefineClasses";
pub const RESIDENT_SET_SIZE: &str = "jdk.ResidentSetSize";
pub const RETRANSFORM_CLASSES: &str = "jdk.RetransformClasses";
pub const SAFEPOINT_BEGIN: &str = "jdk.SafepointBegin";
pub const SAFEPOINT_END: &str = "jdk.SafepointEnd";
pub const SECURITY_PROPERTY_MODIFICATION: &str = "jdk.SecurityPropertyModification";
pub const SHUTDOWN: &str = "jdk.Shutdown";
pub const SOCKET_READ: &str = "jdk.SocketRead";
pub const SOCKET_WRITE: &str = "jdk.SocketWrite";
pub const STRING_FLAG: &str = "jdk.StringFlag";
pub const STRING_FLAG_CHANGED: &str = "jdk.StringFlagChanged";
pub const SYSTEM_GC: &str = "jdk.SystemGC";
pub const SYSTEM_PROCESS: &str = "jdk.SystemProcess";
pub const TENURING_DISTRIBUTION: &str = "jdk.TenuringDistribution";
pub const THREAD_ALLOCATION_STATISTICS: &str = "jdk.ThreadAllocationStatistics";
pub const THREAD_CONTEXT_SWITCH_RATE: &str = "jdk.ThreadContextSwitchRate";
pub const THREAD_CPU_LOAD: &str = "jdk.ThreadCPULoad";
pub const THREAD_DUMP: &str = "jdk.ThreadDump";
pub const THREAD_END: &str = "jdk.ThreadEnd";
pub const THREAD_PARK: &str = "jdk.ThreadPark";
pub const THREAD_SLEEP: &str = "jdk.ThreadSleep";
pub const THREAD_START: &str = "jdk.ThreadStart";
pub const TLS_HANDSHAKE: &str = "jdk.TLSHandshake";
pub const UNSIGNED_INT_FLAG: &str = "jdk.UnsignedIntFlag";
pub const UNSIGNED_LONG_FLAG: &str = "jdk.UnsignedLongFlag";
pub const VIRTUALIZATION_INFORMATION: &str = "jdk.VirtualizationInformation";
pub const VIRTUAL_THREAD_PINNED: &str = "jdk.VirtualThreadPinned";
pub const X509_CERTIFICATE: &str = "jdk.X509Certificate";
pub const YOUNG_GARBAGE_COLLECTION: &str = "jdk.YoungGarbageCollection";
pub const YOUNG_GENERATION_CONFIGURATION: &str = "jdk.YoungGenerationConfiguration";
pub const Z_ALLOCATION_STALL: &str = "jdk.ZAllocationStall";

// async-profiler writes these, besides some of the JDK's.
pub const PROFILER_FREE: &str = "profiler.Free";
pub const PROFILER_LIVE_OBJECT: &str = "profiler.LiveObject";
pub const PROFILER_MALLOC: &str = "profiler.Malloc";
pub const PROFILER_NATIVE_LOCK: &str = "profiler.NativeLock";
pub const PROFILER_WALL_CLOCK_SAMPLE: &str = "profiler.WallClockSample";

// Datadog's profiler writes these.
pub const DATADOG_EXCEPTION_SAMPLE: &str = "datadog.ExceptionSample";
pub const DATADOG_EXECUTION_SAMPLE: &str = "datadog.ExecutionSample";
pub const DATADOG_HEAP_LIVE_OBJECT: &str = "datadog.HeapLiveObject";
pub const DATADOG_METHOD_SAMPLE: &str = "datadog.MethodSample";
pub const DATADOG_OBJECT_SAMPLE: &str = "datadog.ObjectSample";

/// The events for which a thread waits.
pub const WAITS: [&str; 10] = [
    JAVA_MONITOR_ENTER,
    JAVA_MONITOR_WAIT,
    THREAD_PARK,
    THREAD_SLEEP,
    SOCKET_READ,
    SOCKET_WRITE,
    FILE_READ,
    FILE_WRITE,
    FILE_FORCE,
    VIRTUAL_THREAD_PINNED,
];

/// The waits in which a thread may have nothing to do.
pub const MAY_BE_IDLE: [&str; 4] = [JAVA_MONITOR_WAIT, THREAD_PARK, THREAD_SLEEP, SOCKET_READ];

/// Whether an event of this type stops every Java thread while it lasts.
pub fn is_pause(name: &str) -> bool {
    [GC_PHASE_PAUSE, "jdk.Safepoint"].iter().any(|prefix| name.starts_with(prefix))
}
