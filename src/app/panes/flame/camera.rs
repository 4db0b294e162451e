//! Which part of the graph is on screen.

use std::ops::Range;

use egui::{Rangef, Rect, Ui};
use ordered_float::OrderedFloat;

use crate::analysis::flame::{FlameBox, FlameLayout, Label, Shape};
use crate::app::ViewState;
use crate::model::Source;

pub const ROW_HEIGHT: f32 = 20.0;
const GLIDE_SECONDS: f64 = 0.16;
const NARROWEST_WINDOW: f64 = 1e-9;

pub struct Camera {
    /// The visible part of the frame that was zoomed to, from 0 to 1.
    window: Range<f64>,
    /// The scroll position, in points from the root.
    pub scroll: f32,
    /// What was last shown, as parts of the whole graph.
    shown: Range<f64>,
    /// What was shown when a zoom began, and when that was. The time is unset until the next frame.
    glide: Option<(Range<f64>, Option<f64>)>,
    /// The graph and the frame that the camera last followed.
    followed: Option<(Source, Shape, Vec<Label>)>,
}

impl Default for Camera {
    fn default() -> Self {
        Self { window: 0.0..1.0, scroll: 0.0, shown: 0.0..1.0, glide: None, followed: None }
    }
}

impl Camera {
    /// Starts afresh for another graph, and glides to another frame of the same one.
    pub fn follow(&mut self, view: &ViewState) {
        match &self.followed {
            Some(last) if (&last.0, &last.1) != (&view.source, &view.shape) => {
                *self = Self::default()
            }
            Some(last) if last.2 != view.zoom => self.glide_to(0.0..1.0),
            Some(_) => return,
            None => {}
        }
        self.followed = Some((view.source.clone(), view.shape.clone(), view.zoom.clone()));
    }

    /// Moves to the same part of its own graph that `other` shows.
    pub fn move_with(&mut self, other: &Self) {
        (self.window, self.scroll) = (other.window.clone(), other.scroll);
    }

    /// Returns whether the window was narrower than the frame that was zoomed to.
    pub fn reset_window(&mut self) -> bool {
        let was_narrower = self.is_narrowed();
        if was_narrower {
            self.glide_to(0.0..1.0);
        }
        was_narrower
    }

    pub fn is_narrowed(&self) -> bool {
        self.window != (0.0..1.0)
    }

    /// A round window around the visible one, so that small moves need no new layout.
    pub fn window_to_lay_out(&self) -> [OrderedFloat<f64>; 2] {
        let step = (self.window.end - self.window.start).log2().ceil().exp2() / 2.0;
        let start = (self.window.start / step).floor() * step;
        [start, (start + 3.0 * step).min(1.0)].map(OrderedFloat)
    }

    /// `about` and `pan` are parts of the visible width.
    pub fn zoom_and_pan(&mut self, factor: f64, about: f64, pan: f64) {
        let width = self.window.end - self.window.start;
        let new_width = (width / factor).clamp(NARROWEST_WINDOW, 1.0);
        let start = (self.window.start + (about + pan) * width - about * new_width)
            .clamp(0.0, 1.0 - new_width);
        self.window = start..start + new_width;
    }

    pub fn project(
        &mut self,
        ui: &Ui,
        layout: &FlameLayout,
        view: &ViewState,
        (area, least_rows): (Rect, usize),
        root_at_bottom: bool,
    ) -> Projection {
        let zoomed = layout.find(&view.zoom).unwrap_or(layout.zoomed);
        let (frame, total) = (&layout.boxes[zoomed], layout.graph.total() as f64);
        let part = |at: f64| (frame.offset as f64 + at * frame.total as f64) / total;
        self.shown = part(self.window.start)..part(self.window.end);
        if let Some((from, began)) = &mut self.glide {
            let now = ui.input(|input| input.time);
            let progress = ((now - *began.get_or_insert(now)) / GLIDE_SECONDS).min(1.0);
            let left = (1.0 - progress).powi(3);
            self.shown = egui::lerp(self.shown.start..=from.start, left)
                ..egui::lerp(self.shown.end..=from.end, left);
            self.glide.take_if(|_| progress >= 1.0);
            ui.request_repaint();
        }
        let weights = self.shown.start * total..self.shown.end * total;
        let rows = (0..layout.rows.len())
            .take_while(|&depth| !layout.overlapping(depth, weights.clone()).is_empty());
        let height = (rows.count().max(least_rows) as f32 + 0.5) * ROW_HEIGHT;
        self.scroll = self.scroll.clamp(0.0, (height - area.height()).max(0.0));
        Projection { area, weights, scroll: self.scroll.round(), height, root_at_bottom, zoomed }
    }

    /// Scrolls and pans as little as will bring a box into sight.
    pub fn reveal(&mut self, flame_box: &FlameBox, projection: &Projection) {
        let top = flame_box.depth() as f32 * ROW_HEIGHT;
        self.scroll = self
            .scroll
            .max(top + 3.0 * ROW_HEIGHT - projection.area.height())
            .min(top - ROW_HEIGHT);
        let (across, area) = (projection.x_range(flame_box), projection.area);
        if across.max <= area.left() || across.min >= area.right() {
            self.zoom_and_pan(
                1.0,
                0.0,
                f64::from((across.center() - area.center().x) / area.width()),
            );
        }
    }

    fn glide_to(&mut self, window: Range<f64>) {
        (self.window, self.glide) = (window, Some((self.shown.clone(), None)));
    }
}

/// Places boxes on the screen, for one frame.
pub struct Projection {
    pub area: Rect,
    /// The span of weight that fills the width.
    pub weights: Range<f64>,
    pub scroll: f32,
    /// The height of all the rows that have a box in the visible span.
    pub height: f32,
    pub root_at_bottom: bool,
    /// The box that was zoomed to.
    pub zoomed: usize,
}

impl Projection {
    pub fn visible_depths(&self) -> Range<usize> {
        (self.scroll / ROW_HEIGHT) as usize
            ..((self.scroll + self.area.height()) / ROW_HEIGHT) as usize + 1
    }

    /// The box's place on screen, cut to the area's width.
    pub fn rect(&self, flame_box: &FlameBox) -> Rect {
        let from_root = flame_box.depth() as f32 * ROW_HEIGHT - self.scroll;
        let top = if self.root_at_bottom {
            self.area.bottom() - from_root - ROW_HEIGHT
        } else {
            self.area.top() + from_root
        };
        Rect::from_x_y_ranges(
            self.x_range(flame_box).intersection(self.area.x_range()),
            top..=top + ROW_HEIGHT,
        )
    }

    pub fn box_at(&self, layout: &FlameLayout, at: egui::Pos2) -> Option<usize> {
        let from_root =
            if self.root_at_bottom { self.area.bottom() - at.y } else { at.y - self.area.top() };
        let weight = egui::lerp(
            self.weights.start..=self.weights.end,
            f64::from((at.x - self.area.left()) / self.area.width()),
        );
        layout.overlapping(((from_root + self.scroll) / ROW_HEIGHT) as usize, weight..weight).next()
    }

    fn x_range(&self, flame_box: &FlameBox) -> Rangef {
        let scale = f64::from(self.area.width()) / (self.weights.end - self.weights.start);
        let x =
            |weight: i64| self.area.left() + ((weight as f64 - self.weights.start) * scale) as f32;
        Rangef::new(x(flame_box.offset), x(flame_box.offset + flame_box.total))
    }
}
