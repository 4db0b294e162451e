//! Works out the times that the selection's During filters leave to each thread.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::context::{Input, Query};
use super::mask::{Keep, Mask};
use super::overlap::{CoveredTimes, Overlap};
use super::owners::spans_by;
use super::rows::Rows;
use super::selection::{During, Filter, Selection, own_thread_field};
use crate::Result;
use crate::model::{IntervalSet, TimeRange, event};
use crate::store::{
    DURATION, EventType, Footprint, JvmId, START, ThreadId, ThreadKey, Vector, Vectors,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Thread(ThreadKey),
    EveryThread(JvmId),
}

/// The times that one filter covers.
struct Covered(HashMap<Owner, Arc<IntervalSet>>);

impl Footprint for Covered {
    fn bytes(&self) -> usize {
        self.0.values().map(|set| 64 + size_of_val(set.ranges()) * 3 / 2).sum()
    }
}

impl Covered {
    fn of(&self, jvm: JvmId, thread: Option<ThreadKey>) -> Arc<IntervalSet> {
        let own = thread.and_then(|key| self.0.get(&Owner::Thread(key)));
        match (own, self.0.get(&Owner::EveryThread(jvm))) {
            (Some(a), Some(b)) => Arc::new(IntervalSet::new([a.ranges(), b.ranges()].concat())),
            (a, b) => a.or(b).cloned().unwrap_or_default(),
        }
    }
}

impl CoveredTimes {
    /// Returns `None` if there is no During filter. For events that belong to no thread,
    /// `is_per_thread` is false, and what covers any thread covers them.
    pub fn new(query: Query, is_per_thread: bool) -> Result<Option<Self>> {
        let mut filters = Vec::new();
        for filter in &query.selection.filters {
            if let Filter::During(during) = filter {
                filters.push(covered(query, during, is_per_thread && !during.on_all_threads)?);
            }
        }
        let common = |jvm, thread| {
            let sets = filters.iter().map(|covered| covered.of(jvm, thread));
            sets.reduce(|a, b| Arc::new(a.intersection(&b)))
        };
        let jvms = (0..query.recording.jvms.len() as u32).map(|jvm| common(JvmId(jvm), None));
        let Some(by_jvm) = jvms.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let by_thread = query.recording.symbols.threads().map(|thread| {
            let has_own =
                filters.iter().any(|covered| covered.0.contains_key(&Owner::Thread(thread.key)));
            let own = has_own.then(|| common(thread.key.jvm, Some(thread.key))).flatten();
            own.unwrap_or_else(|| by_jvm[thread.key.jvm.0 as usize].clone())
        });
        Ok(Some(Self { by_thread: by_thread.collect(), by_jvm }))
    }

    #[inline]
    pub fn of(&self, jvm: JvmId, thread: Option<ThreadId>) -> &IntervalSet {
        thread.map_or(&self.by_jvm[jvm.0 as usize], |thread| {
            self.by_thread.get(thread.index()).unwrap_or(&self.by_jvm[jvm.0 as usize])
        })
    }
}

impl Footprint for Overlap {
    fn bytes(&self) -> usize {
        self.starts_inside.bytes() + self.covered.bytes()
    }
}

impl Overlap {
    /// Returns `None` if no During filter applies.
    pub fn of(query: Query, ty: &EventType) -> Result<Option<Arc<Self>>> {
        if ty.count == 0 || !query.has_filter(ty, |filter| matches!(filter, Filter::During(_))) {
            return Ok(None);
        }
        let key = (ty.name.clone(), query.selection.filters.clone(), query.reveals_secrets);
        query.recording.cache.get_or_compute(key, || Self::new(query, ty)).map(Some)
    }

    fn new(query: Query, ty: &EventType) -> Result<Self> {
        let thread_field = own_thread_field(ty);
        let [starts, durations, threads] =
            query.columns(ty, [START, DURATION, thread_field.unwrap_or("")])?;
        let times =
            CoveredTimes::new(query, thread_field.is_some())?.expect("there is a During filter");
        let blocks = ty.blocks.par_iter().enumerate().map(|(index, block)| {
            query.task.check()?;
            let [starts, durations, threads] =
                [&starts, &durations, &threads].map(|it| it.0[index].values());
            let mut place = 0;
            let (inside, covered) = izip!(threads, starts, durations)
                .map(|(thread, start, duration)| {
                    let set = times.of(block.jvm, ThreadId::from_cell(thread));
                    set.meet(TimeRange::of(start, duration), &mut place)
                })
                .unzip();
            Ok((Keep::new(inside), Vector::new(covered)))
        });
        let (inside, covered) = blocks.collect::<Result<_>>()?;
        Ok(Self { times, threads, starts_inside: Mask(inside), covered: Vectors(covered) })
    }
}

impl During {
    /// The filters that pick its events. The range, threads and frames say what to see during them.
    pub fn subjects(&self, selection: &Selection) -> Selection {
        selection
            .timeless(|filter| matches!(filter, Filter::Field(_) | Filter::Idle { .. }))
            .narrowed(&self.filters)
    }
}

fn covered(query: Query, during: &During, is_per_thread: bool) -> Result<Arc<Covered>> {
    let subjects = during.subjects(query.selection);
    let recording = query.recording;
    let key = (subjects.clone(), during.event_types.clone(), is_per_thread);
    recording.cache.get_or_compute(key, || {
        let mut scans = Vec::new();
        for name in &during.event_types {
            let thread = own_thread_field(&recording.event_type(name));
            let thread = thread.filter(|_| is_per_thread && !event::is_pause(name)).unwrap_or("");
            let fields = [START, DURATION, thread];
            scans.push((query.with(&subjects).scan(&Input::new(name), &fields)?, thread));
        }
        let blocks = scans.iter().flat_map(|(scan, thread)| scan.blocks().map(|it| (it, *thread)));
        let ranges = spans_by(&blocks.collect_vec(), Rows::counted, |jvm, thread| {
            let owner = thread.map(|id| Owner::Thread(recording.symbols.thread(id).key));
            Some(owner.unwrap_or(Owner::EveryThread(jvm)))
        })?;
        let sets =
            ranges.into_par_iter().map(|(owner, spans)| (owner, Arc::new(IntervalSet::new(spans))));
        Ok(Covered(sets.collect()))
    })
}
