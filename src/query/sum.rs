//! Totals that come out the same in whatever order workers add to them.

use std::ops::{Add, AddAssign, Sub};

use super::table::Cell;

/// A total that knows how far chance could have moved it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
// There is one for every stack, and padding would make each a third larger.
#[repr(Rust, packed(8))]
pub struct Sum {
    pub total: i64,
    /// Floats would round differently in each order of adding.
    squares: u128,
}

impl Sum {
    #[inline]
    pub fn of(weight: i64) -> Self {
        Self { total: weight, squares: u128::from(weight.unsigned_abs()).pow(2) }
    }

    pub fn new(total: i64, squares: f64) -> Self {
        Self { total, squares: squares as u128 }
    }

    /// The sum of the squared weights. For random arrivals, it estimates the total's variance.
    pub fn squares(self) -> f64 {
        self.squares as f64
    }

    /// The cell for a [`Column::squares`](super::Column::squares) column.
    pub fn squares_cell(self) -> Cell {
        self.squares().into()
    }
}

impl Add for Sum {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            total: self.total.saturating_add(other.total),
            squares: self.squares.saturating_add(other.squares),
        }
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self {
            total: self.total.saturating_sub(part.total).max(0),
            squares: self.squares.saturating_sub(part.squares),
        }
    }
}

impl AddAssign for Sum {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Sum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

/// Floats of about one size are whole multiples of one power of two. It adds them as integers, and
/// rounds only when it is read.
#[derive(Clone, Default)]
pub(super) struct FloatSum {
    /// Each band of exponents that has been met, with its total in units of its least.
    bands: Vec<(u32, i128)>,
}

impl FloatSum {
    /// This leaves room for 2⁴² values in a band.
    const BAND: u32 = 32;
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

    /// An infinity counts as twice the largest float, so the total overflows too.
    #[inline]
    pub fn add(&mut self, value: f64) {
        let bits = value.abs().to_bits();
        // Subnormal numbers have the scale of the least exponent, but no leading one.
        let exponent = ((bits >> Self::FRACTION_BITS) as u32).saturating_sub(1);
        let digits = i128::from(bits - (u64::from(exponent) << Self::FRACTION_BITS));
        let digits = digits << (exponent % Self::BAND);
        self.add_to(exponent / Self::BAND, if value < 0.0 { -digits } else { digits });
    }

    #[inline]
    fn add_to(&mut self, band: u32, amount: i128) {
        match self.bands.binary_search_by_key(&band, |it| it.0) {
            Ok(at) => self.bands[at].1 += amount,
            Err(at) => self.bands.insert(at, (band, amount)),
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.bands.into_iter().for_each(|(band, amount)| self.add_to(band, amount));
    }

    pub fn value(&self) -> f64 {
        let scaled = |&(band, total): &(u32, i128)| {
            let least_normal =
                f64::from_bits(u64::from(band * Self::BAND + 1) << Self::FRACTION_BITS);
            total as f64 * f64::EPSILON * least_normal
        };
        self.bands.iter().map(scaled).fold(0.0, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
        let mut sum = FloatSum::default();
        values.into_iter().for_each(|&value| sum.add(value));
        sum.value()
    }

    #[test]
    fn a_float_is_its_own_total() {
        for value in [0.0, 0.1, -1.5, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY] {
            assert_eq!(total(&[value]), value);
        }
    }

    #[test]
    fn the_order_of_adding_does_not_matter() {
        let values = [1e16, 0.1, 1.0, -1e16, 0.2, 0.3];
        assert_eq!([total(&values), total(values.iter().rev())], [1.6; 2]);

        let weights = [i64::from(u32::MAX)].into_iter().chain([33; 1000]).map(Sum::of);
        assert_eq!(weights.clone().sum::<Sum>(), weights.rev().sum());
    }
}
