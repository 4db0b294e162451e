//! The panes, each of which answers one kind of question under the shared selection.

mod changes;
mod chart;
mod dumps;
mod events;
pub mod flame;
mod gc;
mod lanes;
mod latencies;
mod layout;
mod locks;
mod methods;
mod overview;
mod pane;
mod row_details;
mod sheet;
mod subject;
mod tables;
mod time_chart;

use std::sync::Arc;

use egui::Ui;

pub use self::events::show_types;
use self::layout::*;
pub use self::pane::{Pane, reveal, show_tabs};
use super::scene::Scene;
use super::timeline::Gestures;
use super::view::View;
use crate::analysis::overview::Lead;
use crate::analysis::views::Options;
use crate::analysis::{Source, Topic};
use crate::store::Method;

/// What a pane is about just now, for the timeline to show.
pub struct Focus {
    pub source: Source,
    /// That of the highlighted row.
    pub topic: Option<Topic>,
    /// The pane's own first result goes ahead of work for the timeline.
    pub is_loading: bool,
}

#[derive(Default)]
pub struct Panes {
    changes: changes::ChangesPane,
    overview: overview::OverviewPane,
    flame: flame::FlamePane,
    /// One for each pane; those without a table leave theirs unused.
    sheets: [sheet::SheetView; Pane::ALL.len()],
    methods: methods::MethodsPane,
    gc: gc::GcPane,
    locks: locks::LocksPane,
    latencies: latencies::LatenciesPane,
    events: events::EventsPane,
    chart: chart::ChartView,
}

impl Panes {
    pub fn is_fresh(&self, view: &View) -> bool {
        match view.pane {
            Pane::Changes => self.changes.is_fresh(),
            Pane::Overview => self.overview.is_fresh(),
            Pane::Flame => self.flame.is_fresh(),
            Pane::Events if view.table() == events::LIST => self.events.is_fresh(),
            pane => self.sheets[pane as usize].is_fresh(),
        }
    }

    /// Whether a newer snapshot may come, without starving any part of the pane.
    pub fn has_caught_up(&self, view: &View) -> bool {
        self.is_fresh(view) && (view.pane != Pane::Overview || self.overview.is_complete())
    }

    /// Those of the chosen rows.
    pub fn chosen_methods(&self, pane: Pane) -> Vec<Arc<Method>> {
        self.sheets[pane as usize].chosen_methods()
    }

    pub fn start_jobs(&mut self, ui: &Ui, scene: &Scene) -> Focus {
        let plain =
            |is_loading| Focus { source: scene.view.source.clone(), topic: None, is_loading };
        let mut options = Options::default();
        if scene.view.pane != Pane::Overview {
            self.overview.rest();
        }
        if scene.view.pane != Pane::Changes {
            self.changes.rest();
        }
        let source = match scene.view.pane {
            Pane::Overview => {
                self.overview.start_jobs(scene);
                // It reads far more than the timeline does, which should not wait for it.
                return plain(false);
            }
            Pane::Changes => {
                self.changes.start_jobs(scene);
                return plain(self.changes.is_loading());
            }
            Pane::Flame => {
                self.flame.start_jobs(ui, scene);
                return plain(self.flame.is_loading());
            }
            Pane::Events if scene.view.table() == events::LIST => {
                return self.events.start_jobs(scene);
            }
            Pane::Events => {
                options.breakdown = events::breakdown(scene);
                events::source(scene)
            }
            Pane::Methods => {
                options = self.methods.options(scene);
                Some(methods::source(scene))
            }
            Pane::Gc => Some(crate::analysis::gc::pause_source(scene.recording())),
            Pane::Locks => Some(locks::source(scene)),
            Pane::Latencies => latencies::source(scene),
            Pane::Memory | Pane::Io | Pane::Exceptions | Pane::Jvm => tables::source(scene),
        };
        self.sheets[scene.view.pane as usize].start_jobs(scene, source, options)
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, gestures: &mut Gestures) {
        self.overview.copy_report(scene);
        let (sheet, chart) = (&mut self.sheets[scene.view.pane as usize], &mut self.chart);
        match scene.view.pane {
            Pane::Changes => self.changes.show(ui, scene),
            Pane::Overview => {
                self.overview.show(ui, scene).into_iter().for_each(|lead| self.follow(lead, scene))
            }
            Pane::Flame => self.flame.show(ui, scene),
            Pane::Methods => self.methods.show(ui, scene, sheet),
            Pane::Gc => self.gc.show(ui, scene, sheet, gestures),
            Pane::Locks => self.locks.show(ui, scene, sheet, gestures),
            Pane::Latencies => self.latencies.show(ui, scene, sheet, gestures),
            Pane::Events => self.events.show(ui, scene, sheet, (chart, gestures)),
            Pane::Memory | Pane::Io | Pane::Exceptions | Pane::Jvm => {
                tables::show(ui, scene, sheet, (chart, gestures))
            }
        }
    }

    fn follow(&mut self, lead: Lead, scene: &mut Scene) {
        scene.change(|view| {
            view.selection = view.selection.narrowed(&lead.filters);
            view.selection.range = lead.range.unwrap_or(view.selection.range);
            let source = lead.source.unwrap_or(view.source.clone());
            match lead.view {
                Some(name) => {
                    view.show_view(name);
                    if view.pane == Pane::Methods {
                        (view.source, self.methods) = (source, Default::default());
                    }
                    self.sheets[view.pane as usize].wanted_row = lead.row;
                }
                None => view.show_flame_graph(source, Vec::new()),
            }
        });
    }
}
