//! A union of time ranges.

use super::TimeRange;

/// The ranges are in order, and neither overlap nor touch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct IntervalSet {
    ranges: Vec<TimeRange>,
    /// For each range, the total length of those before it.
    covered_before: Vec<i64>,
}

impl IntervalSet {
    pub fn new(mut ranges: Vec<TimeRange>) -> Self {
        ranges.retain(|range| !range.is_empty());
        // Events arrive in long sorted runs, which the stable sort exploits.
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        ranges.shrink_to_fit();
        let running_total = |total: &mut i64, range: &TimeRange| {
            Some(std::mem::replace(total, total.saturating_add(range.length())))
        };
        Self { covered_before: ranges.iter().scan(0, running_total).collect(), ranges }
    }

    pub fn ranges(&self) -> &[TimeRange] {
        &self.ranges
    }

    /// Those that overlap `range`.
    pub fn overlapping(&self, range: TimeRange) -> &[TimeRange] {
        let first = self.ranges.partition_point(|known| known.end <= range.start);
        let rest = &self.ranges[first..];
        &rest[..rest.partition_point(|known| known.start < range.end)]
    }

    pub fn contains(&self, time: i64) -> bool {
        self.last_starting_by(time).is_some_and(|index| time < self.ranges[index].end)
    }

    /// How much of `range` it covers.
    pub fn covered(&self, range: TimeRange) -> i64 {
        if range.is_empty() {
            0
        } else {
            self.covered_until(range.end) - self.covered_until(range.start)
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        if self.ranges.len() > other.ranges.len() {
            return other.intersection(self);
        }
        let shared = self.ranges.iter().flat_map(|&range| {
            other.overlapping(range).iter().map(move |other| other.intersection(range))
        });
        Self::new(shared.collect())
    }

    fn last_starting_by(&self, time: i64) -> Option<usize> {
        self.ranges.partition_point(|range| range.start <= time).checked_sub(1)
    }

    fn covered_until(&self, time: i64) -> i64 {
        self.last_starting_by(time).map_or(0, |index| {
            let range = self.ranges[index];
            self.covered_before[index]
                .saturating_add(time.min(range.end).saturating_sub(range.start))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(ranges: &[(i64, i64)]) -> IntervalSet {
        IntervalSet::new(ranges.iter().map(|&(start, end)| TimeRange { start, end }).collect())
    }

    #[test]
    fn overlaps_count_once() {
        let union = set(&[(20, 30), (0, 10), (5, 12), (7, 7)]);
        assert_eq!(union, set(&[(0, 12), (20, 30)]));
        assert_eq!(union.covered(TimeRange { start: 10, end: 25 }), 7);
        assert_eq!([-1, 0, 12, 29].map(|time| union.contains(time)), [false, true, false, true]);
        assert_eq!(union.intersection(&set(&[(11, 21)])), set(&[(11, 12), (20, 21)]));
    }
}
