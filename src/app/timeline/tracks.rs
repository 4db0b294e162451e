//! Paints the timeline's three tracks, and reads values off them.

use egui::{Align2, Color32, Mesh, Rangef, Rect, Ui, pos2};

use super::plot;
use super::plot::PlotLine;
use crate::analysis::Point;
use crate::analysis::timeline::{Density, Vitals};
use crate::app::timeline::Axis;
use crate::app::{Scene, theme, widgets};
use crate::model::{Source, TimeRange, Unit, units};

const TRACK_HEIGHT: f32 = 32.0;
const TRACK_GAP: f32 = 4.0;
pub const TRACKS_HEIGHT: f32 = 3.0 * TRACK_HEIGHT;
const CPU: usize = 0;
const HEAP: usize = 1;
const DENSITY: usize = 2;

pub struct TimelineTracks<'a> {
    pub area: Rect,
    pub axis: Axis,
    pub source: &'a Source,
    pub vitals: Option<&'a [Vitals]>,
    pub density: Option<&'a Density>,
    pub lit: Option<&'a Density>,
    pub beside: Peaks,
}

/// What the tops of the tracks stand for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Peaks {
    heap: f64,
    density: f64,
}

impl TimelineTracks<'_> {
    pub fn own_peaks(&self) -> Peaks {
        Peaks {
            heap: self.all_vitals().map(|vitals| vitals.heap_peak).fold(1.0, f64::max),
            density: self.density.iter().flat_map(|it| &it.weights).copied().fold(0.0, f64::max),
        }
    }

    pub fn paint(&self, ui: &mut Ui, scene: &Scene, labels_x: f32) {
        let palette = theme::palette(ui);
        for (track, title) in
            [(CPU, "CPU"), (HEAP, "Heap, GC"), (DENSITY, self.source.short_title())]
        {
            let galley =
                widgets::one_line(ui, title, theme::small(), self.area.left() - labels_x - 6.0);
            widgets::paint_line(ui, galley, labels_x, self.rect(track), palette.weak);
        }
        self.plot_lines(ui, scene);
        let painter = ui.painter_at(self.area);
        let pauses = self.all_vitals().flat_map(|vitals| vitals.pauses.iter().copied());
        plot::spans(ui, self.rect(HEAP), self.axis, pauses, palette.pause);
        if let Some(density) = self.density {
            let peak = self.own_peaks().density.max(self.beside.density);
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

    /// Shows the figures at `x` in a tooltip.
    pub fn describe(&self, ui: &mut Ui, scene: &Scene, x: f32) {
        let time = self.axis.time(x);
        ui.set_width(250.0);
        ui.label(
            egui::RichText::new(scene.clock.instant(time, self.axis.ns_per_point() as i64))
                .font(theme::bold(13.0)),
        );
        if scene.clock.mode != crate::query::TimeMode::Elapsed {
            ui.weak(scene.clock.date_and_time(scene.recording().start_ns.saturating_add(time)));
        }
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
            [(self.source.short_title(), self.density), ("Highlighted", self.lit)]
        {
            if let Some(Density { bins, weights }) = density
                && let Some(&weight) =
                    weights.get((time.saturating_sub(bins.start) / bins.width) as usize)
            {
                let weight = units::integer(weight.round() as i64, self.source.unit());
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

    fn plot_lines(&self, ui: &mut Ui, scene: &Scene) {
        let palette = theme::palette(ui);
        let heap_peak = self.own_peaks().heap.max(self.beside.heap);
        let series = self.all_vitals().flat_map(|vitals| {
            [
                PlotLine {
                    points: &vitals.cpu,
                    track: self.rect(CPU),
                    peak: 1.0,
                    colour: palette.cpu,
                    is_filled: true,
                },
                PlotLine {
                    points: &vitals.heap,
                    track: self.rect(HEAP),
                    peak: heap_peak,
                    colour: palette.heap,
                    is_filled: false,
                },
            ]
        });
        plot::lines(ui, self.area, self.axis, scene.clock, series.collect());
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
