//! The types that a chunk declares, and how their values are laid out.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::damage::{Damage, Decoded};
use super::header::TickClock;
use super::reader::Reader;
use crate::model::{NULL, Unit};

/// A type's position in its schema. Type ids are sparse and mean nothing outside their chunk.
pub type Slot = usize;

const DENSE_IDS: u64 = 1 << 14;
pub const MAX_NESTING: usize = 32;
/// Limits the total size of all fields' names, once inline structs are spread out.
const MAX_SPREAD_BYTES: usize = 64 << 20;
const BYTES_PER_FIELD: usize = 128;
pub const TOO_LARGE: Damage = Damage("the metadata spells out more than the limit of 64 MiB");

/// How a time is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimeEncoding {
    Ticks,
    Nanoseconds(i64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Boolean,
    Byte,
    Short,
    Char,
    Int,
    Long,
    Float,
    Double,
    Text,
    Struct,
}

impl Encoding {
    pub fn of(type_name: &str) -> Self {
        match type_name {
            "boolean" => Self::Boolean,
            "byte" => Self::Byte,
            "short" => Self::Short,
            "char" => Self::Char,
            "int" => Self::Int,
            "long" => Self::Long,
            "float" => Self::Float,
            "double" => Self::Double,
            "java.lang.String" => Self::Text,
            _ => Self::Struct,
        }
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: Arc<str>,
    pub label: Option<String>,
    pub slot: Slot,
    /// The encoding of the field's type.
    pub layout: Encoding,
    pub is_pooled: bool,
    pub is_array: bool,
    pub is_unsigned: bool,
    pub unit: Unit,
    pub time_scale: Option<TimeEncoding>,
}

impl Field {
    /// Whether each element is one compressed integer.
    pub fn holds_var(&self) -> bool {
        self.is_pooled
            || matches!(
                self.layout,
                Encoding::Short | Encoding::Char | Encoding::Int | Encoding::Long
            )
    }

    /// Reads an integer of this field's width, with times in nanoseconds.
    #[inline(always)]
    pub fn integer(&self, reader: &mut Reader, clock: TickClock) -> Decoded<i64> {
        let value = match (self.layout, self.is_unsigned) {
            (Encoding::Long, _) => reader.var()? as i64,
            (Encoding::Int, false) => match reader.var()? as i32 {
                // Like the least long, the least int stands for "not available".
                i32::MIN => NULL,
                value => value.into(),
            },
            (Encoding::Int, true) => (reader.var()? as u32).into(),
            (Encoding::Short, false) => (reader.var()? as i16).into(),
            (Encoding::Short | Encoding::Char, _) => (reader.var()? as u16).into(),
            (_, false) => (reader.byte()? as i8).into(),
            (_, true) => reader.byte()?.into(),
        };
        Ok(match self.time_scale {
            None => value,
            // These stand for "not available" and "for ever" in any unit.
            Some(_) if value == NULL || value == i64::MAX => value,
            Some(TimeEncoding::Ticks) if self.unit == Unit::Instant => clock.instant(value),
            Some(TimeEncoding::Ticks) => clock.span(value),
            Some(TimeEncoding::Nanoseconds(factor)) => value.saturating_mul(factor),
        })
    }
}

#[derive(Clone)]
pub struct Type {
    pub id: u64,
    pub name: Arc<str>,
    pub label: Option<String>,
    pub categories: Vec<String>,
    pub layout: Encoding,
    pub is_event: bool,
    /// A simple type stands for the value of its only field.
    pub is_simple: bool,
    pub fields: Vec<Field>,
}

impl Type {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| &*field.name == name)
    }
}

pub struct Schema {
    pub types: Vec<Type>,
    pub is_from_profiler: bool,
    /// A slot is looked up for every record, so small ids avoid the hash map.
    slot_by_small_id: Vec<Option<u32>>,
    slot_by_id: HashMap<u64, Slot>,
    slot_by_name: HashMap<Arc<str>, Slot>,
    /// The number of integers in each type that is made only of compressed integers.
    var_counts: Vec<Option<usize>>,
}

