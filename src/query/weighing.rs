//! What an event weighs, where that takes more than one field.

use super::rows::{Measure, Rows};
use crate::input::FieldKind;
use crate::model::NULL;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Weighing {
    pub measure: Measure,
    /// The field to take where the measure's is zero.
    pub fallback: Option<&'static str>,
    /// A field that says how many like it an event stands for, which multiplies its measure.
    pub factor: Option<&'static str>,
}

impl From<Measure> for Weighing {
    fn from(measure: Measure) -> Self {
        Self { measure, fallback: None, factor: None }
    }
}

impl Weighing {
    /// The fields to ask a scan for.
    pub fn fields<'a>(self) -> impl Iterator<Item = &'a str> {
        [self.measure.field()].into_iter().chain(self.fallback).chain(self.factor)
    }

    /// Events that are not selected weigh zero. `counted` is [`Rows::counted`].
    pub fn weights(self, rows: &Rows, counted: &[bool]) -> Vec<i64> {
        let mut weights = rows.weights(self.measure, counted);
        if let Some(field) = self.fallback {
            let others = rows.weights(Measure::Field(field), counted);
            for (weight, other) in weights.iter_mut().zip(others) {
                *weight = if *weight == 0 { other } else { *weight };
            }
        }
        if let Some(field) = self.factor {
            let kind = rows.event_type().field(field).map(|field| field.kind);
            for (weight, factor) in weights.iter_mut().zip(rows.column(field).values()) {
                *weight = match kind {
                    _ if factor == NULL => *weight,
                    Some(FieldKind::Float(_)) => {
                        (*weight as f64 * f64::from_bits(factor as u64)) as i64
                    }
                    _ => weight.saturating_mul(factor),
                }
                .max(0);
            }
        }
        weights
    }
}
