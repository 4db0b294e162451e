//! Turns the options that the commands share into a session and a selection.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::arguments::{CompareOptions, SelectionOptions, range};
use super::outcome::say;
use crate::model::TimeRange;
use crate::query::{Baseline, Normalization, Query, Selection};
use crate::session::{Inputs, Request, Session, Sides};
use crate::{Error, Result, Task};

pub struct Invocation {
    pub inputs: Inputs,
    /// The process is about to end, which frees millions of stacks faster than dropping them would.
    pub session: ManuallyDrop<Session>,
    selection: Selection,
}

impl Invocation {
    /// `expected` names the plentiful event types that will be read.
    pub fn open(
        paths: &[PathBuf],
        expected: &[&str],
        selection: &SelectionOptions,
        compare: &CompareOptions,
    ) -> Result<Self> {
        let inputs = Inputs::new(paths, &compare.run, &compare.baseline)?;
        let (mut session, warnings) = inputs.open(expected, &Task::default())?;
        // The options narrow an investigation's selection, and a range replaces its own.
        let (given, saved) = (selection.resolve(&session.recording)?, &inputs.view.selection);
        let range = if given.range == TimeRange::ALL { saved.range } else { given.range };
        let selection = Selection { range, ..saved.narrowed(&given.filters) };
        warnings.iter().for_each(|warning| say(warning));
        session.baseline = baseline(&session, compare)?;
        Ok(Self { inputs, session: ManuallyDrop::new(session), selection })
    }

    /// Runs a command's analysis, and then says what could not be read.
    pub fn answer<T>(&self, sides: Sides, analysis: impl FnOnce(Query) -> T) -> T {
        let request = Request::new(self.selection.clone(), ()).on(sides);
        let answer = self.session.answer(&request, &Task::default(), |query, ()| analysis(query));
        self.session.warnings().iter().for_each(|warning| say(warning));
        answer
    }
}

fn baseline(session: &Session, options: &CompareOptions) -> Result<Option<Baseline>> {
    let CompareOptions { baseline_from, baseline_to, per, operations, baseline_operations, .. } =
        options;
    let opened = session.baseline.clone().unwrap_or_default();
    let has_range = baseline_from.is_some() || baseline_to.is_some();
    if opened.runs.is_empty() && !has_range {
        let is_asked = per.is_some() || operations.is_some() || !opened.more_runs.is_empty();
        let needs_one = "--run, --per and --operations need a baseline: give --baseline PATH.";
        return if is_asked { Err(Error::Usage(needs_one.to_owned())) } else { Ok(None) };
    }
    let first = opened.runs.first().unwrap_or(&session.recording);
    let range = has_range.then(|| range(first, baseline_from, baseline_to)).transpose()?;
    let per = match (baseline_operations.clone().zip(operations.clone()), per) {
        (Some(sides), _) => Normalization::Operations(sides.into()),
        (None, Some(name)) => Normalization::parse(name, &session.recording)?,
        (None, None) => opened.per.clone(),
    };
    Ok(Some(Baseline { range: range.or(opened.range), per, ..opened }))
}
