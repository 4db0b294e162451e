//! Visits the selected events of a type, a block at a time and in parallel.
//!
//! Counts, bytes and percentiles belong to the range that holds an event's start, while time is
//! clipped to the range. So the figures of adjacent ranges add up.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::mask::Keep;
use super::narrow::Narrowed;
use super::{Input, Query, TimeRange};
use crate::Result;
use crate::store::{Block, Column, Columns, DURATION, EventType, Footprint, START, ThreadId};

/// During a drag, the result for each such part of the events is kept while the range holds it.
const PARTS: usize = 24;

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

#[derive(Clone)]
pub struct Scan<'a> {
    input: Input,
    event_type: Arc<EventType>,
    /// The type's blocks that it visits.
    within: Range<usize>,
    columns: Vec<(String, Arc<Columns>)>,
    narrowed: Arc<Narrowed>,
    range: TimeRange,
    query: Query<'a>,
}

/// The states of the workers that visited one part of a scan.
struct Kept<T>(Vec<T>);

impl<T: Footprint> Footprint for Kept<T> {
    fn bytes(&self) -> usize {
        self.0.iter().map(T::bytes).sum()
    }
}

impl<'a> Query<'a> {
    /// Prepares to read `fields` of the selected events. A field that the type lacks is null.
    pub fn scan(self, input: &Input, fields: &[&str]) -> Result<Scan<'a>> {
        let (ty, range) = (self.recording.event_type(&input.event_type), self.selection.range);
        let names = self.fields_to_scan(input, &ty, fields);
        let columns = self.named_columns(&ty, &names)?;
        let columns = names.into_iter().map(str::to_owned).zip(columns).collect();
        let narrowed = self.narrow(input, &ty)?;
        Ok(Scan {
            within: 0..ty.blocks.len(),
            event_type: ty,
            columns,
            narrowed,
            range,
            input: input.clone(),
            query: self,
        })
    }

    /// The same for several inputs, whose events are decoded in one pass through the recording.
    pub fn scans(self, wanted: &[(&Input, Vec<&str>)]) -> Result<Vec<Scan<'a>>> {
        self.decode(wanted)?;
        wanted.iter().map(|(input, fields)| self.scan(input, fields)).collect()
    }

    /// Only the decoding that [`Self::scans`] would do.
    pub fn decode(self, wanted: &[(&Input, Vec<&str>)]) -> Result<()> {
        let types =
            wanted.iter().map(|it| self.recording.event_type(&it.0.event_type)).collect_vec();
        let mut by_type = Vec::<(&EventType, Vec<_>)>::new();
        for ((input, fields), ty) in wanted.iter().zip(&types) {
            let names = self.fields_to_scan(input, ty, fields);
            match by_type.iter_mut().find(|known| known.0.name == ty.name) {
                Some(known) => known.1.extend(names),
                None => by_type.push((ty, names)),
            }
        }
        self.recording.columns_of_types(&by_type, self.task).map(drop)
    }

    /// With those that selecting will read, since one pass for all is far quicker.
    fn fields_to_scan<'t>(
        self,
        input: &Input,
        ty: &'t EventType,
        fields: &[&'t str],
    ) -> Vec<&'t str> {
        let start = (self.selection.range != TimeRange::ALL).then_some(START);
        let judged = input.subset.into_iter().flat_map(|subset| subset.fields).copied();
        let filtered = self.filtered_fields(ty).into_iter().chain(judged);
        fields.iter().copied().chain(start).chain(filtered).unique().collect()
    }
}

