//! Follows a recording that is being made, and opens it when it is done.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Panel, ProgressBar, Ui};

use super::command::RecordingJob;
use super::theme;
use crate::app::{Command, Jobs, LoadRequest, OpenRecording, Pending, Side};
use crate::export::text::printable;
use crate::target::StartedRecording;

enum Progress {
    Started(Arc<StartedRecording>),
    Written(PathBuf),
    Stopped,
}

struct RecordingStep {
    pending: Pending<Progress>,
    session: Option<Arc<StartedRecording>>,
    /// What to compare the result with.
    baseline: Option<Arc<OpenRecording>>,
}

#[derive(Default)]
pub struct Recorder {
    steps: Vec<RecordingStep>,
}

impl Recorder {
    pub fn run(&mut self, job: RecordingJob, baseline: Option<Arc<OpenRecording>>, jobs: &Jobs) {
        let pending = jobs.spawn(move |_| match job {
            RecordingJob::Start(start) => Ok(Progress::Started(start()?.into())),
            RecordingJob::Dump(dump) => dump().map(Progress::Written),
        });
        self.steps.push(RecordingStep { pending, session: None, baseline });
    }

    /// Shows a bar for each recording that is under way.
    pub fn show(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        self.advance(jobs, commands);
        if self.steps.is_empty() {
            return;
        }
        let sessions: Vec<_> = self
            .steps
            .iter()
            .filter_map(|it| Some((it.session.clone()?, it.baseline.clone())))
            .collect();
        let (palette, is_asking) = (theme::palette(ui), sessions.len() < self.steps.len());
        Panel::top("recording").frame(theme::bar(palette.accent_fill, 5)).show(ui, |ui| {
            if sessions.is_empty() {
                ui.label("Asking the JVM…");
            }
            for (session, baseline) in sessions {
                ui.horizontal(|ui| {
                    let (elapsed, seconds) =
                        (session.elapsed().as_secs_f32(), session.plan.seconds as f32);
                    ui.add(
                        ProgressBar::new(elapsed / seconds)
                            .desired_width(120.0)
                            .desired_height(6.0)
                            .fill(palette.accent),
                    );
                    let left = if elapsed < seconds {
                        format!("{:.0} s left", (seconds - elapsed).ceil())
                    } else {
                        "writing it".to_owned()
                    };
                    ui.label(format!("Recording {}: {left}", printable(session.process.program())));
                    ui.add_enabled_ui(!is_asking && elapsed < seconds, |ui| {
                        if ui.button("Stop and open").clicked() {
                            let session = session.clone();
                            let pending =
                                jobs.spawn(move |_| session.stop().map(|()| Progress::Stopped));
                            self.steps.push(RecordingStep {
                                pending,
                                session: None,
                                baseline: None,
                            });
                        }
                        if ui.button("Open what it has so far").clicked() {
                            self.run(
                                RecordingJob::Dump(Box::new(move || session.dump())),
                                baseline,
                                jobs,
                            );
                        }
                    });
                });
            }
        });
        ui.request_repaint_after_secs(0.5);
    }

    fn advance(&mut self, jobs: &Jobs, commands: &mut Vec<Command>) {
        for RecordingStep { pending, session, baseline } in std::mem::take(&mut self.steps) {
            match pending.take() {
                None => self.steps.push(RecordingStep { pending, session, baseline }),
                Some(Ok(Progress::Started(session))) => {
                    let awaited = session.clone();
                    let pending = jobs.spawn(move |task| awaited.wait(task).map(Progress::Written));
                    self.steps.push(RecordingStep { pending, session: Some(session), baseline });
                }
                Some(Ok(Progress::Written(file))) => {
                    commands.push(Command::Load(LoadRequest {
                        baseline,
                        ..LoadRequest::new([(Side::Current, file)])
                    }));
                }
                Some(Ok(Progress::Stopped)) => {}
                Some(Err(error)) => commands.push(Command::Report("Could not record", error)),
            }
        }
    }
}
