//! Makes recordings of the user's own JVMs, through the JDK's `jcmd`.

mod jcmd;
mod plan;
mod processes;
mod session;
mod settings;

pub use self::jcmd::{Jcmd, Running};
pub use self::plan::{Preset, RecordingPlan};
pub use self::processes::Process;
pub use self::session::{StartedRecording, dump};
