//! What a part of the window may read, and where it sends its commands.

use super::loading;
use crate::analysis::flame::Label;
use crate::app::{Action, Command, Jobs, OpenRecording, Preferences, Side, ViewChange, ViewState};
use crate::model::TimeRange;
use crate::query::{Clock, Filter, Selection};
use crate::session::{Request, Sides};
use crate::store::Recording;

pub struct Scene<'a> {
    pub view: &'a ViewState,
    /// The labels that lead to the highlighted frame. The root has none.
    pub highlight: &'a [Label],
    pub clock: &'a Clock,
    pub preferences: &'a Preferences,
    /// What this part has been asked to do since the last frame.
    pub actions: &'a [Action],
    pub commands: &'a mut Vec<Command>,
    /// The range is being dragged.
    pub is_previewing: bool,
    /// Which side's recording is on show.
    pub side: Side,
    pub jobs: &'a Jobs,
}

impl<'a> Scene<'a> {
    pub fn opened(&self) -> &'a OpenRecording {
        &self.view.runs[0]
    }

    pub fn recording(&self) -> &'a Recording {
        &self.opened().recording
    }

    pub fn is_range_moving(&self) -> bool {
        self.is_previewing && self.jobs.is_on_the_move()
    }

    pub fn is_comparing(&self) -> bool {
        self.view.baseline.is_some()
    }

    /// A request about the selection, in the current recording.
    pub fn request<P>(&self, parameters: P) -> Request<P> {
        Request::new(self.selection(), parameters).on(Sides::Matched)
    }

    /// The same, but against the baseline if there is one.
    pub fn comparison<P>(&self, parameters: P) -> Request<P> {
        self.request(parameters).on(Sides::Both)
    }

    pub fn selection(&self) -> Selection {
        self.view.selection.clone()
    }

    pub fn is_asked(&self, action: Action) -> bool {
        self.actions.contains(&action)
    }

    pub fn change(&mut self, change: ViewChange) {
        self.commands.push(Command::Change(change));
    }

    pub fn select(&mut self, range: TimeRange) {
        self.change(ViewChange::SelectRange(self.side, range));
    }

    pub fn narrow(&mut self, filter: Filter) {
        self.change(ViewChange::Narrow(vec![filter]));
    }

    pub fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) {
        let mut preferences = self.preferences.clone();
        change(&mut preferences);
        self.commands.push(Command::Prefer(preferences));
    }

    pub fn name_of(&self, run: &OpenRecording) -> String {
        let name = loading::name_among(&run.path, self.view.all_runs().map(|it| &*it.path));
        let is_replaced = self.view.all_runs().any(|it| {
            it.path == run.path && it.version.map(|it| it.1) > run.version.map(|it| it.1)
        });
        if is_replaced { format!("{name} (earlier)") } else { name }
    }

    /// Shows a part that knows nothing of comparing with the baseline as its recording, if there is
    /// one.
    pub fn as_baseline<R>(&mut self, show: impl FnOnce(&mut Scene) -> R) -> Option<R> {
        self.view.baseline.as_ref()?;
        let mut view = self.view.clone();
        view.swap();
        let clock = Clock::new(&view.runs[0].recording, self.clock.mode);
        let (view, clock, side) = (&view, &clock, Side::Baseline);
        Some(show(&mut Scene { view, clock, side, actions: &[], commands: self.commands, ..*self }))
    }
}
