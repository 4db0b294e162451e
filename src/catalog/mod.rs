//! Every table by its public name.

mod tables;
pub mod tree_table;

pub use self::tables::{TABLES, find};
