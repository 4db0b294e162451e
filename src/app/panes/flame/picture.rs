//! What the flame graph's jobs compute.

use std::sync::Arc;

use crate::Result;
use crate::analysis::compare::diff_tree::{DiffSide, FrameChange};
use crate::analysis::compare::{Comparison, DiffTree};
use crate::analysis::flame::{
    FlameLayout, FrameDetails, Graph, Highlight, Label, LayoutOptions, Shape, packages,
};
use crate::app::ViewState;
use crate::jvm::notes;
use crate::jvm::notes::Notes;
use crate::model::Source;
use crate::query::{Change, Query};

/// Which graph is wanted.
#[derive(Clone, PartialEq)]
pub struct GraphInputs {
    source: Source,
    shape: Shape,

    is_side_by_side: bool,
}

pub struct GraphPicture {
    /// The graph, the differential one, or the current side's.
    pub layout: FlameLayout,
    /// The baseline's layout, when the graphs are side by side, and how wide each should be.
    pub beside: Option<(FlameLayout, [f32; 2])>,
    pub diff_tree: Option<Arc<DiffTree>>,
    /// In a differential graph, the change of each box with enough weight to have changed.
    pub changes: Vec<Option<Change>>,
    /// The packages that are guessed to be the user's own.
    pub packages: Vec<String>,
}

/// A frame's details, with the graph that they are of, which the picture may have moved on from.
pub struct Described {
    pub graph: Graph,
    pub details: FrameDetails,
    pub change: Option<(Arc<DiffTree>, FrameChange)>,
    /// The current side does not have the frame.
    pub is_of_baseline: bool,
}

impl GraphInputs {
    pub fn of(view: &ViewState) -> Self {
        let is_side_by_side =
            view.baseline.as_ref().is_some_and(|baseline| baseline.is_side_by_side);
        Self { source: view.source.clone(), shape: view.shape.clone(), is_side_by_side }
    }

    pub fn draw(&self, query: Query, options: &LayoutOptions) -> Result<GraphPicture> {
        let (diff_tree, shown) = (
            self.diff_tree(query)?,
            if self.is_side_by_side { DiffSide::Current } else { DiffSide::Both },
        );
        let graph = match &diff_tree {
            Some(diff_tree) => diff_tree.graph(shown).clone(),
            None => Graph::of(query, &self.source, &self.shape)?,
        };
        let packages = packages::guess_packages(query, &graph)?;
        let layout = FlameLayout::new(query, graph, options)?;
        let (mut beside, mut changes) = (None, Vec::new());
        match &diff_tree {
            Some(diff_tree) if self.is_side_by_side => {
                let widths = [DiffSide::Baseline, DiffSide::Current]
                    .map(|side| diff_tree.width(side, &options.zoom) as f32);
                beside = Some((
                    FlameLayout::new(query, diff_tree.graph(DiffSide::Baseline).clone(), options)?,
                    widths,
                ));
            }
            Some(diff_tree) => changes = diff_tree.changes(&layout),
            None => {}
        }
        Ok(GraphPicture { layout, beside, diff_tree, changes, packages })
    }

    pub fn describe(&self, query: Query, path: &[Label]) -> Result<Option<Described>> {
        let change = self.diff_tree(query)?.and_then(|it| Some((it.clone(), it.frame(path)?)));
        let is_of_baseline =
            change.as_ref().is_some_and(|it| it.1.total.values()[1] == 0.0 && !path.is_empty());
        let comparison = Comparison::of(query)?;
        let runs = comparison.iter().flat_map(Comparison::queries).collect::<Vec<_>>();
        let own = comparison.as_ref().map_or(std::slice::from_ref(&query), |it| {
            it.sides(&runs)[usize::from(!is_of_baseline)]
        });
        for &query in own {
            let graph = Graph::of(query, &self.source, &self.shape)?;
            if let Some(highlight) = Highlight::new(graph.clone(), path) {
                return Ok(Some(Described {
                    graph,
                    details: highlight.details(query)?,
                    change,
                    is_of_baseline,
                }));
            }
        }
        Ok(None)
    }

    pub fn notes(&self, query: Query) -> Result<Notes> {
        let mut notes = notes::of_source(query, &self.source)?;
        if let Some(comparison) = Comparison::of(query)? {
            let theirs = notes::of_source(comparison.firsts()[0], &self.source)?.sentences;
            notes.sentences =
                comparison.notes_with(Some(&self.source), &theirs, &notes.sentences)?;
        }
        Ok(notes)
    }

    fn diff_tree(&self, query: Query) -> Result<Option<Arc<DiffTree>>> {
        query.baseline.map(|it| DiffTree::of(query, it, &self.source, &self.shape)).transpose()
    }
}
