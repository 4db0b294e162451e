//! Files that are dragged over the window, and dropped on it.

use std::path::PathBuf;

use egui::{Align2, Id, LayerId, Order, Rect, StrokeKind, Ui, vec2};

use crate::app::{Command, LoadRequest, Side, theme, widgets};

/// The system tells where the pointer is only once a drag is over, within about this many seconds.
const POINTER_DELAY: f64 = 0.4;

#[derive(Default)]
pub struct Drops {
    /// Where dropping a file compares it with the open recording, if that was on offer.
    compare_target: Option<Rect>,
    /// A dropped file, and when it was dropped.
    waiting: Option<(PathBuf, f64)>,
}

impl Drops {
    /// `open` names the recording that a file could be compared with.
    pub fn show(&mut self, ui: &Ui, open: Option<&str>, commands: &mut Vec<Command>) {
        let (hovered, dropped, now, pointer) = ui.input(|input| {
            let dropped: Vec<_> =
                input.raw.dropped_files.iter().map(|it| it.path().to_owned()).collect();
            (input.raw.hovered_files.len(), dropped, input.time, input.pointer.hover_pos())
        });
        match &dropped[..] {
            [only] if self.compare_target.is_some() => self.waiting = Some((only.clone(), now)),
            [first, second] => {
                let files = [(Side::Current, first.clone()), (Side::Baseline, second.clone())];
                commands.push(Command::Load(LoadRequest::new(files).by_age()));
            }
            others => commands.extend(others.iter().cloned().map(Command::open)),
        }
        if let Some((path, _)) =
            self.waiting.take_if(|it| pointer.is_some() || now > it.1 + POINTER_DELAY)
        {
            commands.push(
                match self
                    .compare_target
                    .zip(pointer)
                    .is_some_and(|(target, at)| target.contains(at))
                {
                    true => Command::Add(LoadRequest::new([(Side::Baseline, path)]).by_age()),
                    false => Command::open(path),
                },
            );
        }
        if self.waiting.is_some() {
            return ui.request_repaint_after_secs(0.05);
        }
        self.compare_target = (hovered > 0).then(|| paint(ui, hovered, open)).flatten();
    }
}

/// Returns the target for comparing, if there is one.
fn paint(ui: &Ui, files: usize, open: Option<&str>) -> Option<Rect> {
    let (palette, area) = (theme::palette(ui), ui.content_rect());
    let painter = ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop target")));
    painter.rect_filled(area, 0, palette.canvas.gamma_multiply(0.92));
    let target = |rect: Rect, title: &str, detail: &str| {
        painter.rect_stroke(rect.shrink(8.0), 12, (2.0, palette.accent), StrokeKind::Inside);
        painter.text(rect.center(), Align2::CENTER_BOTTOM, title, theme::bold(24.0), palette.text);
        let detail = widgets::one_line(ui, detail, theme::body(), rect.width() - 48.0);
        painter.galley(rect.center() + vec2(-detail.size().x / 2.0, 8.0), detail, palette.weak);
    };
    match (files, open, area.shrink(8.0).split_left_right_at_fraction(0.5)) {
        (1, Some(name), (left, right)) => {
            target(left, "Drop to open", "in a new tab");
            target(right, "Drop to compare", &format!("with {name}"));
            return Some(right);
        }
        (2, ..) => target(area.shrink(8.0), "Drop to compare", "The older one is the baseline"),
        _ => target(area.shrink(8.0), "Drop to open", ""),
    }
    None
}
