//! The graphs of all runs of a comparison on one tree, so that any frame can be judged.

use std::cmp::Reverse;
use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use ordered_float::OrderedFloat;
use rayon::prelude::*;

use super::comparison::Comparison;
use super::judge::Judge;
use crate::Result;
use crate::analysis::flame::paths::{Node, Paths};
use crate::analysis::flame::tree::PrefixTree;
use crate::analysis::flame::weights::{Sums, Weights};
use crate::analysis::flame::{FlameBox, FlameLayout, Graph, Label, Shape};
use crate::model::Source;
use crate::query::{Baseline, Change, Normalization, Query, Sum};
use crate::store::Footprint;

/// Widths are whole numbers, so normalised weights are scaled to add up to this.
const FULL_WIDTH: f64 = 1e15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DiffSide {
    Baseline,
    Current,
    /// The sum of the two, in which what has gone still has a width.
    Both,
}

/// The merged paths of all runs, and where each run's own paths are among them.
struct Merged(Arc<Paths>, Vec<Vec<u32>>);

impl Footprint for Merged {
    fn bytes(&self) -> usize {
        self.0.bytes() + self.1.iter().map(Footprint::bytes).sum::<usize>()
    }
}

pub struct DiffTree {
    /// Indexed by [`DiffSide`]. The weights are normalised, and serve only as widths.
    graphs: [Graph; 3],
    by_run: Vec<Sums>,
    baseline_runs: usize,
    judge: Judge,
    per: Normalization,
}

