//! Reads the metadata of format 0.9.

use std::borrow::Cow;

use crate::input::jfr::damage::{Damage, Decoded};
use crate::input::jfr::reader::Reader;

/// The most items, such as fields or types, that one list may have.
const MAX_ITEMS: usize = 1 << 16;

/// The data types that are not plain numbers.
pub mod data {
    pub const BOOLEAN: u8 = 0;
    pub const I32: u8 = 5;
    pub const U32: u8 = 6;
    pub const U64: u8 = 8;
    pub const FLOAT: u8 = 9;
    pub const DOUBLE: u8 = 10;
    pub const UTF8: u8 = 11;
    pub const UTF16: u8 = 12;
    pub const ARRAY: u8 = 13;
    pub const STRUCT: u8 = 14;
    pub const STRUCT_ARRAY: u8 = 15;
}

pub struct LegacyMetadata<'a> {
    /// The structs of all producers.
    pub structs: Vec<Vec<LegacyField<'a>>>,
    pub events: Vec<LegacyEvent<'a>>,
    pub pools: Vec<LegacyPool<'a>>,
    pub start_ms: i64,
    pub end_ms: i64,
    pub start_ticks: i64,
    pub ticks_per_second: i64,
}

pub struct LegacyField<'a> {
    pub name: Cow<'a, str>,
    pub label: Cow<'a, str>,
    /// For an array, this is the type of its elements.
    pub data_type: u8,
    pub is_array: bool,
    /// A unit, or the id of a pool.
    pub content_type: i64,
    /// The position in [`LegacyMetadata::structs`], if the field is a struct.
    pub structure: usize,
    pub quirk: Option<Quirk>,
}

pub struct LegacyEvent<'a> {
    pub id: i64,
    pub producer: &'a [u8],
    pub path: Cow<'a, str>,
    pub label: Cow<'a, str>,
    pub has_duration: bool,
    pub has_thread: bool,
    pub has_stack: bool,
    pub structure: usize,
}

pub struct LegacyPool<'a> {
    pub id: i64,
    pub name: Cow<'a, str>,
    pub key_type: u8,
    pub structure: usize,
}

impl<'a> LegacyMetadata<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        let (mut structs, mut events, mut pools) = (Vec::new(), Vec::new(), Vec::new());
        list(reader, |reader| {
            let (_id, _name, _description) = (int(reader)?, utf(reader)?, utf(reader)?);
            let (producer, first) = (utf_bytes(reader)?, structs.len());
            list(reader, utf_bytes)?;
            structs.extend(list(reader, |reader| list(reader, |it| LegacyField::read(it, first)))?);
            events.extend(list(reader, |reader| LegacyEvent::read(reader, producer, first))?);
            pools.extend(list(reader, |reader| LegacyPool::read(reader, first))?);
            Ok(())
        })?;
        let inner = structs.iter().flatten().filter(|field| field.data_type == data::STRUCT);
        let outer = events.iter().map(|it| it.structure).chain(pools.iter().map(|it| it.structure));
        // A struct within another must take some bytes, or reading could go on for ever.
        let is_sound = outer.max().is_none_or(|last| last < structs.len())
            && inner
                .into_iter()
                .all(|it| structs.get(it.structure).is_some_and(|it| !it.is_empty()))
            && events.len().max(pools.len()) <= MAX_ITEMS;
        let [start_ms, end_ms, start_ticks, ticks_per_second] = [(); 4].map(|()| long(reader));
        let description = Self {
            structs,
            events,
            pools,
            start_ms: start_ms?,
            end_ms: end_ms?,
            start_ticks: start_ticks?,
            ticks_per_second: ticks_per_second?,
        };
        is_sound.then_some(description).ok_or(Damage("the metadata is malformed"))
    }

    /// Describes the record that reports lost data, which the metadata leaves out.
    pub fn add_data_loss(&mut self) {
        let (name, label, is_array) = ("amount".into(), "Amount".into(), false);
        let amount = LegacyField {
            name,
            label,
            data_type: data::U32,
            is_array,
            content_type: 1,
            structure: 0,
            quirk: None,
        };
        self.events.push(LegacyEvent {
            id: 2,
            producer: b"http://www.oracle.com/hotspot/jfr-info/",
            path: "recordings/data_loss".into(),
            label: "Data Loss".into(),
            has_duration: false,
            has_thread: true,
            has_stack: false,
            structure: self.structs.len(),
        });
        self.structs.push(vec![amount]);
    }
}

