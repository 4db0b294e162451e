//! What a thread can be doing.

use crate::model::Activity;

impl Activity {
    pub const WAITS: [Self; 8] = [
        Self::Lock,
        Self::Wait,
        Self::Park,
        Self::Sleep,
        Self::Socket,
        Self::File,
        Self::Pinned,
        Self::Stall,
    ];

    /// Its name in tables, and what a thread is then doing.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Running => ("running", "Running"),
            Self::Holding => ("holding", "Holding (inferred)"),
            Self::Lock => ("lock", "Blocked"),
            Self::Wait => ("wait", "Waiting"),
            Self::Park => ("park", "Parked"),
            Self::Sleep => ("sleep", "Sleeping"),
            Self::Socket => ("socket", "On a socket"),
            Self::File => ("file", "On a file"),
            Self::Pinned => ("pinned", "Pinned"),
            Self::Stall => ("stall", "Stalled for memory"),
            Self::Gc => ("gc", "Paused for GC"),
            Self::Safepoint => ("safepoint", "At a safepoint"),
            Self::Idle => ("idle", "Idle"),
            Self::Unaccounted => ("unaccounted", "Unknown"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn doing(self) -> &'static str {
        self.words().1
    }
}

/// Whether a thread is idle, and its activity.
pub(crate) type Doing = (bool, Activity);
