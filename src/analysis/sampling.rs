//! What one sample stands for. That differs between JVMs, between producers and over time.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::parts::{DATADOG_CPU, DATADOG_WALL, NATIVE_SAMPLE};
use super::settings::{self, Setting};
use super::source::EXECUTION_SAMPLE;
use crate::Result;
use crate::query::{Query, units};
use crate::store::Footprint;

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

#[derive(Clone, Copy, Default)]
pub(super) struct Sampling {
    /// By sampler, in nanoseconds.
    periods: [Option<i64>; 3],
    /// Its "CPU" samples are of something other than time, such as cache misses.
    pub counts_other_events: bool,
    /// async-profiler was asked for wall-clock samples and no others.
    pub is_wall_only: bool,
}

/// By chunk.
pub(super) struct Samplings(pub Vec<Sampling>);

impl Footprint for Samplings {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

impl Samplings {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        let recording = query.recording;
        recording.cache.get_or_compute((), || {
            let by_chunk = settings::all(query)?.into_iter().into_group_map_by(|it| it.chunk);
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
            Ok(Self(recording.chunk_jvms().iter().enumerate().map(of_chunk).collect()))
        })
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
            period => period.unwrap_or(ASSUMED_PERIOD_NS),
        }
    }

    fn update_from_jvm(&mut self, settings: &[Setting]) {
        for (sampler, name) in [(Sampler::Cpu, EXECUTION_SAMPLE), (Sampler::Native, NATIVE_SAMPLE)]
        {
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
        let event = values(settings, "jdk.ActiveRecording", "event").next();
        let counts_other_events = event.is_some_and(|event| !TIMED_EVENTS.contains(&event));
        let cpu = [EXECUTION_SAMPLE, DATADOG_CPU]
            .into_iter()
            .find_map(|name| period(name, "interval", PROFILER_CPU_PERIOD_NS))
            .filter(|_| !counts_other_events && event != Some("wall"));
        let wall = [(EXECUTION_SAMPLE, "wall"), (DATADOG_WALL, "interval")]
            .into_iter()
            .chain((event == Some("wall")).then_some((EXECUTION_SAMPLE, "interval")))
            .find_map(|(event_type, name)| period(event_type, name, PROFILER_WALL_PERIOD_NS));
        let is_wall_only = event.map_or(wall.is_some(), |event| event == "wall");
        Self { periods: [cpu, wall, None], counts_other_events, is_wall_only }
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
