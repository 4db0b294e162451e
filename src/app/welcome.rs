//! What the window shows before there is a recording.

use std::path::PathBuf;
use std::{fs, io};

use egui::{Align, Button, Label, Layout, ProgressBar, RichText, ScrollArea, Ui};

use super::{theme, widgets};
use crate::Error;
use crate::app::widgets::PathField;
use crate::app::{Action, Command, LoadRequest, Preferences};
use crate::export::text::printable;

const WIDTH: f32 = 620.0;
const RECENT_SHOWN: usize = 5;
const EXAMPLE: &[u8] = include_bytes!("../../assets/example.jfr.zst");
const RECIPES: [(&str, &str); 2] = [
    (
        "From a JVM that is running",
        "jcmd PID JFR.start settings=profile duration=60s filename=app.jfr",
    ),
    (
        "From its start until it exits",
        "java -XX:StartFlightRecording=settings=profile,filename=app.jfr",
    ),
];

#[derive(Default)]
pub struct Welcome {
    path: PathField,
}

impl Welcome {
    pub fn show(&mut self, ui: &mut Ui, preferences: &Preferences, commands: &mut Vec<Command>) {
        let recent = &preferences.recent[..preferences.recent.len().min(RECENT_SHOWN)];
        let height =
            396.0 + if recent.is_empty() { 0.0 } else { 50.0 + 28.0 * recent.len() as f32 };
        column(ui, height, |ui| {
            ui.label(RichText::new("Open a flight recording").font(theme::bold(24.0)));
            ui.weak("Drop a .jfr file on this window, choose one, or type its path.");
            ui.add_space(10.0);
            ui.horizontal(|ui| {
                Action::Open
                    .send_if_clicked(widgets::primary_button(ui, "Choose a file…"), commands);
                commands.extend(
                    self.path
                        .show(ui, "Open", super::command::are_keys_free(ui))
                        .map(Command::open),
                );
            });
            ui.add_space(4.0);
            ui.horizontal(|ui| {
                if ui.button("Open an example").clicked() {
                    commands.push(open_example());
                }
                ui.weak("An order service with a hot method, a contended lock and a leak.");
            });
            if !recent.is_empty() {
                widgets::section(ui, "Recent", 18.0);
            }
            for path in recent {
                let name =
                    printable(&path.file_name().unwrap_or_default().to_string_lossy()).into_owned();
                ui.horizontal(|ui| {
                    ui.spacing_mut().button_padding.x = 0.0;
                    let name = RichText::new(name).color(theme::palette(ui).accent);
                    let link = ui.add(Button::new(name).frame(false).truncate());
                    if link.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                        commands.push(Command::open(path.clone()));
                    }
                    let folder = path.parent().unwrap_or(path).to_string_lossy();
                    ui.add(Label::new(RichText::new(printable(&folder)).weak()).truncate());
                });
            }
            widgets::section(ui, "To make one", 18.0);
            Action::Record.button(ui, "Record a JVM on this computer…", commands);
            ui.add_space(4.0);
            for (when, command) in RECIPES {
                ui.weak(when);
                widgets::copyable(ui, command, commands);
                ui.add_space(4.0);
            }
        });
    }
}

fn open_example() -> Command {
    example_file().map_or_else(
        |error| Command::Report("Could not write the example", Error::External(error.to_string())),
        Command::open,
    )
}

/// Writes the example to a lasting file, so that the recent list and investigations can name it.
fn example_file() -> io::Result<PathBuf> {
    let folder = eframe::storage_dir("debrief").ok_or(io::ErrorKind::NotFound)?;
    let path = folder.join("example.jfr.zst");
    if !fs::read(&path).is_ok_and(|bytes| bytes == EXAMPLE) {
        fs::create_dir_all(folder)?;
        fs::write(&path, EXAMPLE)?;
    }
    Ok(path)
}

/// The separate recordings of a folder, such as JMH's results.
pub fn show_choices(ui: &mut Ui, choices: &[(String, LoadRequest)], commands: &mut Vec<Command>) {
    column(ui, 80.0 + 30.0 * choices.len() as f32, |ui| {
        ui.label(RichText::new(format!("{} recordings", choices.len())).font(theme::bold(24.0)));
        ui.weak("Each opens in a tab of its own.");
        ui.add_space(10.0);
        for (name, request) in choices {
            // A benchmark's name ends in what tells it from the others.
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
            commands
                .extend(ui.link(printable(name)).clicked().then(|| Command::Load(request.clone())));
        }
    });
}

pub fn show_progress(ui: &mut Ui, progress: f32, commands: &mut Vec<Command>) {
    column(ui, 90.0, |ui| {
        ui.heading("Reading the recording");
        ui.add(ProgressBar::new(progress).desired_height(6.0).fill(theme::palette(ui).accent));
        Action::CloseTab.button(ui, "Cancel", commands);
    });
    ui.request_repaint_after_secs(0.05);
}

/// Centres content of about this height.
fn column(ui: &mut Ui, height: f32, content: impl FnOnce(&mut Ui)) {
    let (area, width) = (ui.max_rect(), WIDTH.min(widgets::width_less(ui, 32.0)));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.add_space(((area.height() - height) * 0.42).max(16.0));
        ui.horizontal(|ui| {
            ui.add_space((area.width() - width) / 2.0);
            ui.allocate_ui_with_layout(
                egui::vec2(width, 0.0),
                Layout::top_down(Align::Min),
                content,
            );
        });
    });
}
