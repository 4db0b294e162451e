//! The threads that started, and how long they lived.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::izip;

use crate::Result;
use crate::analysis::table::log::{linked_log, log, text, time};
use crate::input::FieldKind;
use crate::model::{TimeRange, Unit, event, field};
use crate::query::{By, Cell, Column, Input, Query, Table};
use crate::store::{Footprint, START, ThreadId, ThreadKey};

/// From each thread's start to its end. What was not recorded is open.
pub(crate) struct Lifetimes(HashMap<ThreadKey, TimeRange>);

impl Footprint for Lifetimes {
    fn bytes(&self) -> usize {
        40 * self.0.len()
    }
}

impl Lifetimes {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || {
            let mut lifetimes = HashMap::<_, TimeRange>::default();
            for (thread, start) in times(query, event::THREAD_START)? {
                lifetimes.entry(thread).or_default().start = start;
            }
            for (thread, end) in times(query, event::THREAD_END)? {
                lifetimes.entry(thread).or_default().end = end;
            }
            Ok(Self(lifetimes))
        })
    }

    pub fn of_thread(&self, thread: ThreadKey) -> TimeRange {
        self.0.get(&thread).copied().unwrap_or(TimeRange::ALL)
    }
}

/// When each thread started or ended, by the type of event.
fn times(query: Query, event_type: &str) -> Result<Vec<(ThreadKey, i64)>> {
    let ty = query.recording.event_type(event_type);
    let field = if ty.has(field::thread, FieldKind::Thread) { field::thread } else { "" };
    let scan = query.unfiltered().scan(&Input::new(event_type), &[START, field])?;
    let times = scan.collect(|rows, row| {
        let thread = ThreadId::from_cell(rows.column(field).get(row))?;
        Some((query.recording.symbols.thread(thread).key, rows.column(START).get(row)))
    });
    Ok(times.into_iter().flatten().collect())
}

pub(crate) fn thread_starts(query: Query) -> Result<Table> {
    let ends: HashMap<_, _> = times(query, event::THREAD_END)?.into_iter().collect();
    let lifetimes = times(query, event::THREAD_START)?.into_iter().filter_map(|(thread, start)| {
        Some(((thread.jvm, start), ends.get(&thread)?.saturating_sub(start)))
    });
    let lifetimes: HashMap<_, _> = lifetimes.collect();
    let columns = vec![
        (time("lifetime_ns", "Lived").with_bar(), By::Type(|_| Cell::Null)),
        (Column::key("thread", "Thread"), field::thread.into()),
        (text("parent", "Started by"), field::parentThread.into()),
        (text("method", "Site"), By::Site),
    ];
    let (mut table, jvms) = log(query, event::THREAD_START, columns)?;
    table.columns[1].unit = Unit::Nanoseconds;
    for (row, jvm) in izip!(&mut table.rows, jvms) {
        row[1] = row[0].as_integer().and_then(|start| lifetimes.get(&(jvm, start)).copied()).into();
    }
    table.notes.push("A thread without a lifetime outlived the recording.".to_owned());
    linked_log(query, event::THREAD_START, table)
}
