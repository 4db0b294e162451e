//! The panel that describes the highlighted frame.

use egui::{Sense, Ui};

use super::actions;
use super::colours::Colours;
use super::picture::Described;
use crate::analysis::compare::DiffTree;
use crate::analysis::flame::{FrameDetails, Graph, Label, StepKind};
use crate::app::widgets::list;
use crate::app::{Action, Command, Scene, theme, widgets};
use crate::model::units;
use crate::query::Change;
use crate::store::simple_name;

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
        Label::Class(name) => (simple_name(name), if name.contains('.') { name } else { "Class" }),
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

pub fn show_change(ui: &mut Ui, name: &str, diff_tree: &DiffTree, change: &Change) {
    widgets::figure_row(
        ui,
        name,
        &change.values().map(|value| diff_tree.describe(value)).join(" → "),
    );
    widgets::change_rows(ui, change);
}

pub fn show(ui: &mut Ui, scene: &mut Scene, described: &Described, colours: &Colours) {
    let Described { graph, details, change, is_of_baseline } = described;
    let (title, subtitle) = titles(&details.label, graph);
    widgets::titles(ui, &title, &subtitle);
    match change {
        Some((diff_tree, frame)) => {
            show_change(ui, "Total", diff_tree, &frame.total);
            if details.label.method().is_some() && !graph.shape.shows_callers() {
                show_change(ui, "Self", diff_tree, &frame.own);
            }
            let [was, now] = frame.weights.map(|weight| graph.source.describe(weight));
            widgets::figure_row(ui, "As recorded", &format!("{was} → {now}"));
        }
        None => show_figures(ui, graph, details),
    }
    ui.add_space(8.0);
    if details.label != Label::All {
        show_buttons(ui, scene);
    } else if details.total > 0 {
        ui.weak("Click a frame for its details, double-click to zoom, right-click for more.");
    }
    show_children(ui, scene, described, colours);
    crate::app::panes::say_whose(ui, scene, *is_of_baseline);
    show_lists(ui, scene, graph, details, colours);
}

fn show_figures(ui: &mut Ui, graph: &Graph, details: &FrameDetails) {
    widgets::figure_row(ui, "Total", &figure(details.total, graph))
        .on_hover_text("All stacks that pass through this box");
    if details.label == Label::All {
        return;
    }
    if let Some(own) = graph.self_weight(&details.path, details.total, details.own) {
        widgets::figure_row(ui, "Self", &figure(own, graph))
            .on_hover_text("Those in which it is the innermost frame");
    }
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
                &[&[Action::ZoomToFrame, Action::Exclude], &Action::STEPS[2..], Action::METHOD]
                    .concat(),
            );
        });
        widgets::dropdown(ui, "Copy", |ui| actions::menu_items(ui, scene, Action::COPIES));
    });
}

fn show_children(
    ui: &mut Ui,
    scene: &mut Scene,
    Described { graph, details, change, .. }: &Described,
    colours: &Colours,
) {
    let title = match (&details.label, graph.shape.shows_callers()) {
        (Label::All, _) if graph.shape.by_thread && change.is_none() => return,
        (Label::All, _) if graph.shape.by_thread => "Pools",
        (Label::All | Label::Thread(_), true) => "Innermost frames",
        (Label::All | Label::Thread(_) | Label::Truncated, false) => "Outermost frames",
        (_, true) => "Callers",
        (_, false) => "Callees",
    };
    let mut follow = |row: egui::Response, label: &Label| {
        let path = || Command::Highlight([scene.highlight, std::slice::from_ref(label)].concat());
        scene.commands.extend(row.clicked().then(path));
    };
    let Some((_, frame)) = change else {
        return list(ui, title, &details.children, |ui, (label, weight)| {
            let part = (*weight, details.total, &graph.source);
            follow(
                widgets::share_row(
                    ui,
                    &label.short_names()[0],
                    part,
                    colours.of(label, None),
                    Sense::click(),
                ),
                label,
            );
        });
    };
    let width = |change: &Change| change.values().iter().sum::<f64>();
    list(ui, title, &frame.children, |ui, (label, change)| {
        let figure = change.brief_text();
        let (share, colour) =
            (width(change) / width(&frame.total), colours.of_change(Some(change)));
        follow(
            widgets::bar_row(ui, &label.short_names()[0], share, &figure, colour, Sense::click()),
            label,
        );
    });
}

fn show_lists(
    ui: &mut Ui,
    scene: &mut Scene,
    graph: &Graph,
    details: &FrameDetails,
    colours: &Colours,
) {
    let palette = theme::palette(ui);
    let bar = |ui: &mut Ui, name: &str, weight, colour, sense| {
        widgets::share_row(ui, name, (weight, details.total, &graph.source), colour, sense)
    };
    list(ui, "Lines", &details.lines, |ui, &(line, weight)| {
        bar(ui, &format!("Line {line}"), weight, palette.neutral, Sense::hover());
    });
    list(ui, "Frame types", &details.kinds, |ui, &(kind, weight)| {
        bar(ui, colours.kind(kind).0, weight, palette.neutral, Sense::hover());
    });
    crate::app::panes::show_threads(ui, scene, &details.threads, &graph.source, details.total);
}
