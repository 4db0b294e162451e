//! The frame that every dialog has.

use egui::{Id, Modal, Ui};

/// In a window that leaves less, a dialog runs over the edge.
const LEAST_ROOM: egui::Vec2 = egui::vec2(160.0, 90.0);

/// Shows a dialog, and returns whether it should close, which `content` can also ask for.
pub fn modal(ui: &Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui) -> bool) -> bool {
    let room = (ui.content_rect().size() - egui::vec2(70.0, 140.0)).max(LEAST_ROOM);
    let modal =
        Modal::new(Id::unique(title)).frame(egui::Frame::window(ui.style())).show(ui, |ui| {
            ui.set_width(width.min(room.x));
            ui.set_max_height(room.y);
            ui.heading(title);
            ui.add_space(4.0);
            content(ui)
        });
    modal.inner || modal.should_close()
}
