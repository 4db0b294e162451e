//! A table of values that know their unit: what analyses return, and the window and commands show.

use std::sync::Arc;

use itertools::Itertools;
use ordered_float::OrderedFloat;
use rayon::prelude::*;

use super::{Clock, units};
use crate::store::{Kind, Method, NULL, RecordedMethodId, Symbols, TextId, ThreadId, Unit};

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
}

impl Cell {
    pub fn from_column(value: i64, kind: Kind, symbols: &Symbols) -> Self {
        let id = value as u32;
        match kind {
            _ if value == NULL => Self::Null,
            Kind::Integer(_) => Self::Integer(value),
            Kind::Float(_) => f64::from_bits(value as u64).into(),
            Kind::Boolean => Self::Boolean(value != 0),
            Kind::Text => Self::Text(symbols.text(TextId(id)).clone()),
            Kind::Thread => Self::Text(symbols.thread(ThreadId(id)).name.clone()),
            Kind::Method => Self::Method(
                symbols.method(symbols.recorded_method(RecordedMethodId(id)).method).clone(),
            ),
            Kind::Stack => Self::Null,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(value) = *self { Some(value) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value.0),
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
            Self::List(items) => items.into_iter().filter_map(Self::into_text).join("; ").into(),
        })
    }

    /// For people to read.
    pub fn display(&self, unit: Unit, clock: &Clock) -> String {
        match self {
            Self::Null => "–".to_owned(),
            Self::Integer(time) if unit == Unit::Instant => clock.instant(*time, 1_000_000),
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    /// The column's name in JSON and CSV, which scripts rely on.
    pub key: String,
    pub title: String,
    pub unit: Unit,
    /// Together the key columns identify a row, in this or any other recording.
    pub is_key: bool,
    /// The window draws a bar beside its figures.
    pub has_bar: bool,
}

impl Heading {
    pub fn key(key: &str, title: &str) -> Self {
        Self { is_key: true, ..Self::figure(key, title, Unit::Plain) }
    }

    pub fn figure(key: &str, title: &str, unit: Unit) -> Self {
        Self { key: key.to_owned(), title: title.to_owned(), unit, is_key: false, has_bar: false }
    }

    pub fn with_bar(self) -> Self {
        Self { has_bar: true, ..self }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
    /// What the figures measure, and what the recording could not see.
    pub notes: Vec<String>,
}

impl Table {
    pub fn new(headings: Vec<Heading>, rows: Vec<Vec<Cell>>) -> Self {
        Self { headings, rows, notes: Vec::new() }
    }

    /// The position of the column with this key.
    pub fn column(&self, key: &str) -> Option<usize> {
        self.headings.iter().position(|heading| heading.key == key)
    }

    /// Ties are ordered by the whole row, which starts with its name.
    pub fn sort_heaviest_first(&mut self, column: usize) {
        self.rows
            .par_sort_unstable_by(|a, b| b.get(column).cmp(&a.get(column)).then_with(|| a.cmp(b)));
    }
}
