//! The events of async-profiler and Datadog weigh what they should, and CPU is never wall time.

use std::collections::HashMap;
use std::path::Path;

use debrief::analysis::bins::Bins;
use debrief::analysis::flame::Shape;
use debrief::analysis::timeline::lanes;
use debrief::analysis::timeline::lanes::LaneQuery;
use debrief::jvm::notes;
use debrief::model::TimeRange;
use debrief::model::{Activity, Source};
use debrief::query::Selection;
use debrief::store::Recording;
use itertools::Itertools;
use serde_json::Value;

use crate::builder::{Chunk, USUAL, text, var};
use crate::files::open_bytes;
use crate::support::{
    Run, assert_has, debrief, everything, folder_from_environment, open, query, stacks, testdata,
};

const MS: i64 = 1_000_000;

fn weight_in(recording: &Recording, source: &Source, range: TimeRange) -> i64 {
    let selection = Selection { range, filters: Vec::new() };
    stacks(query(recording, &selection), source, &Shape::default()).unwrap().values().sum()
}

fn weight(recording: &Recording, source: &str) -> i64 {
    weight_in(recording, &Source::parse(source, recording).unwrap(), TimeRange::ALL)
}

fn period(recording: &Recording, source: Source) -> Option<i64> {
    source.period(everything(recording)).unwrap()
}

fn printed(path: &Path, event_type: &str) -> Vec<Value> {
    debrief("print --format json --stack-depth 0 --events").arg(event_type).arg(path).events()
}

fn sum(path: &Path, event_type: &str, field: &str) -> i64 {
    printed(path, event_type).iter().map(|event| event[field].as_i64().unwrap()).sum()
}

#[test]
fn each_mode_weighs_its_own_field() {
    for (file, source, event_type, field) in [
        ("wall", "wall", "profiler.WallClockSample", "samples"),
        ("jfrsync", "wall", "profiler.WallClockSample", "samples"),
        ("live", "live", "profiler.LiveObject", "allocationSize"),
        ("live", "alloc", "jdk.ObjectAllocationInNewTLAB", "tlabSize"),
        ("nativemem", "native-alloc", "profiler.Malloc", "size"),
        ("trace", "trace", "jdk.MethodTrace", "duration"),
    ] {
        let path = testdata(&format!("async-profiler/{file}.jfr"));
        assert_eq!(weight(&open(&path), source), sum(&path, event_type, field), "{file}");
    }
}

