//! What the JVM's events mean: one module per question.
//!
//! An analysis is a function from a [`Query`](crate::query::Query) and options to a result with its
//! notes on trust. The window and the command line both show what these return.

mod allocation;
pub mod browser;
pub mod budget;
pub mod compare;
mod corrections;
mod cpu_time;
pub mod dumps;
pub mod events;
mod flags;
pub mod flame;
pub mod gc;
mod histogram;
pub mod holders;
pub mod lanes;
pub mod latencies;
mod leaks;
mod locks;
pub mod methods;
pub mod notes;
pub mod origin;
pub mod outline;
pub mod overview;
mod parts;
pub mod plotted;
mod processors;
pub mod profile;
mod recipe;
mod recorder;
mod retained;
mod runtime;
mod sampling;
pub mod series;
mod settings;
pub mod setup;
mod sheet;
mod source;
pub mod source_files;
mod subsets;
pub mod summary;
mod thread_loads;
mod thread_starts;
pub mod threads;
mod throwables;
pub mod timeline;
pub mod timing;
mod tracks;
pub mod views;
mod waits;
mod wall;
mod weighing;

pub use sheet::{Link, Sheet, Topic};
pub use source::Source;
pub use waits::Activity;
