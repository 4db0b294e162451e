//! A [`Recording`]: indexed at open, with columns and stacks decoded on first use.

mod cache;
mod call_path;
mod chunks;
mod class_names;
mod column;
mod decode;
mod event_type;
mod folder;
mod generated;
mod inheritance;
mod interner;
mod jvm;
mod method;
mod origin;
mod recording;
mod sites;

mod successions;
mod symbols;
mod thread;

pub use self::cache::Footprint;
pub use self::call_path::CallPath;
pub use self::class_names::{is_jdk_class, is_recorder_class, java_class_name, simple_name};
pub use self::column::{Vector, Vectors};
pub use self::event_type::{Block, DURATION, EventType, STACK, START};
pub use self::folder::{is_recording, recordings_in};
pub use self::generated::{
    stable_class_name, stable_classes, stable_method_name, stable_method_path,
};
pub use self::jvm::{Jvm, JvmId};
pub use self::method::Method;
pub use self::recording::Recording;
pub use self::sites::{site_of, throwable_constructors};
pub use self::symbols::{
    Frame, FrameId, MethodId, RecordedMethodId, Stack, StackId, Symbols, TextId, ThreadId,
};
pub use self::thread::{Thread, ThreadKey, pool_of};
pub use crate::input::jfr::{Access, FileChange, is_standard_input};
pub use crate::input::{FieldInfo, FieldKind, FrameKind, Record, Value};