#[test]
fn a_native_leak_is_a_block_that_is_never_freed() {
    let path = testdata("async-profiler/nativemem.jfr");
    let events = ["profiler.Free", "profiler.Malloc"].map(|name| printed(&path, name)).concat();
    let time = |it: &&Value| it["startTime"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let mut held = HashMap::new();
    for event in events.iter().sorted_by_key(time) {
        held.insert(event["address"].to_string(), event["size"].as_i64().unwrap_or(0));
    }
    assert_eq!(weight(&open(&path), "native-memory"), held.values().sum::<i64>());
}

#[test]
fn live_objects_are_those_of_the_last_dump() {
    let mut chunk = Chunk::new(&[("jdk.OldObjectSample", &format!("{USUAL} objectSize"))]);
    let (thread, stack) = (chunk.thread("main"), chunk.stack("Cache.put"));
    for (time, size) in [(1, 100), (2, 100), (2, 30)] {
        chunk.event("jdk.OldObjectSample", &[time, thread, stack, size], &[]);
    }
    assert_eq!(weight(&open_bytes(&chunk.finish()).unwrap(), "live"), 130);
    let sizeless = debrief("view hot-methods shop-jdk17.jfr --source live").text();
    assert_has(&sizeless, "No size was recorded for");
}

#[test]
fn the_samples_of_a_batch_belong_to_the_ranges_that_hold_them() {
    let recording = open(testdata("async-profiler/wall.jfr"));
    let edges = [i64::MIN].into_iter().chain((1..7).map(|second| second * 1000 * MS));
    let ranges =
        edges.chain([i64::MAX]).tuple_windows().map(|(start, end)| TimeRange { start, end });
    let weights = ranges.map(|range| weight_in(&recording, &Source::Wall, range)).collect_vec();
    assert_eq!(weights.iter().sum::<i64>(), weight(&recording, "wall"));
    // About as many threads live in each of the first seconds, and each is sampled whatever it does.
    let (least, most) = weights[..5].iter().minmax().into_option().unwrap();
    assert!(least * 5 > most * 4, "{weights:?}");
}

#[test]
fn periods_are_as_recorded() {
    for (file, cpu, wall, native) in [
        ("async-profiler/wall.jfr", None, Some(20), None),
        ("async-profiler/cpu-wall.jfr", Some(10), Some(20), None),
        ("shop.jfr", Some(10), None, Some(20)),
        ("shop-default.jfr", Some(20), None, None),
    ] {
        let recording = open(testdata(file));
        let found = [Source::Cpu, Source::Wall, Source::Native].map(|it| period(&recording, it));
        assert_eq!(found, [cpu, wall, native].map(|ms| ms.map(|ms| ms * MS)), "{file}");
        assert_eq!(period(&recording, Source::Lock), None);
    }
    let cpu = debrief("view hot-methods async-profiler/wall.jfr --source cpu").text();
    assert_has(&cpu, "not recorded");
}

/// As versions before 3.0 write them: nothing but the settings says what the samples are of.
fn unmarked_samples(event: &str, hours: i64) -> Vec<u8> {
    let fields = format!("{USUAL} state:java.lang.String");
    let mut chunk = Chunk::new(&[("profiler.Log", ""), ("jdk.ExecutionSample", &fields)]);
    chunk.start_ns += hours * 3_600_000 * MS;
    chunk.setting("jdk.ActiveRecording", "event", event);
    chunk.setting("jdk.ExecutionSample", "interval", "0");
    let (thread, stack) = (chunk.thread("main"), chunk.stack("Main.work"));
    chunk.event("jdk.ExecutionSample", &[0, thread, stack], &text("STATE_RUNNABLE"));
    chunk.finish()
}

#[test]
fn unmarked_samples_go_by_the_event_of_their_own_jvm() {
    let [cpu, wall, misses] = [("cpu", 0), ("wall", 1), ("cache-misses", 2)]
        .map(|(event, hours)| unmarked_samples(event, hours));
    let both = open_bytes(&[cpu, wall].concat()).unwrap();
    assert_eq!(["cpu", "wall", "elapsed"].map(|source| weight(&both, source)), [1, 1, 10 * MS]);
    assert_eq!(period(&both, Source::Wall), Some(50 * MS));

    let misses = open_bytes(&misses).unwrap();
    assert_eq!((period(&misses, Source::Cpu), weight(&misses, "elapsed")), (None, 0));
    let notes = notes::of_source(everything(&misses), &Source::Cpu).unwrap();
    assert_has(&notes.sentences.concat(), "not CPU time");
}

#[test]
fn rarer_events_have_their_weights() {
    let fields = ["allocationSize tlabSize", "duration", "size weight:float", "weight"];
    let [tlab, lock, object, sample] = fields.map(|fields| format!("{USUAL} {fields}"));
    let mut chunk = Chunk::new(&[
        ("jdk.ObjectAllocationInNewTLAB", &tlab),
        ("profiler.NativeLock", &lock),
        ("datadog.HeapLiveObject", &object),
        ("datadog.MethodSample", &sample),
    ]);
    let usual = [0, chunk.thread("main"), chunk.stack("Main.work")];
    chunk.event("jdk.ObjectAllocationInNewTLAB", &usual, &[24, 0].map(var).concat());
    chunk.event("jdk.ObjectAllocationInNewTLAB", &usual, &[24, 1000].map(var).concat());
    chunk.event("profiler.NativeLock", &usual, &var(7 * MS));
    chunk.event(
        "datadog.HeapLiveObject",
        &usual,
        &[var(100), 2.5f32.to_be_bytes().into()].concat(),
    );
    chunk.event("datadog.MethodSample", &usual, &var(3));
    let recording = open_bytes(&chunk.finish()).unwrap();
    let sources = ["alloc", "native-lock", "live", "wall", "cpu"];
    assert_eq!(sources.map(|source| weight(&recording, source)), [1024, 7 * MS, 250, 3, 0]);
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn datadog_in_the_corpus_has_every_source() {
    let path = folder_from_environment("DEBRIEF_CORPUS", "the corpus").join("datadog-lz4.jfr");
    let recording = open(&path);
    assert_eq!(weight(&recording, "cpu"), sum(&path, "datadog.ExecutionSample", "weight"));
    assert_eq!(weight(&recording, "wall"), sum(&path, "datadog.MethodSample", "weight"));
    assert_eq!(weight(&recording, "exceptions"), recording.count("datadog.ExceptionSample") as i64);
    for (source, name) in [("alloc", "datadog.ObjectSample"), ("live", "datadog.HeapLiveObject")] {
        let bytes = |it: &Value| it["size"].as_f64().unwrap() * it["weight"].as_f64().unwrap();
        let wanted: f64 = printed(&path, name).iter().map(bytes).sum();
        assert!((weight(&recording, source) as f64 / wanted - 1.0).abs() < 1e-5, "{source}");
    }
}

/// The seconds that a pool's lane shows of each activity that is not idle, and of idling.
fn lane_seconds(recording: &Recording, pool: &str) -> HashMap<Option<Activity>, f64> {
    let request = LaneQuery {
        source: Source::Activity,
        with_holders: false,
        expanded: Some(Default::default()),
        shown: 0..1000,
        bins: Bins::covering(TimeRange::of(0, recording.duration_ns), 200),
    };
    let lanes = lanes::of(everything(recording), &request).unwrap().lanes;
    let layers = &lanes.iter().find(|lane| lane.name.starts_with(pool)).unwrap().layers;
    let seconds = layers.iter().map(|(&(is_idle, activity), times)| {
        ((!is_idle).then_some(activity), times.iter().sum::<f64>() / 1e9)
    });
    seconds.into_grouping_map().sum()
}

#[test]
fn wall_clock_samples_fill_the_lanes_where_events_do_not() {
    let wall = open(testdata("async-profiler/wall.jfr"));
    let both = open(testdata("async-profiler/jfrsync.jfr"));
    let [sampled, measured] = [&wall, &both].map(|it| lane_seconds(it, "http-worker-"));
    // They are two runs of the same program.
    for activity in [Activity::Lock, Activity::Socket, Activity::Sleep].map(Some) {
        let ratio = sampled[&activity] / measured[&activity];
        assert!((0.8..1.25).contains(&ratio), "{activity:?}: {sampled:?} and {measured:?}");
    }
    assert!(sampled[&Some(Activity::Running)] > 1.0);
    let finalizer = lane_seconds(&wall, "Finalizer");
    assert!(finalizer[&None] > 0.95 * wall.duration_ns as f64 / 1e9, "{finalizer:?}");
}

#[test]
fn samples_belong_to_the_java_thread_that_was_alive() {
    let samples = |thread: &str| {
        let line = format!("export collapsed async-profiler/main-only.jfr --thread {thread}");
        let stacks = debrief(&line).collapsed();
        stacks.iter().filter(|(stack, _)| stack.contains("Faults.spin")).map(|it| it.1).sum::<i64>()
    };
    assert_eq!(samples("main"), 198);
    assert_eq!(samples("*"), 198);
}
