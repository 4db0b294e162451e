//! The timeline: CPU, heap with GC pauses, and the density of the current source.

mod axis;
mod gestures;
pub(crate) mod plot;
mod sides;
mod strip;
mod tracks;

pub use self::axis::Axis;
pub use self::gestures::{Gestures, Wheel};
pub use self::plot::paint_range;
pub use self::strip::{Timelines, time_mode_menu};
