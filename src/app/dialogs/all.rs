//! Shows whichever dialog is open.

use std::collections::VecDeque;
use std::sync::Arc;

use egui::{Align, Grid, Key, Layout, RichText, ScrollArea, Ui};

use super::drops::Drops;
use super::editor::Editor;
use super::files::FileDialog;
use crate::Error;
use crate::analysis::cpu::timing;
use crate::analysis::cpu::timing::TimingPlan;
use crate::app::dialogs::{Missing, RecordForm, modal};
use crate::app::{Action, Command, Jobs, Preferences, theme, widgets};
use crate::export::text::printable;
use crate::jvm::advice::Jdk;
use crate::model::event;
use crate::store::Method;

const TIMELINE_GESTURES: &[(&str, &str)] = &[
    ("Select a range, or move its edge", "Drag"),
    ("Move the range", "Drag on the axis"),
    ("Zoom the timeline", "Wheel"),
    ("Pan the timeline", "Shift+wheel, right drag"),
    ("Paste a range", "Ctrl+V"),
];

const GRAPH_GESTURES: &[(&str, &str)] = &[
    ("Highlight a frame", "Click, arrows"),
    ("Zoom in and out", "Ctrl+wheel, W, S"),
    ("Move", "Wheel, drag, A, D"),
    ("Next match", "Enter in the search"),
];

const TABLE_GESTURES: &[(&str, &str)] = &[
    ("Switch panes", "O, 1 to 9, J"),
    ("Choose rows", "Arrows, Shift, Ctrl"),
    ("Expand and collapse", "→, ←, double-click"),
    ("Copy the chosen rows", "Ctrl+C"),
    ("Hide columns", "Right-click a heading"),
];

#[derive(Default)]
pub struct Dialogs {
    pub files: FileDialog,
    pub editor: Editor,
    pub drops: Drops,
    pub record: Option<RecordForm>,
    /// Investigations with missing recordings. Only the first is on show.
    pub missing: VecDeque<Missing>,
    /// Methods to measure, with a plan for timing them and one for tracing them.
    plans: Option<(Vec<Arc<Method>>, [TimingPlan; 2])>,
    /// Titles and messages. All the messages are shown under the first title.
    errors: Vec<(&'static str, String)>,
    shows_keys: bool,
}

impl Dialogs {
    /// Returns the JVM option that times the methods.
    pub fn offer_timing(&mut self, jdk: &Jdk, methods: &[Arc<Method>]) -> Option<String> {
        let plans = [event::METHOD_TIMING, event::METHOD_TRACE]
            .map(|name| timing::plan(jdk, name, methods));
        self.plans.insert((methods.to_vec(), plans)).1[0].option.clone()
    }

    pub fn show_keys(&mut self) {
        self.shows_keys = true;
    }

    pub fn report(&mut self, title: &'static str, error: &Error) {
        self.errors.push((title, printable(&error.to_string()).into_owned()));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        preferences: &Preferences,
        jobs: &Jobs,
        commands: &mut Vec<Command>,
    ) {
        self.record.take_if(|form| form.show(ui, preferences, jobs, commands));
        self.missing.pop_front_if(|missing| missing.show(ui, commands));
        self.files.show(ui, commands);
        self.editor.show(ui, preferences, commands);
        self.plans.take_if(|plans| {
            modal(ui, "Measure next time", 640.0, |ui| show_plans(ui, plans, commands))
        });
        if let Some(&(title, _)) = self.errors.first()
            && modal(ui, title, 520.0, |ui| show_errors(ui, &self.errors))
        {
            self.errors.clear();
        }
        if self.shows_keys {
            self.shows_keys = !modal(ui, Action::Keys.label(), 760.0, show_keys);
        }
    }
}

fn close_button(ui: &mut Ui) -> bool {
    ui.add_space(6.0);
    let right = Layout::right_to_left(Align::Min);
    let is_clicked =
        ui.horizontal(|ui| ui.with_layout(right, |ui| ui.button("Close").clicked()).inner).inner;
    is_clicked || ui.input(|input| input.key_pressed(Key::Enter))
}

fn show_plans(
    ui: &mut Ui,
    (methods, plans): &(Vec<Arc<Method>>, [TimingPlan; 2]),
    commands: &mut Vec<Command>,
) -> bool {
    let purposes = [
        "This JVM option counts and times the calls. It has been copied.",
        "This one records each call with its stack, which costs more.",
    ];
    for (plan, purpose) in plans.iter().zip(purposes) {
        if let Some(option) = &plan.option {
            ui.label(purpose);
            widgets::copyable(ui, option, commands);
        }
    }
    for warning in &plans[0].warnings {
        ui.colored_label(theme::palette(ui).warning, printable(warning));
    }
    let is_now = plans[0].option.is_some() && ui.button("Time it in a running JVM…").clicked();
    commands.extend(is_now.then(|| Command::RecordTiming(methods.clone())));
    close_button(ui) || is_now
}

fn show_errors(ui: &mut Ui, errors: &[(&str, String)]) -> bool {
    ScrollArea::vertical().show(ui, |ui| {
        for (_, error) in errors {
            ui.add(egui::Label::new(error).selectable(true));
        }
    });
    close_button(ui)
}

fn show_keys(ui: &mut Ui) -> bool {
    let group = |ui: &mut Ui, title, actions: &[&[Action]], gestures: &[(&str, &str)]| {
        widgets::section(ui, title, 4.0);
        let actions = actions
            .concat()
            .into_iter()
            .filter(|it| it.shortcut().is_some())
            .map(|action| (action.label(), action.shortcut_text(ui)));
        let rows: Vec<_> =
            gestures.iter().map(|&(what, how)| (what, how.to_owned())).chain(actions).collect();
        Grid::new(title).min_row_height(16.0).spacing([16.0, 4.0]).show(ui, |ui| {
            for (what, how) in rows {
                ui.label(what.trim_end_matches('…'));
                ui.label(RichText::new(how).weak());
                ui.end_row();
            }
        });
    };
    ScrollArea::both().show(ui, |ui| {
        ui.columns_const(|[left, right]| {
            group(left, "Timeline and selection", &[Action::SELECTION], TIMELINE_GESTURES);
            group(left, "Window", &[Action::WINDOW], &[]);
            group(left, "Tables", &[Action::ROW, Action::EXPORTS], TABLE_GESTURES);
            group(right, "Comparing", &[Action::COMPARING], &[("The summary of changes", "0")]);
            group(right, "Flame graph", &[Action::GRAPH], GRAPH_GESTURES);
            group(
                right,
                "The highlighted frame",
                &[Action::FILTERS, Action::STEPS, Action::COPIES, Action::METHOD],
                &[],
            );
        });
    });
    close_button(ui)
}
