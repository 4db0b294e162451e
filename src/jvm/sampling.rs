//! What one sample stands for. That differs between JVMs, between producers and over time.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::settings;
use super::settings::Setting;
use crate::Result;
use crate::model::{NULL, event, units};
use crate::query::Query;
use crate::store::{Footprint, START};

/// The JDK's default, for a recording that does not say.
const ASSUMED_PERIOD_NS: i64 = 20_000_000;
const PROFILER_CPU_PERIOD_NS: i64 = 10_000_000;
const PROFILER_WALL_PERIOD_NS: i64 = 50_000_000;
const LONGEST_PERIOD_NS: i64 = 3_600_000_000_000;
/// async-profiler can also sample hardware counters and calls of a method.
const TIMED_EVENTS: [&str; 6] = ["cpu", "ctimer", "itimer", "cpu-clock", "task-clock", "wall"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sampler {
    Cpu,
    Wall,
    Native,
}

/// What async-profiler adds up, to write an event each time that the sum reaches an interval.
#[derive(Clone, Copy)]
pub(super) enum Counter {
    Locks,
    NativeLocks,
    Allocations,
}

impl Counter {
    pub fn of_waits(event_type: &str) -> Option<Self> {
        match event_type {
            event::JAVA_MONITOR_ENTER | event::THREAD_PARK => Some(Self::Locks),
            event::PROFILER_NATIVE_LOCK => Some(Self::NativeLocks),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Sampling {
    /// By sampler, in nanoseconds.
    periods: [Option<i64>; 3],
    /// For CPU samples whose period is not stated, as after `jfr scrub`.
    observed_period: Option<i64>,
    /// By counter, in nanoseconds or bytes.
    intervals: [i64; 3],
    /// Its "CPU" samples are of something other than time, such as cache misses.
    pub counts_other_events: bool,
    /// async-profiler was asked for wall-clock samples and no others.
    pub is_wall_only: bool,
}

/// By chunk.
pub(crate) struct Samplings(pub Vec<Sampling>);

impl Footprint for Samplings {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl Samplings {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        let recording = query.recording;
        recording.cache.get_or_compute((), || {
            let by_chunk = settings::all(query)?.into_iter().into_group_map_by(|it| it.segment);
            // async-profiler states its options only in its first chunk.
            let mut latest = HashMap::<_, Sampling>::default();
            let of_chunk = |(chunk, &jvm)| {
                let is_profiler = recording.is_from_profiler(chunk);
                let sampling = latest.entry((jvm, is_profiler)).or_default();
                match by_chunk.get(&chunk) {
                    Some(settings) if is_profiler => *sampling = Sampling::of_profiler(settings),
                    Some(settings) => sampling.update_from_jvm(settings),
                    None => {}
                }
                *sampling
            };
            let mut all = Self(recording.segment_jvms().iter().enumerate().map(of_chunk).collect());
            all.observe_periods(query.unfiltered()).map(|()| all)
        })
    }

    /// A thread is sampled at most once a period, so its shorter gaps give that away.
    fn observe_periods(&mut self, query: Query) -> Result<()> {
        let ty = query.recording.event_type(event::EXECUTION_SAMPLE);
        let is_unstated =
            |chunk: usize| self.0[chunk].periods[..Sampler::Native as usize] == [None; 2];
        if !ty.blocks.iter().any(|block| is_unstated(block.segment)) {
            return Ok(());
        }
        let [threads, starts] = query.columns(&ty, [ty.thread_column(), START])?;
        let blocks =
            izip!(&ty.blocks, &threads.0, &starts.0).filter(|it| is_unstated(it.0.segment));
        let gaps = blocks.flat_map(|(block, threads, starts)| {
            let samples = izip!(threads.values(), starts.values()).sorted_unstable();
            let pairs =
                samples.tuple_windows().filter(|(a, b)| a.0 == b.0 && a.0 != NULL && a.1 < b.1);
            pairs.map(|(a, b)| (block.jvm, b.1.saturating_sub(a.1)))
        });
        let mut gaps = gaps.into_group_map();
        let periods: HashMap<_, _> = (gaps.iter_mut())
            .map(|(&jvm, gaps)| {
                let rank = gaps.len() / 4;
                (jvm, (*gaps.select_nth_unstable(rank).1).clamp(1, ASSUMED_PERIOD_NS))
            })
            .collect();
        for (sampling, jvm) in izip!(&mut self.0, query.recording.segment_jvms()) {
            sampling.observed_period = periods.get(jvm).copied();
        }
        Ok(())
    }

    pub fn longest_period(&self) -> i64 {
        let periods = self.0.iter().flat_map(|sampling| sampling.periods).flatten();
        periods.fold(ASSUMED_PERIOD_NS, i64::max)
    }
}

impl Sampling {
    pub fn stated_period(&self, sampler: Sampler) -> Option<i64> {
        self.periods[sampler as usize]
    }

    /// Zero for samples that are not of time.
    pub fn period(&self, sampler: Sampler) -> i64 {
        match self.stated_period(sampler) {
            _ if sampler == Sampler::Cpu && self.counts_other_events => 0,
            period => period.or(self.observed_period).unwrap_or(ASSUMED_PERIOD_NS),
        }
    }

    /// It is zero where every event was written.
    pub(super) fn interval(&self, counter: Counter) -> i64 {
        self.intervals[counter as usize]
    }

    fn update_from_jvm(&mut self, settings: &[Setting]) {
        for (sampler, name) in [
            (Sampler::Cpu, event::EXECUTION_SAMPLE),
            (Sampler::Native, event::NATIVE_METHOD_SAMPLE),
        ] {
            let periods = values(settings, name, "period").filter_map(units::parse_duration);
            let period = &mut self.periods[sampler as usize];
            *period = periods.filter(is_plausible).min().or(*period);
        }
    }

    /// Its periods are bare nanoseconds, with zero for the default.
    fn of_profiler(settings: &[Setting]) -> Self {
        let period = |event_type, name, default| {
            let ns = values(settings, event_type, name).next()?.parse().ok()?;
            Some(if ns == 0 { default } else { ns }).filter(is_plausible)
        };
        let event = values(settings, event::ACTIVE_RECORDING, "event").next();
        let counts_other_events = event.is_some_and(|event| !TIMED_EVENTS.contains(&event));
        let cpu = [event::EXECUTION_SAMPLE, event::DATADOG_EXECUTION_SAMPLE]
            .into_iter()
            .find_map(|name| period(name, "interval", PROFILER_CPU_PERIOD_NS))
            .filter(|_| !counts_other_events && event != Some("wall"));
        let wall = [(event::EXECUTION_SAMPLE, "wall"), (event::DATADOG_METHOD_SAMPLE, "interval")]
            .into_iter()
            .chain((event == Some("wall")).then_some((event::EXECUTION_SAMPLE, "interval")))
            .find_map(|(event_type, name)| period(event_type, name, PROFILER_WALL_PERIOD_NS));
        let is_wall_only = event.map_or(wall.is_some(), |event| event == "wall");
        let intervals = ["lock", "nativelock", "alloc"].map(|name| {
            let setting = settings.iter().find(|it| &**it.name == name);
            setting.and_then(|it| it.value.parse().ok()).unwrap_or(0).max(0)
        });
        let periods = [cpu, wall, None];
        Self { periods, observed_period: None, intervals, counts_other_events, is_wall_only }
    }
}

fn values<'a>(all: &'a [Setting], event_type: &str, name: &str) -> impl Iterator<Item = &'a str> {
    let matching =
        all.iter().filter(move |it| &**it.event_type == event_type && &**it.name == name);
    matching.map(|setting| &**setting.value)
}

fn is_plausible(ns: &i64) -> bool {
    (1..=LONGEST_PERIOD_NS).contains(ns)
}
