//! The `view` command: a named view, or an event type as a table.

use std::io::Write;

use itertools::Itertools;

use super::arguments::{EventOptions, Format, OutputOptions, StackOptions};
use super::inputs::{self, Inputs};
use super::{Outcome, say};
use crate::analysis::browser::{Breakdown, EventTable, Request};
use crate::analysis::outline;
use crate::analysis::views::{self, Options, VIEWS, View};
use crate::export::table::{write_csv_rows, write_json_rows, write_text};
use crate::query::{Cell, Clock, Order, Query, Table, TimeMode, units};
use crate::store::START;
use crate::{Error, Result};

pub fn list(out: &mut dyn Write) -> Outcome {
    let width = VIEWS.iter().map(|view| view.name.len()).max().unwrap_or(0);
    for view in VIEWS.iter() {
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
    let (view, in_jdk) = (views::find(name).ok(), format!("jdk.{name}"));
    let is_grouped = !events.group_by.is_empty() || events.measure.is_some();
    if view.is_some() && is_grouped {
        let why = format!("--group-by and --measure are for an event type, and {name} is a view.");
        return Err(Error::Invalid(why).into());
    }
    let expected = view.map_or(vec![name, &in_jdk], View::expected_types);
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
        options.breakdown = Breakdown { types: vec![event_type.clone()], by, measure };
        print_view(query, &event_type, views::find(views::EVENTS_BY_FIELD)?, &options, output, out)
    })
}

fn find_event_type(query: Query, name: &str) -> Result<String> {
    let found = query.recording.find_event_type(name).map(|ty| ty.name.to_string());
    found.map_err(|_| {
        let types = query.recording.event_types().map(|ty| &*ty.name);
        Error::unknown("view or event type", name, VIEWS.iter().map(|view| view.name).chain(types))
    })
}

fn print_view(
    query: Query,
    name: &str,
    view: &View,
    options: &Options,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let options = &Options {
        reveals_secrets: output.reveal_secrets,
        keeps_forms_raw: output.format != Format::Table,
        printed_rows: options.baseline.is_none().then(|| output.limit()),
        ..options.clone()
    };
    let (mut table, all) = outline::unfolded(query, view, options, output.limit())?;
    table.notes.extend(cut_short(all, output.limit()));
    let rows = std::mem::take(&mut table.rows).into_iter();
    write(query, (name, options), table, rows, output, out)
}

fn print_events(query: Query, name: &str, output: &OutputOptions, out: &mut dyn Write) -> Outcome {
    let sort = Some((START.to_owned(), false));
    let order = Order { sort, limit: Some(output.limit()), ..Order::default() };
    let types = vec![name.to_owned()];
    let request = Request { types, order, reveals_secrets: output.reveal_secrets };
    let events = EventTable::new(query, &request)?;
    let notes = events.notes.iter().cloned().chain(cut_short(events.found(), output.limit()));
    let table = Table { notes: notes.collect(), ..Table::new(events.headings().to_vec(), vec![]) };
    events.all_rows(query).process_results(|rows| {
        write(query, (name, &Options::default()), table, rows, output, out)
    })?
}

fn cut_short(rows: usize, limit: usize) -> Option<String> {
    let all = units::count(rows as i64);
    (rows > limit).then(|| format!("The first {limit} of {all} rows; --limit shows more."))
}

/// `table` has the headings and notes that go with the rows.
fn write(
    query: Query,
    (name, options): (&str, &Options),
    mut table: Table,
    rows: impl Iterator<Item = Vec<Cell>>,
    output: &OutputOptions,
    out: &mut dyn Write,
) -> Outcome {
    let clock = Clock::new(query.recording, TimeMode::Elapsed);
    match output.format {
        Format::Table => write_text(out, &Table { rows: rows.collect(), ..table }, &clock)?,
        Format::Json => {
            table.notes.extend(inputs::warnings(query, options.baseline.as_ref()));
            write_json_rows(out, name, &table, rows, &clock)?;
        }
        Format::Csv => {
            table.notes.iter().for_each(|note| say(note));
            write_csv_rows(out, &table.headings, rows, &clock)?;
        }
    }
    Ok(())
}
