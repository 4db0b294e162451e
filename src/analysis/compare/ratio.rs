//! An interval for how much a rate grew from one set of runs to another.

use std::iter::zip;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::sides::mean;

/// The chance of any false verdict among all that are tested together.
const ERROR_RATE: f64 = 0.05;
/// The standard deviation of a whole run's speed from one run to the next, until runs show it.
pub const DRIFT: f64 = 0.12;
/// Drift is one draw for all rows, so it needs no correction for their number. This covers 98%.
const DRIFT_QUANTILE: f64 = 2.33;
/// The standard deviation of one row against the others, as when the JIT inlines differently.
const ROW_DRIFT: f64 = 0.03;
/// [`DRIFT`] and [`ROW_DRIFT`] weigh as much as this many extra runs do.
const PRIOR_RUNS: f64 = 4.0;

/// One run's events, counted in units of equal weight, and what they are divided by.
#[derive(Clone, Copy)]
pub struct Count {
    pub events: f64,
    pub divisor: f64,
}

/// How many standard deviations make an interval.
#[derive(Clone, Copy)]
pub struct Confidence {
    known: f64,
    /// The number to use for a deviation that is estimated from the runs.
    estimated: f64,
}

impl Confidence {
    pub fn new(tests: usize, runs: usize) -> Self {
        let level = 1.0 - ERROR_RATE / 2.0 / tests.max(1) as f64;
        let student = StudentsT::new(0.0, 1.0, runs as f64 - 2.0 + PRIOR_RUNS);
        let known = Normal::standard().inverse_cdf(level);
        Self { known, estimated: student.map_or(known, |it| it.inverse_cdf(level)) }
    }
}

/// What an interval allows for, besides counting noise.
#[derive(Clone, Copy)]
pub struct NoiseModel {
    pub drift: bool,
    /// The spread between the runs of a side.
    pub spread: bool,
    /// The relative variance of the divisors.
    pub variance: f64,
}

/// The ratio of two rates, held as the baseline's runs and the current ones.
pub struct Ratio(pub [Vec<Count>; 2]);

impl Ratio {
    /// The ratio's logarithm. Half an event is added to each side, which keeps it finite.
    pub fn log(&self) -> f64 {
        let [baseline, current] = self.pooled().map(|side| (side.events + 0.5) / side.divisor);
        (current / baseline).ln()
    }

    /// The logarithms of the ratio's bounds.
    pub fn interval(&self, confidence: Confidence, allowance: NoiseModel) -> [f64; 2] {
        let ([baseline, current], z) = (self.pooled(), confidence.known);
        let scale = (baseline.divisor / current.divisor).ln();
        let low = least_log_odds(current.events, baseline.events, z) + scale;
        let high = scale - least_log_odds(baseline.events, current.events, z);

        let (excess, freedom) = if allowance.spread { self.excess_spread() } else { (0.0, 0.0) };
        let drift = if allowance.drift { DRIFT_QUANTILE * DRIFT } else { 0.0 };
        let assumed = PRIOR_RUNS * (drift.powi(2) + (z * ROW_DRIFT).powi(2));
        let per_run = (assumed + confidence.estimated.powi(2) * excess) / (PRIOR_RUNS + freedom);
        let per_side = self.0.iter().map(|runs| per_run / runs.len() as f64).sum::<f64>();
        let more = (per_side + z * z * allowance.variance).sqrt();
        let centre = match baseline.events.min(current.events) {
            0.0 => self.log().max(low).min(high),
            _ => (current.events / baseline.events).ln() + scale,
        };
        [centre - (centre - low).hypot(more), centre + (high - centre).hypot(more)]
    }

    /// 1 if most of the current runs have a higher rate than most of the baseline's, -1 if lower.
    pub fn direction_of_medians(&self) -> i8 {
        let [baseline, current] = self.0.each_ref().map(|runs| {
            let mut rates: Vec<_> = runs.iter().map(|run| run.events / run.divisor).collect();
            rates.sort_by(f64::total_cmp);
            [rates[(rates.len() - 1) / 2], rates[rates.len() / 2]]
        });
        i8::from(current[0] > baseline[1]) - i8::from(current[1] < baseline[0])
    }

    fn pooled(&self) -> [Count; 2] {
        self.0.each_ref().map(|runs| Count {
            events: runs.iter().map(|run| run.events).sum(),
            divisor: runs.iter().map(|run| run.divisor).sum(),
        })
    }

    /// The squared relative deviations of the runs from their side's rate, less what counting noise
    /// explains, and their degrees of freedom.
    fn excess_spread(&self) -> (f64, f64) {
        let (mut squares, mut freedom) = (0.0, 0.0);
        for (runs, side) in zip(&self.0, self.pooled()).filter(|(_, side)| side.events > 0.0) {
            let expected = |run: &Count| run.divisor * side.events / side.divisor;
            let own_freedom = runs.len() as f64 - 1.0;
            squares +=
                runs.iter().map(|run| (run.events / expected(run) - 1.0).powi(2)).sum::<f64>();
            squares -= own_freedom * mean(runs.iter().map(|run| 1.0 / expected(run)));
            freedom += own_freedom;
        }
        (squares.max(0.0), freedom)
    }
}

/// Wilson's lower bound, with a continuity correction, on the odds of one count against another.
fn least_log_odds(own: f64, other: f64, z: f64) -> f64 {
    let (all, own) = (own + other, (own - 0.5).max(0.0));
    let margin = z * (own * (all - own) / all + z * z / 4.0).sqrt();
    let share = (own + z * z / 2.0 - margin) / (all + z * z);
    if own > 0.0 && share > 0.0 { (share / (1.0 - share)).ln() } else { f64::NEG_INFINITY }
}

/// 1 if the interval lies above no change, and -1 if below.
pub fn direction([low, high]: [f64; 2]) -> i8 {
    i8::from(low > 0.0) - i8::from(high < 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(baseline: &[f64], current: &[f64], tests: usize) -> i8 {
        let runs =
            |events: &[f64]| events.iter().map(|&events| Count { events, divisor: 1.0 }).collect();
        let confidence = Confidence::new(tests, baseline.len() + current.len());
        let allowance = NoiseModel { drift: true, spread: true, variance: 0.0 };
        direction(Ratio([runs(baseline), runs(current)]).interval(confidence, allowance))
    }

    #[test]
    fn wilsons_bound_has_its_published_value() {
        // Newcombe (1998), method 4: 81 of 263 gives 0.2535 to 0.3682.
        let share = |log_odds: f64| (1e4 / (1.0 + (-log_odds).exp())).round();
        assert_eq!(share(least_log_odds(81.0, 182.0, 1.96)), 2535.0);
        assert_eq!(share(-least_log_odds(182.0, 81.0, 1.96)), 3682.0);
    }

    #[test]
    fn more_rows_need_more_explanation() {
        assert_eq!([1, 1000].map(|tests| judge(&[0.0], &[12.0], tests)), [1, 0]);
    }

    #[test]
    fn steady_runs_show_what_single_ones_cannot_and_unsteady_ones_hide_it() {
        assert_eq!(judge(&[10_000.0], &[13_000.0], 1), 0);
        assert_eq!(judge(&[10_000.0, 10_100.0, 9_900.0], &[13_000.0, 13_100.0, 12_900.0], 1), 1);
        assert_eq!(judge(&[130.0, 140.0, 125.0], &[135.0, 520.0, 128.0], 1), 0);
    }
}
