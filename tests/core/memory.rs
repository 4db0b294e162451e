//! Allocation, leaks, class histograms and native memory.

use debrief::analysis::bins::Bins;
use debrief::analysis::timeline::series::{Gauge, series};
use debrief::model::TimeRange;
use debrief::query::Input;
use itertools::Itertools;
use serde_json::json;

use crate::support::{
    Run, assert_has, column, debrief, everything, notes, open, row, rows, testdata, total, view,
};

#[test]
fn allocation_adds_up_to_its_flame_graph_however_it_is_split() {
    for file in ["shop.jfr", "troubles.jfr"] {
        let stacks = debrief(&format!("export collapsed {file} --source alloc")).collapsed();
        for split in ["class", "site", "thread"] {
            let table = view(&format!("allocation-by-{split} {file}"));
            assert_eq!(total(&table, "bytes"), stacks.values().sum::<i64>(), "{split} of {file}");
        }
    }
}

#[test]
fn bytes_are_inside_or_outside_tlabs_where_that_was_recorded() {
    let classes = view("allocation-by-class troubles.jfr");
    let places = column(&view("tlabs troubles.jfr"), "place", "bytes");
    assert_eq!(total(&classes, "in_tlab_bytes"), places["inside"]);
    assert_eq!(total(&classes, "outside_tlab_bytes"), places["outside"]);
    assert_eq!(total(&classes, "bytes"), places["inside"] + places["outside"]);
    assert_eq!(rows(&view("allocation-by-class shop.jfr"))[0].get("in_tlab_bytes"), None);
    assert_has(&notes(&view("tlabs shop.jfr")), "jdk.ObjectAllocationInNewTLAB#enabled=true");
}

#[test]
fn the_planted_leak_comes_first_with_its_path() {
    let leaks = view("memory-leaks-by-site shop.jfr");
    let leak = &rows(&leaks)[0];
    assert_eq!([&leak["method"], &leak["class"]], ["Shop.handle", "byte[]"]);
    assert_eq!(leak["bytes"], leak["count"].as_i64().unwrap() * (16 * 1024 + 16));
    assert!(leak["max_age_ns"].as_i64() > leak["min_age_ns"].as_i64());
    let path = leak["path"].as_array().unwrap();
    assert!(path.contains(&json!("Shop.SESSIONS")), "{path:?}");
    assert_eq!(path[path.len() - 2..], ["java.lang.Object[]", "byte[]"]);

    let tree = view("leak-paths shop.jfr");
    let holder = row(&tree, "holder", "Shop.SESSIONS");
    assert!(holder["count"].as_i64() >= leak["count"].as_i64());
    assert_eq!(path[holder["depth"].as_u64().unwrap() as usize], "Shop.SESSIONS");
}

#[test]
fn objects_in_several_dumps_count_once() {
    let events = debrief("print shop-chunks.jfr --events OldObjectSample --format json").events();
    let dumps = events.iter().map(|event| &event["startTime"]).dedup_with_count().collect_vec();
    assert!(dumps.len() > 1);
    let leaks = view("memory-leaks-by-class shop-chunks.jfr");
    assert_eq!(total(&leaks, "count") as usize, dumps[dumps.len() - 1].0);
}

#[test]
fn default_settings_name_what_hides_the_leak() {
    for name in ["memory-leaks-by-site", "leak-paths"] {
        let notes = notes(&view(&format!("{name} shop-default.jfr")));
        assert_has(&notes, "jdk.OldObjectSample#stackTrace=true");
        assert_has(&notes, "path-to-gc-roots=true");
    }
    assert_has(&notes(&view("leak-paths troubles.jfr")), "path-to-gc-roots=true");
    let native = notes(&view("native-memory-committed shop-default.jfr"));
    assert_has(&native, "-XX:NativeMemoryTracking=summary");
}

#[test]
fn the_histogram_has_the_last_count_and_its_growth() {
    let histogram = view("object-statistics troubles.jfr");
    let hoard = row(&histogram, "class", "Troubles$Hoard");
    assert_eq!([&hoard["count"], &hoard["bytes"]], [60_000, 60_000 * 64]);
    assert!([20_000, 40_000].contains(&hoard["growth_count"].as_i64().unwrap()), "{hoard}");
}

#[test]
fn the_growth_of_adjacent_ranges_adds_up() {
    let growth = |range| {
        total(&view(&format!("native-memory-committed troubles.jfr {range}")), "growth_bytes")
    };
    assert_ne!(growth("--from 2.7s"), 0);
    assert_eq!(growth("--to 2.7s") + growth("--from 2.7s"), growth(""));
}

#[test]
fn a_chart_has_a_line_for_each_of_the_largest_categories() {
    let recording = open(testdata("troubles.jfr"));
    let bins = Bins::covering(TimeRange::of(0, recording.duration_ns), 1000);
    let chart = Gauge::NATIVE_MEMORY.series(everything(&recording), bins).unwrap();
    let table = view("native-memory-committed troubles.jfr");
    assert!(chart.omitted > 0 && chart.lines.iter().any(|line| line.name == "Java Heap"));
    assert_eq!(chart.lines.len() + chart.omitted, rows(&table).len());
    for line in &chart.lines {
        let last = line.points[line.points.len() - 1].1;
        assert_eq!(Some(last), row(&table, "category", &line.name)["bytes"].as_f64());
    }
}

#[test]
fn a_thinned_line_keeps_its_extremes_and_reaches_past_its_ends() {
    let recording = open(testdata("shop.jfr"));
    let line = |bins| {
        let series =
            series(everything(&recording), &Input::new("shop.Request"), &["duration"], None, bins);
        series.unwrap().lines.remove(0).points
    };
    let points = line(Bins::covering(TimeRange::of(0, recording.duration_ns), 50));
    assert!(points.len() <= 2 * 51 && points.is_sorted_by_key(|point| point.0));
    let summary = view("shop.Request shop.jfr --measure duration");
    let values = points.iter().map(|point| point.1 as i64).minmax().into_option().unwrap();
    assert_eq!([&rows(&summary)[0]["min_ns"], &rows(&summary)[0]["max_ns"]], [values.0, values.1]);

    let bins = Bins { start: 1_000_000_000, width: 100_000_000, count: 5 };
    let outside = line(bins).into_iter().filter(|point| !bins.range().contains(point.0));
    assert_eq!(outside.map(|point| point.0 < bins.start).collect_vec(), [true, false]);
}
