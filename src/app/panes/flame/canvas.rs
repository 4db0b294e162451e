//! The graph's response to the pointer and the keys.

use std::cmp::Reverse;

use egui::{Id, Key, PointerButton, Response, RichText, Role, Sense, Tooltip, Ui, WidgetInfo};

use super::camera::{Projection, ROW_HEIGHT};
use super::viewport::{Canvas, Viewport};
use super::{actions, details, paint};
use crate::analysis::flame::FlameLayout;
use crate::app::{Action, Command, Scene, Side, ViewChange, command, theme, widgets};
use crate::export::text::printable;

/// Held keys zoom by this factor in a second, and pan by this many widths.
const KEY_ZOOM: f64 = 24.0;
const KEY_PAN: f64 = 1.4;

impl Canvas {
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, sight: Viewport) {
        let (layout, has_keys) = (sight.layout, sight.side == Side::Current);
        let (id, name) = if has_keys {
            (command::pane_id(), "Flame graph")
        } else {
            (Id::unique("beside"), "Baseline flame graph")
        };
        // The camera divides by its width.
        let (_, area) = ui.allocate_space(ui.available_size().max(egui::Vec2::splat(1.0)));
        let response = ui.interact(area, id, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
        widgets::claim_arrow_keys(&response);
        let root_at_bottom = scene.preferences.root_at_bottom;
        self.move_camera(ui, &response, root_at_bottom, has_keys);
        let projection =
            self.camera.project(ui, layout, scene.view, (area, sight.least_rows), root_at_bottom);

        let highlighted = layout.find(scene.highlight);
        if self.revealed != scene.highlight {
            self.revealed = scene.highlight.to_vec();
            if let Some(index) = highlighted.filter(|&index| index != 0) {
                self.camera.reveal(&layout.boxes[index], &projection);
                ui.request_repaint();
            }
        }
        let pointed = response
            .hover_pos()
            .or(response.interact_pointer_pos())
            .and_then(|at| projection.box_at(layout, at));
        let hovered = pointed.filter(|_| !response.dragged() && !egui::Popup::is_any_open(ui));
        let now_hovered = hovered.map(|index| layout.path(index));
        if sight.peer.is_some() && now_hovered != self.hovered {
            ui.request_repaint();
        }
        self.hovered = now_hovered;
        paint::boxes(
            ui,
            &sight,
            &projection,
            hovered.or_else(|| layout.find(sight.peer?.hovered.as_ref()?)),
            highlighted.filter(|&index| index != 0),
        );
        self.show_scroll_bar(ui, &projection);
        if let Some(index) = hovered {
            let tooltip = Tooltip::always_open(
                ui.ctx().clone(),
                ui.layer_id(),
                response.id,
                egui::PopupAnchor::Pointer,
            );
            tooltip.gap(14.0).show(|ui| describe(ui, &sight, index));
        }

        let path = || pointed.map(|index| layout.path(index)).unwrap_or_default();
        if response.clicked_by(PointerButton::Primary) || response.secondary_clicked() {
            // The box is in sight, and must stay under the pointer for a second click.
            self.revealed = path();
            scene.commands.push(Command::Highlight(path()));
            ui.memory_mut(|memory| memory.request_focus(command::pane_id()));
        }
        if response.double_clicked() {
            self.camera.reset_window();
            scene.change(ViewChange::Zoom(path()));
        }
        response.context_menu(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            actions::menu_items(ui, scene, &[Action::ZoomToFrame]);
            Action::ResetZoom.menu_item(
                ui,
                !scene.view.zoom.is_empty() || self.camera.is_narrowed(),
                scene.commands,
            );
            for group in [Action::FILTERS, Action::STEPS, Action::COPIES, Action::METHOD] {
                ui.separator();
                actions::menu_items(ui, scene, group);
            }
        });
        if has_keys
            && command::has_pane_keys(ui)
            && let Some(next) = step_by_arrows(ui, layout, &projection, highlighted.unwrap_or(0))
        {
            scene.commands.push(Command::Highlight(layout.path(next)));
        }
    }

    fn move_camera(&mut self, ui: &Ui, response: &Response, root_at_bottom: bool, has_keys: bool) {
        let area = response.rect;
        let (mut shift, mut factor) = (response.drag_delta(), 1.0);
        if response.hovered() {
            ui.input(|input| {
                (shift, factor) =
                    (shift + input.smooth_scroll_delta(), f64::from(input.zoom_delta()))
            });
        }
        let mut pan = -f64::from(shift.x / area.width());
        if has_keys && command::are_keys_free(ui) {
            let (zoom, sideways) = ui.input(|input| {
                let seconds =
                    if input.modifiers.any() { 0.0 } else { f64::from(input.stable_dt.min(0.05)) };
                let held = |key| f64::from(input.key_down(key) || input.key_pressed(key)) * seconds;
                let pages =
                    input.num_presses(Key::PageUp) as f32 - input.num_presses(Key::PageDown) as f32;
                shift.y += pages * (area.height() - 2.0 * ROW_HEIGHT);
                (held(Key::W) - held(Key::S), held(Key::D) - held(Key::A))
            });
            (factor, pan) = (factor * KEY_ZOOM.powf(zoom), pan + KEY_PAN * sideways);
        }
        self.camera.scroll += if root_at_bottom { shift.y } else { -shift.y };
        if factor != 1.0 || pan != 0.0 {
            let about = response.hover_pos().map_or(0.5, |at| (at.x - area.left()) / area.width());
            self.camera.zoom_and_pan(factor, about.into(), pan);
            ui.request_repaint();
        }
    }

    fn show_scroll_bar(&mut self, ui: &Ui, projection: &Projection) {
        let Projection { area, scroll, height, root_at_bottom, .. } = *projection;

        let (visible, height) = (f64::from(area.height()), f64::from(height));
        let flip = |scroll: f64| if root_at_bottom { height - visible - scroll } else { scroll };
        if let Some(moved) = widgets::scroll_bar(ui, area, flip(scroll.into()), visible, height) {
            self.camera.scroll = flip(moved) as f32;
        }
    }
}

