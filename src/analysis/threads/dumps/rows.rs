//! The views of thread dumps.

use itertools::Itertools;

use super::classes::awaits_unknown_initialiser;
use super::read::{ThreadInDump, dumps, of_whole_dumps, sightings, thread_test};
use super::stuck::{StuckKind, deadlocks, stuck};
use super::thread::{DumpFrame, DumpedThread};
use crate::Result;
use crate::analysis::table::stacks::heaviest_first;
use crate::analysis::table::{TreeRow, key};
use crate::jvm::Settings;
use crate::jvm::advice::Jdk;
use crate::model::{Unit, event, units};
use crate::query::{Cell, Column, Filter, Query, Table};
use crate::store::pool_of;

fn plain(key: &str, title: &str) -> Column {
    Column::figure(key, title, Unit::Plain)
}

fn name(query: Query, thread: &DumpedThread) -> Cell {
    if query.is_matched { pool_of(&thread.name).into() } else { Cell::Text(thread.name.clone()) }
}

/// Lines and the numbers of lambdas move between versions.
fn method(query: Query, frame: &DumpFrame) -> String {
    let stem = frame.method.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered = query.is_matched && stem.contains("lambda$") && stem.ends_with('$');
    if is_numbered { format!("{stem}*") } else { frame.method.to_string() }
}

fn site(query: Query, thread: &DumpedThread) -> Cell {
    thread.site().map(|frame| method(query, frame)).into()
}

fn stack(query: Query, thread: &DumpedThread) -> Cell {
    let text = |frame: &DumpFrame| match frame.line.filter(|_| !query.is_matched) {
        Some(line) => format!("{}:{line}", frame.method).into(),
        None => method(query, frame).into(),
    };
    Cell::List(thread.frames.iter().map(text).collect())
}

fn wanted(thread: &DumpedThread) -> Cell {
    thread.wants.as_ref().map(|lock| Cell::Text(lock.class.clone())).into()
}

fn blocker(query: Query, dumped: &ThreadInDump) -> Cell {
    dumped.blocker().map(|it| name(query, it.thread())).into()
}

/// The latest appearance of each thread that a row of any of these views stands for.
pub fn behind(query: Query, row: &TreeRow, is_compared: bool) -> Result<Vec<ThreadInDump>> {
    let (query, is_selected) = (Query { is_matched: is_compared, ..query }, thread_test(query)?);
    let is_in_row = |dumped: &ThreadInDump| {
        let thread = dumped.thread();
        row.cell(key::thread).is_none_or(|cell| *cell == name(query, thread))
            && row.cell(key::state).is_none_or(|cell| *cell == Cell::Text(thread.state.clone()))
            && row.cell(key::stack).is_some_and(|cell| {
                matches!(cell, Cell::List(frames) if frames.len() == thread.frames.len())
                    && *cell == stack(query, thread)
            })
            && is_selected(thread)
    };
    let dumps = dumps(query)?;
    let found = dumps.iter().rev().flat_map(sightings).filter(is_in_row);
    Ok(found.unique_by(|it| (it.dump.jvm, it.thread().id)).collect())
}

pub fn by_stack(query: Query) -> Result<Table> {
    let (dumps, is_selected) = (dumps(query)?, thread_test(query)?);
    let threads = dumps.iter().flat_map(|dump| dump.threads.iter().map(|it| (dump.jvm, it)));
    let groups = (threads.filter(|(_, thread)| is_selected(thread)))
        .into_group_map_by(|&(_, thread)| (&thread.frames, &thread.state));
    let rows = groups.into_values().map(|group| {
        let threads = group.iter().unique_by(|(jvm, thread)| (jvm, thread.id)).collect_vec();
        let first = threads[0].1;
        let names = match threads[..] {
            [_] => vec![name(query, first)],
            _ => {
                let pools = heaviest_first(threads.iter().map(|(_, it)| (pool_of(&it.name), 1)));
                pools.into_iter().map(|(pool, _)| pool.into()).collect()
            }
        };
        let held = group.iter().flat_map(|(_, it)| &it.holds).map(|lock| lock.class.clone());
        vec![
            site(query, first),
            Cell::Text(first.state.clone()),
            Cell::Integer(group.len() as i64),
            Cell::Integer(threads.len() as i64),
            Cell::List(names),
            wanted(first),
            Cell::List(held.sorted().dedup().map(Cell::Text).collect()),
            stack(query, first),
            (group.len() as f64).into(),
        ]
    });
    let columns = vec![
        Column::key("method", "Site"),
        Column::key("state", "State"),
        Column::amount("count", "Times seen", Unit::Plain).with_bar(),
        plain("threads", "Threads"),
        plain("names", "Names"),
        plain("lock", "Wants"),
        plain("holds", "Holds"),
        Column::key("stack", "Stack"),
        Column::squares("count"),
    ];
    let mut table = Table::new(columns, rows.collect());
    table.sort_heaviest_first(2);
    explained(query, table, "No selected thread is in the dumps.")
}

