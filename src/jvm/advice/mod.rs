//! Knows which JVM has which event, setting and option, and how it spells them.
//!
//! All advice is built here. A [`RecordingNeed`] says what should be recorded, and becomes a
//! [`Remedy`] for one [`Jdk`]. Prose that names an option goes through [`Jdk::fitting`].

mod events;
mod jdk;
mod need;
mod options;
mod remedy;

pub use self::jdk::Jdk;
pub use self::need::{EventSettings, RecordingNeed, enabling, jfc};
pub use self::remedy::{JFC_NAME, quote};
