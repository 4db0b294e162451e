//! Finds threads that have stopped for good. A wait is recorded when it ends, so only a thread dump
//! shows them.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::drilldown::Drilldown;
use super::limit::{ChainLink, Limit, doing, gerund};
use super::site::Site;
use crate::Result;
use crate::analysis::table::Lines;
use crate::analysis::threads;
use crate::analysis::threads::dumps;
use crate::analysis::threads::dumps::{Deadlock, Dump, DumpFrame, DumpedThread, ThreadInDump};
use crate::analysis::threads::starts::Lifetimes;
use crate::jvm::origin::OwnCode;
use crate::jvm::waits::sightings::{WITNESSES, sightings};
use crate::jvm::waits::wait::{Wait, WaitKind};
use crate::jvm::waits::{idle, wait};
use crate::model::{Activity, event, units};
use crate::query::{Filter, Query, ThreadPattern};
use crate::store::{Method, ThreadId, ThreadKey, pool_of, simple_name};

/// A thread counts as hung once it has been silent for a quarter of the time, within these bounds.
const SILENCE_NS: std::ops::RangeInclusive<i64> = 1_500_000_000..=10_000_000_000;
const TOGETHER_NS: i64 = 100_000_000;
const MOST_LINKS: usize = 3;

/// The threads of a cycle, or else the pools that have stopped. It is empty if nothing hangs.
pub(super) fn chain(query: Query) -> Result<Vec<ChainLink>> {
    match dumps::deadlocks(query)?.first() {
        Some(deadlock) => cycle(query, deadlock),
        None => stopped_pools(query),
    }
}

fn lines(thread: &DumpedThread) -> Lines {
    let method = |frame: &DumpFrame| Arc::new(Method::renamed(&frame.method, Some("")));
    thread.frames.iter().map(|frame| (method(frame), frame.line)).collect()
}

fn cycle(query: Query, deadlock: &Deadlock) -> Result<Vec<ChainLink>> {
    let own_code = OwnCode::of(query)?;
    let link = |(dumped, next): (&ThreadInDump, &ThreadInDump)| {
        let (thread, site) = (dumped.thread(), Site::in_stack(&lines(dumped.thread()), &own_code));
        let wanted = thread
            .wants
            .as_ref()
            .map_or("a lock".to_owned(), |lock| simple_name(&lock.class).to_owned());
        let place = site.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
        let summary = format!(
            "{} waits{place} for {wanted}, which {} holds.",
            thread.name,
            next.thread().name
        );
        ChainLink {
            threads: Some(thread.name.to_string()),
            site,
            drilldown: Some(Drilldown::to(&threads::DEADLOCKS)),
            ..ChainLink::new(Limit::Hang, DEADLOCKED, summary)
        }
    };
    Ok(deadlock.cycle.iter().circular_tuple_windows().map(link).collect())
}

pub(super) const DEADLOCKED: &str = "are deadlocked";

/// A thread that waits with work in hand, and when it was last seen to do anything.
struct Silent {
    kind: WaitKind,
    site: Site,
    since: i64,
}

/// Those that stopped last come first, since they wait for the ones that stopped before them.
fn stopped_pools(query: Query) -> Result<Vec<ChainLink>> {
    let (all, span, is_selected) = (dumps::dumps(query)?, query.span(), dumps::thread_test(query)?);
    let Some(last) = all.last() else { return Ok(Vec::new()) };
    let least = (span.length() / 4).clamp(*SILENCE_NS.start(), *SILENCE_NS.end());
    let (own_code, mut links) = (OwnCode::of(query)?, Vec::new());
    let pools =
        last.threads.iter().filter(|it| is_selected(it)).into_group_map_by(|it| pool_of(&it.name));
    for (name, threads) in pools {
        let mut silent = Vec::new();
        for (frames, alike) in threads.iter().into_group_map_by(|it| &it.frames) {
            let lines = lines(alike[0]);
            let methods = lines.iter().map(|it| &*it.0).collect_vec();
            let activity = alike[0]
                .wants
                .as_ref()
                .map(|_| Activity::Lock)
                .or_else(|| wait::activity(&methods));
            let Some(wait) = activity.map(|activity| Wait::new(&methods, activity, &own_code))
            else {
                continue;
            };
            let is_main = &*alike[0].name == "main";
            // A sleep or a file call ends by itself, and native samples account for sockets.
            let may_hang = !matches!(
                wait.kind,
                WaitKind::Sleep | WaitKind::File | WaitKind::Send | WaitKind::Read
            );
            if frames.is_empty()
                || wait.own.is_empty()
                || !may_hang
                || idle::is_idle_in_dump(&wait, alike.len(), is_main)
            {
                continue;
            }
            for thread in alike {
                let since = last_seen(query, &all, thread, last.time.saturating_sub(least))?
                    .unwrap_or(span.start);
                let site = Site::in_stack(&lines, &own_code)
                    .filter(|_| last.time.saturating_sub(since) >= least);
                silent.extend(site.map(|site| Silent { kind: wait.kind, site, since }));
            }
        }
        if 2 * silent.len() >= threads.len() {
            let name = if threads.len() == 1 { threads[0].name.to_string() } else { name };
            let (link, oldest) = (
                stopped_link(name, threads.len(), &silent, last.time),
                threads.iter().map(|it| it.id).min(),
            );
            links.extend(link.map(|(since, link)| (since, oldest, link)));
        }
    }
    // Of pools that stopped together, the older is likelier to have given the other its work.
    let first = links.iter().map(|it| it.0).min().unwrap_or(0);
    links.sort_by_key(|it| (Reverse(it.0.saturating_sub(first) / TOGETHER_NS), it.1));
    if links.len() > MOST_LINKS {
        links.drain(1..=links.len() - MOST_LINKS);
    }
    Ok(links.into_iter().map(|it| it.2).collect())
}

