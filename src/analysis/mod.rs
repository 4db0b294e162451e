//! What the JVM's events mean: one module per question.
//!
//! An analysis is a function from a [`Query`](crate::query::Query) and options to a result with its
//! notes on trust. The window and the command line both show what these return.

pub mod events;
pub mod flame;
pub mod methods;
pub mod notes;
pub mod origin;
mod secrets;
mod settings;
mod source;
mod subsets;
pub mod summary;
pub mod threads;
pub mod timeline;
pub mod views;

pub use source::Source;
