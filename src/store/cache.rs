//! Keeps derived data of any type, up to a budget of bytes, dropping the least recently used.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use crate::Result;

/// A dragged range leaves many small results behind.
const MAX_ENTRIES: usize = 2048;

/// Roughly how much memory a value holds.
pub trait Footprint {
    fn bytes(&self) -> usize;
}

impl<T: Copy> Footprint for Vec<T> {
    fn bytes(&self) -> usize {
        size_of_val(self.as_slice())
    }
}

impl<T: Copy, const N: usize> Footprint for [T; N] {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

trait Key: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, state: &mut dyn Hasher);
}

impl<K: Hash + Eq + Send + Sync + 'static> Key for K {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

/// The type of the value is part of the key, so different stages can use the same inputs as keys.
#[derive(Clone)]
struct AnyKey(TypeId, Arc<dyn Key>);

impl PartialEq for AnyKey {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && (*self.1).equals(&*other.1 as &dyn Any)
    }
}

impl Eq for AnyKey {}

impl Hash for AnyKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (*self.1).feed(state);
    }
}

#[derive(Default)]
struct CacheEntry {
    value: Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>,
    bytes: usize,
}

pub struct Cache {
    entries: Mutex<(LruCache<AnyKey, CacheEntry>, usize)>,
    budget_bytes: usize,
}

impl Cache {
    pub fn new(budget_bytes: usize) -> Self {
        Self { entries: Mutex::new((LruCache::unbounded(), 0)), budget_bytes }
    }

    /// The value for `key`, computed unless it is known. A second caller waits for the first.
    ///
    /// Never call this from inside a parallel iterator: a pool thread that waits here could be the
    /// one that the computation needs.
    pub fn get_or_compute<V: Footprint + Send + Sync + 'static>(
        &self,
        key: impl Hash + Eq + Send + Sync + 'static,
        compute: impl FnOnce() -> Result<V>,
    ) -> Result<Arc<V>> {
        debug_assert!(rayon::current_thread_index().is_none());
        let key = AnyKey(TypeId::of::<V>(), Arc::new(key));
        let cell =
            self.entries.lock().0.get_or_insert(key.clone(), CacheEntry::default).value.clone();
        let mut cell = cell.lock();
        if let Some(known) = cell.clone().and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let value = Arc::new(compute()?);
        *cell = Some(value.clone());
        self.account(&key, value.bytes());
        Ok(value)
    }

    /// The value for `key`, if it is ready.
    pub fn get<V: Send + Sync + 'static>(
        &self,
        key: impl Hash + Eq + Send + Sync + 'static,
    ) -> Option<Arc<V>> {
        let key = AnyKey(TypeId::of::<V>(), Arc::new(key));
        let cell = self.entries.lock().0.get(&key)?.value.clone();
        cell.lock().clone()?.downcast().ok()
    }

    fn account(&self, key: &AnyKey, bytes: usize) {
        let (entries, total) = &mut *self.entries.lock();
        if let Some(entry) = entries.get_mut(key) {
            *total = *total + bytes - std::mem::replace(&mut entry.bytes, bytes);
        }
        while entries.len() > MAX_ENTRIES || (*total > self.budget_bytes && entries.len() > 1) {
            *total -= entries.pop_lru().map_or(0, |(_, entry)| entry.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn keeps_recent_values_within_its_budget() {
        let cache = Cache::new(250);
        let put = |key: u8| cache.get_or_compute(key, || Ok(vec![key; 100])).unwrap();
        for key in [1, 2, 1, 3] {
            put(key);
        }
        let kept = [1u8, 2, 3].map(|key| cache.get::<Vec<u8>>(key).is_some());
        assert_eq!(kept, [true, false, true]);
    }

    #[test]
    fn a_cancelled_computation_is_tried_again() {
        let cache = Cache::new(100);
        assert!(cache.get_or_compute::<Vec<u8>>("key", || Err(Error::Cancelled)).is_err());
        assert_eq!(*cache.get_or_compute("key", || Ok(vec![7u8])).unwrap(), [7]);
    }
}
