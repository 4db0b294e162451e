//! The Overview pane: what limits the program, and where to look first.

use std::sync::Arc;

use egui::{CursorIcon, Label, Rect, Response, RichText, ScrollArea, Sense, Ui, vec2};
use itertools::Itertools;

use super::chain;
use crate::analysis::diagnosis;
use crate::analysis::diagnosis::{
    Check, Diagnosis, Drilldown, Finding, Findings, Severity, TOP_LISTS, TopList,
};
use crate::app::{Action, Command, Job, NotesBar, Pending, Scene, theme, widgets};
use crate::export::overview::overview_markdown;
use crate::export::text::printable;
use crate::model::{TimeRange, units};
use crate::session::Request;

/// Narrower than this, the findings and the top lists stand one above the other.
const TWO_COLUMNS: f32 = 860.0;

#[derive(Default)]
pub struct OverviewPane {
    diagnosis: Job<(), Arc<Diagnosis>>,
    top_lists: [Job<usize, TopList>; TOP_LISTS.len()],
    findings: Job<(), Findings>,
    warm_up: Job<(), Option<i64>>,
    report: Option<Pending<String>>,
    notes: NotesBar,
}

impl OverviewPane {
    pub fn is_fresh(&self) -> bool {
        self.diagnosis.is_fresh()
    }

    pub fn is_complete(&self) -> bool {
        self.findings.is_fresh()
    }

    /// Its jobs are many, and another pane must not wait for them.
    pub fn rest(&mut self) {
        self.diagnosis.cancel();
        self.top_lists.iter_mut().for_each(Job::cancel);
        self.findings.cancel();
    }

    /// Each waits for the one before, whose columns it mostly shares.
    pub fn start_jobs(&mut self, scene: &Scene) {
        self.diagnosis.is_draft = scene.is_previewing;
        self.diagnosis.want(scene, scene.request(()), |query, ()| diagnosis::diagnosis(query));
        let mut is_next = !scene.is_previewing;
        for (index, job) in self.top_lists.iter_mut().enumerate() {
            job.want_if(is_next, scene, scene.request(index), |query, &it| TOP_LISTS[it](query));
            is_next &= job.is_fresh();
        }
        self.findings
            .want_if(is_next, scene, scene.request(()), |query, ()| diagnosis::findings(query));
        let jvms = scene.request(()).within(scene.view.selection.jvms_only());
        self.warm_up
            .want_if(self.findings.is_fresh(), scene, jvms, |query, ()| diagnosis::warm_up(query));
    }

    /// Returns the lead that the user has chosen.
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene) -> Option<Drilldown> {
        let whose =
            scene.is_comparing().then(|| "This is of the current recording alone.".to_owned());
        let notes = self.diagnosis.value().into_iter().flat_map(|it| it.notes.clone());
        self.notes.show(
            ui,
            &whose.into_iter().chain(notes).collect_vec(),
            self.diagnosis.is_noticeably_stale(),
        );
        let mut chosen = None;
        super::central_panel(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                ui.set_max_width(widgets::width_less(ui, 10.0).min(1500.0));
                part(ui, &self.diagnosis, |ui, it| show_diagnosis(ui, scene, it, &mut chosen));
                self.offer_warm_up(ui, scene);
                if ui.available_width() < TWO_COLUMNS {
                    self.show_findings(ui, &mut chosen);
                    return self.show_top_lists(ui, &mut chosen);
                }
                ui.spacing_mut().item_spacing.x = 28.0;
                ui.columns_const(|[left, right]| {
                    left.vertical(|ui| self.show_findings(ui, &mut chosen));
                    self.show_top_lists(right, &mut chosen);
                });
            });
        });
        chosen
    }

    /// It can be asked for in any pane.
    pub fn copy_report(&mut self, scene: &mut Scene) {
        if scene.is_asked(Action::CopyReport) {
            let request = Request::new(scene.selection(), scene.name_of(scene.opened()));
            let session = scene.view.session();
            self.report = Some(scene.jobs.spawn(move |task| {
                session.answer(&request, task, |query, title| overview_markdown(query, title))
            }));
        }
        if let Some(report) = self.report.as_ref().and_then(Pending::take) {
            scene.commands.push(
                report.map_or_else(|it| Command::Report("Could not copy", it), Command::Copy),
            );
        }
    }

    fn offer_warm_up(&self, ui: &mut Ui, scene: &mut Scene) {
        let end = self.warm_up.value().filter(|_| self.warm_up.is_fresh()).copied().flatten();
        let range = scene.view.selection.range;
        let Some(end) = end.filter(|&end| range.start < end && end < range.end) else { return };
        ui.add_space(6.0);
        ui.horizontal_wrapped(|ui| {
            ui.label(format!(
                "The first {} are warm-up: the JIT is still compiling.",
                units::duration(end)
            ));
            if ui.button("Leave out the warm-up").clicked() {
                scene.select(TimeRange { start: end, ..range });
            }
        });
    }

    fn show_findings(&self, ui: &mut Ui, chosen: &mut Option<Drilldown>) {
        ui.spacing_mut().item_spacing = vec2(6.0, 4.0);
        widgets::section(ui, "Findings", 14.0);
        part(ui, &self.findings, |ui, Findings { found, unchecked, passed }| {
            found.is_empty().then(|| ui.weak("Nothing stands out."));
            found.iter().for_each(|finding| show_finding(ui, finding, chosen));
            let listed = [("Could not be checked", unchecked), ("Checked, and fine", passed)];
            for (index, (title, lines)) in
                listed.into_iter().enumerate().filter(|it| !it.1.1.is_empty())
            {
                egui::CollapsingHeader::new(
                    RichText::new(format!("{title} ({})", lines.len())).weak(),
                )
                .id_salt(index)
                .show(ui, |ui| {
                    for Check { title, reason } in lines {
                        ui.label(RichText::new(printable(&format!("{title}: {reason}"))).small());
                    }
                });
            }
        });
    }

    fn show_top_lists(&self, ui: &mut Ui, chosen: &mut Option<Drilldown>) {
        ui.spacing_mut().item_spacing = vec2(20.0, 2.0);
        let across = if ui.available_width() > 560.0 { 2 } else { 1 };
        for jobs in self.top_lists.chunks(across) {
            ui.columns(across, |columns| {
                for (ui, job) in columns.iter_mut().zip(jobs).filter(|it| it.1.result().is_some()) {
                    ui.vertical(|ui| {
                        part(ui, job, |ui, top_list| show_top_list(ui, top_list, chosen))
                    });
                }
            });
        }
    }
}

