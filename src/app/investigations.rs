//! Turns the open tabs into an investigation, and back.

use std::sync::Arc;

use itertools::Itertools;

use super::document::Document;
use super::view::BaselineState;
use crate::app::{OpenRecording, Pane, ViewState};
use crate::catalog;
use crate::session::investigation::{Bookmark, SavedRecording, SavedTab, SavedView};
use crate::session::{Investigation, investigation};

/// Returns the investigation of the documents, and each recording that it refers to.
pub fn of<'a>(
    documents: impl Iterator<Item = &'a Document>,
    active_tab: usize,
) -> (Investigation, Vec<Arc<OpenRecording>>) {
    let mut known = Vec::<Arc<OpenRecording>>::new();
    let mut place = |view: &ViewState| {
        let mut numbers = |runs: &[Arc<OpenRecording>]| {
            let number = |run: &Arc<OpenRecording>| {
                known.iter().position(|it| it == run).unwrap_or_else(|| {
                    known.push(run.clone());
                    known.len() - 1
                })
            };
            runs.iter().map(number).collect_vec()
        };
        SavedView {
            runs: numbers(&view.runs),
            baseline: view.baseline.as_ref().map(|it| investigation::SavedBaseline {
                runs: numbers(&it.runs),
                range: it.range,
                per: it.per.clone(),
                is_side_by_side: it.is_side_by_side,
            }),
            pane: view.pane.stored_name().to_owned(),
            table: view.table().to_owned(),
            selection: view.selection.clone(),
            source: Some(view.source.clone()),
            shape: view.shape.clone(),
            zoom: view.zoom.clone(),
            plotted: view.plotted.clone(),
            events: Some(view.events.clone()).filter(|it| *it != Default::default()),
        }
    };
    let tabs = documents.map(|document| SavedTab {
        view: place(document.view()),
        bookmarks: document
            .bookmarks
            .iter()
            .map(|(name, view)| Bookmark { name: name.clone(), view: place(view) })
            .collect(),
    });
    let tabs = tabs.collect();
    let recordings =
        known.iter().map(|run| SavedRecording::new(&run.path, &run.recording)).collect();
    (Investigation { recordings, tabs, active_tab }, known)
}

/// Restores the tabs, given one of `runs` per recording. Views that need a missing one are dropped.
pub fn documents(
    investigation: &Investigation,
    runs: &[Option<Arc<OpenRecording>>],
) -> Vec<Document> {
    let view = |place: &SavedView| {
        let find = |numbers: &[usize]| {
            numbers.iter().map(|&it| runs[it].clone()).collect::<Option<Vec<_>>>()
        };
        let own = find(&place.runs)?;
        let mut view = ViewState::new(own[0].clone());
        (view.runs, view.selection) = (own, place.selection.clone());
        (view.shape, view.zoom) = (place.shape.clone(), place.zoom.clone());
        view.plotted.clone_from(&place.plotted);
        view.events = place.events.clone().unwrap_or_default();
        view.source = place.source.clone().unwrap_or(view.source);
        view.baseline = place.baseline.as_ref().and_then(|it| {
            let (range, per, is_side_by_side) = (it.range, it.per.clone(), it.is_side_by_side);
            Some(BaselineState { runs: find(&it.runs)?, range, per, is_side_by_side })
        });
        let pane = Pane::ALL
            .into_iter()
            .find(|pane| pane.stored_name() == place.pane && view.offers(*pane));
        let pane = pane.unwrap_or(view.pane);
        view.show_table(pane, catalog::find(&place.table).map_or(pane.first_table(), |it| it.name));
        Some(view)
    };
    let changed =
        investigation.recordings.iter().zip(runs).filter_map(|(entry, run)| {
            Some((run.clone()?, entry.warning(&run.as_ref()?.recording)?))
        });
    let changed = changed.collect_vec();
    let document = |tab: &SavedTab| {
        let mut document = Document::new(view(&tab.view)?);
        document.bookmarks = tab
            .bookmarks
            .iter()
            .filter_map(|it| Some((it.name.clone(), view(&it.view)?)))
            .collect();
        let views = document.bookmarks.iter().map(|it| &it.1).chain([document.view()]);
        let used = views.flat_map(ViewState::all_runs).collect_vec();
        document.warnings =
            changed.iter().filter(|it| used.contains(&&it.0)).map(|it| it.1.clone()).collect();
        Some(document)
    };
    investigation.tabs.iter().filter_map(document).collect()
}
