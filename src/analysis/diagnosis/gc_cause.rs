//! Whether the collector limits the program, and who makes it collect.

use super::drilldown::Drilldown;
use super::evidence;
use super::evidence::{Evidence, bytes};
use super::limit::{ChainLink, Limit};
use super::site::Site;
use crate::Result;
use crate::analysis::gc;
use crate::analysis::table::key;
use crate::analysis::threads::time_of;
use crate::analysis::threads::workload::Workload;
use crate::jvm::readings::limit;
use crate::jvm::recorder;
use crate::model::{Activity, Source, event, field, units};
use crate::query::Query;

/// Of the elapsed time.
const LIMITING_PAUSES: f64 = 0.1;
/// What stays alive leaves the collector too little room from this part of the heap on.
const FULL_HEAP: f64 = 0.7;

/// The time for which the program's own collections paused it.
pub(super) fn paused(query: Query) -> Result<i64> {
    let own = recorder::without_collections(query)?;
    Ok(Evidence::of(query.with(&own), &gc::GC_PAUSES)?.total(key::total_ns))
}

/// It is empty unless pauses or stalls limit the program.
pub(super) fn chain(query: Query, workload: &Workload) -> Result<Vec<ChainLink>> {
    let (paused, stalled) = (paused(query)?, workload.time_in(Activity::Stall));
    let (pause_share, stall_share) =
        (units::share(paused, workload.elapsed), units::share(stalled, time_of(workload.work())));
    let (share, effect) = if pause_share >= LIMITING_PAUSES {
        (
            pause_share,
            format!(
                "Pauses take {}, {} of the time.",
                units::duration(paused),
                units::percent(pause_share)
            ),
        )
    } else if stall_share >= 2.0 * LIMITING_PAUSES && units::share(stalled, workload.elapsed) >= 0.2
    {
        (
            stall_share,
            format!(
                "Threads stall for memory for {}, {} of the busy time.",
                units::duration(stalled),
                units::percent(stall_share)
            ),
        )
    } else {
        return Ok(Vec::new());
    };
    let link = |doing, cause: String, site, drilldown| ChainLink {
        site,
        share: Some(share),
        drilldown: Some(drilldown),
        ..ChainLink::new(Limit::Gc, doing, format!("{effect} {cause}"))
    };
    let collections = Evidence::of(query, &gc::GC)?;
    let requested = collections.rows().filter(|row| row.is(key::cause, "System.gc()"));
    if evidence::total(requested, key::pause_ns) > paused / 2 {
        let site =
            Site::of_source(query, &Source::Timed(event::SYSTEM_GC.to_owned()))?.map(|it| it.0);
        let caller = site.as_ref().map(|it| format!(" by {it}")).unwrap_or_default();
        let table = if site.is_some() { &gc::BLOCKED_BY_SYSTEM_GC } else { &gc::GC };
        return Ok(vec![link(
            "ask for collections",
            format!("Most are asked for with System.gc(){caller}."),
            site,
            Drilldown::to(table),
        )]);
    }
    let allocator = allocator(query, &collections)?;
    let later = collections.rows().skip(collections.rows().count() / 2);
    let live =
        later.filter_map(|row| row.cell(key::heap_after_bytes).as_integer()).min().unwrap_or(0);
    let size = limit(query, event::GC_HEAP_CONFIGURATION, field::maxSize)?.unwrap_or(i64::MAX);
    // After a concurrent cycle, the heap also has all that was allocated meanwhile.
    if units::share(live, size) < FULL_HEAP || pause_share < LIMITING_PAUSES {
        let (cause, site) = allocator.unzip();
        let drilldown = if site.is_some() {
            Drilldown::to_flame_graph(Source::Allocation)
        } else {
            Drilldown::to(&gc::GC)
        };
        return Ok(vec![link(
            "allocate",
            cause.unwrap_or("Allocation was not recorded.".to_owned()),
            site,
            drilldown,
        )]);
    }
    let holder = Site::of_source(query, &Source::Events(event::OLD_OBJECT_SAMPLE.to_owned()))?
        .map(|it| it.0);
    let whose = holder
        .as_ref()
        .map(|it| format!(" Most of its sampled objects come from {it}."))
        .unwrap_or_default();
    let cause = format!(
        "What stays alive, {}, nearly fills the heap of {}.{whose}",
        bytes(live),
        bytes(size)
    );
    let allocator = allocator.map(|(summary, site)| ChainLink {
        site: Some(site),
        drilldown: Some(Drilldown::to_flame_graph(Source::Allocation)),
        ..ChainLink::new(Limit::Gc, "allocate", summary)
    });
    Ok([link("keep the heap full", cause, holder, Drilldown::to(&gc::GC))]
        .into_iter()
        .chain(allocator)
        .collect())
}

fn allocator(query: Query, collections: &Evidence) -> Result<Option<(String, Site)>> {
    let Some((site, share)) = Site::of_source(query, &Source::Allocation)? else { return Ok(None) };
    let humongous =
        collections.rows().filter(|row| row.text(key::cause).contains("Humongous")).count();
    let what = if 3 * humongous >= collections.rows().count().max(1) {
        "Huge arrays set them off, and "
    } else {
        ""
    };
    Ok(Some((
        format!("{what}{} of the allocation is in {}.", units::percent(share), site.described()),
        site,
    )))
}
