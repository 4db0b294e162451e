//! Which panes there are, and their tabs.

use egui::{Align2, Frame, Key, Margin, Panel, Role, Sense, Ui, WidgetInfo, vec2};

use crate::analysis::flame::{Step, StepKind};
use crate::analysis::views::{self, Group};
use crate::analysis::{Source, Topic};
use crate::app::action::Action;
use crate::app::scene::Scene;
use crate::app::view::View;
use crate::app::{theme, widgets};
use crate::query::{Filter, FramePattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Changes,
    Overview,
    Flame,
    Methods,
    Gc,
    Locks,
    Latencies,
    Memory,
    Io,
    Exceptions,
    Events,
    Jvm,
}

impl Pane {
    pub const ALL: [Self; 12] = [
        Self::Changes,
        Self::Overview,
        Self::Flame,
        Self::Methods,
        Self::Gc,
        Self::Locks,
        Self::Latencies,
        Self::Memory,
        Self::Io,
        Self::Exceptions,
        Self::Events,
        Self::Jvm,
    ];

    /// Investigations name a pane by its title.
    fn definition(self) -> (&'static str, Key, Option<Group>) {
        match self {
            Self::Changes => ("Changes", Key::Num0, None),
            Self::Overview => ("Overview", Key::O, None),
            Self::Flame => ("Flame graph", Key::Num1, None),
            Self::Methods => ("Methods", Key::Num2, Some(Group::Methods)),
            Self::Gc => ("GC", Key::Num3, Some(Group::Gc)),
            Self::Locks => ("Locks", Key::Num4, Some(Group::Locks)),
            Self::Latencies => ("Latencies", Key::Num5, Some(Group::Latencies)),
            Self::Memory => ("Memory", Key::Num6, Some(Group::Memory)),
            Self::Io => ("I/O", Key::Num7, Some(Group::Io)),
            Self::Exceptions => ("Exceptions", Key::Num8, Some(Group::Exceptions)),
            Self::Events => ("Events", Key::Num9, Some(Group::Events)),
            Self::Jvm => ("JVM", Key::J, Some(Group::Jvm)),
        }
    }

    pub fn of(table: &views::View) -> Option<Self> {
        Self::ALL.into_iter().find(|pane| pane.definition().2 == Some(table.group))
    }

    pub fn title(self) -> &'static str {
        self.definition().0
    }

    pub fn key(self) -> Key {
        self.definition().1
    }

    pub(super) fn tables(self) -> impl Iterator<Item = &'static views::View> {
        self.definition().2.into_iter().flat_map(Group::views)
    }

    pub fn has_table(self) -> bool {
        self.definition().2.is_some()
    }

    pub(super) fn has_side_list(self) -> bool {
        matches!(self, Self::Events | Self::Jvm)
    }

    pub fn is_offered(self, view: &View) -> bool {
        self != Self::Changes || view.against.is_some()
    }

    pub fn first_table(self) -> &'static str {
        match self {
            Self::Events => super::events::LIST,
            _ => self.tables().next().map_or("", |table| table.name),
        }
    }
}

/// Turns to the pane that shows a topic best.
pub fn reveal(view: &mut View, topic: &Topic) {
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
            view.show_flame_graph(source.clone(), Vec::from_iter(focus));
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
