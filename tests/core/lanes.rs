//! Lanes gather threads that belong together, and hold the time of their events.

use debrief::analysis::bins::Bins;
use debrief::analysis::timeline::lanes;
use debrief::analysis::timeline::lanes::{Lane, LaneQuery};
use debrief::model::TimeRange;
use debrief::model::{Activity, Source};
use debrief::store::Recording;

use crate::model::CHUNKS;
use crate::support::{everything, open, testdata};

fn lanes_of(recording: &Recording, source: Source, expanded: &[&str]) -> Vec<Lane> {
    let request = LaneQuery {
        with_holders: source == Source::Lock,
        source,
        expanded: Some(expanded.iter().map(|&name| name.to_owned()).collect()),
        shown: 0..1000,
        bins: Bins::covering(TimeRange::of(0, recording.duration_ns), 200),
    };
    let found = lanes::of(everything(recording), &request).unwrap();
    assert_eq!(found.count, found.lanes.len());
    found.lanes
}

fn lane<'a>(lanes: &'a [Lane], part: &str) -> &'a Lane {
    let names: Vec<_> = lanes.iter().map(|lane| &lane.name).collect();
    lanes.iter().find(|lane| lane.name.contains(part)).unwrap_or_else(|| panic!("{names:?}"))
}

#[test]
fn unnamed_threads_group_by_their_entry_frame() {
    let recording = open(testdata("virtual.jfr"));
    let lanes = lanes_of(&recording, Source::Activity, &[]);
    assert_eq!(lane(&lanes, "Virtual.fetch").threads.len(), 150);
    assert_eq!(lane(&lanes, "Virtual.store").threads.len(), 50);
    assert!(lanes.iter().any(|lane| lane.layers.contains_key(&(false, Activity::Pinned))));
    let opened = lanes_of(&recording, Source::Activity, &[&lane(&lanes, "Virtual.store").name]);
    assert_eq!(opened.len(), lanes.len() + 50);
}

#[test]
fn a_pool_and_its_members_hold_the_time_of_their_events() {
    let folded = lanes_of(&CHUNKS.recording, Source::Activity, &[]);
    let pool = lane(&folded, "http-worker-");
    assert_eq!((pool.threads.len(), pool.is_expanded), (8, Some(false)));
    let lanes = lanes_of(&CHUNKS.recording, Source::Activity, &[&pool.name]);
    for (lane, threads) in [(pool, "http-worker-"), (lane(&lanes, "worker-3"), "http-worker-3")] {
        let sleeps = CHUNKS.of_type("jdk.ThreadSleep");
        let sleeps = sleeps.filter(|event| event.thread_name().starts_with(threads));
        let wanted = sleeps.map(|event| event.duration).sum::<i64>() as f64;
        let drawn: f64 = lane.layers[&(false, Activity::Sleep)].iter().sum();
        assert!((drawn - wanted).abs() <= wanted * 1e-6, "{threads}: {drawn} against {wanted}");
    }
    assert!(lane(&lanes, "db-session").layers.contains_key(&(true, Activity::Socket)));
}

#[test]
fn lock_lanes_show_the_holder() {
    let lanes = lanes_of(&CHUNKS.recording, Source::Lock, &[]);
    let layers = lane(&lanes, "http-worker-").layers.keys().map(|layer| layer.1);
    assert_eq!(Vec::from_iter(layers), [Activity::Holding, Activity::Lock]);
}

#[test]
fn a_moment_is_the_event_under_the_pointer() {
    let (recording, query) = (&CHUNKS.recording, everything(&CHUNKS.recording));
    let folded = lanes_of(recording, Source::Activity, &[]);
    let lanes = lanes_of(recording, Source::Activity, &[&lane(&folded, "http-worker-").name]);
    let waits = CHUNKS.of_type("jdk.JavaMonitorEnter").filter(|it| it.has_frame("reserve"));
    let wait = waits.max_by_key(|event| event.duration).unwrap();
    let threads = &lane(&lanes, wait.thread_name()).threads;
    let at = |time| lanes::moment(query, &Source::Activity, threads, TimeRange::of(time, 1000));

    let moment = at(wait.start + wait.duration / 2).unwrap().unwrap();
    assert_eq!((moment.activity, moment.span), (Activity::Lock, wait.span()));
    assert_eq!(&*moment.thread, wait.thread_name());
    assert_eq!(moment.stack[0].0.name, "Shop$Inventory.reserve");
    assert_eq!(at(recording.duration_ns - 1000).unwrap(), None);
}
