//! Each rule fires on one recording, and passes another that is much like it.

use debrief::analysis::diagnosis::{findings, rule_names};
use itertools::Itertools;
use regex::Regex;

use crate::builder::Folder;
use crate::overview::assert_leads_somewhere;
use crate::script::recording_of;
use crate::support::{everything, open, testdata};

/// A rule, a part of what it says, and a file or a [script](crate::script).
/// Of each `{a|b}`, the first makes it fire and the second keeps it quiet.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str)] = &[
    ("crash", "'Out of Memory'", "DumpReason reason={Out~of~Memory|Requested}"),
    ("metaspace-full", "2 allocations", "MetaspaceOOM {x2|x0} size=64"),
    ("errors", "60 a minute",
        "JavaErrorThrow x100 thrownClass=java/lang/{Assertion|NoSuchMethod}Error"),
    ("exceptions", "2,000 a second", "ExceptionStatistics x9 throwables=0..{200000|20000}"),
    ("deadlock", "transfer-0 and transfer-1", "{shop-deadlock|healthy}.jfr"),
    ("hang", "Reports.section", "incidents/{starved.jfr.gz|../idle.jfr}"),
    ("held-up", "behind Incidents$Thumbnails.scale", "incidents/{future|cache}.jfr.gz"),
    ("thread-growth", "Incidents.notifyOwner", "incidents/{threads|cache}.jfr.gz"),
    ("direct-buffer-growth", "Incidents.stageUpload", "incidents/{buffers|cache}.jfr.gz"),
    ("stuck-threads", "3 threads", "{troubles|idle}.jfr"),
    ("lock-contention", "Shop$Inventory.recount", "{shop|healthy}.jfr"),
    ("slow-io", "socket reads in Shop$Database.query", "{shop|troubles}.jfr"),
    ("pinned-threads", "1 wait", "{virtual|shop}.jfr"),
    ("full-gc", "3 of 3 collections",
        "GarbageCollection x3 gcId=1..3 name=G1Full cause={Allocation|System.gc()} sumOfPauses=1s"),
    ("full-gc", "3 of 4 collections",
        "GarbageCollection x3 gcId=1..3 name=SerialOld sumOfPauses=1s
         GarbageCollection gcId=4 name={ConcurrentMarkSweep|DefNew} sumOfPauses=1s"),
    ("gc-share", "10.0% of the time",
        "GarbageCollection x100 gcId=1..100 duration=100ms sumOfPauses={100ms|10ms}"),
    ("gc-stalls", "27 stalls", "{gc-z|shop}.jfr"),
    ("long-pause", "600 ms", "GarbageCollection gcId=1 duration=1s longestPause={600ms|60ms}"),
    ("requested-gc", "3 of 3 collections", "{troubles|shop}.jfr"),
    ("humongous", "5 of 5",
        "GarbageCollection x5 gcId=1..5 sumOfPauses=1ms cause=G1~{Humongous~Allocation|Evacuation~Pause}"),
    ("gc-locker", "5 of 5",
        "GarbageCollection x5 gcId=1..5 sumOfPauses=1ms cause={GCLocker~Initiated~GC|Allocation~Failure}"),
    ("gc-starved", "got 1.00 s", "GCCPUTime userTime={1s|16s} systemTime=0 realTime=8s"),
    ("vm-operation", "HeapDumper",
        "ExecuteVMOperation duration=2s safepoint=true operation={HeapDumper|G1CollectFull}"),
    ("heap-full", "950 MiB of 1.00 GiB",
        "GCHeapConfiguration maxSize=1GiB
         GarbageCollection x8 gcId=1..8
         GCHeapSummary x8 gcId=1..8 when=After~GC heapUsed={950MiB|500MiB}"),
    ("heap-growth", "from 300 MiB to 800 MiB",
        "GCHeapConfiguration maxSize=1GiB
         GarbageCollection x8 gcId=1..8
         GCHeapSummary x8 gcId=1..8 when=After~GC heapUsed=100MiB..{800MiB|104MiB}"),
    ("leak", "held through Shop.SESSIONS", "{shop|healthy}.jfr"),
    ("boxing", "mostly Integer", "runs/indexer-timed{-boxed|}.jfr"),
    ("allocation-rate", "Indexer.countWords", "{runs/indexer-timed-boxed|healthy}.jfr"),
    ("finalizers", "Handle",
        "FinalizerStatistics finalizableClass={app|java/util}/Handle objects=10 totalFinalizersRun=5000"),
    ("memory-limit", "of the container's 1.00 GiB",
        "ContainerConfiguration memoryLimit={1GiB|-1}
         PhysicalMemory totalSize=8GiB
         ResidentSetSize size=1000MiB"),
    ("memory-limit", "may grow to 2.00 GiB",
        "ContainerConfiguration memoryLimit={2GiB|4GiB}
         GCHeapConfiguration maxSize=2GiB"),
    ("native-growth", "3.00 GiB is outside the heap",
        "GCHeapConfiguration maxSize={1GiB|4GiB}
         ResidentSetSize x10 size=1GiB..4GiB"),
    ("off-heap-growth", "still rising",
        "NativeMemoryUsage x10 type=Other committed=1MiB..{900MiB|2MiB}"),
    ("class-growth", "from 2,000 to 9,000",
        "ClassLoadingStatistics x10 loadedClassCount=0..9000 unloadedClassCount=0..{0|9000}"),
    ("code-cache", "Times full: 1", "CodeCacheStatistics unallocatedCapacity=1MiB fullCount={1|0}"),
    ("costly-idiom", "Pattern.compile", "{runs/shop-regressed|healthy}.jfr"),
    ("hot-method", "App.a",
        "ExecutionSample {x9000|x100} sampledThread=main stackTrace=App.a
         ExecutionSample x150 sampledThread=main stackTrace=App.b
         ExecutionSample x150 sampledThread=main stackTrace=App.c
         ExecutionSample x150 sampledThread=main stackTrace=App.d
         ExecutionSample x150 sampledThread=main stackTrace=App.e"),
    ("deoptimization", "500 times", "Deoptimization {x500|x50} lineNumber=7 reason=unstable_if"),
    ("slow-class-loading", "app.Big", "ClassLoad duration={2s|2ms} loadedClass=app/Big"),
    ("warm-up", "20,000 methods", "CompilerStatistics x100 compileCount=0..{20000|200}"),
    ("cpu-throttling", "30.0% of 1,000 periods",
        "ContainerCPUThrottling x3 cpuElapsedSlices=0..1000 cpuThrottledSlices=0..{300|3}"),
    ("cpu-saturated", "2.00 of its 2 cores",
        "CPUInformation hwThreads=8
         ContainerConfiguration effectiveCpuCount={2|8}
         CPULoad x5 jvmUser=0.25 jvmSystem=0.0 machineTotal=0.25"),
    ("other-processes", "only 25.0%",
        "CPUInformation hwThreads=8
         CPULoad x5 jvmUser=0.25 jvmSystem=0.0 machineTotal={0.9|0.3}"),
    ("unwise-option", "turns the JIT off", "JVMInformation jvmArguments=-Xmx1g~{-Xint|-Xinternalversion}"),
    ("conflicting-options", "-Xmx256m and -Xmx40m", "{gc-z|shop}.jfr"),
    ("conflicting-options", "-XX:+UseTLAB and -XX:-UseTLAB",
        "JVMInformation jvmArguments=-XX:+{UseTLAB|UnlockExperimentalVMOptions}~-XX:-{UseTLAB|UnlockExperimentalVMOptions}"),
    ("gc-setup", "One thread collects",
        "CPUInformation hwThreads=8
         GCConfiguration oldCollector={SerialOld|G1Old}
         GCHeapConfiguration maxSize=8GiB"),
    ("gc-setup", "16 GC threads on 8 cores",
        "CPUInformation hwThreads=8
         GCConfiguration parallelGCThreads={16|8}
         GCHeapConfiguration maxSize=8GiB"),
    ("gc-setup", "twice the room",
        "CPUInformation hwThreads=8
         GCConfiguration oldCollector={G1Old|Z}
         GCHeapConfiguration maxSize=32GiB usesCompressedOops=false heapAddressBits=64"),
    ("agents", "2 Java agents", "JavaAgent name=a.jar\nJavaAgent name={b|a}.jar"),
    ("certificates", "90 days: 1", "X509Certificate subject=shop issuer=ca validUntil={24h|9000h}"),
    ("secrets", "1 in the arguments", "{fields|shop}.jfr"),
    ("secrets", "1 in the environment", "InitialEnvironmentVariable key=DB_PASSWORD value={abc|[REDACTED]}"),
    ("secrets", "1 in the environment", "InitialEnvironmentVariable key=GIT_{PASS|ASKPASS} value=askpass.sh"),
    ("secrets", "1 in other processes", "ProcessStart command=psql~postgres://{app:abc@|}db"),
    ("lost-events", "1.00 MiB", "DataLoss {x1|x0} amount=1MiB"),
    ("lost-samples", "50 were lost",
        "CPUTimeSample x100 samplingPeriod=10ms\nCPUTimeSamplesLost lostSamples={50|5}"),
    ("few-samples", "67 samples", "shop{-default|}.jfr"),
    ("unsampled-cpu", "account for 9.3%", "shop{-jdk8|}.jfr"),
    ("truncated-stacks", "outer frames", "{shop-truncated|healthy}.jfr"),
    ("safepoint-bias", "200 samples",
        "ExecutionSample x200 stackTrace=App.run\nBooleanFlag name=DebugNonSafepoints value={false|true}\nBooleanFlag name=UseG1GC value=true"),
    ("recording-stops", "2 collections", "{faults/object-count.jfr.gz|shop.jfr}"),
    ("recording-overhead", "10,000 waits", "FileWrite {x1000000|x1000}"),
];

#[test]
fn each_rule_fires_and_stays_quiet() {
    let (choice, mut failures) = (Regex::new(r"\{(.*?)\|(.*?)\}").unwrap(), Vec::new());
    for &(rule, words, case) in CASES {
        let folder = Folder::new();
        let [firing, quiet] =
            ["1", "2"].map(|side| match choice.replace_all(case, format!("${{{side}}}")) {
                file if file.contains(".jfr") => open(testdata(&file)),
                script => open(folder.write(side, recording_of(&script))),
            });
        let all = findings(everything(&firing)).unwrap();
        // In that recording they are stuck in a deadlock, whose finding takes in its symptoms.
        let reported_as = if rule == "stuck-threads" { "deadlock" } else { rule };
        let said = all.found.iter().filter(|it| it.rule == reported_as).map(|it| {
            assert!(!it.advice.is_empty(), "{rule} has no advice");
            assert_leads_somewhere(everything(&firing), it.drilldown.as_ref().unwrap());
            format!("{} {}", it.title, it.explanation)
        });
        let (said, title) =
            (said.collect_vec().join(" "), rule_names().find(|it| it.0 == rule).unwrap().1);
        if !said.contains(words) {
            let unchecked = all.unchecked.iter().find(|it| it.title == title);
            failures.push(format!("{rule} says {said:?} and not {words:?}: {unchecked:?}"));
        }
        let quiet = findings(everything(&quiet)).unwrap();
        // The JVM records none of the errors that it raises, so that rule can never pass.
        let is_quiet = rule == "errors" && quiet.found.iter().all(|it| it.rule != rule);
        if !is_quiet && quiet.passed.iter().all(|it| it.title != title) {
            failures.push(format!("{rule} does not pass its quiet case"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn each_rule_has_a_case_and_a_row_in_the_manual() {
    let manual = std::fs::read_to_string(testdata("../docs/reference/findings.md")).unwrap();
    assert!(rule_names().map(|it| it.0).all_unique() && rule_names().map(|it| it.1).all_unique());
    for (rule, _) in rule_names() {
        assert!(CASES.iter().any(|case| case.0 == rule), "{rule} has no case");
        assert!(manual.contains(&format!("`{rule}`")), "{rule} is not in the manual");
    }
}
