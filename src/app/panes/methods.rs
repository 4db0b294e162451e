//! The Methods pane.

use egui::Ui;

use super::sheet::TableView;
use crate::analysis::table::{Granularity, TableOptions};
use crate::app::scene::Scene;
use crate::app::{theme, widgets};
use crate::jvm::event;
use crate::model::Source;

const GRAINS: [(Granularity, &str); 4] = [
    (Granularity::Method, "By method"),
    (Granularity::Line, "By line"),
    (Granularity::Class, "By class"),
    (Granularity::Package, "By package"),
];

#[derive(Default)]
pub struct MethodsPane {
    granularity: Granularity,
}

pub fn source(scene: &Scene) -> Source {
    match scene.view.table() {
        "method-calls" | "slowest-calls" => Source::Timed(event::METHOD_TRACE.to_owned()),
        _ => scene.view.source.clone(),
    }
}

impl MethodsPane {
    pub fn options(&self, scene: &Scene) -> TableOptions {
        let keeps_hidden_frames = scene.view.shape.keeps_hidden_frames;
        TableOptions {
            source: Some(scene.view.source.clone()),
            granularity: self.granularity,
            keeps_hidden_frames,
            ..TableOptions::default()
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, sheet: &mut TableView) {
        let colour = theme::palette(ui).orange;
        sheet.show_sides(ui, scene, colour, None, |_, _| {});
        sheet.show_table(ui, scene, colour, |ui, scene| {
            if matches!(scene.view.table(), "hot-methods" | "call-tree") {
                super::flame::source_menu(ui, scene);
            }
            if scene.view.table() == "hot-methods" {
                widgets::dropdown(ui, GRAINS[self.granularity as usize].1, |ui| {
                    for (granularity, title) in GRAINS {
                        ui.selectable_value(&mut self.granularity, granularity, title);
                    }
                });
            }
        });
    }
}
