//! Stacks as a row or a panel shows them.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::store::{Method, Stack, Symbols, throwable_constructors};

/// A method and a line, from the innermost frame outwards.
pub type Lines = Vec<(Arc<Method>, Option<u32>)>;

pub fn lines(stack: &Stack, symbols: &Symbols) -> Lines {
    symbols.visible_frames(stack).map(|(frame, method)| (method.clone(), frame.line)).collect()
}

/// The frame that names a stack: the innermost outside the JDK, if there is one.
pub fn own_frame(lines: &Lines) -> Option<&(Arc<Method>, Option<u32>)> {
    let callers = &lines[throwable_constructors(lines.iter().map(|line| &line.0))..];
    callers.iter().find(|(method, _)| !method.is_jdk).or(callers.first()).or(lines.first())
}

/// Adds up the weights of equal keys.
pub(crate) fn heaviest_first<K: Ord + std::hash::Hash>(
    items: impl IntoIterator<Item = (K, i64)>,
) -> Vec<(K, i64)> {
    let mut sums = HashMap::<K, i64>::default();
    for (key, weight) in items {
        let sum = sums.entry(key).or_default();
        *sum = sum.saturating_add(weight);
    }
    sums.into_iter().sorted_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0))).collect()
}
