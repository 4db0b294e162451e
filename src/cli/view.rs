//! The `view` command: a named view, or an event type as a table.

use std::io::Write;

use itertools::Itertools;

use super::arguments::{EventOptions, OutputOptions, StackOptions, TableFormat};
use super::invocation::Invocation;
use super::outcome::{Outcome, say};
use crate::analysis::events;
use crate::analysis::events::{EventQuery, EventTable};
use crate::analysis::table::{EventGrouping, TableDef, TableOptions};
use crate::catalog::{TABLES, tree_table};
use crate::export::table::{write_csv_rows, write_json_rows, write_text};
use crate::model::units;
use crate::query::{Cell, Clock, Query, SortOrder, Table, TimeMode};
use crate::session::{Session, Sides};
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
    open: impl FnOnce(&[&str]) -> Result<Invocation>,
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
    let invocation = open(&expected)?;
    invocation.answer(Sides::Both, |query| {
        let mut out = Printer { query, session: &invocation.session, output, out };
        let mut options = stacks.resolve(query.recording, &invocation.inputs.view)?;
        if let Some(view) = view {
            return out.table(name, view, &options);
        }
        let event_type = find_event_type(query, name)?;
        // Single events have nothing to match in a baseline, so their summary is compared.
        if !is_grouped && query.baseline.is_none() {
            return out.events(&event_type);
        }
        let (by, measure) = (events.group_by.clone(), events.measure.clone());
        options.breakdown = EventGrouping { types: vec![event_type.clone()], by, measure };
        out.table(&event_type, &events::EVENTS_BY_FIELD, &options)
    })
}

fn find_event_type(query: Query, name: &str) -> Result<String> {
    let found = query.recording.find_event_type(name).map(|ty| ty.name.to_string());
    found.map_err(|_| {
        let types = query.recording.event_types().map(|ty| &*ty.name);
        Error::unknown("view or event type", name, TABLES.iter().map(|view| view.name).chain(types))
    })
}

fn cut_short(rows: usize, limit: usize) -> Option<String> {
    let all = units::count(rows as i64);
    (rows > limit).then(|| format!("The first {limit} of {all} rows; --limit shows more."))
}

struct Printer<'a> {
    query: Query<'a>,
    session: &'a Session,
    output: &'a OutputOptions,
    out: &'a mut dyn Write,
}

impl Printer<'_> {
    fn table(&mut self, name: &str, view: &TableDef, options: &TableOptions) -> Outcome {
        let limit = self.output.limit();
        let options = &TableOptions {
            reveals_secrets: self.output.reveal_secrets,
            keeps_forms_raw: self.output.format != TableFormat::Table,
            printed_rows: self.query.baseline.is_none().then_some(limit),
            ..options.clone()
        };
        let (mut table, all) = tree_table::unfolded(self.query, view, options, limit)?;
        table.notes.extend(cut_short(all, limit));
        let rows = std::mem::take(&mut table.rows).into_iter();
        self.write(name, table, rows)
    }

    fn events(&mut self, name: &str) -> Outcome {
        let (sort, limit) = (Some((START.to_owned(), false)), self.output.limit());
        let order = SortOrder { sort, limit: Some(limit), ..SortOrder::default() };
        let (types, reveals_secrets) = (vec![name.to_owned()], self.output.reveal_secrets);
        let events = EventTable::new(self.query, &EventQuery { types, order, reveals_secrets })?;
        let notes = events.notes.iter().cloned().chain(cut_short(events.found(), limit)).collect();
        let table = Table { notes, ..Table::new(events.columns().to_vec(), vec![]) };
        events.all_rows(self.query).process_results(|rows| self.write(name, table, rows))?
    }

    /// `table` has the columns and notes that go with the rows.
    fn write(
        &mut self,
        name: &str,
        mut table: Table,
        rows: impl Iterator<Item = Vec<Cell>>,
    ) -> Outcome {
        let (out, clock) = (&mut *self.out, Clock::new(self.query.recording, TimeMode::Elapsed));
        match self.output.format {
            TableFormat::Table => {
                write_text(out, &Table { rows: rows.collect(), ..table }, &clock)?
            }
            TableFormat::Json => {
                table.notes.extend(self.session.warnings());
                write_json_rows(out, name, &table, rows, &clock)?;
            }
            TableFormat::Csv => {
                table.notes.iter().for_each(|note| say(note));
                write_csv_rows(out, &table.columns, rows, &clock)?;
            }
        }
        Ok(())
    }
}
