//! Adds the filters that cannot be had by pointing at something.

use egui::Ui;

use crate::Result;
use crate::app::{Scene, ViewChange, theme, widgets};
use crate::query::{Condition, Filter, FramePattern, Selection};
use crate::store::{EventType, Recording};

const MAX_SUGGESTIONS: usize = 7;

#[derive(Clone, Copy, Default, PartialEq)]
enum FilterKind {
    #[default]
    WithFrame,
    WithoutFrame,
    Field,
    During,
}

impl FilterKind {
    /// Each kind of filter, with its title, an example and an explanation.
    const ALL: [(Self, &str, &str, &str); 4] = [
        (
            Self::WithFrame,
            "With frame",
            "com.acme.*Dao",
            "Keeps stacks with a method that matches this regular expression.",
        ),
        (
            Self::WithoutFrame,
            "Without frame",
            "java.util.logging",
            "Drops stacks with a method that matches this regular expression.",
        ),
        (
            Self::Field,
            "Field",
            "SocketRead.duration > 100ms",
            "Keeps events of a type by a field: = != < <= > >= or ~ for a regular expression.",
        ),
        (
            Self::During,
            "During",
            "JavaMonitorEnter",
            "Keeps what happened during events of a type. A field filter narrows those events.",
        ),
    ];
}

#[derive(Default)]
pub struct FilterForm {
    kind: FilterKind,
    text: String,
    on_all_threads: bool,
    error: Option<String>,
}

impl FilterForm {
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene) {
        if scene.recording().jvms.len() > 1 {
            widgets::dropdown(ui, "JVMs", |ui| show_jvms(ui, scene));
        }
        let button = ui
            .add(widgets::dropdown_button("Filter"))
            .on_hover_text("Filter by frame, field or event");
        widgets::form(&button, false, 420.0, |ui, is_new| self.show_form(ui, scene, is_new));
    }

    fn show_form(&mut self, ui: &mut Ui, scene: &mut Scene, mut wants_focus: bool) {
        ui.horizontal(|ui| {
            for (kind, title, ..) in FilterKind::ALL {
                if ui.selectable_label(self.kind == kind, title).clicked() {
                    (*self, wants_focus) = (Self { kind, ..Self::default() }, true);
                }
            }
        });
        let (_, _, example, explanation) = FilterKind::ALL[self.kind as usize];
        let field = widgets::text_field(&mut self.text, example).desired_width(f32::INFINITY);
        let field = ui.add(field).accessible_name("Filter text");
        self.error.take_if(|_| field.changed());
        match &self.error {
            Some(error) => ui.colored_label(theme::palette(ui).error, error),
            None => ui.weak(explanation),
        };
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for suggestion in self.suggestions(scene.recording()) {
                let button = egui::Button::new(&suggestion).frame_when_inactive(false).truncate();
                if ui.add(button).clicked() {
                    (self.text, wants_focus) = (suggestion, true);
                    egui::TextEdit::store_state(ui, field.id, Default::default());
                }
            }
        });
        let is_added = ui.horizontal(|ui| {
            let is_added = widgets::primary_button(ui, "Add filter").clicked();
            if self.kind == FilterKind::During {
                ui.checkbox(&mut self.on_all_threads, "On all threads, not only their own");
            }
            is_added
        });
        if (is_added.inner || widgets::is_submitted(ui, &field)) && !self.text.trim().is_empty() {
            match self.filter(scene.recording()) {
                Ok(filter) => {
                    scene.change(ViewChange::AddFilter(filter));
                    self.text.clear();
                    ui.close();
                }
                Err(error) => (self.error, wants_focus) = (Some(error.to_string()), true),
            }
        }
        if wants_focus {
            field.request_focus();
        }
    }

    fn filter(&self, recording: &Recording) -> Result<Filter> {
        let text = self.text.trim();
        let filter = match self.kind {
            FilterKind::Field => Filter::Field(Condition::parse(text, recording)?),
            FilterKind::During => Filter::during(
                recording.find_event_type(text)?.name.to_string(),
                self.on_all_threads,
            ),
            kind => Filter::Frame {
                pattern: FramePattern::Regex(text.to_owned()),
                is_excluded: kind == FilterKind::WithoutFrame,
            },
        };
        Selection { filters: vec![filter.clone()], ..Selection::default() }
            .check(recording)
            .map(|()| filter)
    }

    /// The commonest event types that fit what has been typed, and then their fields.
    fn suggestions(&self, recording: &Recording) -> Vec<String> {
        let mut types: Vec<&EventType> =
            recording.event_types().map(|ty| &**ty).filter(|ty| ty.count > 0).collect();
        types.sort_by_key(|ty| std::cmp::Reverse(ty.count));
        let typed =
            self.text.rsplit_once('.').and_then(|(name, _)| recording.find_event_type(name).ok());
        let candidates: Vec<_> = match (self.kind, typed) {
            (FilterKind::Field, Some(ty)) => {
                let fields =
                    ty.fields.iter().filter(|field| field.kind != crate::store::FieldKind::Stack);
                fields.map(|field| format!("{}.{} = ", ty.name, field.name)).collect()
            }
            (FilterKind::Field, None) => types.iter().map(|ty| format!("{}.", ty.name)).collect(),
            (FilterKind::During, _) => {
                types.iter().filter(|ty| ty.has_duration()).map(|ty| ty.name.to_string()).collect()
            }
            _ => Vec::new(),
        };
        let text = self.text.to_lowercase();
        let fits = |candidate: &String| {
            candidate.to_lowercase().contains(&text) && *candidate != self.text
        };
        candidates
            .into_iter()
            .filter(fits)
            .take(if typed.is_some() { 16 } else { MAX_SUGGESTIONS })
            .collect()
    }
}

fn show_jvms(ui: &mut Ui, scene: &mut Scene) {
    for jvm in &scene.recording().jvms {
        let filter = Filter::jvm(jvm);
        let started =
            jvm.start_ns.map(|start| format!("started {}", scene.clock.date_and_time(start)));
        let parts: Vec<_> = [Some(filter.to_string()), jvm.version.clone(), started]
            .into_iter()
            .flatten()
            .collect();
        let mut is_chosen = scene.view.selection.filters.contains(&filter);
        if ui.add(egui::Checkbox::new(&mut is_chosen, parts.join(" · "))).changed() {
            let added = Vec::from_iter(is_chosen.then(|| filter.clone()));
            scene.change(ViewChange::ReplaceFilters { removed: vec![filter], added });
        }
    }
}
