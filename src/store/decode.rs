//! Decodes a recording's events on first use: as columns, or one by one as whole records.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::symbols::JvmSymbols;
use super::{
    Access, Block, Column, Columns, DURATION, EventType, FieldInfo, Kind, Record, RecordedMethodId,
    Recording, STACK, START, StackId,
};
use crate::format::{Loaded, ValueReader};
use crate::{Result, Task};

/// Checking that a file is unchanged takes a system call.
const EVENTS_PER_CHECK: usize = 64;

impl Recording {
    /// The named fields of all events of a type. Those not yet cached are decoded in one pass.
    /// A field that the type lacks is null throughout.
    pub fn columns(
        &self,
        ty: &EventType,
        fields: &[&str],
        task: &Task,
    ) -> Result<Vec<Arc<Columns>>> {
        if let Some(all) =
            fields.iter().map(|field| self.cache.get(column_key(ty, field))).collect()
        {
            return Ok(all);
        }
        let _decoding = ty.decoding.lock();
        if self.access == Access::Lasting && fields.contains(&DURATION) {
            // A window goes on to ask for these, and they cost far less in the same pass.
            let usual = [START, STACK, ty.thread_column()];
            let mut columns = self.cached_or_decoded(ty, &[fields, &usual].concat(), task)?;
            columns.truncate(fields.len());
            return Ok(columns);
        }
        self.cached_or_decoded(ty, fields, task)
    }

    /// The named fields of only some events, in order of their chunks. Nothing is cached.
    pub fn columns_of_blocks(
        &self,
        ty: &EventType,
        blocks: Vec<Block>,
        fields: &[&str],
        task: &Task,
    ) -> Result<Vec<Arc<Columns>>> {
        let (name, all_fields) = (ty.name.clone(), ty.fields.clone());
        let part = EventType { name, fields: all_fields, blocks, ..EventType::default() };
        let known = fields.iter().unique().filter_map(|name| part.field(name)).collect();
        let decoded = self.decode(&part, known, task)?.into_iter();
        let decoded: HashMap<_, _> = decoded.map(|(name, it)| (name, Arc::new(it))).collect();
        let nulls = Arc::new(nulls(&part));
        Ok(fields.iter().map(|name| decoded.get(name).unwrap_or(&nulls).clone()).collect())
    }

    /// The bytes that the kept events of each block take in the file. The blocks are of one chunk.
    pub fn bytes_of_events(&self, blocks: &[(&str, &Block, Vec<bool>)]) -> Result<Vec<usize>> {
        let Some((_, first, _)) = blocks.first() else { return Ok(Vec::new()) };
        let types = blocks.iter().map(|&(type_name, ..)| type_name).unique().collect_vec();
        let loaded = self.chunks[first.chunk].load(&types, false)?;
        let bytes = blocks.iter().map(|(type_name, block, kept)| {
            let sizes = loaded.sizes(type_name, block.rows.clone()).zip(kept);
            sizes.map(|(size, &is_kept)| if is_kept { size } else { 0 }).sum()
        });
        Ok(bytes.collect())
    }

    fn cached_or_decoded(
        &self,
        ty: &EventType,
        fields: &[&str],
        task: &Task,
    ) -> Result<Vec<Arc<Columns>>> {
        let key = |field: &str| column_key(ty, field);
        let cached = fields.iter().map(|field| self.cache.get::<Columns>(key(field))).collect_vec();
        let missing = fields.iter().zip(&cached).filter(|(_, cached)| cached.is_none());
        let missing = missing.map(|(field, _)| *field).unique().filter_map(|name| ty.field(name));
        let mut decoded = self.decode(ty, missing.collect(), task)?;
        let nulls = || nulls(ty);
        let mut store = |field: &str| {
            self.cache
                .get_or_compute(key(field), || Ok(decoded.remove(field).unwrap_or_else(nulls)))
        };
        fields
            .iter()
            .zip(cached)
            .map(|(field, cached)| cached.map_or_else(|| store(field), Ok))
            .collect()
    }

