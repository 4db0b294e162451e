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
mod segment;
mod stamp;
mod symbols;
mod value;

pub use self::chunk::{Chunk, SchemaCache};

pub use self::file::{Access, File, OpenBudget, is_standard_input};
pub use self::layout::{ChunkSpan, FileLayout, MAX_CHUNKS};
pub use self::stamp::FileChange;
