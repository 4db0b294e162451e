//! The table of single events. Only the rows around those on screen are ever decoded.

use std::sync::Arc;

use egui::Ui;

use super::details;
use super::details::EventPanel;
use crate::analysis::events::{EventQuery, EventTable};
use crate::app::panes::{layout, sheet};
use crate::app::widgets::table::TableState;
use crate::app::{Action, Command, Job, NotesBar, Saving, Scene, theme};
use crate::catalog::TreeTable;
use crate::export::text::printable;
use crate::model::units;
use crate::query::{Selection, SortOrder};
use crate::session::Request;
use crate::store::{START, simple_name};

/// The page on screen is held, with one before and one after it.
const PAGE_ROWS: usize = 200;
/// Longer lists stay in the file's order until the user sorts them, so that they show at once.
const MOST_ROWS_SORTED_UNASKED: usize = 1_000_000;

#[derive(Default)]
pub struct EventList {
    events: Job<EventQuery, Arc<EventTable>>,
    page: Job<(Arc<EventTable>, usize), TreeTable>,
    details: Job<(Arc<EventTable>, usize), Option<EventPanel>>,
    request: EventQuery,
    selection: Selection,
    table: TableState,
    notes: NotesBar,
}

impl EventList {
    pub fn is_fresh(&self) -> bool {
        self.events.is_fresh() && self.page.is_fresh()
    }

    pub fn is_loading(&self) -> bool {
        self.page.result().is_none() && self.events.result().is_none_or(Result::is_ok)
    }

    fn cursor(&self) -> Option<usize> {
        self.table.cursor_index(self.page.value()?)
    }

    pub fn start_jobs(&mut self, scene: &Scene, types: Vec<String>) {
        if types != self.request.types {
            self.table = TableState::default();
        }

        let count: usize = types.iter().map(|name| scene.recording().count(name)).sum();
        let by_start = (count <= MOST_ROWS_SORTED_UNASKED).then(|| (START.to_owned(), false));
        let arrangement = &self.table.arrangement;
        let order = SortOrder {
            sort: arrangement.sort.clone().or(by_start),
            search: arrangement.search.clone(),
            limit: None,
        };
        let request = EventQuery { types, order, reveals_secrets: scene.view.reveals_secrets };
        if (&request, &scene.view.selection) != (&self.request, &self.selection) {
            // A row is known by its position, and another event is about to take that.
            self.table.start_over();
            (self.request, self.selection) = (request, scene.selection());
        }
        // Threads keep their own names, since single events are not compared.
        self.events.want(
            scene,
            Request::new(scene.selection(), self.request.clone()),
            |query, request| EventTable::new(query, request).map(Arc::new),
        );
        let Some(events) = self.events.value().filter(|_| self.events.is_fresh()).cloned() else {
            return;
        };
        let request = |row| Request::new(scene.selection(), (events.clone(), row));
        if let Some(row) = self.cursor() {
            self.details.want(scene, request(row), |query, (events, row)| {
                EventPanel::of(query, events, *row)
            });
        }
        let first = (self.table.first_on_screen() / PAGE_ROWS).saturating_sub(1) * PAGE_ROWS;
        self.page.want(scene, request(first), |query, (events, first)| {
            TreeTable::of_events(query, events, *first..first + 3 * PAGE_ROWS)
        });
    }

    pub fn show_sides(&mut self, ui: &mut Ui, scene: &mut Scene) {
        scene.actions.iter().for_each(|&action| self.perform(action, scene));
        self.notes.show(ui, &self.sentences(scene), self.events.is_noticeably_stale());
        if self.cursor().is_some() {
            layout::details_panel(ui, scene, self.details.is_noticeably_stale(), |ui, scene| {
                self.details
                    .value()
                    .and_then(Option::as_ref)
                    .inspect(|it| details::show(ui, scene, it));
            });
        }
    }

    fn sentences(&self, scene: &Scene) -> Vec<String> {
        let Some(events) = self.events.value() else { return Vec::new() };
        let unsorted = self.request.order.sort.is_none().then_some(", in the file's order");
        let count = format!(
            "{}{}.",
            units::counted(events.len() as i64, "event"),
            unsorted.unwrap_or_default()
        );
        let whose = "These are the current recording's. Group them to compare with the baseline.";
        [count]
            .into_iter()
            .chain(scene.is_comparing().then(|| whose.to_owned()))
            .chain(events.notes.clone())
            .collect()
    }

    pub fn show_table(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        controls: impl FnOnce(&mut Ui, &mut Scene),
    ) {
        let (colour, name) =
            (theme::palette(ui).blue, self.request.types.first().map_or("", String::as_str));
        layout::central_panel(ui, |ui| {
            ui.horizontal(|ui| {
                controls(ui, scene);
                layout::search_field(ui, scene, &mut self.table.arrangement.search);
            });
            layout::show_result(ui, &self.events, |ui, _| {
                layout::show_result(ui, &self.page, |ui, page| match &page.sheet.absence {
                    Some(absence) => layout::explain_absence(
                        ui,
                        scene,
                        &printable(simple_name(name)),
                        absence,
                        &page.sheet.notes,
                    ),
                    None if page.row_count() == 0 => layout::centred(ui, |ui| {
                        drop(ui.weak(printable(&page.sheet.notes.join(" "))))
                    }),
                    None => {
                        self.table.show(ui, scene, (name, page), colour).context_menu(|ui| {
                            for action in [
                                Action::Keep,
                                Action::Explain,
                                Action::CopyName,
                                Action::ExportCsv,
                                Action::ExportJson,
                            ] {
                                action.menu_item(ui, true, scene.commands);
                            }
                        });
                    }
                });
            });
        });
    }

    fn perform(&mut self, action: Action, scene: &mut Scene) {
        let Some((events, page)) =
            self.events.value().zip(self.page.value()).filter(|_| self.events.is_fresh())
        else {
            return;
        };
        match action {
            Action::ExportCsv | Action::ExportJson => {
                let saving = Saving::events(action == Action::ExportJson, events.clone(), scene);
                scene.commands.push(Command::Save(saving));
            }
            Action::CopyName => {
                let chosen = page.rows.iter().filter(|row| self.table.is_chosen(row));
                let count = chosen.clone().count();
                scene.commands.push(Command::Copy(sheet::copied(page, chosen, scene.clock)));
                let cut = format!(
                    "Copied only the {count} rows near those on screen. Export the table for all."
                );
                scene.commands.extend(
                    (count >= PAGE_ROWS && page.rows.len() < page.row_count())
                        .then_some(Command::Tell(cut)),
                );
            }
            Action::ResetZoom => self.table.clear(),
            _ => {
                let details = self
                    .details
                    .value()
                    .and_then(Option::as_ref)
                    .filter(|_| self.cursor().is_some());
                details
                    .and_then(EventPanel::subject)
                    .inspect(|subject| subject.perform(action, scene));
            }
        }
    }
}
