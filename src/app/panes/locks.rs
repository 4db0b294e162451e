//! The Locks pane.

use egui::{Panel, RichText, Sense, Ui};

use super::lanes::LanesView;
use super::sheet::SheetView;
use crate::analysis::holders::{self, Holders};
use crate::analysis::{Activity, Source, latencies, profile};
use crate::app::jobs::Job;
use crate::app::scene::Scene;
use crate::app::timeline::Gestures;
use crate::app::{theme, widgets};

pub const TABLES: &[(&str, &str)] = &[
    ("locks", "By lock"),
    ("contention-by-site", "By site"),
    ("contention-by-thread", "By thread"),
    ("lock-holders", "What holders did"),
    ("idle-waits", "Idle waits, set apart"),
];
const HOLDINGS_SHOWN: usize = 4;

#[derive(Default)]
pub struct LocksPane {
    holders: Job<(), Holders>,
    lanes: LanesView,
}

pub fn source(scene: &Scene) -> Source {
    if scene.view.table() == "idle-waits" { latencies::IDLE } else { Source::Lock }
}

impl LocksPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        sheet: &mut SheetView,
        gestures: &mut Gestures,
    ) {
        let (colour, source) = (theme::palette(ui).red, source(scene));
        let selection =
            scene.view.selection.narrowed(sheet.topic().map_or(&[], |topic| &topic.filters));
        let is_ready = sheet.is_ready_for_more(scene);
        if is_ready && source == Source::Lock {
            self.holders
                .want(scene.runner(), (selection.clone(), ()), |query, ()| holders::infer(query));
        }
        let title =
            if sheet.row().is_some() { "Threads on this lock" } else { "Threads on any lock" };
        sheet.show_sides(ui, scene, colour, Some(&mut self.lanes), |ui, scene| {
            if let Some(holders) = self.holders.value().filter(|_| source == Source::Lock) {
                ui.scope(|ui| {
                    ui.multiply_opacity(if self.holders.is_noticeably_stale() { 0.5 } else { 1.0 });
                    show_holders(ui, scene, holders);
                });
            }
        });
        if source == Source::Lock
            && sheet.outline().is_some_and(|outline| outline.sheet.absence.is_none())
        {
            super::chart_panel(ui, Panel::bottom("convoy"), 0.52, |ui| {
                self.lanes.show(ui, scene, gestures, title, (&selection, source), sheet.is_fresh());
            });
        }
        sheet.show_table(ui, scene, colour, |ui, scene| {
            let is_shown = scene.view.table() == "idle-waits";
            if ui.add(egui::Button::new("Show idle waits").selected(is_shown)).clicked() {
                scene.change(|view| {
                    view.show_table(view.pane, if is_shown { "locks" } else { "idle-waits" })
                });
            }
        });
    }
}

fn show_holders(ui: &mut Ui, scene: &mut Scene, Holders { holdings, notes }: &Holders) {
    let palette = theme::palette(ui);
    let total = holdings.iter().map(|holding| holding.blocked.total).sum();
    widgets::list(
        ui,
        "What the holder was doing",
        &holdings[..holdings.len().min(HOLDINGS_SHOWN)],
        |ui, holding| {
            let lines = &holding.stack;
            // A method of the lock's own class says more than the helper that it waits in.
            let of_lock = lines.iter().find(|(method, _)| holding.class == method.class().into());
            let site = of_lock.or(profile::own_frame(lines));
            let name = site.map_or(holding.activity.doing().to_owned(), |(it, _)| {
                format!("{} in {}", holding.activity.doing(), it.short_name())
            });
            let is_one_lock = holdings.iter().all(|it| it.class == holding.class);
            let lock = holding.class.clone().into_text().filter(|_| !is_one_lock && site.is_none());
            let name = lock.map_or(name.clone(), |lock| {
                format!("{name}: {}", crate::store::simple_name(&lock))
            });
            widgets::share_row(
                ui,
                &name,
                (holding.blocked.total, total, &Source::Lock),
                palette.activity(holding.activity),
                Sense::hover(),
            );
            if holdings.iter().find(|it| it.activity != Activity::Unaccounted) == Some(holding) {
                widgets::stack(ui, lines, scene.commands);
            }
        },
    );
    if total > 0 {
        ui.label(RichText::new(notes.join(" ")).small().weak());
    }
}
