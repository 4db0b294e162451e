//! The heap and the collector's work over time, thinned to fit the screen.

use std::sync::Arc;

use itertools::Itertools;

use super::{density, vitals};
use crate::Result;
use crate::analysis::bins::{Spread, thin};
use crate::analysis::gc::heap_readings;
use crate::analysis::{Bins, Point};
use crate::jvm::readings::readings;
use crate::model::{IntervalSet, Source, TimeRange, event, field};
use crate::query::{Filter, Input, Query, Selection};
use crate::store::{DURATION, Footprint, JvmId, START};

/// A line through fewer collections than this says nothing about growth.
const LEAST_FOR_TREND: usize = 4;
const RATE_STEPS: usize = 60;

/// One JVM's heap and collections. Sizes are in bytes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Chart {
    pub used: Vec<Point>,
    pub committed: Vec<Point>,
    pub after_gc: Vec<Point>,
    /// The ends of the least-squares line through the heap after GC, within the selected range.
    pub trend: Option<[Point; 2]>,
    pub metaspace: Vec<Point>,
    /// The rate is in bytes a second, as steps.
    pub allocation_rate: Vec<Point>,
    pub pauses: Vec<TimeRange>,
    /// The collections that ran beside the program.
    pub concurrent: Vec<TimeRange>,
}

struct Whole(Chart);

impl Footprint for Whole {
    fn bytes(&self) -> usize {
        self.0.committed.bytes() * 4
    }
}

/// Makes the chart of the first selected JVM.
pub fn chart(query: Query, bins: Bins) -> Result<Chart> {
    let recording = query.recording;
    let Some(jvm) = (0..recording.jvms.len() as u32).map(JvmId).find(|&jvm| query.has_jvm(jvm))
    else {
        return Ok(Chart::default());
    };
    let own = Selection { filters: vec![Filter::jvm(recording.jvm(jvm))], ..Selection::default() };
    let (range, query) = (query.selection.range, query.with(&own));
    let whole: Arc<Whole> = recording.cache.get_or_compute(jvm, || whole(query, jvm).map(Whole))?;
    let Whole(whole) = &*whole;
    let vitals = vitals::vitals(query, bins)?.swap_remove(jvm.0 as usize);
    let is_near = |a: TimeRange, b: TimeRange| b.start.saturating_sub(a.end) < bins.width;
    let concurrent =
        whole.concurrent.iter().copied().filter(|span| !span.intersection(bins.range()).is_empty());
    Ok(Chart {
        used: vitals.heap,
        pauses: vitals.pauses,
        committed: thin(&whole.committed, bins),
        after_gc: thin(&whole.after_gc, bins),
        metaspace: thin(&whole.metaspace, bins),
        trend: trend(
            &whole.after_gc.iter().copied().filter(|point| range.contains(point.0)).collect_vec(),
        ),
        allocation_rate: if whole.allocation_rate.is_empty() {
            sampled_rate(query, bins)?
        } else {
            thin(&whole.allocation_rate, bins)
        },
        concurrent: concurrent
            .coalesce(
                |a, b| if is_near(a, b) { Ok(TimeRange { end: b.end, ..a }) } else { Err((a, b)) },
            )
            .collect(),
    })
}

