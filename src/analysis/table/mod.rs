//! What the tables of all questions are made with.

mod baseline;
pub(crate) mod definition;
pub(crate) mod explain;
mod form;
pub(crate) mod log;
mod options;
pub(crate) mod recipe;

pub mod stacks;
pub(crate) mod tree_row;

pub use self::baseline::{Baseline, Normalization, Operations};
pub use self::definition::{TableDef, TableGroup};
pub use self::options::{EventGrouping, Granularity, TableOptions};
