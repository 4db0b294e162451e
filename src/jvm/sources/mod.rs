//! The sources of stacks: which events each has, and what they weigh.

pub(crate) mod allocation;
pub(crate) mod cpu_time;
mod first_loads;
pub(crate) mod part;
mod parts;
mod retained;
pub(crate) mod source;
pub(crate) mod subsets;
pub(crate) mod throwables;
pub(crate) mod waits;
mod wall;
pub(crate) mod weighing;
