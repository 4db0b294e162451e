//! Which events each source is made of, and what one of them weighs.

use super::sampling::Sampler;
use super::source::{ALLOCATION_SAMPLE, CPU_TIME_SAMPLE, EXCEPTION, EXECUTION_SAMPLE, IN_NEW_TLAB};
use super::wall::{self, Doing};
use super::{Activity, Source, allocation, corrections, cpu_time, gc, retained};
use super::{subsets, throwables, timing, waits};
use crate::query::{Correction, Input, Measure, Subset, WAIT_TYPES, Weighing};
use crate::store::Recording;

pub(super) const NATIVE_SAMPLE: &str = "jdk.NativeMethodSample";
pub(super) const OLD_OBJECT: &str = "jdk.OldObjectSample";
pub(super) const LIVE_OBJECT: &str = "profiler.LiveObject";
const MALLOC: &str = "profiler.Malloc";
pub(super) const DATADOG_CPU: &str = "datadog.ExecutionSample";
pub(super) const DATADOG_WALL: &str = "datadog.MethodSample";
pub(super) const DATADOG_LIVE: &str = "datadog.HeapLiveObject";
pub(super) const DATADOG_EXCEPTION: &str = "datadog.ExceptionSample";

/// Events of one type that belong to a source.
#[derive(Debug, Clone)]
pub struct Part {
    pub input: Input,
    pub measure: Measure,
    /// The field to take where the measure's is zero.
    pub fallback: Option<&'static str>,
    /// A field that says how many like it an event stands for, which multiplies its measure.
    pub factor: Option<&'static str>,
    /// What took its events, if they are samples with a period.
    pub sampler: Option<Sampler>,
    /// What its thread is doing, in sources that say.
    pub activity: Option<Activity>,
    pub is_idle: bool,
}

impl Part {
    pub(super) fn new(input: Input, measure: Measure) -> Self {
        let (fallback, factor, sampler, activity) = Default::default();
        Self { input, measure, fallback, factor, sampler, activity, is_idle: false }
    }

    pub(super) fn weighing(&self) -> Weighing {
        Weighing { measure: self.measure, fallback: self.fallback, factor: self.factor }
    }

    /// In a source of activities, whatever is not a wait is a sample.
    pub(super) fn is_sample(&self) -> bool {
        self.measure != Measure::Time
    }

    pub(super) fn doing(&self) -> Doing {
        (self.is_idle, self.activity.unwrap_or(Activity::Lock))
    }

    fn only(self, subset: &'static Subset) -> Self {
        Self { input: self.input.only(subset), ..self }
    }

    fn corrected(self, correction: &'static Correction) -> Self {
        Self { input: self.input.corrected(correction), ..self }
    }

    /// As Datadog's profiler does.
    fn weighted(self) -> Self {
        Self { factor: Some("weight"), ..self }
    }
}

fn counted(event_type: &str) -> Part {
    Part::new(Input::new(event_type), Measure::Count)
}

fn timed(event_type: &str) -> Part {
    Part::new(corrections::input(event_type), Measure::Time)
}

fn summed(event_type: &str, field: &'static str) -> Part {
    Part::new(Input::new(event_type), Measure::Field(field))
}

fn sampled<const N: usize>(sampler: Sampler, parts: [Part; N]) -> Vec<Part> {
    parts.map(|part| Part { sampler: Some(sampler), ..part }).into()
}

fn cpu_samples(of_jvm: Part) -> Vec<Part> {
    sampled(Sampler::Cpu, [of_jvm, counted(DATADOG_CPU).weighted()])
}

fn running() -> impl Iterator<Item = Part> {
    let of_jvm = counted(EXECUTION_SAMPLE)
        .only(&subsets::UNTIMED_SAMPLES)
        .corrected(&cpu_time::SAMPLE_TIMES);
    let parts = Source::CpuTime.parts().into_iter().chain(cpu_samples(of_jvm));
    parts.map(|part| Part { activity: Some(Activity::Running), ..part })
}

