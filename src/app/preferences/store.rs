//! Keeps the preferences in a file that several windows share. Each writes only what it changed.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use serde_json::Value;

use crate::app::Preferences;
use crate::app::preferences::MAX_RECENT;
use crate::export::write_atomically;

/// The number is the format's version. Fields may be added; none may be renamed or change meaning.
const KEY: &str = "preferences-1";

pub struct Store {
    file: PathBuf,
    /// This window's preferences when it last read or wrote them.
    known: Preferences,
}

impl Store {
    /// Earlier releases kept the preferences in eframe's `storage`, which a window can only
    /// overwrite whole.
    pub fn open(folder: &Path, storage: &dyn eframe::Storage) -> (Self, Preferences) {
        let file = folder.join(KEY).with_extension("json");
        let json = fs::read_to_string(&file).ok().or_else(|| storage.get_string(KEY));
        let known: Preferences =
            json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        (Self { file, known: known.clone() }, known)
    }

    pub fn save(&mut self, preferences: &Preferences) -> io::Result<()> {
        // JSON cannot hold a path that is not Unicode.
        let recent = preferences.recent.iter().filter(|path| path.to_str().is_some());
        let own = Preferences { recent: recent.cloned().collect(), ..preferences.clone() };
        if own == self.known {
            return Ok(());
        }
        let lock = File::create(self.file.with_extension("lock"))?;
        lock.lock()?;
        let stored = fs::read(&self.file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let stored: Preferences = stored.unwrap_or_else(|| self.known.clone());
        let mut merged = serde_json::to_value(&stored)?;
        apply(&serde_json::to_value(&self.known)?, &serde_json::to_value(&own)?, &mut merged);
        merged["recent"] =
            serde_json::to_value(merge_recent(&self.known.recent, &own.recent, &stored.recent))?;
        write_atomically(&self.file, &[], |out| Ok(serde_json::to_writer_pretty(out, &merged)?))?;
        self.known = own;
        Ok(())
    }
}

/// Makes in `stored` the changes that lead from `before` to `after`.
fn apply(before: &Value, after: &Value, stored: &mut Value) {
    match (after, stored) {
        _ if before == after => {}
        (Value::Object(after), Value::Object(stored)) => {
            stored.retain(|key, _| after.contains_key(key) || before.get(key).is_none());
            for (key, value) in after.iter().filter(|&(key, value)| before.get(key) != Some(value))
            {
                apply(&before[key], value, stored.entry(key).or_insert(value.clone()));
            }
        }
        (_, stored) => *stored = after.clone(),
    }
}

/// The files that this window has opened since `before` go in front of the `stored` ones.
fn merge_recent(before: &[PathBuf], after: &[PathBuf], stored: &[PathBuf]) -> Vec<PathBuf> {
    let in_front = |opened: &[PathBuf], rest: &[PathBuf]| {
        opened.iter().chain(rest).unique().take(MAX_RECENT).cloned().collect_vec()
    };
    let mut starts = (0..=after.len()).map(|count| &after[..count]);
    match starts.find(|opened| in_front(opened, before) == after) {
        Some(opened) => in_front(opened, stored),
        // The list has been cleared.
        None => after.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use egui::ThemePreference;

    use super::*;

    /// What an earlier release left under the key.
    struct Earlier(&'static str);

    impl eframe::Storage for Earlier {
        fn get_string(&self, key: &str) -> Option<String> {
            (key == "preferences-1").then(|| self.0.to_owned())
        }
        fn set_string(&mut self, _: &str, _: String) {}
        fn remove_string(&mut self, _: &str) {}
        fn flush(&mut self) {}
    }

    #[test]
    fn two_windows_keep_each_others_changes_and_those_of_an_earlier_release() {
        let folder = tempfile::tempdir().unwrap();
        let earlier = Earlier(r#"{"editor":"vi","jdk":"old","recent":["a","b"]}"#);
        let open = || Store::open(folder.path(), &earlier);
        let mut windows = [open(), open(), open()];
        let [(_, first), (_, second), _] = &mut windows;
        let widths = |json| serde_json::from_str(json).unwrap();
        (first.theme, first.jdk) = (ThemePreference::Light, "new".to_owned());
        first.columns = widths(r#"{"gc":{"widths":{"cause":50}}}"#);
        first.remember("c".into());
        second.root_at_bottom = true;
        second.columns = widths(r#"{"gc":{"widths":{"name":60}},"locks":{}}"#);
        second.remember("b".into());
        windows.iter_mut().for_each(|(store, own)| store.save(own).unwrap());
        let expected = Preferences {
            theme: ThemePreference::Light,
            root_at_bottom: true,
            editor: "vi".to_owned(),
            jdk: "new".to_owned(),
            columns: widths(r#"{"gc":{"widths":{"cause":50,"name":60}},"locks":{}}"#),
            recent: ["b", "c", "a"].map(PathBuf::from).into(),
            ..Preferences::default()
        };
        assert_eq!(open().1, expected);

        let (store, own) = &mut windows[0];
        own.recent.clear();
        store.save(own).unwrap();
        assert_eq!(open().1, Preferences { recent: Vec::new(), ..expected });
    }

    #[test]
    fn a_damaged_file_gives_the_defaults_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("preferences-1.json"), "{\"theme\":").unwrap();
        let (mut store, mut own) = Store::open(folder.path(), &Earlier(""));
        assert_eq!(own, Preferences::default());
        own.remember("a".into());
        store.save(&own).unwrap();
        assert_eq!(Store::open(folder.path(), &Earlier("")).1, own);
    }
}
