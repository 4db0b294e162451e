//! The tables about the JVM and its recording that join several kinds of events.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use crate::Result;
use crate::analysis::events::listing;
use crate::analysis::table::log::{linked_log, log, text, time};
use crate::input::Value;
use crate::jvm::Settings;
use crate::jvm::settings::texts;
use crate::model::{NULL, TimeRange, Unit, event, field};
use crate::query::{Aggregate, By, Cell, Column, Grouping, Input, Query, Rows, Table};
use crate::store::{DURATION, START, stable_class_name};

fn end_of(rows: &Rows, row: usize) -> i64 {
    TimeRange::of(rows.column(START).get(row), rows.column(DURATION).get(row)).end
}

/// A safepoint lasts until its end event or, where those are off, the end of its operation.
pub(crate) fn safepoints(query: Query) -> Result<Table> {
    const ID: &str = field::safepointId;
    let mut ends = HashMap::<_, (i64, Cell)>::default();
    for event_type in [event::EXECUTE_VM_OPERATION, event::SAFEPOINT_END] {
        let fields = [START, DURATION, ID, field::operation];
        query.unfiltered().scan(&Input::new(event_type), &fields)?.collect(|rows, row| {
            let known = ends.entry((rows.block.jvm, rows.column(ID).get(row)));
            let (end, operation) = known.or_insert((NULL, Cell::Null));
            *end = end_of(rows, row).max(*end);
            if let Some(name) = crate::jvm::settings::text(query, rows, field::operation, row) {
                *operation = Cell::Text(name);
            }
        });
    }
    let columns = vec![
        (time("duration_ns", "Stopped").with_bar(), By::Type(|_| Cell::Null)),
        (time("to_stop_ns", "Time to stop"), DURATION.into()),
        (text("operation", "Operation"), By::Type(|_| Cell::Null)),
        (text("threads", "Threads"), field::totalThreadCount.into()),
        (text("jni_critical_threads", "In JNI critical"), field::jniCriticalThreadCount.into()),
        (text("id", "Id"), ID.into()),
    ];
    let (mut table, jvms) = log(query, event::SAFEPOINT_BEGIN, columns)?;
    table.columns[1].unit = Unit::Nanoseconds;
    for (row, jvm) in izip!(&mut table.rows, jvms) {
        if let [Some(start), Some(id)] = [0, 6].map(|column| row[column].as_integer())
            && let Some((end, operation)) = ends.get(&(jvm, id))
        {
            (row[1], row[3]) = (end.saturating_sub(start).max(0).into(), operation.clone());
        }
    }
    table.notes.push("The time stopped includes the time that it took to stop.".to_owned());
    linked_log(query, event::SAFEPOINT_BEGIN, table)
}

/// Lists the loaders of each JVM's last selected chunk. Most have no name, so they go by class too.
pub(super) fn class_loaders(query: Query) -> Result<Table> {
    let scan = query.scan(&Input::new(event::CLASS_LOADER_STATISTICS), &[START])?;
    let events = scan.collect(|rows, row| (rows.block.clone(), row, rows.column(START).get(row)));
    let mut sums = HashMap::<[Cell; 2], [i64; 4]>::default();
    for (_, mut events) in events.into_iter().into_group_map_by(|(block, ..)| block.jvm) {
        let chunk = events.iter().map(|(block, ..)| block.segment).max().unwrap_or_default();
        events.retain(|(block, ..)| block.segment == chunk);
        events.sort_by_key(|&(_, _, start)| std::cmp::Reverse(start));
        let rows = events
            .iter()
            .map(|(block, row, _)| (event::CLASS_LOADER_STATISTICS, block.rows.start + row));
        let records = listing::records(query, chunk, &rows.collect_vec())?.into_iter().flatten();
        for record in records.unique_by(|record| record.get(field::classLoaderData).as_integer()) {
            let loader = record.get(field::classLoader);
            let class = loader.get(field::TYPE).get(field::name).as_text().map(stable_class_name);
            let is_boot = *loader == Value::Null;
            let name = loader.get(field::name).as_text().or(is_boot.then_some("bootstrap"));
            let total = |fields: &[&str]| {
                let values = fields.iter().filter_map(|field| record.get(field).as_integer());
                values.fold(0, i64::saturating_add)
            };
            let own = [
                total(&[field::classCount]),
                total(&[field::hiddenClassCount, field::anonymousClassCount]),
                total(&[field::chunkSize, field::hiddenChunkSize, field::anonymousChunkSize]),
                1,
            ];
            let sum = sums.entry([class.into(), name.into()]).or_default();
            izip!(sum, own).for_each(|(sum, own)| *sum = sum.saturating_add(own));
        }
    }
    let columns = vec![
        Column::key("class", "Loader's class"),
        Column::key("name", "Name"),
        text("classes", "Classes").with_bar(),
        text("hidden_classes", "Hidden classes"),
        Column::figure("metaspace_bytes", "Metaspace", Unit::Bytes),
        text("loaders", "Loaders"),
    ];
    let rows = sums.into_iter().map(|(names, sums)| [&names[..], &sums.map(Cell::from)].concat());
    let mut table = Table::new(columns, rows.collect());
    table.sort_heaviest_first(2);
    table.explained(query, &[event::CLASS_LOADER_STATISTICS])
}

