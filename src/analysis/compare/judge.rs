//! Gives a figure its verdict.

use std::iter::zip;

use itertools::Itertools;

use super::comparison::{Comparison, Pace};
use super::obstacles;
use super::ratio::{Confidence, Count, NoiseModel, Ratio, direction};
use super::sides::mean;
use crate::Result;
use crate::model::Source;
use crate::query::{Change, Normalization, Sum, Verdict};

/// A change must reach this factor, and this part of the whole that it is in.
const LEAST_FACTOR: f64 = 1.05;
const LEAST_SHARE: f64 = 0.001;
/// Fewer events than this can show nothing, and so do not count as a test.
const LEAST_EVENTS: f64 = 5.0;
/// Flat out, a faster run also allocates and waits more in a second, but seldom this much more.
const BEYOND_THROUGHPUT: f64 = 5.0;

const EVERYTHING: NoiseModel = NoiseModel { drift: true, spread: true, variance: 0.0 };
const COUNTING: NoiseModel = NoiseModel { drift: false, spread: false, variance: 0.0 };

/// Judges the figures of one column or graph. Its lists have an item for each run.
#[derive(Clone)]
pub struct Judge {
    baseline_runs: usize,
    divisors: Vec<f64>,
    /// How many of a run's samples stand for one of the current side's.
    densities: Vec<f64>,
    /// What the figures are parts of.
    wholes: Option<Vec<Sum>>,
    confidence: Confidence,
    /// A change by less than this factor says only where weight moved.
    shifts_below: f64,
    is_share: bool,
    has_drift: bool,
    is_batch: bool,
    is_refused: bool,
}

impl Judge {
    /// Makes a judge of amounts that are parts of `wholes`. A `source` says how they were sampled.
    pub fn of_amounts(
        comparison: &Comparison,
        source: Option<&Source>,
        wholes: Vec<Sum>,
    ) -> Result<Self> {
        let periods = source.map(|source| comparison.periods(source)).transpose()?;
        let periods: Option<Vec<_>> = periods.and_then(|it| it.into_iter().collect());
        let periods = periods.unwrap_or_else(|| vec![1; comparison.runs.len()]);
        let densities = periods
            .iter()
            .map(|&it| periods[comparison.baseline_runs] as f64 / it as f64)
            .collect_vec();
        let is_share = *comparison.per == Normalization::Share;
        let divisors = match is_share {
            true => wholes.iter().map(|whole| whole.total as f64).collect(),
            false => zip(&comparison.runs, &densities).map(|(run, it)| run.divisor * it).collect(),
        };
        let is_time = matches!(
            source,
            Some(Source::CpuTime | Source::Cpu | Source::Wall | Source::Native | Source::Elapsed)
        );
        let shifts_below = match comparison.only_shifts() {
            true if is_time || is_share => f64::INFINITY,
            true => BEYOND_THROUGHPUT,
            false => 1.0,
        };
        let is_batch = comparison.pace == Pace::Batch && *comparison.per == Normalization::Second;
        let wholes = Some(wholes);
        Ok(Self {
            divisors,
            densities,
            wholes,
            shifts_below,
            is_share,
            has_drift: comparison.has_drift(),
            is_batch,
            ..Self::of_levels(comparison)
        })
    }

    /// Makes a judge of a source's weights. It gives no verdicts if they cannot be compared.
    pub fn of_source(comparison: &Comparison, source: &Source) -> Result<Self> {
        let is_refused = obstacles::find(comparison, source)?.is_some();
        Ok(Self {
            is_refused,
            ..Self::of_amounts(comparison, Some(source), comparison.wholes(source)?)?
        })
    }

    /// Makes a judge of figures that are compared as they stand.
    pub fn of_levels(comparison: &Comparison) -> Self {
        let runs = comparison.runs.len();
        Self {
            baseline_runs: comparison.baseline_runs,
            divisors: vec![1.0; runs],
            densities: vec![1.0; runs],
            wholes: None,
            confidence: Confidence::new(1, runs),
            shifts_below: 1.0,
            is_share: false,
            has_drift: true,
            is_batch: false,
            is_refused: false,
        }
    }

    /// Corrects for the number of figures that are tested together.
    pub fn among(self, tests: usize) -> Self {
        Self { confidence: Confidence::new(tests, self.divisors.len()), ..self }
    }

    /// Whether even the largest change says only where weight moved.
    pub fn only_shifts(&self) -> bool {
        self.shifts_below.is_infinite()
    }

