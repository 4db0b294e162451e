//! Each source is made of the right events, each with the right weight on the right stack.

use std::collections::HashSet;

use debrief::analysis::profile::RowProfile;
use debrief::analysis::table::stacks::own_frame;
use debrief::model::Source;
use debrief::query::EventSet;
use itertools::Itertools;

use crate::model::{CHUNKS, Event, IO, Model, TIMING, collapse};
use crate::support::{Run, Sums, debrief, everything, open, testdata};

fn exported(file: &str, source: &str) -> Sums {
    let stacks = debrief(&format!("export collapsed {file} --source {source}")).collapsed();
    assert!(!stacks.is_empty(), "{file} has no {source}");
    stacks
}

fn times(is_wanted: impl Fn(&Event) -> bool) -> Sums {
    collapse(CHUNKS.events.iter().filter(|it| is_wanted(it)).map(|it| (it, it.duration)))
}

#[test]
fn samples_and_other_events_count_one_each() {
    for (source, event_type) in [
        ("cpu", "jdk.ExecutionSample"),
        ("native", "jdk.NativeMethodSample"),
        ("shop.Request", "shop.Request"),
        ("ThreadPark", "jdk.ThreadPark"),
    ] {
        let wanted = collapse(CHUNKS.of_type(event_type).map(|event| (event, 1)));
        assert_eq!(exported("shop-chunks.jfr", source), wanted, "{source}");
    }
}

#[test]
fn an_error_counts_once() {
    let thrown = CHUNKS.of_type("jdk.JavaExceptionThrow");
    let (errors, exceptions): (Vec<_>, Vec<_>) =
        thrown.partition(|event| event.class("thrownClass").ends_with("Error"));
    assert!(!errors.is_empty());
    let wanted = exceptions.len() + CHUNKS.of_type("jdk.JavaErrorThrow").count();
    assert_eq!(exported("shop-chunks.jfr", "exceptions").values().sum::<i64>(), wanted as i64);
}

#[test]
fn cpu_time_weighs_each_sampling_period_and_is_the_default() {
    let samples = TIMING.of_type("jdk.CPUTimeSample");
    let wanted = collapse(samples.map(|event| (event, event.integer("samplingPeriod"))));
    assert_eq!(exported("shop-timing.jfr", "cpu-time"), wanted);
    assert_eq!(debrief("export collapsed shop-timing.jfr").collapsed(), wanted);
    assert_eq!(debrief("export collapsed shop.jfr").collapsed(), exported("shop.jfr", "cpu"));
}

#[test]
fn lock_time_leaves_out_idle_parks() {
    let is_idle = |event: &Event| !event.class("parkedClass").contains("ReentrantLock");
    assert!(CHUNKS.of_type("jdk.ThreadPark").any(is_idle));
    let wanted = times(|event| match event.type_name() {
        "jdk.ThreadPark" => !is_idle(event),
        name => name == "jdk.JavaMonitorEnter",
    });
    assert_eq!(exported("shop-chunks.jfr", "lock"), wanted);
}

#[test]
fn io_and_latency_weigh_durations() {
    assert_eq!(exported("shop-chunks.jfr", "io"), times(|event| IO.contains(&event.type_name())));
    let waits =
        ["jdk.JavaMonitorEnter", "jdk.JavaMonitorWait", "jdk.ThreadPark", "jdk.ThreadSleep"];
    let wanted = times(|event| IO.iter().chain(&waits).contains(&event.type_name()));
    assert_eq!(exported("shop-chunks.jfr", "latency"), wanted);
}

#[test]
fn allocation_leaves_out_what_came_before_the_recording() {
    // That of `main` has no parent, and is written when the thread has long been at work.
    let started = CHUNKS.of_type("jdk.ThreadStart");
    let started =
        started.filter(|it| it.record.get("thread").get("javaName").as_text() != Some("main"));
    let started = started.map(|event| event.record.get("thread").get("javaThreadId").as_integer());
    let mut seen: HashSet<_> = started.collect();
    let samples = CHUNKS.of_type("jdk.ObjectAllocationSample").sorted_by_key(|event| event.start);
    let samples = samples.filter(|event| !seen.insert(event.thread_id()));
    let wanted = collapse(samples.map(|event| (event, event.integer("weight"))));
    let found = exported("shop-chunks.jfr", "alloc");
    assert!(found.keys().eq(wanted.keys()));
    assert_eq!(found.values().sum::<i64>(), wanted.values().sum::<i64>());
}

#[test]
fn allocation_before_jdk_16_weighs_whole_tlabs() {
    let model = Model::of(testdata("shop-jdk11.jfr"));
    let bytes = |name, field| model.of_type(name).map(move |event| event.integer(field));
    let wanted = bytes("jdk.ObjectAllocationInNewTLAB", "tlabSize")
        .chain(bytes("jdk.ObjectAllocationOutsideTLAB", "allocationSize"));
    assert_eq!(exported("shop-jdk11.jfr", "alloc").values().sum::<i64>(), wanted.sum::<i64>());
}

#[test]
fn the_heaviest_stack_of_an_exception_is_named_after_its_site() {
    let recording = open(testdata("shop.jfr"));
    let event_set = EventSet { source: Source::Exceptions, filters: Vec::new() };
    let profile = RowProfile::of(everything(&recording), &event_set).unwrap();
    assert_eq!(own_frame(&profile.stacks[0].0).unwrap().0.name, "Shop$Inventory.reserve");
}
