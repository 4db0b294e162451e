//! One tab: what the user is looking at in it, and the parts that show that.

use std::sync::Arc;

use egui::Ui;
use itertools::Itertools;

use super::capture::Capture;
use super::history::History;
use super::palette::CommandPalette;
use super::watch::{Reload, Watch};
use super::{jobs, panes};
use crate::analysis::flame::Label;
use crate::app::bars::selection::SelectionBar;
use crate::app::panes::Panes;
use crate::app::timeline::Timelines;
use crate::app::{
    Action, Command, Jobs, Pane, Pending, Preferences, Saving, Scene, Side, ViewChange, ViewState,
};
use crate::model::TimeRange;
use crate::query::Clock;
use crate::store::Method;

pub struct Document {
    pub history: History<ViewState>,
    panes: Panes,
    dragged_range: Option<(Side, TimeRange)>,
    highlight: Vec<Label>,
    actions: Vec<Action>,
    pasted: Option<String>,
    pub warnings: Vec<String>,
    pub bookmarks: Vec<(String, ViewState)>,
    capture: Capture,
    palette: CommandPalette,
    watch: Watch,
    /// Copies in progress, keyed by the serial of each recording that has been shown.
    detaching: Vec<(u64, Pending<()>)>,
    has_warned_of_copies: bool,
    timelines: Timelines,
    selection_bar: SelectionBar,
}

impl Document {
    pub fn new(view: ViewState) -> Self {
        Self {
            warnings: Vec::new(),
            bookmarks: Vec::new(),
            capture: Capture::default(),
            palette: CommandPalette::default(),
            watch: Watch::default(),
            history: History::new(view),
            panes: Panes::default(),
            dragged_range: None,
            highlight: Vec::new(),
            actions: Vec::new(),
            pasted: None,
            timelines: Timelines::default(),
            selection_bar: SelectionBar::default(),
            detaching: Vec::new(),
            has_warned_of_copies: false,
        }
    }

    pub fn view(&self) -> &ViewState {
        self.history.current()
    }

