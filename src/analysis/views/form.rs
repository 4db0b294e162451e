//! Turns the one wide row of a form into names and values, for people to read.

use itertools::{Itertools, izip};

use crate::analysis::Sheet;
use crate::query::{Cell, Clock, Heading, Nature, Query, Table, TimeMode};
use crate::store::Unit;

/// With several JVMs, each has its own rows.
pub(super) fn turned(query: Query, sheet: Sheet) -> Sheet {
    let Table { headings, rows, notes } = sheet.table;
    let clock = Clock::new(query.recording, TimeMode::Local);
    let text = |cell: &Cell, heading: &Heading| match (cell, heading.unit) {
        (Cell::Null, _) => Cell::Null,
        (&Cell::Integer(time), Unit::Instant) => {
            clock.date_and_time(query.recording.start_ns.saturating_add(time)).into()
        }
        (&Cell::Integer(id), _) if heading.key == "pid" => id.to_string().into(),
        (_, unit) => cell.display(unit, &clock).trim().lines().map(str::trim).join("; ").into(),
    };
    let jvm = headings.iter().position(|heading| heading.is_key);
    let lines = rows.iter().flat_map(|row| {
        let values = izip!(&headings, row);
        values.filter(|(it, _)| !it.is_key && it.nature != Nature::Squares).map(
            |(heading, cell)| {
                let names =
                    jvm.map(|at| row[at].clone()).into_iter().chain([(*heading.title).into()]);
                names.chain([text(cell, heading)]).collect()
            },
        )
    });
    let own = [Heading::key("name", "Name"), Heading::figure("value", "Value", Unit::Plain)];
    let own_headings = jvm.map(|at| headings[at].clone()).into_iter().chain(own).collect();
    let table = Table { headings: own_headings, rows: lines.collect(), notes };
    Sheet { absence: sheet.absence, ..table.into() }
}
