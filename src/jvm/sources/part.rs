//! Events of one type that belong to a source.

use crate::jvm::sampling::Sampler;
use crate::jvm::waits::activity::Doing;
use crate::model::{Activity, field};
use crate::query::{Correction, Input, Measure, Subset, Weighing};

/// Events of one type that belong to a source.
#[derive(Debug, Clone)]
pub struct SourcePart {
    pub input: Input,
    pub measure: Measure,
    /// The field to take where the measure's is zero.
    pub fallback: Option<&'static str>,
    /// A field that says how many like it an event stands for, which multiplies its measure.
    pub factor: Option<&'static str>,
    /// What took its events, if they are samples with a period.
    pub sampler: Option<Sampler>,
    /// What its thread is doing, in sources that say.
    pub activity: Option<Activity>,
    pub is_idle: bool,
}

impl SourcePart {
    pub(super) fn new(input: Input, measure: Measure) -> Self {
        let (fallback, factor, sampler, activity) = Default::default();
        Self { input, measure, fallback, factor, sampler, activity, is_idle: false }
    }

    pub(crate) fn weighing(&self) -> Weighing {
        Weighing { measure: self.measure, fallback: self.fallback, factor: self.factor }
    }

    /// In a source of activities, whatever is not a wait is a sample.
    pub(crate) fn is_sample(&self) -> bool {
        self.measure != Measure::Time
    }

    pub(crate) fn doing(&self) -> Doing {
        (self.is_idle, self.activity.unwrap_or(Activity::Lock))
    }

    pub(super) fn only(self, subset: &'static Subset) -> Self {
        Self { input: self.input.only(subset), ..self }
    }

    pub(super) fn corrected(self, correction: &'static Correction) -> Self {
        Self { input: self.input.corrected(correction), ..self }
    }

    /// As Datadog's profiler does.
    pub(super) fn weighted(self) -> Self {
        Self { factor: Some(field::weight), ..self }
    }
}
