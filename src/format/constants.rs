//! Where a chunk's constants are.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::reader::Reader;
use super::schema::{Schema, Slot};
use super::{Damage, Decoded};

/// The constants of one type.
#[derive(Default)]
pub struct Pool {
    /// Key 0 is a key like any other. An absent key means null.
    entries: Arc<HashMap<u64, Entry>>,
    /// Where the entries lie in the chunk.
    pub spans: Vec<Range<usize>>,
    /// One more than the id under which each entry was interned, or zero.
    interned: OnceLock<Box<[AtomicU32]>>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub offset: u32,
    index: u32,
}

/// A copy serves another recording, which has ids of its own.
impl Clone for Pool {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), spans: self.spans.clone(), interned: OnceLock::new() }
    }
}

impl Pool {
    fn index(&mut self, schema: &Schema, slot: Slot, reader: &mut Reader) -> Decoded<()> {
        let (entries, count) = (Arc::make_mut(&mut self.entries), reader.count()?);
        let start = reader.position;
        entries.reserve(count.min(1 << 20));
        let indexed = (0..count).try_for_each(|_| {
            let key = reader.var()?;
            let entry = Entry { offset: reader.position as u32, index: entries.len() as u32 };
            schema.skip_value(slot, reader)?;
            // Keys repeat; as in the JDK's reader, the earliest entry wins.
            entries.entry(key).or_insert(entry);
            Ok(())
        });
        self.spans.push(start..reader.position);
        indexed
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<Entry> {
        self.entries.get(&key).copied()
    }

    /// The entry's id, from `intern` the first time. Threads that race get the same id from it.
    #[inline]
    pub fn id(
        &self,
        entry: Entry,
        intern: impl FnOnce() -> Decoded<Option<u32>>,
    ) -> Decoded<Option<u32>> {
        let zeros = || (0..self.entries.len()).map(|_| AtomicU32::new(0)).collect();
        let known = &self.interned.get_or_init(zeros)[entry.index as usize];
        if let Some(id) = known.load(Ordering::Acquire).checked_sub(1) {
            return Ok(Some(id));
        }
        Ok(intern()?.inspect(|id| known.store(id + 1, Ordering::Release)))
    }
}

#[derive(Clone, Default)]
pub struct Constants {
    by_slot: HashMap<Slot, Pool>,
    empty: Pool,
}

impl Constants {
    /// Indexes a checkpoint record, as far as it is sound. They must come in file order.
    pub fn add(&mut self, bytes: &[u8], schema: &Schema, offset: usize) -> Decoded<()> {
        let (_, mut reader) = Reader::record(bytes, offset)?;
        // Start, duration, distance to the previous checkpoint, and kind.
        reader.skip_vars(3)?;
        reader.byte()?;
        (0..reader.count()?).try_for_each(|_| {
            let slot = schema.slot_of_id(reader.var()?);
            let slot = slot.ok_or(Damage("a constant has a type that the metadata lacks"))?;
            self.by_slot.entry(slot).or_default().index(schema, slot, &mut reader)
        })
    }

    #[inline]
    pub fn pool(&self, slot: Slot) -> &Pool {
        self.by_slot.get(&slot).unwrap_or(&self.empty)
    }

    pub fn pools(&self) -> impl Iterator<Item = (Slot, &Pool)> {
        self.by_slot.iter().map(|(&slot, pool)| (slot, pool))
    }
}
