//! Debrief, a viewer for Java Flight Recorder files.
//!
//! The layers are `format`, `store`, `query`, `analysis`, `export`, `record` and `investigation`,
//! and then `cli` and `app`. Each uses only those before it. See `docs/architecture.md`.

pub mod analysis;
#[cfg(feature = "gui")]
pub mod app;
pub mod cli;
mod error;
pub mod export;
mod format;
pub mod investigation;
mod platform;
pub mod query;
pub mod record;
pub mod store;
mod task;

pub use error::{Error, Result};
pub use task::Task;
