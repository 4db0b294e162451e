//! Which events are behind the rows of a table, or why there are none.

use super::selection::Filter;
use crate::model::Source;

/// The events behind a row: those of a source that pass some more filters.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct EventSet {
    pub source: Source,
    pub filters: Vec<Filter>,
}

/// Where a row of a table leads.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Link {
    pub event_set: Option<EventSet>,
    /// The table gives the row's children when the row is named as a parent.
    pub is_expandable: bool,
}

impl From<Option<EventSet>> for Link {
    fn from(event_set: Option<EventSet>) -> Self {
        Self { event_set, is_expandable: false }
    }
}

impl From<EventSet> for Link {
    fn from(event_set: EventSet) -> Self {
        Some(event_set).into()
    }
}

/// Why a source shows nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Absence {
    NotRecorded {
        remedy: Remedy,
    },
    NeverHappened,
    /// Holds the filters that apply to the source, and whether a range is set.
    FilteredOut {
        filters: Vec<Filter>,
        by_range: bool,
    },
}

/// How to record what a recording lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    Record {
        /// JVM options, or a profiler's command, quoted for a POSIX shell.
        option: String,
        /// What the file [`JFC_NAME`] must hold, if the option names it.
        jfc: Option<String>,
    },
    /// Holds the reason, as a sentence.
    Impossible(String),
}
