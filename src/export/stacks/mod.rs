//! The selected stacks, as a flame graph to look at or as a file for another tool.

mod caption;
mod collapsed;
mod html;
mod picture;
mod pprof;
mod prepare;
mod request;
mod sides;
mod speedscope;
mod svg;

pub use self::prepare::prepare;
pub use self::request::{StackExport, StackFormat};