impl Scan<'_> {
    /// Gives each worker thread a state from `init`, and returns the states.
    pub fn fold<T: Send>(
        &self,
        init: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Rows) + Sync,
    ) -> Result<Vec<T>> {
        let (blocks, next) = (self.blocks().collect_vec(), AtomicUsize::new(0));
        let work = |_| {
            let mut state = init();
            while let Some(&rows) = blocks.get(next.fetch_add(1, Relaxed)) {
                self.query.task.check()?;
                visit(&mut state, rows);
            }
            Ok(state)
        };
        (0..rayon::current_num_threads().min(blocks.len())).into_par_iter().map(work).collect()
    }

    /// The same, but in a [draft](crate::Task::draft) only the parts at the range's moving end are
    /// visited again. `what` holds all that the states depend on, apart from the scan itself.
    pub fn fold_in_parts<T: Footprint + Clone + Send + Sync + 'static>(
        &self,
        what: impl Hash + Eq + Clone + Send + Sync + 'static,
        init: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Rows) + Sync,
    ) -> Result<Vec<T>> {
        let Query { recording, selection, task, is_matched, reveals_secrets } = self.query;
        if !task.is_draft() || selection.range == TimeRange::ALL {
            return self.fold(init, visit);
        }
        let (count, mut states) = (self.event_type.blocks.len(), Vec::new());
        let context = (self.input.clone(), selection.filters.clone(), is_matched, reveals_secrets);
        let length = count.div_ceil(PARTS).max(1);
        for first in (0..count).step_by(length) {
            let part = Self { within: first..count.min(first + length), ..self.clone() };
            if part.blocks().next().is_some() {
                let extent = part.extent();
                let selected = extent.intersection(selection.range);
                let cache = if selected == extent { &recording.cache } else { &recording.recent };
                let key = (what.clone(), context.clone(), first, selected);
                states.extend_from_slice(
                    &cache.get_or_compute(key, || part.fold(&init, &visit).map(Kept))?.0,
                );
            }
        }
        Ok(states)
    }

    /// What `read` makes of each counted event, in file order. This suits types with few events.
    pub fn collect<T>(&self, mut read: impl FnMut(&Rows, usize) -> T) -> Vec<T> {
        let mut items = Vec::new();
        for rows in self.blocks() {
            items.extend(
                rows.counted().into_iter().positions(|kept| kept).map(|row| read(&rows, row)),
            );
        }
        items
    }

    /// The blocks that may hold selected events, in file order.
    pub fn blocks(&self) -> impl Iterator<Item = Rows<'_>> {
        self.all_blocks().filter(|rows| {
            !matches!(self.narrowed.kept.0[rows.index], Keep::None) && rows.may_overlap()
        })
    }

    /// A range that holds all its events, selected or not.
    fn extent(&self) -> TimeRange {
        let extents = self.all_blocks().map(|rows| rows.extent().unwrap_or(TimeRange::ALL));
        extents.reduce(TimeRange::hull).unwrap_or(TimeRange::ALL)
    }

    fn all_blocks(&self) -> impl Iterator<Item = Rows<'_>> {
        let blocks = self.within.clone().zip(&self.event_type.blocks[self.within.clone()]);
        blocks.map(|(index, block)| Rows { scan: self, index, block })
    }

    fn columns(&self, field: &str) -> Option<&Columns> {
        self.columns.iter().find(|(name, _)| name == field).map(|(_, columns)| &**columns)
    }
}

/// One block of a scan. Its vectors have an item for every row, selected or not.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    scan: &'a Scan<'a>,
    /// Among the type's blocks.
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

    pub fn column(&self, field: &str) -> &'a Column {
        &self.scan.columns(field).expect("the scan was asked for the field").0[self.index]
    }

    /// Whether each event passes the filters and starts in the selected times.
    pub fn counted(&self) -> Vec<bool> {
        let range = self.scan.range;
        let mut counted = match self.is_inside(0) {
            true => vec![true; self.block.rows.len()],
            false => self.column(START).map(|start| range.contains(start)),
        };
        self.scan.narrowed.kept.0[self.index].clear_others(&mut counted);
        if let Some(during) = &self.scan.narrowed.during {
            during.starts_inside.0[self.index].clear_others(&mut counted);
        }
        counted
    }

    /// How much of each event's duration is selected.
    pub fn clipped(&self) -> Vec<i64> {
        let (range, during) = (self.scan.range, self.scan.narrowed.during.as_ref());
        let whole =
            during.map_or_else(|| self.column(DURATION), |during| &during.covered.0[self.index]);
        let mut times = whole.map(|time| time.max(0));
        match during {
            _ if self.is_inside(self.longest()) => {}
            None => {
                for (time, start) in times.iter_mut().zip(self.column(START).values()) {
                    *time = TimeRange::of(start, *time).intersection(range).length();
                }
            }
            Some(during) => {
                for (row, (time, span)) in times.iter_mut().zip(self.spans()).enumerate() {
                    let part = span.intersection(range);
                    if part != span {
                        let thread = ThreadId::from_cell(during.threads.0[self.index].get(row));
                        *time = during.times.of(self.block.jvm, thread).covered(part);
                    }
                }
            }
        }
        self.scan.narrowed.kept.0[self.index].clear_others(&mut times);
        times
    }

    /// The selected parts of a selected event, which add up to its [`Self::clipped`] time.
    pub fn selected_parts(&self, row: usize) -> Vec<TimeRange> {
        let span = TimeRange::of(self.column(START).get(row), self.column(DURATION).get(row));
        let span = span.intersection(self.scan.range);
        let Some(during) = &self.scan.narrowed.during else { return vec![span] };
        let thread = ThreadId::from_cell(during.threads.0[self.index].get(row));
        let times = during.times.of(self.block.jvm, thread).overlapping(span);
        times.iter().map(|time| time.intersection(span)).collect()
    }

    /// Zero for events that are not selected. `counted` is [`Self::counted`].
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

    /// Needs the start and the duration.
    pub fn spans(&self) -> impl Iterator<Item = TimeRange> + use<> {
        izip!(self.column(START).values(), self.column(DURATION).values())
            .map(|(start, duration)| TimeRange::of(start, duration))
    }

    fn longest(&self) -> i64 {
        let bounds = self.scan.columns(DURATION).and_then(|columns| columns.0[self.index].bounds());
        bounds.map_or(0, |bounds| (*bounds.end()).max(0))
    }

    fn extent(&self) -> Option<TimeRange> {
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
    fn may_overlap(&self) -> bool {
        let range = self.scan.range;
        range == TimeRange::ALL
            || self
                .extent()
                .is_none_or(|extent| extent.start < range.end && extent.end > range.start)
    }
}
