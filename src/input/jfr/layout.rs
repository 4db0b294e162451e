//! Finds the chunks of a file, stepping over what lies between them, and says what is missing.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::damage::Damage;
use super::file::{File, OpenBudget, read_at};
use super::header::{HEADER_BYTES, Header};
use super::legacy;
use crate::input::foreign;
use crate::input::foreign::MAGIC;
use crate::{Result, Task};

/// This many chunks hold more than a terabyte, at the JVM's usual chunk size.
pub const MAX_CHUNKS: usize = 100_000;
/// A file that does not start with a chunk is searched this far for one.
const MOST_LEADING_BYTES: usize = 64 << 20;
const SEARCH_STEP_BYTES: usize = 1 << 16;
/// On each flush the JVM copies the header into a constant, after this count, key and length.
const BEFORE_HEADER_COPY: &[u8] = &[1, 1, HEADER_BYTES as u8];
const UNFINISHED: &str = "is unfinished, as its JVM is still running or was killed";

/// Where a chunk is. Its header has a clock, but may be wrong about all else.
#[derive(Clone)]
pub struct ChunkSpan {
    pub(crate) file: Arc<File>,
    pub(crate) span: Range<usize>,
    pub header: Header,
}

impl ChunkSpan {
    pub fn bytes(&self) -> usize {
        self.span.len()
    }

    pub fn is_whole(&self) -> bool {
        self.header.is_finished && self.header.size == self.span.len()
    }

    pub(crate) fn total_loss(&self, damage: Option<Damage>) -> String {
        let (fault, bytes) = (self.fault(damage), self.bytes());
        format!("{fault}. None of its {bytes} bytes can be used")
    }

    pub(crate) fn partial_loss(&self, damage: Option<Damage>, sound_bytes: usize) -> String {
        let (fault, unsound) = (self.fault(damage), self.bytes() - HEADER_BYTES - sound_bytes);
        match (self.header.is_finished, damage) {
            (false, _) => {
                format!("{fault}. Its last events are missing, and others may lack stacks")
            }
            (_, None) => format!("{fault}. Events are missing, and those shown may lack stacks"),
            _ if unsound == 0 => format!("{fault}. Events of some types may be missing"),
            _ => format!(
                "{fault}. {unsound} of its {} bytes are left out, and other events may lack stacks",
                self.bytes()
            ),
        }
    }

    pub(crate) fn loss_of_constants(&self, damage: Damage) -> String {
        format!("{}. Some of its stacks and names are missing", self.fault(Some(damage)))
    }

    fn fault(&self, damage: Option<Damage>) -> String {
        let fault = match damage {
            _ if !self.header.is_finished => UNFINISHED.to_owned(),
            Some(damage) => format!("is damaged: {damage}"),
            None => format!("is cut short, to {} of its {} bytes", self.bytes(), self.header.size),
        };
        format!("the chunk at byte {} {fault}", self.span.start)
    }
}

#[derive(Clone, Default)]
pub struct FileLayout {
    pub places: Vec<ChunkSpan>,
    /// What is missing, apart from what the chunks themselves lack.
    pub losses: Vec<String>,
    /// Whether a writer had more to add to the file.
    pub is_unfinished: bool,
}

impl FileLayout {
    pub fn of(file: &Arc<File>, allowance: &mut OpenBudget, task: &Task) -> Result<Self> {
        let mut layout = Self::default();
        layout.losses.extend(file.problem.iter().map(|problem| {
            format!(
                "{problem}. Whatever followed is missing, and if it is damaged, values may be wrong"
            )
        }));
        let old_chunks = layout.add_chunks(file, task)?;
        if !old_chunks.is_empty() {
            let converted = Arc::new(layout.convert(file, old_chunks, allowance, task)?);
            allowance.charge(&converted);
            layout.add_chunks(&converted, task)?;
        }
        if layout.places.iter().any(|place| file.is_too_large_to_buffer(place.bytes())) {
            // If there is no room for the copy, the chunk is read into memory, which is slower.
            let _ = file.make_private_copy(task, &|| {})?;
        }
        if file.length() == 0 {
            layout.losses.extend(foreign::describe(&[]));
            layout.is_unfinished = true;
        }
        file.check_mapping().map(|()| layout)
    }

