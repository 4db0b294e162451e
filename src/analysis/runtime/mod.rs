//! The JVM itself, what surrounds it, and how it was recorded.

pub(crate) mod environment;
mod joins;
pub(crate) mod jvm;
pub mod setup;
pub mod summary;

pub(crate) use self::environment::*;
pub(crate) use self::jvm::*;
