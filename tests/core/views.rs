//! Every view answers on every recording, and says why if it has nothing to show.

use std::path::Path;

use debrief::Result;
use debrief::analysis::profile::Profile;
use debrief::analysis::timeline::Bins;
use debrief::analysis::views::{Options, VIEWS};
use debrief::analysis::{Source, gc, lanes};
use debrief::query::{During, Filter, Selection, TimeRange};
use debrief::store::Recording;

use crate::support::{corpus, everything, open, ours, query};

/// Runs each view, opens its first row as the window would, and draws the charts.
pub fn ask_everything(recording: &Recording) -> Vec<(&'static str, Result<()>)> {
    let event_types = vec!["jdk.ThreadSleep".to_owned()];
    let during = During { event_types, filters: Vec::new(), on_all_threads: false };
    let sleeps = Selection { range: TimeRange::ALL, filters: vec![Filter::During(during)] };
    let all = everything(recording);
    let views = VIEWS.iter().map(|view| {
        let query = if view.name == "slowest-events" { query(recording, &sleeps) } else { all };
        let result = view.sheet(query, &Options::default()).and_then(|sheet| {
            let table = &sheet.table;
            assert_eq!(sheet.links.len(), table.rows.len(), "{}", view.name);
            assert!(table.rows.iter().all(|row| row.len() == table.headings.len()));
            assert!(!table.rows.is_empty() || !table.notes.is_empty(), "{} is mute", view.name);
            let Some(link) = sheet.links.first() else { return Ok(()) };
            let Some(topic) = &link.topic else { return Ok(()) };
            if link.is_expandable {
                view.sheet(query, &Options { parents: vec![topic.clone()], ..Options::default() })?;
            }
            Profile::of(query, topic, None).map(drop)
        });
        (view.name, result)
    });
    let bins = Bins::covering(TimeRange::of(0, recording.duration_ns), 100);
    let request = lanes::Request {
        source: Source::Activity,
        with_holders: true,
        expanded: Some(Default::default()),
        shown: 0..20,
        bins,
    };
    let charts = [
        ("lanes", lanes::of(all, &request).map(drop)),
        ("heap chart", gc::chart(all, bins).map(drop)),
    ];
    views.chain(charts).collect()
}

fn assert_all_answer(path: &Path) {
    println!("{}", path.display());
    for (name, result) in ask_everything(&open(path)) {
        assert_eq!(result.map_err(|error| error.to_string()), Ok(()), "{name}");
    }
}

#[test]
fn every_view_runs_on_our_recordings() {
    ours().iter().for_each(|path| assert_all_answer(path));
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn every_view_runs_on_the_corpus() {
    corpus().iter().for_each(|path| assert_all_answer(path));
}
