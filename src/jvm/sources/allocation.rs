//! What the JVM's allocation samples weigh.
//!
//! A sample's recorded weight is all that its thread allocated since its last sample, whatever the
//! site or class. That misleads in two cases: the first sample, and one that follows a long gap.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::Result;
use crate::input::FieldKind;
use crate::jvm::processors;
use crate::jvm::settings::text;
use crate::jvm::thread_starts::ThreadStarts;
use crate::model::{event, field};
use crate::query::{Correction, Input, Mask, Query};
use crate::store::{
    EventType, Footprint, JvmId, STACK, START, TextId, Thread, ThreadId, Vector, Vectors,
};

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
    fields: &[field::weight],
    is_of_samples: false,
    correct: |query, ty, _| shared_weights(query, ty),
};

/// Both corrections come from one pass over the samples.
struct Reweighing {
    /// The places of the samples that carry bytes from before the recording.
    left_out: HashSet<Place>,
    /// The bytes to add to the samples in some places.
    shifts: HashMap<Place, i64>,
}

impl Footprint for Reweighing {
    fn bytes(&self) -> usize {
        32 * (self.left_out.len() + self.shifts.len())
    }
}

impl Reweighing {
    fn of(query: Query, ty: &EventType) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute(ty.name.clone(), || {
            let (mut left_out, mut threads) = (HashSet::default(), Vec::new());
            for (run, mut samples) in by_thread(query, ty)? {
                let firsts = firsts(query, run, &samples)?;
                samples.retain(|sample| !firsts.contains(&sample.place));
                left_out.extend(firsts);
                threads.push(samples);
            }
            Ok(Self { left_out, shifts: shifts(query, ty, &threads)? })
        })
    }
}

/// A sample's block and row.
type Place = (usize, usize);

#[derive(Clone, Copy)]
struct AllocationSample<'a> {
    place: Place,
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
    let columns = query.columns(ty, [START, field::weight, ty.thread_column()])?;
    for (index, block) in ty.blocks.iter().enumerate() {
        let [times, weights, threads] = columns.each_ref().map(|it| it.0[index].values());
        // A thread writes its events in batches.
        let mut rows = izip!(0.., times, weights);
        for batch in threads.chunk_by(PartialEq::eq) {
            let rows = rows.by_ref().take(batch.len());
            let Some(thread) = ThreadId::from_cell(batch[0]) else {
                rows.for_each(drop);
                continue;
            };
            let thread = query.recording.symbols.thread(thread);
            let key = (runs[block.segment], (!thread.is_virtual).then_some(thread.key));
            found.entry(key).or_default().extend(rows.map(|(row, time, weight)| {
                AllocationSample { place: (index, row), time, weight: weight.max(0), thread }
            }));
        }
    }
    let mut found = Vec::from_iter(found.into_iter().map(|((run, _), samples)| (run, samples)));
    found.par_iter_mut().for_each(|(_, samples)| samples.sort_by_key(|sample| sample.time));
    Ok(found)
}

/// The places of the samples that carry bytes from before the recording.
fn firsts(query: Query, run: usize, samples: &[AllocationSample]) -> Result<Vec<Place>> {
    let (starts, first) = (ThreadStarts::of(query)?, samples[0]);
    if !first.thread.is_virtual {
        let is_older = starts.time(run, first.thread.key).is_none();
        return Ok(Vec::from_iter(is_older.then_some(first.place)));
    }
    // If a carrier's first sample matters, it is among the heaviest.
    let carriers = match starts.is_from_launch(run) {
        true => 0,
        false => carriers(query, first.thread.key.jvm)?,
    };
    let early = samples.iter().take(carriers.saturating_mul(SAMPLES_TO_MEET_A_CARRIER));
    Ok(early.k_largest_by_key(carriers, |it| (it.weight, it.place)).map(|it| it.place).collect())
}

/// There is one for each processor, unless a property says otherwise.
fn carriers(query: Query, jvm: JvmId) -> Result<usize> {
    let query = Query { reveals_secrets: true, ..query.unfiltered() };
    let scan =
        query.scan(&Input::new(event::INITIAL_SYSTEM_PROPERTY), &[field::key, field::value])?;
    let stated = scan.collect(|rows, row| {
        let [key, value] = [field::key, field::value].map(|field| text(query, rows, field, row));
        let is_wanted = rows.block.jvm == jvm && &*key? == "jdk.virtualThreadScheduler.parallelism";
        value.filter(|_| is_wanted)?.parse().ok()
    });
    let processors = processors::of_jvm(query, jvm)?.unwrap_or(1) as usize;
    Ok(stated.into_iter().flatten().next().unwrap_or(processors))
}

