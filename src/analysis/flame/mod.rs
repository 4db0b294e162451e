//! The flame graph, in stages that are each cached on their inputs.
//!
//! A [`Shape`] turns each stack into a path of [`Label`]s. The tree of those paths does not
//! depend on the selection, so dragging a range only sums new weights and lays out what is visible.

mod details;
mod layout;
pub(crate) mod packages;
pub(crate) mod paths;
mod shape;
mod sorted;
pub(crate) mod tree;
pub(crate) mod weights;

pub use self::details::{FrameDetails, Highlight};
pub use self::layout::{FlameBox, FlameLayout, LayoutOptions, SiblingOrder};
pub use self::shape::{Label, Shape, Step, StepKind};
pub use self::weights::{Callee, Graph};
