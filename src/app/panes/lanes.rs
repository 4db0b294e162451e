//! A lane for each thread or pool, coloured by what it was doing.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{
    Align, Id, Layout, Mesh, Rect, Response, RichText, Role, Sense, Tooltip, Ui, WidgetInfo, vec2,
};
use itertools::Itertools;

use crate::analysis::Bins;
use crate::analysis::table::stacks;
use crate::analysis::timeline::lanes;
use crate::analysis::timeline::lanes::{Lane, LaneEvent, LaneQuery, Lanes};
use crate::app::timeline::{Axis, Gestures, Wheel, plot};
use crate::app::widgets::Icon;
use crate::app::{Job, Scene, theme, timeline, widgets};
use crate::export::text::printable;
use crate::model::{Activity, Source, TimeRange, units};
use crate::query::Selection;
use crate::store::ThreadId;

/// A few lanes grow to fill the room.
const LANE_HEIGHTS: egui::Rangef = egui::Rangef { min: 21.0, max: 56.0 };
const NAMES_WIDTH: f32 = 168.0;
const AXIS_HEIGHT: f32 = 22.0;
const BIN_WIDTH: f32 = 1.5;
/// Lanes are fetched in pages, so that scrolling seldom waits.
const PAGE: usize = 8;

/// The events, threads and time under the pointer.
type Spot = (Source, Arc<[ThreadId]>, TimeRange);

#[derive(Default)]
pub struct LanesView {
    lanes: Job<LaneQuery, Lanes>,
    hovered: Job<Spot, Option<LaneEvent>>,
    /// The event that was clicked.
    pinned: Option<LaneEvent>,
    wants_pin: bool,
    expanded: BTreeSet<String>,
    /// The scroll position, in lanes.
    scroll: f64,
}

