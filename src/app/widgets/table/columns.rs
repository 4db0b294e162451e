//! The widths of a table's columns, and its header.

use std::collections::{HashMap, HashSet};

use egui::{CursorIcon, Rect, Role, Sense, Ui, WidgetInfo};

use serde::{Deserialize, Serialize};

use super::cells::{self, BAR_WIDTH, PADDING};
use crate::analysis::outline::{Arrangement, Outline};
use crate::app::{theme, widgets};
use crate::query::{Cell, Clock, Heading};

const NARROWEST: f32 = 40.0;
const NARROWEST_NAME: f32 = 190.0;

pub struct Column {
    /// Among the table's headings.
    pub index: usize,
    pub width: f32,
    pub is_figure: bool,
}

/// What the user has done to them, by [id](Heading::id).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Columns {
    widths: HashMap<String, f32>,
    /// Hidden though shown at first, or the other way round.
    toggled: HashSet<String>,
}

impl Columns {
    fn is_shown(&self, heading: &Heading) -> bool {
        heading.is_shown_at_first() != self.toggled.contains(&heading.id())
    }

    /// Never empty. The first column, or else the widest with text, takes any room that is left.
    pub fn lay_out(&self, ui: &Ui, outline: &Outline, clock: &Clock, room: f32) -> Vec<Column> {
        let headings = &outline.sheet.table.headings;
        let shown =
            (0..headings.len()).filter(|&index| index == 0 || self.is_shown(&headings[index]));
        let columns = shown.map(|index| {
            let (heading, cells) =
                (&headings[index], || outline.samples().map(|cells| &cells[index]));
            let is_figure = heading.unit != Default::default()
                || cells().any(|cell| {
                    matches!(cell, Cell::Integer(_) | Cell::Float(_) | Cell::Change(_))
                });
            let title =
                widgets::one_line(ui, &heading.title, theme::small(), f32::INFINITY).size().x
                    + 14.0;
            let content = match cells()
                .map(|cell| cells::texts(cell, heading, clock).0.chars().count())
                .max()
            {
                Some(letters) if !is_figure => {
                    (letters as f32 * 7.2).min(230.0) + if index == 0 { 30.0 } else { 0.0 }
                }
                letters => (letters.unwrap_or(0) as f32 * 7.4).max(cells::figure_width(heading)),
            };
            let fitted =
                title.max(content + if heading.has_bar { BAR_WIDTH } else { 0.0 }) + 2.0 * PADDING;
            Column {
                index,
                is_figure,
                width: self
                    .widths
                    .get(&heading.id())
                    .map_or(fitted, |width| width.clamp(NARROWEST, 4000.0)),
            }
        });
        let mut columns: Vec<_> = columns.collect();
        let spare = room - columns.iter().map(|column| column.width).sum::<f32>() - 1.0;
        let flexible = columns
            .iter_mut()
            .filter(|it| !it.is_figure && !self.widths.contains_key(&headings[it.index].id()));
        let flexible =
            flexible.max_by_key(|it| if it.index == 0 { u32::MAX } else { it.width as u32 });
        if let Some(column) = flexible {
            column.width = (column.width + spare).max(NARROWEST_NAME.min(column.width));
        }
        columns
    }

    pub fn show_header(
        &mut self,
        ui: &Ui,
        header: Rect,
        layout: &[Column],
        outline: &Outline,
        arrangement: &mut Arrangement,
    ) {
        let (palette, headings, mut left) =
            (theme::palette(ui), &outline.sheet.table.headings, header.left());
        ui.painter().hline(header.x_range(), header.bottom() - 2.0, (1.0, palette.line));
        let mut edges = Vec::new();
        for column in layout {
            let (heading, rect) =
                (&headings[column.index], header.with_min_x(left).with_max_x(left + column.width));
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
            let galley = widgets::one_line(ui, &title, theme::small(), rect.width() - PADDING);
            let x = if column.is_figure {
                rect.right() - PADDING - galley.size().x
            } else {
                rect.left() + PADDING
            };
            let is_lit = order.is_some() || response.hovered() || response.has_focus();
            widgets::paint_line(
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
                for heading in headings[1..].iter().filter(|it| {
                    it.is_shown_at_first()
                        || headings.iter().all(|own| own.key != it.key || !own.is_key)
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
                // The others stay as they are, or the edge would run from the pointer.
                self.widths.extend(
                    layout
                        .iter()
                        .map(|it| (headings[it.index].id(), it.width))
                        .filter(|(other, _)| !self.widths.contains_key(other))
                        .collect::<Vec<_>>(),
                );
                self.widths
                    .insert(key.clone(), (rect.width() + edge.drag_delta().x).max(NARROWEST));
            }
        }
    }
}
