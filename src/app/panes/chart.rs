//! A chart over time, above a table.

use egui::{Align2, Color32, Panel, Rect, RichText, Ui, vec2};

use super::time_chart::{ChartKind, ChartSides, TimeChart};
use crate::analysis::timeline::Plotted;
use crate::analysis::timeline::series::{Series, SeriesLine};
use crate::app::timeline::{Axis, Gestures, plot};
use crate::app::{Scene, theme, widgets};
use crate::export::text::printable;
use crate::model::units;
use crate::store::simple_name;

const LINES: ChartKind<Plotted, Series> = ChartKind {
    margin: 76.0,
    follows_range: false,
    compute: |query, (plotted, bins)| plotted.series(query, *bins),
    paint,
    describe,
};

#[derive(Default)]
pub struct ChartView {
    chart: TimeChart<Plotted, Series>,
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
            self.chart.show(
                ui,
                scene,
                gestures,
                (&LINES, plotted),
                &format!("Chart: {}", self.title),
            );
        });
    }

    fn show_legend(&self, ui: &mut Ui) {
        let layout = egui::Layout::left_to_right(egui::Align::Center);
        ui.allocate_ui_with_layout(vec2(ui.available_width(), 18.0), layout, |ui| {
            ui.label(RichText::new(printable(&self.title)).font(theme::bold(13.0)));
            ui.add_space(8.0);
            if self.chart.baseline.value().is_some() {
                widgets::legend_entry(ui, "baseline", theme::palette(ui).text);
            }
            let Some(series) = self.chart.current.value().filter(|it| it.lines.len() > 1) else {
                return;
            };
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
}

fn paint(
    ui: &mut Ui,
    scene: &Scene,
    (baseline, series): ChartSides<Series>,
    area: Rect,
    axis: Axis,
) {
    let palette = theme::palette(ui);
    let earlier = baseline.into_iter().flat_map(|it| &it.lines);
    let points = series.lines.iter().chain(earlier.clone()).flat_map(|line| &line.points);
    let (low, high) = points.fold((0.0, 0.0), |(low, high), it| (it.1.min(low), it.1.max(high)));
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
    let own = series.lines.iter().zip(colours(ui)).map(|(line, colour)| (line, colour, is_filled));
    let lines = own.chain(earlier.map(|line| (line, palette.text.gamma_multiply(0.75), false)));
    let raised =
        |line: &SeriesLine| line.points.iter().map(|&(time, value)| (time, value - low)).collect();
    let lines: Vec<(Vec<_>, _, _)> =
        lines.map(|(line, colour, is_filled)| (raised(line), colour, is_filled)).collect();
    let (track, peak) = (area.with_min_y(area.top() + 6.0), (high - low).max(f64::MIN_POSITIVE));
    let drawn = lines.iter().map(|(points, colour, is_filled)| plot::PlotLine {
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

fn colours(ui: &Ui) -> impl Iterator<Item = Color32> + use<> {
    let it = theme::palette(ui);
    [it.teal, it.lit, it.blue, it.orange, it.green, it.red, it.pause, it.neutral]
        .into_iter()
        .cycle()
}

fn name_of(line: &SeriesLine) -> &str {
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
