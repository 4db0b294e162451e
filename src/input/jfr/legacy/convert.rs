//! Rewrites one chunk of format 0.9.

use foldhash::HashMap;
use itertools::Itertools;

use super::description::{LegacyField, LegacyMetadata, count, data, int, integer, long, utf_bytes};
use super::types::{JAVA_THREADS, STACKS, THREADS, Types};
use super::writer::ChunkWriter;
use super::{names, quirks};
use crate::Result;
use crate::input::jfr::File;
use crate::input::jfr::damage::{Damage, Decoded};
use crate::input::jfr::file::read_at;
use crate::input::jfr::header::{HEADER_BYTES, Header};
use crate::input::jfr::reader::Reader;
use crate::input::jfr::records::{CHECKPOINT_ID, METADATA_ID};
use crate::input::jfr::schema::MAX_NESTING;
use crate::model::NULL;

pub const VERSION: (u16, u16) = (0, 9);

const OLD_HEADER_BYTES: usize = 16;

/// The size of the chunk at `offset`. It ends with its metadata, so a cut one has none.
pub fn size(file: &File, offset: usize) -> Result<Option<usize>> {
    let mut buffer = Vec::new();
    let header = read_at(file, offset, OLD_HEADER_BYTES, &mut buffer)?;
    let Ok(metadata) = long(&mut Reader::new(header, 8)).map(|at| at as usize) else {
        return Ok(None);
    };
    let record = read_at(file, offset.saturating_add(metadata), 4, &mut buffer)?;
    Ok(int(&mut Reader::new(record, 0)).ok().and_then(|size| metadata.checked_add(size as usize)))
}

/// Returns the new chunk, and what was wrong with the first record that had to be left out.
pub fn convert(bytes: &[u8]) -> Decoded<(Vec<u8>, Option<Damage>)> {
    let metadata_offset = long(&mut Reader::new(bytes, 8))? as usize;
    let mut description = LegacyMetadata::read(&mut record(bytes, metadata_offset)?.1)?;
    description.add_data_loss();
    quirks::mark(&mut description);
    let mut converter = Converter::new(Types::new(&description)?);
    let records = || {
        let mut next = Some(OLD_HEADER_BYTES);
        std::iter::from_fn(move || {
            let found = record(bytes, next.filter(|&offset| offset < metadata_offset)?);
            next = found.as_ref().ok().map(|(_, payload)| payload.end());
            Some(found)
        })
    };
    let is_checkpoint = |&(type_id, _): &(i64, _)| type_id == CHECKPOINT_ID as i64;
    let checkpoints = records().flatten().filter(is_checkpoint);
    let mut damage = checkpoints.filter_map(|(_, it)| converter.index_constants(it).err()).last();
    converter.link_threads();

    let mut out = ChunkWriter(vec![0; HEADER_BYTES]);
    for found in records().filter_ok(|found| !is_checkpoint(found)) {
        let converted = found.and_then(|(id, payload)| converter.event(id, payload, &mut out));
        damage = damage.or(converted.err());
    }
    let checkpoint_offset = out.0.len();
    out.record(CHECKPOINT_ID as i64, &converter.checkpoint()?);
    let metadata_offset = out.0.len();
    out.record(METADATA_ID as i64, &converter.types.declare().to_payload());
    let [start_ns, end_ns] =
        [description.start_ms, description.end_ms].map(|ms| ms.saturating_mul(1_000_000));
    let header = Header {
        start_ns,
        duration_ns: end_ns.saturating_sub(start_ns),
        size: out.0.len(),
        checkpoint_offset,
        metadata_offset,
        start_ticks: description.start_ticks,
        ticks_per_second: description.ticks_per_second,
        is_finished: true,
    };
    out.0[..HEADER_BYTES].copy_from_slice(&header.to_bytes());
    Ok((out.0, damage))
}

/// Returns the record's type, and a reader confined to its payload.
fn record(bytes: &[u8], offset: usize) -> Decoded<(i64, Reader<'_>)> {
    let mut reader = Reader::new(bytes, offset);
    let (size, type_id) = (int(&mut reader)? as usize, int(&mut reader)?);
    let bytes = bytes.get(..offset.saturating_add(size)).filter(|_| size >= 8);
    Ok((type_id, Reader::new(bytes.ok_or(Damage("a record has an impossible size"))?, offset + 8)))
}

/// One definition of a key.
struct Constant<'a> {
    pool: usize,
    old_key: i64,
    /// The ticks of its checkpoint, which describes what came before it.
    ticks: i64,
    value: Reader<'a>,
}

