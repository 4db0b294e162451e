//! The panel beside a table: the stacks, threads and durations behind the highlighted row.

use egui::{Color32, Sense, Ui};

use super::Pane;
use super::sheet::SheetView;
use crate::analysis::profile::{self, Profile};
use crate::analysis::{Source, Topic};
use crate::app::action::Action;
use crate::app::scene::Scene;
use crate::app::{theme, widgets};
use crate::export::text::printable;
use crate::query::{Cell, Clock, Filter, FramePattern, Heading, Nature};
use crate::store::simple_name;

pub fn show(
    ui: &mut Ui,
    scene: &mut Scene,
    sheet: &SheetView,
    colour: Color32,
    extra: impl FnOnce(&mut Ui, &mut Scene),
) {
    let Some(outline) = sheet.outline().filter(|outline| outline.sheet.absence.is_none()) else {
        return;
    };
    match sheet.row() {
        Some(row) => {
            let (title, subtitle) = titles(row.cells(), &outline.sheet.table.headings, scene.clock);
            widgets::titles(ui, &title, &subtitle);
            // The columns of timed calls come last, and most of the baseline's are hidden.
            let (table, is_comparing) = (&outline.sheet.table, scene.is_comparing());
            let timed =
                &table.headings[table.column("invocations").unwrap_or(table.headings.len())..];
            widgets::figures(ui, &table.headings, row.cells(), scene.clock, |heading, cell| {
                !heading.is_key
                    && (is_comparing || (timed.contains(heading) && *cell != Cell::Null))
            });
            ui.add_space(2.0);
            show_buttons(ui, scene, sheet);
            show_paths(ui, &table.headings, row.cells(), scene.clock);
        }
        None => widgets::titles(ui, "All", "Click a row for its details, or right-click for more"),
    }
    extra(ui, scene);
    if let Some((topic, profile)) = sheet.topic().zip(sheet.profile()) {
        show_profile(ui, scene, topic, profile, colour);
    }
}

/// The row's first name, and all its others.
fn titles(cells: &[Cell], headings: &[Heading], clock: &Clock) -> (String, String) {
    let mut names = Vec::new();
    for (cell, heading) in
        cells.iter().zip(headings).filter(|it| !matches!(it.1.nature, Nature::Baseline { .. }))
    {
        match cell {
            Cell::Method(it) if names.is_empty() => names
                .extend([format!("{}{}", it.bare_name(), it.signature()), it.class().to_owned()]),
            Cell::Method(method) => names.push(method.short_name().to_owned()),
            Cell::Text(name) if matches!(&*heading.key, "class" | "lock") => {
                names.push(simple_name(name).to_owned())
            }
            Cell::Text(name) => names.push(name.to_string()),
            Cell::Integer(_) if heading.is_key => {
                names.push(format!("{} {}", heading.title, heading.display(cell, clock)))
            }
            _ => {}
        }
    }
    (names.first().cloned().unwrap_or_default(), names.get(1..).unwrap_or_default().join(" · "))
}

fn show_buttons(ui: &mut Ui, scene: &mut Scene, sheet: &SheetView) {
    ui.horizontal_wrapped(|ui| {
        sheet.subject().inspect(|subject| subject.show_buttons(ui, scene));
        for (action, label) in
            [(Action::TimeMethod, "Time it…"), (Action::OpenInEditor, "Open in editor")]
        {
            sheet.is_possible(action).then(|| action.button(ui, label, scene.commands));
        }
        if let Some(topic @ Topic { source: Source::Waits { is_idle, .. }, .. }) = sheet.topic()
            && let Some(FramePattern::Site(site)) = topic.pattern()
            && ui.button(if *is_idle { "Count as waiting" } else { "Count as idle" }).clicked()
        {
            let verdict = Filter::Idle { site: site.name.clone(), is_idle: !is_idle };
            scene.change(|view| view.selection = view.selection.narrowed(&[verdict]));
        }
    });
}

fn show_profile(ui: &mut Ui, scene: &mut Scene, topic: &Topic, profile: &Profile, colour: Color32) {
    let palette = theme::palette(ui);
    let bar = |ui: &mut Ui, name: &str, weight, colour| {
        widgets::share_row(
            ui,
            name,
            (weight, profile.total, &topic.source),
            colour,
            Sense::hover(),
        );
    };
    if let Some(histogram) = profile.histogram.as_ref().filter(|it| it.has_several()) {
        widgets::section(ui, "Durations", 12.0);
        if let Some(bars) = widgets::histogram(ui, histogram, colour) {
            scene.change(|view| view.selection = view.selection.narrowed(&histogram.filters(bars)));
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
    super::show_threads(ui, scene, &profile.threads, &topic.source, profile.total);
    widgets::list(ui, "Heaviest stacks", &profile.stacks, |ui, (lines, weight)| {
        let name = profile::own_frame(lines);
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
fn show_paths(ui: &mut Ui, headings: &[Heading], cells: &[Cell], clock: &Clock) {
    let paths = headings
        .iter()
        .zip(cells)
        .filter(|(heading, _)| heading.key == "path" && heading.is_shown_at_first());
    for (heading, cell) in paths {
        let Cell::List(steps) = cell else { continue };
        widgets::section(ui, &heading.title, 12.0);
        for step in steps {
            ui.label(egui::RichText::new(printable(&heading.display(step, clock))).small());
        }
    }
}
