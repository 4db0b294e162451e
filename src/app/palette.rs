//! Finds any action, table, event type, method or thread by a part of its name.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{Align2, Event, Id, Key, Modal, Modifiers, Role, Sense, Ui, WidgetInfo, vec2};
use itertools::Itertools;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::{theme, widgets};
use crate::analysis::table;
use crate::app::{Action, Command, Job, Pane, Scene, ViewChange};
use crate::catalog;
use crate::query::{Filter, Query, Selection, ThreadPattern};
use crate::store::{Method, Recording};

const ROWS: usize = 12;

#[derive(Clone)]
enum PaletteEntry {
    Action(Action),
    Table(&'static table::TableDef),
    EventType(Arc<str>),
    Method(Arc<Method>),
    Thread(Arc<str>),
}

#[derive(Default)]
pub struct CommandPalette {
    is_open: bool,
    text: String,
    cursor: usize,
    found: Job<String, Vec<PaletteEntry>>,
    /// Enter was pressed before the matches of the text were there.
    is_submitted: bool,
}

impl PaletteEntry {
    /// What it is found by, its title, and what kind of thing it is.
    fn words(&self) -> [String; 3] {
        let plain = |name: &str, kind: &str| [name, name, kind].map(str::to_owned);
        match self {
            Self::Action(action @ Action::Show(_)) => plain(action.label(), "Pane"),
            Self::Action(action) => plain(action.label(), "Action"),
            Self::Table(table) => {
                let title = format!("{}: {}", table.section(), table.title);
                [format!("{} {title}", table.name), title, table.name.to_owned()]
            }
            Self::EventType(name) => plain(name, "Event type"),
            Self::Method(method) => [
                method.name.clone(),
                format!("{}{}", method.short_name(), method.signature()),
                "Method".to_owned(),
            ],
            Self::Thread(name) => plain(name, "Thread"),
        }
    }

