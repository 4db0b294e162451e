//! What the JVM's events and frames mean.

pub mod advice;
pub(crate) mod corrections;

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
pub(crate) use self::origin::CodeOrigin;
pub(crate) use self::settings::Settings;
pub(crate) use self::sources::weighing::WeightedRows;
