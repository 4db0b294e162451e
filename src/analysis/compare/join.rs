//! Joins a table from several runs into one, with baseline, change and verdict.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use ordered_float::OrderedFloat;
use rayon::prelude::*;

use super::comparison::Comparison;
use super::judge::Judge;
use super::obstacles;
use super::sides::mean;
use crate::Result;
use crate::model::{Source, Unit};
use crate::query::{Cell, Change, Column, ColumnKind, Link, Sum, Table, Verdict};

/// A row's cells in each run that has it, under the joined columns.
struct RunRows<'a> {
    by_run: Vec<Option<Vec<Cell>>>,
    link: &'a Link,
    is_expandable: bool,
    /// The sources that any run links the row to.
    sources: Vec<&'a Source>,
}

struct Joined<'a> {
    comparison: &'a Comparison<'a>,
    columns: Vec<Column>,
    rows: Vec<RunRows<'a>>,
    source: Option<&'a Source>,
    /// Whether the rows are single events, which no other run shares.
    is_log: bool,
}

/// Joins the tables, of which there is one for each run.
pub fn joined(comparison: &Comparison, sheets: &[Arc<Table>]) -> Result<Table> {
    among(comparison, sheets, 1)
}

/// Joins the runs' versions of one of `families` tables whose verdicts are read together.
pub(super) fn among(
    comparison: &Comparison,
    sheets: &[Arc<Table>],
    families: usize,
) -> Result<Table> {
    let [baseline, current] = comparison.sides(sheets).map(|side| &side[0]);
    let joined = Joined::new(comparison, sheets);
    let judged = joined.judged_columns();
    let (refusals, mut notes) = joined.refusals()?;
    let mut changes = Vec::new();
    for &column in &judged {
        let found = joined.changes(column, families * judged.len())?.into_iter().zip(&refusals);
        let withdrawn = |change: Change| Change::between(change.values()[0], change.values()[1]);
        changes.push(
            found
                .map(|(it, &is_refused)| if is_refused { withdrawn(it) } else { it })
                .collect_vec(),
        );
    }

    let places = joined.places(&judged);
    let cell = |row: usize, &(_, column, part): &(Column, usize, JoinedColumn)| match part {
        JoinedColumn::Side(side) => joined.cell(&joined.rows[row], column, side),
        JoinedColumn::Change(index) => changes[index][row].into(),
    };
    let mut order = (0..joined.rows.len()).collect_vec();
    // What has gone must be as easy to see as what has come.
    if judged.first().is_some_and(|&column| joined.columns[column].kind == ColumnKind::Amount) {
        order.sort_by_key(|&row| {
            changes[0][row].values().map(|it| OrderedFloat(-it)).into_iter().min()
        });
    }
    let rows = order
        .par_iter()
        .map(|&row| places.iter().map(|place| cell(row, place)).collect())
        .collect();
    let link = |row: &RunRows| Link { is_expandable: row.is_expandable, ..row.link.clone() };
    let links = order.iter().map(|&row| link(&joined.rows[row])).collect_vec();

    if joined.is_log {
        notes.push(
            "Each row is one event, set beside the baseline's at the same place in the list."
                .to_owned(),
        );
    }
    match links.is_empty() {
        true => notes.clone_from(&current.notes),
        false => notes.extend(comparison.notes_with(
            joined.source.filter(|_| !refusals.contains(&true)),
            &baseline.notes,
            &current.notes,
        )?),
    }
    Ok(Table {
        absence: current.absence.clone().filter(|_| links.is_empty()),
        columns: places.into_iter().map(|place| place.0).collect(),
        rows,
        notes,
        links,
        source: joined.source.cloned(),
    })
}

#[derive(Clone, Copy)]
enum JoinedColumn {
    /// A side's figure, where side 0 is the baseline.
    Side(usize),
    /// A change, by its position among the judged columns.
    Change(usize),
}

impl<'a> Joined<'a> {
    fn new(comparison: &'a Comparison<'a>, sheets: &'a [Arc<Table>]) -> Self {
        let widest = sheets.iter().max_by_key(|it| (!it.rows.is_empty(), it.columns.len()));
        let columns = widest.map(|sheet| sheet.columns.clone()).unwrap_or_default();
        let is_log = columns.iter().any(|column| column.is_key && column.unit == Unit::Instant);
        let (mut rows, mut known) = (Vec::<RunRows>::new(), HashMap::default());
        let first_current = comparison.baseline_runs;
        for run in (first_current..sheets.len()).chain(0..first_current) {
            let table = &*sheets[run];
            let own_column = |wanted: &Column| {
                table.columns.iter().position(|it| (&it.key, it.kind) == (&wanted.key, wanted.kind))
            };
            let parts = columns.iter().map(own_column).collect_vec();
            for (index, (cells, link)) in table.rows.iter().zip(table.links()).enumerate() {
                let cells =
                    parts.iter().map(|at| at.map(|at| cells[at].clone()).into()).collect_vec();
                let key = match is_log {
                    true if run != first_current && (run != 0 || index >= rows.len()) => break,
                    true => vec![Cell::Integer(index as i64)],
                    false => cells
                        .iter()
                        .zip(&columns)
                        .filter(|it| it.1.is_key)
                        .map(|it| Cell::clone(it.0))
                        .collect(),
                };
                let at = *known.entry(key).or_insert_with(|| {
                    rows.push(RunRows {
                        by_run: vec![None; sheets.len()],
                        link,
                        is_expandable: false,
                        sources: Vec::new(),
                    });
                    rows.len() - 1
                });
                rows[at].is_expandable |= link.is_expandable;
                rows[at].sources.extend(
                    link.event_set.as_ref().map(|it| &it.source).or(sheets[run].source.as_ref()),
                );
                match &mut rows[at].by_run[run] {
                    Some(earlier) => add_amounts(earlier, &cells, &columns),
                    none => *none = Some(cells),
                }
            }
        }
        Self { comparison, columns, rows, source: sheets[first_current].source.as_ref(), is_log }
    }

