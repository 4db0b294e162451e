//! The command line: arguments in, tables out.

mod arguments;
mod check;
mod inputs;
mod launch;
mod outcome;
mod run;
mod saved;
mod stacks;
mod view;

pub use self::launch::Launch;
pub use self::run::{grammar, main};
