//! The table of every pane. It paints only the rows on screen and keeps its own scroll position,
//! because egui's is too coarse for millions of rows.

mod cells;
mod columns;

use std::collections::HashSet;

use egui::{Key, Modifiers, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use crate::analysis::table::{RowId, TreeRow};
use crate::app::widgets::Icon;
use crate::app::{Scene, command, theme};
use crate::catalog::{Arrangement, TreeTable};

pub const ROW_HEIGHT: f32 = 23.0;
const INDENT: f32 = 14.0;

#[derive(Default)]
pub struct TableState {
    pub arrangement: Arrangement,
    /// The scroll position, in rows.
    scroll: f64,
    chosen: HashSet<RowId>,
    /// The row whose details are shown, and where it was last seen.
    cursor: Option<(RowId, usize)>,
    /// Where a run of rows chosen with Shift starts.
    anchor: usize,
}

impl TableState {
    pub fn cursor<'a>(&self, tree_table: &'a TreeTable) -> Option<&'a TreeRow> {
        tree_table.row(self.cursor_index(tree_table)?)
    }

    pub fn first_on_screen(&self) -> usize {
        self.scroll as usize
    }

    pub fn point_at(&mut self, tree_table: &TreeTable, index: usize) {
        self.choose(tree_table, index, Modifiers::NONE);
        self.scroll = index as f64 - 2.0;
    }

    /// Forgets the table's place, for when its rows have been replaced.
    pub fn start_over(&mut self) {
        self.clear();
        self.scroll = 0.0;
    }

    pub fn is_chosen(&self, row: &TreeRow) -> bool {
        self.chosen.contains(&row.id)
    }

    pub fn clear(&mut self) {
        (self.cursor, self.chosen) = (None, HashSet::new());
    }

    /// Returns the response of its rows, for a context menu.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        (name, tree_table): (&str, &TreeTable),
        bar: egui::Color32,
    ) -> Response {
        let (clock, stored) =
            (scene.clock, scene.preferences.columns.get(name).cloned().unwrap_or_default());
        let mut columns = stored.clone();
        if let Some(index) = self.cursor_index(tree_table) {
            self.cursor = self.cursor.map(|(id, _)| (id, index));
        }
        let view = ui.available_rect_before_wrap();
        let layout = columns.lay_out(ui, tree_table, clock, view.width());
        let width = layout.iter().map(|column| column.width).sum::<f32>();
        let room = f64::from((view.height() - 10.0) / ROW_HEIGHT - 1.0).max(1.0);
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        let scrolled =
            ScrollArea::horizontal().id_salt("table").auto_shrink(false).show(ui, |ui| {
                let (_, area) = ui.allocate_space(vec2(width, ui.available_height()));
                let (header, body) = area.split_top_bottom_at_y(area.top() + ROW_HEIGHT + 2.0);
                let response = ui.interact(body, command::pane_id(), Sense::click());
                response.widget_info(|| WidgetInfo::labeled(Role::Table, true, "Table"));
                super::basic::claim_arrow_keys(&response);
                if response.contains_pointer() {
                    self.scroll -=
                        f64::from(ui.input(|input| input.smooth_scroll_delta().y) / ROW_HEIGHT);
                }
                if command::has_pane_keys(ui) {
                    self.follow_keys(ui, tree_table, room);
                }
                self.scroll =
                    self.scroll.clamp(0.0, (tree_table.row_count() as f64 - room).max(0.0));
                columns.show_header(ui, header, &layout, tree_table, &mut self.arrangement);

                let mut rows_ui = ui.new_child(egui::UiBuilder::new().max_rect(body));
                rows_ui.shrink_clip_rect(body);
                let first = self.scroll as usize;
                // A deep tree is shifted left, so that the rows on screen keep their names.
                let shown = || tree_table.rows_at(first..first + room as usize + 3);
                let depths = || shown().map(|(_, row)| row.depth);
                let hidden_depth =
                    depths().max().unwrap_or(0).saturating_sub(12).min(depths().min().unwrap_or(0));
                let step = INDENT.min(
                    layout[0].width * 0.5 / (depths().max().unwrap_or(0) - hidden_depth + 1) as f32,
                );
                let is_tree = tree_table.rows.first().is_some_and(|_| {
                    tree_table.sheet.links.iter().take(50).any(|it| it.is_expandable)
                });
                for (index, row) in shown() {
                    let top =
                        body.top() + ((index as f64 - self.scroll) as f32 * ROW_HEIGHT).round();
                    let rect = Rect::from_x_y_ranges(body.x_range(), top..=top + ROW_HEIGHT);
                    let indent =
                        (row.depth - hidden_depth) as f32 * step + if is_tree { 16.0 } else { 0.0 };
                    self.show_row(&rows_ui, &response, tree_table, (index, row), rect, indent);
                    cells::paint(&rows_ui, rect, indent, row, (tree_table, &layout), clock, bar);
                }
                response
            });
        let rows = view.with_min_y(view.top() + ROW_HEIGHT).with_max_y(view.bottom() - 4.0);
        self.scroll =
            super::basic::scroll_bar(ui, rows, self.scroll, room, tree_table.row_count() as f64)
                .unwrap_or(self.scroll);
        if columns != stored {
            scene.prefer(|preferences| drop(preferences.columns.insert(name.to_owned(), columns)));
        }
        scrolled.inner
    }

    fn show_row(
        &mut self,
        ui: &Ui,
        table: &Response,
        tree_table: &TreeTable,
        (index, row): (usize, &TreeRow),
        rect: Rect,
        indent: f32,
    ) {
        let palette = theme::palette(ui);
        let pointer =
            table.hover_pos().filter(|at| rect.y_range().contains(at.y) && at.y < rect.bottom());
        if self.is_chosen(row) || pointer.is_some() {
            ui.painter().rect_filled(
                rect,
                3,
                if self.is_chosen(row) { palette.accent_fill } else { palette.panel },
            );
        }
        let arrow = rect.left_center() + vec2(indent - 4.0, 0.0);
        if row.link().is_expandable {
            (if row.is_expanded { Icon::Down } else { Icon::Right }).paint(
                ui.painter(),
                arrow,
                palette.weak,
            );
        }
        let Some(pointer) = pointer else { return };
        let is_clicked = table.clicked_by(egui::PointerButton::Primary);
        if is_clicked || (table.secondary_clicked() && !self.is_chosen(row)) {
            self.choose(tree_table, index, ui.input(|input| input.modifiers));
            table.request_focus();
            ui.request_repaint();
        }
        let is_on_arrow = (pointer.x - arrow.x).abs() < 10.0;
        if (is_clicked && is_on_arrow) || table.double_clicked() {
            self.expand(row, !row.is_expanded);
        }
    }

    pub fn cursor_index(&self, tree_table: &TreeTable) -> Option<usize> {
        let (id, last_seen) = self.cursor?;
        let is_there = tree_table.id_at(last_seen) == Some(id);
        if is_there { Some(last_seen) } else { tree_table.rows.iter().position(|row| row.id == id) }
    }

    fn choose(&mut self, tree_table: &TreeTable, index: usize, modifiers: Modifiers) {
        let Some(id) = tree_table.id_at(index) else { return };
        if !modifiers.command {
            self.chosen.clear();
        }
        if modifiers.shift {
            let run = tree_table.rows_at(self.anchor.min(index)..self.anchor.max(index) + 1);
            self.chosen.extend(run.map(|(_, row)| row.id).chain([id]));
        } else {
            self.anchor = index;
            if !self.chosen.remove(&id) {
                self.chosen.insert(id);
            }
        }
        self.cursor = self.chosen.contains(&id).then_some((id, index));
    }

    fn expand(&mut self, row: &TreeRow, is_expanded: bool) {
        let Arrangement { expanded, collapsed, .. } = &mut self.arrangement;
        let (from, to) = if is_expanded { (collapsed, expanded) } else { (expanded, collapsed) };
        from.remove(&row.id);
        to.insert(row.id);
    }

    fn follow_keys(&mut self, ui: &Ui, tree_table: &TreeTable, room: f64) {
        let Some(last) = tree_table.row_count().checked_sub(1) else { return };
        let pressed = ui.input(|input| {
            let key = |event: &egui::Event| {
                if let egui::Event::Key { key, pressed: true, modifiers, .. } = *event {
                    Some((key, modifiers))
                } else {
                    None
                }
            };
            input.events.iter().filter_map(key).collect::<Vec<_>>()
        });
        for (key, modifiers) in pressed {
            let (current, page) = (self.cursor_index(tree_table), room as usize);
            let (index, row) = (current.unwrap_or(0), tree_table.row(current.unwrap_or(0)));
            let is_expanded = row.is_some_and(|row| row.is_expanded);
            let next = match key {
                Key::ArrowDown => current.map_or(0, |index| index + 1),
                Key::ArrowUp => index.saturating_sub(1),
                Key::PageDown => index + page,
                Key::PageUp => index.saturating_sub(page),
                Key::Home => 0,
                Key::End => last,
                Key::ArrowRight if is_expanded => index + 1,
                Key::ArrowLeft if !is_expanded => {
                    let is_parent =
                        |(_, it): &(usize, &TreeRow)| row.is_some_and(|row| it.depth < row.depth);
                    tree_table
                        .rows_at(0..index)
                        .filter(is_parent)
                        .last()
                        .map_or(index, |(parent, _)| parent)
                }
                Key::ArrowRight | Key::ArrowLeft => {
                    row.inspect(|row| self.expand(row, key == Key::ArrowRight));
                    index
                }
                Key::A if modifiers.command => {
                    self.chosen = tree_table.rows.iter().map(|row| row.id).collect();
                    continue;
                }
                _ => continue,
            };
            let next = next.min(last);
            self.choose(tree_table, next, Modifiers { shift: modifiers.shift, ..Modifiers::NONE });
            self.scroll = self.scroll.max(next as f64 + 1.0 - room).min(next as f64);
            ui.request_repaint();
        }
    }
}
