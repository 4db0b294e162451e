//! Works out from wall-clock samples what threads were doing, where no event says so.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use super::parts::DATADOG_WALL;
use super::settings::text;
use super::{Activity, Source};
use crate::Result;
use crate::query::{Input, Query, Rows, is_idle_wait, site_of};
use crate::store::{Footprint, JvmId, Method, STACK, StackId, Symbols};

/// Whether a thread is idle, and its activity.
pub(super) type Doing = (bool, Activity);

/// Those that [`Judge::doings`] reads.
pub(super) const FIELDS: [&str; 2] = [STACK, "state"];

pub(super) struct Judge {
    /// What a thread that is not running is doing, by its stack.
    waits: HashMap<i64, Doing>,
    /// What each JVM has better evidence of. Samples of it would count the same time again.
    recorded: HashSet<(JvmId, Activity)>,
}

impl Footprint for Judge {
    fn bytes(&self) -> usize {
        16 * (self.waits.len() + self.recorded.len())
    }
}

impl Judge {
    pub fn of(query: Query, samples: &Input) -> Result<Arc<Self>> {
        let overrides = query.selection.cleared();
        let query = query.with(&overrides);
        query.recording.cache.get_or_compute((samples.clone(), overrides.clone()), || {
            Ok(Self { waits: waits(query, samples)?, recorded: recorded(query)? })
        })
    }

    /// Clears the weights of the samples that are not needed.
    pub fn doings(&self, query: Query, rows: &Rows, weights: &mut [i64]) -> Vec<Doing> {
        // Datadog's profiler gives the Java state, in which a thread that reads a socket is runnable.
        let has_java_states = &*rows.event_type().name == DATADOG_WALL;
        let judge = |(row, weight): (usize, &mut i64)| {
            let wait = self.waits.get(&rows.column(STACK).get(row)).copied();
            let wait = wait.unwrap_or((true, Activity::Wait));
            let doing = match text(query, rows, "state", row).as_deref() {
                Some("CONTENDED" | "BLOCKED") => (false, Activity::Lock),
                _ if has_java_states && wait.1 == Activity::Socket => wait,
                Some("STATE_RUNNABLE" | "RUNNABLE") => (false, Activity::Running),
                _ => wait,
            };
            if self.recorded.contains(&(rows.block.jvm, doing.1)) {
                *weight = 0;
            }
            doing
        };
        weights.iter_mut().enumerate().map(judge).collect()
    }
}

fn recorded(query: Query) -> Result<HashSet<(JvmId, Activity)>> {
    let (recording, mut recorded) = (query.recording, HashSet::default());
    for source in [Source::CpuTime, Source::Cpu] {
        if source == Source::CpuTime || source.period(query)?.is_some() {
            recorded.extend(source.jvms(query)?.into_iter().map(|jvm| (jvm, Activity::Running)));
        }
    }
    for part in super::waits::parts() {
        let ty = recording.event_type(&part.input.event_type);
        // async-profiler records only the parks that acquire a lock.
        let blocks = ty.blocks.iter().filter(|block| {
            part.activity == Some(Activity::Lock) || !recording.is_from_profiler(block.chunk)
        });
        recorded.extend(blocks.filter_map(|block| Some((block.jvm, part.activity?))));
    }
    let pauses = recording.event_type(super::gc::PAUSE);
    recorded.extend(pauses.blocks.iter().map(|block| (block.jvm, Activity::Safepoint)));
    Ok(recorded)
}

fn waits(query: Query, samples: &Input) -> Result<HashMap<i64, Doing>> {
    let symbols = &query.recording.symbols;
    let thread = query.recording.event_type(&samples.event_type).thread_column();
    let scan = query.scan(samples, &[STACK, thread, "samples"])?;
    let (mut counts, mut thread_counts) = (HashMap::<_, f64>::default(), HashMap::default());
    for rows in scan.blocks() {
        let [stacks, threads, batches] =
            [STACK, thread, "samples"].map(|it| rows.column(it).values());
        for (stack, thread, batch, _) in
            izip!(stacks, threads, batches, rows.counted()).filter(|it| it.3)
        {
            *counts.entry((stack, thread)).or_default() += batch.max(1) as f64;
            *thread_counts.entry(thread).or_insert(0.0) += batch.max(1) as f64;
        }
    }
    let stacks = counts.keys().filter_map(|&(cell, _)| StackId::from_cell(cell)).unique();
    let places: HashMap<_, _> = stacks
        .map(|id| (i64::from(id.0), (activity(id, symbols), site_of(symbols.stack(id), symbols))))
        .collect();
    // The samples at each site, and the threads that they are of.
    let mut sites = HashMap::<_, (f64, HashSet<i64>)>::default();
    for ((stack, thread), count) in counts {
        let site = sites.entry(places.get(&stack)).or_default();
        site.0 += count;
        site.1.insert(thread);
    }
    let shares: HashMap<_, f64> = sites
        .into_iter()
        .map(|(place, it)| (place, it.0 / it.1.iter().map(|it| thread_counts[it]).sum::<f64>()))
        .collect();
    let judge = |(&cell, place): (&i64, &(Activity, _))| {
        let stack = StackId::from_cell(cell).map(|id| symbols.stack(id));
        let is_sleep = place.0 == Activity::Sleep;
        let can_be_idle = !matches!(place.0, Activity::Lock | Activity::File | Activity::Safepoint);
        let is_idle = can_be_idle && is_idle_wait(query, is_sleep, stack, shares[&Some(place)]);
        (cell, (is_idle, place.0))
    };
    Ok(places.iter().map(judge).collect())
}

/// What a thread that is off its core is waiting for.
fn activity(stack: StackId, symbols: &Symbols) -> Activity {
    const LOCKS: [&str; 4] =
        ["ReentrantLock", "ReentrantReadWriteLock", "StampedLock", "Semaphore"];
    const NETWORK: [&str; 7] = [
        "Socket",
        "Selector",
        "Poll",
        "KQueue",
        "sun.nio.ch.Net",
        "java.net.",
        "io.netty.channel.",
    ];
    let methods = || symbols.innermost_methods(stack.0.into());
    let is_in_vm = |name| methods().take_while(|it| !it.is_java()).any(|it| it.name.contains(name));
    let java = || methods().filter(|it| it.is_java());
    let Some(innermost) = java().next() else { return Activity::Wait };
    let is_in_library = |parts: &[&str]| {
        let has_part = |method: &Method| parts.iter().any(|part| method.class().contains(part));
        has_part(innermost) || java().take_while(|it| it.is_jdk).any(has_part)
    };
    match innermost.short_name() {
        "Unsafe.park" if is_in_library(&LOCKS) => Activity::Lock,
        "Unsafe.park" => Activity::Park,
        name if name.starts_with("Object.wait") => Activity::Wait,
        name if name.starts_with("Thread.sleep") => Activity::Sleep,
        _ if is_in_vm("ObjectMonitor::") || is_in_vm("monitorenter") => Activity::Lock,
        _ if is_in_vm("SafepointSynchronize::") || is_in_vm("VMThread::") => Activity::Safepoint,
        _ if is_in_library(&NETWORK) => Activity::Socket,
        _ if is_in_library(&["File", "sun.nio.fs."]) => Activity::File,
        _ => Activity::Wait,
    }
}
