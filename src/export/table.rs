//! Writes a [`Table`] as aligned text, JSON or CSV.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Map, Value, json};
use unicode_width::UnicodeWidthStr;

use super::text::{csv_text, json_line, printable};
use crate::query::{Cell, Clock, Heading, Table};
use crate::store::Unit;

/// Figures come first, so that long names cannot push them out of sight.
pub fn write_text(out: &mut dyn Write, table: &Table, clock: &Clock) -> io::Result<()> {
    let is_figure = |column: usize| table.rows.iter().any(|row| row[column].as_number().is_some());
    let columns = (0..table.headings.len()).sorted_by_key(|&column| !is_figure(column));
    let columns = columns.map(|column| {
        let Heading { title, unit, .. } = &table.headings[column];
        let cells =
            table.rows.iter().map(|row| printable(&row[column].display(*unit, clock)).into_owned());
        let texts = std::iter::once(title.clone()).chain(cells).collect_vec();
        (texts.iter().map(|text| text.width()).max().unwrap_or(0), is_figure(column), texts)
    });
    let columns = columns.collect_vec();
    if !table.rows.is_empty() {
        for row in 0..=table.rows.len() {
            let mut cells = columns.iter().map(|(width, is_figure, texts)| {
                let (text, padding) = (&texts[row], " ".repeat(width - texts[row].width()));
                if *is_figure { format!("{padding}{text}") } else { format!("{text}{padding}") }
            });
            writeln!(out, "{}", cells.join("  ").trim_end())?;
        }
    }
    if !table.rows.is_empty() && !table.notes.is_empty() {
        writeln!(out)?;
    }
    table.notes.iter().try_for_each(|note| writeln!(out, "{}", printable(note)))
}

pub fn write_json(out: &mut dyn Write, view: &str, table: &Table, clock: &Clock) -> io::Result<()> {
    let rows = table.rows.iter().map(|row| raw_fields(&table.headings, row, clock)).collect_vec();
    json_line(out, &json!({ "view": view, "rows": rows, "notes": table.notes }))
}

/// The same keys and values as in JSON.
pub fn write_csv(out: &mut dyn Write, table: &Table, clock: &Clock) -> io::Result<()> {
    let blank = vec![Cell::Null; table.headings.len()];
    let keys = raw_fields(&table.headings, &blank, clock).into_iter().map(|(key, _)| key.into());
    let rows = table
        .rows
        .iter()
        .map(|row| raw_fields(&table.headings, row, clock).into_values().collect());
    let mut csv = CsvWriter::new(out);
    std::iter::once(keys.collect_vec()).chain(rows).try_for_each(|values| csv.row(&values))?;
    csv.finish()
}

pub(super) struct CsvWriter<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> CsvWriter<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    pub fn row(&mut self, values: &[Value]) -> io::Result<()> {
        let texts = values.iter().map(|value| match value {
            Value::Null => String::new(),
            Value::String(text) => csv_text(text).into_owned(),
            Value::Number(number) => number.to_string(),
            other => csv_text(&other.to_string()).into_owned(),
        });
        // The kind must survive, so that a closed pipe is recognised.
        self.0.write_record(texts).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error.to_string()),
            _ => io::Error::other(error),
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn raw_fields(headings: &[Heading], row: &[Cell], clock: &Clock) -> Map<String, Value> {
    let mut fields = Map::new();
    for (heading, cell) in headings.iter().zip(row) {
        fields.insert(heading.key.clone(), raw_value(cell, heading.unit, clock));
        if heading.key == "method" {
            let signature =
                if let Cell::Method(method) = cell { Some(method.signature()) } else { None };
            fields.insert("signature".to_owned(), signature.into());
        }
    }
    fields
}

fn raw_value(cell: &Cell, unit: Unit, clock: &Clock) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Boolean(value) => (*value).into(),
        Cell::Integer(time) if unit == Unit::Instant => clock.timestamp(*time).to_string().into(),
        Cell::Integer(value) => (*value).into(),
        Cell::Float(value) => value.0.into(),
        Cell::Text(text) => (**text).into(),
        Cell::Method(method) => method.name.clone().into(),
        Cell::List(items) => items.iter().map(|item| raw_value(item, unit, clock)).collect(),
    }
}
