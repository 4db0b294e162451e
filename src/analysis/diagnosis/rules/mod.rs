//! The rules, by theme. A new one goes in its theme's `RULES`, and in the manual's findings.

pub(crate) mod code;
pub(crate) mod cpu;
pub(crate) mod failures;
pub(crate) mod gc;
pub(crate) mod growth;
pub(crate) mod heap;
pub(crate) mod native;
pub(crate) mod recording;
mod rule;
pub(crate) mod setup;
pub(crate) mod threads;

pub(super) use self::rule::found;
pub use self::rule::{Needs, Rule};
