//! Converts chunks of format 0.9, from Oracle JDK 7 and 8, to format 2 under modern names.
//!
//! Nothing else then needs to know of the old format. Its keys can be redefined within a chunk, so
//! every definition gets a key of its own.

mod convert;
mod description;
mod names;
mod quirks;
mod types;
mod writer;

pub use self::convert::{VERSION, convert, size};
