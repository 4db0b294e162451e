//! Finds the chunks of a file, and says why when there are none.

use std::ops::Range;

use super::File;
use crate::Result;

pub(super) const MAGIC: &[u8] = b"FLR\0";
pub(super) const HEADER_BYTES: usize = 68;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Header {
    /// Since the Unix epoch.
    pub start_ns: i64,
    pub duration_ns: i64,
    pub(super) size: usize,
    pub(super) metadata_offset: usize,
    start_ticks: i64,
    ticks_per_second: i64,
    is_finished: bool,
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if !bytes.starts_with(MAGIC) {
            return Err(describe_foreign(bytes).to_owned());
        }
        let Some(bytes) = bytes.first_chunk::<HEADER_BYTES>() else {
            return Err("it is cut short in a chunk's header".to_owned());
        };
        let short = |at: usize| u16::from_be_bytes([bytes[at], bytes[at + 1]]);
        let long = |at: usize| i64::from_be_bytes(std::array::from_fn(|i| bytes[at + i]));
        match (short(4), short(6)) {
            (1 | 2, _) => {}
            (major, minor) => return Err(format!("it has the unknown format {major}.{minor}")),
        }
        let header = Self {
            size: long(8) as usize,
            metadata_offset: long(24) as usize,
            start_ns: long(32),
            duration_ns: long(40),
            start_ticks: long(48),
            ticks_per_second: long(56),
            is_finished: bytes[64] == 0,
        };
        if header.metadata_offset == 0 {
            return Err("a chunk is unfinished: its JVM is still running or was killed".to_owned());
        }
        let is_sane = (HEADER_BYTES..header.size).contains(&header.metadata_offset)
            && header.ticks_per_second > 0
            && header.start_ns >= 0
            && header.duration_ns >= 0;
        if !is_sane {
            return Err("a chunk's header is damaged".to_owned());
        }
        Ok(header)
    }

    pub fn end_ns(&self) -> i64 {
        self.start_ns.saturating_add(self.duration_ns)
    }

    /// When the chunk's tick counter read zero. HotSpot starts it with the JVM.
    pub fn clock_origin_ns(&self) -> i64 {
        self.clock().instant(0)
    }

    pub(super) fn clock(&self) -> Clock {
        Clock {
            start_ns: self.start_ns,
            start_ticks: self.start_ticks,
            ticks_per_ns: self.ticks_per_second as f64 / 1e9,
        }
    }
}

/// Converts with the JDK's own arithmetic, so that results agree to the nanosecond.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    start_ns: i64,
    start_ticks: i64,
    ticks_per_ns: f64,
}

impl Clock {
    #[inline]
    pub fn span(self, ticks: i64) -> i64 {
        (ticks as f64 / self.ticks_per_ns) as i64
    }

    #[inline]
    pub fn instant(self, ticks: i64) -> i64 {
        self.start_ns.saturating_add(self.span(ticks.wrapping_sub(self.start_ticks)))
    }
}

/// Where the chunks of a file are.
pub struct Layout {
    pub chunks: Vec<(Range<usize>, Header)>,
    /// Why the file is incomplete, if it is.
    pub problem: Option<String>,
}

pub fn find_chunks(file: &File) -> Result<Layout> {
    let mut chunks: Vec<(Range<usize>, Header)> = Vec::new();
    let (mut offset, mut buffer) = (0, Vec::new());
    let cause = loop {
        let left = file.length() - offset;
        let after_unfinished = chunks.last().is_some_and(|(_, header)| !header.is_finished);
        if left == 0 && !chunks.is_empty() {
            let problem = "its last chunk is unfinished, so the last second or so may be missing";
            return Ok(Layout { chunks, problem: after_unfinished.then(|| problem.to_owned()) });
        }
        let bytes = file.read(offset..offset + left.min(HEADER_BYTES), &mut buffer)?;
        match Header::parse(bytes) {
            Ok(header) if header.size > left => {
                break format!("it is cut short: a chunk of {} bytes has only {left}", header.size);
            }
            Ok(header) if u32::try_from(header.size).is_err() => {
                break "a chunk is larger than the limit of 4 GiB".to_owned();
            }
            Ok(header) => {
                let span = offset..offset + header.size;
                offset = span.end;
                chunks.push((span, header));
            }
            Err(_) if after_unfinished => {
                break "it is unfinished: its JVM is still running or was killed".to_owned();
            }
            Err(_) if offset > 0 && !bytes.starts_with(MAGIC) => {
                break "what follows a chunk is not a chunk".to_owned();
            }
            Err(cause) => break cause,
        }
    };
    if chunks.is_empty() {
        return Err(file.unreadable(cause));
    }
    let lost = file.length() - offset;
    let problem = format!("{cause}. The last {lost} of its {} bytes are left out", file.length());
    Ok(Layout { chunks, problem: Some(problem) })
}

fn describe_foreign(start: &[u8]) -> &'static str {
    match start {
        [] => "it is empty. A JVM fills the file only when the recording is stopped or dumped",
        [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it first",
        [b'P', b'K', 3, 4, ..] => "it is a zip archive; unpack it first",
        [0x04, 0x22, 0x4d, 0x18, ..] => "it is compressed with LZ4; unpack it first",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "it is compressed with zstd; unpack it first",
        _ if start.starts_with(b"JAVA PROFILE") => "it is a heap dump, not a flight recording",
        _ => "it is not a flight recording",
    }
}
