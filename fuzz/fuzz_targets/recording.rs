//! Opens any bytes as a recording, and asks it questions. See `docs/files.md`.

#![no_main]

#[path = "../../tests/core/explore.rs"]
mod explore;
#[path = "../../tests/core/records.rs"]
mod records;

use debrief::Task;
use debrief::store::{Access, Recording};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

/// Asking everything is slow, so a byte of the header that means nothing picks a share of it.
const SHARE_BYTE: usize = 66;
const SHARES: usize = 8;

fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(recording) = Recording::open(&[file], Access::Lasting, &Task::default()) {
        let share = bytes.get(SHARE_BYTE).map_or(0, |&byte| usize::from(byte) % SHARES);
        explore::explore(&recording, &|position| position % SHARES == share);
    }
});

// Most of a small recording is metadata, and most blind changes break the chain of records. So half
// of the changes keep to one event, which gets them as far as the analyses.
fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if bytes.starts_with(b"FLR\0\0\x02") && size > SHARE_BYTE {
        bytes[SHARE_BYTE] = (seed >> 24) as u8;
    }
    let payloads = records::event_payloads(&bytes[..size]);
    let chosen = payloads.get(seed as usize / 2 % payloads.len().max(1));
    match chosen.filter(|payload| seed % 2 == 0 && !payload.is_empty()) {
        Some(payload) => {
            fuzzer_mutate(&mut bytes[payload.clone()], payload.len(), payload.len());
            size
        }
        None => fuzzer_mutate(bytes, size, max_size),
    }
});
