//! Pauses are the collector's own, whichever it is. `expected` holds their sums to the JDK's.

use debrief::analysis::timeline::gc_chart;
use itertools::Itertools;

use crate::model::Model;
use crate::support::{
    Rows, assert_has, column, everything, notes, open, rows, sheet, testdata, total, view,
};

const COLLECTORS: [(&str, &str); 5] = [
    ("gc-serial.jfr", "DefNew"),
    ("gc-parallel.jfr", "ParallelScavenge"),
    ("shop-chunks.jfr", "G1New"),
    ("gc-z.jfr", "ZGC M"),
    ("gc-shenandoah.jfr", "Shenandoah"),
];

#[test]
fn each_collection_has_its_pauses_and_its_heap() {
    for (file, collector) in COLLECTORS {
        let model = Model::of(testdata(file));
        let rows = sheet(everything(&model.recording), "gc");
        assert!(rows.iter().any(|row| row.text("collector").starts_with(collector)), "{file}");
        let events = model.of_type("jdk.GarbageCollection").sorted_by_key(|event| event.start);
        for (row, event) in rows.iter().zip_eq(events) {
            let id = event.integer("gcId");
            let heap = |when| {
                let mut summaries = model.of_type("jdk.GCHeapSummary");
                let found =
                    summaries.find(|it| it.integer("gcId") == id && it.text("when") == when);
                found.map(|it| it.integer("heapUsed"))
            };
            assert_eq!(
                ["id", "pause_ns", "duration_ns"].map(|key| row.integer(key)),
                [id, event.integer("sumOfPauses"), event.duration],
                "{file}"
            );
            assert_eq!(
                ["heap_before_bytes", "heap_after_bytes"].map(|key| row.0[key].as_integer()),
                ["Before GC", "After GC"].map(heap),
                "{file}"
            );
        }
    }
}

#[test]
fn the_summary_is_of_single_pauses() {
    for (file, _) in COLLECTORS {
        let model = Model::of(testdata(file));
        let summary = &sheet(everything(&model.recording), "gc-pauses")[0];
        let pauses = model.of_type("jdk.GCPhasePause").map(|it| it.duration).sorted().collect_vec();
        let stalls = model.of_type("jdk.ZAllocationStall").map(|it| it.duration).sum();
        let count = pauses.len();
        assert_eq!(
            ["count", "total_ns", "p50_ns", "max_ns", "stall_ns"].map(|key| summary.integer(key)),
            [count as i64, pauses.iter().sum(), pauses[(count - 1) / 2], pauses[count - 1], stalls],
            "{file}"
        );
        let worst = summary.integer("worst_second_ns");
        assert!((pauses[count - 1]..=summary.integer("total_ns")).contains(&worst), "{file}");
    }
}

#[test]
fn concurrent_time_is_never_a_pause() {
    for file in ["gc-z.jfr", "gc-shenandoah.jfr"] {
        let recording = open(testdata(file));
        let [collections, pauses, concurrent] = ["gc", "gc-pauses", "gc-concurrent-phases"]
            .map(|name| sheet(everything(&recording), name));
        let paused = pauses.total("total_ns");
        assert!(paused * 2 < collections.total("duration_ns"), "{file}");
        assert!(concurrent.total("total_ns") > paused, "{file}");
        let budget = view(&format!("time-budget {file} --thread http-worker-1"));
        let stopped = column(&budget, "activity", "total_ns").get("gc").copied().unwrap_or(0);
        assert!(stopped <= paused, "{file}: {stopped} of {paused}");
    }
}

#[test]
fn an_empty_table_blames_the_range() {
    for name in ["gc", "gc-pauses", "gc-pause-phases", "gc-references", "gc-tenuring"] {
        let empty = view(&format!("{name} shop-chunks.jfr --to 1ms"));
        assert_has(&notes(&empty), "nothing matches the time range");
    }
}

#[test]
fn collections_alone_give_the_paused_time() {
    let [collections, pauses] =
        ["gc", "gc-pauses"].map(|name| view(&format!("{name} gc-bare.jfr")));
    assert!(rows(&collections).iter().all(|row| row["heap_after_bytes"].is_null()));
    assert_has(&notes(&collections), "Without jdk.GCPhasePause events");
    assert_has(&notes(&collections), "Without jdk.GCHeapSummary events");
    assert_eq!(total(&pauses, "total_ns"), total(&collections, "pause_ns"));
    assert!(total(&pauses, "total_ns") * 2 < total(&collections, "duration_ns"));
    // A collection's pauses cannot be told apart, so its sum must not pass for the longest.
    let longest = rows(&collections).iter().map(|row| row["longest_pause_ns"].as_i64()).max();
    assert_eq!(rows(&pauses)[0]["max_ns"].as_i64(), longest.unwrap());
    assert_has(&notes(&pauses), "Without jdk.GCPhasePause events");
    assert_has(&notes(&view("gc-pause-phases gc-bare.jfr")), "jdk.GCPhasePause#enabled=true");
}

#[test]
fn back_to_back_cycles_give_no_absurd_allocation_rate() {
    use debrief::analysis::bins::Bins;
    let recording = open(testdata("gc-z.jfr"));
    let bins = Bins::covering(debrief::model::TimeRange::of(0, recording.duration_ns), 1000);
    let chart = gc_chart::chart(everything(&recording), bins).unwrap();
    let peak = chart.allocation_rate.iter().map(|point| point.1).fold(0.0, f64::max);
    // The shop allocates a few hundred MiB a second, of which the heap's growth shows a part.
    assert!((1e7..1e9).contains(&peak), "{peak}");
}
