//! Chooses files to open or save, with a typed path where the system has no chooser.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Ui;

use super::modal;
use crate::analysis::outline::Outline;
use crate::app::command::Command;
use crate::app::jobs::{Jobs, Pending};
use crate::app::widgets::PathField;
use crate::export;
use crate::query::Clock;

/// With no portal or zenity, the chooser returns nothing at once, just as if it had been cancelled.
const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Files {
    chooser: Option<(Instant, Pending<Vec<PathBuf>>)>,
    /// With whether it stands in for the chooser.
    typed: Option<(PathField, bool)>,
    /// What the path is wanted for, unless it is to open a recording.
    to_export: Option<(Arc<Outline>, Clock)>,
    /// Ends with what to tell the user.
    saving: Option<Pending<String>>,
}

impl Files {
    pub fn choose(&mut self, jobs: &Jobs) {
        if self.chooser.is_none() {
            let dialog = rfd::AsyncFileDialog::new().set_title("Open a flight recording");
            let dialog = dialog
                .add_filter("Flight recordings", &["jfr", "JFR"])
                .add_filter("All files", &["*"]);
            let chosen = dialog.pick_files();
            self.to_export = None;
            self.wait(jobs, async { chosen.await.unwrap_or_default() });
        }
    }

    pub fn export(&mut self, name: &str, outline: Arc<Outline>, clock: Clock, jobs: &Jobs) {
        if self.chooser.is_none() {
            let chosen =
                rfd::AsyncFileDialog::new().set_file_name(format!("{name}.csv")).save_file();
            self.to_export = Some((outline, clock));
            self.wait(jobs, async { Vec::from_iter(chosen.await) });
        }
    }

    pub fn ask_for_path(&mut self) {
        if self.chooser.is_none() {
            (self.typed, self.to_export) = (Some((PathField::default(), false)), None);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        let mut paths = Vec::new();
        if let Some((opened, chooser)) = &self.chooser
            && let Some(chosen) = chooser.take()
        {
            paths = chosen.unwrap_or_default();
            if paths.is_empty() && opened.elapsed() < FASTER_THAN_A_PERSON {
                self.typed = Some((PathField::default(), true));
            }
            self.chooser = None;
        }
        if let Some((field, stands_in)) = &mut self.typed {
            let (title, verb) = if self.to_export.is_some() {
                ("Export as CSV", "Save")
            } else {
                ("Open by path", "Open")
            };
            let is_done = modal(ui, title, 520.0, |ui| {
                if *stands_in {
                    ui.weak("No file chooser answered. Installing xdg-desktop-portal or zenity adds one.");
                }
                match ui.horizontal(|ui| field.show(ui, verb, true)).inner {
                    // A chooser would have asked first.
                    Some(path) if self.to_export.is_some() && path.exists() => {
                        commands
                            .push(Command::Tell("That file exists. Give a new name.".to_owned()));
                    }
                    path => paths.extend(path),
                }
                !paths.is_empty()
            });
            self.typed.take_if(|_| is_done);
        }
        for path in paths {
            match self.to_export.take() {
                Some((outline, clock)) => {
                    self.saving = Some(jobs.spawn(move |_| Ok(save(&path, &outline, &clock))))
                }
                None => commands.push(Command::Open(path)),
            }
        }
        commands.extend(
            self.saving
                .as_ref()
                .and_then(Pending::take)
                .map(|it| Command::Tell(it.unwrap_or_else(|it| it.to_string()))),
        );
    }

    fn wait(
        &mut self,
        jobs: &Jobs,
        chosen: impl Future<Output = Vec<rfd::FileHandle>> + Send + 'static,
    ) {
        let paths =
            |_: &_| Ok(pollster::block_on(chosen).iter().map(|file| file.path().into()).collect());
        self.chooser = Some((Instant::now(), jobs.spawn(paths)));
    }
}

fn save(path: &std::path::Path, outline: &Outline, clock: &Clock) -> String {
    match export::write_atomically(path, |out| {
        export::table::write_csv(out, &outline.table(|_| true), clock)
    }) {
        Ok(()) => format!("Saved {}", path.display()),
        Err(error) => format!("Cannot write {}: {error}.", path.display()),
    }
}
