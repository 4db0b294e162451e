//! One event as a whole, with its nested values.

use std::sync::Arc;

use crate::model::Unit;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    /// An `i128` holds both signed and unsigned longs.
    Integer(i128, Unit),
    Float(f32, Unit),
    Double(f64, Unit),
    Text(Arc<str>),
    List(Arc<[Value]>),
    Record(Arc<Record>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub type_name: Arc<str>,
    pub fields: Vec<(Arc<str>, Value)>,
    /// How many values it holds when spelled out.
    pub(super) size: usize,
}

impl Record {
    pub fn get(&self, name: &str) -> &Value {
        self.fields
            .iter()
            .find(|(field, _)| &**field == name)
            .map_or(&Value::Null, |(_, value)| value)
    }
}

impl Value {
    /// A field of a record; null for anything else.
    pub fn get(&self, name: &str) -> &Self {
        match self {
            Self::Record(record) => record.get(name),
            _ => &Self::Null,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(value, _) => Some(*value as i64),
            _ => None,
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Record(record) => record.size,
            Self::List(items) => items.iter().map(Self::size).fold(1, usize::saturating_add),
            _ => 1,
        }
    }
}
