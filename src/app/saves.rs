//! Writes files in the background, shows how far they are, and holds up quitting until they end.

use std::io;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use egui::{Context, Panel, ProgressBar, Ui, ViewportCommand};

use super::command::Remarks;
use super::dialogs::modal;
use super::theme;
use crate::app::{Command, Jobs, Pending, Saving};
use crate::export::text::printable;
use crate::model::error::file_name;
use crate::model::{Unit, units};
use crate::{Error, Result, Task, export};

/// A save that ends sooner gets no bar, which would only flicker.
const NOTICEABLE_SECONDS: f64 = 0.2;

struct Save {
    path: PathBuf,
    began: f64,
    written: Arc<AtomicUsize>,
    pending: Pending<Remarks>,
}

#[derive(Default)]
pub struct Saves {
    running: Vec<Save>,
    /// Whether the window closes once the saves have ended.
    is_quitting: bool,
}

impl Saves {
    /// Starts a save, which never replaces one of the `inputs`.
    pub fn start(
        &mut self,
        ctx: &Context,
        (path, saving): (PathBuf, Saving),
        inputs: Vec<PathBuf>,
        jobs: &Jobs,
    ) {
        let written = Arc::<AtomicUsize>::default();
        let (own_path, own_written) = (path.clone(), written.clone());
        let pending = jobs.spawn(move |task| write(&own_path, saving, &inputs, &own_written, task));
        self.running.push(Save { path, began: ctx.input(|input| input.time), written, pending });
    }

    /// Says how the saves have ended, and answers a request to close. Call it even while the
    /// window is hidden.
    pub fn advance(&mut self, ctx: &Context) -> Vec<Command> {
        let is_asked = ctx.input(|input| input.viewport().close_requested());
        let mut commands = Vec::new();
        self.running.retain(|Save { path, pending, .. }| {
            let Some(outcome) = pending.take() else { return true };
            match outcome {
                Ok(Remarks { notes, losses }) => {
                    let saved = format!("Saved {} {}", path.display(), notes.join(" "));
                    commands.push(Command::Tell(saved));
                    let report = |loss| Command::Report("Saved in part", Error::External(loss));
                    commands.extend(losses.into_iter().map(report));
                }
                Err(Error::Cancelled) => {
                    commands.push(Command::Tell(format!("{} was not saved", file_name(path))))
                }
                Err(error) => commands.push(Command::Report("Could not save", error)),
            }
            false
        });
        // A window that closed now would take the bad news with it.
        let has_failed = commands.iter().any(|command| matches!(command, Command::Report(..)));
        if is_asked && (has_failed || !self.running.is_empty()) {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.is_quitting = true;
        }
        self.is_quitting &= !has_failed;
        if self.is_quitting && self.running.is_empty() {
            self.is_quitting = false;
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
        commands
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Some(oldest) = self.running.first() else { return };
        ui.request_repaint_after_secs(NOTICEABLE_SECONDS as f32);
        if self.is_quitting {
            self.is_quitting = !modal(ui, "Still saving", 460.0, |ui| self.show_wait(ui));
        } else if ui.input(|input| input.time) - oldest.began >= NOTICEABLE_SECONDS {
            let frame = theme::bar(theme::palette(ui).accent_fill, 5);
            Panel::bottom("saving").frame(frame).show(ui, |ui| {
                for save in &self.running {
                    ui.horizontal(|ui| {
                        if ui.button("Cancel").clicked() {
                            save.pending.cancel();
                        }
                        save.show(ui);
                    });
                }
            });
        }
    }

    /// Returns whether the user wants to stay.
    fn show_wait(&self, ui: &mut Ui) -> bool {
        ui.label("Debrief will quit when it has finished.");
        for save in &self.running {
            ui.horizontal(|ui| save.show(ui));
        }
        ui.add_space(6.0);
        let buttons = ui.horizontal_wrapped(|ui| {
            let stays = ui.button("Keep working").clicked();
            if ui.button("Quit without saving").clicked() {
                self.running.iter().for_each(|save| save.pending.cancel());
            }
            stays
        });
        buttons.inner
    }
}

/// The window can end without asking, as it does when macOS quits it.
impl Drop for Saves {
    fn drop(&mut self) {
        self.running.iter().for_each(|save| save.pending.wait());
    }
}

impl Save {
    fn show(&self, ui: &mut Ui) {
        // Only some saves know how much there is to write.
        if self.pending.progress() > 0.0 {
            let bar = ProgressBar::new(self.pending.progress()).fill(theme::palette(ui).accent);
            ui.add(bar.desired_width(120.0).desired_height(6.0));
        }
        let so_far = match self.written.load(Relaxed) {
            0 => "…".to_owned(),
            bytes => format!(": {} so far", units::integer(bytes as i64, Unit::Bytes)),
        };
        let text = format!("Saving {}{so_far}", file_name(&self.path));
        ui.add(egui::Label::new(printable(&text)).truncate());
    }
}

fn write(
    path: &Path,
    saving: Saving,
    inputs: &[PathBuf],
    written: &AtomicUsize,
    task: &Task,
) -> Result<Remarks> {
    let outcome = export::write_atomically(path, inputs, |out| {
        (saving.write)(path, task, &mut Watched { out, written, task })
    });
    outcome.or_else(|error| {
        task.check()?;
        Err(Error::unwritable(path, error))
    })
}

/// Counts what is written, and fails once the task is cancelled.
struct Watched<'a> {
    out: &'a mut dyn Write,
    written: &'a AtomicUsize,
    task: &'a Task,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.task.check().map_err(io::Error::other)?;
        let count = self.out.write(bytes)?;
        // Only this thread writes it, and an atomic addition for each cell would be slow.
        self.written.store(self.written.load(Relaxed) + count, Relaxed);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::mpsc::{Sender, channel};