impl LanesView {
    /// Lanes of locks show every thread apart, and who held the lock.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        gestures: &mut Gestures,
        title: &str,
        (selection, source): (&Selection, Source),
        may_start: bool,
    ) {
        let whose = if scene.is_comparing() { ", current side" } else { "" };
        self.show_legend(ui, &format!("{title}{whose}"));
        let whole = ui.available_rect_before_wrap();
        let body = whole.with_max_y(whole.bottom() - AXIS_HEIGHT);
        let (names, area) =
            body.split_left_right_at_x(body.left() + NAMES_WIDTH.min(body.width() * 0.28));
        let count = self.lanes.value().map_or(0.0, |lanes| lanes.count as f64);
        let tallest = if source == Source::Lock { 28.0 } else { LANE_HEIGHTS.max };
        let height = LANE_HEIGHTS.clamp(body.height() / count.max(1.0) as f32).min(tallest).floor();
        let (axis, room) =
            (gestures.axis(scene, area.x_range()), f64::from(body.height() / height).max(1.0));
        let response = ui.interact(area, Id::unique("lanes"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Lanes"));
        if ui.rect_contains_pointer(body) {
            self.scroll -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / height);
        }

        self.scroll = widgets::scroll_bar(ui, area, self.scroll, room, count)
            .unwrap_or(self.scroll)
            .clamp(0.0, (count - room).max(0.0));

        let (first, is_lock) = (self.scroll as usize / PAGE * PAGE, source == Source::Lock);
        let request = LaneQuery {
            source: source.clone(),
            with_holders: is_lock,
            expanded: (!is_lock).then(|| self.expanded.clone()),
            shown: first..first + PAGE + (body.height() / LANE_HEIGHTS.min) as usize + 2,
            bins: Bins::covering(axis.visible, (area.width() / BIN_WIDTH) as usize),
        };
        let filters = selection.timeless(|_| true);
        if may_start {
            self.lanes.want(scene, scene.request(request).within(filters.clone()), lanes::of);
        }
        let mut clipped = ui.new_child(egui::UiBuilder::new().max_rect(body));
        clipped.shrink_clip_rect(body);
        let (mut pointed, scroll, expanded) = (None, self.scroll, &mut self.expanded);
        super::show_result(&mut clipped, &self.lanes, |ui, lanes| {
            for (index, lane) in lanes.request.shown.clone().zip(&lanes.lanes) {
                let top = body.top() + ((index as f64 - scroll) as f32 * height).round();
                let row = body.with_min_y(top).with_max_y(top + height);
                if ui.is_rect_visible(row) {
                    show_name(ui, scene, lane, row.with_max_x(names.right()), expanded);
                    paint_lane(
                        ui,
                        lane,
                        row.with_min_x(area.left()).shrink2(vec2(0.0, 2.0)),
                        axis,
                        lanes.request.bins,
                    );
                }
                if response.hover_pos().is_some_and(|at| row.contains(at)) {
                    pointed = Some(lane.threads.clone());
                }
            }
            let used =
                area.with_max_y(area.bottom().min(area.top() + (count - scroll) as f32 * height));
            for (activity, is_gc) in [(Activity::Gc, true), (Activity::Safepoint, false)] {
                let stops = lanes.stops.iter().filter(|stop| stop.1 == is_gc).map(|stop| stop.0);
                plot::spans(
                    ui,
                    used,
                    axis,
                    stops,
                    theme::palette(ui).activity(activity).gamma_multiply(0.5),
                );
            }
        });
        axis.paint_labels(ui, scene.clock, whole.bottom() - AXIS_HEIGHT / 2.0);
        timeline::paint_range(ui, axis, area, scene.view.selection.range);
        if let Some((threads, at)) = pointed
            .zip(response.hover_pos())
            .filter(|_| !response.dragged() && self.lanes.is_fresh())
        {
            let around = TimeRange {
                start: axis.time(at.x - 1.5),
                end: axis.time(at.x + 1.5).saturating_add(1),
            };
            self.hovered.want(
                scene,
                scene.request((source, threads, around)).within(filters),
                |query, (source, threads, around)| lanes::moment(query, source, threads, *around),
            );
            self.follow_pointer(ui, &response, scene);
        }
        gestures.handle(ui, &response, scene, axis, (Wheel::Scrolls, area.top()));
    }

    pub fn show_pinned(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let Some(moment) = &self.pinned else { return };
        widgets::titles(ui, "The event that you clicked", "");
        describe(ui, scene, moment);
        widgets::stack(ui, &moment.stack, scene.commands);
        let is_dismissed = ui.horizontal(|ui| {
            if ui.button("Select its time").clicked() {
                scene.select(moment.span);
            }
            ui.button("Dismiss").clicked()
        });
        ui.separator();
        self.pinned.take_if(|_| {
            is_dismissed.inner || scene.is_asked(crate::app::action::Action::ResetZoom)
        });
    }

    fn follow_pointer(&mut self, ui: &Ui, response: &Response, scene: &Scene) {
        let moment = self.hovered.value().and_then(Option::as_ref);
        self.wants_pin |= response.clicked();
        if self.hovered.is_fresh() && std::mem::take(&mut self.wants_pin) {
            self.pinned = moment.cloned();
            ui.request_repaint();
        }
        if let Some(moment) = moment {
            Tooltip::always_open(
                ui.ctx().clone(),
                ui.layer_id(),
                response.id,
                egui::PopupAnchor::Pointer,
            )
            .gap(14.0)
            .show(|ui| {
                ui.set_width(300.0);
                ui.spacing_mut().item_spacing.y = 3.0;
                describe(ui, scene, moment);
            });
        }
    }

    fn show_legend(&self, ui: &mut Ui, title: &str) {
        let (palette, lanes) = (theme::palette(ui), self.lanes.value());
        let layers = lanes.into_iter().flat_map(|it| &it.lanes).flat_map(|lane| lane.layers.keys());
        let stops = lanes
            .into_iter()
            .flat_map(|it| &it.stops)
            .map(|stop| if stop.1 { Activity::Gc } else { Activity::Safepoint });
        let activities = layers
            .flat_map(|&(is_idle, activity)| {
                [activity, if is_idle { Activity::Idle } else { activity }]
            })
            .chain(stops);
        let activities: BTreeSet<_> = activities.collect();
        ui.allocate_ui_with_layout(
            vec2(ui.available_width(), 18.0),
            Layout::left_to_right(Align::Center).with_main_wrap(true),
            |ui| {
                ui.label(RichText::new(title).font(theme::bold(13.0)));
                ui.add_space(10.0);
                for activity in activities {
                    let name = match activity {
                        Activity::Holding => "holding (inferred)",
                        Activity::Idle => "faint: idle",
                        other => other.name(),
                    };
                    widgets::legend_entry(
                        ui,
                        name,
                        palette.activity(activity).gamma_multiply(if activity == Activity::Idle {
                            0.25
                        } else {
                            1.0
                        }),
                    );
                }
            },
        );
    }
}

