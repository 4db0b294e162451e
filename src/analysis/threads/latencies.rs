//! Tables of waits, and of any other events that last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::{Itertools, izip};

use crate::Result;
use crate::analysis::table::explain::filter_for;
use crate::input::FieldKind;
use crate::jvm::notes;
use crate::model::{Activity, Source, TimeRange, Unit, event};
use crate::query::{
    Aggregate, By, Cell, Column, Condition, EventSet, FieldRef, Filter, FramePattern, Grouping,
    Input, Link, Query, Table,
};
use crate::store::{DURATION, STACK, START, StackId};

pub const BUSY: Source = Source::Waits { activity: None, is_idle: false };
pub const IDLE: Source = Source::Waits { activity: None, is_idle: true };
const SLOWEST_SHOWN: usize = 1000;

#[derive(Clone, Copy)]
pub enum WaitKey {
    Site,
    Thread,
}

impl WaitKey {
    pub(crate) fn add_to(self, grouping: Grouping) -> Grouping {
        match self {
            Self::Site => grouping.by("method", "Site", By::Site),
            Self::Thread => grouping.by("thread", "Thread", By::Thread),
        }
    }
}

pub(crate) fn grouping(query: Query, source: &Source) -> Grouping<'static> {
    Grouping::of(source.parts_in(query.recording).into_iter().map(|part| part.input))
}

/// The same, where [`Aggregate::Weight`] is the source's.
pub(crate) fn weighing(source: &Source) -> Grouping<'static> {
    Grouping::weighing(source.parts().iter().map(|part| (part.input.clone(), part.weighing())))
}

/// Adds the figures that every table of durations has, and runs it.
pub(crate) fn run(query: Query, source: &Source, grouping: Grouping) -> Result<Table> {
    let count = notes::count_title(query, &source.event_type_names())?;
    let mut table = grouping
        .with("total_ns", "Total", Aggregate::Time)
        .with("count", count, Aggregate::Count)
        .with("threads", "Threads", Aggregate::Threads)
        .with("p50_ns", "Median", Aggregate::Percentile(DURATION, 50))
        .with("p99_ns", "p99", Aggregate::Percentile(DURATION, 99))
        .with("max_ns", "Longest", Aggregate::Max(DURATION))
        .run(query)?;
    // Wall-clock samples say how long threads waited, but not how often.
    if source.parts_in(query.recording).len() > source.parts().len()
        && let Some(column) = table.column("count")
    {
        let counts = table.rows.iter_mut().map(|row| &mut row[column]);
        counts.filter(|count| **count == Cell::Integer(0)).for_each(|count| *count = Cell::Null);
    }
    let selection = query.selection;
    if selection.range != TimeRange::ALL
        || selection.filters.iter().any(|it| matches!(it, Filter::During(_)))
    {
        table
            .notes
            .push("Counts and percentiles are of those that start in the selection.".to_owned());
    }
    Ok(table)
}

pub(crate) fn split(query: Query, source: &Source, split: WaitKey) -> Result<Table> {
    let table = run(query, source, split.add_to(grouping(query, source)))?;
    let event_set = |row: &[Cell]| {
        let no_stack = Filter::Frame { pattern: FramePattern::NoStack, is_excluded: false };
        let filter =
            filter_for(query, &row[0]).or(matches!(split, WaitKey::Site).then_some(no_stack))?;
        Some(EventSet { source: source.clone(), filters: vec![filter] })
    };
    table.linked(event_set).noting(query, source)
}

pub(crate) fn by_type(query: Query) -> Result<Table> {
    let grouping = grouping(query, &Source::Latency).by("type", "Event type", By::TYPE_NAME);
    let source =
        |row: &[Cell]| Source::Timed(row[0].clone().into_text().unwrap_or_default().to_string());
    let link = |row: &[Cell]| EventSet { source: source(row), filters: Vec::new() };
    run(query, &Source::Latency, grouping)?.linked(link).noting(query, &Source::Latency)
}

