//! Recordings whose events mislead when they are taken at face value. The right answers are those
//! that `Faults.java` prints, or that a made-up recording was built to have.

use std::path::Path;

use debrief::analysis::diagnosis::{
    Findings, Limit, Severity, TOP_LISTS, TopList, diagnosis, findings,
};
use debrief::analysis::runtime::summary::headline;
use serde_json::Value;

use crate::builder::{Chunk, Folder, USUAL, text, var};
use crate::script::recording_of;
use crate::support::{
    Rows, assert_has, corpus, everything, notes, open, ours, profiled, row, rows, sheet, testdata,
    total, view,
};

const MIB: f64 = (1 << 20) as f64;
const SECOND: i64 = 1_000_000_000;

#[track_caller]
fn assert_near(found: &Value, wanted: f64, tolerance: f64) {
    let found = found.as_f64().unwrap();
    assert!((found / wanted - 1.0).abs() <= tolerance, "{found} is not near {wanted}");
}

fn fault(name: &str) -> std::path::PathBuf {
    testdata(&format!("faults/{name}.jfr.gz"))
}

fn view_of(name: &str, bytes: Vec<u8>) -> Value {
    let folder = Folder::new();
    view(&format!("{name} {}", folder.write("made.jfr", bytes).display()))
}

fn findings_in(path: impl AsRef<Path>) -> Findings {
    findings(everything(&open(path))).unwrap()
}

fn findings_of(bytes: Vec<u8>) -> Findings {
    findings_in(Folder::new().write("made.jfr", bytes))
}

fn top_list(title: &str, bytes: Vec<u8>) -> TopList {
    let folder = Folder::new();
    let recording = open(folder.write("made.jfr", bytes));
    let mut lists = TOP_LISTS.iter().map(|list| list(everything(&recording)).unwrap());
    lists.find(|list| list.title == title).unwrap()
}

fn said(findings: &Findings, rule: &str) -> String {
    let found = findings.found.iter().filter(|it| it.rule == rule);
    found.map(|it| format!("{} {} {}", it.title, it.explanation, it.advice)).collect()
}

fn unchecked(findings: &Findings, title: &str) -> String {
    findings.unchecked.iter().filter(|it| it.title == title).map(|it| &*it.reason).collect()
}

fn verdict(name: &str) -> (Limit, String) {
    let found = diagnosis(everything(&open(fault(name)))).unwrap();
    (found.limit(), found.explanation())
}

#[test]
fn no_site_has_bytes_from_before_the_recording() {
    let sites = view("allocation-by-site faults/small-allocation.jfr.gz");
    assert_eq!(rows(&sites)[0]["method"], "Faults.smallAllocation");
    assert_near(&rows(&sites)[0]["bytes"], 5.0 * MIB, 0.15);
    // A carrier had allocated 500 MiB before this one began.
    let classes = view("allocation-by-class faults/late.jfr.gz");
    assert_near(&row(&classes, "class", "int[]")["bytes"], 50.0 * MIB, 0.2);
    assert!((total(&classes, "bytes") as f64) < 60.0 * MIB, "{classes}");
}

#[test]
fn what_a_throttle_skipped_goes_to_no_one_class() {
    let classes = view("allocation-by-class faults/burst.jfr.gz");
    for class in ["byte[]", "char[]", "int[]", "long[]"] {
        assert_near(&row(&classes, "class", class)["share"], 0.25, 0.4);
    }
    let recorded =
        "jdk.ObjectAllocationSample faults/burst.jfr.gz --group-by eventThread --measure weight";
    let main = row(&view(recorded), "eventThread", "main").clone();
    assert!(main["max_bytes"].as_i64().unwrap() > total(&classes, "bytes") / 2, "{main}");
    assert_near(&main["total_bytes"], total(&classes, "bytes") as f64 + 16.0 * MIB, 0.01);
}

#[test]
fn a_large_array_keeps_its_bytes() {
    let classes = view("allocation-by-class faults/large-arrays.jfr.gz");
    assert_near(&row(&classes, "class", "byte[]")["bytes"], 600.0 * MIB, 0.1);
}

