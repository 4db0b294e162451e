//! What can be done with the highlighted frame.

use egui::Ui;

use crate::analysis::Source;
use crate::analysis::flame::{Details, Label, Step, StepKind};
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::document::{Scene, View};
use crate::query::{Condition, Dimension, Filter, FramePattern, Operator, Subject, ThreadPattern};

pub fn perform(action: Action, scene: &mut Scene) {
    let (path, label) = (scene.highlight, scene.highlight.last());
    match action {
        Action::Invert => reshape(scene, |view| view.shape.invert()),
        Action::ZoomToFrame => scene.change(|view| view.zoom = path.to_vec()),
        Action::ResetZoom if scene.view.zoom.is_empty() => {
            scene.commands.push(Command::Highlight(Vec::new()))
        }
        Action::ResetZoom => scene.change(|view| view.zoom.clear()),
        Action::Keep | Action::Exclude => {
            if let Some(filter) =
                label.and_then(|label| filter(label, action == Action::Exclude, &scene.view.source))
            {
                scene.change(|view| view.selection.add(filter));
            }
        }
        Action::Step(kind) => {
            let Some(method) = label.and_then(Label::method) else { return };
            let step = Step { kind, method: method.clone() };
            if scene.view.shape.steps.last() != Some(&step) {
                reshape(scene, |view| view.shape.steps.push(step));
            }
            // The frame is now at the root, where its details still apply.
            let shape = &scene.view.shape;
            let is_root =
                kind == StepKind::Callers || (kind == StepKind::Focus && !shape.shows_callers());
            if is_root && !shape.by_thread {
                scene.commands.push(Command::Highlight(Vec::from_iter(label.cloned())));
            }
        }
        _ => {}
    }
}

/// For a change after which the path that was zoomed to means nothing.
pub fn reshape(scene: &mut Scene, change: impl FnOnce(&mut View)) {
    scene.change(|view| {
        change(view);
        view.zoom.clear();
    });
}

pub fn copy(action: Action, details: Option<&Details>, scene: &mut Scene) {
    let text =
        details.filter(|details| details.label != Label::All).and_then(|details| match action {
            Action::CopyStack => Some(details.trace.clone()).filter(|trace| !trace.is_empty()),
            Action::CopyMethodFilter => details.method_filter.clone(),
            _ => Some(details.label.name().to_owned()),
        });
    let text = text.map(|text| crate::export::text::printable_lines(&text).into_owned());
    scene
        .commands
        .push(text.map_or(Command::Tell("Click a method first.".to_owned()), Command::Copy));
}

/// A menu's items for these actions, enabled where they fit the highlighted frame.
pub fn menu_items(ui: &mut Ui, scene: &mut Scene, actions: &[Action]) {
    for &action in actions {
        action.menu_item(ui, is_possible(action, scene), scene.commands);
    }
}

pub fn is_possible(action: Action, scene: &Scene) -> bool {
    scene.highlight.last().is_some_and(|label| match action {
        Action::Keep | Action::Exclude => {
            filter(label, action == Action::Exclude, &scene.view.source).is_some()
        }
        Action::Step(_) | Action::CopyStack => label.method().is_some(),
        Action::CopyMethodFilter => label.method().is_some_and(|method| method.is_java()),
        _ => true,
    })
}

fn filter(label: &Label, is_excluded: bool, source: &Source) -> Option<Filter> {
    match label {
        Label::Method { method, .. } => {
            Some(Filter::Frame { pattern: FramePattern::Method(method.name.clone()), is_excluded })
        }
        Label::Thread(name) if !is_excluded => {
            Some(Filter::Thread(ThreadPattern::Name(name.to_string())))
        }
        Label::Class(name) => {
            let is_lock = matches!(source, Source::Lock | Source::Latency)
                || ["Monitor", "Park"].iter().any(|part| source.name().contains(part));
            let subject =
                Subject::Dimension(if is_lock { Dimension::Lock } else { Dimension::Class });
            let operator = if is_excluded { Operator::NotEqual } else { Operator::Equal };
            Some(Filter::Field(Condition { subject, operator, value: name.to_string() }))
        }
        _ => None,
    }
}
