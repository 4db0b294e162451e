//! Visits the selected events of a type, a block at a time and in parallel.
//!
//! Counts, bytes and percentiles belong to the range that holds an event's start, while time is
//! clipped to the range. So the figures of adjacent ranges add up.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::mask::Keep;
use super::narrow::Narrowed;
use super::{Input, Query, TimeRange};
use crate::store::{Block, Column, Columns, DURATION, EventType, START, ThreadId};
use crate::{Result, Task};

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
    event_type: Arc<EventType>,
    /// The type's blocks that it visits.
    pub(super) within: Range<usize>,
    columns: Vec<(String, Arc<Columns>)>,
    narrowed: Arc<Narrowed>,
    range: TimeRange,
    task: &'a Task,
}

impl<'a> Query<'a> {
    /// Prepares to read `fields` of the selected events. A field that the type lacks is null.
    pub fn scan(self, input: &Input, fields: &[&str]) -> Result<Scan<'a>> {
        let (ty, range) = (self.recording.event_type(&input.event_type), self.selection.range);
        // Asking for everything at once decodes it in one pass.
        let start = (range != TimeRange::ALL).then_some(START);
        let judged = input.subset.into_iter().flat_map(|subset| subset.fields).copied();
        let filtered = self.filtered_fields(&ty).into_iter().chain(judged);
        let names = fields.iter().copied().chain(start).chain(filtered).unique().collect_vec();
        let columns = self.named_columns(&ty, &names)?;
        let columns = names.into_iter().map(str::to_owned).zip(columns).collect();
        let narrowed = self.narrow(input, &ty)?;
        Ok(Scan {
            within: 0..ty.blocks.len(),
            event_type: ty,
            columns,
            narrowed,
            range,
            task: self.task,
        })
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
                self.task.check()?;
                visit(&mut state, rows);
            }
            Ok(state)
        };
        (0..rayon::current_num_threads().min(blocks.len())).into_par_iter().map(work).collect()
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
        let blocks = self.within.clone().zip(&self.event_type.blocks[self.within.clone()]);
        let rows = blocks.map(|(index, block)| Rows { scan: self, index, block });
        rows.filter(|rows| {
            !matches!(self.narrowed.kept.0[rows.index], Keep::None) && rows.may_overlap()
        })
    }

    /// Divides it into runs of blocks: those wholly in the range, which give the same for any range
    /// that holds them, and the others.
    pub(super) fn split(&self, count: usize) -> (Vec<Self>, Vec<Self>) {
        let (Range { start, end }, length) =
            (self.within.clone(), self.within.len().div_ceil(count).max(1));
        let parts = (start..end)
            .step_by(length)
            .map(|first| Self { within: first..end.min(first + length), ..self.clone() });
        parts.partition(|part| {
            let blocks = part.within.clone().map(|index| Rows {
                scan: part,
                index,
                block: &part.event_type.blocks[index],
            });
            blocks.into_iter().all(|rows| rows.is_inside(rows.longest()))
        })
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
        if !self.is_inside(self.longest()) {
            for (row, (time, span)) in times.iter_mut().zip(self.spans()).enumerate() {
                let part = span.intersection(range);
                *time = match during {
                    None => part.length(),
                    Some(_) if part == span => continue,
                    Some(during) => {
                        let thread = ThreadId::from_cell(during.threads.0[self.index].get(row));
                        during.times.of(self.block.jvm, thread).covered(part)
                    }
                };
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
            || self.column(START).bounds().is_none_or(|starts| {
                *starts.start() < range.end
                    && starts.end().saturating_add(self.longest()) >= range.start
            })
    }
}
