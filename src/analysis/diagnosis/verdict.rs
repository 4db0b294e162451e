//! What limits the program: a hang, the collector, or else the pool that has no time to spare.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::drilldown::Drilldown;
use super::holdup::Holdup;
use super::limit::{ChainLink, Limit};
use super::other_side::OtherSide;
use super::site::Site;
use super::{gc_cause, hang, other_side};
use crate::Result;
use crate::analysis::cpu::Load;
use crate::analysis::threads::time_of;
use crate::analysis::threads::workload::{PoolTime, Workload};
use crate::analysis::{gc, locks, runtime, threads};
use crate::jvm::advice::{Jdk, RecordingNeed};
use crate::jvm::origin::OwnCode;
use crate::jvm::waits::wait::{Wait, WaitKind};
use crate::jvm::{Settings, notes};
use crate::model::{Activity, Source, event, units};
use crate::query::{Filter, Query, Remedy};
use crate::store::Footprint;

/// With fewer threads than this at work on average, the program is idle.
const LEAST_BUSY_THREADS: f64 = 0.2;
const MOST_LINKS: usize = 4;
/// Only the busiest pools are examined, as each takes a pass over all stacks.
const MOST_POOLS: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnosis {
    /// One plain sentence, such as "Threads queue for a lock in Inventory.reserve."
    pub sentence: String,
    /// The first link is the verdict, and each later one is what the one before waits for.
    pub chain: Vec<ChainLink>,
    /// How much of the processors the JVM used, as a sentence.
    pub load: Option<String>,
    /// Where its busy threads spent their time, in nanoseconds, largest first.
    pub breakdown: Vec<(Activity, i64, Drilldown)>,
    pub notes: Vec<String>,
}

impl Footprint for Diagnosis {
    fn bytes(&self) -> usize {
        4096
    }
}

impl Diagnosis {
    pub fn limit(&self) -> Limit {
        self.chain[0].limit
    }

    /// The whole chain as a paragraph.
    pub fn explanation(&self) -> String {
        let last = self.chain.last().and_then(|link| link.site.as_ref());
        let caller = last.and_then(|site| {
            Some(format!("That is called from {}.", site.caller.as_ref()?.short_name()))
        });
        self.chain.iter().map(|link| &link.summary).chain(&caller).chain(&self.load).join(" ")
    }
}

pub fn diagnosis(query: Query) -> Result<Arc<Diagnosis>> {
    let query = Query { is_matched: false, ..query };
    query.recording.recent.get_or_compute(query.selection.clone(), || {
        let workload = Workload::of(query)?;
        let (sentence, chain) = worst_jvms_verdict(query)?;
        Ok(Diagnosis {
            sentence,
            chain,
            load: workload.load.map(Load::sentence),
            breakdown: breakdown(query, &workload)?,
            notes: caveats(query, &workload)?,
        })
    })
}

/// One for each selected JVM, as far as they can be told apart.
pub(super) fn jvm_filters(query: Query) -> Vec<Filter> {
    query.jvms().map(|jvm| Filter::jvm(query.recording.jvm(jvm))).unique().collect()
}

/// Each JVM is judged alone, since it has its own threads and heap.
fn worst_jvms_verdict(query: Query) -> Result<(String, Vec<ChainLink>)> {
    let jvms = jvm_filters(query);
    if jvms.len() < 2 {
        return verdict(query);
    }
    let mut verdicts = Vec::new();
    for jvm in jvms {
        let selection = query.selection.narrowed(std::slice::from_ref(&jvm));
        let (own, work) = (
            diagnosis(query.with(&selection))?,
            time_of(Workload::of(query.with(&selection))?.work()),
        );
        let urgency = match own.limit() {
            Limit::Hang => 3,
            Limit::Unknown => 1,
            Limit::None => 0,
            _ => 2,
        };
        verdicts.push(((urgency, work), jvm, own));
    }
    let Some((_, jvm, worst)) = verdicts.into_iter().max_by_key(|it| it.0) else {
        return verdict(query);
    };
    let mut chain = worst.chain.clone();
    chain[0].summary = format!("{jvm}: {}", chain[0].summary);
    for drilldown in chain.iter_mut().flat_map(|link| &mut link.drilldown) {
        drilldown.filters.insert(0, jvm.clone());
    }
    Ok((worst.sentence.clone(), chain))
}

fn verdict(query: Query) -> Result<(String, Vec<ChainLink>)> {
    let (workload, mut chain) = (Workload::of(query)?, Vec::new());
    for next in [hang::chain, gc_cause::chain, held_up, unlimited] {
        if chain.is_empty() {
            chain = next(query, &workload)?;
        }
    }
    Ok((sentence(&chain[0], &workload), chain))
}

