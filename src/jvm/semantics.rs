//! Tells a query what the JVM's events mean.

use super::secrets;
use crate::Task;
use crate::query::{Query, Selection, Semantics, WaitClass};
use crate::store::Recording;

static OF_THE_JVM: Semantics = Semantics {
    waits: WaitClass::subset,
    may_hold_secrets: secrets::may_be_in,
    mask_secrets: secrets::masked,
};

impl<'a> Query<'a> {
    pub fn new(recording: &'a Recording, selection: &'a Selection, task: &'a Task) -> Self {
        let (baseline, is_matched, reveals_secrets, is_for_others) = Default::default();
        let semantics = &OF_THE_JVM;
        Self {
            recording,
            selection,
            task,
            semantics,
            baseline,
            is_matched,
            reveals_secrets,
            is_for_others,
        }
    }
}
