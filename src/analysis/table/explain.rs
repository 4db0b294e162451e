//! Explains a table by its events: what a row stands for, and what the recording could not see.

use itertools::Itertools;

use crate::Result;
use crate::jvm::advice::Jdk;
use crate::jvm::notes::Notes;
use crate::jvm::{Settings, notes};
use crate::model::{Activity, Source, event};
use crate::query::{
    Absence, Cell, During, EventSet, Filter, FramePattern, Query, Table, ThreadPattern, WaitClass,
};

impl EventSet {
    pub fn pattern(&self) -> Option<&FramePattern> {
        self.filters.iter().rev().find_map(|filter| match filter {
            Filter::Frame { pattern, .. } => Some(pattern),
            _ => None,
        })
    }

    /// Whether a time budget could say anything new. A wait's or a pause's budget is just itself.
    pub fn is_worth_explaining(&self) -> bool {
        let Source::Timed(name) = &self.source else { return false };
        !event::WAITS.contains(&&**name)
            && ![event::GC_PHASE_PAUSE, event::GARBAGE_COLLECTION].contains(&&**name)
    }

    /// The filter for what happened while its events lasted, if they last.
    pub fn during(&self, on_all_threads: bool) -> Option<Filter> {
        let lasts =
            self.source.parts().iter().all(|part| part.measure == crate::query::Measure::Time);
        let class = match self.source {
            Source::Lock | Source::Waits { activity: Some(Activity::Lock), .. } => {
                Some(WaitClass::Locking)
            }
            Source::Waits { is_idle: true, .. } => Some(WaitClass::Idle),
            Source::Waiting | Source::Waits { activity: Some(_), .. } => Some(WaitClass::Busy),
            Source::Waits { .. } => Some(WaitClass::NotIdle),
            _ => None,
        };
        let filters = self.filters.iter().cloned().chain(class.map(Filter::Waits)).collect();
        let during =
            During { event_types: self.source.event_type_names(), filters, on_all_threads };
        lasts.then_some(Filter::During(during))
    }
}

impl Table {
    pub(crate) fn of_source(self, source: &Source) -> Self {
        Self { source: Some(source.clone()), ..self }
    }

    /// Says why a table of these types' events is empty, if it is, and which filters it ignores.
    pub(crate) fn explained(mut self, query: Query, type_names: &[&str]) -> Result<Self> {
        let types = type_names.iter().map(|name| query.recording.event_type(name)).collect_vec();
        let applies = |filter: &Filter| types.iter().any(|ty| filter.applies_to(ty));
        if self.rows.is_empty() {
            let (settings, has_any) = (Settings::of(query)?, types.iter().any(|ty| ty.count > 0));
            let jdk = Jdk::of(query)?;
            let is_on = type_names.iter().any(|name| notes::was_recording(&jdk, &settings, name));
            let absence = match notes::filtered_out(query, applies) {
                Some(absence) if has_any => absence,
                _ if is_on || has_any => Absence::NeverHappened,
                _ => Absence::NotRecorded { remedy: jdk.remedy_for(type_names) },
            };
            self.notes = vec![absence.explain(type_names[0])];
            if matches!(absence, Absence::NotRecorded { .. }) {
                self.notes.extend(notes::beyond_profiler(&jdk, type_names));
            }
            self.absence = Some(absence);
        }
        let ignored = query.selection.without(|it| applies(it) && !matches!(it, Filter::During(_)));
        let source = Source::Timed(type_names[0].to_owned());
        self.notes.extend(notes::left_alone(query.with(&ignored), &source));
        Ok(self)
    }

    /// Adds the notes of the source that it is made from.
    pub(crate) fn noting(self, query: Query, source: &Source) -> Result<Self> {
        Ok(self.with_notes(notes::of_source(query, source)?, source))
    }

    pub(crate) fn with_notes(mut self, notes: Notes, source: &Source) -> Self {
        self.notes.splice(..0, notes.sentences);
        Self { absence: notes.absence.filter(|_| self.rows.is_empty()), ..self.of_source(source) }
    }
}

/// The filter for a cell that holds a site or a thread.
pub(crate) fn filter_for(query: Query, cell: &Cell) -> Option<Filter> {
    match cell {
        Cell::Method(method) => {
            Some(Filter::Frame { pattern: FramePattern::Site(method.clone()), is_excluded: false })
        }
        Cell::Text(pool) if query.is_matched => {
            Some(Filter::Thread(ThreadPattern::Pool(pool.to_string())))
        }
        Cell::Text(name) => Some(Filter::Thread(ThreadPattern::Name(name.to_string()))),
        _ => None,
    }
}
