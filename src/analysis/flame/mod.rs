//! The flame graph, in stages that are each cached on their inputs.
//!
//! A [`Shape`] turns each stack into a path of [`Label`]s. The [`Tree`] of those paths does not
//! depend on the selection, so dragging a range only sums new weights and lays out what is visible.

mod details;
mod layout;
mod shape;
mod tree;
mod weights;

pub use details::{Details, Highlight};
pub use layout::{FlameBox, Layout, LayoutOptions, Order};
pub use shape::{Label, Shape, Step, StepKind};
pub use weights::Graph;
