//! What stands behind a row of any table: its stacks, threads and durations.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::methods::stack_weights;
use super::threads::{self, Named};
use super::{Source, Topic};
use crate::Result;
use crate::query::{Condition, Dimension, Filter, Measure, Operator, Query, Subject, units};
use crate::store::{DURATION, Method, Stack, StackId, Symbols};

const STACKS_KEPT: usize = 5;
/// Only the heaviest recorded stacks are compared to find the heaviest paths of methods.
const STACKS_COMPARED: usize = 2_000;

/// A method and a line, from the innermost frame outwards.
pub type Lines = Vec<(Arc<Method>, Option<u32>)>;

#[derive(Default)]
pub struct Profile {
    pub total: i64,
    /// These lists come heaviest first.
    pub stacks: Vec<(Lines, i64)>,
    pub threads: Vec<Named>,
    /// Of the topic's method, if it has one. A call of itself is neither.
    pub callers: Vec<(Arc<Method>, i64)>,
    pub callees: Vec<(Arc<Method>, i64)>,
    pub lines: Vec<(u32, i64)>,
    pub histogram: Option<Histogram>,
}

pub fn lines(stack: &Stack, symbols: &Symbols) -> Lines {
    symbols.visible_frames(stack).map(|(frame, method)| (method.clone(), frame.line)).collect()
}

/// The frame that names a stack: the innermost outside the JDK, if there is one.
pub fn own_frame(lines: &Lines) -> Option<&(Arc<Method>, Option<u32>)> {
    lines.iter().find(|(method, _)| !method.is_jdk).or(lines.first())
}

impl Profile {
    pub fn of(query: Query, topic: &Topic) -> Result<Self> {
        let selection = query.selection.narrowed(&topic.filters);
        let (query, source, symbols) =
            (query.with(&selection), &topic.source, &query.recording.symbols);
        let (weights, total) = stack_weights(query, source)?;
        let stacks = (0..)
            .map(StackId)
            .zip(weights.into_iter().map(|sum| sum.total))
            .filter(|&(_, weight)| weight > 0)
            .collect_vec();
        let heaviest = stacks.iter().k_largest_by_key(STACKS_COMPARED, |&&(_, weight)| weight);
        let heaviest = heaviest.map(|&(id, weight)| (lines(symbols.stack(id), symbols), weight));
        let mut profile = Self {
            total: total.total,
            stacks: heaviest_first(heaviest).into_iter().take(STACKS_KEPT).collect(),
            threads: threads::by_name(query, source, |_| {})?,
            histogram: Histogram::of(query, source)?,
            ..Self::default()
        };
        if let Some(method) = topic.pattern().and_then(|pattern| pattern.method()) {
            profile.find_neighbours(symbols, method, &stacks);
        }
        Ok(profile)
    }

    fn find_neighbours(
        &mut self,
        symbols: &Symbols,
        method: &Arc<Method>,
        stacks: &[(StackId, i64)],
    ) {
        let frames = symbols.frames().collect_vec();
        let is_wanted = symbols.methods().map(|known| known.is(method)).collect_vec();
        let (mut callers, mut callees, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for &(id, weight) in stacks {
            let visible = || {
                symbols
                    .stack(id)
                    .frames
                    .iter()
                    .map(|id| &frames[id.index()])
                    .filter(|frame| !frame.is_hidden)
            };
            let is_other = |frame: &&crate::store::Frame| !is_wanted[frame.method.index()];
            let Some(innermost) = visible().rfind(|frame| !is_other(frame)) else { continue };
            lines.extend(innermost.line.map(|line| (line, weight)));
            callers
                .extend(visible().take_while(is_other).last().map(|frame| (frame.method, weight)));
            callees.extend(
                visible().rev().take_while(is_other).last().map(|frame| (frame.method, weight)),
            );
        }
        let named = |ids: Vec<_>| {
            heaviest_first(
                heaviest_first(ids)
                    .into_iter()
                    .map(|(id, weight)| (symbols.method(id).clone(), weight)),
            )
        };
        (self.callers, self.callees, self.lines) =
            (named(callers), named(callees), heaviest_first(lines));
    }
}

/// Adds up the weights of equal keys.
pub(super) fn heaviest_first<K: Ord + std::hash::Hash>(
    items: impl IntoIterator<Item = (K, i64)>,
) -> Vec<(K, i64)> {
    let mut sums = HashMap::<K, i64>::default();
    for (key, weight) in items {
        let sum = sums.entry(key).or_default();
        *sum = sum.saturating_add(weight);
    }
    sums.into_iter().sorted_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0))).collect()
}

/// Durations on a logarithmic scale, five bars to each power of ten.
#[derive(Debug, Clone, PartialEq)]
pub struct Histogram {
    /// Each bar's shortest duration, the duration that it stays under, and its count.
    pub bars: Vec<(i64, i64, i64)>,
    subject: Subject,
}

impl Histogram {
    /// `None` if the source's events have no duration, or none is selected.
    pub fn of(query: Query, source: &Source) -> Result<Option<Self>> {
        let field = match source {
            Source::Timed(name) if name == super::gc::COLLECTION => "longestPause",
            _ if source.parts().iter().all(|part| part.measure == Measure::Time) => DURATION,
            _ => return Ok(None),
        };
        let decade = |power| [10, 15, 25, 40, 60].map(|digits| digits * 10i64.pow(power));
        let edges = [0].into_iter().chain((0..17).flat_map(decade)).chain([i64::MAX]).collect_vec();
        // The search starts from the bar of the power of two below, which is at most two bars away.
        let from_power = (0..64)
            .map(|bits| edges.partition_point(|&edge| edge <= (1u64 << bits >> 1) as i64) - 1)
            .collect_vec();
        let parts = source.fold(
            query,
            (&[field], false),
            || vec![0; edges.len()],
            |counts, block| {
                for (duration, is_counted) in
                    izip!(block.rows.column(field).values(), block.counted)
                {
                    let duration = duration.clamp(0, i64::MAX - 1);
                    let mut bar = from_power[(64 - duration.leading_zeros()) as usize];
                    for _ in 0..3 {
                        bar += usize::from(edges[bar + 1] <= duration);
                    }
                    counts[bar] += i64::from(is_counted);
                }
            },
        )?;
        let bars = (0..edges.len() - 1)
            .map(|bar| (edges[bar], edges[bar + 1], parts.iter().map(|counts| counts[bar]).sum()))
            .collect_vec();
        let used = bars.iter().positions(|bar: &(_, _, i64)| bar.2 > 0).minmax().into_option();
        let subject = match source {
            Source::Timed(name) => Subject::field(name, field),
            _ => Subject::Dimension(Dimension::Wait),
        };
        // Empty bars at the sides keep a single one from filling the width.
        Ok(used.map(|(first, last)| Self {
            bars: bars[first.saturating_sub(2)..bars.len().min(last + 3)].to_vec(),
            subject,
        }))
    }

    /// The filters that keep the events of some bars.
    pub fn filters(&self, bars: std::ops::RangeInclusive<usize>) -> Vec<Filter> {
        let ends = [
            (Operator::AtLeast, self.bars[*bars.start()].0),
            (Operator::Less, self.bars[*bars.end()].1),
        ];
        let exact = |ns| {
            Some(units::duration(ns))
                .filter(|text| units::parse_duration(text) == Some(ns))
                .unwrap_or(format!("{ns} ns"))
        };
        ends.map(|(operator, ns)| {
            Filter::Field(Condition { subject: self.subject.clone(), operator, value: exact(ns) })
        })
        .into()
    }
}
