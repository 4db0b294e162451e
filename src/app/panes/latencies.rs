//! The Latencies pane.

use std::cmp::Reverse;

use egui::{Button, Panel, ScrollArea, Ui};
use itertools::Itertools;

use super::dumps::DumpsView;
use super::lanes::LanesView;
use super::sheet::TableView;
use crate::analysis::threads;
use crate::analysis::threads::{budget, latencies};
use crate::app::timeline::Gestures;
use crate::app::{Scene, ViewChange, theme, widgets};
use crate::export::text::printable;
use crate::model::{Source, event, units};
use crate::query::belongs_to_threads;
use crate::store::simple_name;

#[derive(Default)]
pub struct LatenciesPane {
    lanes: LanesView,
    dumps: DumpsView,
}

/// Thread dumps have none.
pub fn source(scene: &Scene) -> Option<Source> {
    Some(match budget::subject(&scene.view.selection).map(|it| &it.event_types[..]) {
        _ if scene.view.shows(&[
            &threads::THREAD_DUMPS,
            &threads::STUCK_THREADS,
            &threads::DEADLOCKS,
        ]) =>
        {
            return None;
        }
        _ if scene.view.shows(&[&threads::IDLE_WAITS]) => latencies::IDLE,
        _ if scene.view.shows(&[&threads::LATENCIES_BY_TYPE]) => Source::Latency,
        Some([name]) if scene.view.shows(&[&threads::SLOWEST_EVENTS]) => {
            Source::Timed(name.clone())
        }
        _ if scene.view.shows(&[&threads::WAITS_BY_SITE]) => Source::Waiting,
        _ => latencies::BUSY,
    })
}

impl LatenciesPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        sheet: &mut TableView,
        gestures: &mut Gestures,
    ) {
        if source(scene).is_none() {
            return self.dumps.show(ui, scene, sheet);
        }
        let colour = theme::palette(ui).blue;
        sheet.show_sides(ui, scene, colour, Some(&mut self.lanes), |_, _| {});
        super::chart_panel(ui, Panel::top("lanes"), 0.46, |ui| {
            let selection = scene.selection();
            self.lanes.show(
                ui,
                scene,
                gestures,
                "Threads",
                (&selection, Source::Activity),
                !sheet.is_loading(),
            );
        });
        sheet.show_table(ui, scene, colour, explain_menu);
    }
}

/// Chooses the events whose time is to be explained.
fn explain_menu(ui: &mut Ui, scene: &mut Scene) {
    let subject = budget::subject(&scene.view.selection);
    let title = subject
        .and_then(|it| it.event_types.iter().exactly_one().ok())
        .map_or("Explain".to_owned(), |it| format!("Explain {}", printable(simple_name(it))));
    widgets::dropdown(ui, &title, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let types = scene
            .recording()
            .event_types()
            .filter(|ty| ty.count > 0 && ty.has_duration() && belongs_to_threads(ty));
        // The program's own events, such as requests, come first.
        let types = types.sorted_by_key(|ty| {
            (ty.name.starts_with("jdk.") && &*ty.name != event::METHOD_TRACE, Reverse(ty.count))
        });
        ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            for ty in [None].into_iter().chain(types.map(Some)) {
                let name =
                    ty.map_or("The selected threads and range".into(), |ty| printable(&ty.name));
                let count = ty.map(|ty| units::count(ty.count as i64)).unwrap_or_default();
                if ui.add(Button::new(name).shortcut_text(count)).clicked() {
                    scene.change(ViewChange::ExplainType(ty.map(|ty| ty.name.to_string())));
                }
            }
        });
    })
    .on_hover_text("Where the time of requests, calls or threads went");
}
