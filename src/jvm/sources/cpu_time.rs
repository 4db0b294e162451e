//! How long threads ran, where the JVM measured that.
//!
//! Its sampler takes at most five threads each period, and only those in Java code, so samples
//! times their period can be far too little. The measurement says how much a thread ran, and its
//! samples say when and where.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use super::first_loads;
use crate::Result;
use crate::jvm::sampling::{Sampler, Samplings};
use crate::jvm::{processors, thread_loads};
use crate::model::{TimeRange, event};
use crate::query::{Correction, ESTIMATE, Filter, Query, thread_matcher};
use crate::store::{
    EventType, Footprint, JvmId, START, Thread, ThreadId, ThreadKey, Vector, Vectors,
};

/// Fewer samples than this say too little about how long anything ran.
pub(crate) const LEAST_SAMPLES: usize = 10;

/// Gives each of the JVM's CPU samples the time that it stands for.
pub(super) static SAMPLE_TIMES: Correction = Correction {
    name: "sample times",
    fields: &[ESTIMATE],
    is_of_samples: false,
    correct: |query, ty, _| MeasuredCpu::of(query)?.sample_times(query, ty),
};

/// One thread's CPU time between two readings, in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct CpuInterval {
    span: TimeRange,
    user: f64,
    total: f64,
    samples: usize,
    per_sample: f64,
}

impl CpuInterval {
    /// The part of the time that no sample stands for is taken to be spread evenly.
    fn unsampled(&self, range: TimeRange) -> f64 {
        let part = self.span.intersection(range).length() as f64 / self.span.length() as f64;
        (self.total - self.samples as f64 * self.per_sample).max(0.0) * part
    }
}

/// Threads that do the same work, and so are sampled alike.
type PoolKey = (JvmId, String);

#[derive(Default)]
pub(crate) struct MeasuredCpu {
    /// In order of time.
    stretches: HashMap<ThreadKey, Vec<CpuInterval>>,
    /// What a sample stands for where its thread was not measured, or too seldom sampled.
    per_sample: HashMap<PoolKey, f64>,
    /// The threads that run the program's code, as opposed to compilers and the like.
    sampled_threads: HashMap<ThreadKey, Thread>,
    with_virtual_threads: HashSet<JvmId>,
}

impl Footprint for MeasuredCpu {
    fn bytes(&self) -> usize {
        self.stretches.values().map(|stretches| 128 + stretches.bytes()).sum()
    }
}

/// Its thread and time.
type CpuSample<'a> = (&'a Thread, i64);

/// They come by block.
fn samples<'a>(query: Query<'a>, ty: &EventType) -> Result<Vec<Vec<Option<CpuSample<'a>>>>> {
    let [threads, starts] = query.columns(ty, [ty.thread_column(), START])?;
    let sample =
        |(thread, time)| Some((query.recording.symbols.thread(ThreadId::from_cell(thread)?), time));
    let block = |(a, b): (&Vector, &Vector)| izip!(a.values(), b.values()).map(sample).collect();
    Ok(izip!(&threads.0, &starts.0).map(block).collect())
}

fn place_of(stretches: &[CpuInterval], time: i64) -> Option<usize> {
    let place = stretches.partition_point(|stretch| stretch.span.end <= time);
    stretches.get(place)?.span.contains(time).then_some(place)
}

/// The time in `range` that a thread ran and that no sample stands for, if any was measured.
pub(crate) fn unsampled(stretches: &[CpuInterval], range: TimeRange) -> Option<f64> {
    let first = stretches.partition_point(|stretch| stretch.span.end <= range.start);
    let within = stretches[first..].iter().take_while(|stretch| stretch.span.start < range.end);
    within.map(|stretch| stretch.unsampled(range)).sum1()
}

