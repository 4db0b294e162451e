//! Makes recordings of the user's own JVMs, through the JDK's `jcmd`.

mod jcmd;
mod plan;
mod session;
mod settings;

pub use jcmd::{Jcmd, Process, Running};
pub use plan::{Plan, Preset, Recipe};
pub use session::{Session, dump};
