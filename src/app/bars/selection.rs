//! The selection as removable chips, with the history and the means to add to it.

use egui::{Button, Panel, RichText, Ui};

use super::bookmarks::BookmarkMenu;
use super::filter_form::FilterForm;
use super::thread_picker::ThreadPicker;
use crate::app::history::History;
use crate::app::panes::flame;
use crate::app::widgets::{Chip, Icon};
use crate::app::{Action, Command, Pane, Scene, ViewChange, ViewState, theme, widgets};
use crate::export::text::printable;
use crate::model::{Source, TimeRange, units};
use crate::query::Filter;

/// Any more chosen threads than this share one chip.
const MAX_THREAD_CHIPS: usize = 3;

#[derive(Default)]
pub struct SelectionBar {
    range_text: String,
    range_error: Option<String>,
    threads: ThreadPicker,
    filter_form: FilterForm,
    bookmarks: BookmarkMenu,
}

impl SelectionBar {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        history: &History<ViewState>,
        bookmarks: &mut Vec<(String, ViewState)>,
        source: &Source,
    ) {
        let mut frame = theme::bar(theme::palette(ui).canvas, 6);
        frame.inner_margin.left -= 7;
        Panel::top("selection").frame(frame).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                for (action, icon, steps) in
                    [(Action::Back, Icon::Left, -1), (Action::Forward, Icon::Right, 1)]
                {
                    let button = ui.add_enabled(history.can_go(steps), |ui: &mut Ui| {
                        icon.button(ui, action.label())
                    });
                    action.send_if_clicked(button.on_hover_text(action.hint(ui)), scene.commands);
                }
                let is_split = scene.view.baseline.as_ref().is_some_and(|it| it.range.is_some());
                if is_split {
                    scene.as_baseline(|scene| self.show_range(ui, scene, "Baseline: "));
                }
                self.show_range(ui, scene, if is_split { "Current: " } else { "" });
                self.threads.show(ui, scene, source);
                self.filter_form.show(ui, scene);
                self.bookmarks.show(ui, scene, bookmarks);
                self.show_filters(ui, scene, source);
                if !scene.view.selection.is_everything() {
                    let clear =
                        Button::new(RichText::new("Clear").weak()).frame_when_inactive(false);
                    let clear = ui.add(clear).on_hover_text(Action::ClearSelection.hint(ui));
                    Action::ClearSelection.send_if_clicked(clear, scene.commands);
                }
                // The steps go here so that they do not push the graph from under the pointer.
                if scene.view.pane == Pane::Flame {
                    flame::show_steps(ui, scene);
                }
            });
        });
    }

    fn show_range(&mut self, ui: &mut Ui, scene: &mut Scene, whose: &str) {
        let range = scene.view.selection.range;
        let button = if range == TimeRange::ALL {
            ui.add(widgets::dropdown_button(widgets::capitalised(&format!("{whose}all time"))))
                .on_hover_text(Action::TypeRange.hint(ui))
        } else {
            let (chip, is_removed) =
                Chip::new(&format!("{whose}{}", scene.clock.range(range))).show(ui);
            if is_removed {
                scene.select(TimeRange::ALL);
            }
            let length =
                range.intersection(TimeRange::of(0, scene.recording().duration_ns)).length();
            chip.on_hover_text(format!("{} long. Click to edit.", units::duration(length)))
        };
        widgets::form(&button, scene.is_asked(Action::TypeRange), 330.0, |ui, is_new| {
            if is_new {
                self.range_text =
                    if range == TimeRange::ALL { String::new() } else { scene.clock.range(range) };
                self.range_error = None;
            }
            let field = widgets::text_field(&mut self.range_text, "1.5 – 4.6 s")
                .desired_width(f32::INFINITY);
            let mut output = field.show(ui);
            let field = output.response.response.clone().accessible_name("Time range");
            if is_new {
                output
                    .state
                    .cursor
                    .set_char_range(Some(egui::text::CCursorRange::select_all(&output.galley)));
                output.state.store(ui, field.id);
                field.request_focus();
            }
            if widgets::is_submitted(ui, &field) {
                match scene.clock.parse_range(&self.range_text) {
                    Ok(range) => {
                        scene.select(range);
                        ui.close();
                    }
                    Err(error) => {
                        self.range_error = Some(error.to_string());
                        field.request_focus();
                    }
                }
            }
            match &self.range_error {
                Some(error) => ui.colored_label(theme::palette(ui).error, error),
                None => ui.weak("Two times, then Enter: since the start, times of day, or timestamps pasted from a log."),
            };
            if range != TimeRange::ALL && ui.button("Copy as UTC").clicked() {
                scene.commands.push(Command::Copy(scene.clock.range_in_utc(range)));
                ui.close();
            }
        });
    }

    fn show_filters(&self, ui: &mut Ui, scene: &mut Scene, source: &Source) {
        let filters = &scene.view.selection.filters;
        let is_thread = |filter: &&Filter| matches!(filter, Filter::Thread(_));
        let threads: Vec<_> = filters.iter().filter(is_thread).collect();
        let mut chips: Vec<_> =
            filters.iter().map(|filter| (self.threads.describe(filter), vec![filter])).collect();
        if threads.len() > MAX_THREAD_CHIPS {
            chips.retain(|(_, filters)| !is_thread(&filters[0]));
            chips.insert(0, (format!("{} and {} more", threads[0], threads.len() - 1), threads));
        }
        for (text, filters) in chips {
            let is_active =
                source.is_affected_by(filters[0], &scene.view.selection, scene.recording());
            let (chip, is_removed) = Chip { is_active, ..Chip::new(&text) }.show(ui);
            let inactive = format!("{text}\nIt does not apply to {}.", source.title());
            chip.on_hover_text(if is_active { printable(&text).into_owned() } else { inactive });
            if is_removed {
                let removed = filters.into_iter().cloned().collect();
                scene.change(ViewChange::ReplaceFilters { removed, added: Vec::new() });
            }
        }
    }
}
