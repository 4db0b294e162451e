//! Selecting, zooming and panning on the timeline.

use egui::{CursorIcon, Key, PointerButton, Pos2, Response, Ui};

use crate::app::timeline::Axis;
use crate::app::{Action, Command, Scene};
use crate::model::TimeRange;

const GRAB_POINTS: f32 = 6.0;
const SHORTEST_VIEW_NS: i64 = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wheel {
    Zooms,
    /// The wheel scrolls the widget, and zooms only with Ctrl.
    Scrolls,
}

/// The sides of a comparison share a scale.
pub fn extent(scene: &Scene) -> TimeRange {
    let lengths = scene.view.all_runs().map(|run| run.recording.duration_ns);
    TimeRange::of(0, lengths.fold(1_000_000, i64::max))
}

#[derive(Clone, Copy)]
enum Drag {
    /// One end follows the pointer, and the other stays at this time.
    Stretch {
        anchor: i64,
    },
    Move {
        range: TimeRange,
        grabbed: i64,
    },
}

#[derive(Default)]
pub struct Gestures {
    /// The zoomed range, or `None` for the whole recording.
    visible: Option<TimeRange>,
    /// The drag in progress, and the range that it has reached.
    drag: Option<(Drag, TimeRange)>,
    dragged_in: Option<egui::Id>,
}

impl Gestures {
    /// The axis is at least a point wide, even where margins have taken more than all the room.
    pub fn axis(&self, scene: &Scene, x: egui::Rangef) -> Axis {
        let x = egui::Rangef::new(x.min, x.max.max(x.min + 1.0));
        Axis { x, visible: self.visible.unwrap_or(extent(scene)) }
    }

    /// Stays on the same instants in a snapshot that starts `later` nanoseconds later.
    pub fn rebase(&mut self, later: i64) {
        self.visible = self.visible.map(|it| it.rebased(later)).filter(|it| it.end > 0);
    }

    pub fn is_zoomed(&self) -> bool {
        self.visible.is_some()
    }

    /// The axis, on which a range is moved, lies above `tracks_top`.
    pub fn handle(
        &mut self,
        ui: &Ui,
        response: &Response,
        scene: &mut Scene,
        axis: Axis,
        (wheel, tracks_top): (Wheel, f32),
    ) {
        let (range, extent) = (scene.view.selection.range, extent(scene));
        let grab = |at: Pos2| {
            let [to_start, to_end] =
                [range.start, range.end].map(|time| (axis.x_of(time) - at.x).abs());
            if to_start.min(to_end) <= GRAB_POINTS {
                let anchor = if to_start < to_end { range.end } else { range.start };
                return (Drag::Stretch { anchor }, CursorIcon::ResizeHorizontal);
            }
            let grabbed = axis.round_time(at.x, scene.clock);
            match at.y < tracks_top && range != TimeRange::ALL && range.contains(grabbed) {
                true => {
                    (Drag::Move { range: range.intersection(extent), grabbed }, CursorIcon::Grab)
                }
                false => (Drag::Stretch { anchor: grabbed }, CursorIcon::Text),
            }
        };
        if let Some(at) = response.hover_pos() {
            ui.set_cursor_icon(grab(at).1);
        }
        if response.drag_started_by(PointerButton::Primary) {
            self.drag =
                ui.input(|input| input.pointer.press_origin()).map(|at| (grab(at).0, range));
            self.dragged_in = Some(response.id);
        }
        if self.dragged_in == Some(response.id) {
            self.continue_drag(ui, response, scene, axis, extent);
        }

        let is_inside =
            response.interact_pointer_pos().is_some_and(|at| range.contains(axis.time(at.x)));
        let is_double_click = response.double_clicked();
        if scene.is_asked(Action::ZoomToRange) || (is_double_click && is_inside) {
            let range = range.intersection(extent);
            let margin = range.length() / 20;
            self.show(
                range.start.saturating_sub(margin),
                range.length().saturating_add(2 * margin),
                extent,
            );
        } else if scene.is_asked(Action::ShowAllTime) || is_double_click {
            self.visible = None;
        }
        self.zoom_and_pan(ui, response, axis, extent, wheel);
        if self.visible.unwrap_or(extent) != axis.visible {
            ui.request_repaint();
        }
    }

    fn continue_drag(
        &mut self,
        ui: &Ui,
        response: &Response,
        scene: &mut Scene,
        axis: Axis,
        extent: TimeRange,
    ) {
        let Some((drag, reached)) = &mut self.drag else { return };
        if let Some(at) = response.interact_pointer_pos() {
            let time = axis.round_time(at.x, scene.clock);
            *reached = match *drag {
                Drag::Stretch { anchor } => {
                    TimeRange { start: anchor.min(time), end: anchor.max(time) }
                }
                Drag::Move { range, grabbed } => {
                    let start =
                        range.start.saturating_add(time - grabbed).min(extent.end - range.length());
                    TimeRange::of(start.max(extent.start), range.length())
                }
            };
        }
        let range = *reached;
        if ui.input(|input| input.key_pressed(Key::Escape))
            || (!response.dragged() && range.is_empty())
        {
            scene.commands.push(Command::Preview(None));
            self.drag = None;
        } else if !response.dragged() {
            scene.select(range);
            self.drag = None;
        } else if !range.is_empty() && range != scene.view.selection.range {
            scene.commands.push(Command::Preview(Some((scene.side, range))));
        }
    }

    fn zoom_and_pan(
        &mut self,
        ui: &Ui,
        response: &Response,
        axis: Axis,
        extent: TimeRange,
        wheel: Wheel,
    ) {
        let Some(at) = response.hover_pos().or(response.interact_pointer_pos()) else { return };
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        let is_dragged = response.dragged() && !response.dragged_by(PointerButton::Primary);
        let pan = scroll.x + if is_dragged { response.drag_delta().x } else { 0.0 };
        let zoom =
            f64::from(pinch * if wheel == Wheel::Zooms { (scroll.y / 120.0).exp() } else { 1.0 });
        if pan != 0.0 || zoom != 1.0 {
            let length = ((axis.visible.length() as f64 / zoom) as i64).max(SHORTEST_VIEW_NS);
            let before_pointer = f64::from((at.x - axis.x.min) / axis.x.span()) * length as f64;
            self.show(axis.time(at.x - pan).saturating_sub(before_pointer as i64), length, extent);
        }
    }

    fn show(&mut self, start: i64, length: i64, extent: TimeRange) {
        let length = length.max(SHORTEST_VIEW_NS);
        let visible = || TimeRange::of(start.clamp(extent.start, extent.end - length), length);
        self.visible = (length < extent.length()).then(visible);
    }
}
