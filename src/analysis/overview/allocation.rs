//! Allocation by site and by class, at a cost that suits a first look.

use std::sync::Arc;

use super::Lead;
use super::proof::Proof;
use crate::Result;
use crate::analysis::latencies::filter_for;
use crate::analysis::source::{ALLOCATION_SAMPLE, IN_NEW_TLAB};
use crate::analysis::{Link, Sheet, Source, Topic, allocation, subsets};
use crate::query::{Aggregate, By, Cell, Condition, Dimension, Filter, Grouping, Input};
use crate::query::{Measure, Query, Subject};

/// Decoding the stacks of more TLAB events takes seconds, and enough samples say the same.
const MOST_TLAB_EVENTS: usize = 200_000;
const LEAST_SAMPLES: usize = 2_000;

pub fn by_site(query: Query) -> Result<Proof> {
    split(query, "allocation-by-site", ("method", By::Site), |site| filter_for(query, site))
}

pub fn by_class(query: Query) -> Result<Proof> {
    let filter = |class: &Cell| {
        let subject = Subject::Dimension(Dimension::Class);
        Condition::holding(subject, class, Default::default()).map(Filter::Field)
    };
    split(query, "allocation-by-class", ("class", By::Dimension(Dimension::Class)), filter)
}

/// It has the view's key, `bytes` and `samples`.
fn split(
    query: Query,
    view: &'static str,
    (key, by): (&str, By),
    filter: impl Fn(&Cell) -> Option<Filter>,
) -> Result<Proof> {
    let count = |name| query.recording.count(name);
    if count(IN_NEW_TLAB) <= MOST_TLAB_EVENTS || count(ALLOCATION_SAMPLE) < LEAST_SAMPLES {
        return Proof::of(query, view);
    }
    let samples = Input::new(ALLOCATION_SAMPLE)
        .only(&subsets::LATER_ALLOCATION_SAMPLES)
        .corrected(&allocation::SHARED_WEIGHTS);
    let table = Grouping::weighing([(samples, Measure::Field("weight"))])
        .by(key, "", by)
        .with("bytes", "", Aggregate::Weight)
        .with("samples", "", Aggregate::Count)
        .run(query)?;
    if table.rows.is_empty() {
        return Proof::of(query, view);
    }
    let topic = |filter| Topic { source: Source::Allocation, filters: vec![filter] };
    let link = |row: &[Cell]| Link { topic: filter(&row[0]).map(topic), is_expandable: false };
    Ok(Proof { lead: Lead::to(view), sheet: Arc::new(Sheet::linked(table, link)) })
}
