//! Compares runs, and tells change from noise. `docs/comparing.md` states the method.

mod culprits;
mod differences;
mod judge;
mod obstacles;
mod pace;
mod per;
mod ratio;
mod sheet;
pub mod summary;

use std::sync::Arc;

use itertools::Itertools;

pub use self::differences::{Difference, differences};
pub(super) use self::judge::Judge;
use self::pace::Pace;
pub use self::per::{Operations, Per};
pub(super) use self::sheet::sheet;
use super::Source;
use crate::query::{Filter, IntervalSet, Query, Selection, Sum, TimeRange, units};
use crate::store::Recording;
use crate::{Error, Result, Task};

/// What to compare the recording of a query with.
#[derive(Clone, Default, PartialEq)]
pub struct Baseline {
    /// With none, the baseline is another range of the query's own recording.
    pub runs: Vec<Arc<Recording>>,
    /// Further runs on the query's side.
    pub more_runs: Vec<Arc<Recording>>,
    /// `None` for the query's own.
    pub range: Option<TimeRange>,
    pub per: Per,
}

/// Stands for a [`Baseline`] in a cache, which must not keep recordings alive.
pub(super) type BaselineKey = ([Vec<u64>; 2], Option<TimeRange>, Per);

impl Baseline {
    pub(super) fn key(&self) -> BaselineKey {
        let serials = |runs: &Vec<Arc<Recording>>| runs.iter().map(|run| run.serial).collect();
        ([&self.runs, &self.more_runs].map(serials), self.range, self.per.clone())
    }
}

struct Run<'a> {
    recording: &'a Recording,
    selection: Selection,
    /// Of the range, as far as it was recorded.
    seconds: f64,
    /// What its amounts are divided by.
    divisor: f64,
}

