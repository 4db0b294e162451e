//! A source's weight by thread and by pool.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use crate::Result;
use crate::jvm::WeightedRows;
use crate::model::Source;
use crate::query::{Filter, Query, ThreadPattern};
use crate::store::ThreadId;

/// The threads that share a name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedThreads {
    pub name: Arc<str>,
    pub count: usize,
    pub weight: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pool {
    /// Such as `http-worker-*`, or the name of the only member.
    pub name: String,
    pub weight: i64,
    /// Heaviest first.
    pub members: Vec<NamedThreads>,
}

impl Pool {
    pub fn pattern(&self) -> ThreadPattern {
        match self.members.len() {
            1 => ThreadPattern::Name(self.name.clone()),
            _ => ThreadPattern::Pool(self.name.clone()),
        }
    }

    pub fn thread_count(&self) -> usize {
        self.members.iter().map(|member| member.count).sum()
    }
}

/// Every thread that has events of the source, heaviest first. The weights obey the selection,
/// except for its choice of threads.
pub fn pools(query: Query, source: &Source) -> Result<Vec<Pool>> {
    let others = query.selection.without(|filter| matches!(filter, Filter::Thread(_)));
    let selected = by_name(query.with(&others), source, |_| {})?;
    let selected: HashMap<_, _> =
        selected.into_iter().map(|named| (named.name, named.weight)).collect();
    let mut pools = HashMap::<String, Vec<NamedThreads>>::default();
    for mut named in by_name(query.unfiltered(), source, |_| {})? {
        named.weight = selected.get(&named.name).copied().unwrap_or(0);
        pools.entry(crate::store::pool_of(&named.name)).or_default().push(named);
    }
    let pools = pools.into_iter().map(|(name, mut members)| {
        members.sort_by_key(|member| Reverse(member.weight));
        let name = members.iter().exactly_one().map_or(name, |only| only.name.to_string());
        Pool {
            name,
            weight: members.iter().fold(0, |sum, it| sum.wrapping_add(it.weight)),
            members,
        }
    });
    Ok(pools.sorted_by(|a, b| b.weight.cmp(&a.weight).then_with(|| a.name.cmp(&b.name))).collect())
}

/// The threads with any weight once `adjust` has seen each block.
pub(crate) fn by_thread(
    query: Query,
    source: &Source,
    adjust: impl Fn(&mut WeightedRows) + Sync,
) -> Result<impl Iterator<Item = (ThreadId, i64)>> {
    let parts = source.fold(query, (&[], true), Vec::new, |sums: &mut Vec<i64>, mut block| {
        adjust(&mut block);
        let threads = block.rows.column(block.rows.event_type().thread_column());
        let Some(bounds) = threads.bounds() else { return };
        sums.resize(sums.len().max(*bounds.end() as usize + 1), 0);
        for (thread, weight) in
            izip!(threads.values(), block.weights).filter(|&(thread, _)| thread >= 0)
        {
            sums[thread as usize] = sums[thread as usize].wrapping_add(weight);
        }
    })?;
    let weights = parts.into_iter().flat_map(|sums| (0..).map(ThreadId).zip(sums));
    let by_thread = weights
        .filter(|&(_, weight)| weight != 0)
        .into_grouping_map()
        .reduce(|a, _, b| a.wrapping_add(b));
    Ok(by_thread.into_iter())
}

/// The same by name, heaviest first.
pub(crate) fn by_name(
    query: Query,
    source: &Source,
    adjust: impl Fn(&mut WeightedRows) + Sync,
) -> Result<Vec<NamedThreads>> {
    let mut by_name = HashMap::<_, NamedThreads>::default();
    for (thread, weight) in by_thread(query, source, adjust)? {
        let name = &query.recording.symbols.thread(thread).name;
        let named = by_name.entry(name).or_insert_with(|| NamedThreads {
            name: name.clone(),
            count: 0,
            weight: 0,
        });
        (named.count, named.weight) = (named.count + 1, named.weight.wrapping_add(weight));
    }
    Ok(by_name
        .into_values()
        .sorted_by(|a, b| b.weight.cmp(&a.weight).then_with(|| a.name.cmp(&b.name)))
        .collect())
}
