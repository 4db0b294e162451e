//! What most of a pool's working time goes to, and whether that limits the program.

use std::cmp::Reverse;

use itertools::Itertools;

use super::drilldown::Drilldown;
use super::limit::{ChainLink, Limit, doing, gerund};
use super::site::Site;
use crate::Result;
use crate::analysis::cpu::Load;
use crate::analysis::threads::workload::{PoolTime, Workload};
use crate::analysis::threads::{Cost, time_of};
use crate::analysis::{gc, io, locks, threads};
use crate::jvm::waits::wait::WaitKind;
use crate::model::{Activity, Source, units};
use crate::query::Query;

/// A pool that is busy for this part of its time has little to spare, as its load comes in bursts.
const SATURATED_POOL: f64 = 2.0 / 3.0;
/// Of a thread's time. Samplers miss some of it, even in a thread that never waits.
const SATURATED_THREAD: f64 = 0.7;
/// More threads can overlap I/O, but only queue for a lock or a permit. So queueing comes first
/// from this part of the working time on.
const QUEUEING_SHARE: f64 = 0.2;
/// With threads to spare, it takes this many that are held up on average.
const LEAST_HELD_THREADS: f64 = 1.5;
/// With threads to spare, a call holds a request up only if a person would notice it.
const SLOW_CALL_NS: f64 = 100e6;

/// Some of a pool's costs, all of one kind.
#[derive(Clone)]
pub(super) struct Holdup<'a> {
    pub pool: &'a PoolTime,
    pub limit: Limit,
    pub costs: Vec<&'a Cost>,
}

impl<'a> Holdup<'a> {
    /// The kind among some of a pool's costs that takes the most time.
    pub fn among(pool: &'a PoolTime, costs: impl Iterator<Item = &'a Cost>) -> Option<Self> {
        Self::all(pool, costs).into_iter().next()
    }

    fn all(pool: &'a PoolTime, costs: impl Iterator<Item = &'a Cost>) -> Vec<Self> {
        let by_limit = costs.into_group_map_by(|cost| Limit::of(cost));
        let all = by_limit.into_iter().map(|(limit, costs)| Self { pool, limit, costs });
        all.sorted_by_cached_key(|it| (Reverse(it.time()), it.limit)).collect()
    }

    /// The one that would limit the pool, if any does.
    pub fn main(pool: &'a PoolTime, workload: &Workload) -> Option<Self> {
        let all = Self::all(pool, pool.work());
        // Threads that wait for a core leave no trace, and may be what the others queue behind.
        let is_starved = workload.has_saturated_cores && all.first()?.limit == Limit::Cpu;
        let least = if is_starved {
            (pool.life - pool.idle_time()) / 2
        } else {
            (pool.work_time() as f64 * QUEUEING_SHARE) as i64
        };
        let queueing =
            all.iter().find(|it| it.is_queueing() && it.time() >= least && it.threads() >= 0.5);
        queueing.or(all.first()).cloned()
    }

    pub fn time(&self) -> i64 {
        time_of(self.costs.iter().copied())
    }

    /// How many threads it holds, on average.
    pub fn threads(&self) -> f64 {
        self.pool.threads_in(self.time())
    }

    pub fn kind(&self) -> Option<WaitKind> {
        let times = self.costs.iter().map(|cost| (cost.kind, cost.time)).into_grouping_map();
        times
            .reduce(|a, _, b| a.saturating_add(b))
            .into_iter()
            .max_by_key(|&(kind, time)| (time, kind))?
            .0
    }

    /// Whether it is for something of which there is a fixed supply.
    pub fn is_queueing(&self) -> bool {
        matches!(self.limit, Limit::Lock | Limit::Wait)
            && !matches!(self.kind(), Some(WaitKind::Future | WaitKind::Latch | WaitKind::Barrier))
    }

    pub fn is_saturated(&self) -> bool {
        !self.pool.is_virtual && self.pool.busy_share() >= SATURATED_POOL
    }

    /// `has_busy_other_side` says whether the threads that it waits for are known to be at work.
    pub fn limits(&self, workload: &Workload, has_busy_other_side: bool) -> bool {
        let (pool, is_many) = (self.pool, self.threads() >= LEAST_HELD_THREADS);
        // Threads that sleep between their jobs have set their own pace.
        let rests =
            time_of(pool.costs.iter().filter(|it| it.is_idle && it.activity == Activity::Sleep));
        let is_full = self.is_saturated() && self.threads() >= 0.4 && rests < pool.life / 20;
        match self.limit {
            Limit::Cpu => {
                // On a full machine, a thread that could run spends part of its time waiting for a core.
                let is_crowded = workload.load.is_some_and(Load::is_machine_full);
                // What the sampler misses of such a thread is in the JVM's own code, or paused by it.
                let never_rests = pool.costs.iter().all(|it| !it.is_idle)
                    && workload.load.is_some_and(|it| it.cores_used >= 0.9);
                pool.busiest >= SATURATED_THREAD
                    || (workload.has_saturated_cores
                        && workload.running() >= 0.4
                        && self.threads() >= workload.running() / 3.0)
                    || ((is_full || is_crowded) && self.threads() >= SATURATED_THREAD)
                    || (pool.busiest >= 0.5 && never_rests)
            }
            // Nobody holds what they wait for, so it is their next job after all.
            Limit::Wait if self.kind() == Some(WaitKind::Take) && !has_busy_other_side => false,
            _ if self.is_queueing() => is_full || is_many,
            _ => is_full || (is_many && (has_busy_other_side || self.mean_ns() >= SLOW_CALL_NS)),
        }
    }

