//! The diagnosis names planted causes, and tells work from idleness.

#[path = "../shared/incidents.rs"]
mod scoring;

use crate::builder::Folder;
use crate::script::recording_of;
use crate::support::{
    Run, assert_has, debrief, everything, open, row, rows, sheet, testdata, view,
};
use debrief::analysis::diagnosis::{Limit, Severity, diagnosis, findings};
use itertools::Itertools;

#[test]
fn each_planted_cause_is_named_and_the_healthy_program_gets_no_warning() {
    let cases = scoring::cases(&testdata("incidents/cases.json"));
    assert!(cases.iter().any(|case| case.healthy));
    let faults = cases.iter().filter_map(|it| Some((&it.name, it.fault(&testdata("incidents"))?)));
    assert_eq!(faults.collect_vec(), []);
}

#[test]
fn a_wait_is_followed_to_its_other_side_with_the_users_lines() {
    let source = std::fs::read_to_string(testdata("workloads/Incidents.java")).unwrap();
    let line = |code| source.lines().position(|it| it.contains(code)).unwrap() + 1;
    let chain = view("diagnosis incidents/pool.jfr.gz");
    let [waiters, holders] = rows(&chain) else { panic!("{chain}") };
    assert_eq!(
        [&waiters["limit"], &holders["limit"], &waiters["threads"]],
        ["wait", "sleep", "request-*"]
    );
    assert_eq!(
        [&waiters["line"], &holders["line"]],
        [line("scanners.take()"), line("Thread.sleep(40)")]
    );
    assert_eq!(waiters["call"], "java.util.concurrent.ArrayBlockingQueue.take");
    // Two of the eight hold a scanner at any time.
    assert!((waiters["share"].as_f64().unwrap() - 0.75).abs() < 0.03, "{waiters}");
    assert_has(waiters["summary"].as_str().unwrap(), "All 8 request-* threads are busy");
}

#[test]
fn waits_that_hold_work_up_have_their_own_table_and_source() {
    let waits = view("waits-by-site incidents/pool.jfr.gz");
    let sites = rows(&waits).iter().map(|row| row["method"].as_str().unwrap()).collect_vec();
    assert_eq!(sites, ["Incidents$Warehouse.reserve", "Incidents$Warehouse.retryScan"]);
    let stacks = debrief("export collapsed incidents/pool.jfr.gz --source wait").collapsed();
    assert_eq!(stacks.values().sum::<i64>(), crate::support::total(&waits, "total_ns"));
    let idle = view(
        "diagnosis incidents/pool.jfr.gz --idle Incidents$Warehouse.reserve --idle Incidents$Warehouse.retryScan",
    );
    assert_eq!(rows(&idle)[0]["limit"], "none");
    assert_eq!(rows(&view("io-by-site shop.jfr"))[0]["method"], "Shop$Database.query");
}

#[test]
fn a_wait_is_idle_by_its_place_in_the_threads_loop() {
    const POOL: &str = "java/lang/Thread.run;java/util/concurrent/ThreadPoolExecutor.runWorker";
    const QUEUE: &str = "java/util/concurrent/LinkedBlockingQueue.take";
    const SEMAPHORE: &str = "java/util/concurrent/Semaphore.acquire;jdk/internal/misc/Unsafe.park";
    let asks = format!("{POOL};java/util/concurrent/ThreadPoolExecutor.getTask;{QUEUE}");
    // The stack, how many threads have it, whether they are seen to ask for tasks, and the verdict.
    let cases = [
        (format!("App.loop;{QUEUE}"), 4, false, true),
        (format!("{POOL};App.loop;{QUEUE}"), 4, false, true),
        (format!("{POOL};App.task;{QUEUE}"), 1, true, false),
        (format!("{POOL};App.task;App.handle;Dao.find;{QUEUE}"), 4, false, false),
        (format!("org/quartz/Worker.run;Job.execute;Job.fetch;{QUEUE}"), 4, false, false),
        (format!("org/quartz/Worker.run;{QUEUE}"), 4, false, true),
        ("App.loop;java/util/concurrent/ArrayBlockingQueue.put".to_owned(), 1, false, false),
        ("App.loop;java/util/concurrent/FutureTask.get".to_owned(), 1, false, false),
        ("App.main;java/util/concurrent/CountDownLatch.await".to_owned(), 1, false, true),
        (format!("App.loop;{SEMAPHORE}"), 1, false, true),
        (format!("App.loop;Api.call;{SEMAPHORE}"), 4, false, false),
    ];
    for (stack, threads, returns, is_idle) in cases {
        let class = if stack.contains("Semaphore") {
            "java/util/concurrent/Semaphore$FairSync"
        } else {
            "Blocker"
        };
        let park = |thread, delay, stack: &str| {
            format!(
                "ThreadPark @{delay}s x40 duration=1s eventThread=t-{thread} parkedClass={class} stackTrace={stack}"
            )
        };
        let lines = (0..threads)
            .flat_map(|it| [Some(park(it, 0, &stack)), returns.then(|| park(it, 1, &asks))]);
        let folder = Folder::new();
        let recording = open(folder.write("made.jfr", recording_of(&lines.flatten().join("\n"))));
        assert_eq!(
            sheet(everything(&recording), "latencies-by-site").is_empty(),
            is_idle,
            "{stack}"
        );
    }
}

