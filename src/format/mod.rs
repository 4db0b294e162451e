//! Turns the bytes of a recording into columns and values.
//!
//! No other layer sees bytes, ticks or pool keys. Every chunk is decoded from its own metadata,
//! constants and clock, so chunks can be read in parallel and may come from different JVMs.

mod chunk;
mod columns;
mod constants;
mod file;
mod foreign;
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
mod unpack;
mod value;

pub use chunk::{Chunk, Loaded, SchemaCache};
pub use columns::{FieldInfo, Kind, NULL};
pub use file::{Access, Allowance, File, is_standard_input};
pub use header::Header;
pub use layout::{Layout, MAX_CHUNKS, Place};
pub use schema::Unit;
pub use stamp::FileChange;
pub use symbols::{FrameKind, Interning, RecordedMethod, RecordedThread};
pub use value::{Record, Value, ValueReader};

/// What is wrong with bytes that should have followed the format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(&'static str);

type Decoded<T> = Result<T, Damage>;
