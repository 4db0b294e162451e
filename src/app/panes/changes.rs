//! The Changes pane: what differs from the baseline, most important first.

use std::sync::Arc;

use egui::{Rect, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};
use itertools::Itertools;

use crate::analysis::compare;
use crate::analysis::compare::summary::{Area, ChangeItem, DEFAULT_THRESHOLD, Section};
use crate::analysis::compare::{Comparison, Difference, summary};
use crate::app::{Command, Job, NotesBar, Scene, Side, ViewChange, theme, widgets};
use crate::export::report::Report;
use crate::export::text::printable;

const ROW_HEIGHT: f32 = 44.0;
const AREA_WIDTH: f32 = 80.0;
const CHANGE_WIDTH: f32 = 132.0;

/// What else differs, the notes, and whether there can only be shifts.
type Context = Arc<(Vec<Difference>, Vec<String>, bool)>;

#[derive(Default)]
pub struct ChangesPane {
    sections: [Job<Area, Section>; Area::ALL.len()],
    context: Job<(), Context>,
    notes_bar: NotesBar,
}

impl ChangesPane {
    pub fn is_fresh(&self) -> bool {
        self.sections[0].is_fresh()
    }

    pub fn is_loading(&self) -> bool {
        self.sections[0].result().is_none()
    }

    /// Stops this pane's jobs, so that another pane need not wait for them.
    pub fn rest(&mut self) {
        self.sections.iter_mut().for_each(Job::cancel);
    }

    /// Computes one area at a time, so that the first shows as soon as it can.
    pub fn start_jobs(&mut self, scene: &Scene) {
        let (mut is_next, is_moving) = (true, scene.is_range_moving());
        for (job, area) in self.sections.iter_mut().zip(Area::ALL) {
            job.want_if(is_next, scene, scene.comparison(area), |query, &area| {
                summary::section(&Comparison::required(query)?, area, DEFAULT_THRESHOLD)
            });
            is_next &= job.is_fresh() && !is_moving;
        }
        if self.is_fresh() && !is_moving {
            self.context.want(scene, scene.comparison(()), |query, ()| {
                let comparison = Comparison::required(query)?;
                Ok(Arc::new((
                    compare::differences(&comparison)?,
                    comparison.notes(),
                    comparison.only_shifts(),
                )))
            });
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let context = self.context.value();
        self.notes_bar.show(
            ui,
            context.map_or(&[], |it| &it.1),
            self.context.is_noticeably_stale(),
        );
        super::details_panel(ui, scene, self.context.is_noticeably_stale(), |ui, _| {
            context.inspect(|context| show_differences(ui, &context.0));
        });
        super::central_panel(ui, |ui| {
            super::show_result(ui, &self.sections[0], |ui, _| {
                ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| self.show_sections(ui, scene));
            });
        });
    }

    fn show_sections(&self, ui: &mut Ui, scene: &mut Scene) {
        // Only the first section is shown while stale, so that all are of one selection.
        let [first, others @ ..] = &self.sections;
        let jobs = [first].into_iter().chain(others.iter().filter(|job| job.is_fresh()));
        let sections = jobs.clone().filter_map(Job::value).collect_vec();
        let (items, palette) = (summary::ranked(sections.iter().copied()), theme::palette(ui));
        let pending = Area::ALL.iter().zip(&self.sections).find(|(_, job)| !job.is_fresh());
        let headline = match pending {
            Some((area, _)) if items.is_empty() => format!("Comparing {}…", area.title()),
            None if !sections.iter().any(|it| it.is_compared) => {
                "Nothing can be compared.".to_owned()
            }
            _ => summary::headline(
                &items,
                DEFAULT_THRESHOLD,
                self.context.value().is_some_and(|it| it.2),
            ),
        };
        ui.add_space(4.0);
        egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| ui.label(RichText::new(&headline).font(theme::bold(18.0))),
            |ui| match pending {
                Some((area, _)) => drop(ui.weak(format!("Looking at {}…", area.title()))),
                None if ui.button("Copy report").on_hover_text("As Markdown").clicked() => {
                    self.copy(scene, &sections, &headline)
                }
                None => {}
            },
        );
        for remark in sections.iter().filter_map(|section| section.remark.as_ref()) {
            ui.label(printable(remark));
        }
        ui.add_space(4.0);
        ui.spacing_mut().item_spacing.y = 0.0;
        items.iter().for_each(|item| show_item(ui, scene, item, ROW_HEIGHT));
        ui.spacing_mut().item_spacing.y = 4.0;
        let failures = jobs.filter_map(|job| Some(job.result()?.as_ref().err()?.to_string()));
        for obstacle in sections.iter().flat_map(|it| it.obstacles.clone()).chain(failures).unique()
        {
            ui.colored_label(palette.warning, printable(&obstacle));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let wholes = sections.iter().filter_map(|section| section.whole.as_ref()).collect_vec();
        if !wholes.is_empty() {
            widgets::section(ui, "Each kind of cost as a whole", 20.0);
            ui.add_space(6.0);
            wholes.iter().for_each(|item| show_item(ui, scene, item, ROW_HEIGHT * 0.6));
        }
    }

