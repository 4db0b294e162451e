//! What every analysis starts from: a recording, a selection, and the events to read.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::baseline::Baseline;
use super::mask::Mask;
use super::selection::{Selection, WaitClass};
use crate::model::TimeRange;
use crate::store::{EventType, JvmId, Method, Recording, Vectors};
use crate::{Result, Task};

/// What selecting must know of the events' meaning, which the layer above supplies.
pub struct Semantics {
    pub waits: fn(WaitClass) -> &'static Subset,
    pub may_hold_secrets: fn(&EventType) -> bool,
    pub mask_secrets: MaskSecrets,
}

/// Takes a field and its values, and returns them as the query may show them.
type MaskSecrets = fn(Query, &EventType, &str, Arc<Vectors>) -> Result<Arc<Vectors>>;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub recording: &'a Recording,
    pub selection: &'a Selection,
    pub task: &'a Task,
    pub semantics: &'static Semantics,
    /// Analyses that can compare do so if there is one. The others ignore it.
    pub baseline: Option<&'a Baseline>,
    /// Names are to match those of another run: threads go by pool, and lambdas lose their numbers.
    pub is_matched: bool,
    /// Unless this is set, columns are read with secrets masked, so no result can give one away.
    pub reveals_secrets: bool,
    /// The result is to be passed on, so values that are not known to be harmless are withheld too.
    /// Filters still see them, and so select the same events.
    pub is_for_others: bool,
}

impl<'a> Query<'a> {
    pub fn for_others(self) -> Self {
        Self { is_for_others: true, ..self }
    }

    pub fn without_baseline(self) -> Self {
        Self { baseline: None, ..self }
    }

    /// What a method is called in a result.
    pub fn name_of(self, method: &Arc<Method>) -> Arc<Method> {
        self.is_matched.then(|| method.unnumbered()).flatten().map_or(method.clone(), Arc::new)
    }

    pub fn with(self, selection: &'a Selection) -> Self {
        Self { selection, ..self }
    }

    /// The selected JVMs.
    pub fn jvms(self) -> impl Iterator<Item = JvmId> {
        (0..self.recording.jvms.len() as u32).map(JvmId).filter(move |&jvm| self.has_jvm(jvm))
    }

    /// Drops the selection, to read context such as a setting, which no filter may hide.
    pub fn unfiltered(self) -> Self {
        static EVERYTHING: Selection = Selection { range: TimeRange::ALL, filters: Vec::new() };
        self.with(&EVERYTHING)
    }
}

/// The events of a type, or a fixed part of them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Input {
    pub event_type: Arc<str>,
    pub subset: Option<&'static Subset>,
    pub correction: Option<&'static Correction>,
}

impl Input {
    pub fn new(event_type: &str) -> Self {
        Self { event_type: event_type.into(), subset: None, correction: None }
    }

    pub fn only(self, subset: &'static Subset) -> Self {
        Self { subset: Some(subset), ..self }
    }

    pub fn corrected(self, correction: &'static Correction) -> Self {
        Self { correction: Some(correction), ..self }
    }
}

/// A rule for which events of a type an analysis needs, such as parks that wait for a lock.
#[derive(Debug)]
pub struct Subset {
    /// The name must be unique, since it is the rule's key in the cache.
    pub name: &'static str,
    /// The fields that the rule reads, so that a scan can decode them along with its own.
    pub fields: &'static [&'static str],
    /// This is given a query with no filters but [`Filter::Idle`].
    pub mask: fn(Query, &EventType) -> Result<Mask>,
}

impl PartialEq for Subset {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Subset {}

impl Hash for Subset {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A column that only a correction has: the time that an event stands for, where that is not its
/// own duration.
pub const ESTIMATE: &str = "estimated time";

/// A rule that replaces some columns of a type, such as the weights of samples.
#[derive(Debug)]
pub struct Correction {
    /// The name must be unique, since it is the rule's key in the cache.
    pub name: &'static str,
    pub fields: &'static [&'static str],
    /// The events are samples of waits, so they add time but neither counts nor percentiles.
    pub is_of_samples: bool,
    /// Takes an unfiltered query and a field, and returns `None` to keep what was recorded.
    pub correct: fn(Query, &EventType, &str) -> Result<Option<Vectors>>,
}

impl PartialEq for Correction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Correction {}

impl Hash for Correction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
