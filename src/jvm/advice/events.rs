//! Which events a JVM can write.

use super::jdk::{Build, Collector, Jdk};
use crate::model::{event, field};

/// The first long-term release with each type, for a JVM whose own list is not at hand.
const SINCE: [(u32, &str); 4] = [
    (11, "Deserialization ModuleExport ModuleRequire SecurityProviderService"),
    (
        17,
        "ClassRedefinition ContainerCPUThrottling ContainerCPUUsage ContainerConfiguration \
         ContainerIOUsage ContainerMemoryUsage Deoptimization DirectBufferStatistics Flush \
         GCCPUTime GCLocker GCPhaseConcurrentLevel1 GCPhaseParallel HeapDump \
         InitialSecurityProperty JITRestart ObjectAllocationSample ProcessStart RedefineClasses \
         RetransformClasses StringTableStatistics SymbolTableStatistics SyncOnValueBasedClass \
         SystemGC ZAllocationStall",
    ),
    (
        21,
        "FinalizerStatistics GCHeapMemoryPoolUsage GCHeapMemoryUsage GCPhaseConcurrentLevel2 \
         JavaAgent NativeAgent NativeMemoryUsage NativeMemoryUsageTotal ResidentSetSize \
         VirtualThreadEnd VirtualThreadPinned VirtualThreadStart VirtualThreadSubmitFailed",
    ),
    (
        25,
        "CPUTimeSample CPUTimeSamplesLost CompilerQueueUtilization DeprecatedInvocation \
         JavaMonitorDeflate JavaMonitorNotify JavaMonitorStatistics MethodTiming MethodTrace \
         NativeLibraryLoad NativeLibraryUnload SafepointLatency SerializationMisdeclaration \
         SwapSpace",
    ),
];

/// Some of the types that every JDK's `profile` records, with their stacks.
const IN_PROFILE: &str = "ExecutionSample NativeMethodSample JavaMonitorEnter JavaMonitorWait \
    ThreadPark ThreadSleep SocketRead SocketWrite FileRead FileWrite FileForce JavaErrorThrow \
    OldObjectSample GarbageCollection GCPhasePause GCHeapSummary GCConfiguration \
    GCHeapConfiguration CPULoad ThreadCPULoad CPUInformation JVMInformation PhysicalMemory \
    ExceptionStatistics ClassLoadingStatistics CompilerStatistics CodeCacheStatistics \
    ExecuteVMOperation BooleanFlag ActiveSetting";
/// `profile` has these types too, until allocation samples take their place in JDK 16.
const IN_EARLY_PROFILE: &str = "ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB";

fn is_among(names: &str, event_type: &str) -> bool {
    event_type.strip_prefix("jdk.").is_some_and(|name| names.split(' ').any(|it| it == name))
}

impl Jdk {
    pub fn can_write(&self, event_type: &str) -> bool {
        self.obstacle(event_type).is_none()
    }

    /// Why no setting makes this JVM write these events, if none does.
    pub fn obstacle(&self, event_type: &str) -> Option<String> {
        let name = event_type.strip_prefix("jdk.")?;
        let since = SINCE.iter().find(|it| is_among(it.1, event_type)).map(|it| it.0);
        let later = since.filter(|&since| since > self.version);
        let is_missing = match &self.event_types {
            Some(types) => !types.contains(event_type),
            None => later.is_some(),
        };
        if is_missing {
            return Some(match later.filter(|_| self.build != Build::NativeImage) {
                Some(later) if self.is_profiled => {
                    format!("{event_type} takes JDK {later} or later.")
                }
                Some(later) => format!("{self} has no {event_type} events, but JDK {later} has."),
                None => format!("What made this recording has no {event_type} events."),
            });
        }
        if event_type.starts_with(event::CPU_TIME_SAMPLE)
            && self.system.as_ref().is_some_and(|it| it != "linux")
        {
            return Some("The JVM samples CPU time only on Linux.".to_owned());
        }
        let collector = self.collector?;
        if event_type == event::OLD_OBJECT_SAMPLE && !self.samples_old_objects() {
            return Some(format!("{self} cannot sample old objects with {}.", collector.title()));
        }
        let own = [Collector::G1, Collector::Z, Collector::Shenandoah];
        let writer = Collector::named(name).filter(|it| own.contains(it) && *it != collector)?;
        Some(format!("Only {} writes {event_type} events.", writer.title()))
    }

    /// Sampling is unsafe with Shenandoah, and updates have turned it off (JDK-8279016). With ZGC
    /// it works in JDK 17 to 25, and is off again from an update of 26 (JDK-8382740).
    fn samples_old_objects(&self) -> bool {
        self.has_sampled_old_objects
            || match self.collector {
                Some(Collector::Shenandoah) => false,
                Some(Collector::Z) => (17..26).contains(&self.version),
                _ => true,
            }
    }

    /// Whether `settings=profile` is known to have this setting already.
    pub(crate) fn profile_has(&self, event_type: &str, name: &str, value: &str) -> bool {
        let is_on = is_among(IN_PROFILE, event_type)
            || (self.version < 16 && is_among(IN_EARLY_PROFILE, event_type));
        is_on && matches!((name, value), ("enabled" | field::stackTrace, "true"))
    }
}
