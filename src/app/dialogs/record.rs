//! Chooses a JVM and what to record of it.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Button, DragValue, RichText, ScrollArea, Ui};
use itertools::Itertools;

use crate::app::command::RecordingJob;
use crate::app::dialogs::modal;
use crate::app::{Command, Jobs, OpenRecording, Pending, Preferences, Saving, theme, widgets};
use crate::export::text::printable;
use crate::jvm::advice::{JFC_NAME, Jdk};
use crate::query::Selection;
use crate::session::{Request, Session};
use crate::store::Method;
use crate::target::{Jcmd, Preset, Process, RecordingPlan, Running, StartedRecording};
use crate::{Result, target};

const VERSIONS: [u32; 5] = [8, 11, 17, 21, 25];

/// An answer that is on its way, or has come.
struct Asked<T>(Pending<T>, Option<Result<T>>);

impl<T> Asked<T> {
    fn answer(&mut self) -> Option<&Result<T>> {
        self.1 = self.1.take().or_else(|| self.0.take());
        self.1.as_ref()
    }
}

/// How the open recording was made: its plan, its program and its JVM's version.
type Model = (RecordingPlan, Option<String>, u32);
/// A JVM, what it can record, and its recordings.
type JvmState = (Process, Jdk, Vec<Running>);

pub struct RecordForm {
    found: Asked<(Jcmd, Vec<Process>)>,
    open: Option<(Arc<OpenRecording>, Asked<Model>)>,
    methods: Vec<Arc<Method>>,
    /// The chosen JVM's process id and state.
    chosen: Option<(u32, Asked<JvmState>)>,
    typed_pid: String,
    plan: RecordingPlan,
    is_elsewhere: bool,
    /// The JDK version of a JVM that runs elsewhere.
    version: u32,
    compares: bool,
    /// When repeating the open recording, the form shows only if it is unclear which JVM is meant.
    is_repeating: bool,
    /// A job that would pause the JVM, held until the user agrees.
    unconfirmed: Option<RecordingJob>,
    jdk: String,
    folder: String,
}

impl RecordForm {
    pub fn new(
        open: Option<Arc<OpenRecording>>,
        methods: Vec<Arc<Method>>,
        preferences: &Preferences,
        jobs: &Jobs,
    ) -> Self {
        let model = |open: Arc<OpenRecording>| {
            (
                open.clone(),
                Asked(
                    jobs.spawn(move |task| {
                        let (session, request) = (
                            Session::of(open.recording.clone()),
                            Request::new(Selection::default(), ()),
                        );
                        session.answer(&request, task, |query, ()| RecordingPlan::like(query))
                    }),
                    None,
                ),
            )
        };
        Self {
            found: look(&preferences.jdk, jobs),
            open: open.map(model),
            methods,
            chosen: None,
            typed_pid: String::new(),
            plan: RecordingPlan::default(),
            is_elsewhere: false,
            version: VERSIONS[4],
            compares: false,
            is_repeating: false,
            unconfirmed: None,
            jdk: preferences.jdk.clone(),
            folder: preferences.recordings_folder.clone(),
        }
    }

    pub fn repeating(self) -> Self {
        Self { is_repeating: self.open.is_some(), compares: self.open.is_some(), ..self }
    }

    pub fn timing(mut self) -> Self {
        self.plan.preset = Preset::Timing(self.methods.clone());
        self
    }

