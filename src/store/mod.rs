//! A [`Recording`]: indexed at open, with columns and stacks decoded on first use.

mod cache;
mod call_path;
mod chunks;
mod column;
mod decode;
mod event_type;
mod folder;
mod generated;
mod interner;
mod jvm;
mod method;
mod origin;
mod recording;
mod successions;
mod symbols;
mod thread;

pub use cache::{Cache, Footprint};
pub use call_path::CallPath;
pub use column::{Column, Columns};
pub use event_type::{Block, DURATION, EventType, STACK, START};
pub use folder::{is_recording, recordings_in};
pub use generated::{stable_class_name, stable_method_name};
pub use jvm::{Jvm, JvmId};
pub use method::{Method, is_jdk_class, is_recorder_class, java_class_name, simple_name};
pub use recording::Recording;
pub use symbols::{
    Frame, FrameId, MethodId, RecordedMethodId, Stack, StackId, Symbols, TextId, ThreadId,
};
pub use thread::{Thread, ThreadKey, pool_of};

pub use crate::format::{
    Access, FieldInfo, FileChange, FrameKind, Kind, NULL, Record, Unit, Value, is_standard_input,
};
