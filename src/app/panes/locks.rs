//! The Locks pane.

use egui::{Panel, RichText, Sense, Ui};

use super::lanes::LanesView;
use super::sheet::TableView;
use crate::analysis::locks::holders;
use crate::analysis::locks::holders::Holders;
use crate::analysis::table::stacks;
use crate::analysis::threads::dumps::{Stuck, StuckKind};
use crate::analysis::threads::{dumps, latencies};
use crate::analysis::{locks, threads};
use crate::app::timeline::Gestures;
use crate::app::{Job, Scene, ViewChange, theme, widgets};
use crate::model::{Activity, Source, units};

const HOLDINGS_SHOWN: usize = 4;

#[derive(Default)]
pub struct LocksPane {
    holders: Job<(), Holders>,
    lanes: LanesView,
    still_blocked: Job<(), Vec<Stuck>>,
}

pub fn source(scene: &Scene) -> Source {
    if scene.view.shows(&[&threads::IDLE_WAITS]) { latencies::IDLE } else { Source::Lock }
}

impl LocksPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        sheet: &mut TableView,
        gestures: &mut Gestures,
    ) {
        let (colour, source) = (theme::palette(ui).red, source(scene));
        let selection = scene
            .view
            .selection
            .narrowed(sheet.event_set().map_or(&[], |event_set| &event_set.filters));
        let is_ready = sheet.is_ready_for_more(scene);
        if is_ready && source == Source::Lock {
            self.holders.want(scene, scene.request(()).within(selection.clone()), |query, ()| {
                holders::infer(query)
            });
        }
        if is_ready {
            self.still_blocked
                .want(scene, scene.request(()), |query, ()| dumps::still_blocked(query));
        }
        point_to_dumps(ui, scene, self.still_blocked.value().map_or(&[], Vec::as_slice));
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
        // In a low window, the lanes would leave the table no rows.
        if source == Source::Lock
            && ui.available_height() >= 260.0
            && sheet.tree_table().is_some_and(|tree_table| tree_table.sheet.absence.is_none())
        {
            super::chart_panel(ui, Panel::bottom("convoy"), 0.52, |ui| {
                self.lanes.show(ui, scene, gestures, title, (&selection, source), sheet.is_fresh());
            });
        }
        sheet.show_table(ui, scene, colour, |ui, scene| {
            let is_shown = scene.view.shows(&[&threads::IDLE_WAITS]);
            if ui.add(egui::Button::new("Show idle waits").selected(is_shown)).clicked() {
                scene.change(ViewChange::ChooseTable(if is_shown {
                    &locks::LOCKS
                } else {
                    &threads::IDLE_WAITS
                }));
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
            let site = of_lock.or(stacks::own_frame(lines));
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

fn point_to_dumps(ui: &mut Ui, scene: &mut Scene, blocked: &[Stuck]) {
    let (Some(worst), palette) = (blocked.first(), theme::palette(ui)) else { return };
    let alike = blocked.iter().filter(|it| it.stuck_kind == worst.stuck_kind).count() as i64;
    let text = format!(
        "{} {} at the end. Only thread dumps show that.",
        units::counted(alike, "thread"),
        worst.stuck_kind.name()
    );
    Panel::top("still blocked").frame(theme::bar(palette.warning_fill, 4)).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.colored_label(palette.warning, text);
            if ui.button("Show the dumps").clicked() {
                let is_deadlock = worst.stuck_kind == StuckKind::Deadlocked;
                scene.change(ViewChange::ShowTable(if is_deadlock {
                    &threads::DEADLOCKS
                } else {
                    &threads::STUCK_THREADS
                }));
            }
        });
    });
}