    fn copy(&self, scene: &mut Scene, sections: &[&Section], headline: &str) {
        let Some((context, baseline)) = self.context.value().zip(scene.view.baseline.as_ref())
        else {
            return;
        };
        let names = |side| scene.view.runs_of(side).iter().map(|run| scene.name_of(run)).join(", ");
        let report = Report {
            names: [Side::Baseline, Side::Current].map(names),
            per: &baseline.per,
            headline: headline.to_owned(),
            sections: sections.to_vec(),
            differences: &context.0,
            notes: context.1.clone(),
        };
        let mut text = Vec::new();
        if report.write_markdown(&mut text).is_ok() {
            scene.commands.push(Command::Copy(String::from_utf8_lossy(&text).into_owned()));
        }
    }
}

/// A row of full height has a second line, with the place and the interval.
fn show_item(ui: &mut Ui, scene: &mut Scene, item: &ChangeItem, height: f32) {
    let (palette, figures) = (theme::palette(ui), item.figures.join(" → "));
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    let spoken = [item.area.title(), &item.name(), &figures, &item.change.text()].join(" | ");
    response.widget_info(|| WidgetInfo::labeled(Role::Row, true, &spoken));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 4, palette.panel);
    }
    ui.painter().hline(rect.x_range(), rect.top(), (1.0, palette.line));
    let has_two_lines = height == ROW_HEIGHT;
    let (first, second) = match has_two_lines {
        true => rect.shrink2(vec2(0.0, 4.0)).split_top_bottom_at_fraction(0.52),
        false => (rect, Rect::NOTHING),
    };
    let write =
        |text: &str, font, (left, right): (f32, f32), line: Rect, colour, is_right: bool| {
            let galley = widgets::one_line(ui, text, font, right - left);
            let x = if is_right { right - galley.size().x } else { left };
            line.is_positive().then(|| widgets::paint_line(ui, galley, x, line, colour));
        };
    let (start, end) = (rect.left() + 6.0 + AREA_WIDTH, rect.right() - 6.0);
    let names_end =
        end - CHANGE_WIDTH - widgets::one_line(ui, &figures, theme::body(), f32::INFINITY).size().x;
    let strong = || if has_two_lines { theme::bold(13.0) } else { theme::body() };
    write(
        item.area.title(),
        theme::small(),
        (rect.left() + 6.0, start),
        first,
        palette.weak,
        false,
    );
    write(&item.subject, strong(), (start, names_end - 8.0), first, palette.text, false);
    write(&item.place, theme::small(), (start, end - CHANGE_WIDTH), second, palette.weak, false);
    write(&figures, theme::body(), (start, end - CHANGE_WIDTH), first, palette.text, true);
    let colour = widgets::change_colour(palette, &item.change);
    write(&item.change.text(), strong(), (end - CHANGE_WIDTH, end), first, colour, true);
    write(
        &item.change.interval_text(),
        theme::small(),
        (end - CHANGE_WIDTH, end),
        second,
        palette.weak,
        true,
    );
    if let Some(event_set) = &item.event_set
        && response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
    {
        scene.change(ViewChange::Reveal(event_set.clone()));
    }
}

fn show_differences(ui: &mut Ui, differences: &[Difference]) {
    let subtitle = match differences {
        [] => {
            "Nothing: the JVM, its flags, the machine and the settings are the same, as far as they were recorded"
        }
        _ => "The baseline's value, and then the current one",
    };
    widgets::titles(ui, "What else differs", subtitle);
    for group in differences.chunk_by(|a, b| a.group == b.group) {
        widgets::section(ui, group[0].group, 4.0);
        for Difference { name, values, .. } in group {
            ui.label(RichText::new(printable(name)).small().weak());
            ui.add(egui::Label::new(printable(&values.join("  →  "))).wrap().selectable(true));
        }
    }
}
