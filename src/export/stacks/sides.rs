//! The stacks of a selection, or of both sides of a comparison, as every format reads them.

use std::sync::Arc;

use crate::analysis::compare::DiffTree;
use crate::analysis::compare::diff_tree::DiffSide;
use crate::analysis::flame::{Graph, Label};
use crate::export::text::printable;

/// Wherever there is an item for each side, the baseline's comes first.
pub enum SideStacks {
    One(Graph),
    Two(Arc<DiffTree>),
}

impl SideStacks {
    /// The graph, which has the paths of every side.
    pub fn graph(&self) -> &Graph {
        match self {
            Self::One(graph) => graph,
            Self::Two(diff_tree) => diff_tree.graph(DiffSide::Both),
        }
    }

    pub fn count(&self) -> usize {
        if matches!(self, Self::One(_)) { 1 } else { 2 }
    }

    /// Visits each path as the shape has it, with each side's weight as recorded.
    pub fn try_for_each_path<E>(
        &self,
        mut visit: impl FnMut(&[u32], &[i64]) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::One(graph) => graph.try_for_each_stack(|path, weight| visit(path, &[weight])),
            Self::Two(both) => both.try_for_each_stack(|path, weights| visit(path, &weights)),
        }
    }

    /// Visits one side's stacks from the outermost frame inwards, whichever way the shape runs,
    /// for tools that invert stacks themselves. Frames are given by their numbers in `frames`.
    pub fn try_for_each_stack<E>(
        &self,
        side: usize,
        frames: &mut Numbering,
        mut visit: impl FnMut(&[u32], i64) -> Result<(), E>,
    ) -> Result<(), E> {
        let (graph, mut stack) = (self.graph(), Vec::new());
        let is_thread = |&&label: &&u32| matches!(graph.labels()[label as usize], Label::Thread(_));
        self.try_for_each_path(|path, weights| {
            if weights[side] == 0 {
                return Ok(());
            }
            stack.clear();
            stack.extend(path.iter().map(|&label| frames.number(label as usize)));
            if graph.shape.shows_callers() {
                stack[path.iter().take_while(is_thread).count()..].reverse();
            }
            visit(&stack, weights[side])
        })
    }
}

/// Numbers labels as they are met. A graph also lists some that other work happened to decode,
/// which must not show in the output.
pub struct Numbering<'a> {
    labels: &'a [Label],
    numbers: Vec<Option<u32>>,
    pub met: Vec<&'a Label>,
}

impl<'a> Numbering<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { labels: graph.labels(), numbers: vec![None; graph.labels().len()], met: Vec::new() }
    }

    pub fn number(&mut self, label: usize) -> u32 {
        *self.numbers[label].get_or_insert_with(|| {
            self.met.push(&self.labels[label]);
            self.met.len() as u32 - 1
        })
    }
}

pub fn line_of(label: &Label) -> Option<u32> {
    if let Label::Method { line, .. } = label { *line } else { None }
}

/// `package.Class.name`, then `parameters` and any `:line`.
pub fn frame_name(label: &Label, parameters: &str) -> String {
    let line = line_of(label).map(|line| format!(":{line}")).unwrap_or_default();
    printable(&format!("{}{parameters}{line}", label.name())).into_owned()
}