pub fn stuck_table(query: Query) -> Result<Table> {
    let rows = stuck(query)?.into_iter().map(|stuck| {
        let thread = stuck.last.thread();
        vec![
            name(query, thread),
            site(query, thread),
            stuck.stuck_kind.name().into(),
            stuck.duration().into(),
            Cell::Integer(stuck.dumps as i64),
            stuck.first_seen.into(),
            wanted(thread),
            blocker(query, &stuck.last),
            stack(query, thread),
        ]
    });
    let columns = vec![
        Column::key("thread", "Thread"),
        Column::key("method", "Site"),
        plain("kind", "Kind"),
        Column::figure("stuck_ns", "For at least", Unit::Nanoseconds).with_bar(),
        plain("dumps", "Dumps"),
        Column::figure("first_seen", "First seen", Unit::Instant),
        plain("lock", "Wants"),
        plain("waiting_for", "Held by"),
        plain("stack", "Stack"),
    ];
    let mut table = Table::new(columns, rows.collect());
    table.notes.push(
        "Stuck means the same stack in successive dumps, with next to no CPU time in between, or \
         else spinning. Threads that wait for work are left out."
            .to_owned(),
    );
    if dumps(query)?.iter().flat_map(|dump| &dump.threads).any(|it| it.cpu_ns.is_none()) {
        let unsure = "These dumps lack CPU times, so a thread may have moved and come back.";
        table.notes.push(unsure.to_owned());
    }
    explained(query, table, "No thread is stuck.")
}

pub fn deadlock_table(query: Query) -> Result<Table> {
    let deadlocks = deadlocks(query)?;
    let rows = (1..).zip(&deadlocks).flat_map(|(number, deadlock)| {
        deadlock.cycle.iter().map(move |dumped| {
            let thread = dumped.thread();
            vec![
                name(query, thread),
                blocker(query, dumped),
                wanted(thread),
                site(query, thread),
                Cell::Integer(number),
                deadlock.first_seen.into(),
                Cell::Integer(deadlock.dumps as i64),
                stack(query, thread),
            ]
        })
    });
    let columns = vec![
        Column::key("thread", "Thread"),
        plain("waiting_for", "Waits for"),
        Column::key("lock", "Which holds"),
        Column::key("method", "Site"),
        plain("deadlock", "Deadlock"),
        Column::figure("first_seen", "First seen", Unit::Instant),
        plain("dumps", "Dumps"),
        plain("stack", "Stack"),
    ];
    let stuck = stuck(query)?;
    let initialisers = stuck.iter().filter(|it| awaits_unknown_initialiser(it.last.thread()));
    let nothing = match initialisers.count() {
        0 | 1 => "No deadlock shows in the dumps.",
        _ => {
            "Class initialisers are stuck waiting for classes, so they are likely deadlocked. These \
             dumps do not say for which classes. See stuck-threads."
        }
    };
    explained(query, Table::new(columns, rows.collect()), nothing)
}

/// Says what the dumps could see. `nothing` is for a table that they leave empty.
fn explained(query: Query, mut table: Table, nothing: &str) -> Result<Table> {
    let dumps = dumps(query)?;
    let count = dumps.len() as i64;
    if count == 0 {
        let times = of_whole_dumps(query);
        return table.explained(query.with(&times), &[event::THREAD_DUMP]);
    }
    table.notes.splice(..0, table.rows.is_empty().then(|| nothing.to_owned()));
    let has_mounted = dumps.iter().flat_map(|dump| &dump.threads).any(|it| it.carrier.is_some());
    let unseen = match has_mounted {
        true => "Dumps show a virtual thread only while it is mounted.",
        false => "They show no virtual threads.",
    };
    table.notes.push(format!("This is from {}. {unseen}", units::counted(count, "thread dump")));
    let settings = Settings::of(query)?;
    if settings.values(event::THREAD_DUMP, "period").iter().any(|period| period.ends_with("Chunk"))
    {
        let remedy = Jdk::of(query)?.remedy_for(&[event::THREAD_DUMP]);
        table.notes.extend(remedy.for_purpose("They were taken once a chunk. For more"));
    }
    Ok(table)
}

/// The threads whose wait for a lock never ended, and so left no event.
pub fn still_blocked(query: Query) -> Result<Vec<super::stuck::Stuck>> {
    // The range may fall between two dumps, while the thread is blocked in both.
    let always = query.selection.timeless(|filter| !matches!(filter, Filter::During(_)));
    let query = query.with(&always);
    let last_dumps = dumps(query)?.iter().map(|it| (it.jvm, it.time)).into_grouping_map().max();
    let mut blocked = stuck(query)?;
    blocked.retain(|it| {
        it.stuck_kind <= StuckKind::Blocked
            && last_dumps.get(&it.last.dump.jvm) == Some(&it.last.dump.time)
    });
    Ok(blocked)
}

/// A note on them, for the views of locks.
pub fn unseen_by_lock_events(query: Query) -> Result<Option<String>> {
    let blocked = still_blocked(query)?;
    let note = |first: &super::stuck::Stuck| {
        let view = first.stuck_kind.view();
        format!(
            "Thread dumps show {} still blocked at the end, such as '{}'. A wait is recorded \
             only when it ends, so see the view '{view}'.",
            units::counted(blocked.len() as i64, "thread"),
            first.last.thread().name
        )
    };
    Ok(blocked.first().map(note))
}
