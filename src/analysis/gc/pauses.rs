//! The times at which the collector stopped the program.

use foldhash::HashSet;
use itertools::Itertools;

use super::collections::explained;
use crate::Result;
use crate::model::event::GC_PHASE_PAUSE;
use crate::model::{IntervalSet, TimeRange, Unit, event, field, units};
use crate::query::{Aggregate, Cell, Column, Grouping, Input, Query, Sum, Table, nearest_rank};
use crate::store::{DURATION, JvmId, START};

const WINDOW_NS: i64 = 1_000_000_000;

pub struct Pause {
    pub jvm: JvmId,
    pub span: TimeRange,
    /// Whether the pause starts within the selection.
    is_counted: bool,
    /// The length of the part that is selected.
    time: i64,
    /// This is shorter than the span if that stands for several pauses.
    longest: i64,
}

/// Where a collection's pauses were not recorded, their sum stands in, at its start. Its duration
/// never does, since that includes concurrent work.
pub fn pauses(query: Query) -> Result<Vec<Pause>> {
    let with_phases =
        query.unfiltered().scan(&Input::new(event::GC_PHASE_PAUSE), &[field::gcId])?;
    let with_phases: HashSet<_> = with_phases
        .collect(|rows, row| (rows.block.jvm, rows.column(field::gcId).get(row)))
        .into_iter()
        .collect();
    let mut pauses = Vec::new();
    for (event_type, length, longest) in [
        (event::GC_PHASE_PAUSE, DURATION, DURATION),
        (event::GARBAGE_COLLECTION, field::sumOfPauses, field::longestPause),
    ] {
        let fields = [START, DURATION, length, longest, field::gcId];
        for rows in query.scan(&Input::new(event_type), &fields)?.blocks() {
            let jvm = rows.block.jvm;
            for (row, (is_counted, clipped)) in
                rows.counted().into_iter().zip(rows.clipped()).enumerate()
            {
                let span = TimeRange::of(rows.column(START).get(row), rows.column(length).get(row));
                let time = clipped.min(span.intersection(query.selection.range).length());
                let stands = event_type == event::GC_PHASE_PAUSE
                    || (!span.is_empty()
                        && !with_phases.contains(&(jvm, rows.column(field::gcId).get(row))));
                pauses.extend((stands && (is_counted || time > 0)).then_some(Pause {
                    jvm,
                    span,
                    is_counted,
                    time,
                    longest: rows.column(longest).get(row).max(0),
                }));
            }
        }
    }
    Ok(pauses)
}

/// Sums up the pauses in one row.
pub fn pause_summary(query: Query) -> Result<Table> {
    let (pauses, range) = (pauses(query)?, query.selection.range);
    let lengths = pauses
        .iter()
        .filter(|pause| pause.is_counted)
        .map(|pause| pause.longest)
        .sorted()
        .collect_vec();
    let percentile =
        |percent| Cell::from(lengths.get(nearest_rank(lengths.len(), percent)).copied());
    let paused: Sum = pauses.iter().map(|pause| Sum::of(pause.time)).sum();
    let total = paused.total;
    let by_jvm =
        pauses.iter().map(|pause| (pause.jvm, pause.span.intersection(range))).into_group_map();
    let elapsed = query
        .recorded_times()
        .iter()
        .map(|times| times.covered(range))
        .fold(0, i64::saturating_add);
    // The worst window can be moved until it starts with a pause.
    let windows = by_jvm.into_values().map(IntervalSet::new).flat_map(|set| {
        set.ranges()
            .iter()
            .map(|pause| (set.covered(TimeRange::of(pause.start, WINDOW_NS)), -pause.start))
            .max()
    });
    let worst = windows.max();
    let stalls = Grouping::of([Input::new(event::Z_ALLOCATION_STALL)])
        .with("count", "", Aggregate::Count)
        .with("time", "", Aggregate::Time);
    let stalls =
        match crate::jvm::settings::Settings::of(query)?.was_removed(event::Z_ALLOCATION_STALL) {
            true => vec![Cell::Null; 2],
            false => stalls.run(query)?.rows.pop().unwrap_or(vec![Cell::Integer(0); 2]),
        };
    let squares = [
        ("total_ns", paused.squares_cell()),
        ("count", (lengths.len() as i64).into()),
        ("stalls", stalls[0].clone()),
    ];
    let parts = [
        ("count", "Pauses", Unit::Plain, Cell::from(lengths.len() as i64)),
        ("total_ns", "Paused", Unit::Nanoseconds, total.into()),
        ("share", "Of the time", Unit::Fraction, units::share(total, elapsed.max(total)).into()),
        ("p50_ns", "Median", Unit::Nanoseconds, percentile(50)),
        ("p99_ns", "p99", Unit::Nanoseconds, percentile(99)),
        ("max_ns", "Longest", Unit::Nanoseconds, percentile(100)),
        ("worst_second_ns", "Worst second", Unit::Nanoseconds, worst.map(|it| it.0).into()),
        ("worst_second_start", "Worst second from", Unit::Instant, worst.map(|it| -it.1).into()),
        ("stalls", "Stalls", Unit::Plain, stalls[0].clone()),
        ("stall_ns", "Stalled", Unit::Nanoseconds, stalls[1].clone()),
    ];
    let column = |key, title, unit| match key {
        "count" | "total_ns" | "stalls" | "stall_ns" => Column::amount(key, title, unit),
        _ => Column::figure(key, title, unit),
    };
    let (columns, row) = parts
        .into_iter()
        .map(|(key, title, unit, cell)| (column(key, title, unit), cell))
        .chain(squares.map(|(key, cell)| (Column::squares(key), cell)))
        .unzip();
    let mut notes = vec![
        "Concurrent work is not a pause. A stall is one thread waiting for ZGC to free memory."
            .to_owned(),
    ];
    notes.extend((query.recording.count(event::GC_PHASE_PAUSE) == 0).then(|| {
        format!("Without {GC_PHASE_PAUSE} events, the count and percentiles are of each collection's longest pause.")
    }));
    explained(
        query,
        Table { notes, ..Table::new(columns, Vec::from_iter((!pauses.is_empty()).then_some(row))) },
        if query.recording.count(event::GC_PHASE_PAUSE) > 0 {
            event::GC_PHASE_PAUSE
        } else {
            event::GARBAGE_COLLECTION
        },
    )
}
