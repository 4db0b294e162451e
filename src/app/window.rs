//! The window as a whole: its tabs, dialogs and commands.

use std::sync::Arc;

use egui::{CentralPanel, Context, Ui};

use super::recorder::Recorder;
use super::saves::Saves;
use super::tabs::{Tab, Tabs};
use super::welcome::Welcome;
use super::{command, document, inbox, preferences, theme, top_bar, welcome};
use crate::app::dialogs::{Dialogs, Missing, Purpose, RecordForm};
use crate::app::widgets::Toast;
use crate::app::{Action, Command, Jobs, LoadRequest, Preferences, Saving, Side};
use crate::cli::Launch;
use crate::session::Investigation;
use crate::session::investigation::is_investigation;
use crate::store::Method;

pub struct App {
    tabs: Tabs,
    preferences: Preferences,
    store: Option<preferences::Store>,
    jobs: Jobs,
    dialogs: Dialogs,
    welcome: Welcome,
    recorder: Recorder,
    saves: Saves,
    toast: Toast,
    title: String,
}

impl App {
    pub fn new(ctx: &Context, storage: Option<&dyn eframe::Storage>) -> Self {
        let stored = eframe::storage_dir("debrief").zip(storage);
        let (store, preferences) =
            stored.map(|(folder, storage)| preferences::Store::open(&folder, storage)).unzip();
        let preferences = preferences.unwrap_or_default();
        theme::install(ctx);
        ctx.set_theme(preferences.theme);
        Self {
            tabs: Tabs::default(),
            jobs: Jobs::new(ctx),
            dialogs: Dialogs::default(),
            welcome: Welcome::default(),
            recorder: Recorder::default(),
            saves: Saves::default(),
            toast: Toast::default(),
            title: String::new(),
            preferences,
            store,
        }
    }

    /// The first of the paths is the one that is compared, and ends up in front.
    pub fn open(&mut self, Launch { paths, baseline, runs, .. }: &Launch) {
        let on =
            |side, paths: &[_]| paths.iter().cloned().map(|path| (side, path)).collect::<Vec<_>>();
        let first_tab = self.tabs.paths().count();
        for (index, path) in paths.chunks(1).enumerate() {
            let others = (index == 0)
                .then(|| [on(Side::Current, runs), on(Side::Baseline, baseline)].concat());
            let files = on(Side::Current, path).into_iter().chain(others.into_iter().flatten());
            self.load(LoadRequest::new(files));
        }
        if paths.len() > 1 {
            self.tabs.activate(first_tab);
        }
    }

    /// Whether a file is loading or a result is on its way.
    pub fn is_answering(&self) -> bool {
        self.jobs.is_answering()
    }

