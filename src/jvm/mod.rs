//! What the JVM's events and frames mean.

pub mod advice;
pub(crate) mod corrections;
pub mod event;
mod flags;
pub mod notes;
pub(crate) mod origin;
pub(crate) mod processors;
pub(crate) mod readings;
pub(crate) mod recorder;
pub(crate) mod sampling;
pub(crate) mod secrets;
mod semantics;
pub(crate) mod settings;
pub(crate) mod sources;
mod thread_loads;
mod thread_starts;
pub(crate) mod waits;