    fn follow(&self, scene: &mut Scene) {
        match self {
            Self::Action(action) => scene.commands.push(Command::Act(*action)),
            Self::Table(table) => scene.change(ViewChange::ShowTable(table)),
            Self::EventType(name) => scene.change(ViewChange::ShowEvents(vec![name.to_string()])),
            Self::Method(method) => scene.change(ViewChange::FocusOn(method.clone())),
            Self::Thread(name) => {
                scene.narrow(Filter::Thread(ThreadPattern::Name(name.to_string())))
            }
        }
    }
}

fn entries(recording: &Recording) -> impl Iterator<Item = PaletteEntry> {
    let panes = Pane::ALL.map(Action::Show).into_iter();
    let actions =
        panes.chain(Action::all().filter(|it| !matches!(it, Action::Show(_) | Action::Palette)));
    let tables = catalog::TABLES.iter().copied().filter(|table| Pane::of(table).is_some());
    let types = recording.event_types().filter(|ty| ty.count > 0).map(|ty| ty.name.clone());
    let threads = recording.symbols.threads().map(|thread| thread.name.clone()).unique();
    (actions.map(PaletteEntry::Action).chain(tables.map(PaletteEntry::Table)))
        .chain(types.map(PaletteEntry::EventType))
        .chain(recording.symbols.methods().cloned().map(PaletteEntry::Method))
        .chain(threads.map(PaletteEntry::Thread))
}

fn find(query: Query, text: &str) -> crate::Result<Vec<PaletteEntry>> {
    if text.trim().is_empty() {
        return Ok(entries(query.recording).take(ROWS).collect());
    }
    let pattern = Pattern::parse(text, CaseMatching::Ignore, Normalization::Smart);
    let (mut matcher, mut letters) = (Matcher::new(Config::DEFAULT), Vec::new());
    let scored =
        entries(query.recording).take_while(|_| query.task.check().is_ok()).filter_map(|entry| {
            let [words, ..] = entry.words();
            let score = pattern.score(Utf32Str::new(&words, &mut letters), &mut matcher)?;
            let is_recorded_name = matches!(
                entry,
                PaletteEntry::Method(_) | PaletteEntry::Thread(_) | PaletteEntry::EventType(_)
            );
            Some(((Reverse(score), is_recorded_name, words.len(), words), entry))
        });
    Ok(scored.k_smallest_by(ROWS, |a, b| a.0.cmp(&b.0)).map(|(_, entry)| entry).collect())
}

impl CommandPalette {
    pub fn show(&mut self, ui: &Ui, scene: &mut Scene) {
        if scene.is_asked(Action::Palette) {
            *self = Self { is_open: !self.is_open, ..Self::default() };
        }
        if !self.is_open {
            return;
        }
        let id = Id::unique("palette");
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, 70.0));
        let modal =
            Modal::new(id).area(area).frame(egui::Frame::window(ui.style())).show(ui, |ui| {
                ui.set_width((ui.content_rect().width() - 80.0).clamp(120.0, 620.0));
                self.show_field(ui, scene);
                self.show_found(ui)
            });
        self.is_open = !modal.should_close() && modal.inner.is_none();
        modal.inner.inspect(|entry| entry.follow(scene));
    }

    fn show_field(&mut self, ui: &mut Ui, scene: &Scene) {
        let is_pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let step = isize::from(is_pressed(Key::ArrowDown)) - isize::from(is_pressed(Key::ArrowUp));
        self.cursor = self.cursor.saturating_add_signed(step);
        self.is_submitted |= is_pressed(Key::Enter);
        let id = Id::unique("palette field");
        // The field takes the focus only once it is on screen, and a fast typist is there first.
        if !ui.memory(|memory| memory.has_focus(id)) {
            ui.input_mut(|input| {
                input.events.retain(|event| match event {
                    Event::Text(text) => {
                        self.text += text;
                        false
                    }
                    _ => true,
                })
            });
        }
        let field =
            widgets::text_field(&mut self.text, "An action, table, event type, method or thread");
        let field = ui
            .add(field.id(id).cursor_at_end(true).desired_width(f32::INFINITY))
            .accessible_name("Find anything");
        field.request_focus();
        if field.changed() {
            self.cursor = 0;
        }
        self.found.want(
            scene,
            scene.request(self.text.clone()).within(Selection::default()),
            |query, text| find(query, text),
        );
    }

    fn show_found(&mut self, ui: &mut Ui) -> Option<PaletteEntry> {
        let (palette, found) = (theme::palette(ui), self.found.value()?);
        self.cursor = self.cursor.min(found.len().saturating_sub(1));
        let is_submitted = self.found.is_fresh() && std::mem::take(&mut self.is_submitted);
        let mut chosen = found.get(self.cursor).filter(|_| is_submitted);
        found.is_empty().then(|| ui.weak("Nothing has that name."));
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, entry) in found.iter().enumerate() {
            let [_, title, mut kind] = entry.words();
            if let PaletteEntry::Action(action) = entry
                && action.shortcut().is_some()
            {
                kind = action.shortcut_text(ui);
            }
            let (row, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), 26.0), Sense::CLICK);
            response.widget_info(|| {
                WidgetInfo::selected(Role::ListItem, true, index == self.cursor, &title)
            });
            if index == self.cursor || response.hovered() {
                ui.painter().rect_filled(
                    row,
                    3,
                    if index == self.cursor { palette.accent_fill } else { palette.hovered },
                );
            }
            let kind = widgets::one_line(ui, &kind, theme::small(), f32::INFINITY);
            let right = row.right() - 8.0 - kind.size().x;
            widgets::paint_line(
                ui,
                widgets::one_line(ui, &title, theme::body(), right - row.left() - 20.0),
                row.left() + 8.0,
                row,
                palette.text,
            );
            widgets::paint_line(ui, kind, right, row, palette.weak);
            chosen = chosen.or(response.clicked().then_some(entry));
        }
        chosen.cloned()
    }
}
