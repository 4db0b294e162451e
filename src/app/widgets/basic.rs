//! Labels, buttons, fields and menus.

use std::sync::Arc;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Button, Color32, FontId, Galley, Popup, PopupCloseBehavior, Rect, Response, RichText, Role,
    Sense, TextEdit, Ui, WidgetInfo, pos2, vec2,
};

use crate::app::widgets::Icon;
use crate::app::{Command, theme};
use crate::export::text::printable;

/// Text from a recording on one line, cut with an ellipsis if it is wider than `width`.
pub fn one_line(ui: &Ui, text: &str, font: FontId, width: f32) -> Arc<Galley> {
    let mut job =
        LayoutJob::simple_singleline(printable(text).into_owned(), font, Color32::PLACEHOLDER);
    job.wrap = TextWrapping::truncate_at_width(width.floor());
    ui.painter().layout_job(job)
}

/// Paints a line with its left end at `x`, halfway down `row`.
pub fn paint_line(ui: &Ui, galley: Arc<Galley>, x: f32, row: Rect, colour: Color32) {
    ui.painter().galley(pos2(x, row.center().y - galley.size().y / 2.0), galley, colour);
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The available width less `spared`, which in a narrow window may be all of it.
pub fn width_less(ui: &Ui, spared: f32) -> f32 {
    (ui.available_width() - spared).max(0.0)
}

pub fn section(ui: &mut Ui, title: &str, space_above: f32) {
    ui.add_space(space_above);
    ui.label(RichText::new(title).font(theme::bold(13.0)));
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    let palette = theme::palette(ui);
    ui.add(Button::new(label).fill(palette.accent_fill).stroke((1.0, palette.accent)))
}

pub fn text_field<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text).hint_text(hint.to_owned()).margin(vec2(8.0, 4.0))
}

/// Whether Enter has just been pressed in a text field.
pub fn is_submitted(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// Escape empties a search field, and its shortcut gives it the focus.
pub fn handle_search_keys(ui: &Ui, field: &Response, text: &mut String, wants_focus: bool) {
    if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
        text.clear();
        ui.request_repaint();
    }
    if wants_focus {
        field.request_focus();
    }
}

/// Keeps the arrow keys from moving the focus away from a widget that uses them.
pub fn claim_arrow_keys(response: &Response) {
    let arrows =
        egui::EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
    response.ctx.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
}

/// A button that shows there is more under it.
pub fn dropdown_button<'a>(label: impl Into<RichText>) -> Button<'a> {
    Button::new((label.into(), Icon::Down.atom()))
}

/// A menu that closes once something in it is chosen.
pub fn dropdown(ui: &mut Ui, label: &str, content: impl FnOnce(&mut Ui)) -> Response {
    let menu = MenuButton::from_button(dropdown_button(label)).config(MenuConfig::new());
    menu.ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        content(ui);
    })
    .0
}

/// A form under `button`, which stays open while it is used. `content` is told when it has just
/// opened, by a click or because `is_asked`.
pub fn form(button: &Response, is_asked: bool, width: f32, content: impl FnOnce(&mut Ui, bool)) {
    let id = Popup::default_response_id(button);
    if is_asked {
        Popup::open_id(&button.ctx, id);
    }
    let popup = Popup::from_toggle_button_response(button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    // A new popup is measured on its first frame, when its fields cannot take the focus yet.
    let was_shown = button.ctx.data_mut(|data| data.remove_temp::<bool>(id)).unwrap_or(false);
    popup.gap(4.0).width(width).show(|ui| {
        ui.set_width(width);
        let is_shown = !ui.is_sizing_pass();
        ui.data_mut(|data| data.insert_temp(id, is_shown));
        content(ui, !was_shown);
    });
}

/// An option that is broken at its dash looks like two words, so text with options breaks anywhere.
pub(super) fn wrapped_options(ui: &Ui, text: &str, font: FontId, colour: Color32) -> Arc<Galley> {
    let mut job =
        LayoutJob::simple(printable(text).into_owned(), font, colour, ui.available_width());
    job.wrap.break_anywhere = text.split([' ', '\'']).any(|word| word.starts_with('-'));
    ui.painter().layout_job(job)
}

/// A command line, with a button that copies it.
pub fn copyable(ui: &mut Ui, text: &str, commands: &mut Vec<Command>) {
    let palette = theme::palette(ui);
    let frame = egui::Frame::new()
        .fill(palette.panel)
        .stroke((1.0, palette.line))
        .corner_radius(theme::RADIUS);
    frame.inner_margin(egui::Margin { left: 10, ..egui::Margin::same(5) }).show(ui, |ui| {
        egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| {
                let text = wrapped_options(ui, text, FontId::monospace(12.0), palette.text);
                ui.add(egui::Label::new(text).selectable(true))
            },
            |ui| {
                commands.extend(ui.button("Copy").clicked().then(|| Command::Copy(text.to_owned())))
            },
        );
    });
}

/// Paints a handle in the margin beside `area` if only `visible` of `total` fits. Returns where
/// it is dragged to. The units are the caller's, and as `f64` resolve single rows of any table.
pub fn scroll_bar(ui: &Ui, area: Rect, position: f64, visible: f64, total: f64) -> Option<f64> {
    if total <= visible {
        return None;
    }
    let track = Rect::from_x_y_ranges(area.right() + 4.0..=area.right() + 9.0, area.y_range());
    let length = (track.height() * (visible / total) as f32).max(28.0);
    let scale = f64::from((track.height() - length).max(1.0)) / (total - visible);
    let handle = Rect::from_min_size(
        track.min + vec2(0.0, (position * scale) as f32),
        vec2(track.width(), length),
    );
    let response =
        ui.interact(track.expand2(vec2(3.0, 0.0)), ui.scope_id().with("scroll bar"), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, "Scroll"));
    let strength = if response.hovered() || response.dragged() { 1.0 } else { 0.45 };
    ui.painter().rect_filled(handle, 2, theme::palette(ui).weak.gamma_multiply(strength));
    let pointer = response.interact_pointer_pos()?.y;
    let jumps = response.drag_started() && !handle.y_range().contains(pointer);
    let moved = if jumps { pointer - handle.center().y } else { response.drag_delta().y };
    Some((position + f64::from(moved) / scale).clamp(0.0, total - visible))
}

/// A tinted block of text as wide as the room, which lights up if it can be clicked.
pub fn card(ui: &mut Ui, sense: Sense, name: &str, content: impl FnOnce(&mut Ui)) -> Response {
    let palette = theme::palette(ui);
    let card = ui.scope_builder(egui::UiBuilder::new().sense(sense), |ui| {
        let is_lit = sense.senses_click() && (ui.response().hovered() || ui.response().has_focus());
        let frame = egui::Frame::new().fill(if is_lit { palette.hovered } else { palette.panel });
        frame.corner_radius(theme::RADIUS).inner_margin(egui::Margin::symmetric(10, 7)).show(
            ui,
            |ui| {
                ui.set_width(ui.available_width());
                ui.spacing_mut().item_spacing = egui::vec2(6.0, 2.0);
                ui.spacing_mut().interact_size.y = 16.0;
                content(ui);
            },
        );
    });
    card.response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Link, true, name));
    match sense.senses_click() {
        true => card.response.on_hover_cursor(egui::CursorIcon::PointingHand),
        false => card.response,
    }
}
