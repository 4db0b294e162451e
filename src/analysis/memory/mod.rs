//! What is allocated, what stays on the heap, and what lies outside it.

mod leaks;
pub(crate) mod tables;

pub(crate) use self::tables::*;
