//! The flame graph, in stages that are each cached on their inputs.
//!
//! A [`Shape`] turns each stack into a path of [`Label`]s. The tree of those paths does not
//! depend on the selection, so dragging a range only sums new weights and lays out what is visible.

mod contrast;
mod details;
mod layout;
mod paths;
mod shape;
mod sorted;
mod tree;
mod weights;

pub use contrast::{Contrast, FrameChange, Showing};
pub use details::{Details, Highlight};
pub use layout::{FlameBox, Layout, LayoutOptions, Order};
pub use shape::{Label, Shape, Step, StepKind};
pub use weights::{Callee, Graph};
