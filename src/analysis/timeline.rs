//! What happened when: CPU load, heap, GC pauses and a source's density, thinned to fit the screen.

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::Source;
use super::corrections::CPU_LOAD;
use super::flame::Highlight;
use super::source::Weighed;
use crate::Result;
use crate::query::{Input, IntervalSet, Measure, Query, Selection, TimeRange};
use crate::store::{Footprint, JvmId, Kind, NULL, START};

/// Equal stretches of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bins {
    pub start: i64,
    pub width: i64,
    pub count: usize,
}

impl Bins {
    /// About `count` bins over `range`, at multiples of their width so that panning keeps them.
    pub fn covering(range: TimeRange, count: usize) -> Self {
        let width = (range.length() / count.max(1) as i64).max(1);
        let start = range.start.div_euclid(width).saturating_mul(width);
        Self { start, width, count: (range.end.saturating_sub(start) / width) as usize + 1 }
    }

    pub fn range(self) -> TimeRange {
        TimeRange::of(self.start, self.width.saturating_mul(self.count as i64))
    }

    #[inline]
    pub(super) fn position(self, time: i64) -> f64 {
        (time.saturating_sub(self.start) as f64 / self.width as f64).clamp(0.0, self.count as f64)
    }
}

/// A time and a value.
pub type Point = (i64, f64);

/// Of one JVM.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vitals {
    /// The JVM's share of all the machine's cores, as steps: a reading holds since the one before.
    pub cpu: Vec<Point>,
    /// Bytes in use.
    pub heap: Vec<Point>,
    /// Over the whole recording.
    pub heap_peak: f64,
    pub pauses: Vec<TimeRange>,
}

struct AllVitals(Vec<Vitals>);

impl Footprint for AllVitals {
    fn bytes(&self) -> usize {
        self.0.iter().map(|it| it.cpu.bytes() + it.heap.bytes() + it.pauses.bytes()).sum()
    }
}

/// Those of each selected JVM, with at most a few points in a bin. Other filters do not apply.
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

/// Keeps the first, lowest, highest and last point of each bin, and a neighbour beyond each end.
pub(super) fn thin(points: &[Point], bins: Bins) -> Vec<Point> {
    let first = points.partition_point(|point| point.0 < bins.start).saturating_sub(1);
    let last = points.len().min(points.partition_point(|point| point.0 < bins.range().end) + 1);
    let in_one_bin =
        |a: &Point, b: &Point| bins.position(a.0) as usize == bins.position(b.0) as usize;
    let extremes = |bin: &[Point]| {
        let values = bin.iter().map(|point| point.1);
        let (low, high) =
            values.position_minmax_by(f64::total_cmp).into_option().unwrap_or_default();
        [0, low, high, bin.len() - 1]
            .into_iter()
            .sorted()
            .dedup()
            .map(|index| bin[index])
            .collect_vec()
    };
    points[first..last].chunk_by(in_one_bin).flat_map(extremes).collect()
}

fn all_vitals(query: Query) -> Result<AllVitals> {
    let mut all = vec![Vitals::default(); query.recording.jvms.len()];
    let loads = readings(query, &Input::new(CPU_LOAD), &["jvmUser", "jvmSystem"])?;
    // The first reading has none before it: it is meaningless, and only marks where the next begins.
    for (&(jvm, since, _), &(next_jvm, time, load)) in loads.iter().tuple_windows() {
        if jvm == next_jvm {
            all[jvm.0 as usize].cpu.extend([(since, load), (time, load)]);
        }
    }
    let at_collections = readings(query, &Input::new("jdk.GCHeapSummary"), &["heapUsed"])?;
    for (jvm, time, used) in at_collections.into_iter().merge(readings(
        query,
        &Input::new("jdk.GCHeapMemoryUsage"),
        &["used"],
    )?) {
        let vitals = &mut all[jvm.0 as usize];
        vitals.heap.push((time, used));
        vitals.heap_peak = vitals.heap_peak.max(used);
    }
    for (jvm, pauses) in super::gc::pauses(query)?.into_iter().into_group_map_by(|pause| pause.jvm)
    {
        let spans = IntervalSet::new(pauses.iter().map(|pause| pause.span).collect());
        all[jvm.0 as usize].pauses = spans.ranges().to_vec();
    }
    Ok(AllVitals(all))
}

