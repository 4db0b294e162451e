//! The ways in which a request can fail, worded for the user.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("Cannot read {}: {cause}.", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("Cannot write {}: {cause}.", path.display())]
    Unwritable { path: PathBuf, cause: String },
    /// The user has named something that does not exist, such as a view or an event type.
    #[error("There is no {what} '{name}'.{}", hint(nearest))]
    Unknown { what: String, name: String, nearest: Option<String> },
    /// The request is malformed, or makes no sense for this recording.
    #[error("{0}")]
    Usage(String),
    /// The input is past one of the documented limits.
    #[error("{0}")]
    TooLarge(String),
    /// The recording or the selection lacks the events that the answer needs.
    #[error("{0}")]
    NoEvidence(String),
    /// The operating system or another program, such as `jcmd` or an editor, has failed.
    #[error("{0}")]
    External(String),
    #[error("This could not be computed, because of a bug in Debrief.")]
    Bug,
    #[error("Cancelled.")]
    Cancelled,
}

fn hint(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!(" The nearest is '{name}'.")).unwrap_or_default()
}

impl Error {
    pub fn unreadable(path: &Path, cause: impl ToString) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn unwritable(path: &Path, cause: impl ToString) -> Self {
        Self::Unwritable { path: path.to_owned(), cause: cause.to_string() }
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
        let nearest = nearest.filter(|&(score, _)| score >= 0.4).map(|(_, name)| name.to_owned());
        Self::Unknown { what: what.to_owned(), name: name.to_owned(), nearest }
    }
}

/// For texts that end up in reports, which must not give away a user's folders.
pub fn file_name(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or(path.as_os_str()).display()
}
