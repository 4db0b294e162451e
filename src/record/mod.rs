//! Makes recordings of the user's own JVMs, through the JDK's `jcmd`.

mod jcmd;
mod plan;
mod processes;
mod session;
mod settings;

pub use jcmd::{Jcmd, Running};
pub use plan::{Plan, Preset, Recipe};
pub use processes::Process;
pub use session::{Session, dump};
