//! A label in a box, with a cross that removes it.

use egui::{Rect, Response, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2};

use crate::app::theme;
use crate::app::widgets::{Icon, one_line, paint_line};

const PADDING: f32 = 10.0;

pub struct Chip<'a> {
    pub text: &'a str,
    /// An inactive chip is drawn muted.
    pub is_active: bool,
    pub max_width: f32,
}

impl<'a> Chip<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, is_active: true, max_width: 380.0 }
    }

    /// Returns the response of its body, and whether it was removed.
    pub fn show(self, ui: &mut Ui) -> (Response, bool) {
        let (palette, height) = (theme::palette(ui), theme::CONTROL_HEIGHT);
        let galley = one_line(ui, self.text, theme::body(), self.max_width - PADDING - height);
        let (rect, body) = ui
            .allocate_exact_size(vec2(galley.size().x + PADDING + height, height), Sense::click());
        body.widget_info(|| WidgetInfo::selected(Role::Button, true, self.is_active, self.text));
        let (fill, outline, text) = match self.is_active {
            true => (palette.accent_fill, palette.accent, palette.text),
            false if body.hovered() => (palette.hovered, palette.line, palette.text),
            false => (palette.control, palette.line, palette.weak),
        };
        let outline = if body.has_focus() { palette.text } else { outline };
        ui.painter().rect(rect, theme::RADIUS, fill, (1.0, outline), StrokeKind::Inside);
        paint_line(ui, galley, rect.left() + PADDING, rect, text);
        let cross = Rect::from_min_max(rect.max - Vec2::splat(height), rect.max);
        let cross = ui.interact(cross, body.id.with("remove"), Sense::click());
        Icon::Close.paint_button(ui, &cross, &format!("Remove {}", self.text));
        let is_removed = cross.clicked() || body.middle_clicked();
        (body, is_removed)
    }
}