impl MeasuredCpu {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || Self::build(query.unfiltered()))
    }

    pub fn of_thread(&self, thread: ThreadKey) -> &[CpuInterval] {
        self.stretches.get(&thread).map_or(&[], Vec::as_slice)
    }

    /// When a thread that runs the program's code was first measured.
    pub fn first_span(&self, thread: &Thread) -> Option<TimeRange> {
        let first = self.of_thread(thread.key).first();
        Some(first.filter(|_| self.sampled_threads.contains_key(&thread.key))?.span)
    }

    /// For each selected thread that runs the program's code, the time that no sample stands for.
    /// That time has no stack or event, so only threads, JVMs and times can select it.
    pub fn unsampled_by_thread(&self, query: Query) -> Result<Vec<(&Thread, i64)>> {
        let filters = &query.selection.filters;
        let is_plain = |it: &Filter| {
            matches!(it, Filter::Jvm { .. } | Filter::Idle { .. } | Filter::Thread(_))
        };
        let has_threads = filters.iter().any(|it| matches!(it, Filter::Thread(_)));
        let matches = thread_matcher(filters)?;
        let threads = self.sampled_threads.values().filter(|_| filters.iter().all(is_plain));
        let selected =
            threads.filter(|it| query.has_jvm(it.key.jvm) && (!has_threads || matches(it)));
        let time = |thread: &Thread| unsampled(self.of_thread(thread.key), query.selection.range);
        Ok(selected.filter_map(|thread| Some((thread, time(thread)? as i64))).collect())
    }

    /// A virtual thread has the samples and its carrier the measurement, so they are one pool.
    fn is_carried(&self, thread: &Thread) -> bool {
        self.with_virtual_threads.contains(&thread.key.jvm)
            && (thread.is_virtual || thread.name.starts_with("ForkJoinPool-"))
    }

    fn pool(&self, thread: &Thread) -> PoolKey {
        (thread.key.jvm, if self.is_carried(thread) { String::new() } else { thread.pool() })
    }

    fn build(query: Query) -> Result<Self> {
        let (recording, mut measured) = (query.recording, Self::default());
        let ty = recording.event_type(event::EXECUTION_SAMPLE);
        // These samplers follow each thread's CPU clock, and miss nothing.
        let exact = [event::CPU_TIME_SAMPLE, event::DATADOG_EXECUTION_SAMPLE]
            .map(|name| recording.event_type(name));
        let from_profiler = ty.blocks.iter().filter(|it| recording.is_from_profiler(it.segment));
        let exact = exact.iter().flat_map(|it| &it.blocks).chain(from_profiler);
        let exact: HashSet<_> = exact.map(|block| block.jvm).collect();
        let mut loads = thread_loads::with_earlier(query)?;
        loads.retain(|load| !exact.contains(&load.thread.key.jvm));
        if loads.is_empty() {
            return Ok(measured);
        }
        let taken = samples(query, &ty)?.into_iter().flatten().flatten().collect_vec();
        let loads = first_loads::believed(query, loads, &taken)?;
        let virtual_jvms = taken.iter().filter(|it| it.0.is_virtual).map(|it| it.0.key.jvm);
        measured.with_virtual_threads = virtual_jvms.collect();

        let (mut threads, mut carried) = (HashMap::default(), HashMap::default());
        for load in loads {
            let Some(cores) = processors::of_jvm(query, load.thread.key.jvm)? else { continue };
            let time = |share: f64| (share * cores as f64).min(1.0) * load.span.length() as f64;
            let (span, user, total) = (load.span, time(load.user), time(load.total));
            let stretch = CpuInterval { span, user, total, samples: 0, per_sample: 0.0 };
            if measured.is_carried(load.thread) {
                let all = carried
                    .entry(load.thread.key.jvm)
                    .or_insert(CpuInterval { user: 0.0, ..stretch });
                (all.span, all.user) = (all.span.hull(span), all.user + user);
            } else {
                threads.insert(load.thread.key, load.thread);
                measured.stretches.entry(load.thread.key).or_default().push(stretch);
            }
        }
        for &(thread, time) in &taken {
            let stretches = match measured.is_carried(thread) {
                true => carried.get_mut(&thread.key.jvm).map(std::slice::from_mut),
                false => measured.stretches.get_mut(&thread.key).map(Vec::as_mut_slice),
            };
            if let Some(stretches) = stretches
                && let Some(place) = place_of(stretches, time)
            {
                stretches[place].samples += 1;
            }
        }
        let threads = threads.into_values().sorted_by_key(|thread| thread.key).collect_vec();
        let own = threads.iter().flat_map(|&thread| {
            std::iter::repeat(measured.pool(thread)).zip(measured.of_thread(thread.key))
        });
        let all = own.chain(carried.iter().map(|(&jvm, it)| ((jvm, String::new()), it)));
        let sums = all
            .into_grouping_map()
            .fold((0.0, 0), |sum, _, it| (sum.0 + it.user, sum.1 + it.samples));
        let known = sums.into_iter().filter(|it| it.1.1 >= LEAST_SAMPLES);
        measured.per_sample = known.map(|(pool, it)| (pool, it.0 / it.1 as f64)).collect();

        let native = samples(query, &recording.event_type(event::NATIVE_METHOD_SAMPLE))?;
        let seen = taken.into_iter().chain(native.into_iter().flatten().flatten());
        let seen: HashSet<_> =
            seen.map(|it| it.0).unique_by(|it| it.key).map(|it| measured.pool(it)).collect();
        let samplings = Samplings::of(query)?;
        let periods: HashMap<_, _> = (ty.blocks.iter())
            .map(|block| (block.jvm, samplings.0[block.segment].period(Sampler::Cpu) as f64))
            .collect();
        for thread in threads {
            let pool = measured.pool(thread);
            let usual = measured.per_sample.get(&pool).or(periods.get(&thread.key.jvm));
            for stretch in measured.stretches.get_mut(&thread.key).into_iter().flatten() {
                stretch.per_sample = match stretch.samples {
                    LEAST_SAMPLES.. => stretch.user / stretch.samples as f64,
                    few => usual.map_or(0.0, |it| it.min(stretch.total / few.max(1) as f64)),
                };
            }
            measured
                .sampled_threads
                .extend(seen.contains(&pool).then(|| (thread.key, thread.clone())));
        }
        Ok(measured)
    }

    fn sample_times(&self, query: Query, ty: &EventType) -> Result<Option<Vectors>> {
        if self.stretches.is_empty() && self.per_sample.is_empty() {
            return Ok(None);
        }
        let (samplings, mut usual) = (Samplings::of(query)?, HashMap::default());
        let mut time_of = |(thread, time): CpuSample| {
            let stretches = self.of_thread(thread.key);
            let own = place_of(stretches, time).map(|place| stretches[place].per_sample);
            let of_pool = || self.per_sample.get(&self.pool(thread)).copied();
            own.or_else(|| *usual.entry(thread.key).or_insert_with(of_pool))
        };
        let columns = izip!(&ty.blocks, samples(query, ty)?).map(|(block, samples)| {
            let period = samplings.0[block.segment].period(Sampler::Cpu);
            let times = samples.into_iter().map(|sample| sample.and_then(&mut time_of));
            Vector::new(times.map(|time| time.map_or(period, |it| (it as i64).max(1))).collect())
        });
        Ok(Some(Vectors(columns.collect())))
    }
}
