//! The events themselves: how many there are of each type, and each with all its fields.

use std::sync::Arc;

use globset::GlobBuilder;
use itertools::Itertools;

use super::{Sheet, Source, Topic, secrets};
use crate::query::{Aggregate, By, Cell, Grouping, Input, Query};
use crate::store::{EventType, Record, Recording, START, simple_name};
use crate::{Error, Result};

pub fn by_count(query: Query) -> Result<Sheet> {
    let types = query.recording.event_types().filter(|ty| ty.count > 0).collect_vec();
    let mut table = Grouping::of(types.iter().map(|ty| Input::new(&ty.name)))
        .by("type", "Event type", By::Type(|ty| Cell::Text(ty.name.clone())))
        .with("count", "Count", Aggregate::Count)
        .run(query)?;
    for filter in &query.selection.filters {
        if !types.iter().all(|ty| filter.applies_to(ty)) {
            table
                .notes
                .push(format!("'{filter}' leaves alone the event types that it cannot apply to."));
        }
    }
    let source =
        |row: &[Cell]| Source::Events(row[0].clone().into_text().unwrap_or_default().to_string());
    Ok(Sheet::linked(table, |row| Topic { source: source(row), filters: Vec::new() }.into()))
}

/// The types whose full name, or its last part, matches any of the globs.
pub fn matching_types(recording: &Recording, globs: &[String]) -> Result<Vec<Arc<EventType>>> {
    let mut types = Vec::new();
    for glob in globs {
        let matcher = GlobBuilder::new(glob).backslash_escape(true).build();
        let matcher =
            matcher.map_err(|error| Error::Invalid(format!("{error}.")))?.compile_matcher();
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

pub struct Listing {
    pub limit: usize,
    pub stack_depth: usize,
    pub reveals_secrets: bool,
}

/// Calls `visit` with the selected events, chunk by chunk and in order of their start within each.
/// Returns whether the limit left any out.
pub fn list<E: From<Error>>(
    query: Query,
    types: &[Arc<EventType>],
    listing: &Listing,
    mut visit: impl FnMut(Record) -> Result<(), E>,
) -> Result<bool, E> {
    let scans: Vec<_> =
        types.iter().map(|ty| query.scan(&Input::new(&ty.name), &[START])).try_collect()?;
    let blocks = scans.iter().flat_map(|scan| scan.blocks()).sorted_by_key(|rows| rows.block.chunk);
    let mut left = listing.limit;
    for (chunk, blocks) in &blocks.chunk_by(|rows| rows.block.chunk) {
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
