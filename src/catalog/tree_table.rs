//! The rows of a view as they are shown: sorted, searched, and with some of them expanded.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use itertools::{Either, Itertools};
use rayon::prelude::*;

use crate::Result;
use crate::analysis::events::EventTable;
use crate::analysis::table::definition::SearchScope;
use crate::analysis::table::{RowId, TableDef, TableOptions, TreeRow, key};
use crate::model::Unit;
use crate::query::{Cell, Column, ColumnKind, Filter, FramePattern, Query, Table};

/// On the command line, rows under this share of the heaviest are not expanded.
const LEAST_UNFOLDED_SHARE: f64 = 0.01;
const SAMPLED_ROWS: usize = 40;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Arrangement {
    /// A column's key, and whether the largest come first. `None` keeps the view's own order.
    pub sort: Option<(String, bool)>,
    /// Keeps the top-level rows that have this in a name.
    pub search: String,
    pub expanded: BTreeSet<RowId>,
    /// A row that is an only child is expanded along with its parent, unless it is in this set.
    pub collapsed: BTreeSet<RowId>,
}

pub struct TreeTable {
    /// The top level, with the columns and notes.
    pub sheet: Arc<Table>,
    pub rows: Vec<TreeRow>,
    /// The largest figure in each column, which a full bar stands for.
    pub peaks: Vec<f64>,
    page: Option<Page>,
}

/// Where an outline's rows stand in a longer table. A row's id is then its position there.
#[derive(Clone, Copy)]
struct Page {
    first: usize,
    total: usize,
}

impl TreeTable {
    /// Holds only the `wanted` rows.
    pub fn of_events(query: Query, events: &EventTable, wanted: Range<usize>) -> Result<Self> {
        let (mut cells, first) = (events.rows(query, 0..SAMPLED_ROWS)?, wanted.start);
        let samples = cells.len();
        cells.extend(events.rows(query, wanted)?);
        let (notes, absence) = (events.notes.clone(), events.absence.clone());
        let sheet =
            Arc::new(Table { notes, absence, ..Table::new(events.columns().to_vec(), cells) });
        let row = |index| TreeRow {
            id: (first + index - samples) as RowId,
            depth: 0,
            is_expanded: false,
            sheet: sheet.clone(),
            index,
        };
        Ok(Self {
            rows: (samples..sheet.rows.len()).map(row).collect(),
            peaks: vec![0.0; events.columns().len()],
            page: Some(Page { first, total: events.len() }),
            sheet,
        })
    }

    /// The number of rows, including those outside the page that is held.
    pub fn row_count(&self) -> usize {
        self.page.map_or(self.rows.len(), |page| page.total)
    }

    /// Returns the rows at these positions, leaving out any that are not held.
    pub fn rows_at(
        &self,
        positions: Range<usize>,
    ) -> impl Iterator<Item = (usize, &TreeRow)> + Clone {
        let first = self.page.map_or(0, |page| page.first);
        let held = positions.start.max(first)..positions.end.min(first + self.rows.len());
        held.map(move |position| (position, &self.rows[position - first]))
    }

    pub fn row(&self, position: usize) -> Option<&TreeRow> {
        self.rows_at(position..position + 1).next().map(|(_, row)| row)
    }

    pub fn id_at(&self, position: usize) -> Option<RowId> {
        match self.page {
            Some(page) => (position < page.total).then_some(position as RowId),
            None => self.rows.get(position).map(|row| row.id),
        }
    }

    /// The first rows, which tell what its columns hold.
    pub fn samples(&self) -> impl Iterator<Item = &[Cell]> {
        let all = match self.page {
            Some(_) => Either::Left(self.sheet.rows.iter().map(Vec::as_slice)),
            None => Either::Right(self.rows.iter().map(TreeRow::cells)),
        };
        all.take(SAMPLED_ROWS)
    }

