//! Reads a view's sheet by its columns' keys, and makes leads to its rows.

use std::sync::Arc;

use super::Lead;
use crate::analysis::views::{self, Options};
use crate::analysis::{Sheet, Source, latencies};
use crate::query::{Aggregate, Cell, Grouping, Input, Query, TimeRange, secrets, units};
use crate::store::{Unit, is_recorder_class};
use crate::{Error, Result};

pub struct Proof {
    /// To the view as a whole.
    pub lead: Lead,
    pub sheet: Arc<Sheet>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    proof: &'a Proof,
    index: usize,
}

impl Proof {
    /// A form comes as a row of raw values for each JVM.
    pub fn of(query: Query, name: &'static str) -> Result<Self> {
        let view = views::find(name)?;
        let options = Options { keeps_forms_raw: view.is_form, ..Options::default() };
        Ok(Self { lead: Lead::to(name), sheet: view.sheet(query, &options)? })
    }

    /// From the default kind of sample.
    pub fn of_methods(query: Query) -> Result<Self> {
        let (name, source) = ("hot-methods", Some(Source::default_for(query)?));
        let options = Options { source: source.clone(), ..Options::default() };
        let sheet = views::find(name)?.sheet(query, &options)?;
        Ok(Self { lead: Lead { source, ..Lead::to(name) }, sheet })
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + Clone {
        (0..self.sheet.table.rows.len()).map(|index| Row { proof: self, index })
    }

    pub fn total(&self, key: &str) -> i64 {
        total(self.rows(), key)
    }

    /// The first row with the most in a column.
    pub fn most(&self, key: &str) -> Option<Row<'_>> {
        most(self.rows(), key)
    }

    /// The same, where having no such figure means that nothing can be said.
    pub fn highest(&self, key: &str) -> Result<Row<'_>> {
        self.most(key).ok_or_else(too_few_readings)
    }
}

pub fn total<'a>(rows: impl IntoIterator<Item = Row<'a>>, key: &str) -> i64 {
    rows.into_iter().map(|row| row.integer(key)).fold(0, i64::saturating_add)
}

pub fn most<'a>(rows: impl IntoIterator<Item = Row<'a>>, key: &str) -> Option<Row<'a>> {
    let known = rows.into_iter().filter(|row| *row.cell(key) != Cell::Null);
    known.min_by_key(|row| std::cmp::Reverse(row.cell(key)))
}

impl<'a> Row<'a> {
    pub fn cell(self, key: &str) -> &'a Cell {
        let table = &self.proof.sheet.table;
        debug_assert!(table.column(key).is_some(), "{:?} has no {key}", self.proof.lead.view);
        table.column(key).map_or(&Cell::Null, |column| &table.rows[self.index][column])
    }

    pub fn integer(self, key: &str) -> i64 {
        self.cell(key).as_integer().unwrap_or(0)
    }

    pub fn number(self, key: &str) -> f64 {
        self.cell(key).as_number().unwrap_or(0.0)
    }

    pub fn time(self, key: &str) -> String {
        units::duration(self.integer(key))
    }

    pub fn text(self, key: &str) -> String {
        name(self.cell(key))
    }

    /// Whether a cell holds this text.
    pub fn is(self, key: &str, text: &str) -> bool {
        matches!(self.cell(key), Cell::Text(own) if &**own == text)
    }

    /// Whether it is about a method of Flight Recorder's, which is no part of the program.
    pub fn is_in_recorder(self) -> bool {
        matches!(self.cell("method"), Cell::Method(method) if is_recorder_class(method.class()))
    }

    /// ` in Class.method`, or nothing for events without a stack.
    pub fn in_site(self) -> String {
        match self.cell("method") {
            Cell::Null => String::new(),
            site => format!(" in {}", name(site)),
        }
    }

    pub fn lead(self) -> Lead {
        let Proof { lead, sheet } = self.proof;
        // People see a form turned, with other rows.
        let is_form = lead.view.is_some_and(|name| views::find(name).is_ok_and(|it| it.is_form));
        Lead { row: sheet.links[self.index].topic.clone().filter(|_| !is_form), ..lead.clone() }
    }
}

/// As it reads in a sentence.
pub fn name(cell: &Cell) -> String {
    match cell {
        Cell::Method(method) => method.short_name().to_owned(),
        cell => cell.clone().into_text().map_or("unknown".into(), |it| secrets::mask_options(&it)),
    }
}

pub fn bytes(size: i64) -> String {
    units::integer(size, Unit::Bytes)
}

/// One figure of the selected events of a type, for what no view has a column for.
pub fn figure(query: Query, event_type: &str, aggregate: Aggregate) -> Result<Option<f64>> {
    only_figure(query, Grouping::of([Input::new(event_type)]), aggregate)
}

pub fn event_count(query: Query, source: &Source) -> Result<i64> {
    Ok(only_figure(query, latencies::grouping(query, source), Aggregate::Count)?.unwrap_or(0.0)
        as i64)
}

pub fn only_figure<'a>(
    query: Query,
    events: Grouping<'a>,
    aggregate: Aggregate<'a>,
) -> Result<Option<f64>> {
    let table = events.with("", "", aggregate).run(query)?;
    Ok(table.rows.first().and_then(|row| row[0].as_number()))
}

/// A limit that the selected JVMs ran under, if one is set. No time or thread hides it.
pub fn limit(query: Query, event_type: &str, field: &str) -> Result<Option<i64>> {
    let jvms = query.selection.jvms_only();
    let most = figure(query.with(&jvms), event_type, Aggregate::Max(field))?;
    Ok(most.map(|most| most as i64).filter(|&most| most > 0))
}

/// How long the selected JVMs were recorded for in the selected range, added up.
pub fn elapsed(query: Query) -> i64 {
    let times = query.recorded_times();
    times.iter().map(|it| it.covered(query.selection.range)).fold(0, i64::saturating_add)
}

/// The selected part of the recorded time, from its first instant to its last.
pub fn span(query: Query) -> TimeRange {
    let times = query.recorded_times();
    let all = || times.iter().flat_map(|times| times.ranges());
    let start = all().map(|it| it.start).min().unwrap_or(0);
    let end = all().map(|it| it.end).max().unwrap_or(0);
    TimeRange { start, end }.intersection(query.selection.range)
}

pub fn per_second(amount: i64, query: Query) -> f64 {
    units::share(amount, elapsed(query)) * 1e9
}

pub fn too_few_readings() -> Error {
    Error::Invalid("The selection has too few readings. Select or record a longer time.".to_owned())
}
