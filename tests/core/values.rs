//! Values at the edges of their types, and figures that must not depend on timing.

use debrief::catalog::TABLES;
use serde_json::{Value, json};

use crate::builder::{Chunk, Folder, USUAL};
use crate::support::{Run, assert_has, debrief, row, rows, view};

/// The total, least, median and most of a field in the event with this name.
fn figures(event_type: &str, field: &str, name: &str) -> Value {
    let groups = view(&format!("{event_type} fields.jfr --group-by name --measure {field}"));
    figures_of(row(&groups, "name", name))
}

fn figures_of(row: &Value) -> Value {
    let fields = row.as_object().unwrap();
    let figure = |stem| fields.iter().find(|(key, _)| key.starts_with(stem)).unwrap().1.clone();
    ["total", "min", "p50", "max"].map(figure).into()
}

#[test]
fn what_the_jdk_prints_as_not_available_is_missing() {
    let events = view("test.Primitives fields.jfr");
    for (name, field) in [("least", "anInt"), ("least", "aLong"), ("not finite", "aFloat")] {
        assert_eq!(row(&events, "name", name)[field], Value::Null);
        assert_eq!(figures("test.Primitives", field, name), json!([null, null, null, null]));
    }
    assert_eq!(row(&events, "name", "least")["aShort"], i16::MIN);
    let leaks = view("jdk.OldObjectSample shop.jfr");
    let lengths = || rows(&leaks).iter().map(|row| row["arrayElements"].as_i64());
    assert!(lengths().any(|it| it.is_none()) && lengths().flatten().all(|it| it >= 0));
}

#[test]
fn minus_infinity_is_missing_too() {
    let mut chunk = Chunk::new(&[("app.Reading", "startTime level:float")]);
    for level in [f32::NEG_INFINITY, 2.0] {
        chunk.event("app.Reading", &[0], &level.to_be_bytes());
    }
    let folder = Folder::new();
    let path = folder.write("levels.jfr", chunk.finish());
    let groups = debrief("view app.Reading --measure level --format json").arg(&path).json();
    assert_eq!(figures_of(&rows(&groups)[0]), json!([2.0, 2.0, 2.0, 2.0]));
    assert!(!debrief("print").arg(&path).text().contains("inf"));
}

#[test]
fn an_unsigned_number_is_never_negative() {
    let most = u64::MAX as f64;
    for field in ["unsignedLong", "unsignedBytes"] {
        assert_eq!(figures("test.Units", field, "minus one"), json!([most, most, most, most]));
        // The others are 0, 1,500 and 2⁶³ - 1.
        let all = view(&format!("test.Units fields.jfr --measure {field}"));
        assert_eq!(figures_of(&rows(&all)[0]), json!([most * 1.5, 0, 1500, most]));
    }
    assert_has(&debrief("view test.Units fields.jfr --measure unsignedLong").text(), "1.84e19");
}

#[test]
fn what_has_no_end_has_no_finite_total() {
    let line = "view test.Primitives fields.jfr --group-by name --measure aDouble";
    let text = debrief(line).text();
    let infinite = text.lines().find(|line| line.ends_with("not finite")).unwrap();
    assert_eq!(infinite.matches('∞').count(), 7);
    let spans = view("test.Units fields.jfr --measure millis");
    assert_eq!(["total_ns", "mean_ns"].map(|key| &rows(&spans)[0][key]), [i64::MAX; 2]);
}

#[test]
fn generated_classes_match_across_runs() {
    let folder = Folder::new();
    let [before, after] = ["9f0_0", "41b_1a"].map(|number| {
        let mut chunk = Chunk::new(&[("jdk.ExecutionSample", USUAL)]);
        let path = format!("Main.run;Order_$$_jvst{number}.total");
        let sample = [0, chunk.thread("main"), chunk.stack(&path)];
        (0..100).for_each(|_| chunk.event("jdk.ExecutionSample", &sample, &[]));
        folder.write(format!("{number}.jfr"), chunk.finish())
    });
    let methods = debrief("view hot-methods --format json --baseline").args([before, after]).json();
    let proxy = row(&methods, "method", "Order_$$_jvst.total");
    assert_eq!([&proxy["self"], &proxy["baseline"]["self"]], [100, 100]);
}

/// Each run has other hashes, and the number of workers changes the ids and the order of sums.
#[test]
fn the_same_command_gives_the_same_bytes() {
    let views = TABLES.iter().map(|view| {
        let during = if view.name == "slowest-events" { "--during shop.Request" } else { "" };
        format!("view {} --format json {during}", view.name)
    });
    let exports = ["collapsed", "pprof", "speedscope", "svg", "html"];
    let exports = exports.map(|format| format!("export {format} --source alloc"));
    let compared = views.chain(exports).chain(["check --format json".to_owned()]);
    let compared = compared.map(|command| format!("{command} --baseline shop-jdk21.jfr"));
    for command in compared.chain(["report".to_owned()]) {
        let [first, second] = ["1", "5"].map(|workers| {
            let mut run = debrief(&format!("{command} shop-chunks.jfr"));
            run.env("RAYON_NUM_THREADS", workers).output().unwrap()
        });
        assert!(!first.stdout.is_empty(), "{command}: {first:?}");
        assert!(first == second, "{command}");
    }
}
