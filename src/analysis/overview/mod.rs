//! What limits the program, what stands out, and what to try. `docs/findings.md` has the rules.
//!
//! Figures are read from the views, so that each statement leads to the row that proves it.

mod allocation;
mod diagnosis;
mod findings;
mod glances;
mod load;
mod proof;
mod rules;
mod warm_up;

pub use self::diagnosis::{Diagnosis, Limit, diagnosis};
pub(super) use self::findings::table;
pub use self::findings::{Finding, Findings, Severity, Unchecked, findings, rule_names};
pub use self::glances::{GLANCES, Glance, Item};
pub(super) use self::load::Load;
pub use self::warm_up::warm_up;
use super::{Source, Topic};
use crate::query::{Filter, TimeRange};

/// Where the proof is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lead {
    /// The name of a view, or `None` for the flame graph of `source`.
    pub view: Option<&'static str>,
    pub source: Option<Source>,
    /// Added to the selection.
    pub filters: Vec<Filter>,
    pub range: Option<TimeRange>,
    /// The row of the view to highlight: the one whose [`Link::topic`](super::Link) equals it.
    pub row: Option<Topic>,
}

impl Lead {
    fn to(view: &'static str) -> Self {
        Self { view: Some(view), ..Self::default() }
    }

    fn to_flame_graph(source: Source) -> Self {
        Self { source: Some(source), ..Self::default() }
    }
}
