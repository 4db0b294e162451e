//! Small pieces that several parts of the window use.

mod chip;
mod icon;
mod path_field;
mod toast;

use std::sync::Arc;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Button, Color32, FontId, Galley, Layout, Popup, PopupCloseBehavior, Rect, Response,
};
use egui::{RichText, Role, Sense, TextEdit, Ui, WidgetInfo, pos2, vec2};

pub use self::chip::Chip;
pub use self::icon::Icon;
pub use self::path_field::PathField;
pub use self::toast::Toast;
use super::command::Command;
use super::theme;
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
                ui.add(
                    egui::Label::new(RichText::new(printable(text)).monospace()).selectable(true),
                )
            },
            |ui| {
                commands.extend(ui.button("Copy").clicked().then(|| Command::Copy(text.to_owned())))
            },
        );
    });
}

/// A quiet name on the left, and its value on the right.
pub fn figure_row(ui: &mut Ui, name: &str, value: &str) -> Response {
    let row = ui.allocate_ui_with_layout(
        vec2(ui.available_width(), 16.0),
        Layout::left_to_right(Align::Center),
        |ui| {
            ui.weak(name);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(egui::Label::new(value).truncate())
            });
        },
    );
    row.response
}

/// A name over a bar that is `share` of the width, with a figure on the right.
pub fn bar_row(
    ui: &mut Ui,
    name: &str,
    share: f64,
    figure: &str,
    colour: Color32,
    sense: Sense,
) -> Response {
    const FIGURE_WIDTH: f32 = 58.0;
    let palette = theme::palette(ui);
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), sense);
    let role = if sense.senses_click() { Role::Button } else { Role::Label };
    response.widget_info(|| WidgetInfo::labeled(role, true, format!("{name} {figure}")));
    if sense.senses_click() && (response.hovered() || response.has_focus()) {
        ui.painter().rect_filled(row, 3, palette.hovered);
    }
    let room = row.width() - FIGURE_WIDTH;
    let bar = Rect::from_min_size(
        row.min,
        vec2((room * share.clamp(0.0, 1.0) as f32).ceil(), row.height()),
    );
    ui.painter().rect_filled(
        bar,
        3,
        colour.gamma_multiply(if ui.visuals().dark_mode { 0.32 } else { 0.6 }),
    );
    paint_line(
        ui,
        one_line(ui, name, theme::small(), room - 6.0),
        row.left() + 6.0,
        row,
        palette.text,
    );
    let figure = one_line(ui, figure, theme::small(), f32::INFINITY);
    paint_line(ui, figure.clone(), row.right() - figure.size().x, row, palette.text);
    response
}
