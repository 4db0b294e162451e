//! Conditions on the values of fields, such as `shop.Request.duration>100ms`.

use std::cmp::Ordering;
use std::fmt;

use itertools::Itertools;

use super::clock::{Clock, TimeMode};
use super::frames::compile_regex;
use super::mask::Mask;
use super::table;
use super::table::Cell;
use crate::input::{FieldInfo, FieldKind};
use crate::model::{NULL, Unit, event, field, units};
use crate::store::{EventType, Recording, START, Vectors, simple_name};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Condition {
    pub subject: FieldRef,
    pub operator: Operator,
    /// The value as a user would type it, with any unit.
    pub value: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FieldRef {
    Field { event_type: String, field: String },
    Dimension(Dimension),
}

/// One idea that several event types record, each in a field of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dimension {
    Lock,
    Class,
    Host,
    /// The id that joins the events of one garbage collection.
    Collection,
    /// The duration of any kind of wait.
    Wait,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    NotEqual,
    AtMost,
    AtLeast,
    Equal,
    Less,
    Greater,
    Matches,
}

impl Dimension {
    const ALL: [Self; 5] = [Self::Lock, Self::Class, Self::Host, Self::Collection, Self::Wait];

    fn name(self) -> &'static str {
        match self {
            Self::Lock => "lock",
            Self::Class => "class",
            Self::Host => "host",
            Self::Collection => "gc",
            Self::Wait => "wait",
        }
    }

    pub fn field_in(self, ty: &EventType) -> Option<&FieldInfo> {
        let fields: &[&str] = match self {
            Self::Lock => &[field::monitorClass, field::parkedClass],
            Self::Class => &[field::objectClass, field::thrownClass],
            Self::Host => &[field::host],
            Self::Collection => &[field::gcId],
            Self::Wait if event::WAITS.contains(&&*ty.name) => &[crate::store::DURATION],
            Self::Wait => &[],
        };
        fields.iter().find_map(|name| ty.field(name).filter(|field| field.kind == self.kind()))
    }

    fn kind(self) -> FieldKind {
        match self {
            Self::Collection => FieldKind::Integer(Unit::Plain),
            Self::Wait => FieldKind::Integer(Unit::Nanoseconds),
            _ => FieldKind::Text,
        }
    }

    pub(super) fn rename(self, cell: Cell) -> Cell {
        match &cell {
            Cell::Text(class) if self == Self::Lock => lock_name(class).into(),
            _ => cell,
        }
    }
}

/// A lock goes by the class that its user knows, not by the helper inside it that parks threads.
pub fn lock_name(class: &str) -> &str {
    let outer = ["$NonfairSync", "$FairSync", "$Sync"].iter().find_map(|it| class.strip_suffix(it));
    outer.filter(|outer| outer.starts_with("java.")).unwrap_or(class)
}

impl FieldRef {
    pub fn field(event_type: &str, field: &str) -> Self {
        Self::Field { event_type: event_type.to_owned(), field: field.to_owned() }
    }

    pub fn field_in<'a>(&self, ty: &'a EventType) -> Option<&'a FieldInfo> {
        match self {
            Self::Field { event_type, field } => {
                ty.field(field).filter(|_| *ty.name == **event_type)
            }
            Self::Dimension(dimension) => dimension.field_in(ty),
        }
    }

    fn parse(text: &str, recording: &Recording) -> Result<Self> {
        if let Some(dimension) = Dimension::ALL.into_iter().find(|known| known.name() == text) {
            return Ok(Self::Dimension(dimension));
        }
        // Both parts may have dots, as in `jdk.GCHeapSummary.heapSpace.committedSize`.
        let splits = text.rmatch_indices('.').map(|(at, _)| {
            Ok(Self::Field {
                event_type: recording.find_event_type(&text[..at])?.name.to_string(),
                field: text[at + 1..].to_owned(),
            })
        });
        let no_dot = || Err(Error::Usage(format!("'{text}' is not of the form TYPE.FIELD.")));
        splits.find_or_first(Result::is_ok).unwrap_or_else(no_dot)
    }
}

