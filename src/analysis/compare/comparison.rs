//! Puts the same question to every run of both sides.

use itertools::Itertools;

use super::sides::{side_name, sides};
use crate::model::{IntervalSet, Source, units};
use crate::query::{Baseline, Filter, Normalization, Query, Selection, Sum};
use crate::store::Recording;
use crate::{Error, Result, Task};

pub(crate) struct ComparedRun<'a> {
    pub(crate) recording: &'a Recording,
    pub(crate) selection: Selection,
    /// The length of the part of the selected range that was recorded.
    pub(crate) seconds: f64,
    /// What the run's amounts are divided by.
    pub(crate) divisor: f64,
}

pub struct Comparison<'a> {
    /// The baseline's runs come first, here and in every list that has an item for each run.
    pub(crate) runs: Vec<ComparedRun<'a>>,
    pub(crate) baseline_runs: usize,
    pub per: &'a Normalization,
    pub(crate) pace: Pace,
    pub(crate) task: &'a Task,
}

impl<'a> Comparison<'a> {
    pub fn new(query: Query<'a>, baseline: &'a Baseline) -> Result<Self> {
        let own = baseline.runs.is_empty().then_some(query.recording);
        let sides = [
            baseline.runs.iter().map(|run| &**run).chain(own).collect_vec(),
            [query.recording]
                .into_iter()
                .chain(baseline.more_runs.iter().map(|run| &**run))
                .collect(),
        ];
        let ranges = [baseline.range.unwrap_or(query.selection.range), query.selection.range];
        let (mut runs, mut baseline_runs) = (Vec::new(), 0);
        for (side, recordings) in sides.iter().enumerate() {
            // A file that is given twice is still one run.
            for &recording in recordings.iter().unique_by(|it| (it.start_ns, it.duration_ns)) {
                let selection = Selection { range: ranges[side], ..fitted(query, recording) };
                let query = Query::new(recording, &selection, query.task);
                let seconds = recorded_seconds(query, side)?;
                let divisor = baseline.per.divisor(query, seconds, side)?;
                runs.push(ComparedRun { recording, selection, seconds, divisor });
                baseline_runs += 1 - side;
            }
        }
        let (per, task) = (&baseline.per, query.task);
        let mut comparison = Self { runs, baseline_runs, per, pace: Pace::Set, task };
        comparison.pace = Pace::of(&comparison)?;
        Ok(comparison)
    }

    /// The comparison that a query asks for, if it has a baseline.
    pub fn of(query: Query<'a>) -> Result<Option<Self>> {
        query.baseline.map(|baseline| Self::new(query, baseline)).transpose()
    }

    pub fn required(query: Query<'a>) -> Result<Self> {
        let none = "Give something to check against, as in --baseline before.jfr.";
        Self::of(query)?.ok_or_else(|| Error::Usage(none.to_owned()))
    }

    pub fn queries(&self) -> impl Iterator<Item = Query<'_>> {
        self.runs.iter().map(|run| Query {
            is_matched: true,
            ..Query::new(run.recording, &run.selection, self.task)
        })
    }

    /// The first run of the baseline, and of the other side.
    pub fn firsts(&self) -> [Query<'_>; 2] {
        let queries = self.queries().collect_vec();
        self.sides(&queries).map(|side| side[0])
    }

    /// Calls `ask` for each run on its own thread, since one in the pool must not use the cache.
    pub fn each<T: Send>(&self, ask: impl Fn(Query) -> Result<T> + Sync) -> Result<Vec<T>> {
        std::thread::scope(|scope| {
            let asked = self.queries().map(|query| (query, &ask));
            let threads = asked.map(|(query, ask)| scope.spawn(move || ask(query))).collect_vec();
            let answers = threads.into_iter().map(|thread| thread.join());
            answers.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    /// Splits a list by run into the baseline's items and the current side's.
    pub fn sides<'t, T>(&self, by_run: &'t [T]) -> [&'t [T]; 2] {
        sides(by_run, self.baseline_runs)
    }

    /// The first kind of sample that every run has.
    pub fn default_source(&self) -> Result<Source> {
        let recorded: Vec<_> = self.queries().map(Source::recorded).try_collect()?;
        let mut samples = [Source::CpuTime, Source::Cpu, Source::Wall].into_iter();
        let shared = samples.find(|source| recorded.iter().all(|it| it.contains(source)));
        shared.map_or_else(|| Source::default_for(self.firsts()[1]), Ok)
    }

    /// The selected weight of a source in each run.
    pub(crate) fn wholes(&self, source: &Source) -> Result<Vec<Sum>> {
        let of_run = |query: Query| {
            let sum = || {
                let add = |sum: &mut Sum, block: crate::jvm::sources::weighing::WeightedRows| {
                    *sum += block.weights.into_iter().map(Sum::of).sum();
                };
                let parts = source.fold(query, (&[], false), Sum::default, add)?;
                Ok(vec![parts.into_iter().sum::<Sum>()])
            };
            let key = (source.clone(), query.selection.clone());
            Ok(query.recording.recent.get_or_compute(key, sum)?[0])
        };
        self.queries().map(of_run).collect()
    }

    /// The sampling period of a source in each run. Every level of a tree asks for it.
    pub(crate) fn periods(&self, source: &Source) -> Result<Vec<Option<i64>>> {
        let of_run = |query: Query| {
            let key = ("period", source.clone(), query.selection.clone());
            Ok(query.recording.recent.get_or_compute(key, || Ok([source.period(query)?]))?[0])
        };
        self.queries().map(of_run).collect()
    }

    /// Whether to allow for drift. Shares cancel it, and a benchmark's score already includes it.
    pub(crate) fn has_drift(&self) -> bool {
        *self.per != Normalization::Share && !self.is_scored()
    }

    pub(crate) fn is_scored(&self) -> bool {
        matches!(self.per, Normalization::Operations(_)) && self.pace != Pace::Set
    }

    /// Whether the comparison can tell only where weight moved, not whether things got worse.
    pub fn only_shifts(&self) -> bool {
        self.pace.only_shifts(self.per)
    }

    /// Scales an amount summed over the baseline to the first current run's time or work.
    pub fn as_if_current(&self, amount: f64) -> f64 {
        let [baseline, current] = self.sides(&self.runs);
        amount * current[0].divisor / baseline.iter().map(|run| run.divisor).sum::<f64>()
    }
}

/// Fits the selection to another recording, in which a process id names nothing.
fn fitted(query: Query, recording: &Recording) -> Selection {
    query.selection.without(|it| matches!(it, Filter::Jvm { .. }) && recording != query.recording)
}

fn recorded_seconds(query: Query, side: usize) -> Result<f64> {
    let spans = query.recorded_times().iter().flat_map(IntervalSet::ranges).copied().collect();
    match IntervalSet::new(spans).covered(query.selection.range) {
        0 => Err(Error::NoEvidence(format!(
            "The range lies outside {}, which lasts {}.",
            side_name(side),
            units::duration(query.recording.duration_ns)
        ))),
        nanoseconds => Ok(nanoseconds as f64 / 1e9),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Clients or waits set the pace, so dearer work shows as more weight in a second.
    Set,
    /// Every run worked as fast as it could, so a second holds as many samples as ever.
    FlatOut,
    /// Every run worked flat out, from its JVM's start until its work was done.
    Batch,
}
