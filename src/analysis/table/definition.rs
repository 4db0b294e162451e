//! A table that can be asked for by name.

use std::fmt;
use std::sync::Arc;

use super::options::TableOptions;
use crate::Result;
use crate::analysis::table::recipe::Recipe;
use crate::jvm::secrets;
use crate::query::{Baseline, ColumnKind, Query, Table};

/// What a search in a table looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SearchScope {
    TopRows,
    /// The search becomes a frame filter, and opens the rows that lead to the frame.
    Frames,
}

type Note = fn(Query) -> Result<Option<String>>;

#[derive(Clone)]
pub struct TableDef {
    pub name: &'static str,
    /// The title in the window, which is unique within its section.
    pub title: &'static str,
    pub description: &'static str,

    /// Whether the table describes one thing, by names and values.
    pub is_form: bool,
    pub(crate) search: SearchScope,
    /// Whether a row's children are found by [`TableOptions::path`].
    pub(crate) descends_by_name: bool,
    pub(crate) expected_types: Vec<String>,
    pub(crate) run: TableBody,
    /// Gives a further note for the top level of rows.
    pub(crate) note: Option<Note>,
}

#[derive(Clone)]
pub(crate) enum TableBody {
    Code(fn(Query, &TableOptions) -> Result<Table>),
    Recipe(Box<Recipe<'static>>),
}

/// A table's name, title and description.
type TableNames = [&'static str; 3];

impl TableDef {
    fn new([name, title, description]: TableNames, run: TableBody) -> Self {
        Self {
            name,
            title,
            description,

            is_form: false,
            search: SearchScope::TopRows,
            descends_by_name: false,
            expected_types: Vec::new(),
            run,
            note: None,
        }
    }

    pub(crate) fn noting(self, note: Note) -> Self {
        Self { note: Some(note), ..self }
    }

    pub(crate) fn expecting(self, types: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { expected_types: types.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// The plentiful event types that the table reads. Knowing them only saves time.
    pub fn expected_types(&self) -> Vec<&str> {
        self.expected_types.iter().map(String::as_str).collect()
    }

    pub fn may_hold_secrets(&self, options: &TableOptions) -> bool {
        let mut types = self.expected_types.iter().chain(&options.breakdown.types);
        types.any(|name| secrets::is_watched(name))
    }

    /// Makes the table for one recording.
    pub(crate) fn own_sheet(&self, query: Query, options: &TableOptions) -> Result<Arc<Table>> {
        let query = query.without_baseline();
        self.cached(query, options, false, || {
            let mut sheet = self.run(query, options)?;
            sheet.retain_columns(|column| column.kind != ColumnKind::Squares);
            Ok(sheet)
        })
    }

    pub(crate) fn run(&self, query: Query, options: &TableOptions) -> Result<Table> {
        let query = Query { reveals_secrets: options.reveals_secrets, ..query };
        let mut sheet = match &self.run {
            TableBody::Code(run) => run(query, options)?,
            TableBody::Recipe(recipe) => recipe.sheet(query, options.printed_rows)?,
        };
        if options.reveals_secrets && self.may_hold_secrets(options) {
            // A row's filters can be saved and reported, so they must not hold a secret.
            sheet.links.iter_mut().for_each(|link| link.event_set = None);
        }
        if let Some(note) = self.note.filter(|_| options.parent.is_none()) {
            sheet.notes.extend(note(query)?);
        }
        // Notes are read as one paragraph, and an option has no full stop to end it.
        if let [_, others @ ..] = &mut sheet.notes[..] {
            others.sort_by_key(|note| !note.ends_with(['.', ')']));
        }
        Ok(if self.is_form && !options.keeps_forms_raw {
            super::form::turned(query, sheet)
        } else {
            sheet
        })
    }

    pub(crate) fn cached(
        &self,
        query: Query,
        options: &TableOptions,
        has_squares: bool,
        compute: impl FnOnce() -> Result<Table>,
    ) -> Result<Arc<Table>> {
        let key = (
            (self.name, has_squares, query.is_for_others && self.may_hold_secrets(options)),
            (query.task.is_draft(), query.is_matched, query.selection.clone()),
            query.baseline.map(Baseline::key),
            options.clone(),
        );
        query.recording.recent.get_or_compute(key, compute)
    }
}

impl PartialEq for TableDef {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for TableDef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

pub(crate) fn code(names: TableNames, run: fn(Query, &TableOptions) -> Result<Table>) -> TableDef {
    TableDef::new(names, TableBody::Code(run))
}

pub(crate) fn table(names: TableNames, recipe: Recipe<'static>) -> TableDef {
    let types = recipe.types().to_vec();
    TableDef::new(names, TableBody::Recipe(recipe.into())).expecting(types)
}

/// Defines a table that describes one thing. The recipe must have no keys.
pub(crate) fn form(names: TableNames, recipe: Recipe<'static>) -> TableDef {
    TableDef { is_form: true, ..table(names, recipe) }
}
