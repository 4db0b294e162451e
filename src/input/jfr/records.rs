//! Where the events of one chunk are.

use std::ops::Range;
use std::sync::OnceLock;

use super::damage::Decoded;
use super::reader::Reader;
use super::schema::{Schema, Slot};

pub const METADATA_ID: u64 = 0;
pub const CHECKPOINT_ID: u64 = 1;
const READ_AHEAD_BYTES: usize = 2 << 10;
/// A type with more than one event in this many bytes is dense. Noting the offsets of those would
/// double the time to open a file, so that waits until one of them is wanted.
const DENSE_SPACING: usize = 1024;

#[derive(Default, Clone)]
pub struct EventOffsets {
    pub count: usize,
    most_offsets: usize,
    /// This lists every event, unless the type is dense and was not expected.
    pub offsets: Vec<u32>,
}

pub struct Records {
    /// The runs of sound records. A whole chunk has one.
    pub stretches: Vec<Range<usize>>,
    /// The events of each type, indexed by slot.
    pub events: Vec<EventOffsets>,
    pub longest_event: usize,
    dense_offsets: OnceLock<Vec<Vec<u32>>>,
}

impl Records {
    /// Indexes the events, and also returns the offsets of the checkpoints.
    pub fn index(
        bytes: &[u8],
        stretches: Vec<Range<usize>>,
        schema: &Schema,
        expected: &[&str],
    ) -> Decoded<(Self, Vec<usize>)> {
        let most_offsets = most_sparse_events(bytes.len());
        let mut events =
            vec![EventOffsets { most_offsets, ..EventOffsets::default() }; schema.types.len()];
        let (mut checkpoints, mut longest_event) = (Vec::new(), 0);
        for slot in expected.iter().filter_map(|name| schema.slot_of_name(name)) {
            events[slot].most_offsets = usize::MAX;
        }
        for stretch in &stretches {
            walk(bytes, stretch.clone(), |type_id, record| match type_id {
                METADATA_ID => {}
                CHECKPOINT_ID => checkpoints.push(record.start),
                _ => {
                    let Some(slot) = schema.slot_of_id(type_id) else { return };
                    let events = &mut events[slot];
                    events.count += 1;
                    if events.count <= events.most_offsets {
                        events.offsets.push(record.start as u32);
                        longest_event = longest_event.max(record.len());
                    }
                }
            })?;
        }
        for events in &mut events {
            if events.offsets.len() < events.count {
                events.offsets.clear();
            }
            events.offsets.shrink_to_fit();
        }
        Ok((Self { stretches, events, longest_event, dense_offsets: OnceLock::new() }, checkpoints))
    }

    /// A type's offsets in file order. A dense type's are known only after [`Self::locate`].
    pub fn offsets(&self, slot: Slot) -> &[u32] {
        match self.dense_offsets.get() {
            Some(dense) if self.lacks_offsets(slot) => &dense[slot],
            _ => &self.events[slot].offsets,
        }
    }

    /// Finds the events of all dense types, if any of the `wanted` ones is among them.
    pub fn locate(
        &self,
        mut wanted: impl Iterator<Item = Slot>,
        bytes: &[u8],
        schema: &Schema,
    ) -> Decoded<()> {
        if self.dense_offsets.get().is_some() || !wanted.any(|slot| self.lacks_offsets(slot)) {
            return Ok(());
        }
        let room = |slot| if self.lacks_offsets(slot) { self.events[slot].count } else { 0 };
        let mut offsets: Vec<_> =
            (0..self.events.len()).map(room).map(Vec::with_capacity).collect();
        for stretch in &self.stretches {
            walk(bytes, stretch.clone(), |type_id, record| {
                if let Some(slot) = schema.slot_of_id(type_id)
                    && type_id > CHECKPOINT_ID
                    && offsets[slot].capacity() > 0
                {
                    offsets[slot].push(record.start as u32);
                }
            })?;
        }
        let _ = self.dense_offsets.set(offsets);
        Ok(())
    }

    fn lacks_offsets(&self, slot: Slot) -> bool {
        self.events[slot].offsets.len() < self.events[slot].count
    }
}

pub fn most_sparse_events(chunk_bytes: usize) -> usize {
    (chunk_bytes / DENSE_SPACING).max(4096)
}

/// Visits every record in a stretch of a chunk, with its type id and extent.
#[inline(always)]
pub fn walk(
    bytes: &[u8],
    within: Range<usize>,
    mut visit: impl FnMut(u64, Range<usize>),
) -> Decoded<()> {
    let (bytes, mut offset, mut ahead) = (&bytes[..within.end], within.start, 0);
    while offset < bytes.len() {
        // Each record says where the next is, so cache misses would otherwise come one at a time.
        ahead ^= bytes.get(offset + READ_AHEAD_BYTES).unwrap_or(&0);
        let (type_id, payload) = Reader::record(bytes, offset)?;
        visit(type_id, offset..payload.end());
        offset = payload.end();
    }
    std::hint::black_box(ahead);
    Ok(())
}
