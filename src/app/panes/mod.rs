//! The panes, each of which answers one kind of question under the shared selection.

pub mod flame;
