//! Takes a picture of the pane.

use std::sync::mpsc::{Receiver, channel};

use egui::{ColorImage, Rect, Ui};

use crate::app::{Action, Command, Saving};

/// Seconds to wait, so that the menu that asked for the picture has faded.
const DELAY: f64 = 0.3;

#[derive(Default)]
pub struct Capture {
    /// The pending action, and when it was asked for.
    asked: Option<(Action, f64)>,
    taken: Option<(Action, Receiver<Option<ColorImage>>)>,
}

impl Capture {
    pub fn show(&mut self, ui: &Ui, pane: Rect, actions: &[Action], commands: &mut Vec<Command>) {
        let now = ui.input(|input| input.time);
        let asked = actions
            .iter()
            .find(|action| matches!(action, Action::CopyPicture | Action::SavePicture));
        self.asked = asked.map(|&action| (action, now)).or(self.asked);
        if let Some((action, _)) = self.asked.take_if(|asked| now >= asked.1 + DELAY) {
            let ((sender, picture), ctx, scale) =
                (channel(), ui.ctx().clone(), ui.pixels_per_point());
            ui.request_screenshot(move |window| {
                let _ = sender.send(crop(&window, pane * scale));
                ctx.request_repaint();
            });
            self.taken = Some((action, picture));
        }
        if self.asked.is_some() {
            ui.request_repaint_after_secs(DELAY as f32);
        }
        match self
            .taken
            .as_ref()
            .and_then(|(action, picture)| Some((*action, picture.try_recv().ok()?)))
        {
            Some((_, None)) => {
                commands.push(Command::Tell("The window has no room for the pane".to_owned()))
            }
            Some((Action::SavePicture, Some(picture))) => {
                commands.push(Command::Save(Saving::png(picture)))
            }
            Some((_, Some(picture))) => {
                ui.copy_image(picture);
                commands.push(Command::Tell("Copied a picture of the pane".to_owned()));
            }
            None => {}
        }
    }
}

/// Returns the pane's pixels. In a small window, part or all of the pane is over the edge.
fn crop(window: &ColorImage, pixels: Rect) -> Option<ColorImage> {
    let size = egui::Vec2::from(window.resolution().map(|side| side as f32));
    let seen = pixels.intersect(Rect::from_min_size(egui::Pos2::ZERO, size));
    (seen.size().min_elem() >= 1.0).then(|| window.region(&seen, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_in_the_window_is_taken() {
        let window = ColorImage::filled([40, 30], egui::Color32::RED);
        let size = |x, y| crop(&window, Rect::from_x_y_ranges(x, y)).map(|it| it.resolution());
        assert_eq!(size(10.0..=30.0, 5.0..=20.0), Some([20, 15]));
        assert_eq!(size(-5.0..=90.0, 20.0..=70.0), Some([40, 10]));
        assert_eq!(size(0.0..=40.0, 50.0..=70.0), None);
        assert_eq!(size(0.0..=40.0, 20.0..=10.0), None);
    }
}
