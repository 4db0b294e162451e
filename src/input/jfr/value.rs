//! Decodes single events whole, with their nested constants and under their recorded names.

use std::sync::Arc;

use foldhash::HashMap;

use super::chunk::LoadedChunk;
use super::columns::is_available;
use super::damage::{Damage, Decoded};
use super::reader::{RawText, Reader};
use super::schema::{Encoding, Field, Slot};
use crate::input::{Record, Value};
use crate::model::{NULL, Unit};

/// The longest chains, from a leaked object to its GC root, nest about 400 deep.
const MAX_DEPTH: usize = 512;
/// Constants can share constants, so a small damaged file could spell out an enormous event.
const MAX_VALUES: usize = 50_000_000;

/// Reads events of one chunk, decoding each constant once.
pub struct ValueReader<'a> {
    loaded: &'a LoadedChunk<'a>,
    stack_depth: usize,
    /// Decoded constants by offset. Each is null while it is being read, which cuts cycles.
    constants: HashMap<usize, Value>,
}

impl<'a> ValueReader<'a> {
    /// Stacks keep their innermost `stack_depth` frames.
    pub fn new(loaded: &'a LoadedChunk, stack_depth: usize) -> Self {
        Self { loaded, stack_depth, constants: HashMap::default() }
    }

    /// The event of a type that stands at `row` in file order, unless it is damaged.
    pub fn event(&mut self, type_name: &str, row: usize) -> Option<Record> {
        let loaded = self.loaded;
        let mut read = || {
            let (ty, offsets) = loaded.events(type_name, row..row + 1)?;
            let (_, mut reader) = Reader::record(&loaded.bytes, offsets[0] as usize)?;
            self.record(&ty.name, &ty.fields, &mut reader, 0)
        };
        read().map_err(|damage| loaded.chunk.damage.set(damage)).ok()
    }

    fn record(
        &mut self,
        type_name: &Arc<str>,
        fields: &[Field],
        reader: &mut Reader<'a>,
        depth: usize,
    ) -> Decoded<Record> {
        let mut record = Record {
            type_name: type_name.clone(),
            fields: Vec::with_capacity(fields.len()),
            size: 1,
        };
        for field in fields {
            let is_frames = &*field.name == "frames" && &**type_name == "jdk.types.StackTrace";
            let most = if is_frames { self.stack_depth } else { usize::MAX };
            let value = self.field(field, most, reader, depth + 1)?;
            record.size = record.size.saturating_add(value.size());
            record.fields.push((field.name.clone(), value));
        }
        if record.size > MAX_VALUES {
            return Err(Damage("an event holds more than 50 million values"));
        }
        Ok(record)
    }

    fn field(
        &mut self,
        field: &Field,
        most: usize,
        reader: &mut Reader<'a>,
        depth: usize,
    ) -> Decoded<Value> {
        if !field.is_array {
            return self.element(field, reader, depth);
        }
        let count = reader.count()?;
        let items = (0..count.min(most)).map(|_| self.element(field, reader, depth));
        let items = items.collect::<Decoded<_>>()?;
        for _ in most..count {
            match field.is_pooled {
                true => reader.skip_vars(1)?,
                false => self.loaded.chunk.schema.skip_value(field.slot, reader)?,
            }
        }
        Ok(Value::List(items))
    }

    fn element(&mut self, field: &Field, reader: &mut Reader<'a>, depth: usize) -> Decoded<Value> {
        if field.is_pooled {
            self.constant(field, field.slot, reader.var()?, depth)
        } else {
            self.inline(field, reader, depth)
        }
    }

    fn constant(&mut self, field: &Field, slot: Slot, key: u64, depth: usize) -> Decoded<Value> {
        let pool = self.loaded.chunk.constants.pool(slot);
        let Some(offset) = pool.get(key).map(|entry| pool.offset(entry)) else {
            return Ok(Value::Null);
        };
        if let Some(value) = self.constants.get(&offset) {
            return Ok(value.clone());
        }
        self.constants.insert(offset, Value::Null);
        let mut reader = Reader::new(&self.loaded.bytes, offset);
        let value = self.inline(field, &mut reader, depth)?;
        self.constants.insert(offset, value.clone());
        Ok(value)
    }

    fn inline(&mut self, field: &Field, reader: &mut Reader<'a>, depth: usize) -> Decoded<Value> {
        if depth > MAX_DEPTH {
            return Err(Damage("values nest more than 512 deep"));
        }
        let chunk = self.loaded.chunk;
        let ty = &chunk.schema.types[field.slot];
        Ok(match field.layout {
            Encoding::Struct if ty.is_simple => {
                self.field(&ty.fields[0], usize::MAX, reader, depth + 1)?
            }
            Encoding::Struct => {
                Value::Record(self.record(&ty.name, &ty.fields, reader, depth)?.into())
            }
            Encoding::Text => match reader.text()? {
                RawText::Pooled(key) => self.constant(field, field.slot, key, depth + 1)?,
                text => text.inline()?.map_or(Value::Null, |text| Value::Text(text.into())),
            },
            _ => self.scalar(field, reader)?,
        })
    }

    fn scalar(&self, field: &Field, reader: &mut Reader) -> Decoded<Value> {
        Ok(match field.layout {
            Encoding::Boolean => Value::Boolean(reader.byte()? != 0),
            Encoding::Float => match f32::from_be_bytes(reader.array()?) {
                value if is_available(value.into()) => Value::Float(value, field.unit),
                _ => Value::Null,
            },
            Encoding::Double => match f64::from_be_bytes(reader.array()?) {
                value if is_available(value) => Value::Double(value, field.unit),
                _ => Value::Null,
            },
            Encoding::Char => Value::Text(String::from_utf16_lossy(&[reader.var()? as u16]).into()),
            _ => match field.integer(reader, self.loaded.chunk.header.clock())? {
                NULL if !(field.is_unsigned && field.unit == Unit::Plain) => Value::Null,
                value if field.is_unsigned && field.time_scale.is_none() => {
                    Value::Integer((value as u64).into(), field.unit)
                }
                value => Value::Integer(value.into(), field.unit),
            },
        })
    }
}
