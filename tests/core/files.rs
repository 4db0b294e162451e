//! What the tests of files share: the chunks of a recording, and what Debrief finds in some bytes.

use std::path::Path;

use debrief::analysis::flame::Shape;
use debrief::model::Source;
use debrief::store::{Access, Recording};
use debrief::{Result, Task};

use crate::builder::Folder;
use crate::support::{Sums, bytes_of, everything, stacks, sums};

/// The three chunks of one recording.
pub fn chunks() -> [Vec<u8>; 3] {
    let mut rest = bytes_of("shop-chunks.jfr");
    [(); 3].map(|()| {
        let size = u64::from_be_bytes(rest[8..16].try_into().unwrap());
        rest.drain(..size as usize).collect()
    })
}

/// The chunk as it was on disk when `length` bytes were written: with the header of its last flush,
/// of which the JVM leaves a copy among the records.
pub fn while_live(chunk: &[u8], length: usize) -> Vec<u8> {
    let copy = chunk[..length - 64].windows(4).rposition(|bytes| bytes == b"FLR\0").unwrap();
    assert!(copy > 0 && chunk[copy + 64] != 0, "the chunk had not been flushed by then");
    [&chunk[copy..copy + 68], &chunk[68..length]].concat()
}

pub fn counts(recording: &Recording) -> Sums {
    sums(recording.event_types().map(|ty| (&ty.name, ty.count as i64)))
}

/// The events of each type, and the weight of each stack of two sources.
pub fn figures(recording: &Recording) -> Sums {
    let of = |source| stacks(everything(recording), &source, &Shape::default()).unwrap();
    sums([counts(recording), of(Source::Cpu), of(Source::Lock)].into_iter().flatten())
}

pub fn open_lasting(paths: &[impl AsRef<Path>]) -> Result<Recording> {
    Recording::open(paths, Access::Lasting, &Task::default())
}

pub fn open_bytes(bytes: &[u8]) -> Result<Recording> {
    open_lasting(&[Folder::new().write("input.jfr", bytes)])
}

/// The figures of bytes that give no warning.
#[track_caller]
pub fn whole(bytes: &[u8]) -> Sums {
    let recording = open_bytes(bytes).unwrap();
    let figures = figures(&recording);
    assert_eq!(recording.warnings(), [""; 0]);
    figures
}

#[track_caller]
pub fn refusal(bytes: &[u8]) -> String {
    open_bytes(bytes).err().expect("it opened").to_string()
}
