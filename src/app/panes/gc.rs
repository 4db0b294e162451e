//! The GC pane.

use std::sync::{Arc, LazyLock};

use egui::{Align2, Panel, Rect, RichText, Sense, Ui, pos2, vec2};

use super::sheet::TableView;
use super::time_chart::{ChartKind, ChartSides, TimeChart};
use crate::analysis::table::{ColumnKey, TableDef, key};
use crate::analysis::timeline::gc_chart;
use crate::analysis::timeline::gc_chart::Chart;
use crate::analysis::{Point, gc};
use crate::app::timeline::plot::PlotLine;
use crate::app::timeline::{Axis, Gestures, plot};
use crate::app::{Job, Scene, theme, widgets};
use crate::export::text::printable;
use crate::model::{Unit, units};
use crate::query::{Cell, Table};

/// What is shown beside a collection: a table, and the column of its figure.
static PARTS: [(&LazyLock<TableDef>, ColumnKey); 4] = [
    (&gc::GC_PAUSE_PHASES, key::total_ns),
    (&gc::GC_CONCURRENT_PHASES, key::total_ns),
    (&gc::GC_REFERENCES, key::count),
    (&gc::GC_TENURING, key::max_bytes),
];
const NAMES_WIDTH: f32 = 104.0;
const HEAP: ChartKind<(), Chart> = ChartKind {
    margin: NAMES_WIDTH,
    follows_range: true,
    compute: |query, &((), bins)| gc_chart::chart(query, bins),
    paint: paint_chart,
    describe,
};

#[derive(Default)]
pub struct GcPane {
    summary: Job<(), Arc<Table>>,
    chart: TimeChart<(), Chart>,
    parts: Job<(), Vec<Arc<Table>>>,
}

impl GcPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        sheet: &mut TableView,
        gestures: &mut Gestures,
    ) {
        let colour = theme::palette(ui).pause;
        self.summary.want(scene, scene.comparison(()), |query, ()| {
            gc::GC_PAUSES.sheet(query, &Default::default())
        });
        if sheet.is_ready_for_more(scene) {
            let selection = scene
                .view
                .selection
                .narrowed(sheet.event_set().map_or(&[], |event_set| &event_set.filters));
            self.parts.want(scene, scene.request(()).within(selection), |query, ()| {
                PARTS.iter().map(|part| part.0.sheet(query, &Default::default())).collect()
            });
        }
        let is_whole = sheet.row().is_none();
        sheet.show_sides(ui, scene, colour, None, |ui, scene| {
            if let Some(summary) = self.summary.value().filter(|_| is_whole) {
                show_summary(ui, scene, summary);
            }
            for (sheet, &(view, column)) in
                self.parts.value().into_iter().flatten().zip(&PARTS).take(if is_whole {
                    0
                } else {
                    PARTS.len()
                })
            {
                show_part(ui, scene, view.title, sheet, column);
            }
        });
        super::chart_panel(ui, Panel::top("heap"), 0.52, |ui| self.show_chart(ui, scene, gestures));
        sheet.show_table(ui, scene, colour, |_, _| {});
    }

    fn show_chart(&mut self, ui: &mut Ui, scene: &mut Scene, gestures: &mut Gestures) {
        let palette = theme::palette(ui);
        ui.allocate_ui_with_layout(
            vec2(ui.available_width(), 18.0),
            egui::Layout::left_to_right(egui::Align::Center),
            |ui| {
                for (name, colour) in [
                    ("used", palette.green),
                    ("committed", palette.heap),
                    ("after GC", palette.lit),
                ] {
                    widgets::legend_entry(ui, name, colour);
                }
                if self.chart.baseline.value().is_some() {
                    widgets::legend_entry(ui, "baseline", palette.text);
                }
                if let Some([from, to]) = self.chart.current.value().and_then(|chart| chart.trend) {
                    let rate = (to.1 - from.1) * 1e9 / to.0.abs_diff(from.0) as f64;
                    widgets::legend_entry(
                        ui,
                        &format!(
                            "trend {}{}",
                            if rate > 0.0 { "+" } else { "" },
                            units::number(rate, Unit::BytesPerSecond)
                        ),
                        palette.accent,
                    );
                }
                if scene.recording().jvms.len() > 1 {
                    ui.label(RichText::new("of the first selected JVM").small().weak());
                }
            },
        );
        self.chart.show(ui, scene, gestures, (&HEAP, ()), "Heap chart");
    }
}

