//! What the flame graph's jobs compute.

use std::sync::Arc;

use crate::Result;
use crate::analysis::compare::{Baseline, Comparison};
use crate::analysis::flame::{
    Contrast, Details, FrameChange, Graph, Highlight, Label, Layout, LayoutOptions, Shape, Showing,
};
use crate::analysis::notes::{self, Notes};
use crate::analysis::{Source, origin};
use crate::app::view::View;
use crate::query::{Change, Query};

/// Which graph is wanted.
#[derive(Clone, PartialEq)]
pub struct Subject {
    source: Source,
    shape: Shape,
    baseline: Option<Baseline>,
    is_side_by_side: bool,
}

pub struct Picture {
    /// The graph, the differential one, or the current side's.
    pub layout: Layout,
    /// The baseline's, when they are side by side, and how wide each of the two should be.
    pub beside: Option<(Layout, [f32; 2])>,
    pub contrast: Option<Arc<Contrast>>,
    /// In a differential graph, that of each box with enough weight to have changed.
    pub changes: Vec<Option<Change>>,
    /// The packages that are guessed to be the user's own.
    pub packages: Vec<String>,
}

/// A frame's details, with the graph that they are of, which the picture may have moved on from.
pub struct Described {
    pub graph: Graph,
    pub details: Details,
    pub change: Option<(Arc<Contrast>, FrameChange)>,
    /// The current side does not have the frame.
    pub is_of_baseline: bool,
}

impl Subject {
    pub fn of(view: &View) -> Self {
        let is_side_by_side = view.against.as_ref().is_some_and(|against| against.is_side_by_side);
        Self {
            source: view.source.clone(),
            shape: view.shape.clone(),
            baseline: view.baseline(),
            is_side_by_side,
        }
    }

    pub fn draw(&self, query: Query, options: &LayoutOptions) -> Result<Picture> {
        let (contrast, shown) = (
            self.contrast(query)?,
            if self.is_side_by_side { Showing::Current } else { Showing::Both },
        );
        let graph = match &contrast {
            Some(contrast) => contrast.graph(shown).clone(),
            None => Graph::of(query, &self.source, &self.shape)?,
        };
        let packages = origin::guess_packages(query, &graph)?;
        let layout = Layout::new(query, graph, options)?;
        let (mut beside, mut changes) = (None, Vec::new());
        match &contrast {
            Some(contrast) if self.is_side_by_side => {
                let widths = [Showing::Baseline, Showing::Current]
                    .map(|side| contrast.width(side, &options.zoom) as f32);
                beside = Some((
                    Layout::new(query, contrast.graph(Showing::Baseline).clone(), options)?,
                    widths,
                ));
            }
            Some(contrast) => changes = contrast.changes(&layout),
            None => {}
        }
        Ok(Picture { layout, beside, contrast, changes, packages })
    }

    pub fn describe(&self, query: Query, path: &[Label]) -> Result<Option<Described>> {
        let change = self.contrast(query)?.and_then(|it| Some((it.clone(), it.frame(path)?)));
        let is_of_baseline =
            change.as_ref().is_some_and(|it| it.1.total.values()[1] == 0.0 && !path.is_empty());
        let comparison = self.baseline.as_ref().map(|it| Comparison::new(query, it)).transpose()?;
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
        if let Some(baseline) = &self.baseline {
            let comparison = Comparison::new(query, baseline)?;
            let theirs = notes::of_source(comparison.firsts()[0], &self.source)?.sentences;
            notes.sentences =
                comparison.notes_with(Some(&self.source), &theirs, &notes.sentences)?;
        }
        Ok(notes)
    }

    fn contrast(&self, query: Query) -> Result<Option<Arc<Contrast>>> {
        self.baseline
            .as_ref()
            .map(|it| Contrast::of(query, it, &self.source, &self.shape))
            .transpose()
    }
}
