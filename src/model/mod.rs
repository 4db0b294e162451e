//! The nouns that every layer shares.

pub(crate) mod error;
pub mod event;
pub mod field;
mod intervals;
mod source;
pub(crate) mod task;
mod time_range;
pub mod units;

pub use self::intervals::IntervalSet;
pub use self::source::{Activity, Source};
pub use self::time_range::TimeRange;
pub use self::units::{NULL, Unit};
