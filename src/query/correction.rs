//! Lets an analysis read better values than those that were recorded.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Input, Query};
use crate::Result;
use crate::store::{Columns, EventType, Footprint};

/// A column that only a correction has: the time that an event stands for, where that is not its
/// own duration.
pub const ESTIMATE: &str = "estimated time";

/// A rule that replaces some columns of a type, such as the weights of samples.
#[derive(Debug)]
pub struct Correction {
    /// It is unique, being the rule's key in the cache.
    pub name: &'static str,
    pub fields: &'static [&'static str],
    /// The events are samples of waits, so they add time but neither counts nor percentiles.
    pub is_of_samples: bool,
    /// It is given an unfiltered query and a field, and returns `None` to keep what was recorded.
    pub correct: fn(Query, &EventType, &str) -> Result<Option<Columns>>,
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

struct Corrected(Option<Arc<Columns>>);

impl Footprint for Corrected {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |columns| columns.bytes())
    }
}

impl Query<'_> {
    /// The columns that replace some of the `wanted` ones, and any estimate of time.
    pub(super) fn corrected(
        self,
        input: &Input,
        ty: &EventType,
        wanted: &[&str],
    ) -> Result<Vec<(String, Arc<Columns>)>> {
        let Some(correction) = input.correction.filter(|_| ty.count > 0) else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for &field in correction.fields.iter().filter(|it| **it == ESTIMATE || wanted.contains(it))
        {
            let correct = || (correction.correct)(self.unfiltered(), ty, field);
            let key = (correction.name, ty.name.clone(), field);
            let corrected = (self.recording.cache)
                .get_or_compute(key, || Ok(Corrected(correct()?.map(Arc::new))))?;
            found.extend(corrected.0.clone().map(|columns| (field.to_owned(), columns)));
        }
        Ok(found)
    }
}
