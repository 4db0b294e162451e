//! Opens a method's source in the user's editor, and asks where both are.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use egui::Ui;

use crate::Error;
use crate::analysis::cpu::source_files;
use crate::app::dialogs::modal;
use crate::app::{Command, Jobs, Pending, Preferences, widgets};
use crate::store::Method;

const EDITORS: [(&str, &str); 4] = [
    ("IntelliJ IDEA", "idea --line {line} {file}"),
    ("VS Code", "code --goto {file}:{line}"),
    ("Eclipse", "eclipse {file}:{line}"),
    ("Zed", "zed {file}:{line}"),
];

#[derive(Default)]
pub struct Editor {
    /// The folders and the command, while they are being edited.
    form: Option<(String, String)>,
    /// The command to carry out once the form is filled in.
    waiting: Option<Command>,
    opening: Option<Pending<PathBuf>>,
}

impl Editor {
    pub fn configure(&mut self, preferences: &Preferences) {
        self.form = Some((preferences.source_folders.join("\n"), preferences.editor.clone()));
    }

    pub fn open(
        &mut self,
        method: Arc<Method>,
        line: Option<u32>,
        preferences: &Preferences,
        jobs: &Jobs,
    ) {
        if preferences.source_folders.is_empty() || preferences.editor.is_empty() {
            self.waiting = Some(Command::Edit(method, line));
            return self.configure(preferences);
        }
        let folders: Vec<_> =
            preferences.source_folders.iter().map(|text| widgets::typed_path(text)).collect();
        let template = preferences.editor.clone();
        self.opening = Some(jobs.spawn(move |task| {
            let file = source_files::find(&method, &folders, task)?;
            let words = source_files::editor_command(&template, &file, line.unwrap_or(1))?;
            let editor = std::process::Command::new(&words[0])
                .args(&words[1..])
                .stdin(Stdio::null())
                .spawn();
            let mut editor = editor
                .map_err(|error| Error::External(format!("Cannot start {}: {error}.", words[0])))?;
            std::thread::spawn(move || editor.wait());
            Ok(file)
        }));
    }

    pub fn show(&mut self, ui: &mut Ui, preferences: &Preferences, commands: &mut Vec<Command>) {
        if let Some(opened) = self.opening.as_ref().and_then(Pending::take) {
            commands.push(Command::Tell(
                opened
                    .map_or_else(|it| it.to_string(), |file| format!("Opened {}", file.display())),
            ));
        }
        let Some((folders, editor)) = &mut self.form else { return };
        let is_done = modal(ui, "Source folders and editor", 520.0, |ui| {
            ui.weak("The folders that hold your projects, one on each line");
            let field =
                egui::TextEdit::multiline(folders).desired_width(f32::INFINITY).desired_rows(3);
            ui.add(field).accessible_name("Source folders");
            ui.weak("The command that opens {file} at {line}");
            ui.add(widgets::text_field(editor, EDITORS[0].1).desired_width(f32::INFINITY))
                .accessible_name("Editor command");
            ui.horizontal(|ui| {
                for (name, command) in EDITORS {
                    if ui.selectable_label(editor == command, name).clicked() {
                        command.clone_into(editor);
                    }
                }
            });
            ui.add_space(6.0);
            let is_saved = widgets::primary_button(ui, "Save").clicked();
            if is_saved {
                let source_folders = folders
                    .lines()
                    .map(str::trim)
                    .filter(|it| !it.is_empty())
                    .map(str::to_owned)
                    .collect();
                commands.push(Command::Prefer(Preferences {
                    source_folders,
                    editor: editor.trim().to_owned(),
                    ..preferences.clone()
                }));
                commands.extend(self.waiting.take());
            }
            is_saved
        });
        if is_done && self.form.take().is_some() {
            self.waiting = None;
        }
    }
}
