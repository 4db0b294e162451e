//! Where a chunk's constants are.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::damage::{Damage, Decoded};
use super::reader::Reader;
use super::schema::{Schema, Slot};

/// The constants of one type.
#[derive(Default)]
pub struct ConstantPool {
    entries: Arc<PoolIndex>,
    /// Where the entries lie in the chunk.
    pub spans: Vec<Range<usize>>,
    /// One more than the id under which each entry was interned, or zero.
    interned: OnceLock<Box<[AtomicU32]>>,
}

/// The entries of a pool, in file order.
#[derive(Clone, Default)]
struct PoolIndex {
    keys: Vec<u64>,
    offsets: Vec<u32>,
    /// This is built on first use, as most pools are never searched.
    by_key: OnceLock<HashTable<PoolEntry>>,
    hasher: RandomState,
}

/// A constant's place in its pool. They sort as they lie in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PoolEntry(u32);

impl PoolIndex {
    fn table(&self) -> HashTable<PoolEntry> {
        let mut table = HashTable::with_capacity(self.keys.len());
        let hash = |entry: &PoolEntry| self.hasher.hash_one(self.keys[entry.0 as usize]);
        for (entry, &key) in (0..).map(PoolEntry).zip(&self.keys) {
            // Keys repeat; as in the JDK's reader, the earliest entry wins.
            let is_same = |known: &PoolEntry| self.keys[known.0 as usize] == key;
            table.entry(hash(&entry), is_same, hash).or_insert(entry);
        }
        table
    }
}

/// A copy serves another recording, which has ids of its own.
impl Clone for ConstantPool {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), spans: self.spans.clone(), interned: OnceLock::new() }
    }
}

impl ConstantPool {
    fn index(&mut self, schema: &Schema, slot: Slot, reader: &mut Reader) -> Decoded<()> {
        let (PoolIndex { keys, offsets, .. }, count) =
            (Arc::make_mut(&mut self.entries), reader.count()?);
        let start = reader.position;
        keys.reserve(count.min(1 << 20));
        offsets.reserve(count.min(1 << 20));
        let indexed = (0..count).try_for_each(|_| {
            let (key, offset) = (reader.var()?, reader.position as u32);
            schema.skip_value(slot, reader)?;
            keys.push(key);
            offsets.push(offset);
            Ok(())
        });
        self.spans.push(start..reader.position);
        indexed
    }

    pub fn len(&self) -> usize {
        self.entries.keys.len()
    }

    pub fn entries(&self) -> impl Iterator<Item = PoolEntry> {
        (0..self.len() as u32).map(PoolEntry)
    }

    /// Key 0 is a key like any other. An absent key means null.
    #[inline]
    pub fn get(&self, key: u64) -> Option<PoolEntry> {
        let PoolIndex { keys, by_key, hasher, .. } = &*self.entries;
        let table = by_key.get_or_init(|| self.entries.table());
        table.find(hasher.hash_one(key), |entry| keys[entry.0 as usize] == key).copied()
    }

    #[inline]
    pub fn offset(&self, entry: PoolEntry) -> usize {
        self.entries.offsets[entry.0 as usize] as usize
    }

    /// The entry's id, from `intern` the first time. Threads that race get the same id from it.
    #[inline]
    pub fn id(
        &self,
        entry: PoolEntry,
        intern: impl FnOnce() -> Decoded<Option<u32>>,
    ) -> Decoded<Option<u32>> {
        let zeros = || (0..self.len()).map(|_| AtomicU32::new(0)).collect();
        let known = &self.interned.get_or_init(zeros)[entry.0 as usize];
        if let Some(id) = known.load(Ordering::Acquire).checked_sub(1) {
            return Ok(Some(id));
        }
        Ok(intern()?.inspect(|id| known.store(id + 1, Ordering::Release)))
    }
}

#[derive(Clone, Default)]
pub struct Constants {
    by_slot: HashMap<Slot, ConstantPool>,
    empty: ConstantPool,
}

impl Constants {
    /// Indexes the sound part of a checkpoint record. Records must be added in file order.
    pub fn add(&mut self, bytes: &[u8], schema: &Schema, offset: usize) -> Decoded<()> {
        let (_, mut reader) = Reader::record(bytes, offset)?;
        // Skip the start, duration, distance to the previous checkpoint, and kind.
        reader.skip_vars(3)?;
        reader.byte()?;
        (0..reader.count()?).try_for_each(|_| {
            let slot = schema.slot_of_id(reader.var()?);
            let slot = slot.ok_or(Damage("a constant has a type that the metadata lacks"))?;
            self.by_slot.entry(slot).or_default().index(schema, slot, &mut reader)
        })
    }

    #[inline]
    pub fn pool(&self, slot: Slot) -> &ConstantPool {
        self.by_slot.get(&slot).unwrap_or(&self.empty)
    }

    pub fn pools(&self) -> impl Iterator<Item = (Slot, &ConstantPool)> {
        self.by_slot.iter().map(|(&slot, pool)| (slot, pool))
    }
}
