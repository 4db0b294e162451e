//! Gives equal values one number, from many threads at once, and reads them back without locking.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use parking_lot::Mutex;

const SHARDS: usize = 64;

/// Ids with part of their hashes, so that growing reads no value. A shard has its own cache line.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<(u32, u32)>>);

pub struct Interner<T> {
    values: boxcar::Vec<T>,
    shards: [Shard; SHARDS],
    hasher: RandomState,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let shards = std::array::from_fn(|_| Shard::default());
        Self { values: boxcar::Vec::new(), shards, hasher: RandomState::default() }
    }
}

impl<T> Interner<T> {
    /// The id of the value that `matches`, which is added by `make` if there is none.
    /// Values that match must have equal `key`s.
    pub fn intern_with(
        &self,
        key: impl Hash,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> u32 {
        let full_hash = self.hasher.hash_one(key);
        let hash = (full_hash >> 32) as u32;
        let spread = |hash: u32| u64::from(hash) * 0x1_0000_0001;
        let mut table = self.shards[full_hash as usize % SHARDS].0.lock();
        let is_same = |&(id, known): &(u32, u32)| known == hash && matches(self.get(id));
        let entry = table.entry(spread(hash), is_same, |&(_, hash)| spread(hash));
        entry.or_insert_with(|| (self.values.push(make()) as u32, hash)).get().0
    }

    #[inline]
    pub fn get(&self, id: u32) -> &T {
        &self.values[id as usize]
    }

    /// How many values there are. Every lower id can be read.
    pub fn len(&self) -> usize {
        // Values are added under a shard's lock, so with all of them held none is half added.
        let _guards = self.shards.each_ref().map(|shard| shard.0.lock());
        self.values.count()
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    pub fn intern(&self, value: &T) -> u32 {
        self.intern_with(value, |known| known == value, || value.clone())
    }
}
