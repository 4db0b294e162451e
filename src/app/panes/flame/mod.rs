//! The flame graph pane.

mod actions;
mod camera;
mod canvas;
mod colours;
mod details;
mod paint;
mod toolbar;

use egui::Ui;

use self::canvas::Canvas;
use self::colours::Colours;
use self::toolbar::Toolbar;
pub use self::toolbar::{show_steps, source_menu};
use crate::Result;
use crate::analysis::flame::{Details, Graph, Highlight, Label, Layout, LayoutOptions, Shape};
use crate::analysis::notes::{self, Notes};
use crate::analysis::{Source, origin};
use crate::app::action::Action;
use crate::app::bars::notes::NotesBar;
use crate::app::document::Scene;
use crate::app::jobs::Job;
use crate::app::preferences::Colouring;
use crate::app::theme;
use crate::query::Query;

/// A layout, and the packages that are guessed to be the user's own.
type Picture = (Layout, Vec<String>);

/// Details with the graph that they are of, which the picture may have moved on from.
type Described = (Graph, Details);

#[derive(Default)]
pub struct FlamePane {
    picture: Job<(Source, Shape, LayoutOptions), Picture>,
    details: Job<(Source, Shape, Vec<Label>), Option<Described>>,
    notes: Job<Source, Notes>,
    notes_bar: NotesBar,
    toolbar: Toolbar,
    canvas: Canvas,
    /// Waits for the details of the highlighted frame.
    waiting: Option<Action>,
}

impl FlamePane {
    pub fn is_fresh(&self) -> bool {
        self.picture.is_fresh()
    }

    pub fn is_loading(&self) -> bool {
        self.picture.result().is_none()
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
        if self.picture.is_fresh() && (preferences.shows_details || self.waiting.is_some()) {
            let inputs = (view.source.clone(), view.shape.clone(), scene.highlight.to_vec());
            self.details.want(
                scene.runner(),
                (scene.selection(), inputs),
                |query, (source, shape, path)| {
                    let graph = Graph::of(query, source, shape)?;
                    Highlight::new(graph.clone(), path)
                        .map(|it| Ok((graph, it.details(query)?)))
                        .transpose()
                },
            );
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene) {
        self.notes.want(
            scene.runner(),
            (scene.selection(), scene.view.source.clone()),
            notes::of_source,
        );
        let notes = self.notes.value();
        self.notes_bar.show(
            ui,
            notes.map_or(&[], |notes| &notes.sentences),
            self.notes.is_noticeably_stale(),
        );
        let absence = notes.and_then(|notes| notes.absence.as_ref());
        let (palette, picture) = (theme::palette(ui), self.picture.value());
        let layout = picture.map(|(layout, _)| layout);
        let guess = picture.map_or(&[][..], |(_, guess)| guess);
        let colours = Colours::new(palette, scene.preferences, guess);
        let details = self.details.value().and_then(Option::as_ref);

        if self.picture.is_fresh()
            && self.details.is_fresh()
            && let Some(action) = self.waiting.take()
        {
            actions::use_details(action, details.map(|it| &it.1), scene);
        }
        for &action in scene.actions {
            match action {
                _ if Action::COPIES.contains(&action) || Action::METHOD.contains(&action) => {
                    self.waiting = Some(action)
                }
                Action::ResetZoom if self.canvas.camera.reset_window() => {}
                _ => actions::perform(action, scene),
            }
            ui.request_repaint();
        }

        let is_stale = self.details.is_noticeably_stale() || self.picture.is_noticeably_stale();
        super::details_panel(ui, scene, is_stale, |ui, scene| {
            if let Some((graph, details)) = details {
                details::show(ui, scene, graph, details, &colours);
            }
        });
        super::central_panel(ui, |ui| {
            if self.toolbar.show(ui, scene, layout, &colours)
                && let Some(layout) = layout
            {
                self.canvas.highlight_next_match(scene, layout);
            }
            ui.add_space(2.0);
            super::show_result(ui, &self.picture, |ui, (layout, _)| match absence {
                _ if layout.graph.total() > 0 => self.canvas.show(ui, scene, layout, &colours),
                Some(absence) => super::explain_absence(
                    ui,
                    scene,
                    layout.graph.source.title(),
                    absence,
                    notes.map_or(&[], |it| &it.sentences),
                ),
                None if layout.graph.selected() > 0 => super::centred(ui, |ui| {
                    ui.heading("The steps leave no stacks");
                    Action::Back.button(ui, "Go back", scene.commands);
                }),
                None => {}
            });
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
