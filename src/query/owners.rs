//! Gathers events by whose they are.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::rows::Rows;
use crate::Result;
use crate::model::TimeRange;
use crate::store::{DURATION, JvmId, START, ThreadId};

/// A block, and some of its rows.
type OwnerRun = (usize, Range<usize>);

/// What [`events_by`] gives for the start and the duration.
pub fn spans_by<'a, K: Hash + Eq + Send>(
    blocks: &[(Rows<'a>, &str)],
    keep: impl Fn(&Rows<'a>) -> Vec<bool> + Sync,
    owner: impl Fn(JvmId, Option<ThreadId>) -> Option<K> + Sync,
) -> Result<HashMap<K, Vec<TimeRange>>> {
    events_by(blocks, keep, owner, [START, DURATION], |_, [start, duration]| {
        TimeRange::of(start, duration)
    })
}

/// What `make` makes of some `fields` of the kept events, by their `owner`, in the order of the
/// blocks. Each block comes with its field of threads, and `make` is given its position.
pub fn events_by<'a, K: Hash + Eq + Send, T: Send, const N: usize>(
    blocks: &[(Rows<'a>, &str)],
    keep: impl Fn(&Rows<'a>) -> Vec<bool> + Sync,
    owner: impl Fn(JvmId, Option<ThreadId>) -> Option<K> + Sync,
    fields: [&str; N],
    make: impl Fn(usize, [i64; N]) -> T + Sync,
) -> Result<HashMap<K, Vec<T>>> {
    // Events are first only located, as runs of one thread's, so that each is copied just once.
    let locate = |(rows, thread): &(Rows<'a>, &str)| {
        let (kept, threads, mut end) = (keep(rows), rows.column(thread).values(), 0);
        let runs = threads.chunk_by(i64::eq).filter_map(|threads| {
            end += threads.len();
            let run = end - threads.len()..end;
            let count = kept[run.clone()].iter().filter(|&&is_kept| is_kept).count();
            let owner = (count > 0).then(|| owner(rows.block.jvm, ThreadId::from_cell(threads[0])));
            Some((owner??, run, count))
        });
        (runs.collect::<Vec<_>>(), kept)
    };
    let (runs, kept): (Vec<_>, Vec<_>) = blocks.par_iter().map(locate).unzip();
    let mut by_owner = HashMap::<K, (usize, Vec<_>)>::default();
    for (block, runs) in runs.into_iter().enumerate() {
        for (owner, run, count) in runs {
            let known = by_owner.entry(owner).or_default();
            known.0 += count;
            known.1.push((block, run));
        }
    }
    let copy = |(owner, (count, runs)): (K, (_, Vec<OwnerRun>))| {
        let mut events = Vec::with_capacity(count);
        for (block, run) in runs {
            blocks[block].0.scan.query.task.check()?;
            let columns = fields.map(|field| blocks[block].0.column(field));
            let rows = run.filter(|&row| kept[block][row]);
            events.extend(
                rows.map(|row| make(block, std::array::from_fn(|at| columns[at].get(row)))),
            );
        }
        Ok((owner, events))
    };
    Vec::from_iter(by_owner).into_par_iter().with_max_len(1).map(copy).collect()
}
