//! What the figures measure and how far to trust them, and what could not be read.

use egui::{Panel, RichText, Ui};

use crate::analysis::Source;
use crate::analysis::notes::{self, Absence, Notes};
use crate::app::document::Scene;
use crate::app::jobs::Job;
use crate::app::theme;
use crate::export::text::printable;

#[derive(Default)]
pub struct NotesBar {
    notes: Job<Source, Notes>,
    /// While a range is dragged the bar only grows, so that the pane does not jump.
    height: f32,
}

impl NotesBar {
    pub fn absence(&self) -> Option<&Absence> {
        self.notes.value()?.absence.as_ref()
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene) {
        self.notes.want(
            scene.runner(),
            (scene.selection(), scene.view.source.clone()),
            notes::of_source,
        );
        let (palette, is_dragging) =
            (theme::palette(ui), ui.input(|input| input.pointer.any_down()));
        let text = match self.notes.result() {
            Some(Ok(notes)) => notes.sentences.join(" "),
            Some(Err(error)) => error.to_string(),
            None => " ".to_owned(),
        };
        let width = ui.available_width() - 2.0 * f32::from(theme::MARGIN);
        let galley =
            ui.painter().layout(printable(&text).into_owned(), theme::small(), palette.weak, width);
        self.height = galley.size().y.max(if is_dragging { self.height } else { 0.0 });
        let panel = Panel::bottom("notes").frame(theme::bar(palette.panel, 7));
        panel.exact_size(self.height + 15.0).resizable(false).show(ui, |ui| {
            if self.notes.is_noticeably_stale() {
                ui.multiply_opacity(0.5);
            }
            ui.label(galley);
        });
    }
}

pub fn show_warnings(ui: &mut Ui, warnings: &[String]) {
    if !warnings.is_empty() {
        let palette = theme::palette(ui);
        Panel::top("warnings").frame(theme::bar(palette.warning_fill, 7)).show(ui, |ui| {
            ui.label(RichText::new(printable(&warnings.join(" "))).color(palette.warning));
        });
    }
}
