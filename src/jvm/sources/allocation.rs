//! What the JVM's allocation samples weigh.
//!
//! A sample's recorded weight is all that its thread allocated since its last sample, whatever the
//! site or class. That misleads in two cases: the first sample, and one that follows a long gap.

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use crate::Result;
use crate::jvm::processors;
use crate::jvm::thread_starts::ThreadStarts;
use crate::query::{Correction, Mask, Query};
use crate::store::{EventType, FieldKind, STACK, START, TextId, Thread, ThreadId, Vector, Vectors};

/// A sample is weighed against this many of its thread's on each side.
const NEIGHBOURS: usize = 8;
/// Its bytes are shared among this many on each side, which is what a throttle allows in a window.
const SHARERS: usize = 60;
/// Weights or paces that are within this factor are alike.
const ALIKE: f64 = 4.0;
/// Each carrier is sampled within this many samples for each that there is, all but surely.
const SAMPLES_TO_MEET_A_CARRIER: usize = 20;

/// Shares out what a throttle skipped among the samples around it, so no class or site gets it all.
pub(crate) static SHARED_WEIGHTS: Correction = Correction {
    name: "shared allocation weights",
    fields: &["weight"],
    is_of_samples: false,
    correct: |query, ty, _| shared_weights(query, ty),
};

#[derive(Clone, Copy)]
struct AllocationSample<'a> {
    /// Its block and row.
    place: (usize, usize),
    time: i64,
    weight: i64,
    thread: &'a Thread,
}

/// Each thread's samples in order of time, by run. Virtual threads count as one, since the JVM
/// counts their bytes on carriers that it does not name.
fn by_thread<'a>(
    query: Query<'a>,
    ty: &EventType,
) -> Result<Vec<(usize, Vec<AllocationSample<'a>>)>> {
    let (runs, mut found) = (query.recording.runs(), HashMap::<_, Vec<_>>::default());
    let columns = query.columns(ty, [START, "weight", ty.thread_column()])?;
    for (index, block) in ty.blocks.iter().enumerate() {
        let [times, weights, threads] = columns.each_ref().map(|it| it.0[index].values());
        for (row, time, weight, thread) in izip!(0.., times, weights, threads) {
            let Some(thread) = ThreadId::from_cell(thread) else { continue };
            let thread = query.recording.symbols.thread(thread);
            let key = (runs[block.chunk], (!thread.is_virtual).then_some(thread.key));
            let sample =
                AllocationSample { place: (index, row), time, weight: weight.max(0), thread };
            found.entry(key).or_default().push(sample);
        }
    }
    found.values_mut().for_each(|samples| samples.sort_by_key(|sample| sample.time));
    Ok(found.into_iter().map(|((run, _), samples)| (run, samples)).collect())
}

/// The places of the samples that carry bytes from before the recording.
fn firsts(query: Query, run: usize, samples: &[AllocationSample]) -> Result<Vec<(usize, usize)>> {
    let (starts, first) = (ThreadStarts::of(query)?, samples[0]);
    if !first.thread.is_virtual {
        let is_older = starts.time(run, first.thread.key).is_none();
        return Ok(Vec::from_iter(is_older.then_some(first.place)));
    }
    // There is a carrier for each processor. If its first sample matters, it is among the heaviest.
    let carriers = match starts.is_from_launch(run) {
        true => 0,
        false => processors::of_jvm(query, first.thread.key.jvm)?.unwrap_or(1) as usize,
    };
    let early = samples.iter().take(carriers.saturating_mul(SAMPLES_TO_MEET_A_CARRIER));
    Ok(early.k_largest_by_key(carriers, |it| (it.weight, it.place)).map(|it| it.place).collect())
}

/// The samples whose bytes were all allocated during the recording.
pub(super) fn recorded_samples(query: Query, ty: &EventType) -> Result<Mask> {
    let mut left_out = HashSet::default();
    for (run, samples) in by_thread(query, ty)? {
        left_out.extend(firsts(query, run, &samples)?);
    }
    Ok(Mask::by_block(ty.blocks.len(), |block| {
        (0..ty.blocks[block].rows.len()).map(|row| !left_out.contains(&(block, row))).collect()
    }))
}

