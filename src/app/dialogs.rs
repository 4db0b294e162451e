//! What appears over the window: the file chooser, a typed path, errors, the keys, and a drop target.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Align, Align2, Grid, Id, Key, Layout, Modal, RichText, ScrollArea, Ui};

use super::action::Action;
use super::command::Command;
use super::jobs::{Jobs, Pending};
use super::theme;
use super::widgets::{self, PathField};
use crate::Error;
use crate::export::text::printable;

/// With no portal or zenity, the chooser returns nothing at once, just as if it had been cancelled.
const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(250);

const TIMELINE_GESTURES: &[(&str, &str)] = &[
    ("Select a range, or move its edge", "Drag"),
    ("Move the range", "Drag on the axis"),
    ("Zoom the timeline", "Wheel"),
    ("Pan the timeline", "Shift+wheel, right drag"),
    ("Paste a range", "Ctrl+V"),
];
const GRAPH_GESTURES: &[(&str, &str)] = &[
    ("Highlight a frame", "Click, arrows"),
    ("Zoom in and out", "Ctrl+wheel, W, S"),
    ("Move", "Wheel, drag, A, D"),
    ("Next match", "Enter in the search"),
];

#[derive(Default)]
pub struct Dialogs {
    chooser: Option<(Instant, Pending<Vec<PathBuf>>)>,
    /// With whether it stands in for the chooser.
    path: Option<(PathField, bool)>,
    errors: Vec<String>,
    shows_keys: bool,
}

impl Dialogs {
    pub fn choose_files(&mut self, jobs: &Jobs) {
        if self.chooser.is_none() {
            let dialog = rfd::AsyncFileDialog::new().set_title("Open a flight recording");
            let chosen = dialog
                .add_filter("Flight recordings", &["jfr", "JFR"])
                .add_filter("All files", &["*"])
                .pick_files();
            let wait = |_: &_| {
                Ok(pollster::block_on(chosen)
                    .iter()
                    .flatten()
                    .map(|file| file.path().into())
                    .collect())
            };
            self.chooser = Some((Instant::now(), jobs.spawn(wait)));
        }
    }

    pub fn ask_for_path(&mut self) {
        self.path = Some((PathField::default(), false));
    }

    pub fn show_keys(&mut self) {
        self.shows_keys = true;
    }

    pub fn report(&mut self, error: &Error) {
        self.errors.push(printable(&error.to_string()).into_owned());
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        if let Some((opened, chooser)) = &self.chooser
            && let Some(chosen) = chooser.take()
        {
            let paths = chosen.unwrap_or_default();
            if paths.is_empty() && opened.elapsed() < FASTER_THAN_A_PERSON {
                self.path = Some((PathField::default(), true));
            }
            commands.extend(paths.into_iter().map(Command::Open));
            self.chooser = None;
        }
        if let Some((field, stands_in)) = &mut self.path {
            let is_done = modal(ui, "Open by path", 520.0, |ui| {
                if *stands_in {
                    ui.weak("No file chooser answered. Installing xdg-desktop-portal or zenity adds one.");
                }
                let path = ui.horizontal(|ui| field.show(ui, true)).inner;
                path.map(|path| commands.push(Command::Open(path))).is_some()
            });
            self.path.take_if(|_| is_done);
        }
        if !self.errors.is_empty()
            && modal(ui, "Could not open", 520.0, |ui| show_errors(ui, &self.errors))
        {
            self.errors.clear();
        }
        if self.shows_keys {
            self.shows_keys = !modal(ui, Action::Keys.label(), 760.0, show_keys);
        }
        paint_drop_target(ui);
    }
}

/// Returns whether it should close, which `content` can also ask for.
fn modal(ui: &Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui) -> bool) -> bool {
    let room = ui.content_rect().size() - egui::vec2(70.0, 140.0);
    let modal =
        Modal::new(Id::unique(title)).frame(egui::Frame::window(ui.style())).show(ui, |ui| {
            ui.set_width(width.min(room.x));
            ui.set_max_height(room.y);
            ui.heading(title);
            ui.add_space(4.0);
            content(ui)
        });
    modal.inner || modal.should_close()
}

fn close_button(ui: &mut Ui) -> bool {
    ui.add_space(6.0);
    let right = Layout::right_to_left(Align::Min);
    let is_clicked =
        ui.horizontal(|ui| ui.with_layout(right, |ui| ui.button("Close").clicked()).inner).inner;
    is_clicked || ui.input(|input| input.key_pressed(Key::Enter))
}

fn show_errors(ui: &mut Ui, errors: &[String]) -> bool {
    ScrollArea::vertical().show(ui, |ui| {
        for error in errors {
            ui.add(egui::Label::new(error).selectable(true));
        }
    });
    close_button(ui)
}

fn show_keys(ui: &mut Ui) -> bool {
    let group = |ui: &mut Ui, title, actions: &[&[Action]], gestures: &[(&str, &str)]| {
        widgets::section(ui, title, 4.0);
        let actions =
            actions.concat().into_iter().map(|action| (action.label(), action.shortcut_text(ui)));
        let rows: Vec<_> =
            gestures.iter().map(|&(what, how)| (what, how.to_owned())).chain(actions).collect();
        Grid::new(title).min_row_height(16.0).spacing([16.0, 4.0]).show(ui, |ui| {
            for (what, how) in rows {
                ui.label(what.trim_end_matches('…'));
                ui.label(RichText::new(how).weak());
                ui.end_row();
            }
        });
    };
    ScrollArea::both().show(ui, |ui| {
        ui.columns_const(|[left, right]| {
            group(left, "Timeline and selection", &[Action::SELECTION], TIMELINE_GESTURES);
            group(left, "Window", &[Action::WINDOW], &[]);
            group(right, "Flame graph", &[Action::GRAPH], GRAPH_GESTURES);
            group(
                right,
                "The highlighted frame",
                &[Action::FILTERS, Action::STEPS, Action::COPIES],
                &[],
            );
        });
    });
    close_button(ui)
}

fn paint_drop_target(ui: &Ui) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (palette, area) = (theme::palette(ui), ui.content_rect());
    let painter =
        ui.layer_painter(egui::LayerId::new(egui::Order::Foreground, Id::unique("drop target")));
    painter.rect_filled(area, 0, palette.canvas.gamma_multiply(0.88));
    painter.rect_stroke(area.shrink(16.0), 12, (2.0, palette.accent), egui::StrokeKind::Inside);
    painter.text(
        area.center(),
        Align2::CENTER_CENTER,
        "Drop to open",
        theme::bold(24.0),
        palette.text,
    );
}
