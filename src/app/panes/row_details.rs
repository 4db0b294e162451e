//! The panel beside a table: the stacks, threads and durations behind the highlighted row.

use egui::{Color32, Sense, Ui};

use super::sheet::TableView;
use crate::analysis::profile::RowProfile;
use crate::analysis::table::{key, stacks};
use crate::app::{Action, Pane, Scene, ViewChange, theme, widgets};
use crate::export::text::printable;
use crate::model::Source;
use crate::query::{Cell, Clock, Column, ColumnKind, EventSet, Filter, FramePattern};
use crate::store::simple_name;

impl TableView {
    pub(super) fn show_row_details(
        &self,
        ui: &mut Ui,
        scene: &mut Scene,
        colour: Color32,
        extra: impl FnOnce(&mut Ui, &mut Scene),
    ) {
        show(ui, scene, self, colour, extra)
    }
}

fn show(
    ui: &mut Ui,
    scene: &mut Scene,
    sheet: &TableView,
    colour: Color32,
    extra: impl FnOnce(&mut Ui, &mut Scene),
) {
    let Some(tree_table) =
        sheet.tree_table().filter(|tree_table| tree_table.sheet.absence.is_none())
    else {
        return;
    };
    match sheet.row() {
        Some(row) => {
            let (title, subtitle) = titles(row.cells(), &tree_table.sheet.columns, scene.clock);
            widgets::titles(ui, &title, &subtitle);
            // The columns of timed calls come last, and most of the baseline's are hidden.
            let (table, is_comparing) = (&tree_table.sheet, scene.is_comparing());
            let timed =
                &table.columns[table.find(key::invocations).unwrap_or(table.columns.len())..];
            widgets::figures(ui, &table.columns, row.cells(), scene.clock, |column, cell| {
                !column.is_key && (is_comparing || (timed.contains(column) && *cell != Cell::Null))
            });
            ui.add_space(2.0);
            show_buttons(ui, scene, sheet);
            show_paths(ui, &table.columns, row.cells(), scene.clock);
        }
        None => widgets::titles(ui, "All", "Click a row for its details, or right-click for more"),
    }
    extra(ui, scene);
    if let Some((event_set, profile)) = sheet.event_set().zip(sheet.profile()) {
        show_profile(ui, scene, event_set, profile, colour);
    }
}

/// The row's first name, and all its others.
fn titles(cells: &[Cell], columns: &[Column], clock: &Clock) -> (String, String) {
    let mut names = Vec::new();
    for (cell, column) in
        cells.iter().zip(columns).filter(|it| !matches!(it.1.kind, ColumnKind::Baseline { .. }))
    {
        match cell {
            Cell::Method(it) if names.is_empty() => names
                .extend([format!("{}{}", it.bare_name(), it.signature()), it.class().to_owned()]),
            Cell::Method(method) => names.push(method.short_name().to_owned()),
            Cell::Text(name) if matches!(&*column.key, "class" | "lock") => {
                names.push(simple_name(name).to_owned())
            }
            Cell::Text(name) => names.push(name.to_string()),
            Cell::Integer(_) if column.is_key => {
                names.push(format!("{} {}", column.title, column.display(cell, clock)))
            }
            _ => {}
        }
    }
    (names.first().cloned().unwrap_or_default(), names.get(1..).unwrap_or_default().join(" · "))
}

fn show_buttons(ui: &mut Ui, scene: &mut Scene, sheet: &TableView) {
    ui.horizontal_wrapped(|ui| {
        sheet.subject().inspect(|subject| subject.show_buttons(ui, scene));
        for (action, label) in
            [(Action::TimeMethod, "Time it…"), (Action::OpenInEditor, "Open in editor")]
        {
            sheet.is_possible(action).then(|| action.button(ui, label, scene.commands));
        }
        if let Some(event_set) = sheet.event_set()
            && let (Source::Waits { is_idle, .. }, _) | (Source::Waiting, is_idle) =
                (&event_set.source, &false)
            && let Some(FramePattern::Site(site)) = event_set.pattern()
            && ui.button(if *is_idle { "Count as waiting" } else { "Count as idle" }).clicked()
        {
            let verdict = Filter::Idle { site: site.name.clone(), is_idle: !is_idle };
            scene.narrow(verdict);
        }
    });
}

fn show_profile(
    ui: &mut Ui,
    scene: &mut Scene,
    event_set: &EventSet,
    profile: &RowProfile,
    colour: Color32,
) {
    let palette = theme::palette(ui);
    let bar = |ui: &mut Ui, name: &str, weight, colour| {
        widgets::share_row(
            ui,
            name,
            (weight, profile.total, &event_set.source),
            colour,
            Sense::hover(),
        );
    };
    if let Some(histogram) = profile.histogram.as_ref().filter(|it| it.has_several()) {
        widgets::section(ui, "Durations", 12.0);
        if let Some(bars) = widgets::histogram(ui, histogram, colour) {
            scene.change(ViewChange::Narrow(histogram.filters(bars)));
        }
    }
    if scene.view.pane == Pane::Gc {
        return;
    }
    super::say_whose(ui, scene, profile.is_of_baseline);
    if scene.view.pane == Pane::Methods {
        for (title, methods) in [("Callers", &profile.callers), ("Callees", &profile.callees)] {
            widgets::list(ui, title, methods, |ui, (method, weight)| {
                bar(ui, method.short_name(), *weight, colour)
            });
        }
        widgets::list(ui, "Lines", &profile.lines, |ui, &(line, weight)| {
            bar(ui, &format!("Line {line}"), weight, palette.neutral)
        });
    }
    super::show_threads(ui, scene, &profile.threads, &event_set.source, profile.total);
    widgets::list(ui, "Heaviest stacks", &profile.stacks, |ui, (lines, weight)| {
        let name = stacks::own_frame(lines);
        bar(
            ui,
            name.map_or("No stack", |(method, _)| method.short_name()),
            *weight,
            palette.neutral,
        );
        widgets::stack(ui, lines, scene.commands);
    });
}

/// In the table, a path from a GC root is cut long before the field that matters.
fn show_paths(ui: &mut Ui, columns: &[Column], cells: &[Cell], clock: &Clock) {
    let paths = columns
        .iter()
        .zip(cells)
        .filter(|(column, _)| column.key == "path" && column.is_shown_at_first());
    for (column, cell) in paths {
        let Cell::List(steps) = cell else { continue };
        widgets::section(ui, &column.title, 12.0);
        for step in steps {
            ui.label(egui::RichText::new(printable(&column.display(step, clock))).small());
        }
    }
}
