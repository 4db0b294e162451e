//! Copies the chunks out of archives, however they are nested.

use std::io;
use std::io::{BufRead, Read, Write};
use std::path::Path;

use super::frames::Frames;
use super::packing::Packing;
use super::stream::{PeekableStream, UnpackLimit};
use super::zip;
use crate::input::foreign;
use crate::input::foreign::MAGIC;
use crate::{Error, Result, Task};

const MAX_DEPTH: usize = 4;

/// Writes the recordings in `source` to `out`, back to back. Returns what went wrong after some of
/// them was written, if anything did.
pub(crate) fn unpack(
    source: impl Read,
    path: &Path,
    out: &mut dyn Write,
    task: &Task,
) -> Result<Option<String>> {
    let guard = UnpackLimit::new(path, task);
    let mut unpacker =
        Unpacker { out, copied: 0, outermost: None, foreign: None, unreadable: None };
    let result = unpacker.read(&mut PeekableStream::new(source, &guard, 0));
    guard.verdict()?;
    let problem = result.err().map(|error| match (unpacker.outermost, error.kind()) {
        (None, _) => error.to_string(),
        (Some(packing), io::ErrorKind::UnexpectedEof) => {
            format!("its {} data is cut short", packing.name())
        }
        (Some(packing), _) => format!("its {} data is cut short or damaged", packing.name()),
    });
    if unpacker.copied > 0 {
        return Ok(
            problem.or(unpacker.unreadable.map(|name| format!("{name} in it cannot be read")))
        );
    }
    let foreign = unpacker.foreign.unwrap_or_else(|| foreign::UNKNOWN.to_owned());
    let cause = problem.unwrap_or_else(|| match unpacker.outermost {
        Some(Packing::Zip) => "it is a zip archive or a JAR with no flight recording in it".into(),
        Some(packing) => format!("once unpacked from {}, {foreign}", packing.name()),
        None => foreign,
    });
    Err(Error::unreadable(path, cause))
}

/// Whether a recording starts anywhere in `source`. No more of it is read than that takes.
pub(crate) fn holds_recording(source: impl Read) -> bool {
    let mut start = [0; MAGIC.len()];
    let _ = unpack(source, Path::new(""), &mut &mut start[..], &Task::default());
    start == MAGIC
}

struct Unpacker<'a> {
    out: &'a mut dyn Write,
    /// How many recordings it has begun to write.
    copied: usize,
    outermost: Option<Packing>,
    /// What was found in place of a recording.
    foreign: Option<String>,
    /// An entry that is named as a recording, but holds none.
    unreadable: Option<String>,
}

impl Unpacker<'_> {
    fn read(&mut self, input: &mut PeekableStream) -> io::Result<()> {
        let (guard, depth) = (input.guard, input.depth);
        let start = input.peek(foreign::TELLING_BYTES)?;
        let Some(packing) = Packing::of(start) else {
            if start.starts_with(MAGIC) {
                return self.copy(input);
            }
            self.foreign = foreign::describe(start);
            return Ok(());
        };
        self.outermost.get_or_insert(packing);
        match packing {
            _ if depth >= MAX_DEPTH => {
                Err(guard.refuse(format!("it nests archives deeper than the limit of {MAX_DEPTH}")))
            }
            Packing::Zip => zip::entries(input, &mut |name, entry| self.read_entry(name, entry)),
            _ => self.read(&mut PeekableStream::new(Frames::new(input)?, guard, depth + 1)),
        }
    }

    fn read_entry(&mut self, path: &str, entry: &mut PeekableStream) -> io::Result<()> {
        let (before, name) = (self.copied, path.rsplit('/').next().unwrap_or(path));
        self.read(entry)?;
        // macOS adds a hidden namesake for each file's attributes.
        if self.copied == before && name.to_lowercase().ends_with(".jfr") && !name.starts_with('.')
        {
            self.unreadable = Some(name.to_owned());
        }
        Ok(())
    }

    fn copy(&mut self, input: &mut PeekableStream) -> io::Result<()> {
        let guard = input.guard;
        self.copied += 1;
        while let bytes @ [_, ..] = input.fill_buf()? {
            let failed = |error| guard.refuse(format!("no temporary copy could be made: {error}"));
            self.out.write_all(bytes).map_err(failed)?;

            let count = bytes.len();
            input.consume(count);
        }
        Ok(())
    }
}