    /// Returns whether the dialog is done.
    pub fn show(
        &mut self,
        ui: &Ui,
        preferences: &Preferences,
        jobs: &Jobs,
        commands: &mut Vec<Command>,
    ) -> bool {
        if self.is_repeating {
            return self.repeat(commands);
        }
        if self.unconfirmed.is_some() {
            return self.confirm(ui, commands);
        }
        let is_done = modal(ui, "Record", 660.0, |ui| {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.is_elsewhere, false, "A JVM on this computer");
                ui.selectable_value(&mut self.is_elsewhere, true, "A JVM elsewhere");
            });
            ScrollArea::vertical().max_height(ui.available_height() - 40.0).show(ui, |ui| {
                let jdk = if self.is_elsewhere {
                    self.show_versions(ui)
                } else {
                    self.show_processes(ui, jobs)
                };
                self.show_plan(ui, &jdk.unwrap_or(Jdk::new(VERSIONS[4])));
                if self.is_elsewhere {
                    self.show_recipes(ui, commands)
                } else {
                    self.show_places(ui, jobs)
                }
            });
            ui.add_space(6.0);
            ui.horizontal(|ui| self.show_buttons(ui, commands)).inner
        });
        if (&self.jdk, &self.folder) != (&preferences.jdk, &preferences.recordings_folder) {
            let (jdk, recordings_folder) = (self.jdk.clone(), self.folder.clone());
            commands.push(Command::Prefer(Preferences {
                jdk,
                recordings_folder,
                ..preferences.clone()
            }));
        }
        is_done
    }

    fn repeat(&mut self, commands: &mut Vec<Command>) -> bool {
        let (Some(found), Some(model)) =
            (self.found.answer(), self.open.as_mut().and_then(|it| it.1.answer()))
        else {
            return false;
        };
        self.is_repeating = false;
        let Ok((plan, program, version)) = model.clone() else { return false };
        (self.plan, self.version) = (plan, version);
        let Ok((jcmd, processes)) = found.clone() else { return false };
        let namesakes = processes.into_iter().filter(|it| Some(it.program()) == program.as_deref());
        namesakes
            .exactly_one()
            .is_ok_and(|process| self.send(self.starting(jcmd, process), commands))
    }

    fn confirm(&mut self, ui: &Ui, commands: &mut Vec<Command>) -> bool {
        let mut is_agreed = false;
        let is_closed = modal(ui, "Pause the JVM?", 460.0, |ui| {
            ui.label("To find the paths to GC roots, the JVM stops all its threads and walks the whole heap. On a large heap that takes many seconds.");
            ui.horizontal(|ui| {
                is_agreed = widgets::primary_button(ui, "Let it pause").clicked();
                ui.button("Go back").clicked() || is_agreed
            })
            .inner
        });
        let job = self.unconfirmed.take_if(|_| is_closed).filter(|_| is_agreed);
        job.map(|job| commands.push(Command::Record(job, self.baseline()))).is_some()
    }

    /// Returns whether the job was sent, rather than held for the user to agree.
    fn send(&mut self, job: RecordingJob, commands: &mut Vec<Command>) -> bool {
        match self.plan.with_gc_roots {
            true => self.unconfirmed = Some(job),
            false => commands.push(Command::Record(job, self.baseline())),
        }
        self.unconfirmed.is_none()
    }

    fn baseline(&self) -> Option<Arc<OpenRecording>> {
        self.open.as_ref().filter(|_| self.compares).map(|open| open.0.clone())
    }

    fn folder(&self) -> PathBuf {
        let usual =
            || eframe::storage_dir("debrief").unwrap_or_else(std::env::temp_dir).join("recordings");
        if self.folder.trim().is_empty() { usual() } else { widgets::typed_path(&self.folder) }
    }

    fn starting(&self, jcmd: Jcmd, process: Process) -> RecordingJob {
        let (plan, folder) = (self.plan.clone(), self.folder());
        RecordingJob::Start(Box::new(move || StartedRecording::start(jcmd, process, plan, &folder)))
    }

    fn show_versions(&mut self, ui: &mut Ui) -> Option<Jdk> {
        widgets::section(ui, "Its JDK", 4.0);
        ui.horizontal(|ui| {
            for (index, version) in VERSIONS.into_iter().enumerate() {
                let is_chosen = self.version >= version
                    && VERSIONS.get(index + 1).is_none_or(|&next| self.version < next);
                if ui.selectable_label(is_chosen, format!("JDK {version}")).clicked() {
                    self.version = version;
                }
            }
        });
        Some(Jdk::new(self.version))
    }

    /// Lists the JVMs, and returns the chosen one's JDK.
    fn show_processes(&mut self, ui: &mut Ui, jobs: &Jobs) -> Option<Jdk> {
        let error = theme::palette(ui).error;
        widgets::section(ui, "Your JVMs", 4.0);
        let mut wanted = None;
        match self.found.answer() {
            None => drop(ui.weak("Looking…")),
            Some(Err(why)) => drop(ui.colored_label(error, printable(&why.to_string()))),
            Some(Ok((_, none))) if none.is_empty() => {
                ui.weak(
                    "None is running. Those of other users and in containers count as elsewhere.",
                );
            }
            Some(Ok((_, processes))) => {
                for process in processes {
                    let is_chosen =
                        self.chosen.as_ref().is_some_and(|chosen| chosen.0 == process.pid);
                    let label = printable(&format!("{}  ·  {}", process.pid, process.program()))
                        .into_owned();
                    if ui
                        .scope(|ui| {
                            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                            ui.radio(
                                is_chosen,
                                (label, RichText::new(printable(&process.command)).weak()),
                            )
                        })
                        .inner
                        .clicked()
                    {
                        wanted = Some(process.pid);
                        self.typed_pid.clear();
                    }
                }
            }
        }
        ui.horizontal(|ui| {
            if ui.button("Look again").clicked() {
                (self.found, self.chosen) = (look(&self.jdk, jobs), None);
            }
            ui.add_space(10.0);
            wanted = wanted.or(self.show_pid_field(ui));
        });
        if let (Some(pid), Some(Ok((jcmd, _)))) = (wanted, self.found.answer().cloned()) {
            let ask = move |_: &_| Ok((jcmd.process(pid)?, jcmd.jdk(pid)?, jcmd.running(pid)?));
            self.chosen = Some((pid, Asked(jobs.spawn(ask), None)));
        }
        let Some(answer) = self.chosen.as_mut()?.1.answer() else {
            ui.weak("Asking it…");
            return None;
        };
        match answer {
            Ok((process, jdk, _)) => {
                if !self.typed_pid.is_empty() {
                    ui.weak(printable(&format!("{}, on {jdk}", process.program())));
                }
                Some(jdk.clone())
            }
            Err(why) => {
                ui.colored_label(error, printable(&why.to_string()));
                None
            }
        }
    }

    /// Returns the id once it is entered, since a part of it could be another process's.
    fn show_pid_field(&mut self, ui: &mut Ui) -> Option<u32> {
        let label = ui.label(RichText::new("Process id").weak());
        let field = widgets::text_field(&mut self.typed_pid, "Then Enter").desired_width(90.0);
        let field = ui.add(field.char_limit(9)).labelled_by(label.id);
        if field.changed() {
            self.typed_pid.retain(|c| c.is_ascii_digit());
            self.chosen = None;
        }
        let is_entered =
            field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
        self.typed_pid.parse().ok().filter(|_| is_entered)
    }

    fn show_plan(&mut self, ui: &mut Ui, jdk: &Jdk) {
        widgets::section(ui, "What to record", 8.0);
        let same =
            self.open.as_mut().and_then(|it| Some(it.1.answer()?.as_ref().ok()?.0.preset.clone()));
        let presets = [
            Preset::General,
            Preset::Cpu,
            Preset::Allocation,
            Preset::Locks,
            Preset::Leaks,
            Preset::Timing(self.methods.clone()),
        ];
        ui.horizontal_wrapped(|ui| {
            for preset in presets.into_iter().chain(same.filter(|it| *it != Preset::General)) {
                let obstacle = preset.obstacle(jdk);
                let button = ui.add_enabled(
                    obstacle.is_none(),
                    Button::selectable(preset == self.plan.preset, preset.words().0),
                );
                if button.on_disabled_hover_text(obstacle.unwrap_or_default()).clicked() {
                    (self.plan.with_gc_roots, self.plan.preset) = (preset.wants_gc_roots(), preset);
                }
            }
        });
        match self.plan.preset.obstacle(jdk) {
            Some(obstacle) => ui.colored_label(theme::palette(ui).warning, obstacle),
            None if let Preset::Timing(methods) = &self.plan.preset => ui.weak(format!(
                "Counts and times the calls of {}",
                printable(&methods.iter().map(|it| it.short_name()).join(", "))
            )),
            None => ui.weak(self.plan.preset.words().1),
        };
        ui.horizontal_wrapped(|ui| {
            let label = ui.label("For");
            ui.add(DragValue::new(&mut self.plan.seconds).range(1..=86_400).suffix(" s"))
                .labelled_by(label.id);
            ui.add_space(10.0);
            ui.checkbox(&mut self.plan.with_gc_roots, "With paths to GC roots")
                .on_hover_text("They show what holds a leak, but the JVM pauses to find them");
            if self.open.is_some() && !self.is_elsewhere {
                ui.checkbox(&mut self.compares, "Compare with the open recording");
            }
        });
    }

    fn show_recipes(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let jdk = Jdk::new(self.version);
        for recipe in self.plan.recipes(&jdk).into_iter().flatten() {
            ui.add_space(4.0);
            ui.weak(recipe.title);
            widgets::copyable(ui, &recipe.text, commands);
        }
        if self.plan.needs_file(&jdk) {
            ui.colored_label(
                theme::palette(ui).warning,
                format!("These need {JFC_NAME} in the JVM's working folder. Save it below."),
            );
        }
    }

    fn show_places(&mut self, ui: &mut Ui, jobs: &Jobs) {
        ui.add_space(8.0);
        let usual = printable(&self.folder().to_string_lossy()).into_owned();
        let mut has_new_jdk = false;
        egui::Grid::new("places").num_columns(2).show(ui, |ui| {
            for (name, text, hint) in [
                ("Save in", &mut self.folder, &*usual),
                ("JDK", &mut self.jdk, "From JAVA_HOME or PATH"),
            ] {
                let label = ui.label(RichText::new(name).weak());
                let field = ui
                    .add(widgets::text_field(text, hint).desired_width(f32::INFINITY))
                    .labelled_by(label.id);
                has_new_jdk |= name == "JDK" && field.lost_focus();
                ui.end_row();
            }
        });
        if has_new_jdk {
            self.found = look(&self.jdk, jobs);
        }
    }

    fn show_buttons(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) -> bool {
        if self.is_elsewhere {
            if ui.button("Save a .jfc…").clicked() {
                commands.push(Command::Save(Saving::jfc(self.plan.jfc(&Jdk::new(self.version)))));
            }
            return ui.button("Close").clicked();
        }
        let jcmd = self.found.answer().and_then(|found| Some(found.as_ref().ok()?.0.clone()));
        let chosen = self.chosen.as_mut().and_then(|(_, asked)| asked.answer()?.clone().ok());
        let target = jcmd.zip(chosen);
        let can_start = target
            .as_ref()
            .is_some_and(|(_, (_, jdk, _))| self.plan.preset.obstacle(jdk).is_none());
        let start =
            ui.add_enabled_ui(can_start, |ui| widgets::primary_button(ui, "Start recording")).inner;
        let mut job = None;
        if let Some((jcmd, (process, _, running))) = target {
            job = start.clicked().then(|| self.starting(jcmd.clone(), process.clone()));
            for running in running.into_iter().take(3) {
                let dump = ui.button(format!("Dump its recording '{}'", printable(&running.name)));
                if dump.on_hover_text("It is already under way, and goes on running").clicked() {
                    let (jcmd, process, folder, with_roots) =
                        (jcmd.clone(), process.clone(), self.folder(), self.plan.with_gc_roots);
                    job = Some(RecordingJob::Dump(Box::new(move || {
                        target::dump(&jcmd, &process, &running, &folder, with_roots)
                    })));
                }
            }
        }
        ui.button("Cancel").clicked() || job.is_some_and(|job| self.send(job, commands))
    }
}

fn look(jdk: &str, jobs: &Jobs) -> Asked<(Jcmd, Vec<Process>)> {
    let jdk = widgets::typed_path(jdk);
    Asked(
        jobs.spawn(move |_| {
            Jcmd::find(&jdk).and_then(|jcmd| Ok((jcmd.clone(), jcmd.processes()?)))
        }),
        None,
    )
}
