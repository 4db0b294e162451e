//! The index of one chunk: its types, and where its events and constants are.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::constants::Constants;
use super::damage::{Damage, Decoded};
use super::file::{Bytes, File};
use super::header::{HEADER_BYTES, Header};
use super::layout::ChunkSpan;
use super::reader::Reader;
use super::records::{METADATA_ID, Records, most_sparse_events};
use super::salvage::Salvage;
use super::schema::{Schema, Type};
use super::{metadata, quirks};
use crate::input::Segment;
use crate::{Error, Result};

/// Shares the schemas of chunks whose metadata is identical.
#[derive(Default)]
pub struct SchemaCache(Mutex<HashMap<Box<[u8]>, Arc<Schema>>>);

impl SchemaCache {
    fn get(&self, chunk: &[u8], offset: usize) -> Decoded<Arc<Schema>> {
        let (type_id, mut reader) = Reader::record(chunk, offset)?;
        if type_id != METADATA_ID {
            return Err(Damage("the metadata is not where the header says"));
        }
        // Skip the start, duration and id, which say nothing about the content.
        reader.skip_vars(3)?;
        if let Some(schema) = self.0.lock().get(reader.rest()) {
            return Ok(schema.clone());
        }
        let schema = Arc::new(metadata::parse(reader.rest())?);
        Ok(self.0.lock().entry(reader.rest().into()).or_insert(schema).clone())
    }
}

#[derive(Clone)]
pub struct Chunk {
    pub header: Header,
    pub(super) file: Arc<File>,
    pub(super) span: Range<usize>,
    pub(crate) schema: Arc<Schema>,
    pub(crate) constants: Constants,
    pub(super) records: Arc<Records>,
    loss: Option<String>,
    /// What was wrong with the first event that could not be decoded.
    pub(crate) damage: OnceLock<Damage>,
}

impl Chunk {
    /// Events of the `expected` types are located now, however dense they are.
    pub fn index(place: &ChunkSpan, schemas: &SchemaCache, expected: &[&str]) -> Result<Self> {
        let whole = || std::iter::once(0..place.span.len()).collect();
        let bytes = &*place.file.read_parts(place.span.clone(), whole)?;
        let index = |schema: Arc<Schema>, stretches| {
            let expected = [expected, &[quirks::COLLECTION]].concat();
            let (records, checkpoints) = Records::index(bytes, stretches, &schema, &expected)?;
            let schema = quirks::mended(schema, &records, bytes);
            let mut constants = Constants::default();
            let add = |&offset: &usize| constants.add(bytes, &schema, offset).err();
            let damage = checkpoints.iter().filter_map(add).last();
            let chunk = Self {
                header: place.header.clone(),
                file: place.file.clone(),
                span: place.span.clone(),
                records: records.into(),
                loss: damage.map(|damage| place.loss_of_constants(damage)),
                damage: OnceLock::new(),
                schema,
                constants,
            };
            Ok(chunk)
        };
        let as_stated = place.is_whole().then(|| {
            let all = Vec::from_iter(Some(HEADER_BYTES..bytes.len()));
            index(schemas.get(bytes, place.header.metadata_offset)?, all)
        });
        let salvaged = |damage| {
            let salvage = Salvage::of(bytes, place);
            let schema = salvage.metadata().find_map(|offset| schemas.get(bytes, offset).ok());
            let schema = schema.ok_or_else(|| place.total_loss(damage))?;
            let duration_ns = salvage.duration_ns(bytes, &place.header, &schema);
            let loss = Some(place.partial_loss(damage, salvage.bytes()));
            let chunk: Decoded<Self> = index(schema, salvage.stretches);
            let chunk = chunk.ok().filter(|chunk| chunk.event_counts().any(|(_, count)| count > 0));
            let chunk = chunk.ok_or_else(|| place.total_loss(damage))?;
            Ok(Self { loss, header: Header { duration_ns, ..chunk.header }, ..chunk })
        };
        let chunk = match as_stated {
            Some(Ok(chunk)) => Ok(chunk),
            failed => salvaged(failed.and_then(Decoded::err)),
        };
        place.file.check_mapping()?;
        chunk.map_err(|loss: String| place.file.unreadable(loss))
    }

    /// A copy for another snapshot, if `place` holds this very chunk. It shares the index.
    pub fn found_again(&self, place: &ChunkSpan) -> Option<Self> {
        let is_same = self.loss.is_none() && place.is_whole() && place.header == self.header;
        is_same.then(|| Self { file: place.file.clone(), span: place.span.clone(), ..self.clone() })
    }

    /// Ranks copies of one chunk: the one with the greater worth has more to show.
    pub fn worth(&self) -> (usize, bool) {
        (self.records.stretches.iter().map(Range::len).sum(), self.loss.is_none())
    }

    /// Says what the chunk lacks, if it is unfinished, cut short or damaged.
    pub fn loss(&self) -> Option<Error> {
        self.loss.as_ref().map(|loss| self.file.unreadable(loss))
    }

    /// Makes the events of the named types readable, with their constants.
    pub fn read(&self, type_names: &[&str], with_stacks: bool) -> Result<LoadedChunk<'_>> {
        let slots = || type_names.iter().filter_map(|name| self.schema.slot_of_name(name));
        let is_dense = slots()
            .any(|slot| self.records.events[slot].count > most_sparse_events(self.span.len()));
        let bytes = self.file.read_parts(self.span.clone(), || {
            if is_dense {
                return std::iter::once(0..self.span.len()).collect();
            }
            let stacks = self.schema.slot_of_name("jdk.types.StackTrace");
            let pools = self.constants.pools();
            let pools = pools.filter(|&(slot, _)| with_stacks || Some(slot) != stacks);
            let offsets = slots().flat_map(|slot| &self.records.events[slot].offsets);
            let events = offsets.map(|&at| at as usize..at as usize + self.records.longest_event);
            pools.flat_map(|(_, pool)| pool.spans.iter().cloned()).chain(events).collect()
        })?;
        let located = self.records.locate(slots(), &bytes, &self.schema);
        located.map_err(|damage| self.damaged(damage))?;
        Ok(LoadedChunk { chunk: self, bytes })
    }

    pub(crate) fn type_named(&self, name: &str) -> Option<&Type> {
        Some(&self.schema.types[self.schema.slot_of_name(name)?])
    }

    pub(crate) fn damaged(&self, damage: Damage) -> Error {
        let cause = format!("the chunk at byte {} is damaged: {damage}", self.span.start);
        self.check_unchanged().err().unwrap_or_else(|| self.file.unreadable(cause))
    }
}

/// A chunk with the bytes of some event types at hand.
pub struct LoadedChunk<'a> {
    pub(crate) chunk: &'a Chunk,
    pub(crate) bytes: Bytes<'a>,
}

impl LoadedChunk<'_> {
    /// The type and the offsets of its events, in file order.
    pub(crate) fn events(&self, type_name: &str, rows: Range<usize>) -> Decoded<(&Type, &[u32])> {
        let gone = Damage("its events have changed since it was opened");
        let slot = self.chunk.schema.slot_of_name(type_name).ok_or(gone)?;
        Ok((
            &self.chunk.schema.types[slot],
            self.chunk.records.offsets(slot).get(rows).ok_or(gone)?,
        ))
    }
}