    /// Whether each row's figures cannot be compared, and the reasons.
    fn refusals(&self) -> Result<(Vec<bool>, Vec<String>)> {
        // The link of a counter's row leads to samples, which are not what it counts.
        let rows = || {
            self.rows.iter().map(|row| if self.is_of_counters() { &[][..] } else { &row.sources })
        };
        let mut reasons = Vec::new();
        for &source in rows().flatten().unique() {
            reasons.extend(obstacles::find(self.comparison, source)?.map(|why| (source, why)));
        }
        let is_refused =
            |sources: &[&Source]| reasons.iter().any(|reason| sources.contains(&reason.0));
        let notes = reasons.iter().map(|(_, why)| why.clone()).unique().take(3);
        Ok((rows().map(is_refused).collect(), notes.collect()))
    }

    /// Whether the verdicts are on averages. A missing row was then not measured, rather than zero.
    fn is_of_counters(&self) -> bool {
        let first = self.columns.iter().find(|heading| heading.kind == ColumnKind::Squares);
        let first = first.and_then(|squares| self.column(&squares.key, false));
        first.is_some_and(|column| matches!(self.columns[column].kind, ColumnKind::Mean(_)))
    }

    /// The columns that have squares, or else the one that the table is mainly about.
    fn judged_columns(&self) -> Vec<usize> {
        let squares = self.columns.iter().filter(|heading| heading.kind == ColumnKind::Squares);
        let judged = squares.filter_map(|it| self.column(&it.key, false)).collect_vec();
        let main = || {
            let figures = self.columns.iter().enumerate().filter(|(_, heading)| !heading.is_key);
            figures.min_by_key(|(_, heading)| !heading.has_bar).map(|(column, _)| column)
        };
        if judged.is_empty() { Vec::from_iter(main()) } else { judged }
    }

    fn column(&self, key: &str, is_squares: bool) -> Option<usize> {
        self.columns
            .iter()
            .position(|it| it.key == key && (it.kind == ColumnKind::Squares) == is_squares)
    }

    fn changes(&self, column: usize, families: usize) -> Result<Vec<Change>> {
        let heading = &self.columns[column];
        let numbers = |row: &RunRows, column: Option<usize>| {
            let number = |cells: &Option<Vec<Cell>>| cells.as_ref()?[column?].as_number();
            row.by_run.iter().map(number).collect_vec()
        };
        let squares = self.column(&heading.key, true);
        if squares.is_none() {
            return Ok(self.rows.iter().map(|row| self.plain_change(row, column)).collect());
        }
        let counts =
            if let ColumnKind::Mean(key) = heading.kind { self.column(key, false) } else { None };
        let sums = |row: &RunRows| {
            let parts = itertools::izip!(
                numbers(row, Some(column)),
                numbers(row, squares),
                numbers(row, counts)
            );
            let sum = |(value, squares, count): (Option<f64>, Option<f64>, Option<f64>)| {
                let alone = Sum::of((value.unwrap_or(0.0) * count.unwrap_or(1.0)).max(0.0) as i64);
                squares.map_or(alone, |squares| Sum::new(alone.total, squares))
            };
            parts.map(sum).collect_vec()
        };
        let sums: Vec<_> = self.rows.par_iter().map(sums).collect();
        let judge = match heading.kind {
            ColumnKind::Amount => {
                let source = self.source.filter(|source| source.unit() == heading.unit);
                let of_rows = || {
                    (0..self.comparison.runs.len()).map(|run| sums.iter().map(|it| it[run]).sum())
                };
                let wholes = source
                    .map_or_else(|| Ok(of_rows().collect()), |it| self.comparison.wholes(it))?;
                Judge::of_amounts(self.comparison, source, wholes)?
            }
            _ => Judge::of_levels(self.comparison),
        };
        let tests = sums.iter().filter(|sums| judge.is_testable(sums)).count();
        let judge = judge.among(tests.max(1) * families);
        let is_of_counters = self.is_of_counters();
        let change = |(row, sums): (&RunRows, &Vec<Sum>)| match counts {
            _ if is_of_counters && row.by_run.contains(&None) => Change::between(0.0, 0.0),
            Some(_) => {
                let known = numbers(row, Some(column)).into_iter().zip(numbers(row, counts));
                judge.change_of_mean(
                    sums,
                    &known.map(|(mean, count)| mean.and(count).unwrap_or(0.0)).collect_vec(),
                )
            }
            None => judge.change(sums),
        };
        Ok(self.rows.par_iter().zip(&sums).map(change).collect())
    }

