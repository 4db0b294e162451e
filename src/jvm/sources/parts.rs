//! Which events each source is made of, and what one of them weighs.

use super::part::SourcePart;
use super::{allocation, cpu_time, retained, subsets, throwables, waits, wall};
use crate::jvm::corrections;
use crate::jvm::sampling::Sampler;
use crate::model::{Activity, Source, event, field};
use crate::query::{Input, Measure};
use crate::store::Recording;

const FOR_THREADS: [Activity; 3] = [Activity::Wait, Activity::Park, Activity::Sleep];

fn counted(event_type: &str) -> SourcePart {
    SourcePart::new(Input::new(event_type), Measure::Count)
}

fn timed(event_type: &str) -> SourcePart {
    SourcePart::new(corrections::input(event_type), Measure::Time)
}

fn summed(event_type: &str, field: &'static str) -> SourcePart {
    SourcePart::new(Input::new(event_type), Measure::Field(field))
}

fn sampled<const N: usize>(sampler: Sampler, parts: [SourcePart; N]) -> Vec<SourcePart> {
    parts.map(|part| SourcePart { sampler: Some(sampler), ..part }).into()
}

fn cpu_samples(of_jvm: SourcePart) -> Vec<SourcePart> {
    sampled(Sampler::Cpu, [of_jvm, counted(event::DATADOG_EXECUTION_SAMPLE).weighted()])
}

fn running() -> impl Iterator<Item = SourcePart> {
    let of_jvm = counted(event::EXECUTION_SAMPLE)
        .only(&subsets::UNTIMED_SAMPLES)
        .corrected(&cpu_time::SAMPLE_TIMES);
    let parts = Source::CpuTime.parts().into_iter().chain(cpu_samples(of_jvm));
    parts.map(|part| SourcePart { activity: Some(Activity::Running), ..part })
}

impl Source {
    /// Its parts, and after them the wall-clock samples of the waits that have no events.
    pub fn parts_in(&self, recording: &Recording) -> Vec<SourcePart> {
        let sampled = match *self {
            Self::Lock => wall::waits(recording, Some(Activity::Lock), false),
            Self::Waits { activity, is_idle } => wall::waits(recording, activity, is_idle),
            Self::Waiting => FOR_THREADS
                .into_iter()
                .flat_map(|it| wall::waits(recording, Some(it), false))
                .collect(),
            _ => Vec::new(),
        };
        [self.parts(), sampled].concat()
    }

    pub fn parts(&self) -> Vec<SourcePart> {
        // Being pinned is a circumstance of another wait, so it adds no time.
        let unpinned = |part: &SourcePart| part.activity != Some(Activity::Pinned);
        match self {
            Self::CpuTime => vec![summed(event::CPU_TIME_SAMPLE, field::samplingPeriod)],
            Self::Cpu => cpu_samples(counted(event::EXECUTION_SAMPLE).only(&subsets::CPU_SAMPLES)),
            Self::Wall => sampled(
                Sampler::Wall,
                [
                    counted(event::EXECUTION_SAMPLE).only(&subsets::WALL_SAMPLES),
                    summed(event::PROFILER_WALL_CLOCK_SAMPLE, "samples"),
                    counted(event::DATADOG_METHOD_SAMPLE).weighted(),
                ],
            ),
            Self::Native => sampled(Sampler::Native, [counted(event::NATIVE_METHOD_SAMPLE)]),
            Self::Allocation => vec![
                SourcePart {
                    fallback: Some(field::allocationSize),
                    ..summed(event::OBJECT_ALLOCATION_IN_NEW_TLAB, field::tlabSize)
                }
                .corrected(&corrections::SAMPLED_ALLOCATIONS),
                summed(event::OBJECT_ALLOCATION_OUTSIDE_TLAB, field::allocationSize)
                    .only(&subsets::UNSAMPLED_ALLOCATIONS)
                    .corrected(&corrections::SAMPLED_ALLOCATIONS),
                summed(event::OBJECT_ALLOCATION_SAMPLE, field::weight)
                    .only(&subsets::ALLOCATION_SAMPLES)
                    .corrected(&allocation::SHARED_WEIGHTS),
                summed(event::DATADOG_OBJECT_SAMPLE, field::size).weighted(),
            ],
            Self::Live => vec![
                summed(event::PROFILER_LIVE_OBJECT, field::allocationSize)
                    .only(&retained::LAST_SURVIVORS),
                summed(event::DATADOG_HEAP_LIVE_OBJECT, field::size)
                    .weighted()
                    .only(&retained::LAST_SURVIVORS),
                summed(event::OLD_OBJECT_SAMPLE, field::objectSize)
                    .only(&retained::LAST_OLD_OBJECTS),
            ],
            Self::NativeMemory => {
                vec![summed(event::PROFILER_MALLOC, field::size).only(&retained::NEVER_FREED)]
            }
            Self::NativeAllocation => vec![summed(event::PROFILER_MALLOC, field::size)],
            Self::NativeLock => vec![timed(event::PROFILER_NATIVE_LOCK)],
            Self::Trace => vec![timed(event::METHOD_TRACE)],
            Self::Lock => Self::Waits { activity: Some(Activity::Lock), is_idle: false }.parts(),
            Self::Waiting => FOR_THREADS
                .into_iter()
                .flat_map(|it| Self::Waits { activity: Some(it), is_idle: false }.parts())
                .collect(),
            Self::Latency => event::WAITS
                .into_iter()
                .filter(|&name| name != event::VIRTUAL_THREAD_PINNED)
                .map(timed)
                .collect(),
            Self::Io => event::WAITS
                .into_iter()
                .filter(|name| name.contains("Socket") || name.contains("File"))
                .map(timed)
                .collect(),
            // Its duration would count concurrent work as a pause.
            Self::Timed(name) if name == event::GARBAGE_COLLECTION => {
                vec![summed(name, field::sumOfPauses)]
            }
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
                counted(event::JAVA_EXCEPTION_THROW).only(&throwables::OTHER_THAN_ERRORS),
                counted(event::JAVA_ERROR_THROW).only(&throwables::ERRORS),
                counted(event::DATADOG_EXCEPTION_SAMPLE).only(&throwables::OTHERWISE_UNSEEN),
            ],
            Self::Events(name) => vec![counted(name)],
        }
    }
}
