//! What Flight Recorder itself does in the JVM, which is no fault of the program.

use itertools::Itertools;

use crate::Result;
use crate::input::FieldKind;
use crate::model::{IntervalSet, TimeRange, event, field};
use crate::query::{
    Aggregate, Cell, Condition, Dimension, FieldRef, Filter, Grouping, Input, Mask, Operator,
    Query, Selection, Subset,
};
use crate::store::{DURATION, EventType, STACK, START, ThreadId, is_recorder_class};

/// Flight Recorder has instrumented its classes by this time after a recording's start.
const INSTRUMENTED_NS: i64 = 2_000_000_000;

fn by_thread(query: Query, ty: &EventType, field: &str) -> Result<Mask> {
    let threads = query.column(ty, if ty.has(field, FieldKind::Thread) { field } else { "" })?;
    Ok(Mask::by_distinct_value(&threads, |cell| {
        ThreadId::from_cell(cell)
            .is_some_and(|id| query.recording.symbols.thread(id).is_recorders())
    }))
}

/// The waits for its monitors, and those of its threads.
pub(crate) fn lock_waits() -> Input {
    static OWN: Subset = Subset {
        name: "the recorder's lock waits",
        fields: &[field::monitorClass, field::eventThread],
        mask: |query, ty| {
            let of_its_locks = query.text_mask(ty, field::monitorClass, is_recorder_class)?;
            Ok(of_its_locks.or(by_thread(query, ty, field::eventThread)?))
        },
    };
    super::corrections::input(event::JAVA_MONITOR_ENTER).only(&OWN)
}

/// The ids of the collections that it asks for, in order to write `jdk.ObjectCount`.
pub(crate) fn collections(query: Query) -> Result<Vec<i64>> {
    let jvms = query.selection.jvms_only();
    let ids = |input: &Input| -> Result<_> {
        let scan = query.with(&jvms).scan(input, &[field::gcId])?;
        Ok(scan.collect(|rows, row| (rows.block.jvm, rows.column(field::gcId).get(row))))
    };
    static INSPECTIONS: Subset = Subset {
        name: "heap inspections",
        fields: &[field::cause],
        mask: |query, ty| {
            query.text_mask(ty, field::cause, |cause| cause.starts_with("Heap Inspection"))
        },
    };
    let counted: foldhash::HashSet<_> =
        ids(&Input::new(event::OBJECT_COUNT))?.into_iter().collect();
    if counted.is_empty() {
        return Ok(Vec::new());
    }
    let inspections = ids(&Input::new(event::GARBAGE_COLLECTION).only(&INSPECTIONS))?;
    Ok(inspections.into_iter().filter(|it| counted.contains(it)).map(|it| it.1).unique().collect())
}

/// The selection without those collections.
pub(crate) fn without_collections(query: Query) -> Result<Selection> {
    let other_than = |id| {
        let same = Condition::equals(FieldRef::Dimension(Dimension::Collection), id);
        Filter::Field(Condition { operator: Operator::NotEqual, ..same })
    };
    Ok(query.selection.narrowed(&collections(query)?.into_iter().map(other_than).collect_vec()))
}

/// A kind of VM operation that it asks for.
pub(crate) struct Stop {
    pub operation: String,
    pub longest: i64,
}

/// The longest comes first.
pub(crate) fn stops(query: Query) -> Result<Vec<Stop>> {
    static OWN: Subset =
        Subset { name: "the recorder's operations", fields: &[], mask: own_operations };
    let operations = Grouping::of([Input::new(event::EXECUTE_VM_OPERATION).only(&OWN)]).by(
        "",
        "",
        field::operation.into(),
    );
    let rows = operations.with("", "", Aggregate::Max(DURATION)).run(query)?.rows.into_iter();
    let stop = |row: Vec<Cell>| {
        Some(Stop {
            operation: row[0].clone().into_text()?.to_string(),
            longest: row[1].as_integer()?,
        })
    };
    Ok(rows.filter_map(stop).collect())
}

fn own_operations(query: Query, ty: &EventType) -> Result<Mask> {
    let recording = query.recording;
    let scan = query.scan(&Input::new(event::RETRANSFORM_CLASSES), &[START, DURATION, STACK])?;
    let mut times = scan.collect(|rows, row| {
        let [start, duration, stack] = [START, DURATION, STACK].map(|it| rows.column(it).get(row));
        let mut callers = recording.symbols.innermost_methods(stack);
        callers.any(|it| is_recorder_class(it.class())).then(|| TimeRange::of(start, duration))
    });
    // Before JDK 15 nothing says who redefined a class.
    if recording.event_type(event::RETRANSFORM_CLASSES).fields.is_empty() {
        let starts = recording.runs().into_iter().dedup().map(|run| recording.segment_start(run));
        times.extend(starts.map(|start| Some(TimeRange::of(start, INSTRUMENTED_NS))));
    }
    let times = IntervalSet::new(times.into_iter().flatten().collect());
    let is_meanwhile = |start| times.covered(TimeRange::of(start, 1)) > 0;
    let redefinitions = query.text_mask(ty, field::operation, |name| name == "RedefineClasses")?;
    let instrumenting = redefinitions.and(Mask::by_value(&*query.column(ty, START)?, is_meanwhile));
    let named = query.text_mask(ty, field::operation, |name| name.starts_with("JFR"))?;
    Ok(named.or(instrumenting).or(by_thread(query, ty, field::caller)?))
}
