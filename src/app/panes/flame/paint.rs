//! Paints the boxes that are on screen.

use egui::emath::GuiRounding;
use egui::{Mesh, Rect, Shape, StrokeKind, Ui};

use super::camera::Projection;
use super::viewport::Viewport;
use crate::analysis::flame::Label;
use crate::app::{theme, widgets};
use crate::model::units;
use crate::query::Change;

const PADDING: f32 = 5.0;
const NARROWEST_LABELLED: f32 = 30.0;
const NARROWEST_WITH_CHANGE: f32 = 130.0;
/// Narrower boxes are plain quads, which are much cheaper than round corners.
const NARROWEST_ROUNDED: f32 = 12.0;

pub fn boxes(
    ui: &mut Ui,
    &Viewport { layout, picture, colours, peer, .. }: &Viewport,
    projection: &Projection,
    hovered: Option<usize>,
    highlighted: Option<usize>,
) {
    let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(projection.area));
    ui.shrink_clip_rect(projection.area.expand(1.0));
    let (palette, pixel) = (theme::palette(&ui), 1.0 / ui.pixels_per_point());
    let place = |index: usize| {
        let rect = projection.rect(&layout.boxes[index]).round_to_pixels(ui.pixels_per_point());
        let gap = if rect.width() >= 3.0 { 1.0 } else { 0.0 };
        Rect::from_min_max(rect.min, rect.max - egui::vec2(gap, 1.0))
    };
    let hovered_label = hovered.map(|index| layout.boxes[index].label_index());
    let (mut narrow, mut labels) = (Mesh::default(), Vec::new());
    for depth in projection.visible_depths() {
        for index in layout.overlapping(depth, projection.weights.clone()) {
            let (flame_box, mut rect) = (&layout.boxes[index], place(index));
            let is_match =
                layout.matches.as_ref().map(|matches| matches.by_label[flame_box.label_index()]);
            if rect.width() < pixel / 2.0 {
                if is_match != Some(true) || rect.is_negative() {
                    continue;
                }
                rect.set_width(pixel);
            }
            let label = layout.label(flame_box);
            let change = picture.changes.get(index);
            let fill = change.map_or_else(
                || colours.of_box(label, flame_box),
                |it| colours.of_change(it.as_ref()),
            );
            let (mut fill, mut text) = (fill, palette.box_text);
            if is_match == Some(false)
                || (is_match.is_none() && depth < layout.boxes[projection.zoomed].depth())
            {
                (fill, text) = (
                    fill.lerp_to_gamma(palette.canvas, 0.76),
                    palette.text.lerp_to_gamma(palette.weak, 0.6),
                );
            }
            if hovered_label == Some(flame_box.label_index()) {
                fill = fill.lerp_to_gamma(
                    palette.text,
                    if text == palette.box_text { 0.22 } else { 0.08 },
                );
            }
            if rect.width() < NARROWEST_ROUNDED {
                narrow.add_colored_rect(rect, fill);
            } else {
                ui.painter().rect_filled(rect, 2, fill);
            }
            // Matches may be too deep or thin to see, so callers are underlined in proportion.
            if let Some(matches) = layout.matches.as_ref().filter(|_| is_match == Some(false)) {
                let share = units::share(matches.within(flame_box), flame_box.total) as f32;
                let line = rect
                    .with_min_y(rect.bottom() - 2.0)
                    .with_max_x(rect.left() + rect.width() * share);
                narrow.add_colored_rect(line, palette.accent);
            }
            if rect.width() >= NARROWEST_LABELLED {
                labels.push((label, rect, text, change.copied().flatten()));
            }
        }
    }
    ui.painter().add(Shape::mesh(narrow));
    for (label, rect, colour, change) in labels {
        let rect = change
            .filter(|it| it.direction() != 0)
            .map_or(rect, |it| paint_change(&ui, &it, rect, colour));
        paint_label(&ui, label, rect, colour);
    }
    if let Some(rect) = hovered.map(place).filter(|rect| peer.is_some() && !rect.is_negative()) {
        ui.painter().rect_stroke(rect.expand(1.0), 3, (1.5, palette.accent), StrokeKind::Inside);
    }
    if let Some(rect) = highlighted.map(place).filter(|rect| !rect.is_negative()) {
        ui.painter().rect_stroke(rect.expand(1.0), 3, (2.0, palette.text), StrokeKind::Inside);
    }
}

/// Says in words what the colour says, if there is room. Returns the room that is left.
fn paint_change(ui: &Ui, change: &Change, rect: Rect, colour: egui::Color32) -> Rect {
    if rect.width() < NARROWEST_WITH_CHANGE {
        return rect;
    }
    let galley = widgets::one_line(ui, &change.brief_text(), theme::bold(12.0), f32::INFINITY);
    let left = rect.right() - PADDING - galley.size().x;
    widgets::paint_line(ui, galley, left, rect, colour);
    rect.with_max_x(left)
}

/// Paints a frame's name, with its class if there is room.
fn paint_label(ui: &Ui, label: &Label, rect: Rect, colour: egui::Color32) {
    let (room, [short, bare]) = (rect.width() - PADDING - 2.0, label.short_names());
    // No letter is narrower than this, so a longer name need not be measured.
    let may_fit = |name: &str| name.chars().count() as f32 * 4.0 <= room;
    let whole = [&short, &bare].into_iter().filter(|name| may_fit(name));
    let mut whole = whole.map(|name| widgets::one_line(ui, name, theme::small(), f32::INFINITY));
    let cut = || widgets::one_line(ui, &bare, theme::small(), (room / 4.0).floor() * 4.0);
    let galley = whole.find(|galley| galley.size().x <= room).unwrap_or_else(cut);
    widgets::paint_line(ui, galley, rect.left() + PADDING, rect, colour);
}
