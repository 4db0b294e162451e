//! Many files and many copies of a chunk make one recording, which can be followed as it grows.

use std::fs;

use debrief::Task;
use debrief::analysis::flame::Shape;
use debrief::model::{Source, TimeRange, event};
use debrief::query::{Condition, Filter, Selection};
use debrief::store::{FileChange, Recording, STACK, START, recordings_in};
use itertools::Itertools;

use crate::builder::Folder;
use crate::files::{chunks, figures, open_bytes, open_lasting, while_live, whole};
use crate::support::{
    Run, assert_has, bytes_of, debrief, everything, open, stacks, sums, testdata,
};

#[test]
fn different_recordings_add_up_exactly() {
    let names = [
        "shop-jdk8.jfr",
        "shop-default.jfr",
        "async-profiler/cpu-wall.jfr",
        "async-profiler/live.jfr",
        "async-profiler/nativemem.jfr",
        "async-profiler/wall.jfr",
    ];
    let parts = names.map(|name| open_bytes(&bytes_of(name)).unwrap());
    let joined = open_bytes(&names.map(bytes_of).concat()).unwrap();
    assert_eq!(joined.jvms.len(), names.len());
    // Whether a wait is idle depends on what the whole recording shows of its threads.
    for source in Source::NAMED.iter().filter(|it| !matches!(it, Source::Elapsed | Source::Waiting))
    {
        let of = |recording| stacks(everything(recording), source, &Shape::default()).unwrap();
        assert!(of(&joined) == sums(parts.iter().flat_map(of)), "{source:?}");
    }
}

#[test]
fn copies_of_a_chunk_count_once_and_the_best_is_kept() {
    let chunk = bytes_of("shop.jfr");
    let [short, long] = [2, 3].map(|quarters| while_live(&chunk, chunk.len() * quarters / 4));
    let mut damaged = chunk.clone();
    damaged[68..76].fill(0);
    for copies in [[&chunk, &chunk], [&short, &chunk], [&chunk, &long], [&damaged, &chunk]] {
        assert_eq!(whole(&copies.map(Vec::as_slice).concat()), whole(&chunk));
    }
    let both = open_bytes(&[&long[..], &short].concat()).unwrap();
    assert_eq!(figures(&both), figures(&open_bytes(&long).unwrap()));
    assert_eq!(both.warnings().len(), 1);
}

#[test]
fn a_folder_is_one_recording() {
    let (folder, [first, second, third]) = (Folder::new(), chunks());
    folder.write("z.jfr", [&first[..], &second].concat());
    folder.write("rotated.1", [&second[..], &third].concat());
    folder.write("gc.log", "[0.004s][info][gc] Using G1");
    let recording = open_lasting(&[folder.0.path()]).unwrap();
    assert_eq!(figures(&recording), whole(&bytes_of("shop-chunks.jfr")));
    assert_eq!((recording.warnings().len(), recording.jvms.len()), (0, 1));

    folder.write("gc.log", "[0.004s][info][gc] Using G1, and more");
    assert_eq!(recording.change_on_disk(), None);
    folder.write("broken.jfr", "Dear reader,");
    assert_has(
        &open_lasting(&[folder.0.path()]).unwrap().warnings()[0],
        "broken.jfr is incomplete",
    );
}

#[test]
fn the_unwritten_chunk_of_a_killed_jdk_11_is_missed() {
    let folder = Folder::new();
    folder.write("1.jfr", bytes_of("shop-jdk11.jfr"));
    folder.write("2.jfr", "");
    folder.write("2.part", "");
    let warnings = open_lasting(&[folder.0.path()]).unwrap().warnings();
    assert_eq!(warnings.len(), 1);
    assert_has(&warnings[0], "2.part is incomplete: it is empty");
}

#[test]
fn benchmarks_are_listed_and_not_added_up() {
    let folder = Folder::new();
    let alone = folder.write("a.Parse-Throughput/profile.jfr", bytes_of("pools.jfr"));
    let line = "view events-by-count";
    assert_eq!(debrief(line).arg(folder.0.path()).text(), debrief(line).arg(&alone).text());

    let other = folder.write("a.Sort-AverageTime/profile.jfr", bytes_of("virtual.jfr"));
    let wanted = [("a.Parse-Throughput", &alone), ("a.Sort-AverageTime", &other)];
    let wanted = wanted.map(|(name, path)| (name.to_owned(), path.clone()));
    assert_eq!(recordings_in(folder.0.path()).unwrap(), wanted);
    assert_eq!(recordings_in(alone.parent().unwrap()).unwrap(), []);
    let message = debrief(line).arg(folder.0.path()).failure();
    [alone, other].iter().for_each(|path| assert_has(&message, path.to_str().unwrap()));
}

#[track_caller]
fn follow(recording: &Recording, change: FileChange) -> Recording {
    assert_eq!(recording.change_on_disk(), Some(change));
    let before = figures(recording);
    let next = recording.reopen(usize::MAX, &Task::default()).unwrap();
    assert_eq!((next.change_on_disk(), figures(recording)), (None, before));
    next
}

