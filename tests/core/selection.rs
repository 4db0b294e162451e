//! Each selection option keeps what it should, and no more.

use debrief::model::TimeRange;
use itertools::Itertools;
use jiff::Timestamp;

use crate::model::{CHUNKS, Event, IO, TRUNCATED, collapse, covered};
use crate::support::{
    Run, Sums, assert_has, bytes_of, column, debrief, notes, open, sums, testdata, view,
};

const MS: i64 = 1_000_000;

fn counts(arguments: &str) -> Sums {
    column(
        &debrief(&format!("view events-by-count {arguments} --format json")).json(),
        "type",
        "count",
    )
}

#[track_caller]
fn assert_keeps(event_type: &str, options: &str, keep: impl Fn(&Event) -> bool) {
    let all = CHUNKS.of_type(event_type);
    let wanted = all.clone().filter(|event| keep(event)).count();
    assert!(0 < wanted && wanted < all.count(), "'{options}' would prove nothing");
    assert_eq!(
        counts(&format!("shop-chunks.jfr {options}"))[event_type],
        wanted as i64,
        "{options}"
    );
}

/// `clip` says how much of an event should be left.
#[track_caller]
fn assert_io_time(options: &str, clip: impl Fn(&Event) -> i64) {
    let events = CHUNKS.events.iter().filter(|event| IO.contains(&event.type_name()));
    let wanted = collapse(events.map(|event| (event, clip(event))));
    let found =
        debrief(&format!("export collapsed shop-chunks.jfr --source io {options}")).collapsed();
    assert!(!wanted.is_empty());
    assert_eq!(found, wanted, "{options}");
}

fn reports() -> Vec<&'static Event> {
    CHUNKS.of_type("shop.Request").filter(|event| event.text("endpoint") == "/report").collect()
}

#[test]
fn a_range_holds_its_start_but_not_its_end_however_it_is_written() {
    let starts = CHUNKS.of_type("shop.Request").map(|event| event.start).sorted().collect_vec();
    let (from, to) = (starts[1000], starts[4000]);
    let instant =
        |time: i64| Timestamp::from_nanosecond((CHUNKS.recording.start_ns + time).into()).unwrap();
    let spellings: [&dyn Fn(i64) -> String; 4] = [
        &|time| format!("{time}ns"),
        &|time| format!("{}.{:09}s", time / 1_000_000_000, time % 1_000_000_000),
        &|time| instant(time).to_string(),
        &|time| instant(time).strftime("%T%.9f").to_string(),
    ];
    for spell in spellings {
        let options = format!("--from {} --to {}", spell(from), spell(to));
        assert_keeps("shop.Request", &options, |event| (from..to).contains(&event.start));
    }
    assert_keeps("shop.Request", "--from 0.5s", |event| event.start >= 500 * MS);
    assert_keeps("shop.Request", "--to 500ms", |event| event.start < 500 * MS);
}

#[test]
fn time_is_clipped_to_the_range() {
    let range = TimeRange { start: 500 * MS, end: 550 * MS };
    assert_io_time("--from 500ms --to 550ms", |event| covered(event.span(), [range].into_iter()));
}

#[test]
fn threads_are_alternatives() {
    let is_on = |event: &Event, names: [&str; 2]| names.contains(&event.thread_name());
    let workers = ["http-worker-1", "http-worker-2"];
    let options = "--thread http-worker-1 --thread http-worker-2";
    assert_keeps("shop.Request", options, |event| is_on(event, workers));
    assert_keeps("shop.Request", "--thread *-[12]", |event| is_on(event, workers));
    assert_keeps("jdk.NativeMethodSample", "--thread db-*", |it| {
        it.thread_name().starts_with("db-")
    });
}

#[test]
fn frames_must_all_be_there_or_not() {
    const TYPE: &str = "jdk.ObjectAllocationSample";
    assert_keeps(TYPE, "--frame Shop$Receipt.render", |event| event.has_frame("Receipt.render"));
    assert_keeps(TYPE, "--exclude-frame render|quote", |event| {
        !event.has_frame("render") && !event.has_frame("quote")
    });
    assert_keeps(TYPE, "--frame render --frame Formatter --exclude-frame parse", |event| {
        event.has_frame("render") && event.has_frame("Formatter") && !event.has_frame("parse")
    });
}

#[test]
fn conditions_compare_numbers_units_and_text() {
    type Keep = fn(&Event) -> bool;
    let cases: [(&str, Keep); 11] = [
        ("status=409", |it| it.integer("status") == 409),
        ("status!=409", |it| it.integer("status") != 409),
        ("status<409", |it| it.integer("status") < 409),
        ("status<=200", |it| it.integer("status") <= 200),
        ("status>200", |it| it.integer("status") > 200),
        ("status>=409", |it| it.integer("status") >= 409),
        ("duration>100ms", |it| it.duration > 100 * MS),
        ("size>0.8KiB", |it| it.integer("size") > 819),
        ("customer~^(Ada|Zo)", |it| ["Ada", "Zoë"].contains(&it.text("customer"))),
        ("customer!=Ada", |it| it.text("customer") != "Ada"),
        ("eventThread=http-worker-3", |it| it.thread_name() == "http-worker-3"),
    ];
    for (condition, keep) in cases {
        assert_keeps("shop.Request", &format!("--where shop.Request.{condition}"), keep);
    }
}

