//! Which methods cost most.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::flame::{Graph, Label, Shape};
use super::views::Options;
use super::{Link, Sheet, Source, Topic, timing};
use crate::Result;
use crate::query::{Cell, Filter, FramePattern, Heading, Query, Table, units};
use crate::store::{Frame, STACK, StackId, Symbols, Unit};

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

    fn pattern(self, frame: Frame, symbols: &Symbols) -> FramePattern {
        let method = symbols.method(frame.method);
        match self {
            Self::Method => FramePattern::Overload(method.clone()),
            Self::Line => FramePattern::Line(method.clone(), frame.line),
            Self::Class => FramePattern::Class(method.class().to_owned()),
            Self::Package => FramePattern::Package(method.package().to_owned()),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    own: i64,
    total: i64,
    /// One more than the last stack that added to `total`, so that recursion counts once.
    last_stack: usize,
}

/// Self and total weight, with the measured timing of those methods that have any.
/// Unless hidden frames are kept, their weight goes to their callers.
pub fn hot_methods(query: Query, options: &Options) -> Result<Sheet> {
    let (source, symbols) = (options.source(query)?, &query.recording.symbols);
    let (weights, whole) = stack_weights(query, &source)?;
    let (mut patterns, mut by_pattern, mut by_place) =
        (Vec::new(), HashMap::default(), HashMap::default());
    let frames = symbols.frames().map(|frame| {
        let place = (frame.method, frame.line.filter(|_| options.grain == Grain::Line));
        let row = by_place.entry(place).or_insert_with(|| {
            *by_pattern.entry(options.grain.pattern(frame, symbols)).or_insert_with_key(|pattern| {
                patterns.push(pattern.clone());
                patterns.len() as u32 - 1
            })
        });
        (*row, frame.is_hidden && !options.keeps_hidden_frames)
    });
    let frames = frames.collect_vec();
    let costs = add_up(symbols, &weights, &frames, patterns.len());
    query.task.check()?;

    let mut timed = match options.grain {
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
        cells.extend(cost_cells([own, total], whole));
        cells.extend(timed.iter().flat_map(|_| timing::cells(timing)));
        (total != 0 || timing.is_some()).then_some((cells, pattern))
    };
    let mut rows = patterns.into_iter().zip(costs).chain(unsampled).filter_map(row).collect_vec();
    let mut headings = options.grain.headings();
    let own = headings.len();
    rows.par_sort_unstable_by(|a, b| b.0[own].cmp(&a.0[own]).then_with(|| a.0.cmp(&b.0)));
    headings.extend(cost_headings(["self", "total"], &source));
    headings.extend(timed.iter().flat_map(|_| timing::headings()));
    let (rows, links) =
        rows.into_iter().map(|(cells, pattern)| (cells, link(&source, pattern, false))).unzip();
    let mut sheet =
        Sheet { table: Table::new(headings, rows), links, absence: None }.noting(query, &source)?;
    sheet.table.notes.extend(timed.take().into_iter().flat_map(|timed| timed.notes));
    Ok(sheet)
}

/// The callees of the frame that `options` names as the parent, or else the outermost frames.
pub(super) fn call_tree(query: Query, options: &Options) -> Result<Sheet> {
    let (source, path) = (options.source(query)?, options.parents.last().and_then(Topic::pattern));
    let path = if let Some(FramePattern::Path(path)) = path { path.as_slice() } else { &[] };
    let label = |method: &Option<Arc<_>>| {
        method.clone().map_or(Label::Truncated, |method| Label::Method { method, line: None })
    };
    let graph = Graph::of(query, &source, &Shape::default())?;
    let callees = graph.callees(&path.iter().map(label).collect_vec());
    let rows = callees.into_iter().sorted_by_key(|&(_, total, ..)| -total).map(
        |(label, total, own, has_callees)| {
            let name = label.method().cloned().map_or(label.name().into(), Cell::Method);
            let pattern = FramePattern::Path([path, &[label.method().cloned()]].concat());
            let link = if *label == Label::NoStack {
                Link::default()
            } else {
                link(&source, pattern, has_callees)
            };
            (std::iter::once(name).chain(cost_cells([total, own], graph.total())).collect(), link)
        },
    );
    let (rows, links) = rows.unzip();
    let headings =
        Grain::Method.headings().into_iter().chain(cost_headings(["total", "self"], &source));
    let sheet = Sheet { table: Table::new(headings.collect(), rows), links, absence: None };
    if path.is_empty() { sheet.noting(query, &source) } else { Ok(sheet) }
}

fn link(source: &Source, pattern: FramePattern, is_expandable: bool) -> Link {
    let filters = vec![Filter::Frame { pattern, is_excluded: false }];
    Link { topic: Some(Topic { source: source.clone(), filters }), is_expandable }
}

fn cost_headings(keys: [&str; 2], source: &Source) -> impl Iterator<Item = Heading> {
    keys.into_iter().flat_map(|key| {
        let title = if key == "self" { "Self" } else { "Total" };
        let share = Heading::figure(&format!("{key}_share"), &format!("{title} %"), Unit::Fraction);
        [Heading::figure(key, title, source.unit()), share.with_bar()]
    })
}

fn cost_cells(weights: [i64; 2], whole: i64) -> impl Iterator<Item = Cell> {
    weights.into_iter().flat_map(move |weight| [weight.into(), units::share(weight, whole).into()])
}

/// `frames` gives the row of each frame, and whether it is folded into its caller.
fn add_up(symbols: &Symbols, weights: &[i64], frames: &[(u32, bool)], rows: usize) -> Vec<Cost> {
    let none = || vec![Cost::default(); rows];
    let add = |mut costs: Vec<Cost>, (stack, &weight): (usize, &i64)| {
        let frames =
            || symbols.stack(StackId(stack as u32)).frames.iter().map(|id| frames[id.index()]);
        let (has_no_caller, mut own) = (frames().all(|(_, is_folded)| is_folded), weight);
        for (row, _) in frames().rev().filter(|&(_, is_folded)| has_no_caller || !is_folded) {
            let cost = &mut costs[row as usize];
            cost.own = cost.own.wrapping_add(std::mem::take(&mut own));
            if std::mem::replace(&mut cost.last_stack, stack + 1) != stack + 1 {
                cost.total = cost.total.wrapping_add(weight);
            }
        }
        costs
    };
    let merge = |mut costs: Vec<Cost>, others: Vec<Cost>| {
        for (cost, other) in costs.iter_mut().zip(others) {
            cost.own = cost.own.wrapping_add(other.own);
            cost.total = cost.total.wrapping_add(other.total);
        }
        costs
    };
    let stacks = weights.par_iter().enumerate().with_min_len(1 << 13);
    stacks.filter(|&(_, &weight)| weight != 0).fold(none, add).reduce(none, merge)
}

/// The selected weight of each stack by id, and the whole weight, with events that have no stack.
pub(super) fn stack_weights(query: Query, source: &Source) -> Result<(Vec<i64>, i64)> {
    // Shifted by one, so that the first item can stand for no stack.
    let parts = source.fold(query, (&[STACK], false), Vec::new, |sums: &mut Vec<i64>, block| {
        let stacks = block.rows.column(STACK);
        let last = stacks.bounds().map_or(0, |bounds| *bounds.end() as usize + 1);
        sums.resize(sums.len().max(last + 1), 0);
        for (index, weight) in izip!(stacks.map(|cell| (cell.max(-1) + 1) as usize), block.weights)
        {
            sums[index] = sums[index].wrapping_add(weight);
        }
    })?;
    let mut sums = vec![0i64; parts.iter().map(Vec::len).max().unwrap_or(1)];
    for part in parts {
        sums.iter_mut().zip(part).for_each(|(sum, weight)| *sum = sum.wrapping_add(weight));
    }
    let whole = sums.iter().copied().fold(0, i64::wrapping_add);
    Ok((sums.into_iter().skip(1).collect(), whole))
}
