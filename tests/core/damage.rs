//! A damaged recording gives an answer or an error that names it: never a panic or a hang.

use std::path::Path;
use std::sync::{LazyLock, mpsc};
use std::time::Duration;
use std::{fs, io, thread};

use debrief::analysis::flame::{Graph, Highlight, Layout, LayoutOptions, Shape};
use debrief::analysis::timeline::{self, Bins};
use debrief::analysis::{Source, events, methods, summary, threads};
use debrief::query::{Clock, TimeMode, TimeRange};
use debrief::store::{Access, Recording};
use debrief::{Error, Result, Task, export};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{Run, assert_has, bytes_of, column, debrief, everything, notes, seeded};

static WHOLE: LazyLock<Vec<u8>> = LazyLock::new(|| bytes_of("shop-jdk21.jfr"));

/// Asks every kind of question, going on after an error as the window would. Returns the errors.
fn explore(path: &Path) -> Vec<Error> {
    let recording = match Recording::open(&[path], Access::Lasting, &Task::default()) {
        Ok(recording) => recording,
        Err(error) => return vec![error],
    };
    let (query, clock) = (everything(&recording), Clock::new(&recording, TimeMode::Utc));
    let bins = Bins::covering(TimeRange::of(0, recording.duration_ns), 100);
    let of_source = |source: &Source| -> Result<()> {
        let table = methods::hot_methods(
            query,
            &debrief::analysis::views::Options {
                source: Some(source.clone()),
                ..Default::default()
            },
        )?
        .table;
        export::table::write_text(&mut io::sink(), &table, &clock).unwrap();
        let shape = Shape { by_thread: true, by_class: true, by_line: true, ..Shape::default() };
        let graph = Graph::of(query, source, &shape)?;
        for format in export::stacks::Format::ALL {
            let request = crate::exports::request(format, source, &shape);
            export::stacks::prepare(query, request)?.write(&mut io::sink()).unwrap();
        }
        let options = LayoutOptions { with_frame_kinds: true, ..LayoutOptions::default() };
        let layout = Layout::new(query, graph.clone(), &options)?;
        let highlight = Highlight::new(graph, &layout.path(layout.boxes.len() - 1)).unwrap();
        highlight.details(query)?;
        threads::pools(query, source)?;
        timeline::density(query, source, bins, None).map(drop)
    };
    let mut results = Vec::from_iter(Source::NAMED.iter().map(of_source));
    results.extend(crate::views::ask_everything(&recording).into_iter().map(|(_, result)| result));
    results.push(summary::headline(query).map(drop));
    results.push(events::by_count(query).map(drop));
    results.push(timeline::vitals(query, bins).map(drop));
    let listing = events::Listing { limit: 8, stack_depth: 3, reveals_secrets: false };
    for ty in recording.event_types().filter(|ty| ty.count > 0) {
        let printed = events::list(query, std::slice::from_ref(ty), &listing, |event| {
            export::events::write_text(&mut io::sink(), &event, &clock).unwrap();
            export::events::write_json(&mut io::sink(), &event).unwrap();
            Ok(())
        });
        results.push(printed.map(drop));
    }
    results.into_iter().filter_map(Result::err).collect()
}

/// Returns whether there was any error.
fn assert_survives(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.jfr");
    fs::write(&path, bytes).unwrap();
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(explore(&path)));
    let errors = receiver.recv_timeout(Duration::from_secs(120)).expect("it panicked or hung");
    errors.iter().for_each(|error| assert_has(&error.to_string(), "damaged.jfr"));
    !errors.is_empty()
}

fn patched(whole: &[u8], patches: impl IntoIterator<Item = (usize, Vec<u8>)>) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for (at, patch) in patches {
        bytes[at..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = new);
    }
    bytes
}

#[test]
fn the_whole_file_gives_no_error() {
    assert!(!assert_survives(&WHOLE));
}

#[test]
fn any_number_in_the_header_may_be_extreme() {
    for at in (8..64).step_by(8) {
        for value in [0, 1, -1, i64::MIN, i64::MAX] {
            assert_survives(&patched(&WHOLE, [(at, value.to_be_bytes().to_vec())]));
        }
    }
}

/// Random bytes, or the encodings of zero, -1, and the least and greatest long.
fn patch() -> impl Strategy<Value = Vec<u8>> {
    let greatest = [&[0xff; 8][..], &[0x7f]].concat();
    let extremes = select(vec![vec![0], vec![0xff; 9], vec![0x80; 9], greatest]);
    prop_oneof![3 => any::<u8>().prop_map(|byte| vec![byte]), 1 => extremes]
}

/// Where each event's fields lie. Damage there leaves the file fit to open, and so goes further.
fn event_payloads(whole: &[u8]) -> Vec<std::ops::Range<usize>> {
    let number = |at: &mut usize| {
        let length = whole[*at..].iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
        *at += length;
        whole[*at - length..*at].iter().rfold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f))
    };
    let (mut payloads, mut at) = (Vec::new(), 68);
    while at < whole.len() {
        let end = at + number(&mut { at });
        number(&mut at);
        if number(&mut at) > 1 {
            payloads.push(at..end);
        }
        at = end;
    }
    payloads
}

#[test]
fn a_damaged_event_loses_only_its_own_values() {
    let is_request = |payload: &std::ops::Range<usize>| {
        WHOLE[payload.clone()].windows(3).any(|bytes| bytes == b"Ada")
    };
    let payload = event_payloads(&WHOLE).into_iter().rfind(is_request).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.jfr");
    // Its last number now runs past its end.
    fs::write(&path, patched(&WHOLE, [(payload.end - 1, vec![0xff])])).unwrap();

    let line = "view events-by-count --format json --where shop.Request.size>=0";
    let mut wanted = column(&debrief(line).arg("shop-jdk21.jfr").json(), "type", "count");
    assert_eq!(wanted.insert("shop.Request".to_owned(), 1999), Some(2000));
    let (json, errors) = debrief(line).arg(&path).both();
    let view = serde_json::from_str(&json).unwrap();
    assert_eq!(column(&view, "type", "count"), wanted);
    assert_has(&notes(&view), "damaged.jfr");
    assert_has(&errors, "damaged.jfr");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_cut_chunk_is_an_error(length in 0..WHOLE.len()) {
        prop_assert!(assert_survives(&WHOLE[..length]));
    }

    #[test]
    fn any_bytes_may_be_wrong(patches in prop::collection::vec((0..WHOLE.len(), patch()), 1..6)) {
        assert_survives(&patched(&WHOLE, patches));
    }

    #[test]
    fn many_events_may_be_wrong(
        file in select(vec!["shop-jdk21.jfr", "virtual.jfr", "gc-z.jfr", "gc-bare.jfr"]),
        patches in prop::collection::vec((any::<[Index; 2]>(), patch()), 1..200),
    ) {
        let whole = bytes_of(file);
        let payloads = event_payloads(&whole);
        assert_survives(&patched(&whole, patches.into_iter().map(|([event, byte], mut patch)| {
            let payload = event.get(&payloads);
            let at = payload.start + byte.index(payload.len());
            patch.truncate(payload.end - at);
            (at, patch)
        })));
    }
}
