//! Chooses files to open or save, with a typed path where the system has no chooser.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Ui;

use super::modal;
use crate::analysis::outline::Outline;
use crate::app::command::Command;
use crate::app::jobs::{Jobs, Pending};
use crate::app::loading::Request;
use crate::app::view::Side;
use crate::app::widgets::PathField;
use crate::export;
use crate::query::Clock;

/// With no portal or zenity, the chooser returns nothing at once, just as if it had been cancelled.
const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(250);

/// What a path is wanted for.
#[derive(Default)]
pub enum Purpose {
    #[default]
    Open,
    Add(Side),
    /// A table as CSV, with a name to suggest.
    Export(&'static str, Arc<Outline>, Clock),
}

impl Purpose {
    /// A title, and a verb for a button.
    fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("Open a flight recording", "Open"),
            Self::Add(Side::Baseline) => ("Choose the baseline's recordings", "Add"),
            Self::Add(Side::Current) => ("Choose more runs", "Add"),
            Self::Export(..) => ("Export as CSV", "Save"),
        }
    }
}

#[derive(Default)]
pub struct Files {
    chooser: Option<(Instant, Pending<Vec<PathBuf>>)>,
    /// With whether it stands in for the chooser.
    typed: Option<(PathField, bool)>,
    purpose: Purpose,
    /// Ends with what to tell the user.
    saving: Option<Pending<String>>,
}

impl Files {
    pub fn choose(&mut self, purpose: Purpose, jobs: &Jobs) {
        if self.chooser.is_some() {
            return;
        }
        let dialog = rfd::AsyncFileDialog::new().set_title(purpose.words().0);
        if let Purpose::Export(name, ..) = &purpose {
            let chosen = dialog.set_file_name(format!("{name}.csv")).save_file();
            self.wait(jobs, async { Vec::from_iter(chosen.await) });
        } else {
            let dialog =
                dialog.add_filter("Flight recordings", &["jfr", "JFR", "gz", "zip", "lz4", "zst"]);
            let chosen = dialog.add_filter("All files", &["*"]).pick_files();
            self.wait(jobs, async { chosen.await.unwrap_or_default() });
        }
        self.purpose = purpose;
    }

    pub fn ask_for_path(&mut self) {
        if self.chooser.is_none() {
            (self.typed, self.purpose) = (Some((PathField::default(), false)), Purpose::Open);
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
            let (title, verb) = self.purpose.words();
            let is_done = modal(ui, title, 520.0, |ui| {
                if *stands_in {
                    ui.weak("No file chooser answered. Installing xdg-desktop-portal or zenity adds one.");
                }
                match ui.horizontal(|ui| field.show(ui, verb, true)).inner {
                    // A chooser would have asked first.
                    Some(path) if verb == "Save" && path.exists() => {
                        commands
                            .push(Command::Tell("That file exists. Give a new name.".to_owned()));
                    }
                    path => paths.extend(path),
                }
                !paths.is_empty()
            });
            self.typed.take_if(|_| is_done);
        }
        if let Some(first) = paths.first().cloned() {
            match std::mem::take(&mut self.purpose) {
                Purpose::Open => commands.extend(paths.into_iter().map(Command::open)),
                Purpose::Add(side) => commands
                    .push(Command::Add(Request::new(paths.into_iter().map(|it| (side, it))))),
                Purpose::Export(_, outline, clock) => {
                    self.saving = Some(jobs.spawn(move |_| Ok(save(&first, &outline, &clock))))
                }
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
    match export::write_atomically(path, &[], |out| {
        export::table::write_csv(out, &outline.table(|_| true), clock)
    }) {
        Ok(()) => format!("Saved {}", path.display()),
        Err(error) => format!("Cannot write {}: {error}.", path.display()),
    }
}
