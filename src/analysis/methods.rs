//! Which methods cost most.

use itertools::izip;
use rayon::prelude::*;

use super::{Source, notes};
use crate::Result;
use crate::query::{Cell, Heading, Query, Table, units};
use crate::store::{MethodId, STACK, StackId, Unit};

#[derive(Clone, Copy, Default)]
struct Cost {
    own: i64,
    total: i64,
    /// One more than the last stack that added to `total`, so that recursion counts once.
    last_stack: usize,
}

/// Self and total weight per method. Unless hidden frames are kept, theirs goes to their callers.
pub fn hot_methods(query: Query, source: &Source, keeps_hidden_frames: bool) -> Result<Table> {
    let (weights, whole) = stack_weights(query, source)?;
    let symbols = &query.recording.symbols;
    let frames: Vec<_> = symbols.frames().map(|frame| (frame.method, frame.is_hidden)).collect();
    let no_costs = vec![Cost::default(); symbols.methods().len()];
    let add = |mut costs: Vec<Cost>, (stack, &weight): (usize, &i64)| {
        let stack_frames =
            || symbols.stack(StackId(stack as u32)).frames.iter().map(|id| frames[id.index()]);
        let keeps_hidden = keeps_hidden_frames || stack_frames().all(|(_, is_hidden)| is_hidden);
        let mut own = weight;
        for (method, _) in stack_frames().rev().filter(|&(_, is_hidden)| keeps_hidden || !is_hidden)
        {
            let cost = &mut costs[method.index()];
            cost.own = cost.own.wrapping_add(std::mem::take(&mut own));
            if std::mem::replace(&mut cost.last_stack, stack + 1) != stack + 1 {
                cost.total = cost.total.wrapping_add(weight);
            }
        }
        costs
    };
    let merge = |mut costs: Vec<Cost>, others: Vec<Cost>| {
        for (cost, other) in costs.iter_mut().zip(others) {
            (cost.own, cost.total) =
                (cost.own.wrapping_add(other.own), cost.total.wrapping_add(other.total));
        }
        costs
    };
    let stacks =
        weights.par_iter().enumerate().with_min_len(1 << 13).filter(|&(_, &weight)| weight != 0);
    let costs = stacks.fold(|| no_costs.clone(), add).reduce(|| no_costs.clone(), merge);

    let row = |(method, Cost { own, total, .. }): (u32, Cost)| {
        let share = |weight| Cell::from(units::share(weight, whole));
        let method = Cell::Method(symbols.method(MethodId(method)).clone());
        vec![method, own.into(), share(own), total.into(), share(total)]
    };
    let headings = vec![
        Heading::key("method", "Method"),
        Heading::figure("self", "Self", source.unit()),
        Heading::figure("self_share", "Self %", Unit::Fraction),
        Heading::figure("total", "Total", source.unit()),
        Heading::figure("total_share", "Total %", Unit::Fraction),
    ];
    let mut table = Table::new(
        headings,
        (0..).zip(costs).filter(|(_, cost)| cost.total != 0).map(row).collect(),
    );
    table.sort_heaviest_first(1);
    table.notes = notes::of_source(query, source)?.sentences;
    Ok(table)
}

/// The selected weight of each stack by id, and the whole weight, with events that have no stack.
fn stack_weights(query: Query, source: &Source) -> Result<(Vec<i64>, i64)> {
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
