//! Opens the recordings that a command names, and reads its selection against them.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::arguments::{CompareOptions, SelectionOptions};
use super::{Outcome, say};
use crate::analysis::compare::{Baseline, Per};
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

impl Inputs<'_> {
    /// Calls `answer` with the baseline, if there is one, and all that could not be read.
    pub fn answer<T>(
        &self,
        answer: impl FnOnce(Query, Option<Baseline>) -> Outcome<T>,
    ) -> Outcome<T> {
        let task = Task::default();
        let open = |paths: &[PathBuf]| {
            Recording::open_expecting(paths, Access::Brief, self.expected, &task).map(Arc::new)
        };
        let each = |paths: &[PathBuf]| paths.chunks(1).map(open).collect::<Result<Vec<_>>>();
        let (recording, runs, more_runs) =
            (open(self.paths)?, each(&self.compare.baseline)?, each(&self.compare.run)?);
        let selection = self.selection.resolve(&recording)?;
        let query = Query::new(&recording, &selection, &task);
        let baseline = self.baseline(query, Baseline { runs, more_runs, ..Baseline::default() })?;
        let outcome = answer(query, baseline.clone());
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
            return if is_asked { Err(Error::Invalid(needs_one.to_owned())) } else { Ok(None) };
        }
        let first = runs.runs.first().map_or(query.recording, |run| run);
        let range = has_range
            .then(|| super::arguments::range(first, baseline_from, baseline_to))
            .transpose()?;
        let per = match (baseline_operations.clone().zip(operations.clone()), per) {
            (Some(sides), _) => Per::Operations(sides.into()),
            (None, Some(name)) => Per::parse(name, query)?,
            (None, None) => Per::default(),
        };
        Ok(Some(Baseline { range, per, ..runs }))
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
