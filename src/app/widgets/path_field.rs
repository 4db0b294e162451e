//! A field to type or paste a file's path into.

use std::path::PathBuf;

use egui::Ui;

use crate::app::widgets::{is_submitted, text_field, width_less};

#[derive(Default)]
pub struct PathField {
    text: String,
}

impl PathField {
    /// Returns the path once it is entered.
    pub fn show(&mut self, ui: &mut Ui, verb: &str, keeps_focus: bool) -> Option<PathBuf> {
        let field =
            text_field(&mut self.text, "Path of a file").desired_width(width_less(ui, 62.0));
        let field = ui.add(field).accessible_name("Path of a file");
        let is_entered = is_submitted(ui, &field) | ui.button(verb).clicked();
        if keeps_focus && ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        (is_entered && !self.text.trim().is_empty()).then(|| typed_path(&self.text))
    }
}

/// Shells and file managers copy paths with quotes around them.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches(['"', '\'']);
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(text),
    }
}