fn describe(ui: &mut Ui, scene: &Scene, moment: &LaneEvent) {
    let what = if moment.is_idle {
        format!("{}, idle", moment.activity.doing())
    } else {
        moment.activity.doing().to_owned()
    };
    let length = if moment.activity == Activity::Running {
        "one sample".to_owned()
    } else {
        units::duration(moment.span.length())
    };
    widgets::figure_row(ui, &what, &length);
    widgets::figure_row(ui, "Thread", &printable(&moment.thread));
    widgets::figure_row(ui, "From", &scene.clock.instant(moment.span.start, 1_000));
    if let Some((method, _)) = stacks::own_frame(&moment.stack) {
        widgets::figure_row(ui, "In", &printable(method.short_name()));
    }
}

fn show_name(
    ui: &Ui,
    scene: &mut Scene,
    lane: &Lane,
    place: Rect,
    expanded: &mut BTreeSet<String>,
) {
    let palette = theme::palette(ui);
    let name = if lane.is_expanded.is_some() {
        format!("{} ({})", lane.name, units::count(lane.threads.len() as i64))
    } else {
        lane.name.clone()
    };
    let response =
        ui.interact(place, Id::unique(("lane", &lane.name, lane.threads[0].0)), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Lane {name}")));
    let left = place.left() + if lane.is_member { 26.0 } else { 14.0 };
    let colour =
        if response.hovered() || lane.is_expanded.is_some() { palette.text } else { palette.weak };
    widgets::paint_line(
        ui,
        widgets::one_line(ui, &name, theme::small(), place.right() - left - 4.0),
        left,
        place,
        colour,
    );
    if let Some(is_expanded) = lane.is_expanded {
        (if is_expanded { Icon::Down } else { Icon::Right }).paint(
            ui.painter(),
            place.left_center() + vec2(4.0, 0.0),
            palette.weak,
        );
    }
    let mut filter = || scene.narrow(lane.filter.clone());
    response.context_menu(|ui| {
        if ui.button("Filter to it").clicked() {
            filter();
        }
    });
    let response = response.on_hover_text(format!("{}\nRight-click to filter", printable(&name)));
    if response.clicked() && lane.is_expanded.is_some() && !expanded.remove(&lane.name) {
        expanded.insert(lane.name.clone());
    }
}

/// Each column is shared among the activities, as the lane's threads shared that moment.
fn paint_lane(ui: &Ui, lane: &Lane, rect: Rect, axis: Axis, bins: Bins) {
    let (palette, mut mesh) = (theme::palette(ui), Mesh::default());
    ui.painter().rect_filled(rect, 2, palette.panel);
    let total = |bin: usize| lane.layers.values().map(|times| times[bin]).sum::<f64>();
    let full =
        if lane.threads.len() == 1 { 0.0 } else { (0..bins.count).map(total).fold(0.0, f64::max) };
    // One thread's waits are blocks, so a column that they fill a third of is drawn full.
    let least = bins.width as f64 / if lane.threads.len() == 1 { 3.0 } else { 1.0 };
    let scales = (0..bins.count)
        .map(|bin| f64::from(rect.height()) / total(bin).max(full).max(least))
        .collect_vec();
    let x = |bin: usize| {
        rect.x_range()
            .clamp(axis.x_of(bins.start.saturating_add(bins.width.saturating_mul(bin as i64))))
    };
    let mut floors = vec![rect.bottom(); bins.count];
    for (&(is_idle, activity), times) in &lane.layers {
        let colour = palette.activity(activity).gamma_multiply(if is_idle { 0.22 } else { 1.0 });
        let columns = times
            .iter()
            .zip(&scales)
            .zip(&mut floors)
            .enumerate()
            .filter(|(_, ((time, _), _))| **time > 0.0)
            .map(|(bin, ((time, scale), floor))| {
                let top = (*floor - ((time * scale) as f32).round().max(1.0)).max(rect.top());
                (bin..bin + 1, top, std::mem::replace(floor, top))
            });
        let runs = columns.coalesce(|a, b| {
            if a.0.end == b.0.start && (a.1, a.2) == (b.1, b.2) {
                Ok((a.0.start..b.0.end, a.1, a.2))
            } else {
                Err((a, b))
            }
        });
        runs.for_each(|(bins, top, bottom)| {
            mesh.add_colored_rect(
                Rect::from_x_y_ranges(x(bins.start)..=x(bins.end), top..=bottom),
                colour,
            )
        });
    }
    ui.painter().add(mesh);
}