    pub fn of(
        query: Query,
        view: &TableDef,
        options: &TableOptions,
        arrangement: &Arrangement,
    ) -> Result<Self> {
        let (search, mut selection) = (arrangement.search.trim(), query.selection.clone());
        // What is sought in a call tree is mostly deep inside it.
        let seeks_frame = view.search == SearchScope::Frames && !search.is_empty();
        let mut arrangement = arrangement.clone();
        if seeks_frame {
            let pattern = FramePattern::Regex(format!("(?i){}", regex::escape(search)));
            selection.add(Filter::Frame { pattern, is_excluded: false });
            arrangement.search.clear();
        }
        // The depth of the outermost match on the way to the current row.
        let (sought, mut found_at) = (search.to_lowercase(), None);
        let mut is_expanded = |row: &TreeRow, siblings: usize| {
            let event_set = row.link().event_set.as_ref().filter(|_| seeks_frame);
            let method = event_set.and_then(|event_set| event_set.pattern()?.method());
            let is_found = method.is_some_and(|it| it.name.to_lowercase().contains(&sought));
            found_at =
                found_at.filter(|&depth| depth < row.depth).or(is_found.then_some(row.depth));
            let leads_on = event_set.is_some()
                && found_at.is_none()
                && row.cell(key::total_share).and_then(Cell::as_number)
                    >= Some(LEAST_UNFOLDED_SHARE);
            let is_likeliest_path = view.descends_by_name && row.index == 0;
            arrangement.expanded.contains(&row.id)
                || ((siblings == 1 || leads_on || is_likeliest_path)
                    && !arrangement.collapsed.contains(&row.id))
        };
        Self::build(
            query.with(&selection),
            view,
            options,
            &arrangement,
            usize::MAX,
            &mut is_expanded,
        )
    }

    /// Its rows as a flat table, with their depth if any is nested.
    pub fn flattened(&self) -> Table {
        let is_nested = self.rows.iter().any(|row| row.link().is_expandable);
        let depth = is_nested.then(|| Column::figure("depth", "Depth", Unit::Plain));
        let cells = |row: &TreeRow| {
            row.cells()
                .iter()
                .cloned()
                .chain(is_nested.then(|| (row.depth as i64).into()))
                .collect()
        };
        let columns = self.sheet.columns.iter().cloned().chain(depth).collect();
        Table {
            notes: self.sheet.notes.clone(),
            ..Table::new(columns, self.rows.iter().map(cells).collect())
        }
    }

    /// Calls `is_expanded` for the rows in order, and stops at `most_rows`.
    fn build(
        query: Query,
        view: &TableDef,
        options: &TableOptions,
        arrangement: &Arrangement,
        most_rows: usize,
        is_expanded: &mut dyn FnMut(&TreeRow, usize) -> bool,
    ) -> Result<Self> {
        let (sheet, mut rows) = (view.sheet(query, options)?, Vec::new());
        let mut options = options.clone();
        // Each level holds its remaining rows, last first. 4,096 frames are too deep to recurse.
        let mut levels = vec![arrange(&sheet, arrangement, None)];
        while let Some((siblings, level)) = levels.last_mut()
            && rows.len() < most_rows
        {
            let Some(mut row) = level.pop() else {
                levels.pop();
                options.path.pop();
                continue;
            };
            row.is_expanded = row.link().is_expandable && is_expanded(&row, *siblings);
            if row.is_expanded {
                query.task.check()?;
                // An event set holds all that leads to it; more would be copied at every level.
                options.parent = row.link().event_set.clone();
                options.source = Some(options.source(query)?);
                options.path.extend(row.cells().first().filter(|_| view.descends_by_name).cloned());
                levels.push(arrange(&view.sheet(query, &options)?, arrangement, Some(&row)));
            }
            rows.push(row);
        }
        let peak = |column| {
            sheet
                .rows
                .iter()
                .filter_map(|row: &Vec<Cell>| Cell::as_number(&row[column]))
                .fold(0.0, f64::max)
        };
        Ok(Self { peaks: (0..sheet.columns.len()).map(peak).collect(), sheet, rows, page: None })
    }
}