#[test]
fn values_of_one_field_are_alternatives_and_other_conditions_all_hold() {
    let options = "--where Request.customer=Ada --where Request.customer=Zoë \
                   --where Request.status=200 --where Request.size>700 --where Request.size<900";
    assert_keeps("shop.Request", options, |event| {
        ["Ada", "Zoë"].contains(&event.text("customer"))
            && event.integer("status") == 200
            && (701..900).contains(&event.integer("size"))
    });
}

#[test]
fn conditions_hold_at_the_extremes() {
    for (condition, names) in [
        ("Primitives.aBoolean=false", &["zero", "least"][..]),
        ("Primitives.aChar=é", &["minus one"]),
        ("Primitives.anInt<0", &["minus one"]),
        ("Primitives.aLong=9223372036854775807", &["greatest"]),
        ("Primitives.aLong=9223372036854775806", &[]),
        ("Primitives.aFloat<0", &["minus one"]),
        ("Primitives.aClass=int[]", &["minus one"]),
        ("Units.unsignedInt>2147483647", &["minus one", "greatest"]),
        ("Units.micros=1.5ms", &["plain"]),
        ("Units.share=25%", &["plain"]),
    ] {
        let events = condition.split('.').next().unwrap();
        let line = format!("print fields.jfr --format json --events {events} --where {condition}");
        let events = debrief(&line).events();
        assert_eq!(events.iter().map(|event| &event["name"]).collect_vec(), names, "{condition}");
    }
}

#[test]
fn a_filter_leaves_alone_what_it_cannot_apply_to() {
    let all = counts("shop-chunks.jfr");
    for options in ["--frame quote", "--thread main", "--where Request.status=409"] {
        let some = counts(&format!("shop-chunks.jfr {options}"));
        assert_eq!(some["jdk.GarbageCollection"], all["jdk.GarbageCollection"], "{options}");
        assert!(some.get("shop.Request") < all.get("shop.Request"), "{options}");
    }
}

#[test]
fn during_keeps_what_happened_on_the_same_thread() {
    let (options, reports) = ("--during Request --where Request.endpoint=/report", reports());
    let own = |event: &Event| {
        let reports = reports.iter().filter(|report| report.thread_id() == event.thread_id());
        reports.map(|report| report.span()).collect_vec().into_iter()
    };
    assert_keeps("jdk.SocketRead", options, |event| own(event).any(|it| it.contains(event.start)));
    assert_io_time(options, |event| covered(event.span(), own(event)));
}

#[test]
fn during_all_keeps_what_happened_on_any_thread() {
    let (options, reports) = ("--during-all Request --where Request.endpoint=/report", reports());
    let spans = || reports.iter().map(|report| report.span());
    assert_keeps("shop.Request", options, |event| event.text("endpoint") == "/report");
    assert_keeps("jdk.SocketRead", options, |event| spans().any(|it| it.contains(event.start)));
    assert_io_time(options, |event| covered(event.span(), spans()));
}

#[test]
fn a_pause_covers_every_thread() {
    let pauses = CHUNKS.of_type("jdk.GCPhasePause").map(Event::span).collect_vec();
    assert_io_time("--during GCPhasePause", |event| covered(event.span(), pauses.iter().copied()));
}

#[test]
fn joined_jvms_add_up_and_can_be_told_apart() {
    let files = ["shop-jdk17.jfr", "shop-jdk21.jfr"];
    let folder = tempfile::tempdir().unwrap();
    let joined = folder.path().join("joined.jfr");
    std::fs::write(&joined, [bytes_of(files[1]), bytes_of(files[0])].concat()).unwrap();
    let export = "export collapsed --source latency";
    let alone = files.map(|file| debrief(export).arg(file).collapsed());

    assert_eq!(debrief(export).arg(&joined).collapsed(), sums(alone.clone().into_iter().flatten()));
    assert_eq!(counts(&files.join(" ")), sums(files.into_iter().flat_map(counts)));
    for (file, alone) in files.iter().zip(alone) {
        let line = format!("print {file} --events JVMInformation --format json");
        let pid = debrief(&line).events()[0]["pid"].take();
        assert_eq!(debrief(&format!("{export} --jvm {pid}")).arg(&joined).collapsed(), alone);
        assert_eq!(counts(&format!("{} --jvm {pid}", files.join(" "))), counts(file));
    }
}

#[test]
fn a_chunk_that_is_given_twice_counts_once() {
    assert_eq!(counts("shop-chunks.jfr shop-chunks.jfr"), counts("shop-chunks.jfr"));
    assert_eq!(CHUNKS.recording.jvms.len(), 1);
}

