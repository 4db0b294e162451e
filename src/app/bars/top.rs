//! The menus, the open recordings, and the current one's headline.

use egui::{Align, Label, Layout, MenuBar, Panel, RichText, ScrollArea, ThemePreference, Ui};

use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::preferences::Preferences;
use crate::app::tabs::Tabs;
use crate::app::widgets::Chip;
use crate::app::{theme, timeline};
use crate::export::text::printable;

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
            let scroll = ScrollArea::horizontal()
                .scroll_bar_visibility(egui::scroll_area::ScrollBarVisibility::AlwaysHidden);
            scroll.show(ui, |ui| show_tabs(ui, tabs, commands));
            if let Some(document) = tabs.document().filter(|_| ui.available_width() > 80.0) {
                let headline = RichText::new(printable(&document.opened.headline)).small().weak();
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.add(Label::new(headline).truncate())
                });
            }
        });
    });
}

fn show_tabs(ui: &mut Ui, tabs: &Tabs, commands: &mut Vec<Command>) {
    let max_width = (ui.available_width() / tabs.paths().count() as f32 - 6.0).clamp(110.0, 260.0);
    let last_active = ui.data_mut(|data| {
        std::mem::replace(data.get_temp_mut_or_default(ui.scope_id().with("active")), tabs.active())
    });
    for (index, (name, path)) in tabs.names().zip(tabs.paths()).enumerate() {
        let (tab, is_closed) =
            Chip { text: &name, is_active: index == tabs.active(), max_width }.show(ui);
        if index == tabs.active() && index != last_active {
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
    ui.add_enabled_ui(!preferences.recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for path in &preferences.recent {
                if ui.button(printable(&path.to_string_lossy())).clicked() {
                    commands.push(Command::Open(path.clone()));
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
    ui.separator();
    Action::EditorSettings.menu_item(ui, true, commands);
    ui.separator();
    Action::CloseTab.menu_item(ui, tabs.paths().next().is_some(), commands);
    Action::Quit.menu_item(ui, true, commands);
}

fn view_menu(ui: &mut Ui, tabs: &Tabs, preferences: &Preferences, commands: &mut Vec<Command>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    for action in [Action::SELECTION, &[Action::ToggleDetails]].concat() {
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
