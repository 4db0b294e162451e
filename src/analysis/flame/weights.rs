//! A tree with the weights of one selection.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use itertools::{Itertools, izip};

use super::paths::{Node, Paths, next_serial};
use super::shape::{Label, Shape};
use super::tree::{DROPPED, PrefixTree, class_field};
use crate::Result;
use crate::model::Source;
use crate::query::{Query, Sum};
use crate::store::{CallPath, Footprint, Recording};

#[derive(Clone)]
pub struct Graph {
    pub source: Source,
    pub shape: Shape,
    pub(crate) paths: Arc<Paths>,
    /// What leads back to the events. A graph that joins several runs has none.
    pub(crate) tree: Option<Arc<PrefixTree>>,
    pub(crate) weights: Arc<Weights>,
}

pub(crate) struct Weights {
    /// A number that no other graph has.
    pub serial: u64,
    /// For each path, and one beyond, the weight of those before it.
    before: Vec<i64>,
    /// The weight of the paths that steps drop.
    dropped: i64,
}

impl Weights {
    pub fn new(by_path: impl Iterator<Item = i64>, dropped: i64) -> Self {
        let running = by_path.scan(0, |total: &mut i64, weight| {
            *total = total.saturating_add(weight);
            Some(*total)
        });
        Self { serial: next_serial(), before: [0].into_iter().chain(running).collect(), dropped }
    }
}

impl Footprint for Weights {
    fn bytes(&self) -> usize {
        self.before.bytes()
    }
}

/// The weight of each path with its error, which only a comparison needs.
pub(crate) struct Sums {
    /// For each path, and one beyond, the sum of those before it.
    before: Vec<Sum>,
    pub dropped: Sum,
}

impl Footprint for Sums {
    fn bytes(&self) -> usize {
        self.before.bytes()
    }
}

impl Sums {
    pub fn of(query: Query, source: &Source, tree: &PrefixTree) -> Result<Arc<Self>> {
        query.recording.recent.get_or_compute((tree.paths.serial, query.selection.clone()), || {
            let add = |sum: &mut Sum, more| *sum += more;
            let (by_path, dropped) = weigh(query, source, tree, Sum::of, add)?;
            Ok(Self::new(by_path, dropped))
        })
    }

    pub fn new(mut by_path: Vec<Sum>, dropped: Sum) -> Self {
        by_path.insert(0, Sum::default());
        (1..by_path.len()).for_each(|at| by_path[at] = by_path[at - 1] + by_path[at]);
        Self { before: by_path, dropped }
    }

    #[inline]
    pub fn of_paths(&self, paths: &Range<usize>) -> Sum {
        self.before[paths.end] - self.before[paths.start]
    }
}

/// A callee's weights. Their squares are known only in a [matched](Query::is_matched) query.
pub struct Callee<'a> {
    pub label: &'a Label,
    pub total: Sum,
    pub own: Sum,
}

impl Graph {
    pub fn of(query: Query, source: &Source, shape: &Shape) -> Result<Self> {
        let tree = PrefixTree::of(query, source, shape)?;
        // A tree that is evicted and built again may order equal paths differently.
        let key = (tree.paths.serial, query.selection.clone());
        let weights = query.recording.recent.get_or_compute(key, || {
            let add = |sum: &mut i64, more| *sum = sum.saturating_add(more);
            let (by_path, dropped) = weigh(query, source, &tree, |weight| weight, add)?;
            Ok(Weights::new(by_path.into_iter(), dropped))
        })?;
        let (source, shape) = (source.clone(), shape.clone());
        Ok(Self { source, shape, paths: tree.paths.clone(), tree: Some(tree), weights })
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
        let is_innermost = || path.iter().filter_map(Label::method).nth(1).is_none();
        match (path.last()?.method(), self.shape.shows_callers()) {
            (None, _) => None,
            (_, false) => Some(own),
            _ if self
                .shape
                .steps
                .iter()
                .any(|step| step.kind == super::shape::StepKind::Callers) =>
            {
                None
            }
            _ => Some(if is_innermost() { total } else { 0 }),
        }
    }

    /// The weight in the graph.
    pub fn total(&self) -> i64 {
        self.weight(&self.paths.root().paths)
    }

    /// The selected weight, with what steps have dropped from the graph.
    pub fn selected(&self) -> i64 {
        self.total().saturating_add(self.weights.dropped)
    }

