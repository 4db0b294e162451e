//! An event type across all segments, and the blocks that its events are divided into.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSetExt;
use itertools::Itertools;
use parking_lot::Mutex;

use super::jvm::JvmId;
use crate::input::{FieldInfo, FieldKind, Segment};
use crate::model::{Unit, event, field};

pub const START: &str = field::startTime;
pub const DURATION: &str = "duration";
pub const STACK: &str = field::stackTrace;

/// A block is small enough that its columns stay in a core's cache and its rows fit a `u16`.
const BLOCK_ROWS: usize = 1 << 14;

/// Consecutive events of one type in one segment: the unit of parallel work.
#[derive(Debug, Clone)]
pub struct Block {
    pub segment: usize,
    pub jvm: JvmId,
    /// Rows count the segment's events of this type, in file order.
    pub rows: Range<usize>,
}

#[derive(Debug, Default)]
pub struct EventType {
    pub name: Arc<str>,
    pub label: String,
    pub categories: Vec<String>,
    /// The fields of all segments. In a segment that lacks one, its values are null.
    pub fields: Vec<FieldInfo>,
    /// The names of all the type's own fields, including arrays and structs, which are not columns.
    pub recorded_fields: Vec<String>,
    pub blocks: Vec<Block>,
    pub count: usize,
    /// This is held while columns are decoded, so that two jobs do not decode the same ones.
    pub(super) decoding: Mutex<()>,
}

impl EventType {
    pub fn field(&self, name: &str) -> Option<&FieldInfo> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field that says whose event it is.
    pub fn thread_field(&self) -> Option<&'static str> {
        ["sampledThread", "eventThread", "thread"]
            .into_iter()
            .find(|name| self.has(name, FieldKind::Thread))
    }

    /// The thread field's name for a scan. If the type has none, the scan gives a column of nulls.
    pub fn thread_column(&self) -> &'static str {
        self.thread_field().unwrap_or("")
    }

    /// Whether its events are the collector's or the JVM's own, whichever thread wrote them.
    pub fn concerns_all_threads(&self) -> bool {
        let is_collectors =
            self.categories.get(1).is_some_and(|it| it == "GC") && !self.has_stack();
        is_collectors || event::is_pause(&self.name) || &*self.name == event::EXECUTE_VM_OPERATION
    }

    /// Whether the program or a library defines it, rather than the JDK or a profiler.
    pub fn is_custom(&self) -> bool {
        !["jdk.", "profiler.", "datadog."].iter().any(|prefix| self.name.starts_with(prefix))
    }

    /// Whether its events are units of the program's own work, such as requests.
    pub fn is_operation(&self) -> bool {
        self.count > 0 && self.is_custom() && self.has_duration() && self.thread_field().is_some()
    }

    pub fn has_duration(&self) -> bool {
        self.has(DURATION, FieldKind::Integer(Unit::Nanoseconds))
    }

    pub fn has_stack(&self) -> bool {
        self.has(STACK, FieldKind::Stack)
    }

    pub fn has(&self, name: &str, kind: FieldKind) -> bool {
        self.field(name).is_some_and(|field| field.kind == kind)
    }
}

/// Every event type that the segments declare, by name, whether or not it has events.
pub(super) fn collect(
    segments: &[Arc<dyn Segment>],
    jvms: &[JvmId],
) -> BTreeMap<Arc<str>, Arc<EventType>> {
    let mut types = BTreeMap::<Arc<str>, EventType>::new();
    let mut described = foldhash::HashSet::default();
    for (index, segment) in segments.iter().enumerate() {
        let is_described = !described.insert(segment.types_id());
        for (name, count) in segment.event_counts().filter(|&(_, count)| count > 0 || !is_described)
        {
            let blank = || EventType { name: name.clone(), ..Default::default() };
            let event_type = types.entry(name.clone()).or_insert_with(blank);
            if !is_described {
                let info = segment.describe(name);
                if event_type.label.is_empty() {
                    event_type.label = info.label.unwrap_or(name.to_string());
                    event_type.categories = info.categories;
                }
                let EventType { recorded_fields: names, fields, .. } = event_type;
                add_new(names, info.recorded_fields, |name| name);
                add_new(fields, info.fields, |field| &field.name);
            }
            event_type.count += count;
            event_type.blocks.extend((0..count).step_by(BLOCK_ROWS).map(|first| Block {
                segment: index,
                jvm: jvms[index],
                rows: first..count.min(first + BLOCK_ROWS),
            }));
        }
    }
    types.into_iter().map(|(name, event_type)| (name, Arc::new(event_type))).collect()
}

fn add_new<T>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>, name: fn(&T) -> &str) {
    known.extend(more);
    let mut names = foldhash::HashSet::with_capacity(known.len());
    let mut is_new = known.iter().map(|it| names.insert(name(it))).collect_vec().into_iter();
    known.retain(|_| is_new.next() == Some(true));
}
