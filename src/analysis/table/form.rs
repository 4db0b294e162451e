//! Turns the one wide row of a form into names and values, for people to read.

use itertools::{Itertools, izip};

use crate::model::Unit;
use crate::query::{Cell, Clock, Column, ColumnKind, Query, Table, TimeMode};

/// With several JVMs, each has its own rows.
pub(super) fn turned(query: Query, sheet: Table) -> Table {
    let Table { columns, rows, notes, absence, .. } = sheet;
    let clock = Clock::new(query.recording, TimeMode::Local);
    let text = |cell: &Cell, column: &Column| match (cell, column.unit) {
        (Cell::Null, _) => Cell::Null,
        (&Cell::Integer(time), Unit::Instant) => {
            clock.date_and_time(query.recording.start_ns.saturating_add(time)).into()
        }
        (&Cell::Integer(id), _) if column.key == "pid" => id.to_string().into(),
        (_, unit) => cell.display(unit, &clock).trim().lines().map(str::trim).join("; ").into(),
    };
    let jvm = columns.iter().position(|column| column.is_key);
    let lines = rows.iter().flat_map(|row| {
        let values = izip!(&columns, row);
        values.filter(|(it, _)| !it.is_key && it.kind != ColumnKind::Squares).map(
            |(column, cell)| {
                let names =
                    jvm.map(|at| row[at].clone()).into_iter().chain([(*column.title).into()]);
                names.chain([text(cell, column)]).collect()
            },
        )
    });
    let own = [Column::key("name", "Name"), Column::figure("value", "Value", Unit::Plain)];
    let own_columns = jvm.map(|at| columns[at].clone()).into_iter().chain(own).collect();
    Table { notes, absence, ..Table::new(own_columns, lines.collect()) }
}
