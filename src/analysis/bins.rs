//! Divides time into equal stretches, so that a chart has a few points for each pixel.

use itertools::{Itertools, izip};

use crate::model::TimeRange;

/// Equal stretches of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bins {
    pub start: i64,
    pub width: i64,
    pub count: usize,
}

impl Bins {
    /// About `count` bins over `range`, at multiples of their width so that panning keeps them.
    pub fn covering(range: TimeRange, count: usize) -> Self {
        let width = (range.length() / count.max(1) as i64).max(1);
        let start = range.start.div_euclid(width).saturating_mul(width);
        Self { start, width, count: (range.end.saturating_sub(start) / width) as usize + 1 }
    }

    pub fn range(self) -> TimeRange {
        TimeRange::of(self.start, self.width.saturating_mul(self.count as i64))
    }

    #[inline]
    pub(super) fn position(self, time: i64) -> f64 {
        (time.saturating_sub(self.start) as f64 / self.width as f64).clamp(0.0, self.count as f64)
    }
}

/// A time and a value.
pub type Point = (i64, f64);

/// Keeps the first, lowest, highest and last point of each bin, and a neighbour beyond each end.
pub(super) fn thin(points: &[Point], bins: Bins) -> Vec<Point> {
    let first = points.partition_point(|point| point.0 < bins.start).saturating_sub(1);
    let last = points.len().min(points.partition_point(|point| point.0 < bins.range().end) + 1);
    let in_one_bin =
        |a: &Point, b: &Point| bins.position(a.0) as usize == bins.position(b.0) as usize;
    let extremes = |bin: &[Point]| {
        let values = bin.iter().map(|point| point.1);
        let (low, high) =
            values.position_minmax_by(f64::total_cmp).into_option().unwrap_or_default();
        [0, low, high, bin.len() - 1]
            .into_iter()
            .sorted()
            .dedup()
            .map(|index| bin[index])
            .collect_vec()
    };
    points[first..last].chunk_by(in_one_bin).flat_map(extremes).collect()
}

/// Spreads weights over runs of bins in constant time each.
pub(super) struct Spread {
    pub(super) within: Vec<f64>,
    level_changes: Vec<f64>,
}

impl Spread {
    pub fn new(bins: usize) -> Self {
        Self { within: vec![0.0; bins + 2], level_changes: vec![0.0; bins + 2] }
    }

    pub fn add_to(&self, weights: &mut [f64]) {
        let mut level = 0.0;
        for (weight, within, change) in izip!(weights, &self.within, &self.level_changes) {
            level += change;
            // What is left after equal rises and falls is rounding error.
            *weight += within + if level > 0.5 { level } else { 0.0 };
        }
    }

    #[inline]
    pub fn add(&mut self, from: f64, to: f64, weight: f64) {
        let (first, last) = (from as usize, to as usize);
        if first == last {
            self.within[first] += weight;
            return;
        }
        let per_bin = weight / (to - from);
        self.within[first] += per_bin * ((first + 1) as f64 - from);
        self.within[last] += per_bin * (to - last as f64);
        self.level_changes[first + 1] += per_bin;
        self.level_changes[last] -= per_bin;
    }
}
