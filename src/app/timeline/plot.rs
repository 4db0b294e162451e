//! Draws lines and spans over a time axis.

use egui::{Align2, Color32, Rect, Sense, StrokeKind, Ui, pos2, vec2};
use egui_plot::{GridMark, Line, Plot, PlotBounds};

use crate::analysis::Point;
use crate::app::theme;
use crate::app::timeline::Axis;
use crate::model::TimeRange;
use crate::query::Clock;

pub struct PlotLine<'a> {
    pub points: &'a [Point],
    /// The line's part of the area, with zero at the bottom and `peak` at the top.
    pub track: Rect,
    pub peak: f64,
    pub colour: Color32,
    pub is_filled: bool,
}

/// The plot's units are points from its lower left corner, which stay exact at any zoom.
pub fn lines(ui: &mut Ui, area: Rect, axis: Axis, clock: &Clock, series: Vec<PlotLine>) {
    if !area.is_positive() {
        return;
    }
    let x = |time: i64| time.saturating_sub(axis.visible.start) as f64 / axis.ns_per_point();
    let (_, ticks) = axis.ticks(clock);
    let plot = Plot::new("plot")
        .width(area.width())
        .height(area.height())
        .sense(Sense::hover())
        .show_axes(false)
        .show_background(false)
        .show_crosshair(false)
        .show_x(false)
        .show_y(false)
        .show_grid([true, false])
        .grid_color(theme::palette(ui).line)
        .x_grid_spacer(|_| {
            ticks.iter().map(|&time| GridMark { value: x(time), step_size: 200.0 }).collect()
        })
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false);
    plot.show(&mut ui.new_child(egui::UiBuilder::new().max_rect(area)), |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max(
            [0.0; 2],
            [area.width().into(), area.height().into()],
        ));
        for PlotLine { points, track, peak, colour, is_filled } in series {
            let floor = area.bottom() - track.bottom();
            let y = |value: f64| {
                f64::from(floor) + (value / peak).clamp(0.0, 1.0) * f64::from(track.height())
            };
            let points = points.iter().map(|&(time, value)| [x(time), y(value)]).collect();
            // The points are already thinned, and a band would smear steps into slopes.
            let line = Line::new("", clip(points, area.width().into()))
                .allow_hover(false)
                .allow_band(false);
            let line = line.stroke((1.0, colour));
            plot.line(if is_filled { line.fill(floor).fill_alpha(0.35) } else { line });
        }
    });
}

pub fn spans(
    ui: &Ui,
    track: Rect,
    axis: Axis,
    spans: impl Iterator<Item = TimeRange>,
    colour: Color32,
) {
    let painter = ui.painter_at(track);
    for span in spans {
        let [left, right] =
            [span.start, span.end].map(|time| axis.x.expand(4.0).clamp(axis.x_of(time)));
        // A span thinner than its mark is fainter, or many short ones would look like a stall.
        let strength = ((right - left) / 1.5).sqrt().clamp(0.4, 1.0);
        let mark = Rect::from_x_y_ranges(left..=right.max(left + 1.5), track.y_range());
        painter.rect_filled(mark, 0, colour.gamma_multiply(strength));
    }
}

/// Brings points that are far outside the plot to its edges, along their lines.
fn clip(points: Vec<[f64; 2]>, width: f64) -> Vec<[f64; 2]> {
    let at = |index: usize| {
        let [x, y] = points[index];
        let neighbour =
            if x < 0.0 { points.get(index + 1) } else { points.get(index.wrapping_sub(1)) };
        match (x.clamp(-2.0, width + 2.0), neighbour) {
            (edge, Some(&[x2, y2])) if edge != x && x2 != x => {
                [edge, y + (y2 - y) * ((edge - x) / (x2 - x)).clamp(0.0, 1.0)]
            }
            (edge, _) => [edge, y],
        }
    };
    (0..points.len()).map(at).collect()
}

/// Dims what is outside the selected range.
pub fn paint_range(ui: &Ui, axis: Axis, tracks: Rect, range: TimeRange) {
    if range == TimeRange::ALL {
        return;
    }
    let (palette, painter) = (theme::palette(ui), ui.painter_at(tracks.expand(1.0)));
    let [left, right] =
        [range.start, range.end].map(|time| axis.x.expand(4.0).clamp(axis.x_of(time)));
    let band = Rect::from_x_y_ranges(left..=right.max(left + 2.0), tracks.y_range());
    for outside in [tracks.with_max_x(band.left()), tracks.with_min_x(band.right())] {
        painter.rect_filled(outside, 0, palette.canvas.gamma_multiply(0.6));
    }
    painter.rect(
        band,
        0,
        palette.accent.gamma_multiply(0.07),
        (1.0, palette.accent),
        StrokeKind::Inside,
    );
    for x in [band.left(), band.right()] {
        painter.rect_filled(
            Align2::CENTER_CENTER.anchor_size(pos2(x, band.center().y), vec2(4.0, 20.0)),
            2,
            palette.accent,
        );
    }
}