    /// Judges a figure that has no count. One event proves nothing, and a setting just differs.
    fn plain_change(&self, row: &RunRows, column: usize) -> Change {
        let [was, now] = [0, 1].map(|side| self.cell(row, column, side));
        let change = was
            .as_number()
            .zip(now.as_number())
            .map_or(Change::between(0.0, 1.0), |it| Change::between(it.0, it.1));
        match (&was, &now) {
            _ if was == now => Change::between(0.0, 0.0).judged(Verdict::Noise, false),
            (Cell::Null, _) if self.is_log => change,
            _ if self.is_log => change.judged(Verdict::Noise, false),
            (Cell::Null, _) => change.judged(Verdict::New, false),
            (_, Cell::Null) => Change::between(1.0, 0.0).judged(Verdict::Gone, false),
            _ => change.judged(Verdict::Changed, false),
        }
    }

    /// Each column of the result, with the joined column that it comes from.
    fn places(&self, judged: &[usize]) -> Vec<(Column, usize, JoinedColumn)> {
        // The verdicts come straight after the names, where a narrow window shows them.
        let [mut names, mut verdicts, mut others, mut minor] = [const { Vec::new() }; 4];
        let own = self.columns.iter().enumerate().filter(|it| it.1.kind != ColumnKind::Squares);
        for (column, heading) in own {
            let position = judged.iter().position(|&it| it == column);
            let now = Column { has_bar: false, ..heading.clone() };
            let title =
                position.map_or(format!("{}, baseline", now.title), |_| "Baseline".to_owned());
            let kind = ColumnKind::Baseline { is_judged: position.is_some() };
            let was = (
                Column { title, kind, is_key: false, ..now.clone() },
                column,
                JoinedColumn::Side(0),
            );
            let now = (now, column, JoinedColumn::Side(1));
            let Some(index) = position else {
                (if heading.is_key { &mut names } else { &mut others }).push(now);
                minor.push(was);
                continue;
            };
            let prefix = if index == 0 { String::new() } else { format!("{}_", heading.key) };
            let title = if heading.kind == ColumnKind::Amount {
                self.comparison.per.title()
            } else {
                "Change"
            };
            let change =
                Column { kind: ColumnKind::Change, ..Column::figure(&prefix, title, Unit::Plain) };
            let at = if index == 0 { 0 } else { verdicts.len() };
            verdicts.splice(at..at, [was, now, (change, column, JoinedColumn::Change(index))]);
        }
        [names, verdicts, others, minor].concat()
    }

    /// Numbers are means over the side's runs.
    fn cell(&self, row: &RunRows, column: usize, side: usize) -> Cell {
        let (heading, runs) = (&self.columns[column], self.comparison.sides(&row.by_run)[side]);
        let cells = |runs: &'_ [Option<Vec<Cell>>]| {
            runs.iter().flatten().map(|cells| cells[column].clone()).collect_vec()
        };
        let own = cells(if heading.is_key && !self.is_log { &row.by_run } else { runs });
        let mut numbers = own.iter().filter_map(Cell::as_number).collect_vec();
        let is_amount = heading.kind == ColumnKind::Amount
            || (heading.unit == Unit::Fraction && heading.has_bar);
        if is_amount && !self.is_of_counters() {
            numbers.resize(numbers.len() + runs.iter().filter(|run| run.is_none()).count(), 0.0);
        }
        match own.first() {
            Some(first) if heading.is_key || numbers.len() <= 1 && runs.len() == 1 => first.clone(),
            first if numbers.is_empty() => first.cloned().unwrap_or_default(),
            Some(Cell::Float(_)) => mean(numbers).into(),
            _ if heading.unit == Unit::Fraction => mean(numbers).into(),
            _ => Cell::Integer(mean(numbers).round() as i64),
        }
    }
}

/// Rows that differ only in what does not match across runs are one row.
fn add_amounts(sums: &mut [Cell], cells: &[Cell], columns: &[Column]) {
    for (sum, cell, column) in itertools::izip!(sums, cells, columns) {
        let adds_up = matches!(column.kind, ColumnKind::Amount | ColumnKind::Squares)
            || column.unit == Unit::Fraction;
        *sum = match (&*sum, cell) {
            (Cell::Integer(a), Cell::Integer(b)) if adds_up => Cell::Integer(a.saturating_add(*b)),
            (Cell::Float(a), Cell::Float(b)) if adds_up => Cell::Float(a + b),
            _ => continue,
        };
    }
}
