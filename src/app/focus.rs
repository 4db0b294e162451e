//! What a pane shows, for the timeline to follow.

use crate::model::Source;
use crate::query::EventSet;

/// What a pane is about just now, for the timeline to show.
pub struct Focus {
    pub source: Source,
    /// The events of the highlighted row.
    pub event_set: Option<EventSet>,
    /// The pane's own first result goes ahead of work for the timeline.
    pub is_loading: bool,
}
