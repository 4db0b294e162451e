//! Every table by its public name.

mod tables;
pub mod tree_table;

pub use self::tables::{TABLES, TableGroup, find};
#[cfg(feature = "gui")]
pub(crate) use self::tree_table::Arrangement;
#[cfg(feature = "gui")]
pub(crate) use self::tree_table::TreeTable;
