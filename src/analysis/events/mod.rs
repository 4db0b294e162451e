//! Browses events of any type, with no set-up: by category, as a table, and grouped by a field.

mod groups;
pub mod listing;
mod table;
pub mod tables;
mod types;

pub use self::table::{EventDetails, EventQuery, EventTable};
pub(crate) use self::tables::*;
pub use self::types::{CategoryNode, categories, fields, first_type, quantities, source};
