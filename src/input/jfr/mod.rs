//! Reads Flight Recorder's chunks as columns and values.

mod chunk;
mod columns;
mod constants;
mod damage;
mod file;
mod header;
mod layout;
mod legacy;
mod metadata;
mod quirks;
mod reader;
mod records;
mod salvage;
mod schema;
mod sizes;
mod stamp;
mod symbols;
mod value;

pub use self::chunk::{Chunk, LoadedChunk, SchemaCache};
pub use self::columns::{FieldInfo, FieldKind};
pub use self::file::{Access, File, OpenBudget, is_standard_input};
pub use self::layout::{ChunkSpan, FileLayout, MAX_CHUNKS};
pub use self::stamp::FileChange;
pub use self::symbols::{FrameKind, Interning, RecordedMethod, RecordedThread};
pub use self::value::{Record, Value, ValueReader};
