//! An investigation in place of a recording: its active tab's recordings, selection and baseline.

use std::path::PathBuf;

use super::outcome::say;
use crate::analysis::table::Baseline;
use crate::model::TimeRange;
use crate::query::Selection;
use crate::session::investigation::{Investigation, SavedRecording, SavedView, is_investigation};
use crate::store::Recording;
use crate::{Error, Result};

pub struct Saved {
    pub place: SavedView,
    pub runs: Vec<PathBuf>,
    pub baseline: Vec<PathBuf>,
    entries: Vec<SavedRecording>,
}

impl Saved {
    pub fn among(paths: &[PathBuf]) -> Result<Option<Self>> {
        let Some(file) = paths.iter().find(|path| is_investigation(path)) else { return Ok(None) };
        if paths.len() > 1 {
            return Err(Error::Usage(
                "An investigation cannot be joined with other files.".to_owned(),
            ));
        }
        let Investigation { recordings: entries, mut tabs, active_tab } =
            Investigation::read(file)?;
        let place = tabs.swap_remove(active_tab).view;
        let paths =
            |runs: &[usize]| runs.iter().map(|&run| entries[run].path.clone()).collect::<Vec<_>>();
        let (runs, baseline) =
            (paths(&place.runs), paths(place.baseline.as_ref().map_or(&[], |it| &it.runs)));
        if let Some(missing) = runs.iter().chain(&baseline).find(|path| !path.exists()) {
            let cause = format!(
                "its recording {} has moved; open it in the window to say where",
                missing.display()
            );
            return Err(Error::unreadable(file, cause));
        }
        Ok(Some(Self { place, runs, baseline, entries }))
    }

    /// Options on the command line narrow the saved selection, and a range replaces the saved one.
    pub fn apply(
        &self,
        recording: &Recording,
        selection: &mut Selection,
        baseline: Option<&mut Baseline>,
    ) {
        let range = if selection.range == TimeRange::ALL {
            self.place.selection.range
        } else {
            selection.range
        };
        *selection = Selection { range, ..self.place.selection.narrowed(&selection.filters) };
        let mut found = vec![(self.place.runs[0], recording)];
        if let Some((saved, baseline)) = self.place.baseline.as_ref().zip(baseline) {
            (baseline.range, baseline.per) = (saved.range, saved.per.clone());
            let others = saved
                .runs
                .iter()
                .zip(&baseline.runs)
                .chain(self.place.runs[1..].iter().zip(&baseline.more_runs));
            found.extend(others.map(|(&entry, run)| (entry, &**run)));
        }
        found
            .iter()
            .filter_map(|&(entry, run)| self.entries[entry].warning(run))
            .for_each(|it| say(&it));
    }
}
