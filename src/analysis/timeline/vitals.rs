//! CPU load, heap and GC pauses over time.

use itertools::Itertools;

use crate::Result;
use crate::analysis::bins::thin;
use crate::analysis::{Bins, Point};
use crate::jvm::readings::readings;
use crate::model::{IntervalSet, TimeRange, event, field};
use crate::query::{Input, Query};
use crate::store::Footprint;

/// One JVM's CPU load, heap and pauses.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vitals {
    /// The JVM's share of all the machine's cores, as steps: a reading holds since the one before.
    pub cpu: Vec<Point>,
    /// Bytes in use.
    pub heap: Vec<Point>,
    /// The heap's peak over the whole recording.
    pub heap_peak: f64,
    pub pauses: Vec<TimeRange>,
}

struct AllVitals(Vec<Vitals>);

impl Footprint for AllVitals {
    fn bytes(&self) -> usize {
        self.0.iter().map(|it| it.cpu.bytes() + it.heap.bytes() + it.pauses.bytes()).sum()
    }
}

/// Each selected JVM's vitals, with at most a few points in a bin. Other filters do not apply.
pub fn vitals(query: Query, bins: Bins) -> Result<Vec<Vitals>> {
    let jvms = query.selection.jvms_only();
    let all =
        query.recording.cache.get_or_compute(jvms.clone(), || all_vitals(query.with(&jvms)))?;
    let thin = |vitals: &Vitals| {
        let first = vitals.pauses.partition_point(|pause| pause.end <= bins.start);
        let pauses =
            vitals.pauses[first..].iter().take_while(|pause| pause.start < bins.range().end);
        // Of several pauses in a bin the longest stands for all, so none looks longer than it was.
        let pauses = pauses.chunk_by(|pause| bins.position(pause.start) as usize);
        Vitals {
            cpu: thin(&vitals.cpu, bins),
            heap: thin(&vitals.heap, bins),
            heap_peak: vitals.heap_peak,
            pauses: pauses
                .into_iter()
                .filter_map(|(_, bin)| bin.copied().max_by_key(|it| it.length()))
                .collect(),
        }
    };
    Ok(all.0.iter().map(thin).collect())
}

fn all_vitals(query: Query) -> Result<AllVitals> {
    let mut all = vec![Vitals::default(); query.recording.jvms.len()];
    let loads = readings(query, &Input::new(event::CPU_LOAD), &[field::jvmUser, field::jvmSystem])?;
    // With none before it, the first reading is meaningless and only marks where the next begins.
    for (&(jvm, since, _), &(next_jvm, time, load)) in loads.iter().tuple_windows() {
        if jvm == next_jvm {
            all[jvm.0 as usize].cpu.extend([(since, load), (time, load)]);
        }
    }
    let at_collections = readings(query, &Input::new(event::GC_HEAP_SUMMARY), &[field::heapUsed])?;
    for (jvm, time, used) in at_collections.into_iter().merge(readings(
        query,
        &Input::new(event::GC_HEAP_MEMORY_USAGE),
        &[field::used],
    )?) {
        let vitals = &mut all[jvm.0 as usize];
        vitals.heap.push((time, used));
        vitals.heap_peak = vitals.heap_peak.max(used);
    }
    for (jvm, pauses) in
        crate::analysis::gc::pauses(query)?.into_iter().into_group_map_by(|pause| pause.jvm)
    {
        let spans = IntervalSet::new(pauses.iter().map(|pause| pause.span).collect());
        all[jvm.0 as usize].pauses = spans.ranges().to_vec();
    }
    Ok(AllVitals(all))
}
