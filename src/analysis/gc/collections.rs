//! The collections, each with the heap before and after it.

use itertools::Itertools;

use crate::Result;
use crate::jvm::advice::Jdk;
use crate::jvm::settings::text;
use crate::model::{Source, TimeRange, Unit, event, field};
use crate::query::{
    Cell, Column, Condition, Dimension, EventSet, FieldRef, Filter, Input, Query, Table,
};
use crate::store::{DURATION, JvmId, START};

/// The heap in use before or after a collection.
pub(crate) struct HeapReading {
    pub(crate) collection: (JvmId, i64),
    pub(crate) is_after: bool,
    pub(crate) time: i64,
    pub(crate) used: i64,
}

pub(crate) fn heap_readings(query: Query) -> Result<Vec<HeapReading>> {
    let scan = query.scan(
        &Input::new(event::GC_HEAP_SUMMARY),
        &[START, field::gcId, field::when, field::heapUsed],
    )?;
    Ok(scan.collect(|rows, row| HeapReading {
        collection: (rows.block.jvm, rows.column(field::gcId).get(row)),
        is_after: text(query, rows, field::when, row).is_some_and(|when| &*when == "After GC"),
        time: rows.column(START).get(row),
        used: rows.column(field::heapUsed).get(row),
    }))
}

/// The pauses or, where they were not recorded, each collection's sum of them.
pub fn pause_source(recording: &crate::store::Recording) -> Source {
    Source::Timed(
        if recording.count(event::GC_PHASE_PAUSE) > 0 {
            event::GC_PHASE_PAUSE
        } else {
            event::GARBAGE_COLLECTION
        }
        .to_owned(),
    )
}

/// Makes a row for each collection, in order of time.
pub(super) fn collections(query: Query) -> Result<Table> {
    let heap = heap_readings(query.unfiltered())?;
    let heap = heap.iter().into_group_map_by(|it| (it.collection, it.is_after));
    let scan = query.scan(
        &Input::new(event::GARBAGE_COLLECTION),
        &[
            START,
            DURATION,
            field::gcId,
            field::name,
            field::cause,
            field::sumOfPauses,
            field::longestPause,
        ],
    )?;
    let pauses = pause_source(query.recording);
    let rows = scan.collect(|rows, row| {
        let (jvm, id) = (rows.block.jvm, rows.column(field::gcId).get(row));
        let number = |field| Cell::from(rows.column(field).get(row));
        let [name, cause] = [field::name, field::cause]
            .map(|field| text(query, rows, field, row).map(Cell::Text).into());
        let span = TimeRange::of(rows.column(START).get(row), rows.column(DURATION).get(row));
        // Shenandoah gives an old cycle the id of the young one before it.
        let [before, after] = [(false, span.start), (true, span.end)].map(|(is_after, time)| {
            let readings = heap.get(&((jvm, id), is_after)).into_iter().flatten();
            readings.min_by_key(|it| it.time.abs_diff(time)).map(|it| it.used).into()
        });
        let cells = vec![
            id.into(),
            number(START),
            name,
            cause,
            number(field::sumOfPauses),
            number(field::longestPause),
            number(DURATION),
            before,
            after,
        ];
        let jvm = (query.recording.jvms.len() > 1).then(|| Filter::jvm(query.recording.jvm(jvm)));
        let filters =
            [Filter::Field(Condition::equals(FieldRef::Dimension(Dimension::Collection), id))]
                .into_iter()
                .chain(jvm);
        (cells, EventSet { source: pauses.clone(), filters: filters.collect() }.into())
    });
    let (rows, links) = rows.into_iter().sorted_by_key(|(cells, _)| cells[1].clone()).unzip();
    let time = |key, title| Column::figure(key, title, Unit::Nanoseconds);
    let columns = vec![
        Column::key("id", "GC"),
        Column { unit: Unit::Instant, ..Column::key("start", "Start") },
        Column::figure("collector", "Collector", Unit::Plain),
        Column::figure("cause", "Cause", Unit::Plain),
        time("pause_ns", "Paused").with_bar(),
        time("longest_pause_ns", "Longest"),
        time("duration_ns", "Duration"),
        Column::figure("heap_before_bytes", "Heap before", Unit::Bytes),
        Column::figure("heap_after_bytes", "Heap after", Unit::Bytes),
    ];
    let mut notes = vec![
        "Paused is the time that the program stood still. Duration includes concurrent work."
            .to_owned(),
    ];
    for (event_type, what) in [
        (event::GC_PHASE_PAUSE, "pauses are drawn at the start of their collection"),
        (event::GC_HEAP_SUMMARY, "heap sizes are missing"),
    ] {
        if query.recording.count(event_type) == 0 {
            let remedy = Jdk::of(query)?.remedy_for(&[event_type]);
            notes.push(format!("Without {event_type} events, {what}. {remedy}"));
        }
    }
    explained(query, Table { notes, links, ..Table::new(columns, rows) }, event::GARBAGE_COLLECTION)
}

/// Says why a table of events of this type is empty, if it is.
pub(super) fn explained(query: Query, sheet: Table, event_type: &str) -> Result<Table> {
    Ok(sheet.explained(query, &[event_type])?.of_source(&Source::Timed(event_type.to_owned())))
}
