//! Shows how a figure differs from its baseline.

use egui::{Align, Color32, Label, Layout, Response, RichText, Ui, vec2};

use super::figure_row;
use crate::app::theme::{self, Palette};
use crate::query::{Cell, Change, Clock, Heading, Nature, Verdict};

/// For text. What is within noise is grey.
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
    headings: &[Heading],
    cells: &[Cell],
    clock: &Clock,
    is_wanted: impl Fn(&Heading, &Cell) -> bool,
) {
    let columns = || headings.iter().zip(cells);
    let mut is_shown = false;
    for (heading, cell) in columns().filter(|it| !matches!(it.0.nature, Nature::Baseline { .. })) {
        if let Some(change) = cell.as_change() {
            is_shown.then(|| change_rows(ui, change));
            continue;
        }
        is_shown = is_wanted(heading, cell);
        let was = columns()
            .find(|it| it.0.key == heading.key && matches!(it.0.nature, Nature::Baseline { .. }));
        let texts =
            was.map(|it| it.1).into_iter().chain([cell]).map(|it| it.display(heading.unit, clock));
        is_shown.then(|| figure_row(ui, &heading.title, &texts.collect::<Vec<_>>().join(" → ")));
    }
}
