//! Which events of a type are kept.

use rayon::prelude::*;

use crate::store::{Block, EventType, Footprint, Vectors};

#[derive(Clone)]
pub(super) enum Keep {
    All,
    None,
    Rows(Vec<bool>),
}

/// An entry for each block of the type.
#[derive(Clone)]
pub struct Mask(pub(super) Vec<Keep>);

impl Mask {
    pub fn whole_blocks(ty: &EventType, keep: impl Fn(&Block) -> bool) -> Self {
        Self(
            ty.blocks
                .iter()
                .map(|block| if keep(block) { Keep::All } else { Keep::None })
                .collect(),
        )
    }

    /// `keep` is given a block's number, and judges each of its rows.
    pub fn by_block(blocks: usize, keep: impl Fn(usize) -> Vec<bool> + Sync) -> Self {
        Self((0..blocks).into_par_iter().map(|block| Keep::new(keep(block))).collect())
    }

    pub fn by_value(columns: &Vectors, keep: impl Fn(i64) -> bool + Sync) -> Self {
        Self::by_block(columns.0.len(), |block| columns.0[block].map(&keep))
    }

    /// Caches the answers, which suits a slow `keep` and a column that repeats its values.
    pub fn by_distinct_value(columns: &Vectors, keep: impl Fn(i64) -> bool + Sync) -> Self {
        Self::by_block(columns.0.len(), |block| {
            let (mut known, mut last) = (foldhash::HashMap::default(), None);
            columns.0[block].map(|cell| match last {
                Some((last_cell, is_kept)) if last_cell == cell => is_kept,
                _ => last.insert((cell, *known.entry(cell).or_insert_with(|| keep(cell)))).1,
            })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|keep| matches!(keep, Keep::None))
    }

    pub fn and(self, other: Self) -> Self {
        self.combine(other, true)
    }

    pub fn or(self, other: Self) -> Self {
        self.combine(other, false)
    }

    fn combine(self, other: Self, needs_both: bool) -> Self {
        let combine = |pair| match pair {
            (Keep::Rows(mut a), Keep::Rows(b)) => {
                a.iter_mut()
                    .zip(b)
                    .for_each(|(a, b)| *a = if needs_both { *a & b } else { *a | b });
                Keep::new(a)
            }
            (Keep::All, other) | (other, Keep::All) => {
                if needs_both {
                    other
                } else {
                    Keep::All
                }
            }
            (Keep::None, other) | (other, Keep::None) => {
                if needs_both {
                    Keep::None
                } else {
                    other
                }
            }
        };
        Self(self.0.into_iter().zip(other.0).map(combine).collect())
    }
}

impl std::ops::Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        let invert = |keep| match keep {
            Keep::All => Keep::None,
            Keep::None => Keep::All,
            Keep::Rows(rows) => Keep::Rows(rows.into_iter().map(|is_kept| !is_kept).collect()),
        };
        Self(self.0.into_iter().map(invert).collect())
    }
}

impl Keep {
    pub fn new(rows: Vec<bool>) -> Self {
        match (rows.contains(&true), rows.contains(&false)) {
            (true, true) => Self::Rows(rows),
            (true, false) => Self::All,
            (false, _) => Self::None,
        }
    }

    /// Resets the values of rows that are not kept.
    #[inline]
    pub fn clear_others<T: Default + Copy>(&self, values: &mut [T]) {
        match self {
            Self::All => {}
            Self::None => values.fill(T::default()),
            Self::Rows(rows) => {
                for (value, &is_kept) in values.iter_mut().zip(rows) {
                    *value = if is_kept { *value } else { T::default() };
                }
            }
        }
    }
}

impl Footprint for Mask {
    fn bytes(&self) -> usize {
        self.0.iter().map(|keep| if let Keep::Rows(rows) = keep { rows.len() } else { 1 }).sum()
    }
}
