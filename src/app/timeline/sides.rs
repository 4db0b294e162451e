//! The controls of a comparison: each side's runs, their ranges, and the normalisation.

use std::cmp::Reverse;

use egui::{Align, Button, Layout, RichText, ScrollArea, Ui};
use itertools::Itertools;

use crate::app::widgets::Icon;
use crate::app::{Action, Command, Scene, Side, ViewChange, theme, widgets};
use crate::export::text::printable;
use crate::model::units;
use crate::query::{Normalization, Operations};

#[derive(Default)]
pub struct SidesBar {
    /// The operation counts of the baseline and the current side, as typed.
    operations: [String; 2],
    error: Option<String>,
}

impl SidesBar {
    /// Shows one side's controls, above its timeline.
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, side: Side) {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            match side {
                Side::Baseline => {
                    Action::Swap.button(ui, "Swap", scene.commands);
                    show_link(ui, scene);
                }
                Side::Current => {
                    let stop = Icon::Close.button(ui, Action::StopComparing.label());
                    Action::StopComparing.send_if_clicked(
                        stop.on_hover_text(Action::StopComparing.hint(ui)),
                        scene.commands,
                    );
                    self.show_per(ui, scene);
                }
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.label(RichText::new(side.title()).font(theme::bold(13.0)));
                show_runs(ui, scene, side);
            });
        });
    }

    fn show_per(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let Some(current) = scene.view.baseline.as_ref().map(|baseline| &baseline.per) else {
            return;
        };
        let label = widgets::capitalised(
            &printable(&current.phrase()).chars().take(20).collect::<String>(),
        );
        let button =
            ui.add(widgets::dropdown_button(label)).on_hover_text("What amounts are divided by");
        widgets::form(&button, false, 340.0, |ui, is_new| {
            if is_new && let Normalization::Operations(sides) = current {
                self.operations = sides.clone().map(String::from);
            }
            ui.spacing_mut().item_spacing.y = 3.0;
            let own = scene.recording().event_types().filter(|ty| ty.count > 0 && ty.is_custom());
            let events = own.sorted_by_key(|ty| Reverse(ty.count)).map(|ty| {
                (Normalization::Event(ty.name.to_string()), units::count(ty.count as i64))
            });
            let plain = [
                (Normalization::Second, "for a steady load"),
                (Normalization::Total, "for the same work"),
                (Normalization::Share, "of each side's whole"),
            ];
            let mut chosen = None;
            ScrollArea::vertical().max_height(220.0).show(ui, |ui| {
                for (per, hint) in
                    plain.into_iter().map(|(per, hint)| (per, hint.to_owned())).chain(events)
                {
                    let button = Button::selectable(
                        per == *current,
                        widgets::capitalised(&printable(&per.phrase())),
                    );
                    if ui
                        .add_sized([ui.available_width(), 0.0], button.shortcut_text(hint))
                        .clicked()
                    {
                        chosen = Some(per);
                    }
                }
            });
            ui.separator();
            if let Some(per) = self.show_operations(ui).or(chosen) {
                scene.change(ViewChange::Normalize(per));
                ui.close();
            }
        });
    }

    fn show_operations(&mut self, ui: &mut Ui) -> Option<Normalization> {
        ui.label("Per operation");
        match &self.error {
            Some(error) => ui.colored_label(theme::palette(ui).error, error),
            None => {
                ui.weak("A run's count, or a benchmark's score, such as 530 ops/s or 1.9 ms/op.")
            }
        };
        let mut is_entered = false;
        ui.horizontal(|ui| {
            for (text, side) in self.operations.iter_mut().zip([Side::Baseline, Side::Current]) {
                let field = ui.add(widgets::text_field(text, side.title()).desired_width(120.0));
                is_entered |= widgets::is_submitted(
                    ui,
                    &field.accessible_name(format!("{} operations", side.title())),
                );
            }
            is_entered |= widgets::primary_button(ui, "Apply").clicked();
        });
        let [baseline, current] = self.operations.each_ref().map(|text| text.parse::<Operations>());
        let per = is_entered.then(|| Ok(Normalization::Operations([baseline?, current?])))?;
        self.error = per.as_ref().err().map(crate::Error::to_string);
        per.ok()
    }
}

fn show_link(ui: &mut Ui, scene: &mut Scene) {
    let mut is_linked =
        scene.view.baseline.as_ref().is_some_and(|baseline| baseline.range.is_none());
    let link = ui.checkbox(&mut is_linked, "Same range");
    if link.on_hover_text("Turn this off to give each side a range of its own").changed() {
        scene.change(ViewChange::LinkRanges(is_linked));
    }
}

fn show_runs(ui: &mut Ui, scene: &mut Scene, side: Side) {
    let runs = scene.view.runs_of(side);
    let Some(first) = runs.first() else { return };
    let more = if runs.len() > 1 { format!("{} runs: ", runs.len()) } else { String::new() };
    let button = widgets::dropdown_button(format!("{more}{}", scene.name_of(first))).truncate();
    let (button, _) = egui::containers::menu::MenuButton::from_button(button).ui(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for (index, run) in runs.iter().enumerate() {
            ui.horizontal(|ui| {
                let name = scene.name_of(run);
                if Icon::Close.button(ui, &format!("Remove the run {name}")).clicked() {
                    scene.change(ViewChange::RemoveRun(side, index));
                }
                ui.label(name).on_hover_text(printable(&run.path.to_string_lossy()));
                ui.label(RichText::new(printable(&run.headline)).small().weak());
            });
        }
        ui.separator();
        let add = ui
            .button("Add runs…")
            .on_hover_text("Several runs a side show how much they vary by themselves");
        scene.commands.extend(add.clicked().then_some(Command::ChooseRuns(side)));
    });
    button.on_hover_text(printable(&first.headline));
}
