//! Finds runs of rows that share their keys, so that a grouping can add a run at a time.

use std::ops::Range;

use itertools::Itertools;

/// Runs that are shorter on average cost more in mispredicted branches than reordering does.
const SHORT_RUN: usize = 8;
const BUCKET_BITS: u32 = 10;

/// `keys` has a column for each key, and there is at least one row.
pub(super) fn runs(keys: &[Vec<i64>], rows: usize) -> Vec<Range<usize>> {
    let mut is_end = vec![false; rows];
    for values in keys {
        is_end.iter_mut().zip(values.windows(2)).for_each(|(it, pair)| *it |= pair[0] != pair[1]);
    }
    let ends = is_end.into_iter().positions(|it| it).map(|row| row + 1).chain([rows]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
}

/// If runs are short, an order of the rows that brings equal keys together. It sorts by their
/// hashes, so a few different keys stay mixed.
pub(super) fn better_order(keys: &[Vec<i64>], rows: usize) -> Option<Vec<usize>> {
    let changes = |values: &Vec<i64>| values.windows(2).filter(|pair| pair[0] != pair[1]).count();
    if keys.iter().all(|values| changes(values) * SHORT_RUN <= rows) {
        return None;
    }
    let mut hashes = vec![0u64; rows];
    for values in keys {
        for (hash, &value) in hashes.iter_mut().zip(values) {
            *hash = (hash.rotate_left(26) ^ value as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    let buckets = hashes.iter().map(|hash| (hash >> (u64::BITS - BUCKET_BITS)) as usize);
    let (mut next, mut order) = ([0; 1 << BUCKET_BITS], vec![0; rows]);
    buckets.clone().for_each(|bucket| next[bucket] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for (row, bucket) in buckets.enumerate() {
        order[next[bucket]] = row;
        next[bucket] += 1;
    }
    Some(order)
}

pub(super) fn reorder<T: Copy>(values: &mut Vec<T>, order: &[usize]) {
    *values = order.iter().map(|&row| values[row]).collect();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_alternate_are_brought_into_runs_and_keep_their_order() {
        let mut keys = [2, 3].map(|period| (0..600).map(|row| row % period).collect_vec());
        assert_eq!(runs(&keys, 600).len(), 600);
        let order = better_order(&keys, 600).unwrap();
        keys.iter_mut().for_each(|values| reorder(values, &order));
        let runs = runs(&keys, 600);
        assert_eq!(runs.iter().map(Range::len).collect_vec(), [100; 6]);
        assert!(runs.into_iter().all(|run| order[run].is_sorted_by(|a, b| a + 6 == *b)));
        assert_eq!(better_order(&keys, 600), None);
    }
}
