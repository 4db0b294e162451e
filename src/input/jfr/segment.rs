//! A chunk, as the store sees it.

use std::ops::Range;
use std::sync::Arc;

use super::chunk::{Chunk, LoadedChunk};
use super::reader::Reader;
use super::symbols::SymbolReader;
use super::value::ValueReader;
use crate::Result;
use crate::input::{
    BlockColumns, FieldInfo, Interning, RecordReader, RecordedThread, Segment, SegmentReader,
    TypeInfo,
};
use crate::model::TimeRange;

impl Segment for Chunk {
    fn span(&self) -> TimeRange {
        TimeRange { start: self.header.start_ns, end: self.header.end_ns() }
    }

    fn event_counts(&self) -> Box<dyn Iterator<Item = (&Arc<str>, usize)> + '_> {
        let types = self.schema.types.iter().zip(&self.records.events);
        Box::new(types.filter(|(ty, _)| ty.is_event).map(|(ty, events)| (&ty.name, events.count)))
    }

    fn describe(&self, type_name: &str) -> TypeInfo {
        let Some(ty) = self.type_named(type_name) else { return TypeInfo::default() };
        TypeInfo {
            label: ty.label.clone(),
            categories: ty.categories.clone(),
            fields: self.fields(type_name),
            recorded_fields: ty.fields.iter().map(|field| field.name.to_string()).collect(),
        }
    }

    fn load(&self, type_names: &[&str], with_stacks: bool) -> Result<Box<dyn SegmentReader + '_>> {
        Ok(Box::new(self.read(type_names, with_stacks)?))
    }

    fn lasting_id(&self) -> Option<[i64; 3]> {
        self.loss().is_none().then(|| self.header.identity())
    }

    fn clock_origin_ns(&self) -> i64 {
        self.header.clock_origin_ns()
    }

    fn types_id(&self) -> usize {
        Arc::as_ptr(&self.schema).addr()
    }

    fn is_from_profiler(&self) -> bool {
        self.schema.is_from_profiler
    }

    fn name_of_type_id(&self, id: i64) -> Option<&Arc<str>> {
        Some(&self.schema.types[self.schema.slot_of_id(id as u64)?].name)
    }

    fn warning(&self) -> Option<String> {
        let (path, damage) = (crate::model::error::file_name(self.file.path()), self.damage.get()?);
        Some(format!(
            "{path} has damaged events in the chunk at byte {}: {damage}. Their values are left out.",
            self.span.start
        ))
    }

    fn check_unchanged(&self) -> Result<()> {
        self.file.check_mapping()
    }
}

impl SegmentReader for LoadedChunk<'_> {
    fn columns<'a>(
        &'a self,
        type_name: &'a str,
        blocks: Vec<Range<usize>>,
        wanted: &'a [&FieldInfo],
        origin_ns: i64,
        interning: &'a dyn Interning,
    ) -> Box<dyn Iterator<Item = BlockColumns> + 'a> {
        let mut symbols = SymbolReader::new(self, interning);
        Box::new(
            blocks
                .into_iter()
                .map(move |rows| self.block(type_name, rows, wanted, origin_ns, &mut symbols)),
        )
    }

    fn records(&self, stack_depth: usize) -> RecordReader<'_> {
        let mut reader = ValueReader::new(self, stack_depth);
        Box::new(move |type_name, row| reader.event(type_name, row))
    }

    /// The constants that an event refers to do not count, and a damaged event has size zero.
    fn sizes(&self, type_name: &str, rows: Range<usize>) -> Vec<usize> {
        let offsets = self.events(type_name, rows).map_or(&[][..], |(_, offsets)| offsets);
        let size =
            |offset| Reader::record(&self.bytes, offset).map_or(0, |(_, it)| it.end() - offset);
        offsets.iter().map(|&offset| size(offset as usize)).collect()
    }

    fn threads(&self) -> Vec<RecordedThread<'_>> {
        let Some(slot) = self.chunk.schema.slot_of_name("java.lang.Thread") else {
            return Vec::new();
        };
        let (pool, symbols) = (self.chunk.constants.pool(slot), SymbolReader::new(self, &()));
        let read = |entry| symbols.thread(slot, &mut symbols.reader_at(pool, entry)).ok();
        pool.entries().filter_map(read).collect()
    }
}
