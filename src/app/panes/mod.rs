//! The panes, each of which answers one kind of question under the shared selection.

mod changes;
pub mod flame;
mod gc;
mod lanes;
mod latencies;
mod locks;
mod methods;
mod row_details;
mod sheet;

use std::sync::Arc;

use crate::store::Method;
use egui::{
    Align2, CentralPanel, Frame, Key, Margin, Panel, Rect, Role, ScrollArea, Sense, Ui, WidgetInfo,
    vec2,
};

use super::action::Action;
use super::jobs::Job;
use super::scene::Scene;
use super::timeline::Gestures;
use super::view::View;
use super::{theme, widgets};
use crate::analysis::flame::{Shape, Step, StepKind};
use crate::analysis::notes::Absence;
use crate::analysis::threads::Named;
use crate::analysis::{Source, Topic};
use crate::export::text::printable;
use crate::query::{Filter, FramePattern, ThreadPattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Changes,
    Flame,
    Methods,
    Gc,
    Locks,
    Latencies,
}

/// Views by name, with their titles.
type Tables = &'static [(&'static str, &'static str)];

impl Pane {
    pub const ALL: [Self; 6] =
        [Self::Changes, Self::Flame, Self::Methods, Self::Gc, Self::Locks, Self::Latencies];

    fn definition(self) -> (&'static str, Key, Tables) {
        match self {
            Self::Changes => ("Changes", Key::Num0, &[]),
            Self::Flame => ("Flame graph", Key::Num1, &[]),
            Self::Methods => ("Methods", Key::Num2, methods::TABLES),
            Self::Gc => ("GC", Key::Num3, gc::TABLES),
            Self::Locks => ("Locks", Key::Num4, locks::TABLES),
            Self::Latencies => ("Latencies", Key::Num5, latencies::TABLES),
        }
    }

    pub fn title(self) -> &'static str {
        self.definition().0
    }

    pub fn key(self) -> Key {
        self.definition().1
    }

    fn tables(self) -> Tables {
        self.definition().2
    }

    pub fn has_table(self) -> bool {
        !self.tables().is_empty()
    }

    pub fn is_offered(self, view: &View) -> bool {
        self != Self::Changes || view.against.is_some()
    }

    pub fn first_table(self) -> &'static str {
        self.tables().first().map_or("", |table| table.0)
    }
}

/// What a pane is about just now, for the timeline to show.
pub struct Focus {
    pub source: Source,
    /// That of the highlighted row.
    pub topic: Option<Topic>,
    /// The pane's own first result goes ahead of work for the timeline.
    pub is_loading: bool,
}

#[derive(Default)]
pub struct Panes {
    changes: changes::ChangesPane,
    flame: flame::FlamePane,
    /// One for each pane; those without a table leave theirs unused.
    sheets: [sheet::SheetView; Pane::ALL.len()],
    methods: methods::MethodsPane,
    gc: gc::GcPane,
    locks: locks::LocksPane,
    latencies: latencies::LatenciesPane,
}

impl Panes {
    pub fn is_fresh(&self, pane: Pane) -> bool {
        match pane {
            Pane::Changes => self.changes.is_fresh(),
            Pane::Flame => self.flame.is_fresh(),
            _ => self.sheets[pane as usize].is_fresh(),
        }
    }

    /// Those of the chosen rows.
    pub fn chosen_methods(&self, pane: Pane) -> Vec<Arc<Method>> {
        self.sheets[pane as usize].chosen_methods()
    }

    pub fn start_jobs(&mut self, ui: &Ui, scene: &Scene) -> Focus {
        let plain =
            |is_loading| Focus { source: scene.view.source.clone(), topic: None, is_loading };
        let (source, options) = match scene.view.pane {
            Pane::Changes => {
                self.changes.start_jobs(scene);
                return plain(self.changes.is_loading());
            }
            Pane::Flame => {
                self.flame.start_jobs(ui, scene);
                return plain(self.flame.is_loading());
            }
            Pane::Methods => (methods::source(scene), self.methods.options(scene)),
            Pane::Gc => (crate::analysis::gc::pause_source(scene.recording()), Default::default()),
            Pane::Locks => (locks::source(scene), Default::default()),
            Pane::Latencies => (latencies::source(scene), Default::default()),
        };
        self.sheets[scene.view.pane as usize].start_jobs(scene, source, options)
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, gestures: &mut Gestures) {
        let sheet = &mut self.sheets[scene.view.pane as usize];
        match scene.view.pane {
            Pane::Changes => self.changes.show(ui, scene),
            Pane::Flame => self.flame.show(ui, scene),
            Pane::Methods => self.methods.show(ui, scene, sheet),
            Pane::Gc => self.gc.show(ui, scene, sheet, gestures),
            Pane::Locks => self.locks.show(ui, scene, sheet, gestures),
            Pane::Latencies => self.latencies.show(ui, scene, sheet, gestures),
        }
    }
}

