//! Thread dumps, stuck threads and deadlocks.

use debrief::analysis::dumps;
use debrief::analysis::outline::{Arrangement, Outline};
use debrief::analysis::views::{self, Options};
use itertools::Itertools;
use serde_json::Value;

use crate::support::{assert_has, everything, notes, open, row, rows, testdata, view};

fn pairs<'a>(view: &'a Value, keys: [&str; 2]) -> Vec<[&'a str; 2]> {
    rows(view).iter().map(|row| keys.map(|key| row[key].as_str().unwrap())).collect()
}

#[test]
fn the_planted_deadlock_shows_whole_from_either_thread() {
    for filter in ["", "--thread transfer-1", "--frame deadlock"] {
        assert_eq!(
            pairs(
                &view(&format!("deadlocks shop-deadlock.jfr {filter}")),
                ["thread", "waiting_for"]
            ),
            [["transfer-0", "transfer-1"], ["transfer-1", "transfer-0"]]
        );
    }
    for line in ["shop-deadlock.jfr --thread http-*", "shop-deadlock.jfr --frame quote"] {
        let deadlocks = view(&format!("deadlocks {line}"));
        assert_eq!(rows(&deadlocks).len(), 0);
        assert_has(&notes(&deadlocks), "No deadlock shows");
    }
}

#[test]
fn a_cycle_can_mix_monitors_and_locks() {
    let recording = open(testdata("troubles.jfr"));
    let deadlock =
        dumps::deadlocks(everything(&recording)).unwrap().into_iter().exactly_one().unwrap();
    let cycle = deadlock.cycle.iter().map(|sighting| sighting.thread());
    assert_eq!(
        cycle.map(|it| [&*it.name, &it.wants.as_ref().unwrap().class]).collect_vec(),
        [["=1+1", "Class<Troubles>"], ["two\nlines", "java.util.concurrent.locks.ReentrantLock"]]
    );
    assert!(deadlock.dumps >= 3);
}

#[test]
fn stuck_threads_come_worst_first_without_the_idle_ones() {
    let stuck = view("stuck-threads troubles.jfr");
    let mut kinds = pairs(&stuck, ["thread", "kind"]);
    kinds.retain(|[thread, _]| *thread != "main");
    assert_eq!(
        kinds,
        [
            ["=1+1", "deadlocked"],
            ["two\nlines", "deadlocked"],
            ["starved-0", "blocked"],
            ["starved-1", "blocked"],
            ["starved-2", "blocked"],
            ["hog", "waiting"]
        ]
    );
    assert_eq!(row(&stuck, "thread", "starved-1")["waiting_for"], "hog");
}

#[test]
fn identical_stacks_are_one_row_with_their_threads_behind_it() {
    let recording = open(testdata("troubles.jfr"));
    let (query, view) = (everything(&recording), views::find("thread-dumps").unwrap());
    let outline = Outline::of(query, view, &Options::default(), &Arrangement::default()).unwrap();
    assert_eq!(outline.rows[0].cell("threads"), Some(&3.into()));
    let behind = dumps::behind(query, &outline.rows[0], false).unwrap();
    let names = behind.iter().map(|it| &*it.thread().name).collect_vec();
    assert_eq!(names, ["starved-0", "starved-1", "starved-2"]);
    assert_eq!(&*behind[0].blocker().unwrap().thread().name, "hog");
}

#[test]
fn the_lock_views_point_to_threads_that_left_no_event() {
    assert_has(&notes(&view("locks shop-deadlock.jfr")), "see the view 'deadlocks'");
    let starved = view("contention-by-class troubles.jfr --thread starved-*");
    assert_has(&notes(&starved), "3 threads still blocked");
    assert_has(&notes(&starved), "'stuck-threads'");
    assert!(!notes(&view("locks shop.jfr")).contains("Thread dumps"));
}

#[test]
fn missing_dumps_name_their_setting() {
    assert_has(&notes(&view("deadlocks shop-default.jfr")), "jdk.ThreadDump#period=");
}
