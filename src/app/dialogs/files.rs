//! Chooses files to open or save, with a typed path where the system has no chooser.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::Ui;

use crate::app::dialogs::modal;
use crate::app::widgets::PathField;
use crate::app::{Command, Jobs, LoadRequest, Pending, Saving, Side, widgets};
use crate::export::text::printable;
use crate::session::investigation;

/// With no portal or zenity, the chooser returns nothing at once, just as if it had been cancelled.
const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(250);

/// What a path is wanted for.
#[derive(Default)]
pub enum Purpose {
    #[default]
    Open,
    Add(Side),
    OpenFolder,
    Locate,
    Save(Saving),
}

impl Purpose {
    /// A title, and a verb for a button.
    fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("Open a flight recording", "Open"),
            Self::Add(Side::Baseline) => ("Choose the baseline's recordings", "Add"),
            Self::Add(Side::Current) => ("Choose more runs", "Add"),
            Self::OpenFolder => ("Open a repository or a folder of results", "Open"),
            Self::Locate => ("Find the recording", "Use it"),
            Self::Save(saving) => (saving.title, "Save"),
        }
    }
}

#[derive(Default)]
pub struct FileDialog {
    /// The system's file chooser, which yields `None` if there is none to show.
    chooser: Option<Pending<Option<Vec<PathBuf>>>>,
    /// The field for a typed path, and whether it stands in for the chooser.
    typed: Option<(PathField, bool)>,
    purpose: Purpose,
    /// A save that waits for permission to replace a file.
    replacing: Option<(PathBuf, Saving)>,
}

impl FileDialog {
    pub fn choose(&mut self, purpose: Purpose, jobs: &Jobs) {
        if self.chooser.is_some() {
            return;
        }
        let dialog = rfd::AsyncFileDialog::new().set_title(purpose.words().0);
        if let Purpose::OpenFolder = purpose {
            let chosen = dialog.pick_folder();
            self.wait(jobs, async { Vec::from_iter(chosen.await) });
        } else if let Purpose::Save(Saving { stem, extension, .. }) = &purpose {
            let chosen = dialog.set_file_name(format!("{stem}.{extension}")).save_file();
            self.wait(jobs, async { Vec::from_iter(chosen.await) });
        } else {
            let dialog = dialog.add_filter(
                "Flight recordings",
                &["jfr", "JFR", "gz", "zip", "lz4", "zst", investigation::EXTENSION],
            );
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

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let mut paths = Vec::new();
        if let Some(chosen) = self.chooser.as_ref().and_then(Pending::take) {
            match chosen.ok().flatten() {
                Some(chosen) => paths = chosen,
                None => self.typed = Some((PathField::default(), true)),
            }
            self.chooser = None;
        }
        let is_from_chooser = !paths.is_empty();
        if let Some((field, stands_in)) = &mut self.typed {
            let (title, verb) = self.purpose.words();
            let is_done = modal(ui, title, 520.0, |ui| {
                if *stands_in {
                    ui.weak("No file chooser answered. Installing xdg-desktop-portal or zenity adds one.");
                }
                paths.extend(ui.horizontal(|ui| field.show(ui, verb, true)).inner);
                !paths.is_empty()
            });
            self.typed.take_if(|_| is_done);
        }
        if let Some(first) = paths.first().cloned() {
            match std::mem::take(&mut self.purpose) {
                Purpose::Locate => commands.push(Command::Located(first)),
                Purpose::Open | Purpose::OpenFolder => {
                    commands.extend(paths.into_iter().map(Command::open))
                }
                Purpose::Add(side) => commands
                    .push(Command::Add(LoadRequest::new(paths.into_iter().map(|it| (side, it))))),
                Purpose::Save(saving) => {
                    let path = saving.complete(&first);
                    // A chooser has asked about replacing, but only for the name it was given.
                    match path.is_file() && !(is_from_chooser && path == first) {
                        true => self.replacing = Some((path, saving)),
                        false => commands.push(Command::SaveAs(path, saving)),
                    }
                }
            }
        }
        if let Some((path, saving)) = self.replacing.take() {
            match ask_to_replace(ui, &path) {
                Some(true) => commands.push(Command::SaveAs(path, saving)),
                Some(false) => {}
                None => self.replacing = Some((path, saving)),
            }
        }
    }

    fn wait(
        &mut self,
        jobs: &Jobs,
        chosen: impl Future<Output = Vec<rfd::FileHandle>> + Send + 'static,
    ) {
        self.chooser = Some(jobs.spawn(move |_| {
            let (opened, files) = (Instant::now(), pollster::block_on(chosen));
            let paths: Vec<_> = files.iter().map(|file| file.path().into()).collect();
            Ok(Some(paths).filter(|it| !it.is_empty() || opened.elapsed() > FASTER_THAN_A_PERSON))
        }));
    }
}

/// Returns the answer once there is one.
fn ask_to_replace(ui: &Ui, path: &Path) -> Option<bool> {
    let mut is_agreed = false;
    let is_closed = modal(ui, "Replace the file?", 520.0, |ui| {
        ui.label(printable(&format!("{} exists already.", path.display())));
        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            is_agreed = widgets::primary_button(ui, "Replace").clicked();
            ui.button("Cancel").clicked()
        });
        buttons.inner || is_agreed
    });
    is_closed.then_some(is_agreed)
}