/// One that is stale is dimmed, and the rest of the pane stays as it is.
fn part<P, V>(ui: &mut Ui, job: &Job<P, V>, show: impl FnOnce(&mut Ui, &V)) {
    ui.scope(|ui| {
        ui.multiply_opacity(if job.is_noticeably_stale() { 0.5 } else { 1.0 });
        match job.result() {
            Some(Ok(value)) => show(ui, value),
            Some(Err(error)) => {
                drop(ui.colored_label(theme::palette(ui).error, printable(&error.to_string())))
            }
            None => drop(ui.weak("Working…")),
        }
    });
}

fn offer(response: Response, drilldown: &Drilldown, chosen: &mut Option<Drilldown>) {
    if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
        *chosen = Some(drilldown.clone());
    }
}

fn show_diagnosis(
    ui: &mut Ui,
    scene: &mut Scene,
    diagnosis: &Diagnosis,
    chosen: &mut Option<Drilldown>,
) {
    ui.add_space(4.0);
    let (_, evidence) = egui::Sides::new().shrink_left().wrap().show(
        ui,
        |ui| ui.label(RichText::new(printable(&diagnosis.sentence)).font(theme::bold(20.0))),
        |ui| {
            Action::CopyReport.button(ui, "Copy report", scene.commands);
            diagnosis.chain[0]
                .drilldown
                .as_ref()
                .map(|drilldown| (widgets::primary_button(ui, "Show me"), drilldown))
        },
    );
    evidence.into_iter().for_each(|(button, drilldown)| offer(button, drilldown, chosen));
    chain::show(ui, &diagnosis.chain, chosen);
    let total: i64 = diagnosis.breakdown.iter().map(|part| part.1).sum();
    if total <= 0 {
        return;
    }
    ui.add_space(6.0);
    let (palette, (_, bar)) =
        (theme::palette(ui), ui.allocate_space(vec2(ui.available_width(), 20.0)));
    let mut left = bar.left();
    for (activity, time, drilldown) in &diagnosis.breakdown {
        let width = bar.width() * units::share(*time, total) as f32;
        let part = Rect::from_x_y_ranges(left..=left + (width - 1.0).max(0.0), bar.y_range());
        left += width;
        ui.painter().rect_filled(part, 2, palette.activity(*activity));
        let response = ui.interact(part, ui.scope_id().with(activity), Sense::CLICK);
        offer(
            response.on_hover_text(format!("{}: {}", activity.doing(), units::duration(*time))),
            drilldown,
            chosen,
        );
    }
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new("Busy threads' time").small().weak());
        ui.add_space(6.0);
        for (activity, time, drilldown) in
            diagnosis.breakdown.iter().filter(|it| it.1 > total / 200)
        {
            let name =
                format!("{} {}", activity.name(), units::percent(units::share(*time, total)));
            offer(widgets::legend_entry(ui, &name, palette.activity(*activity)), drilldown, chosen);
        }
        diagnosis.load.as_ref().map(|load| ui.label(RichText::new(load).small().weak()));
    });
}

fn show_finding(ui: &mut Ui, finding: &Finding, chosen: &mut Option<Drilldown>) {
    let palette = theme::palette(ui);
    let word = finding.severity.title();
    let colour = if finding.severity == Severity::Warning { palette.warning } else { palette.weak };
    let sense = if finding.drilldown.is_some() { Sense::click() } else { Sense::hover() };
    let card = widgets::card(ui, sense, &format!("{word}: {}", finding.title), |ui| {
        egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| ui.label(RichText::new(printable(&finding.title)).font(theme::bold(13.0))),
            |ui| ui.label(RichText::new(word).small().color(colour)),
        );
        ui.add(Label::new(printable(&finding.explanation)).wrap());
        ui.add(Label::new(RichText::new(printable(&finding.advice)).weak()).wrap());
    });
    finding.drilldown.iter().for_each(|drilldown| offer(card.clone(), drilldown, chosen));
}

fn show_top_list(ui: &mut Ui, top_list: &TopList, chosen: &mut Option<Drilldown>) {
    widgets::section(ui, top_list.title, 14.0);
    ui.add_space(2.0);
    top_list
        .items
        .is_empty()
        .then(|| ui.label(RichText::new(printable(&top_list.note)).small().weak()));
    for item in &top_list.items {
        let colour = theme::palette(ui).accent;
        let row = widgets::bar_row(
            ui,
            &item.name,
            item.share,
            &item.figure,
            colour.gamma_multiply(0.7),
            Sense::click(),
        );
        offer(row.on_hover_text(printable(&item.name)), &item.drilldown, chosen);
    }
}
