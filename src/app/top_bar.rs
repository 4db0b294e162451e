//! The menus, the open recordings, and the current one's headline.

use egui::scroll_area::ScrollBarVisibility;
use egui::{Align, Label, Layout, MenuBar, Panel, RichText, ScrollArea, ThemePreference, Ui};

use super::tabs::Tabs;
use super::{loading, theme, timeline, widgets};
use crate::app::widgets::Chip;
use crate::app::{Action, Command, Preferences, Side, ViewChange, ViewState};
use crate::export::stacks::StackFormat;
use crate::export::text::printable;

const COMPARE_WIDTH: f32 = 104.0;

pub fn show(ui: &mut Ui, tabs: &Tabs, preferences: &Preferences, commands: &mut Vec<Command>) {
    let mut frame = theme::bar(theme::palette(ui).panel, 6);
    frame.inner_margin.left -= 7;
    Panel::top("top").frame(frame).show(ui, |ui| {
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding.x = 7.0;
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.menu_button("File", |ui| file_menu(ui, tabs, preferences, commands));
            ui.menu_button("View", |ui| view_menu(ui, tabs, preferences, commands));
            ui.menu_button("Help", |ui| {
                Action::Keys.menu_item(ui, true, commands);
                ui.weak(concat!("Debrief ", env!("CARGO_PKG_VERSION")));
            });
            ui.add_space(14.0);
            ui.spacing_mut().item_spacing.x = 6.0;
            let Some(document) = tabs.document() else { return show_tabs(ui, tabs, 0.0, commands) };
            show_tabs(ui, tabs, COMPARE_WIDTH, commands);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let view = document.view();
                ui.style_mut().visuals = ui.global_style().visuals.clone();
                widgets::dropdown(ui, "Compare", |ui| compare_menu(ui, tabs, view, commands));
                let headline =
                    if tabs.is_loading() { "Reading…" } else { &view.runs[0].headline };
                if ui.available_width() > 80.0 {
                    ui.add(
                        Label::new(RichText::new(printable(headline)).small().weak()).truncate(),
                    );
                }
            });
        });
    });
}

fn compare_menu(ui: &mut Ui, tabs: &Tabs, view: &ViewState, commands: &mut Vec<Command>) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    if view.baseline.is_some() {
        for action in [Action::Swap, Action::SideBySide, Action::StopComparing] {
            action.menu_item(ui, true, commands);
        }
        ui.separator();
        for (side, label) in [
            (Side::Baseline, "Add runs to the baseline…"),
            (Side::Current, "Add runs to the current side…"),
        ] {
            commands.extend(ui.button(label).clicked().then_some(Command::ChooseRuns(side)));
        }
        return;
    }
    for other in tabs.recordings().filter(|&run| *run != view.runs[0]) {
        let name = loading::name_among(&other.path, tabs.recordings().map(|run| &*run.path));
        if ui.button(format!("With {name} as the baseline")).clicked() {
            commands.push(Command::Change(ViewChange::AddRun(Side::Baseline, other.clone())));
        }
    }
    Action::Compare.menu_item(ui, true, commands);
    Action::CompareRanges.menu_item(ui, true, commands);
    Action::RecordAgain.menu_item(ui, true, commands);
}

/// Shows the tabs, leaving `spared` of the width free.
fn show_tabs(ui: &mut Ui, tabs: &Tabs, spared: f32, commands: &mut Vec<Command>) {
    ui.style_mut().always_scroll_the_only_direction = true;
    let scroll = ScrollArea::horizontal().max_width(widgets::width_less(ui, spared));
    scroll
        .scroll_bar_visibility(ScrollBarVisibility::AlwaysHidden)
        .show(ui, |ui| show_chips(ui, tabs, commands));
}

fn show_chips(ui: &mut Ui, tabs: &Tabs, commands: &mut Vec<Command>) {
    let max_width = (ui.available_width() / tabs.paths().count() as f32 - 6.0).clamp(110.0, 340.0);
    let state = (tabs.active(), tabs.paths().count(), ui.clip_rect().width() as u32);
    let has_changed = state
        != ui.data_mut(|data| {
            std::mem::replace(data.get_temp_mut_or_default(ui.scope_id().with("active")), state)
        });
    for (index, (name, path)) in tabs.names().zip(tabs.paths()).enumerate() {
        let (tab, is_closed) =
            Chip { text: &name, is_active: index == tabs.active(), max_width }.show(ui);
        if index == tabs.active() && has_changed {
            tab.scroll_to_me(None);
        }
        if is_closed {
            commands.push(Command::Close(index));
        } else if tab.on_hover_text(printable(&path.to_string_lossy())).clicked() {
            commands.push(Command::Activate(index));
        }
    }
}

fn file_menu(ui: &mut Ui, tabs: &Tabs, preferences: &Preferences, commands: &mut Vec<Command>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    Action::Open.menu_item(ui, true, commands);
    Action::OpenPath.menu_item(ui, true, commands);
    Action::OpenFolder.menu_item(ui, true, commands);
    ui.add_enabled_ui(!preferences.recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for path in &preferences.recent {
                if ui.button(printable(&path.to_string_lossy())).clicked() {
                    commands.push(Command::open(path.clone()));
                }
            }
            ui.separator();
            if ui.button("Clear this list").clicked() {
                commands.push(Command::Prefer(Preferences {
                    recent: Vec::new(),
                    ..preferences.clone()
                }));
            }
        });
    });
    let view = tabs.document().map(|document| document.view());
    Action::Reload.menu_item(ui, view.is_some(), commands);
    ui.separator();
    Action::Record.menu_item(ui, true, commands);
    Action::RecordAgain.menu_item(ui, view.is_some(), commands);
    ui.separator();
    Action::SaveInvestigation.menu_item(ui, view.is_some(), commands);
    ui.add_enabled_ui(view.is_some(), |ui| {
        ui.menu_button("Export", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            StackFormat::ALL
                .into_iter()
                .for_each(|format| drop(Action::Export(format).menu_item(ui, true, commands)));
            ui.separator();
            for &action in Action::EXPORTS {
                let is_of_table = matches!(action, Action::ExportCsv | Action::ExportJson);
                action.menu_item(
                    ui,
                    !is_of_table || view.is_some_and(|it| it.pane.has_table()),
                    commands,
                );
            }
        });
    });
    ui.separator();
    Action::EditorSettings.menu_item(ui, true, commands);
    ui.separator();
    Action::CloseTab.menu_item(ui, tabs.paths().next().is_some(), commands);
    Action::Quit.menu_item(ui, true, commands);
}

fn view_menu(ui: &mut Ui, tabs: &Tabs, preferences: &Preferences, commands: &mut Vec<Command>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    for action in
        [Action::SELECTION, &[Action::ToggleDetails, Action::RevealSecrets, Action::Palette]]
            .concat()
    {
        action.menu_item(ui, tabs.document().is_some(), commands);
    }
    ui.separator();
    let mut chosen = preferences.clone();
    ui.menu_button("Time", |ui| timeline::time_mode_menu(ui, &mut chosen.time_mode));
    ui.menu_button("Theme", |ui| {
        ui.radio_value(&mut chosen.theme, ThemePreference::System, "As the system");
        ui.radio_value(&mut chosen.theme, ThemePreference::Light, "Light");
        ui.radio_value(&mut chosen.theme, ThemePreference::Dark, "Dark");
    });
    ui.menu_button("Text size", egui::gui_zoom::zoom_menu_buttons);
    if chosen != *preferences {
        commands.push(Command::Prefer(chosen));
    }
}
