//! The boxes of an exported flame graph, with their colours and figures.

use std::sync::Arc;

use itertools::Itertools;

use super::sides::{SideStacks, frame_name};
use crate::Result;
use crate::analysis::compare::DiffTree;
use crate::analysis::flame::packages::guess_packages;
use crate::analysis::flame::{FlameBox, FlameLayout, Graph, Label, LayoutOptions};
use crate::export::colours;
use crate::export::colours::{Tone, veil_percent};
use crate::jvm::CodeOrigin;
use crate::model::{Activity, units};
use crate::query::Query;

/// Boxes of at least `1 / LEAST_DETAIL` of the whole are kept, however many there are.
const LEAST_DETAIL: u32 = 500;

#[derive(Clone, Copy)]
pub struct Limits {
    pub boxes: usize,
    /// How many of the narrowest boxes may fill the width.
    pub detail: u32,
}

pub struct ExportedGraph {
    graph: Graph,
    is_differential: bool,
    /// The root comes first, and each box before its callees.
    pub boxes: Vec<PlacedBox>,
    /// Says how to read the widths, and what is too thin to be there.
    pub notes: Vec<String>,
    pub is_complete: bool,
}

pub struct PlacedBox {
    /// A position in the graph's labels.
    pub label: usize,
    pub depth: usize,
    /// The width to its left.
    pub offset: i64,
    pub figures: Arc<Figures>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Figures {
    pub width: i64,
    pub tone: Tone,
    pub veil_percent: u8,
    /// Each side's weight, as recorded.
    pub weights: Vec<i64>,
    pub has_thin_callees: bool,
    /// The terms and values of its tooltip.
    pub rows: Vec<(&'static str, String)>,
}

impl Figures {
    fn with_thin_callees(mut self, width: i64) -> Arc<Self> {
        let share = units::share(width, self.width);
        if share > 0.0 {
            self.has_thin_callees = true;
            self.rows.push(("Too thin to show", units::percent(share) + " of this box"));
        }
        self.into()
    }
}

impl ExportedGraph {
    pub fn of(
        query: Query,
        sides: &SideStacks,
        your_packages: Option<&[String]>,
        limits: Limits,
    ) -> Result<Self> {
        let graph = sides.graph();
        let (layout, detail) = finest_layout(query, graph, limits)?;
        let yours = match (your_packages, sides) {
            (None, SideStacks::One(graph)) => guess_packages(query, graph)?,
            (given, _) => given.unwrap_or_default().to_vec(),
        };
        let (mut boxes, mut open, mut path) = (Vec::<PlacedBox>::new(), vec![0], Vec::new());
        // Most boxes repeat another's figures, which are slow to put into words.
        let mut known = foldhash::HashMap::default();
        while let Some(index) = open.pop() {
            query.task.check()?;
            let flame_box = &layout.boxes[index];
            let (label, depth) = (flame_box.label_index(), flame_box.depth());
            open.extend(flame_box.children.clone().rev());
            path.truncate(depth);
            path.push(layout.label(flame_box).clone());
            let thin = thin_callees(&layout, flame_box);
            let figures = match sides {
                SideStacks::One(_) => {
                    let plain = Plain::of(&layout, flame_box, &path, &yours);
                    let figures = || plain.figures(graph).with_thin_callees(thin);
                    Arc::clone(known.entry((plain, thin)).or_insert_with(figures))
                }
                SideStacks::Two(diff_tree) => {
                    compared(diff_tree, flame_box).with_thin_callees(thin)
                }
            };
            boxes.push(PlacedBox { label, depth, offset: flame_box.offset, figures });
        }
        let (is_complete, is_differential) = (is_complete(&layout), sides.count() == 2);
        let notes = [
            is_differential.then(|| "Widths add up both sides, normalised.".to_owned()),
            (!is_complete).then(|| {
                format!(
                    "Frames under 1/{} of the width are left out; their callers keep their weight.",
                    units::count(detail.into())
                )
            }),
        ];
        let notes = notes.into_iter().flatten().collect();
        Ok(Self { graph: graph.clone(), is_differential, boxes, notes, is_complete })
    }

    pub fn label(&self, placed: &PlacedBox) -> &Label {
        &self.graph.labels()[placed.label]
    }

    /// The name includes the parameters, unless it stands for all overloads.
    pub fn full_name(&self, label: &Label) -> String {
        let method = label.method().filter(|_| !self.graph.shape.joins_overloads);
        frame_name(label, &method.map(|method| method.signature()).unwrap_or_default())
    }

    /// In a differential graph, a shade would pass for the size of a change.
    pub fn opacity_percent(&self, label: &Label) -> u64 {
        if self.is_differential { 100 } else { colours::opacity_percent(label) }
    }

    pub fn legend(&self) -> Vec<Tone> {
        let tones = self.boxes.iter().filter(|it| it.figures.width > 0).map(|it| it.figures.tone);
        tones.filter(|&tone| tone != Tone::PLAIN).unique().sorted().collect()
    }
}

/// Returns the most detailed layout within the limits, and its detail.
fn finest_layout(query: Query, graph: &Graph, limits: Limits) -> Result<(FlameLayout, u32)> {
    let lay_out = |detail| {
        let options = LayoutOptions { detail, ..LayoutOptions::default() };
        FlameLayout::new(query, graph.clone(), &options).map(|layout| (layout, detail))
    };
    let mut finest = lay_out(LEAST_DETAIL)?;
    while finest.1 < limits.detail && !is_complete(&finest.0) {
        let finer = lay_out(finest.1.saturating_mul(2).min(limits.detail))?;
        if finer.0.boxes.len() > limits.boxes {
            break;
        }
        finest = finer;
    }
    Ok(finest)
}

fn is_complete(layout: &FlameLayout) -> bool {
    layout.boxes.iter().all(|flame_box| thin_callees(layout, flame_box) == 0)
}

/// The total width of the callees that have no box.
fn thin_callees(layout: &FlameLayout, flame_box: &FlameBox) -> i64 {
    let shown: i64 = layout.boxes[flame_box.children.clone()].iter().map(|it| it.total).sum();
    flame_box.total - layout.own(flame_box) - shown
}

/// What decides the figures of a box in a single graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Plain {
    total: i64,
    own: Option<i64>,
    tone: Tone,
    activity: Option<Activity>,
}

impl Plain {
    fn of(layout: &FlameLayout, flame_box: &FlameBox, path: &[Label], yours: &[String]) -> Self {
        let &FlameBox { total, activity, .. } = flame_box;
        let tone = match (layout.label(flame_box).method(), activity) {
            (None, _) => Tone::PLAIN,
            (_, Some(activity)) => Tone::of_activity(activity),
            (Some(method), None) => Tone::of_origin(CodeOrigin::of(method, yours)),
        };
        Self {
            total,
            own: layout.graph.self_weight(path, total, layout.own(flame_box)),
            tone,
            activity,
        }
    }

