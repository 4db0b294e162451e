//! Access to a recording's bytes that stays safe when a JVM overwrites the file.

use std::io::{Read, Seek, Write};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use memmap2::Mmap;
use parking_lot::{Mutex, RwLock};
use positioned_io::ReadAt;
use tempfile::{SpooledData, SpooledTempFile};

use super::stamp::Stamp;
use crate::input::foreign::TELLING_BYTES;
use crate::input::unpack;
use crate::input::unpack::Packing;
use crate::{Error, Result, Task};

/// Up to this size, reading files whole takes less time than a person notices.
const SMALL_FILE_BYTES: usize = 64 << 20;
/// macOS lets a process have 256 open files.
const MOST_OPEN_FILES: usize = 32;
/// Reading a gap of this size costs less than another system call.
const MERGED_GAP_BYTES: usize = 16 << 10;
const COPY_STEP_BYTES: usize = 1 << 20;

/// How long the bytes must stay as they were.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// For a command that ends in a moment: the file itself is mapped.
    Brief,
    /// For a window: the user's file is never mapped, since `jcmd JFR.dump` and JMH overwrite it.
    Lasting,
}

/// What the files of a recording may still take between them. A folder can have thousands.
pub struct OpenBudget {
    memory_bytes: usize,
    open_files: usize,
    spare_buffers: SpareBuffers,
}

/// For reading chunks, until the private copies are ready. Fresh pages cost more than the reading.
type SpareBuffers = Arc<Mutex<Vec<Vec<u8>>>>;

impl Default for OpenBudget {
    fn default() -> Self {
        Self {
            memory_bytes: SMALL_FILE_BYTES,
            open_files: MOST_OPEN_FILES,
            spare_buffers: Arc::default(),
        }
    }
}

impl OpenBudget {
    pub fn charge(&mut self, file: &File) {
        if let FileContents::Read(bytes) = &file.contents {
            self.memory_bytes = self.memory_bytes.saturating_sub(bytes.len());
        }
        self.open_files = self.open_files.saturating_sub(file.in_memory().is_none().into());
    }

    /// A place for bytes that we make: in memory while they are few, and then in a nameless file.
    pub(crate) fn spool(&self) -> SpooledTempFile {
        tempfile::spooled_tempfile_in(self.memory_bytes, temporary_folder())
    }
}

pub struct File {
    path: PathBuf,
    length: usize,
    contents: FileContents,
    /// A pipe has none.
    stamp: Option<Stamp>,
    /// Why an archive could be unpacked only in part.
    pub(crate) problem: Option<String>,
}

enum FileContents {
    Read(Vec<u8>),
    /// The user's own file.
    Mapped(Mmap),
    Private(Mmap),
    /// Read piece by piece until the private copy is ready, and then closed.
    Open {
        file: RwLock<Option<fs::File>>,
        copy: OnceLock<Mmap>,
        has_failed_copy: AtomicBool,
        spare_buffers: SpareBuffers,
    },
}

/// Bytes of a file, of which the wanted ranges are filled in. The rest may be those of another chunk.
pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Lent(PooledBuffer<'a>),
}

/// A buffer that goes back to the spare ones.
pub struct PooledBuffer<'a> {
    buffer: Vec<u8>,
    length: usize,
    file: &'a File,
}

impl Drop for PooledBuffer<'_> {
    fn drop(&mut self) {
        let is_worth_keeping = !self.file.is_too_large_to_buffer(self.length);
        if let Some(spare) = self.file.spare_buffers().filter(|_| is_worth_keeping) {
            spare.lock().push(std::mem::take(&mut self.buffer));
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Lent(lent) => &lent.buffer[..lent.length],
        }
    }
}

impl File {
    /// Archives and pipes are unpacked now. The path `-` is standard input.
    pub fn open(
        path: &Path,
        access: Access,
        allowance: &mut OpenBudget,
        task: &Task,
    ) -> Result<Self> {
        let file = if is_standard_input(path) {
            Self::unpacked(io::stdin().lock(), Path::new("standard input"), allowance, task)?
        } else {
            Self::open_named(path, access, allowance, task)?
        };
        if allowance.open_files == 0 {
            file.make_private_copy(task, &|| {})?.map_err(|error| no_copy(path, error))?;
        }
        allowance.charge(&file);
        Ok(file)
    }