/// The box that an arrow key leads to: the caller, the heaviest callee, or a neighbour in the row.
fn step_by_arrows(
    ui: &Ui,
    layout: &FlameLayout,
    projection: &Projection,
    from: usize,
) -> Option<usize> {
    let pressed = |key| ui.input(|input| input.key_pressed(key) && input.modifiers.is_none());
    let (inwards, outwards) = if projection.root_at_bottom {
        (Key::ArrowUp, Key::ArrowDown)
    } else {
        (Key::ArrowDown, Key::ArrowUp)
    };
    let is_on_screen = |&index: &usize| projection.rect(&layout.boxes[index]).width() >= 1.0;
    let (current, row) = (&layout.boxes[from], &layout.rows[layout.boxes[from].depth()]);
    match [inwards, outwards, Key::ArrowLeft, Key::ArrowRight].into_iter().position(pressed)? {
        0 => current
            .children
            .clone()
            .rev()
            .max_by_key(|index| (is_on_screen(index), layout.boxes[*index].total)),
        1 => Some(current.parent),
        2 => (row.start..from).rev().find(is_on_screen),
        _ => (from + 1..row.end).find(is_on_screen),
    }
}

fn describe(ui: &mut Ui, &Viewport { layout, picture, .. }: &Viewport, index: usize) {
    let (flame_box, graph) = (&layout.boxes[index], &layout.graph);
    let (title, subtitle) = details::titles(layout.label(flame_box), graph);
    let width = |text, font| widgets::one_line(ui, text, font, 460.0).size().x;
    ui.set_width(
        width(&title, theme::bold(13.0))
            .max(width(&subtitle, theme::small()))
            .max(if picture.diff_tree.is_some() { 290.0 } else { 230.0 })
            + 2.0,
    );
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.label(RichText::new(printable(&title)).font(theme::bold(13.0)));
    ui.label(RichText::new(printable(&subtitle)).small().weak());
    ui.add_space(2.0);
    if let Some(diff_tree) = &picture.diff_tree {
        return details::show_change(ui, "Total", diff_tree, &diff_tree.change_of(flame_box));
    }
    if let Some(activity) = flame_box.activity {
        widgets::figure_row(ui, "Mostly", activity.name());
    }
    widgets::figure_row(ui, "Total", &details::figure(flame_box.total, graph));
    if let Some(matches) = &layout.matches {
        widgets::figure_row(ui, "Matched", &details::figure(matches.within(flame_box), graph));
    }
    if let Some(own) =
        graph.self_weight(&layout.path(index), flame_box.total, layout.own(flame_box))
    {
        widgets::figure_row(ui, "Self", &details::figure(own, graph));
    }
}

/// Goes through the matching boxes of the zoomed frame, heaviest first.
pub fn highlight_next_match(scene: &mut Scene, layout: &FlameLayout) {
    let Some(matches) = &layout.matches else { return };
    let zoomed = &layout.boxes[layout.zoomed];
    let is_match = |&index: &usize| {
        let candidate = &layout.boxes[index];
        matches.by_label[candidate.label_index()]
            && (zoomed.offset..zoomed.offset + zoomed.total).contains(&candidate.offset)
    };
    let mut found: Vec<_> = (0..layout.boxes.len()).filter(is_match).collect();
    found.sort_by_key(|&index| Reverse(layout.boxes[index].total));
    let current = layout
        .find(scene.highlight)
        .and_then(|current| found.iter().position(|&index| index == current));
    if let Some(&next) = found.get(current.map_or(0, |position| (position + 1) % found.len())) {
        scene.commands.push(Command::Highlight(layout.path(next)));
    }
}
