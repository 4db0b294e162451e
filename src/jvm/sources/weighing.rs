//! Visits the selected events of a source, each with its weight.

use std::hash::Hash;

use itertools::{Itertools, izip};

use super::part::SourcePart;
use super::wall;
use crate::Result;
use crate::jvm::sampling::{Sampler, Samplings};
use crate::jvm::waits::activity::Doing;
use crate::model::{Source, TimeRange, Unit, field};
use crate::query::{ESTIMATE, Measure, Query, Rows, Scan, Sum};
use crate::store::{Footprint, STACK, START};

/// async-profiler writes the unchanging samples of a sleeping thread as one event.
const BATCH_SIZE: &str = "samples";
const BATCH_SPAN: &str = field::timeSpan;

/// One block of a source's events. The vectors have an item for every row.
pub(crate) struct WeightedRows<'a> {
    /// Its position in [`Source::parts_in`].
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

impl WeightedRows<'_> {
    /// Whether each event is in the result: it starts in the selection, or lasts into it.
    pub fn involved(&self) -> Vec<bool> {
        self.counted
            .iter()
            .zip(&self.weights)
            .map(|(&is_counted, &weight)| is_counted | (weight > 0))
            .collect()
    }

    pub fn doing(&self, part: &SourcePart, row: usize) -> Doing {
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
    pub(crate) fn fold<T: Send>(
        &self,
        query: Query,
        fields: (&[&str], bool),
        init: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, WeightedRows) + Sync,
    ) -> Result<Vec<T>> {
        self.each_part(query, fields, |scan, _, weigh| {
            scan.fold(&init, |state, rows| visit(state, weigh(rows)))
        })
    }

    /// The same, as [`Scan::fold_in_parts`] does it.
    pub(crate) fn fold_in_parts<T: Default + Footprint + Clone + Send + Sync + 'static>(
        &self,
        query: Query,
        what: impl Hash + Eq + Clone + Send + Sync + 'static,
        fields: (&[&str], bool),
        visit: impl Fn(&mut T, WeightedRows) + Sync,
    ) -> Result<Vec<T>> {
        self.each_part(query, fields, |scan, (index, part), weigh| {
            let visit = |state: &mut T, rows: Rows| visit(state, weigh(rows));
            // The weights of wall-clock samples go by the range in ways that a scan does not know.
            match part.sampler {
                Some(Sampler::Wall) => scan.fold(T::default, visit),
                _ => scan.fold_in_parts((self.clone(), index, what.clone()), T::default, visit),
            }
        })
    }

    /// `fold` is given each part's scan, the part with its position, and what weighs a block of it.
    fn each_part<T>(
        &self,
        query: Query,
        (fields, with_threads): (&[&str], bool),
        fold: impl Fn(
            &Scan,
            (usize, &SourcePart),
            &(dyn Fn(Rows) -> WeightedRows + Sync),
        ) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let (parts, mut states) = (self.parts_in(query.recording), Vec::new());
        let parts =
            parts.iter().enumerate().filter(|it| query.recording.count(&it.1.input.event_type) > 0);
        // Where samples are added to waits, each stands for its period.
        let is_timed =
            |part: &SourcePart| part.sampler.is_some() && self.unit() == Unit::Nanoseconds;
        let is_judged = |part: &SourcePart| is_timed(part) && part.sampler == Some(Sampler::Wall);
        let is_batched = |part: &SourcePart| part.measure == Measure::Field(BATCH_SIZE);
        let wanted = parts.clone().map(|(_, part)| {
            let thread = query.recording.event_type(&part.input.event_type).thread_column();
            let extras = [
                (with_threads, &[thread][..]),
                (is_batched(part), &[START, BATCH_SPAN]),
                (is_judged(part), &wall::FIELDS),
            ];
            let extras = extras.iter().filter(|it| it.0).flat_map(|it| it.1).copied();
            (
                &part.input,
                fields.iter().copied().chain(extras).chain(part.weighing().fields()).collect(),
            )
        });
        let wanted = wanted.collect_vec();
        let timeless = query.selection.timeless(|_| true);
        query.decode(&wanted)?;
        for ((index, part), (input, fields)) in parts.zip(&wanted) {
            let (is_timed, is_judged, is_batched) =
                (is_timed(part), is_judged(part), is_batched(part));
            let scan =
                if is_batched { query.with(&timeless) } else { query }.scan(input, fields)?;
            if scan.blocks().next().is_none() {
                continue;
            }
            let samplings = (is_timed || is_batched).then(|| Samplings::of(query)).transpose()?;
            let judge =
                is_judged.then(|| wall::WallClassifier::of(query, &part.input)).transpose()?;
            states.extend(fold(&scan, (index, part), &|rows| {
                let (counted, measure) = (rows.counted(), part.measure);
                let sampling = samplings.as_ref().map(|all| all.0[rows.block.segment]);
                let mut block = WeightedRows {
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
                if is_timed && rows.has(ESTIMATE) {
                    block.weights = rows.weights(Measure::Field(ESTIMATE), &block.counted);
                } else if is_timed {
                    block.weights.iter_mut().for_each(|it| *it = it.saturating_mul(block.period));
                }
                block.doings = judge.as_ref().map(|it| it.doings(query, &rows, &mut block.weights));
                block
            })?);
        }
        Ok(states)
    }

    /// Its samples times their period, which is less than the CPU time where the sampler skips.
    pub(crate) fn sampled_time(&self, query: Query, weight: f64) -> Result<Option<f64>> {
        Ok(match self {
            Self::CpuTime => Some(weight),
            Self::Cpu => self.period(query)?.map(|period| weight * period as f64),
            _ => None,
        })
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
        let count = |counts: &mut Vec<_>, block: WeightedRows| {
            let samples: f64 = block.weights.iter().map(|&weight| weight as f64).sum();
            let period = samplings.0[block.rows.block.segment].stated_period(sampler);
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

/// The selected weight of each stack by id, and the whole weight, with events that have no stack.
pub(crate) fn stack_weights(query: Query, source: &Source) -> Result<(Vec<Sum>, Sum)> {
    // Shifted by one, so that the first item can stand for no stack.
    let parts = source.fold(query, (&[STACK], false), Vec::new, |sums: &mut Vec<Sum>, block| {
        let stacks = block.rows.column(STACK);
        let last = stacks.bounds().map_or(0, |bounds| *bounds.end() as usize + 1);
        sums.resize(sums.len().max(last + 1), Sum::default());
        for (index, weight) in izip!(stacks.map(|cell| (cell.max(-1) + 1) as usize), block.weights)
        {
            sums[index] += Sum::of(weight);
        }
    })?;
    let mut sums = vec![Sum::default(); parts.iter().map(Vec::len).max().unwrap_or(1)];
    for part in parts {
        sums.iter_mut().zip(part).for_each(|(sum, weight)| *sum += weight);
    }
    let whole = sums.iter().copied().sum();
    Ok((sums.into_iter().skip(1).collect(), whole))
}