    /// The files that hold its chunks, which for format 0.9 are conversions.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.places.iter().map(|place| &place.file).dedup_by(|a, b| Arc::ptr_eq(a, b))
    }

    /// Returns where the chunks of format 0.9 are.
    fn add_chunks(&mut self, file: &Arc<File>, task: &Task) -> Result<Vec<Range<usize>>> {
        let (mut offset, mut old_chunks, mut buffer) = (0, Vec::new(), Vec::new());
        while offset < file.length() {
            task.check()?;
            if self.places.len() + self.losses.len() + old_chunks.len() >= MAX_CHUNKS {
                return Err(file.unreadable("it has more than the limit of 100,000 chunks"));
            }
            let start = read_at(file, offset, foreign::TELLING_BYTES, &mut buffer)?;
            if offset == 0 && !start.starts_with(MAGIC) {
                let foreign = foreign::describe(start);
                let searched = if foreign.is_some() { 0 } else { MOST_LEADING_BYTES };
                if find_header(file, 0..searched, task)?.is_none() {
                    return Err(file.unreadable(foreign.as_deref().unwrap_or(foreign::UNKNOWN)));
                }
            }
            let version = version(start);
            let header = start.first_chunk().filter(|_| matches!(version, Some((1 | 2, _))));
            let header = header.map(Header::parse);
            let size = match version {
                Some(legacy::VERSION) => legacy::size(file, offset)?,
                _ => header.as_ref().filter(|it| it.is_finished).map(|header| header.size),
            };
            let span = extent(file, offset, size, task)?;
            self.is_unfinished = header.as_ref().is_some_and(|header| !header.is_finished);
            let mut lose = |fault: &str| {
                let bytes = span.len();
                self.losses.push(format!("at byte {offset}, {fault}. {bytes} bytes are left out"))
            };
            match (version, header) {
                (Some(legacy::VERSION), _) if size == Some(span.len()) => {
                    old_chunks.push(span.clone())
                }
                (Some(legacy::VERSION), _) => {
                    lose("a chunk of format 0.9 is cut short, which loses its metadata")
                }
                (Some((1 | 2, _)), None) => lose("it is cut short in a chunk's header"),
                (Some((major, minor)), None) => {
                    lose(&format!("it has the unknown format {major}.{minor}"))
                }
                (None, _) if start.starts_with(MAGIC) => {
                    lose("it is cut short in a chunk's header")
                }
                (None, _) => lose("there is something that is not a chunk"),
                _ if u32::try_from(span.len()).is_err() => {
                    lose("a chunk is larger than the limit of 4 GiB")
                }
                (_, Some(header)) if header.has_clock() && span.len() >= HEADER_BYTES => {
                    self.places.push(ChunkSpan { file: file.clone(), span: span.clone(), header })
                }
                (_, Some(header)) if header.is_finished => lose("a chunk's header is damaged"),
                _ => lose(&format!("a chunk {UNFINISHED}, and has no metadata yet")),
            }
            offset = span.end;
        }
        Ok(old_chunks)
    }

    fn convert(
        &mut self,
        file: &File,
        chunks: Vec<Range<usize>>,
        allowance: &OpenBudget,
        task: &Task,
    ) -> Result<File> {
        let (mut spool, mut buffer) = (allowance.spool(), Vec::new());
        for span in chunks {
            task.check()?;
            let fault = format!("the chunk at byte {} is damaged", span.start);
            match legacy::convert(file.read(span, &mut buffer)?) {
                Ok((bytes, damage)) => {
                    spool.write_all(&bytes).map_err(|error| file.unreadable(error))?;
                    let loss = |damage| format!("{fault}: {damage}. Some of it is left out");
                    self.losses.extend(damage.map(loss));
                }
                Err(damage) => self.losses.push(format!("{fault}: {damage}. It is left out")),
            }
        }
        File::spooled(spool, file.path())
    }
}

/// The extent of the chunk at `offset`: its stated size, unless another chunk starts sooner.
fn extent(file: &File, offset: usize, size: Option<usize>, task: &Task) -> Result<Range<usize>> {
    let stated = size.filter(|&size| size >= HEADER_BYTES).map(|size| offset.saturating_add(size));
    let mut end = stated.unwrap_or(usize::MAX).min(file.length());
    let is_borne_out =
        stated == Some(end) && MAGIC.starts_with(read_at(file, end, MAGIC.len(), &mut Vec::new())?);
    if !is_borne_out {
        end = find_header(file, offset + 1..end, task)?.unwrap_or(end);
    }
    Ok(offset..end)
}

/// The first chunk that starts in `range`.
fn find_header(file: &File, range: Range<usize>, task: &Task) -> Result<Option<usize>> {
    let (end, mut buffer) = (range.end.min(file.length()), Vec::new());
    for from in (range.start..end).step_by(SEARCH_STEP_BYTES) {
        task.check()?;
        let first = from.saturating_sub(BEFORE_HEADER_COPY.len());
        let bytes = read_at(file, first, SEARCH_STEP_BYTES + HEADER_BYTES, &mut buffer)?;
        let is_header = |&at: &usize| {
            (from..end).contains(&(first + at))
                && matches!(version(&bytes[at..]), Some(legacy::VERSION | (1 | 2, 0..=0xff)))
                && !bytes[..at].ends_with(BEFORE_HEADER_COPY)
        };
        if let Some(at) = memchr::memmem::find_iter(bytes, MAGIC).find(is_header) {
            return Ok(Some(first + at));
        }
    }
    Ok(None)
}

fn version(start: &[u8]) -> Option<(u16, u16)> {
    let &[a, b, c, d] = start.strip_prefix(MAGIC)?.first_chunk()?;
    Some((u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d])))
}
