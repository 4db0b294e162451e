//! Shows whichever pane is chosen.

use std::sync::Arc;

use egui::Ui;

use super::{
    changes, chart, events, flame, gc, latencies, locks, methods, overview, sheet, tables,
};
use crate::analysis::diagnosis::Drilldown;
use crate::analysis::table::TableOptions;
use crate::app::timeline::Gestures;
use crate::app::{Focus, Pane, Scene, ViewChange, ViewState, pane};
use crate::store::Method;

#[derive(Default)]
pub struct Panes {
    changes: changes::ChangesPane,
    overview: overview::OverviewPane,
    flame: flame::FlamePane,
    /// One for each pane; those without a table leave theirs unused.
    sheets: [sheet::TableView; Pane::ALL.len()],
    methods: methods::MethodsPane,
    gc: gc::GcPane,
    locks: locks::LocksPane,
    latencies: latencies::LatenciesPane,
    events: events::EventsPane,
    chart: chart::ChartView,
}

impl Panes {
    pub fn is_fresh(&self, view: &ViewState) -> bool {
        match view.pane {
            Pane::Changes => self.changes.is_fresh(),
            Pane::Overview => self.overview.is_fresh(),
            Pane::Flame => self.flame.is_fresh(),
            Pane::Events if view.table() == pane::LIST => self.events.is_fresh(),
            pane => self.sheets[pane as usize].is_fresh(),
        }
    }

    /// Whether a newer snapshot may come, without starving any part of the pane.
    pub fn has_caught_up(&self, view: &ViewState) -> bool {
        self.is_fresh(view) && (view.pane != Pane::Overview || self.overview.is_complete())
    }

    /// Those of the chosen rows.
    pub fn chosen_methods(&self, pane: Pane) -> Vec<Arc<Method>> {
        self.sheets[pane as usize].chosen_methods()
    }

    pub fn start_jobs(&mut self, ui: &Ui, scene: &Scene) -> Focus {
        let plain =
            |is_loading| Focus { source: scene.view.source.clone(), event_set: None, is_loading };
        let mut options = TableOptions::default();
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
            Pane::Events if scene.view.table() == pane::LIST => {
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
            Pane::Overview => self
                .overview
                .show(ui, scene)
                .into_iter()
                .for_each(|drilldown| self.follow(drilldown, scene)),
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

    fn follow(&mut self, drilldown: Drilldown, scene: &mut Scene) {
        if let Some(pane) = drilldown.table.and_then(Pane::of) {
            self.sheets[pane as usize].wanted_row = drilldown.row.clone();
            if pane == Pane::Methods {
                self.methods = Default::default();
            }
        }
        scene.change(ViewChange::Follow(drilldown.into()));
    }
}
