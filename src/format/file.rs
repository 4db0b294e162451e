//! Access to a recording's bytes that stays safe when a JVM overwrites the file.

use std::fs;
use std::io::{self, Read, Write};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use memmap2::{Mmap, MmapMut};
use positioned_io::ReadAt;

use crate::{Error, Result, Task};

/// Up to this size, reading a file whole takes less time than a person notices.
const SMALL_FILE_BYTES: u64 = 64 << 20;
/// Reading a gap of this size costs less than another system call.
const MERGED_GAP_BYTES: usize = 16 << 10;
const COPY_STEP_BYTES: usize = 1 << 20;
/// The first chunk's header, whose start time tells one recording from another.
const START_BYTES: usize = super::header::HEADER_BYTES;

/// How long the bytes must stay as they were.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// For a command that ends in a moment: the file itself is mapped.
    Brief,
    /// For a window: the user's file is never mapped, since `jcmd JFR.dump` and JMH overwrite it.
    Lasting,
}

pub struct File {
    path: PathBuf,
    length: usize,
    contents: Contents,
}

enum Contents {
    Read(Vec<u8>),
    Mapped(Mmap),
    /// Read piece by piece until the private copy is ready.
    Open {
        file: fs::File,
        modified: Option<SystemTime>,
        start: [u8; START_BYTES],
        copy: OnceLock<Mmap>,
    },
}

/// Bytes of a file, of which at least the wanted ranges are filled in.
pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Sparse(MmapMut),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Sparse(bytes) => bytes,
        }
    }
}

impl File {
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        Self::open_contents(path, access).map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::NotFound => "there is no such file".to_owned(),
                io::ErrorKind::PermissionDenied => "you may not read it".to_owned(),
                _ if path.is_dir() => "it is a folder; choose a .jfr file in it".to_owned(),
                _ => error.to_string(),
            };
            Error::unreadable(path, cause)
        })
    }

    fn open_contents(path: &Path, access: Access) -> io::Result<Self> {
        let mut file = fs::File::open(path)?;
        let metadata = file.metadata()?;
        let mut length = metadata.len() as usize;
        let contents = if metadata.len() <= SMALL_FILE_BYTES {
            // A pipe or device states no length and may never end, so look at its start first.
            let mut bytes = Vec::with_capacity(length);
            (&mut file).take(16).read_to_end(&mut bytes)?;
            if bytes.starts_with(super::header::MAGIC) {
                file.read_to_end(&mut bytes)?;
            }
            length = bytes.len();
            Contents::Read(bytes)
        } else if access == Access::Brief {
            Contents::Mapped(map(&file)?)
        } else {
            let (start, modified) = (read_start(&file)?, metadata.modified().ok());
            Contents::Open { file, modified, start, copy: OnceLock::new() }
        };
        Ok(Self { path: path.to_owned(), length, contents })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// The bytes in `span`. They are read into `buffer` unless they are already in memory.
    pub(super) fn read<'a>(
        &'a self,
        span: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        if let Some(bytes) = self.in_memory() {
            return Ok(&bytes[span]);
        }
        if buffer.len() < span.len() {
            buffer.resize(span.len(), 0);
        }
        let bytes = &mut buffer[..span.len()];
        self.fill(bytes, span.start, std::iter::once(0..span.len()))?;
        Ok(bytes)
    }

    /// The bytes in `span`, of which only the `wanted` ranges, counted from its start, are used.
    pub(super) fn read_parts(
        &self,
        span: Range<usize>,
        wanted: impl FnOnce() -> Vec<Range<usize>>,
    ) -> Result<Bytes<'_>> {
        if let Some(bytes) = self.in_memory() {
            return Ok(Bytes::Borrowed(&bytes[span]));
        }
        let mut wanted = wanted();
        wanted.sort_unstable_by_key(|range| range.start);
        wanted.dedup_by(|next, kept| {
            let is_near = next.start <= kept.end + MERGED_GAP_BYTES;
            if is_near {
                kept.end = kept.end.max(next.end);
            }
            is_near
        });
        // Pages that are never written cost nothing.
        let mut bytes = MmapMut::map_anon(span.len()).map_err(|error| self.unreadable(error))?;
        self.fill(&mut bytes, span.start, wanted.into_iter())?;
        Ok(Bytes::Sparse(bytes))
    }

    /// Copies a large file to a nameless temporary one, after which changes to it do not matter.
    pub fn make_private_copy(&self, task: &Task) -> Result<()> {
        let Contents::Open { copy, .. } = &self.contents else { return Ok(()) };
        let failed = |error| self.unreadable(format!("no temporary copy could be made: {error}"));
        // On many Linux systems /tmp is memory.
        let is_ours_to_choose = cfg!(target_os = "linux") && std::env::var_os("TMPDIR").is_none();
        let folder = if is_ours_to_choose { "/var/tmp".into() } else { std::env::temp_dir() };
        let mut private = tempfile::tempfile_in(folder).map_err(failed)?;
        let mut buffer = Vec::new();
        for start in (0..self.length).step_by(COPY_STEP_BYTES) {
            task.check()?;
            let step = start..self.length.min(start + COPY_STEP_BYTES);
            private.write_all(self.read(step, &mut buffer)?).map_err(failed)?;
        }
        let _ = copy.set(map(&private).map_err(failed)?);
        Ok(())
    }

    pub(super) fn unreadable(&self, cause: impl ToString) -> Error {
        Error::unreadable(&self.path, cause)
    }

    /// All the bytes, unless they have to be read from the file.
    pub fn in_memory(&self) -> Option<&[u8]> {
        match &self.contents {
            Contents::Read(bytes) => Some(bytes),
            Contents::Mapped(bytes) => Some(bytes),
            Contents::Open { copy, .. } => copy.get().map(|bytes| &**bytes),
        }
    }

    fn fill(
        &self,
        bytes: &mut [u8],
        offset: usize,
        mut ranges: impl Iterator<Item = Range<usize>>,
    ) -> Result<()> {
        let Contents::Open { file, .. } = &self.contents else { return Ok(()) };
        let length = bytes.len();
        let read = ranges.try_for_each(|range| {
            let part = &mut bytes[range.start..range.end.min(length)];
            file.read_exact_at((offset + range.start) as u64, part)
        });
        self.check_unchanged()?;
        read.map_err(|error| self.unreadable(error))
    }

    fn check_unchanged(&self) -> Result<()> {
        let Contents::Open { file, modified, start, .. } = &self.contents else { return Ok(()) };
        let now = file.metadata().map_err(|error| self.unreadable(error))?;
        let is_untouched = now.len() == self.length as u64 && now.modified().ok() == *modified;
        let has_only_grown =
            || now.len() > self.length as u64 && read_start(file).is_ok_and(|now| now == *start);
        if is_untouched || has_only_grown() {
            return Ok(());
        }
        Err(self.unreadable("it was changed while it was being read; open it again"))
    }
}

fn read_start(file: &fs::File) -> io::Result<[u8; START_BYTES]> {
    let mut start = [0; START_BYTES];
    file.read_exact_at(0, &mut start)?;
    Ok(start)
}

fn map(file: &fs::File) -> io::Result<Mmap> {
    // SAFETY: the file is either our own nameless copy, which nothing else can reach, or is used
    // for a moment by one command. Mapping spares a copy that takes as long as indexing does.
    unsafe { Mmap::map(file) }
}
