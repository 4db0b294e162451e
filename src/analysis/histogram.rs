//! Durations on a logarithmic scale, five bars to each power of ten.

use itertools::{Itertools, izip};

use crate::Result;
use crate::model::{Source, event, field, units};
use crate::query::{Condition, Dimension, FieldRef, Filter, Measure, Operator, Query};
use crate::store::DURATION;

#[derive(Debug, Clone, PartialEq)]
pub struct Histogram {
    /// Each bar's shortest duration, the duration that it stays under, and its count.
    pub bars: Vec<(i64, i64, i64)>,
    /// For each bar, what the baseline would count in as much time or work. It may be empty.
    pub baseline: Vec<f64>,
    subject: FieldRef,
}

fn edges() -> Vec<i64> {
    let decade = |power| [10, 15, 25, 40, 60].map(|digits| digits * 10i64.pow(power));
    [0].into_iter().chain((0..17).flat_map(decade)).chain([i64::MAX]).collect()
}

fn field_of(source: &Source) -> Option<&'static str> {
    match source {
        Source::Timed(name) if name == event::GARBAGE_COLLECTION => Some(field::longestPause),
        _ => source.parts().iter().all(|part| part.measure == Measure::Time).then_some(DURATION),
    }
}

impl Histogram {
    /// `None` if the source's events have no duration, or none is selected.
    pub fn of(query: Query, source: &Source) -> Result<Option<Self>> {
        Ok(Self::new(source, &Self::count(query, source)?, &[]))
    }

    /// The selected events in every bar that there can be.
    pub(super) fn count(query: Query, source: &Source) -> Result<Vec<i64>> {
        let (Some(field), edges) = (field_of(source), edges()) else { return Ok(Vec::new()) };
        // The search starts from the bar of the power of two below, which is at most two bars away.
        let from_power = (0..64)
            .map(|bits| edges.partition_point(|&edge| edge <= (1u64 << bits >> 1) as i64) - 1);
        let (from_power, none) = (from_power.collect_vec(), || vec![0; edges.len()]);
        let parts = source.fold(query, (&[field], false), none, |counts, block| {
            for (duration, is_counted) in izip!(block.rows.column(field).values(), block.counted) {
                let duration = duration.clamp(0, i64::MAX - 1);
                let mut bar = from_power[(64 - duration.leading_zeros()) as usize];
                for _ in 0..3 {
                    bar += usize::from(edges[bar + 1] <= duration);
                }
                counts[bar] += i64::from(is_counted & !block.rows.are_samples());
            }
        })?;
        Ok((0..edges.len() - 1).map(|bar| parts.iter().map(|counts| counts[bar]).sum()).collect())
    }

    pub(super) fn new(source: &Source, counts: &[i64], baseline: &[f64]) -> Option<Self> {
        let is_used =
            |&bar: &usize| counts[bar] > 0 || baseline.get(bar).is_some_and(|&it| it > 0.0);
        let (first, last) = (0..counts.len()).filter(is_used).minmax().into_option()?;
        // Empty bars at the sides keep a single one from filling the width.
        let (shown, edges) = (first.saturating_sub(2)..counts.len().min(last + 3), edges());
        Some(Self {
            baseline: baseline.get(shown.clone()).unwrap_or_default().to_vec(),
            bars: shown.map(|bar| (edges[bar], edges[bar + 1], counts[bar])).collect(),
            subject: match source {
                Source::Timed(name) => FieldRef::field(name, field_of(source)?),
                _ => FieldRef::Dimension(Dimension::Wait),
            },
        })
    }

    /// Whether there is more to see than one event.
    pub fn has_several(&self) -> bool {
        self.bars.iter().map(|bar| bar.2).sum::<i64>() > 1
            || self.baseline.iter().sum::<f64>() > 1.5
    }

    /// The filters that keep the events of some bars.
    pub fn filters(&self, bars: std::ops::RangeInclusive<usize>) -> Vec<Filter> {
        let ends = [
            (Operator::AtLeast, self.bars[*bars.start()].0),
            (Operator::Less, self.bars[*bars.end()].1),
        ];
        let exact = |ns| {
            Some(units::duration(ns))
                .filter(|text| units::parse_duration(text) == Some(ns))
                .unwrap_or(format!("{ns} ns"))
        };
        ends.map(|(operator, ns)| {
            Filter::Field(Condition { subject: self.subject.clone(), operator, value: exact(ns) })
        })
        .into()
    }
}
