//! Which locks threads queue for, and who holds them.

pub(crate) mod contention;
pub(crate) mod holders;
pub(crate) mod tables;

pub(crate) use self::tables::*;