fn total(samples: &[AllocationSample]) -> f64 {
    samples.iter().map(|sample| sample.weight as f64).sum()
}

/// The samples within `reach` of the one at `index`, each with the bytes in a nanosecond that its
/// thread allocated just before it.
fn around<'a>(
    samples: &[AllocationSample<'a>],
    index: usize,
    reach: usize,
) -> Vec<(AllocationSample<'a>, f64)> {
    let near = index.saturating_sub(reach)..samples.len().min(index + 1 + reach);
    let with_pace = |at: usize| {
        let gap =
            at.checked_sub(1).map(|before| samples[at].time.saturating_sub(samples[before].time));
        (samples[at], gap.map_or(0.0, |gap| samples[at].weight as f64 / gap.max(1) as f64))
    };
    near.filter(|&at| at != index).map(with_pace).collect()
}

/// Whether the sample at `index` outweighs all its neighbours together.
fn is_outsized(samples: &[AllocationSample], index: usize) -> bool {
    let near =
        &samples[index.saturating_sub(NEIGHBOURS)..samples.len().min(index + 1 + NEIGHBOURS)];
    near.len() > NEIGHBOURS && 2.0 * samples[index].weight as f64 > total(near)
}

fn shared_weights(query: Query, ty: &EventType) -> Result<Option<Vectors>> {
    let mut threads = Vec::new();
    for (run, mut samples) in by_thread(query, ty)? {
        let firsts = firsts(query, run, &samples)?;
        samples.retain(|sample| !firsts.contains(&sample.place));
        threads.push(samples);
    }
    let all = threads.iter().flat_map(|samples| (0..samples.len()).map(move |at| (samples, at)));
    let outsized = all.filter(|&(samples, index)| is_outsized(samples, index)).collect_vec();
    if outsized.is_empty() {
        return Ok(None);
    }
    let class = if ty.has("objectClass", FieldKind::Text) { "objectClass" } else { "" };
    let [recorded, stacks, classes] = query.columns(ty, ["weight", STACK, class])?;
    let origin = |&AllocationSample { place: (block, row), .. }: &AllocationSample| {
        (stacks.0[block].get(row), classes.0[block].get(row))
    };
    let mut by_origin = threads.iter().flatten().map(|it| (origin(it), it.weight)).into_group_map();
    by_origin.values_mut().for_each(|weights| weights.sort_unstable());

    let mut weights = recorded.0.iter().map(Vector::values).collect_vec();
    for (samples, index) in outsized {
        let (sample, sharers) = (samples[index], around(samples, index, SHARERS));
        let paces = sharers.iter().map(|it| it.1).sorted_by(f64::total_cmp).collect_vec();
        let (pace, weight) = (paces[paces.len() * 3 / 4], sample.weight as f64);
        // The weight may be one large array's. That shows if its site's samples are mostly as
        // heavy, or if the thread could not have allocated as much at its pace nearby.
        let alike = &by_origin[&origin(&sample)];
        let is_usual = alike.len() > 1 && alike[(alike.len() - 1) / 2] as f64 * ALIKE >= weight;
        let gap = sample.time.saturating_sub(samples[index.saturating_sub(1)].time) as f64;
        let class = TextId::from_cell(origin(&sample).1).map(|id| query.recording.symbols.text(id));
        if class.is_some_and(|it| it.ends_with("[]")) && (is_usual || pace * gap * ALIKE < weight) {
            continue;
        }
        // What was skipped is like what the thread allocated when busy, and unlike its slow spells.
        let busy = paces[paces.len() / 4];
        let all_paces: f64 = paces.iter().map(|it| it.min(busy)).sum::<f64>() + busy;
        for (AllocationSample { place: (block, row), .. }, own) in sharers {
            let part = (weight * own.min(busy) / all_paces) as i64;
            weights[block][row] = weights[block][row].saturating_add(part);
            weights[sample.place.0][sample.place.1] -= part;
        }
    }
    Ok(Some(Vectors(weights.into_iter().map(Vector::new).collect())))
}
