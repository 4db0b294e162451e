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
use super::inheritance::Inheritance;
use super::jvm::{Jvm, JvmId};
use super::origin::{InputPath, Opener};
use super::symbols::Symbols;
use super::{chunks, event_type, jvm};
use crate::input::Segment;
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
    /// The segments, in order of their start.
    pub(super) segments: Vec<Arc<dyn Segment>>,
    /// The segments that are chunks. A later snapshot can share their indexes.
    indexed: Vec<Arc<Chunk>>,
    jvm_of_segment: Vec<JvmId>,
    types: BTreeMap<Arc<str>, Arc<EventType>>,
    pub jvms: Vec<Jvm>,
    /// The start, since the Unix epoch. Events that were under way by then have negative times.
    pub start_ns: i64,
    pub duration_ns: i64,
    warnings: Vec<String>,
    /// Later snapshots share these symbols.
    pub symbols: Arc<Symbols>,
    /// The end of the snapshot that the symbols were made for, since the Unix epoch.
    symbols_end_ns: i64,
    pub(super) inheritance: Inheritance,
    pub cache: Cache,
    /// Holds results that depend on the time range, so that a drag's many do not evict the rest.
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

    /// Takes a new snapshot of the same paths, without indexing or decoding finished chunks again.
    /// Of those that a JVM has deleted from its repository, the newest `retained_bytes` are kept.
    pub fn reopen(&self, retained_bytes: usize, task: &Task) -> Result<Self> {
        let is_replaced = self.change_on_disk() == Some(FileChange::Replaced);
        let known = if is_replaced { &[][..] } else { &self.indexed };
        let mut opener =
            Opener { access: self.access, allowance: OpenBudget::default(), retained_bytes, task };
        let reopen = |origin: &InputPath| origin.reopen(&mut opener)?.with_chunks();
        let expected = self.expected.iter().map(String::as_str).collect_vec();
        let origins = self.origins.iter().map(reopen).try_collect()?;
        let mut new = Self::index(origins, self.access, known, &expected, task)?;
        // Symbols only pile up, so they are made anew once all that they were made for has gone.
        // They also hold the ids of JVMs, and what a profiler's threads were at the time.
        if !is_replaced
            && new.start_ns < self.symbols_end_ns
            && new.jvms == self.jvms
            && !new.has_profiler_chunks()
        {
            (new.symbols, new.symbols_end_ns) = (self.symbols.clone(), self.symbols_end_ns);
            new.inheritance = Inheritance::of(self, new.start_ns - self.start_ns);
        }
        Ok(new)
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
        let (indexed, warnings) = chunks::index(&origins, known, expected, task)?;
        let others =
            origins.iter().flat_map(InputPath::other_segments).unique_by(|it| it.lasting_id());
        let segments =
            indexed.iter().map(|segment| segment.clone() as Arc<dyn Segment>).chain(others);
        let segments = segments.sorted_by_key(|it| it.span().start).collect_vec();
        let (jvms, jvm_of_segment) = jvm::identify(&segments)?;
        let start_ns = segments[0].span().start;
        let end_ns = segments.iter().map(|segment| segment.span().end).max().unwrap_or(start_ns);
        let bytes: usize =
            origins.iter().flat_map(InputPath::files).map(|file| file.length()).sum();
        Ok(Self {
            types: event_type::collect(&segments, &jvm_of_segment),
            cache: Cache::new(bytes.max(LEAST_CACHE_BYTES)),
            recent: Cache::new(RECENT_CACHE_BYTES),
            duration_ns: end_ns - start_ns,
            symbols: Arc::default(),
            symbols_end_ns: end_ns,
            inheritance: Inheritance::default(),
            indexed,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            expected: expected.iter().map(|&name| name.to_owned()).collect(),
            origins,
            access,
            jvm_of_segment,
            segments,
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
            .chain(self.segments.iter().find_map(|segment| segment.warning()))
            .collect()
    }

    /// For each segment, the first of the unbroken run of its JVM's segments that it belongs to.
    pub fn runs(&self) -> Vec<usize> {
        let mut latest = vec![(i64::MIN, 0); self.jvms.len()];
        let run = |(index, (segment, jvm)): (usize, (&Arc<dyn Segment>, &JvmId))| {
            let (end, first) = &mut latest[jvm.0 as usize];
            if segment.span().start > *end {
                *first = index;
            }
            *end = segment.span().end.max(*end);
            *first
        };
        self.segments.iter().zip(&self.jvm_of_segment).enumerate().map(run).collect()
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

    /// All event types that the metadata declares, in order of name. Most have no events.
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

    /// The start and end of each of a JVM's segments.
    pub fn recorded_spans(&self, jvm: JvmId) -> impl Iterator<Item = (i64, i64)> {
        let own =
            self.segments.iter().zip(&self.jvm_of_segment).filter(move |&(_, &own)| own == jvm);
        own.map(|(segment, _)| {
            (segment.span().start - self.start_ns, segment.span().end - self.start_ns)
        })
    }

    pub fn segment_start(&self, segment: usize) -> i64 {
        self.segments[segment].span().start - self.start_ns
    }

    pub fn segment_jvms(&self) -> &[JvmId] {
        &self.jvm_of_segment
    }

    pub fn has_profiler_chunks(&self) -> bool {
        self.segments.iter().any(|segment| segment.is_from_profiler())
    }

    /// Whether async-profiler wrote a segment, rather than the JVM.
    pub fn is_from_profiler(&self, segment: usize) -> bool {
        self.segments[segment].is_from_profiler()
    }

    /// The type that a `jdk.ActiveSetting` in a segment refers to.
    pub fn name_of_type_id(&self, segment: usize, id: i64) -> Option<&Arc<str>> {
        self.segments[segment].name_of_type_id(id)
    }
}
