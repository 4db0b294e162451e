//! What the figures measure and how far to trust them, and what could not be read.

use egui::{Panel, RichText, Ui};

use super::basic;
use crate::app::theme;
use crate::export::text::printable;

#[derive(Default)]
pub struct NotesBar {
    /// While a range is dragged the bar only grows, so that the pane does not jump.
    height: f32,
}

impl NotesBar {
    pub fn show(&mut self, ui: &mut Ui, sentences: &[String], is_stale: bool) {
        let (palette, is_dragging) =
            (theme::palette(ui), ui.input(|input| input.pointer.any_down()));
        let width = basic::width_less(ui, 2.0 * f32::from(theme::MARGIN));
        let text = printable(&sentences.join(" ")).into_owned();
        let galley = ui.painter().layout(text, theme::small(), palette.weak, width);
        self.height = galley.size().y.max(if is_dragging { self.height } else { 0.0 });
        let panel = Panel::bottom("notes").frame(theme::bar(palette.panel, 7));
        panel.exact_size(self.height + 15.0).resizable(false).show(ui, |ui| {
            ui.multiply_opacity(if is_stale { 0.5 } else { 1.0 });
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
