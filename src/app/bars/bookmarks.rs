//! Names views, and goes back to them.

use egui::{Button, Ui};

use crate::app::widgets::Icon;
use crate::app::{Action, Scene, ViewChange, ViewState, widgets};
use crate::export::text::printable;

#[derive(Default)]
pub struct BookmarkMenu {
    name: String,
}

impl BookmarkMenu {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        bookmarks: &mut Vec<(String, ViewState)>,
    ) {
        let title = if bookmarks.is_empty() {
            "Bookmarks".to_owned()
        } else {
            format!("Bookmarks ({})", bookmarks.len())
        };
        let button =
            ui.add(widgets::dropdown_button(title)).on_hover_text(Action::Bookmark.hint(ui));
        widgets::form(&button, scene.is_asked(Action::Bookmark), 320.0, |ui, is_new| {
            let field = ui.add(
                widgets::text_field(&mut self.name, "Name this view, then Enter")
                    .desired_width(f32::INFINITY),
            );
            let field = field.accessible_name("Bookmark name");
            if is_new {
                field.request_focus();
            }
            if widgets::is_submitted(ui, &field) && !self.name.trim().is_empty() {
                let name = std::mem::take(&mut self.name).trim().to_owned();
                bookmarks.retain(|known| known.0 != name);
                bookmarks.push((name, scene.view.clone()));
                ui.close();
            }
            ui.spacing_mut().item_spacing.y = 0.0;
            bookmarks.retain(|(name, view)| {
                let row = ui.horizontal(|ui| {
                    let is_removed =
                        Icon::Close.button(ui, &format!("Remove the bookmark {name}")).clicked();
                    if ui
                        .add(Button::selectable(view == scene.view, printable(name)).truncate())
                        .clicked()
                    {
                        scene.change(ViewChange::Restore(view.clone().into()));
                        ui.close();
                    }
                    is_removed
                });
                !row.inner
            });
            ui.add_space(6.0);
            ui.weak("Saving the investigation keeps them.");
        });
    }
}
