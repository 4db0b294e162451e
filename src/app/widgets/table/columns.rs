//! The widths of a table's columns, and its header.

use egui::{CursorIcon, Rect, Role, Sense, Ui, WidgetInfo};

use super::cells;
use super::cells::{BAR_WIDTH, PADDING, PlacedColumn};
use crate::app::preferences::ColumnWidths;
use crate::app::theme;
use crate::app::widgets::basic;
use crate::catalog::{Arrangement, TreeTable};
use crate::query::{Cell, Clock, Column};

const NARROWEST: f32 = 40.0;
const WIDEST_AT_FIRST: f32 = 230.0;
const NARROWEST_NAME: f32 = 190.0;

impl ColumnWidths {
    fn is_shown(&self, column: &Column) -> bool {
        column.is_shown_at_first() != self.toggled.contains(&column.id())
    }

    /// Places the columns. The result is never empty.
    pub fn lay_out(
        &self,
        ui: &Ui,
        tree_table: &TreeTable,
        clock: &Clock,
        room: f32,
    ) -> Vec<PlacedColumn> {
        let columns = &tree_table.sheet.columns;
        let shown =
            (0..columns.len()).filter(|&index| index == 0 || self.is_shown(&columns[index]));
        let mut parts: Vec<_> =
            shown.map(|index| self.fitted(ui, tree_table, clock, index)).collect();
        let spare = room - parts.iter().map(|column| column.width).sum::<f32>() - 1.0;
        let has_figures = parts.iter().any(|column| column.is_figure);
        let is_flexible = |it: &&mut PlacedColumn| {
            !it.is_figure && !self.widths.contains_key(&columns[it.index].id())
        };
        share_out(spare, parts.iter_mut().filter(is_flexible).collect(), has_figures);
        parts
    }

    fn fitted(&self, ui: &Ui, tree_table: &TreeTable, clock: &Clock, index: usize) -> PlacedColumn {
        let column = &tree_table.sheet.columns[index];
        let cells = || tree_table.samples().map(|cells| &cells[index]);
        let is_figure = column.unit != Default::default()
            || cells()
                .any(|cell| matches!(cell, Cell::Integer(_) | Cell::Float(_) | Cell::Change(_)));
        let title =
            basic::one_line(ui, &column.title, theme::small(), f32::INFINITY).size().x + 14.0;
        let letters = cells().map(|cell| cells::texts(cell, column, clock).0.chars().count());
        let letters = letters.max().unwrap_or(0) as f32;
        let (content, missing) = match is_figure {
            true => ((letters * 7.4).max(cells::figure_width(column)), 0.0),
            false => (
                (letters * 7.2).min(WIDEST_AT_FIRST) + if index == 0 { 30.0 } else { 0.0 },
                (letters * 7.2 - WIDEST_AT_FIRST).max(0.0),
            ),
        };
        let fitted =
            title.max(content + if column.has_bar { BAR_WIDTH } else { 0.0 }) + 2.0 * PADDING;
        let width =
            self.widths.get(&column.id()).map_or(fitted, |width| width.clamp(NARROWEST, 4000.0));
        PlacedColumn { index, is_figure, width, missing }
    }

    pub fn show_header(
        &mut self,
        ui: &Ui,
        header: Rect,
        layout: &[PlacedColumn],
        tree_table: &TreeTable,
        arrangement: &mut Arrangement,
    ) {
        let (palette, columns, mut left) =
            (theme::palette(ui), &tree_table.sheet.columns, header.left());
        ui.painter().hline(header.x_range(), header.bottom() - 2.0, (1.0, palette.line));
        let mut edges = Vec::new();
        for column in layout {
            let (heading, rect) =
                (&columns[column.index], header.with_min_x(left).with_max_x(left + column.width));
            left = rect.right();
            let response = ui.interact(rect, ui.scope_id().with(heading.id()), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::ColumnHeader, true, &heading.title));
            let order = arrangement
                .sort
                .as_ref()
                .filter(|(key, _)| *key == heading.id())
                .map(|&(_, is_descending)| is_descending);
            let title = format!(
                "{}{}",
                heading.title,
                order.map_or("", |is_descending| if is_descending { " ↓" } else { " ↑" })
            );
            let galley = basic::one_line(ui, &title, theme::small(), rect.width() - PADDING);
            let x = if column.is_figure {
                rect.right() - PADDING - galley.size().x
            } else {
                rect.left() + PADDING
            };
            let is_lit = order.is_some() || response.hovered() || response.has_focus();
            basic::paint_line(
                ui,
                galley,
                x,
                rect,
                if is_lit { palette.text } else { palette.weak },
            );
            if response.clicked() {
                arrangement.sort = Some((
                    heading.id(),
                    order.map_or(column.is_figure, |is_descending| !is_descending),
                ));
                ui.request_repaint();
            }
            response.context_menu(|ui| {
                for heading in columns[1..].iter().filter(|it| {
                    it.is_shown_at_first()
                        || columns.iter().all(|own| own.key != it.key || !own.is_key)
                }) {
                    let mut is_shown = self.is_shown(heading);
                    if ui.checkbox(&mut is_shown, &heading.title).changed()
                        && !self.toggled.remove(&heading.id())
                    {
                        self.toggled.insert(heading.id());
                    }
                }
                ui.separator();
                if ui.button("Reset columns and order").clicked() {
                    (*self, arrangement.sort) = (Self::default(), None);
                }
            });
            edges.push((heading.id(), rect));
        }
        for (key, rect) in edges {
            let edge = rect.with_min_x(rect.right() - 4.0).with_max_x(rect.right() + 4.0);
            let edge = ui
                .interact(edge, ui.scope_id().with((&key, "edge")), Sense::DRAG)
                .on_hover_and_drag_cursor(CursorIcon::ResizeColumn);
            edge.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, format!("Resize {key}")));
            if edge.hovered() || edge.dragged() {
                ui.painter().vline(rect.right(), rect.y_range(), (1.0, palette.weak));
            }
            if edge.dragged() {
                // The other columns keep their widths, or the edge would run from the pointer.
                self.widths.extend(
                    layout
                        .iter()
                        .map(|it| (columns[it.index].id(), it.width))
                        .filter(|(other, _)| !self.widths.contains_key(other))
                        .collect::<Vec<_>>(),
                );
                self.widths
                    .insert(key.clone(), (rect.width() + edge.drag_delta().x).max(NARROWEST));
            }
        }
    }
}

/// Spare room goes to texts that are cut, and the rest stands between the names and the figures.
/// A lack of room is taken from the first text.
fn share_out(mut spare: f32, mut texts: Vec<&mut PlacedColumn>, has_figures: bool) {
    texts.sort_by(|a, b| a.missing.total_cmp(&b.missing));
    for (done, count) in (0..texts.len()).zip((1..=texts.len()).rev()) {
        let given = texts[done].missing.min(spare.max(0.0) / count as f32);
        (texts[done].width, spare) = (texts[done].width + given, spare - given);
    }
    let is_first_taken = spare < 0.0 || (has_figures && texts.iter().any(|it| it.index == 0));
    let taker = match is_first_taken {
        true => texts
            .into_iter()
            .max_by_key(|it| if it.index == 0 { u32::MAX } else { it.width as u32 }),
        false => texts.into_iter().max_by_key(|it| it.index),
    };
    if let Some(column) = taker {
        column.width = (column.width + spare).max(NARROWEST_NAME.min(column.width));
    }
}
