//! The recordings that are open or loading.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::document::Document;
use super::loading::Loaded;
use super::opened::FileVersion;
use super::{investigations, loading, opened};
use crate::app::{Command, Jobs, LoadRequest, OpenRecording, Pending, Side, ViewChange};
use crate::session::Investigation;
use crate::{Result, Task};

pub struct Tab {
    /// The file that it was opened for.
    origin: (PathBuf, FileVersion),
    /// The job that reads the tab's first recordings, or more to add.
    pub loading: Option<Pending<Loaded>>,
    pub document: Option<Document>,
    /// The recordings to choose from, shown when a folder holds separate ones.
    pub choices: Vec<(String, LoadRequest)>,
}

impl Tab {
    /// The first run of its current side, and of its baseline.
    fn paths(&self) -> (&Path, Option<&Path>) {
        let first =
            |side| self.document.as_ref()?.view().runs_of(side).first().map(|run| &*run.path);
        (first(Side::Current).unwrap_or(&self.origin.0), first(Side::Baseline))
    }

    fn shows_only(&self, path: &Path, version: FileVersion) -> bool {
        match self.document.as_ref().map(|document| document.view().all_runs().collect_vec()) {
            Some(runs) => runs.iter().all(|run| run.path == path && run.version == version),
            None => self.origin.0 == path && self.origin.1 == version,
        }
    }
}

#[derive(Default)]
pub struct Tabs {
    tabs: Vec<Tab>,
    active: usize,
}

impl Tabs {
    /// A file that has been overwritten since it was opened gets another tab.
    pub fn open(&mut self, request: LoadRequest, jobs: &Jobs) {
        let Some(path) = request.first_path() else { return };
        let origin = (path.clone(), opened::version_of(path));
        let is_known = |tab: &Tab| request.files.len() == 1 && tab.shows_only(path, origin.1);
        self.active = self.tabs.iter().position(is_known).unwrap_or(self.tabs.len());
        if self.active == self.tabs.len() {
            self.tabs.push(Tab {
                origin,
                loading: Some(self.load(request, jobs)),
                document: None,
                choices: Vec::new(),
            });
        }
    }

    /// Adds runs to the active tab.
    pub fn add(&mut self, request: LoadRequest, jobs: &Jobs) {
        if self.document().is_some() {
            self.tabs[self.active].loading = Some(self.load(request, jobs));
        }
    }

    fn load(&self, request: LoadRequest, jobs: &Jobs) -> Pending<Loaded> {
        let open = self.recordings().cloned().collect();
        jobs.spawn_answer(Task::default(), move |task| request.read(open, task))
    }

    /// The paths of the files that have finished loading, and the errors.
    pub fn finish_loading(&mut self, jobs: &Jobs) -> Vec<Result<PathBuf>> {
        let mut outcomes = Vec::new();
        for index in (0..self.tabs.len()).rev() {
            let tab = &mut self.tabs[index];
            if let Some(result) = tab.loading.as_ref().and_then(Pending::take) {
                tab.loading = None;
                match result {
                    Ok(Loaded { investigation: Some((saved, runs)), errors, .. }) => {
                        outcomes.extend(errors.into_iter().map(Err));
                        outcomes.push(Ok(tab.origin.0.clone()));
                        let (origin, documents) =
                            (tab.origin.clone(), investigations::documents(&saved, &runs));
                        let restored = documents.into_iter().map(|it| Tab {
                            origin: origin.clone(),
                            loading: None,
                            document: Some(it),
                            choices: Vec::new(),
                        });
                        self.tabs.splice(index..=index, restored);
                        self.activate(index + saved.active_tab);
                        continue;
                    }
                    Ok(Loaded { choices, .. }) if !choices.is_empty() && tab.document.is_none() => {
                        outcomes.push(Ok(tab.origin.0.clone()));
                        tab.choices = choices;
                    }
                    Ok(Loaded { choices, .. }) if !choices.is_empty() => {
                        let many =
                            "That folder holds several separate recordings. Choose one of them.";
                        outcomes.push(Err(crate::Error::Usage(many.to_owned())));
                    }
                    Ok(loaded) => {
                        outcomes.extend(loaded.runs().map(|run| Ok(run.path.clone())));
                        let view =
                            loaded.into_view(tab.document.as_ref().map(|it| it.view().clone()));
                        match (&mut tab.document, view) {
                            (Some(document), Some(view)) => {
                                document.obey(Command::Change(ViewChange::Restore(view.into())))
                            }
                            (document, view) => *document = view.map(Document::new),
                        }
                    }
                    Err(error) => outcomes.push(Err(error)),
                }
            }
            match &mut tab.document {
                Some(document) => document.detach(jobs),
                None if tab.loading.is_none() && tab.choices.is_empty() => self.close(index),
                None => {}
            }
        }
        outcomes
    }

    pub fn close(&mut self, index: usize) {
        if index < self.tabs.len() {
            super::jobs::discard(self.tabs.remove(index));
            self.activate(self.active - usize::from(index < self.active));
        }
    }

    pub fn activate(&mut self, index: usize) {
        self.active = index.min(self.tabs.len().saturating_sub(1));
    }

    pub fn cycle(&mut self, steps: isize) {
        self.active =
            (self.active as isize + steps).rem_euclid(self.tabs.len().max(1) as isize) as usize;
    }

    pub fn active(&self) -> usize {
        self.active
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.tabs.iter().map(|tab| tab.paths().0)
    }

    /// The recordings that any tab shows.
    pub fn recordings(&self) -> impl Iterator<Item = &Arc<OpenRecording>> {
        let views = self.tabs.iter().filter_map(|tab| Some(tab.document.as_ref()?.view()));
        views.flat_map(|view| view.all_runs()).unique_by(|run| run.recording.serial)
    }

    /// File names, with a folder or a number where that is needed to tell them apart.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.tabs.iter().enumerate().map(|(index, tab)| {
            let name = |path| loading::name_among(path, self.paths().chain(tab.paths().1));
            let name = match tab.paths() {
                (path, Some(baseline)) if path != baseline => {
                    format!("{} vs {}", name(path), name(baseline))
                }
                (path, _) => name(path),
            };
            match self.tabs[..index].iter().filter(|other| other.paths() == tab.paths()).count() {
                0 => name,
                earlier => format!("{name} ({})", earlier + 1),
            }
        })
    }

    pub fn investigation(&self) -> (Investigation, Vec<Arc<OpenRecording>>) {
        let before = self.tabs[..self.active].iter().filter(|tab| tab.document.is_some()).count();
        investigations::of(self.tabs.iter().filter_map(|tab| tab.document.as_ref()), before)
    }

    pub fn tab_mut(&mut self) -> Option<&mut Tab> {
        self.tabs.get_mut(self.active)
    }

    pub fn is_loading(&self) -> bool {
        self.tabs.get(self.active).is_some_and(|tab| tab.loading.is_some())
    }

    pub fn document(&self) -> Option<&Document> {
        self.tabs.get(self.active)?.document.as_ref()
    }

    pub fn document_mut(&mut self) -> Option<&mut Document> {
        self.tab_mut()?.document.as_mut()
    }
}