    /// The mean length of its waits, weighted by their time, so that many quick ones hide no slow ones.
    fn mean_ns(&self) -> f64 {
        let recorded = self.costs.iter().filter(|cost| cost.count > 0);
        recorded.map(|it| (it.time as f64).powi(2) / it.count as f64).sum::<f64>()
            / self.time().max(1) as f64
    }

    pub fn site(&self, query: Query) -> Result<Option<(Site, f64)>> {
        let stacks = |costs: &mut dyn Iterator<Item = &Cost>| {
            costs.map(|it| (it.stack, it.time)).collect_vec()
        };
        // The park of a virtual thread has no stack, but those that got through show where it was.
        match self.costs.iter().all(|cost| cost.stack.is_none()) && self.pool.is_virtual {
            true => Ok(Site::responsible(query, stacks(&mut self.pool.work()))?
                .map(|(site, _)| (Site { line: None, call: None, ..site }, 1.0))),
            false if matches!(self.limit, Limit::Io | Limit::Sleep) => {
                Site::behind_helper(query, stacks(&mut self.costs.iter().copied()))
            }
            false => Site::responsible(query, stacks(&mut self.costs.iter().copied())),
        }
    }

    /// The link that starts a chain.
    pub fn first_link(&self, query: Query) -> Result<ChainLink> {
        let work = self.pool.work_time();
        self.link(query, &introduction(self.pool, work), work)
    }

    /// `lead` is a clause that says who the threads are.
    pub fn link(&self, query: Query, lead: &str, whole: i64) -> Result<ChainLink> {
        let (site, kind) = (self.site(query)?, self.kind());
        let (doing, share) = (doing(self.limit, kind), units::share(self.time(), whole).min(1.0));
        let place = match &site {
            Some((site, 0.9..)) => format!(" in {}", site.described()),
            Some((site, part)) => {
                format!(". Of that, {} is in {}", units::percent(*part), site.described())
            }
            None => String::new(),
        };
        let mut summary = format!(
            "{lead}, and {} of that time goes to {}{place}.",
            units::percent(share),
            gerund(doing)
        );
        let inferred = time_of(self.costs.iter().copied().filter(|cost| cost.count == 0));
        if self.limit != Limit::Cpu && inferred > self.time() / 2 {
            summary += match self.pool.is_virtual {
                true => " That is inferred, as the JVM records no park of a virtual thread.",
                false => {
                    " That is inferred from samples, as most of these waits are too short to be recorded."
                }
            };
        }
        let drilldown = self.drilldown(query, inferred > self.time() / 2)?;
        Ok(ChainLink {
            limit: self.limit,
            threads: Some(self.pool.name.clone()),
            site: site.map(|it| it.0),
            share: Some(share),
            doing,
            summary,
            drilldown: Some(drilldown),
        })
    }

    fn drilldown(&self, query: Query, is_inferred: bool) -> Result<Drilldown> {
        let is_parked =
            self.costs.iter().any(|it| matches!(it.activity, Activity::Park | Activity::Wait));
        let is_lock = self.costs.iter().any(|it| it.activity == Activity::Lock);
        let whole = match self.limit {
            Limit::Cpu => Drilldown::to_flame_graph(Source::default_for(query)?),
            Limit::Gc => return Ok(Drilldown::to(&gc::GC_PAUSES)),
            _ if is_lock && !is_inferred => return Ok(Drilldown::to(&locks::LOCKS)),
            Limit::Io if is_inferred => Drilldown::to_flame_graph(Source::Native),
            _ if is_inferred => Drilldown::to(&threads::TIME_BUDGET),
            Limit::Io if !is_parked && !Source::Io.jvms(query)?.is_empty() => {
                Drilldown::to(&io::IO_BY_SITE)
            }
            Limit::Io if !is_parked => Drilldown::to(&threads::LATENCIES_BY_SITE),
            _ => Drilldown::to(&threads::WAITS_BY_SITE),
        };
        Ok(Drilldown { filters: vec![self.pool.filter()], ..whole })
    }
}

/// Says how busy a pool is, as in "All 8 worker-* threads are busy".
pub(super) fn introduction(pool: &PoolTime, work: i64) -> String {
    let (name, busy, busy_share) =
        (&pool.name, pool.threads_in(work), units::share(work, pool.life).min(1.0));
    let (threads, share) = (units::count(pool.threads as i64), units::percent(busy_share));
    match pool.threads {
        1 => format!("The thread {name} is busy {share} of the time"),
        _ if pool.is_virtual => {
            format!("On average {busy:.1} virtual threads ({name}) are at work")
        }
        _ if busy_share >= 0.9 => format!("All {threads} {name} threads are busy"),
        _ => format!("On average {busy:.1} of {threads} {name} threads are busy"),
    }
}
