//! The first few rows of the views that most often hold the cause.

use std::cmp::Reverse;

use itertools::Itertools;

use super::allocation;
use super::drilldown::Drilldown;
use super::evidence::{Evidence, EvidenceRow, total};
use crate::Result;
use crate::analysis::table::{ColumnKey, key};
use crate::analysis::{gc, io, locks, memory, threads};
use crate::jvm::recorder;
use crate::model::{Unit, units};
use crate::query::{Absence, Aggregate, By, Cell, Dimension, Grouping, Query};
use crate::store::simple_name;

const MOST_ITEMS: usize = 5;
/// What a list leaves out is mentioned from this share on.
const TELLING_SHARE: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub struct TopItem {
    pub name: String,
    /// Of all the rows that the top list picks from.
    pub share: f64,
    pub figure: String,
    pub drilldown: Drilldown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TopList {
    pub title: &'static str,
    pub items: Vec<TopItem>,
    /// Why there are none, in a few words.
    pub note: String,
}

pub const TOP_LISTS: &[fn(Query) -> Result<TopList>] =
    &[methods, allocation_sites, locks, io, pauses, leak_candidates];

/// The `rows` with the most in the column `key`.
fn top_list<'a>(
    title: &'static str,
    (evidence, rows): (&Evidence, impl IntoIterator<Item = EvidenceRow<'a>>),
    key: ColumnKey,
    name: impl Fn(EvidenceRow) -> String,
    figure: impl Fn(i64) -> String,
) -> TopList {
    let rows = rows.into_iter().filter(|row| row.integer(key) > 0).collect_vec();
    let whole = total(rows.iter().copied(), key);
    let heaviest = rows.into_iter().sorted_by_key(|row| Reverse(row.integer(key)));
    let items = heaviest.take(MOST_ITEMS).map(|row| TopItem {
        name: name(row),
        share: units::share(row.integer(key), whole),
        figure: figure(row.integer(key)),
        drilldown: row.drilldown(),
    });
    let items = items.collect_vec();
    let note = match &evidence.sheet.absence {
        _ if !items.is_empty() => "",
        Some(Absence::NotRecorded { .. }) => "Not recorded.",
        Some(Absence::NeverHappened) => "None were caught.",
        _ => "None in the selection.",
    };
    TopList { title, items, note: note.to_owned() }
}

fn methods(query: Query) -> Result<TopList> {
    let evidence = Evidence::of_methods(query)?;
    let name = |row: EvidenceRow| match row.cell(key::method) {
        Cell::Method(method) => format!("{}{}", method.short_name(), method.signature()),
        _ => row.text(key::method),
    };
    let figure = |weight| evidence.drilldown.source.iter().map(|it| it.describe(weight)).collect();
    Ok(top_list("Hot methods", (&evidence, evidence.rows()), ColumnKey::SELF, name, figure))
}

fn allocation_sites(query: Query) -> Result<TopList> {
    let evidence = allocation::by_site(query)?;
    let figure = |size| units::integer(size, Unit::Bytes);
    let all_bytes = evidence.total(key::bytes);
    let (ranked, unranked): (Vec<_>, _) =
        evidence.rows().partition(|row| allocation::is_well_sampled(row, all_bytes));
    let name = |row: EvidenceRow| row.text(key::method);
    let mut list = top_list("Allocation sites", (&evidence, ranked), key::bytes, name, figure);
    let unranked = total(unranked, key::bytes);
    let share = units::share(unranked, all_bytes);
    list.items.iter_mut().for_each(|item| item.share *= 1.0 - share);
    if share >= TELLING_SHARE {
        let (name, drilldown) =
            ("Sites with too few samples".to_owned(), evidence.drilldown.clone());
        list.items.truncate(MOST_ITEMS - 1);
        list.items.push(TopItem { name, share, figure: figure(unranked), drilldown });
        list.note.clear();
    }
    Ok(list)
}

/// The rows of `locks`, without Flight Recorder's own.
pub(super) fn program_locks<'a>(
    query: Query,
    evidence: &'a Evidence,
) -> Result<Vec<EvidenceRow<'a>>> {
    let own = Grouping::of([recorder::lock_waits()]).by("", "", By::Dimension(Dimension::Lock));
    let own = own.with("", "", Aggregate::Time).run(query)?.rows;
    let is_recorders = |row: &EvidenceRow| {
        let time =
            own.iter().find(|it| it[0] == *row.cell(key::lock)).and_then(|it| it[1].as_integer());
        time.is_some_and(|time| time > row.integer(key::total_ns) / 2) || row.is_in_recorder()
    };
    Ok(evidence.rows().filter(|row| !is_recorders(row)).collect())
}

/// Of a row of the view `locks`.
pub(super) fn lock_name(row: EvidenceRow) -> String {
    match row.cell(key::lock) {
        Cell::Null => format!("A lock{}", row.in_site()),
        _ => format!("{}{}", simple_name(&row.text(key::lock)), row.in_site()),
    }
}

fn locks(query: Query) -> Result<TopList> {
    let evidence = Evidence::of(query, &locks::LOCKS)?;
    let mut top_list = top_list(
        "Contended locks",
        (&evidence, program_locks(query, &evidence)?),
        key::total_ns,
        lock_name,
        units::duration,
    );
    // A deadlock never ends, so no lock event has it.
    let deadlocks = Evidence::of(query, &threads::DEADLOCKS)?;
    let cycles =
        deadlocks.rows().dedup_by_with_count(|a, b| a.cell(key::deadlock) == b.cell(key::deadlock));
    let cycles = cycles.map(|(threads, first)| TopItem {
        name: format!("Deadlock{}", first.in_site()),
        share: units::share(threads as i64, deadlocks.rows().count() as i64),
        figure: units::counted(threads as i64, "thread"),
        drilldown: first.drilldown(),
    });
    top_list.items = cycles.chain(top_list.items).take(MOST_ITEMS).collect();
    if !top_list.items.is_empty() {
        top_list.note.clear();
    }
    Ok(top_list)
}

fn io(query: Query) -> Result<TopList> {
    let evidence = Evidence::of(query, &io::IO_BY_SITE)?;
    let name =
        |row: EvidenceRow| format!("{} ({})", row.text(key::method), row.text(key::operation));
    Ok(top_list("Slowest I/O", (&evidence, evidence.rows()), key::total_ns, name, units::duration))
}

fn pauses(query: Query) -> Result<TopList> {
    let evidence = Evidence::of(query, &gc::GC)?;
    let name = |row: EvidenceRow| format!("GC {}: {}", row.integer(key::id), row.text(key::cause));
    // A concurrent cycle has several pauses, whose sum is no pause that anything felt.
    Ok(top_list(
        "Longest pauses",
        (&evidence, evidence.rows()),
        key::longest_pause_ns,
        name,
        units::duration,
    ))
}

fn leak_candidates(query: Query) -> Result<TopList> {
    let evidence = Evidence::of(query, &memory::MEMORY_LEAKS_BY_SITE)?;
    let name =
        |row: EvidenceRow| format!("{}{}", simple_name(&row.text(key::class)), row.in_site());
    // Every program keeps one each of many things.
    let rows = evidence.rows().filter(|row| row.integer(key::count) > 1);
    Ok(top_list("Surviving objects", (&evidence, rows), key::count, name, |it| {
        units::counted(it, "object")
    }))
}
