//! Selects events, and groups them into tables.

mod aggregate;
mod condition;
mod distribution;
mod during;
mod frames;
mod grouping;
mod idle;
mod intervals;
mod mask;
mod narrow;
mod scan;
mod selection;
mod table;
mod time;
pub mod units;
pub mod waits;

pub use aggregate::Aggregate;
pub use condition::{Condition, Dimension, Operator, Subject, WAIT_TYPES};
pub use distribution::nearest_rank;
pub use during::Times;
pub use frames::{FramePattern, FrameVerdicts, Verdict, site_of};
pub use grouping::{By, Grouping};
pub use intervals::IntervalSet;
pub use mask::Mask;
pub use narrow::{Input, Subset};
pub use scan::{Measure, Rows, Scan};
pub use selection::{During, Filter, Selection, ThreadPattern, belongs_to_threads, thread_matcher};
pub use table::{Cell, Heading, Table};
pub use time::{Clock, TimeMode, TimeRange};

use crate::Task;
use crate::store::Recording;

/// What every analysis starts from.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub recording: &'a Recording,
    pub selection: &'a Selection,
    pub task: &'a Task,
}

impl<'a> Query<'a> {
    pub fn with(self, selection: &'a Selection) -> Self {
        Self { selection, ..self }
    }

    /// For context, such as a setting, which no filter may hide.
    pub fn unfiltered(self) -> Self {
        static EVERYTHING: Selection = Selection { range: TimeRange::ALL, filters: Vec::new() };
        self.with(&EVERYTHING)
    }
}
