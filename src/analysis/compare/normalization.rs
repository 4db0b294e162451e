//! What amounts are divided by before they are compared.

use super::sides::side_name;
use crate::model::{Unit, units};
use crate::query::{
    Aggregate, Filter, Grouping, Input, Normalization, Operations, Query, Selection,
};
use crate::store::{Recording, simple_name};
use crate::{Error, Result};

impl From<Operations> for String {
    fn from(operations: Operations) -> Self {
        operations.text
    }
}

impl Normalization {
    /// `name` is `total`, `second`, `share` or an event type.
    pub fn parse(name: &str, recording: &Recording) -> Result<Self> {
        Ok(match name {
            "total" => Self::Total,
            "second" => Self::Second,
            "share" => Self::Share,
            _ => Self::Event(match recording.find_event_type(name) {
                Ok(ty) => ty.name.to_string(),
                Err(_) => {
                    let types = recording.event_types().map(|ty| &*ty.name);
                    let known = ["total", "second", "share"].into_iter().chain(types);
                    return Err(Error::unknown("normalisation or event type", name, known));
                }
            }),
        })
    }

    /// The words that complete "Changes are".
    pub fn phrase(&self) -> String {
        match self {
            Self::Total => "in total".to_owned(),
            Self::Second => "per second".to_owned(),
            Self::Share => "by share".to_owned(),
            Self::Event(name) => format!("per {}", simple_name(name)),
            Self::Operations(_) => "per operation".to_owned(),
        }
    }

    /// The title for a column of changes.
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

    pub fn swapped(mut self) -> Self {
        if let Self::Operations(sides) = &mut self {
            sides.reverse();
        }
        self
    }

    /// What a run's amounts are divided by. For shares that is found later, from the source.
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
                    Error::NoEvidence(format!(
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
