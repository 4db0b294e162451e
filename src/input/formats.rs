//! The formats that are read besides flight recordings.

use std::sync::Arc;
use std::time::SystemTime;

use super::segment::Segment;
use super::{foreign, thread_dump};
use crate::Result;
use crate::input::jfr::File;

/// The size limit for files in these formats, which are read into memory whole.
const MOST_BYTES: usize = 256 << 20;

pub struct Format {
    /// Tests the first bytes of a file.
    pub recognises: fn(&[u8]) -> bool,
    /// It is also given when the file was last written, for contents that state no time.
    pub read: fn(&[u8], i64) -> Segments,
}

const FORMATS: [Format; 1] = [thread_dump::FORMAT];

/// The contents of a file, if it has one of these formats.
pub fn read(file: &File) -> Result<Vec<Arc<dyn Segment>>> {
    let mut buffer = Vec::new();
    let start = file.read(0..file.length().min(foreign::TELLING_BYTES), &mut buffer)?;
    let Some(format) = FORMATS.iter().find(|format| (format.recognises)(start)) else {
        return Ok(Vec::new());
    };
    if file.length() > MOST_BYTES {
        return Err(file.unreadable("it is larger than the limit of 256 MiB for its format"));
    }
    let written = file.path().metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::now());
    let written_ns =
        written.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |it| it.as_nanos() as i64);
    Ok((format.read)(file.read(0..file.length(), &mut buffer)?, written_ns))
}

type Segments = Vec<Arc<dyn Segment>>;
