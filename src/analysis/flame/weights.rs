//! A tree with the weights of one selection.

use std::ops::Range;
use std::sync::Arc;

use itertools::izip;

use super::shape::{Label, Shape};
use super::tree::{DROPPED, Node, Tree, class_field};
use crate::Result;
use crate::analysis::Source;
use crate::query::Query;
use crate::store::{Footprint, Recording};

#[derive(Clone)]
pub struct Graph {
    pub source: Source,
    pub shape: Shape,
    pub(super) tree: Arc<Tree>,
    weights: Arc<Weights>,
}

struct Weights {
    /// For each path, and one beyond, the weight of those before it.
    before: Vec<i64>,
    /// Of the paths that steps drop.
    dropped: i64,
}

impl Footprint for Weights {
    fn bytes(&self) -> usize {
        self.before.bytes()
    }
}

impl Graph {
    pub fn of(query: Query, source: &Source, shape: &Shape) -> Result<Self> {
        let tree = Tree::of(query, source, shape)?;
        // A tree that is evicted and built again may order equal paths differently.
        let key = (tree.serial, query.selection.clone());
        let weights = query.recording.recent.get_or_compute(key, || weigh(query, source, &tree))?;
        Ok(Self { source: source.clone(), shape: shape.clone(), tree, weights })
    }

    /// Whether [`Shape::by_class`] would add anything.
    pub fn has_classes(recording: &Recording, source: &Source) -> bool {
        source
            .parts()
            .iter()
            .any(|part| class_field(&recording.event_type(&part.input.event_type)).is_some())
    }

    /// What to call a frame's self weight, given the labels that lead to it. In an inverted graph
    /// only the innermost frames have any, and in a graph of callers it is unknown.
    pub fn self_weight(&self, path: &[Label], total: i64, own: i64) -> Option<i64> {
        let is_innermost = path.iter().filter_map(Label::method).count() == 1;
        match (path.last()?.method(), self.shape.shows_callers()) {
            (None, _) => None,
            (_, false) => Some(own),
            _ if self.shape.steps.iter().any(|step| step.kind == super::StepKind::Callers) => None,
            _ => Some(if is_innermost { total } else { 0 }),
        }
    }

    /// The weight in the graph.
    pub fn total(&self) -> i64 {
        self.weight(&self.tree.root().paths)
    }

    /// The selected weight, with what steps have dropped from the graph.
    pub fn selected(&self) -> i64 {
        self.total().saturating_add(self.weights.dropped)
    }

    pub fn labels(&self) -> &[Label] {
        self.tree.labels()
    }

    /// Calls `visit` with each path that has weight of its own, as positions in [`Self::labels`].
    pub fn try_for_each_stack<E>(
        &self,
        mut visit: impl FnMut(&[u32], i64) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut labels, mut weight) = (Vec::new(), 0);
        for (index, (shared, new_labels)) in self.tree.paths().enumerate() {
            if !new_labels.is_empty() {
                if weight > 0 {
                    visit(&labels, std::mem::take(&mut weight))?;
                }
                labels.truncate(shared);
                labels.extend(new_labels);
            }
            weight += self.weight(&(index..index + 1));
        }
        if weight > 0 { visit(&labels, weight) } else { Ok(()) }
    }

    /// The same graph with weight only on the paths that have any of the marked labels.
    pub(super) fn through(&self, is_marked: &[bool]) -> Self {
        let mut first_marked = usize::MAX;
        self.keeping(self.tree.paths().map(|(shared, new_labels)| {
            if first_marked >= shared {
                let position = new_labels.iter().position(|&label| is_marked[label as usize]);
                first_marked = position.map_or(usize::MAX, |position| shared + position);
            }
            first_marked != usize::MAX
        }))
    }

    /// The same graph with weight only on some paths, which `is_kept` judges in order.
    pub(super) fn keeping(&self, is_kept: impl Iterator<Item = bool>) -> Self {
        let mut before = vec![0];
        for (index, is_kept) in is_kept.enumerate() {
            before.push(before[index] + if is_kept { self.weight(&(index..index + 1)) } else { 0 });
        }
        Self { weights: Arc::new(Weights { before, dropped: 0 }), ..self.clone() }
    }

    /// Each callee of the frame at `path`: its label, total and self weight, and whether it has callees.
    pub fn callees(&self, path: &[Label]) -> Vec<(&Label, i64, i64, bool)> {
        let Some(node) = self.tree.find(path) else { return Vec::new() };
        let describe = |(child, total): (Node, i64)| {
            let own = self.weight(&self.tree.own_paths(&child));
            (&self.labels()[child.label], total, own, own < total)
        };
        self.children(&node).map(describe).collect()
    }

    #[inline]
    pub(super) fn weight(&self, paths: &Range<usize>) -> i64 {
        self.weights.before[paths.end] - self.weights.before[paths.start]
    }

    /// Those that have weight, in order of label.
    pub(super) fn children(&self, node: &Node) -> impl Iterator<Item = (Node, i64)> {
        let weighed = self.tree.children(node).map(|child| {
            let weight = self.weight(&child.paths);
            (child, weight)
        });
        weighed.filter(|&(_, weight)| weight > 0)
    }
}

fn weigh(query: Query, source: &Source, tree: &Tree) -> Result<Weights> {
    // Summing within each block first keeps the writes close together.
    let parts = source.fold(query, (&[], false), Vec::new, |found, block| {
        let paths = &tree.blocks[block.part][block.rows.index];
        let mut sums = vec![0i64; paths.paths.len()];
        for (&local, weight) in izip!(&paths.local, block.weights) {
            sums[usize::from(local)] = sums[usize::from(local)].saturating_add(weight);
        }
        found.push((&paths.paths, sums));
    })?;
    let mut weights = Weights { before: vec![0; tree.leaves.len() + 1], dropped: 0 };
    for (paths, sums) in parts.into_iter().flatten() {
        for (&path, weight) in izip!(paths, sums) {
            let sum = if path == DROPPED {
                &mut weights.dropped
            } else {
                &mut weights.before[path as usize + 1]
            };
            *sum = sum.saturating_add(weight);
        }
    }
    let mut total = 0i64;
    for before in &mut weights.before {
        total = total.saturating_add(*before);
        *before = total;
    }
    Ok(weights)
}