#[test]
fn a_frame_filter_says_how_many_cut_stacks_it_could_not_judge() {
    let samples = TRUNCATED.of_type("jdk.ExecutionSample");
    let cut = samples.clone().filter(|event| event.is_truncated());
    assert!(cut.clone().count() * 2 > samples.count(), "most stacks should be cut");
    let unjudged = cut.filter(|event| !event.has_frame("Shop.handle")).count();
    for (option, fate) in [("--frame", "left out"), ("--exclude-frame", "kept")] {
        let line =
            format!("view hot-methods shop-truncated.jfr --format json {option} Shop.handle");
        let notes = notes(&debrief(&line).json());
        assert_has(&notes, &format!("could not judge {unjudged} cut or missing stack"));
        assert_has(&notes, &format!("({fate})"));
        assert_has(&notes, "cut at 4 frames; record with -XX:FlightRecorderOptions=stackdepth");
    }
}

#[test]
fn an_export_warns_of_the_cut_stacks_that_a_frame_filter_could_not_judge() {
    let (stacks, errors) =
        debrief("export collapsed shop-truncated.jfr --frame Shop.handle").both();
    assert_has(&stacks, "Shop.handle");
    assert_has(&errors, "could not judge");
}

#[test]
fn the_default_source_is_one_that_every_jvm_has() {
    let both = "export collapsed shop-timing.jfr shop-jdk21.jfr";
    assert_eq!(debrief(both).collapsed(), debrief(&format!("{both} --source cpu")).collapsed());
    let view = debrief("view hot-methods shop-timing.jfr shop-jdk21.jfr --source cpu-time").text();
    assert_has(&view, "Only 1 of the 2 JVMs");
}

#[test]
fn jvms_with_one_pid_that_start_within_a_second_stay_apart() {
    let first = open(testdata("fields.jfr"));
    let encoded = |millis: i64| -> Vec<u8> {
        (0..6).map(|at| (millis >> (7 * at)) as u8 & 0x7f | if at < 5 { 0x80 } else { 0 }).collect()
    };
    let started = first.jvms[0].start_ns.unwrap() / 1_000_000;
    let mut bytes = bytes_of("fields.jfr");
    while let Some(at) = bytes.windows(6).position(|it| it == encoded(started)) {
        bytes[at..at + 6].copy_from_slice(&encoded(started + 700));
    }
    bytes[32..40].copy_from_slice(&(first.start_ns + 700_000_000).to_be_bytes());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("joined.jfr");
    std::fs::write(&path, [bytes_of("fields.jfr"), bytes].concat()).unwrap();

    let joined = open(&path);
    let jvms: Vec<_> = joined.jvms.iter().map(|jvm| (jvm.pid, jvm.start_ns.unwrap())).collect();
    assert_eq!(jvms, [0, 700].map(|later| (first.jvms[0].pid, (started + later) * 1_000_000)));
}

#[test]
fn unsigned_longs_and_floats_compare_as_they_print() {
    let cases: [(&str, &[&str]); _] = [
        ("Units.unsignedLong=18446744073709551615", &["minus one"]),
        ("Units.unsignedLong=18446744073709551614", &[]),
        ("Units.unsignedLong>=9223372036854775809", &["minus one"]),
        ("Units.unsignedLong=9223372036854775807", &["greatest"]),
        ("Units.unsignedLong<2000", &["zero", "plain"]),
        ("Units.share=0.25", &["plain"]),
        ("Primitives.aFloat=-1.5", &["minus one"]),
        ("Primitives.aFloat=3.4028235e38", &["greatest"]),
        ("Primitives.aDouble=-1.5", &["minus one"]),
    ];
    for (condition, wanted) in cases {
        let event_type = condition.split('.').next().unwrap();
        let line =
            format!("print fields.jfr --format json --events {event_type} --where {condition}");
        let events = debrief(&line).events();
        assert_eq!(Vec::from_iter(events.iter().map(|it| &it["name"])), wanted, "{condition}");
    }
}

#[test]
fn a_filter_that_does_not_apply_is_named() {
    for name in [
        "hot-methods",
        "call-tree",
        "locks",
        "lock-holders",
        "latencies-by-kind",
        "gc",
        "gc-pauses",
        "gc-pause-phases",
        "time-budget",
    ] {
        let plain = view(&format!("{name} shop-jdk21.jfr"));
        let filtered = view(&format!("{name} shop-jdk21.jfr --where shop.Request.status=409"));
        assert_eq!(filtered["rows"], plain["rows"], "{name}");
        assert_has(&format!("{name}: {}", notes(&filtered)), "409' does not apply");
    }
    let budget = "time-budget shop-jdk21.jfr --during shop.Request --where shop.Request.status=409";
    assert!(!notes(&view(budget)).contains("does not apply"));
    assert_has(&notes(&view(&format!("{budget} --frame Ledger"))), "/Ledger/' does not apply");
}
