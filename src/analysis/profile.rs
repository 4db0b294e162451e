//! What stands behind a row of any table: its stacks, threads and durations.

use std::sync::Arc;

use itertools::Itertools;

use super::histogram::Histogram;
use super::threads::pools;
use crate::Result;
use crate::analysis::compare::Comparison;
use crate::analysis::table::Lines;
use crate::analysis::table::stacks::{heaviest_first, lines};
use crate::analysis::threads::NamedThreads;
use crate::jvm::sources::weighing::stack_weights;
use crate::query::{EventSet, Query};
use crate::store::{Method, StackId, Symbols};

const STACKS_KEPT: usize = 5;
/// Only the heaviest recorded stacks are compared to find the heaviest paths of methods.
const STACKS_COMPARED: usize = 2_000;

#[derive(Default)]
pub struct RowProfile {
    pub total: i64,
    /// These lists come heaviest first.
    pub stacks: Vec<(Lines, i64)>,
    pub threads: Vec<NamedThreads>,
    /// Of the event set's method, if it has one. A call of itself is neither.
    pub callers: Vec<(Arc<Method>, i64)>,
    pub callees: Vec<(Arc<Method>, i64)>,
    pub lines: Vec<(u32, i64)>,
    pub histogram: Option<Histogram>,
    /// The current side of a comparison has none of it.
    pub is_of_baseline: bool,
}

impl RowProfile {
    /// With a baseline, the histogram has both sides.
    pub fn of(query: Query, event_set: &EventSet) -> Result<Self> {
        let counts = |query: Query| {
            Histogram::count(
                query.with(&query.selection.narrowed(&event_set.filters)),
                &event_set.source,
            )
        };
        let Some(comparison) = Comparison::of(query)? else {
            let histogram = Histogram::new(&event_set.source, &counts(query)?, &[]);
            return Ok(Self { histogram, ..Self::of_run(query, event_set)? });
        };
        let ([was, now], counts) = (comparison.firsts(), comparison.each(counts)?);
        let [theirs, own] = comparison.sides(&counts);
        let scaled =
            |bar: usize| comparison.as_if_current(theirs.iter().map(|run| run[bar] as f64).sum());
        let histogram = Histogram::new(
            &event_set.source,
            &own[0],
            &(0..own[0].len()).map(scaled).collect_vec(),
        );
        Ok(match Self::of_run(now, event_set)? {
            Self { total: 0, .. } => {
                Self { histogram, is_of_baseline: true, ..Self::of_run(was, event_set)? }
            }
            profile => Self { histogram, ..profile },
        })
    }

    fn of_run(query: Query, event_set: &EventSet) -> Result<Self> {
        let selection = query.selection.narrowed(&event_set.filters);
        let (query, source, symbols) =
            (query.with(&selection), &event_set.source, &query.recording.symbols);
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
            threads: pools::by_name(query, source, |_| {})?,

            ..Self::default()
        };
        if let Some(method) = event_set.pattern().and_then(|pattern| pattern.method()) {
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