/// The samples whose bytes were all allocated during the recording.
pub(super) fn recorded_samples(query: Query, ty: &EventType) -> Result<Mask> {
    let left_out = &Reweighing::of(query, ty)?.left_out;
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
    let shifts = &Reweighing::of(query, ty)?.shifts;
    if shifts.is_empty() {
        return Ok(None);
    }
    let mut weights = query.column(ty, field::weight)?.0.iter().map(Vector::values).collect_vec();
    for (&(block, row), &shift) in shifts {
        weights[block][row] = weights[block][row].saturating_add(shift);
    }
    Ok(Some(Vectors(weights.into_iter().map(Vector::new).collect())))
}

fn shifts(
    query: Query,
    ty: &EventType,
    threads: &[Vec<AllocationSample>],
) -> Result<HashMap<Place, i64>> {
    let all =
        threads.par_iter().flat_map(|it| (0..it.len()).into_par_iter().map(move |at| (it, at)));
    let outsized: Vec<_> = all.filter(|&(samples, index)| is_outsized(samples, index)).collect();
    let mut shifts = HashMap::<_, i64>::default();
    if outsized.is_empty() {
        return Ok(shifts);
    }
    let class = if ty.has(field::objectClass, FieldKind::Text) { field::objectClass } else { "" };
    let classes = query.column(ty, class)?;
    let class_of = |sample: &AllocationSample| classes.0[sample.place.0].get(sample.place.1);
    let is_array = |class| {
        TextId::from_cell(class).is_some_and(|id| query.recording.symbols.text(id).ends_with("[]"))
    };
    // Stacks are slow to decode, and only arrays need theirs.
    let arrays = outsized.iter().map(|&(samples, index)| &samples[index]);
    let arrays = arrays.filter(|sample| is_array(class_of(sample))).collect_vec();
    let stacks = query.column(ty, if arrays.is_empty() { "" } else { STACK })?;
    let origin = |sample: &AllocationSample| {
        (stacks.0[sample.place.0].get(sample.place.1), class_of(sample))
    };
    let mut by_origin: HashMap<_, _> = arrays.iter().map(|it| (origin(it), Vec::new())).collect();
    for sample in threads.iter().flatten().take_while(|_| !arrays.is_empty()) {
        if let Some(weights) = by_origin.get_mut(&origin(sample)) {
            weights.push(sample.weight);
        }
    }
    by_origin.values_mut().for_each(|weights| weights.sort_unstable());

    for (samples, index) in outsized {
        let (sample, sharers) = (samples[index], around(samples, index, SHARERS));
        let paces = sharers.iter().map(|it| it.1).sorted_by(f64::total_cmp).collect_vec();
        let (pace, weight) = (paces[paces.len() * 3 / 4], sample.weight as f64);
        // The weight may be one large array's. That shows if its site's samples are mostly as
        // heavy, or if the thread could not have allocated as much at its pace nearby.
        let is_usual = |alike: &[i64]| {
            alike.len() > 1 && alike[(alike.len() - 1) / 2] as f64 * ALIKE >= weight
        };
        let gap = sample.time.saturating_sub(samples[index.saturating_sub(1)].time) as f64;
        let arrays = by_origin.get(&origin(&sample));
        if arrays.is_some_and(|alike| is_usual(alike) || pace * gap * ALIKE < weight) {
            continue;
        }
        // What was skipped is like what the thread allocated when busy, and unlike its slow spells.
        let busy = paces[paces.len() / 4];
        let all_paces: f64 = paces.iter().map(|it| it.min(busy)).sum::<f64>() + busy;
        for (sharer, own) in sharers {
            let part = (weight * own.min(busy) / all_paces) as i64;
            for (place, bytes) in [(sharer.place, part), (sample.place, -part)] {
                let shift = shifts.entry(place).or_default();
                *shift = shift.saturating_add(bytes);
            }
        }
    }
    Ok(shifts)
}