fn stopped_link(
    name: String,
    threads: usize,
    silent: &[Silent],
    now: i64,
) -> Option<(i64, ChainLink)> {
    let by_site = silent.iter().into_group_map_by(|it| (&it.site.method, it.site.line));
    let (_, most) = by_site.into_iter().max_by_key(|(site, alike)| (alike.len(), *site))?;
    let (first, since) = (most[0], silent.iter().map(|it| it.since).max()?);
    let who = match (silent.len(), threads) {
        (_, 1) => format!("The thread {name} has"),
        (stopped, all) if stopped == all => format!("All {all} {name} threads have"),
        (stopped, all) => format!("{stopped} of {all} {name} threads have"),
    };
    let (time, doing) =
        (units::duration(now.saturating_sub(since)), doing(Limit::Wait, Some(first.kind)));
    let summary =
        format!("{who} been {} for {time}, in {}.", gerund(doing), first.site.described());
    let drilldown = Drilldown {
        filters: vec![Filter::Thread(ThreadPattern::Glob(name.clone()))],
        ..Drilldown::to(&threads::THREAD_DUMPS)
    };
    let (site, share) =
        (Some(first.site.clone()), Some(units::share(silent.len() as i64, threads as i64)));
    Some((
        since,
        ChainLink {
            threads: Some(name),
            site,
            share,
            drilldown: Some(drilldown),
            ..ChainLink::new(Limit::Hang, "hang", summary)
        },
    ))
}

/// When a thread of the last dump last started, had an event, or was elsewhere in an earlier dump.
/// The search ends at any time after `recent`.
fn last_seen(
    query: Query,
    all: &[Arc<Dump>],
    thread: &DumpedThread,
    recent: i64,
) -> Result<Option<i64>> {
    let Some((last, earlier)) = all.split_last() else { return Ok(None) };
    let key = ThreadKey::of_java_thread(last.jvm, thread.id as i64);
    let (started, mut event) = (Lifetimes::of(query)?.of_thread(key).start, None);
    let is_its = |cell| {
        ThreadId::from_cell(cell).is_some_and(|id| query.recording.symbols.thread(id).key == key)
    };
    // The native sampler also sees a thread that does nothing.
    for name in WITNESSES
        .into_iter()
        .chain([event::JAVA_MONITOR_ENTER])
        .filter(|&it| it != event::NATIVE_METHOD_SAMPLE)
    {
        event = event.max(
            sightings(query, name)?
                .iter()
                .filter(|it| is_its(it.thread))
                .map(|it| it.span.end)
                .max(),
        );
        if event > Some(recent) {
            return Ok(event);
        }
    }
    let has_stayed = |dump: &Dump| {
        dump.threads.iter().any(|it| it.id == thread.id && it.frames == thread.frames)
    };
    let elsewhere = earlier
        .iter()
        .rfind(|dump| dump.jvm == last.jvm && !has_stayed(dump))
        .map(|dump| dump.time);
    // Without events, only an earlier dump shows that it has been there for a while.
    let has_events = query.recording.event_types().any(|ty| ty.count > 0 && ty.has_stack());
    let first_there =
        earlier.iter().rev().take_while(|it| has_stayed(it)).last().map_or(last.time, |it| it.time);
    let known = event.into_iter().chain(elsewhere).chain((started > i64::MIN).then_some(started));
    Ok(known.chain((!has_events).then_some(first_there)).max())
}
