//! What collections consist of, and how the collector is set up.

use itertools::Itertools;

use super::collections::explained;
use crate::Result;
use crate::input::FieldKind;
use crate::model::{Unit, event, field};
use crate::query::{Aggregate, By, Cell, Clock, Column, Grouping, Input, Query, Table, TimeMode};
use crate::store::{DURATION, START};

pub const PAUSE_PHASES: &[&str] = &[
    event::GC_PHASE_PAUSE,
    event::GC_PHASE_PAUSE_LEVEL1,
    event::GC_PHASE_PAUSE_LEVEL2,
    event::GC_PHASE_PAUSE_LEVEL3,
    event::GC_PHASE_PAUSE_LEVEL4,
];
pub const CONCURRENT_PHASES: &[&str] = &[
    event::GC_PHASE_CONCURRENT,
    event::GC_PHASE_CONCURRENT_LEVEL1,
    event::GC_PHASE_CONCURRENT_LEVEL2,
];
const SETTINGS: [&str; 5] = [
    event::GC_CONFIGURATION,
    event::GC_HEAP_CONFIGURATION,
    event::YOUNG_GENERATION_CONFIGURATION,
    event::GC_SURVIVOR_CONFIGURATION,
    event::GCTLAB_CONFIGURATION,
];

pub fn phases(query: Query, event_types: &[&str]) -> Result<Table> {
    let level = By::Type(|ty| {
        ty.name.chars().last().and_then(|last| last.to_digit(10)).map_or(0, i64::from).into()
    });
    let mut table = Grouping::of(event_types.iter().copied().map(Input::new))
        .by("phase", "Phase", By::Field(field::name.to_owned()))
        .by("level", "Level", level)
        .with("total_ns", "Total", Aggregate::Time)
        .with("count", "Count", Aggregate::Count)
        .with("p50_ns", "Median", Aggregate::Percentile(DURATION, 50))
        .with("max_ns", "Longest", Aggregate::Max(DURATION))
        .run(query)?;
    table
        .notes
        .push("Each level lies within the one before it, so levels do not add up.".to_owned());
    explained(query, table, event_types[0])
}

pub fn references(query: Query) -> Result<Table> {
    const TYPE: &str = event::GC_REFERENCE_STATISTICS;
    let grouping =
        Grouping::of([Input::new(TYPE)]).by("type", "Type", By::Field(field::TYPE.to_owned()));
    explained(
        query,
        grouping.with("count", "Count", Aggregate::Sum(field::count)).run(query)?,
        TYPE,
    )
}

pub fn tenuring(query: Query) -> Result<Table> {
    const TYPE: &str = event::TENURING_DISTRIBUTION;
    let mut table = Grouping::of([Input::new(TYPE)])
        .by("age", "Age", By::Field(field::age.to_owned()))
        .with("p50_bytes", "Median", Aggregate::Percentile(field::size, 50))
        .with("max_bytes", "Most", Aggregate::Max(field::size))
        .run(query)?;
    table.rows.sort();
    table.notes.push("Bytes that had survived that many young collections.".to_owned());
    explained(query, table, TYPE)
}

pub fn configuration(query: Query) -> Result<Table> {
    let jvms = query.selection.jvms_only();
    let (query, clock, mut rows) =
        (query.with(&jvms), Clock::new(query.recording, TimeMode::Elapsed), Vec::new());
    for name in SETTINGS {
        let ty = query.recording.event_type(name);
        let fields = ty.fields.iter().filter(|field| field.name != START).collect_vec();
        let scan = query
            .scan(&Input::new(name), &fields.iter().map(|field| &*field.name).collect_vec())?;
        for field in fields {
            let unit = if let FieldKind::Integer(unit) = field.kind { unit } else { Unit::Plain };
            let values = scan.collect(|rows, row| {
                Cell::from_column(
                    rows.column(&field.name).get(row),
                    field.kind,
                    &query.recording.symbols,
                )
            });
            let text = values
                .iter()
                .unique()
                .filter(|&cell| *cell != Cell::Null)
                .map(|cell| cell.display(unit, &clock))
                .join(", ");
            rows.extend((!text.is_empty()).then(|| vec![field.label.as_str().into(), text.into()]));
        }
    }
    let columns =
        vec![Column::key("setting", "Setting"), Column::figure("value", "Value", Unit::Plain)];
    explained(query, Table::new(columns, rows), SETTINGS[0])
}
