//! Reads the recordings that a tab is to show.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::opened::version_of;
use crate::app::{OpenRecording, Side, ViewState};
use crate::export::text::printable;
use crate::input::jfr::is_standard_input;
use crate::session::Investigation;
use crate::session::investigation::SavedRecording;
use crate::store::recordings_in;
use crate::{Result, Task};

/// A file's name, with its folder if one of the `others` has the same, or if JMH named it.
pub fn name_among<'a>(path: &Path, mut others: impl Iterator<Item = &'a Path>) -> String {
    if is_standard_input(path) {
        return "Standard input".to_owned();
    }
    let has_namesake = others.any(|other| other != path && other.file_name() == path.file_name());
    let mut parts = path
        .iter()
        .rev()
        .take(if has_namesake || path.ends_with("profile.jfr") { 2 } else { 1 })
        .collect::<Vec<_>>();
    parts.reverse();
    printable(&PathBuf::from_iter(parts).to_string_lossy()).into_owned()
}

/// Files, and the part that each is to play.
#[derive(Clone, Default)]
pub struct LoadRequest {
    pub files: Vec<(Side, PathBuf)>,
    /// Of the two sides, the one that was recorded first becomes the baseline.
    pub goes_by_age: bool,
    /// A baseline that is open already, whatever has become of its file.
    pub baseline: Option<Arc<OpenRecording>>,
    /// An investigation and its file. Those of its recordings that exist are read too.
    pub investigation: Option<(PathBuf, Arc<Investigation>)>,
}

#[derive(Default)]
pub struct Loaded {
    /// If a folder holds separate recordings, their names and how to open each.
    pub choices: Vec<(String, LoadRequest)>,
    runs: Vec<(Side, Arc<OpenRecording>)>,
    goes_by_age: bool,
    /// The investigation, with an item for each of its recordings.
    pub investigation: Option<Restored>,
    /// The errors for recordings that could not be read.
    pub errors: Vec<crate::Error>,
}

type Restored = (Arc<Investigation>, Vec<Option<Arc<OpenRecording>>>);

impl LoadRequest {
    pub fn new(files: impl IntoIterator<Item = (Side, PathBuf)>) -> Self {
        let absolute = |(side, path): (_, PathBuf)| match is_standard_input(&path) {
            true => (side, path),
            false => (side, std::path::absolute(&path).unwrap_or(path)),
        };
        Self { files: files.into_iter().map(absolute).collect(), ..Self::default() }
    }

    pub fn restoring(file: PathBuf, investigation: Investigation) -> Self {
        Self { investigation: Some((file, investigation.into())), ..Self::default() }
    }

    /// The path that names the tab while it loads.
    pub fn first_path(&self) -> Option<&PathBuf> {
        self.files.first().map(|it| &it.1).or(self.investigation.as_ref().map(|it| &it.0))
    }

    pub fn by_age(self) -> Self {
        Self { goes_by_age: true, ..self }
    }

    /// Several folders of results are matched by benchmark.
    fn choices(&self) -> Result<Vec<(String, Self)>> {
        let lists: Vec<_> =
            self.files.iter().map(|(_, path)| recordings_in(path)).collect::<Result<_>>()?;
        let choice = |(name, _): &(String, PathBuf)| {
            let namesakes = self.files.iter().zip(&lists).filter_map(|((side, _), list)| {
                Some((*side, list.iter().find(|it| it.0 == *name)?.1.clone()))
            });
            (name.clone(), Self { files: namesakes.collect(), ..self.clone() })
        };
        Ok(lists.first().into_iter().flatten().map(choice).collect())
    }

    /// Reads the files, sharing any recordings that are `open` already.
    pub fn read(&self, mut open: Vec<Arc<OpenRecording>>, task: &Task) -> Result<Loaded> {
        let choices = self.choices()?;
        if choices.len() > 1 {
            return Ok(Loaded { choices, ..Loaded::default() });
        }
        let mut read = |path: &Path| {
            let known = open.iter().find(|it| it.path == path && it.version == version_of(path));
            let run =
                known.cloned().map_or_else(|| OpenRecording::read(path, task).map(Arc::new), Ok)?;
            open.push(run.clone());
            Ok(run)
        };
        let runs = self
            .files
            .iter()
            .map(|(side, path)| Ok((*side, read(path)?)))
            .chain(self.baseline.clone().map(|run| Ok((Side::Baseline, run))))
            .collect::<Result<_>>()?;
        let mut errors = Vec::new();
        let investigation = self.investigation.as_ref().map(|(_, saved)| {
            let run = |SavedRecording { path, .. }: &SavedRecording| {
                path.exists().then(|| read(path))?.map_err(|error| errors.push(error)).ok()
            };
            (saved.clone(), saved.recordings.iter().map(run).collect())
        });
        Ok(Loaded {
            choices: Vec::new(),
            runs,
            goes_by_age: self.goes_by_age,
            investigation,
            errors,
        })
    }
}

impl Loaded {
    pub fn runs(&self) -> impl Iterator<Item = &Arc<OpenRecording>> {
        self.runs.iter().map(|(_, run)| run)
    }

    /// Adds the runs to `view`, or else to a new view that shows the first of them.
    pub fn into_view(self, view: Option<ViewState>) -> Option<ViewState> {
        let mut view = view.or_else(|| Some(ViewState::new(self.runs().next()?.clone())))?;
        self.runs.into_iter().for_each(|(side, run)| view.add_run(side, run));
        let start = |side| view.runs_of(side).first().map(|run| run.recording.start_ns);
        if self.goes_by_age && start(Side::Baseline) > start(Side::Current) {
            view.swap();
        }
        Some(view)
    }
}
