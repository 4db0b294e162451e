//! Tells a level that keeps rising from one that rose and then stayed, as a cache's does.

use itertools::Itertools;

use crate::model::{TimeRange, units};

const WINDOWS: i64 = 6;

pub(super) struct Trend {
    /// The level once the program has started, and at the end.
    pub levels: [i64; 2],
    pub span: TimeRange,
    /// It still rose at the end, at a good part of its earlier rate.
    pub is_steady: bool,
}

impl Trend {
    /// The readings are times and values. The least in each window counts, as garbage only adds.
    pub fn of(readings: impl IntoIterator<Item = (i64, i64)>, span: TimeRange) -> Option<Self> {
        let window = |time: i64| {
            (time.saturating_sub(span.start) / (span.length() / WINDOWS + 1)).clamp(0, WINDOWS - 1)
        };
        let lows = readings
            .into_iter()
            .into_grouping_map_by(|it| window(it.0))
            .min_by_key(|_, it| (it.1, it.0));
        let lows = lows.into_values().sorted().collect_vec();
        let marks = lows.get(usize::from(lows.len() > 3)..).filter(|marks| marks.len() >= 3)?;
        let slope = |from: usize| {
            let (a, b) = (marks[from], marks[marks.len() - 1]);
            (b.1 as f64 - a.1 as f64) / (b.0 as f64 - a.0 as f64)
        };
        let (first, last) = (marks[0], marks[marks.len() - 1]);
        let is_steady = slope(0) > 0.0
            && window(last.0) >= WINDOWS - 2
            && slope(marks.len() / 2) >= 0.4 * slope(0)
            && slope(marks.len() - 2) >= 0.2 * slope(0)
            && marks[marks.len() / 2].1 > first.1;
        Some(Self {
            levels: [first.1, last.1],
            span: TimeRange { start: first.0, end: last.0 },
            is_steady,
        })
    }

    /// How much it rose, or nothing if it has levelled off.
    pub fn rise(&self) -> i64 {
        if self.is_steady { self.levels[1].saturating_sub(self.levels[0]) } else { 0 }
    }

    /// As in "rose from 10 to 90 in 4.0 s, and was still rising".
    pub fn described(&self, spell: fn(i64) -> String) -> String {
        let ([first, last], time) = (self.levels.map(spell), units::duration(self.span.length()));
        match self.is_steady {
            true => format!("rose from {first} to {last} in {time}, and was still rising"),
            false => format!("went from {first} to {last} in {time}, with no steady rise"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rise(value: impl Fn(i64) -> i64) -> i64 {
        Trend::of((0..60).map(|time| (time, value(time))), TimeRange::of(0, 59)).unwrap().rise()
    }

    #[test]
    fn only_a_level_that_still_rises_at_the_end_is_growth() {
        assert_eq!(rise(|time| time), 40);
        assert_eq!(rise(|time| time + time % 5 * 100), 40, "garbage on top of a leak");
        assert_eq!(rise(|time| time.min(38)), 0, "a cache that fills");
        assert_eq!(rise(|time| if time > 45 { 900 } else { 0 }), 0, "one burst");
        assert_eq!(rise(|time| time % 10), 0, "garbage alone");
    }
}
