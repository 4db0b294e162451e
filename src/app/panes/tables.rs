//! The panes that are a choice of tables, some under a chart: Memory, I/O, Exceptions and JVM.

use egui::Ui;
use itertools::Itertools;

use super::SidebarEntry;
use super::chart::ChartView;
use super::sheet::TableView;
use crate::analysis::timeline::Plotted;
use crate::analysis::timeline::series::Gauge;
use crate::analysis::{exceptions, io, memory, table};
use crate::app::timeline::Gestures;
use crate::app::{Action, Pane, Scene, ViewChange, theme};
use crate::catalog;
use crate::jvm::secrets;
use crate::model::Source;

pub fn source(scene: &Scene) -> Option<Source> {
    match scene.view.pane {
        _ if scene.view.shows(&[
            &memory::ALLOCATION_BY_CLASS,
            &memory::ALLOCATION_BY_SITE,
            &memory::ALLOCATION_BY_THREAD,
            &memory::TLABS,
        ]) =>
        {
            Some(Source::Allocation)
        }
        _ if scene.view.shows(&[&io::NETWORK_UTILIZATION, &exceptions::EXCEPTION_COUNT]) => None,
        Pane::Io => Some(Source::Io),
        Pane::Exceptions => Some(Source::Exceptions),
        _ => None,
    }
}

pub fn show(
    ui: &mut Ui,
    scene: &mut Scene,
    sheet: &mut TableView,
    (chart, gestures): (&mut ChartView, &mut Gestures),
) {
    let (palette, pane) = (theme::palette(ui), scene.view.pane);
    let colour = match pane {
        Pane::Memory => palette.green,
        Pane::Exceptions => palette.red,
        _ => palette.blue,
    };
    sheet.show_sides(ui, scene, colour, None, |_, _| {});
    if pane.has_side_list() {
        super::side_list(ui, "tables", |ui| list_tables(ui, scene));
    }
    let has_rows = sheet.tree_table().is_some_and(|tree_table| tree_table.sheet.absence.is_none());
    let part = sheet.row().and_then(|row| row.link().event_set.clone());
    let rate = source(scene).filter(|_| has_rows).map(|source| Plotted::Rate(source, part));
    let gauge = Gauge::beside(scene.view.table()).filter(|it| it.is_recorded(scene.recording()));
    if let Some(plotted) = gauge.map(Plotted::Gauge).or(rate) {
        chart.show(ui, scene, gestures, plotted);
    }
    sheet.show_table(ui, scene, colour, |ui, scene| {
        let Ok(table) = catalog::find(scene.view.table()) else { return };
        if pane.has_side_list() {
            ui.label(egui::RichText::new(table.title).font(theme::bold(15.0)))
                .on_hover_text(table.description);
            ui.add_space(8.0);
        }
        secrets_button(ui, scene, &table.expected_types());
    });
}

/// The button appears only if events of these types can hold secrets.
pub fn secrets_button(ui: &mut Ui, scene: &mut Scene, types: &[impl AsRef<str>]) {
    if types.iter().any(|name| secrets::may_be_in(&scene.recording().event_type(name.as_ref()))) {
        let button = egui::Button::new("Reveal secrets").selected(scene.view.reveals_secrets);
        let button =
            ui.add(button).on_hover_text("Values that look like passwords or keys are masked");
        Action::RevealSecrets.send_if_clicked(button, scene.commands);
    }
}

fn list_tables(ui: &mut Ui, scene: &mut Scene) {
    let pane = scene.view.pane;
    for (section, tables) in &pane.tables().chunk_by(|table| table.section()) {
        super::side_column(ui, section);
        tables.for_each(|table| list_table(ui, scene, table));
    }
}

pub fn list_table(ui: &mut Ui, scene: &mut Scene, table: &'static table::TableDef) {
    let types = table.expected_types();
    let row = SidebarEntry {
        label: table.title,
        is_chosen: table.name == scene.view.table(),
        is_empty: !types.is_empty() && types.iter().all(|name| scene.recording().count(name) == 0),
        ..SidebarEntry::default()
    };
    if row.show(ui).on_hover_text(table.description).clicked() {
        scene.change(ViewChange::ShowTable(table));
    }
}
