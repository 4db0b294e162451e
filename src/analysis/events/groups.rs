//! Groups the events of any type by their fields.

use itertools::Itertools;

use super::types::{fields, key_among};
use crate::analysis::table::EventGrouping;
use crate::analysis::table::recipe::{Recipe, key_suffix};
use crate::analysis::timeline::series::{number_field, unknown_field};
use crate::input::FieldKind;
use crate::query::{Aggregate, By, Cell, Query, Table, unit_of};
use crate::store::DURATION;
use crate::{Error, Result};

const MOST_FIELDS: usize = 4;
const MOST_GROUPS: usize = 200_000;

pub fn groups(query: Query, breakdown: &EventGrouping) -> Result<Table> {
    let types = breakdown.types.iter().map(|name| query.recording.event_type(name)).collect_vec();
    let Some(first) = types.first() else {
        let notes = vec!["Choose an event type, as in: view TYPE --group-by FIELD".to_owned()];
        return Ok(Table { notes, ..Table::default() });
    };
    if breakdown.by.len() > MOST_FIELDS {
        return Err(Error::TooLarge(format!("Group by at most {MOST_FIELDS} fields.")));
    }
    // A baseline may lack a type, and then its side is just empty.
    let is_checked = !query.is_matched || types.iter().any(|ty| ty.count > 0);
    let measure = match breakdown.measure.as_deref() {
        Some(name) if is_checked => types
            .iter()
            .map(|ty| number_field(ty, name))
            .find_or_first(Result::is_ok)
            .transpose()?,
        _ => types.iter().find_map(|ty| ty.field(DURATION)),
    };
    let figures = measure.into_iter().flat_map(|field| {
        let (name, suffix) = (&*field.name, key_suffix(unit_of(field).unwrap_or_default()));
        let total = if name == DURATION { Aggregate::Time } else { Aggregate::Sum(name) };
        let figures = [
            ("total", "Total", total),
            ("mean", "Mean", Aggregate::Mean(name)),
            ("min", "Least", Aggregate::Min(name)),
            ("p50", "Median", Aggregate::Percentile(name, 50)),
            ("p90", "p90", Aggregate::Percentile(name, 90)),
            ("p99", "p99", Aggregate::Percentile(name, 99)),
            ("max", "Most", Aggregate::Max(name)),
        ];
        figures.map(|(key, title, aggregate)| (format!("{key}{suffix}"), title, aggregate))
    });
    let figures = figures.collect_vec();

    let names = breakdown.types.iter().map(String::as_str).collect_vec();
    let mut recipe =
        Recipe::of(&names).uncorrected().at_most(MOST_GROUPS).with_count().with_share();
    let mut taken = figures.iter().map(|(key, ..)| &**key).chain(["count", "share"]).collect_vec();
    if types.len() > 1 {
        recipe = recipe.by("type", "Event type", By::TYPE_NAME);
        taken.push("type");
    }
    let known = fields(query.recording, &breakdown.types);
    for name in breakdown.by.iter().unique() {
        let field = known.iter().find(|field| field.name == *name);
        if field.is_none() && is_checked {
            return Err(unknown_field(first, name));
        }
        let is_own_thread = types.iter().all(|ty| ty.thread_field() == Some(name));
        let (title, by) = match field {
            Some(field) if field.kind == FieldKind::Stack => ("Site", By::Site),
            Some(field) if is_own_thread => (&*field.label, By::Thread),
            _ => (field.map_or(&**name, |field| &field.label), By::Field(name.clone())),
        };
        recipe = recipe.by(&key_among(name, &taken), title, by);
    }
    for (key, title, aggregate) in &figures {
        recipe = recipe.with(key, title, *aggregate);
    }
    let mut sheet = recipe.run(query)?;
    clear_empty_totals(&mut sheet, &figures);
    let of_what = measure.filter(|_| sheet.absence.is_none());
    sheet.notes.splice(..0, of_what.map(|it| format!("The figures are of '{}'.", it.label)));
    Ok(sheet)
}

/// A group in which no event has a value has no total, rather than one of zero.
fn clear_empty_totals(table: &mut Table, figures: &[(String, &str, Aggregate)]) {
    if let [(total, _, Aggregate::Sum(_)), (mean, ..), ..] = figures
        && let Some((total, mean)) = table.column(total).zip(table.column(mean))
    {
        let empty = table.rows.iter_mut().filter(|row| row[mean] == Cell::Null);
        empty.for_each(|row| row[total] = Cell::Null);
    }
}
