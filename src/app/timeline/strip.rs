//! Shows a timeline for each side.

use std::sync::Arc;

use egui::{Id, Panel, Rect, Response, RichText, Role, Sense, Ui, UiBuilder, WidgetInfo, vec2};

use super::gestures;
use super::sides::SidesBar;
use super::tracks::{Peaks, TRACKS_HEIGHT, TimelineTracks};
use crate::analysis::flame::{Graph, Highlight, Label, Shape};
use crate::analysis::timeline::{Density, Vitals};
use crate::analysis::{Bins, timeline};
use crate::app::timeline::{Axis, Gestures, Wheel, paint_range};
use crate::app::{Action, Focus, Job, Scene, Side, theme, widgets};
use crate::model::{Source, TimeRange};
use crate::query::{Clock, TimeMode};

const GUTTER_WIDTH: f32 = 104.0;

const AXIS_HEIGHT: f32 = 22.0;

const BAR_WIDTH: f32 = 5.0;

/// A frame of the flame graph.
type GraphFrame = (Shape, Vec<Label>);

/// The timelines of the recording and of its baseline.
#[derive(Default)]
pub struct Timelines {
    /// Every other time axis shares these gestures.
    pub gestures: Gestures,
    /// Indexed by [`Side`].
    timelines: [Timeline; 2],
    sides_bar: SidesBar,
}

impl Timelines {
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, focus: &Focus) {
        let frame = theme::bar(theme::palette(ui).canvas, 4);
        Panel::top("timeline").frame(frame).show(ui, |ui| {
            let column = if scene.is_comparing() { theme::CONTROL_HEIGHT + 6.0 } else { 0.0 };
            let (_, whole) = ui.allocate_space(vec2(
                ui.available_width(),
                column + AXIS_HEIGHT + TRACKS_HEIGHT + 4.0,
            ));
            let ([baseline, current], gestures) = (&mut self.timelines, &mut self.gestures);
            if !scene.is_comparing() {
                *baseline = Timeline::default();
                return current.show(ui, scene, focus, gestures, whole, Peaks::default());
            }
            let (left, right) = whole.split_left_right_at_fraction(0.5);
            ui.painter().vline(left.right(), whole.y_range(), (1.0, theme::palette(ui).line));
            let margin = f32::from(theme::MARGIN);
            let (left, right) =
                (left.with_max_x(left.right() - margin), right.with_min_x(right.left() + margin));
            let peaks = [baseline.peaks, current.peaks];
            for (side, half) in [(Side::Baseline, left), (Side::Current, right)] {
                let (bar, place) = half.split_top_bottom_at_y(half.top() + column);
                let ui = &mut ui.new_child(UiBuilder::new().id_salt(side).max_rect(half));
                self.sides_bar.show(&mut ui.new_child(UiBuilder::new().max_rect(bar)), scene, side);
                match side {
                    Side::Baseline => drop(scene.as_baseline(|scene| {
                        baseline.show(ui, scene, focus, gestures, place, peaks[1])
                    })),
                    Side::Current => current.show(ui, scene, focus, gestures, place, peaks[0]),
                }
            }
            if peaks != [baseline.peaks, current.peaks] {
                ui.request_repaint();
            }
        });
    }
}

#[derive(Default)]
struct Timeline {
    vitals: Job<Bins, Vec<Vitals>>,
    density: Job<(Source, Bins), (Source, Arc<Density>)>,
    lit: Job<(Source, Bins, Option<GraphFrame>), Option<Arc<Density>>>,
    peaks: Peaks,
    /// The time at which the context menu was opened.
    menu_time: i64,
}

