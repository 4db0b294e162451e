//! A stream that can be looked into, and that stops when unpacking gets out of hand.

use std::cell::{Cell, OnceCell};
use std::io;
use std::io::{BufRead, Read};
use std::path::Path;

use crate::{Error, Result, Task};

const BUFFER_BYTES: usize = 64 << 10;
/// Recordings shrink about tenfold. Beyond this many bytes, they may have shrunk by `MAX_RATIO`.
const UNQUESTIONED_BYTES: u64 = 128 << 20;
const MAX_RATIO: u64 = 250;
const MAX_BYTES: u64 = 256 << 30;

/// The limit on unpacking, which all layers of an archive share.
pub struct UnpackLimit<'a> {
    path: &'a Path,
    task: &'a Task,
    /// The bytes read from the file, and those read from the layers within it.
    bytes: [Cell<u64>; 2],
    /// Decoders disguise the errors that pass through them, so this one is kept aside.
    refusal: OnceCell<Error>,
}

impl<'a> UnpackLimit<'a> {
    pub fn new(path: &'a Path, task: &'a Task) -> Self {
        Self { path, task, bytes: Default::default(), refusal: OnceCell::new() }
    }

    /// Ends the unpacking, with nothing to be recovered.
    pub fn refuse(&self, cause: impl ToString) -> io::Error {
        self.stop(Error::unreadable(self.path, cause))
    }

    pub fn verdict(&self) -> Result<()> {
        self.refusal.get().cloned().map_or(Ok(()), Err)
    }

    fn stop(&self, error: Error) -> io::Error {
        io::Error::other(self.refusal.get_or_init(|| error).clone())
    }

    fn count(&self, bytes: usize, is_unpacked: bool) -> io::Result<()> {
        self.task.check().map_err(|error| self.stop(error))?;
        self.task.advance(if is_unpacked { 0 } else { bytes });
        self.bytes[usize::from(is_unpacked)].update(|sum| sum + bytes as u64);
        match self.bytes.each_ref().map(Cell::get) {
            [packed, unpacked] if packed.max(unpacked) > MAX_BYTES => {
                Err(self.refuse("it holds more than the limit of 256 GiB"))
            }
            [packed, unpacked] if unpacked > UNQUESTIONED_BYTES.max(packed * MAX_RATIO) => {
                Err(self.refuse(format!(
                    "it unpacks to more than the limit of {MAX_RATIO} times its size"
                )))
            }
            _ => Ok(()),
        }
    }
}

pub struct PeekableStream<'a> {
    source: Box<dyn Read + 'a>,
    pub guard: &'a UnpackLimit<'a>,
    /// How many archives it lies within.
    pub depth: usize,
    buffer: Box<[u8]>,
    unread: std::ops::Range<usize>,
    /// An error met while looking ahead. It is returned once the bytes before it are read.
    error: Option<io::Error>,
}

impl<'a> PeekableStream<'a> {
    pub fn new(source: impl Read + 'a, guard: &'a UnpackLimit<'a>, depth: usize) -> Self {
        let (source, buffer) = (Box::new(source), vec![0; BUFFER_BYTES].into());
        Self { source, guard, depth, buffer, unread: 0..0, error: None }
    }

    /// Returns at least the next `count` bytes, unless the stream ends first.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        while self.unread.len() < count && self.error.is_none() {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            match self.source.read(&mut self.buffer[self.unread.end..]) {
                Ok(0) => break,
                Ok(read) => {
                    self.guard.count(read, self.depth > 0)?;
                    self.unread.end += read;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.error = Some(error),
            }
        }
        match self.error.take_if(|_| self.unread.is_empty()) {
            Some(error) => Err(error),
            None => Ok(&self.buffer[self.unread.clone()]),
        }
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    pub fn skip(&mut self, count: u64) -> io::Result<u64> {
        io::copy(&mut self.take(count), &mut io::sink())
    }
}

impl BufRead for PeekableStream<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }
}

impl Read for PeekableStream<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(out)?;
        self.consume(read);
        Ok(read)
    }
}
