//! What is remembered from one run to the next.

mod store;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use egui::ThemePreference;
use serde::{Deserialize, Serialize};

use crate::analysis::flame::SiblingOrder;
use crate::query::TimeMode;

pub use self::store::Store;

const MAX_RECENT: usize = 10;

/// Fixes the names that are stored, so that they do not change when egui's do.
#[derive(Serialize, Deserialize)]
#[serde(remote = "ThemePreference")]
enum StoredTheme {
    Dark,
    Light,
    System,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colouring {
    #[default]
    Origin,
    FrameKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    #[serde(with = "StoredTheme")]
    pub theme: ThemePreference,
    pub time_mode: TimeMode,
    /// Recently opened files, newest first.
    pub recent: Vec<PathBuf>,
    /// With `None`, the packages are guessed for each recording.
    pub your_packages: Option<Vec<String>>,
    /// Flames rise from the bottom, and icicles hang from the top.
    pub root_at_bottom: bool,
    pub order: SiblingOrder,
    pub colouring: Colouring,
    pub shows_details: bool,
    pub source_folders: Vec<String>,
    /// A command line with `{file}` and `{line}` in it.
    pub editor: String,
    /// Column settings, keyed by the table's name.
    pub columns: BTreeMap<String, ColumnWidths>,
    /// Where `jcmd` is, and where new recordings go. Each is empty for the usual place.
    pub jdk: String,
    pub recordings_folder: String,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            theme: ThemePreference::System,
            time_mode: TimeMode::default(),
            recent: Vec::new(),
            your_packages: None,
            root_at_bottom: false,
            order: SiblingOrder::default(),
            colouring: Colouring::default(),
            shows_details: true,
            source_folders: Vec::new(),
            editor: String::new(),
            columns: BTreeMap::new(),
            jdk: String::new(),
            recordings_folder: String::new(),
        }
    }
}

impl Preferences {
    pub fn remember(&mut self, path: PathBuf) {
        self.recent.retain(|known| *known != path);
        self.recent.insert(0, path);
        self.recent.truncate(MAX_RECENT);
    }
}

/// The user's changes to a table's columns, by [id](Column::id).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnWidths {
    pub widths: HashMap<String, f32>,
    /// The columns whose visibility is the opposite of their default.
    pub toggled: BTreeSet<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole() {
        let stored = r#"{"theme":"Light","time_mode":"Utc","recent":["a.jfr"],"your_packages":["com.acme"],
            "root_at_bottom":true,"order":"HeaviestFirst","colouring":"FrameKind","shows_details":false,
            "source_folders":["src"],"editor":"vi +{line} {file}","jdk":"jdk","recordings_folder":"kept",
            "columns":{"gc":{"widths":{"cause":50.0},"toggled":["id"]}}}"#;
        let read: Preferences = serde_json::from_str(stored).unwrap();
        let expected = Preferences {
            theme: ThemePreference::Light,
            time_mode: TimeMode::Utc,
            recent: vec!["a.jfr".into()],
            your_packages: Some(vec!["com.acme".to_owned()]),
            root_at_bottom: true,
            order: SiblingOrder::HeaviestFirst,
            colouring: Colouring::FrameKind,
            shows_details: false,
            source_folders: vec!["src".to_owned()],
            editor: "vi +{line} {file}".to_owned(),
            columns: read.columns.clone(),
            jdk: "jdk".to_owned(),
            recordings_folder: "kept".to_owned(),
        };
        assert_eq!(read, expected);
        let stored: serde_json::Value = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_value(read).unwrap(), stored);
    }
}
