//! Where a statement's evidence can be seen.

use crate::analysis::table::TableDef;
use crate::model::{Source, TimeRange};
use crate::query::{EventSet, Filter};

/// Where the evidence is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drilldown {
    /// With none, it is the flame graph of `source`.
    pub table: Option<&'static TableDef>,
    pub source: Option<Source>,
    /// Added to the selection.
    pub filters: Vec<Filter>,
    pub range: Option<TimeRange>,
    /// The row of the view to highlight: the one whose [event set](Link) equals it.
    pub row: Option<EventSet>,
}

impl Drilldown {
    pub(crate) fn to(table: &'static TableDef) -> Self {
        Self { table: Some(table), ..Self::default() }
    }

    pub(crate) fn to_flame_graph(source: Source) -> Self {
        Self { source: Some(source), ..Self::default() }
    }
}
