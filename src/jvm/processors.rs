//! How many processors a JVM may use. Only in a container does it record that.

use itertools::Itertools;

use super::flags::Flags;
use super::readings::readings;
use super::thread_loads;
use crate::Result;
use crate::model::{IntervalSet, TimeRange, event, field};
use crate::query::{Input, Query};
use crate::store::JvmId;

/// With less memory than this, the JVM picks the serial collector however many processors it has.
const SERVER_BYTES: i64 = 2 << 30;
/// CPU time is counted in ticks of 10 ms, so less than this is too coarse to divide by.
const LEAST_BUSY_NS: f64 = 0.5e9;

/// That of the selected JVMs, if they agree.
pub(crate) fn available(query: Query) -> Result<Option<i64>> {
    // An option can claim more than there are.
    let usable = |jvm| -> Result<_> {
        let [container, machine] = stated_counts(query.unfiltered(), jvm)?;
        Ok([of_jvm(query, jvm)?, container, machine].into_iter().flatten().min())
    };
    let counts: Vec<_> = query.jvms().map(usable).try_collect()?;
    Ok(counts.into_iter().flatten().all_equal_value().ok())
}

/// The number that the JVM goes by.
pub(crate) fn of_jvm(query: Query, jvm: JvmId) -> Result<Option<i64>> {
    let query = query.unfiltered();
    let count = || {
        let flags = Flags::of(query, jvm)?;
        let option = flags.get("ActiveProcessorCount").map(|it| it.value).filter(|&it| it > 0);
        let [container, machine] = stated_counts(query, jvm)?;
        Ok([match (option.or(container), machine) {
            (None, Some(machine)) => Some(match by_ergonomics(query, jvm, &flags, machine)? {
                Some(count) => count,
                None => by_loads(query, jvm, machine)?.unwrap_or(machine),
            }),
            (count, _) => count,
        }])
    };
    Ok(query.recording.cache.get_or_compute(("processors", jvm), count)?[0])
}

/// The container's and the machine's.
fn stated_counts(query: Query, jvm: JvmId) -> Result<[Option<i64>; 2]> {
    Ok([
        stated(query, jvm, event::CONTAINER_CONFIGURATION, field::effectiveCpuCount)?,
        stated(query, jvm, event::CPU_INFORMATION, field::hwThreads)?,
    ])
}

fn stated(query: Query, jvm: JvmId, event_type: &str, field: &str) -> Result<Option<i64>> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    let values = scan.collect(|rows, row| (rows.block.jvm, rows.column(field).get(row)));
    let mut own = values.into_iter().filter(|it| it.0 == jvm).map(|it| it.1);
    Ok(own.all_equal_value().ok().filter(|&value| value > 0))
}

/// A 64-bit JVM picks its collector, and that one's threads, by the processors that it may use.
fn by_ergonomics(query: Query, jvm: JvmId, flags: &Flags, machine: i64) -> Result<Option<i64>> {
    let automatic = |name| flags.get(name).filter(|it| it.is_automatic).map(|it| it.value);
    if flags.get("UseCompressedOops").is_none() || flags.is_on("NeverActAsServerClassMachine") {
        return Ok(None);
    }
    if automatic("UseSerialGC") == Some(1) {
        let memory = stated(query, jvm, event::PHYSICAL_MEMORY, field::totalSize)?;
        return Ok(memory.is_some_and(|bytes| bytes >= SERVER_BYTES).then_some(1));
    }
    let is_parallel = flags.is_on("UseG1GC") || flags.is_on("UseParallelGC");
    let Some(threads) = automatic("ParallelGCThreads").filter(|_| is_parallel) else {
        return Ok(None);
    };
    // It takes a thread for each of the first eight, and five for each further eight.
    let threads_for = |count: i64| count.min(8) + (count - 8).max(0).saturating_mul(5) / 8;
    let mut counts = [machine].into_iter().chain(1..machine.min(1 << 16));
    Ok(counts.find(|&count| threads_for(count) == threads))
}

/// A thread's load is a share of the processors allowed, and the process's a share of the
/// machine's. Threads use no more than their process, which bounds the number allowed.
fn by_loads(query: Query, jvm: JvmId, machine: i64) -> Result<Option<i64>> {
    let loads = readings(query, &Input::new(event::CPU_LOAD), &[field::jvmUser, field::jvmSystem])?;
    let steps = loads.iter().filter(|it| it.0 == jvm).tuple_windows();
    let steps = steps.map(|(a, b)| (TimeRange { start: a.1, end: b.1 }, b.2)).collect_vec();
    let threads = thread_loads::all(query)?.into_iter().filter(|it| it.thread.key.jvm == jvm);
    let threads = threads.collect_vec();
    let measured = IntervalSet::new(threads.iter().map(|it| it.span).collect());
    let within = |&(span, load): &(TimeRange, f64)| (measured.covered(span) as f64, load);
    let process: f64 = steps.iter().map(within).map(|(time, load)| time * load).sum();
    // While the process was not read, the threads may have used every processor.
    let unread = measured.covered(TimeRange::ALL) as f64
        - steps.iter().map(|step| within(step).0).sum::<f64>();
    let busy = threads.iter().map(|it| it.total * it.span.length() as f64).sum::<f64>() - unread;
    let most = process * machine as f64 / busy;
    let is_telling = busy >= LEAST_BUSY_NS && most < 0.9 * machine as f64;
    Ok(is_telling.then_some((most.round() as i64).max(1)))
}