pub(crate) fn settings(query: Query) -> Result<Table> {
    let settings = Settings::of(query)?;
    let rows = settings.iter().map(|((event_type, name), values)| {
        vec![(**event_type).into(), (**name).into(), values.iter().join(", ").into()]
    });
    let columns = vec![
        Column::key("type", "Event type"),
        Column::key("setting", "Setting"),
        text("value", "Value"),
    ];
    let mut table = Table::new(columns, rows.collect());
    table
        .notes
        .push("A setting that changed, or differs between JVMs, has all its values.".to_owned());
    table.explained(query.unfiltered(), &[event::ACTIVE_SETTING])
}

/// Describes the recording in one row.
pub(super) fn recording(query: Query) -> Result<Table> {
    let range = query.selection.range;
    let times = query.recorded_times();
    let spans = times.iter().flat_map(|times| times.overlapping(range));
    let spans = spans.map(|span| span.intersection(range)).collect_vec();
    let start = spans.iter().map(|span| span.start).min();
    let end = spans.iter().map(|span| span.end).max();
    let chunks = query.jvms().flat_map(|jvm| query.recording.recorded_spans(jvm));
    let chunks = chunks.filter(|&(start, end)| start < range.end && end >= range.start).count();
    let counts = listing::by_count(query)?;
    let total = |table: &Table, column: usize| {
        let values = table.rows.iter().filter_map(|row| row[column].as_integer());
        Cell::from(values.fold(0, i64::saturating_add))
    };
    let lost =
        Grouping::of([Input::new(event::DATA_LOSS)]).with("", "", Aggregate::Sum(field::amount));
    let jvms = query.selection.jvms_only();
    let mut reasons = texts(query.with(&jvms), event::DUMP_REASON, field::reason)?;
    reasons.extend(texts(query.with(&jvms), event::SHUTDOWN, field::reason)?);
    let instant = |key, title| Column::figure(key, title, Unit::Instant);
    let (columns, row) = [
        (Column::amount("events", "Events", Unit::Plain), total(&counts, 1)),
        (text("types", "Event types"), Cell::Integer(counts.rows.len() as i64)),
        (instant("start", "Start"), start.into()),
        (instant("end", "End"), end.into()),
        (time("duration_ns", "Length"), end.zip(start).map(|(a, b)| a.saturating_sub(b)).into()),
        (text("jvms", "JVMs"), Cell::Integer(query.jvms().count() as i64)),
        (text("chunks", "Chunks"), Cell::Integer(chunks as i64)),
        (Column::amount("lost_bytes", "Lost events", Unit::Bytes), total(&lost.run(query)?, 0)),
        (text("ended_by", "Ended by"), (!reasons.is_empty()).then(|| reasons.join("; ")).into()),
    ]
    .into_iter()
    .unzip();
    Ok(Table { notes: counts.notes, ..Table::new(columns, vec![row]) })
}
