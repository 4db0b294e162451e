//! What the panes with a table share: its jobs, its controls, and what can be done with its rows.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Color32, Ui};
use itertools::Itertools;

use super::subject::RowActions;
use crate::analysis::cpu;
use crate::analysis::profile::RowProfile;
use crate::analysis::table::{TableOptions, TreeRow, key};
use crate::app::widgets::table::TableState;
use crate::app::{Action, Command, Focus, Job, NotesBar, Pane, Saving, Scene, ViewChange, widgets};
use crate::catalog;
use crate::catalog::{Arrangement, TreeTable};
use crate::export::text::{csv_text, printable};
use crate::model::{Source, TimeRange};
use crate::query::{Cell, Clock, Column, EventSet, Filter, FramePattern};
use crate::store::Method;

pub const NOT_READY: &str = "The table is not ready yet.";

/// A table's name, its options, and how its rows are arranged.
type TableInputs = (&'static str, TableOptions, Arrangement);

#[derive(Default)]
pub struct TableView {
    /// The table's rows, with the name of its definition.
    tree_table: Job<TableInputs, (&'static str, Arc<TreeTable>)>,
    /// The version to export instead, if the table may hold secrets.
    withheld: Option<Job<TableInputs, Arc<TreeTable>>>,
    /// The profile of the highlighted row, or else of the whole source.
    profile: Job<EventSet, (EventSet, RowProfile)>,
    tables: HashMap<&'static str, TableState>,
    notes: NotesBar,
    whole: Option<EventSet>,
    /// The events of a row to highlight once it arrives.
    pub wanted_row: Option<EventSet>,
}

impl TableView {
    pub fn is_fresh(&self) -> bool {
        self.tree_table.is_fresh() && self.withheld.as_ref().is_none_or(Job::is_fresh)
    }

    pub fn is_loading(&self) -> bool {
        self.tree_table.result().is_none()
    }

    pub fn tree_table(&self) -> Option<&TreeTable> {
        self.tree_table.value().map(|(_, tree_table)| &**tree_table)
    }

    pub fn row(&self) -> Option<&TreeRow> {
        let (name, tree_table) = self.tree_table.value()?;
        self.tables.get(name)?.cursor(tree_table)
    }

    /// The events of the highlighted row, or else of the whole source.
    pub fn event_set(&self) -> Option<&EventSet> {
        self.row().map_or(self.whole.as_ref(), |row| row.link().event_set.as_ref())
    }

    pub fn profile(&self) -> Option<&RowProfile> {
        self.profile
            .value()
            .filter(|(event_set, _)| Some(event_set) == self.event_set())
            .map(|(_, profile)| profile)
    }

    /// `source` is what the table divides among its rows, if it does.
    pub fn start_jobs(
        &mut self,
        scene: &Scene,
        source: Option<Source>,
        options: TableOptions,
    ) -> Focus {
        let name = scene.view.table();
        let options = TableOptions { reveals_secrets: scene.view.reveals_secrets, ..options };
        let inputs = (name, options, self.tables.entry(name).or_default().arrangement.clone());
        let is_sensitive = catalog::find(name).is_ok_and(|view| view.may_hold_secrets(&inputs.1));
        self.withheld = is_sensitive.then(|| self.withheld.take().unwrap_or_default());
        if let Some(withheld) = &mut self.withheld {
            withheld.want(
                scene,
                scene.comparison(inputs.clone()).for_others(),
                |query, (name, options, arrangement)| {
                    TreeTable::of(query, catalog::find(name)?, options, arrangement).map(Arc::new)
                },
            );
        }
        self.tree_table.is_draft = scene.is_previewing;
        self.tree_table.want(
            scene,
            scene.comparison(inputs),
            |query, (name, options, arrangement)| {
                Ok((
                    *name,
                    Arc::new(TreeTable::of(query, catalog::find(name)?, options, arrangement)?),
                ))
            },
        );
        if let Some((name, tree_table)) =
            self.tree_table.value().filter(|_| self.tree_table.is_fresh())
            && let Some(event_set) = self.wanted_row.take()
            && let Some(index) = tree_table
                .rows
                .iter()
                .position(|row| row.link().event_set.as_ref() == Some(&event_set))
        {
            self.tables.entry(name).or_default().point_at(tree_table, index);
        }
        self.whole = source.clone().map(|source| EventSet { source, filters: Vec::new() });
        if let Some(event_set) = self.event_set().filter(|_| self.is_ready_for_more(scene)).cloned()
        {
            self.profile.want(scene, scene.comparison(event_set), |query, event_set| {
                Ok((event_set.clone(), RowProfile::of(query, event_set)?))
            });
        }
        let event_set = self.row().and_then(|row| row.link().event_set.clone());
        // The row can only be lit within a source that has its unit.
        let source = event_set
            .as_ref()
            .map(|it| it.source.clone())
            .filter(|it| source.as_ref().is_none_or(|source| it.unit() != source.unit()))
            .or(source)
            .unwrap_or_else(|| scene.view.source.clone());
        Focus { source, event_set, is_loading: self.is_loading() }
    }

    /// Whether jobs for details may start. They wait for the table, and for the end of a drag.
    pub fn is_ready_for_more(&self, scene: &Scene) -> bool {
        self.is_fresh() && !scene.is_previewing
    }

    /// Shows the notes and the details, in which `extra` comes after the buttons.
    pub fn show_sides(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        colour: Color32,
        lanes: Option<&mut super::lanes::LanesView>,
        extra: impl FnOnce(&mut Ui, &mut Scene),
    ) {
        scene.actions.iter().for_each(|&action| self.perform(action, scene));
        let notes =
            self.tree_table.value().map_or(&[][..], |(_, tree_table)| &tree_table.sheet.notes);
        self.notes.show(ui, notes, self.tree_table.is_noticeably_stale());
        if self.row().is_none() && (self.whole.is_none() || scene.view.pane.has_side_list()) {
            return;
        }
        let is_stale = (self.event_set().is_some() && self.profile.is_noticeably_stale())
            || scene.is_previewing;
        super::details_panel(ui, scene, is_stale, |ui, scene| {
            lanes.into_iter().for_each(|lanes| lanes.show_pinned(ui, scene));
            self.show_row_details(ui, scene, colour, extra)
        });
    }

    /// Shows the choice of table, `controls`, the text filter, and the table itself.
    pub fn show_table(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        colour: Color32,
        controls: impl FnOnce(&mut Ui, &mut Scene),
    ) {
        let (pane, current) = (scene.view.pane, scene.view.table());
        let title = catalog::find(current).map_or("", |view| view.title);
        super::central_panel(ui, |ui| {
            ui.horizontal(|ui| {
                if !pane.has_side_list() {
                    widgets::dropdown(ui, title, |ui| table_menu(ui, scene));
                }
                controls(ui, scene);
                super::search_field(
                    ui,
                    scene,
                    &mut self.tables.entry(current).or_default().arrangement.search,
                );
            });
            let mut response = None;
            super::show_result(ui, &self.tree_table, |ui, (name, tree_table)| {
                match &tree_table.sheet.absence {
                    Some(absence) => {
                        let of_source = self.whole.as_ref().filter(|_| {
                            matches!(pane, Pane::Locks | Pane::Latencies)
                                || scene.view.shows(&[&cpu::HOT_METHODS])
                        });
                        let title = of_source.map_or(title, |whole| whole.source.title());
                        super::explain_absence(ui, scene, title, absence, &tree_table.sheet.notes);
                    }
                    None if tree_table.sheet.rows.is_empty() => super::centred(ui, |ui| {
                        drop(ui.weak(printable(&tree_table.sheet.notes.join(" "))))
                    }),
                    None if tree_table.rows.is_empty() => {
                        super::centred(ui, |ui| drop(ui.weak("No row matches.")))
                    }
                    None => {
                        response = Some(self.tables.entry(name).or_default().show(
                            ui,
                            scene,
                            (name, tree_table),
                            colour,
                        ))
                    }
                }
            });
            response
                .inspect(|response| drop(response.context_menu(|ui| self.show_menu(ui, scene))));
        });
    }

    fn show_menu(&self, ui: &mut Ui, scene: &mut Scene) {
        ui.spacing_mut().item_spacing.y = 2.0;
        for action in [
            Action::Keep,
            Action::Meanwhile,
            Action::Explain,
            Action::TimeMethod,
            Action::OpenInEditor,
        ] {
            action.menu_item(ui, self.is_possible(action), scene.commands);
        }
        ui.separator();
        let copy = egui::Button::new("Copy rows").shortcut_text(Action::CopyName.shortcut_text(ui));
        Action::CopyName.send_if_clicked(ui.add(copy), scene.commands);
        Action::ExportCsv.menu_item(ui, true, scene.commands);
        Action::ExportJson.menu_item(ui, true, scene.commands);
    }

    pub fn is_possible(&self, action: Action) -> bool {
        match action {
            Action::TimeMethod | Action::OpenInEditor => {
                self.row().and_then(method_of).is_some_and(|method| method.is_java())
            }
            _ => self.subject().is_some_and(|subject| subject.allows(action)),
        }
    }

    pub fn subject(&self) -> Option<RowActions> {
        let row = self.row()?;
        let mut event_set = row.link().event_set.clone()?;
        // Several rows can be kept together if they are alternatives, as threads and classes are.
        let alternative = |row: &TreeRow| match row.link().event_set.as_ref()?.filters.as_slice() {
            [only @ (Filter::Thread(_) | Filter::Field(_))] => Some(only.clone()),
            _ => None,
        };
        let alternatives = self.chosen().map(alternative).collect::<Option<Vec<_>>>();
        event_set.filters = alternatives.filter(|it| !it.is_empty()).unwrap_or(event_set.filters);
        let time = |key| row.cell(key)?.as_integer();
        let span = time(key::start)
            .zip(time(key::duration_ns))
            .map(|(start, length)| TimeRange::of(start, length));
        let is_sampled = row.cell(key::count).is_some_and(|count| *count == Cell::Null);
        Some(RowActions { event_set, span, is_sampled })
    }

    pub fn chosen_methods(&self) -> Vec<Arc<Method>> {
        self.chosen().filter_map(method_of).cloned().collect()
    }

    fn chosen(&self) -> impl Iterator<Item = &TreeRow> {
        let table = self
            .tree_table
            .value()
            .and_then(|(name, tree_table)| Some((self.tables.get(name)?, tree_table)));
        table.into_iter().flat_map(|(table, tree_table)| {
            tree_table.rows.iter().filter(|row| table.is_chosen(row))
        })
    }

    fn perform(&mut self, action: Action, scene: &mut Scene) {
        let Some((name, tree_table)) = self.tree_table.value() else { return };
        match action {
            Action::ExportCsv | Action::ExportJson | Action::CopyName if !self.is_fresh() => {
                scene.commands.push(Command::Tell(NOT_READY.to_owned()))
            }
            Action::ExportCsv | Action::ExportJson => {
                let saving = if action == Action::ExportCsv { Saving::csv } else { Saving::json };
                let tree_table =
                    self.withheld.as_ref().map_or(Some(tree_table), Job::value).cloned();
                let saving =
                    tree_table.map(|tree_table| saving(name, tree_table, scene.clock.clone()));
                scene.commands.extend(saving.map(Command::Save));
            }
            Action::CopyName => {
                scene.commands.push(Command::Copy(copied(tree_table, self.chosen(), scene.clock)));
            }
            Action::ResetZoom => self.tables.entry(name).or_default().clear(),
            _ if !self.is_possible(action) => {}
            Action::TimeMethod => scene.commands.push(Command::Measure(self.chosen_methods())),
            Action::OpenInEditor => {
                let line = match self.event_set().and_then(EventSet::pattern) {
                    Some(FramePattern::Line(_, Some(line))) => Some(*line),
                    _ => self.profile().and_then(|it| Some(it.lines.first()?.0)),
                };
                let method = self.row().and_then(method_of);
                scene.commands.extend(method.map(|method| Command::Edit(method.clone(), line)));
            }
            _ => self.subject().into_iter().for_each(|subject| subject.perform(action, scene)),
        }
    }
}

fn method_of(row: &TreeRow) -> Option<&Arc<Method>> {
    row.cells()
        .iter()
        .find_map(|cell| if let Cell::Method(method) = cell { Some(method) } else { None })
}

fn table_menu(ui: &mut Ui, scene: &mut Scene) {
    let (pane, current) = (scene.view.pane, scene.view.table());
    let has_sections = !pane.tables().map(|table| table.section()).all_equal();
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    egui::ScrollArea::vertical().max_height(ui.content_rect().height() * 0.6).show(ui, |ui| {
        for (section, tables) in &pane.tables().chunk_by(|table| table.section()) {
            has_sections.then(|| ui.label(egui::RichText::new(section).small().weak()));
            for table in tables {
                if ui
                    .selectable_label(table.name == current, table.title)
                    .on_hover_text(table.description)
                    .clicked()
                {
                    scene.change(ViewChange::ChooseTable(table));
                }
            }
        }
    });
}

/// Rows under their headings, as a spreadsheet takes them.
pub fn copied<'a>(
    tree_table: &TreeTable,
    rows: impl Iterator<Item = &'a TreeRow>,
    clock: &Clock,
) -> String {
    let columns = &tree_table.sheet.columns;
    let text = |(cell, column): (&Cell, &Column)| {
        let text = printable(&column.display(cell, clock)).into_owned();
        if cell.as_number().is_some() { text } else { csv_text(&text).into_owned() }
    };
    let rows = rows.map(|row| row.cells().iter().zip(columns).map(text).join("\t"));
    let titles = columns.iter().map(|it| csv_text(&printable(&it.title)).into_owned()).join("\t");
    std::iter::once(titles).chain(rows).join("\n")
}
