//! What threads do and wait for.

pub(crate) mod budget;
mod cost;
pub mod dumps;
pub(crate) mod latencies;
pub mod pools;
pub(crate) mod starts;
pub(crate) mod tables;
pub(crate) mod tracks;
mod unrecorded;
pub(crate) mod workload;

pub(crate) use self::cost::{Cost, time_of};
pub(crate) use self::latencies::WaitKey;
pub(crate) use self::pools::NamedThreads;
pub(crate) use self::tables::*;
