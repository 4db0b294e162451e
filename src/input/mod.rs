//! Turns the bytes of a file into segments of events.

mod foreign;
pub(crate) mod formats;
pub(crate) mod jfr;
mod record;
mod segment;
mod symbols;
mod thread_dump;
mod unpack;

pub use self::record::{Record, Value};
pub use self::segment::{
    BlockColumns, FieldInfo, FieldKind, RecordReader, Segment, SegmentReader, TypeInfo,
};
pub use self::symbols::{FrameKind, Interning, RecordedMethod, RecordedThread};