fn sentence(verdict: &ChainLink, workload: &Workload) -> String {
    let place = Site::place(&verdict.site);
    match verdict.limit {
        Limit::Cpu if place.is_empty() => "CPU limits this program.".to_owned(),
        Limit::Cpu => format!("CPU limits this program, most of all{place}."),
        Limit::Gc if place.is_empty() => "Garbage collection limits this program.".to_owned(),
        Limit::Gc => {
            format!("Garbage collection limits this program, as threads {}{place}.", verdict.doing)
        }
        Limit::None if is_idle(workload) => "This program is mostly idle.".to_owned(),
        Limit::None => "Nothing limits this program: its threads have time to spare.".to_owned(),
        Limit::Unknown => "This recording cannot tell what limits the program.".to_owned(),
        _ => format!("Threads {}{place}.", verdict.doing),
    }
}

fn is_idle(workload: &Workload) -> bool {
    // Compilers and collectors use CPU time too, so the load is given more room.
    workload.busy_threads() < LEAST_BUSY_THREADS
        && workload.load.is_none_or(|load| load.cores_used < 0.5)
}

fn held_up(query: Query, workload: &Workload) -> Result<Vec<ChainLink>> {
    let Some(mut waiting) = limiting_holdup(query, workload)? else { return Ok(Vec::new()) };
    let mut chain = vec![waiting.first_link(query)?];
    while chain.len() < MOST_LINKS {
        if let Some(holder) = other_side::monitor_holder(query, &waiting)? {
            chain.push(holder);
            break;
        }
        let Some(other) = OtherSide::of(query, workload, &waiting)? else { break };
        let link = other.holdup.link(query, &other.introduction(), other.time)?;
        if chain.iter().any(|known| (known.limit, &known.threads) == (link.limit, &link.threads)) {
            break;
        }
        chain.push(link);
        waiting = other.holdup;
    }
    Ok(chain)
}

fn limiting_holdup<'a>(query: Query, workload: &'a Workload) -> Result<Option<Holdup<'a>>> {
    let (own_code, mut limiting) = (OwnCode::of(query)?, Vec::new());
    let busy = workload
        .pools
        .iter()
        .filter(|pool| pool.threads_in(pool.work_time()) >= LEAST_BUSY_THREADS);
    let other_work = time_of(workload.work().filter(|it| it.kind != Some(WaitKind::Barrier)));
    for holdup in busy.take(MOST_POOLS).filter_map(|pool| Holdup::main(pool, workload)) {
        let Some(main) = holdup.costs.iter().max_by_key(|cost| (cost.stack.is_some(), cost.time))
        else {
            continue;
        };
        let frames = main.methods(&query.recording.symbols);
        let wait = Wait::new(&frames, main.activity, &own_code);
        let is_periodic = frames
            .iter()
            .any(|it| matches!(it.short_name(), "FutureTask.runAndReset" | "TimerThread.mainLoop"));
        // A library's own thread, or a periodic task, holds nobody up by waiting.
        let is_chore = holdup.limit != Limit::Cpu
            && holdup.threads() < 1.5
            && ((wait.own.is_empty() && main.stack.is_some()) || is_periodic);
        // With hardly any work between them, the rounds of a barrier follow a clock.
        let is_paced =
            holdup.kind() == Some(WaitKind::Barrier) && holdup.pool.threads_in(other_work) < 0.5;
        if !is_chore
            && !is_paced
            && (holdup.limits(workload, false)
                || (holdup.limits(workload, true)
                    && OtherSide::of(query, workload, &holdup)?.is_some()))
        {
            limiting.push((wait.dispatcher_frames, holdup));
        }
    }
    // Clients in the same JVM wait for its server, which has a server's frames around its work.
    let deepest = limiting.iter().map(|it| it.0).max().unwrap_or(0);
    let rank = |(depth, holdup): &(usize, Holdup)| {
        let is_on_network = holdup.limit == Limit::Io && holdup.kind() != Some(WaitKind::File);
        (is_on_network && *depth < deepest, Reverse(holdup.time()))
    };
    Ok(limiting.into_iter().min_by_key(rank).map(|it| it.1))
}

/// With no pool at its limit, this still names where most of the work goes.
fn unlimited(query: Query, workload: &Workload) -> Result<Vec<ChainLink>> {
    let cores = workload.load.map_or(0.0, |load| load.cores_used);
    // Without samples, all the CPU time may be one thread's.
    if !workload.has_samples && (workload.has_saturated_cores || cores >= 0.7) {
        let summary = "There are no samples to say where.".to_owned();
        return Ok(vec![ChainLink {
            drilldown: Some(Drilldown::to(&runtime::CPU_LOAD)),
            ..ChainLink::new(Limit::Cpu, "run", summary)
        }]);
    }
    if let Some(summary) = blind_spot(query, workload)? {
        return Ok(vec![ChainLink::new(Limit::Unknown, "", summary)]);
    }
    let main = workload
        .pools
        .first()
        .filter(|_| !is_idle(workload))
        .and_then(|pool| Holdup::among(pool, pool.work()));
    let busy = workload.busy_threads();
    let summary = match main {
        Some(main) if matches!(main.kind(), Some(WaitKind::Take | WaitKind::Barrier)) => {
            let place = Site::place(&main.site(query)?.map(|it| it.0));
            format!(
                "The threads of {} mostly wait{place}. No busy thread explains that, so it is likely for their next job.",
                main.pool.name
            )
        }
        Some(main) => return Ok(vec![ChainLink { limit: Limit::None, ..main.first_link(query)? }]),
        None if busy < 0.01 => "Hardly any thread is ever busy.".to_owned(),
        None => format!("On average {busy:.2} threads are busy."),
    };
    let caveat = (query.recording.count(event::THREAD_DUMP) == 0)
        .then_some("A thread that hangs would look the same, and only a thread dump could tell.");
    Ok(vec![ChainLink::new(Limit::None, "", [&*summary].into_iter().chain(caveat).join(" "))])
}

