//! Knows which JVM has which event, setting and option, and how it spells them.
//!
//! All advice is built here. A [`Wish`] says what should be recorded, and becomes a [`Remedy`] for
//! one [`Jdk`]. Prose that names an option goes through [`Jdk::fitting`].

mod events;
mod jdk;
mod options;
mod remedy;
mod wish;

pub use self::jdk::Jdk;
pub use self::remedy::{JFC_NAME, Remedy, quote};
pub use self::wish::{EventSettings, Wish, enabling, jfc};
