//! A message that shows for a moment.

use egui::{Align2, Area, Context, Frame, Id, Label, Order, Ui};

use crate::export::text::printable;

const SECONDS: f64 = 3.0;

#[derive(Default)]
pub struct Toast {
    message: String,
    until: f64,
}

impl Toast {
    pub fn show(&mut self, ctx: &Context, message: &str) {
        *self = Self {
            message: printable(message).into_owned(),
            until: ctx.input(|input| input.time) + SECONDS,
        };
    }

    pub fn paint(&self, ui: &Ui) {
        let left = self.until - ui.input(|input| input.time);
        if left <= 0.0 {
            return;
        }
        ui.request_repaint_after_secs(left as f32);
        let width = ui.content_rect().width() * 0.8;
        let area = Area::new(Id::unique("toast")).order(Order::Tooltip).interactable(false);
        area.anchor(Align2::CENTER_BOTTOM, [0.0, -56.0]).show(ui, |ui| {
            ui.set_max_width(width);
            Frame::popup(ui.style()).show(ui, |ui| ui.add(Label::new(&self.message).truncate()));
        });
    }
}
