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
            let scan = query
                .unfiltered()
                .scan(&Input::new("jdk.ActiveSetting"), &["id", "name", "value"])?;
            let rows = scan.collect(|rows, row| {
                let id = rows.column("id").get(row);
                let event_type = query.recording.name_of_type_id(rows.block.chunk, id)?.clone();
                Some((
                    (event_type, text(query, rows, "name", row)?),
                    text(query, rows, "value", row)?,
                ))
            });
            let mut settings = Self::default();
            for (key, value) in rows.into_iter().flatten().unique() {
                settings.0.entry(key).or_default().push(value);
            }
            Ok(settings)
        })
    }

    pub fn values(&self, event_type: &str, name: &str) -> &[Arc<str>] {
        self.0.get(&(event_type.into(), name.into())).map_or(&[], Vec::as_slice)
    }

    /// What one CPU sample stands for, in nanoseconds.
    pub fn sampling_period(&self) -> i64 {
        let values = |name| self.values("jdk.ExecutionSample", name).iter();
        let of_jvm = values("period").filter_map(|text| crate::query::units::parse_duration(text));
        // async-profiler gives bare nanoseconds, with zero for its default.
        let of_profiler = values("interval")
            .filter_map(|text| text.parse().ok())
            .map(|ns| if ns == 0 { 10_000_000 } else { ns });
        of_jvm
            .chain(of_profiler)
            .filter(|ns| (1..=3_600_000_000_000).contains(ns))
            .min()
            .unwrap_or(20_000_000)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TypeAndSetting, &Vec<Arc<str>>)> {
        self.0.iter()
    }

    pub fn has(&self, event_type: &str, name: &str, value: &str) -> bool {
        self.values(event_type, name).iter().any(|known| &**known == value)
    }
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