fn whole(query: Query, jvm: JvmId) -> Result<Chart> {
    let steps = |event_type, field| -> Result<Vec<Point>> {
        let points = readings(query, &Input::new(event_type), &[field])?
            .into_iter()
            .filter(|it| it.0 == jvm)
            .map(|it| (it.1, it.2))
            .collect_vec();
        let steps = points.iter().tuple_windows().flat_map(|(&a, b)| [a, (b.0, a.1)]);
        Ok(steps
            .chain(
                points
                    .last()
                    .map(|last| (query.recording.duration_ns.max(last.0), last.1))
                    .into_iter()
                    .flat_map(|end| [points[points.len() - 1], end]),
            )
            .collect())
    };
    let heap = heap_readings(query)?
        .into_iter()
        .filter(|it| it.collection.0 == jvm && it.used >= 0)
        .sorted_by_key(|it| it.time)
        .collect_vec();
    let scan = query.scan(
        &Input::new(event::GARBAGE_COLLECTION),
        &[START, DURATION, field::sumOfPauses, field::name],
    )?;
    let concurrent = scan.collect(|rows, row| {
        let name = crate::jvm::settings::text(query, rows, field::name, row).unwrap_or_default();
        let is_concurrent = ["G1Old", "Concurrent", "Z", "Shenandoah"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        is_concurrent
            .then(|| TimeRange::of(rows.column(START).get(row), rows.column(DURATION).get(row)))
    });
    let concurrent = IntervalSet::new(concurrent.into_iter().flatten().collect()).ranges().to_vec();
    let growth = heap
        .iter()
        .tuple_windows()
        .filter(|(a, b)| a.is_after && !b.is_after && b.used > a.used && b.time > a.time);
    let growth = growth.map(|(a, b)| (a.time, b.time, (b.used - a.used) as f64));
    // Between pauses the heap only grows, by what is allocated. A concurrent collector also frees
    // memory then, so for one of those the allocation samples serve better.
    let frees_concurrently =
        !concurrent.is_empty() && query.recording.count(event::YOUNG_GARBAGE_COLLECTION) == 0;
    let allocation_rate = if !frees_concurrently {
        growth
            .flat_map(|(from, to, bytes)| {
                [from, to].map(|time| (time, bytes * 1e9 / to.abs_diff(from) as f64))
            })
            .collect()
    } else if query.recording.count(event::OBJECT_ALLOCATION_SAMPLE) == 0 {
        // Cycles can be microseconds apart, and one new page over so short a time is no rate.
        let bins = Bins::covering(TimeRange::of(0, query.recording.duration_ns), RATE_STEPS);
        let (mut spread, mut bytes) = (Spread::new(bins.count), vec![0.0; bins.count]);
        growth.for_each(|(from, to, grown)| {
            spread.add(bins.position(from), bins.position(to), grown)
        });
        spread.add_to(&mut bytes);
        rate_steps(bins, &bytes)
    } else {
        Vec::new()
    };
    Ok(Chart {
        committed: steps(event::GC_HEAP_SUMMARY, field::heapSpace_committedSize)?,
        metaspace: steps(event::METASPACE_SUMMARY, field::metaspace_used)?,
        after_gc: heap
            .iter()
            .filter(|it| it.is_after)
            .map(|it| (it.time, it.used as f64))
            .collect(),
        allocation_rate,
        concurrent,
        ..Chart::default()
    })
}

fn sampled_rate(query: Query, bins: Bins) -> Result<Vec<Point>> {
    let bins = Bins::covering(bins.range(), RATE_STEPS);
    Ok(rate_steps(bins, &density::density(query, &Source::Allocation, bins, None)?.weights))
}

fn rate_steps(bins: Bins, bytes: &[f64]) -> Vec<Point> {
    let starts = std::iter::successors(Some(bins.start), |time| time.checked_add(bins.width));
    let steps = starts.tuple_windows().zip(bytes).flat_map(|((from, to), bytes)| {
        [from, to].map(|time| (time, bytes * 1e9 / bins.width as f64))
    });
    if bytes.iter().any(|&bytes| bytes > 0.0) { steps.collect() } else { Vec::new() }
}

fn trend(points: &[Point]) -> Option<[Point; 2]> {
    let (first, last) = points
        .first()
        .zip(points.last())
        .filter(|(a, b)| points.len() >= LEAST_FOR_TREND && a.0 < b.0)?;
    let mean =
        |value: &dyn Fn(&Point) -> f64| points.iter().map(value).sum::<f64>() / points.len() as f64;
    let (time, size) = (mean(&|point| point.0 as f64), mean(&|point| point.1));
    let slope = mean(&|point| (point.0 as f64 - time) * (point.1 - size))
        / mean(&|point| (point.0 as f64 - time).powi(2));
    Some([first.0, last.0].map(|at| (at, size + slope * (at as f64 - time))))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_trend_is_the_least_squares_line() {
        let trend = super::trend(&[(0, 1.0), (10, 3.0), (20, 3.0), (30, 5.0)]).unwrap();
        assert_eq!(
            trend.map(|(time, size)| (time, (size * 10.0).round())),
            [(0, 12.0), (30, 48.0)]
        );
    }
}
