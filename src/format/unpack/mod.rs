//! Gets the chunks out of archives and pipes, as a stream and by their contents.

mod frames;
mod input;
mod zip;

use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use self::frames::Frames;
use self::input::{Guard, Input};
use super::foreign;
use super::header::MAGIC;
use crate::{Error, Result, Task};

const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Gzip,
    Zip,
    Lz4,
    Zstd,
    /// A frame that LZ4 and zstd both ignore.
    Skippable,
}

impl Packing {
    pub fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => Self::Lz4,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Skippable,
            _ if start.starts_with(zip::ENTRY) => Self::Zip,
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zip => "zip",
            Self::Lz4 => "LZ4",
            Self::Zstd | Self::Skippable => "zstd",
        }
    }
}

/// Writes the recordings in `source` to `out`, back to back. Returns what went wrong after some of
/// them was written, if anything did.
pub(super) fn unpack(
    source: impl Read,
    path: &Path,
    out: &mut dyn Write,
    task: &Task,
) -> Result<Option<String>> {
    let guard = Guard::new(path, task);
    let mut unpacker =
        Unpacker { out, copied: 0, outermost: None, foreign: None, unreadable: None };
    let result = unpacker.read(&mut Input::new(source, &guard, 0));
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
pub(super) fn holds_recording(source: impl Read) -> bool {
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
    fn read(&mut self, input: &mut Input) -> io::Result<()> {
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
            _ => self.read(&mut Input::new(Frames::new(input)?, guard, depth + 1)),
        }
    }

    fn read_entry(&mut self, path: &str, entry: &mut Input) -> io::Result<()> {
        let (before, name) = (self.copied, path.rsplit('/').next().unwrap_or(path));
        self.read(entry)?;
        // macOS adds a hidden namesake for each file's attributes.
        if self.copied == before && name.to_lowercase().ends_with(".jfr") && !name.starts_with('.')
        {
            self.unreadable = Some(name.to_owned());
        }
        Ok(())
    }

    fn copy(&mut self, input: &mut Input) -> io::Result<()> {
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
