//! Every view answers on every recording, and says why if it has nothing to show.

use std::path::Path;

use crate::explore::explore;
use crate::support::{corpus, open, ours, profiled};

fn assert_all_answer(path: &Path) {
    println!("{}", path.display());
    assert_eq!(explore(&open(path)), []);
}

#[test]
fn every_view_runs_on_our_recordings() {
    ours().iter().chain(&profiled()).for_each(|path| assert_all_answer(path));
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn every_view_runs_on_the_corpus() {
    corpus().iter().for_each(|path| assert_all_answer(path));
}
