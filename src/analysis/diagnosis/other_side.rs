//! Follows a wait to the threads that could end it, and finds what those are doing.

use itertools::Itertools;

use super::drilldown::Drilldown;
use super::holdup::{Holdup, introduction};
use super::limit::{ChainLink, Limit, doing, gerund};
use super::site::Site;
use crate::Result;
use crate::analysis::locks;
use crate::analysis::locks::holders;
use crate::analysis::locks::holders::Holding;
use crate::analysis::threads::workload::{PoolTime, Workload};
use crate::analysis::threads::{Cost, time_of};
use crate::jvm::origin::OwnCode;
use crate::jvm::waits::wait::WaitKind;
use crate::model::{Activity, NULL, event, units};
use crate::query::Query;
use crate::store::Method;

/// The other side must keep this many threads busy on average, or it is not what holds anyone up.
const LEAST_THREADS: f64 = 0.3;
/// Following the holders of monitors takes an index of every wait, which is slow for more than this.
const MOST_WAITS_INDEXED: usize = 200_000;

pub(super) struct OtherSide<'a> {
    pub holdup: Holdup<'a>,
    /// The time of all that those threads do there, of which the holdup is the largest part.
    pub time: i64,
    /// They hold what is waited for. Otherwise they are a pool that has yet to get round to it.
    pub are_holders: bool,
}

impl<'a> OtherSide<'a> {
    pub fn of(query: Query, workload: &'a Workload, waiting: &Holdup<'a>) -> Result<Option<Self>> {
        let Some((site, _)) =
            waiting.site(query)?.filter(|_| matches!(waiting.limit, Limit::Lock | Limit::Wait))
        else {
            return Ok(None);
        };
        let pools = workload.pools.iter().filter(|pool| pool.jvm == waiting.pool.jvm).collect_vec();
        let search = Search { query, waiting, site, pools };
        Ok(match waiting.kind() {
            Some(WaitKind::Lock | WaitKind::Permit) => search.holders(),
            Some(WaitKind::Take) => search.holders().or_else(|| search.busy_pool()),
            _ => search.busy_pool(),
        })
    }

    /// Says who they are.
    pub fn introduction(&self) -> String {
        let pool = self.holdup.pool;
        match (self.are_holders, pool.threads) {
            (true, 1) => format!(
                "The likely holder is the thread {}, which is there {} of the time",
                pool.name,
                units::percent(pool.threads_in(self.time).min(1.0))
            ),
            (true, _) => format!(
                "On average {:.1} {} threads are past that wait",
                pool.threads_in(self.time),
                pool.name
            ),
            (false, _) => introduction(pool, self.time),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Pools {
    All,
    Own,
    Others,
}

struct Search<'q, 'a> {
    query: Query<'q>,
    waiting: &'q Holdup<'a>,
    site: Site,
    pools: Vec<&'a PoolTime>,
}

impl<'a> Search<'_, 'a> {
    /// Threads that are past the wait: further down the same method, in another method of its
    /// class, or in its caller, as when a pool hands out its objects.
    fn holders(&self) -> Option<OtherSide<'a>> {
        let Site { method, line, caller, .. } = &self.site;
        let is_past =
            |it: &Method, at: Option<u32>| it == &**method && (at.is_none() || at >= *line);
        let in_class = |it: &Method, _| it.class() == method.class();
        let in_caller = |it: &Method, _| caller.as_deref() == Some(it);
        let is_handed_out = self.waiting.kind() != Some(WaitKind::Lock);
        (self.within(Pools::All, &is_past))
            .or_else(|| self.within(Pools::Others, &in_class))
            .or_else(|| {
                self.within(Pools::Own, &in_class)
                    .filter(|_| caller.as_ref().is_none_or(|it| it.class() != method.class()))
            })
            .or_else(|| self.within(Pools::Own, &in_caller).filter(|_| is_handed_out))
    }

    fn within(
        &self,
        among: Pools,
        has: &dyn Fn(&Method, Option<u32>) -> bool,
    ) -> Option<OtherSide<'a>> {
        let symbols = &self.query.recording.symbols;
        let is_wanted = symbols
            .frames()
            .map(|frame| has(symbols.method(frame.method), frame.line))
            .collect_vec();
        let kind = self.waiting.kind();
        let is_inside = |cost: &&Cost| {
            // A holder may sleep by design, and still keep the others out.
            (!cost.is_idle || sleeps_often(cost))
                && cost.kind != kind
                && cost.stack.is_some_and(|id| {
                    symbols.stack(id).frames.iter().any(|it| is_wanted[it.index()])
                })
        };
        let pools = self.pools.iter().filter(|pool| {
            among == Pools::All || std::ptr::eq(**pool, self.waiting.pool) == (among == Pools::Own)
        });
        let sides = pools.filter_map(|&pool| {
            let costs = pool.costs.iter().filter(is_inside).collect_vec();
            let time = time_of(costs.iter().copied());
            Some(OtherSide {
                holdup: Holdup::among(pool, costs.into_iter())?,
                time,
                are_holders: true,
            })
        });
        let sides = sides.filter(|it| it.holdup.pool.threads_in(it.time) >= LEAST_THREADS);
        let (sleepers, workers): (Vec<_>, Vec<_>) =
            sides.partition(|it| it.holdup.costs.iter().all(|cost| cost.is_idle));
        // Nothing tells which of several sleepers holds it.
        workers.into_iter().max_by_key(|it| it.time).or(sleepers.into_iter().exactly_one().ok())
    }

