//! Notices when a recording's files change, offers to reload them, and follows a live one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Panel, RichText, Ui};

use super::action::Action;
use super::command::Command;
use super::jobs::Pending;
use super::loading::Opened;
use super::scene::Scene;
use super::theme;
use super::view::Side;
use crate::store::FileChange;

const PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Reload {
    /// In every entry of the history, as if nothing had happened.
    Following,
    Asked,
    /// With the old contents as the baseline.
    Comparing,
}

#[derive(Default)]
pub struct Watch {
    /// With the serial of the recording that it is for.
    watching: Option<(u64, Pending<Option<FileChange>>)>,
    change: Option<FileChange>,
    is_dismissed: bool,
    is_live: bool,
    is_paused: bool,
    reloading: Option<(Reload, Pending<Opened>)>,
    /// When the last reload began, and how long the window then took to catch up.
    pace: Option<(Instant, Option<Duration>)>,
}

impl Watch {
    /// `is_fresh` says whether the pane has caught up. Returns a recording's successor, when it is followed.
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, is_fresh: bool) -> Option<Arc<Opened>> {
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
            _ if is_followed => self.show_live(ui),
            Some(change) => self.show_change(ui, scene, change),
            None => None,
        };
        if let Some(reload) = clicked.or(wanted).filter(|_| self.reloading.is_none()) {
            let old = scene.view.runs[0].clone();
            self.reloading = Some((reload, scene.jobs.spawn(move |task| old.reopen(task))));
            self.pace = Some((Instant::now(), None));
        }
        self.finish(scene)
    }

    /// Its thread wakes the window only when there is news.
    fn watch(&mut self, scene: &Scene) {
        let serial = scene.recording().serial;
        match &self.watching {
            Some((known, watching)) if *known == serial => match watching.take() {
                Some(change) => (self.change, self.is_dismissed) = (change.ok().flatten(), false),
                None => return,
            },
            _ => (self.change, self.is_live) = (None, scene.recording().is_live()),
        }
        let (recording, known) = (Arc::downgrade(&scene.opened().recording), self.change);
        let watching = scene.jobs.spawn_idle(move |task| {
            loop {
                std::thread::sleep(PERIOD);
                task.check()?;
                let change = recording.upgrade().and_then(|it| it.change_on_disk());
                if change != known {
                    return Ok(change);
                }
            }
        });
        self.watching = Some((serial, watching));
    }

    fn finish(&mut self, scene: &mut Scene) -> Option<Arc<Opened>> {
        let (reload, result) =
            self.reloading.as_ref().and_then(|(reload, it)| Some((*reload, it.take()?)))?;
        self.reloading = None;
        match result.map(Arc::new) {
            Ok(new) if reload == Reload::Following => return Some(new),
            Ok(new) => scene.change(|view| {
                let old = view.runs[0].clone();
                view.replace(&old, &new);
                if reload == Reload::Comparing {
                    view.stop_comparing();
                    view.add_run(Side::Baseline, old);
                }
            }),
            // A JVM that is between two chunks is tried again.
            Err(_) if reload == Reload::Following => {}
            Err(error) => scene.commands.push(Command::Report("Could not reload", error)),
        }
        None
    }

    fn show_live(&mut self, ui: &mut Ui) -> Option<Reload> {
        Panel::top("live").frame(theme::bar(theme::palette(ui).accent_fill, 3)).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.label("This recording is still being written.");
                let mut follows = !self.is_paused;
                self.is_paused ^= ui.checkbox(&mut follows, "Follow it").changed();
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
                let text = format!("{} {what}. This is how it was.", scene.name_of(scene.opened()));
                ui.label(RichText::new(text).color(palette.warning));
                let can_compare =
                    change == FileChange::Replaced && !scene.recording().depends_on_files();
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
