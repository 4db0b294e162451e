//! What a table or graph is compared with.

use std::str::FromStr;
use std::sync::Arc;

use ordered_float::OrderedFloat;

use crate::model::{TimeRange, units};
use crate::store::Recording;
use crate::{Error, Result};

/// What to compare the recording of a query with.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Baseline {
    /// If this is empty, the baseline is another range of the query's own recording.
    pub runs: Vec<Arc<Recording>>,
    /// Further runs on the query's side.
    pub more_runs: Vec<Arc<Recording>>,
    /// `None` stands for the query's own range.
    pub range: Option<TimeRange>,
    pub per: Normalization,
}

/// Stands for a [`Baseline`] in a cache, which must not keep recordings alive.
pub type BaselineKey = ([Vec<u64>; 2], Option<TimeRange>, Normalization);

impl Baseline {
    pub(crate) fn key(&self) -> BaselineKey {
        let serials = |runs: &Vec<Arc<Recording>>| runs.iter().map(|run| run.serial).collect();
        ([&self.runs, &self.more_runs].map(serials), self.range, self.per.clone())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Normalization {
    Total,
    #[default]
    Second,
    Share,
    /// Each event of this type is one operation.
    Event(String),
    /// The operations of the baseline, and then those of the other side.
    Operations([Operations; 2]),
}

/// How much work one run did in its range: a count, or a benchmark's score.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Operations {
    pub(crate) text: String,
    pub(crate) amount: OrderedFloat<f64>,
    pub(crate) is_per_second: bool,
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
            None => Err(Error::Usage(format!(
                "'{text}' is neither a count, such as 20000, nor a score, such as 530 ops/s or 1.9 ms/op."
            ))),
        }
    }
}