pub(crate) fn by_kind(query: Query) -> Result<Table> {
    let (mut columns, mut rows) = (Vec::new(), Vec::new());
    for activity in Activity::WAITS {
        let source = Source::Waits { activity: Some(activity), is_idle: false };
        let table = run(
            query,
            &BUSY,
            grouping(query, &source).by("kind", "Kind", By::Type(|_| Cell::Null)),
        )?;
        if activity == Activity::Lock || !table.rows.is_empty() {
            columns = table.columns;
        }
        for mut row in table.rows {
            row[0] = activity.name().into();
            rows.push((row, Link::from(EventSet { source: source.clone(), filters: Vec::new() })));
        }
    }
    let (rows, links) = rows.into_iter().sorted_by_key(|(row, _)| Reverse(row[1].clone())).unzip();
    let mut sheet = Table { links, ..Table::new(columns, rows) }.noting(query, &BUSY)?;
    if query.recording.count(event::VIRTUAL_THREAD_PINNED) > 0 {
        sheet.notes.push("Pinned time overlaps the wait that it is spent in.".to_owned());
    }
    Ok(sheet)
}

/// The selected events of a type that last longest.
pub(crate) fn slowest(query: Query, event_type: &str) -> Result<Table> {
    let (ty, symbols) = (query.recording.event_type(event_type), &query.recording.symbols);
    let thread = ty.thread_column();
    let scan = query.scan(&Input::new(event_type), &[START, DURATION, thread])?;
    let heaps = scan.fold(BinaryHeap::new, |heap, rows| {
        for (row, (is_counted, duration)) in
            izip!(rows.counted(), rows.column(DURATION).values()).enumerate()
        {
            let event = Reverse((duration, Reverse((rows.index, row))));
            if is_counted
                && (heap.len() < SLOWEST_SHOWN || heap.peek().is_some_and(|least| event < *least))
            {
                heap.push(event);
                if heap.len() > SLOWEST_SHOWN {
                    heap.pop();
                }
            }
        }
    })?;
    let events = heaps
        .into_iter()
        .flatten()
        .sorted()
        .take(SLOWEST_SHOWN)
        .map(|Reverse((_, Reverse(at)))| at);

    let is_common = |name: &str| [START, DURATION, thread, STACK].contains(&name);
    let own_fields = ty.fields.iter().filter(|field| !is_common(&field.name)).take(6).collect_vec();
    let names =
        [START, DURATION, thread].into_iter().chain(own_fields.iter().map(|field| &*field.name));
    let is_trace = event_type == event::METHOD_TRACE;
    let parts = query.recording.columns(
        &ty,
        &names.chain(is_trace.then_some(STACK)).collect_vec(),
        query.task,
    )?;
    let kinds = [
        FieldKind::Integer(Unit::Instant),
        FieldKind::Integer(Unit::Nanoseconds),
        FieldKind::Thread,
    ];
    let kinds = kinds.into_iter().chain(own_fields.iter().map(|field| field.kind)).collect_vec();
    let rows = events.map(|(block, row)| {
        let mut cells = izip!(&parts, &kinds)
            .map(|(it, &kind)| Cell::from_column(it.0[block].get(row), kind, symbols))
            .collect_vec();
        if let Some(stacks) = parts.get(kinds.len()) {
            let stack = StackId::from_cell(stacks.0[block].get(row)).map(|id| symbols.stack(id));
            cells.push(
                stack
                    .and_then(|stack| {
                        Some(Cell::Method(symbols.visible_frames(stack).nth(1)?.1.clone()))
                    })
                    .into(),
            );
        }
        cells
    });
    let mut columns = vec![
        Column { unit: Unit::Instant, ..Column::key("start", "Start") },
        Column::figure("duration_ns", "Duration", Unit::Nanoseconds).with_bar(),
        Column::key("thread", "Thread"),
    ];
    columns.extend(own_fields.iter().map(|field| {
        let unit = if let FieldKind::Integer(unit) | FieldKind::Float(unit) = field.kind {
            unit
        } else {
            Unit::Plain
        };
        Column::figure(&field.name, &field.label, unit)
    }));
    columns.extend(is_trace.then(|| Column::figure("caller", "Caller", Unit::Plain)));
    let source = Source::Timed(event_type.to_owned());
    let link = |row: &[Cell]| {
        let start = Condition::holding(FieldRef::field(event_type, START), &row[0], Unit::Instant);
        EventSet {
            source: source.clone(),
            filters: start
                .map(Filter::Field)
                .into_iter()
                .chain(filter_for(Query { is_matched: false, ..query }, &row[2]))
                .collect(),
        }
    };
    let mut sheet = Table::new(columns, rows.collect()).linked(link);
    if sheet.rows.len() == SLOWEST_SHOWN {
        sheet.notes.push("These are the slowest 1,000.".to_owned());
    }
    sheet.noting(query, &source)
}
