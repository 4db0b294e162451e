//! What the charts over time share: their jobs, their axis, and what the pointer does in them.

use egui::{Id, Rect, Role, Sense, Ui, WidgetInfo};

use crate::Result;
use crate::analysis::Bins;
use crate::app::timeline::{Axis, Gestures, Wheel};
use crate::app::{Job, Scene, Side, theme, timeline};
use crate::query::Query;

const AXIS_HEIGHT: f32 = 22.0;

/// A chart that draws a `V`, which is computed from a `K`.
pub struct TimeChart<K, V> {
    pub current: Job<(K, Bins), V>,
    /// This job runs only if the baseline is another recording.
    pub baseline: Job<(K, Bins), V>,
}

impl<K, V> Default for TimeChart<K, V> {
    fn default() -> Self {
        Self { current: Job::default(), baseline: Job::default() }
    }
}

/// The baseline's chart data, if there is any, and the current side's.
pub type ChartSides<'a, V> = (Option<&'a V>, &'a V);

pub struct ChartKind<K, V> {
    /// The room to the left, for names or a scale.
    pub margin: f32,
    /// If false, the bins alone say which times are drawn, and dragging a range computes nothing.
    pub follows_range: bool,
    pub compute: fn(Query, &(K, Bins)) -> Result<V>,
    pub paint: fn(&mut Ui, &Scene, ChartSides<V>, Rect, Axis),
    /// The tooltip for a time.
    pub describe: fn(&mut Ui, &V, i64),
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> TimeChart<K, V> {
    /// Fills the rest of `ui`. `name` is for screen readers.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        gestures: &mut Gestures,
        (kind, subject): (&ChartKind<K, V>, K),
        name: &str,
    ) {
        let whole = ui.available_rect_before_wrap();
        let area =
            whole.with_min_x(whole.left() + kind.margin).with_max_y(whole.bottom() - AXIS_HEIGHT);
        let axis = gestures.axis(scene, area.x_range());
        self.start_jobs(
            scene,
            kind,
            (subject, Bins::covering(axis.visible, area.width() as usize)),
        );
        super::show_result(ui, &self.current, |ui, current| {
            (kind.paint)(ui, scene, (self.baseline.value(), current), area, axis)
        });
        axis.paint_labels(ui, scene.clock, whole.bottom() - AXIS_HEIGHT / 2.0);
        timeline::paint_range(ui, axis, area, scene.view.selection.range);
        let response = ui.interact(area, Id::unique("time chart"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
        if let Some((at, current)) = response.hover_pos().zip(self.current.value()) {
            ui.painter().vline(at.x, area.y_range(), (1.0, theme::palette(ui).weak));
            response
                .clone()
                .on_hover_ui_at_pointer(|ui| (kind.describe)(ui, current, axis.time(at.x)));
        }
        gestures.handle(ui, &response, scene, axis, (Wheel::Zooms, area.top()));
    }

    fn start_jobs(&mut self, scene: &mut Scene, kind: &ChartKind<K, V>, key: (K, Bins)) {
        let want = |job: &mut Job<_, _>, scene: &Scene| {
            let selection = scene.selection();
            let selection =
                if kind.follows_range { selection } else { selection.timeless(|_| true) };
            job.want(scene, scene.request(key.clone()).within(selection), kind.compute);
        };
        want(&mut self.current, scene);
        match scene.view.runs_of(Side::Baseline).first().is_some_and(|run| **run != *scene.opened())
        {
            true => drop(scene.as_baseline(|scene| want(&mut self.baseline, scene))),
            false => self.baseline = Job::default(),
        }
    }
}
