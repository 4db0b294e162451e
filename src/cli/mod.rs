//! The command line: arguments in, tables out.

mod arguments;
mod check;
mod invocation;
mod launch;
mod outcome;
mod run;

mod stacks;
mod view;

pub use self::launch::Launch;
pub use self::run::{grammar, main};
