//! What threads do and wait for.

pub(crate) mod budget;
pub mod dumps;
pub(crate) mod latencies;
pub mod pools;
mod starts;
pub(crate) mod tables;
pub(crate) mod tracks;
pub(crate) mod unsampled;

pub(crate) use self::latencies::WaitKey;
pub(crate) use self::pools::NamedThreads;
pub(crate) use self::tables::*;
