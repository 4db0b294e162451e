//! The index of one chunk: its types, and where its events and constants are.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::constants::Constants;
use super::file::Bytes;
use super::header::HEADER_BYTES;
use super::reader::Reader;
use super::schema::{Schema, Slot, Type};
use super::{Damage, Decoded, File, Header, metadata};
use crate::{Error, Result};

const METADATA_ID: u64 = 0;
const CHECKPOINT_ID: u64 = 1;
const READ_AHEAD_BYTES: usize = 16 << 10;
/// A type with more than one event in this many bytes is dense. Noting the offsets of those would
/// double the time to open a file, so that waits until one of them is wanted.
const DENSE_SPACING: usize = 1024;

/// Shares the schemas of chunks whose metadata is identical.
#[derive(Default)]
pub struct SchemaCache(Mutex<HashMap<Box<[u8]>, Arc<Schema>>>);

impl SchemaCache {
    fn get(&self, chunk: &[u8], offset: usize) -> Decoded<Arc<Schema>> {
        let (type_id, mut reader) = Reader::record(chunk, offset)?;
        if type_id != METADATA_ID {
            return Err(Damage("the metadata is not where the header says"));
        }
        // Start, duration and an id, none of which says anything about the content.
        reader.skip_vars(3)?;
        if let Some(schema) = self.0.lock().get(reader.rest()) {
            return Ok(schema.clone());
        }
        let schema = Arc::new(metadata::parse(reader.rest())?);
        Ok(self.0.lock().entry(reader.rest().into()).or_insert(schema).clone())
    }
}

#[derive(Default, Clone)]
struct Events {
    count: usize,
    is_expected: bool,
    /// Of all the events, unless the type is dense and was not expected.
    offsets: Vec<u32>,
}

pub struct Chunk {
    pub header: Header,
    file: Arc<File>,
    span: Range<usize>,
    pub(super) schema: Arc<Schema>,
    pub(super) constants: Constants,
    events: Vec<Events>,
    longest_event: usize,
    dense_offsets: OnceLock<Vec<Vec<u32>>>,
    /// What was wrong with the first event that could not be decoded.
    pub(super) damage: OnceLock<Damage>,
}

impl Chunk {
    /// Events of the `expected` types are located now, however dense they are.
    /// `buffer` is scratch space that is worth reusing between chunks.
    pub fn index(
        file: &Arc<File>,
        (span, header): (Range<usize>, Header),
        schemas: &SchemaCache,
        expected: &[&str],
        buffer: &mut Vec<u8>,
    ) -> Result<Self> {
        let bytes = file.read(span.clone(), buffer)?;
        let damaged = |damage| damaged(file, &span, damage);
        let schema = schemas.get(bytes, header.metadata_offset).map_err(damaged)?;
        let mut events = vec![Events::default(); schema.types.len()];
        let (mut checkpoints, mut longest_event) = (Vec::new(), 0);
        let most_offsets = most_sparse_events(bytes.len());
        for slot in expected.iter().filter_map(|name| schema.slot_of_name(name)) {
            events[slot].is_expected = true;
        }
        walk(bytes, |type_id, record| match type_id {
            METADATA_ID => {}
            CHECKPOINT_ID => checkpoints.push(record.start),
            _ => {
                let Some(slot) = schema.slot_of_id(type_id) else { return };
                let events = &mut events[slot];
                events.count += 1;
                if events.count <= most_offsets || events.is_expected {
                    events.offsets.push(record.start as u32);
                    longest_event = longest_event.max(record.len());
                }
            }
        })
        .map_err(damaged)?;
        for events in &mut events {
            if events.offsets.len() < events.count {
                events.offsets.clear();
            }
            events.offsets.shrink_to_fit();
        }
        let constants = Constants::index(bytes, &schema, &checkpoints).map_err(damaged)?;
        let (file, dense_offsets) = (file.clone(), OnceLock::new());
        Ok(Self {
            header,
            file,
            span,
            schema,
            constants,
            events,
            longest_event,
            dense_offsets,
            damage: OnceLock::new(),
        })
    }

    /// The event types that the metadata declares, with how many events each has here.
    pub fn event_counts(&self) -> impl Iterator<Item = (&Arc<str>, usize)> {
        let types = self.schema.types.iter().zip(&self.events);
        types.filter(|(ty, _)| ty.is_event).map(|(ty, events)| (&ty.name, events.count))
    }

