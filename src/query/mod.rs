//! Selects events, and groups them into tables.

mod aggregate;
mod by;
mod change;
mod condition;
mod correction;
mod distribution;
mod during;
mod frames;
mod grouping;
mod idle;
mod ids;
mod intervals;
mod listing;
mod mask;
mod narrow;
mod owners;
mod readings;
mod rows;
mod runs;
mod scan;
pub mod secrets;
mod selection;
mod sum;
mod table;
mod time;
pub mod units;
mod unrecorded;
pub mod waits;
mod weighing;

pub use aggregate::Aggregate;
pub use by::{By, jvm_name, unit_of};
pub use change::{Change, Verdict};
pub use condition::{Condition, Dimension, Operator, Subject, WAIT_TYPES, lock_name};
pub use correction::{Correction, ESTIMATE};
pub use distribution::nearest_rank;
pub use during::Times;
pub use frames::{FramePattern, FrameVerdicts, site_of, throwable_constructors};
pub use grouping::Grouping;
pub use idle::is_idle_wait;
pub use intervals::IntervalSet;
pub use listing::{Listing, Order};
pub use mask::Mask;
pub use narrow::{Input, Subset};
pub use owners::{events_by, spans_by};
pub use rows::{Measure, Rows};
pub use scan::Scan;
pub use selection::{During, Filter, Selection, ThreadPattern, belongs_to_threads};
pub use selection::{thread_matcher, thread_name_matcher};
pub use sum::Sum;
pub use table::{Cell, Heading, Nature, Table};
pub use time::{Clock, TimeMode, TimeRange};
pub use weighing::Weighing;

use std::sync::Arc;

use crate::Task;
use crate::store::{JvmId, Method, Recording};

/// What every analysis starts from.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub recording: &'a Recording,
    pub selection: &'a Selection,
    pub task: &'a Task,
    /// Names are to match those of another run: threads go by pool, and lambdas lose their numbers.
    pub is_matched: bool,
    /// Otherwise columns are read with their [`secrets`] masked, so no result can give one away.
    pub reveals_secrets: bool,
    /// The result is to be passed on, so values that are not known to be harmless are withheld too.
    /// Filters still see them, and so select the same events.
    pub is_for_others: bool,
}

impl<'a> Query<'a> {
    pub fn new(recording: &'a Recording, selection: &'a Selection, task: &'a Task) -> Self {
        let (is_matched, reveals_secrets, is_for_others) = Default::default();
        Self { recording, selection, task, is_matched, reveals_secrets, is_for_others }
    }

    pub fn for_others(self) -> Self {
        Self { is_for_others: true, ..self }
    }

    /// What a method is called in a result.
    pub fn name_of(self, method: &Arc<Method>) -> Arc<Method> {
        self.is_matched.then(|| method.unnumbered()).flatten().map_or(method.clone(), Arc::new)
    }

    pub fn with(self, selection: &'a Selection) -> Self {
        Self { selection, ..self }
    }

    /// The selected JVMs.
    pub fn jvms(self) -> impl Iterator<Item = JvmId> {
        (0..self.recording.jvms.len() as u32).map(JvmId).filter(move |&jvm| self.has_jvm(jvm))
    }

    /// For context, such as a setting, which no filter may hide.
    pub fn unfiltered(self) -> Self {
        static EVERYTHING: Selection = Selection { range: TimeRange::ALL, filters: Vec::new() };
        self.with(&EVERYTHING)
    }
}
