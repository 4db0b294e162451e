//! An event type across all chunks, and the blocks that its events are divided into.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSetExt;
use itertools::Itertools;
use parking_lot::Mutex;

use super::jvm::JvmId;
use crate::input::jfr::{Chunk, FieldInfo, FieldKind};
use crate::model::Unit;

pub const START: &str = "startTime";
pub const DURATION: &str = "duration";
pub const STACK: &str = "stackTrace";

/// Small enough that a block's columns stay in a core's cache and its rows fit a `u16`.
const BLOCK_ROWS: usize = 1 << 14;

/// Consecutive events of one type in one chunk: the unit of parallel work.
#[derive(Debug, Clone)]
pub struct Block {
    pub chunk: usize,
    pub jvm: JvmId,
    /// Among the chunk's events of this type, in file order.
    pub rows: Range<usize>,
}

#[derive(Debug, Default)]
pub struct EventType {
    pub name: Arc<str>,
    pub label: String,
    pub categories: Vec<String>,
    /// Those of all chunks. In a chunk that lacks one, its values are null.
    pub fields: Vec<FieldInfo>,
    /// The names of all its own fields, of which arrays and structs are not columns.
    pub recorded_fields: Vec<String>,
    pub blocks: Vec<Block>,
    pub count: usize,
    /// Held while columns are decoded, so that two jobs do not decode the same ones.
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

    /// The same, as a name to ask a scan for. With no such field, it gives a column of nulls.
    pub fn thread_column(&self) -> &'static str {
        self.thread_field().unwrap_or("")
    }

    /// Whether the program or a library defines it, rather than the JDK or a profiler.
    pub fn is_custom(&self) -> bool {
        !["jdk.", "profiler.", "datadog."].iter().any(|prefix| self.name.starts_with(prefix))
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

/// Every event type that the chunks declare, by name, whether or not it has events.
pub(super) fn collect(chunks: &[Arc<Chunk>], jvms: &[JvmId]) -> BTreeMap<Arc<str>, Arc<EventType>> {
    let mut types = BTreeMap::<Arc<str>, EventType>::new();
    let mut described = foldhash::HashSet::default();
    for (index, chunk) in chunks.iter().enumerate() {
        let is_described = !described.insert(chunk.types_id());
        for (name, count) in chunk.event_counts().filter(|&(_, count)| count > 0 || !is_described) {
            let event_type = types.entry(name.clone()).or_insert_with(|| {
                let (label, categories) = chunk.label_and_categories(name);
                let label = label.unwrap_or(name).to_owned();
                EventType {
                    name: name.clone(),
                    label,
                    categories: categories.into(),
                    ..Default::default()
                }
            });
            if !is_described {
                let EventType { recorded_fields: names, fields, .. } = event_type;
                add_new(names, chunk.field_names(name).map(str::to_owned), |name| name);
                add_new(fields, chunk.fields(name), |field| &field.name);
            }
            event_type.count += count;
            event_type.blocks.extend((0..count).step_by(BLOCK_ROWS).map(|first| Block {
                chunk: index,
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