    pub fn highlighted_methods(&self) -> Vec<Arc<Method>> {
        match self.view().pane {
            Pane::Flame => Vec::from_iter(self.highlight.last().and_then(Label::method).cloned()),
            pane => self.panes.chosen_methods(pane),
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.panes.is_fresh(self.view())
    }

    pub fn obey(&mut self, command: Command) {
        let before = self.view().clone();
        match command {
            Command::Change(change) => {
                self.dragged_range = None;
                self.change(|view| view.apply(change));
            }
            Command::Preview(range) => self.dragged_range = range,
            Command::Highlight(path) => self.highlight = path,
            Command::Paste(text) => self.pasted = Some(text),
            Command::Act(Action::Back) => self.history.go(-1),
            Command::Act(Action::Forward) => self.history.go(1),
            Command::Act(Action::ClearSelection) => self.change(ViewState::clear_selection),
            Command::Act(Action::RevealSecrets) => self.change(|view| view.reveals_secrets ^= true),
            Command::Act(Action::Swap) => self.change(ViewState::swap),
            Command::Act(Action::CompareRanges) => self.change(ViewState::compare_ranges),
            Command::Act(Action::StopComparing) => self.change(ViewState::stop_comparing),
            Command::Act(Action::SideBySide) => self.change(|view| {
                if let Some(baseline) = &mut view.baseline {
                    baseline.is_side_by_side ^= view.pane == Pane::Flame;
                    view.pane = Pane::Flame;
                }
            }),
            Command::Act(Action::Show(pane)) if before.offers(pane) => {
                self.change(|view| view.pane = pane)
            }
            // Escape only calls off a drag.
            Command::Act(Action::ResetZoom) if self.dragged_range.is_some() => {}
            Command::Act(action) => self.actions.push(action),
            _ => {}
        }
        let now = self.history.current();
        if (&now.source, &now.shape, now.baseline.is_some())
            != (&before.source, &before.shape, before.baseline.is_some())
        {
            self.highlight.clear();
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut ViewState)) {
        let mut view = self.view().clone();
        change(&mut view);
        self.history.push(view);
    }

    /// Makes every recording on show independent of its files.
    pub fn detach(&mut self, jobs: &Jobs) {
        for run in self.history.current().all_runs().filter(|run| run.recording.depends_on_files())
        {
            let recording = run.recording.clone();
            if self.detaching.iter().all(|&(serial, _)| serial != recording.serial) {
                let serial = recording.serial;
                let copy = jobs.spawn_patient(move |task, give_way| {
                    recording.detach_from_files(task, give_way)
                });
                self.detaching.push((serial, copy));
            }
        }
        let failures = Vec::from_iter(self.detaching.iter().filter_map(|(_, it)| it.take()?.err()));
        // A followed recording would otherwise warn at each reload.
        if let Some(failure) = failures.first().filter(|_| !self.has_warned_of_copies) {
            self.has_warned_of_copies = true;
            self.warnings.push(failure.to_string());
        }
    }

    fn finish_reload(&mut self, commands: &mut Vec<Command>) {
        let Some((reload, [old, new])) = self.watch.finish(commands) else { return };
        if reload == Reload::Following {
            let bookmarks = self.bookmarks.iter_mut().map(|it| &mut it.1);
            self.history
                .entries_mut()
                .iter_mut()
                .chain(bookmarks)
                .for_each(|it| it.follow(&old, &new));
            self.timelines.gestures.rebase(new.recording.start_ns - old.recording.start_ns);
            self.detaching.retain(|&(serial, _)| serial != old.recording.serial);
            return jobs::discard(old);
        }
        let mut view = self.view().clone();
        view.replace(&old, &new);
        if reload == Reload::Comparing && view.runs[0] == new {
            view.stop_comparing();
            view.add_run(Side::Baseline, old);
        }
        self.obey(Command::Change(ViewChange::Restore(view.into())));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        preferences: &Preferences,
        jobs: &Jobs,
        commands: &mut Vec<Command>,
    ) {
        // Reload before the view is read, so that this and other changes cannot undo each other.
        self.finish_reload(commands);
        let mut view = self.view().clone();
        if let Some((side, range)) = self.dragged_range {
            view.set_range(side, range);
        }
        let clock = Clock::new(&view.runs[0].recording, preferences.time_mode);
        let actions = std::mem::take(&mut self.actions);
        let scene = &mut Scene {
            view: &view,
            highlight: &self.highlight,
            clock: &clock,
            preferences,
            actions: &actions,
            commands,
            jobs,
            is_previewing: self.dragged_range.is_some(),
            side: Side::Current,
        };
        if let Some(text) = self.pasted.take() {
            match clock.parse_range(&text) {
                Ok(range) => scene.select(range),
                Err(error) => {
                    scene.commands.push(Command::Tell(format!("That is not a time range. {error}")))
                }
            }
        }
        // The pane is what the user waits for, so its job starts first.
        let focus = self.panes.start_jobs(ui, scene);
        self.watch.show(ui, scene, self.panes.has_caught_up(&view));
        let warnings = view.session().warnings().into_iter();
        super::widgets::notes::show_warnings(
            ui,
            &warnings.chain(self.warnings.clone()).collect_vec(),
        );
        self.timelines.show(ui, scene, &focus);
        self.selection_bar.show(ui, scene, &self.history, &mut self.bookmarks, &focus.source);
        panes::show_tabs(ui, scene);
        self.capture.show(ui, ui.available_rect_before_wrap(), &actions, scene.commands);
        for &action in &actions {
            if let Action::Export(format) = action {
                let saving = Saving::stacks(format, scene, focus.source.clone());
                scene.commands.push(Command::Save(saving));
            }
        }
        self.panes.show(ui, scene, &mut self.timelines.gestures);
        self.palette.show(ui, scene);
    }
}
