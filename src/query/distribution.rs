//! Percentiles of many values, without keeping them all.
//!
//! A large distribution only counts its values in narrow buckets. That gives a percentile to within
//! 0.4%, and a second look at the values of one bucket makes it exact.

const KEPT_VALUES: usize = 2048;
/// Each power of two is divided into `1 << PRECISION` buckets.
const PRECISION: u32 = 7;
pub(super) const BUCKETS: usize = (64 - PRECISION as usize) << PRECISION;

/// Negative values share the first bucket with zero.
#[inline]
pub(super) fn bucket_of(value: i64) -> usize {
    let value = value.max(0) as u64;
    let shift = (value | 1 << PRECISION).ilog2() - PRECISION;
    ((shift as usize) << PRECISION) + (value >> shift) as usize
}

fn middle_of(bucket: usize) -> i64 {
    let shift = (bucket >> PRECISION).saturating_sub(1);
    (((bucket - (shift << PRECISION)) as i64) << shift) + ((1 << shift) >> 1)
}

#[derive(Clone, Default)]
pub(super) struct Distribution {
    /// All values while there are no buckets, and after that only those of a second look.
    values: Vec<i64>,
    buckets: Vec<u32>,
    /// The largest value in the buckets, which no estimate may exceed.
    largest: i64,
    /// Unsigned values of 2⁶³ or more, which come after all the others.
    huge: Vec<u64>,
}

impl Distribution {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..]) + size_of_val(&self.buckets[..]) + size_of_val(&self.huge[..])
    }

    #[inline]
    pub fn add(&mut self, values: impl Iterator<Item = i64>) {
        if !self.buckets.is_empty() {
            return self.count(values);
        }
        self.values.extend(values);
        if self.values.len() > KEPT_VALUES {
            self.buckets = vec![0; BUCKETS];
            let values = std::mem::take(&mut self.values);
            self.count(values.into_iter());
        }
    }

    pub fn add_huge(&mut self, values: impl Iterator<Item = u64>) {
        self.huge.extend(values);
    }

    #[inline]
    fn count(&mut self, values: impl Iterator<Item = i64>) {
        self.largest =
            values.inspect(|&it| self.buckets[bucket_of(it)] += 1).fold(self.largest, i64::max);
    }

    pub fn merge(&mut self, mut other: Self) {
        if self.buckets.is_empty() {
            std::mem::swap(self, &mut other);
        }
        self.buckets.iter_mut().zip(other.buckets).for_each(|(count, other)| *count += other);
        self.largest = self.largest.max(other.largest);
        self.huge.append(&mut other.huge);
        self.add(other.values.into_iter());
    }

    /// The bucket whose values [`Self::look_again`] needs for an exact percentile, if it needs any.
    pub fn needed_bucket(&self, percent: u8) -> Option<usize> {
        self.locate(self.rank(percent)).map(|(bucket, _)| bucket)
    }

    pub fn look_again(&mut self, values: Vec<i64>) {
        if !self.buckets.is_empty() {
            self.values = values;
        }
    }

    /// Finds a percentile by nearest rank.
    pub fn percentile(&mut self, percent: u8) -> Option<i128> {
        fn select<T: Ord + Copy + Into<i128>>(values: &mut [T], index: usize) -> Option<i128> {
            (index < values.len()).then(|| (*values.select_nth_unstable(index).1).into())
        }
        let rank = self.rank(percent);
        if let Some(index) = rank.checked_sub(self.ordinary_count()) {
            return select(&mut self.huge, index);
        }
        let Some((bucket, index)) = self.locate(rank) else {
            return select(&mut self.values, rank);
        };
        let mut values: Vec<_> =
            self.values.iter().copied().filter(|&value| bucket_of(value) == bucket).collect();
        select(&mut values, index).or(Some(middle_of(bucket).min(self.largest).into()))
    }

    /// The number of values that are not in `huge`.
    fn ordinary_count(&self) -> usize {
        match self.buckets.is_empty() {
            true => self.values.len(),
            false => self.buckets.iter().map(|&count| count as usize).sum(),
        }
    }

    fn rank(&self, percent: u8) -> usize {
        nearest_rank(self.ordinary_count() + self.huge.len(), percent)
    }

    /// The bucket of the value at an index, and its place among that bucket's values.
    fn locate(&self, mut index: usize) -> Option<(usize, usize)> {
        let counts = || self.buckets.iter().map(|&count| count as usize);
        let bucket = counts()
            .position(|count| index.checked_sub(count).map(|rest| index = rest).is_none())?;
        Some((bucket, index))
    }
}

/// Where a percentile stands among `count` sorted values.
pub fn nearest_rank(count: usize, percent: u8) -> usize {
    (count * usize::from(percent)).div_ceil(100).saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_never_exceeds_the_largest_value() {
        let mut distribution = Distribution::default();
        distribution.add(std::iter::repeat_n(1 << 30, 3000));
        assert_eq!(distribution.percentile(99), Some(1 << 30));
    }

    #[test]
    fn a_percentile_is_close_at_first_and_exact_after_a_second_look() {
        let values = || (1..=10_000i64).map(|rank| rank * rank * 37);
        let [mut distribution, mut other] = [Distribution::default(), Distribution::default()];
        distribution.add(values().take(100));
        other.add(values().skip(100));
        distribution.merge(other);
        for (percent, exact) in
            [(1, 100 * 100 * 37), (50, 5_000 * 5_000 * 37), (100, 10_000 * 10_000 * 37)]
        {
            let mut distribution = distribution.clone();
            assert!(
                distribution.percentile(percent).unwrap().abs_diff(exact) <= exact as u128 / 250
            );
            let bucket = distribution.needed_bucket(percent);
            distribution
                .look_again(values().filter(|&value| Some(bucket_of(value)) == bucket).collect());
            assert_eq!(distribution.percentile(percent), Some(exact));
        }
        assert_eq!([0, 255, 256, i64::MAX].map(bucket_of), [0, 255, 256, BUCKETS - 1]);
    }
}