#[test]
fn a_repository_is_followed_as_it_grows_and_rotates() {
    let (folder, [first, second, third]) = (Folder::new(), chunks());
    let oldest = folder.write("1.jfr", &first);
    let recording = open_lasting(&[folder.0.path()]).unwrap();
    assert_eq!((recording.is_live(), recording.change_on_disk()), (false, None));

    let live = while_live(&second, second.len() - 1000);
    folder.write("2.jfr", &live);
    let recording = follow(&recording, FileChange::Grown);
    assert!(recording.is_live());
    assert_eq!(figures(&recording), figures(&open_bytes(&[first, live].concat()).unwrap()));

    fs::remove_file(oldest).unwrap();
    assert_eq!(recording.change_on_disk(), None);
    folder.write("2.jfr", second);
    folder.write("3.jfr", third);
    let recording = follow(&recording, FileChange::Grown);
    assert_eq!(figures(&recording), whole(&bytes_of("shop-chunks.jfr")));
    assert_eq!((recording.is_live(), recording.warnings().len()), (false, 0));

    drop(folder);
    assert_eq!(recording.change_on_disk(), Some(FileChange::Deleted));
}

#[test]
fn only_the_newest_of_the_deleted_chunks_are_kept() {
    let (folder, [first, second, third]) = (Folder::new(), chunks());
    let live = while_live(&third, third.len() - 1000);
    let deleted = [folder.write("1.jfr", &first), folder.write("2.jfr", &second)];
    folder.write("3.jfr", &live);
    let recording = open_lasting(&[folder.0.path()]).unwrap();
    deleted.iter().for_each(|path| fs::remove_file(path).unwrap());
    for (room, kept) in [
        (first.len() + second.len(), [&first[..], &second, &live].concat()),
        (first.len() + second.len() - 1, [&second[..], &live].concat()),
        (second.len() - 1, live.clone()),
    ] {
        let next = recording.reopen(room, &Task::default()).unwrap();
        assert_eq!(figures(&next), figures(&open_bytes(&kept).unwrap()), "{room}");
    }
}

#[test]
fn a_later_snapshot_decodes_no_finished_chunk_again() {
    let (folder, [first, second, third]) = (Folder::new(), chunks());
    let (oldest, finished) = (folder.write("1.jfr", &first), folder.write("2.jfr", &second));
    let live = while_live(&third, third.len() - 1000);
    folder.write("3.jfr", &live);
    let recording = open_lasting(&[folder.0.path()]).unwrap();
    let samples = |recording: &Recording| {
        let ty = recording.event_type(event::EXECUTION_SAMPLE);
        let columns = recording.columns(&ty, &[START, STACK], &Task::default()).unwrap();
        let second =
            ty.blocks.iter().position(|it| it.segment == recording.segment_jvms().len() - 2);
        columns.iter().map(|it| it.0[second.unwrap()].values()).collect_tuple::<(_, _)>().unwrap()
    };
    let (times, stacks) = samples(&recording);
    fs::remove_file(oldest).unwrap();
    let next = recording.reopen(0, &Task::default()).unwrap();
    let later = next.start_ns - recording.start_ns;
    assert!(later > 0 && std::sync::Arc::ptr_eq(&next.symbols, &recording.symbols));
    assert_eq!(samples(&next), (times.iter().map(|time| time - later).collect(), stacks));
    assert_eq!(figures(&next), figures(&open_bytes(&[second, live].concat()).unwrap()));

    // Once all that the symbols were made for has gone, they go too.
    [finished, folder.0.path().join("3.jfr")].iter().for_each(|it| fs::remove_file(it).unwrap());
    let mut newer = first;
    newer[32..40].copy_from_slice(&(next.start_ns + 2 * recording.duration_ns).to_be_bytes());
    folder.write("4.jfr", newer);
    assert!(!std::sync::Arc::ptr_eq(
        &next.reopen(0, &Task::default()).unwrap().symbols,
        &next.symbols
    ));
}

#[test]
fn a_selection_keeps_its_instants_when_old_chunks_go() {
    let recording = open(testdata("shop.jfr"));
    let selection = |start, time: &str| {
        let condition = Condition::parse(&format!("SocketRead.startTime={time}"), &recording);
        Selection {
            range: TimeRange { start, end: i64::MAX },
            filters: vec![Filter::Field(condition.unwrap())],
        }
    };
    let mut followed = selection(3_000_000_000, "4.5s");
    followed.rebase(2_000_000_000);
    assert_eq!(followed, selection(1_000_000_000, "2.500000000s"));
}

#[test]
fn a_file_may_grow_or_be_replaced_or_deleted() {
    let (folder, chunk) = (Folder::new(), bytes_of("shop.jfr"));
    let path = folder.write("dump.jfr", while_live(&chunk, chunk.len() / 2));
    let recording = open_lasting(&[&path]).unwrap();
    folder.write(&path, &chunk);
    let recording = follow(&recording, FileChange::Grown);
    assert_eq!(figures(&recording), whole(&chunk));

    let longer = [chunk, bytes_of("pools.jfr")].concat();
    folder.write(&path, &longer);
    let recording = follow(&recording, FileChange::Replaced);
    assert_eq!(figures(&recording), whole(&longer));

    fs::remove_file(&path).unwrap();
    assert_eq!(recording.change_on_disk(), Some(FileChange::Deleted));
    assert_has(
        &recording.reopen(usize::MAX, &Task::default()).err().unwrap().to_string(),
        "no such file",
    );
}
