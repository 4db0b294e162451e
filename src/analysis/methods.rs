//! Which methods cost most.

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::flame::{Callee, Graph, Label, Shape};
use super::views::Options;
use super::{Link, Sheet, Source, Topic, timing};
use crate::Result;
use crate::query::{Cell, Filter, FramePattern, Heading, Query, Sum, Table, units};
use crate::store::{CallPath, Frame, STACK, StackId, Symbols, Unit};

/// What a row of `hot-methods` stands for.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
pub enum Grain {
    #[default]
    Method,
    Line,
    Class,
    Package,
}

impl Grain {
    fn headings(self) -> Vec<Heading> {
        match self {
            Self::Method => vec![Heading::key("method", "Method")],
            Self::Line => vec![Heading::key("method", "Method"), Heading::key("line", "Line")],
            Self::Class => vec![Heading::key("class", "Class")],
            Self::Package => vec![Heading::key("package", "Package")],
        }
    }

    fn pattern(self, frame: Frame, query: Query) -> FramePattern {
        let method = query.name_of(query.recording.symbols.method(frame.method));
        match self {
            Self::Method => FramePattern::Overload(method),
            Self::Line => FramePattern::Line(method, frame.line),
            Self::Class => FramePattern::Class(method.class().to_owned()),
            Self::Package => FramePattern::Package(method.package().to_owned()),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    own: Sum,
    total: Sum,
    /// One more than the last stack that added to `total`, so that recursion counts once.
    last_stack: usize,
}

/// Self and total weight, with the measured timing of those methods that have any.
/// Unless hidden frames are kept, their weight goes to their callers.
pub fn hot_methods(query: Query, options: &Options) -> Result<Sheet> {
    let (source, symbols) = (options.source(query)?, &query.recording.symbols);
    let (weights, whole) = stack_weights(query, &source)?;
    let is_by_method = options.grain == Grain::Line && query.is_matched;
    let grain = if is_by_method { Grain::Method } else { options.grain };
    let (mut patterns, mut by_pattern, mut by_place) =
        (Vec::new(), HashMap::default(), HashMap::default());
    let frames = symbols.frames().map(|frame| {
        let place = (frame.method, frame.line.filter(|_| grain == Grain::Line));
        let row = by_place.entry(place).or_insert_with(|| {
            *by_pattern.entry(grain.pattern(frame, query)).or_insert_with_key(|pattern| {
                patterns.push(pattern.clone());
                patterns.len() as u32 - 1
            })
        });
        (*row, frame.is_hidden && !options.keeps_hidden_frames)
    });
    let frames = frames.collect_vec();
    let costs = add_up(symbols, &weights, &frames, patterns.len());
    query.task.check()?;

    let mut timed = match grain {
        Grain::Method if query.recording.count(timing::TIMING) > 0 => Some(timing::measure(query)?),
        _ => None,
    };
    let timed_methods =
        timed.iter().flat_map(|timed| timed.methods.keys().cloned().map(FramePattern::Overload));
    let unsampled = timed_methods
        .filter(|pattern| !by_pattern.contains_key(pattern))
        .map(|it| (it, Cost::default()));
    let row = |(pattern, Cost { own, total, .. }): (FramePattern, Cost)| {
        let (mut cells, timing) = match &pattern {
            FramePattern::Overload(method) => (
                vec![Cell::Method(method.clone())],
                timed.as_ref().and_then(|it| it.methods.get(method)),
            ),
            FramePattern::Line(method, line) => {
                (vec![Cell::Method(method.clone()), line.map(i64::from).into()], None)
            }
            FramePattern::Class(name) | FramePattern::Package(name) => {
                (vec![name.as_str().into()], None)
            }
            _ => return None,
        };
        cells.extend(cost_cells([own, total], whole.total));
        cells.extend(timed.iter().flat_map(|_| timing::cells(timing)));
        cells.extend([own, total].map(Sum::squares_cell));
        (total.total != 0 || timing.is_some()).then_some((cells, pattern))
    };
    let mut rows = patterns.into_iter().zip(costs).chain(unsampled).filter_map(row).collect_vec();
    let mut headings = grain.headings();
    let own = headings.len();
    rows.par_sort_unstable_by(|a, b| b.0[own].cmp(&a.0[own]).then_with(|| a.0.cmp(&b.0)));
    headings.extend(cost_headings(["self", "total"], &source));
    headings.extend(timed.iter().flat_map(|_| timing::headings()));
    headings.extend(["self", "total"].map(Heading::squares));
    let (rows, links) =
        rows.into_iter().map(|(cells, pattern)| (cells, link(&source, pattern, false))).unzip();
    let mut sheet = Sheet::new(Table::new(headings, rows), links).noting(query, &source)?;
    let moved = "Lines move between versions, so a comparison goes by method.";
    sheet.table.notes.extend(is_by_method.then(|| moved.to_owned()));
    sheet.table.notes.extend(timed.take().into_iter().flat_map(|timed| timed.notes));
    Ok(sheet)
}

/// The callees of the frame that `options` names as the parent, or else the outermost frames.
pub(super) fn call_tree(query: Query, options: &Options) -> Result<Sheet> {
    let (source, path) = (options.source(query)?, options.parents.last().and_then(Topic::pattern));
    let path = if let Some(FramePattern::Path(path)) = path { path } else { &CallPath::default() };
    let graph = Graph::of(query, &source, &Shape::default())?;
    let callees = graph.callees(query, path)?;
    let rows = callees.into_iter().map(|Callee { label, total, own }| {
        let name = label.method().cloned().map_or(label.name().into(), Cell::Method);
        let pattern = FramePattern::Path(path.then(label.method().cloned()));
        let link = match label {
            Label::NoStack => Link::default(),
            _ => link(&source, pattern, own.total < total.total),
        };
        let cells = [name].into_iter().chain(cost_cells([total, own], graph.total()));
        (cells.chain([total.squares_cell()]).collect(), link)
    });
    let (rows, links) = rows.unzip();
    let mut headings = Grain::Method.headings();
    headings.extend(cost_headings(["total", "self"], &source).chain([Heading::squares("total")]));
    let sheet = Sheet::new(Table::new(headings, rows), links);
    if path.depth() == 0 { sheet.noting(query, &source) } else { Ok(sheet.of_source(&source)) }
}

fn link(source: &Source, pattern: FramePattern, is_expandable: bool) -> Link {
    let filters = vec![Filter::Frame { pattern, is_excluded: false }];
    Link { topic: Some(Topic { source: source.clone(), filters }), is_expandable }
}

fn cost_headings(keys: [&str; 2], source: &Source) -> impl Iterator<Item = Heading> {
    keys.into_iter().flat_map(|key| {
        let title = if key == "self" { "Self" } else { "Total" };
        let share = Heading::figure(&format!("{key}_share"), &format!("{title} %"), Unit::Fraction);
        [Heading::amount(key, title, source.unit()), share.with_bar()]
    })
}

fn cost_cells(weights: [Sum; 2], whole: i64) -> impl Iterator<Item = Cell> {
    weights.into_iter().flat_map(move |it| [it.total.into(), units::share(it.total, whole).into()])
}

/// `frames` gives the row of each frame, and whether it is folded into its caller.
fn add_up(symbols: &Symbols, weights: &[Sum], frames: &[(u32, bool)], rows: usize) -> Vec<Cost> {
    let none = || vec![Cost::default(); rows];
    let add = |mut costs: Vec<Cost>, (stack, &weight): (usize, &Sum)| {
        let frames =
            || symbols.stack(StackId(stack as u32)).frames.iter().map(|id| frames[id.index()]);
        let (has_no_caller, mut own) = (frames().all(|(_, is_folded)| is_folded), weight);
        for (row, _) in frames().rev().filter(|&(_, is_folded)| has_no_caller || !is_folded) {
            let cost = &mut costs[row as usize];
            cost.own += std::mem::take(&mut own);
            if std::mem::replace(&mut cost.last_stack, stack + 1) != stack + 1 {
                cost.total += weight;
            }
        }
        costs
    };
    let merge = |mut costs: Vec<Cost>, others: Vec<Cost>| {
        for (cost, other) in costs.iter_mut().zip(others) {
            cost.own += other.own;
            cost.total += other.total;
        }
        costs
    };
    let stacks = weights.par_iter().enumerate().with_min_len(1 << 13);
    stacks.filter(|&(_, &weight)| weight.total != 0).fold(none, add).reduce(none, merge)
}

/// The selected weight of each stack by id, and the whole weight, with events that have no stack.
pub(super) fn stack_weights(query: Query, source: &Source) -> Result<(Vec<Sum>, Sum)> {
    // Shifted by one, so that the first item can stand for no stack.
    let parts = source.fold(query, (&[STACK], false), Vec::new, |sums: &mut Vec<Sum>, block| {
        let stacks = block.rows.column(STACK);
        let last = stacks.bounds().map_or(0, |bounds| *bounds.end() as usize + 1);
        sums.resize(sums.len().max(last + 1), Sum::default());
        for (index, weight) in izip!(stacks.map(|cell| (cell.max(-1) + 1) as usize), block.weights)
        {
            sums[index] += Sum::of(weight);
        }
    })?;
    let mut sums = vec![Sum::default(); parts.iter().map(Vec::len).max().unwrap_or(1)];
    for part in parts {
        sums.iter_mut().zip(part).for_each(|(sum, weight)| *sum += weight);
    }
    let whole = sums.iter().copied().sum();
    Ok((sums.into_iter().skip(1).collect(), whole))
}
