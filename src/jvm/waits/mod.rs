//! What a thread that is not running waits for, and whether it is idle.

pub(crate) mod activity;
pub(crate) mod classes;
mod habits;
pub(crate) mod idle;
pub(crate) mod sightings;
pub(crate) mod wait;