impl Operator {
    /// The longer symbols come first.
    const ALL: [Self; 7] = [
        Self::NotEqual,
        Self::AtMost,
        Self::AtLeast,
        Self::Equal,
        Self::Less,
        Self::Greater,
        Self::Matches,
    ];

    fn symbol(self) -> &'static str {
        ["!=", "<=", ">=", "=", "<", ">", "~"][self as usize]
    }

    /// Whether it names wanted values, so that several of them are alternatives.
    pub(super) fn is_alternative(self) -> bool {
        matches!(self, Self::Equal | Self::Matches)
    }

    /// `None` stands for a missing value, which passes only `NotEqual`.
    #[inline]
    fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Self::NotEqual => order != Some(Ordering::Equal),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
            Self::Equal | Self::Matches => order == Some(Ordering::Equal),
            Self::Less => order == Some(Ordering::Less),
            Self::Greater => order == Some(Ordering::Greater),
        }
    }
}

/// A condition's value, read for one field.
enum Comparand {
    Integer(i128),
    Number(f64),
    Text,
    Regex(regex::Regex),
}

impl Condition {
    pub fn equals(subject: FieldRef, value: impl ToString) -> Self {
        Self { subject, operator: Operator::Equal, value: value.to_string() }
    }

    /// The condition that the subject has a cell's value, unless that is null.
    pub fn holding(subject: FieldRef, cell: &Cell, unit: Unit) -> Option<Self> {
        let value = match (cell, unit) {
            (&Cell::Integer(time), Unit::Instant) => exact_seconds(time),
            (&Cell::Integer(address), Unit::Address) => units::integer(address, unit),
            _ => cell.clone().into_text()?.to_string(),
        };
        Some(Self::equals(subject, value))
    }

    /// See [`Selection::rebase`](super::Selection::rebase). A time of day needs no change.
    pub(super) fn rebase(&mut self, later: i64) {
        if matches!(&self.subject, FieldRef::Field { field, .. } if field == START)
            && let Some(time) = units::parse_duration(self.value.trim())
        {
            self.value = exact_seconds(time.saturating_sub(later));
        }
    }

    pub fn parse(text: &str, recording: &Recording) -> Result<Self> {
        let (subject, rest) = text.split_at(text.find(['!', '<', '>', '=', '~']).unwrap_or(0));
        let Some(operator) = Operator::ALL.into_iter().find(|op| rest.starts_with(op.symbol()))
        else {
            let form = "TYPE.FIELD=VALUE, or the same with !=, <, <=, >, >= or ~";
            return Err(Error::Usage(format!("'{text}' is not of the form {form}.")));
        };
        let value = &rest[operator.symbol().len()..];
        let value = if subject.ends_with(' ') { value.trim() } else { value };
        let subject = FieldRef::parse(subject.trim(), recording)?;
        let condition = Self { subject, operator, value: value.to_owned() };
        condition.check(recording).map(|()| condition)
    }

    pub(super) fn check(&self, recording: &Recording) -> Result<()> {
        let (event_type, field) = match &self.subject {
            FieldRef::Field { event_type, field } => (event_type, field),
            FieldRef::Dimension(dimension) => {
                return self.test(dimension.kind(), recording).map(drop);
            }
        };
        let ty = recording.find_event_type(event_type)?;
        let names = ty.fields.iter().map(|field| &*field.name);
        let unknown = || Error::unknown(&format!("field of {event_type} called"), field, names);
        self.test(ty.field(field).ok_or_else(unknown)?.kind, recording).map(drop)
    }

