//! Which threads were born while the JVM was being recorded.
//!
//! A thread's first reading of a counter covers its whole life, so that of an older thread says
//! nothing about the recorded time.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::Result;
use crate::input::FieldKind;
use crate::model::{NULL, event, field};
use crate::query::{Input, Query};
use crate::store::{Footprint, START, ThreadId, ThreadKey};

/// A run is an unbroken series of chunks, as [`runs`](crate::store::Recording::runs) numbers them.
#[derive(Default)]
pub(super) struct ThreadStarts {
    /// By run and thread.
    times: HashMap<(usize, ThreadKey), i64>,
    runs_from_launch: HashSet<usize>,
}

impl Footprint for ThreadStarts {
    fn bytes(&self) -> usize {
        32 * self.times.len()
    }
}

impl ThreadStarts {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || Self::read(query.unfiltered()))
    }

    fn read(query: Query) -> Result<Self> {
        let (recording, runs) = (query.recording, query.recording.runs());
        let has_threads =
            recording.event_type(event::THREAD_START).has(field::thread, FieldKind::Thread);
        let scan = query
            .scan(&Input::new(event::THREAD_START), &[START, field::thread, field::parentThread])?;
        let starts = scan.collect(|rows, row| {
            let [time, thread, parent] = [START, field::thread, field::parentThread]
                .map(|field| rows.column(field).get(row));
            let thread = ThreadId::from_cell(thread).filter(|_| has_threads)?;
            Some((time, runs[rows.block.segment], recording.symbols.thread(thread), parent != NULL))
        });
        let (mut found, mut has_orphan) = (Self::default(), HashSet::default());
        for (time, run, thread, has_parent) in starts.into_iter().flatten().sorted_by_key(|it| it.0)
        {
            // The main thread's start is written once it has booted the JVM and Flight Recorder.
            // It is the first without a parent, and may have been renamed.
            let is_main = !has_parent && &*thread.name == "main";
            let may_be_main = !has_parent && has_orphan.insert(run);
            found.runs_from_launch.extend(is_main.then_some(run));
            found.times.extend((!is_main && !may_be_main).then_some(((run, thread.key), time)));
        }
        Ok(found)
    }

    /// It is `None` for a thread that is older than the run.
    pub fn time(&self, run: usize, thread: ThreadKey) -> Option<i64> {
        self.times.get(&(run, thread)).copied()
    }

    pub fn is_from_launch(&self, run: usize) -> bool {
        self.runs_from_launch.contains(&run)
    }
}
