//! What only large recordings do, at the least size that brings it about.

use debrief::Task;
use debrief::analysis::flame::Shape;
use debrief::model::Source;
use debrief::store::{Access, Recording};
use itertools::Itertools;

use crate::builder::{Chunk, Folder, USUAL, text};
use crate::support::{everything, open, rows, stacks, sums, view};

const MARK: &str = "test.Mark";

#[test]
fn thousands_of_stacks_keep_their_events_through_every_batch() {
    let mut chunk = Chunk::new(&[(MARK, USUAL)]);
    let thread = chunk.thread("main");
    let paths = (0..9000).map(|it| format!("A.a{};B.b{};C.c{}", it % 7, it % 100, it % 23));
    let paths = paths.map(|path| (chunk.stack(&path), path)).collect_vec();
    let events = (0..12_000).map(|it| &paths[it * 7919 % paths.len()]);
    events.clone().for_each(|&(stack, _)| chunk.event(MARK, &[0, thread, stack], &[]));
    let folder = Folder::new();
    let recording = open(folder.write("stacks.jfr", chunk.finish()));
    let found = stacks(everything(&recording), &Source::Events(MARK.to_owned()), &Shape::default());
    assert_eq!(found.unwrap(), sums(events.map(|(_, path)| (path, 1))));
}

#[test]
fn the_window_copies_a_file_that_is_one_huge_chunk_rather_than_hold_it_in_memory() {
    let mut chunk = Chunk::new(&[(MARK, "startTime padding:java.lang.String")]);
    chunk.event(MARK, &[0], &text(&" ".repeat(65 << 20)));
    let folder = Folder::new();
    let path = folder.write("huge.jfr", chunk.finish());
    let recording = Recording::open(&[path], Access::Lasting, &Task::default()).unwrap();
    assert_eq!((recording.depends_on_files(), recording.count(MARK)), (false, 1));
}

#[test]
fn a_limit_gives_the_first_rows_of_the_whole_table() {
    for name in ["exception-by-message", "allocation-by-site", "jvm-flags", "call-tree"] {
        let [first, all] =
            [3, 100_000].map(|limit| view(&format!("{name} shop.jfr --limit {limit}")));
        assert_eq!(rows(&first), &rows(&all)[..3], "{name}");
    }
}
