//! Garbage collection. Events join on the collection's id, within one JVM.

mod collections;
mod parts;
mod pauses;
pub(crate) mod tables;

pub(crate) use self::collections::heap_readings;
pub use self::collections::pause_source;
pub use self::pauses::pauses;
pub(crate) use self::tables::*;
