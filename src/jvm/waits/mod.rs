//! What a thread that is not running waits for, and whether it is idle.

pub(crate) mod activity;
pub(crate) mod classes;
pub(crate) mod idle;