#[test]
fn symptoms_are_part_of_their_cause_and_a_check_that_passes_shows_its_value() {
    let script = "GarbageCollection x20 gcId=1..20 duration=1s sumOfPauses=1s longestPause=1s cause=System.gc()
        SystemGC x20 duration=1s stackTrace=App.main;App.export;java/lang/System.gc";
    let folder = Folder::new();
    let recording = open(folder.write("made.jfr", recording_of(script)));
    let found = findings(everything(&recording)).unwrap().found;
    let warnings = found.iter().filter(|it| it.severity == Severity::Warning).collect_vec();
    let [cause] = warnings[..] else { panic!("{warnings:#?}") };
    assert_eq!(
        (cause.rule, &*cause.site.as_ref().unwrap().method.name),
        ("requested-gc", "App.export")
    );
    assert_has(&cause.explanation, "20.0% of the time");
    assert_eq!(diagnosis(everything(&recording)).unwrap().limit(), Limit::Gc);

    let passed = findings(everything(&open(testdata("incidents/cache.jfr.gz")))).unwrap().passed;
    assert_has(
        &passed.iter().find(|it| it.title == "Leaks").unwrap().reason,
        "with no steady rise",
    );
}

#[test]
fn a_recording_that_cannot_tell_says_what_would() {
    let verdict = view("diagnosis async-profiler/trace.jfr");
    assert_has(row(&verdict, "limit", "unknown")["summary"].as_str().unwrap(), "asprof -e wall");
}

#[test]
fn each_jvm_is_judged_alone() {
    let limit = |files: &str| rows(&view(&format!("diagnosis {files}")))[0]["limit"].clone();
    assert_eq!(limit("idle.jfr healthy.jfr"), "none");
    assert_eq!(limit("incidents/starved.jfr.gz healthy.jfr"), "hang");
    assert_eq!(limit("incidents/pool.jfr.gz incidents/cache.jfr.gz"), "wait");
}

#[test]
fn a_wait_that_is_called_idle_is_no_hang() {
    let idle = "--idle Incidents$Reports.summary --idle Incidents$Reports.section";
    assert_eq!(
        rows(&view(&format!("diagnosis incidents/starved.jfr.gz {idle}")))[0]["limit"],
        "none"
    );
}

#[test]
fn threads_that_only_wait_for_work_in_unusual_ways_are_not_held_up() {
    const PARK: &str = "jdk/internal/misc/Unsafe.park";
    let each = |threads: std::ops::Range<i32>, event: &str| {
        threads.map(|it| format!("{event} x100 duration=1s eventThread=t-{it}")).join("\n")
    };
    let followers =
        each(1..4, "JavaMonitorEnter").replace("x100", "x100 stackTrace=App.loop;App.next");
    let barrier = each(0..3, "ThreadPark").replace(
        "x100",
        &format!("x100 stackTrace=App.loop;java/util/concurrent/CyclicBarrier.await;{PARK}"),
    );
    let other = |event: &str, stack: &str| {
        format!("{event} x100 duration=1s eventThread=t-0 stackTrace=App.loop;{stack}")
    };
    let cases = [
        (
            &followers,
            other(
                "ThreadPark",
                &format!("App.next;java/util/concurrent/LinkedBlockingQueue.take;{PARK}"),
            ),
            Limit::None,
        ),
        (&followers, other("SocketWrite", "App.next;App.send"), Limit::Lock),
        (&barrier, String::new(), Limit::None),
        (&barrier, other("SocketWrite", "App.send").replace("t-0", "sender"), Limit::Wait),
    ];
    for (waits, other, limit) in cases {
        let folder = Folder::new();
        let recording =
            open(folder.write("made.jfr", recording_of(format!("{waits}\n{other}").trim())));
        assert_eq!(diagnosis(everything(&recording)).unwrap().limit(), limit, "{waits}\n{other}");
    }
}

#[test]
fn native_code_runs_no_longer_than_the_cpu_load_allows() {
    for (load, limit) in [(0.001, Limit::None), (0.25, Limit::Cpu)] {
        let script = format!(
            "CPUInformation hwThreads=4\nCPULoad x9 jvmUser={load} jvmSystem=0.0\nThreadPark\n\
NativeMethodSample x2500 eventThread=ui sampledThread=ui stackTrace=App.loop;App.call\n\
NativeMethodSample x2500 eventThread=ui sampledThread=ui stackTrace=App.loop;App.draw"
        );
        let folder = Folder::new();
        let recording = open(folder.write("made.jfr", recording_of(&script)));
        assert_eq!(diagnosis(everything(&recording)).unwrap().limit(), limit, "{load}");
    }
}