/// For each pool and key, the ticks of each definition and what it then stood for.
#[derive(Default)]
struct KeyHistory(HashMap<(i64, i64), Vec<(i64, i64)>>);

impl KeyHistory {
    fn add(&mut self, pool: i64, key: i64, ticks: i64, meaning: i64) {
        self.0.entry((pool, key)).or_default().push((ticks, meaning));
    }

    /// Returns what the key stood for at `ticks`, or zero if it is never defined.
    fn at(&self, pool: i64, key: i64, ticks: i64) -> i64 {
        let Some(all) = self.0.get(&(pool, key)) else { return 0 };
        all[all.partition_point(|it| it.0 < ticks).min(all.len() - 1)].1
    }
}

struct Converter<'a> {
    types: Types<'a>,
    setting_id: Option<i64>,
    /// A constant's new key is one more than its position here.
    constants: Vec<Constant<'a>>,
    new_keys: KeyHistory,
    /// Maps system thread ids to Java ids under `THREADS`, and back under `JAVA_THREADS`.
    other_thread_ids: KeyHistory,
}

impl<'a> Converter<'a> {
    fn new(types: Types<'a>) -> Self {
        let mut events = types.description.events.iter();
        let setting_id = events.find(|it| names::of_event(it) == names::SETTING).map(|it| it.id);
        let (constants, new_keys, other_thread_ids) = Default::default();
        Self { types, setting_id, constants, new_keys, other_thread_ids }
    }

    fn index_constants(&mut self, mut reader: Reader<'a>) -> Decoded<()> {
        let (ticks, _previous) = (long(&mut reader)?, long(&mut reader)?);
        let mut ignored = ChunkWriter::default();
        while !reader.rest().is_empty() {
            let pool = self.types.pools.get(&int(&mut reader)?).copied();
            let pool = pool.ok_or(Damage("a constant has a type that the metadata lacks"))?;
            let described = &self.types.description.pools[pool];
            for _ in 0..count(&mut reader)? {
                let (old_key, value) = (integer(&mut reader, described.key_type)?, reader);
                ignored.0.clear();
                self.structure(described.structure, &mut reader, (ticks, 0), &mut ignored)?;
                self.constants.push(Constant { pool, old_key, ticks, value });
                self.new_keys.add(described.id, old_key, ticks, self.constants.len() as i64);
            }
        }
        Ok(())
    }

    fn link_threads(&mut self) {
        for constant in &self.constants {
            let pool = &self.types.description.pools[constant.pool];
            if pool.id == JAVA_THREADS
                && let Ok([Some(os_id)]) = self.numbers(pool.structure, constant.value, ["thread"])
            {
                self.other_thread_ids.add(THREADS, os_id, constant.ticks, constant.old_key);
                self.other_thread_ids.add(JAVA_THREADS, constant.old_key, constant.ticks, os_id);
            }
        }
    }

    /// The integer fields with these names.
    fn numbers<const N: usize>(
        &self,
        structure: usize,
        mut reader: Reader,
        names: [&str; N],
    ) -> Decoded<[Option<i64>; N]> {
        let mut numbers = [None; N];
        for field in &self.types.description.structs[structure] {
            match names.iter().position(|name| *name == field.name) {
                Some(at) => numbers[at] = Some(integer(&mut reader, field.data_type)?),
                None => self.field(field, &mut reader, (0, 0), &mut ChunkWriter::default())?,
            }
        }
        Ok(numbers)
    }

    fn checkpoint(&self) -> Decoded<ChunkWriter> {
        let by_pool = self.constants.iter().zip(1..).into_group_map_by(|(it, _)| it.pool);
        // The zeros are the start, duration, distance to the previous checkpoint, and kind.
        let mut out = ChunkWriter(vec![0; 4]);
        out.var(by_pool.len() as i64);
        for (pool, constants) in by_pool {
            out.var(self.types.pool_id(pool));
            out.var(constants.len() as i64);
            let pool = &self.types.description.pools[pool];
            for (&Constant { old_key, ticks, mut value, .. }, key) in constants {
                out.var(key);
                if pool.id != THREADS {
                    self.structure(pool.structure, &mut value, (ticks, 0), &mut out)?;
                    continue;
                }
                let name = utf_bytes(&mut value).unwrap_or_default();
                for id in [old_key, self.other_thread_ids.at(THREADS, old_key, ticks)] {
                    out.text(name);
                    out.var(id);
                }
            }
        }
        Ok(out)
    }

