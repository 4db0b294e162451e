//! The recordings that are open or loading.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::document::{Document, Opened};
use super::jobs::{Jobs, Pending};
use crate::Result;
use crate::export::text::printable;

pub enum Content {
    Loading(Pending<Opened>),
    Open(Box<Document>),
}

struct Tab {
    path: PathBuf,
    /// The file's size and time when it was opened.
    version: Option<(u64, SystemTime)>,
    content: Content,
}

#[derive(Default)]
pub struct Tabs {
    tabs: Vec<Tab>,
    active: usize,
}

impl Tabs {
    /// A file that has been overwritten since it was opened gets another tab.
    pub fn open(&mut self, path: PathBuf, jobs: &Jobs) {
        let path = std::path::absolute(&path).unwrap_or(path);
        let version =
            path.metadata().ok().and_then(|file| Some((file.len(), file.modified().ok()?)));
        let known = self.tabs.iter().position(|tab| tab.path == path && tab.version == version);
        self.active = known.unwrap_or_else(|| {
            let own_path = path.clone();
            let content = Content::Loading(jobs.spawn(move |task| Opened::read(&own_path, task)));
            self.tabs.push(Tab { path, version, content });
            self.tabs.len() - 1
        });
    }

    /// The path, or the error, of each file that has finished loading.
    pub fn finish_loading(&mut self, jobs: &Jobs) -> Vec<Result<PathBuf>> {
        let mut outcomes = Vec::new();
        for index in (0..self.tabs.len()).rev() {
            let Content::Loading(loading) = &self.tabs[index].content else { continue };
            match loading.take() {
                Some(Ok(opened)) => {
                    self.tabs[index].content = Content::Open(Box::new(Document::new(opened, jobs)));
                    outcomes.push(Ok(self.tabs[index].path.clone()));
                }
                Some(Err(error)) => {
                    self.close(index);
                    outcomes.push(Err(error));
                }
                None => {}
            }
        }
        outcomes
    }

    pub fn close(&mut self, index: usize) {
        if index < self.tabs.len() {
            let tab = self.tabs.remove(index);
            // Freeing a large recording takes longer than a frame.
            std::thread::spawn(move || drop(tab));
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
        self.tabs.iter().map(|tab| &*tab.path)
    }

    /// File names, with a folder or a number where that is needed to tell them apart.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.paths().enumerate().map(|(index, path)| {
            let is_namesake = |other: &Path| other != path && other.file_name() == path.file_name();
            let folder =
                path.parent().and_then(Path::file_name).filter(|_| self.paths().any(is_namesake));
            let name =
                Path::new(folder.unwrap_or_default()).join(path.file_name().unwrap_or_default());
            let name = printable(&name.to_string_lossy()).into_owned();
            match self.paths().take(index).filter(|&other| other == path).count() {
                0 => name,
                earlier => format!("{name} ({})", earlier + 1),
            }
        })
    }

    pub fn content_mut(&mut self) -> Option<&mut Content> {
        self.tabs.get_mut(self.active).map(|tab| &mut tab.content)
    }

    pub fn document(&self) -> Option<&Document> {
        match &self.tabs.get(self.active)?.content {
            Content::Open(document) => Some(document),
            Content::Loading(_) => None,
        }
    }

    pub fn document_mut(&mut self) -> Option<&mut Document> {
        match self.content_mut()? {
            Content::Open(document) => Some(document),
            Content::Loading(_) => None,
        }
    }
}