impl Timeline {
    /// Shows the timeline, with scales that reach at least the peaks of the one `beside` it.
    fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        focus: &Focus,
        gestures: &mut Gestures,
        whole: Rect,
        beside: Peaks,
    ) {
        let (gutter, area) = whole.split_left_right_at_x(whole.left() + GUTTER_WIDTH);
        let tracks_area = Rect::from_min_size(
            area.min + vec2(0.0, AXIS_HEIGHT),
            vec2(area.width(), TRACKS_HEIGHT),
        );
        let axis = gestures.axis(scene, area.x_range());
        self.start_jobs(scene, axis, focus);
        let tracks = TimelineTracks {
            area: tracks_area,
            source: &focus.source,
            axis,
            vitals: self.vitals.value().map(Vec::as_slice),
            density: self.density.value().filter(|it| it.0 == focus.source).map(|it| &*it.1),
            lit: self.lit.value().and_then(Option::as_deref),
            beside,
        };
        self.peaks = tracks.own_peaks();
        tracks.paint(
            &mut ui.new_child(UiBuilder::new().max_rect(tracks_area)),
            scene,
            gutter.left(),
        );
        axis.paint_labels(ui, scene.clock, area.top() + AXIS_HEIGHT / 2.0);
        paint_range(ui, axis, tracks_area, scene.view.selection.range);
        paint_zoom(ui, axis, gestures::extent(scene), area.bottom());
        show_time_mode(
            ui,
            scene,
            Rect::from_min_size(gutter.min - vec2(5.0, 0.0), vec2(GUTTER_WIDTH, AXIS_HEIGHT)),
        );

        let name = if scene.side == Side::Baseline { "Baseline timeline" } else { "Timeline" };
        let response = ui.interact(area, Id::unique(name), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
        if let Some(pointer) =
            response.hover_pos().filter(|_| !response.dragged() && !response.context_menu_opened())
        {
            ui.painter().vline(pointer.x, tracks_area.y_range(), (1.0, theme::palette(ui).weak));
            response.clone().on_hover_ui_at_pointer(|ui| tracks.describe(ui, scene, pointer.x));
            self.menu_time = axis.time(pointer.x);
        }
        show_menu(&response, scene, gestures, tracks.pause_near(self.menu_time));
        gestures.handle(ui, &response, scene, axis, (Wheel::Zooms, tracks_area.top()));
    }

    fn start_jobs(&mut self, scene: &Scene, axis: Axis, focus: &Focus) {
        let (selection, source) = (&scene.view.selection, &focus.source);
        let jvms = selection.jvms_only();
        let pixels = Bins::covering(axis.visible, axis.x.span() as usize);
        self.vitals.want(scene, scene.request(pixels).within(jvms), |query, &bins| {
            timeline::vitals(query, bins)
        });
        if focus.is_loading {
            (self.density, self.lit) = Default::default();
            return;
        }
        let (bars, filters) = (
            Bins::covering(axis.visible, (axis.x.span() / BAR_WIDTH) as usize),
            selection.timeless(|_| true),
        );
        self.density.want(
            scene,
            scene.request((source.clone(), bars)).within(filters.clone()),
            |query, (source, bins)| {
                Ok((source.clone(), timeline::density(query, source, *bins, None)?))
            },
        );
        let (filters, source, frame) = match &focus.event_set {
            Some(event_set) => {
                (filters.narrowed(&event_set.filters), event_set.source.clone(), None)
            }
            None if scene.view.pane == crate::app::pane::Pane::Flame
                && !scene.highlight.is_empty() =>
            {
                (
                    filters,
                    source.clone(),
                    Some((scene.view.shape.clone(), scene.highlight.to_vec())),
                )
            }
            None => return self.lit = Job::default(),
        };
        self.lit.want(
            scene,
            scene.request((source, bars, frame)).within(filters),
            |query, (source, bins, frame)| {
                let Some((shape, path)) = frame else {
                    return timeline::density(query, source, *bins, None).map(Some);
                };
                let highlight = Highlight::new(Graph::of(query, source, shape)?, path);
                highlight
                    .map(|highlight| timeline::density(query, source, *bins, Some(&highlight)))
                    .transpose()
            },
        );
    }
}

fn show_menu(
    response: &Response,
    scene: &mut Scene,
    gestures: &Gestures,
    pause: Option<TimeRange>,
) {
    response.context_menu(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        if let Some(pause) = pause
            && ui.button("Select this GC pause").clicked()
        {
            scene.select(pause);
        }
        Action::ZoomToRange.menu_item(
            ui,
            scene.view.selection.range != TimeRange::ALL,
            scene.commands,
        );
        Action::ShowAllTime.menu_item(ui, gestures.is_zoomed(), scene.commands);
        Action::TypeRange.menu_item(ui, true, scene.commands);
    });
}

pub fn time_mode_menu(ui: &mut Ui, mode: &mut TimeMode) {
    ui.radio_value(mode, TimeMode::Elapsed, "Since the start");
    ui.radio_value(mode, TimeMode::Local, "Local time");
    ui.radio_value(mode, TimeMode::Utc, "UTC");
}

fn show_time_mode(ui: &mut Ui, scene: &mut Scene, place: Rect) {
    let mut ui = ui.new_child(UiBuilder::new().max_rect(place));
    ui.spacing_mut().button_padding = vec2(5.0, 2.0);
    ui.spacing_mut().interact_size.y = 20.0;
    let mut mode = scene.clock.mode;
    let label =
        if mode == TimeMode::Elapsed { "Elapsed".to_owned() } else { scene.clock.zone_name() };
    let button =
        widgets::dropdown_button(RichText::new(label).small().weak()).frame_when_inactive(false);
    let (button, _) = egui::containers::menu::MenuButton::from_button(button)
        .ui(&mut ui, |ui| time_mode_menu(ui, &mut mode));
    button.on_hover_ui(|ui| {
        let clock = Clock::new(
            scene.recording(),
            if mode == TimeMode::Utc { mode } else { TimeMode::Local },
        );
        ui.label(format!(
            "The recording starts at {}",
            clock.date_and_time(scene.recording().start_ns)
        ));
    });
    if mode != scene.clock.mode {
        scene.prefer(|preferences| preferences.time_mode = mode);
    }
}

/// Shows which part of the recording is visible, unless all of it is.
fn paint_zoom(ui: &Ui, axis: Axis, extent: TimeRange, y: f32) {
    if axis.visible != extent {
        let (palette, whole) = (theme::palette(ui), Axis { visible: extent, ..axis });
        let [left, right] =
            [axis.visible.start, axis.visible.end].map(|time| axis.x.clamp(whole.x_of(time)));
        ui.painter().hline(axis.x, y, (3.0, palette.line));
        ui.painter().hline(left.min(right - 4.0)..=right, y, (3.0, palette.weak));
    }
}
