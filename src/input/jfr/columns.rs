//! Decodes chosen fields of many events in one pass, each into a column of `i64`.

use std::ops::Range;

use super::chunk::{Chunk, LoadedChunk};
use super::constants::{ConstantPool, PoolEntry};
use super::damage::Decoded;
use super::reader::Reader;
use super::schema::{Encoding, Field, Schema, Type};
use super::symbols::SymbolReader;
use crate::input::{BlockColumns, FieldInfo, FieldKind, Interning, Segment};
use crate::model::{NULL, Unit};

/// Bounds the fields of a type once its inline structs are spread out.
const MAX_FIELDS: usize = 4096;
const READ_AHEAD: usize = 128;
/// The constants of a larger pool do not stay in a core's cache.
const SMALL_POOL_ENTRIES: usize = 4096;

/// The fields of a type in the order of their bytes, with inline structs spread out.
fn flatten<'a>(schema: &'a Schema, ty: &'a Type, prefix: &str, out: &mut Vec<(String, &'a Field)>) {
    for field in &ty.fields {
        if out.len() >= MAX_FIELDS {
            return;
        }
        let (path, inner) = (format!("{prefix}{}", field.name), &schema.types[field.slot]);
        let is_spread = field.layout == Encoding::Struct && !field.is_pooled && !field.is_array;
        if is_spread && !inner.is_simple {
            flatten(schema, inner, &format!("{path}."), out);
        } else {
            out.push((path, field));
        }
    }
}

fn kind_of(schema: &Schema, field: &Field) -> Option<FieldKind> {
    let ty = &schema.types[field.slot];
    Some(match (&*ty.name, field.layout) {
        _ if field.is_array => return None,
        ("java.lang.Thread", _) => FieldKind::Thread,
        ("jdk.types.Method", _) => FieldKind::Method,
        ("jdk.types.StackTrace", _) => FieldKind::Stack,
        (_, Encoding::Text) => FieldKind::Text,
        (_, Encoding::Struct) if ty.fields.len() == 1 || ty.field("name").is_some() => {
            FieldKind::Text
        }
        (_, Encoding::Struct) => return None,
        _ if field.is_pooled => return None,
        (_, Encoding::Boolean) => FieldKind::Boolean,
        (_, Encoding::Char) => FieldKind::Text,
        (_, Encoding::Float | Encoding::Double) => FieldKind::Float(field.unit),
        _ => FieldKind::Integer(field.unit),
    })
}

impl Chunk {
    pub fn fields(&self, type_name: &str) -> Vec<FieldInfo> {
        let mut fields = Vec::new();
        if let Some(ty) = self.type_named(type_name) {
            flatten(&self.schema, ty, "", &mut fields);
        }
        let describe = |(name, field): (String, &Field)| {
            let label = field.label.clone().unwrap_or_else(|| name.clone());
            Some(FieldInfo {
                kind: kind_of(&self.schema, field)?,
                label,
                name,
                is_unsigned: field.is_unsigned,
            })
        };
        // Analyses take the values of these fields for ids and times without looking further.
        let is_as_expected = |field: &FieldInfo| match &*field.name {
            "stackTrace" => field.kind == FieldKind::Stack,
            "startTime" => field.kind == FieldKind::Integer(Unit::Instant),
            "duration" => field.kind == FieldKind::Integer(Unit::Nanoseconds),
            name => !name.is_empty(),
        };
        fields.into_iter().filter_map(describe).filter(is_as_expected).collect()
    }
}

enum FieldAction<'a> {
    Skip,
    Integer,
    Instant,
    Float,
    Double,
    /// Remembers the last key and its id, since neighbouring events mostly repeat them.
    Pooled(&'a ConstantPool, Option<(u64, i64)>),
    /// Collects entries and their rows, to read them afterwards in the order of their bytes.
    Postponed(&'a ConstantPool, Vec<(PoolEntry, u32)>),
    Inline,
}

struct FieldReader<'a> {
    field: &'a Field,
    action: FieldAction<'a>,
    values: Vec<i64>,
    column: Option<usize>,
}