pub struct Comparison<'a> {
    /// The baseline's come first. So they do in every list that has an item for each run.
    runs: Vec<Run<'a>>,
    baseline_runs: usize,
    pub per: &'a Per,
    pace: Pace,
    task: &'a Task,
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
                runs.push(Run { recording, selection, seconds, divisor });
                baseline_runs += 1 - side;
            }
        }
        let (per, task) = (&baseline.per, query.task);
        let mut comparison = Self { runs, baseline_runs, per, pace: Pace::Set, task };
        comparison.pace = Pace::of(&comparison)?;
        Ok(comparison)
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

    /// Asks every run the same. Each gets a thread, since one in the pool must not use the cache.
    pub fn each<T: Send>(&self, ask: impl Fn(Query) -> Result<T> + Sync) -> Result<Vec<T>> {
        std::thread::scope(|scope| {
            let asked = self.queries().map(|query| (query, &ask));
            let threads = asked.map(|(query, ask)| scope.spawn(move || ask(query))).collect_vec();
            let answers = threads.into_iter().map(|thread| thread.join());
            answers.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    /// The baseline's items, and the others.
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
    fn wholes(&self, source: &Source) -> Result<Vec<Sum>> {
        let of_run = |query: Query| {
            let sum = || {
                let add = |sum: &mut Sum, block: super::source::Weighed| {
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
    fn periods(&self, source: &Source) -> Result<Vec<Option<i64>>> {
        let of_run = |query: Query| {
            let key = ("period", source.clone(), query.selection.clone());
            Ok(query.recording.recent.get_or_compute(key, || Ok([source.period(query)?]))?[0])
        };
        self.queries().map(of_run).collect()
    }

    /// Shares cancel it, and the score of a benchmark has it in it.
    fn has_drift(&self) -> bool {
        *self.per != Per::Share && !self.is_scored()
    }

    fn is_scored(&self) -> bool {
        matches!(self.per, Per::Operations(_)) && self.pace != Pace::Set
    }

    /// Whether it can tell only where weight moved, and not whether things got worse.
    pub fn only_shifts(&self) -> bool {
        self.pace.only_shifts(self.per)
    }

    /// What the changes mean, and how far to trust them.
    pub fn notes(&self) -> Vec<String> {
        let runs = match self.sides(&self.runs).map(<[_]>::len) {
            [1, 1] if !self.has_drift() => {
                "With one run a side, run-to-run variation is unknown.".to_owned()
            }
            [1, 1] => format!(
                "With one run a side, run-to-run variation is unknown, and is taken to be {:.0}%.",
                ratio::DRIFT * 100.0
            ),
            [baseline, current] => format!(
                "Figures are means of {} against {} in the baseline, whose spread sets the intervals.",
                units::counted(current as i64, "run"),
                units::count(baseline as i64)
            ),
        };
        let pace = self.pace.note(self.per).map(str::to_owned);
        let [was, now] = self.firsts();
        let (was_range, range) = (was.selection.range, now.selection.range);
        let overlap = was.recording == now.recording
            && was_range != range
            && !was_range.intersection(range).is_empty();
        let overlap = overlap
            .then(|| "The two ranges overlap, which hides some of their difference.".to_owned());
        [format!("Changes are {}.", self.per.phrase()), runs]
            .into_iter()
            .chain(overlap)
            .chain(pace)
            .collect()
    }

    /// The same, around the notes of a result. If a `source` cannot be compared, that comes first.
    pub fn notes_with(
        &self,
        source: Option<&Source>,
        baseline: &[String],
        current: &[String],
    ) -> Result<Vec<String>> {
        let obstacle = source.map(|source| obstacles::find(self, source)).transpose()?.flatten();
        let periods = source.map(|source| self.periods(source)).transpose()?.unwrap_or_default();
        let scaled = (!periods.into_iter().flatten().all_equal())
            .then(|| "Changes allow for the different sampling periods.".to_owned());
        let theirs = baseline.first().filter(|&note| Some(note) != current.first());
        // What the two sentences end in alike is said once.
        let shared = |note: &str| {
            note.rsplit(' ')
                .zip(current.first().into_iter().flat_map(|it| it.rsplit(' ')))
                .take_while(|it| it.0 == it.1)
                .count()
        };
        let theirs = theirs.map(|note| match shared(note) {
            words @ 3.. => {
                note.split(' ')
                    .dropping_back(words - 1)
                    .join(" ")
                    .trim_end_matches([',', '.'])
                    .to_owned()
                    + "."
            }
            _ => note.clone(),
        });
        let (first, others) = current.split_at(current.len().min(1));
        let own = first.iter().cloned().chain(theirs.map(|note| format!("Baseline: {note}")));
        Ok(obstacle
            .into_iter()
            .chain(self.notes())
            .chain(scaled)
            .chain(own)
            .chain(others.iter().cloned())
            .collect())
    }

    /// What the baseline's runs would have had, of an amount, in the first current run's time or work.
    pub fn as_if_current(&self, amount: f64) -> f64 {
        let [baseline, current] = self.sides(&self.runs);
        amount * current[0].divisor / baseline.iter().map(|run| run.divisor).sum::<f64>()
    }
}

/// A process id names nothing in another recording.
fn fitted(query: Query, recording: &Recording) -> Selection {
    query.selection.without(|it| matches!(it, Filter::Jvm { .. }) && recording != query.recording)
}

fn recorded_seconds(query: Query, side: usize) -> Result<f64> {
    let spans = query.recorded_times().iter().flat_map(IntervalSet::ranges).copied().collect();
    match IntervalSet::new(spans).covered(query.selection.range) {
        0 => Err(Error::Invalid(format!(
            "The range lies outside {}, which lasts {}.",
            side_name(side),
            units::duration(query.recording.duration_ns)
        ))),
        nanoseconds => Ok(nanoseconds as f64 / 1e9),
    }
}

fn sides<T>(by_run: &[T], baseline_runs: usize) -> [&[T]; 2] {
    by_run.split_at(baseline_runs).into()
}

fn side_name(side: usize) -> &'static str {
    ["the baseline", "the recording"][side]
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    if count == 0.0 { 0.0 } else { sum / count }
}
