//! How events lie in the times that During filters cover.

use std::sync::Arc;

use super::mask::Mask;
use crate::model::IntervalSet;
use crate::store::Vectors;

/// The times that all the filters cover.
pub struct CoveredTimes {
    pub(super) by_thread: Vec<Arc<IntervalSet>>,
    pub(super) by_jvm: Vec<Arc<IntervalSet>>,
}

/// How the events of a type lie relative to the During filters.
pub(super) struct Overlap {
    pub times: CoveredTimes,
    pub threads: Arc<Vectors>,
    pub starts_inside: Mask,
    pub covered: Vectors,
}
