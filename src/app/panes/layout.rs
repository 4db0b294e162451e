//! The panels and messages that panes are put together from.

use egui::{
    Align2, CentralPanel, Frame, Margin, Panel, Rect, Response, Role, ScrollArea, Sense, Ui,
    WidgetInfo, vec2,
};

use crate::analysis::threads::NamedThreads;
use crate::app::{Action, Job, Scene, theme, widgets};
use crate::export::text::printable;
use crate::jvm::advice::JFC_NAME;
use crate::model::Source;
use crate::query::{Absence, Filter, Remedy, ThreadPattern};

pub fn details_panel(
    ui: &mut Ui,
    scene: &mut Scene,
    is_stale: bool,
    content: impl FnOnce(&mut Ui, &mut Scene),
) {
    if !scene.preferences.shows_details {
        return;
    }
    let margin = Margin { right: 4, ..Margin::symmetric(theme::MARGIN, 12) };
    let frame = Frame::new().fill(theme::palette(ui).panel).inner_margin(margin);
    let widest = (ui.available_width() * 0.33).max(260.0);
    Panel::right("details").frame(frame).default_size(330.0).size_range(260.0..=widest).show(
        ui,
        |ui| {
            ui.multiply_opacity(if is_stale { 0.5 } else { 1.0 });
            ScrollArea::vertical().id_salt(scene.view.pane.title()).auto_shrink(false).show(
                ui,
                |ui| {
                    ui.set_max_width(widgets::width_less(ui, 10.0));
                    ui.spacing_mut().item_spacing.y = 4.0;
                    content(ui, scene);
                },
            );
        },
    );
}

pub fn content_frame(ui: &Ui) -> Frame {
    Frame::new()
        .fill(theme::palette(ui).canvas)
        .inner_margin(Margin { bottom: 0, ..Margin::symmetric(theme::MARGIN, 8) })
}

pub fn central_panel(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    CentralPanel::default().frame(content_frame(ui)).show(ui, content);
}

/// A chart that takes `share` of the pane's height until the user moves its edge.
pub fn chart_panel(ui: &mut Ui, panel: Panel, share: f32, content: impl FnOnce(&mut Ui)) {
    let height = ui.available_height();
    let panel = panel.frame(content_frame(ui)).resizable(true).default_size(height * share);
    panel.size_range(70.0..=(height * 0.62).max(70.0)).show(ui, |ui| {
        let area = ui.available_rect_before_wrap();
        content(&mut ui.new_child(egui::UiBuilder::new().max_rect(area)));
        ui.allocate_rect(area, Sense::hover());
    });
}

/// A job's latest result or its error, veiled while a newer one is overdue.
pub fn show_result<K, V>(ui: &mut Ui, job: &Job<K, V>, show: impl FnOnce(&mut Ui, &V)) {
    let (palette, area) = (theme::palette(ui), ui.available_rect_before_wrap());
    match job.result() {
        Some(Ok(value)) => show(ui, value),
        Some(Err(error)) => {
            centred(ui, |ui| drop(ui.colored_label(palette.error, printable(&error.to_string()))))
        }
        None => {}
    }
    // A spinner would repaint all the time, which without a GPU starves the job.
    if job.is_noticeably_stale() {
        ui.painter().rect_filled(area, 0, palette.canvas.gamma_multiply(0.55));
        ui.painter().text(
            area.center(),
            Align2::CENTER_CENTER,
            "Working…",
            theme::bold(15.0),
            palette.text,
        );
    }
}

pub fn centred(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let area = ui.available_rect_before_wrap();
    let place = Rect::from_center_size(
        area.center(),
        vec2(area.width().min(640.0), (area.height() * 0.5).max(130.0).min(area.height())),
    );
    // In a small window, long content goes on below the middle and then scrolls.
    ui.scope_builder(egui::UiBuilder::new().max_rect(place.with_max_y(area.bottom())), |ui| {
        egui::ScrollArea::vertical().show(ui, |ui| ui.vertical_centered(content))
    });
}

