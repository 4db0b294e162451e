//! All that is known about one frame of the graph.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::paths::Node;
use super::shape::Label;
use super::tree::PrefixTree;
use super::weights::Graph;
use crate::Result;
use crate::analysis::table::stacks::heaviest_first;
use crate::analysis::threads::{NamedThreads, pools};
use crate::input::FrameKind;
use crate::jvm::WeightedRows;
use crate::query::Query;
use crate::store::{Frame, Symbols, simple_name};

/// The events that pass through one frame of a graph.
pub struct Highlight {
    graph: Graph,
    tree: Arc<PrefixTree>,
    node: Node,
    path: Vec<Label>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FrameDetails {
    pub label: Label,
    pub path: Vec<Label>,
    pub total: i64,
    pub own: i64,
    /// The total of its method, wherever in the graph that is called.
    pub everywhere: i64,
    /// These lists come heaviest first.
    pub kinds: Vec<(FrameKind, i64)>,
    pub lines: Vec<(u32, i64)>,
    pub children: Vec<(Label, i64)>,
    pub threads: Vec<NamedThreads>,
    /// Its heaviest stack, as Java prints one.
    pub trace: String,
    /// What the JDK's method timing and tracing take, with the class as the JVM knew it.
    pub method_filter: Option<String>,
}

impl Highlight {
    /// Returns `None` if no stack of the source has this path.
    pub fn new(graph: Graph, path: &[Label]) -> Option<Self> {
        Some(Self {
            node: graph.paths.find(path)?,
            tree: graph.tree.clone()?,
            graph,
            path: path.to_vec(),
        })
    }

    /// Takes the weight off all events that do not pass through the frame.
    pub(in crate::analysis) fn keep_own(&self, block: &mut WeightedRows) {
        let paths = &self.tree.blocks[block.part][block.rows.index];
        let is_own = paths
            .paths
            .iter()
            .map(|&path| self.node.paths.contains(&(path as usize)))
            .collect_vec();
        for (weight, &local) in izip!(&mut block.weights, &paths.local) {
            *weight *= i64::from(is_own[usize::from(local)]);
        }
    }

    pub fn details(&self, query: Query) -> Result<FrameDetails> {
        let (graph, node, symbols) = (&self.graph, &self.node, &query.recording.symbols);
        let label = graph.labels()[node.label].clone();
        let is_same = |other: &Label| {
            *other == label || (other.method().is_some() && other.method() == label.method())
        };
        let children = graph
            .children(node)
            .map(|(child, weight)| (graph.labels()[child.label].clone(), weight));
        let frames = self.own_frames(symbols);
        let heaviest =
            frames.iter().max_by_key(|&&(frame, weight)| (weight, symbols.text(frame.real_class)));
        Ok(FrameDetails {
            total: graph.weight(&node.paths),
            own: graph.weight(&graph.paths.own_paths(node)),
            everywhere: graph.through(&graph.labels().iter().map(is_same).collect_vec()).total(),
            kinds: heaviest_first(frames.iter().map(|&(frame, weight)| (frame.kind, weight))),
            lines: heaviest_first(
                frames.iter().filter_map(|&(frame, weight)| Some((frame.line?, weight))),
            ),
            children: heaviest_first(children),
            threads: pools::by_name(query, &graph.source, |block| self.keep_own(block))?,
            trace: self.trace(symbols),
            method_filter: heaviest.zip(label.method().filter(|method| method.is_java())).map(
                |((frame, _), method)| {
                    format!("{}::{}", symbols.text(frame.real_class), method.bare_name())
                },
            ),
            label,
            path: self.path.clone(),
        })
    }

    /// The frames that the box stands for, with their weights.
    fn own_frames(&self, symbols: &Symbols) -> Vec<(Frame, i64)> {
        let (graph, tree) = (&self.graph, &self.tree);
        let item_of = |items: &mut Vec<_>, path: usize| {
            let weight = Some(graph.weight(&(path..path + 1))).filter(|&weight| weight > 0)?;
            let depth = self.node.depth.checked_sub(1)?;
            tree.shaper.path(tree.leaves[path], symbols, items)?;
            Some((items[depth], weight))
        };
        let items: Vec<_> =
            self.node.paths.clone().into_par_iter().map_init(Vec::new, item_of).flatten().collect();
        let items = heaviest_first(items);
        items
            .into_iter()
            .filter_map(|(item, weight)| Some((tree.shaper.frame(item)?, weight)))
            .collect()
    }

    fn trace(&self, symbols: &Symbols) -> String {
        let (graph, tree) = (&self.graph, &self.tree);
        let heaviest = self.node.paths.clone().max_set_by_key(|&at| graph.weight(&(at..at + 1)));
        let spelled = heaviest.into_iter().map(|path| {
            let mut items = Vec::new();
            tree.shaper.path(tree.leaves[path], symbols, &mut items);
            items
        });
        // The order of paths with the same labels depends on timing, so their text decides.
        let labels = |items: &Vec<u32>| {
            items.iter().map(|&item| tree.shaper.label_of_item[item as usize]).collect_vec()
        };
        let alike = spelled.rev().chunk_by(labels);
        let traces = alike.into_iter().take(1).flat_map(|(_, paths)| paths).map(|mut items| {
            // An inverted path already starts at the innermost frame, and all of it leads there.
            if !tree.shaper.is_inverted() {
                items.truncate(self.node.depth);
                items.reverse();
            }
            let frames = items.into_iter().filter_map(|item| tree.shaper.frame(item));
            frames.map(|frame| trace_line(frame, symbols)).collect::<String>()
        });
        traces.min().unwrap_or_default()
    }
}

/// Recordings do not name source files, so the name comes from the outermost class.
fn trace_line(frame: Frame, symbols: &Symbols) -> String {
    let method = symbols.method(frame.method);
    if !method.is_java() {
        return format!("\tat {}(Native Method)\n", method.name);
    }
    let file =
        simple_name(method.class()).split('$').find(|part| !part.is_empty()).unwrap_or_default();
    let place = match (frame.kind, frame.line) {
        (FrameKind::Native, _) => "Native Method".to_owned(),
        (_, Some(line)) => format!("{file}.java:{line}"),
        (_, None) => "Unknown Source".to_owned(),
    };
    format!("\tat {}.{}({place})\n", symbols.text(frame.real_class), method.bare_name())
}
