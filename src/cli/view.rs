//! The `view` command: a named view, or an event type as a table.

use std::io::Write;

use itertools::Itertools;

use super::arguments::{EventOptions, OutputOptions, StackOptions, TableFormat};
use super::inputs;
use super::inputs::Inputs;
use super::outcome::{Outcome, say};
use crate::analysis::events;
use crate::analysis::events::{EventQuery, EventTable};
use crate::analysis::table::{EventGrouping, TableDef, TableOptions};
use crate::catalog::{TABLES, tree_table};
use crate::export::table::{write_csv_rows, write_json_rows, write_text};
use crate::model::units;
use crate::query::{Cell, Clock, Query, SortOrder, Table, TimeMode};
use crate::store::START;
use crate::{Error, Result, catalog};

pub fn list(out: &mut dyn Write) -> Outcome {
    let width = TABLES.iter().map(|view| view.name.len()).max().unwrap_or(0);
    for view in TABLES.iter() {
        writeln!(out, "{:width$}  {}", view.name, view.description)?;
    }
    Ok(())
}

pub fn run(
    name: &str,
    inputs: Inputs,
    (stacks, events, output): (&StackOptions, &EventOptions, &OutputOptions),
    out: &mut dyn Write,
) -> Outcome {
    let (view, in_jdk) = (catalog::find(name).ok(), format!("jdk.{name}"));
    let is_grouped = !events.group_by.is_empty() || events.measure.is_some();
    if view.is_some() && is_grouped {
        let why = format!("--group-by and --measure are for an event type, and {name} is a view.");
        return Err(Error::Usage(why).into());
    }
    let expected = view.map_or(vec![name, &in_jdk], TableDef::expected_types);
    Inputs { expected: &expected, ..inputs }.answer(|query, given| {
        let mut options = stacks.resolve(query.recording, given)?;
        if let Some(view) = view {
            return print_view(query, name, view, &options, output, out);
        }
        let event_type = find_event_type(query, name)?;
        // Single events have nothing to match in a baseline, so their summary is compared.
        if !is_grouped && options.baseline.is_none() {
            return print_events(query, &event_type, output, out);
        }
        let (by, measure) = (events.group_by.clone(), events.measure.clone());
        options.breakdown = EventGrouping { types: vec![event_type.clone()], by, measure };
        print_view(query, &event_type, &events::EVENTS_BY_FIELD, &options, output, out)
    })
}

fn find_event_type(query: Query, name: &str) -> Result<String> {
    let found = query.recording.find_event_type(name).map(|ty| ty.name.to_string());
    found.map_err(|_| {
        let types = query.recording.event_types().map(|ty| &*ty.name);
        Error::unknown("view or event type", name, TABLES.iter().map(|view| view.name).chain(types))
    })
}

fn print_view(
    query: Query,
    name: &str,
    view: &TableDef,
    options: &TableOptions,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let options = &TableOptions {
        reveals_secrets: output.reveal_secrets,
        keeps_forms_raw: output.format != TableFormat::Table,
        printed_rows: options.baseline.is_none().then(|| output.limit()),
        ..options.clone()
    };
    let (mut table, all) = tree_table::unfolded(query, view, options, output.limit())?;
    table.notes.extend(cut_short(all, output.limit()));
    let rows = std::mem::take(&mut table.rows).into_iter();
    write(query, (name, options), table, rows, output, out)
}

fn print_events(query: Query, name: &str, output: &OutputOptions, out: &mut dyn Write) -> Outcome {
    let sort = Some((START.to_owned(), false));
    let order = SortOrder { sort, limit: Some(output.limit()), ..SortOrder::default() };
    let types = vec![name.to_owned()];
    let request = EventQuery { types, order, reveals_secrets: output.reveal_secrets };
    let events = EventTable::new(query, &request)?;
    let notes = events.notes.iter().cloned().chain(cut_short(events.found(), output.limit()));
    let table = Table { notes: notes.collect(), ..Table::new(events.columns().to_vec(), vec![]) };
    events.all_rows(query).process_results(|rows| {
        write(query, (name, &TableOptions::default()), table, rows, output, out)
    })?
}

fn cut_short(rows: usize, limit: usize) -> Option<String> {
    let all = units::count(rows as i64);
    (rows > limit).then(|| format!("The first {limit} of {all} rows; --limit shows more."))
}

/// `table` has the columns and notes that go with the rows.
fn write(
    query: Query,
    (name, options): (&str, &TableOptions),
    mut table: Table,
    rows: impl Iterator<Item = Vec<Cell>>,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let clock = Clock::new(query.recording, TimeMode::Elapsed);
    match output.format {
        TableFormat::Table => write_text(out, &Table { rows: rows.collect(), ..table }, &clock)?,
        TableFormat::Json => {
            table.notes.extend(inputs::warnings(query, options.baseline.as_ref()));
            write_json_rows(out, name, &table, rows, &clock)?;
        }
        TableFormat::Csv => {
            table.notes.iter().for_each(|note| say(note));
            write_csv_rows(out, &table.columns, rows, &clock)?;
        }
    }
    Ok(())
}
