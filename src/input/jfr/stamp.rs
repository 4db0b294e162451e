//! Notices that a file has changed since it was opened.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use positioned_io::ReadAt;

use super::header::{HEADER_BYTES, Header};
use crate::input::foreign::MAGIC;
use crate::platform::inode;

/// A JVM flushes every second, and async-profiler whenever a buffer is full.
const LONGEST_FLUSH_INTERVAL: Duration = Duration::from_secs(60);

/// What has become of a recording's files. The graver changes come later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileChange {
    /// More of the same recording has been written.
    Grown,
    Replaced,
    Deleted,
}

/// A file as it was when it was opened.
pub struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    inode: u64,
    /// The header of the file's first chunk.
    header: Option<Header>,
}

impl Stamp {
    pub(crate) fn new(metadata: &fs::Metadata, start: &[u8]) -> Self {
        let (length, modified) = (metadata.len(), metadata.modified().ok());
        Self { length, modified, inode: inode(metadata), header: first_header(start) }
    }

    /// `is_unfinished` says whether a writer was still at work on the file. If none was, a longer
    /// file is another dump.
    pub fn change_at(&self, path: &Path, is_unfinished: bool) -> Option<FileChange> {
        let Ok(now) = fs::metadata(path) else { return Some(FileChange::Deleted) };
        if self.is_untouched(&now) {
            return None;
        }
        let has_grown = || fs::File::open(path).is_ok_and(|file| self.has_grown(&file, &now));
        let is_grown = is_unfinished && now.is_file() && has_grown();
        Some(if is_grown { FileChange::Grown } else { FileChange::Replaced })
    }

    pub fn is_recent(&self) -> bool {
        let age = |modified: SystemTime| modified.elapsed().unwrap_or_default();
        self.modified.is_some_and(|modified| age(modified) < LONGEST_FLUSH_INTERVAL)
    }

    /// Whether the open file still has the records that it had.
    pub(crate) fn is_kept_by(&self, file: &fs::File) -> bool {
        file.metadata().is_ok_and(|now| self.is_untouched(&now) || self.has_grown(file, &now))
    }

    /// Like [`Self::is_kept_by`], for a file that is mapped and so outlives its name.
    pub(crate) fn is_kept_at(&self, path: &Path) -> bool {
        let Ok(now) = fs::metadata(path) else { return true };
        self.is_untouched(&now)
            || inode(&now) != self.inode
            || fs::File::open(path).is_ok_and(|file| self.is_kept_by(&file))
    }

    fn is_untouched(&self, now: &fs::Metadata) -> bool {
        (now.len(), now.modified().ok(), inode(now)) == (self.length, self.modified, self.inode)
    }

    fn has_grown(&self, file: &fs::File, now: &fs::Metadata) -> bool {
        let mut start = [0; HEADER_BYTES];
        let header = file.read_exact_at(0, &mut start).ok().and_then(|()| first_header(&start));
        match (&self.header, header) {
            (Some(old), Some(new)) if old.is_finished => *old == new && now.len() > self.length,
            // A flush rewrites the header in place, and JDK 11 fills it in only at the end.
            (Some(old), Some(new)) => {
                (!old.has_clock() || old.identity() == new.identity()) && now.len() >= self.length
            }
            _ => self.length < HEADER_BYTES as u64,
        }
    }
}

fn first_header(start: &[u8]) -> Option<Header> {
    start.first_chunk().filter(|_| start.starts_with(MAGIC)).map(Header::parse)
}
