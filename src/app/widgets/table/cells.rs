//! Paints the cells of a row.

use egui::{Color32, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use itertools::Itertools;

use crate::analysis::table::TreeRow;
use crate::app::theme;
use crate::app::widgets::{basic, change};
use crate::catalog::TreeTable;
use crate::model::Unit;
use crate::query::{Cell, Clock, Column, ColumnKind};

pub const PADDING: f32 = 7.0;
pub const BAR_WIDTH: f32 = 56.0;
/// Text is cut here, since no column is wide enough for more and a thread dump is megabytes.
const LONGEST_TEXT: usize = 600;
const MOST_ITEMS: usize = 30;

/// What identifies a value, and a package that is shown quietly after it if there is room.
pub fn texts(cell: &Cell, column: &Column, clock: &Clock) -> (String, String) {
    match cell {
        Cell::Method(method) if column.title == "Method" => {
            (format!("{}{}", method.short_name(), method.signature()), method.package().to_owned())
        }
        Cell::Method(method) => (method.short_name().to_owned(), String::new()),
        Cell::Text(text) if text.len() > LONGEST_TEXT => {
            (format!("{}…", &text[..text.floor_char_boundary(LONGEST_TEXT)]), String::new())
        }
        Cell::Text(name) if matches!(&*column.key, "class" | "lock") && !name.contains(' ') => {
            let (package, class) = name.rsplit_once('.').unwrap_or(("", name));
            (class.to_owned(), package.to_owned())
        }
        Cell::Text(name) if name.is_empty() && column.is_key => {
            ("(none)".to_owned(), String::new())
        }
        Cell::List(items) => (
            items.iter().take(MOST_ITEMS).map(|item| texts(item, column, clock).0).join(" ← "),
            String::new(),
        ),
        Cell::Null => Default::default(),
        _ => (column.display(cell, clock), String::new()),
    }
}

/// The width is fixed, so that columns stand still while a range is dragged.
pub fn figure_width(column: &Column) -> f32 {
    match column.unit {
        _ if column.kind == ColumnKind::Change => 84.0,
        Unit::Plain | Unit::Fraction if !column.has_bar || column.unit == Unit::Fraction => 42.0,
        _ => 56.0,
    }
}

pub fn paint(
    ui: &Ui,
    rect: Rect,
    indent: f32,
    row: &TreeRow,
    (tree_table, layout): (&TreeTable, &[PlacedColumn]),
    clock: &Clock,
    bar: Color32,
) {
    let (palette, mut left, mut spoken) = (theme::palette(ui), rect.left(), Vec::new());
    for column in layout {
        let (heading, cell) = (&tree_table.sheet.columns[column.index], &row.cells()[column.index]);
        let start = left + PADDING + if column.index == 0 { indent } else { 0.0 };
        left += column.width;
        let (end, (mut main, quiet)) = (left - PADDING, texts(cell, heading, clock));
        if column.index == 0 && *cell == Cell::Null {
            main = "(not recorded)".to_owned();
        }
        // A method loses its parameters and then the start of its class.
        let (room, measure) = (end - start + PADDING / 2.0, |text: &str, room| {
            basic::one_line(ui, text, theme::body(), room)
        });
        let galley = match cell {
            Cell::Method(method) => {
                let fitting = [&main, method.short_name()]
                    .into_iter()
                    .map(|it| measure(it, f32::INFINITY))
                    .find(|it| it.size().x <= room);
                fitting.unwrap_or_else(|| {
                    let name = method.short_name();
                    let cut = 1.0 - (room - 16.0) / measure(name, f32::INFINITY).size().x;
                    let rest: String = name
                        .chars()
                        .skip((name.chars().count() as f32 * cut).ceil() as usize)
                        .collect();
                    measure(&format!("…{rest}"), room)
                })
            }
            _ => measure(&main, room),
        };
        let x = if column.is_figure { end - galley.size().x } else { start };
        let after = x + galley.size().x + 8.0;
        if !quiet.is_empty() && end - after > 80.0 {
            basic::paint_line(
                ui,
                basic::one_line(ui, &quiet, theme::small(), end - after),
                after,
                rect,
                palette.weak,
            );
        }
        let is_quiet = (heading.key == "kind" && column.index > 0)
            || matches!(heading.kind, ColumnKind::Baseline { .. });
        let colour = if is_quiet { palette.weak } else { palette.text };
        basic::paint_line(
            ui,
            galley,
            x,
            rect,
            cell.as_change().map_or(colour, |it| change::change_colour(palette, it)),
        );
        if let Some(value) = cell.as_number().filter(|&value| heading.has_bar && value > 0.0) {
            let peak =
                if heading.unit == Unit::Fraction { 1.0 } else { tree_table.peaks[column.index] };
            let length = ((end - start - figure_width(heading) - 4.0)
                * (value / peak).min(1.0) as f32)
                .max(1.0);
            ui.painter().rect_filled(
                Rect::from_min_size(egui::pos2(start, rect.center().y - 4.5), vec2(length, 9.0)),
                2,
                bar,
            );
        }
        spoken.push(main);
    }
    let response = ui.interact(rect, ui.scope_id().with(rect.top().to_bits()), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Row, true, spoken.join(" | ")));
}

pub struct PlacedColumn {
    pub index: usize,
    pub width: f32,
    pub is_figure: bool,
    /// How much wider the column would have to be to fit its texts.
    pub missing: f32,
}
