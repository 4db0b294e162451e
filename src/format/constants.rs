//! Where a chunk's constants are.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::HashMap;

use super::reader::Reader;
use super::schema::{Schema, Slot};
use super::{Damage, Decoded};

/// The constants of one type.
#[derive(Default)]
pub struct Pool {
    /// Key 0 is a key like any other. An absent key means null.
    entries: HashMap<u64, Entry>,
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

impl Pool {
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

pub struct Constants {
    by_slot: HashMap<Slot, Pool>,
    empty: Pool,
}

impl Constants {
    /// Indexes the checkpoint records at `offsets`, which are in file order.
    pub fn index(bytes: &[u8], schema: &Schema, offsets: &[usize]) -> Decoded<Self> {
        let mut by_slot = HashMap::<Slot, Pool>::default();
        for &offset in offsets {
            let (_, mut reader) = Reader::record(bytes, offset)?;
            // Start, duration, distance to the previous checkpoint, and kind.
            reader.skip_vars(3)?;
            reader.byte()?;
            for _ in 0..reader.count()? {
                let slot = schema.slot_of_id(reader.var()?);
                let slot = slot.ok_or(Damage("a constant has a type that the metadata lacks"))?;
                let (pool, count) = (by_slot.entry(slot).or_default(), reader.count()?);
                let start = reader.position;
                pool.entries.reserve(count.min(1 << 20));
                for _ in 0..count {
                    let key = reader.var()?;
                    let index = pool.entries.len() as u32;
                    // Keys repeat; as in the JDK's reader, the earliest entry wins.
                    pool.entries
                        .entry(key)
                        .or_insert(Entry { offset: reader.position as u32, index });
                    schema.skip_value(slot, &mut reader)?;
                }
                pool.spans.push(start..reader.position);
            }
        }
        Ok(Self { by_slot, empty: Pool::default() })
    }

    #[inline]
    pub fn pool(&self, slot: Slot) -> &Pool {
        self.by_slot.get(&slot).unwrap_or(&self.empty)
    }

    pub fn pools(&self) -> impl Iterator<Item = (Slot, &Pool)> {
        self.by_slot.iter().map(|(&slot, pool)| (slot, pool))
    }
}
