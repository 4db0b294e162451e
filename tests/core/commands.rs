//! What the commands print, and where.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::CHUNKS;
use crate::support::{Run, assert_has, bytes_of, column, debrief, notes, sums};

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn the_planted_method_is_hottest_on_every_jdk() {
    for name in ["shop", "shop-timing", "shop-jdk8", "shop-jdk11", "shop-jdk17", "shop-jdk21"] {
        let view = debrief(&format!("view hot-methods {name}.jfr --format json")).json();
        assert_eq!(view["rows"][0]["method"], "Shop$Pricing.quote", "{name}");
        assert_eq!(view["rows"][0]["signature"], "(int)", "{name}");
    }
}

#[test]
fn planted_events_are_counted_exactly() {
    for (condition, event_type, count) in [
        ("shop.Request.status>0", "shop.Request", 20_000),
        ("shop.Request.endpoint=/report", "shop.Request", 40),
        ("shop.Request.status=409", "shop.Request", 400),
        ("shop.Request.customer=李明", "shop.Request", 4000),
        ("shop.Request.customer==1+1", "shop.Request", 4000),
        ("class=Shop$OutOfStock", "jdk.JavaExceptionThrow", 400),
        ("MethodTrace.method=Shop$Inventory.recount", "jdk.MethodTrace", 50),
    ] {
        let line =
            format!("view events-by-count shop-timing.jfr --format json --where {condition}");
        assert_eq!(column(&debrief(&line).json(), "type", "count")[event_type], count, "{line}");
    }
}

#[test]
fn hot_methods_count_recursion_once_and_fold_hidden_frames() {
    for (option, keeps_hidden) in [("", false), ("--hidden-frames", true)] {
        let line = "view hot-methods shop-chunks.jfr --format json --source ObjectAllocationSample";
        let view = debrief(&format!("{line} {option}")).json();
        let stacks = CHUNKS.of_type("jdk.ObjectAllocationSample").map(|event| {
            let frames = event.frames().into_iter().filter(|it| keeps_hidden || !it.is_hidden);
            frames.map(|frame| frame.name).collect_vec()
        });
        let stacks = stacks.collect_vec();
        let own = sums(stacks.iter().filter_map(|stack| Some((stack.last()?, 1))));
        assert_eq!(column(&view, "method", "self"), own);

        // Overloads have a row each, so their totals cannot be added up by name.
        let totals = column(&view, "method", "total");
        let through = sums(stacks.iter().flat_map(|it| it.iter().unique()).map(|name| (name, 1)));
        assert!(totals.keys().eq(through.keys()));
        for method in ["Shop$Receipt.render", "Shop.handle"] {
            assert_eq!(totals[method], through[method], "{method}");
        }
        assert_eq!(totals.contains_key("Shop$$Lambda.call"), keeps_hidden);
    }
}

#[test]
fn json_has_the_promised_keys_and_order() {
    for (name, key, figure, wanted) in [
        ("events-by-count", "type", "count", &["type", "count"][..]),
        (
            "hot-methods",
            "method",
            "self",
            &["method", "signature", "self", "self_share", "total", "total_share"],
        ),
    ] {
        let view = debrief(&format!("view {name} shop.jfr --format json")).json();
        assert_eq!(keys(&view), ["view", "rows", "notes"]);
        assert_eq!(view["view"], name);
        assert_eq!(keys(&view["rows"][0]), wanted);
        let rows = view["rows"].as_array().unwrap();
        assert!(rows.len() > 25, "only a table has a default limit");
        assert!(rows.is_sorted_by_key(|row| (-row[figure].as_i64().unwrap(), row[key].as_str())));
    }
}

#[test]
fn csv_has_what_json_has() {
    let view = debrief("view hot-methods shop.jfr --format json").json();
    let (text, errors) = debrief("view hot-methods shop.jfr --format csv").both();
    let mut csv = csv::Reader::from_reader(text.as_bytes());
    assert_eq!(csv.headers().unwrap(), keys(&view["rows"][0]));
    for (record, row) in csv.records().zip_eq(view["rows"].as_array().unwrap()) {
        for (cell, value) in record.unwrap().iter().zip_eq(row.as_object().unwrap().values()) {
            let parsed = serde_json::from_str(cell).unwrap_or_else(|_| json!(cell));
            assert_eq!(parsed, *value);
        }
    }
    assert_has(&errors, view["notes"][0].as_str().unwrap());
}

#[test]
fn a_table_says_when_it_is_cut_short() {
    let table = debrief("view hot-methods shop.jfr --source Request --limit 2").text();
    insta::assert_snapshot!(table);
    assert_has(&debrief("view events-by-count shop.jfr").text(), "The first 25 of");
    let (events, errors) =
        debrief("print shop.jfr --events Request --limit 3 --format json").both();
    assert_eq!(events.lines().count(), 3);
    assert_has(&errors, "the first 3 events");
}

#[test]
fn print_takes_globs_and_a_stack_depth() {
    let text = debrief("print fields.jfr --events test.P*,Units --format json").text();
    let events = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let types = sums(events.map(|event| (event["type"].as_str().unwrap().to_owned(), 1)));
    assert_eq!(types, sums([("test.Primitives", 5), ("test.Units", 5)]));

    let line = "print shop.jfr --events Request --limit 1 --stack-depth 2 --format json";
    let frames = debrief(line).events()[0]["stackTrace"]["frames"].take();
    assert_eq!(frames.as_array().unwrap().len(), 2);
    assert_eq!(frames[0]["method"]["name"], "handle");
}