    /// Whether a file is loading, a result is due, or other work such as saving is under way.
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy()
    }

    /// Whether the pane's graph or table is that of the current selection.
    pub fn is_pane_fresh(&self) -> bool {
        self.tabs.document().is_some_and(document::Document::is_fresh)
    }

    fn load(&mut self, request: LoadRequest) {
        match request.files.iter().find(|(_, path)| is_investigation(path)) {
            None => self.tabs.open(request, &self.jobs),
            Some((_, file)) => match Investigation::read(file) {
                Ok(read) => self.dialogs.missing.push_back(Missing::new(file.clone(), read)),
                Err(error) => self.dialogs.report("Could not open", &error),
            },
        }
    }

    fn record_form(&self, methods: Option<Vec<Arc<Method>>>) -> RecordForm {
        let document = self.tabs.document();
        let methods = methods.or_else(|| Some(document?.highlighted_methods())).unwrap_or_default();
        RecordForm::new(
            document.map(|it| it.view().runs[0].clone()),
            methods,
            &self.preferences,
            &self.jobs,
        )
    }

    fn obey(&mut self, command: Command, ctx: &Context) {
        match command {
            Command::Load(request) => self.load(request),
            Command::Add(request) => self.tabs.add(request, &self.jobs),
            Command::ChooseRuns(side) => self.dialogs.files.choose(Purpose::Add(side), &self.jobs),
            Command::Act(Action::Compare) if self.tabs.document().is_some() => {
                self.obey(Command::ChooseRuns(Side::Baseline), ctx)
            }
            Command::Activate(tab) => self.tabs.activate(tab),
            Command::Close(tab) => self.tabs.close(tab),
            Command::Prefer(preferences) => {
                if preferences.theme != self.preferences.theme {
                    ctx.set_theme(preferences.theme);
                }
                self.preferences = preferences;
            }
            Command::Copy(text) => {
                let lines = text.lines().count();
                let what =
                    if lines == 1 { text.trim().to_owned() } else { format!("{lines} lines") };
                self.toast.show(ctx, &format!("Copied {what}"));
                ctx.copy_text(text);
            }
            Command::Tell(message) => self.toast.show(ctx, &message),
            Command::Measure(methods) => {
                let jdk = self.tabs.document().and_then(|document| document.view().jdk().ok());
                if let Some(option) = jdk.and_then(|it| self.dialogs.offer_timing(&it, &methods)) {
                    self.obey(Command::Copy(option), ctx);
                }
            }
            Command::Edit(method, line) => {
                self.dialogs.editor.open(method, line, &self.preferences, &self.jobs)
            }
            Command::Save(saving) => self.dialogs.files.choose(Purpose::Save(saving), &self.jobs),
            Command::SaveAs(path, saving) => {
                let inputs = self.tabs.recordings().map(|run| run.path.clone()).collect();
                self.saves.start(ctx, (path, saving), inputs, &self.jobs);
            }
            Command::Act(Action::SaveInvestigation) => {
                if let Some(stem) =
                    self.tabs.document().map(|document| document.view().runs[0].stem())
                {
                    self.obey(
                        Command::Save(Saving::investigation(stem, self.tabs.investigation())),
                        ctx,
                    );
                }
            }
            Command::Locate => self.dialogs.files.choose(Purpose::Locate, &self.jobs),
            Command::Located(path) => {
                self.dialogs.missing.front_mut().into_iter().for_each(|it| it.found(path.clone()))
            }
            Command::Report(title, error) => self.dialogs.report(title, &error),
            Command::Record(job, baseline) => self.recorder.run(job, baseline, &self.jobs),
            Command::RecordTiming(methods) => {
                self.dialogs.record = Some(self.record_form(Some(methods)).timing())
            }
            Command::Act(Action::Record) => self.dialogs.record = Some(self.record_form(None)),
            Command::Act(Action::RecordAgain) => {
                self.dialogs.record = Some(self.record_form(None).repeating())
            }
            Command::Act(Action::OpenFolder) => {
                self.dialogs.files.choose(Purpose::OpenFolder, &self.jobs)
            }
            Command::Act(Action::EditorSettings) => {
                self.dialogs.editor.configure(&self.preferences)
            }
            Command::Act(Action::Open) => self.dialogs.files.choose(Purpose::Open, &self.jobs),
            Command::Act(Action::OpenPath) => self.dialogs.files.ask_for_path(),
            Command::Act(Action::Keys) => self.dialogs.show_keys(),
            Command::Act(Action::CloseTab) => self.tabs.close(self.tabs.active()),
            Command::Act(Action::NextTab) => self.tabs.cycle(1),
            Command::Act(Action::PreviousTab) => self.tabs.cycle(-1),
            Command::Act(Action::ToggleDetails) => self.preferences.shows_details ^= true,
            Command::Act(Action::SwitchTheme) => {
                self.preferences.theme =
                    egui::Theme::from_dark_mode(ctx.theme() == egui::Theme::Light).into();
                ctx.set_theme(self.preferences.theme);
            }
            Command::Act(Action::Quit) => ctx.send_viewport_cmd(egui::ViewportCommand::Close),
            command => {
                if let Some(document) = self.tabs.document_mut() {
                    document.obey(command);
                }
            }
        }
    }

    fn save_preferences(&mut self) {
        if let Some(store) = &mut self.store {
            // The window works without saved preferences, and tries again later.
            let _ = store.save(&self.preferences);
        }
    }

    fn update_title(&mut self, ctx: &Context) {
        let name = self.tabs.names().nth(self.tabs.active());
        let title = name.map_or("Debrief".to_owned(), |name| format!("{name} - Debrief"));
        if title != self.title {
            ctx.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        inbox::take(ctx).iter().for_each(|launch| self.open(launch));
        for outcome in self.tabs.finish_loading(&self.jobs) {
            match outcome {
                Ok(path) => self.preferences.remember(path),
                Err(error) => self.dialogs.report("Could not open", &error),
            }
        }
        self.saves.advance(ctx).into_iter().for_each(|command| self.obey(command, ctx));
        // The user may be on the way to another window, whose changes are then the later ones.
        if ctx.input(|input| input.events.contains(&egui::Event::WindowFocused(false))) {
            self.save_preferences();
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let mut commands = command::from_input(ui);
        self.jobs.begin_frame();
        top_bar::show(ui, &self.tabs, &self.preferences, &mut commands);
        self.recorder.show(ui, &self.jobs, &mut commands);
        self.saves.show(ui);
        match self.tabs.tab_mut() {
            Some(Tab { document: Some(document), .. }) => {
                document.show(ui, &self.preferences, &self.jobs, &mut commands)
            }
            tab => {
                let frame = egui::Frame::new().fill(theme::palette(ui).canvas);
                CentralPanel::default().frame(frame).show(ui, |ui| match tab {
                    Some(Tab { loading: Some(loading), .. }) => {
                        welcome::show_progress(ui, loading.progress(), &mut commands)
                    }
                    Some(Tab { choices, .. }) => welcome::show_choices(ui, choices, &mut commands),
                    None => self.welcome.show(ui, &self.preferences, &mut commands),
                });
            }
        }
        let open = self
            .tabs
            .document()
            .filter(|it| it.view().baseline.is_none())
            .and(self.tabs.names().nth(self.tabs.active()));
        self.dialogs.drops.show(ui, open.as_deref(), &mut commands);
        self.dialogs.show(ui, &self.preferences, &self.jobs, &mut commands);
        self.toast.paint(ui);
        if !commands.is_empty() {
            ui.request_repaint();
        }
        for command in commands {
            self.obey(command, ui);
        }
        self.update_title(ui);
    }

    fn save(&mut self, _: &mut dyn eframe::Storage) {
        self.save_preferences();
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }
}
