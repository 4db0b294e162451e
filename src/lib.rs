//! Debrief, a viewer for Java Flight Recorder files.
//!
//! Each module is a layer that uses only those below it. See `docs/architecture.md`.

pub mod analysis;
#[cfg(feature = "gui")]
pub mod app;
pub mod catalog;
pub mod cli;
pub mod export;
mod input;
pub mod jvm;
pub mod model;
mod platform;
pub mod query;
pub mod session;
pub mod store;
pub mod target;

pub use crate::model::error::{Error, Result};
pub use crate::model::task::Task;