impl Source {
    /// Its parts, and after them the wall-clock samples of the waits that have no events.
    pub fn parts_in(&self, recording: &Recording) -> Vec<Part> {
        let sampled = match *self {
            Self::Lock => wall::waits(recording, Some(Activity::Lock), false),
            Self::Waits { activity, is_idle } => wall::waits(recording, activity, is_idle),
            _ => Vec::new(),
        };
        [self.parts(), sampled].concat()
    }

    pub fn parts(&self) -> Vec<Part> {
        // Being pinned is a circumstance of another wait, so it adds no time.
        let unpinned = |part: &Part| part.activity != Some(Activity::Pinned);
        match self {
            Self::CpuTime => vec![summed(CPU_TIME_SAMPLE, "samplingPeriod")],
            Self::Cpu => cpu_samples(counted(EXECUTION_SAMPLE).only(&subsets::CPU_SAMPLES)),
            Self::Wall => sampled(
                Sampler::Wall,
                [
                    counted(EXECUTION_SAMPLE).only(&subsets::WALL_SAMPLES),
                    summed("profiler.WallClockSample", "samples"),
                    counted(DATADOG_WALL).weighted(),
                ],
            ),
            Self::Native => sampled(Sampler::Native, [counted(NATIVE_SAMPLE)]),
            Self::Allocation => vec![
                Part { fallback: Some("allocationSize"), ..summed(IN_NEW_TLAB, "tlabSize") }
                    .corrected(&corrections::SAMPLED_ALLOCATIONS),
                summed("jdk.ObjectAllocationOutsideTLAB", "allocationSize")
                    .only(&subsets::UNSAMPLED_ALLOCATIONS)
                    .corrected(&corrections::SAMPLED_ALLOCATIONS),
                summed(ALLOCATION_SAMPLE, "weight")
                    .only(&subsets::ALLOCATION_SAMPLES)
                    .corrected(&allocation::SHARED_WEIGHTS),
                summed("datadog.ObjectSample", "size").weighted(),
            ],
            Self::Live => vec![
                summed(LIVE_OBJECT, "allocationSize").only(&retained::LAST_SURVIVORS),
                summed(DATADOG_LIVE, "size").weighted().only(&retained::LAST_SURVIVORS),
                summed(OLD_OBJECT, "objectSize").only(&retained::LAST_OLD_OBJECTS),
            ],
            Self::NativeMemory => vec![summed(MALLOC, "size").only(&retained::NEVER_FREED)],
            Self::NativeAllocation => vec![summed(MALLOC, "size")],
            Self::NativeLock => vec![timed(corrections::NATIVE_LOCK)],
            Self::Trace => vec![timed(timing::TRACE)],
            Self::Lock => Self::Waits { activity: Some(Activity::Lock), is_idle: false }.parts(),
            Self::Latency => {
                WAIT_TYPES.into_iter().filter(|&name| name != waits::PINNED).map(timed).collect()
            }
            Self::Io => WAIT_TYPES
                .into_iter()
                .filter(|name| name.contains("Socket") || name.contains("File"))
                .map(timed)
                .collect(),
            // Its duration would count concurrent work as a pause.
            Self::Timed(name) if name == gc::COLLECTION => vec![summed(name, "sumOfPauses")],
            Self::Timed(name) => vec![timed(name)],
            Self::Waits { activity: None, is_idle } => {
                waits::parts().filter(|part| part.is_idle == *is_idle).filter(unpinned).collect()
            }
            Self::Waits { activity, is_idle } => waits::parts()
                .filter(|part| (part.activity, part.is_idle) == (*activity, *is_idle))
                .collect(),
            Self::Elapsed => running()
                .chain(waits::parts().filter(|part| !part.is_idle).filter(unpinned))
                .collect(),
            Self::Activity => running().chain(waits::parts()).chain(Self::Wall.parts()).collect(),
            Self::Exceptions => vec![
                counted(EXCEPTION).only(&throwables::OTHER_THAN_ERRORS),
                counted(throwables::ERROR).only(&throwables::ERRORS),
                counted(DATADOG_EXCEPTION).only(&throwables::OTHERWISE_UNSEEN),
            ],
            Self::Events(name) => vec![counted(name)],
        }
    }
}
