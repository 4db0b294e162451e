//! Applies a selection's filters to one event type. The range comes later, so that dragging it
//! repeats none of this.

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::context::{Input, Query, Subset};
use super::frame_verdicts::FrameVerdicts;
use super::mask::Mask;
use super::selection::{Filter, own_thread_field, thread_matcher};
use crate::Result;
use crate::input::FieldKind;
use crate::model::{IntervalSet, TimeRange};
use crate::store::{DURATION, EventType, JvmId, STACK, START, StackId, TextId, ThreadId, Vectors};

impl Query<'_> {
    /// The fields that narrowing this type will read.
    pub(super) fn filtered_fields<'t>(&self, ty: &'t EventType) -> Vec<&'t str> {
        let fields = |filter: &Filter| match filter {
            Filter::Jvm { .. } | Filter::Idle { .. } | Filter::Waits(_) => vec![],
            Filter::Thread(_) => Vec::from_iter(own_thread_field(ty)),
            Filter::Frame { .. } => vec![STACK],
            Filter::Field(test) => {
                Vec::from_iter(test.subject.field_in(ty).map(|field| &*field.name))
            }
            Filter::During(_) => {
                [START, DURATION].into_iter().chain(own_thread_field(ty)).collect()
            }
        };
        self.selection.filters.iter().flat_map(fields).collect()
    }

    pub(super) fn narrow(self, input: &Input, ty: &EventType) -> Result<Arc<Mask>> {
        let key = (input.clone(), self.selection.filters.clone(), self.reveals_secrets);
        self.recording.cache.get_or_compute(key, || {
            let masks = [
                self.subset_mask(input, ty)?,
                self.thread_mask(ty)?,
                self.frame_mask(ty)?,
                self.field_mask(ty)?,
                self.wait_mask(ty)?,
            ];
            let of_jvms = Mask::whole_blocks(ty, |block| self.has_jvm(block.jvm));
            Ok(masks.into_iter().flatten().fold(of_jvms, Mask::and))
        })
    }

    /// The verdicts of the frame filters on the stacks decoded so far, if there are such filters.
    pub fn frame_verdicts(self) -> Result<Option<Arc<FrameVerdicts>>> {
        let filters =
            self.selection.timeless(|filter| matches!(filter, Filter::Frame { .. })).filters;
        if filters.is_empty() {
            return Ok(None);
        }
        let (symbols, count) = (&self.recording.symbols, self.recording.symbols.stack_count());
        let judge = || FrameVerdicts::new(symbols, count, &filters);
        self.recording.cache.get_or_compute((filters.clone(), count), judge).map(Some)
    }

    /// One field of every event of a type, selected or not.
    pub fn column(&self, ty: &EventType, field: &str) -> Result<Arc<Vectors>> {
        self.columns(ty, [field]).map(|[column]| column)
    }

    pub fn columns<const N: usize>(
        &self,
        ty: &EventType,
        fields: [&str; N],
    ) -> Result<[Arc<Vectors>; N]> {
        let columns = self.named_columns(ty, &fields)?;
        Ok(std::array::from_fn(|index| columns[index].clone()))
    }

    pub fn named_columns(&self, ty: &EventType, fields: &[&str]) -> Result<Vec<Arc<Vectors>>> {
        let columns = self.recording.columns(ty, fields, self.task)?;
        if self.reveals_secrets || !(self.semantics.may_hold_secrets)(ty) {
            return Ok(columns);
        }
        izip!(fields, columns)
            .map(|(field, it)| (self.semantics.mask_secrets)(*self, ty, field, it))
            .collect()
    }

    /// The events whose text field passes. If the type has no such field, none does.
    pub fn text_mask(
        &self,
        ty: &EventType,
        field: &str,
        keep: impl Fn(&str) -> bool + Sync,
    ) -> Result<Mask> {
        let field = if ty.has(field, FieldKind::Text) { field } else { "" };
        Ok(Mask::by_distinct_value(&*self.column(ty, field)?, |cell| {
            TextId::from_cell(cell).is_some_and(|id| keep(self.recording.symbols.text(id)))
        }))
    }

    fn wait_mask(self, ty: &EventType) -> Result<Option<Mask>> {
        let masks = self.selection.filters.iter().filter_map(|filter| match filter {
            Filter::Waits(class) if filter.applies_to(ty) => {
                Some(self.mask_of((self.semantics.waits)(*class), ty))
            }
            _ => None,
        });
        masks.process_results(|masks| masks.reduce(Mask::and))
    }

    pub(super) fn has_filter(&self, ty: &EventType, is_wanted: impl Fn(&Filter) -> bool) -> bool {
        self.selection.filters.iter().any(|filter| is_wanted(filter) && filter.applies_to(ty))
    }

    fn subset_mask(self, input: &Input, ty: &EventType) -> Result<Option<Mask>> {
        input.subset.map(|subset| self.mask_of(subset, ty)).transpose()
    }

    /// Which events of a type are in a subset, whatever is selected.
    pub fn mask_of(self, subset: &'static Subset, ty: &EventType) -> Result<Mask> {
        let overrides = self.selection.cleared();
        let build = || (subset.mask)(self.with(&overrides), ty);
        let key = (subset.name, ty.name.clone(), overrides.clone());
        Ok(Mask::clone(&*self.recording.cache.get_or_compute(key, build)?))
    }

    /// For each JVM, when it was being recorded; never, if it is not selected.
    pub fn recorded_times(&self) -> Vec<IntervalSet> {
        let of_jvm = |jvm| {
            let spans = self.recording.recorded_spans(jvm).take_while(|_| self.has_jvm(jvm));
            IntervalSet::new(spans.map(|(start, end)| TimeRange { start, end }).collect())
        };
        (0..self.recording.jvms.len() as u32).map(JvmId).map(of_jvm).collect()
    }

    pub fn has_jvm(&self, id: JvmId) -> bool {
        let jvm = self.recording.jvm(id);
        let verdicts = self.selection.filters.iter().filter_map(|filter| match *filter {
            Filter::Jvm { pid, start_ns } => {
                Some(pid == jvm.pid && (start_ns.is_none() || start_ns == jvm.start_ns))
            }
            _ => None,
        });
        verdicts.reduce(|a, b| a || b).unwrap_or(true)
    }

    fn thread_mask(&self, ty: &EventType) -> Result<Option<Mask>> {
        let is_filtered = self.has_filter(ty, |filter| matches!(filter, Filter::Thread(_)));
        let Some(field) = own_thread_field(ty).filter(|_| is_filtered) else { return Ok(None) };
        let threads = self.column(ty, field)?;
        let matches = thread_matcher(&self.selection.filters)?;
        let is_kept = self.recording.symbols.threads().map(matches).collect_vec();
        let keep = |cell| ThreadId::from_cell(cell).is_some_and(|id| is_kept[id.index()]);
        Ok(Some(Mask::by_value(&threads, keep)))
    }

    fn frame_mask(self, ty: &EventType) -> Result<Option<Mask>> {
        if !self.has_filter(ty, |filter| matches!(filter, Filter::Frame { .. })) {
            return Ok(None);
        }
        let stacks = self.column(ty, STACK)?;
        Ok(self.frame_verdicts()?.map(|verdicts| {
            Mask::by_value(&stacks, |cell| verdicts.of(StackId::from_cell(cell)).is_kept)
        }))
    }

    fn field_mask(&self, ty: &EventType) -> Result<Option<Mask>> {
        let (mut required, mut alternatives) = (Vec::new(), Vec::new());
        for filter in &self.selection.filters {
            if let Filter::Field(condition) = filter
                && let Some(field) = condition.subject.field_in(ty)
            {
                let values = Query { is_for_others: false, ..*self }.column(ty, &field.name)?;
                let mask = condition.mask(field, &values, self.recording)?;
                match condition.operator.is_alternative() {
                    true => alternatives.push((&field.name, mask)),
                    false => required.push(mask),
                }
            }
        }
        let by_field = alternatives.into_iter().into_grouping_map().reduce(|a, _, b| a.or(b));
        Ok(required.into_iter().chain(by_field.into_values()).reduce(Mask::and))
    }
}

impl Query<'_> {
    /// How long the selected JVMs were recorded for in the selected range, added up.
    pub fn elapsed(self) -> i64 {
        let times = self.recorded_times();
        times.iter().map(|it| it.covered(self.selection.range)).fold(0, i64::saturating_add)
    }

    /// The selected part of the recorded time, from its first instant to its last.
    pub fn span(self) -> TimeRange {
        let times = self.recorded_times();
        let all = || times.iter().flat_map(|times| times.ranges());
        let start = all().map(|it| it.start).min().unwrap_or(0);
        let end = all().map(|it| it.end).max().unwrap_or(0);
        TimeRange { start, end }.intersection(self.selection.range)
    }
}
