//! Allocation by site and by class, at a cost that suits a first look.

use std::sync::Arc;

use super::drilldown::Drilldown;
use super::evidence::{Evidence, EvidenceRow};
use crate::Result;
use crate::analysis::memory;
use crate::analysis::table::explain::filter_for;
use crate::analysis::table::{TableDef, key};
use crate::jvm::sources::{allocation, subsets};
use crate::model::{Source, event, field};
use crate::query::{
    Aggregate, By, Cell, Condition, Dimension, EventSet, FieldRef, Filter, Grouping, Input, Link,
    Measure, Query,
};

/// Decoding the stacks of more TLAB events takes seconds, and enough samples say the same.
const MOST_TLAB_EVENTS: usize = 200_000;
const LEAST_SAMPLES: usize = 2_000;

/// Whether a row's share rests on enough samples, as one may carry the bytes of any other site.
pub fn is_well_sampled(row: &EvidenceRow, all_bytes: i64) -> bool {
    let samples = row.integer(key::samples);
    samples > 1 && row.integer(key::bytes) / samples <= all_bytes / 5
}

pub fn by_site(query: Query) -> Result<Evidence> {
    split(query, &memory::ALLOCATION_BY_SITE, ("method", By::Site), |site| filter_for(query, site))
}

pub fn by_class(query: Query) -> Result<Evidence> {
    let filter = |class: &Cell| {
        let subject = FieldRef::Dimension(Dimension::Class);
        Condition::holding(subject, class, Default::default()).map(Filter::Field)
    };
    split(query, &memory::ALLOCATION_BY_CLASS, ("class", By::Dimension(Dimension::Class)), filter)
}

/// It has the view's key, `bytes` and `samples`.
fn split(
    query: Query,
    view: &'static TableDef,
    (key, by): (&str, By),
    filter: impl Fn(&Cell) -> Option<Filter>,
) -> Result<Evidence> {
    let count = |name| query.recording.count(name);
    if count(event::OBJECT_ALLOCATION_IN_NEW_TLAB) <= MOST_TLAB_EVENTS
        || count(event::OBJECT_ALLOCATION_SAMPLE) < LEAST_SAMPLES
    {
        return Evidence::of(query, view);
    }
    let samples = Input::new(event::OBJECT_ALLOCATION_SAMPLE)
        .only(&subsets::LATER_ALLOCATION_SAMPLES)
        .corrected(&allocation::SHARED_WEIGHTS);
    let table = Grouping::weighing([(samples, Measure::Field(field::weight))])
        .by(key, "", by)
        .with("bytes", "", Aggregate::Weight)
        .with("samples", "", Aggregate::Count)
        .run(query)?;
    if table.rows.is_empty() {
        return Evidence::of(query, view);
    }
    let event_set = |filter| EventSet { source: Source::Allocation, filters: vec![filter] };
    let link = |row: &[Cell]| Link::from(filter(&row[0]).map(event_set));
    Ok(Evidence {
        drilldown: Drilldown::to(view),
        sheet: Arc::new(table.linked(link)),
        is_form: false,
    })
}
