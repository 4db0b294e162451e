//! Opens a session from the names of its files, or from the active tab of an investigation.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::investigation::{
    Investigation, SavedBaseline, SavedRecording, SavedView, is_investigation,
};
use super::request::Session;
use crate::input::jfr::Access;
use crate::model::error::file_name;
use crate::query::Baseline;
use crate::store::Recording;
use crate::{Error, Result, Task};

/// The files on each side.
pub struct Inputs {
    /// Together they form the current recording.
    paths: Vec<PathBuf>,
    more_runs: Vec<PathBuf>,
    baseline: Vec<PathBuf>,
    /// The view of the investigation that stood for them, if one did. Otherwise it is the default.
    pub view: SavedView,
    saved: Vec<SavedRecording>,
}

impl Inputs {
    /// A `baseline` takes the place of an investigation's own.
    pub fn new(paths: &[PathBuf], more_runs: &[PathBuf], baseline: &[PathBuf]) -> Result<Self> {
        let [paths, more_runs, baseline] = [paths, more_runs, baseline].map(<[_]>::to_vec);
        let (view, saved) = Default::default();
        let given = Self { paths, more_runs, baseline, view, saved };
        match &given.paths.clone()[..] {
            [file] if is_investigation(file) => given.restore(file),
            paths if paths.iter().any(|path| is_investigation(path)) => {
                Err(Error::Usage("An investigation cannot be joined with other files.".to_owned()))
            }
            _ => Ok(given),
        }
    }

    fn restore(mut self, file: &Path) -> Result<Self> {
        let Investigation { recordings, mut tabs, active_tab } = Investigation::read(file)?;
        let mut view = tabs.swap_remove(active_tab).view;
        let paths =
            |runs: &[usize]| runs.iter().map(|&it| recordings[it].path.clone()).collect_vec();
        let (runs, baseline) =
            (paths(&view.runs), paths(view.baseline.as_ref().map_or(&[], |it| &it.runs)));
        if let Some(missing) = runs.iter().chain(&baseline).find(|path| !path.exists()) {
            let missing = missing.display();
            let cause =
                format!("its recording {missing} has moved; open it in the window to say where");
            return Err(Error::unreadable(file, cause));
        }
        if self.baseline.is_empty() {
            (self.baseline, self.more_runs) = (baseline, [&runs[1..], &self.more_runs].concat());
        } else {
            view.baseline = None;
        }
        Ok(Self { paths: runs[..1].to_vec(), view, saved: recordings, ..self })
    }

    /// The names of the current side's files, and of the baseline's if it has its own. A report
    /// may be published, so they leave out the folders.
    pub fn names(&self) -> (String, Option<String>) {
        let names = |paths: &[PathBuf]| paths.iter().map(|path| file_name(path)).join(", ");
        let current = names(&[&self.paths[..], &self.more_runs].concat());
        (current, (!self.baseline.is_empty()).then(|| names(&self.baseline)))
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().chain(&self.baseline).chain(&self.more_runs)
    }

    /// Also returns a warning for each recording that has changed since it was saved. `expected`
    /// names the plentiful event types that will be read.
    pub fn open(&self, expected: &[&str], task: &Task) -> Result<(Session, Vec<String>)> {
        let open = |paths: &[PathBuf]| {
            Recording::open_expecting(paths, Access::Brief, expected, task).map(Arc::new)
        };
        let each = |paths: &[PathBuf]| paths.chunks(1).map(open).collect::<Result<Vec<_>>>();
        let (recording, runs, more_runs) =
            (open(&self.paths)?, each(&self.baseline)?, each(&self.more_runs)?);
        let opened = self.files().zip([&recording].into_iter().chain(&runs).chain(&more_runs));
        let warnings = opened.filter_map(|(path, run)| {
            self.saved.iter().find(|saved| saved.path == *path)?.warning(run)
        });
        let warnings = warnings.collect();
        let SavedBaseline { range, per, .. } = self.view.baseline.clone().unwrap_or_default();
        let is_compared = !runs.is_empty() || !more_runs.is_empty();
        let baseline = is_compared.then_some(Baseline { runs, more_runs, range, per });
        Ok((Session { recording, baseline }, warnings))
    }
}
