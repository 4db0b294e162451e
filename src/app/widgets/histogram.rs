//! Durations on a logarithmic scale. Clicking or dragging over bars chooses them.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::analysis::histogram::Histogram;
use crate::app::theme;
use crate::model::units;

const BARS_HEIGHT: f32 = 64.0;

pub fn histogram(
    ui: &mut Ui,
    histogram: &Histogram,
    colour: Color32,
) -> Option<RangeInclusive<usize>> {
    let (palette, bars) = (theme::palette(ui), &histogram.bars);
    let (area, response) = ui.allocate_exact_size(
        vec2(ui.available_width(), BARS_HEIGHT + 18.0),
        Sense::CLICK | Sense::DRAG,
    );
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Histogram"));
    let (width, floor) = (area.width() / bars.len() as f32, area.top() + BARS_HEIGHT);
    let bar_at = |at: egui::Pos2| (((at.x - area.left()) / width) as usize).min(bars.len() - 1);
    let pointed = response.interact_pointer_pos().or(response.hover_pos()).map(bar_at);
    if response.drag_started()
        && let Some(origin) = ui.input(|input| input.pointer.press_origin())
    {
        ui.data_mut(|data| data.insert_temp(response.id, bar_at(origin)));
    }
    let first = ui
        .data(|data| data.get_temp(response.id))
        .filter(|_| response.dragged() || response.drag_stopped());
    let chosen = pointed.map(|last: usize| {
        first.unwrap_or(last).min(last)..=first.unwrap_or(last).max(last).min(bars.len() - 1)
    });

    let counts = bars.iter().map(|bar| bar.2 as f64).chain(histogram.baseline.iter().copied());
    let (peak, mut free_from) = (counts.fold(f64::MIN_POSITIVE, f64::max), area.left());
    // The rare slow events are the interesting ones, so no bar vanishes.
    let top = |count: f64| {
        floor - if count > 0.0 { (BARS_HEIGHT * (count / peak) as f32).max(2.0) } else { 0.0 }
    };
    for (index, &(from, _, count)) in bars.iter().enumerate() {
        let left = area.left() + width * index as f32;
        let column = Rect::from_x_y_ranges(left..=left + width - 1.0, area.top()..=floor);
        if chosen.as_ref().is_some_and(|chosen| chosen.contains(&index)) {
            ui.painter().rect_filled(column, 0, palette.accent_fill);
        }
        ui.painter().rect_filled(column.with_min_y(top(count as f64)), 1, colour);
        let is_round = bars.len() < 10 || (from > 0 && 10i64.pow(from.ilog10()) == from);
        if is_round && left >= free_from && left + 44.0 <= area.right() {
            ui.painter().vline(left, floor..=floor + 4.0, (1.0, palette.weak));
            let text = units::duration(from).replace(".00", "").replace(".0 ", " ");
            free_from = ui
                .painter()
                .text(pos2(left, floor + 4.0), Align2::LEFT_TOP, text, theme::small(), palette.weak)
                .right()
                + 8.0;
        }
    }
    ui.painter().hline(area.x_range(), floor, (1.0, palette.line));
    let steps = histogram.baseline.iter().enumerate().flat_map(|(index, &count)| {
        [index, index + 1].map(|edge| pos2(area.left() + width * edge as f32 - 0.5, top(count)))
    });
    ui.painter().line(steps.collect(), (1.3, palette.text));
    if !histogram.baseline.is_empty() {
        ui.label(egui::RichText::new("The outline is the baseline.").small().weak());
    }
    let chosen = chosen?;
    let count = bars[chosen.clone()].iter().map(|bar| bar.2).sum();
    let [from, to] = [bars[*chosen.start()].0, bars[*chosen.end()].1].map(units::duration);
    let was =
        histogram.baseline.get(chosen.clone()).map(|bars| bars.iter().sum::<f64>().round() as i64);
    let was = was.map(|count| format!(", against {}", units::count(count))).unwrap_or_default();
    let response = response.on_hover_text_at_pointer(format!(
        "{} from {from} to {to}{was}\nClick or drag to filter",
        units::count(count)
    ));
    ((response.clicked() || response.drag_stopped()) && count > 0).then_some(chosen)
}