/// The first rows of a view with every row expanded that is not negligible, and how many there are.
/// The rest of a tree is not worked out, so its own note says that it has more.
pub fn unfolded(
    query: Query,
    view: &TableDef,
    options: &TableOptions,
    limit: usize,
) -> Result<(Table, usize)> {
    let sheet = view.sheet(query, options)?;
    let Table { columns, rows, notes, .. } = &*sheet;
    if !sheet.links.iter().any(|link| link.is_expandable) {
        let first = rows.iter().take(limit).cloned().collect();
        return Ok((
            Table { notes: notes.clone(), ..Table::new(columns.clone(), first) },
            rows.len(),
        ));
    }
    let key = columns
        .iter()
        .find(|it| it.has_bar || it.kind == ColumnKind::Baseline { is_judged: true })
        .map(|column| &column.key);
    // The baseline's column has the same key.
    let weight = |cells: &[Cell]| {
        let weights = cells.iter().zip(columns).filter(|(_, column)| Some(&column.key) == key);
        weights.filter_map(|(cell, _)| cell.as_number()).fold(0.0, f64::max)
    };
    let least = rows.first().map_or(0.0, |row| weight(row) * LEAST_UNFOLDED_SHARE);
    let (arrangement, most_rows) = (Arrangement::default(), limit.saturating_add(1));
    let mut is_expanded = |row: &TreeRow, _| weight(row.cells()) >= least;
    let mut table =
        TreeTable::build(query, view, options, &arrangement, most_rows, &mut is_expanded)?
            .flattened();
    if table.rows.len() > limit {
        table.rows.truncate(limit);
        table.notes.push(format!("The first {limit} rows of the tree; --limit shows more."));
    }
    let count = table.rows.len();
    Ok((table, count))
}

/// How many rows there are, and the rows in reverse order.
fn arrange(
    sheet: &Arc<Table>,
    arrangement: &Arrangement,
    parent: Option<&TreeRow>,
) -> (usize, Vec<TreeRow>) {
    let (table, search) = (&sheet, arrangement.search.trim().to_lowercase());
    let is_found = |&index: &usize| {
        let has_it = |cell: &Cell| {
            matches!(cell, Cell::Text(_) | Cell::Method(_) | Cell::List(_) | Cell::Change(_))
                && cell
                    .clone()
                    .into_text()
                    .is_some_and(|text| text.to_lowercase().contains(&search))
        };
        parent.is_some() || search.is_empty() || table.rows[index].iter().any(has_it)
    };
    let mut indexes: Vec<_> = (0..table.rows.len()).into_par_iter().filter(is_found).collect();
    if let Some((key, is_descending)) = &arrangement.sort
        && let Some(column) = table.column(key)
    {
        indexes.par_sort_by(|&a, &b| {
            let (a, b) = (&table.rows[a][column], &table.rows[b][column]);
            // Missing values come last either way.
            (*a == Cell::Null)
                .cmp(&(*b == Cell::Null))
                .then_with(|| if *is_descending { b.cmp(a) } else { a.cmp(b) })
        });
    }
    let row = |index: usize| {
        let keys =
            table.rows[index].iter().zip(&table.columns).filter(|(_, heading)| heading.is_key);
        let identity = (parent.map(|parent| parent.id), keys.map(|(cell, _)| cell).collect_vec());
        let id = foldhash::quality::FixedState::default().hash_one(identity);
        TreeRow {
            id,
            depth: parent.map_or(0, |parent| parent.depth + 1),
            is_expanded: false,
            sheet: sheet.clone(),
            index,
        }
    };
    (indexes.len(), indexes.into_par_iter().rev().map(row).collect())
}
