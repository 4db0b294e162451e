//! Finds the recordings in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::input::jfr::File;
use crate::{Error, Result};

/// This depth allows a folder for each JMH run, with a subfolder for each benchmark.
const MAX_DEPTH: usize = 2;
const MOST_NAMED: usize = 20;

/// The separate recordings in the subfolders of `path`, each with its subfolder's name, as JMH
/// leaves them. There are none if `path` is itself a recording: a file, or a folder of them.
pub fn recordings_in(path: &Path) -> Result<Vec<(String, PathBuf)>> {
    if !path.is_dir() || files_in(path)?.iter().any(|file| is_recording(file)) {
        return Ok(Vec::new());
    }
    let entries = WalkDir::new(path).min_depth(1).max_depth(MAX_DEPTH).sort_by_file_name();
    let folders = entries.into_iter().flatten().filter(|entry| entry.path().is_dir());
    let found = folders.filter_map(|folder| {
        let folder = folder.path();
        let files = files_in(folder).ok()?.into_iter().filter(|file| is_recording(file));
        let recording = files.at_most_one().unwrap_or_else(|_| Some(folder.to_owned()))?;
        Some((folder.strip_prefix(path).ok()?.to_string_lossy().into_owned(), recording))
    });
    Ok(found.collect())
}

/// Returns `path` or the only recording below it. Benchmarks must not be added up unasked.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    match &recordings_in(path)?[..] {
        [] => Ok(path.to_owned()),
        // A repository's only chunk will soon have others beside it.
        [(_, only)] if only.is_file() => Ok(only.parent().unwrap_or(only).to_owned()),
        [(_, only)] => Ok(only.clone()),
        all => {
            let paths = all.iter().take(MOST_NAMED).map(|(_, path)| path.display()).join("\n  ");
            let more = if all.len() > MOST_NAMED { "\n  ..." } else { "" };
            let (folder, count) = (path.display(), all.len());
            Err(Error::Usage(format!(
                "{folder} holds {count} separate recordings. Choose one:\n  {paths}{more}"
            )))
        }
    }
}

/// Lists a folder in order of name, without hidden files.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| Error::from_io(folder, error))?.flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(visible.map(|entry| entry.path()).filter(|path| path.is_file()).sorted().collect())
}

/// A file with a recording's name counts even if it cannot be read: it may be damaged, or a running
/// JVM may have yet to fill it. JDK 11 writes its live chunk to a `.part` file.
pub fn is_recording(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".jfr", ".jfr.gz", ".part"].iter().any(|ending| name.ends_with(ending))
        || File::holds_recording(file)
}
