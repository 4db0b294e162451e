//! What stands behind a row of any table: its stacks, threads and durations.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Topic;
use super::compare::{Baseline, Comparison};
pub use super::histogram::Histogram;
use super::methods::stack_weights;
use super::threads::{self, Named};
use crate::Result;
use crate::query::{Query, throwable_constructors};
use crate::store::{Method, Stack, StackId, Symbols};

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
    /// The current side of a comparison has none of it.
    pub is_of_baseline: bool,
}

pub fn lines(stack: &Stack, symbols: &Symbols) -> Lines {
    symbols.visible_frames(stack).map(|(frame, method)| (method.clone(), frame.line)).collect()
}

/// The frame that names a stack: the innermost outside the JDK, if there is one.
pub fn own_frame(lines: &Lines) -> Option<&(Arc<Method>, Option<u32>)> {
    let callers = &lines[throwable_constructors(lines.iter().map(|line| &line.0))..];
    callers.iter().find(|(method, _)| !method.is_jdk).or(callers.first()).or(lines.first())
}

impl Profile {
    /// With a baseline, the histogram has both sides.
    pub fn of(query: Query, topic: &Topic, baseline: Option<&Baseline>) -> Result<Self> {
        let counts = |query: Query| {
            Histogram::count(query.with(&query.selection.narrowed(&topic.filters)), &topic.source)
        };
        let Some(comparison) = baseline.map(|it| Comparison::new(query, it)).transpose()? else {
            let histogram = Histogram::new(&topic.source, &counts(query)?, &[]);
            return Ok(Self { histogram, ..Self::of_run(query, topic)? });
        };
        let ([was, now], counts) = (comparison.firsts(), comparison.each(counts)?);
        let [theirs, own] = comparison.sides(&counts);
        let scaled =
            |bar: usize| comparison.as_if_current(theirs.iter().map(|run| run[bar] as f64).sum());
        let histogram =
            Histogram::new(&topic.source, &own[0], &(0..own[0].len()).map(scaled).collect_vec());
        Ok(match Self::of_run(now, topic)? {
            Self { total: 0, .. } => {
                Self { histogram, is_of_baseline: true, ..Self::of_run(was, topic)? }
            }
            profile => Self { histogram, ..profile },
        })
    }

    fn of_run(query: Query, topic: &Topic) -> Result<Self> {
        let selection = query.selection.narrowed(&topic.filters);
        let (query, source, symbols) =
            (query.with(&selection), &topic.source, &query.recording.symbols);
        let (weights, total) = stack_weights(query, source)?;
        let stacks = (0..)
            .map(StackId)
            .zip(weights.into_iter().map(|sum| sum.total))
            .filter(|&(_, weight)| weight > 0)
            .collect_vec();
        // Ids depend on timing, so stacks of equal weight go by their frames.
        let frames =
            |id| symbols.visible_frames(symbols.stack(id)).map(|(it, name)| (name, it.line));
        let heaviest = stacks.iter().k_largest_by(STACKS_COMPARED, |a, b| {
            a.1.cmp(&b.1).then_with(|| frames(b.0).cmp(frames(a.0)))
        });
        let heaviest = heaviest.map(|&(id, weight)| (lines(symbols.stack(id), symbols), weight));
        let mut profile = Self {
            total: total.total,
            stacks: heaviest_first(heaviest).into_iter().take(STACKS_KEPT).collect(),
            threads: threads::by_name(query, source, |_| {})?,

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
