//! Answers questions about a recording, with a folder for each.
//!
//! An analysis is a function from a query and options to a result with its notes on trust.

pub mod bins;
pub mod compare;
pub mod cpu;
pub mod diagnosis;
pub mod events;
pub(crate) mod exceptions;
pub mod flame;
pub(crate) mod gc;
pub mod histogram;
pub(crate) mod io;
pub(crate) mod locks;
pub(crate) mod memory;
pub mod profile;
pub mod runtime;
pub mod table;
pub mod threads;
pub mod timeline;
pub(crate) use self::bins::Bins;
pub(crate) use self::bins::Point;
