//! Compares runs, and tells change from noise. `docs/reference/comparisons.md` states the method.

mod comparison;
mod culprits;
pub mod diff_tree;
mod differences;
mod join;
mod judge;
mod normalization;
mod notes;
mod obstacles;
mod pace;
mod ratio;
mod sides;
pub(crate) mod summary;
mod tables;

pub use self::comparison::Comparison;
pub(crate) use self::diff_tree::DiffTree;
pub use self::differences::{Difference, differences};
