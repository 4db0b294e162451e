//! Finds the source file of a method under the user's folders.

use std::path::{Path, PathBuf};

use crate::store::{Method, simple_name};
use crate::{Error, Result, Task};

const EXTENSIONS: [&str; 5] = ["java", "kt", "scala", "groovy", "clj"];

/// Recordings do not name files, so this looks for one named after the outermost class. Of several,
/// it takes the one whose folders spell most of the package.
pub fn find(method: &Method, folders: &[PathBuf], task: &Task) -> Result<PathBuf> {
    let class = simple_name(method.class()).split('$').next().unwrap_or_default();
    // Kotlin puts the functions of `Orders.kt` in the class `OrdersKt`.
    let is_named = |path: &Path| {
        let has_extension =
            path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known));
        has_extension
            && path.file_stem().is_some_and(|stem| {
                stem == class || Some(stem) == class.strip_suffix("Kt").map(AsRef::as_ref)
            })
    };
    let fit = |path: &Path| {
        let folders = path.iter().rev().skip(1);
        folders
            .zip(method.package().rsplit('.'))
            .take_while(|(folder, part)| folder == part)
            .count()
    };
    let mut best: Option<PathBuf> = None;
    for folder in folders {
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|it| {
            it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.')
        });
        for path in entries.filter_map(|entry| Some(entry.ok()?.into_path())) {
            task.check()?;
            if is_named(&path) && best.as_ref().is_none_or(|best| fit(&path) > fit(best)) {
                best = Some(path);
            }
        }
    }
    let absolute = best.and_then(|path| std::path::absolute(path).ok());
    absolute.ok_or_else(|| {
        Error::Usage(format!("No source file for {} is under your source folders.", method.class()))
    })
}

/// The program and its arguments. No shell sees them, so a file's name stays a name.
pub fn editor_command(template: &str, file: &Path, line: u32) -> Result<Vec<String>> {
    let words = shell_words::split(template)
        .ok()
        .filter(|words| words.len() > 1 && template.contains("{file}"));
    let words = words
        .ok_or_else(|| Error::Usage("The editor command needs a program and {file}.".to_owned()))?;
    Ok(words
        .iter()
        .map(|word| {
            word.replace("{line}", &line.to_string()).replace("{file}", &file.to_string_lossy())
        })
        .collect())
}
