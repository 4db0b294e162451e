//! Rules about what holds threads up: locks, I/O and pinning.

use itertools::Itertools;

use super::rule::Needs::{Enabled, Present};
use super::rule::{
    FINE, MILLISECOND, Rule, RuleResult, SECOND, advising, blaming, finding, found, grade, info_if,
    warn_if,
};
use crate::analysis::diagnosis::evidence::{Evidence, EvidenceRow, most, name, too_few_readings};
use crate::analysis::diagnosis::other_side::has_too_many_waits;
use crate::analysis::diagnosis::top_lists::{lock_name, program_locks};
use crate::analysis::diagnosis::{Drilldown, Finding, Limit, Severity, Site, diagnosis};
use crate::analysis::locks::holders;
use crate::analysis::table::{key, stacks};
use crate::analysis::threads::dumps::StuckKind;
use crate::analysis::threads::workload::Workload;
use crate::analysis::threads::{dumps, time_of};
use crate::analysis::{io, locks, threads};
use crate::jvm::advice::Jdk;
use crate::model::units::{counted, duration, percent};
use crate::model::{Activity, event, units};
use crate::query::{Cell, Query};
use crate::{Error, Result};

const DUMPS: &[&str] = &[event::THREAD_DUMP];

const MOST_OF_A_KIND: usize = 3;

pub const HANGS: &[Rule] = &[
    Rule {
        name: "deadlock",
        title: "Deadlocks",
        needs: &[Present(DUMPS)],
        advice: "",
        check: deadlock,
    },
    Rule {
        name: "hang",
        title: "Pools that have stopped",
        needs: &[Present(DUMPS)],
        advice: "See what would end the last of these waits. A task must not wait for another in its own pool, and a borrowed object must be given back on every path.",
        check: hang,
    },
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "held-up",
        title: "Work that is held up",
        needs: &[Enabled(&[
            event::THREAD_PARK,
            event::JAVA_MONITOR_WAIT,
            event::PROFILER_WALL_CLOCK_SAMPLE,
        ])],
        advice: "",
        check: held_up,
    },
    Rule {
        name: "stuck-threads",
        title: "Stuck threads",
        needs: &[Present(DUMPS)],
        advice: "Look at the stack, and at what the lock's holder is doing.",
        check: stuck,
    },
    Rule {
        name: "lock-contention",
        title: "Lock contention",
        needs: &[Enabled(&[event::JAVA_MONITOR_ENTER, event::THREAD_PARK])],
        advice: "Move slow work out of the lock, split the lock, or use a concurrent structure.",
        check: contention,
    },
    Rule {
        name: "slow-io",
        title: "Slow I/O",
        needs: &[Enabled(&[
            event::SOCKET_READ,
            event::SOCKET_WRITE,
            event::FILE_READ,
            event::FILE_WRITE,
        ])],
        advice: "See what the peer or the disk is slow at. Batch or cache the calls, or overlap them.",
        check: slow_io,
    },
    Rule {
        name: "pinned-threads",
        title: "Pinned virtual threads",
        needs: &[Enabled(&[event::VIRTUAL_THREAD_PINNED])],
        advice: "Do not block under native code or, before JDK 24, inside synchronized.",
        check: pinned,
    },
];

fn deadlock(query: Query) -> RuleResult {
    if dumps::dumps(query)?.is_empty() {
        return Err(too_few_readings());
    }
    let (evidence, diagnosis) = (Evidence::of(query, &threads::DEADLOCKS)?, diagnosis(query)?);
    let cycles = evidence.rows().chunk_by(|row| row.integer(key::deadlock));
    let findings = cycles.into_iter().take(MOST_OF_A_KIND).filter_map(|(_, cycle)| {
        let cycle = cycle.collect_vec();
        let threads = cycle.iter().map(|row| row.text(key::thread)).join(" and ");
        let explanation = format!(
            "{} wait for each other's locks{}, in {}.",
            counted(cycle.len() as i64, "thread"),
            cycle[0].in_site(),
            counted(cycle[0].integer(key::dumps), "thread dump")
        );
        let advice = match cycle.iter().any(|row| row.text(key::lock).starts_with("initialisation of")) {
            true => "Break the cycle between these static initialisers, or run them on one thread first.",
            false => "Take these locks in the same order everywhere, or use tryLock with a timeout.",
        };
        let title = format!("Deadlock between {threads}");
        let found = finding(warn_if(true), title, explanation, cycle[0].drilldown())?;
let first = diagnosis.chain.iter().find(|link| link.threads == Some(cycle[0].text(key::thread)));
Some(Finding { advice: advice.to_owned(), site: first.and_then(|it| it.site.clone()), ..found })
    });
    Ok(findings.collect())
}

