//! Finds the events behind a recipe's row.

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::builder::Recipe;
use crate::analysis::table::explain::filter_for;
use crate::model::{Source, Unit};
use crate::query::{
    By, Cell, Column, Condition, EventSet, FieldRef, Filter, FramePattern, Link, Query, WaitClass,
    jvm_name, unit_of,
};
use crate::store::{EventType, START};

pub(crate) fn source_of(ty: &EventType) -> Source {
    // Some JDKs give every type a duration, but only those that have a stack or thread use it.
    let lasts = ty.has_duration() && (ty.has_stack() || ty.thread_field().is_some());
    let name = ty.name.to_string();
    if lasts { Source::Timed(name) } else { Source::Events(name) }
}

pub(crate) fn link_to_event(ty: &EventType, start: &Cell) -> Link {
    let start = Condition::holding(FieldRef::field(&ty.name, START), start, Unit::Instant);
    let event_set = |start| EventSet { source: source_of(ty), filters: vec![Filter::Field(start)] };
    Link::from(start.map(event_set))
}

/// A row has no link to events if no filter can pick them, as when a key is missing.
pub(super) fn of_group(
    recipe: &Recipe,
    query: Query,
    types: &[Arc<EventType>],
    keys: &[(Column, By)],
    row: &[Cell],
) -> Link {
    let is_in_row = |ty: &&Arc<EventType>| {
        izip!(keys, row).all(|((_, by), cell)| match by {
            By::Type(describe) => describe(ty) == *cell,
            _ => true,
        })
    };
    let types = types.iter().filter(|ty| ty.count > 0).filter(is_in_row).collect_vec();
    let event_set = || {
        let source = match (&recipe.source, &types[..]) {
            (Some(source), _) => source.clone(),
            (None, [ty]) if !recipe.is_context => source_of(ty),
            _ => return None,
        };
        let conditions = types.iter().cartesian_product(&recipe.conditions);
        let conditions = conditions.map(|(ty, (field, value))| {
            Filter::Field(Condition::equals(FieldRef::field(&ty.name, field), value))
        });
        let not_idle = Filter::Waits(WaitClass::NotIdle);
        let is_judged = recipe.skips_idle && types.iter().any(|ty| not_idle.applies_to(ty));
        let mut filters = conditions.chain(is_judged.then_some(not_idle)).collect_vec();
        for ((_, by), cell) in izip!(keys, row) {
            filters.extend(filters_for(query, &types, by, cell)?);
        }
        Some(EventSet { source, filters })
    };
    Link::from(event_set())
}

fn filters_for(
    query: Query,
    types: &[&Arc<EventType>],
    by: &By,
    cell: &Cell,
) -> Option<Vec<Filter>> {
    let filter = match by {
        By::Type(_) => return Some(Vec::new()),
        By::Jvm | By::Local(_) | By::Port if query.is_matched && cell.as_integer().is_none() => {
            return Some(Vec::new());
        }
        By::Jvm => {
            let jvm = query.jvms().find(|&jvm| *cell == jvm_name(query.recording, jvm).into());
            Filter::jvm(query.recording.jvm(jvm?))
        }
        By::Site if *cell == Cell::Null => {
            Filter::Frame { pattern: FramePattern::NoStack, is_excluded: false }
        }
        By::Site | By::Thread => filter_for(query, cell)?,
        By::Dimension(dimension) => {
            Filter::Field(Condition::holding(FieldRef::Dimension(*dimension), cell, Unit::Plain)?)
        }
        By::Pool | By::Stack(_) => return None,
        By::Field(_) | By::Local(_) | By::Port => {
            let in_type = |ty: &&Arc<EventType>| {
                let field = by.field_in(ty)?;
                let subject = FieldRef::field(&ty.name, &field.name);
                Condition::holding(subject, cell, unit_of(field).unwrap_or_default())
            };
            return types.iter().map(|ty| in_type(ty).map(Filter::Field)).collect();
        }
    };
    Some(vec![filter])
}