#[test]
fn print_keeps_extreme_values() {
    let values = |events: &str, fields: &str| {
        let events = debrief(&format!("print fields.jfr --format json --events {events}")).events();
        let row = |event: &Value| fields.split(' ').map(|field| event[field].clone()).collect();
        events.iter().map(row).collect::<Vec<Value>>()
    };
    assert_eq!(
        values("Primitives", "aBoolean aByte aChar aShort anInt aLong aDouble"),
        [
            json!([false, 0, "0", 0, 0, 0, 0.0]),
            json!([true, -1, "é", -1, -1, -1, -1.5]),
            json!([false, i8::MIN, "\0", i16::MIN, null, null, 5e-324]),
            json!([true, i8::MAX, "\u{ffff}", i16::MAX, i32::MAX, i64::MAX, f64::MAX]),
            json!([true, 1, "李", 1, 1, 1, null]),
        ]
    );
    assert_eq!(
        values("Units", "unsignedByte unsignedShort unsignedInt unsignedLong")[2],
        json!([u8::MAX, u16::MAX, u32::MAX, u64::MAX])
    );
    let times = values("Units", "nanos micros millis seconds instant");
    let plain =
        json!([1500, 1_500_000, 1_500_000_000, 1_500_000_000_000i64, "1970-01-01T00:00:01.5Z"]);
    assert_eq!(times[1], plain);
    assert_eq!(values("Units", "bytes bits hertz")[3], json!([null, null, null]));
    assert_eq!(times[3], json!([null, null, null, null, null]));
    assert_eq!(times[4], json!([i64::MAX, i64::MAX, i64::MAX, i64::MAX, "2100-01-01T00:00:00Z"]));
}

#[test]
fn print_shows_people_units() {
    let text = debrief("print fields.jfr --events Units").text();
    let is_steady = |line: &&str| !["startTime", "duration"].iter().any(|it| line.contains(it));
    insta::assert_snapshot!(text.lines().filter(is_steady).join("\n"));
}

#[test]
fn what_was_not_recorded_has_no_rows_and_says_how_to_record_it() {
    let view = debrief("view hot-methods shop.jfr --source cpu-time --format json").json();
    assert_eq!(view["rows"], json!([]));
    assert_has(&notes(&view), "jdk.CPUTimeSample#enabled=true");
    let (stacks, errors) = debrief("export collapsed shop.jfr --source wall").both();
    assert_eq!(stacks, "");
    assert_has(&errors, "not recorded");
}

#[test]
fn every_listed_view_runs() {
    let list = debrief("view --list").text();
    assert_has(&list, "hot-methods");
    for name in list.lines().map(|line| line.split(' ').next().unwrap()) {
        let line = format!("view {name} fields.jfr --format json --during test.Text");
        assert_eq!(debrief(&line).json()["view"], name);
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    for format in ["table", "json", "csv"] {
        let mut command = debrief(&format!("print shop.jfr --limit 20000 --format {format}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 16]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{format}");
    }
}

// Other systems always have a display.
#[cfg(any(target_os = "linux", not(feature = "gui")))]
#[test]
fn with_no_display_there_is_a_summary() {
    let (summary, errors) = debrief("shop.jfr").both();
    assert!(summary.starts_with("shop.jfr: "), "{summary}");
    assert_has(&summary, "Shop$Pricing.quote(int)");
    assert_has(&errors, "Here is a summary");
    assert_has(&debrief("").failure(), "debrief --help");
}

#[test]
fn an_export_replaces_an_earlier_one_but_never_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("stacks.txt"), "earlier").unwrap();
    assert_eq!(debrief("export collapsed shop.jfr -o").arg(path("stacks.txt")).text(), "");
    let stacks = debrief("export collapsed shop.jfr").text();
    assert_eq!(fs::read_to_string(path("stacks.txt")).unwrap(), stacks);

    let recording = bytes_of("shop-jdk21.jfr");
    fs::write(path("input.jfr"), &recording).unwrap();
    fs::write(path("other.txt"), &recording).unwrap();
    for output in ["input.jfr", "other.txt"] {
        let mut command = debrief("export collapsed");
        let message = command.arg(path("input.jfr")).arg("-o").arg(path(output)).failure();
        assert_has(&message, &format!("{output}: it is a flight recording"));
        assert!(fs::read(path(output)).unwrap() == recording);
    }
    for (output, bytes) in [("packed.jfr.gz", &b"\x1f\x8b"[..]), ("running.jfr", b"")] {
        fs::write(path(output), bytes).unwrap();
        let message = debrief("export collapsed shop.jfr -o").arg(path(output)).failure();
        assert_has(&message, "it is a flight recording");
        assert_eq!(fs::read(path(output)).unwrap(), bytes);
    }
    let message = debrief("export collapsed shop.jfr -o").arg(path("absent/out.txt")).failure();
    assert_has(&message, "out.txt");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 5, "a draft was left behind");
}
