//! The tables of exceptions and errors.

use std::sync::LazyLock;

use crate::Result;
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::{form, table};
use crate::analysis::table::recipe::Recipe;
use crate::jvm::sources::throwables;
use crate::model::{Source, event, field, units};
use crate::query::Aggregate::Growth;
use crate::query::{By, Cell, Dimension, Query, Table};

fn by_class() -> Recipe<'static> {
    Recipe::of_source(Source::Exceptions).by("class", "Class", By::Dimension(Dimension::Class))
}

fn counted(recipe: Recipe<'static>) -> Recipe<'static> {
    recipe.with_count().with_share().finishing(note_total)
}

pub static EXCEPTION_BY_TYPE: LazyLock<TableDef> = LazyLock::new(|| {
    table(["exception-by-type", "By class", "Exceptions and errors, by class"], counted(by_class()))
});

pub static EXCEPTION_BY_MESSAGE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        ["exception-by-message", "By message", "Exceptions and errors, by class and message"],
        counted(by_class().by("message", "Message", field::message)),
    )
});

pub static EXCEPTION_BY_SITE: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        [
            "exception-by-site",
            "By site",
            "Exceptions and errors, by class and the method that created them",
        ],
        counted(by_class().by_site()),
    )
});

pub static EXCEPTION_COUNT: LazyLock<TableDef> = LazyLock::new(|| {
    form(
        [
            "exception-count",
            "The JVM's count",
            "How many throwables the JVM counted, whatever was recorded",
        ],
        Recipe::of(&[event::EXCEPTION_STATISTICS])
            .with("count", "Created between readings", Growth(field::throwables))
            .with_last("since_start", "Since the JVM started", field::throwables)
            .noting("This counter has no throttle, but counts an Error twice."),
    )
});

/// Adds the JVM's own count, which no throttle limits.
fn note_total(query: Query, sheet: &mut Table) -> Result<()> {
    let total = throwables::counted(query)?;
    if throwables::overstates_errors(query)?
        && let Some(share) = sheet.column("share")
    {
        sheet.rows.iter_mut().for_each(|row| row[share] = Cell::Null);
    }
    sheet.notes.extend(total.filter(|&total| total > 0).map(|total| {
        format!(
            "The JVM's unthrottled counter rose by {} between its readings, on all threads. \
             It counts an Error twice, and misses what came before the first reading and after \
             the last, so it does not show how many were dropped.",
            units::count(total)
        )
    }));
    Ok(())
}
