//! Visits the selected events of a type, a block at a time and in parallel.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;
use rayon::prelude::*;

use super::context::{Input, Query};
use super::mask::Keep;
use super::overlap::Overlap;
use super::rows::{Rows, Scan};
use super::unrecorded::EarlyStarts;
use crate::Result;
use crate::model::TimeRange;
use crate::store::{DURATION, EventType, Footprint, START, Vectors};

/// A drag splits the events into this many parts, and reuses the results of those in range.
const PARTS: usize = 24;

/// The states of the workers that visited one part of a scan.
struct PartialStates<T>(Vec<T>);

impl<T: Footprint> Footprint for PartialStates<T> {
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
        let early = match names.iter().position(|&name| name == DURATION) {
            Some(at) if ty.count > 0 && ty.has_stack() => EarlyStarts::of(self, &ty, &columns[at])?,
            _ => Arc::default(),
        };
        let corrected = self.corrected(input, &ty, &names)?.into_iter();
        let columns = corrected.chain(names.into_iter().map(str::to_owned).zip(columns)).collect();
        let (kept, during) = (self.narrow(input, &ty)?, Overlap::of(self, &ty)?);
        Ok(Scan {
            within: 0..ty.blocks.len(),
            event_type: ty,
            columns,
            kept,
            during,
            early,
            range,
            input: input.clone(),
            query: self,
        })
    }

    /// Decodes what the scans of several inputs will read, in one pass through the recording.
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

    /// Adds the fields that selecting will read, since one pass for all is far quicker.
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

    /// Like [`Self::fold`], but a [draft](crate::Task::draft) revisits only parts at the range's
    /// moving end. `what` holds all that the states depend on, apart from the scan itself.
    pub fn fold_in_parts<T: Footprint + Clone + Send + Sync + 'static>(
        &self,
        what: impl Hash + Eq + Clone + Send + Sync + 'static,
        init: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Rows) + Sync,
    ) -> Result<Vec<T>> {
        let Query {
            recording, selection, task, is_matched, reveals_secrets, is_for_others, ..
        } = self.query;
        if !task.is_draft() || selection.range == TimeRange::ALL {
            return self.fold(init, visit);
        }
        let (count, mut states) = (self.event_type.blocks.len(), Vec::new());
        let secrecy = (reveals_secrets, is_for_others);
        let context = (self.input.clone(), selection.filters.clone(), is_matched, secrecy);
        let length = count.div_ceil(PARTS).max(1);
        for first in (0..count).step_by(length) {
            let part = Self { within: first..count.min(first + length), ..self.clone() };
            if part.blocks().next().is_some() {
                let extent = part.extent();
                let selected = extent.intersection(selection.range);
                let cache = if selected == extent { &recording.cache } else { &recording.recent };
                let key = (what.clone(), context.clone(), first, selected);
                states.extend_from_slice(
                    &cache.get_or_compute(key, || part.fold(&init, &visit).map(PartialStates))?.0,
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
        self.all_blocks()
            .filter(|rows| !matches!(self.kept.0[rows.index], Keep::None) && rows.may_overlap())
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

    pub(super) fn columns(&self, field: &str) -> Option<&Vectors> {
        self.columns.iter().find(|(name, _)| name == field).map(|(_, columns)| &**columns)
    }
}