#[test]
fn a_sampled_wait_stands_for_its_interval() {
    let file = "faults/async-profiler-lock.jfr.gz";
    for name in ["locks", "contention-by-class", "contention-by-address", "latencies-by-type"] {
        let found = view(&format!("{name} {file}"));
        assert_near(&rows(&found)[0]["total_ns"], 3.475e9, 0.02);
    }
    assert_near(&total(&view(&format!("lock-holders {file}")), "blocked_ns").into(), 3.475e9, 0.02);
    let budget = view(&format!("time-budget {file}"));
    assert_near(&row(&budget, "activity", "lock")["total_ns"], 3.475e9, 0.02);
    assert_has(&notes(&view(&format!("contention-by-site {file}"))), "stands for 10.0 ms");
    let moment = view(&format!("contention-by-thread {file} --from 1s --to 1.005s"));
    assert!(rows(&moment).iter().all(|it| it["total_ns"].as_i64() <= Some(5_000_000)), "{moment}");
    assert_eq!(verdict("async-profiler-lock").0, Limit::Lock);
}

#[test]
fn a_sampled_tlab_stands_for_its_interval() {
    let (inside, outside) = ("jdk.ObjectAllocationInNewTLAB", "jdk.ObjectAllocationOutsideTLAB");
    let fields = [format!("{USUAL} allocationSize tlabSize"), format!("{USUAL} allocationSize")];
    let mut chunk =
        Chunk::new(&[(inside, &fields[0]), (outside, &fields[1]), ("profiler.Log", "")]);
    let (thread, stack) = (chunk.thread("main"), chunk.stack("App.run"));
    chunk.setting(inside, "alloc", "1000000");
    chunk.event(inside, &[1, thread, stack, 24, 4096], &[]);
    chunk.event(inside, &[2, thread, stack, 24, 3_000_000], &[]);
    chunk.event(outside, &[3, thread, stack, 9000], &[]);
    assert_eq!(total(&view_of("allocation-by-site", chunk.finish()), "bytes"), 5_000_000);
}

#[test]
fn running_time_is_as_the_jvm_measured_it() {
    for (name, measured) in [("crowd", 7.918e9), ("crowd-one-core", 3.934e9), ("compress", 3e9)] {
        let budget = view(&format!("time-budget faults/{name}.jfr.gz --thread worker*"));
        assert_near(&row(&budget, "activity", "running")["total_ns"], measured, 0.04);
        assert_eq!(verdict(name).0, Limit::Cpu, "{name}");
    }
}

#[test]
fn cpu_time_within_a_read_counts_once() {
    let recording = open(fault("random-reads"));
    let busy = diagnosis(everything(&recording)).unwrap().breakdown.clone();
    let threads = busy.iter().map(|it| it.1).sum::<i64>() as f64 / recording.duration_ns as f64;
    assert!((0.8..1.1).contains(&threads), "{busy:?}");
}

#[test]
fn a_threads_first_load_is_believed_only_if_it_is_younger_than_the_recording() {
    let older = recording_of("ThreadCPULoad x3 eventThread=worker user=0.5 system=0.0");
    assert_eq!(total(&view_of("thread-cpu-load", older), "readings"), 2);
    let younger = view("thread-cpu-load faults/compress.jfr.gz --thread worker*");
    let recorded = view("jdk.ThreadCPULoad faults/compress.jfr.gz --thread worker*");
    assert_eq!(total(&younger, "readings"), rows(&recorded).len() as i64);
}

#[test]
fn first_loads_give_the_running_time_if_the_process_bears_them_out() {
    let running = |process: &str| {
        let script = format!(
            "CPUInformation hwThreads=2
            CPULoad x20 jvmUser={process} jvmSystem=0.0
            ThreadCPULoad @99.9s eventThread=worker user=0.4 system=0.0
            ExecutionSample x100 sampledThread=worker stackTrace=App.run
            ExecutionSample @10ms x100 sampledThread=worker stackTrace=App.run"
        );
        total(&view_of("hot-methods --source elapsed", recording_of(&script)), "self")
    };
    assert_near(&running("0.42").into(), 80e9, 0.01);
    assert!(running("0.05") < 10 * SECOND);
}

