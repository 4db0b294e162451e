//! Draws the diagnosis as a chain: who waits, what for, and what is behind that.

use egui::{Label, RichText, Sense, Ui, vec2};

use crate::analysis::diagnosis::{ChainLink, Drilldown};
use crate::app::widgets::Icon;
use crate::app::{theme, widgets};
use crate::export::text::printable;

/// A narrower card would wrap its method's name, so the links then stand one above the other.
const LEAST_CARD_WIDTH: f32 = 300.0;
const ARROW_ROOM: f32 = 26.0;

pub fn show(ui: &mut Ui, chain: &[ChainLink], chosen: &mut Option<Drilldown>) {
    if let [only] = chain
        && only.drilldown.is_none()
    {
        return drop(ui.label(printable(&only.summary)));
    }
    ui.add_space(2.0);
    let arrows = ARROW_ROOM * (chain.len() - 1) as f32;
    let width = (ui.available_width() - arrows) / chain.len() as f32;
    let is_across = width >= LEAST_CARD_WIDTH;
    let (width, layout) = match is_across {
        true => (width, egui::Layout::left_to_right(egui::Align::Min)),
        false => (ui.available_width(), egui::Layout::top_down(egui::Align::Min)),
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 0.0), layout, |ui| {
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        for (index, link) in chain.iter().enumerate() {
            if index > 0 {
                let (size, icon) = if is_across {
                    (vec2(ARROW_ROOM, 48.0), Icon::Right)
                } else {
                    (vec2(40.0, 16.0), Icon::Down)
                };
                let (_, room) = ui.allocate_space(size);
                icon.paint(ui.painter(), room.center(), theme::palette(ui).text);
            }
            ui.allocate_ui_with_layout(
                vec2(width, 0.0),
                egui::Layout::top_down(egui::Align::Min),
                |ui| show_link(ui, link, chosen),
            );
        }
    });
}

fn show_link(ui: &mut Ui, link: &ChainLink, chosen: &mut Option<Drilldown>) {
    let doing = widgets::capitalised(&link.gerund());
    let title = link.site.as_ref().map_or(doing.clone(), |site| format!("{doing} in {site}"));
    let sense = if link.drilldown.is_some() { Sense::click() } else { Sense::hover() };
    let card = widgets::card(ui, sense, &format!("Link: {title}"), |ui| {
        ui.add(Label::new(RichText::new(printable(&title)).font(theme::bold(13.0))).wrap());
        ui.add(Label::new(printable(&link.summary)).wrap());
        if let Some(caller) = link.site.as_ref().and_then(|site| site.caller.as_ref()) {
            let text = format!("Called from {}", caller.short_name());
            ui.add(Label::new(RichText::new(printable(&text)).small().weak()).wrap());
        }
    });
    let stripe = card.rect.with_max_x(card.rect.left() + 3.0);
    ui.painter().rect_filled(stripe, 2, theme::palette(ui).activity(link.limit.activity()));
    if card.clicked() {
        chosen.clone_from(&link.drilldown);
    }
}
