//! Asks for the recordings of an investigation that are no longer where they were.

use std::path::PathBuf;

use egui::Ui;

use crate::app::dialogs::modal;
use crate::app::widgets::PathField;
use crate::app::{Command, LoadRequest, widgets};
use crate::export::text::printable;
use crate::session::Investigation;

pub struct Missing {
    file: PathBuf,
    investigation: Investigation,
    /// For each of the investigation's recordings, whether the user has said to do without it.
    is_skipped: Vec<bool>,
    field: PathField,
}

impl Missing {
    pub fn new(file: PathBuf, investigation: Investigation) -> Self {
        Self {
            file,
            is_skipped: vec![false; investigation.recordings.len()],
            investigation,
            field: PathField::default(),
        }
    }

    fn next(&self) -> Option<usize> {
        let mut entries = self.investigation.recordings.iter().zip(&self.is_skipped);
        entries.position(|(entry, is_skipped)| !is_skipped && !entry.path.exists())
    }

    /// Takes the new path of the recording that was asked for. Others may have moved with it.
    pub fn found(&mut self, path: PathBuf) {
        let Some(index) = self.next() else { return };
        let folder = self.investigation.recordings[index].path.parent().map(PathBuf::from);
        for entry in self.investigation.recordings.iter_mut().filter(|it| !it.path.exists()) {
            let beside = path.with_file_name(entry.path.file_name().unwrap_or_default());
            if entry.path.parent() == folder.as_deref() && beside.exists() {
                entry.path = beside;
            }
        }
        (self.investigation.recordings[index].path, self.field) = (path, PathField::default());
    }

    /// Returns whether the dialog is done.
    pub fn show(&mut self, ui: &Ui, commands: &mut Vec<Command>) -> bool {
        let Some(index) = self.next() else {
            commands.push(Command::Load(LoadRequest::restoring(
                self.file.clone(),
                self.investigation.clone(),
            )));
            return true;
        };
        modal(ui, "A recording has moved", 560.0, |ui| {
            let path = printable(&self.investigation.recordings[index].path.to_string_lossy())
                .into_owned();
            ui.label(format!("The investigation expects {path}, which is not there."));
            if let Some(path) = ui.horizontal(|ui| self.field.show(ui, "Use it", true)).inner {
                self.found(path);
            }
            ui.horizontal(|ui| {
                commands.extend(
                    widgets::primary_button(ui, "Find it…").clicked().then_some(Command::Locate),
                );
                self.is_skipped[index] |= ui.button("Do without it").clicked();
                ui.button("Cancel").clicked()
            })
            .inner
        })
    }
}