    /// Another pool that has no time to spare. One that runs the waiters' classes comes first.
    fn busy_pool(&self) -> Option<OtherSide<'a>> {
        let symbols = &self.query.recording.symbols;
        let others = self.pools.iter().filter(|pool| !std::ptr::eq(**pool, self.waiting.pool));
        let sides = others.filter_map(|&pool| {
            let is_near = |cost: &Cost| {
                cost.methods(symbols)
                    .iter()
                    .any(|it| outer_class(it) == outer_class(&self.site.method))
            };
            // A consumer that sleeps between its jobs is what fills its queue.
            let is_at_it = |cost: &&Cost| !cost.is_idle || (sleeps_often(cost) && is_near(cost));
            let time = time_of(pool.costs.iter().filter(is_at_it));
            let holdup = Holdup::among(pool, pool.costs.iter().filter(is_at_it))
                .filter(|_| time >= pool.life / 3)?;
            let main = holdup.costs.iter().max_by_key(|it| it.time)?;
            let shares_class =
                main.methods(symbols).iter().any(|it| it.class() == self.site.method.class());
            let nearness = (shares_class, is_near(main), !main.is_idle);
            // Those that wait in the same way are in the same queue, or behind it.
            let is_peer = holdup.kind() == self.waiting.kind();
            (pool.threads_in(time) >= LEAST_THREADS).then_some((
                (!is_peer, nearness, time),
                OtherSide { holdup, time, are_holders: false },
            ))
        });
        sides.max_by_key(|it| it.0).map(|it| it.1)
    }
}

/// A single sleep, such as that of `main` until the end, is in nobody's way.
fn sleeps_often(cost: &Cost) -> bool {
    cost.activity == Activity::Sleep && cost.count > 1
}

fn outer_class(method: &Method) -> &str {
    method.class().split('$').next().unwrap_or_default()
}

pub(super) fn has_too_many_waits(query: Query) -> bool {
    event::WAITS.iter().map(|name| query.recording.count(name)).sum::<usize>() > MOST_WAITS_INDEXED
}

/// What the holders of a contended monitor do, by the owners that the JVM records.
pub(super) fn monitor_holder(query: Query, waiting: &Holdup) -> Result<Option<ChainLink>> {
    if waiting.limit != Limit::Lock || has_too_many_waits(query) {
        return Ok(None);
    }
    let selection = query.selection.narrowed(&[waiting.pool.filter()]);
    let holdings = holders::infer(query.with(&selection))?.holdings;
    let whole = holdings.iter().map(|it| it.blocked.total).fold(0, i64::saturating_add);
    let known = holdings.iter().filter(|it| !it.stack.is_empty());
    let Some(main) = known.clone().next() else { return Ok(None) };
    let own_code = OwnCode::of(query)?;
    let method = |it: &Holding| Site::in_stack(&it.stack, &own_code).map(|site| site.method);
    let alike = known.filter(|it| it.activity == main.activity && method(it) == method(main));
    let share = units::share(alike.map(|it| it.blocked.total).fold(0, i64::saturating_add), whole);
    let frames = main.stack.iter().map(|it| &*it.0).collect_vec();
    let cost = Cost::new((false, main.activity), NULL, 0, 0).classified(&frames, &own_code);
    let (limit, Some(site)) =
        (Limit::of(&cost), Site::in_stack(&main.stack, &own_code).filter(|_| share >= 0.3))
    else {
        return Ok(None);
    };
    let doing = doing(limit, cost.kind);
    let summary = format!(
        "For {} of that wait, the lock's holder is {} in {}.",
        units::percent(share),
        gerund(doing),
        site.described()
    );
    let drilldown =
        Drilldown { filters: vec![waiting.pool.filter()], ..Drilldown::to(&locks::LOCK_HOLDERS) };
    Ok(Some(ChainLink {
        site: Some(site),
        share: Some(share),
        drilldown: Some(drilldown),
        ..ChainLink::new(limit, doing, summary)
    }))
}