    fn open_named(
        path: &Path,
        access: Access,
        allowance: &OpenBudget,
        task: &Task,
    ) -> Result<Self> {
        let failed = |error| Error::from_io(path, error);
        let mut file = fs::File::open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Self::unpacked(file, path, allowance, task);
        }
        let (mut start, mut length) = (Vec::new(), metadata.len() as usize);
        (&mut file).take(TELLING_BYTES as u64).read_to_end(&mut start).map_err(failed)?;
        file.rewind().map_err(failed)?;
        let stamp = Some(Stamp::new(&metadata, &start));
        if Packing::of(&start).is_some() {
            task.add_work(length);
            return Ok(Self { stamp, ..Self::unpacked(file, path, allowance, task)? });
        }
        let contents = if length <= allowance.memory_bytes {
            let mut bytes = Vec::with_capacity(length);
            length = file.take(length as u64).read_to_end(&mut bytes).map_err(failed)?;
            FileContents::Read(bytes)
        } else if access == Access::Brief {
            crate::platform::explain_bus_errors();
            FileContents::Mapped(map(&file, length).map_err(failed)?)
        } else {
            FileContents::Open {
                file: Some(file).into(),
                copy: OnceLock::new(),
                has_failed_copy: false.into(),
                spare_buffers: allowance.spare_buffers.clone(),
            }
        };
        Ok(Self { stamp, ..Self::new(path, length, contents) })
    }

    fn new(path: &Path, length: usize, contents: FileContents) -> Self {
        Self { path: path.to_owned(), length, contents, stamp: None, problem: None }
    }

    fn unpacked(from: impl Read, path: &Path, allowance: &OpenBudget, task: &Task) -> Result<Self> {
        let mut spool = allowance.spool();
        let problem = unpack::unpack(from, path, &mut spool, task)?;
        Ok(Self { problem, ..Self::spooled(spool, path)? })
    }

    pub(crate) fn spooled(mut spool: SpooledTempFile, path: &Path) -> Result<Self> {
        let failed = |error| no_copy(path, error);
        let length = spool.stream_position().map_err(failed)? as usize;
        let contents = match spool.into_inner() {
            SpooledData::InMemory(bytes) => FileContents::Read(bytes.into_inner()),
            SpooledData::OnDisk(file) => FileContents::Private(map(&file, length).map_err(failed)?),
        };
        Ok(Self::new(path, length, contents))
    }

    /// Whether a file starts as a recording does, once any archive around it is opened.
    pub fn holds_recording(path: &Path) -> bool {
        fs::File::open(path).is_ok_and(unpack::holds_recording)
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        self.stamp.as_ref()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// The bytes in `span`. They are read into `buffer` unless they are already in memory.
    pub(crate) fn read<'a>(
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
    pub(crate) fn read_parts(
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
        let (spare, length) = (self.spare_buffers().and_then(|it| it.lock().pop()), span.len());
        // Pages that are never written cost nothing, so there is room for a somewhat larger chunk.
        let fresh = || vec![0; length + length / 4];
        let mut buffer = spare.filter(|it| it.len() >= length).unwrap_or_else(fresh);
        self.fill(&mut buffer[..length], span.start, wanted.into_iter())?;
        Ok(Bytes::Lent(PooledBuffer { buffer, length, file: self }))
    }

    fn spare_buffers(&self) -> Option<&SpareBuffers> {
        match &self.contents {
            FileContents::Open { copy, spare_buffers, .. } if copy.get().is_none() => {
                Some(spare_buffers)
            }
            _ => None,
        }
    }

    /// Whether a buffer of this size on each core would take about as much memory as the file.
    pub(crate) fn is_too_large_to_buffer(&self, chunk_bytes: usize) -> bool {
        chunk_bytes > SMALL_FILE_BYTES.max(self.length / 4)
    }

    /// Copies a large file to a nameless temporary one, after which changes to it do not matter.
    /// It calls `give_way` after every millisecond or so. The inner error is that of the copy, such
    /// as a lack of room, after which the file can still be read.
    pub fn make_private_copy(&self, task: &Task, give_way: &dyn Fn()) -> Result<io::Result<()>> {
        let result = self.copy_privately(task, give_way)?;
        if let FileContents::Open { has_failed_copy, .. } = &self.contents {
            has_failed_copy.store(result.is_err(), Ordering::Relaxed);
        }
        Ok(result)
    }

    pub fn has_failed_copy(&self) -> bool {
        matches!(&self.contents, FileContents::Open { has_failed_copy, .. } if has_failed_copy.load(Ordering::Relaxed))
    }

    fn copy_privately(&self, task: &Task, give_way: &dyn Fn()) -> Result<io::Result<()>> {
        let FileContents::Open { file, copy, spare_buffers, .. } = &self.contents else {
            return Ok(Ok(()));
        };
        if copy.get().is_some() {
            return Ok(Ok(()));
        }
        let (mut private, mut buffer) = match temporary_file(self.length) {
            Ok(private) => (private, Vec::new()),
            Err(error) => return Ok(Err(error)),
        };
        for step in self.copy_steps() {
            give_way();
            task.check()?;
            if let Err(error) = private.write_all(self.read(step, &mut buffer)?) {
                return Ok(Err(error));
            }
        }
        Ok(map(&private, self.length).map(|bytes| {
            let _ = copy.set(bytes);
            // While it is open, deleting it frees no space.
            *file.write() = None;
            spare_buffers.lock().clear();
        }))
    }

    /// Writes its bytes as they were when it was opened, and unpacked.
    pub fn copy_to(&self, out: &mut dyn Write, task: &Task) -> io::Result<()> {
        let mut buffer = Vec::new();
        for step in self.copy_steps() {
            task.check().map_err(io::Error::other)?;
            task.advance(step.len());
            out.write_all(self.read(step, &mut buffer).map_err(io::Error::other)?)?;
        }
        Ok(())
    }

    fn copy_steps(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.length).step_by(COPY_STEP_BYTES);
        starts.map(|start| start..self.length.min(start + COPY_STEP_BYTES))
    }

    pub(crate) fn unreadable(&self, cause: impl ToString) -> Error {
        Error::unreadable(&self.path, cause)
    }

    /// All the bytes, unless they have to be read from the file.
    pub fn in_memory(&self) -> Option<&[u8]> {
        match &self.contents {
            FileContents::Read(bytes) => Some(bytes),
            FileContents::Mapped(bytes) | FileContents::Private(bytes) => Some(bytes),
            FileContents::Open { copy, .. } => copy.get().map(|bytes| &**bytes),
        }
    }

    fn fill(
        &self,
        bytes: &mut [u8],
        offset: usize,
        mut ranges: impl Iterator<Item = Range<usize>>,
    ) -> Result<()> {
        let FileContents::Open { file, .. } = &self.contents else { return Ok(()) };
        let (file, length) = (file.read(), bytes.len());
        let read = ranges.try_for_each(|range| {
            let (at, part) = (offset + range.start, &mut bytes[range.start..range.end.min(length)]);
            match &*file {
                Some(file) => file.read_exact_at(at as u64, part),
                None => self.in_memory().unwrap_or_default().read_exact_at(at as u64, part),
            }
        });
        let is_kept = |(file, stamp): (_, &Stamp)| stamp.is_kept_by(file);
        self.unless_changed(file.as_ref().zip(self.stamp()).is_none_or(is_kept))?;
        read.map_err(|error| self.unreadable(error))
    }

    /// Fails if the user's file is mapped and has been overwritten. Whatever has been read from it
    /// may be used only after this.
    pub(crate) fn check_mapping(&self) -> Result<()> {
        let (FileContents::Mapped(_), Some(stamp)) = (&self.contents, &self.stamp) else {
            return Ok(());
        };
        self.unless_changed(stamp.is_kept_at(&self.path))
    }

    fn unless_changed(&self, is_kept: bool) -> Result<()> {
        let changed = || self.unreadable("it was changed while it was being read; open it again");
        is_kept.then_some(()).ok_or_else(changed)
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// A full disk would harm the very program that is being looked into, so half of it stays free.
fn temporary_file(length: usize) -> io::Result<fs::File> {
    if fs4::available_space(temporary_folder())? / 2 < length as u64 {
        return Err(io::Error::other("it would take over half of the free space"));
    }
    tempfile::tempfile_in(temporary_folder())
}

fn no_copy(path: &Path, error: io::Error) -> Error {
    Error::unreadable(path, format!("no temporary copy could be made: {error}"))
}

fn temporary_folder() -> PathBuf {
    // On many Linux systems /tmp is memory.
    let is_ours_to_choose = cfg!(target_os = "linux") && std::env::var_os("TMPDIR").is_none();
    if is_ours_to_choose { "/var/tmp".into() } else { std::env::temp_dir() }
}

fn map(file: &fs::File, length: usize) -> io::Result<Mmap> {
    // SAFETY: the file is either our own nameless copy, which nothing else can reach, or is used
    // for a moment by one command, which checks it after reading. Mapping spares a copy that takes
    // as long as indexing does.
    unsafe { memmap2::MmapOptions::new().len(length).map(file) }
}

/// Up to `most` bytes.
pub(super) fn read_at<'a>(
    file: &'a File,
    offset: usize,
    most: usize,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let offset = offset.min(file.length());
    file.read(offset..file.length().min(offset + most), buffer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_copy_leaves_half_of_the_free_space() {
        let free = fs4::available_space(temporary_folder()).unwrap() as usize;
        assert!(temporary_file(free / 4).is_ok());
        let refusal = temporary_file(free / 4 * 3).unwrap_err();
        assert_eq!(refusal.to_string(), "it would take over half of the free space");
    }
}
