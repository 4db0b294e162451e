//! Holds the store's figures to those of an independent reader, kept beside each recording.

use std::path::Path;

use debrief::analysis::cpu::methods;
use debrief::analysis::events::listing;
use debrief::model::Source;
use debrief::query::{Aggregate, By, Cell, Grouping, Input, Table};
use debrief::store::Stack;

use crate::support::{
    Rows, Sums, corpus, everything, expected_of, open, ours, profiled, sheet, sums,
};

#[test]
fn our_recordings_match_the_jdk_readers_figures() {
    assert_eq!((ours().len(), profiled().len()), (21, 7));
    ours().iter().chain(&profiled()).for_each(|path| check(path));
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn the_corpus_matches_its_expected_figures() {
    corpus().iter().for_each(|path| check(path));
}

fn figures(table: &Table) -> Sums {
    let name = |cell: &Cell| cell.clone().into_text().unwrap_or_default();
    sums(table.rows.iter().map(|row| (name(&row[0]), row[1].as_integer().unwrap())))
}

fn check(path: &Path) {
    let file = path.display();
    let json = expected_of(path);
    let expected = |key: &str| {
        let entries = json[key].as_object().into_iter().flatten();
        sums(entries.map(|(name, value)| (name, value.as_i64().unwrap())))
    };
    let recording = open(path);
    let query = everything(&recording);
    let one_figure = |name: &str, by, aggregate| {
        let grouping = Grouping::of([Input::new(name)]).by("", "", by).with("", "", aggregate);
        grouping.run(query).unwrap()
    };
    let total = |name: &str, aggregate| {
        figures(&one_figure(name, By::Type(|_| Cell::Null), aggregate)).values().sum::<i64>()
    };
    assert_eq!(recording.warnings(), [""; 0], "{file}");
    if let Some(chunks) = json["chunks"].as_u64() {
        let blocks = recording.event_types().flat_map(|ty| &ty.blocks);
        assert_eq!(blocks.map(|block| block.segment as u64 + 1).max(), Some(chunks), "{file}");
    }

    let mut counts = figures(&listing::by_count(query).unwrap());
    if json["complete"] == false {
        counts.retain(|name, _| json["counts"].get(name).is_some());
    }
    assert_eq!(counts, expected("counts"), "{file}");

    // The JDK rounds an event's start and end, and we round its duration.
    let assert_near = |found: i64, wanted: i64, name: &str| {
        let slack = recording.count(name) as i64;
        assert!((found - wanted).abs() <= slack, "{file}: {name} lasts {found}, not {wanted}");
    };
    // The JDK's API takes any duration for ticks. This one is in milliseconds, as `jfr print` knows.
    let mut durations = expected("duration_ns");
    durations.remove("datadog.WallClockSamplingEpoch");
    for (name, wanted) in durations {
        assert_near(total(&name, Aggregate::Sum("duration")), wanted, &name);
    }

    for (name, wanted) in expected("frames") {
        let depth = |stack: &Stack, _: &_| Cell::Integer(stack.frames.len() as i64);
        let depths = one_figure(&name, By::Stack(std::sync::Arc::new(depth)), Aggregate::Count);
        let frames = |row: &Vec<Cell>| Some(row[0].as_integer()? * row[1].as_integer()?);
        assert_eq!(depths.rows.iter().filter_map(frames).sum::<i64>(), wanted, "{file}: {name}");
    }

    let samples = Source::Events("jdk.ExecutionSample".to_owned());
    let own = figures(
        &methods::hot_methods(
            query,
            &debrief::analysis::table::TableOptions {
                source: Some(samples),
                keeps_hidden_frames: true,
                ..Default::default()
            },
        )
        .unwrap(),
    );
    for (method, wanted) in expected("self_samples") {
        assert_eq!(own.get(&method), Some(&wanted), "{file}: {method}");
    }

    let by_class = By::Field("monitorClass".to_owned());
    let waits = figures(&one_figure("jdk.JavaMonitorEnter", by_class, Aggregate::Time));
    for (class, wanted) in expected("monitor_ns") {
        let found = waits.get(&debrief::store::java_class_name(&class)).copied().unwrap_or(0);
        assert_near(found, wanted, "jdk.JavaMonitorEnter");
    }

    let monitors = sheet(query, "contention-by-class");
    let monitors = monitors.iter().filter(|row| row.text("kind") == "monitor");
    let monitors = sums(monitors.map(|row| (row.text("class"), row.integer("total_ns"))));
    // async-profiler samples the waits, so each may stand for more than itself.
    let is_sampled = recording.has_profiler_chunks();
    let assert_near = |found: i64, wanted: i64, name: &str| {
        assert_near(if is_sampled { found.min(wanted) } else { found }, wanted, name);
    };
    for (class, wanted) in expected("monitor_ns") {
        let found = monitors.get(&debrief::store::java_class_name(&class)).copied().unwrap_or(0);
        assert_near(found, wanted, "jdk.JavaMonitorEnter");
    }
    let wanted = expected("duration_ns").get("jdk.JavaMonitorEnter").copied().unwrap_or(0);
    assert_near(monitors.values().sum(), wanted, "jdk.JavaMonitorEnter");

    if let Some(wanted) = json["gc_pause_ns"].as_i64() {
        assert_eq!(total("jdk.GarbageCollection", Aggregate::Sum("sumOfPauses")), wanted, "{file}");
        assert_eq!(sheet(query, "gc").total("pause_ns"), wanted, "{file}");
        let paused = sheet(query, "gc-pauses");
        let (found, slack) = (paused.total("total_ns"), paused.total("count"));
        assert!((found - wanted).abs() <= slack, "{file}: paused for {found}, not {wanted}");
    }
}
