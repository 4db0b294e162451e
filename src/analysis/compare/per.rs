//! What amounts are divided by before they are compared.

use std::str::FromStr;

use ordered_float::OrderedFloat;
use serde::{Deserialize, Serialize};

use super::side_name;
use crate::query::{Aggregate, Filter, Grouping, Input, Query, Selection, units};
use crate::store::{Unit, simple_name};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Per {
    Total,
    #[default]
    Second,
    Share,
    /// Each event of this type is one operation.
    Event(String),
    /// Those of the baseline, and of the other side.
    Operations([Operations; 2]),
}

/// How much work one run did in its range: a count, or a benchmark's score.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Operations {
    text: String,
    amount: OrderedFloat<f64>,
    is_per_second: bool,
}

impl FromStr for Operations {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let is_unit = |(at, c): (usize, char)| {
            let is_exponent = matches!(c, 'e' | 'E') && at > 0;
            (c == '/' || (c.is_alphabetic() && !is_exponent)).then_some(at)
        };
        let (number, unit) =
            text.split_at(text.char_indices().find_map(is_unit).unwrap_or(text.len()));
        let seconds = |unit: &str| Some(units::parse_duration(&format!("1{unit}"))? as f64 / 1e9);
        let amount =
            number.trim().parse::<f64>().ok().and_then(|number| match unit.split_once('/') {
                None if matches!(unit, "" | "ops") => Some(number),
                Some(("" | "op" | "ops", time)) => Some(number / seconds(time)?),
                Some((time, "op")) => Some(1.0 / (number * seconds(time)?)),
                _ => None,
            });
        match amount.filter(|amount| amount.is_normal() && *amount > 0.0) {
            Some(amount) => Ok(Self {
                text: text.to_owned(),
                amount: amount.into(),
                is_per_second: unit.contains('/'),
            }),
            None => Err(Error::Invalid(format!(
                "'{text}' is neither a count, such as 20000, nor a score, such as 530 ops/s or 1.9 ms/op."
            ))),
        }
    }
}

impl TryFrom<String> for Operations {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Operations> for String {
    fn from(operations: Operations) -> Self {
        operations.text
    }
}

impl Per {
    /// `name` is `total`, `second`, `share` or an event type.
    pub fn parse(name: &str, query: Query) -> Result<Self> {
        Ok(match name {
            "total" => Self::Total,
            "second" => Self::Second,
            "share" => Self::Share,
            _ => Self::Event(match query.recording.find_event_type(name) {
                Ok(ty) => ty.name.to_string(),
                Err(_) => {
                    let types = query.recording.event_types().map(|ty| &*ty.name);
                    let known = ["total", "second", "share"].into_iter().chain(types);
                    return Err(Error::unknown("normalisation or event type", name, known));
                }
            }),
        })
    }

    /// Completes "Changes are".
    pub fn phrase(&self) -> String {
        match self {
            Self::Total => "in total".to_owned(),
            Self::Second => "per second".to_owned(),
            Self::Share => "by share".to_owned(),
            Self::Event(name) => format!("per {}", simple_name(name)),
            Self::Operations(_) => "per operation".to_owned(),
        }
    }

    /// For a column of changes.
    pub(super) fn title(&self) -> &'static str {
        match self {
            Self::Total => "Change",
            Self::Second => "Change per s",
            Self::Share => "Change in share",
            Self::Event(_) | Self::Operations(_) => "Change per op",
        }
    }

    /// A normalised value, such as `12.0 MiB/s`. A plain one is a number of `noun`s.
    pub fn describe(&self, value: f64, unit: Unit, noun: &str) -> String {
        let amount = match unit {
            Unit::Plain => format!("{} {noun}s", units::number(value, unit)),
            _ => units::number(value, unit),
        };
        match self {
            Self::Total => amount,
            Self::Share => units::percent(value),
            Self::Second => format!("{amount}/s"),
            Self::Event(_) | Self::Operations(_) => format!("{amount}/op"),
        }
    }

    /// The same with the sides exchanged.
    pub fn swapped(mut self) -> Self {
        if let Self::Operations(sides) = &mut self {
            sides.reverse();
        }
        self
    }

    /// A share's depends on the source, and is found later.
    pub(super) fn divisor(&self, query: Query, seconds: f64, side: usize) -> Result<f64> {
        match self {
            Self::Total | Self::Share => Ok(1.0),
            Self::Second => Ok(seconds),
            Self::Operations(sides) => {
                Ok(sides[side].amount.0 * if sides[side].is_per_second { seconds } else { 1.0 })
            }
            Self::Event(name) => {
                // Looking at one method or thread leaves the amount of work as it was.
                let picks_work = |it: &Filter| matches!(it, Filter::Jvm { .. } | Filter::Field(_));
                let work: Selection = query.selection.without(|filter| !picks_work(filter));
                let counting = Grouping::of([Input::new(name)]).with("", "", Aggregate::Count);
                let count =
                    counting.run(query.with(&work))?.rows.pop().and_then(|row| row[0].as_number());
                count.filter(|&count| count > 0.0).ok_or_else(|| {
                    Error::Invalid(format!(
                        "There is no {name} to divide by in {}.",
                        side_name(side)
                    ))
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Operations;

    #[test]
    fn counts_and_scores_are_read() {
        let read = |text: &str| {
            text.parse().ok().map(|it: Operations| (it.amount.round(), it.is_per_second))
        };
        assert_eq!(["20000", "2e4 ops"].map(read), [Some((20_000.0, false)); 2]);
        assert_eq!(
            ["500/s", "0.5 ops/ms", "2ms/op", "2000 us/op"].map(read),
            [Some((500.0, true)); 4]
        );
        assert_eq!(["", "0", "-3", "NaN", "1,5", "3 MB/op"].map(read), [None; 6]);
    }
}
