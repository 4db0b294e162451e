//! What a table can be asked for besides a selection.

use crate::Result;
use crate::model::Source;
use crate::query::{Cell, Column, EventSet, FramePattern, Query};
use crate::store::Frame;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct TableOptions {
    /// With `None`, [`Source::default_for`] chooses.
    pub source: Option<Source>,
    pub keeps_hidden_frames: bool,
    pub granularity: Granularity,
    /// The row whose children are wanted, if any.
    pub parent: Option<EventSet>,
    /// The names of the parent and the rows above it, where no filter can tell rows apart.
    pub path: Vec<Cell>,

    /// What the table `events-by-field` shows.
    pub breakdown: EventGrouping,
    pub reveals_secrets: bool,
    /// For scripts: a form stays one row of raw values, and is not turned into names and texts.
    pub keeps_forms_raw: bool,
    /// Only this many rows will be read, and no row's event set. The others may be in any order.
    pub printed_rows: Option<usize>,
}

impl TableOptions {
    /// The source of a table of one recording.
    pub(crate) fn own_source(&self, query: Query) -> Result<Source> {
        self.source.clone().map_or_else(|| Source::default_for(query), Ok)
    }
}

/// What a row of `hot-methods` stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Granularity {
    #[default]
    Method,
    Line,
    Class,
    Package,
}

impl Granularity {
    pub(crate) fn columns(self) -> Vec<Column> {
        match self {
            Self::Method => vec![Column::key("method", "Method")],
            Self::Line => vec![Column::key("method", "Method"), Column::key("line", "Line")],
            Self::Class => vec![Column::key("class", "Class")],
            Self::Package => vec![Column::key("package", "Package")],
        }
    }

    pub(crate) fn pattern(self, frame: Frame, query: Query) -> FramePattern {
        let method = query.name_of(query.recording.symbols.method(frame.method));
        match self {
            Self::Method => FramePattern::Overload(method),
            Self::Line => FramePattern::Line(method, frame.line),
            Self::Class => FramePattern::Class(method.class().to_owned()),
            Self::Package => FramePattern::Package(method.package().to_owned()),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct EventGrouping {
    /// The full names of the event types. With several, the type is a key too.
    pub types: Vec<String>,
    /// Fields to group by; a stack stands for its site. With none, there is one row.
    pub by: Vec<String>,
    /// The quantity to add up and take percentiles of. `None` for the duration, if there is one.
    pub measure: Option<String>,
}