impl LoadedChunk<'_> {
    pub(super) fn block<'a>(
        &'a self,
        type_name: &str,
        rows: Range<usize>,
        wanted: &[&FieldInfo],
        origin_ns: i64,
        symbols: &mut SymbolReader<'a, dyn Interning + 'a>,
    ) -> BlockColumns {
        let (ty, offsets) = self.events(type_name, rows).map_err(|it| self.chunk.damaged(it))?;
        let mut steps = self.plan(ty, wanted, offsets.len());
        self.run(&mut steps, offsets, origin_ns, symbols);
        let mut columns = vec![None; wanted.len()];
        for step in steps {
            if let Some(column) = step.column {
                columns[column] = Some(step.values);
            }
        }
        self.chunk.check_unchanged().map(|()| columns)
    }

    fn plan<'a>(
        &'a self,
        ty: &'a Type,
        wanted: &[&FieldInfo],
        rows: usize,
    ) -> Vec<FieldReader<'a>> {
        let schema = &self.chunk.schema;
        let mut fields = Vec::new();
        flatten(schema, ty, "", &mut fields);
        let step = |(name, field): (String, &'a Field)| {
            let (kind, pool) = (kind_of(schema, field), self.chunk.constants.pool(field.slot));
            let column =
                wanted.iter().position(|want| want.name == name && Some(want.kind) == kind);
            let action = match column.and(kind) {
                None => FieldAction::Skip,
                Some(FieldKind::Integer(Unit::Instant)) => FieldAction::Instant,
                Some(FieldKind::Integer(_) | FieldKind::Boolean) => FieldAction::Integer,
                Some(FieldKind::Float(_)) if field.layout == Encoding::Float => FieldAction::Float,
                Some(FieldKind::Float(_)) => FieldAction::Double,
                Some(FieldKind::Stack) if field.is_pooled && pool.len() > SMALL_POOL_ENTRIES => {
                    FieldAction::Postponed(pool, Vec::with_capacity(rows))
                }
                _ if field.is_pooled => FieldAction::Pooled(pool, None),
                _ => FieldAction::Inline,
            };
            FieldReader {
                field,
                action,
                column,
                values: Vec::with_capacity(column.map_or(0, |_| rows)),
            }
        };
        let mut steps: Vec<_> = fields.into_iter().map(step).collect();
        while steps.pop_if(|step| step.column.is_none()).is_some() {}
        steps
    }

    fn run<'a>(
        &'a self,
        steps: &mut [FieldReader],
        offsets: &[u32],
        origin_ns: i64,
        symbols: &mut SymbolReader<'a, dyn Interning + 'a>,
    ) {
        let (bytes, schema, clock) = (&*self.bytes, &*self.chunk.schema, self.chunk.header.clock());
        let id = |id: Option<u32>| id.map_or(NULL, i64::from);
        // A damaged constant does not take the rest of its events with it.
        let constant =
            |found: Decoded<_>| id(found.map_err(|it| self.chunk.damage.set(it)).ok().flatten());
        let mut read = |steps: &mut [FieldReader], offset: u32| -> Decoded<()> {
            let (_, mut reader) = Reader::record(bytes, offset as usize)?;
            for FieldReader { field, action, values, .. } in steps.iter_mut() {
                values.push(match action {
                    FieldAction::Skip => {
                        schema.skip_field(field, &mut reader)?;
                        continue;
                    }
                    FieldAction::Integer => field.integer(&mut reader, clock)?,
                    FieldAction::Instant => match field.integer(&mut reader, clock)? {
                        NULL => NULL,
                        instant => instant.saturating_sub(origin_ns),
                    },
                    FieldAction::Float => float_bits(f32::from_be_bytes(reader.array()?).into()),
                    FieldAction::Double => float_bits(f64::from_be_bytes(reader.array()?)),
                    FieldAction::Pooled(pool, last) => match (reader.var()?, *last) {
                        (key, Some((last_key, id))) if key == last_key => id,
                        (key, _) => {
                            last.insert((key, constant(symbols.pooled(pool, field.slot, key)))).1
                        }
                    },
                    FieldAction::Postponed(pool, entries) => {
                        entries.extend(pool.get(reader.var()?).map(|it| (it, values.len() as u32)));
                        NULL
                    }
                    FieldAction::Inline => id(symbols.inline(field.slot, &mut reader)?),
                });
            }
            Ok(())
        };
        for (row, &offset) in offsets.iter().enumerate() {
            // Events of one type lie far apart. Touching many at once overlaps the cache misses.
            if row % READ_AHEAD == 0 {
                let ahead = offsets[row..].iter().take(READ_AHEAD);
                let touch = |&at: &u32| {
                    bytes
                        .get(at as usize)
                        .zip(bytes.get(at as usize + 24))
                        .map_or(0, |(a, b)| a ^ b)
                };
                std::hint::black_box(ahead.map(touch).fold(0, |a, b| a ^ b));
            }
            if let Err(damage) = read(steps, offset) {
                let _ = self.chunk.damage.set(damage);
                for step in steps.iter_mut().filter(|step| step.column.is_some()) {
                    step.values.truncate(row);
                    step.values.push(NULL);
                    if let FieldAction::Postponed(_, entries) = &mut step.action {
                        entries.pop_if(|entry| entry.1 as usize == row);
                    }
                }
            }
        }
        for FieldReader { field, action, values, .. } in steps {
            let FieldAction::Postponed(pool, entries) = action else { continue };
            entries.sort_unstable_by_key(|entry| entry.0);
            for &(entry, row) in &*entries {
                values[row as usize] = constant(symbols.entry(pool, field.slot, entry));
            }
        }
    }
}

/// The JDK's own printer shows NaN and negative infinity as "N/A".
pub(super) fn is_available(value: f64) -> bool {
    value > f64::NEG_INFINITY
}

fn float_bits(value: f64) -> i64 {
    // Adding zero turns -0.0, whose bits are those of NULL, into 0.0.
    if !is_available(value) { NULL } else { (value + 0.0).to_bits() as i64 }
}
