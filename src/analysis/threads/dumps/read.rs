//! Reads the selected thread dumps.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::parse;
use super::thread::{DumpFrame, DumpedThread};
use crate::Result;
use crate::jvm::settings::text;
use crate::model::{event, field};
use crate::query::{Filter, FramePattern, Input, Query, Selection, thread_name_matcher};
use crate::store::{Footprint, JvmId, START};

#[derive(Debug, PartialEq, Eq)]
pub struct Dump {
    pub jvm: JvmId,
    pub time: i64,
    pub threads: Vec<DumpedThread>,
}

/// One thread in one dump.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ThreadInDump {
    pub dump: Arc<Dump>,
    pub(super) index: usize,
}

impl ThreadInDump {
    pub fn thread(&self) -> &DumpedThread {
        &self.dump.threads[self.index]
    }

    /// The thread that has the lock that this one wants.
    pub fn blocker(&self) -> Option<Self> {
        Some(Self { dump: self.dump.clone(), index: self.thread().blocker? })
    }
}

pub(super) fn sightings(dump: &Arc<Dump>) -> impl Iterator<Item = ThreadInDump> {
    (0..dump.threads.len()).map(|index| ThreadInDump { dump: dump.clone(), index })
}

struct Dumps(Vec<Arc<Dump>>);

impl Footprint for Dumps {
    fn bytes(&self) -> usize {
        let threads = self.0.iter().flat_map(|dump| &dump.threads);
        threads.map(|it| size_of::<DumpedThread>() + size_of_val(&it.frames[..])).sum()
    }
}

/// Those of the selected times and JVMs, in order of time, with all their threads.
pub fn dumps(query: Query) -> Result<Vec<Arc<Dump>>> {
    let all = query.recording.cache.get_or_compute((), || {
        let scan =
            query.unfiltered().scan(&Input::new(event::THREAD_DUMP), &[START, field::result])?;
        let texts = scan.collect(|rows, row| {
            (rows.column(START).get(row), rows.block.jvm, text(query, rows, field::result, row))
        });
        let parsed =
            texts.into_iter().sorted().collect_vec().into_par_iter().map(|(time, jvm, text)| {
                query.task.check()?;
                Ok(Dump { jvm, time, threads: parse::threads(&text.unwrap_or_default()) })
            });
        let mut dumps: Vec<_> = parsed.collect::<Result<_>>()?;
        name_virtual_threads(query, &mut dumps)?;
        Ok(Dumps(dumps.into_iter().map(Arc::new).collect()))
    })?;
    let times = of_whole_dumps(query);
    let scan = query.with(&times).scan(&Input::new(event::THREAD_DUMP), &[START])?;
    let kept = scan.collect(|rows, row| (rows.block.jvm, rows.column(START).get(row)));
    let kept: foldhash::HashSet<_> = kept.into_iter().collect();
    Ok(all.0.iter().filter(|dump| kept.contains(&(dump.jvm, dump.time))).cloned().collect())
}

/// A dump gives only their ids.
fn name_virtual_threads(query: Query, dumps: &mut [Dump]) -> Result<()> {
    if dumps.iter().flat_map(|dump| &dump.threads).any(|it| it.carrier.is_some()) {
        let names = query.recording.virtual_thread_names()?;
        for Dump { jvm, threads, .. } in dumps {
            for thread in threads {
                thread.name = names.get(&(*jvm, thread.id as i64)).unwrap_or(&thread.name).clone();
            }
        }
    }
    Ok(())
}

/// The part of the selection that picks dumps. Each is of all threads, whichever one took it.
pub(super) fn of_whole_dumps(query: Query) -> Selection {
    query.selection.without(|it| matches!(it, Filter::Thread(_) | Filter::Frame { .. }))
}

/// Whether a thread passes the selection's thread and frame filters. Dumps name no overloads.
pub(crate) fn thread_test(query: Query) -> Result<impl Fn(&DumpedThread) -> bool> {
    let filters = &query.selection.filters;
    let has_name = thread_name_matcher(filters)?;
    let is_any_name = !filters.iter().any(|filter| matches!(filter, Filter::Thread(_)));
    let mut patterns = Vec::new();
    for filter in filters {
        if let Filter::Frame { pattern, is_excluded } = filter {
            patterns.push((FramePattern::regex(&as_regex(pattern))?, pattern, *is_excluded));
        }
    }
    Ok(move |thread: &DumpedThread| {
        let passes = |(regex, pattern, is_excluded): &(regex::Regex, &FramePattern, bool)| {
            let matches = |frame: &DumpFrame| regex.is_match(&frame.method);
            let is_found = match pattern {
                FramePattern::Site(_) => thread.site().is_some_and(matches),
                FramePattern::Innermost(_) => thread.frames.first().is_some_and(matches),
                FramePattern::Line(_, line) => {
                    thread.frames.iter().any(|frame| frame.line == *line && matches(frame))
                }
                _ => thread.frames.iter().any(matches),
            };
            is_found != *is_excluded
        };
        (is_any_name || has_name(&thread.name)) && patterns.iter().all(passes)
    })
}

/// What the name of a method that fits the pattern looks like.
fn as_regex(pattern: &FramePattern) -> String {
    // A lambda's number may have been replaced by `*`.
    let exactly = |name: &str| format!("^{}$", regex::escape(name).replace(r"\*", r"\d+"));
    match pattern {
        FramePattern::Regex(regex) => regex.clone(),
        FramePattern::Method(name) => exactly(name),
        FramePattern::Class(name) => format!(r"^{}\.[^.]+$", regex::escape(name)),
        FramePattern::Package(name) if name.is_empty() => r"^[^.]+\.[^.]+$".to_owned(),
        FramePattern::Package(name) => format!(r"^{}\.[^.]+\.[^.]+$", regex::escape(name)),
        other => exactly(other.method().map_or("", |method| &method.name)),
    }
}
