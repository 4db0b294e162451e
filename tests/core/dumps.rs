//! Thread dumps, stuck threads and deadlocks.

use debrief::analysis::table::TableOptions;
use debrief::analysis::threads::dumps;
use debrief::catalog;
use debrief::catalog::tree_table::{Arrangement, TreeTable};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::builder::{Chunk, text};
use crate::files::open_bytes;
use crate::support::{
    Run, assert_has, debrief, everything, notes, open, row, rows, sheet, testdata, view,
};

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
    let cycle = deadlock.cycle.iter().map(|dumped| dumped.thread());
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
    let (query, view) = (everything(&recording), catalog::find("thread-dumps").unwrap());
    let tree_table =
        TreeTable::of(query, view, &TableOptions::default(), &Arrangement::default()).unwrap();
    assert_eq!(tree_table.rows[0].cell(debrief::analysis::table::key::threads), Some(&3.into()));
    let behind = dumps::behind(query, &tree_table.rows[0], false).unwrap();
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

#[test]
fn classes_that_initialise_each_other_are_a_deadlock() {
    for (file, locks) in
        [("hangs", ["Hangs$Egg", "Hangs$Hen"]), ("hangs-jdk8", ["a class", "a class"])]
    {
        let deadlocks = view(&format!("deadlocks dumps/{file}.jfr"));
        assert_eq!(pairs(&deadlocks, ["thread", "waiting_for"]), [["hen", "egg"], ["egg", "hen"]]);
        for (row, class) in rows(&deadlocks).iter().zip(locks) {
            assert_eq!(row["lock"], format!("initialisation of {class}"));
        }
        let findings = view(&format!("findings dumps/{file}.jfr"));
        let advice = row(&findings, "rule", "deadlock")["advice"].as_str().unwrap();
        assert!(advice.contains("static initialisers"), "{advice}");
        let stuck = view(&format!("stuck-threads dumps/{file}.jfr"));
        let kinds =
            ["hen", "egg", "farmer", "spinner"].map(|it| &row(&stuck, "thread", it)["kind"]);
        assert_eq!(kinds, ["deadlocked", "deadlocked", "blocked", "spinning"]);
        // JDK 8 does not say which of the two classes the farmer waits for.
        let holder = row(&stuck, "thread", "farmer")["waiting_for"].as_str();
        assert_eq!(holder, (file == "hangs").then_some("hen"));
    }
}

#[test]
fn a_mounted_virtual_thread_has_its_own_stack_and_locks() {
    let stuck = view("stuck-threads dumps/mounted.jfr");
    assert_eq!(row(&stuck, "thread", "waiter-0")["waiting_for"], "holder");
    assert_eq!(row(&stuck, "thread", "holder")["kind"], "spinning");
    assert_has(&notes(&stuck), "only while it is mounted");

    let own = view("thread-dumps dumps/mounted.jfr --thread holder");
    assert_eq!(pairs(&own, ["method", "state"])[0], ["Faults.spin", "RUNNABLE"]);
    assert_eq!(rows(&own)[0]["holds"], json!(["java.lang.Object"]));
    assert!(!own.to_string().contains("ForkJoin"));
    let carrier = view("thread-dumps dumps/mounted.jfr --thread ForkJoinPool-*");
    assert_eq!(row(&carrier, "state", "CARRYING")["holds"], json!([]));
    assert!(!carrier.to_string().contains("Faults"));
}

/// The kinds of stuck threads in a dump that is repeated each second.
fn kinds_in(dump: &str) -> Vec<String> {
    let mut chunk = Chunk::new(&[("jdk.ThreadDump", "startTime result:java.lang.String")]);
    (1..5).for_each(|second| chunk.event("jdk.ThreadDump", &[second * 1_000_000_000], &text(dump)));
    let recording = open_bytes(&chunk.finish()).unwrap();
    sheet(everything(&recording), "stuck-threads").iter().map(|row| row.text("kind")).collect()
}

#[test]
fn a_thread_that_uses_no_cpu_is_not_spinning() {
    let dump = r#"
"held" #7 prio=5 cpu=2.00ms tid=0x01 nid=1 runnable
   java.lang.Thread.State: RUNNABLE
	at Shop.handle(Shop.java:3)
"#;
    assert_eq!(kinds_in(dump), ["waiting"]);
}

#[test]
fn taking_a_dump_makes_no_thread_stuck() {
    let dump = r#"
"JFR Periodic Tasks" #7 daemon prio=5 tid=0x01 nid=1 waiting for monitor entry
   java.lang.Thread.State: BLOCKED (on object monitor)
	at jdk.jfr.internal.PlatformRecorder.periodicTask(PlatformRecorder.java:441)
	- waiting to lock <0x0a> (a jdk.jfr.internal.PlatformRecorder)

"uploader" #8 prio=5 tid=0x02 nid=2 waiting on condition
   java.lang.Thread.State: RUNNABLE
	at jdk.jfr.internal.JVM.emitEvent(Native Method)
	at jdk.jfr.internal.PlatformRecording.stop(PlatformRecording.java:160)
	- locked <0x0a> (a jdk.jfr.internal.PlatformRecorder)
	at Uploader.run(Uploader.java:9)
"#;
    assert_eq!(kinds_in(dump), [""; 0]);
    let held_up =
        dump.replace("jdk.jfr.internal.JVM.emitEvent", "sun.nio.fs.UnixCopyFile.transfer");
    assert_eq!(kinds_in(&held_up), ["blocked", "in native code"]);
}

#[test]
fn a_file_of_dumps_opens_as_the_recording_that_holds_them() {
    let events = debrief("print shop-deadlock.jfr --events ThreadDump --format json").events();
    let text = events.iter().map(|event| event["result"].as_str().unwrap()).join("\n");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("threads.txt");
    std::fs::write(&path, format!("4242:\n{text}")).unwrap();
    for name in ["deadlocks", "thread-dumps"] {
        let threads = |path: &std::path::Path| {
            sheet(everything(&open(path)), name).iter().map(|it| it.text("method")).collect_vec()
        };
        assert!(!threads(&path).is_empty());
        assert_eq!(threads(&path), threads(&testdata("shop-deadlock.jfr")), "{name}");
    }
    crate::views::assert_all_answer(&path);

    let other = text.replace("tid=0x0000", "tid=0x1111");
    std::fs::write(&path, format!("\u{feff}{text}\npassword=private\n{text}\n{other}")).unwrap();
    let recording = open(&path);
    assert_eq!((recording.count("jdk.ThreadDump"), recording.jvms.len()), (2 * events.len(), 2));
    assert!(!debrief("print").arg(&path).text().contains("password=private"));
}
