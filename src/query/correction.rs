//! Lets an analysis read better values than those that were recorded.

use std::sync::Arc;

use super::context::{ESTIMATE, Input, Query};
use crate::Result;
use crate::store::{EventType, Footprint, Vectors};

struct Corrected(Option<Arc<Vectors>>);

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
    ) -> Result<Vec<(String, Arc<Vectors>)>> {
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
