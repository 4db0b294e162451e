//! The Events pane: any event type, listed, grouped by its fields, or plotted.

mod details;
mod list;
mod tree;

use egui::{ScrollArea, Ui};

use self::list::EventList;
use self::tree::TypeTree;
use super::tables;
use crate::analysis::events;
use crate::analysis::events::tables::EVENTS_BY_FIELD;
use crate::analysis::table::EventGrouping;
use crate::analysis::timeline::Plotted;
use crate::app::pane::LIST;
use crate::app::panes::chart::ChartView;
use crate::app::panes::sheet::TableView;
use crate::app::timeline::Gestures;
use crate::app::{Focus, Pane, Scene, ViewChange, theme, widgets};
use crate::export::text::printable;
use crate::input::FieldInfo;
use crate::model::Source;
use crate::store::{DURATION, START};

#[derive(Default)]
pub struct EventsPane {
    tree: TypeTree,
    list: EventList,
}

pub fn breakdown(scene: &Scene) -> EventGrouping {
    let mut breakdown = scene.view.events.clone();
    if breakdown.types.is_empty() {
        breakdown.types.extend(events::first_type(scene.recording()).map(|ty| ty.name.to_string()));
    }
    breakdown
}

fn is_of_chosen_types(scene: &Scene) -> bool {
    [LIST, EVENTS_BY_FIELD.name].contains(&scene.view.table())
}

pub fn source(scene: &Scene) -> Option<Source> {
    let [name] = &breakdown(scene).types[..] else { return None };
    is_of_chosen_types(scene).then(|| events::source(&scene.recording().event_type(name)))
}

impl EventsPane {
    pub fn is_fresh(&self) -> bool {
        self.list.is_fresh()
    }

    pub fn start_jobs(&mut self, scene: &Scene) -> Focus {
        self.list.start_jobs(scene, breakdown(scene).types);
        let source = source(scene).unwrap_or_else(|| scene.view.source.clone());
        Focus { source, event_set: None, is_loading: self.list.is_loading() }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        sheet: &mut TableView,
        (chart, gestures): (&mut ChartView, &mut Gestures),
    ) {
        let (colour, chosen, is_list) =
            (theme::palette(ui).blue, breakdown(scene), scene.view.table() == LIST);
        match is_list {
            true => self.list.show_sides(ui, scene),
            false => sheet.show_sides(ui, scene, colour, None, |_, _| {}),
        }
        let is_ready = if is_list { self.list.is_fresh() } else { sheet.is_fresh() };
        super::side_list(ui, "types", |ui| {
            self.tree.show(
                ui,
                scene,
                if is_of_chosen_types(scene) { &chosen.types } else { &[] },
                is_ready,
            );
            super::side_column(ui, "All types");
            let others = Pane::Events.tables().filter(|table| table.name != EVENTS_BY_FIELD.name);
            others.for_each(|table| tables::list_table(ui, scene, table));
        });
        let quantities = events::quantities(scene.recording(), &chosen.types);
        let plotted = scene
            .view
            .plotted
            .clone()
            .filter(|name| quantities.iter().any(|field| field.name == *name));
        if let Some(field) = plotted.clone().filter(|_| is_of_chosen_types(scene)) {
            chart.show(ui, scene, gestures, Plotted::Field(chosen.types.clone(), field));
        }
        let controls = |ui: &mut Ui, scene: &mut Scene| {
            if is_of_chosen_types(scene) {
                grouping_menus(ui, scene, &chosen, &quantities);
                let mut next = plotted.clone();
                field_menu(ui, ("Plot", "Nothing"), &quantities, &mut next);
                (next != plotted).then(|| scene.change(ViewChange::Plot(next)));
                tables::secrets_button(ui, scene, &chosen.types);
            }
        };
        match is_list {
            true => self.list.show_table(ui, scene, controls),
            false => sheet.show_table(ui, scene, colour, controls),
        }
    }
}

fn grouping_menus(
    ui: &mut Ui,
    scene: &mut Scene,
    chosen: &EventGrouping,
    quantities: &[FieldInfo],
) {
    let fields = events::fields(scene.recording(), &chosen.types);
    let (mut next, mut table) = (chosen.clone(), scene.view.table());
    let title = match &chosen.by[..] {
        _ if table == LIST => "Group by".to_owned(),
        [] => "All in one row".to_owned(),
        [only] => format!("By {}", label_of(&fields, only)),
        several => format!("By {} fields", several.len()),
    };
    long_menu(ui, &title, |ui| {
        for (label, choice) in [("List each event", LIST), ("All in one row", EVENTS_BY_FIELD.name)]
        {
            if ui.selectable_label(table == choice && chosen.by.is_empty(), label).clicked() {
                (next.by, table) = (Vec::new(), choice);
            }
        }
        ui.separator();
        for field in fields.iter().filter(|field| ![START, DURATION].contains(&&*field.name)) {
            let mut is_key = chosen.by.contains(&field.name);
            if ui.checkbox(&mut is_key, printable(&field.label)).changed() {
                next.by.retain(|name| *name != field.name);
                next.by.extend(is_key.then(|| field.name.clone()));
                table = if next.by.is_empty() { LIST } else { EVENTS_BY_FIELD.name };
            }
        }
    });
    if table != LIST {
        field_menu(ui, ("Measure", "The duration, if any"), quantities, &mut next.measure);
    }
    if (&next, table) != (chosen, scene.view.table()) {
        scene.change(ViewChange::GroupEvents(next, table));
    }
}

fn label_of(fields: &[FieldInfo], name: &str) -> String {
    printable(fields.iter().find(|field| field.name == name).map_or(name, |field| &field.label))
        .into_owned()
}

fn field_menu(
    ui: &mut Ui,
    (verb, none): (&str, &str),
    fields: &[FieldInfo],
    chosen: &mut Option<String>,
) {
    let title = chosen
        .as_ref()
        .map_or(verb.to_owned(), |name| format!("{verb} {}", label_of(fields, name)));
    ui.add_enabled_ui(!fields.is_empty(), |ui| {
        long_menu(ui, &title, |ui| {
            ui.selectable_value(chosen, None, none);
            for field in fields {
                ui.selectable_value(chosen, Some(field.name.clone()), printable(&field.label));
            }
        });
    });
}

fn long_menu(ui: &mut Ui, title: &str, content: impl FnOnce(&mut Ui)) {
    widgets::dropdown(ui, title, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ScrollArea::vertical().max_height(360.0).show(ui, content);
    });
}
