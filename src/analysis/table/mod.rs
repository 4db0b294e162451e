//! What the tables of all questions are made with.

pub(crate) mod definition;
pub(crate) mod explain;
mod form;
pub mod key;
pub(crate) mod log;
mod options;
pub(crate) mod recipe;

pub mod stacks;
pub(crate) mod tree_row;

pub use self::definition::TableDef;
pub use self::key::ColumnKey;
pub use self::options::{EventGrouping, Granularity, TableOptions};
pub(crate) use self::stacks::Lines;
pub(crate) use self::tree_row::RowId;
pub(crate) use self::tree_row::TreeRow;
