//! Which methods cost most.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::timing;
use crate::Result;
use crate::analysis::flame::{Callee, Graph, Label, Shape};
use crate::analysis::table::{Granularity, TableOptions};
use crate::jvm::sources::weighing::stack_weights;
use crate::model::{Source, Unit, event, units};
use crate::query::{Cell, Column, EventSet, Filter, FramePattern, Link, Query, Sum, Table};
use crate::store::{CallPath, StackId, Symbols};

#[derive(Clone, Copy, Default)]
struct Cost {
    own: Sum,
    total: Sum,
    /// One more than the last stack that added to `total`, so that recursion counts once.
    last_stack: usize,
}

/// Self and total weight, with the measured timing of those methods that have any.
/// Unless hidden frames are kept, their weight goes to their callers.
pub fn hot_methods(query: Query, options: &TableOptions) -> Result<Table> {
    let (source, symbols) = (options.own_source(query)?, &query.recording.symbols);
    let (weights, whole) = stack_weights(query, &source)?;
    let is_by_method = options.granularity == Granularity::Line && query.is_matched;
    let granularity = if is_by_method { Granularity::Method } else { options.granularity };
    let (mut patterns, mut by_pattern, mut by_place) =
        (Vec::new(), HashMap::default(), HashMap::default());
    let frames = symbols.frames().map(|frame| {
        let place = (frame.method, frame.line.filter(|_| granularity == Granularity::Line));
        let row = by_place.entry(place).or_insert_with(|| {
            *by_pattern.entry(granularity.pattern(frame, query)).or_insert_with_key(|pattern| {
                patterns.push(pattern.clone());
                patterns.len() as u32 - 1
            })
        });
        (*row, frame.is_hidden && !options.keeps_hidden_frames)
    });
    let frames = frames.collect_vec();
    let costs = add_up(symbols, &weights, &frames, patterns.len());
    query.task.check()?;

    let mut timed = match granularity {
        Granularity::Method if query.recording.count(event::METHOD_TIMING) > 0 => {
            Some(timing::measure(query)?)
        }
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
    let mut columns = granularity.columns();
    let own = columns.len();
    rows.par_sort_unstable_by(|a, b| b.0[own].cmp(&a.0[own]).then_with(|| a.0.cmp(&b.0)));
    columns.extend(cost_columns(["self", "total"], &source));
    columns.extend(timed.iter().flat_map(|_| timing::columns()));
    columns.extend(["self", "total"].map(Column::squares));
    let (rows, links) =
        rows.into_iter().map(|(cells, pattern)| (cells, link(&source, pattern, false))).unzip();
    let mut sheet = Table { links, ..Table::new(columns, rows) }.noting(query, &source)?;
    let moved = "Lines move between versions, so a comparison goes by method.";
    sheet.notes.extend(is_by_method.then(|| moved.to_owned()));
    sheet.notes.extend(timed.take().into_iter().flat_map(|timed| timed.notes));
    Ok(sheet)
}

/// The callees of the frame that `options` names as the parent, or else the outermost frames.
pub(super) fn call_tree(query: Query, options: &TableOptions) -> Result<Table> {
    let (source, path) =
        (options.own_source(query)?, options.parent.as_ref().and_then(EventSet::pattern));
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
    let mut columns = Granularity::Method.columns();
    columns.extend(cost_columns(["total", "self"], &source).chain([Column::squares("total")]));
    let sheet = Table { links, ..Table::new(columns, rows) };
    if path.depth() == 0 { sheet.noting(query, &source) } else { Ok(sheet.of_source(&source)) }
}

fn link(source: &Source, pattern: FramePattern, is_expandable: bool) -> Link {
    let filters = vec![Filter::Frame { pattern, is_excluded: false }];
    Link { event_set: Some(EventSet { source: source.clone(), filters }), is_expandable }
}

fn cost_columns(keys: [&str; 2], source: &Source) -> impl Iterator<Item = Column> {
    keys.into_iter().flat_map(|key| {
        let title = if key == "self" { "Self" } else { "Total" };
        let share = Column::figure(&format!("{key}_share"), &format!("{title} %"), Unit::Fraction);
        [Column::amount(key, title, source.unit()), share.with_bar()]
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
