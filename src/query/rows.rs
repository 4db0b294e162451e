//! One block of a scan, and how much of each of its events is selected.
//!
//! Counts, bytes and percentiles belong to the range that holds an event's start, while time is
//! clipped to the range. So the figures of adjacent ranges add up.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use itertools::izip;

use super::context::{ESTIMATE, Input, Query};
use super::mask::Mask;
use super::overlap::Overlap;
use super::unrecorded::EarlyStarts;
use crate::model::TimeRange;
use crate::store::{Block, DURATION, EventType, START, ThreadId, Vector, Vectors};

/// What an event weighs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Measure {
    Count,
    /// The part of its duration that is selected.
    Time,
    Field(&'static str),
}

impl Measure {
    /// The field to ask a scan for.
    pub fn field(self) -> &'static str {
        match self {
            Self::Count => "",
            Self::Time => DURATION,
            Self::Field(name) => name,
        }
    }
}

/// One block of a scan. Its vectors have an item for every row, selected or not.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(super) scan: &'a Scan<'a>,
    /// The block's position among the type's blocks.
    pub index: usize,
    pub block: &'a Block,
}

impl<'a> Rows<'a> {
    pub fn event_type(&self) -> &'a EventType {
        &self.scan.event_type
    }

    /// Whether the scan was asked for the field.
    pub fn has(&self, field: &str) -> bool {
        self.scan.columns(field).is_some()
    }

    pub fn column(&self, field: &str) -> &'a Vector {
        &self.scan.columns(field).expect("the scan was asked for the field").0[self.index]
    }

    /// Whether each event passes the filters and starts in the selected times.
    pub fn counted(&self) -> Vec<bool> {
        let range = self.scan.range;
        let mut counted = match self.is_inside(0) {
            true => vec![true; self.block.rows.len()],
            false => self.column(START).map(|start| range.contains(start)),
        };
        self.scan.kept.0[self.index].clear_others(&mut counted);
        if let Some(during) = &self.scan.during {
            during.starts_inside.0[self.index].clear_others(&mut counted);
        }
        counted
    }

    /// How much of each event's duration is selected, scaled up if it stands for more.
    pub fn clipped(&self) -> Vec<i64> {
        let mut times = self.selected_times();
        if self.has(ESTIMATE) {
            let [durations, estimates] = [DURATION, ESTIMATE].map(|it| self.column(it).values());
            for (time, duration, estimate) in izip!(&mut times, durations, estimates) {
                *time = (i128::from(*time) * i128::from(estimate) / i128::from(duration.max(1)))
                    .min(self.scan.range.length().into()) as i64;
            }
        }
        times
    }

    fn selected_times(&self) -> Vec<i64> {
        let (range, during) = (self.scan.range, self.scan.during.as_ref());
        let whole =
            during.map_or_else(|| self.column(DURATION), |during| &during.covered.0[self.index]);
        let mut times = whole.map(|time| time.max(0));
        match during {
            None if self.is_inside(self.longest()) => {}
            None => {
                for (time, start) in times.iter_mut().zip(self.column(START).values()) {
                    *time = TimeRange::of(start, *time).intersection(range).length();
                }
            }
            Some(_) if self.is_inside(self.longest()) && !self.are_samples() => {}
            Some(during) => {
                for (row, (time, span)) in times.iter_mut().zip(self.spans()).enumerate() {
                    let part = span.intersection(range);
                    // The filter's overlaps go by recorded durations, which samples lack.
                    if part != span || self.are_samples() {
                        let thread = ThreadId::from_cell(during.threads.0[self.index].get(row));
                        *time = during.times.of(self.block.jvm, thread).covered(part);
                    }
                }
            }
        }
        for &(row, start) in self.scan.early.in_block(self.index) {
            let recorded = self.scan.early.recorded(self.block.jvm);
            times[row] = self.parts_from(start, row).iter().map(|&it| recorded.covered(it)).sum();
        }
        self.scan.kept.0[self.index].clear_others(&mut times);
        times
    }

    /// See [`Correction::is_of_samples`](super::Correction::is_of_samples).
    pub fn are_samples(&self) -> bool {
        self.scan.input.correction.is_some_and(|it| it.is_of_samples)
    }

    /// Whether any of each event's duration is selected.
    pub fn lasting(&self) -> Vec<bool> {
        self.clipped().iter().map(|&time| time > 0).collect()
    }

    /// The selected parts of a selected event.
    pub fn selected_parts(&self, row: usize) -> Vec<TimeRange> {
        self.parts_from(self.column(START).get(row), row)
    }

    fn parts_from(&self, start: i64, row: usize) -> Vec<TimeRange> {
        let span = TimeRange::of(start, self.column(DURATION).get(row));
        let span = span.intersection(self.scan.range);
        let Some(during) = &self.scan.during else { return vec![span] };
        let thread = ThreadId::from_cell(during.threads.0[self.index].get(row));
        let times = during.times.of(self.block.jvm, thread).overlapping(span);
        times.iter().map(|time| time.intersection(span)).collect()
    }

    /// Events that are not selected weigh zero. `counted` is [`Self::counted`].
    pub fn weights(&self, measure: Measure, counted: &[bool]) -> Vec<i64> {
        match measure {
            Measure::Count => counted.iter().map(|&is_counted| is_counted.into()).collect(),
            Measure::Time => self.clipped(),
            Measure::Field(name) => {
                let mut weights = self.column(name).values();
                for (weight, &is_counted) in weights.iter_mut().zip(counted) {
                    *weight = if is_counted { (*weight).max(0) } else { 0 };
                }
                weights
            }
        }
    }

    /// The scan must include the start and the duration.
    pub fn spans(&self) -> impl Iterator<Item = TimeRange> + use<> {
        izip!(self.column(START).values(), self.column(DURATION).values())
            .map(|(start, duration)| TimeRange::of(start, duration))
    }

    fn longest(&self) -> i64 {
        let bounds = self.scan.columns(DURATION).and_then(|columns| columns.0[self.index].bounds());
        bounds.map_or(0, |bounds| (*bounds.end()).max(0))
    }

    pub(super) fn extent(&self) -> Option<TimeRange> {
        let (start, last) = self.column(START).bounds()?.into_inner();
        Some(TimeRange { start, end: last.saturating_add(self.longest()).saturating_add(1) })
    }

    /// Whether the range holds every event, if none lasts more than `longest`.
    fn is_inside(&self, longest: i64) -> bool {
        let range = self.scan.range;
        range == TimeRange::ALL
            || self.column(START).bounds().is_some_and(|starts| {
                range.contains(*starts.start())
                    && range.contains(starts.end().saturating_add(longest))
            })
    }

    /// Goes by the events' own times, which a chunk's header does not bound.
    pub(super) fn may_overlap(&self) -> bool {
        let range = self.scan.range;
        range == TimeRange::ALL
            || self
                .extent()
                .is_none_or(|extent| extent.start < range.end && extent.end > range.start)
    }
}

#[derive(Clone)]
pub struct Scan<'a> {
    pub(super) input: Input,
    pub(super) event_type: Arc<EventType>,
    /// The type's blocks that it visits.
    pub(super) within: Range<usize>,
    pub(super) columns: Vec<(String, Arc<Vectors>)>,
    /// The events that the selection keeps, leaving time aside.
    pub(super) kept: Arc<Mask>,
    pub(super) during: Option<Arc<Overlap>>,
    pub(super) early: Arc<EarlyStarts>,
    pub(super) range: TimeRange,
    pub(super) query: Query<'a>,
}
