//! Opens files as one recording.

use std::collections::BTreeMap;
use std::io;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;

use super::cache::Cache;
use super::event_type::EventType;
use super::jvm::{Jvm, JvmId};
use super::origin::{InputPath, Opener};
use super::symbols::Symbols;
use super::{chunks, event_type, jvm};
use crate::input::jfr::{Access, Chunk, File, FileChange, OpenBudget};
use crate::{Error, Result, Task};

const LEAST_CACHE_BYTES: usize = 256 << 20;
const RECENT_CACHE_BYTES: usize = 48 << 20;

static SERIALS: AtomicU64 = AtomicU64::new(0);

/// An immutable snapshot of one or more files. Its times are nanoseconds since [`Self::start_ns`].
pub struct Recording {
    /// Differs between any two snapshots, so that a cache's key can name one without keeping it.
    pub serial: u64,
    origins: Vec<InputPath>,
    expected: Vec<String>,
    pub(super) access: Access,
    /// In order of their start.
    pub(super) chunks: Vec<Arc<Chunk>>,
    jvm_of_chunk: Vec<JvmId>,
    types: BTreeMap<Arc<str>, Arc<EventType>>,
    pub jvms: Vec<Jvm>,
    /// Since the Unix epoch. Events that were under way by then have negative times.
    pub start_ns: i64,
    pub duration_ns: i64,
    warnings: Vec<String>,
    pub symbols: Symbols,
    pub cache: Cache,
    /// For results that depend on the time range. A drag makes many, which must not evict the rest.
    pub recent: Cache,
}

impl PartialEq for Recording {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl Eq for Recording {}

impl std::hash::Hash for Recording {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.serial.hash(state);
    }
}

impl Recording {
    /// Each path is a file, a pipe, a folder of files, or `-` for standard input.
    pub fn open(paths: &[impl AsRef<Path>], access: Access, task: &Task) -> Result<Self> {
        Self::open_expecting(paths, access, &[], task)
    }

    /// Naming the event types that will be read spares a second walk through the files.
    pub fn open_expecting(
        paths: &[impl AsRef<Path>],
        access: Access,
        expected: &[&str],
        task: &Task,
    ) -> Result<Self> {
        let mut opener =
            Opener { access, allowance: OpenBudget::default(), retained_bytes: 0, task };
        let open = |path: &_| InputPath::open(AsRef::as_ref(path), &mut opener)?.with_chunks();
        let origins = paths.iter().map(open).try_collect()?;
        Self::index(origins, access, &[], expected, task)
    }

    /// A new snapshot of the same paths. Finished chunks are not indexed again. Of those that a
    /// JVM has since deleted from its repository, the newest `retained_bytes` are kept.
    pub fn reopen(&self, retained_bytes: usize, task: &Task) -> Result<Self> {
        let is_replaced = self.change_on_disk() == Some(FileChange::Replaced);
        let known = if is_replaced { &[][..] } else { &self.chunks };
        let mut opener =
            Opener { access: self.access, allowance: OpenBudget::default(), retained_bytes, task };
        let reopen = |origin: &InputPath| origin.reopen(&mut opener)?.with_chunks();
        let expected = self.expected.iter().map(String::as_str).collect_vec();
        Self::index(
            self.origins.iter().map(reopen).try_collect()?,
            self.access,
            known,
            &expected,
            task,
        )
    }

    /// What has become of the files since this snapshot. It is cheap enough to ask every second.
    pub fn change_on_disk(&self) -> Option<FileChange> {
        self.origins.iter().filter_map(InputPath::change).max()
    }

    /// Whether it ends in an unfinished chunk that was written within the last minute.
    pub fn is_live(&self) -> bool {
        self.origins.iter().any(InputPath::is_live)
    }

    fn index(
        origins: Vec<InputPath>,
        access: Access,
        known: &[Arc<Chunk>],
        expected: &[&str],
        task: &Task,
    ) -> Result<Self> {
        let (chunks, warnings) = chunks::index(&origins, known, expected, task)?;
        let (jvms, jvm_of_chunk) = jvm::identify(&chunks)?;
        let start_ns = chunks[0].header.start_ns;
        let end_ns = chunks.iter().map(|chunk| chunk.header.end_ns()).max().unwrap_or(start_ns);
        let bytes: usize =
            origins.iter().flat_map(InputPath::files).map(|file| file.length()).sum();
        Ok(Self {
            types: event_type::collect(&chunks, &jvm_of_chunk),
            cache: Cache::new(bytes.max(LEAST_CACHE_BYTES)),
            recent: Cache::new(RECENT_CACHE_BYTES),
            duration_ns: end_ns - start_ns,
            symbols: Symbols::default(),
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            expected: expected.iter().map(|&name| name.to_owned()).collect(),
            origins,
            access,
            jvm_of_chunk,
            chunks,
            jvms,
            start_ns,
            warnings,
        })
    }