    /// Whether a figure could get any verdict but noise.
    pub fn is_testable(&self, sums: &[Sum]) -> bool {
        let all: Sum = sums.iter().copied().sum();
        let [baseline, current] = self.rates(sums);
        all.total as f64 / weight_of_event(all) >= LEAST_EVENTS
            && baseline.max(current) >= self.least_difference()
    }

    /// What each run's weight is multiplied by to make its side's normalised figure.
    pub fn factors(&self) -> Vec<f64> {
        let factors = |side: &[f64]| vec![finite(1.0 / side.iter().sum::<f64>()); side.len()];
        self.sides(&self.divisors).map(factors).concat()
    }

    /// The normalised figure of each side.
    pub fn rates(&self, sums: &[Sum]) -> [f64; 2] {
        let (sums, divisors) = (self.sides(sums), self.sides(&self.divisors));
        [0, 1].map(|side| {
            let total: f64 = sums[side].iter().map(|sum| sum.total as f64).sum();
            finite(total / divisors[side].iter().sum::<f64>())
        })
    }

    pub fn whole_rates(&self) -> [f64; 2] {
        self.wholes.as_ref().map_or([0.0; 2], |wholes| self.rates(wholes))
    }

    /// How many standard deviations of counting noise its change is, rises being positive.
    pub fn surprise(&self, sums: &[Sum]) -> f64 {
        let variance =
            zip(sums, self.factors()).map(|(sum, factor)| sum.squares() * factor * factor);
        let [baseline, current] = self.rates(sums);
        finite((current - baseline) / variance.sum::<f64>().sqrt())
    }

    /// The change of an average, given its totals and their counts.
    pub fn change_of_mean(&self, sums: &[Sum], counts: &[f64]) -> Change {
        if counts.iter().all(|&count| count == 0.0) {
            return Change::between(0.0, 0.0).judged(Verdict::Noise, false);
        }
        Self { divisors: counts.to_vec(), ..self.clone() }.change(sums)
    }

    pub fn change(&self, sums: &[Sum]) -> Change {
        let [baseline, current] = self.rates(sums);
        let change = Change::between(baseline, current);
        if self.is_refused || self.divisors.iter().any(|&divisor| divisor <= 0.0) {
            return change;
        }
        if baseline.max(current) <= 0.0 {
            return change.judged(Verdict::Noise, false);
        }
        let (rate, rests) = (self.ratio(sums, &self.divisors), self.rests(sums));
        let allowance = NoiseModel { drift: self.has_drift, ..EVERYTHING };
        let mut interval = rate.interval(self.confidence, allowance);
        if direction(interval) == 0
            && let Some(rests) = &rests
        {
            interval = self.against_the_rest(sums, rests, &rate).unwrap_or(interval);
        }
        let way = direction(interval);
        let is_doubtful = way != 0
            && (rate.direction_of_medians() != way
                || self.is_only_stretched(sums, rests.as_deref(), way));
        if is_doubtful {
            interval = [interval[0].min(0.0), interval[1].max(0.0)];
        }
        let factor = baseline.max(current) / baseline.min(current);
        let is_large =
            factor >= LEAST_FACTOR && change.difference().abs() >= self.least_difference();
        let verdict = match way {
            _ if is_doubtful || !is_large || !self.is_testable(sums) => Verdict::Noise,
            1 if baseline == 0.0 => Verdict::New,
            -1 if current == 0.0 => Verdict::Gone,
            1 => Verdict::Up,
            -1 => Verdict::Down,
            _ => Verdict::Noise,
        };
        let is_shift = self.only_shifts() || factor < self.shifts_below;
        change.within(interval.map(f64::exp)).judged(verdict, is_shift)
    }

    /// Drift moves all rows alike. So a row that also moved against the rest, and further than the
    /// rest did, needs no allowance for it.
    fn against_the_rest(&self, sums: &[Sum], rests: &[Sum], rate: &Ratio) -> Option<[f64; 2]> {
        let interval = rate.interval(self.confidence, COUNTING);
        if direction(interval) == 0 || rests.iter().any(|rest| rest.total <= 0) {
            return None;
        }
        let error = |side: &[Sum]| {
            let rest: Sum = side.iter().copied().sum();
            rest.squares() / (rest.total as f64).powi(2)
        };
        let allowance = NoiseModel {
            spread: true,
            variance: self.sides(rests).map(error).iter().sum(),
            ..COUNTING
        };
        let odds = self.ratio(sums, &rests.iter().map(|rest| rest.total as f64).collect_vec());
        let agrees = direction(odds.interval(self.confidence, allowance)) == direction(interval);
        (agrees && rate.log().abs() > self.ratio(rests, &self.divisors).log().abs())
            .then_some(interval)
    }

