//! Gets the chunks out of archives and pipes, as a stream and by their contents.

mod frames;
mod packing;
mod stream;
mod unpacker;
mod zip;

pub(crate) use self::packing::Packing;
pub(crate) use self::unpacker::{holds_recording, unpack};