/// The sum of `fields` in each event that has them, in order of JVM and time.
pub(super) fn readings(
    query: Query,
    input: &Input,
    fields: &[&str],
) -> Result<Vec<(JvmId, i64, f64)>> {
    let scan = query.scan(input, &[&[START], fields].concat())?;
    let readings = scan.collect(|rows, row| {
        let value = |&field: &&str| match (
            rows.column(field).get(row),
            rows.event_type().field(field)?.kind,
        ) {
            (NULL, _) => None,
            (bits, Kind::Float(_)) => Some(f64::from_bits(bits as u64)),
            (value, _) => Some(value as f64),
        };
        Some((
            rows.block.jvm,
            rows.column(START).get(row),
            fields.iter().map(value).sum::<Option<f64>>()?,
        ))
    });
    Ok(readings.into_iter().flatten().sorted_by_key(|&(jvm, time, _)| (jvm, time)).collect())
}

#[derive(Debug, Clone, PartialEq)]
pub struct Density {
    pub bins: Bins,
    pub weights: Vec<f64>,
}

/// The weight in each bin, under the selection's filters but outside its range too.
/// With a `highlight`, only of the events that pass through that frame.
pub fn density(
    query: Query,
    source: &Source,
    bins: Bins,
    highlight: Option<&Highlight>,
) -> Result<Arc<Density>> {
    let selection = Selection { range: bins.range(), filters: query.selection.filters.clone() };
    let add = |sums: &mut Spread, mut block: Weighed| {
        if let Some(highlight) = highlight {
            highlight.keep_own(&mut block);
        }
        if block.measure == Measure::Time {
            for (span, weight) in
                izip!(block.rows.spans(), block.weights).filter(|&(_, it)| it != 0)
            {
                sums.add(bins.position(span.start), bins.position(span.end), weight as f64);
            }
        } else if let Some(batches) = block.batches {
            for (span, weight) in izip!(batches, block.weights) {
                sums.add(bins.position(span.start), bins.position(span.end), weight as f64);
            }
        } else {
            for (start, weight) in izip!(block.rows.column(START).values(), block.weights) {
                sums.within[bins.position(start) as usize] += weight as f64;
            }
        }
    };
    let mut weights = vec![0.0; bins.count];
    for sums in
        source.fold(query.with(&selection), (&[START], false), || Spread::new(bins.count), add)?
    {
        sums.add_to(&mut weights);
    }
    Ok(Arc::new(Density { bins, weights }))
}

/// Spreads weights over runs of bins in constant time each.
pub(super) struct Spread {
    within: Vec<f64>,
    level_changes: Vec<f64>,
}

impl Spread {
    pub fn new(bins: usize) -> Self {
        Self { within: vec![0.0; bins + 2], level_changes: vec![0.0; bins + 2] }
    }

    pub fn add_to(&self, weights: &mut [f64]) {
        let mut level = 0.0;
        for (weight, within, change) in izip!(weights, &self.within, &self.level_changes) {
            level += change;
            // What is left after equal rises and falls is rounding error.
            *weight += within + if level > 0.5 { level } else { 0.0 };
        }
    }

    #[inline]
    pub fn add(&mut self, from: f64, to: f64, weight: f64) {
        let (first, last) = (from as usize, to as usize);
        if first == last {
            self.within[first] += weight;
            return;
        }
        let per_bin = weight / (to - from);
        self.within[first] += per_bin * ((first + 1) as f64 - from);
        self.within[last] += per_bin * (to - last as f64);
        self.level_changes[first + 1] += per_bin;
        self.level_changes[last] -= per_bin;
    }
}
