//! A damaged recording gives an answer or an error that names it: never a panic or a hang.

use std::sync::{LazyLock, mpsc};
use std::time::Duration;
use std::{fs, thread};

use debrief::Task;
use debrief::store::{Access, Recording};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::explore::explore;
use crate::records::event_payloads;
use crate::support::{Run, assert_has, bytes_of, column, debrief, notes, seeded};

static WHOLE: LazyLock<Vec<u8>> = LazyLock::new(|| bytes_of("shop-jdk21.jfr"));

/// Returns whether there was any error or warning.
fn assert_survives(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.jfr");
    fs::write(&path, bytes).unwrap();
    let (sender, receiver) = mpsc::channel();
    let complaints = move || match Recording::open(&[path], Access::Lasting, &Task::default()) {
        Ok(recording) => {
            let errors = explore(&recording, &|_| true).into_iter().map(|error| error.to_string());
            errors.chain(recording.warnings()).collect()
        }
        Err(error) => vec![error.to_string()],
    };
    thread::spawn(move || sender.send(complaints()));
    let errors = receiver.recv_timeout(Duration::from_secs(120)).expect("it panicked or hung");
    errors.iter().for_each(|error| assert_has(error, "damaged.jfr"));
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
    fn a_cut_chunk_is_never_taken_for_whole(length in 0..WHOLE.len()) {
        prop_assert!(assert_survives(&WHOLE[..length]));
    }

    #[test]
    fn any_bytes_may_be_wrong(patches in prop::collection::vec((0..WHOLE.len(), patch()), 1..6)) {
        assert_survives(&patched(&WHOLE, patches));
    }

    /// Damage to fields leaves the file fit to open, and so goes further.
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