fn paint_chart(
    ui: &mut Ui,
    scene: &Scene,
    (baseline, chart): ChartSides<Chart>,
    area: Rect,
    axis: Axis,
) {
    let none = Chart::default();
    let baseline = baseline.unwrap_or(&none);
    let palette = theme::palette(ui);
    // Tracks are placed from the bottom up. In a low chart the thinner ones give way to the heap.
    let mut bottom = area.bottom();
    let mut take = |height: f32| {
        bottom -= height;
        area.with_min_y(bottom + 3.0).with_max_y(bottom + height)
    };
    let thin = if area.height() > 130.0 { (area.height() * 0.16).min(40.0) } else { 0.0 };
    let unless = |is_empty: bool, height: f32| if is_empty { 0.0 } else { height };
    let strip = if chart.used.is_empty() { area.height() / 2.0 } else { 16.0 };
    let [concurrent, earlier_pauses, pauses, metaspace, rate] = [
        unless(chart.concurrent.is_empty(), strip),
        unless(baseline.pauses.is_empty(), strip),
        strip,
        unless(chart.metaspace.is_empty(), thin),
        unless(chart.allocation_rate.is_empty(), thin),
    ]
    .map(&mut take);
    let heap = area.with_max_y(bottom);
    let peak = |lines: &[&[Point]]| {
        lines.iter().copied().flatten().map(|point| point.1).fold(0.0, f64::max)
    };
    let peaks = [
        peak(&[&chart.used, &chart.committed, &baseline.used]),
        peak(&[&chart.allocation_rate, &baseline.allocation_rate]),
        peak(&[&chart.metaspace, &baseline.metaspace]),
    ];
    let faint = palette.text.gamma_multiply(0.75);
    let trend = chart.trend.as_ref().map_or(&[][..], |trend| trend);
    let series = [
        (&chart.used[..], heap, 0, palette.green, true),
        (&chart.committed, heap, 0, palette.heap, false),
        (trend, heap, 0, palette.accent, false),
        (&chart.after_gc, heap, 0, palette.lit, false),
        (&chart.allocation_rate, rate, 1, palette.teal, true),
        (&chart.metaspace, metaspace, 2, palette.blue, true),
        (&baseline.used, heap, 0, faint, false),
        (&baseline.allocation_rate, rate, 1, faint, false),
        (&baseline.metaspace, metaspace, 2, faint, false),
    ];
    let series = series.into_iter().filter(|it| it.1.is_positive());
    let series = series.map(|(points, track, peak, colour, is_filled)| PlotLine {
        points,
        track,
        peak: peaks[peak].max(1.0),
        colour,
        is_filled,
    });
    plot::lines(ui, area, axis, scene.clock, series.collect());
    plot::spans(ui, pauses, axis, chart.pauses.iter().copied(), palette.pause);
    plot::spans(ui, earlier_pauses, axis, baseline.pauses.iter().copied(), faint);
    plot::spans(ui, concurrent, axis, chart.concurrent.iter().copied(), palette.density);
    let top = |index: usize, unit| {
        if peaks[index] > 0.0 {
            format!("up to {}", units::number(peaks[index], unit))
        } else {
            "no readings".to_owned()
        }
    };
    let tracks = [
        (heap, "Heap", top(0, Unit::Bytes)),
        (rate, "Allocation", top(1, Unit::BytesPerSecond)),
        (metaspace, "Metaspace", top(2, Unit::Bytes)),
        (pauses, "Pauses", String::new()),
        (earlier_pauses, "Baseline pauses", String::new()),
        (concurrent, "Concurrent", String::new()),
    ];
    for (track, name, scale) in tracks.into_iter().filter(|it| it.0.is_positive()) {
        ui.painter().text(
            pos2(area.left() - NAMES_WIDTH, track.center().y),
            Align2::LEFT_CENTER,
            name,
            theme::small(),
            palette.weak,
        );
        let galley = widgets::one_line(ui, &scale, egui::FontId::proportional(11.0), f32::INFINITY);
        let place =
            Align2::RIGHT_TOP.anchor_size(track.right_top() + vec2(-2.0, 2.0), galley.size());
        ui.painter().rect_filled(place, 2, palette.canvas.gamma_multiply(0.75));
        ui.painter().galley(place.min, galley, palette.weak);
    }
}

fn describe(ui: &mut Ui, chart: &Chart, time: i64) {
    ui.set_width(230.0);
    for (name, points, unit) in [
        ("Used, last reading", &chart.used, Unit::Bytes),
        ("Committed", &chart.committed, Unit::Bytes),
        ("After the last GC", &chart.after_gc, Unit::Bytes),
        ("Allocation", &chart.allocation_rate, Unit::BytesPerSecond),
        ("Metaspace", &chart.metaspace, Unit::Bytes),
    ] {
        let reading = points[..points.partition_point(|point| point.0 <= time)].last();
        widgets::figure_row(
            ui,
            name,
            &reading.map_or("–".to_owned(), |point| units::number(point.1, unit)),
        );
    }
}

fn show_summary(ui: &mut Ui, scene: &Scene, table: &Table) {
    let has_stalls = table
        .find(key::stalls)
        .is_some_and(|at| table.rows.iter().any(|row| row[at] != Cell::Integer(0)));
    for row in &table.rows {
        widgets::figures(ui, &table.columns, row, scene.clock, |it, _| {
            has_stalls || !it.key.starts_with("stall")
        });
    }
    ui.label(RichText::new(printable(&table.notes.join(" "))).small().weak());
}

fn show_part(ui: &mut Ui, scene: &Scene, title: &str, table: &Table, key: ColumnKey) {
    let Some(column) = table.find(key) else { return };
    let rows: Vec<_> = table
        .rows
        .iter()
        .filter_map(|row| Some((row, row[column].as_number().filter(|&it| it > 0.0)?)))
        .collect();
    let (peak, colour) =
        (rows.iter().map(|row| row.1).fold(0.0, f64::max), theme::palette(ui).pause);
    widgets::list(ui, title, &rows, |ui, (row, value)| {
        let name = if let Cell::Integer(age) = row[0] {
            format!("Age {age}")
        } else {
            printable(&row[0].display(Unit::Plain, scene.clock)).into_owned()
        };
        widgets::bar_row(
            ui,
            &name,
            value / peak,
            &row[column].display(table.columns[column].unit, scene.clock),
            colour,
            Sense::hover(),
        );
    });
}