impl Footprint for DiffTree {
    fn bytes(&self) -> usize {
        self.by_run.iter().map(Footprint::bytes).sum::<usize>() + self.graphs[0].paths.len() * 24
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct FrameChange {
    pub total: Change,
    pub own: Change,
    /// The mean total of each side's runs, as recorded.
    pub weights: [i64; 2],
    /// Real changes come first, and among them the largest.
    pub children: Vec<(Label, Change)>,
}

impl DiffTree {
    pub fn of(
        query: Query,
        baseline: &Baseline,
        source: &Source,
        shape: &Shape,
    ) -> Result<Arc<Self>> {
        let key = (baseline.key(), query.selection.clone(), source.clone(), shape.clone());
        query.recording.recent.get_or_compute(key, || {
            Self::build(query, &Comparison::new(query, baseline)?, source, shape)
        })
    }

    fn build(
        query: Query,
        comparison: &Comparison,
        source: &Source,
        shape: &Shape,
    ) -> Result<Self> {
        let runs = comparison.each(|query| {
            let tree = PrefixTree::of(query, source, shape)?;
            Ok((Sums::of(query, source, &tree)?, tree))
        })?;
        let trees = runs.iter().map(|(_, tree)| &*tree.paths).collect_vec();
        let merged = query.recording.cache.get_or_compute(
            trees.iter().map(|it| it.serial).collect_vec(),
            || {
                let (paths, places) = Paths::merge(&trees);
                Ok(Merged(Arc::new(paths), places))
            },
        )?;
        let Merged(paths, places) = &*merged;
        let by_run = zip(&runs, places).map(|((sums, _), places)| {
            let mut by_path = vec![Sum::default(); paths.len()];
            for (at, &place) in places.iter().enumerate() {
                by_path[place as usize] += sums.of_paths(&(at..at + 1));
            }
            Sums::new(by_path, sums.dropped)
        });
        let (by_run, judge) = (by_run.collect_vec(), Judge::of_source(comparison, source)?);

        let scale = FULL_WIDTH / judge.whole_rates().iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let (factors, baseline_runs) = (judge.factors(), comparison.sides(&runs)[0].len());
        let graph = |shown: Range<usize>| {
            let width = |weight: &dyn Fn(usize) -> i64| {
                (shown.clone().map(|run| weight(run) as f64 * factors[run]).sum::<f64>() * scale)
                    .ceil() as i64
            };
            let by_path =
                (0..paths.len()).map(|at| width(&|run| by_run[run].of_paths(&(at..at + 1)).total));
            let weights = Arc::new(Weights::new(by_path, width(&|run| by_run[run].dropped.total)));
            Graph {
                source: source.clone(),
                shape: shape.clone(),
                paths: paths.clone(),
                tree: None,
                weights,
            }
        };
        let graphs = [0..baseline_runs, baseline_runs..runs.len(), 0..runs.len()].map(graph);
        let diff_tree = Self { graphs, by_run, baseline_runs, judge, per: comparison.per.clone() };
        let tests = diff_tree.count_tests();
        Ok(Self { judge: diff_tree.judge.among(tests), ..diff_tree })
    }

    /// A frame that has all of its caller's stacks is the same test again.
    fn count_tests(&self) -> usize {
        let (both, mut tests) = (self.graph(DiffSide::Both), 1);
        let mut open = vec![(both.paths.root(), both.total())];
        while let Some((parent, weight)) = open.pop() {
            for child in
                both.children(&parent).filter(|it| self.judge.is_testable(&self.sums(&it.0.paths)))
            {
                tests += usize::from(child.1 < weight);
                open.push(child);
            }
        }
        tests
    }

    pub fn graph(&self, showing: DiffSide) -> &Graph {
        &self.graphs[showing as usize]
    }

    pub fn only_shifts(&self) -> bool {
        self.judge.only_shifts()
    }

    /// The change of a box from the layout of any of this tree's graphs.
    pub fn change_of(&self, flame_box: &FlameBox) -> Change {
        self.judge.change(&self.sums(&flame_box.node.paths))
    }

    /// The change of each box with enough weight to have changed.
    pub fn changes(&self, layout: &FlameLayout) -> Vec<Option<Change>> {
        let sums = layout.boxes.par_iter().map(|flame_box| self.sums(&flame_box.node.paths));
        sums.map(|sums| self.judge.is_testable(&sums).then(|| self.judge.change(&sums))).collect()
    }

    /// The mean total of each side's runs in a box, as recorded.
    pub fn weights_of(&self, flame_box: &FlameBox) -> [i64; 2] {
        self.means(&flame_box.node.paths)
    }

    /// The width that the frame at `path` has in one of its graphs.
    pub fn width(&self, showing: DiffSide, path: &[Label]) -> i64 {
        let graph = self.graph(showing);
        graph.paths.find(path).map_or(0, |node| graph.weight(&node.paths))
    }

    /// One of a change's values, with its unit.
    pub fn describe(&self, value: f64) -> String {
        let source = &self.graphs[0].source;
        self.per.describe(value, source.unit(), source.noun())
    }

    pub fn frame(&self, path: &[Label]) -> Option<FrameChange> {
        let both = self.graph(DiffSide::Both);
        let node = both.paths.find(path)?;
        let change = |node: &Node| self.judge.change(&self.sums(&node.paths));
        let children = both
            .children(&node)
            .map(|(child, _)| (both.labels()[child.label].clone(), change(&child)));
        let order = |change: &Change| {
            Reverse((change.direction() != 0, OrderedFloat(change.difference().abs())))
        };
        Some(FrameChange {
            total: change(&node),
            own: self.judge.change(&self.sums(&both.paths.own_paths(&node))),
            weights: self.means(&node.paths),
            children: children.sorted_by_key(|(_, change)| order(change)).collect(),
        })
    }

    /// Calls `visit` with each path that has weight of its own, and each side's mean as recorded.
    pub fn try_for_each_stack<E>(
        &self,
        mut visit: impl FnMut(&[u32], [i64; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (both, mut labels) = (self.graph(DiffSide::Both), Vec::new());
        for (at, (shared, rest)) in both.paths.iter().enumerate() {
            labels.truncate(shared);
            labels.extend(rest);
            if both.weight(&(at..at + 1)) > 0 {
                visit(&labels, self.means(&(at..at + 1)))?;
            }
        }
        Ok(())
    }

    fn means(&self, paths: &Range<usize>) -> [i64; 2] {
        let mean = |runs: &[Sum]| {
            (runs.iter().copied().sum::<Sum>().total as f64 / runs.len() as f64).round() as i64
        };
        <[_; 2]>::from(self.sums(paths).split_at(self.baseline_runs)).map(mean)
    }

    fn sums(&self, paths: &Range<usize>) -> Vec<Sum> {
        self.by_run.iter().map(|sums| sums.of_paths(paths)).collect()
    }
}