#[test]
fn an_error_is_known_by_its_event_and_not_by_its_name() {
    assert_has(&said(&findings_in(fault("exceptions")), "errors"), "Faults$BadState is thrown");
    for range in ["", " --from 0.5s --to 0.6s"] {
        let methods =
            view(&format!("hot-methods faults/exceptions.jfr.gz --source exceptions{range}"));
        assert_has(&notes(&methods), "shares are not known");
    }
}

#[test]
fn a_secret_in_a_message_is_masked() {
    let thrown = "JavaExceptionThrow thrownClass=Failure message=at~db?password=abc&ssl=1";
    for name in ["exception-by-message", "jdk.JavaExceptionThrow"] {
        let found = view_of(name, recording_of(thrown));
        assert_eq!(rows(&found)[0]["message"], "at db?password=********&ssl=1");
    }
}

#[test]
fn sites_with_one_sample_keep_their_share_of_the_overview() {
    let bytes = recording_of(
        "ObjectAllocationSample eventThread=worker objectClass=[B weight=900MiB stackTrace=App.big
        ObjectAllocationSample x5 eventThread=other objectClass=[B weight=20MiB stackTrace=App.small
        ThreadStart thread=worker parentThread=main
        ThreadStart thread=other parentThread=main",
    );
    let list = top_list("Allocation sites", bytes);
    let shares: Vec<_> =
        list.items.iter().map(|it| (&*it.name, (it.share * 100.0).round())).collect();
    assert_eq!(shares, [("App.small", 10.0), ("Sites with too few samples", 90.0)]);
}

#[test]
fn the_first_cpu_load_is_not_believed() {
    let load = view("cpu-load faults/crowd.jfr.gz");
    assert!(rows(&load)[0]["jvm_user_min"].as_f64().unwrap() > 0.9, "{load}");
    assert_has(&verdict("crowd").1, "of its 2 cores");
}

#[test]
fn cores_are_those_that_the_jvm_may_use() {
    for name in ["crowd-one-core", "crowd-option"] {
        assert_has(&verdict(name).1, "of its 1 core.");
    }
    let cores = |flags: &str| {
        let script = format!(
            "CPUInformation hwThreads=64\nBooleanFlag name=UseCompressedOops value=true origin=Default\n{flags}"
        );
        headline(everything(&open(Folder::new().write("made.jfr", recording_of(&script))))).unwrap()
    };
    let g1 = "BooleanFlag name=UseG1GC value=true origin=Ergonomic\nUnsignedIntFlag name=ParallelGCThreads";
    assert!(cores(&format!("{g1} value=4 origin=Default")).starts_with("4 cores"));
    assert_has(&cores(&format!("{g1} value=13 origin=Default")), "16 cores");
    assert_has(&cores(&format!("{g1} value=43 origin=Default")), "64 cores");
    assert_has(&cores(&format!("{g1} value=4 origin=Command~line")), "64 cores");
    assert_has(
        &cores("IntFlag name=ActiveProcessorCount value=128 origin=Command~line"),
        "64 cores",
    );
    let serial =
        "BooleanFlag name=UseSerialGC value=true origin=Ergonomic\nPhysicalMemory totalSize";
    assert_has(&cores(&format!("{serial}=8GiB")), "1 core ");
    assert_has(&cores(&format!("{serial}=1GiB")), "64 cores");
}

#[test]
fn stalls_are_time_lost_to_the_collector() {
    let budget = view("time-budget faults/stalls-jdk21.jfr.gz --thread allocator*");
    let stalled = &rows(&view("gc-pauses faults/stalls-jdk21.jfr.gz"))[0]["stall_ns"].clone();
    assert_eq!(rows(&budget)[0]["activity"], "stall");
    assert_near(&rows(&budget)[0]["total_ns"], stalled.as_f64().unwrap(), 0.01);
    assert_eq!(verdict("stalls-jdk21").0, Limit::Gc);
}

#[test]
fn a_heap_that_is_mapped_three_times_is_resident_once() {
    let most = |line: &str, key: &str| rows(&view(line))[0][key].as_f64().unwrap();
    let recorded =
        "jdk.ResidentSetSize faults/stalls-jdk21.jfr.gz --group-by startTime --measure size";
    assert!(most(recorded, "max_bytes") > 300.0 * MIB);
    let resident = most("resident-size faults/stalls-jdk21.jfr.gz", "max_bytes");
    assert!((128.0 * MIB..220.0 * MIB).contains(&resident), "{resident}");
}

#[test]
fn a_pinned_sleep_counts_once() {
    let waits = view("latencies-by-type faults/pinned-jdk21.jfr.gz --thread sleeper");
    assert_eq!(rows(&waits).len(), 1, "{waits}");
    let idle = view("idle-waits faults/pinned-jdk21.jfr.gz --thread sleeper");
    assert_eq!(total(&idle, "count"), 20);
    assert_near(&total(&idle, "total_ns").into(), 2e9, 0.05);
}

#[test]
fn a_concurrent_cycle_is_no_pause() {
    let script = "GCConfiguration oldCollector=Shenandoah~Old
        GarbageCollection x2 gcId=5 name=Shenandoah cause=Allocation~Failure duration=9s sumOfPauses=3ms longestPause=2ms
        GCHeapSummary x2 gcId=5 when=Before~GC heapUsed=100..200";
    let folder = Folder::new();
    let recording = open(folder.write("made.jfr", recording_of(script)));
    assert!(headline(everything(&recording)).unwrap().starts_with("Shenandoah ·"));
    assert_eq!(said(&findings(everything(&recording)).unwrap(), "full-gc"), "");
    assert_eq!(sheet(everything(&recording), "gc").total("heap_before_bytes"), 300);
}

#[test]
fn errors_are_all_counted_and_not_taken_for_the_commonest() {
    let classes = view("exception-by-type faults/exceptions.jfr.gz");
    let errors = row(&classes, "class", "Faults$BadState");
    assert_eq!((&errors["count"], &errors["share"]), (&139.into(), &Value::Null));
    assert_has(
        &said(&findings_in(fault("exceptions")), "exceptions"),
        "commonest is Faults$NotFound",
    );
    assert_has(&said(&findings_in(fault("exceptions-jdk17")), "exceptions"), "is not known");
    let only_errors = "ExceptionStatistics x9 throwables=0..400000
        JavaErrorThrow x200000 thrownClass=app/Stop";
    assert_has(
        &said(&findings_of(recording_of(only_errors)), "exceptions"),
        "commonest is app.Stop",
    );
}

#[test]
fn exhaustion_cannot_be_ruled_out_and_a_spare_error_is_none() {
    assert_has(
        &unchecked(&findings_in(fault("out-of-memory")), "Errors"),
        "records no OutOfMemoryError",
    );
    let created_in = |creator: &str| {
        let stack =
            format!("{creator};java/lang/OutOfMemoryError.<init>;java/lang/Throwable.<init>");
        let script =
            format!("JavaExceptionThrow thrownClass=java/lang/OutOfMemoryError stackTrace={stack}");
        said(&findings_of(recording_of(&script)), "errors")
    };
    assert_eq!(created_in("db/Failure.<clinit>"), "");
    assert_has(
        &created_in("app/Cache.<clinit>;java/nio/Bits.reserveMemory"),
        "OutOfMemoryError is thrown",
    );
    // The JVM writes each of these three times.
    let created = |creator: &str| {
        let error = "thrownClass=java/lang/StackOverflowError";
        let stack = format!("stackTrace={creator};java/lang/Error.<init>");
        format!(
            "JavaErrorThrow {error} {stack}\nJavaExceptionThrow {error} {stack}
            JavaExceptionThrow {error} {stack};java/lang/Throwable.<init>\n"
        )
    };
    let script = ["db/Failure.<clinit>", "app/Parser.parse", "app/Parser.parse"].map(created);
    assert_has(&said(&findings_of(recording_of(script.concat().trim())), "errors"), "created 2,");
}

#[test]
fn oracles_tracer_is_no_site_and_an_error_counts_once() {
    let event = |ty: &str, frames: &str| {
        let tracer = "oracle/jrockit/jfr/jdkevents/ThrowableTracer.trace";
        format!(
            "{ty} x3 thrownClass=app/Bad stackTrace=app/Job.run;app/Bad.<init>;{frames};{tracer}"
        )
    };
    let exceptions = [
        event("JavaExceptionThrow", "java/lang/Error.<init>;java/lang/Throwable.<init>"),
        event("JavaExceptionThrow", "java/lang/Error.<init>"),
    ];
    for more in [vec![], vec![event("JavaErrorThrow", "java/lang/Error.<init>")]] {
        let sites = view_of(
            "exception-by-site",
            recording_of(&[&exceptions[..], &more].concat().join("\n")),
        );
        assert_eq!(
            (total(&sites, "count"), &rows(&sites)[0]["method"]),
            (3, &"app.Job.run".into())
        );
    }
}

#[test]
fn a_native_image_has_its_collections_and_its_own_hot_methods() {
    let fields =
        "startTime duration eventThread:*java.lang.Thread gcId name cause sumOfPauses longestPause";
    let mut chunk = Chunk::new(&[("jdk.GarbageCollection", fields)]);
    chunk.event("jdk.GarbageCollection", &[SECOND, 700, 4, 1, 1, 700, 700], &[]);
    let collections = view_of("gc", chunk.finish());
    assert_eq!((total(&collections, "id"), total(&collections, "longest_pause_ns")), (4, 700));

    let sampler = "com/oracle/svm/core/thread/SafepointSlowpath.enterSlowPathSafepointCheck;\
        com/oracle/svm/core/thread/RecurringCallbackSupport$RecurringCallbackTimer.executeCallback";
    let methods = view_of(
        "hot-methods",
        recording_of(&format!("ExecutionSample x5 stackTrace=app/Job.run;{sampler}")),
    );
    assert_eq!(
        (rows(&methods).len(), &row(&methods, "method", "app.Job.run")["self"]),
        (1, &5.into())
    );
}

#[test]
fn wall_clock_samples_fill_the_tables_of_waits() {
    let file = "async-profiler/wall.jfr";
    let budget = view(&format!("time-budget {file}"));
    let kinds = view(&format!("latencies-by-kind {file}"));
    for kind in ["lock", "socket"] {
        let wanted = row(&budget, "activity", kind)["total_ns"].as_f64().unwrap();
        assert_near(&row(&kinds, "kind", kind)["total_ns"], wanted, 0.1);
        assert_eq!(row(&kinds, "kind", kind)["count"], Value::Null);
    }
    let sites = view(&format!("latencies-by-site {file}"));
    assert!(row(&sites, "method", "Shop$Database.query")["total_ns"].as_i64().unwrap() > SECOND);
    for name in ["contention-by-site", "locks"] {
        assert_eq!(rows(&view(&format!("{name} {file}")))[0]["method"], "Shop$Inventory.reserve");
    }
    let [early, late] =
        ["--to 3s", "--from 3s"].map(|range| view(&format!("latencies-by-site {file} {range}")));
    assert_eq!(total(&early, "total_ns") + total(&late, "total_ns"), total(&sites, "total_ns"));
}

#[test]
fn flight_recorder_raises_no_warning_about_the_program() {
    let counting = findings_in(fault("object-count"));
    assert_eq!(said(&counting, "requested-gc"), "");
    assert_has(&said(&counting, "recording-stops"), "Turn jdk.ObjectCount off");
    let warnings = |script: &str| {
        let found = findings_of(recording_of(script)).found.into_iter();
        found.filter(|it| it.severity == Severity::Warning).count()
    };
    let lock = "JavaMonitorEnter x20 duration=4s eventThread=worker monitorClass=OWNER/PlatformRecorder stackTrace=OWNER/PlatformRecorder.stop";
    let redefinition = "ExecuteVMOperation duration=1s safepoint=true operation=RedefineClasses
        RetransformClasses duration=2s stackTrace=OWNER/JVM.retransform";
    let by_recorder = |script: &str| script.replace("OWNER", "jdk/jfr/internal");
    for script in [lock, redefinition] {
        assert_eq!(warnings(&by_recorder(script)), 0, "{script}");
        assert_eq!(warnings(&script.replace("OWNER", "app")), 1, "{script}");
    }
    let own_lock = recording_of(&by_recorder(lock));
    assert_eq!(top_list("Contended locks", own_lock).items, []);
}

#[test]
fn without_settings_the_period_is_read_from_the_samples() {
    let fields = "startTime sampledThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace state:java.lang.String";
    let mut chunk = Chunk::new(&[("jdk.ExecutionSample", fields)]);
    let (thread, stack) = (chunk.thread("main"), chunk.stack("App.run"));
    for sample in 0..1000 {
        let state = [var(stack), text("STATE_RUNNABLE")].concat();
        chunk.event("jdk.ExecutionSample", &[sample * SECOND / 100, thread], &state);
    }
    let methods = view_of("hot-methods --source elapsed", chunk.finish());
    assert_eq!(total(&methods, "self"), 10 * SECOND);
}

#[test]
fn removed_collections_pass_no_check() {
    let check = |rest: &str| {
        let script = format!("GarbageCollection x0 gcId=1\nGCPhasePause x0 gcId=1\n{rest}");
        let found = findings_of(recording_of(&script));
        ["Long GC pauses", "Time paused for GC"]
            .map(|title| found.passed.iter().any(|it| it.title == title))
    };
    assert_eq!(
        check("GCConfiguration oldCollector=G1Old\nGCHeapConfiguration maxSize=1GiB"),
        [true; 2]
    );
    assert_eq!(
        check("GCConfiguration x0 oldCollector=G1Old\nGCHeapConfiguration x0 maxSize=1GiB"),
        [false; 2]
    );
    assert_eq!(check("GCHeapSummary x8 gcId=1..8 when=After~GC"), [false; 2]);
    let stalled = "ZAllocationStall x0 size=1MiB\nGarbageCollection gcId=1 cause=Allocation~Stall";
    assert!(!findings_of(recording_of(stalled)).passed.iter().any(|it| it.title.contains("stall")));
    let scrubbed = recording_of("GCPhasePause x0 gcId=1\nGCHeapSummary x8 gcId=1..8 when=After~GC");
    assert!(!view_of("active-settings", scrubbed).to_string().contains("removed"));
}

fn assert_no_thread_outlasts(path: &Path) {
    let recording = open(path);
    let by_thread = ["latencies-by-thread", "latencies-by-type", "idle-waits"];
    for row in by_thread.iter().flat_map(|name| sheet(everything(&recording), name)) {
        let most = recording.duration_ns * row.integer("threads").max(1);
        assert!(row.integer("total_ns") <= most + most / 100, "{}: {row:?}", path.display());
    }
}

#[test]
fn no_thread_has_more_time_than_has_passed() {
    let mut chunk = Chunk::new(&[("jdk.ThreadSleep", &format!("{USUAL} duration"))]);
    let (thread, stack) = (chunk.thread("main"), chunk.stack("App.run;App.poll"));
    chunk.event("jdk.ThreadSleep", &[-400 * SECOND, thread, stack, 403 * SECOND], &[]);
    chunk.event("jdk.ThreadSleep", &[4 * SECOND, thread, stack, SECOND], &[]);
    let bytes = chunk.finish();
    assert_eq!(total(&view_of("idle-waits", bytes.clone()), "total_ns"), 4 * SECOND);
    let sleeps = view_of("latencies-by-type", bytes);
    assert_eq!([total(&sleeps, "total_ns"), total(&sleeps, "max_ns")], [4 * SECOND, 403 * SECOND]);
    for path in ours().into_iter().chain(profiled()).chain([fault("late"), fault("pinned-jdk21")]) {
        assert_no_thread_outlasts(&path);
    }
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn no_thread_in_the_corpus_has_more_time_than_has_passed() {
    // That file's ticks run 28% faster than it says, so its events go on for 11.7 s of its 9.1 s.
    let with_true_clocks = corpus().into_iter().filter(|path| !path.ends_with("datadog.jfr.gz"));
    with_true_clocks.for_each(|path| assert_no_thread_outlasts(&path));
}
