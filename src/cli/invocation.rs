//! Opens the recordings that a command names, and reads its selection against them.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::arguments::{CompareOptions, SelectionOptions};
use super::outcome::{Outcome, say};
use super::saved::Saved;
use crate::analysis::table::{Baseline, Normalization, TableOptions};
use crate::model::error::file_name;
use crate::query::Query;
use crate::store::{Access, Recording};
use crate::{Error, Result, Task};

pub struct Inputs<'a> {
    pub paths: &'a [PathBuf],
    /// The plentiful event types that will be read.
    pub expected: &'a [&'a str],
    pub selection: &'a SelectionOptions,
    pub compare: &'a CompareOptions,
}

/// The files on each side, with those of an investigation in its place.
struct InputFiles {
    saved: Option<Saved>,
    paths: Vec<PathBuf>,
    more_runs: Vec<PathBuf>,
    baseline: Vec<PathBuf>,
}

impl Inputs<'_> {
    fn files(&self) -> Result<InputFiles> {
        let CompareOptions { baseline, run, .. } = self.compare;
        let (mut paths, mut more_runs, mut baseline) =
            (self.paths.to_vec(), run.clone(), baseline.clone());
        let saved = Saved::among(self.paths)?;
        if let Some(saved) = &saved {
            paths = saved.runs[..1].to_vec();
            // A baseline on the command line takes the place of the investigation's.
            if baseline.is_empty() {
                (baseline, more_runs) = (saved.baseline.clone(), [&saved.runs[1..], run].concat());
            }
        }
        Ok(InputFiles { saved, paths, more_runs, baseline })
    }

    /// Of the current side's files, and of the baseline's if it has its own. A report may be
    /// published, so they leave out the folders.
    pub fn names(&self) -> Result<(String, Option<String>)> {
        let InputFiles { paths, more_runs, baseline, .. } = self.files()?;
        let names = |paths: &[PathBuf]| paths.iter().map(|path| file_name(path)).join(", ");
        Ok((names(&[paths, more_runs].concat()), (!baseline.is_empty()).then(|| names(&baseline))))
    }

    /// Calls `answer` with the baseline, if there is one, and with an investigation's source.
    pub fn answer<T>(&self, answer: impl FnOnce(Query, TableOptions) -> Outcome<T>) -> Outcome<T> {
        let task = Task::default();
        let open = |paths: &[PathBuf]| {
            Recording::open_expecting(paths, Access::Brief, self.expected, &task).map(Arc::new)
        };
        let each = |paths: &[PathBuf]| paths.chunks(1).map(open).collect::<Result<Vec<_>>>();
        let (InputFiles { saved, paths, more_runs, baseline: runs }, compare) =
            (self.files()?, self.compare);
        let (recording, runs, more_runs) = (open(&paths)?, each(&runs)?, each(&more_runs)?);
        let mut selection = self.selection.resolve(&recording)?;
        let mut known = Baseline { runs, more_runs, ..Baseline::default() };
        if let Some(saved) = &saved {
            saved.apply(
                &recording,
                &mut selection,
                compare.baseline.is_empty().then_some(&mut known),
            );
        }
        let query = Query::new(&recording, &selection, &task);
        let baseline = self.baseline(query, known)?;
        let outcome = answer(
            query,
            TableOptions {
                source: saved.and_then(|it| it.place.source),
                baseline: baseline.clone(),
                ..TableOptions::default()
            },
        );
        warnings(query, baseline.as_ref()).iter().for_each(|warning| say(warning));
        // The process is about to end, which frees millions of stacks faster than dropping them would.
        std::mem::forget((recording, baseline));
        outcome
    }

    fn baseline(&self, query: Query, runs: Baseline) -> Result<Option<Baseline>> {
        let CompareOptions {
            baseline_from, baseline_to, per, operations, baseline_operations, ..
        } = self.compare;
        let has_range = baseline_from.is_some() || baseline_to.is_some();
        if runs.runs.is_empty() && !has_range {
            let is_asked = per.is_some() || operations.is_some() || !runs.more_runs.is_empty();
            let needs_one = "--run, --per and --operations need a baseline: give --baseline PATH.";
            return if is_asked { Err(Error::Usage(needs_one.to_owned())) } else { Ok(None) };
        }
        let first = runs.runs.first().map_or(query.recording, |run| run);
        let range = has_range
            .then(|| super::arguments::range(first, baseline_from, baseline_to))
            .transpose()?;
        let per = match (baseline_operations.clone().zip(operations.clone()), per) {
            (Some(sides), _) => Normalization::Operations(sides.into()),
            (None, Some(name)) => Normalization::parse(name, query)?,
            (None, None) => runs.per.clone(),
        };
        Ok(Some(Baseline { range: range.or(runs.range), per, ..runs }))
    }
}

/// What could not be read, of any run.
pub fn warnings(query: Query, baseline: Option<&Baseline>) -> Vec<String> {
    let others = baseline.into_iter().flat_map(|it| it.more_runs.iter().chain(&it.runs));
    query
        .recording
        .warnings()
        .into_iter()
        .chain(others.flat_map(|run| run.warnings()))
        .unique()
        .collect()
}
