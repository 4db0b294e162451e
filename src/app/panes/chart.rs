//! A chart over time, above a table.

use egui::{Align2, Color32, Id, Panel, Rect, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use crate::analysis::plotted::Plotted;
use crate::analysis::series::{Line, Series};
use crate::analysis::timeline::Bins;
use crate::app::jobs::Job;
use crate::app::scene::Scene;
use crate::app::timeline::{self, Axis, Gestures, Wheel, plot};
use crate::app::view::Side;
use crate::app::{theme, widgets};
use crate::export::text::printable;
use crate::query::{Selection, TimeRange, units};
use crate::store::simple_name;

const AXIS_HEIGHT: f32 = 22.0;
const SCALE_WIDTH: f32 = 76.0;

type Lines = Job<(Plotted, Bins), Series>;

#[derive(Default)]
pub struct ChartView {
    lines: Lines,
    baseline: Lines,
    /// Lines of another chart must not linger under this one's title.
    title: String,
}

impl ChartView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        gestures: &mut Gestures,
        plotted: Plotted,
    ) {
        if self.title != plotted.title() {
            *self = Self { title: plotted.title(), ..Self::default() };
        }
        super::chart_panel(ui, Panel::top("chart"), 0.32, |ui| {
            self.show_legend(ui);
            let whole = ui.available_rect_before_wrap();
            let area = whole
                .with_min_x(whole.left() + SCALE_WIDTH)
                .with_max_y(whole.bottom() - AXIS_HEIGHT);
            let axis = gestures.axis(scene, area.x_range());
            self.start_jobs(scene, &plotted, Bins::covering(axis.visible, area.width() as usize));
            super::show_result(ui, &self.lines, |ui, series| {
                self.paint(ui, scene, series, area, axis)
            });
            axis.paint_labels(ui, scene.clock, whole.bottom() - AXIS_HEIGHT / 2.0);
            timeline::paint_range(ui, axis, area, scene.view.selection.range);
            let response = ui.interact(area, Id::unique("chart"), Sense::CLICK | Sense::DRAG);
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Canvas, true, format!("Chart: {}", self.title))
            });
            if let Some((at, series)) = response.hover_pos().zip(self.lines.value()) {
                ui.painter().vline(at.x, area.y_range(), (1.0, theme::palette(ui).weak));
                response.clone().on_hover_ui_at_pointer(|ui| describe(ui, series, axis.time(at.x)));
            }
            gestures.handle(ui, &response, scene, axis, (Wheel::Zooms, area.top()));
        });
    }

    fn start_jobs(&mut self, scene: &mut Scene, plotted: &Plotted, bins: Bins) {
        let want = |job: &mut Lines, scene: &Scene| {
            // The bins say which times are drawn, so dragging a range computes nothing.
            let selection = Selection { range: TimeRange::ALL, ..scene.selection() };
            job.want(
                scene.runner(),
                (selection, (plotted.clone(), bins)),
                |query, (plotted, bins)| plotted.series(query, *bins),
            );
        };
        want(&mut self.lines, scene);
        match scene.view.runs_of(Side::Baseline).first().is_some_and(|run| **run != *scene.opened())
        {
            true => drop(scene.as_baseline(|scene| want(&mut self.baseline, scene))),
            false => self.baseline = Job::default(),
        }
    }

    fn show_legend(&self, ui: &mut Ui) {
        let layout = egui::Layout::left_to_right(egui::Align::Center);
        ui.allocate_ui_with_layout(vec2(ui.available_width(), 18.0), layout, |ui| {
            ui.label(RichText::new(printable(&self.title)).font(theme::bold(13.0)));
            ui.add_space(8.0);
            if self.baseline.value().is_some() {
                widgets::legend_entry(ui, "baseline", theme::palette(ui).text);
            }
            let Some(series) = self.lines.value().filter(|it| it.lines.len() > 1) else { return };
            let mut unnamed = series.lines.len() + series.omitted;
            for (line, colour) in series.lines.iter().zip(colours(ui)) {
                let name = printable(name_of(line));
                if ui.available_width() < name.chars().count() as f32 * 6.5 + 100.0 {
                    break;
                }
                widgets::legend_entry(ui, &name, colour);
                unnamed -= 1;
            }
            (unnamed > 0)
                .then(|| ui.label(RichText::new(format!("and {unnamed} more")).small().weak()));
        });
    }

    fn paint(&self, ui: &mut Ui, scene: &Scene, series: &Series, area: Rect, axis: Axis) {
        let palette = theme::palette(ui);
        let earlier = self.baseline.value().into_iter().flat_map(|it| &it.lines);
        let points = series.lines.iter().chain(earlier.clone()).flat_map(|line| &line.points);
        let (low, high) =
            points.fold((0.0, 0.0), |(low, high), it| (it.1.min(low), it.1.max(high)));
        if series.lines.is_empty() {
            ui.painter().text(
                area.center(),
                Align2::CENTER_CENTER,
                "No readings",
                theme::body(),
                palette.weak,
            );
            return;
        }
        let is_filled = series.lines.len() <= 2 && low == 0.0;
        let own =
            series.lines.iter().zip(colours(ui)).map(|(line, colour)| (line, colour, is_filled));
        let lines = own.chain(earlier.map(|line| (line, palette.text.gamma_multiply(0.75), false)));
        let raised =
            |line: &Line| line.points.iter().map(|&(time, value)| (time, value - low)).collect();
        let lines: Vec<(Vec<_>, _, _)> =
            lines.map(|(line, colour, is_filled)| (raised(line), colour, is_filled)).collect();
        let (track, peak) =
            (area.with_min_y(area.top() + 6.0), (high - low).max(f64::MIN_POSITIVE));
        let drawn = lines.iter().map(|(points, colour, is_filled)| plot::Series {
            points,
            track,
            peak,
            colour: *colour,
            is_filled: *is_filled,
        });
        plot::lines(ui, area, axis, scene.clock, drawn.collect());
        for (corner, value) in [(track.left_top(), high), (track.left_bottom(), low)] {
            let text = units::number(value, series.unit);
            ui.painter().text(
                corner - vec2(8.0, 0.0),
                Align2::RIGHT_CENTER,
                text,
                theme::small(),
                palette.weak,
            );
        }
    }
}

fn colours(ui: &Ui) -> impl Iterator<Item = Color32> + use<> {
    let it = theme::palette(ui);
    [it.teal, it.lit, it.blue, it.orange, it.green, it.red, it.pause, it.neutral]
        .into_iter()
        .cycle()
}

fn name_of(line: &Line) -> &str {
    if line.name.contains(' ') { &line.name } else { simple_name(&line.name) }
}

fn describe(ui: &mut Ui, series: &Series, time: i64) {
    ui.set_width(260.0);
    for line in &series.lines {
        let last = line.points[..line.points.partition_point(|point| point.0 <= time)].last();
        let value = last.map_or("–".to_owned(), |point| units::number(point.1, series.unit));
        widgets::figure_row(ui, &printable(name_of(line)), &value);
    }
}
