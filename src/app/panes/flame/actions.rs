//! What can be done with the highlighted frame.

use egui::Ui;

use crate::analysis::flame::{FrameDetails, Label, Shape, Step, StepKind};
use crate::app::{Action, Command, Scene, ViewChange};
use crate::model::Source;
use crate::query::{Condition, Dimension, FieldRef, Filter, FramePattern, Operator, ThreadPattern};

pub fn perform(action: Action, scene: &mut Scene) {
    let (path, label) = (scene.highlight, scene.highlight.last());
    match action {
        Action::Invert => reshape(scene, Shape::invert),
        Action::ZoomToFrame => scene.change(ViewChange::Zoom(path.to_vec())),
        Action::ResetZoom if scene.view.zoom.is_empty() => {
            scene.commands.push(Command::Highlight(Vec::new()))
        }
        Action::ResetZoom => scene.change(ViewChange::Zoom(Vec::new())),
        Action::Keep | Action::Exclude => {
            if let Some(filter) =
                label.and_then(|label| filter(label, action == Action::Exclude, scene))
            {
                scene.change(ViewChange::AddFilter(filter));
            }
        }
        Action::Step(kind) => {
            let Some(method) = label.and_then(Label::method) else { return };
            let step = Step { kind, method: method.clone() };
            if scene.view.shape.steps.last() != Some(&step) {
                reshape(scene, |shape| shape.steps.push(step));
            }
            // The highlight moves to where the frame, or its caller, now is.
            let shape = &scene.view.shape;
            let outermost = path.iter().position(|it| it.method() == Some(method)).unwrap_or(0);
            let moved = match kind {
                StepKind::Callers if !shape.by_thread => &path[path.len() - 1..],
                _ if shape.shows_callers() => &[],
                StepKind::Focus if !shape.by_thread => &path[outermost..=outermost],
                StepKind::CollapseRecursion => &path[..=outermost],
                StepKind::Merge | StepKind::Hide => &path[..outermost],
                _ => &[],
            };
            scene.commands.push(Command::Highlight(moved.to_vec()));
        }
        _ => {}
    }
}

pub fn reshape(scene: &mut Scene, change: impl FnOnce(&mut Shape)) {
    let mut shape = scene.view.shape.clone();
    change(&mut shape);
    scene.change(ViewChange::Reshape(shape));
}

pub fn use_details(action: Action, details: Option<&FrameDetails>, scene: &mut Scene) {
    match (action, details.and_then(|it| Some((it.label.method()?.clone(), it.lines.first())))) {
        (Action::TimeMethod, Some((method, _))) => {
            scene.commands.push(Command::Measure(vec![method]))
        }
        (Action::OpenInEditor, Some((method, line))) => {
            scene.commands.push(Command::Edit(method, line.map(|it| it.0)))
        }
        _ => copy(action, details.filter(|_| Action::COPIES.contains(&action)), scene),
    }
}

fn copy(action: Action, details: Option<&FrameDetails>, scene: &mut Scene) {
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
        Action::Keep | Action::Exclude => filter(label, action == Action::Exclude, scene).is_some(),
        Action::Step(_) | Action::CopyStack => label.method().is_some(),
        Action::CopyMethodFilter | Action::TimeMethod | Action::OpenInEditor => {
            label.method().is_some_and(|method| method.is_java())
        }
        _ => true,
    })
}

fn filter(label: &Label, is_excluded: bool, scene: &Scene) -> Option<Filter> {
    let source = &scene.view.source;
    match label {
        Label::Method { method, .. } => {
            Some(Filter::Frame { pattern: FramePattern::Method(method.name.clone()), is_excluded })
        }
        Label::Thread(name) if !is_excluded => {
            let pattern =
                if scene.is_comparing() { ThreadPattern::Pool } else { ThreadPattern::Name };
            Some(Filter::Thread(pattern(name.to_string())))
        }
        Label::Class(name) => {
            let is_lock = matches!(source, Source::Lock | Source::Latency)
                || ["Monitor", "Park"].iter().any(|part| source.name().contains(part));
            let subject =
                FieldRef::Dimension(if is_lock { Dimension::Lock } else { Dimension::Class });
            let operator = if is_excluded { Operator::NotEqual } else { Operator::Equal };
            Some(Filter::Field(Condition { subject, operator, value: name.to_string() }))
        }
        _ => None,
    }
}
