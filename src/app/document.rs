//! One open recording: what the user is looking at in it, and the parts that show that.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use egui::Ui;

use super::action::Action;
use super::bars::selection::SelectionBar;
use super::command::Command;
use super::history::History;
use super::jobs::{Jobs, Pending};
use super::panes::{self, Pane, Panes};
use super::preferences::Preferences;
use super::timeline::Timeline;
use crate::analysis::flame::{Label, Shape};
use crate::analysis::{Source, summary};
use crate::query::{Clock, Query, Selection, TimeRange};
use crate::store::{Access, Recording};
use crate::{Result, Task};

/// Copying a large file takes a core, so the first results go ahead of it.
const COPY_DELAY: Duration = Duration::from_millis(400);

/// An entry in the history.
#[derive(Debug, Clone, PartialEq)]
pub struct View {
    pub pane: Pane,
    /// For each pane, the view that its table shows.
    pub tables: [&'static str; Pane::ALL.len()],
    pub selection: Selection,
    pub source: Source,
    pub shape: Shape,
    /// The labels that lead to the frame which fills the flame graph's width.
    pub zoom: Vec<Label>,
}

impl View {
    pub fn table(&self) -> &'static str {
        self.tables[self.pane as usize]
    }

    pub fn show_table(&mut self, pane: Pane, table: &'static str) {
        (self.pane, self.tables[pane as usize]) = (pane, table);
    }
}

/// A recording, and what is worked out about it once.
pub struct Opened {
    pub recording: Arc<Recording>,
    pub headline: String,
    /// The named sources that have events, in order of preference.
    pub sources: Vec<Source>,
    first_source: Source,
}

impl Opened {
    pub fn read(path: &Path, task: &Task) -> Result<Self> {
        let recording =
            Recording::open_expecting(&[path], Access::Lasting, &crate::query::WAIT_TYPES, task)?;
        let everything = Selection::default();
        let query = Query::new(&recording, &everything, task);
        let (headline, sources) = (summary::headline(query)?, Source::recorded(query)?);
        let first_source = Source::first_to_show(query)?;
        Ok(Self { first_source, recording: Arc::new(recording), headline, sources })
    }
}

/// What a part of the window may read, and where it sends its commands.
pub struct Scene<'a> {
    pub opened: &'a Opened,
    pub view: &'a View,
    /// The labels that lead to the highlighted frame. The root has none.
    pub highlight: &'a [Label],
    pub clock: &'a Clock,
    pub preferences: &'a Preferences,
    /// What this part has been asked to do since the last frame.
    pub actions: &'a [Action],
    pub commands: &'a mut Vec<Command>,
    /// The range is being dragged.
    pub is_previewing: bool,
    jobs: &'a Jobs,
}

impl<'a> Scene<'a> {
    pub fn recording(&self) -> &'a Recording {
        &self.opened.recording
    }

    pub fn runner(&self) -> (&'a Jobs, &'a Arc<Recording>) {
        (self.jobs, &self.opened.recording)
    }

    pub fn selection(&self) -> Selection {
        self.view.selection.clone()
    }

    pub fn is_asked(&self, action: Action) -> bool {
        self.actions.contains(&action)
    }

    pub fn change(&mut self, change: impl FnOnce(&mut View)) {
        let mut view = self.view.clone();
        change(&mut view);
        self.commands.push(Command::Show(view));
    }

    pub fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) {
        let mut preferences = self.preferences.clone();
        change(&mut preferences);
        self.commands.push(Command::Prefer(preferences));
    }
}

pub struct Document {
    pub opened: Opened,
    pub history: History<View>,
    panes: Panes,
    dragged_range: Option<TimeRange>,
    highlight: Vec<Label>,
    actions: Vec<Action>,
    pasted: Option<String>,
    warnings: Vec<String>,
    detaching: Pending<()>,
    timeline: Timeline,
    selection_bar: SelectionBar,
}

impl Document {
    pub fn new(opened: Opened, jobs: &Jobs) -> Self {
        let view = View {
            pane: Pane::Flame,
            tables: Pane::ALL.map(Pane::first_table),
            selection: Selection::default(),
            source: opened.first_source.clone(),
            shape: Shape::default(),
            zoom: Vec::new(),
        };
        let recording = opened.recording.clone();
        let detaching = jobs.spawn(move |task| {
            if recording.depends_on_files() {
                std::thread::sleep(COPY_DELAY);
            }
            recording.detach_from_files(task)
        });
        Self {
            warnings: Vec::new(),
            history: History::new(view),
            panes: Panes::default(),
            dragged_range: None,
            highlight: Vec::new(),
            actions: Vec::new(),
            pasted: None,
            timeline: Timeline::default(),
            selection_bar: SelectionBar::default(),
            detaching,
            opened,
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.panes.is_fresh(self.history.current().pane)
    }

    pub fn obey(&mut self, command: Command) {
        let before = self.history.current().clone();
        match command {
            Command::Show(view) => {
                self.dragged_range = None;
                self.history.push(view);
            }
            Command::Preview(range) => self.dragged_range = range,
            Command::Highlight(path) => self.highlight = path,
            Command::Paste(text) => self.pasted = Some(text),
            Command::Act(Action::Back) => self.history.go(-1),
            Command::Act(Action::Forward) => self.history.go(1),
            Command::Act(Action::ClearSelection) => {
                self.history.push(View { selection: before.selection.cleared(), ..before.clone() });
            }
            Command::Act(Action::Show(pane)) => self.history.push(View { pane, ..before.clone() }),
            // Escape only calls off a drag.
            Command::Act(Action::ResetZoom) if self.dragged_range.is_some() => {}
            Command::Act(action) => self.actions.push(action),
            _ => {}
        }
        let now = self.history.current();
        if (&now.source, &now.shape) != (&before.source, &before.shape) {
            self.highlight.clear();
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        preferences: &Preferences,
        jobs: &Jobs,
        commands: &mut Vec<Command>,
    ) {
        if let Some(Err(error)) = self.detaching.take() {
            self.warnings.push(error.to_string());
        }
        let mut view = self.history.current().clone();
        view.selection.range = self.dragged_range.unwrap_or(view.selection.range);
        let clock = Clock::new(&self.opened.recording, preferences.time_mode);
        let (opened, highlight, actions) =
            (&self.opened, &self.highlight, std::mem::take(&mut self.actions));
        let scene = &mut Scene {
            opened,
            view: &view,
            highlight,
            clock: &clock,
            preferences,
            actions: &actions,
            commands,
            jobs,
            is_previewing: self.dragged_range.is_some(),
        };
        if let Some(text) = self.pasted.take() {
            match clock.parse_range(&text) {
                Ok(range) => scene.change(|view| view.selection.range = range),
                Err(error) => {
                    scene.commands.push(Command::Tell(format!("That is not a time range. {error}")))
                }
            }
        }
        // The pane is what the user waits for, so its job starts first.
        let focus = self.panes.start_jobs(ui, scene);
        super::bars::notes::show_warnings(
            ui,
            &[opened.recording.warnings(), self.warnings.clone()].concat(),
        );
        self.timeline.show(ui, scene, &focus);
        self.selection_bar.show(ui, scene, &self.history, &focus.source);
        panes::show_tabs(ui, scene);
        self.panes.show(ui, scene, &mut self.timeline.gestures);
    }
}
