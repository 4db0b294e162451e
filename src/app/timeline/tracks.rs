//! Paints the timeline's three tracks, and reads values off them.

use egui::{Align2, Color32, Mesh, Rangef, Rect, Sense, Ui, pos2};
use egui_plot::{GridMark, Line, Plot, PlotBounds};

use super::axis::Axis;
use crate::analysis::timeline::{Density, Point, Vitals};
use crate::app::document::Scene;
use crate::app::{theme, widgets};
use crate::query::{TimeRange, units};
use crate::store::Unit;

const TRACK_HEIGHT: f32 = 32.0;
const TRACK_GAP: f32 = 4.0;
pub const TRACKS_HEIGHT: f32 = 3.0 * TRACK_HEIGHT;
const CPU: usize = 0;
const HEAP: usize = 1;
const DENSITY: usize = 2;

pub struct Tracks<'a> {
    pub area: Rect,
    pub axis: Axis,
    pub vitals: Option<&'a [Vitals]>,
    pub density: Option<&'a Density>,
    pub lit: Option<&'a Density>,
}

impl Tracks<'_> {
    pub fn paint(&self, ui: &mut Ui, scene: &Scene, labels_x: f32) {
        let palette = theme::palette(ui);
        for (track, title) in
            [(CPU, "CPU"), (HEAP, "Heap, GC"), (DENSITY, scene.view.source.short_title())]
        {
            let galley =
                widgets::one_line(ui, title, theme::small(), self.area.left() - labels_x - 6.0);
            widgets::paint_line(ui, galley, labels_x, self.rect(track), palette.weak);
        }
        self.plot_lines(ui, scene);
        let painter = ui.painter_at(self.area);
        for pause in self.all_vitals().flat_map(|vitals| &vitals.pauses) {
            let [left, right] = [pause.start, pause.end]
                .map(|time| self.axis.x.expand(4.0).clamp(self.axis.x_of(time)));
            // A pause thinner than its mark is drawn fainter, or many short ones would look like a stall.
            let strength = ((right - left) / 1.5).sqrt().clamp(0.4, 1.0);
            let mark =
                Rect::from_x_y_ranges(left..=right.max(left + 1.5), self.rect(HEAP).y_range());
            painter.rect_filled(mark, 0, palette.pause.gamma_multiply(strength));
        }
        if let Some(density) = self.density {
            let peak = density.weights.iter().copied().fold(0.0, f64::max);
            painter.add(self.bars(density, peak, palette.density));
            if let Some(lit) = self.lit.filter(|lit| lit.bins == density.bins) {
                painter.add(self.bars(lit, peak, palette.lit));
            }
        }
        let lacks =
            |is_empty: fn(&Vitals) -> bool| self.vitals.is_some_and(|all| all.iter().all(is_empty));
        for (track, is_missing, text) in [
            (CPU, lacks(|vitals| vitals.cpu.is_empty()), "No CPU readings"),
            (
                HEAP,
                lacks(|vitals| vitals.heap_peak == 0.0 && vitals.pauses.is_empty()),
                "No heap readings",
            ),
        ] {
            if is_missing {
                let at = pos2(self.area.left() + 6.0, self.rect(track).center().y);
                painter.text(
                    at,
                    Align2::LEFT_CENTER,
                    text,
                    theme::small(),
                    palette.weak.gamma_multiply(0.8),
                );
            }
        }
    }

    /// The figures at `x`, for a tooltip.
    pub fn describe(&self, ui: &mut Ui, scene: &Scene, x: f32) {
        let time = self.axis.time(x);
        ui.set_width(250.0);
        ui.label(
            egui::RichText::new(scene.clock.instant(time, self.axis.ns_per_point() as i64))
                .font(theme::bold(13.0)),
        );
        let around = |points: &[Point]| {
            let next = points.partition_point(|point| point.0 <= time);
            Some((points.get(next.checked_sub(1)?)?.1, points.get(next).map(|point| point.1)))
        };
        for vitals in self.all_vitals() {
            if let Some((_, Some(load))) = around(&vitals.cpu) {
                widgets::figure_row(ui, "CPU", &format!("{} of all cores", units::percent(load)));
            }
            if let Some((used, _)) = around(&vitals.heap) {
                widgets::figure_row(ui, "Heap, last reading", &units::number(used, Unit::Bytes));
            }
        }
        if let Some(pause) = self.pause_near(time) {
            widgets::figure_row(ui, "GC pause", &units::duration(pause.length()));
        }
        for (title, density) in
            [(scene.view.source.short_title(), self.density), ("Highlighted", self.lit)]
        {
            if let Some(Density { bins, weights }) = density
                && let Some(&weight) =
                    weights.get((time.saturating_sub(bins.start) / bins.width) as usize)
            {
                let weight = units::integer(weight.round() as i64, scene.view.source.unit());
                widgets::figure_row(
                    ui,
                    title,
                    &format!("{weight} in {}", units::duration(bins.width)),
                );
            }
        }
    }

    pub fn pause_near(&self, time: i64) -> Option<TimeRange> {
        let distance = |pause: &TimeRange| time.abs_diff(time.clamp(pause.start, pause.end));
        let nearest =
            self.all_vitals().flat_map(|vitals| &vitals.pauses).copied().min_by_key(distance);
        nearest.filter(|pause| distance(pause) as f64 <= 4.0 * self.axis.ns_per_point())
    }

    fn all_vitals(&self) -> impl Iterator<Item = &Vitals> {
        self.vitals.into_iter().flatten()
    }

    fn rect(&self, track: usize) -> Rect {
        let top = self.area.top() + TRACK_HEIGHT * track as f32;
        Rect::from_x_y_ranges(
            self.area.x_range(),
            Rangef::new(top + TRACK_GAP, top + TRACK_HEIGHT - 1.0),
        )
    }

    /// The plot's units are points from its lower left corner, which stay exact at any zoom.
    fn plot_lines(&self, ui: &mut Ui, scene: &Scene) {
        let (palette, area) = (theme::palette(ui), self.area);
        let x = |time: i64| {
            time.saturating_sub(self.axis.visible.start) as f64 / self.axis.ns_per_point()
        };
        let floor = |track| f64::from(area.bottom() - self.rect(track).bottom());
        let line = |name, track, points: &[Point], peak: f64| {
            let y = |value: f64| {
                floor(track) + (value / peak).clamp(0.0, 1.0) * f64::from(self.rect(track).height())
            };
            let points = points.iter().map(|&(time, value)| [x(time), y(value)]).collect();
            // The points are already thinned, and a band would smear steps into slopes.
            Line::new(name, clip(points, f64::from(area.width())))
                .allow_hover(false)
                .allow_band(false)
        };
        let (_, ticks) = self.axis.ticks(scene.clock);
        let plot = Plot::new("timeline")
            .width(area.width())
            .height(area.height())
            .sense(Sense::hover())
            .show_axes(false)
            .show_background(false)
            .show_crosshair(false)
            .show_x(false)
            .show_y(false)
            .show_grid([true, false])
            .grid_color(palette.line)
            .x_grid_spacer(|_| {
                ticks.iter().map(|&time| GridMark { value: x(time), step_size: 200.0 }).collect()
            })
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false);
        let heap_peak = self.all_vitals().map(|vitals| vitals.heap_peak).fold(1.0, f64::max);
        plot.show(ui, |plot| {
            plot.set_plot_bounds(PlotBounds::from_min_max(
                [0.0; 2],
                [area.width().into(), area.height().into()],
            ));
            for vitals in self.all_vitals() {
                let cpu = line("CPU", CPU, &vitals.cpu, 1.0);
                plot.line(cpu.stroke((1.0, palette.cpu)).fill(floor(CPU) as f32).fill_alpha(0.4));
                plot.line(line("Heap", HEAP, &vitals.heap, heap_peak).stroke((1.0, palette.heap)));
            }
        });
    }

    fn bars(&self, density: &Density, peak: f64, colour: Color32) -> Mesh {
        let (mut mesh, track, bins) = (Mesh::default(), self.rect(DENSITY), density.bins);
        let x = |index: usize| {
            self.axis
                .x_of(bins.start.saturating_add(bins.width.saturating_mul(index as i64)))
                .round()
        };
        for (index, &weight) in
            density.weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0)
        {
            let height = ((weight / peak).min(1.0) as f32 * track.height()).round().max(1.0);
            let across = x(index)..=(x(index + 1) - 1.0).max(x(index) + 1.0);
            mesh.add_colored_rect(
                Rect::from_x_y_ranges(across, track.bottom() - height..=track.bottom()),
                colour,
            );
        }
        mesh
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
