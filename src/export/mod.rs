//! Writes results for terminals and for other tools.

pub mod collapsed;
pub mod events;
mod file;
pub mod report;
pub mod table;
pub mod text;

pub use file::write_atomically;
