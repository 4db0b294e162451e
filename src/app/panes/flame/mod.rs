//! The flame graph pane.

mod actions;
mod camera;
mod canvas;
mod colours;
mod details;
mod paint;
mod toolbar;

use egui::{CentralPanel, Margin, Panel, RichText, Ui};

use self::canvas::Canvas;
use self::colours::Colours;
use self::toolbar::Toolbar;
use crate::Result;
use crate::analysis::flame::{Details, Graph, Highlight, Label, Layout, LayoutOptions, Shape};
use crate::analysis::notes::Absence;
use crate::analysis::{Source, origin};
use crate::app::action::Action;
use crate::app::document::Scene;
use crate::app::jobs::Job;
use crate::app::preferences::Colouring;
use crate::app::{theme, widgets};
use crate::export::text::printable;
use crate::query::Query;

/// A layout, and the packages that are guessed to be the user's own.
type Picture = (Layout, Vec<String>);

#[derive(Default)]
pub struct FlamePane {
    picture: Job<(Source, Shape, LayoutOptions), Picture>,
    details: Job<(Source, Shape, Vec<Label>), Option<Details>>,
    toolbar: Toolbar,
    canvas: Canvas,
    /// Waits for the details of the highlighted frame.
    copy: Option<Action>,
}

impl FlamePane {
    pub fn is_fresh(&self) -> bool {
        self.picture.is_fresh()
    }

    pub fn start_jobs(&mut self, ui: &Ui, scene: &Scene) {
        let (view, preferences) = (scene.view, scene.preferences);
        self.canvas.camera.follow(view);
        let options = LayoutOptions {
            order: preferences.order,
            zoom: view.zoom.clone(),
            window: self.canvas.camera.window_to_lay_out(),
            // Three times the pixels, since the window to lay out is that much wider than the visible one.
            detail: (ui.content_rect().width() * ui.pixels_per_point()) as u32 / 512 * 512 * 3
                + 1536,
            search: self.toolbar.search.clone(),
            with_frame_kinds: preferences.colouring == Colouring::FrameKind,
        };
        self.picture.want(
            scene.runner(),
            (scene.selection(), (view.source.clone(), view.shape.clone(), options)),
            draw,
        );
        // Details can wait until the graph has caught up.
        if self.picture.is_fresh() && (preferences.shows_details || self.copy.is_some()) {
            let inputs = (view.source.clone(), view.shape.clone(), scene.highlight.to_vec());
            self.details.want(
                scene.runner(),
                (scene.selection(), inputs),
                |query, (source, shape, path)| {
                    Highlight::new(Graph::of(query, source, shape)?, path)
                        .map(|it| it.details(query))
                        .transpose()
                },
            );
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, absence: Option<&Absence>) {
        let (palette, picture) = (theme::palette(ui), self.picture.value());
        let layout = picture.map(|(layout, _)| layout);
        let guess = picture.map_or(&[][..], |(_, guess)| guess);
        let colours = Colours::new(palette, scene.preferences, guess);
        let details = self.details.value().and_then(Option::as_ref);

        if self.picture.is_fresh()
            && self.details.is_fresh()
            && let Some(copy) = self.copy.take()
        {
            actions::copy(copy, details, scene);
        }
        for &action in scene.actions {
            match action {
                _ if Action::COPIES.contains(&action) => self.copy = Some(action),
                Action::ResetZoom if self.canvas.camera.reset_window() => {}
                _ => actions::perform(action, scene),
            }
            ui.request_repaint();
        }

        if scene.preferences.shows_details {
            let frame = egui::Frame::new()
                .fill(palette.panel)
                .inner_margin(Margin { right: 4, ..Margin::symmetric(theme::MARGIN, 12) });
            let widest = (ui.available_width() * 0.36).max(260.0);
            Panel::right("details")
                .frame(frame)
                .default_size(330.0)
                .size_range(260.0..=widest)
                .show(ui, |ui| {
                    if let Some(layout) = layout.filter(|_| self.details.result().is_some()) {
                        if self.details.is_noticeably_stale() || self.picture.is_noticeably_stale()
                        {
                            ui.multiply_opacity(0.5);
                        }
                        details::show(ui, scene, &layout.graph, details, &colours);
                    }
                    ui.take_available_space();
                });
        }
        let frame = egui::Frame::new()
            .fill(palette.canvas)
            .inner_margin(Margin { bottom: 0, ..Margin::symmetric(theme::MARGIN, 8) });
        CentralPanel::default().frame(frame).show(ui, |ui| {
            if self.toolbar.show(ui, scene, layout, &colours)
                && let Some(layout) = layout
            {
                self.canvas.highlight_next_match(scene, layout);
            }
            ui.add_space(2.0);
            let area = ui.available_rect_before_wrap();
            match self.picture.result() {
                Some(Ok((layout, _))) if layout.graph.total() > 0 => {
                    self.canvas.show(ui, scene, layout, &colours)
                }
                Some(Ok((layout, _))) => explain_absence(ui, scene, &layout.graph, absence),
                Some(Err(error)) => centred(ui, |ui| {
                    drop(ui.colored_label(palette.error, printable(&error.to_string())))
                }),
                None => {}
            }
            if self.picture.is_noticeably_stale() {
                ui.painter().rect_filled(area, 0, palette.canvas.gamma_multiply(0.55));
                // A spinner would repaint all the time, which without a GPU starves the job.
                let font = theme::bold(15.0);
                ui.painter().text(
                    area.center(),
                    egui::Align2::CENTER_CENTER,
                    "Working…",
                    font,
                    palette.text,
                );
            }
        });
    }
}

fn draw(
    query: Query,
    (source, shape, options): &(Source, Shape, LayoutOptions),
) -> Result<Picture> {
    let graph = Graph::of(query, source, shape)?;
    let guess = origin::guess_packages(query, &graph)?;
    Ok((Layout::new(query, graph, options)?, guess))
}

fn centred(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let area = ui.available_rect_before_wrap();
    let place = egui::Rect::from_center_size(
        area.center(),
        egui::vec2(area.width().min(580.0), area.height() * 0.5),
    );
    ui.scope_builder(egui::UiBuilder::new().max_rect(place), |ui| ui.vertical_centered(content));
}

fn explain_absence(ui: &mut Ui, scene: &mut Scene, graph: &Graph, absence: Option<&Absence>) {
    centred(ui, |ui| match absence {
        None if graph.selected() > 0 => {
            ui.heading("The steps above leave no stacks");
            Action::Back.button(ui, "Go back", scene.commands);
        }
        None => {}
        Some(Absence::NotRecorded { option }) => {
            ui.heading(format!("{}: not recorded", graph.source.title()));
            ui.label(RichText::new("To have it next time, record with").weak());
            widgets::copyable(ui, option, scene.commands);
        }
        Some(absence) => {
            ui.heading("Nothing to show");
            ui.weak(printable(&absence.explain(&graph.source)));
            if matches!(absence, Absence::FilteredOut { .. }) {
                Action::ClearSelection.button(ui, Action::ClearSelection.label(), scene.commands);
            }
        }
    });
}