    /// Whether another chunk is known to declare exactly the same types.
    pub fn shares_types_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.schema, &other.schema)
    }

    pub fn label_and_categories(&self, type_name: &str) -> (Option<&str>, &[String]) {
        self.type_named(type_name).map_or((None, &[]), |ty| (ty.label.as_deref(), &ty.categories))
    }

    /// The type that a `jdk.ActiveSetting` of this chunk refers to.
    pub fn name_of_type_id(&self, id: i64) -> Option<&Arc<str>> {
        Some(&self.schema.types[self.schema.slot_of_id(id as u64)?].name)
    }

    /// Whether async-profiler wrote it. It gives some of the JDK's names other meanings.
    pub fn is_from_profiler(&self) -> bool {
        self.schema.is_from_profiler
    }

    /// About damaged events, if any have been met so far.
    pub fn warning(&self) -> Option<String> {
        let (path, damage) = (self.file.path().display(), self.damage.get()?);
        Some(format!(
            "{path} has damaged events in the chunk at byte {}: {damage}. Their values are left out.",
            self.span.start
        ))
    }

    /// Makes the events of the named types readable, with their constants.
    pub fn load(&self, type_names: &[&str], with_stacks: bool) -> Result<Loaded<'_>> {
        let slots = || type_names.iter().filter_map(|name| self.schema.slot_of_name(name));
        let is_dense =
            slots().any(|slot| self.events[slot].count > most_sparse_events(self.span.len()));
        let bytes = self.file.read_parts(self.span.clone(), || {
            if is_dense {
                return std::iter::once(0..self.span.len()).collect();
            }
            let stacks = self.schema.slot_of_name("jdk.types.StackTrace");
            let pools = self.constants.pools();
            let pools = pools.filter(|&(slot, _)| with_stacks || Some(slot) != stacks);
            let offsets = slots().flat_map(|slot| &self.events[slot].offsets);
            let events = offsets.map(|&at| at as usize..at as usize + self.longest_event);
            pools.flat_map(|(_, pool)| pool.spans.iter().cloned()).chain(events).collect()
        })?;
        if slots().any(|slot| self.lacks_offsets(slot)) && self.dense_offsets.get().is_none() {
            let offsets = self.find_dense_offsets(&bytes).map_err(|damage| self.damaged(damage))?;
            let _ = self.dense_offsets.set(offsets);
        }
        Ok(Loaded { chunk: self, bytes })
    }

    pub(super) fn type_named(&self, name: &str) -> Option<&Type> {
        Some(&self.schema.types[self.schema.slot_of_name(name)?])
    }

    pub(super) fn damaged(&self, damage: Damage) -> Error {
        damaged(&self.file, &self.span, damage)
    }

    fn lacks_offsets(&self, slot: Slot) -> bool {
        self.events[slot].offsets.len() < self.events[slot].count
    }

    fn find_dense_offsets(&self, bytes: &[u8]) -> Decoded<Vec<Vec<u32>>> {
        let room = |slot| if self.lacks_offsets(slot) { self.events[slot].count } else { 0 };
        let mut offsets: Vec<_> =
            (0..self.events.len()).map(room).map(Vec::with_capacity).collect();
        walk(bytes, |type_id, record| {
            if let Some(slot) = self.schema.slot_of_id(type_id)
                && type_id > CHECKPOINT_ID
                && offsets[slot].capacity() > 0
            {
                offsets[slot].push(record.start as u32);
            }
        })?;
        Ok(offsets)
    }
}

/// A chunk with the bytes of some event types at hand.
pub struct Loaded<'a> {
    pub(super) chunk: &'a Chunk,
    pub(super) bytes: Bytes<'a>,
}

impl Loaded<'_> {
    /// The type and the offsets of its events, in file order.
    pub(super) fn events(&self, type_name: &str, rows: Range<usize>) -> Decoded<(&Type, &[u32])> {
        let gone = Damage("its events have changed since it was opened");
        let slot = self.chunk.schema.slot_of_name(type_name).ok_or(gone)?;
        let offsets = match self.chunk.dense_offsets.get() {
            Some(dense) if self.chunk.lacks_offsets(slot) => &dense[slot],
            _ => &self.chunk.events[slot].offsets,
        };
        Ok((&self.chunk.schema.types[slot], offsets.get(rows).ok_or(gone)?))
    }
}

fn most_sparse_events(chunk_bytes: usize) -> usize {
    (chunk_bytes / DENSE_SPACING).max(4096)
}

fn damaged(file: &File, span: &Range<usize>, damage: Damage) -> Error {
    file.unreadable(format!("the chunk at byte {} is damaged: {damage}", span.start))
}

/// Visits every record of a chunk, with its type id and extent.
#[inline(always)]
fn walk(bytes: &[u8], mut visit: impl FnMut(u64, Range<usize>)) -> Decoded<()> {
    let mut offset = HEADER_BYTES;
    while offset < bytes.len() {
        // Each record says where the next is, so cache misses would come one at a time. Touching a
        // stretch first overlaps them.
        let stretch = &bytes[offset..bytes.len().min(offset + READ_AHEAD_BYTES)];
        std::hint::black_box(stretch.iter().step_by(64).fold(0, |a, b| a ^ b));
        let end = offset + stretch.len();
        while offset < end {
            let (type_id, payload) = Reader::record(bytes, offset)?;
            visit(type_id, offset..payload.end());
            offset = payload.end();
        }
    }
    Ok(())
}
