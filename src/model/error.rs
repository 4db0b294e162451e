//! The ways in which a request can fail, worded for the user.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("Cannot read {}: {cause}.", path.display())]
    Unreadable { path: PathBuf, cause: String },
    /// The request makes no sense, or names something that does not exist.
    #[error("{0}")]
    Invalid(String),
    #[error("Cancelled.")]
    Cancelled,
}

impl Error {
    pub fn unreadable(path: &Path, cause: impl ToString) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn from_io(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::unreadable(path, "there is no such file"),
            io::ErrorKind::PermissionDenied => Self::unreadable(path, "you may not read it"),
            _ => Self::unreadable(path, error),
        }
    }

    /// Says that there is no `what` called `name`, and suggests the nearest of the `known` ones.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let wanted = name.to_lowercase();
        let likeness = |candidate: &str| {
            let candidate = candidate.to_lowercase();
            let last_part = candidate.rsplit('.').next().unwrap_or_default();
            let score = |text| strsim::normalized_damerau_levenshtein(&wanted, text);
            let contains = if candidate.contains(&wanted) { 0.5 } else { 0.0 };
            score(&candidate).max(score(last_part)) + contains
        };
        let scored = known.into_iter().map(|candidate| (likeness(candidate), candidate));
        let nearest = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
        let hint = nearest
            .filter(|&(score, _)| score >= 0.4)
            .map(|(_, nearest)| format!(" The nearest is '{nearest}'."));
        Self::Invalid(format!("There is no {what} '{name}'.{}", hint.unwrap_or_default()))
    }
}

/// For texts that end up in reports, which must not give away a user's folders.
pub fn file_name(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or(path.as_os_str()).display()
}
