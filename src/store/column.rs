//! One field of a block of events, stored in as few bytes as its values allow.

use std::ops::RangeInclusive;

use super::cache::Footprint;
use crate::model::NULL;

#[derive(Clone)]
pub struct Vector {
    len: usize,
    /// The least value that is not null. Narrow codes count from one below it; zero is null.
    min: i64,
    max: i64,
    codes: Codes,
}

#[derive(Clone)]
enum Codes {
    Same(i64),
    Byte(Box<[u8]>),
    Short(Box<[u16]>),
    Int(Box<[u32]>),
    Wide(Box<[i64]>),
}

impl Vector {
    pub fn nulls(len: usize) -> Self {
        Self { len, min: i64::MAX, max: NULL, codes: Codes::Same(NULL) }
    }

    pub fn new(values: Vec<i64>) -> Self {
        let (mut min, mut max, mut has_null) = (i64::MAX, NULL, false);
        for &value in &values {
            min = min.min(if value == NULL { i64::MAX } else { value });
            max = max.max(value);
            has_null |= value == NULL;
        }
        let len = values.len();
        let codes = values.iter().map(|&value| if value == NULL { 0 } else { value - min + 1 });
        let codes = match max.abs_diff(min) {
            _ if max == NULL => Codes::Same(NULL),
            0 if !has_null => Codes::Same(min),
            0..0xff => Codes::Byte(codes.map(|code| code as u8).collect()),
            0xff..0xffff => Codes::Short(codes.map(|code| code as u16).collect()),
            0xffff..0xffff_ffff => Codes::Int(codes.map(|code| code as u32).collect()),
            _ => Codes::Wide(values.into()),
        };
        Self { len, min, max, codes }
    }

    /// A copy with `amount` taken off each value.
    pub(super) fn lowered(&self, amount: i64) -> Self {
        let lower = |value: i64| if value == NULL { NULL } else { value.saturating_sub(amount) };
        if amount == 0 { self.clone() } else { Self::new(self.map(lower)) }
    }

    /// The span of the values that are not null.
    pub fn bounds(&self) -> Option<RangeInclusive<i64>> {
        (self.max != NULL).then_some(self.min..=self.max)
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> i64 {
        match &self.codes {
            Codes::Same(value) => *value,
            Codes::Byte(codes) => self.widen(codes[row]),
            Codes::Short(codes) => self.widen(codes[row]),
            Codes::Int(codes) => self.widen(codes[row]),
            Codes::Wide(values) => values[row],
        }
    }

    /// Applies `convert` to every value. This is much quicker than [`Self::get`] in a loop.
    #[inline]
    pub fn map<T>(&self, mut convert: impl FnMut(i64) -> T) -> Vec<T> {
        match &self.codes {
            Codes::Same(value) => (0..self.len).map(|_| convert(*value)).collect(),
            Codes::Byte(codes) => codes.iter().map(|&code| convert(self.widen(code))).collect(),
            Codes::Short(codes) => codes.iter().map(|&code| convert(self.widen(code))).collect(),
            Codes::Int(codes) => codes.iter().map(|&code| convert(self.widen(code))).collect(),
            Codes::Wide(values) => values.iter().map(|&value| convert(value)).collect(),
        }
    }

    pub fn values(&self) -> Vec<i64> {
        self.map(|value| value)
    }

    #[inline(always)]
    fn widen(&self, code: impl Into<i64>) -> i64 {
        match code.into() {
            0 => NULL,
            code => self.min + (code - 1),
        }
    }
}

/// One field of all events of a type: a column for each of its blocks.
pub struct Vectors(pub Vec<Vector>);

impl Footprint for Vectors {
    fn bytes(&self) -> usize {
        let width = |column: &Vector| match column.codes {
            Codes::Same(_) => 0,
            Codes::Byte(_) => 1,
            Codes::Short(_) => 2,
            Codes::Int(_) => 4,
            Codes::Wide(_) => 8,
        };
        self.0.iter().map(|column| size_of::<Vector>() + column.len * width(column)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_at_the_edge_of_every_width() {
        for span in [0, 1, 254, 255, 256, 65_534, 65_535, 0xffff_fffe, 0xffff_ffff, i64::MAX] {
            for values in
                [vec![-9, span - 9], vec![NULL, -9, span - 9], vec![i64::MAX - span, i64::MAX]]
            {
                let column = Vector::new(values.clone());
                assert_eq!(column.values(), values);
                assert_eq!(column.get(1), values[1]);
            }
        }
        assert_eq!(Vector::new(vec![NULL; 3]).bounds(), None);
    }
}
