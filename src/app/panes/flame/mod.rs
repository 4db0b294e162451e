//! The flame graph pane.

mod actions;
mod camera;
mod canvas;
mod colours;
mod details;
mod paint;
mod picture;
mod toolbar;
mod viewport;

use egui::{Rect, RichText, Ui, UiBuilder};

use self::colours::Colours;
use self::picture::{Described, GraphInputs, GraphPicture};
use self::toolbar::Toolbar;
use self::viewport::{Canvas, Viewport};
use crate::analysis::flame::{FlameLayout, Label, LayoutOptions};
use crate::app::{Action, Colouring, Job, NotesBar, Scene, Side, theme};
use crate::jvm::notes::Notes;

pub use self::toolbar::{show_steps, source_menu};

/// However light a side is, its graph keeps this part of its room.
const NARROWEST_SIDE: f32 = 0.25;

#[derive(Default)]
pub struct FlamePane {
    picture: Job<(GraphInputs, LayoutOptions), GraphPicture>,
    details: Job<(GraphInputs, Vec<Label>), Option<Described>>,
    notes: Job<GraphInputs, Notes>,
    notes_bar: NotesBar,
    toolbar: Toolbar,
    /// Indexed by [`Side`]. A single graph uses the current side's canvas.
    canvases: [Canvas; 2],
    /// An action that waits for the details of the highlighted frame.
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
        self.canvases.iter_mut().for_each(|canvas| canvas.camera.follow(view));
        let options = LayoutOptions {
            order: preferences.order,
            zoom: view.zoom.clone(),
            window: self.canvases[Side::Current as usize].camera.window_to_lay_out(),
            // This is tripled, as the window to lay out is three times as wide as the visible one.
            detail: (ui.content_rect().width() * ui.pixels_per_point()) as u32 / 512 * 512 * 3
                + 1536,
            search: self.toolbar.search.clone(),
            with_frame_kinds: preferences.colouring == Colouring::FrameKind,
        };
        let request = scene.comparison((GraphInputs::of(view), options));
        self.picture.is_draft = scene.is_previewing;
        self.picture.want(scene, request, |query, (subject, options)| subject.draw(query, options));
        // Details can wait until the graph has caught up.
        if self.picture.is_fresh()
            && !scene.is_range_moving()
            && (preferences.shows_details || self.waiting.is_some())
        {
            let request = scene.comparison((GraphInputs::of(view), scene.highlight.to_vec()));
            self.details
                .want(scene, request, |query, (subject, path)| subject.describe(query, path));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let request = scene.comparison(GraphInputs::of(scene.view));
        self.notes.is_draft = scene.is_previewing;
        self.notes.want(scene, request, |query, subject| subject.notes(query));
        let notes = self.notes.value();
        let sentences = notes.map_or(&[][..], |notes| &notes.sentences);
        self.notes_bar.show(ui, sentences, self.notes.is_noticeably_stale());
        let absence = notes.and_then(|notes| notes.absence.as_ref());
        let picture = self.picture.value();
        let layout = picture.map(|picture| &picture.layout);
        let colours =
            Colours::new(theme::palette(ui), scene, picture.map_or(&[], |it| &it.packages));
        let described = self.details.value().and_then(Option::as_ref);

        if self.picture.is_fresh()
            && self.details.is_fresh()
            && let Some(action) = self.waiting.take()
        {
            actions::use_details(action, described.map(|it| &it.details), scene);
        }
        for &action in scene.actions {
            match action {
                _ if Action::COPIES.contains(&action) || Action::METHOD.contains(&action) => {
                    self.waiting = Some(action)
                }
                Action::ResetZoom
                    if self.canvases.each_mut().map(|it| it.camera.reset_window())[1] => {}
                _ => actions::perform(action, scene),
            }
            ui.request_repaint();
        }

        let is_stale = self.details.is_noticeably_stale()
            || self.picture.is_noticeably_stale()
            || scene.is_range_moving();
        super::details_panel(ui, scene, is_stale, |ui, scene| {
            described.inspect(|described| details::show(ui, scene, described, &colours));
        });
        super::central_panel(ui, |ui| {
            if self.toolbar.show(ui, scene, picture, &colours)
                && let Some(layout) = layout
            {
                canvas::highlight_next_match(scene, layout);
            }
            ui.add_space(2.0);
            super::show_result(ui, &self.picture, |ui, picture| {
                match (&picture.layout.graph, absence) {
                    (graph, _)
                        if graph.total() > 0
                            || picture.beside.as_ref().is_some_and(|it| it.0.graph.total() > 0) =>
                    {
                        show_graphs(ui, scene, &mut self.canvases, picture, &colours)
                    }
                    (graph, Some(absence)) => {
                        super::explain_absence(ui, scene, graph.source.title(), absence, sentences)
                    }
                    (graph, None) if graph.selected() > 0 => super::centred(ui, |ui| {
                        ui.heading("The steps leave no stacks");
                        Action::Back.button(ui, "Go back", scene.commands);
                    }),
                    _ => {}
                }
            });
        });
    }
}

fn show_graphs(
    ui: &mut Ui,
    scene: &mut Scene,
    canvases: &mut [Canvas; 2],
    picture: &GraphPicture,
    colours: &Colours,
) {
    let sight =
        |layout, side| Viewport { layout, picture, colours, side, least_rows: 0, peer: None };
    let Some((beside, widths)) = &picture.beside else {
        return canvases[Side::Current as usize].show(
            ui,
            scene,
            sight(&picture.layout, Side::Current),
        );
    };
    let halves = ui.available_rect_before_wrap().split_left_right_at_fraction(0.5);
    let halves =
        [halves.0.with_max_x(halves.0.right() - 12.0), halves.1.with_min_x(halves.1.left() + 6.0)];
    let sides: [(Side, &FlameLayout); 2] =
        [(Side::Baseline, beside), (Side::Current, &picture.layout)];
    let least_rows = beside.rows.len().max(picture.layout.rows.len());
    for (index, (side, layout)) in sides.into_iter().enumerate() {
        // The lighter side is narrower, so that equal widths are equal costs.
        let share = (widths[index] / widths[0].max(widths[1])).max(NARROWEST_SIDE);
        let area =
            Rect::from_min_size(halves[index].min, halves[index].size() * egui::vec2(share, 1.0));
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(side).max_rect(area));
        let scale =
            if widths[index] > 0.0 && share == NARROWEST_SIDE { " (not to scale)" } else { "" };
        ui.add(
            egui::Label::new(RichText::new(format!("{}{scale}", side.title())).small().weak())
                .extend(),
        );
        if widths[index] == 0.0 {
            ui.add(egui::Label::new("It has none of this.").extend());
            continue;
        }
        let [first, second] = canvases;
        let (canvas, other) = if index == 0 { (first, second) } else { (second, first) };
        canvas.show(ui, scene, Viewport { least_rows, peer: Some(other), ..sight(layout, side) });
        other.camera.move_with(&canvas.camera);
    }
}