/// Turns to the pane that shows a topic best.
fn reveal(view: &mut View, topic: &Topic) {
    match &topic.source {
        Source::Lock => view.show_table(Pane::Locks, "locks"),
        Source::Waits { activity: Some(_), .. } => {
            view.show_table(Pane::Latencies, "latencies-by-site")
        }
        Source::Waits { .. } => view.show_table(Pane::Latencies, "latencies-by-kind"),
        Source::Timed(name) if name == crate::analysis::timing::TRACE => {
            view.show_table(Pane::Methods, "method-calls")
        }
        Source::Timed(_) if topic.is_worth_explaining() => {
            view.selection = view.selection.narrowed(topic.during(false).as_slice());
            view.show_table(Pane::Latencies, "time-budget");
        }
        Source::Timed(_) => view.pane = Pane::Gc,
        source => {
            let focus = topic.filters.iter().find_map(|filter| match filter {
                Filter::Frame { pattern: FramePattern::Overload(it), .. } => {
                    Some(Step { kind: StepKind::Focus, method: it.clone() })
                }
                _ => None,
            });
            view.shape = Shape { steps: Vec::from_iter(focus), ..Shape::default() };
            (view.pane, view.source, view.zoom) = (Pane::Flame, source.clone(), Vec::new());
        }
    }
}

pub fn show_tabs(ui: &mut Ui, scene: &mut Scene) {
    let palette = theme::palette(ui);
    let frame =
        Frame::new().fill(palette.canvas).inner_margin(Margin::symmetric(theme::MARGIN - 10, 0));
    Panel::top("tabs").frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for pane in Pane::ALL.into_iter().filter(|pane| pane.is_offered(scene.view)) {
                let (is_current, action) = (pane == scene.view.pane, Action::Show(pane));
                let width =
                    widgets::one_line(ui, pane.title(), theme::bold(13.0), f32::INFINITY).size().x;
                let (rect, response) =
                    ui.allocate_exact_size(vec2(width + 20.0, 31.0), Sense::click());
                response.widget_info(|| {
                    WidgetInfo::selected(
                        Role::Tab,
                        true,
                        is_current,
                        format!("{} pane", pane.title()),
                    )
                });
                let colour = if is_current || response.hovered() || response.has_focus() {
                    palette.text
                } else {
                    palette.weak
                };
                let font = if is_current { theme::bold(13.0) } else { theme::body() };
                ui.painter().text(rect.center(), Align2::CENTER_CENTER, pane.title(), font, colour);
                if is_current {
                    ui.painter().hline(
                        rect.x_range().shrink(8.0),
                        rect.bottom() - 1.0,
                        (2.0, palette.accent),
                    );
                }
                action.send_if_clicked(response.on_hover_text(action.hint(ui)), scene.commands);
            }
        });
    });
}

fn details_panel(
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
                    ui.set_max_width(ui.available_width() - 10.0);
                    ui.spacing_mut().item_spacing.y = 4.0;
                    content(ui, scene);
                },
            );
        },
    );
}

fn content_frame(ui: &Ui) -> Frame {
    Frame::new()
        .fill(theme::palette(ui).canvas)
        .inner_margin(Margin { bottom: 0, ..Margin::symmetric(theme::MARGIN, 8) })
}

fn central_panel(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    CentralPanel::default().frame(content_frame(ui)).show(ui, content);
}

/// A chart that takes `share` of the pane's height until the user moves its edge.
fn chart_panel(ui: &mut Ui, panel: Panel, share: f32, content: impl FnOnce(&mut Ui)) {
    let height = ui.available_height();
    let panel = panel.frame(content_frame(ui)).resizable(true).default_size(height * share);
    panel.size_range(70.0..=(height * 0.62).max(70.0)).show(ui, |ui| {
        let area = ui.available_rect_before_wrap();
        content(&mut ui.new_child(egui::UiBuilder::new().max_rect(area)));
        ui.allocate_rect(area, Sense::hover());
    });
}

/// A job's latest result or its error, veiled while a newer one is overdue.
fn show_result<K: Clone + PartialEq + Send + 'static, V: Send + 'static>(
    ui: &mut Ui,
    job: &Job<K, V>,
    show: impl FnOnce(&mut Ui, &V),
) {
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

fn centred(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let area = ui.available_rect_before_wrap();
    let place = Rect::from_center_size(
        area.center(),
        vec2(area.width().min(640.0), (area.height() * 0.5).max(130.0).min(area.height())),
    );
    ui.scope_builder(egui::UiBuilder::new().max_rect(place), |ui| ui.vertical_centered(content));
}

fn explain_absence(
    ui: &mut Ui,
    scene: &mut Scene,
    title: &str,
    absence: &Absence,
    notes: &[String],
) {
    centred(ui, |ui| {
        if let Absence::NotRecorded { option } = absence {
            ui.heading(format!("{title}: not recorded"));
            ui.weak("To have it next time, record with");
            return widgets::copyable(ui, option, scene.commands);
        }
        ui.heading("Nothing to show");
        // The notes start with the absence, and go on to what the recording could not see.
        ui.weak(printable(&notes.join(" ")));
        if matches!(absence, Absence::FilteredOut { .. }) {
            Action::ClearSelection.button(ui, Action::ClearSelection.label(), scene.commands);
        }
    });
}

fn show_threads(ui: &mut Ui, scene: &mut Scene, threads: &[Named], source: &Source, total: i64) {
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
            scene.change(|view| view.selection = view.selection.narrowed(&[filter]));
        }
    });
}

/// In a comparison, says which side the lists that follow are of.
fn say_whose(ui: &mut Ui, scene: &Scene, is_of_baseline: bool) {
    if scene.is_comparing() {
        ui.separator();
        let side = if is_of_baseline { "In the baseline only" } else { "In the current recording" };
        ui.label(egui::RichText::new(side).small().weak());
    }
}