    pub fn labels(&self) -> &[Label] {
        &self.paths.labels
    }

    /// Calls `visit` with each path that has weight of its own, as positions in [`Self::labels`].
    pub fn try_for_each_stack<E>(
        &self,
        mut visit: impl FnMut(&[u32], i64) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut labels, mut weight) = (Vec::new(), 0);
        for (index, (shared, new_labels)) in self.paths.iter().enumerate() {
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
        self.keeping(self.paths.iter().map(|(shared, new_labels)| {
            if first_marked >= shared {
                let position = new_labels.iter().position(|&label| is_marked[label as usize]);
                first_marked = position.map_or(usize::MAX, |position| shared + position);
            }
            first_marked != usize::MAX
        }))
    }

    /// The same graph with weight only on some paths, which `is_kept` judges in order.
    pub(super) fn keeping(&self, is_kept: impl Iterator<Item = bool>) -> Self {
        let kept = is_kept
            .zip(0..)
            .map(|(is_kept, at)| if is_kept { self.weight(&(at..at + 1)) } else { 0 });
        Self { weights: Arc::new(Weights::new(kept, 0)), ..self.clone() }
    }

    /// The callees of the frame at `path`, heaviest first.
    pub fn callees(&self, query: Query, path: &CallPath) -> Result<Vec<Callee<'_>>> {
        let Some((tree, node)) = self.tree.as_ref().and_then(|it| Some((it, it.find(path)?)))
        else {
            return Ok(Vec::new());
        };
        let sums = query.is_matched.then(|| Sums::of(query, &self.source, tree)).transpose()?;
        let sum = |paths: Range<usize>| match &sums {
            Some(sums) => sums.of_paths(&paths),
            None => Sum::of(self.weight(&paths)),
        };
        let callees = self.children(&node).map(|(child, _)| Callee {
            label: &self.labels()[child.label],
            own: sum(self.paths.own_paths(&child)),
            total: sum(child.paths),
        });
        Ok(callees.sorted_by_key(|callee| Reverse(callee.total.total)).collect())
    }

    #[inline]
    pub(crate) fn weight(&self, paths: &Range<usize>) -> i64 {
        self.weights.before[paths.end] - self.weights.before[paths.start]
    }

    /// The children that have weight, in order of label.
    pub(crate) fn children(&self, node: &Node) -> impl Iterator<Item = (Node, i64)> {
        let weighed = self.paths.children(node).map(|child| {
            let weight = self.weight(&child.paths);
            (child, weight)
        });
        weighed.filter(|&(_, weight)| weight > 0)
    }
}

/// For some blocks: the part of the source, the block, and the weight of each of its own paths.
#[derive(Clone, Default)]
struct BlockSums<W>(Vec<(usize, usize, Arc<[W]>)>);

impl<W> Footprint for BlockSums<W> {
    fn bytes(&self) -> usize {
        self.0.iter().map(|block| size_of_val(block) + size_of_val(&*block.2)).sum()
    }
}

/// The weight of each path, and of those that steps drop.
fn weigh<W: Copy + Default + Send + Sync + 'static>(
    query: Query,
    source: &Source,
    tree: &PrefixTree,
    of_event: impl Fn(i64) -> W + Sync,
    add: impl Fn(&mut W, W) + Sync,
) -> Result<(Vec<W>, W)> {
    // Summing within each block first keeps the writes close together.
    let parts = source.fold_in_parts(
        query,
        tree.paths.serial,
        (&[], false),
        |found: &mut BlockSums<W>, block| {
            let paths = &tree.blocks[block.part][block.rows.index];
            let mut sums = vec![W::default(); paths.paths.len()];
            for (&local, weight) in izip!(&paths.local, block.weights) {
                add(&mut sums[usize::from(local)], of_event(weight));
            }
            found.0.push((block.part, block.rows.index, sums.into()));
        },
    )?;
    let (mut by_path, mut dropped) = (vec![W::default(); tree.leaves.len()], W::default());
    for (part, block, sums) in parts.into_iter().flat_map(|it| it.0) {
        for (&path, &sum) in izip!(&tree.blocks[part][block].paths, &*sums) {
            add(if path == DROPPED { &mut dropped } else { &mut by_path[path as usize] }, sum);
        }
    }
    Ok((by_path, dropped))
}
