//! Paths of labels in order, each stored as what it does not share with the one before.
//!
//! Two such lists merge without any path being spelled out, so a million deep stacks are sorted in
//! small batches that stay in a core's cache.

use std::cmp::Ordering;

#[derive(Default)]
pub(crate) struct SortedPaths {
    entries: Vec<SortedEntry>,
    labels: Vec<u32>,
}

#[derive(Clone, Copy)]
struct SortedEntry {
    shared: u32,
    own: u32,
    tag: u32,
}

pub(super) struct Suffix<'a> {
    /// How many labels the path shares with the one before.
    pub shared: usize,
    pub rest: &'a [u32],
    /// Says where the path came from.
    pub tag: u32,
}

fn shared_by(a: &[u32], b: &[u32]) -> usize {
    let blocks = a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0);
    let known = blocks.take_while(|(a, b)| a == b).count() * 4;
    known + a[known..].iter().zip(&b[known..]).take_while(|(a, b)| a == b).count()
}

impl SortedPaths {
    pub fn with_capacity(paths: usize, labels: usize) -> Self {
        Self { entries: Vec::with_capacity(paths), labels: Vec::with_capacity(labels) }
    }

    /// Sorts whole paths, each with its tag.
    pub fn of(mut paths: Vec<(&[u32], u32)>) -> Self {
        paths.sort_unstable_by(|(a, _), (b, _)| {
            let shared = shared_by(a, b);
            a.get(shared).cmp(&b.get(shared))
        });
        let (mut sorted, mut last) = (Self::with_capacity(paths.len(), 0), &[][..]);
        for (path, tag) in paths {
            let shared = shared_by(std::mem::replace(&mut last, path), path);
            sorted.push(shared, path[shared..].iter().copied(), tag);
        }
        sorted
    }

    /// Adds the path that has the first `shared` labels of the last one, and then `rest`.
    #[inline]
    pub fn push(&mut self, shared: usize, rest: impl ExactSizeIterator<Item = u32>, tag: u32) {
        self.entries.push(SortedEntry { shared: shared as u32, own: rest.len() as u32, tag });
        self.labels.extend(rest);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Suffix<'_>> {
        self.entries.iter().scan(&self.labels[..], |labels, &SortedEntry { shared, own, tag }| {
            Some(Suffix { shared: shared as usize, rest: labels.split_off(..own as usize)?, tag })
        })
    }

    /// Every path's own labels, one after another.
    pub fn into_labels(self) -> Vec<u32> {
        self.labels
    }

    pub fn merge(self, other: Self) -> Self {
        let labels = self.labels.len() + other.labels.len();
        let mut merged = Self::with_capacity(self.len() + other.len(), labels);
        let mut add = |it: Suffix| merged.push(it.shared, it.rest.iter().copied(), it.tag);
        let mut lists = [self.iter(), other.iter()];
        // Each head is relative to the path added last. The one that shares more sorts first.
        let mut heads = lists.each_mut().map(Iterator::next);
        while let [Some(a), Some(b)] = &mut heads {
            let is_second = match a.shared.cmp(&b.shared) {
                Ordering::Equal => {
                    let more = shared_by(a.rest, b.rest);
                    let is_second = b.rest.get(more) < a.rest.get(more);
                    let later = if is_second { a } else { b };
                    (later.shared, later.rest) = (later.shared + more, &later.rest[more..]);
                    is_second
                }
                order => order.is_lt(),
            };
            let side = usize::from(is_second);
            std::mem::replace(&mut heads[side], lists[side].next()).into_iter().for_each(&mut add);
        }
        heads.into_iter().flatten().chain(lists.into_iter().flatten()).for_each(add);
        merged
    }

    /// Keeps the first of equal paths. `place` is told each one's tag and new position, in order.
    pub fn dedup(&mut self, mut place: impl FnMut(u32, u32)) {
        let mut kept = 0;
        self.entries.retain(|entry| {
            // A path that adds nothing to the one before cannot be shorter, so it is the same.
            let is_new = entry.own > 0 || kept == 0;
            kept += u32::from(is_new);
            place(entry.tag, kept - 1);
            is_new
        });
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn spelled(sorted: &SortedPaths) -> Vec<Vec<u32>> {
        let spell = |path: &mut Vec<u32>, suffix: Suffix| {
            path.splice(suffix.shared.., suffix.rest.iter().copied());
            Some(path.clone())
        };
        sorted.iter().scan(Vec::new(), spell).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn merging_batches_sorts_all_their_paths(
            paths in prop::collection::vec(prop::collection::vec(prop_oneof![5 => Just(1), 1 => 0..3u32], 0..12), 0..60),
            batch in 1..20usize,
        ) {
            let tagged = paths.iter().map(Vec::as_slice).zip(0..).collect_vec();
            let batches = tagged.chunks(batch).map(|batch| SortedPaths::of(batch.to_vec()));
            let mut sorted = batches.tree_reduce(SortedPaths::merge).unwrap_or_default();
            let expected = paths.iter().cloned().sorted().collect_vec();
            prop_assert_eq!(&spelled(&sorted), &expected);
            prop_assert_eq!(&sorted.labels, &SortedPaths::of(tagged).labels);

            let mut places = vec![0; paths.len()];
            sorted.dedup(|tag, place| places[tag as usize] = place as usize);
            let distinct = spelled(&sorted);
            prop_assert_eq!(&distinct, &expected.into_iter().dedup().collect_vec());
            prop_assert_eq!(places.iter().map(|&place| distinct[place].clone()).collect_vec(), paths);
        }
    }
}
