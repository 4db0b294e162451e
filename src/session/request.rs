//! What the command line and the window ask, and the session that answers them.

use std::sync::Arc;

use itertools::Itertools;

use crate::Task;
use crate::query::{Baseline, BaselineKey, Query, Selection};
use crate::store::Recording;

/// The recordings that are open together.
#[derive(Clone)]
pub struct Session {
    pub recording: Arc<Recording>,
    pub baseline: Option<Baseline>,
}

/// Everything that an analysis may depend on, apart from the recordings. Being a plain value, it is
/// also what tells whether an earlier answer still holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request<P> {
    pub selection: Selection,
    pub sides: Sides,
    /// The answer is to be passed on. See [`Query::is_for_others`].
    pub is_for_others: bool,
    /// What the analysis itself takes, such as a table's options.
    pub parameters: P,
}

/// Which recordings a request is about, if the session has a baseline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sides {
    /// The current one, with the names that it recorded.
    Current,
    /// The same, but with names that match those of the baseline. See [`Query::is_matched`].
    Matched,
    Both,
}

/// Stands for the part of a session that a request reads, without keeping its recordings alive.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SessionKey(u64, bool, Option<BaselineKey>);

impl<P> Request<P> {
    pub fn new(selection: Selection, parameters: P) -> Self {
        Self { selection, sides: Sides::Current, is_for_others: false, parameters }
    }

    pub fn on(self, sides: Sides) -> Self {
        Self { sides, ..self }
    }

    pub fn within(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    pub fn for_others(self) -> Self {
        Self { is_for_others: true, ..self }
    }
}

impl Session {
    pub fn of(recording: Arc<Recording>) -> Self {
        Self { recording, baseline: None }
    }

    /// Runs an analysis. No front end makes a [`Query`] in any other way.
    pub fn answer<P, V>(
        &self,
        request: &Request<P>,
        task: &Task,
        analysis: impl FnOnce(Query, &P) -> V,
    ) -> V {
        let (is_matched, baseline) = self.comparing(request.sides);
        let (is_for_others, plain) =
            (request.is_for_others, Query::new(&self.recording, &request.selection, task));
        analysis(Query { baseline, is_matched, is_for_others, ..plain }, &request.parameters)
    }

    pub fn key(&self, sides: Sides) -> SessionKey {
        let (is_matched, baseline) = self.comparing(sides);
        SessionKey(self.recording.serial, is_matched, baseline.map(Baseline::key))
    }

    /// What could not be read, of any run.
    pub fn warnings(&self) -> Vec<String> {
        let others = self.baseline.iter().flat_map(|it| it.more_runs.iter().chain(&it.runs));
        std::iter::once(&self.recording)
            .chain(others)
            .flat_map(|run| run.warnings())
            .unique()
            .collect()
    }

    fn comparing(&self, sides: Sides) -> (bool, Option<&Baseline>) {
        let is_matched = self.baseline.is_some() && sides != Sides::Current;
        (is_matched, self.baseline.as_ref().filter(|_| sides == Sides::Both))
    }
}
