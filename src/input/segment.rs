//! What the store takes from any input: stretches of time, each with typed columns of events.

use std::ops::Range;
use std::sync::Arc;

use super::record::Record;
use super::symbols::{Interning, RecordedThread};
use crate::Result;
use crate::model::{TimeRange, Unit};

/// What the numbers in a column stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FieldKind {
    Integer(Unit),
    /// The bits of an `f64`.
    Float(Unit),
    Boolean,
    /// This and later kinds are [`Interning`] ids. Classes and other named constants are texts.
    Text,
    Thread,
    Method,
    Stack,
}

/// A field that can be a column. An inline struct's field has a path: `heapSpace.committedSize`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldInfo {
    pub name: String,
    pub label: String,
    pub kind: FieldKind,
    /// Its column holds the bits of a `u64`.
    pub is_unsigned: bool,
}

impl FieldInfo {
    /// Whether a negative value in its column stands for a quantity of 2⁶³ or more.
    pub fn may_exceed_i64(&self) -> bool {
        let is_quantity = |unit| !matches!(unit, Unit::Nanoseconds | Unit::Instant | Unit::Address);
        self.is_unsigned && matches!(self.kind, FieldKind::Integer(unit) if is_quantity(unit))
    }
}

/// How a segment describes one of its event types.
#[derive(Default)]
pub struct TypeInfo {
    pub label: Option<String>,
    pub categories: Vec<String>,
    pub fields: Vec<FieldInfo>,
    /// The names of all the type's own fields, including arrays and structs, which are not columns.
    pub recorded_fields: Vec<String>,
}

/// The events that one JVM left in one stretch of time, such as a chunk of a flight recording.
pub trait Segment: Send + Sync {
    /// Its start and end, since the Unix epoch.
    fn span(&self) -> TimeRange;

    /// The event types that it declares, with how many events each has here.
    fn event_counts(&self) -> Box<dyn Iterator<Item = (&Arc<str>, usize)> + '_>;

    fn describe(&self, type_name: &str) -> TypeInfo;

    /// Segments with the same id declare exactly the same types.
    fn types_id(&self) -> usize;

    /// Makes the events of the named types readable.
    fn load(&self, type_names: &[&str], with_stacks: bool) -> Result<Box<dyn SegmentReader + '_>>;

    /// An id that stays the same in later snapshots. A segment that may still grow has none.
    fn lasting_id(&self) -> Option<[i64; 3]>;

    /// When its JVM's clock read zero, which tells the JVMs of nameless segments apart.
    fn clock_origin_ns(&self) -> i64;

    /// Whether async-profiler wrote it, which gives some of the JDK's names other meanings.
    fn is_from_profiler(&self) -> bool {
        false
    }

    /// The type that a `jdk.ActiveSetting` of this segment refers to.
    fn name_of_type_id(&self, _id: i64) -> Option<&Arc<str>> {
        None
    }

    /// A sentence about damaged events, if any have been met so far.
    fn warning(&self) -> Option<String> {
        None
    }

    /// Fails if what has been read from it so far may be wrong, as its file was overwritten.
    fn check_unchanged(&self) -> Result<()> {
        Ok(())
    }
}

/// The wanted fields of a block of events. A field that the segment lacks, or has with another
/// kind, is `None`.
pub type BlockColumns = Result<Vec<Option<Vec<i64>>>>;

/// Returns the event with a given type and row, unless it is damaged.
pub type RecordReader<'a> = Box<dyn FnMut(&str, usize) -> Option<Record> + 'a>;

/// A segment with some of its event types at hand. Rows count the events of one type.
pub trait SegmentReader: Sync {
    /// Decodes each of the `blocks` of rows in turn. Instants count from `origin_ns`.
    fn columns<'a>(
        &'a self,
        type_name: &'a str,
        blocks: Vec<Range<usize>>,
        wanted: &'a [&FieldInfo],
        origin_ns: i64,
        interning: &'a dyn Interning,
    ) -> Box<dyn Iterator<Item = BlockColumns> + 'a>;

    /// Stacks keep their innermost `stack_depth` frames.
    fn records(&self, stack_depth: usize) -> RecordReader<'_>;

    /// The bytes that each event takes in its file.
    fn sizes(&self, type_name: &str, rows: Range<usize>) -> Vec<usize>;

    /// All threads that the segment names, whether or not they have events.
    fn threads(&self) -> Vec<RecordedThread<'_>> {
        Vec::new()
    }
}
