//! Writes a [`Table`] as aligned text, JSON or CSV.

use std::io;
use std::io::Write;

use itertools::Itertools;
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::text::{csv_text, json_text, printable};
use crate::model::Unit;
use crate::query::{Cell, Change, Clock, Column, ColumnKind, Table, Verdict};

/// Figures come first, so that long names cannot push them out of sight.
pub fn write_text(out: &mut dyn Write, table: &Table, clock: &Clock) -> io::Result<()> {
    let mut columns = Vec::new();
    for (column, heading) in table.columns.iter().enumerate().filter(|it| it.1.is_shown_at_first())
    {
        let cells = || table.rows.iter().map(|row| &row[column]);
        let is_figure =
            heading.kind == ColumnKind::Change || cells().any(|cell| cell.as_number().is_some());
        let mut add = |title: &str, text: &dyn Fn(&Cell) -> String| {
            let texts = cells().map(|cell| printable(&text(cell)).into_owned());
            let texts = std::iter::once(printable(title).into_owned()).chain(texts).collect_vec();
            columns.push((
                texts.iter().map(|text| text.width()).max().unwrap_or(0),
                is_figure,
                texts,
            ));
        };
        add(&heading.title, &|cell| heading.display(cell, clock));
        if heading.kind == ColumnKind::Change && heading.key.is_empty() {
            add("Interval", &|cell| {
                cell.as_change().map(Change::interval_text).unwrap_or_default()
            });
        }
    }
    columns.sort_by_key(|&(_, is_figure, _)| !is_figure);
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
    write_json_rows(out, view, table, &table.rows, clock)
}

/// Writes JSON with `rows` in place of the table's own. The rows are written as they come.
pub fn write_json_rows(
    out: &mut dyn Write,
    view: &str,
    table: &Table,
    rows: impl IntoIterator<Item = impl AsRef<[Cell]>>,
    clock: &Clock,
) -> io::Result<()> {
    out.write_all(b"{\"view\":")?;
    json_text(out, &view)?;
    out.write_all(b",\"rows\":[")?;
    for (index, row) in rows.into_iter().enumerate() {
        let [mut own, baseline] = raw_fields(&table.columns, row.as_ref(), clock);
        own.extend((!baseline.is_empty()).then(|| ("baseline".to_owned(), baseline.into())));
        out.write_all(if index == 0 { b"" } else { b"," })?;
        json_text(out, &own)?;
    }
    out.write_all(b"],\"notes\":")?;
    json_text(out, &table.notes)?;
    out.write_all(b"}\n")
}

/// Writes the keys and values of the JSON form, with `baseline_` before the baseline's keys.
pub fn write_csv(out: &mut dyn Write, table: &Table, clock: &Clock) -> io::Result<()> {
    write_csv_rows(out, &table.columns, &table.rows, clock)
}

/// Like [`write_csv`], but writes the rows as they come.
pub fn write_csv_rows(
    out: &mut dyn Write,
    columns: &[Column],
    rows: impl IntoIterator<Item = impl AsRef<[Cell]>>,
    clock: &Clock,
) -> io::Result<()> {
    let flat = |row: &[Cell]| {
        let [own, baseline] = raw_fields(columns, row, clock);
        own.into_iter().chain(baseline.into_iter().map(|(key, it)| (format!("baseline_{key}"), it)))
    };
    let keys = flat(&vec![Cell::Null; columns.len()]).map(|(key, _)| key.into());
    let rows = rows.into_iter().map(|row| flat(row.as_ref()).map(|(_, value)| value).collect());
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

/// A row's own keys, and those of its baseline.
fn raw_fields(columns: &[Column], row: &[Cell], clock: &Clock) -> [Map<String, Value>; 2] {
    let [mut own, mut baseline] = Default::default();
    for (column, cell) in columns.iter().zip(row) {
        let fields: &mut Map<_, _> =
            if let ColumnKind::Baseline { .. } = column.kind { &mut baseline } else { &mut own };
        if column.kind == ColumnKind::Change {
            fields.extend(change_fields(&column.key, cell.as_change()));
            continue;
        }
        fields.insert(column.key.clone(), raw_value(cell, column.unit, clock));
        if column.key == "method" {
            let signature =
                if let Cell::Method(method) = cell { Some(method.signature()) } else { None };
            fields.insert("signature".to_owned(), signature.into());
        }
    }
    [own, baseline]
}

/// A change that is infinite, as that of something new is, has no number.
pub(super) fn change_fields(
    prefix: &str,
    change: Option<&Change>,
) -> impl Iterator<Item = (String, Value)> {
    let bound = |end: usize| change.and_then(Change::interval).map(|bounds| bounds[end]);
    let verdict = change.and_then(Change::verdict);
    let fields: [(_, Value); _] = [
        ("change", verdict.and(change).map(Change::relative).into()),
        ("change_low", bound(0).into()),
        ("change_high", bound(1).into()),
        ("verdict", verdict.map(Verdict::name).into()),
        ("shifted", change.is_some_and(Change::is_shift).into()),
    ];
    fields.into_iter().map(move |(key, value)| (format!("{prefix}{key}"), value))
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
        Cell::Change(change) => change.text().into(),
        Cell::List(items) => items.iter().map(|item| raw_value(item, unit, clock)).collect(),
    }
}
