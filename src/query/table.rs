//! A table of values that know their unit: what analyses return, and the window and commands show.

use std::sync::Arc;

use bytesize::ByteSize;
use itertools::Itertools;
use ordered_float::OrderedFloat;
use rayon::prelude::*;

use super::change::Change;
use super::clock::Clock;
use super::provenance::{Absence, Link};
use crate::input::{FieldInfo, FieldKind};
use crate::model::units::parse_duration;
use crate::model::{NULL, Source, Unit, units};
use crate::store::{Footprint, Method, RecordedMethodId, Symbols, TextId, ThreadId};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Float(OrderedFloat<f64>),
    Text(Arc<str>),
    Method(Arc<Method>),
    List(Vec<Cell>),
    Change(Arc<Change>),
}

impl Cell {
    pub fn from_column(value: i64, kind: FieldKind, symbols: &Symbols) -> Self {
        let id = value as u32;
        match kind {
            _ if value == NULL => Self::Null,
            FieldKind::Integer(_) => Self::Integer(value),
            FieldKind::Float(_) => Self::Float(f64::from_bits(value as u64).into()),
            FieldKind::Boolean => Self::Boolean(value != 0),
            FieldKind::Text => Self::Text(symbols.text(TextId(id)).clone()),
            FieldKind::Thread => Self::Text(symbols.thread(ThreadId(id)).name.clone()),
            FieldKind::Method => Self::Method(
                symbols.method(symbols.recorded_method(RecordedMethodId(id)).method).clone(),
            ),
            FieldKind::Stack => Self::Null,
        }
    }

    /// Makes a field's cell. An unsigned number too large for an integer cell becomes text.
    pub fn of_field(value: i64, field: &FieldInfo, symbols: &Symbols) -> Self {
        if field.may_exceed_i64() && value < 0 && value != NULL {
            return (value as u64).to_string().into();
        }
        Self::from_column(value, field.kind, symbols)
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(value) = *self { Some(value) } else { None }
    }

    pub fn as_change(&self) -> Option<&Change> {
        if let Self::Change(change) = self { Some(change) } else { None }
    }

    /// A recorded infinity is shown and sorted, but no bar or change is worked out from it.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) if value.is_finite() => Some(value.0),
            _ => None,
        }
    }

    /// The raw value as text, with a method's name but not its parameters. Null has none.
    pub fn into_text(self) -> Option<Arc<str>> {
        Some(match self {
            Self::Null => return None,
            Self::Boolean(value) => value.to_string().into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Float(value) => value.to_string().into(),
            Self::Text(text) => text,
            Self::Method(method) => method.name.as_str().into(),
            Self::Change(change) => change.text().into(),
            Self::List(items) => items.into_iter().filter_map(Self::into_text).join("; ").into(),
        })
    }

    pub fn display(&self, unit: Unit, clock: &Clock) -> String {
        match self {
            Self::Null => "–".to_owned(),
            Self::Integer(time) if unit == Unit::Instant => clock.instant_or_date(*time),
            Self::Integer(value) => units::integer(*value, unit),
            Self::Float(value) => units::number(value.0, unit),
            Self::Method(method) => format!("{}{}", method.name, method.signature()),
            other => other.clone().into_text().unwrap_or_default().to_string(),
        }
    }
}

impl From<i64> for Cell {
    fn from(value: i64) -> Self {
        if value == NULL { Self::Null } else { Self::Integer(value) }
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Float(value.into()) } else { Self::Null }
    }
}

