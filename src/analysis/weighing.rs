//! Visits the selected events of a source, each with its weight.

use itertools::{Itertools, izip};

use super::Source;
use super::parts::Part;
use super::sampling::{Sampler, Samplings};
use super::wall::{self, Doing};
use crate::Result;
use crate::query::{Measure, Query, Rows, Selection, TimeRange};
use crate::store::{START, Unit};

/// async-profiler writes the unchanging samples of a sleeping thread as one event.
const BATCH_SIZE: &str = "samples";
const BATCH_SPAN: &str = "timeSpan";

/// One block of a source's events. The vectors have an item for every row.
pub(super) struct Weighed<'a> {
    /// Its position in [`Source::parts`].
    pub part: usize,
    pub measure: Measure,
    pub rows: Rows<'a>,
    pub counted: Vec<bool>,
    /// Zero for events that are not selected.
    pub weights: Vec<i64>,
    /// Of samples that count one each, in nanoseconds. Otherwise zero.
    pub period: i64,
    /// If its events are batches of samples: from the first selected one to the last.
    pub batches: Option<Vec<TimeRange>>,
    /// For wall-clock samples, where that differs from one to the next.
    doings: Option<Vec<Doing>>,
}

impl Weighed<'_> {
    /// Whether each event is in the result: it starts in the selection, or lasts into it.
    pub fn involved(&self) -> Vec<bool> {
        self.counted
            .iter()
            .zip(&self.weights)
            .map(|(&is_counted, &weight)| is_counted | (weight > 0))
            .collect()
    }

    pub fn doing(&self, part: &Part, row: usize) -> Doing {
        self.doings.as_ref().map_or(part.doing(), |doings| doings[row])
    }

    /// For a sample in a source of time: from when it was taken, for as long as it stands for.
    pub fn sample_span(&self, row: usize) -> TimeRange {
        match self.batches.as_ref().map(|batches| batches[row]) {
            Some(batch) => TimeRange { end: batch.end.saturating_add(self.period), ..batch },
            None => TimeRange::of(self.rows.column(START).get(row), self.weights[row]),
        }
    }

    /// The same, but around the time when it was taken.
    pub fn centred_sample_span(&self, row: usize) -> TimeRange {
        let span = self.sample_span(row);
        let period = if self.period > 0 { self.period } else { span.length() };
        TimeRange::of(span.start.saturating_sub(period / 2), span.length())
    }

    /// A batch can last for hours, so each of its samples belongs to the range that holds it.
    fn select_samples(&mut self, range: TimeRange) {
        let [starts, spans] = [START, BATCH_SPAN].map(|field| self.rows.column(field).values());
        let mut batches = Vec::with_capacity(starts.len());
        for (start, span, weight, is_counted) in
            izip!(starts, spans, &mut self.weights, &mut self.counted)
        {
            // Before version 4.3 the span was not recorded.
            let step = if span > 0 && *weight > 1 { span / (*weight - 1) } else { self.period };
            let step = step.max(1);
            let before = |time: i64| {
                let elapsed = (i128::from(time) - i128::from(start)).max(0) as u128;
                elapsed.div_ceil(step as u128).min(*weight as u128) as i64
            };
            let (first, end) = (before(range.start), before(range.end));
            let time = |sample: i64| start.saturating_add(sample.saturating_mul(step));
            batches.push(TimeRange { start: time(first), end: time(first.max(end - 1)) });
            *weight = (end - first).max(0);
            *is_counted &= range.contains(start);
        }
        self.batches = Some(batches);
    }
}

impl Source {
    /// Visits the selected events in parallel, and returns the workers' states.
    /// Besides `fields`, the rows have the field of their thread if `with_threads` is set.
    pub(super) fn fold<T: Send>(
        &self,
        query: Query,
        (fields, with_threads): (&[&str], bool),
        init: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Weighed) + Sync,
    ) -> Result<Vec<T>> {
        let mut states = Vec::new();
        let timeless =
            Selection { range: TimeRange::ALL, filters: query.selection.filters.clone() };
        for (index, part) in self.parts().into_iter().enumerate() {
            let ty = query.recording.event_type(&part.input.event_type);
            if ty.count == 0 {
                continue;
            }
            let is_batched = part.measure == Measure::Field(BATCH_SIZE);
            // Where samples are added to waits, each stands for its period.
            let is_timed = part.sampler.is_some() && self.unit() == Unit::Nanoseconds;
            let is_judged = is_timed && part.sampler == Some(Sampler::Wall);
            let extras = [
                (with_threads, &[ty.thread_column()][..]),
                (is_batched, &[START, BATCH_SPAN]),
                (is_judged, &wall::FIELDS),
            ];
            let extras = extras.iter().filter(|it| it.0).flat_map(|it| it.1).copied();
            let extras = extras.chain(part.weighing().fields());
            let fields = fields.iter().copied().chain(extras).collect_vec();
            let scanned = if is_batched { query.with(&timeless) } else { query };
            let scan = scanned.scan(&part.input, &fields)?;
            if scan.blocks().next().is_none() {
                continue;
            }
            let samplings = (is_timed || is_batched).then(|| Samplings::of(query)).transpose()?;
            let judge = is_judged.then(|| wall::Judge::of(query, &part.input)).transpose()?;
            states.extend(scan.fold(&init, |state, rows| {
                let (counted, measure) = (rows.counted(), part.measure);
                let sampling = samplings.as_ref().map(|all| all.0[rows.block.chunk]);
                let mut block = Weighed {
                    part: index,
                    weights: part.weighing().weights(&rows, &counted),
                    period: sampling
                        .zip(part.sampler)
                        .map_or(0, |(it, sampler)| it.period(sampler)),
                    batches: None,
                    doings: None,
                    measure,
                    rows,
                    counted,
                };
                if is_batched {
                    block.select_samples(query.selection.range);
                }
                if is_timed {
                    block.weights.iter_mut().for_each(|it| *it = it.saturating_mul(block.period));
                }
                block.doings = judge.as_ref().map(|it| it.doings(query, &rows, &mut block.weights));
                visit(state, block);
            })?);
        }
        Ok(states)
    }

    /// What one counted sample stands for, in nanoseconds: the mean over the selected samples, or
    /// over all if none is selected. `None` unless there are samples of time with a stated period.
    pub fn period(&self, query: Query) -> Result<Option<i64>> {
        let sampler = match self {
            Self::Cpu => Sampler::Cpu,
            Self::Wall => Sampler::Wall,
            Self::Native => Sampler::Native,
            _ => return Ok(None),
        };
        let samplings = Samplings::of(query)?;
        let count = |counts: &mut Vec<_>, block: Weighed| {
            let samples: f64 = block.weights.iter().map(|&weight| weight as f64).sum();
            let period = samplings.0[block.rows.block.chunk].stated_period(sampler);
            counts.extend((samples > 0.0).then_some((samples, period)));
        };
        let mut counts = self.fold(query, (&[], false), Vec::new, count)?.concat();
        if counts.is_empty() {
            counts = self.fold(query.unfiltered(), (&[], false), Vec::new, count)?.concat();
        }
        let samples: f64 = counts.iter().map(|it| it.0).sum();
        let time: Option<f64> = counts.iter().map(|it| Some(it.0 * it.1? as f64)).sum();
        Ok(time.filter(|_| samples > 0.0).map(|time| (time / samples).round() as i64))
    }
}
