//! How much of a file its events take.

use std::ops::Range;

use super::chunk::LoadedChunk;
use super::reader::Reader;

impl LoadedChunk<'_> {
    /// The bytes of each of some events of a type, without the constants that they refer to.
    /// A damaged event takes none.
    pub fn sizes(&self, type_name: &str, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let offsets = self.events(type_name, rows).map_or(&[][..], |(_, offsets)| offsets);
        offsets.iter().map(|&offset| offset as usize).map(|offset| {
            Reader::record(&self.bytes, offset).map_or(0, |(_, payload)| payload.end() - offset)
        })
    }
}
