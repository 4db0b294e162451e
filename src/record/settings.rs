//! Event settings, and the `.jfc` file that holds them.

use std::collections::BTreeMap;
use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute as attribute, encode_text};
use itertools::Itertools;

/// By event type and setting.
pub type Settings = BTreeMap<(String, String), String>;

/// What the panes read, at about the cost of the JDK's `profile`. A JVM ignores what it does not know.
const USUAL: [(&str, &str); 10] = [
    ("period=10ms", "ExecutionSample"),
    ("period=20ms", "NativeMethodSample"),
    (
        "threshold=10ms stackTrace=true",
        "JavaMonitorEnter JavaMonitorWait ThreadPark ThreadSleep SocketRead SocketWrite FileRead FileWrite \
         FileForce VirtualThreadPinned",
    ),
    ("throttle=300/s stackTrace=true", "ObjectAllocationSample"),
    (
        "stackTrace=true",
        "JavaErrorThrow OldObjectSample SystemGC Deoptimization ZAllocationStall Shutdown",
    ),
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

/// Turns on each of the JDK's `types`, with `values` such as `period=1s`. Both are lists of words.
pub fn enabling(values: &str, types: &str) -> impl Iterator<Item = ((String, String), String)> {
    let values =
        values.split_whitespace().filter_map(|it| it.split_once('=')).chain([("enabled", "true")]);
    let pairs = types.split_whitespace().cartesian_product(values);
    pairs.map(|(ty, (name, value))| ((format!("jdk.{ty}"), name.to_owned()), value.to_owned()))
}

pub fn usual() -> Settings {
    USUAL.iter().flat_map(|(values, types)| enabling(values, types)).collect()
}

pub fn jfc(settings: &Settings) -> String {
    let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    text += "<configuration version=\"2.0\" label=\"Debrief\">\n";
    for (event, settings) in &settings.iter().chunk_by(|((event, _), _)| event) {
        let _ = writeln!(text, "  <event name=\"{}\">", attribute(event));
        for ((_, name), value) in settings {
            let _ = writeln!(
                text,
                "    <setting name=\"{}\">{}</setting>",
                attribute(name),
                encode_text(&spaced(name, value))
            );
        }
        text += "  </event>\n";
    }
    text + "</configuration>\n"
}

/// JDK 8 and 11 want a space before a unit of time.
fn spaced(name: &str, value: &str) -> String {
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit());
    match name {
        "period" | "threshold" if matches!(unit, "ms" | "s") => {
            format!("{} {unit}", &value[..value.len() - unit.len()])
        }
        _ => value.to_owned(),
    }
}