    /// When other work gets dearer and the run longer, a row's rate falls though it costs what it
    /// did. Its total then shows that.
    fn is_only_stretched(&self, sums: &[Sum], rests: Option<&[Sum]>, way: i8) -> bool {
        let of_rest = |rests| {
            direction(self.ratio(rests, &self.divisors).interval(self.confidence, COUNTING))
        };
        let total = || self.ratio(sums, &self.densities).interval(self.confidence, EVERYTHING);
        let is_in_step = || {
            let [total, rate] =
                [&self.densities, &self.divisors].map(|it| self.ratio(sums, it).log());
            total / rate >= 0.75
        };
        (self.is_batch || rests.is_some_and(|rests| of_rest(rests) == -way))
            && !is_in_step()
            && direction(total()) != way
    }

    fn rests(&self, sums: &[Sum]) -> Option<Vec<Sum>> {
        let wholes = self.wholes.as_ref().filter(|_| !self.is_share)?;
        Some(zip(wholes, sums).map(|(&whole, &sum)| whole - sum).collect())
    }

    fn ratio(&self, sums: &[Sum], divisors: &[f64]) -> Ratio {
        let weight = weight_of_event(sums.iter().copied().sum());
        let counts = zip(sums, divisors)
            .map(|(sum, &divisor)| Count { events: sum.total as f64 / weight, divisor });
        Ratio(self.sides(&counts.collect_vec()).map(<[_]>::to_vec))
    }

    fn least_difference(&self) -> f64 {
        mean(self.whole_rates()) * LEAST_SHARE
    }

    fn sides<'t, T>(&self, by_run: &'t [T]) -> [&'t [T]; 2] {
        super::sides::sides(by_run, self.baseline_runs)
    }
}

/// Events of unequal weight are as noisy as fewer events of this one weight.
fn weight_of_event(sum: Sum) -> f64 {
    finite(sum.squares() / sum.total as f64).max(1.0)
}

fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn samples(count: i64) -> Sum {
        Sum::new(count, count as f64)
    }

    /// Judges runs that are each given as seconds, a row's samples, and the other rows' samples.
    fn judge(baseline: &[(f64, i64, i64)], current: &[(f64, i64, i64)]) -> Change {
        let runs = [baseline, current].concat();
        let judge = Judge {
            baseline_runs: baseline.len(),
            divisors: runs.iter().map(|run| run.0).collect(),
            densities: vec![1.0; runs.len()],
            wholes: Some(runs.iter().map(|run| samples(run.1 + run.2)).collect()),
            confidence: Confidence::new(20, runs.len()),
            shifts_below: 1.0,
            is_share: false,
            has_drift: true,
            is_batch: false,
            is_refused: false,
        };
        judge.change(&runs.iter().map(|run| samples(run.1)).collect_vec())
    }

    #[test]
    fn a_small_rise_counts_only_if_the_rest_stood_still() {
        assert_eq!(judge(&[(10.0, 5_000, 20_000)], &[(10.0, 6_500, 20_000)]).direction(), 1);
        assert_eq!(judge(&[(10.0, 5_000, 20_000)], &[(10.0, 6_500, 26_000)]).direction(), 0);
    }

    #[test]
    fn a_row_does_not_improve_because_other_work_stretched_the_run() {
        assert_eq!(judge(&[(10.0, 5_000, 1_000)], &[(25.0, 5_000, 20_000)]).direction(), 0);
        assert_eq!(judge(&[(10.0, 5_000, 1_000)], &[(25.0, 5_000, 2_500)]).direction(), -1);
    }

    #[test]
    fn one_odd_run_among_three_is_not_a_change() {
        let quiet = (10.0, 0, 1_000);
        assert_eq!(judge(&[quiet; 3], &[quiet, (10.0, 600, 1_000), quiet]).direction(), 0);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]
        #[test]
        fn swapping_mirrors_and_a_side_equals_itself(
            [a, b] in prop::array::uniform2(prop::collection::vec((1.0..9.0, 0..400i64, 0..900i64), 1..4))
        ) {
            prop_assert_eq!(judge(&a, &b).direction(), -judge(&b, &a).direction());
            prop_assert_eq!(judge(&a, &a).verdict(), Some(Verdict::Noise));
        }
    }
}
