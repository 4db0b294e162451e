//! Gives async-profiler's events back to Java threads that ended before it named them.
//!
//! It knows only the system's threads, and names each after the last Java thread on it. So `main`
//! becomes `DestroyJavaVM`. Under `--jfrsync`, the JVM's own segments say when each one ended.

use foldhash::HashMap;
use itertools::Itertools;

use super::event_type::START;
use super::recording::Recording;
use super::symbols::JvmSymbols;
use super::thread::Successions;
use crate::Result;
use crate::input::{Interning, RecordedThread, SegmentReader};
use crate::model::{NULL, event};

pub(super) const END: &str = event::THREAD_END;

/// For each thread in a profiler's segment, the threads that came before it and when they ended.
#[derive(Default)]
pub(super) struct Predecessors(HashMap<i64, Vec<(i64, i64)>>);

impl Successions {
    /// This uses no cache, so a thread of the pool may call it.
    pub fn of(recording: &Recording) -> Result<Self> {
        let mut ends = HashMap::<_, Vec<_>>::default();
        for block in &recording.event_type(END).blocks {
            let loaded = recording.segments[block.segment].load(&[END], false)?;
            let mut reader = loaded.records(0);
            for event in block.rows.clone().filter_map(|row| reader(END, row)) {
                let thread = event.get("thread");
                let number = |name| thread.get(name).as_integer().unwrap_or(0);
                let text = |name| thread.get(name).as_text().unwrap_or_default().to_owned().into();
                let thread = RecordedThread {
                    java_name: text("javaName"),
                    os_name: text("osName"),
                    java_id: number("javaThreadId"),
                    os_id: number("osThreadId"),
                    is_virtual: false,
                };
                if let Some(time) = event.get(START).as_integer().filter(|_| thread.os_id > 0) {
                    let time = time.saturating_sub(recording.start_ns);
                    ends.entry((block.jvm, thread.os_id)).or_default().push((time, thread));
                }
            }
        }
        ends.values_mut().for_each(|threads| threads.sort_by_key(|&(time, _)| time));
        Ok(Self(ends))
    }

    pub fn predecessors(&self, loaded: &dyn SegmentReader, symbols: &JvmSymbols) -> Predecessors {
        let of_thread = |named: RecordedThread| {
            let ended = self.0.get(&(symbols.1, named.os_id))?;
            let earlier = ended.iter().take_while(|(_, it)| it.java_id != named.java_id);
            let earlier = earlier.map(|(end, it)| (*end, symbols.thread(it.clone()).into()));
            let earlier = earlier.collect_vec();
            (!earlier.is_empty()).then(|| (symbols.thread(named).into(), earlier))
        };
        Predecessors(loaded.threads().into_iter().filter_map(of_thread).collect())
    }
}

impl Predecessors {
    /// Gives each event to the thread that was alive at its start.
    pub fn restore(&self, threads: &mut [i64], starts: &[i64]) {
        for (thread, &start) in threads.iter_mut().zip(starts).filter(|it| *it.1 != NULL) {
            let Some(earlier) = self.0.get(thread) else { continue };
            let alive = earlier.get(earlier.partition_point(|&(end, _)| end < start));
            *thread = alive.map_or(*thread, |&(_, id)| id);
        }
    }
}
