//! The first few rows of the views that most often hold the cause.

use std::cmp::Reverse;

use itertools::Itertools;

use super::proof::{Proof, Row, total};
use super::{Lead, allocation};
use crate::Result;
use crate::analysis::notes::Absence;
use crate::query::waits::{SOCKET_READ, WaitClass};
use crate::query::{Aggregate, By, Cell, Grouping, Input, Query, units};
use crate::store::{Unit, simple_name};

const MOST_ITEMS: usize = 5;

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub name: String,
    /// Of all the rows that the glance picks from.
    pub share: f64,
    pub figure: String,
    pub lead: Lead,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Glance {
    pub title: &'static str,
    pub items: Vec<Item>,
    /// Why there are none, in a few words.
    pub note: String,
}

pub const GLANCES: &[fn(Query) -> Result<Glance>] =
    &[methods, allocation_sites, locks, io, pauses, leak_candidates];

/// The `rows` with the most in the column `key`.
fn glance<'a>(
    title: &'static str,
    (proof, rows): (&Proof, impl IntoIterator<Item = Row<'a>>),
    key: &str,
    name: impl Fn(Row) -> String,
    figure: impl Fn(i64) -> String,
) -> Glance {
    let rows = rows.into_iter().filter(|row| row.integer(key) > 0).collect_vec();
    let whole = total(rows.iter().copied(), key);
    let heaviest = rows.into_iter().sorted_by_key(|row| Reverse(row.integer(key)));
    let items = heaviest.take(MOST_ITEMS).map(|row| Item {
        name: name(row),
        share: units::share(row.integer(key), whole),
        figure: figure(row.integer(key)),
        lead: row.lead(),
    });
    let items = items.collect_vec();
    let note = match &proof.sheet.absence {
        _ if !items.is_empty() => "",
        Some(Absence::NotRecorded { .. }) => "Not recorded.",
        Some(Absence::NeverHappened) => "None were caught.",
        _ => "None in the selection.",
    };
    Glance { title, items, note: note.to_owned() }
}

fn methods(query: Query) -> Result<Glance> {
    let proof = Proof::of_methods(query)?;
    let name = |row: Row| match row.cell("method") {
        Cell::Method(method) => format!("{}{}", method.short_name(), method.signature()),
        _ => row.text("method"),
    };
    let figure = |weight| proof.lead.source.iter().map(|it| it.describe(weight)).collect();
    Ok(glance("Hot methods", (&proof, proof.rows()), "self", name, figure))
}

fn allocation_sites(query: Query) -> Result<Glance> {
    let proof = allocation::by_site(query)?;
    let figure = |size| units::integer(size, Unit::Bytes);
    // One sample may carry the bytes of any other site.
    let rows = proof.rows().filter(|row| row.integer("samples") > 1);
    Ok(glance("Allocation sites", (&proof, rows), "bytes", |it| it.text("method"), figure))
}

/// Of a row of the view `locks`.
pub(super) fn lock_name(row: Row) -> String {
    match row.cell("lock") {
        Cell::Null => format!("A lock{}", row.in_site()),
        _ => format!("{}{}", simple_name(&row.text("lock")), row.in_site()),
    }
}

fn locks(query: Query) -> Result<Glance> {
    let proof = Proof::of(query, "locks")?;
    let mut glance =
        glance("Contended locks", (&proof, proof.rows()), "total_ns", lock_name, units::duration);
    // A deadlock never ends, so no lock event has it.
    let deadlocks = Proof::of(query, "deadlocks")?;
    let cycles =
        deadlocks.rows().dedup_by_with_count(|a, b| a.cell("deadlock") == b.cell("deadlock"));
    let cycles = cycles.map(|(threads, first)| Item {
        name: format!("Deadlock{}", first.in_site()),
        share: units::share(threads as i64, deadlocks.rows().count() as i64),
        figure: units::counted(threads as i64, "thread"),
        lead: first.lead(),
    });
    glance.items = cycles.chain(glance.items).take(MOST_ITEMS).collect();
    if !glance.items.is_empty() {
        glance.note.clear();
    }
    Ok(glance)
}

/// The rows of `io-by-site`, without the reads in which a server waits for its clients.
pub(super) fn busy_io<'a>(query: Query, proof: &'a Proof) -> Result<Vec<Row<'a>>> {
    let idle = Grouping::of([Input::new(SOCKET_READ).only(WaitClass::Idle.subset())]);
    let idle = idle.by("", "", By::Site).with("", "", Aggregate::Time).run(query)?;
    let is_idle = |row: &Row| {
        row.is("operation", "socket read")
            && idle.rows.iter().any(|it| it[0] == *row.cell("method"))
    };
    Ok(proof.rows().filter(|row| !is_idle(row)).collect())
}

fn io(query: Query) -> Result<Glance> {
    let proof = Proof::of(query, "io-by-site")?;
    let name = |row: Row| format!("{} ({})", row.text("method"), row.text("operation"));
    Ok(glance("Slowest I/O", (&proof, busy_io(query, &proof)?), "total_ns", name, units::duration))
}

fn pauses(query: Query) -> Result<Glance> {
    let proof = Proof::of(query, "gc")?;
    let name = |row: Row| format!("GC {}: {}", row.integer("id"), row.text("cause"));
    // A concurrent cycle has several pauses, whose sum is no pause that anything felt.
    Ok(glance("Longest pauses", (&proof, proof.rows()), "longest_pause_ns", name, units::duration))
}

fn leak_candidates(query: Query) -> Result<Glance> {
    let proof = Proof::of(query, "memory-leaks-by-site")?;
    let name = |row: Row| format!("{}{}", simple_name(&row.text("class")), row.in_site());
    // Every program keeps one each of many things.
    let rows = proof.rows().filter(|row| row.integer("count") > 1);
    Ok(glance("Leak candidates", (&proof, rows), "count", name, |it| units::counted(it, "object")))
}
