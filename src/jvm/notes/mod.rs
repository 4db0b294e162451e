//! Says what a source measures, and how far to trust it.

mod absence;
mod limits;
mod measures;
mod source;
mod stacks;

pub use self::absence::{beyond_profiler, filtered_out, was_recording};
pub(crate) use self::limits::{count_title, limits, limits_of_types, virtual_threads};
pub use self::source::{Notes, left_alone, of_source};
pub(crate) use self::source::{lacks_debug_info, of_table};
pub use self::stacks::unjudged;
