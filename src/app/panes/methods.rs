//! The Methods pane.

use egui::Ui;

use super::sheet::TableView;
use crate::analysis::cpu;
use crate::analysis::table::{Granularity, TableOptions};
use crate::app::{Scene, theme, widgets};
use crate::model::{Source, event};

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
    match scene.view.shows(&[&cpu::METHOD_CALLS, &cpu::SLOWEST_CALLS]) {
        true => Source::Timed(event::METHOD_TRACE.to_owned()),
        false => scene.view.source.clone(),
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
            if scene.view.shows(&[&cpu::HOT_METHODS, &cpu::CALL_TREE]) {
                super::flame::source_menu(ui, scene);
            }
            if scene.view.shows(&[&cpu::HOT_METHODS]) {
                widgets::dropdown(ui, GRAINS[self.granularity as usize].1, |ui| {
                    for (granularity, title) in GRAINS {
                        ui.selectable_value(&mut self.granularity, granularity, title);
                    }
                });
            }
        });
    }
}
