//! Says what a source's total is, which depends on who recorded it.

use itertools::Itertools;

use super::stacks::Tally;
use crate::Result;
use crate::jvm::sampling::{Counter, Samplings};
use crate::jvm::{Settings, WeightedRows};
use crate::model::{Source, event, units};
use crate::query::Query;

pub fn measures(
    query: Query,
    source: &Source,
    settings: &Settings,
    tally: Tally,
) -> Result<String> {
    let (total, recorded) = (source.describe(tally.weight), tally.events - tally.samples);
    let events = match (recorded, tally.samples) {
        (_, 0) => units::counted(recorded, source.noun()),
        (0, _) => "wall-clock samples".to_owned(),
        _ => format!("{} and in wall-clock samples", units::counted(recorded, source.noun())),
    };
    let every = |event_type| match settings.values(event_type, "period") {
        [] => String::new(),
        periods => format!(", taken every {}", periods.iter().format(" or ")),
    };
    let period = || -> Result<String> {
        let period = source.period(query)?.map(units::duration);
        Ok(period.map(|period| format!(", taken every {period}")).unwrap_or_default())
    };
    let has = |event_type| query.recording.count(event_type) > 0;

    Ok(match source {
        Source::CpuTime => format!("{total} of CPU time in Java and native code, from {events}."),
        Source::Cpu if has(event::DATADOG_EXECUTION_SAMPLE) => {
            format!("{total} of running threads, by Datadog's profiler{}.", period()?)
        }
        Source::Cpu if let events @ [_, ..] = settings.values(event::ACTIVE_RECORDING, "event") => {
            let events = events.iter().format("' and '");
            format!(
                "{total} of running threads, by async-profiler's event '{events}'{}.",
                period()?
            )
        }
        Source::Cpu => {
            format!("{total} of threads running Java code{}.", every(event::EXECUTION_SAMPLE))
        }
        Source::Wall => format!("{total} of threads, whether running or waiting{}.", period()?),
        Source::Native => format!(
            "{total} of threads in native methods, busy or blocked{}. This is not CPU time.",
            every(event::NATIVE_METHOD_SAMPLE)
        ),
        Source::Allocation if has(event::OBJECT_ALLOCATION_IN_NEW_TLAB) => {
            format!("About {total} allocated, estimated from {events}, with TLAB events preferred.")
        }
        Source::Allocation if !has(event::OBJECT_ALLOCATION_SAMPLE) => {
            format!("About {total} allocated, estimated from {events}.")
        }
        Source::Allocation => format!(
            "About {total} allocated, estimated from {events}. The first sample of main, or of a \
             thread older than the recording, is left out, as it counts earlier bytes."
        ),
        Source::Live if has(event::DATADOG_HEAP_LIVE_OBJECT) => {
            format!("About {total} still on the heap at the end, estimated from {events}.")
        }
        Source::Live => format!(
            "{total} in {events} still on the heap at the end. They are a sample, and are not scaled up."
        ),
        Source::NativeMemory => format!(
            "{total} in {events} of native memory that had not been freed at the end. The latest \
             may only have been in use. Sampled ones are not scaled up."
        ),
        Source::NativeAllocation => {
            format!("{total} in {events} of native memory. Sampled ones are not scaled up.")
        }
        Source::NativeLock => format!("{total} blocked on native locks, in {events}."),
        Source::Trace => format!("{total} in {events} of traced methods. Nested ones overlap."),
        Source::Lock => format!("{total} blocked on monitors and locks, in {events}."),
        Source::Latency => {
            format!("{total} on locks, sleeps and I/O, in {events}. Idle waiting counts too.")
        }
        Source::Io => {
            format!("{total} on sockets and files, in {events}. Waiting for a peer counts too.")
        }
        Source::Exceptions => {
            format!("{total}, counted where they were created. An Error counts once.")
        }
        Source::Events(name) => format!("{total} of {name}, each counting 1."),
        Source::Timed(name) => format!("{total} in {events} of {name}. Nested ones overlap."),
        Source::Waiting | Source::Waits { is_idle: false, .. } => {
            format!("{total} in {events}, leaving out idle ones.")
        }
        Source::Waits { .. } => format!("{total} in {events} that are judged to be idle."),
        Source::Elapsed | Source::Activity => format!(
            "About {total} of wall time: running time as sampled, and waits that are not idle. \
             Time spent waiting for a core is missing."
        ),
    })
}

/// The longest interval at which any of these types' waits were sampled.
pub fn lock_interval(query: Query, types: Vec<String>) -> Result<Option<i64>> {
    let sampled = types.iter().filter_map(|name| Some((name, Counter::of_waits(name)?)));
    let sampled = sampled.filter(|_| query.recording.has_profiler_chunks()).collect_vec();
    let mut longest = 0;
    for (name, counter) in sampled {
        let (ty, samplings) = (query.recording.event_type(name), Samplings::of(query)?);
        longest = ty
            .blocks
            .iter()
            .map(|it| samplings.0[it.segment].interval(counter))
            .fold(longest, i64::max);
    }
    Ok((longest > 0).then_some(longest))
}

/// Where a producer's events mean less than the source's name suggests.
pub fn caveats(query: Query, source: &Source) -> Result<Option<String>> {
    let has = |event_type| query.recording.count(event_type) > 0;
    Ok(Some(match source {
        Source::Cpu if Samplings::of(query)?.0.iter().any(|it| it.counts_other_events) => {
            "Samples of a counter or a method are not CPU time.".to_owned()
        }
        Source::Wall if has(event::DATADOG_METHOD_SAMPLE) => {
            "Datadog's profiler samples only some of the threads at a time.".to_owned()
        }
        Source::Exceptions if crate::jvm::sources::throwables::overstates_errors(query)? => {
            "Every Error was recorded but not every other exception, so shares are not known."
                .to_owned()
        }
        Source::Exceptions if has(event::DATADOG_EXCEPTION_SAMPLE) => {
            "Datadog's agent samples exceptions, so counts are lower bounds.".to_owned()
        }
        Source::NativeMemory if !has(event::PROFILER_FREE) => {
            "No frees were recorded, so these are not known to be leaks.".to_owned()
        }
        Source::Activity if !Source::Wall.jvms(query)?.is_empty() => {
            "Waits that were not recorded as events are estimated from wall-clock samples."
                .to_owned()
        }
        Source::Lock
        | Source::Latency
        | Source::Waiting
        | Source::Waits { is_idle: false, .. }
        | Source::NativeLock
            if let Some(interval) = lock_interval(query, source.event_type_names())? =>
        {
            format!(
                "async-profiler sampled the waits for locks, so one shorter than {0} stands for {0}. \
                 Counts and percentiles are of the samples, which favour long waits.",
                units::duration(interval)
            )
        }
        Source::Live => {
            let count = |count: &mut usize, block: WeightedRows| {
                let objects = block.counted.iter().zip(&block.weights);
                *count += objects.filter(|it| *it.0 && *it.1 == 0).count();
            };
            match source.fold(query, (&[], false), || 0, count)?.iter().sum::<usize>() {
                0 => return Ok(None),
                count => format!(
                    "No size was recorded for {}, as before JDK 21; the source jdk.OldObjectSample counts them.",
                    units::counted(count as i64, "object")
                ),
            }
        }
        _ => return Ok(None),
    }))
}
