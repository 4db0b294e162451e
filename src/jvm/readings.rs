//! Reads the values of periodic events.

use itertools::Itertools;

use crate::Result;
use crate::input::FieldKind;
use crate::model::NULL;
use crate::query::{Aggregate, Grouping, Input, Query};
use crate::store::{JvmId, START};

/// The sum of `fields` in each event that has them, in order of JVM and time.
pub(crate) fn readings(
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
            (bits, FieldKind::Float(_)) => Some(f64::from_bits(bits as u64)),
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

/// One figure of the selected events of a type, for what no view has a column for.
pub fn figure(query: Query, event_type: &str, aggregate: Aggregate) -> Result<Option<f64>> {
    only_figure(query, Grouping::of([Input::new(event_type)]), aggregate)
}

pub fn only_figure<'a>(
    query: Query,
    events: Grouping<'a>,
    aggregate: Aggregate<'a>,
) -> Result<Option<f64>> {
    let table = events.with("", "", aggregate).run(query)?;
    Ok(table.rows.first().and_then(|row| row[0].as_number()))
}

/// A limit that the selected JVMs ran under, if one is set. No time or thread hides it.
pub fn limit(query: Query, event_type: &str, field: &str) -> Result<Option<i64>> {
    let jvms = query.selection.jvms_only();
    let most = figure(query.with(&jvms), event_type, Aggregate::Max(field))?;
    Ok(most.map(|most| most as i64).filter(|&most| most > 0))
}
