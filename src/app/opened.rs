//! A recording that the window has open.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::analysis::runtime::summary;
use crate::input::jfr::Access;
use crate::model::{Source, event};
use crate::query::Selection;
use crate::session::{Request, Session, investigation};
use crate::store::Recording;
use crate::{Result, Task};

/// Of the chunks that a followed JVM has deleted, the newest are kept up to this size.
pub(super) const RETAINED_BYTES: usize = 64 << 20;

/// A file's size and time, which tell it from what later takes its place.
pub type FileVersion = Option<(u64, SystemTime)>;

pub fn version_of(path: &Path) -> FileVersion {
    path.metadata().ok().and_then(|file| Some((file.len(), file.modified().ok()?)))
}

/// A recording, and what is worked out about it once.
pub struct OpenRecording {
    pub recording: Arc<Recording>,
    pub path: PathBuf,
    pub version: FileVersion,
    pub headline: String,
    /// The named sources that have events, in order of preference.
    pub sources: Vec<Source>,
    pub first_source: Source,
}

impl PartialEq for OpenRecording {
    fn eq(&self, other: &Self) -> bool {
        self.recording == other.recording
    }
}

impl OpenRecording {
    /// The base name for files that are made from this recording.
    pub fn stem(&self) -> String {
        investigation::stem(&self.path)
    }

    pub(super) fn read(path: &Path, task: &Task) -> Result<Self> {
        let version = version_of(path);
        Self::new(
            Recording::open_expecting(&[path], Access::Lasting, &event::WAITS, task)?,
            (path, version),
            task,
        )
    }

    /// Reads whatever is at the recording's path now.
    pub fn reopen(&self, task: &Task) -> Result<Self> {
        let version = version_of(&self.path);
        Self::new(self.recording.reopen(RETAINED_BYTES, task)?, (&self.path, version), task)
    }

    fn new(
        recording: Recording,
        (path, version): (&Path, FileVersion),
        task: &Task,
    ) -> Result<Self> {
        let (session, request) =
            (Session::of(recording.into()), Request::new(Selection::default(), ()));
        session.answer(&request, task, |query, ()| {
            Ok(Self {
                recording: session.recording.clone(),
                path: path.to_owned(),
                version,
                headline: summary::headline(query)?,
                sources: Source::recorded(query)?,
                first_source: Source::first_to_show(query)?,
            })
        })
    }
}
