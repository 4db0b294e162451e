//! Writes results for terminals and for other tools.

pub(crate) mod colours;
pub mod events;
mod file;
pub mod overview;
pub(crate) mod report;
pub mod stacks;
pub mod table;
pub(crate) mod text;

pub use self::file::write_atomically;
