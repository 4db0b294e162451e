//! A `.debrief` file: some recordings, and what the user was looking at in them.
//!
//! Users keep these, so the types here may gain fields but must not rename any. The types that
//! they hold are stored as `schema` says.

mod copies;

use std::io;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::analysis::flame::{Label, Shape};
use crate::analysis::table::EventGrouping;
use crate::input::jfr::is_standard_input;
use crate::model::{Source, TimeRange};
use crate::query::{Normalization, Selection};
use crate::store::Recording;
use crate::{Error, Result};

pub const EXTENSION: &str = "debrief";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Investigation {
    pub recordings: Vec<SavedRecording>,
    /// Never empty in one that was read.
    pub tabs: Vec<SavedTab>,
    #[serde(default)]
    pub active_tab: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedRecording {
    /// In the file it is relative to the investigation's folder.
    pub path: PathBuf,
    #[serde(default)]
    pub contents: Option<Fingerprint>,
}

/// Tells a recording from another, however it is packed or named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    start_ns: i64,
    duration_ns: i64,
    events: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedTab {
    pub view: SavedView,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bookmarks: Vec<Bookmark>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub name: String,
    pub view: SavedView,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedView {
    /// Positions in [`Investigation::recordings`]. There is at least one.
    pub runs: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<SavedBaseline>,
    pub pane: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub table: String,
    pub selection: Selection,
    pub source: Option<Source>,
    pub shape: Shape,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub zoom: Vec<Label>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<EventGrouping>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plotted: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedBaseline {
    pub runs: Vec<usize>,
    pub range: Option<TimeRange>,
    pub per: Normalization,
    pub is_side_by_side: bool,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    debrief: u32,
    #[serde(flatten)]
    rest: T,
}

pub fn is_investigation(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
}

/// Of a recording's path, for naming the files that are made from it.
pub fn stem(path: &Path) -> String {
    if is_standard_input(path) || ["/dev/stdin", "/dev/fd"].iter().any(|it| path.starts_with(it)) {
        return "piped".to_owned();
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(".jfr").next().unwrap_or_default().to_owned()
}

impl Fingerprint {
    fn of(recording: &Recording) -> Self {
        let events = recording.event_types().map(|ty| ty.count).sum();
        Self { start_ns: recording.start_ns, duration_ns: recording.duration_ns, events }
    }
}

impl SavedRecording {
    pub fn new(path: &Path, recording: &Recording) -> Self {
        Self { path: path.to_owned(), contents: Some(Fingerprint::of(recording)) }
    }

    /// Says so if what is at its path now is not what was saved.
    pub fn warning(&self, found: &Recording) -> Option<String> {
        let name = crate::model::error::file_name(&self.path);
        let differs = self.contents.is_some_and(|saved| saved != Fingerprint::of(found));
        differs.then(|| {
            format!(
                "{name} has changed since the investigation was saved, so its figures may differ."
            )
        })
    }
}

impl Investigation {
    pub fn read(path: &Path) -> Result<Self> {
        let fail = |cause: &dyn ToString| Error::unreadable(path, cause.to_string());
        if path.metadata().map_err(|error| fail(&error))?.len() > MOST_BYTES {
            return Err(fail(&"it is far too large for an investigation"));
        }
        let text = std::fs::read_to_string(path).map_err(|error| fail(&error))?;
        let text = text.trim_start_matches('\u{feff}');
        let damaged =
            |error: serde_json::Error| fail(&format!("it is not a whole investigation ({error})"));
        match serde_json::from_str::<Versioned<serde::de::IgnoredAny>>(text)
            .map_err(damaged)?
            .debrief
        {
            VERSION => {}
            version => {
                return Err(fail(&format!("it has format {version}, which needs a later Debrief")));
            }
        }
        let mut read: Self = serde_json::from_str(text).map_err(damaged)?;
        let places = read
            .tabs
            .iter()
            .flat_map(|tab| tab.bookmarks.iter().map(|it| &it.view).chain([&tab.view]));
        let sides =
            places.flat_map(|place| place.baseline.iter().map(|it| &it.runs).chain([&place.runs]));
        let is_sound = |runs: &Vec<usize>| {
            !runs.is_empty() && runs.iter().all(|&run| run < read.recordings.len())
        };
        if read.tabs.is_empty() || !sides.collect_vec().into_iter().all(is_sound) {
            return Err(fail(&"a view in it names no recording that it lists"));
        }
        let folder = folder_of(path).map_err(|error| fail(&error))?;
        for entry in &mut read.recordings {
            entry.path = folder.join(&entry.path);
            entry.path = entry.path.canonicalize().unwrap_or(entry.path.clone());
        }
        read.active_tab = read.active_tab.min(read.tabs.len() - 1);
        Ok(read)
    }

    /// As the file at `path`.
    pub fn write(&self, path: &Path, out: &mut dyn Write) -> io::Result<()> {
        let (mut stored, folder) = (self.clone(), folder_of(path)?);
        for SavedRecording { path, .. } in &mut stored.recordings {
            let whole = path.canonicalize().unwrap_or(path.clone());
            *path = pathdiff::diff_paths(&whole, &folder).unwrap_or(whole);
            // Every system reads forward slashes.
            let parts: Option<Vec<_>> =
                path.components().map(Component::as_os_str).map(|it| it.to_str()).collect();
            if let Some(parts) = parts.filter(|_| path.is_relative()) {
                *path = parts.iter().join("/").into();
            }
        }
        serde_json::to_writer_pretty(&mut *out, &Versioned { debrief: VERSION, rest: stored })?;
        writeln!(out)
    }
}

/// With links followed, so that `..` means the same when it is read again.
fn folder_of(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    path.parent().unwrap_or(&path).canonicalize()
}
