//! Selects events, and groups them into tables.

mod aggregate;
mod baseline;
pub(crate) mod by;
mod change;
mod clock;
mod condition;
mod context;
mod correction;
mod distribution;
mod during;
mod frame_verdicts;
mod frames;
mod grouping;
mod ids;
mod listing;
mod mask;
mod narrow;
mod overlap;
mod owners;
mod provenance;
mod readings;
mod rows;
mod runs;
mod scan;
mod selection;
mod sum;
pub mod table;
mod unrecorded;
mod weighing;

pub use self::aggregate::Aggregate;
pub use self::baseline::{Baseline, BaselineKey, Normalization, Operations};
pub use self::by::{By, jvm_name, unit_of};
pub use self::change::{Change, Verdict};
pub use self::clock::{Clock, TimeMode};
pub use self::condition::{Condition, Dimension, FieldRef, Operator, lock_name};
pub use self::context::{Correction, ESTIMATE, Input, Query, Semantics, Subset};
pub use self::distribution::nearest_rank;
pub use self::frames::FramePattern;
pub use self::grouping::Grouping;
pub use self::listing::{Listing, SortOrder};
pub use self::mask::Mask;
pub use self::overlap::CoveredTimes;
pub use self::owners::{events_by, spans_by};
pub use self::provenance::{Absence, EventSet, Link, Remedy};
pub use self::rows::{Measure, Rows, Scan};
pub use self::selection::{
    During, Filter, Selection, ThreadPattern, WaitClass, belongs_to_threads, thread_matcher,
    thread_name_matcher,
};
pub use self::sum::Sum;
pub use self::table::{Cell, Column, ColumnKind, Table};
pub use self::weighing::Weighing;
