//! A union of time ranges.

use super::time_range::TimeRange;

/// The ranges are in order, and neither overlap nor touch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct IntervalSet {
    ranges: Vec<TimeRange>,
    /// For each range, the total length of those before it.
    covered_before: Vec<i64>,
}

impl IntervalSet {
    pub fn new(ranges: Vec<TimeRange>) -> Self {
        let mut ranges = Self::merged(ranges);
        ranges.shrink_to_fit();
        let running_total = |total: &mut i64, range: &TimeRange| {
            Some(std::mem::replace(total, total.saturating_add(range.length())))
        };
        let mut covered_before = Vec::with_capacity(ranges.len());
        covered_before.extend(ranges.iter().scan(0, running_total));
        Self { covered_before, ranges }
    }

    /// The [`Self::ranges`] that a set of them would have.
    pub fn merged(mut ranges: Vec<TimeRange>) -> Vec<TimeRange> {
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
        ranges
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

    /// How much of `range` it covers.
    pub fn covered(&self, range: TimeRange) -> i64 {
        self.meet(range, &mut 0).1
    }

    /// Whether it holds the start of `range`, and how much of that it covers. The search begins at
    /// `place` and moves it on, so ranges that come in order take constant time each.
    #[inline]
    pub fn meet(&self, range: TimeRange, place: &mut usize) -> (bool, i64) {
        *place = self.count_starting_by(range.start, *place);
        let holds_start = self.ranges[..*place].last().is_some_and(|last| range.start < last.end);
        if range.is_empty() {
            return (holds_start, 0);
        }
        let until_end = self.covered_until(range.end, self.count_starting_by(range.end, *place));
        (holds_start, until_end - self.covered_until(range.start, *place))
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

    #[inline]
    fn count_starting_by(&self, time: i64, guess: usize) -> usize {
        let has_started =
            |index| self.ranges.get(index).is_some_and(|it: &TimeRange| it.start <= time);
        let (mut known, mut step) = (if has_started(guess.wrapping_sub(1)) { guess } else { 0 }, 1);
        while has_started(known + step - 1) {
            (known, step) = (known + step, step * 2);
        }
        let unknown = &self.ranges[known..self.ranges.len().min(known + step - 1)];
        known + unknown.partition_point(|range| range.start <= time)
    }

    /// `started` is how many ranges start by then.
    #[inline]
    fn covered_until(&self, time: i64, started: usize) -> i64 {
        started.checked_sub(1).map_or(0, |index| {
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
    fn where_a_search_begins_does_not_change_its_answer() {
        let set = set(&(0..20).map(|it| (it * 5, it * 5 + 2)).collect::<Vec<_>>());
        let is_inside = |time: i64| (0..100).contains(&time) && time % 5 < 2;
        for (start, length, mut place) in itertools::iproduct!(-3..103, [0, 1, 4, 37], 0..25) {
            let covered = (start..start + length).filter(|&time| is_inside(time)).count() as i64;
            assert_eq!(
                set.meet(TimeRange::of(start, length), &mut place),
                (is_inside(start), covered)
            );
        }
    }

    #[test]
    fn overlaps_count_once() {
        let union = set(&[(20, 30), (0, 10), (5, 12), (7, 7)]);
        assert_eq!(union, set(&[(0, 12), (20, 30)]));
        assert_eq!(union.covered(TimeRange { start: 10, end: 25 }), 7);
        let holds = |time| union.meet(TimeRange::of(time, 0), &mut 0).0;
        assert_eq!([-1, 0, 12, 29].map(holds), [false, true, false, true]);
        assert_eq!(union.intersection(&set(&[(11, 21)])), set(&[(11, 12), (20, 21)]));
    }
}
