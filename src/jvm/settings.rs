//! The settings that a recording was made with.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::fast::RandomState;
use itertools::{Itertools, izip};

use crate::Result;
use crate::input::FieldKind;
use crate::model::{event, field, units};
use crate::query::{Input, Query, Rows};
use crate::store::{Footprint, TextId};

/// The values of each setting, by event type and name. A setting can change during a recording.
#[derive(Default)]
pub struct Settings {
    values: BTreeMap<TypeAndSetting, Vec<Arc<str>>>,
    removed_types: Vec<&'static str>,
}

type TypeAndSetting = (Arc<str>, Arc<str>);

impl Footprint for Settings {
    fn bytes(&self) -> usize {
        self.values.len() * 100
    }
}

impl Settings {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || {
            let mut settings = Self::default();
            // Every chunk repeats them. Equal texts mostly have one address, which is quick to compare.
            let addresses =
                |it: &&Setting| [it.event_type, it.name, it.value].map(|it| it.as_ptr().addr());
            for it in all(query)?
                .iter()
                .unique_by_with_hasher(addresses, RandomState::default())
                .unique_by(|it| (it.event_type, it.name, it.value))
            {
                settings
                    .values
                    .entry((it.event_type.clone(), it.name.clone()))
                    .or_default()
                    .push(it.value.clone());
            }
            settings.removed_types = removed_types(query, &settings)?;
            Ok(settings)
        })
    }

    /// Whether the recording would hold its events, if there were any.
    pub fn is_on(&self, event_type: &str) -> bool {
        self.has(event_type, "enabled", "true") && !self.was_removed(event_type)
    }

    /// Whether its events were written, and a tool such as `jfr scrub` has taken them out.
    pub fn was_removed(&self, event_type: &str) -> bool {
        self.removed_types.contains(&event_type)
    }

    pub fn values(&self, event_type: &str, name: &str) -> &[Arc<str>] {
        self.values.get(&(event_type.into(), name.into())).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TypeAndSetting, &Vec<Arc<str>>)> {
        self.values.iter()
    }

    pub fn has(&self, event_type: &str, name: &str, value: &str) -> bool {
        self.values(event_type, name).iter().any(|known| &**known == value)
    }
}

/// Having no collections is good news, unless other events show that some are missing.
fn removed_types(query: Query, settings: &Settings) -> Result<Vec<&'static str>> {
    const OF_EVERY_COLLECTION: [&str; 3] =
        [event::GARBAGE_COLLECTION, event::GC_PHASE_PAUSE, event::GC_HEAP_SUMMARY];
    let recording = query.recording;
    let has_threshold = |name: &str| {
        let thresholds = settings.values(name, "threshold").iter();
        thresholds.filter_map(|it| units::parse_duration(it)).any(|time| time > 0)
    };
    let is_missing = |name: &&str| {
        settings.has(name, "enabled", "true") && recording.count(name) == 0 && !has_threshold(name)
    };
    // One may have been under way as the recording began or ended.
    let has_collected = recording.event_types().any(|ty| {
        ty.count > 2
            && ty.name.contains("GC")
            && ty.field(field::gcId).is_some()
            && ty.field(field::when).is_some()
    }) || [event::GARBAGE_COLLECTION, event::YOUNG_GARBAGE_COLLECTION]
        .iter()
        .any(|it| recording.count(it) > 2);
    // HotSpot writes these two for every chunk.
    let lacks_category =
        [event::GC_CONFIGURATION, event::GC_HEAP_CONFIGURATION].iter().all(is_missing);
    let suspects = OF_EVERY_COLLECTION.into_iter().filter(|_| has_collected || lacks_category);
    let stalls = Some(event::Z_ALLOCATION_STALL).filter(is_missing);
    let has_stalled = stalls.is_some()
        && texts(query.unfiltered(), event::GARBAGE_COLLECTION, field::cause)?
            .iter()
            .any(|it| &**it == "Allocation Stall");
    Ok(suspects
        .filter(is_missing)
        .chain(stalls.filter(|_| lacks_category || has_stalled))
        .collect())
}

pub(crate) struct Setting<'a> {
    pub segment: usize,
    pub event_type: &'a Arc<str>,
    pub name: &'a Arc<str>,
    pub value: &'a Arc<str>,
}

/// In file order.
pub(super) fn all(query: Query<'_>) -> Result<Vec<Setting<'_>>> {
    let scan = query
        .unfiltered()
        .scan(&Input::new(event::ACTIVE_SETTING), &[field::id, field::name, field::value])?;
    let (ty, mut settings) = (query.recording.event_type(event::ACTIVE_SETTING), Vec::new());
    let text = |cell| Some(query.recording.symbols.text(TextId::from_cell(cell)?));
    for rows in scan
        .blocks()
        .filter(|_| ty.has(field::name, FieldKind::Text) && ty.has(field::value, FieldKind::Text))
    {
        let (segment, [ids, names, values]) = (
            rows.block.segment,
            [field::id, field::name, field::value].map(|it| rows.column(it).values()),
        );
        settings.extend(izip!(ids, names, values).filter_map(|(id, name, value)| {
            let event_type = query.recording.name_of_type_id(segment, id)?;
            Some(Setting { segment, event_type, name: text(name)?, value: text(value)? })
        }));
    }
    Ok(settings)
}

/// The value of a text field, or `None` if it is null or is not text.
pub(crate) fn text(query: Query, rows: &Rows, field: &str, row: usize) -> Option<Arc<str>> {
    let id = rows
        .event_type()
        .has(field, FieldKind::Text)
        .then(|| TextId::from_cell(rows.column(field).get(row)));
    Some(query.recording.symbols.text(id??).clone())
}

/// The distinct values of a text field among the selected events of a type, in file order.
pub(crate) fn texts(query: Query, event_type: &str, field: &str) -> Result<Vec<Arc<str>>> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    Ok(scan
        .collect(|rows, row| text(query, rows, field, row))
        .into_iter()
        .flatten()
        .unique()
        .collect())
}

/// A setting's value, spelled so that equal ones are equal.
pub(crate) fn spelled(value: &str) -> String {
    units::parse_duration(value).map_or(value.to_owned(), units::duration)
}
