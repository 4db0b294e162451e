//! Selects events, and groups them into tables.

mod aggregate;
mod change;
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
mod sum;
mod table;
mod time;
pub mod units;
pub mod waits;

pub use aggregate::Aggregate;
pub use change::{Change, Verdict};
pub use condition::{Condition, Dimension, Operator, Subject, WAIT_TYPES};
pub use distribution::nearest_rank;
pub use during::Times;
pub use frames::{FramePattern, FrameVerdicts, site_of};
pub use grouping::{By, Grouping};
pub use idle::is_idle_wait;
pub use intervals::IntervalSet;
pub use mask::Mask;
pub use narrow::{Input, Subset};
pub use scan::{Measure, Rows, Scan};
pub use selection::{During, Filter, Selection, ThreadPattern, belongs_to_threads, thread_matcher};
pub use sum::Sum;
pub use table::{Cell, Heading, Nature, Table};
pub use time::{Clock, TimeMode, TimeRange};

use std::sync::Arc;

use crate::Task;
use crate::store::{Method, Recording};

/// What every analysis starts from.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub recording: &'a Recording,
    pub selection: &'a Selection,
    pub task: &'a Task,
    /// Names are to match those of another run: threads go by pool, and lambdas lose their numbers.
    pub is_matched: bool,
}

impl<'a> Query<'a> {
    pub fn new(recording: &'a Recording, selection: &'a Selection, task: &'a Task) -> Self {
        Self { recording, selection, task, is_matched: false }
    }

    /// What a method is called in a result.
    pub fn name_of(self, method: &Arc<Method>) -> Arc<Method> {
        self.is_matched.then(|| method.unnumbered()).flatten().map_or(method.clone(), Arc::new)
    }

    pub fn with(self, selection: &'a Selection) -> Self {
        Self { selection, ..self }
    }

    /// For context, such as a setting, which no filter may hide.
    pub fn unfiltered(self) -> Self {
        static EVERYTHING: Selection = Selection { range: TimeRange::ALL, filters: Vec::new() };
        self.with(&EVERYTHING)
    }
}