impl<'a> LegacyField<'a> {
    fn read(reader: &mut Reader<'a>, first_struct: usize) -> Decoded<Self> {
        let (name, label, _description) = (utf(reader)?, utf(reader)?, utf(reader)?);
        let [_transition, data_type] = reader.array()?;
        let (content_type, index, _unused) = (int(reader)?, int(reader)?, int(reader)?);
        let (data_type, is_array) = match data_type {
            data::ARRAY => (index as u8, true),
            data::STRUCT_ARRAY => (data::STRUCT, true),
            other => (other, false),
        };
        let structure = first_struct.saturating_add(index as usize);
        Ok(Self { name, label, data_type, is_array, content_type, structure, quirk: None })
    }
}

impl<'a> LegacyEvent<'a> {
    fn read(reader: &mut Reader<'a>, producer: &'a [u8], first_struct: usize) -> Decoded<Self> {
        let (id, label, _description, path) =
            (int(reader)?, utf(reader)?, utf(reader)?, utf(reader)?);
        let [has_duration, has_thread, has_stack, _] = reader.array()?.map(|flag| flag != 0);
        let (index, _unused) = (int(reader)?, int(reader)?);
        let structure = first_struct.saturating_add(index as usize);
        Ok(Self { id, producer, path, label, has_duration, has_thread, has_stack, structure })
    }
}

impl<'a> LegacyPool<'a> {
    fn read(reader: &mut Reader<'a>, first_struct: usize) -> Decoded<Self> {
        let (id, name, _description) = (int(reader)?, utf(reader)?, utf(reader)?);
        let (key_type, index) = (reader.byte()?, int(reader)?);
        Ok(Self { id, name, key_type, structure: first_struct.saturating_add(index as usize) })
    }
}

fn list<'a, T>(
    reader: &mut Reader<'a>,
    mut read: impl FnMut(&mut Reader<'a>) -> Decoded<T>,
) -> Decoded<Vec<T>> {
    match count(reader)? {
        count @ ..=MAX_ITEMS => (0..count).map(|_| read(reader)).collect(),
        _ => Err(Damage("the metadata has a list of more than 65,536 items")),
    }
}

/// The length of something whose items take at least a byte each.
pub fn count(reader: &mut Reader) -> Decoded<usize> {
    let count = int(reader)? as usize;
    (count <= reader.rest().len())
        .then_some(count)
        .ok_or(Damage("a count is larger than its record"))
}

pub fn int(reader: &mut Reader) -> Decoded<i64> {
    Ok(i32::from_be_bytes(reader.array()?).into())
}

pub fn long(reader: &mut Reader) -> Decoded<i64> {
    reader.array().map(i64::from_be_bytes)
}

pub fn integer(reader: &mut Reader, data_type: u8) -> Decoded<i64> {
    Ok(match data_type {
        1 => (reader.byte()? as i8).into(),
        data::BOOLEAN | 2 => reader.byte()?.into(),
        3 => i16::from_be_bytes(reader.array()?).into(),
        4 => u16::from_be_bytes(reader.array()?).into(),
        data::I32 => int(reader)?,
        data::U32 => u32::from_be_bytes(reader.array()?).into(),
        7 | data::U64 => long(reader)?,
        _ => return Err(Damage("a value has an unknown type")),
    })
}

pub fn utf_bytes<'a>(reader: &mut Reader<'a>) -> Decoded<&'a [u8]> {
    let length = u16::from_be_bytes(reader.array()?);
    reader.take(length.into())
}

fn utf<'a>(reader: &mut Reader<'a>) -> Decoded<Cow<'a, str>> {
    utf_bytes(reader).map(simd_cesu8::mutf8::decode_lossy)
}

#[derive(Clone, Copy)]
pub enum Quirk {
    /// The field is declared as bytes.
    Kibibytes,
    /// The field is declared as milliseconds, but holds what `Unsafe.park` was given: nanoseconds,
    /// a deadline in milliseconds since the epoch, or zero for neither.
    ParkTime,
    /// The format has no such unit.
    Hertz,
}
