//! The state of a graph on screen, which input changes and painting reads.

use super::camera::Camera;
use super::colours::Colours;
use super::picture::GraphPicture;
use crate::analysis::flame::{FlameLayout, Label};
use crate::app::Side;

#[derive(Default)]
pub struct Canvas {
    pub camera: Camera,
    /// The highlight that was last brought into sight.
    pub revealed: Vec<Label>,
    /// The labels that lead to the box under the pointer.
    pub hovered: Option<Vec<Label>>,
}

/// One graph of a picture.
pub struct Viewport<'a> {
    pub layout: &'a FlameLayout,
    pub picture: &'a GraphPicture,
    pub colours: &'a Colours<'a>,
    pub side: Side,
    /// The graph scrolls as if it had this many rows, to stay level with the one beside it.
    pub least_rows: usize,
    pub peer: Option<&'a Canvas>,
}
