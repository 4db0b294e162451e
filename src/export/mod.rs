//! Writes results for terminals and for other tools.

pub mod colours;
pub mod events;
mod file;
mod overview;
pub mod report;
pub mod stacks;
pub mod table;
pub mod text;

pub use file::write_atomically;
