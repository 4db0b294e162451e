//! What can be done with the events behind a row.

use egui::Ui;

use crate::app::{Action, Command, Scene, ViewChange};
use crate::model::TimeRange;
use crate::query::EventSet;

pub struct RowActions {
    pub event_set: EventSet,
    /// The time that the row covers, if it is a single event with a duration.
    pub span: Option<TimeRange>,
    /// Whether the row comes from wall-clock samples, which have no durations to look into.
    pub is_sampled: bool,
}

impl RowActions {
    pub fn allows(&self, action: Action) -> bool {
        match action {
            Action::Keep => {
                !self.event_set.filters.is_empty() || self.event_set.during(false).is_some()
            }
            Action::Explain | Action::Meanwhile if self.is_sampled => false,
            Action::Explain => self.event_set.is_worth_explaining(),
            Action::Meanwhile => self.event_set.during(true).is_some(),
            _ => false,
        }
    }

    pub fn show_buttons(&self, ui: &mut Ui, scene: &mut Scene) {
        ui.spacing_mut().button_padding.x = 7.0;
        ui.spacing_mut().item_spacing.x = 4.0;
        for (action, label) in [
            (Action::Keep, "Filter"),
            (Action::Meanwhile, "What ran meanwhile"),
            (Action::Explain, "Explain"),
        ] {
            self.allows(action).then(|| action.button(ui, label, scene.commands));
        }
    }

    pub fn perform(&self, action: Action, scene: &mut Scene) {
        if !self.allows(action) {
            return;
        }
        let (filters, during) =
            (&self.event_set.filters, self.event_set.during(action == Action::Meanwhile));
        match (action, during) {
            (Action::Keep, _) if !filters.is_empty() => {
                scene.change(ViewChange::Narrow(filters.clone()))
            }
            (Action::Keep, Some(during)) => scene.narrow(during),
            (Action::Meanwhile, Some(during)) => scene.change(ViewChange::ShowMeanwhile(during)),
            (Action::Explain, Some(during)) => {
                scene.commands.extend(self.span.map(|_| Command::Act(Action::ZoomToRange)));
                scene.change(ViewChange::Explain(during, self.span));
            }
            _ => {}
        }
    }
}
