//! A prefix tree, stored as its sorted paths.
//!
//! A node is a run of paths, and each path stores only what it does not share with the one before.
//! No node exists until someone asks for its parent's children.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use rayon::prelude::*;

use super::shape::Label;
use super::sorted::{SortedPaths, Suffix};
use crate::store::Footprint;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Node {
    pub paths: Range<usize>,
    /// How many labels lead to the node.
    pub depth: usize,
    /// A position in the tree's labels.
    pub label: usize,
    /// Its paths agree down to this depth at least, so until then each node has just one child.
    trunk: usize,
}

struct PathEntry {
    /// How many labels the path shares with the one before.
    shared: u32,
    /// The next path that shares fewer with its predecessor.
    next_shallower: u32,
    /// Where the path's other labels are in `suffixes`.
    suffix_start: usize,
    length: u32,
}

pub(crate) struct Paths {
    /// A number that no other tree has.
    pub serial: u64,
    /// The labels are sorted, starting with [`Label::All`], so that positions sort as labels do.
    pub labels: Vec<Label>,
    paths: Vec<PathEntry>,
    suffixes: Vec<u32>,
}

impl Footprint for Paths {
    fn bytes(&self) -> usize {
        size_of_val(self.paths.as_slice()) + self.suffixes.bytes() + self.labels.len() * 48
    }
}

/// A number that no earlier call gave.
pub(super) fn next_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(0);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

impl Paths {
    /// Builds the tree, and also returns the tags of the paths.
    pub fn new(sorted: SortedPaths, labels: Vec<Label>) -> (Self, Vec<u32>) {
        let (mut paths, mut tags) = (Vec::<PathEntry>::with_capacity(sorted.len()), Vec::new());
        // The paths whose `next_shallower` is yet to come.
        let (mut open, mut suffix_start, end) = (Vec::<usize>::new(), 0, sorted.len() as u32);
        for (index, Suffix { shared, rest, tag }) in sorted.iter().enumerate() {
            let (shared, length) = (shared as u32, (shared + rest.len()) as u32);
            while let Some(earlier) = open.pop_if(|&mut earlier| paths[earlier].shared > shared) {
                paths[earlier].next_shallower = index as u32;
            }
            open.push(index);
            paths.push(PathEntry { shared, next_shallower: end, suffix_start, length });
            tags.push(tag);
            suffix_start += rest.len();
        }
        (Self { serial: next_serial(), labels, paths, suffixes: sorted.into_labels() }, tags)
    }

    pub fn root(&self) -> Node {
        Node { paths: 0..self.paths.len(), depth: 0, label: 0, trunk: 0 }
    }

    pub fn len(&self) -> usize {
        self.paths.len()
    }

    /// The paths that end at the node.
    pub fn own_paths(&self, node: &Node) -> Range<usize> {
        let (paths, ends) =
            (&self.paths[node.paths.clone()], |it: &PathEntry| it.length as usize == node.depth);
        let ending = if paths.first().is_some_and(ends) { paths.partition_point(ends) } else { 0 };
        node.paths.start..node.paths.start + ending
    }

    /// The node's children, in order of label.
    pub fn children(&self, node: &Node) -> impl Iterator<Item = Node> {
        let (mut start, last, depth) = (self.own_paths(node).end, node.paths.end, node.depth);
        std::iter::from_fn(move || {
            let first = self.paths[..last].get(start)?;
            let (mut end, mut trunk) = match depth < node.trunk {
                true => (last, node.trunk),
                false => (start + 1, first.length as usize),
            };
            while end < last && self.paths[end].shared as usize > depth {
                (end, trunk) =
                    (self.paths[end].next_shallower as usize, self.paths[end].shared as usize);
            }
            let label = self.suffixes[first.suffix_start + depth - first.shared as usize] as usize;
            Some(Node {
                paths: std::mem::replace(&mut start, end)..end,
                depth: depth + 1,
                label,
                trunk,
            })
        })
    }

    /// The node that the labels lead to.
    pub fn find(&self, path: &[Label]) -> Option<Node> {
        path.iter().try_fold(self.root(), |node, label| self.child(&node, label))
    }

    pub fn child(&self, node: &Node, label: &Label) -> Option<Node> {
        self.children(node).find(|child| self.labels[child.label] == *label)
    }

    /// Each path, as how many labels it shares with the one before, and its other labels.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u32])> {
        self.paths.iter().map(|path| {
            let rest = (path.length - path.shared) as usize;
            (path.shared as usize, &self.suffixes[path.suffix_start..][..rest])
        })
    }

    /// The paths of all the trees, each once, and for each tree where its own have gone.
    pub fn merge(trees: &[&Self]) -> (Self, Vec<Vec<u32>>) {
        let labels = trees.iter().map(|tree| &tree.labels).kmerge().dedup().cloned().collect_vec();
        let renumbered = trees.par_iter().enumerate().map(|(tag, tree)| {
            let mut merged = labels.iter().zip(0..);
            let renumber = |own| merged.find(|&(label, _)| label == own).map_or(0, |it| it.1);
            let numbers: Vec<u32> = tree.labels.iter().map(renumber).collect();
            let mut sorted = SortedPaths::with_capacity(tree.len(), tree.suffixes.len());
            for (shared, rest) in tree.iter() {
                sorted.push(shared, rest.iter().map(|&label| numbers[label as usize]), tag as u32);
            }
            sorted
        });
        let mut all = renumbered.reduce_with(SortedPaths::merge).unwrap_or_default();
        let mut places = vec![Vec::new(); trees.len()];
        all.dedup(|tree, place| places[tree as usize].push(place));
        (Self::new(all, labels).0, places)
    }
}
