//! The rows and lists of a details panel.

use egui::{
    Align, Color32, Label, Layout, Rect, Response, RichText, Role, Sense, Ui, WidgetInfo, vec2,
};

use crate::analysis::table::Lines;
use crate::app::widgets::{one_line, paint_line, section};
use crate::app::{Command, theme};
use crate::export::text::printable;
use crate::model::{Source, units};

const MAX_ROWS: usize = 8;
const MAX_FRAMES: usize = 8;

pub fn titles(ui: &mut Ui, title: &str, subtitle: &str) {
    ui.add(Label::new(RichText::new(printable(title)).heading()).wrap());
    if !subtitle.is_empty() {
        let text =
            super::basic::wrapped_options(ui, subtitle, theme::small(), theme::palette(ui).weak);
        ui.add(Label::new(text).selectable(true));
    }
    ui.add_space(8.0);
}

pub fn legend_entry(ui: &mut Ui, name: &str, colour: Color32) -> Response {
    let (_, swatch) = ui.allocate_space(vec2(10.0, 10.0));
    ui.painter().rect_filled(swatch, 2, colour);
    let label = ui.add(Label::new(RichText::new(name).small().weak()).extend().sense(Sense::CLICK));
    ui.add_space(6.0);
    label
}

/// The first few items under a title, and how many more there are. With none it shows nothing.
pub fn list<T>(ui: &mut Ui, title: &str, items: &[T], mut show_item: impl FnMut(&mut Ui, &T)) {
    if items.is_empty() {
        return;
    }
    section(ui, title, 12.0);
    let shown = if items.len() <= MAX_ROWS + 2 { items.len() } else { MAX_ROWS };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        items[..shown].iter().for_each(|item| show_item(ui, item));
    });
    if items.len() > shown {
        ui.label(
            RichText::new(format!("and {} more", units::count((items.len() - shown) as i64)))
                .small()
                .weak(),
        );
    }
}

/// The innermost frames of a stack. A click on one opens it in the editor.
pub fn stack(ui: &mut Ui, lines: &Lines, commands: &mut Vec<Command>) {
    let palette = theme::palette(ui);
    let id = ui.scope_id().with(lines);
    let is_whole = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let shown = if is_whole { lines.len() } else { lines.len().min(MAX_FRAMES) };
    let line = |ui: &mut Ui, text: &str, colour| {
        let (row, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 15.0), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Link, true, text));
        let colour = if response.hovered() { palette.accent } else { colour };
        paint_line(
            ui,
            one_line(ui, text, theme::small(), row.width() - 8.0),
            row.left() + 8.0,
            row,
            colour,
        );
        response
    };
    for (method, number) in &lines[..shown] {
        let text = number
            .map_or(method.short_name().to_owned(), |it| format!("{}:{it}", method.short_name()));
        let response = line(ui, &text, if method.is_jdk { palette.weak } else { palette.text });
        if response
            .on_hover_text(format!("{}\nClick to open in your editor", printable(&method.name)))
            .clicked()
        {
            commands.push(Command::Edit(method.clone(), *number));
        }
    }
    if shown < lines.len()
        && line(ui, &format!("{} more…", lines.len() - shown), palette.weak).clicked()
    {
        ui.data_mut(|data| data.insert_temp(id, true));
    }
    ui.add_space(4.0);
}

/// A [`bar_row`] for a part of a source's weight.
pub fn share_row(
    ui: &mut Ui,
    name: &str,
    (weight, total, source): (i64, i64, &Source),
    colour: Color32,
    sense: Sense,
) -> Response {
    let share = units::share(weight, total);
    let row = bar_row(ui, name, share, &units::percent(share), colour, sense);
    row.on_hover_text(format!("{}\n{}", printable(name), source.describe(weight)))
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
    const FIGURE_WIDTH: f32 = 64.0;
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
    let figure = one_line(ui, figure, theme::small(), f32::INFINITY);
    paint_line(
        ui,
        one_line(ui, name, theme::small(), room.min(row.width() - figure.size().x - 8.0) - 6.0),
        row.left() + 6.0,
        row,
        palette.text,
    );
    paint_line(ui, figure.clone(), row.right() - figure.size().x, row, palette.text);
    response
}
