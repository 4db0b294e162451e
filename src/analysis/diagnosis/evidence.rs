//! Reads a view's sheet by its columns' keys, and makes drilldowns to its rows.

use std::sync::Arc;

use super::drilldown::Drilldown;
use crate::analysis::cpu;
use crate::analysis::table::{ColumnKey, TableDef, TableOptions, key};
use crate::analysis::threads::latencies;
use crate::jvm::readings::only_figure;
use crate::jvm::secrets;
use crate::model::{Source, Unit, units};
use crate::query::{Aggregate, Cell, Query, Table};
use crate::store::is_recorder_class;
use crate::{Error, Result};

pub struct Evidence {
    /// To the view as a whole.
    pub drilldown: Drilldown,
    pub sheet: Arc<Table>,
    /// People see a form turned, with other rows.
    pub is_form: bool,
}

#[derive(Clone, Copy)]
pub struct EvidenceRow<'a> {
    evidence: &'a Evidence,
    index: usize,
}

impl Evidence {
    /// A form comes as a row of raw values for each JVM.
    pub fn of(query: Query, view: &'static TableDef) -> Result<Self> {
        let options = TableOptions { keeps_forms_raw: view.is_form, ..TableOptions::default() };
        Ok(Self {
            drilldown: Drilldown::to(view),
            sheet: view.own_sheet(query, &options)?,
            is_form: view.is_form,
        })
    }

    /// From the default kind of sample.
    pub fn of_methods(query: Query) -> Result<Self> {
        let (table, source) = (&*cpu::HOT_METHODS, Some(Source::default_for(query)?));
        let options = TableOptions { source: source.clone(), ..TableOptions::default() };
        let sheet = table.own_sheet(query, &options)?;
        Ok(Self { drilldown: Drilldown { source, ..Drilldown::to(table) }, sheet, is_form: false })
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = EvidenceRow<'_>> + Clone {
        (0..self.sheet.rows.len()).map(|index| EvidenceRow { evidence: self, index })
    }

    pub fn total(&self, key: ColumnKey) -> i64 {
        total(self.rows(), key)
    }

    /// The first row with the most in a column.
    pub fn most(&self, key: ColumnKey) -> Option<EvidenceRow<'_>> {
        most(self.rows(), key)
    }

    /// The same, where having no such figure means that nothing can be said.
    pub fn highest(&self, key: ColumnKey) -> Result<EvidenceRow<'_>> {
        self.most(key).ok_or_else(too_few_readings)
    }
}

pub fn total<'a>(rows: impl IntoIterator<Item = EvidenceRow<'a>>, key: ColumnKey) -> i64 {
    rows.into_iter().map(|row| row.integer(key)).fold(0, i64::saturating_add)
}

pub fn most<'a>(
    rows: impl IntoIterator<Item = EvidenceRow<'a>>,
    key: ColumnKey,
) -> Option<EvidenceRow<'a>> {
    let known = rows.into_iter().filter(|row| *row.cell(key) != Cell::Null);
    known.min_by_key(|row| std::cmp::Reverse(row.cell(key)))
}

impl<'a> EvidenceRow<'a> {
    pub fn cell(self, key: ColumnKey) -> &'a Cell {
        let table = &self.evidence.sheet;
        debug_assert!(
            table.find(key).is_some(),
            "{:?} has no {key:?}",
            self.evidence.drilldown.table
        );
        table.find(key).map_or(&Cell::Null, |column| &table.rows[self.index][column])
    }

    pub fn integer(self, key: ColumnKey) -> i64 {
        self.cell(key).as_integer().unwrap_or(0)
    }

    pub fn number(self, key: ColumnKey) -> f64 {
        self.cell(key).as_number().unwrap_or(0.0)
    }

    pub fn time(self, key: ColumnKey) -> String {
        units::duration(self.integer(key))
    }

    pub fn text(self, key: ColumnKey) -> String {
        name(self.cell(key))
    }

    /// Whether a cell holds this text.
    pub fn is(self, key: ColumnKey, text: &str) -> bool {
        matches!(self.cell(key), Cell::Text(own) if &**own == text)
    }

    /// Whether it is about a method of Flight Recorder's, which is no part of the program.
    pub fn is_in_recorder(self) -> bool {
        matches!(self.cell(key::method), Cell::Method(method) if is_recorder_class(method.class()))
    }

    /// ` in Class.method`, or nothing for events without a stack.
    pub fn in_site(self) -> String {
        match self.cell(key::method) {
            Cell::Null => String::new(),
            site => format!(" in {}", name(site)),
        }
    }

    pub fn drilldown(self) -> Drilldown {
        let Evidence { drilldown, sheet, is_form } = self.evidence;
        Drilldown {
            row: sheet.link(self.index).event_set.clone().filter(|_| !is_form),
            ..drilldown.clone()
        }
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

pub fn event_count(query: Query, source: &Source) -> Result<i64> {
    Ok(only_figure(query, latencies::grouping(query, source), Aggregate::Count)?.unwrap_or(0.0)
        as i64)
}

pub fn per_second(amount: i64, query: Query) -> f64 {
    units::share(amount, query.elapsed()) * 1e9
}

pub fn too_few_readings() -> Error {
    Error::NoEvidence(
        "The selection has too few readings. Select or record a longer time.".to_owned(),
    )
}
