//! The settings that a recording was made with.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::Result;
use crate::query::{Cell, Input, Query, Rows};
use crate::store::{Footprint, Kind};

/// The values of each setting, by event type and name. A setting can change during a recording.
#[derive(Default)]
pub struct Settings(BTreeMap<TypeAndSetting, Vec<Arc<str>>>);

type TypeAndSetting = (Arc<str>, Arc<str>);

impl Footprint for Settings {
    fn bytes(&self) -> usize {
        self.0.len() * 100
    }
}

impl Settings {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || {
            let mut settings = Self::default();
            let all = all(query)?.into_iter().map(|it| ((it.event_type, it.name), it.value));
            for (key, value) in all.unique_with_hasher(foldhash::fast::RandomState::default()) {
                settings.0.entry(key).or_default().push(value);
            }
            Ok(settings)
        })
    }

    pub fn values(&self, event_type: &str, name: &str) -> &[Arc<str>] {
        self.0.get(&(event_type.into(), name.into())).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TypeAndSetting, &Vec<Arc<str>>)> {
        self.0.iter()
    }

    pub fn has(&self, event_type: &str, name: &str, value: &str) -> bool {
        self.values(event_type, name).iter().any(|known| &**known == value)
    }
}

pub(super) struct Setting {
    pub chunk: usize,
    pub event_type: Arc<str>,
    pub name: Arc<str>,
    pub value: Arc<str>,
}

/// In file order.
pub(super) fn all(query: Query) -> Result<Vec<Setting>> {
    let scan =
        query.unfiltered().scan(&Input::new("jdk.ActiveSetting"), &["id", "name", "value"])?;
    let settings = scan.collect(|rows, row| {
        let (chunk, id) = (rows.block.chunk, rows.column("id").get(row));
        let event_type = query.recording.name_of_type_id(chunk, id)?.clone();
        let (name, value) = (text(query, rows, "name", row)?, text(query, rows, "value", row)?);
        Some(Setting { chunk, event_type, name, value })
    });
    Ok(settings.into_iter().flatten().collect())
}

/// The value of a text field, or `None` if it is null or is not text.
pub(super) fn text(query: Query, rows: &Rows, field: &str, row: usize) -> Option<Arc<str>> {
    let kind = rows.event_type().field(field)?.kind;
    let cell = Cell::from_column(rows.column(field).get(row), kind, &query.recording.symbols);
    cell.into_text().filter(|_| kind == Kind::Text)
}

/// The distinct values of a text field among the selected events of a type, in file order.
pub(super) fn texts(query: Query, event_type: &str, field: &str) -> Result<Vec<Arc<str>>> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    Ok(scan
        .collect(|rows, row| text(query, rows, field, row))
        .into_iter()
        .flatten()
        .unique()
        .collect())
}

/// A setting's value, spelled so that equal ones are equal.
pub(super) fn spelled(value: &str) -> String {
    use crate::query::units;
    units::parse_duration(value).map_or(value.to_owned(), units::duration)
}