fn hang(query: Query) -> RuleResult {
    let diagnosis = diagnosis(query)?;
    let Some(cause) = diagnosis.chain.last().filter(|it| it.limit == Limit::Hang) else {
        return FINE;
    };
    let drilldown = cause.drilldown.clone().unwrap_or_default();
    blaming(
        found(
            warn_if(true),
            format!("Threads hang{}", Site::place(&cause.site)),
            diagnosis.chain.iter().map(|it| &it.summary).join(" "),
            drilldown,
        ),
        cause.site.clone(),
        None,
    )
}

/// The verdict, where it is a wait.
fn held_up(query: Query) -> RuleResult {
    let diagnosis = diagnosis(query)?;
    let (verdict, last) = (&diagnosis.chain[0], &diagnosis.chain[diagnosis.chain.len() - 1]);
    let advice = match verdict.limit {
        Limit::Lock => {
            "Move slow work out of the lock, split the lock, or use a concurrent structure."
        }
        Limit::Wait if diagnosis.chain.len() > 1 => {
            "Shorten the last step of this chain, or take it out of what the others wait for. More permits or threads help only if that step has room to run."
        }
        Limit::Wait => "No busy thread of this JVM explains the wait. See what should end it.",
        Limit::Sleep => "Sleep less, or schedule the next attempt without holding a thread.",
        Limit::Io => {
            "Batch or cache the calls, overlap them, or see what the peer or the disk is slow at."
        }
        _ => {
            return found(
                None,
                "",
                "No pool is held up by a lock, a wait, a sleep or I/O.".to_owned(),
                Drilldown::default(),
            );
        }
    };
    let behind = (diagnosis.chain.len() > 1
        && Site::place(&last.site) != Site::place(&verdict.site))
    .then(|| Site::place(&last.site).replacen(" in ", ", behind ", 1));
    let title = format!(
        "Threads {}{}{}",
        verdict.doing,
        Site::place(&verdict.site),
        behind.unwrap_or_default()
    );
    // The diagnosis stands beside this finding, so only its end is repeated.
    let share = verdict.share.zip(verdict.threads.as_ref()).filter(|_| diagnosis.chain.len() > 1);
    let share = share
        .map(|(share, pool)| format!("It takes {} of the busy time of {pool}.", percent(share)));
    let found = found(
        warn_if(true),
        title,
        share.iter().chain([&last.summary]).join(" "),
        verdict.drilldown.clone().unwrap_or_default(),
    );
    advising(blaming(found, verdict.site.clone(), None), Some(advice.to_owned()))
}

fn stuck(query: Query) -> RuleResult {
    if dumps::dumps(query)?.len() < 2 {
        let remedy = Jdk::of(query)?.remedy_for(DUMPS);
        return Err(Error::NoEvidence(format!("It takes two thread dumps. {remedy}")));
    }
    let evidence = Evidence::of(query, &threads::STUCK_THREADS)?;
    // A thread that stays in a read or on a condition is mostly a listener with nothing to hear.
    let findings = [StuckKind::Blocked, StuckKind::Spinning].into_iter().filter_map(|stuck_kind| {
        let rows = evidence.rows().filter(|row| row.is(key::kind, stuck_kind.name())).collect_vec();
        let longest = most(rows.iter().copied(), key::stuck_ns)?;
        let severity = match stuck_kind {
            StuckKind::Blocked => grade(longest.integer(key::stuck_ns), [SECOND, 2 * SECOND]),
            _ => info_if(longest.integer(key::stuck_ns) >= 10 * SECOND),
        };
        let explanation = format!(
            "{} stayed in one place from dump to dump, {} for at least {}.",
            counted(rows.len() as i64, "thread"),
            longest.text(key::thread),
            longest.time(key::stuck_ns)
        );
        let title = format!("A thread stays {}{}", stuck_kind.name(), longest.in_site());
        finding(severity, title, explanation, longest.drilldown())
    });
    Ok(findings.collect())
}