    use egui::{ViewportEvent, ViewportId};
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;

    use super::*;

    /// A window in which a save is half done.
    struct Bench {
        harness: Harness<'static, (Saves, Vec<Command>)>,
        /// How the rest of the save goes.
        finish: Sender<io::Result<()>>,
        folder: tempfile::TempDir,
    }

    impl Bench {
        fn new() -> Self {
            let show = |ui: &mut Ui, (saves, told): &mut (Saves, Vec<Command>)| {
                told.extend(saves.advance(ui));
                saves.show(ui);
            };
            let mut harness = Harness::new_ui_state(show, Default::default());
            let ((finish, rest), (report, halfway)) = (channel(), channel());
            let write = move |_: &Path, _: &Task, out: &mut dyn Write| {
                out.write_all(b"half")?;
                report.send(()).unwrap();
                rest.recv().unwrap_or(Ok(()))?;
                out.write_all(b" and half").map(|()| Remarks::default())
            };
            let saving = Saving { write: Box::new(write), ..Saving::jfc(String::new()) };
            let (folder, ctx) = (tempfile::tempdir().unwrap(), harness.ctx.clone());
            let path = folder.path().join("long.csv");
            harness.state_mut().0.start(&ctx, (path, saving), Vec::new(), &Jobs::new(&ctx));
            halfway.recv().unwrap();
            harness.run_steps(4);
            Self { harness, finish, folder }
        }

        fn sent(&self, command: &ViewportCommand) -> bool {
            self.harness.output().viewport_output[&ViewportId::ROOT].commands.contains(command)
        }

        fn quit(&mut self) {
            let viewport = self.harness.input_mut().viewports.entry(ViewportId::ROOT);
            viewport.or_default().events.push(ViewportEvent::Close);
            self.harness.step();
            assert!(self.sent(&ViewportCommand::CancelClose));
            self.harness.run_steps(4);
        }

        fn click(&mut self, label: &str) {
            self.harness.get_by_label(label).click();
            self.harness.run_steps(2);
        }

        /// Returns whether the window then closes, and the contents of the folder's files.
        fn end(&mut self, outcome: io::Result<()>) -> (bool, Vec<String>) {
            self.finish.send(outcome).unwrap();
            while !self.harness.state().0.running.is_empty() {
                self.harness.step();
            }
            let files = fs::read_dir(self.folder.path()).unwrap().flatten();
            let contents = files.map(|file| fs::read_to_string(file.path()).unwrap());
            (self.sent(&ViewportCommand::Close), contents.collect())
        }
    }

    impl Drop for Bench {
        fn drop(&mut self) {
            let _ = self.finish.send(Ok(()));
        }
    }

    #[test]
    fn quitting_waits_for_a_save() {
        let mut bench = Bench::new();
        bench.harness.get_by_label("Saving long.csv: 4 B so far");
        bench.quit();
        assert_eq!(bench.end(Ok(())), (true, vec!["half and half".to_owned()]));
    }

    #[test]
    fn the_user_may_stay_or_quit_without_it() {
        let mut bench = Bench::new();
        bench.quit();
        bench.click("Keep working");
        assert_eq!(bench.end(Ok(())), (false, vec!["half and half".to_owned()]));

        let mut bench = Bench::new();
        bench.quit();
        bench.click("Quit without saving");
        assert_eq!(bench.end(Ok(())), (true, Vec::new()));
    }

    #[test]
    fn a_cancelled_save_leaves_nothing() {
        let mut bench = Bench::new();
        bench.click("Cancel");
        assert_eq!(bench.end(Ok(())), (false, Vec::new()));
        let told = &bench.harness.state().1;
        assert!(matches!(&told[..], [Command::Tell(it)] if it == "long.csv was not saved"));
    }

    #[test]
    fn a_failure_keeps_the_window_open_to_say_so() {
        let mut bench = Bench::new();
        bench.quit();
        assert_eq!(bench.end(Err(io::Error::other("full"))), (false, Vec::new()));
        assert!(matches!(bench.harness.state().1[..], [Command::Report("Could not save", _)]));
    }

    #[test]
    fn a_window_that_ends_unasked_finishes_its_save() {
        let mut bench = Bench::new();
        bench.finish.send(Ok(())).unwrap();
        bench.harness.state_mut().0 = Saves::default();
        assert_eq!(fs::read(bench.folder.path().join("long.csv")).unwrap(), b"half and half");
    }
}