    fn event(&self, id: i64, mut reader: Reader, out: &mut ChunkWriter) -> Decoded<()> {
        let Some(&index) = self.types.events.get(&id) else { return Ok(()) };
        let (event, mut payload) = (&self.types.description.events[index], ChunkWriter::default());
        let end = long(&mut reader)?;
        let start = if event.has_duration { long(&mut reader)? } else { end };
        payload.var(start);
        if event.has_duration {
            payload.var(end.wrapping_sub(start));
        }
        for (is_present, pool, key_type) in
            [(event.has_thread, THREADS, data::U32), (event.has_stack, STACKS, data::U64)]
        {
            if is_present {
                payload.var(self.new_keys.at(pool, integer(&mut reader, key_type)?, end));
            }
        }
        if Some(id) != self.setting_id {
            self.structure(event.structure, &mut reader, (end, 0), &mut payload)?;
            out.record(self.types.event_id(index), &payload);
            return Ok(());
        }
        // One old event has all the settings of a type, where a new one has one.
        let fields = ["id", "enabled", "stacktrace", "threshold", "period"];
        let [subject, values @ ..] = self.numbers(event.structure, reader, fields)?;
        let Some(&subject) = subject.and_then(|id| self.types.events.get(&id)) else {
            return Ok(());
        };
        for (name, value) in settings(values) {
            let mut row = ChunkWriter(payload.0.clone());
            row.var(self.types.event_id(subject));
            row.text(name.as_bytes());
            row.text(value.as_bytes());
            out.record(self.types.event_id(index), &row);
        }
        Ok(())
    }

    /// Keys are looked up as of `ticks`.
    fn structure(
        &self,
        structure: usize,
        reader: &mut Reader,
        (ticks, depth): (i64, usize),
        out: &mut ChunkWriter,
    ) -> Decoded<()> {
        if depth > MAX_NESTING {
            return Err(Damage("the metadata nests types too deeply"));
        }
        let mut fields = self.types.description.structs[structure].iter();
        fields.try_for_each(|field| self.field(field, reader, (ticks, depth + 1), out))
    }

    fn field(
        &self,
        field: &LegacyField,
        reader: &mut Reader,
        (ticks, depth): (i64, usize),
        out: &mut ChunkWriter,
    ) -> Decoded<()> {
        let elements = if field.is_array { count(reader)? } else { 1 };
        if field.is_array {
            out.var(elements as i64);
        }
        for _ in 0..elements {
            match field.data_type {
                data::BOOLEAN => out.0.push(reader.byte()?),
                data::FLOAT => out.0.extend(reader.take(4)?),
                data::DOUBLE => out.0.extend(reader.take(8)?),
                data::UTF8 => out.text(utf_bytes(reader)?),
                data::UTF16 => {
                    let units = count(reader)?;
                    let units = reader.take(units * 2)?.as_chunks().0.iter();
                    let units = units.map(|&unit| u16::from_be_bytes(unit)).collect_vec();
                    out.text(String::from_utf16_lossy(&units).as_bytes());
                }
                data::STRUCT => self.structure(field.structure, reader, (ticks, depth), out)?,
                data_type => {
                    let value = integer(reader, data_type)?;
                    out.var(match self.types.pool_of(field) {
                        // The value becomes a long, and must still say "not available".
                        None if data_type == data::I32 && value == i64::from(i32::MIN) => NULL,
                        None => field
                            .quirk
                            .map_or(value, |it| it.correct(value, self.types.description)),
                        Some(JAVA_THREADS) => {
                            let os_id = self.other_thread_ids.at(JAVA_THREADS, value, ticks);
                            self.new_keys.at(THREADS, os_id, ticks)
                        }
                        Some(pool) => self.new_keys.at(pool, value, ticks),
                    });
                }
            }
        }
        Ok(())
    }
}

fn settings(values: [Option<i64>; 4]) -> impl Iterator<Item = (&'static str, String)> {
    let [enabled, has_stack, threshold_ns, period_ms] =
        values.map(|value| value.filter(|value| (0..i64::MAX).contains(value)));
    let period = |ms| if ms == 0 { "everyChunk".to_owned() } else { format!("{ms} ms") };
    let settings = [
        ("enabled", enabled.map(|flag| (flag != 0).to_string())),
        ("stackTrace", has_stack.map(|flag| (flag != 0).to_string())),
        ("threshold", threshold_ns.map(|ns| format!("{ns} ns"))),
        ("period", period_ms.map(period)),
    ];
    settings.into_iter().filter_map(|(name, value)| Some((name, value?)))
}