    /// What could not be read. Damaged events are noticed only when they are first decoded.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings
            .iter()
            .cloned()
            .chain(self.chunks.iter().find_map(|chunk| chunk.warning()))
            .collect()
    }

    /// For each chunk, the first of the unbroken run of its JVM's chunks that it belongs to.
    pub fn runs(&self) -> Vec<usize> {
        let mut latest = vec![(i64::MIN, 0); self.jvms.len()];
        let run = |(index, (chunk, jvm)): (usize, (&Arc<Chunk>, &JvmId))| {
            let (end, first) = &mut latest[jvm.0 as usize];
            if chunk.header.start_ns > *end {
                *first = index;
            }
            *end = chunk.header.end_ns().max(*end);
            *first
        };
        self.chunks.iter().zip(&self.jvm_of_chunk).enumerate().map(run).collect()
    }

    fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.origins.iter().flat_map(InputPath::files)
    }

    /// Whether each file that it was read from still exists, and is no pipe.
    pub fn has_all_its_files(&self) -> bool {
        self.files().all(|file| file.path().is_file())
    }

    /// Writes this snapshot as one plain file.
    pub fn copy_to(&self, out: &mut dyn Write, task: &Task) -> io::Result<()> {
        task.add_work(self.files().map(|file| file.length()).sum());
        self.files().try_for_each(|file| file.copy_to(out, task))
    }

    /// Whether [`Self::detach_from_files`] has anything to do.
    pub fn depends_on_files(&self) -> bool {
        self.files().any(|file| file.in_memory().is_none())
    }

    /// Makes the recording independent of its files. See [`Access::Lasting`]. It calls `give_way`
    /// often, which may hold it up for more urgent work.
    pub fn detach_from_files(&self, task: &Task, give_way: &dyn Fn()) -> Result<()> {
        self.files().try_for_each(|file| {
            file.make_private_copy(task, give_way)?.map_err(|error| {
                let name = crate::model::error::file_name(file.path());
                Error::External(format!(
                    "If {name} is overwritten, it will have to be opened again, as no temporary copy could be made: {error}."
                ))
            })
        })
    }

    /// All that the metadata declares, in order of name. Most have no events.
    pub fn event_types(&self) -> impl Iterator<Item = &Arc<EventType>> {
        self.types.values()
    }

    /// A type that is not declared has no fields and no events.
    pub fn event_type(&self, name: &str) -> Arc<EventType> {
        let undeclared = || Arc::new(EventType { name: name.into(), ..Default::default() });
        self.types.get(name).cloned().unwrap_or_else(undeclared)
    }

    /// Finds a type that a user named, in full or by the last part of its name.
    pub fn find_event_type(&self, name: &str) -> Result<&Arc<EventType>> {
        let by_last_part = || {
            let matches =
                self.event_types().filter(|ty| super::class_names::simple_name(&ty.name) == name);
            matches.exactly_one().ok()
        };
        let unknown = || Error::unknown("event type", name, self.types.keys().map(|name| &**name));
        self.types.get(name).or_else(by_last_part).ok_or_else(unknown)
    }

    pub fn count(&self, type_name: &str) -> usize {
        self.types.get(type_name).map_or(0, |event_type| event_type.count)
    }

    pub fn jvm(&self, id: JvmId) -> &Jvm {
        &self.jvms[id.0 as usize]
    }

    /// The start and end of each of a JVM's chunks.
    pub fn recorded_spans(&self, jvm: JvmId) -> impl Iterator<Item = (i64, i64)> {
        let own = self.chunks.iter().zip(&self.jvm_of_chunk).filter(move |&(_, &own)| own == jvm);
        own.map(|(chunk, _)| {
            (chunk.header.start_ns - self.start_ns, chunk.header.end_ns() - self.start_ns)
        })
    }

    pub fn chunk_start(&self, chunk: usize) -> i64 {
        self.chunks[chunk].header.start_ns - self.start_ns
    }

    /// The JVM of each chunk.
    pub fn chunk_jvms(&self) -> &[JvmId] {
        &self.jvm_of_chunk
    }

    pub fn has_profiler_chunks(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.is_from_profiler())
    }

    /// Whether async-profiler wrote a chunk, rather than the JVM.
    pub fn is_from_profiler(&self, chunk: usize) -> bool {
        self.chunks[chunk].is_from_profiler()
    }

    /// The type that a `jdk.ActiveSetting` in a chunk refers to.
    pub fn name_of_type_id(&self, chunk: usize, id: i64) -> Option<&Arc<str>> {
        self.chunks[chunk].name_of_type_id(id)
    }
}
