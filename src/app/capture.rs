//! Takes a picture of the pane.

use std::sync::mpsc::{Receiver, channel};

use egui::{ColorImage, Rect, Ui};

use super::action::Action;
use super::command::Command;
use super::saving::Saving;

/// The menu that asked for the picture has faded by then.
const DELAY: f64 = 0.3;

#[derive(Default)]
pub struct Capture {
    /// With when it was asked.
    asked: Option<(Action, f64)>,
    taken: Option<(Action, Receiver<ColorImage>)>,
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
                let _ = sender.send(window.region(&pane, Some(scale)));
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
            Some((Action::SavePicture, picture)) => {
                commands.push(Command::Save(Saving::png(picture)))
            }
            Some((_, picture)) => {
                ui.copy_image(picture);
                commands.push(Command::Tell("Copied a picture of the pane".to_owned()));
            }
            None => {}
        }
    }
}
