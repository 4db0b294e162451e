//! The panes' tabs.

use egui::{Align2, Frame, Margin, Panel, Role, Sense, Ui, WidgetInfo, vec2};

use crate::app::{Action, Pane, Scene, theme, widgets};

pub fn show_tabs(ui: &mut Ui, scene: &mut Scene) {
    let palette = theme::palette(ui);
    let frame =
        Frame::new().fill(palette.canvas).inner_margin(Margin::symmetric(theme::MARGIN - 10, 0));
    Panel::top("tabs").frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let width = |pane: Pane| {
                widgets::one_line(ui, pane.title(), theme::bold(13.0), f32::INFINITY).size().x
            };
            let panes = Pane::ALL.into_iter().filter(|pane| scene.view.offers(*pane));
            let panes: Vec<_> = panes.map(|pane| (pane, width(pane))).collect();
            let spare = ui.available_width() - panes.iter().map(|it| it.1).sum::<f32>();
            let padding = (spare / panes.len() as f32).clamp(4.0, 20.0).floor();
            for (pane, width) in panes {
                let (is_current, action) = (pane == scene.view.pane, Action::Show(pane));
                let (rect, response) =
                    ui.allocate_exact_size(vec2(width + padding, 31.0), Sense::click());
                response.widget_info(|| {
                    WidgetInfo::selected(
                        Role::Tab,
                        true,
                        is_current,
                        format!("{} pane", pane.title()),
                    )
                });
                let colour = if is_current || response.hovered() || response.has_focus() {
                    palette.text
                } else {
                    palette.weak
                };
                let font = if is_current { theme::bold(13.0) } else { theme::body() };
                ui.painter().text(rect.center(), Align2::CENTER_CENTER, pane.title(), font, colour);
                if is_current {
                    ui.painter().hline(
                        rect.x_range().shrink(8.0),
                        rect.bottom() - 1.0,
                        (2.0, palette.accent),
                    );
                }
                action.send_if_clicked(response.on_hover_text(action.hint(ui)), scene.commands);
            }
        });
    });
}