impl From<Change> for Cell {
    fn from(change: Change) -> Self {
        Self::Change(change.into())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// What a comparison needs to know of a column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ColumnKind {
    /// A figure that does not grow with the recording's length, such as a percentile.
    #[default]
    Level,
    /// A total or a count. A row that is missing has none of it.
    Amount,
    /// An average over the amount with this key.
    Mean(&'static str),
    /// Never shown. It holds the [`Sum::squares`](super::Sum) behind the column with the same key,
    /// which is then given a verdict. The first of these makes the row's own verdict.
    Squares,
    /// The baseline's value of the column with the same key. Where a table is read by people, only
    /// those that have a verdict are shown at first.
    Baseline { is_judged: bool },
    /// The column's key is the prefix of the keys that it is exported as.
    Change,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// The column's name in JSON and CSV, which scripts rely on.
    pub key: String,
    pub title: String,
    pub unit: Unit,
    /// Together the key columns identify a row, in this or any other recording.
    pub is_key: bool,
    /// The window draws a bar beside its figures.
    pub has_bar: bool,
    pub kind: ColumnKind,
}

impl Column {
    /// A number that names something, such as a port, has no separators.
    pub fn display(&self, cell: &Cell, clock: &Clock) -> String {
        let is_name =
            self.is_key || ["port", "Port", "pid", "Id"].iter().any(|it| self.key.ends_with(it));
        match cell {
            Cell::Integer(number) if is_name && self.unit == Unit::Plain => number.to_string(),
            _ => cell.display(self.unit, clock),
        }
    }

    pub fn key(key: &str, title: &str) -> Self {
        Self { is_key: true, ..Self::figure(key, title, Unit::Plain) }
    }

    pub fn figure(key: &str, title: &str, unit: Unit) -> Self {
        let (key, title) = (key.to_owned(), title.to_owned());
        Self { key, title, unit, is_key: false, has_bar: false, kind: ColumnKind::Level }
    }

    pub fn amount(key: &str, title: &str, unit: Unit) -> Self {
        Self { kind: ColumnKind::Amount, ..Self::figure(key, title, unit) }
    }

    pub fn squares(key: &str) -> Self {
        Self { kind: ColumnKind::Squares, ..Self::figure(key, "", Unit::Plain) }
    }

    /// Unlike its key, this differs between any two columns of a table.
    pub fn id(&self) -> String {
        match self.kind {
            ColumnKind::Baseline { .. } => format!("baseline_{}", self.key),
            ColumnKind::Change => format!("{}change", self.key),
            _ => self.key.clone(),
        }
    }

    pub fn is_shown_at_first(&self) -> bool {
        self.kind != ColumnKind::Baseline { is_judged: false }
    }

    pub fn with_bar(self) -> Self {
        Self { has_bar: true, ..self }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    /// What the figures measure, and what the recording could not see.
    pub notes: Vec<String>,
    /// There is one for each row, or none at all if the rows lead nowhere.
    pub links: Vec<Link>,
    pub absence: Option<Absence>,
    /// The events that it divides among its rows, if they are those of a source.
    pub source: Option<Source>,
}

impl Footprint for Table {
    fn bytes(&self) -> usize {
        self.rows.len() * (self.columns.len() * size_of::<Cell>() + 200)
    }
}

impl Table {
    pub fn new(columns: Vec<Column>, rows: Vec<Vec<Cell>>) -> Self {
        Self { columns, rows, ..Self::default() }
    }

    /// Links each row to its events. The rows must not be reordered after this.
    pub fn linked<L: Into<Link>>(self, link: impl Fn(&[Cell]) -> L) -> Self {
        Self { links: self.rows.iter().map(|row| link(row).into()).collect(), ..self }
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        (0..self.rows.len()).map(|row| self.link(row))
    }

    pub fn link(&self, row: usize) -> &Link {
        self.links.get(row).unwrap_or(&Link { event_set: None, is_expandable: false })
    }

    /// The position of the column with this [id](Column::id).
    pub fn column(&self, key: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.id() == key)
    }

    /// Adds a column at a position, with a cell that is made from each row.
    pub fn insert_column(&mut self, at: usize, column: Column, cell: impl Fn(&[Cell]) -> Cell) {
        self.columns.insert(at, column);
        for row in &mut self.rows {
            row.insert(at, cell(row));
        }
    }

    pub fn retain_columns(&mut self, keep: impl Fn(&Column) -> bool) {
        let is_kept = self.columns.iter().map(&keep).collect_vec();
        self.columns.retain(keep);
        for row in &mut self.rows {
            let mut is_kept = is_kept.iter();
            row.retain(|_| is_kept.next() == Some(&true));
        }
    }

    /// Ties are ordered by the whole row, which starts with its name.
    pub fn sort_heaviest_first(&mut self, column: usize) {
        self.sort_first(usize::MAX, column);
    }

    /// Sorts the heaviest `count` rows to the front, and leaves the rest in any order.
    pub fn sort_first(&mut self, count: usize, column: usize) {
        let order =
            |a: &Vec<Cell>, b: &Vec<Cell>| b.get(column).cmp(&a.get(column)).then_with(|| a.cmp(b));
        let first = match count < self.rows.len() {
            true => self.rows.select_nth_unstable_by(count, order).0,
            false => &mut self.rows,
        };
        first.par_sort_unstable_by(order);
    }
}

/// Reads `100ms`, `16 KiB`, `80%` or `0x7f00`. A bare number is in the column's own unit.
pub fn parse_cell(text: &str, unit: Unit) -> Option<Cell> {
    if let Ok(value) = text.parse::<i64>() {
        return Some(Cell::Integer(value));
    }
    if let Some(value) = text.parse::<f64>().ok().filter(|value| value.is_finite()) {
        return Some(value.into());
    }
    Some(match unit {
        Unit::Nanoseconds | Unit::Instant => Cell::Integer(parse_duration(text)?),
        Unit::Bytes => Cell::Integer(text.parse::<ByteSize>().ok()?.0.try_into().ok()?),
        Unit::BytesPerSecond => {
            return parse_cell(text.strip_suffix("/s").unwrap_or(text), Unit::Bytes);
        }
        Unit::Fraction => (text.strip_suffix('%')?.trim().parse::<f64>().ok()? / 100.0).into(),
        _ => Cell::Integer(u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()? as i64),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_with_their_units() {
        assert_eq!(parse_cell("1.5 ms", Unit::Nanoseconds), Some(Cell::Integer(1_500_000)));
        assert_eq!(parse_cell("16KiB", Unit::Bytes), Some(Cell::Integer(16_384)));
        assert_eq!(parse_cell("50%", Unit::Fraction), Some(0.5.into()));
        assert_eq!(parse_cell("0x10", Unit::Address), Some(Cell::Integer(16)));
        assert_eq!(parse_cell("5ms", Unit::Bytes), None);
    }
}
