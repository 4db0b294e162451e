//! Work that is done once for each distinct id in a column, rather than for each event.

use std::sync::Arc;

use rayon::prelude::*;

use super::context::Query;
use crate::Result;
use crate::model::NULL;
use crate::store::{EventType, Footprint, STACK, StackId, Vector, Vectors, site_of};

/// Where an id, or null, stands in a table from [`by_slot`].
#[inline]
pub(super) fn slot(id: i64) -> usize {
    (id.max(-1) + 1) as usize
}

/// What `describe` says of each id that occurs in a column, asking once for each.
pub(super) fn by_slot<T: Default + Send>(
    ids: &Vectors,
    describe: impl Fn(i64) -> T + Sync,
) -> Vec<T> {
    let largest = ids.0.iter().filter_map(|column| Some(*column.bounds()?.end())).max();
    let mut occurs = vec![false; slot(largest.unwrap_or(NULL)) + 1];
    for column in &ids.0 {
        column.map(|id| occurs[slot(id)] = true);
    }
    let describe = |(slot, occurs): (usize, bool)| match occurs {
        true => describe(if slot == 0 { NULL } else { slot as i64 - 1 }),
        false => T::default(),
    };
    occurs.into_par_iter().enumerate().map(describe).collect()
}

struct Sites(Arc<Vectors>);

impl Footprint for Sites {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// For each event, one stack that stands for all those with its [site](site_of). A million stacks
/// then make only as many groups as there are sites.
pub(super) fn stacks_by_site(query: Query, ty: &EventType) -> Result<Arc<Vectors>> {
    let find = || {
        let (stacks, symbols) = (query.column(ty, STACK)?, &query.recording.symbols);
        let sites = by_slot(&stacks, |cell| {
            let site = site_of(symbols.stack(StackId::from_cell(cell)?), symbols)?;
            Some((Arc::as_ptr(site).addr(), cell))
        });
        let mut firsts = foldhash::HashMap::default();
        let mut first = |(site, stack)| *firsts.entry(site).or_insert(stack);
        let stand_ins: Vec<_> = sites.into_iter().map(|it| it.map_or(NULL, &mut first)).collect();
        let replace = |stacks: &Vector| Vector::new(stacks.map(|cell| stand_ins[slot(cell)]));
        Ok(Sites(Arc::new(Vectors(stacks.0.par_iter().map(replace).collect()))))
    };
    Ok(query.recording.cache.get_or_compute(ty.name.clone(), find)?.0.clone())
}