impl Schema {
    pub fn new(types: Vec<Type>) -> Decoded<Self> {
        check_nesting(&types)?;
        let slots = || types.iter().enumerate();
        let small_ids = || slots().filter(|(_, ty)| ty.id < DENSE_IDS);
        let largest = small_ids().map(|(_, ty)| ty.id as usize).max().unwrap_or(0);
        let mut slot_by_small_id = vec![None; largest + 1];
        small_ids().for_each(|(slot, ty)| slot_by_small_id[ty.id as usize] = Some(slot as u32));
        let var_count = |ty: &Type| {
            let is_flat = ty.fields.iter().all(|field| field.holds_var() && !field.is_array);
            (ty.layout == Encoding::Struct && is_flat).then_some(ty.fields.len())
        };
        Ok(Self {
            is_from_profiler: types.iter().any(|ty| ty.name.starts_with("profiler.")),
            slot_by_small_id,
            slot_by_id: slots().map(|(slot, ty)| (ty.id, slot)).collect(),
            slot_by_name: slots().map(|(slot, ty)| (ty.name.clone(), slot)).collect(),
            var_counts: types.iter().map(var_count).collect(),
            types,
        })
    }

    #[inline(always)]
    pub fn slot_of_id(&self, id: u64) -> Option<Slot> {
        match self.slot_by_small_id.get(id as usize) {
            Some(slot) => slot.map(|slot| slot as Slot),
            None => self.slot_by_id.get(&id).copied(),
        }
    }

    pub fn slot_of_name(&self, name: &str) -> Option<Slot> {
        self.slot_by_name.get(name).copied()
    }

    #[inline(always)]
    pub fn skip_field(&self, field: &Field, reader: &mut Reader) -> Decoded<()> {
        if field.is_array {
            self.skip_array(field, reader)
        } else if field.holds_var() {
            reader.var().map(drop)
        } else {
            self.skip_value(field.slot, reader)
        }
    }

    pub fn skip_value(&self, slot: Slot, reader: &mut Reader) -> Decoded<()> {
        let ty = &self.types[slot];
        match ty.layout {
            Encoding::Boolean | Encoding::Byte => reader.byte().map(drop),
            Encoding::Short | Encoding::Char | Encoding::Int | Encoding::Long => {
                reader.var().map(drop)
            }
            Encoding::Float => reader.take(4).map(drop),
            Encoding::Double => reader.take(8).map(drop),
            Encoding::Text => reader.text().map(drop),
            Encoding::Struct => {
                ty.fields.iter().try_for_each(|field| self.skip_field(field, reader))
            }
        }
    }

    fn skip_array(&self, field: &Field, reader: &mut Reader) -> Decoded<()> {
        let count = reader.count()?;
        let vars_each = if field.holds_var() { Some(1) } else { self.var_counts[field.slot] };
        match vars_each {
            Some(each) => reader.skip_vars(count.saturating_mul(each)),
            None => (0..count).try_for_each(|_| self.skip_value(field.slot, reader)),
        }
    }
}

/// Ensures that inline values are shallow and take at least a byte, so that decoding one is bounded
/// in depth, and in time by its size.
fn check_nesting(types: &[Type]) -> Decoded<()> {
    let mut depths = vec![0; types.len()];
    for _ in 0..MAX_NESTING {
        let mut is_settled = true;
        for (slot, ty) in types.iter().enumerate() {
            for field in &ty.fields {
                if field.is_pooled || field.layout != Encoding::Struct {
                    continue;
                }
                if types[field.slot].fields.is_empty() {
                    return Err(Damage("the metadata has a field of an empty type"));
                }
                if depths[slot] <= depths[field.slot] {
                    depths[slot] = depths[field.slot] + 1;
                    is_settled = false;
                }
            }
        }
        if is_settled && depths.iter().all(|&depth| depth < MAX_NESTING) {
            return check_spread(types, &depths);
        }
    }
    Err(Damage("the metadata nests types too deeply"))
}

/// A few structs that each hold the next several times would spread into billions of fields.
fn check_spread(types: &[Type], depths: &[usize]) -> Decoded<()> {
    // The number of each type's fields, and the bytes that they take.
    let (mut spread, mut total) = (vec![(0, 0); types.len()], 0);
    for slot in (0..types.len()).sorted_by_key(|&slot| depths[slot]) {
        for field in &types[slot].fields {
            let is_inline = field.layout == Encoding::Struct && !field.is_pooled;
            let (count, bytes) = if is_inline { spread[field.slot] } else { (1, BYTES_PER_FIELD) };
            let bytes = bytes + count * field.name.len();
            spread[slot] = (spread[slot].0 + count, spread[slot].1 + bytes);
            total += bytes;
            if total > MAX_SPREAD_BYTES {
                return Err(TOO_LARGE);
            }
        }
    }
    Ok(())
}