pub fn explain_absence(
    ui: &mut Ui,
    scene: &mut Scene,
    title: &str,
    absence: &Absence,
    notes: &[String],
) {
    centred(ui, |ui| {
        if let Absence::NotRecorded { remedy } = absence {
            ui.heading(format!("{title}: not recorded"));
            let Remedy::Record { option, jfc } = remedy else {
                return drop(ui.weak(printable(&remedy.to_string())));
            };
            ui.weak("To have it next time, record with");
            widgets::copyable(ui, option, scene.commands);
            if let Some(jfc) = jfc {
                ui.weak(format!("and this in {JFC_NAME}, in the JVM's working folder"));
                widgets::copyable(ui, jfc, scene.commands);
            }
            return;
        }
        ui.heading("Nothing to show");
        // The notes start with the absence, and go on to what the recording could not see.
        ui.weak(printable(&notes.join(" ")));
        if matches!(absence, Absence::FilteredOut { .. }) {
            Action::ClearSelection.button(ui, Action::ClearSelection.label(), scene.commands);
        }
    });
}

pub fn show_threads(
    ui: &mut Ui,
    scene: &mut Scene,
    threads: &[NamedThreads],
    source: &Source,
    total: i64,
) {
    let palette = theme::palette(ui);
    widgets::list(ui, "Threads", threads, |ui, thread| {
        let colour = palette.accent.lerp_to_gamma(palette.blue, 0.5);
        let row = widgets::share_row(
            ui,
            &thread.name,
            (thread.weight, total, source),
            colour,
            Sense::click(),
        );
        if row.on_hover_text("Click to filter to this thread").clicked() {
            let filter = Filter::Thread(ThreadPattern::Name(thread.name.to_string()));
            scene.narrow(filter);
        }
    });
}

/// In a comparison, says which side the lists that follow are of.
pub fn say_whose(ui: &mut Ui, scene: &Scene, is_of_baseline: bool) {
    if scene.is_comparing() {
        ui.separator();
        let side = if is_of_baseline { "In the baseline only" } else { "In the current recording" };
        ui.label(egui::RichText::new(side).small().weak());
    }
}

/// A list on the left, for a pane with too many tables for a menu.
pub fn side_list(ui: &mut Ui, name: &str, content: impl FnOnce(&mut Ui)) {
    let frame = Frame::new()
        .fill(theme::palette(ui).panel)
        .inner_margin(Margin { right: 2, ..Margin::same(6) });
    let width = (ui.available_width() * 0.19).clamp(190.0, 280.0);
    Panel::left(name).frame(frame).default_size(width).size_range(140.0..=420.0).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(widgets::width_less(ui, 8.0));
            ui.spacing_mut().item_spacing.y = 0.0;
            content(ui);
        });
    });
}

/// An entry of a [`side_list`].
#[derive(Default)]
pub struct SidebarEntry<'a> {
    pub label: &'a str,
    pub figure: &'a str,
    pub indent: f32,
    pub is_chosen: bool,
    pub is_empty: bool,
}

impl SidebarEntry<'_> {
    pub fn show(self, ui: &mut Ui) -> Response {
        let palette = theme::palette(ui);
        let (row, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::click());
        response
            .widget_info(|| WidgetInfo::selected(Role::ListItem, true, self.is_chosen, self.label));
        if !ui.is_rect_visible(row) {
            return response;
        }
        if self.is_chosen || response.hovered() || response.has_focus() {
            let fill = if self.is_chosen { palette.accent_fill } else { palette.hovered };
            ui.painter().rect_filled(row, 3, fill);
        }
        let figure = widgets::one_line(ui, self.figure, theme::small(), f32::INFINITY);
        let (left, right) = (row.left() + 8.0 + self.indent, row.right() - 4.0 - figure.size().x);
        let colour = if self.is_empty && !self.is_chosen { palette.weak } else { palette.text };
        widgets::paint_line(
            ui,
            widgets::one_line(ui, self.label, theme::body(), right - left - 4.0),
            left,
            row,
            colour,
        );
        widgets::paint_line(ui, figure, right, row, palette.weak);
        response
    }
}

pub fn side_column(ui: &mut Ui, title: &str) {
    let (_, row) = ui.allocate_space(vec2(ui.available_width(), 26.0));
    let galley = widgets::one_line(ui, title, theme::bold(12.0), row.width());
    widgets::paint_line(
        ui,
        galley,
        row.left() + 8.0,
        row.with_min_y(row.top() + 5.0),
        theme::palette(ui).weak,
    );
}

pub fn search_field(ui: &mut Ui, scene: &Scene, search: &mut String) {
    let hint = format!("Find rows   {}", Action::Search.shortcut_text(ui));
    let field = widgets::text_field(search, &hint)
        .desired_width((ui.available_width() - 20.0).clamp(60.0, 220.0));
    let field = ui.add(field).accessible_name("Find rows");
    widgets::handle_search_keys(ui, &field, search, scene.is_asked(Action::Search));
}
