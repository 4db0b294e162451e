//! Finds threads that have stopped for good. A wait is recorded when it ends, so only a thread dump
//! shows them.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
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
use crate::analysis::threads::workload::Workload;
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
pub(super) fn chain(query: Query, workload: &Workload) -> Result<Vec<ChainLink>> {
    match dumps::deadlocks(query)?.first() {
        Some(deadlock) => cycle(query, deadlock),
        None => stopped_pools(query, workload),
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
    thread: u64,
    kind: WaitKind,
    site: Site,
    since: i64,
}

/// Those that stopped last come first, since they wait for the ones that stopped before them.
fn stopped_pools(query: Query, workload: &Workload) -> Result<Vec<ChainLink>> {
    let (all, is_selected) = (dumps::dumps(query)?, dumps::thread_test(query)?);
    let Some((last, earlier)) = all.split_last() else { return Ok(Vec::new()) };
    let (mut history, mut links) = (History::of(query, last, earlier)?, Vec::new());
    let is_any_busy = workload.pools.iter().any(|pool| pool.threads_in(pool.work_time()) >= 0.5);
    let pools =
        last.threads.iter().filter(|it| is_selected(it)).into_group_map_by(|it| pool_of(&it.name));
    for (name, threads) in pools {
        query.task.check()?;
        let mut silent = Vec::new();
        for alike in threads.iter().copied().into_group_map_by(|it| &it.frames).into_values() {
            silent.extend(silent_among(query, &alike, &mut history)?);
        }
        // One thread may well wait for a long job that is still running.
        let is_patient =
            is_any_busy && matches!(&silent[..], [only] if only.kind != WaitKind::Lock);
        if 2 * silent.len() >= threads.len() && !is_patient {
            silent.sort_by_key(|it| it.thread);
            let name = if threads.len() == 1 { threads[0].name.to_string() } else { name };
            let link = stopped_link(name, threads.len(), &silent, last.time);
            links.extend(link.map(|(since, link)| (since, silent[0].thread, link)));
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

/// The threads have the same stack.
fn silent_among(
    query: Query,
    alike: &[&DumpedThread],
    history: &mut History,
) -> Result<Vec<Silent>> {
    let (lines, own_code) = (lines(alike[0]), OwnCode::of(query)?);
    let methods = lines.iter().map(|it| &*it.0).collect_vec();
    let activity =
        alike[0].wants.as_ref().map(|_| Activity::Lock).or_else(|| wait::activity(&methods));
    let (Some(activity), Some(site)) = (activity, Site::in_stack(&lines, &own_code)) else {
        return Ok(Vec::new());
    };
    let wait = Wait::new(&methods, activity, &own_code);
    // A sleep or a file call ends by itself, and native samples account for sockets.
    let ends =
        matches!(wait.kind, WaitKind::Sleep | WaitKind::File | WaitKind::Send | WaitKind::Read);
    if ends || wait.own.is_empty() || idle::is_idle_in_dump(query, &wait, alike.len()) {
        return Ok(Vec::new());
    }
    let mut silent = Vec::new();
    for thread in alike {
        let since = history.silent_since(thread)?;
        silent.extend(since.map(|since| Silent {
            thread: thread.id,
            kind: wait.kind,
            site: site.clone(),
            since,
        }));
    }
    Ok(silent)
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

/// What is known of the threads of the last dump from before it.
struct History<'a> {
    query: Query<'a>,
    last: &'a Dump,
    /// The time of each earlier dump, with the stacks of its threads by their ids.
    earlier: Vec<(i64, HashMap<u64, &'a DumpedThread>)>,
    lifetimes: Arc<Lifetimes>,
    /// Event types are read one by one, since the first mostly shows that a thread is alive.
    unread: Vec<&'static str>,
    last_events: HashMap<ThreadKey, i64>,
}

impl<'a> History<'a> {
    fn of(query: Query<'a>, last: &'a Dump, earlier: &'a [Arc<Dump>]) -> Result<Self> {
        let earlier = earlier.iter().filter(|dump| dump.jvm == last.jvm);
        let earlier = earlier
            .map(|dump| (dump.time, dump.threads.iter().map(|it| (it.id, it)).collect()))
            .collect();
        // The native sampler also sees a thread that does nothing.
        let types = WITNESSES.into_iter().filter(|&it| it != event::NATIVE_METHOD_SAMPLE);
        let unread = types.chain([event::JAVA_MONITOR_ENTER]).rev().collect();
        Ok(Self {
            query,
            last,
            earlier,
            lifetimes: Lifetimes::of(query)?,
            unread,
            last_events: HashMap::default(),
        })
    }

    /// When a thread last started, had an event or was elsewhere in a dump, unless that was lately.
    fn silent_since(&mut self, thread: &DumpedThread) -> Result<Option<i64>> {
        let (recording, span) = (self.query.recording, self.query.span());
        let least = (span.length() / 4).clamp(*SILENCE_NS.start(), *SILENCE_NS.end());
        let (key, lately) = (
            ThreadKey::of_java_thread(self.last.jvm, thread.id as i64),
            self.last.time.saturating_sub(least),
        );
        let stays = self
            .earlier
            .iter()
            .rev()
            .take_while(|(_, threads)| {
                threads.get(&thread.id).is_some_and(|it| it.frames == thread.frames)
            })
            .count();
        let (elsewhere, there) = self.earlier.split_at(self.earlier.len() - stays);
        // Without events, only an earlier dump shows that it has been there for a while.
        let seen = match recording.event_types().any(|ty| ty.count > 0 && ty.has_stack()) {
            true => elsewhere.last().map_or(span.start, |it| it.0),
            false => there.first().map_or(self.last.time, |it| it.0),
        };
        let seen = seen.max(self.lifetimes.of_thread(key).start);
        loop {
            let since = self.last_events.get(&key).map_or(seen, |&end| end.max(seen));
            if since > lately {
                return Ok(None);
            }
            let Some(event_type) = self.unread.pop() else { return Ok(Some(since)) };
            for sighting in sightings(self.query, event_type)?.iter() {
                let Some(id) = ThreadId::from_cell(sighting.thread) else { continue };
                let end =
                    self.last_events.entry(recording.symbols.thread(id).key).or_insert(i64::MIN);
                *end = sighting.span.end.max(*end);
            }
        }
    }
}