    /// Calls `visit` with each of the `events` of one chunk, given by type and row.
    pub fn read_events<E: From<crate::Error>>(
        &self,
        chunk: usize,
        events: &[(&str, usize)],
        stack_depth: usize,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let types = events.iter().map(|&(type_name, _)| type_name).unique().collect_vec();
        let loaded = self.chunks[chunk].load(&types, true)?;
        let mut reader = ValueReader::new(&loaded, stack_depth);
        events.chunks(EVENTS_PER_CHECK).try_for_each(|events| {
            let records =
                events.iter().filter_map(|&(type_name, row)| reader.event(type_name, row));
            let records = records.collect_vec();
            self.chunks[chunk].check_unchanged()?;
            records.into_iter().try_for_each(&mut visit)
        })
    }

    fn decode<'a>(
        &self,
        ty: &'a EventType,
        mut fields: Vec<&'a FieldInfo>,
        task: &Task,
    ) -> Result<HashMap<&'a str, Columns>> {
        if fields.is_empty() {
            return Ok(HashMap::default());
        }
        let with_stacks = fields.iter().any(|field| field.kind == Kind::Stack);
        if with_stacks
            && let Some(method) = traced_method(ty).filter(|method| !fields.contains(method))
        {
            fields.push(method);
        }
        let by_chunk = ty.blocks.par_chunk_by(|a, b| a.chunk == b.chunk).map(|blocks| {
            task.check()?;
            let loaded = self.chunks[blocks[0].chunk].load(&[&ty.name], with_stacks)?;
            let decode =
                |block| task.check().and_then(|()| self.decode_block(&loaded, ty, block, &fields));
            blocks.par_iter().map(decode).collect::<Result<Vec<_>>>()
        });
        let mut columns = fields.iter().map(|_| Columns(Vec::new())).collect_vec();
        for block in by_chunk.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            columns.iter_mut().zip(block).for_each(|(columns, column)| columns.0.push(column));
        }
        Ok(fields.iter().map(|field| &*field.name).zip(columns).collect())
    }

    fn decode_block(
        &self,
        loaded: &Loaded,
        ty: &EventType,
        block: &Block,
        fields: &[&FieldInfo],
    ) -> Result<Vec<Column>> {
        let symbols = JvmSymbols(&self.symbols, block.jvm);
        let mut columns =
            loaded.columns(&ty.name, block.rows.clone(), fields, self.start_ns, &symbols)?;
        let position = |name: &str| fields.iter().position(|field| field.name == name);
        if let Some(method) = traced_method(ty)
            && let Some((stack, method)) = position(STACK).zip(position(&method.name))
            && let Ok([Some(stacks), Some(methods)]) = columns.get_disjoint_mut([stack, method])
        {
            self.push_methods(stacks, methods);
        }
        let narrow =
            |values: Option<_>| values.map_or_else(|| Column::nulls(block.rows.len()), Column::new);
        Ok(columns.into_iter().map(narrow).collect())
    }

    fn push_methods(&self, stacks: &mut [i64], methods: &[i64]) {
        let mut pushed = HashMap::default();
        for (stack, &method) in stacks.iter_mut().zip(methods) {
            if let Some(method) = RecordedMethodId::from_cell(method) {
                let callers = StackId::from_cell(*stack);
                let push = || self.symbols.push_frame(callers, method);
                *stack = pushed.entry((callers, method)).or_insert_with(push).0.into();
            }
        }
    }
}

fn nulls(ty: &EventType) -> Columns {
    Columns(ty.blocks.iter().map(|block| Column::nulls(block.rows.len())).collect())
}

fn column_key(ty: &EventType, field: &str) -> (Arc<str>, String) {
    (ty.name.clone(), field.to_owned())
}

/// The JVM records a traced call with its caller's stack; the method belongs on top.
fn traced_method(ty: &EventType) -> Option<&FieldInfo> {
    ty.field("method").filter(|field| &*ty.name == "jdk.MethodTrace" && field.kind == Kind::Method)
}
