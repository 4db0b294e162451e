//! Notices when a recording's files change, offers to reload them, and follows a live one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Panel, RichText, Ui};

use super::opened::RETAINED_BYTES;
use super::theme;
use crate::app::{Action, Command, OpenRecording, Pending, Scene};
use crate::input::jfr::FileChange;
use crate::model::{Unit, units};

const PERIOD: Duration = Duration::from_secs(1);
const MOST_FAILURES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Reload {
    /// Replaces the recording in every entry of the history, as if nothing had happened.
    Following,
    Asked,
    /// Keeps the old contents as the baseline.
    Comparing,
}

/// How the files have changed, and whether they are still being written.
type FileNews = (Option<FileChange>, bool);

#[derive(Default)]
pub struct Watch {
    /// The job that watches the files, with the serial of their recording.
    watching: Option<(u64, Pending<FileNews>)>,
    change: Option<FileChange>,
    is_dismissed: bool,
    is_live: bool,
    is_paused: bool,
    failures: usize,
    /// The reload in progress, with the recording that it replaces.
    reloading: Option<(Reload, Arc<OpenRecording>, Pending<OpenRecording>)>,
    /// When the last reload began, and how long the window then took to catch up.
    pace: Option<(Instant, Option<Duration>)>,
}

impl Watch {
    /// `is_fresh` says whether the pane has caught up.
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, is_fresh: bool) {
        self.watch(scene);
        if let Some((began, took @ None)) = &mut self.pace
            && is_fresh
            && self.reloading.is_none()
        {
            *took = Some(began.elapsed());
        }
        let is_followed = self.is_live && self.change.is_none_or(|it| it == FileChange::Grown);
        // Following takes at most a quarter of the time.
        let is_due =
            self.pace.is_none_or(|(began, took)| took.is_some_and(|it| began.elapsed() > it * 4));
        let wanted = match self.change {
            _ if scene.is_asked(Action::Reload) => Some(Reload::Asked),
            Some(_) if is_followed && !self.is_paused => {
                ui.request_repaint_after(PERIOD);
                (is_due && !scene.is_previewing).then_some(Reload::Following)
            }
            _ => None,
        };
        let clicked = match self.change.filter(|_| !self.is_dismissed) {
            _ if is_followed => self.show_live(ui, scene),
            Some(change) => self.show_change(ui, scene, change),
            None => None,
        };
        if let Some(reload) = clicked.or(wanted).filter(|_| self.reloading.is_none()) {
            let old = scene.view.runs[0].clone();
            self.reloading =
                Some((reload, old.clone(), scene.jobs.spawn(move |task| old.reopen(task))));
            self.pace = Some((Instant::now(), None));
        }
    }

    /// Watches the files on a thread that wakes the window only when there is news.
    fn watch(&mut self, scene: &Scene) {
        let serial = scene.recording().serial;
        match &self.watching {
            Some((known, watching)) if *known == serial => match watching.take() {
                Some(news) => {
                    let (change, is_live) = news.unwrap_or_default();
                    self.is_dismissed &= change == self.change;
                    (self.change, self.is_live) = (change, is_live);
                }
                None => return,
            },
            _ => (self.change, self.is_live) = (None, scene.recording().is_live()),
        }
        let (recording, known) =
            (Arc::downgrade(&scene.opened().recording), (self.change, self.is_live));
        let watching = scene.jobs.spawn_idle(move |task| {
            loop {
                std::thread::sleep(PERIOD);
                task.check()?;
                let Some(recording) = recording.upgrade() else { return Ok(known) };
                let change = recording.change_on_disk();
                // A file that grows is alive, though the snapshot of it is getting old.
                let news = (change, known.1 && (change.is_some() || recording.is_live()));
                if news != known {
                    return Ok(news);
                }
            }
        });
        self.watching = Some((serial, watching));
    }

    /// A reload that has ended, with the old recording and the new.
    pub fn finish(
        &mut self,
        commands: &mut Vec<Command>,
    ) -> Option<(Reload, [Arc<OpenRecording>; 2])> {
        let result = self.reloading.as_ref()?.2.take()?;
        let (reload, old, _) = self.reloading.take()?;
        self.failures = if result.is_ok() { 0 } else { self.failures + 1 };
        match result.map(Arc::new) {
            Ok(new) => return Some((reload, [old, new])),
            // A JVM that is between two chunks is tried again.
            Err(_) if reload == Reload::Following => self.is_live &= self.failures < MOST_FAILURES,
            Err(error) => commands.push(Command::Report("Could not reload", error)),
        }
        None
    }

    fn show_live(&mut self, ui: &mut Ui, scene: &Scene) -> Option<Reload> {
        Panel::top("live").frame(theme::bar(theme::palette(ui).accent_fill, 3)).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.label("This recording is still being written.");
                let mut follows = !self.is_paused;
                self.is_paused ^= ui.checkbox(&mut follows, "Follow it").changed();
                let kept = format!(
                    "The last {} are here. Of what the JVM deletes, {} are kept.",
                    units::duration(scene.recording().duration_ns),
                    units::integer(RETAINED_BYTES as i64, Unit::Bytes)
                );
                ui.add(egui::Label::new(RichText::new(kept).weak()).truncate());
            });
        });
        None
    }

    fn show_change(&mut self, ui: &mut Ui, scene: &Scene, change: FileChange) -> Option<Reload> {
        let (palette, mut clicked) = (theme::palette(ui), None);
        let what = match change {
            FileChange::Grown => "has grown",
            FileChange::Replaced => "has been overwritten",
            FileChange::Deleted => "has been deleted",
        };
        Panel::top("changed").frame(theme::bar(palette.warning_fill, 3)).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                let is_kept =
                    change != FileChange::Replaced || !scene.recording().depends_on_files();
                let end = if is_kept {
                    ". This is how it was."
                } else {
                    " before it was copied, so parts are missing."
                };
                let text = format!("{} {what}{end}", scene.name_of(scene.opened()));
                ui.label(RichText::new(text).color(palette.warning));
                let can_compare = change == FileChange::Replaced && is_kept;
                let offers = [
                    (Reload::Asked, "Reload", change != FileChange::Deleted),
                    (Reload::Comparing, "Reload and compare", can_compare),
                ];
                for (reload, label, _) in offers.into_iter().filter(|offer| offer.2) {
                    if ui.add_enabled(self.reloading.is_none(), egui::Button::new(label)).clicked()
                    {
                        clicked = Some(reload);
                    }
                }
                self.is_dismissed |= ui.button("Dismiss").clicked();
            });
        });
        clicked
    }
}
