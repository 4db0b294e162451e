//! The panel that describes the highlighted frame.

use egui::{RichText, ScrollArea, Sense, Ui};

use super::actions;
use super::colours::Colours;
use crate::analysis::flame::{Details, Graph, Label, StepKind};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::document::Scene;
use crate::app::{theme, widgets};
use crate::export::text::printable;
use crate::query::{Filter, ThreadPattern, units};
use crate::store::simple_name;

const MAX_ROWS: usize = 8;

/// A heading, and what goes under it.
pub fn titles(label: &Label, graph: &Graph) -> (String, String) {
    let (title, subtitle) = match label {
        Label::Method { method, line } => {
            let class = if method.is_java() { method.class() } else { "Not Java code" };
            let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
            return (
                format!("{}{}", method.bare_name(), method.signature()),
                format!("{class}{line}"),
            );
        }
        Label::All => ("All", graph.source.title()),
        Label::Thread(name) => (&**name, "Thread"),
        Label::Class(name) => (simple_name(name), &**name),
        Label::Truncated => ("Truncated stacks", "Their outer frames were not recorded"),
        Label::NoStack => ("No stack", "These events were recorded without one"),
    };
    (title.to_owned(), subtitle.to_owned())
}

/// A weight, and its share of the selection.
pub fn figure(weight: i64, graph: &Graph) -> String {
    format!(
        "{} · {}",
        graph.source.describe(weight),
        units::percent(units::share(weight, graph.selected()))
    )
}

pub fn show(
    ui: &mut Ui,
    scene: &mut Scene,
    graph: &Graph,
    details: Option<&Details>,
    colours: &Colours,
) {
    let Some(details) = details else { return };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.set_max_width(ui.available_width() - 10.0);
        let (title, subtitle) = titles(&details.label, graph);
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.add(egui::Label::new(RichText::new(printable(&title)).heading()).wrap());
        ui.add(egui::Label::new(RichText::new(printable(&subtitle)).small().weak()).wrap());
        ui.add_space(8.0);
        show_figures(ui, graph, details);
        ui.add_space(8.0);
        if details.label != Label::All {
            show_buttons(ui, scene);
        } else if details.total > 0 {
            ui.weak("Click a frame for its details, double-click to zoom, right-click for more.");
        }
        show_lists(ui, scene, graph, details, colours);
    });
}

fn show_figures(ui: &mut Ui, graph: &Graph, details: &Details) {
    widgets::figure_row(ui, "Total", &figure(details.total, graph))
        .on_hover_text("All stacks that pass through this box");
    if details.label == Label::All {
        return;
    }
    widgets::figure_row(ui, "Self", &figure(details.own, graph))
        .on_hover_text("Those in which it is the innermost frame");
    if details.everywhere != details.total {
        widgets::figure_row(ui, "In all places", &figure(details.everywhere, graph))
            .on_hover_text("All stacks that have it, wherever in the graph");
    }
}

fn show_buttons(ui: &mut Ui, scene: &mut Scene) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        ui.spacing_mut().item_spacing.x = 4.0;
        let quick = [
            (Action::Keep, "Filter"),
            (Action::Step(StepKind::Focus), "Focus"),
            (Action::Step(StepKind::Callers), "Callers"),
        ];
        for (action, label) in quick {
            if actions::is_possible(action, scene) {
                action.button(ui, label, scene.commands);
            }
        }
        widgets::dropdown(ui, "More", |ui| {
            actions::menu_items(
                ui,
                scene,
                &[&[Action::ZoomToFrame, Action::Exclude], &Action::STEPS[2..]].concat(),
            );
        });
        widgets::dropdown(ui, "Copy", |ui| actions::menu_items(ui, scene, Action::COPIES));
    });
}

fn show_lists(ui: &mut Ui, scene: &mut Scene, graph: &Graph, details: &Details, colours: &Colours) {
    let palette = theme::palette(ui);
    let bar = |ui: &mut Ui, name: &str, weight, colour, sense| {
        let share = units::share(weight, details.total);
        let row = widgets::bar_row(ui, name, share, &units::percent(share), colour, sense);
        row.on_hover_text(format!("{}\n{}", printable(name), graph.source.describe(weight)))
    };
    let title = match (&details.label, graph.shape.shows_callers()) {
        (Label::All, _) if graph.shape.by_thread => None,
        (Label::All | Label::Thread(_), true) => Some("Innermost frames"),
        (Label::All | Label::Thread(_) | Label::Truncated, false) => Some("Outermost frames"),
        (_, true) => Some("Callers"),
        (_, false) => Some("Callees"),
    };
    if let Some(title) = title {
        list(ui, title, &details.children, |ui, (label, weight)| {
            if bar(ui, &label.short_names()[0], *weight, colours.of(label, None), Sense::click())
                .clicked()
            {
                scene.commands.push(Command::Highlight(
                    [scene.highlight, std::slice::from_ref(label)].concat(),
                ));
            }
        });
    }
    list(ui, "Lines", &details.lines, |ui, &(line, weight)| {
        bar(ui, &format!("Line {line}"), weight, palette.neutral, Sense::hover());
    });
    list(ui, "Frame types", &details.kinds, |ui, &(kind, weight)| {
        bar(ui, colours.kind(kind).0, weight, palette.neutral, Sense::hover());
    });
    list(ui, "Threads", &details.threads, |ui, thread| {
        let row = bar(
            ui,
            &thread.name,
            thread.weight,
            palette.accent.lerp_to_gamma(palette.blue, 0.5),
            Sense::click(),
        );
        if row.on_hover_text("Click to filter to this thread").clicked() {
            let filter = Filter::Thread(ThreadPattern::Name(thread.name.to_string()));
            scene.change(|view| {
                view.selection.filters.retain(|known| !matches!(known, Filter::Thread(_)));
                view.selection.add(filter);
            });
        }
    });
}

fn list<T>(ui: &mut Ui, title: &str, items: &[T], mut show_item: impl FnMut(&mut Ui, &T)) {
    if items.is_empty() {
        return;
    }
    widgets::section(ui, title, 12.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        items.iter().take(MAX_ROWS).for_each(|item| show_item(ui, item));
    });
    if items.len() > MAX_ROWS {
        ui.label(
            RichText::new(format!("and {} more", units::count((items.len() - MAX_ROWS) as i64)))
                .small()
                .weak(),
        );
    }
}
