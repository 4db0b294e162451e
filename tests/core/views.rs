//! Every view answers on every recording, and says why if it has nothing to show.

use std::path::Path;

use debrief::analysis::table::TableOptions;
use debrief::catalog::TABLES;
use debrief::query::{Aggregate, Baseline, Grouping, Query, Selection};
use itertools::Itertools;

use crate::explore::explore;
use crate::support::{corpus, everything, open, ours, profiled, query, testdata};

pub fn assert_all_answer(path: &Path) {
    println!("{}", path.display());
    assert_eq!(explore(&open(path), &|_| true), []);
}

#[test]
fn every_view_runs_on_our_recordings() {
    ours().iter().chain(&profiled()).for_each(|path| assert_all_answer(path));
}

#[test]
fn every_view_can_be_compared_and_has_distinct_keys() {
    let recording = open(testdata("troubles.jfr"));
    for other in ["troubles.jfr", "shop-jdk8.jfr", "shop-deadlock.jfr"] {
        let baseline = Baseline { runs: vec![open(testdata(other)).into()], ..Baseline::default() };
        let query = Query { baseline: Some(&baseline), ..everything(&recording) };
        for view in TABLES.iter().filter(|view| view.name != "slowest-events") {
            let table = view.sheet(query, &TableOptions::default()).unwrap();
            assert!(table.columns.iter().map(|it| it.id()).all_unique(), "{}", view.name);
            let changes = table.rows.iter().flatten().filter_map(|cell| cell.as_change());
            assert!(changes.clone().count() >= table.rows.len(), "{} has no verdicts", view.name);
            if other == "troubles.jfr" {
                assert!(changes.clone().all(|it| it.direction() == 0), "{}", view.name);
            }
        }
    }
    assert!(TABLES.iter().map(|view| view.name).all_unique());
    assert!(TABLES.iter().map(|view| (view.section(), view.title)).all_unique());
}

/// The window lights up and filters by a row's event set, so that must be the row's own events.
#[test]
fn a_counted_row_links_to_as_many_events() {
    let recording = open(testdata("troubles.jfr"));
    let names = [
        "exception-by-site",
        "exception-by-message",
        "files",
        "io-by-site",
        "vm-operations",
        "tlabs",
    ];
    for view in names.map(|name| debrief::catalog::find(name).unwrap()) {
        let sheet = view.sheet(everything(&recording), &TableOptions::default()).unwrap();
        let linked = sheet.rows.iter().zip(&sheet.links);
        let linked =
            linked.filter_map(|(row, link)| Some((row, link.event_set.as_ref()?))).collect_vec();
        assert!(!linked.is_empty(), "{}", view.name);
        let count = sheet.column("count").unwrap();
        for (row, event_set) in linked {
            let selection = Selection::default().narrowed(&event_set.filters);
            let events = Grouping::of(event_set.source.parts().into_iter().map(|part| part.input));
            let events =
                events.with("count", "", Aggregate::Count).run(query(&recording, &selection));
            assert_eq!(events.unwrap().rows[0][0], row[count], "{}: {row:?}", view.name);
        }
    }
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn every_view_runs_on_the_corpus() {
    corpus().iter().for_each(|path| assert_all_answer(path));
}