/// Why the lack of a limit proves nothing, and the option that would settle it.
fn blind_spot(query: Query, workload: &Workload) -> Result<Option<String>> {
    let jdk = Jdk::of(query)?;
    let advising = |why: &str, remedy: Remedy| {
        Some([why.to_owned()].into_iter().chain(remedy.for_purpose("To tell")).join(" "))
    };
    if workload.pools.iter().all(|pool| pool.costs.is_empty()) && workload.load.is_none() {
        return Ok(advising(
            "The selection has no samples, waits or CPU load.",
            jdk.remedy(RecordingNeed::default()),
        ));
    }
    if !sees(query, Source::Latency)? {
        let remedy = if jdk.is_profiled() {
            jdk.profiler("-e wall")
        } else {
            jdk.remedy(RecordingNeed::default())
        };
        return Ok(advising("No thread is short of CPU, and waits were not recorded.", remedy));
    }
    // A pool that is hardly seen to be idle may well have no time to spare.
    let is_unexplained = |pool: &&PoolTime| {
        pool.threads_in(pool.work_time()) >= 1.5
            && pool.unaccounted() > pool.life / 2
            && pool.idle_time() < pool.life / 20
    };
    let Some(pool) = workload.pools.iter().find(is_unexplained) else { return Ok(None) };
    let (name, share) = (&pool.name, units::percent(units::share(pool.unaccounted(), pool.life)));
    let types = [event::JAVA_MONITOR_ENTER].into_iter().chain(event::MAY_BE_IDLE);
    let need =
        types.fold(RecordingNeed::default(), |need, name| need.with(name, "threshold", "0ms"));
    let why =
        format!("The {name} threads are seldom idle, but {share} of their time left no event.");
    Ok(advising(&why, jdk.remedy(need)))
}

fn sees(query: Query, source: Source) -> Result<bool> {
    let settings = Settings::of(query)?;
    let is_on = source.event_type_names().iter().any(|it| settings.is_on(it));
    Ok(is_on || !Source::Wall.jvms(query)?.is_empty() || !source.jvms(query)?.is_empty())
}

fn breakdown(query: Query, workload: &Workload) -> Result<Vec<(Activity, i64, Drilldown)>> {
    let mut parts = Vec::new();
    for activity in
        Activity::WAITS.into_iter().chain([Activity::Running, Activity::Gc, Activity::Safepoint])
    {
        let time = if activity == Activity::Gc {
            gc_cause::paused(query)?
        } else {
            workload.time_in(activity)
        };
        let drilldown = match activity {
            Activity::Running if workload.has_samples => {
                Drilldown::to_flame_graph(Source::default_for(query)?)
            }
            Activity::Running => Drilldown::to(&runtime::CPU_LOAD),
            Activity::Gc => Drilldown::to(&gc::GC),
            Activity::Lock => Drilldown::to(&locks::LOCKS),
            Activity::Wait | Activity::Park | Activity::Sleep => {
                Drilldown::to(&threads::WAITS_BY_SITE)
            }
            _ => Drilldown::to(&threads::LATENCIES_BY_SITE),
        };
        parts.extend((time > 0).then_some((activity, time, drilldown)));
    }
    Ok(parts.into_iter().sorted_by_key(|it| Reverse(it.1)).collect())
}

fn caveats(query: Query, workload: &Workload) -> Result<Vec<String>> {
    let (sees_waits, sees_io) = (sees(query, Source::Latency)?, sees(query, Source::Io)?);
    let own = [
        (!sees_waits, "Waits were not recorded, so locks and I/O may matter more than shows."),
        (sees_waits && !sees_io, "I/O was not recorded, so it may matter more than shows."),
        (
            !workload.has_samples && workload.running() > 0.0,
            "There are no samples, so running time is the whole process's CPU time.",
        ),
    ];
    let mut notes = own.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect_vec();
    notes.extend(notes::limits(&Source::Latency, &*Settings::of(query)?));
    notes.extend(notes::virtual_threads(query, &Source::Latency)?);
    Ok(notes)
}
