//! A total that knows how far chance could have moved it.

use std::ops::{Add, AddAssign, Sub};

use super::Cell;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sum {
    pub total: i64,
    /// Of the weights. If events arrive at random, this estimates the total's variance.
    pub squares: f64,
}

impl Sum {
    /// Of one event.
    #[inline]
    pub fn of(weight: i64) -> Self {
        Self { total: weight, squares: weight as f64 * weight as f64 }
    }

    /// The cell for a [`Heading::squares`](super::Heading::squares) column.
    pub fn squares_cell(self) -> Cell {
        self.squares.into()
    }
}

impl Add for Sum {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            total: self.total.saturating_add(other.total),
            squares: self.squares + other.squares,
        }
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self {
            total: self.total.saturating_sub(part.total).max(0),
            squares: (self.squares - part.squares).max(0.0),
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
