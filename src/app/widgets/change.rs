//! Shows how a figure differs from its baseline.

use egui::{Align, Color32, Label, Layout, Response, RichText, Ui, vec2};

use crate::app::theme;
use crate::app::theme::Palette;
use crate::app::widgets::figure_row;
use crate::query::{Cell, Change, Clock, Column, ColumnKind, Verdict};

/// The colour for a change's text, which is grey if the change is within noise.
pub fn change_colour(palette: &Palette, change: &Change) -> Color32 {
    match change.direction() {
        _ if change.verdict() == Some(Verdict::Changed) => palette.text,
        0 => palette.weak,
        1 => palette.rise_text,
        _ => palette.fall_text,
    }
}

/// The verdict, and under it the interval.
pub fn change_rows(ui: &mut Ui, change: &Change) -> Response {
    let colour = change_colour(theme::palette(ui), change);
    let right = Layout::right_to_left(Align::Center);
    let row = ui.allocate_ui_with_layout(vec2(ui.available_width(), 16.0), right, |ui| {
        ui.label(RichText::new(change.text()).color(colour));
        if !change.interval_text().is_empty() {
            ui.add(
                Label::new(RichText::new(format!("({})", change.interval_text())).small().weak())
                    .truncate(),
            );
        }
    });
    row.response.on_hover_text(
        "The true change lies in this interval, with 95% confidence for all rows together",
    )
}

/// The figures of a table's row, each after its baseline's if it has one.
pub fn figures(
    ui: &mut Ui,
    columns: &[Column],
    cells: &[Cell],
    clock: &Clock,
    is_wanted: impl Fn(&Column, &Cell) -> bool,
) {
    let pairs = || columns.iter().zip(cells);
    let mut is_shown = false;
    for (column, cell) in pairs().filter(|it| !matches!(it.0.kind, ColumnKind::Baseline { .. })) {
        if let Some(change) = cell.as_change() {
            is_shown.then(|| change_rows(ui, change));
            continue;
        }
        is_shown = is_wanted(column, cell);
        let was = pairs()
            .find(|it| it.0.key == column.key && matches!(it.0.kind, ColumnKind::Baseline { .. }));
        let texts =
            was.map(|it| it.1).into_iter().chain([cell]).map(|it| it.display(column.unit, clock));
        is_shown.then(|| figure_row(ui, &column.title, &texts.collect::<Vec<_>>().join(" → ")));
    }
}
