//! Garbage collection. Events join on the collection's id, within one JVM.

mod chart;
mod parts;
mod pauses;

use itertools::Itertools;

pub use self::chart::{Chart, chart};
pub(super) use self::parts::{
    CONCURRENT_PHASES, PAUSE_PHASES, configuration, phases, references, tenuring,
};
pub(super) use self::pauses::{pause_summary, pauses};
use super::notes::advice::Jdk;
use super::settings::text;
use super::{Sheet, Source, Topic};
use crate::Result;
use crate::query::{
    Cell, Condition, Dimension, Filter, Heading, Input, Query, Subject, Table, TimeRange,
};
use crate::store::{DURATION, JvmId, START, Unit};

pub(super) const COLLECTION: &str = "jdk.GarbageCollection";
pub const PAUSE: &str = "jdk.GCPhasePause";
pub(super) const STALL: &str = "jdk.ZAllocationStall";
const HEAP_SUMMARY: &str = "jdk.GCHeapSummary";

/// The heap in use before or after a collection.
struct HeapReading {
    collection: (JvmId, i64),
    is_after: bool,
    time: i64,
    used: i64,
}

fn heap_readings(query: Query) -> Result<Vec<HeapReading>> {
    let scan = query.scan(&Input::new(HEAP_SUMMARY), &[START, "gcId", "when", "heapUsed"])?;
    Ok(scan.collect(|rows, row| HeapReading {
        collection: (rows.block.jvm, rows.column("gcId").get(row)),
        is_after: text(query, rows, "when", row).is_some_and(|when| &*when == "After GC"),
        time: rows.column(START).get(row),
        used: rows.column("heapUsed").get(row),
    }))
}

/// The pauses or, where they were not recorded, each collection's sum of them.
pub fn pause_source(recording: &crate::store::Recording) -> Source {
    Source::Timed(if recording.count(PAUSE) > 0 { PAUSE } else { COLLECTION }.to_owned())
}

/// A row for each, in order of time.
pub(super) fn collections(query: Query) -> Result<Sheet> {
    let heap = heap_readings(query.unfiltered())?;
    let heap = heap.iter().into_group_map_by(|it| (it.collection, it.is_after));
    let scan = query.scan(
        &Input::new(COLLECTION),
        &[START, DURATION, "gcId", "name", "cause", "sumOfPauses", "longestPause"],
    )?;
    let pauses = pause_source(query.recording);
    let rows = scan.collect(|rows, row| {
        let (jvm, id) = (rows.block.jvm, rows.column("gcId").get(row));
        let number = |field| Cell::from(rows.column(field).get(row));
        let [name, cause] =
            ["name", "cause"].map(|field| text(query, rows, field, row).map(Cell::Text).into());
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
            number("sumOfPauses"),
            number("longestPause"),
            number(DURATION),
            before,
            after,
        ];
        let jvm = (query.recording.jvms.len() > 1).then(|| Filter::jvm(query.recording.jvm(jvm)));
        let filters =
            [Filter::Field(Condition::equals(Subject::Dimension(Dimension::Collection), id))]
                .into_iter()
                .chain(jvm);
        (cells, Topic { source: pauses.clone(), filters: filters.collect() }.into())
    });
    let (rows, links) = rows.into_iter().sorted_by_key(|(cells, _)| cells[1].clone()).unzip();
    let time = |key, title| Heading::figure(key, title, Unit::Nanoseconds);
    let headings = vec![
        Heading::key("id", "GC"),
        Heading { unit: Unit::Instant, ..Heading::key("start", "Start") },
        Heading::figure("collector", "Collector", Unit::Plain),
        Heading::figure("cause", "Cause", Unit::Plain),
        time("pause_ns", "Paused").with_bar(),
        time("longest_pause_ns", "Longest"),
        time("duration_ns", "Duration"),
        Heading::figure("heap_before_bytes", "Heap before", Unit::Bytes),
        Heading::figure("heap_after_bytes", "Heap after", Unit::Bytes),
    ];
    let mut notes = vec![
        "Paused is the time that the program stood still. Duration includes concurrent work."
            .to_owned(),
    ];
    for (event_type, what) in [
        (PAUSE, "pauses are drawn at the start of their collection"),
        (HEAP_SUMMARY, "heap sizes are missing"),
    ] {
        if query.recording.count(event_type) == 0 {
            let remedy = Jdk::of(query)?.remedy_for(&[event_type]);
            notes.push(format!("Without {event_type} events, {what}. {remedy}"));
        }
    }
    explained(query, Sheet::new(Table { headings, rows, notes }, links), COLLECTION)
}

/// Says why a sheet of events of this type is empty, if it is.
fn explained(query: Query, sheet: Sheet, event_type: &str) -> Result<Sheet> {
    Ok(sheet.explained(query, &[event_type])?.of_source(&Source::Timed(event_type.to_owned())))
}
