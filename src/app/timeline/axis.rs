//! Maps time to the screen, and labels it.

use egui::{Rangef, Ui, pos2};

use crate::app::theme;
use crate::model::TimeRange;
use crate::query::Clock;

#[derive(Clone, Copy)]
pub struct Axis {
    pub x: Rangef,
    pub visible: TimeRange,
}

impl Axis {
    pub fn ns_per_point(self) -> f64 {
        self.visible.length() as f64 / f64::from(self.x.span().max(1.0))
    }

    pub fn x_of(self, time: i64) -> f32 {
        self.x.min + (time.saturating_sub(self.visible.start) as f64 / self.ns_per_point()) as f32
    }

    pub fn time(self, x: f32) -> i64 {
        self.visible.start.saturating_add((f64::from(x - self.x.min) * self.ns_per_point()) as i64)
    }

    /// The time at `x`, rounded to a power of ten near the size of a point so that it reads well.
    pub fn round_time(self, x: f32, clock: &Clock) -> i64 {
        let step = 10i64.pow((self.ns_per_point() * 2.5).max(1.0).log10() as u32);
        let time = self.time(self.x.clamp(x)).saturating_add(step / 2);
        time - time.saturating_add(clock.round_offset()).rem_euclid(step)
    }

    /// The step between round times that have room for a label, and those times.
    pub fn ticks(self, clock: &Clock) -> (i64, Vec<i64>) {
        const SECONDS: [i64; 15] =
            [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200];
        let decimal = |powers: std::ops::Range<u32>| {
            powers.flat_map(|power| [1, 2, 5].map(|digit| digit * 10i64.pow(power)))
        };
        let days = decimal(0..5).map(|days| days * 86_400);
        let mut steps = decimal(0..9)
            .chain(SECONDS.into_iter().chain(days).map(|seconds| seconds * 1_000_000_000));
        let has_room = |&step: &i64| {
            let label_width = 7.0 * clock.instant(self.visible.end, step).len() as f64;
            step as f64 / self.ns_per_point() >= label_width + 56.0
        };
        let step = steps.find(has_room).unwrap_or(i64::MAX);
        let first = self.visible.start
            - self.visible.start.saturating_add(clock.round_offset()).rem_euclid(step);
        let times = std::iter::successors(Some(first), |time| time.checked_add(step));
        (
            step,
            times
                .skip_while(|&time| time < self.visible.start)
                .take_while(|&time| time <= self.visible.end)
                .collect(),
        )
    }

    pub fn paint_labels(self, ui: &Ui, clock: &Clock, y: f32) {
        let ((step, times), palette) = (self.ticks(clock), theme::palette(ui));
        for time in times {
            let galley = ui.painter().layout_no_wrap(
                clock.instant(time, step),
                theme::small(),
                palette.weak,
            );
            let x = self.x_of(time);
            ui.painter().vline(x, y - 5.0..=y + 11.0, (1.0, palette.line));
            if x + 4.0 + galley.size().x <= self.x.max {
                ui.painter().galley(pos2(x + 4.0, y - galley.size().y / 2.0), galley, palette.weak);
            }
        }
    }
}
