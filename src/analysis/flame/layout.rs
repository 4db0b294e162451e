//! Places the boxes that are wide enough to see.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use itertools::{Either, Itertools};
use ordered_float::OrderedFloat;
use rayon::prelude::*;
use regex::RegexBuilder;

use super::paths::Node;
use super::shape::Label;
use super::tree::PrefixTree;
use super::weights::Graph;
use crate::Result;
use crate::input::FrameKind;
use crate::model::{Activity, Source};
use crate::query::{FramePattern, Query};
use crate::store::Footprint;

/// Outside the window, boxes are kept down to this part of the whole, to show while zooming out.
const CONTEXT_DETAIL: f64 = 500.0;
/// Placing fewer parents than this takes less time than waking another core.
const PARENTS_PER_TASK: usize = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum SiblingOrder {
    /// Keeps the picture steady while the selection changes.
    #[default]
    Alphabetical,
    HeaviestFirst,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LayoutOptions {
    pub order: SiblingOrder,
    /// The labels that lead to the frame which fills the width.
    pub zoom: Vec<Label>,
    /// The part of that frame to lay out in detail, from 0 to 1.
    pub window: [OrderedFloat<f64>; 2],
    /// How many of the narrowest boxes would fill the window.
    pub detail: u32,
    /// A regular expression, or plain text. It ignores case unless it has capitals.
    pub search: String,
    pub with_frame_kinds: bool,
}

impl Default for LayoutOptions {
    fn default() -> Self {
        Self {
            order: SiblingOrder::default(),
            zoom: Vec::new(),
            window: [0.0, 1.0].map(OrderedFloat),
            detail: 2048,
            search: String::new(),
            with_frame_kinds: false,
        }
    }
}

#[derive(Debug, Clone)]
pub struct FlameBox {
    pub(crate) node: Node,
    /// The weight to its left.
    pub offset: i64,
    pub total: i64,
    /// Positions in [`FlameLayout::boxes`]. The root is its own parent.
    pub parent: usize,
    pub children: Range<usize>,
    /// The commonest kind among the box's frames, if that was asked for.
    pub kind: Option<FrameKind>,
    /// What takes most of its time, where the source mixes running with waiting.
    pub activity: Option<Activity>,
}

impl FlameBox {
    pub fn depth(&self) -> usize {
        self.node.depth
    }

    /// A position in [`Graph::labels`].
    pub fn label_index(&self) -> usize {
        self.node.label
    }
}

pub struct Matches {
    /// Whether each of [`Graph::labels`] matches.
    pub by_label: Vec<bool>,
    /// The weight of the stacks that have a match.
    pub weight: i64,
    /// If false, the search was taken as plain text.
    pub is_valid_regex: bool,
    graph: Graph,
}

impl Footprint for Matches {
    fn bytes(&self) -> usize {
        self.graph.paths.len() * size_of::<i64>()
    }
}

impl Matches {
    /// The part of a box's weight whose stacks have a match, however deep.
    pub fn within(&self, flame_box: &FlameBox) -> i64 {
        self.graph.weight(&flame_box.node.paths)
    }
}

pub struct FlameLayout {
    pub graph: Graph,
    /// The boxes go row by row from the root, and from left to right.
    pub boxes: Vec<FlameBox>,
    pub rows: Vec<Range<usize>>,
    /// The box that was zoomed to, or its nearest ancestor that has weight in this selection.
    pub zoomed: usize,
    pub matches: Option<Arc<Matches>>,
}

impl FlameLayout {
    pub fn new(query: Query, graph: Graph, options: &LayoutOptions) -> Result<Self> {
        let (node, total) = (graph.paths.root(), graph.total());
        let root = FlameBox {
            node,
            offset: 0,
            total,
            parent: 0,
            children: 0..0,
            kind: None,
            activity: None,
        };
        let key = (graph.weights.serial, options.search.clone());
        let find =
            || query.recording.recent.get_or_compute(key, || Ok(search(&graph, &options.search)));
        let matches = (!options.search.is_empty()).then(find).transpose()?;
        let mut layout = Self { graph, boxes: vec![root], rows: Vec::new(), zoomed: 0, matches };

        let (mut chain, mut target) = (Vec::new(), layout.boxes[0].clone());
        for label in &options.zoom {
            let is_next = |child: &FlameBox| layout.label(child) == label;
            let Some(next) = layout.place_children(&target, 0, options.order).find(is_next) else {
                break;
            };
            chain.push(next.node.clone());
            target = next;
        }
        let [from, to] =
            options.window.map(|part| target.offset as f64 + part.0 * target.total as f64);
        let is_visible = |candidate: &FlameBox| {
            let (left, width) = (candidate.offset as f64, candidate.total as f64);
            width * CONTEXT_DETAIL >= total as f64
                || (left < to
                    && left + width > from
                    && width * f64::from(options.detail) >= to - from)
                || chain.get(candidate.depth() - 1) == Some(&candidate.node)
        };

        let mut row = 0..1;
        while !row.is_empty() {
            query.task.check()?;
            let parents = row.clone().into_par_iter().with_min_len(PARENTS_PER_TASK);
            let children = parents.flat_map_iter(|parent| {
                layout
                    .place_children(&layout.boxes[parent], parent, options.order)
                    .filter(is_visible)
            });
            let (children, mut end): (Vec<_>, _) = (children.collect(), row.end);
            layout.boxes.extend(children);
            for parent in row.clone() {
                let count = layout.boxes[end..].iter().take_while(|it| it.parent == parent).count();
                layout.boxes[parent].children = end..end + count;
                end += count;
            }
            layout.rows.push(row.clone());
            row = row.end..layout.boxes.len();
        }
        layout.zoomed = layout.find(&options.zoom[..chain.len()]).unwrap_or(0);
        let Some(tree) = layout.graph.tree.clone() else { return Ok(layout) };
        if options.with_frame_kinds {
            layout.find_kinds(query, &tree);
            query.task.check()?;
        }
        if layout.graph.source == Source::Elapsed {
            layout.find_activities(&tree);
        }
        Ok(layout)
    }

    fn find_activities(&mut self, tree: &PrefixTree) {
        let mut heaviest = vec![0; self.boxes.len()];
        let leaves = &tree.leaves;
        for activity in leaves.iter().map(|leaf| leaf.activity).unique().sorted() {
            let part = self.graph.keeping(leaves.iter().map(|leaf| leaf.activity == activity));
            for (flame_box, heaviest) in self.boxes.iter_mut().zip(&mut heaviest) {
                let weight = part.weight(&flame_box.node.paths);
                if weight > *heaviest {
                    (*heaviest, flame_box.activity) = (weight, activity);
                }
            }
        }
    }

    pub fn label(&self, flame_box: &FlameBox) -> &Label {
        &self.graph.labels()[flame_box.node.label]
    }

    /// The weight of the stacks that end in the box.
    pub fn own(&self, flame_box: &FlameBox) -> i64 {
        self.graph.weight(&self.graph.paths.own_paths(&flame_box.node))
    }

    /// The labels that lead from the root to a box.
    pub fn path(&self, index: usize) -> Vec<Label> {
        let indexes = std::iter::successors(Some(index), |&index| Some(self.boxes[index].parent));
        let mut path = indexes
            .take_while(|&index| index != 0)
            .map(|it| self.label(&self.boxes[it]).clone())
            .collect_vec();
        path.reverse();
        path
    }

    pub fn find(&self, path: &[Label]) -> Option<usize> {
        path.iter().try_fold(0, |parent: usize, label| {
            self.boxes[parent]
                .children
                .clone()
                .find(|&child| self.label(&self.boxes[child]) == label)
        })
    }

    /// The boxes of a row that overlap a span of weight.
    pub fn overlapping(&self, depth: usize, span: Range<f64>) -> Range<usize> {
        let Some(row) = self.rows.get(depth) else { return 0..0 };
        let boxes = &self.boxes[row.clone()];
        let first = boxes.partition_point(|it| (it.offset + it.total) as f64 <= span.start);
        row.start + first
            ..row.start + boxes.partition_point(|it| it.offset as f64 <= span.end).max(first)
    }

    fn place_children(
        &self,
        of: &FlameBox,
        parent: usize,
        order: SiblingOrder,
    ) -> impl Iterator<Item = FlameBox> {
        let children = self.graph.children(&of.node);
        let children = match order {
            SiblingOrder::Alphabetical => Either::Left(children),
            SiblingOrder::HeaviestFirst => {
                Either::Right(children.sorted_by_key(|it| Reverse(it.1)))
            }
        };
        children.scan(of.offset, move |next, (node, total)| {
            let offset = std::mem::replace(next, *next + total);
            Some(FlameBox {
                node,
                offset,
                total,
                parent,
                children: 0..0,
                kind: None,
                activity: None,
            })
        })
    }

    fn find_kinds(&mut self, query: Query, tree: &PrefixTree) {
        type Weights = Vec<[i64; FrameKind::ALL.len()]>;
        let (graph, boxes, shaper) = (&self.graph, &self.boxes, &tree.shaper);
        let none = || vec![[0; _]; boxes.len()];
        let add = |(mut weights, mut items): (Weights, Vec<_>), path: usize| {
            let (weight, mut index) = (graph.weight(&(path..path + 1)), 0);
            if weight > 0
                && query.task.check().is_ok()
                && shaper.path(tree.leaves[path], &query.recording.symbols, &mut items).is_some()
            {
                for &item in &items {
                    let holds_path = |&child: &usize| boxes[child].node.paths.contains(&path);
                    let Some(child) = boxes[index].children.clone().find(holds_path) else { break };
                    index = child;
                    if let Some(frame) = shaper.frame(item) {
                        weights[index][frame.kind as usize] += weight;
                    }
                }
            }
            (weights, items)
        };
        let paths = graph.paths.root().paths;
        let share = paths.len() / rayon::current_num_threads() / 2;
        let parts = paths.into_par_iter().with_min_len(share).fold(|| (none(), Vec::new()), add);
        let parts: Vec<_> = parts.map(|(weights, _)| weights).collect();
        for (index, flame_box) in self.boxes.iter_mut().enumerate() {
            let weight = |&kind: &FrameKind| {
                parts.iter().map(|part| part[index][kind as usize]).sum::<i64>()
            };
            flame_box.kind =
                FrameKind::ALL.into_iter().max_by_key(weight).filter(|kind| weight(kind) > 0);
        }
    }
}

fn search(graph: &Graph, text: &str) -> Matches {
    // Half-typed expressions, such as `foo(`, are taken as plain text.
    let valid = FramePattern::regex(text).ok();
    let pattern = valid.as_ref().map_or_else(|| regex::escape(text), |it| it.as_str().to_owned());
    let regex =
        RegexBuilder::new(&pattern).case_insensitive(!text.contains(char::is_uppercase)).build();
    let is_match = |label: &Label| {
        let in_full = || {
            label.method().is_some_and(|it| format!("{}{}", it.name, it.signature()).contains(text))
        };
        *label != Label::All
            && (regex.as_ref().is_ok_and(|it| it.is_match(label.name()))
                || (text.contains('(') && in_full()))
    };
    let by_label = graph.labels().iter().map(is_match).collect_vec();
    let graph = graph.through(&by_label);
    Matches { weight: graph.total(), by_label, graph, is_valid_regex: valid.is_some() }
}