    /// The events whose `values`, which are those of the subject, meet the condition.
    pub(super) fn mask(
        &self,
        field: &FieldInfo,
        values: &Vectors,
        recording: &Recording,
    ) -> Result<Mask> {
        let (operator, kind) = (self.operator, field.kind);
        let widen =
            |cell: i64| if field.is_unsigned { i128::from(cell as u64) } else { cell.into() };
        let number = |cell: i64| match kind {
            FieldKind::Float(_) => f64::from_bits(cell as u64),
            _ => widen(cell) as f64,
        };
        Ok(match self.test(kind, recording)? {
            Comparand::Integer(wanted) => Mask::by_value(values, |cell| {
                operator.accepts((cell != NULL).then(|| widen(cell).cmp(&wanted)))
            }),
            Comparand::Number(wanted) => Mask::by_value(values, |cell| {
                // A `float` field holds 0.1 as the nearest value of its own width.
                let is_nearest =
                    matches!(kind, FieldKind::Float(_)) && number(cell) == f64::from(wanted as f32);
                let order = if is_nearest {
                    Some(Ordering::Equal)
                } else {
                    number(cell).partial_cmp(&wanted)
                };
                operator.accepts(order.filter(|_| cell != NULL))
            }),
            test => Mask::by_distinct_value(values, |cell| {
                let cell = Cell::from_column(cell, kind, &recording.symbols);
                let text = match self.subject {
                    FieldRef::Dimension(dimension) => dimension.rename(cell).into_text(),
                    FieldRef::Field { .. } => cell.into_text(),
                };
                match &test {
                    Comparand::Regex(regex) => text.is_some_and(|text| regex.is_match(&text)),
                    _ => operator.accepts(text.map(|text| (*text).cmp(&self.value))),
                }
            }),
        })
    }

    fn test(&self, kind: FieldKind, recording: &Recording) -> Result<Comparand> {
        let value = self.value.trim();
        let invalid =
            |expected: &str| Error::Usage(format!("In '{self}', '{value}' is not {expected}."));
        Ok(match kind {
            FieldKind::Stack => {
                return Err(invalid("something that a stack can equal; filter by frame"));
            }
            _ if self.operator == Operator::Matches => {
                Comparand::Regex(compile_regex(&self.value)?)
            }
            FieldKind::Integer(Unit::Instant) => {
                Comparand::Integer(Clock::new(recording, TimeMode::Local).parse(value)?.into())
            }
            FieldKind::Integer(_) if let Ok(whole) = value.parse() => Comparand::Integer(whole),
            FieldKind::Integer(unit) | FieldKind::Float(unit) => {
                match table::parse_cell(value, unit) {
                    Some(Cell::Integer(value)) if kind == FieldKind::Integer(unit) => {
                        Comparand::Integer(if unit == Unit::Address {
                            (value as u64).into()
                        } else {
                            value.into()
                        })
                    }
                    cell => {
                        let number = cell.and_then(|cell| cell.as_number());
                        Comparand::Number(number.ok_or_else(|| invalid(units::example(unit)))?)
                    }
                }
            }
            FieldKind::Boolean => Comparand::Integer(
                value.parse::<bool>().map_err(|_| invalid("true or false"))?.into(),
            ),
            FieldKind::Text | FieldKind::Thread | FieldKind::Method => Comparand::Text,
        })
    }
}

fn exact_seconds(time: i64) -> String {
    let (sign, time) = (if time < 0 { "-" } else { "" }, time.unsigned_abs());
    format!("{sign}{}.{:09}s", time / 1_000_000_000, time % 1_000_000_000)
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.subject {
            FieldRef::Field { event_type, field } => {
                write!(f, "{}.{field}", simple_name(event_type))
            }
            FieldRef::Dimension(dimension) => write!(f, "{}", dimension.name()),
        }?;
        let is_class =
            matches!(self.subject, FieldRef::Dimension(Dimension::Lock | Dimension::Class));
        let value = if is_class && self.operator != Operator::Matches {
            simple_name(&self.value)
        } else {
            &self.value
        };
        write!(f, " {} {value}", self.operator.symbol())
    }
}
