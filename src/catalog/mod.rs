//! Every table by its public name.

mod tables;
pub mod tree_table;

pub use self::tables::{TABLES, TableGroup, find};
pub(crate) use self::tree_table::Arrangement;
pub(crate) use self::tree_table::TreeTable;
