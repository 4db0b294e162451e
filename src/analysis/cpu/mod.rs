//! Which code runs, and how much of the processors it takes.

pub(crate) mod load;
pub mod methods;
pub mod source_files;
pub(crate) mod tables;
pub mod timing;

pub(crate) use self::load::Load;
pub(crate) use self::tables::*;
