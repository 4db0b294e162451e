//! The formats that are read besides flight recordings.

use std::sync::Arc;

use super::segment::Segment;
use super::{foreign, thread_dump};
use crate::Result;
use crate::input::jfr::File;

/// The size limit for files in these formats, which are read into memory whole.
const MOST_BYTES: usize = 256 << 20;

pub struct Format {
    /// Tests the first bytes of a file.
    pub recognises: fn(&[u8]) -> bool,
    pub read: fn(&[u8]) -> Arc<dyn Segment>,
}

const FORMATS: [Format; 1] = [thread_dump::FORMAT];

/// The contents of a file, if it has one of these formats.
pub fn read(file: &File) -> Result<Option<Arc<dyn Segment>>> {
    let mut buffer = Vec::new();
    let start = file.read(0..file.length().min(foreign::TELLING_BYTES), &mut buffer)?;
    let is_its_format =
        |format: &&Format| !start.starts_with(foreign::MAGIC) && (format.recognises)(start);
    let Some(format) = FORMATS.iter().find(is_its_format) else { return Ok(None) };
    if file.length() > MOST_BYTES {
        return Err(file.unreadable("it is larger than the limit of 256 MiB for its format"));
    }
    Ok(Some((format.read)(file.read(0..file.length(), &mut buffer)?)))
}
