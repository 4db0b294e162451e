//! Icons are painted, so that they look the same whatever fonts a system has.

use egui::{Atom, Color32, Painter, Pos2, Response, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use crate::app::theme;

#[derive(Clone, Copy)]
pub enum Icon {
    Left,
    Right,
    Down,
    Close,
}

impl Icon {
    pub fn paint(self, painter: &Painter, centre: Pos2, colour: Color32) {
        let strokes: &[&[(f32, f32)]] = match self {
            Self::Left => &[&[(2.0, -4.0), (-2.0, 0.0), (2.0, 4.0)]],
            Self::Right => &[&[(-2.0, -4.0), (2.0, 0.0), (-2.0, 4.0)]],
            Self::Down => &[&[(-3.5, -1.5), (0.0, 2.0), (3.5, -1.5)]],
            Self::Close => &[&[(-3.0, -3.0), (3.0, 3.0)], &[(-3.0, 3.0), (3.0, -3.0)]],
        };
        for points in strokes {
            painter.line(points.iter().map(|&(x, y)| centre + vec2(x, y)).collect(), (1.3, colour));
        }
    }

    pub fn atom<'a>(self) -> Atom<'a> {
        Atom::paint([8.0, 12.0], move |ui, at| {
            self.paint(ui.painter(), at.rect.center(), theme::palette(ui).weak)
        })
    }

    pub fn button(self, ui: &mut Ui, name: &str) -> Response {
        let (_, response) =
            ui.allocate_exact_size(Vec2::splat(theme::CONTROL_HEIGHT), Sense::click());
        self.paint_button(ui, &response, name);
        response
    }

    pub fn paint_button(self, ui: &Ui, response: &Response, name: &str) {
        let palette = theme::palette(ui);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
        if response.hovered() || response.has_focus() {
            ui.painter().rect_filled(
                response.rect.shrink(2.0),
                theme::RADIUS,
                palette.weak.gamma_multiply(0.25),
            );
        }
        self.paint(
            ui.painter(),
            response.rect.center(),
            if ui.is_enabled() { palette.text } else { palette.weak },
        );
    }
}