/// A wait's share of the busy time, unless it is too little of the elapsed time to matter.
fn weigher(query: Query) -> Result<impl Fn(EvidenceRow) -> f64> {
    let (busy, least) = (time_of(Workload::of(query)?.work()), query.elapsed() / 20);
    Ok(move |row: EvidenceRow| match row.integer(key::total_ns) {
        time if time < least.max(100 * MILLISECOND) => 0.0,
        time => units::share(time, busy.max(time)),
    })
}

fn contention(query: Query) -> RuleResult {
    let (evidence, weigh) = (Evidence::of(query, &locks::LOCKS)?, weigher(query)?);
    let mut findings = Vec::new();
    // Wall-clock samples name no lock, and count no waits.
    let rows =
        program_locks(query, &evidence)?.into_iter().filter(|row| !row.is(key::kind, "sampled"));
    for row in rows.take(MOST_OF_A_KIND) {
        let Some(severity) = grade(weigh(row), [0.03, 0.1]) else { break };
        let explanation = format!(
            "{} blocked for {} in {}, {} of the busy time. The longest took {}.{}",
            counted(row.integer(key::threads), "thread"),
            row.time(key::total_ns),
            counted(row.integer(key::count), "wait"),
            percent(weigh(row)),
            row.time(key::max_ns),
            holder(query, row)?.unwrap_or_default()
        );
        let title = format!("Threads queue for {}", lock_name(row));
        let events =
            row.drilldown().row.filter(|_| findings.is_empty() || severity == Severity::Warning);
        let site = events.map(|it| Site::of_events(query, &it)).transpose()?.flatten();
        let title = if row.in_site().is_empty() { title + &Site::place(&site) } else { title };
        findings.extend(
            finding(Some(severity), title, explanation, row.drilldown())
                .map(|it| Finding { site, ..it }),
        );
    }
    Ok(findings)
}

fn holder(query: Query, lock: EvidenceRow) -> Result<Option<String>> {
    if has_too_many_waits(query) || !lock.is(key::kind, "monitor") {
        return Ok(None);
    }
    let holders = holders::infer(query)?;
    let main = holders.holdings.iter().find(|it| it.class == *lock.cell(key::lock));
    Ok(main.filter(|it| it.activity != Activity::Unaccounted).and_then(|it| {
        let own = it.stack.iter().skip_while(|frame| Some(*frame) != stacks::own_frame(&it.stack));
        let path = own.take(3).map(|frame| name(&Cell::Method(frame.0.clone())));
        let (time, doing) = (duration(it.blocked.total), it.activity.doing().to_lowercase());
        let path = Some(path.format(" from ").to_string()).filter(|path| !path.is_empty())?;
        Some(format!(" For {time} of that time, its holder was {doing} in {path}."))
    }))
}

fn slow_io(query: Query) -> RuleResult {
    let (evidence, weigh) = (Evidence::of(query, &io::IO_BY_SITE)?, weigher(query)?);
    let findings = evidence.rows().filter(|it| !it.is_in_recorder()).filter_map(|row| {
        // Many quick calls are just the program's work, and so is a long poll.
        let is_slow = row.integer(key::p99_ns) >= 100 * MILLISECOND;
        let is_poll = row.is(key::operation, "socket read") && row.integer(key::p50_ns) >= SECOND;
        let share = weigh(row);
        let severity =
            if is_slow && !is_poll { grade(share, [0.1, 0.25]) } else { info_if(share >= 0.25) };
        let explanation = format!(
            "{} took {}, {} of the busy time. The median is {}, and the longest {}.",
            counted(row.integer(key::count), "call"),
            row.time(key::total_ns),
            percent(share),
            row.time(key::p50_ns),
            row.time(key::max_ns)
        );
        let title = format!("Threads wait for {}s{}", row.text(key::operation), row.in_site());
        finding(severity, title, explanation, row.drilldown())
    });
    Ok(findings.take(MOST_OF_A_KIND).collect())
}

fn pinned(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &threads::PINNED_THREADS)?;
    let Some(worst) = evidence.most(key::total_ns) else { return FINE };
    let time = evidence.total(key::total_ns);
    let explanation = format!(
        "Carriers were blocked for {} in {}, of which {} was here. The longest took {}.",
        duration(time),
        counted(evidence.total(key::count), "wait"),
        worst.time(key::total_ns),
        worst.time(key::max_ns)
    );
    let severity = grade(units::share(time, query.elapsed()), [0.01, 0.1]);
    found(
        severity,
        format!("Virtual threads are pinned{}", worst.in_site()),
        explanation,
        worst.drilldown(),
    )
}
