//! Everything about one event.

use egui::{CollapsingHeader, Label, RichText, Sense, Ui};

use crate::Result;
use crate::analysis::events::{EventDetails, EventTable};
use crate::app::panes::subject::RowActions;
use crate::app::{Command, Scene, theme, widgets};
use crate::export::events::brief;
use crate::export::text::{printable, printable_lines};
use crate::input::Value;
use crate::model::{TimeRange, units};
use crate::query::{Cell, Clock, Column, Filter, Query};
use crate::store::{DURATION, STACK, START, simple_name};

/// A thread dump is megabytes of text, which would take seconds to lay out.
const BYTES_SHOWN: usize = 2_000;
const NAME_WIDTH: f32 = 90.0;
const ITEMS_SHOWN: usize = 100;

pub struct EventPanel {
    event: EventDetails,
    /// Each field, with the filter for the events that have the same value.
    fields: Vec<(Column, Cell, Option<Filter>)>,
}

impl EventPanel {
    pub fn of(query: Query, events: &EventTable, row: usize) -> Result<Option<Self>> {
        let cells = events.rows(query, row..row + 1)?.into_iter().flatten().enumerate();
        let fields = cells.filter(|(_, cell)| *cell != Cell::Null).map(|(column, cell)| {
            let filter = events.filter_for(query, row, column, &cell);
            (events.columns()[column].clone(), cell, filter)
        });
        Ok(events.event(query, row)?.map(|event| Self { event, fields: fields.collect() }))
    }

    fn span(&self) -> Option<TimeRange> {
        let time = |key| self.fields.iter().find(|it| it.0.key == key)?.1.as_integer();
        Some(TimeRange::of(time(START)?, time(DURATION).filter(|&it| it > 0)?))
    }

    pub fn subject(&self) -> Option<RowActions> {
        Some(RowActions {
            event_set: self.event.event_set.clone()?,
            span: self.span(),
            is_sampled: false,
        })
    }
}

pub fn show(ui: &mut Ui, scene: &mut Scene, details: &EventPanel) {
    let EventDetails { record, stack, is_stack_truncated, .. } = &details.event;
    widgets::titles(ui, simple_name(&record.type_name), &record.type_name);
    details.subject().inspect(|it| drop(ui.horizontal_wrapped(|ui| it.show_buttons(ui, scene))));
    ui.spacing_mut().interact_size.y = 16.0;
    for (column, cell, filter) in details.fields.iter().filter(|it| it.0.key != STACK) {
        show_field(ui, scene, (column, cell), filter.as_ref());
    }
    if !stack.is_empty() {
        widgets::section(ui, if *is_stack_truncated { "Stack, truncated" } else { "Stack" }, 12.0);
        widgets::stack(ui, stack, scene.commands);
    }
    widgets::section(ui, "As recorded", 12.0);
    for (name, value) in record.fields.iter().filter(|(name, _)| &**name != STACK) {
        show_value(ui, scene.clock, name, value);
    }
}

fn show_field(
    ui: &mut Ui,
    scene: &mut Scene,
    (column, cell): (&Column, &Cell),
    filter: Option<&Filter>,
) {
    let text = || column.display(cell, scene.clock);
    let shown = match cell {
        Cell::Text(long) if long.len() > BYTES_SHOWN => {
            format!("{}…", &long[..long.floor_char_boundary(BYTES_SHOWN)])
        }
        _ => text(),
    };
    let value = ui.horizontal_wrapped(|ui| {
        let name = ui.weak(printable(&column.title));
        ui.add_space((NAME_WIDTH - name.rect.width()).max(0.0));
        ui.add(Label::new(printable_lines(&shown)).wrap().sense(Sense::click()))
    });
    let hint = if filter.is_some() {
        "Click to filter to this value, or right-click to copy it"
    } else {
        "Right-click to copy it"
    };
    let value = value.inner.on_hover_text(hint);
    let copy =
        value.secondary_clicked().then(|| Command::Copy(printable_lines(&text()).into_owned()));
    scene.commands.extend(copy);
    if let Some(filter) = filter.filter(|_| value.clicked()) {
        scene.narrow(filter.clone());
    }
}

/// What is nested is laid out only once it is opened.
fn show_value(ui: &mut Ui, clock: &Clock, name: &str, value: &Value) {
    let header = |kind: &str| {
        CollapsingHeader::new(RichText::new(printable(&format!("{name}: {kind}"))).small())
            .id_salt(name)
    };
    match value {
        Value::Record(record) => drop(header(simple_name(&record.type_name)).show(ui, |ui| {
            record.fields.iter().for_each(|(name, value)| show_value(ui, clock, name, value));
        })),
        Value::List(items) => {
            drop(header(&units::counted(items.len() as i64, "item")).show(ui, |ui| {
                for (index, item) in items.iter().enumerate().take(ITEMS_SHOWN) {
                    show_value(ui, clock, &index.to_string(), item);
                }
            }))
        }
        _ => {
            let start =
                value.as_text().map(|text| text[..text.floor_char_boundary(200)].to_owned());
            let text = format!("{name}: {}", start.unwrap_or_else(|| brief(value, clock)));
            ui.add(Label::new(RichText::new(printable(&text)).font(theme::small())).truncate());
        }
    }
}