    fn figures(self, graph: &Graph) -> Figures {
        let Self { total, own, tone, activity } = self;
        let figure = |weight| {
            let share = units::percent(units::share(weight, graph.selected()));
            format!("{} · {share}", graph.source.describe(weight))
        };
        let mut rows = vec![("Total", figure(total))];
        rows.extend(own.map(|own| ("Self", figure(own))));
        rows.extend(activity.map(|activity| ("Mostly", activity.name().to_owned())));
        let weights = vec![total];
        Figures { width: total, tone, veil_percent: 0, weights, has_thin_callees: false, rows }
    }
}

fn compared(diff_tree: &DiffTree, flame_box: &FlameBox) -> Figures {
    let change = diff_tree.change_of(flame_box);
    let [baseline, now] = change.values().map(|value| diff_tree.describe(value));
    let rows = [
        ("Baseline", baseline),
        ("Now", now),
        ("Change", change.text()),
        ("Interval", change.interval_text()),
    ];
    Figures {
        width: flame_box.total,
        tone: Tone::of_change(&change),
        veil_percent: veil_percent(&change),
        weights: diff_tree.weights_of(flame_box).to_vec(),
        has_thin_callees: false,
        rows: rows.into_iter().filter(|(_, text)| !text.is_empty()).collect(),
    }
}
