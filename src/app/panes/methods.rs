//! The Methods pane.

use egui::Ui;

use super::sheet::SheetView;
use crate::analysis::methods::Grain;
use crate::analysis::views::Options;
use crate::analysis::{Source, timing};
use crate::app::scene::Scene;
use crate::app::{theme, widgets};

const GRAINS: [(Grain, &str); 4] = [
    (Grain::Method, "By method"),
    (Grain::Line, "By line"),
    (Grain::Class, "By class"),
    (Grain::Package, "By package"),
];

#[derive(Default)]
pub struct MethodsPane {
    grain: Grain,
}

pub fn source(scene: &Scene) -> Source {
    match scene.view.table() {
        "method-calls" | "slowest-calls" => Source::Timed(timing::TRACE.to_owned()),
        _ => scene.view.source.clone(),
    }
}

impl MethodsPane {
    pub fn options(&self, scene: &Scene) -> Options {
        let keeps_hidden_frames = scene.view.shape.keeps_hidden_frames;
        Options {
            source: Some(scene.view.source.clone()),
            grain: self.grain,
            keeps_hidden_frames,
            ..Options::default()
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, sheet: &mut SheetView) {
        let colour = theme::palette(ui).orange;
        sheet.show_sides(ui, scene, colour, None, |_, _| {});
        sheet.show_table(ui, scene, colour, |ui, scene| {
            if matches!(scene.view.table(), "hot-methods" | "call-tree") {
                super::flame::source_menu(ui, scene);
            }
            if scene.view.table() == "hot-methods" {
                widgets::dropdown(ui, GRAINS[self.grain as usize].1, |ui| {
                    for (grain, title) in GRAINS {
                        ui.selectable_value(&mut self.grain, grain, title);
                    }
                });
            }
        });
    }
}
