//! The events themselves: how many there are of each type, and each with all its fields.

use std::sync::Arc;

use globset::GlobBuilder;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::input::Record;
use crate::jvm::secrets;
use crate::model::{Source, Unit, units};
use crate::query::{Aggregate, By, Cell, Column, EventSet, Grouping, Input, Link, Query, Table};
use crate::store::{EventType, Recording, START, simple_name};
use crate::{Error, Result};

fn recorded(recording: &Recording) -> impl Iterator<Item = &Arc<EventType>> {
    recording.event_types().filter(|ty| ty.count > 0)
}

pub fn by_count(query: Query) -> Result<Table> {
    let mut table = Grouping::of(recorded(query.recording).map(|ty| Input::new(&ty.name)))
        .by("type", "Event type", By::TYPE_NAME)
        .with("count", "Count", Aggregate::Count)
        .run(query)?;
    for filter in &query.selection.filters {
        if !recorded(query.recording).all(|ty| filter.applies_to(ty)) {
            table
                .notes
                .push(format!("'{filter}' leaves alone the event types that it cannot apply to."));
        }
    }
    Ok(table.linked(link))
}

/// Counts the events of each type, and gives the type's label and category.
pub(super) fn by_name(query: Query) -> Result<Table> {
    let mut table = by_count(query)?;
    table.rows.sort();
    let ty = |row: &[Cell]| query.recording.event_type(&name_in(row));
    let text = |key, title| Column::figure(key, title, Unit::Plain);
    table.insert_column(2, text("label", "Label"), |row| ty(row).label.as_str().into());
    table.insert_column(3, text("category", "Category"), |row| {
        ty(row).categories.join(" / ").into()
    });
    Ok(table.linked(link))
}

pub(crate) fn by_size(query: Query) -> Result<Table> {
    let scans = recorded(query.recording).map(|ty| query.scan(&Input::new(&ty.name), &[]));
    let scans: Vec<_> = scans.try_collect()?;
    let blocks =
        scans.iter().flat_map(|scan| scan.blocks()).sorted_by_key(|rows| rows.block.segment);
    let blocks = blocks.collect_vec();
    let by_chunk = blocks.par_chunk_by(|a, b| a.block.segment == b.block.segment).map(|blocks| {
        query.task.check()?;
        let kept = blocks.iter().map(|it| (&*it.event_type().name, it.block, it.counted()));
        query.recording.bytes_of_events(&kept.collect_vec())
    });
    let sizes = by_chunk.collect::<Result<Vec<_>>>()?.concat();
    let names = blocks.iter().map(|rows| &*rows.event_type().name);
    let bytes = izip!(names, sizes.iter().map(|&size| size as i64)).into_grouping_map().sum();
    let (mut table, whole) = (by_count(query)?, bytes.values().sum());
    let bytes_of = |row: &[Cell]| bytes.get(&*name_in(row)).copied().unwrap_or(0);
    table.columns[1].has_bar = false;
    let size = Column::amount("bytes", "Size", Unit::Bytes).with_bar();
    table.insert_column(1, size, |row| bytes_of(row).into());
    table.insert_column(2, Column::figure("share", "Share", Unit::Fraction), |row| {
        units::share(bytes_of(row), whole).into()
    });
    table.sort_heaviest_first(1);
    table.notes.push(format!(
        "These events take {}. The rest of a file is mostly the stacks and names that they share.",
        units::integer(whole, Unit::Bytes)
    ));
    Ok(table.linked(link))
}

fn name_in(row: &[Cell]) -> Arc<str> {
    row[0].clone().into_text().unwrap_or_default()
}

fn link(row: &[Cell]) -> Link {
    EventSet { source: Source::Events(name_in(row).to_string()), filters: Vec::new() }.into()
}

/// Whole events of one chunk and type, without their stacks. If any is damaged, all are `None`.
pub(crate) fn records(
    query: Query,
    chunk: usize,
    events: &[(&str, usize)],
) -> Result<Vec<Option<Record>>> {
    let mut records = Vec::new();
    query.recording.read_events(chunk, events, 0, |record| {
        records.push(Some(record));
        query.task.check()
    })?;
    Ok(if records.len() == events.len() { records } else { vec![None; events.len()] })
}

/// The types whose full name, or its last part, matches any of the globs.
pub fn matching_types(recording: &Recording, globs: &[String]) -> Result<Vec<Arc<EventType>>> {
    let mut types = Vec::new();
    for glob in globs {
        let matcher = GlobBuilder::new(glob).backslash_escape(true).build();
        let matcher = matcher.map_err(|error| Error::Usage(format!("{error}.")))?.compile_matcher();
        let matches = |ty: &&Arc<EventType>| {
            [&ty.name, simple_name(&ty.name)].iter().any(|name| matcher.is_match(name))
        };
        match recording.event_types().filter(matches).collect_vec().as_slice() {
            [] => types.push(recording.find_event_type(glob)?),
            matching => types.extend(matching),
        }
    }
    Ok(types.into_iter().unique_by(|ty| &ty.name).cloned().collect())
}

pub struct RecordOptions {
    pub limit: usize,
    pub stack_depth: usize,
    pub reveals_secrets: bool,
}

/// Calls `visit` with the selected events, chunk by chunk and in order of their start within each.
/// Returns whether the limit left any out.
pub fn list<E: From<Error>>(
    query: Query,
    types: &[Arc<EventType>],
    listing: &RecordOptions,
    mut visit: impl FnMut(Record) -> Result<(), E>,
) -> Result<bool, E> {
    let query = Query { reveals_secrets: listing.reveals_secrets, ..query };
    let scans: Vec<_> =
        types.iter().map(|ty| query.scan(&Input::new(&ty.name), &[START])).try_collect()?;
    let blocks =
        scans.iter().flat_map(|scan| scan.blocks()).sorted_by_key(|rows| rows.block.segment);
    let mut left = listing.limit;
    for (chunk, blocks) in &blocks.chunk_by(|rows| rows.block.segment) {
        let mut events = Vec::new();
        for rows in blocks {
            let (name, starts) = (&*rows.event_type().name, rows.column(START));
            let counted = rows.counted().into_iter().positions(|is_counted| is_counted);
            events
                .extend(counted.map(|row| (starts.get(row), (name, rows.block.rows.start + row))));
        }
        events.sort_by_key(|&(start, _)| start);
        let shown = events.iter().take(left).map(|&(_, event)| event).collect_vec();
        query.recording.read_events(chunk, &shown, listing.stack_depth, |mut event| {
            if !listing.reveals_secrets {
                secrets::mask(&mut event);
            }
            visit(event)
        })?;
        if events.len() > left {
            return Ok(true);
        }
        left -= shown.len();
    }
    Ok(false)
}
