//! Finds the sound records of a chunk that is unfinished, cut short or damaged.

use std::ops::Range;

use itertools::Itertools;

use super::header::{HEADER_BYTES, Header};
use super::layout::ChunkSpan;
use super::reader::Reader;
use super::records::{CHECKPOINT_ID, METADATA_ID, walk};
use super::schema::Schema;
use crate::model::Unit;

/// Each metadata record is complete, so if the newest few are damaged the rest are hardly better.
const METADATA_TRIED: usize = 4;
/// An event that is later than this after its chunk's last flush is taken to be damaged.
const LONGEST_TAIL_NS: i64 = 24 * 3_600_000_000_000;

#[derive(Default)]
pub struct Salvage {
    pub stretches: Vec<Range<usize>>,
    metadata_offsets: Vec<usize>,
}

impl Salvage {
    /// Damage can pass for records a while, so a stretch counts only if its records lead exactly to
    /// one that the header vouches for. The exception is the end of a chunk that merely stops.
    pub fn of(bytes: &[u8], place: &ChunkSpan) -> Self {
        let mut salvage = Self::default();
        let bounds = [HEADER_BYTES, bytes.len()].into_iter().chain(landmarks(bytes, &place.header));
        for (start, end) in bounds.sorted().dedup().tuple_windows() {
            let (mut reached, mut metadata) = (start, Vec::new());
            let walked = walk(bytes, start..end, |type_id, record| {
                metadata.extend((type_id == METADATA_ID).then_some(record.start));
                reached = record.end;
            });
            if walked.is_ok() || (end == bytes.len() && !place.is_whole()) {
                salvage.stretches.push(start..reached);
                salvage.metadata_offsets.extend(metadata);
            }
        }
        salvage
    }

    pub fn bytes(&self) -> usize {
        self.stretches.iter().map(Range::len).sum()
    }

    /// The offsets of metadata records, newest first.
    pub fn metadata(&self) -> impl Iterator<Item = usize> {
        self.metadata_offsets.iter().rev().take(METADATA_TRIED).copied()
    }

    /// An unfinished chunk has events from after its header was last written.
    pub fn duration_ns(&self, bytes: &[u8], header: &Header, schema: &Schema) -> i64 {
        let (mut duration, clock) = (header.duration_ns, header.clock());
        let latest = header.duration_ns.saturating_add(LONGEST_TAIL_NS);
        let time = |type_id, offset| {
            let ty =
                &schema.types[schema.slot_of_id(type_id).filter(|_| type_id > CHECKPOINT_ID)?];
            let start = ty.fields.first().filter(|field| field.unit == Unit::Instant)?;
            let instant = start.integer(&mut Reader::record(bytes, offset).ok()?.1, clock).ok()?;
            Some(instant.saturating_sub(header.start_ns)).filter(|&time| time < latest)
        };
        for stretch in self.stretches.iter().filter(|_| !header.is_finished) {
            let _ = walk(bytes, stretch.clone(), |type_id, record| {
                duration = duration.max(time(type_id, record.start).map_or(0, |time| time + 1));
            });
        }
        duration
    }
}

/// Where the metadata and the chain of checkpoints start and end.
fn landmarks(bytes: &[u8], header: &Header) -> impl Iterator<Item = usize> {
    let record = |offset: usize, wanted| {
        let (type_id, payload) = Reader::record(bytes, offset).ok()?;
        (offset >= HEADER_BYTES && type_id == wanted).then_some((offset, payload))
    };
    let previous = move |&(offset, mut payload): &(usize, Reader)| {
        payload.skip_vars(2).ok()?;
        let distance = payload.var().ok()? as isize;
        record(offset.checked_add_signed(distance).filter(|_| distance < 0)?, CHECKPOINT_ID)
    };
    std::iter::successors(record(header.checkpoint_offset, CHECKPOINT_ID), previous)
        .chain(record(header.metadata_offset, METADATA_ID))
        .flat_map(|(offset, payload)| [offset, payload.end()])
}
