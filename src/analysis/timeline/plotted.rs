//! What a chart above a table shows.

use itertools::Itertools;

use super::series::{Gauge, Series, SeriesLine};
use super::{density, series};
use crate::Result;
use crate::analysis::Bins;
use crate::model::{Source, Unit};
use crate::query::{EventSet, Query};

/// A rate is taken over this many bins. In fewer, sampling noise is all that one sees.
const BINS_IN_A_STEP: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub enum Plotted {
    Gauge(Gauge),
    /// A source's weight per second, and that of a part of it.
    Rate(Source, Option<EventSet>),
    /// A field of some event types, which are given by their full names.
    Field(Vec<String>, String),
}

impl Plotted {
    pub fn title(&self) -> String {
        match self {
            Self::Gauge(gauge) => gauge.title.to_owned(),
            Self::Rate(source, _) if source.unit() == Unit::Nanoseconds => {
                format!("{}, as threads that wait", source.title())
            }
            Self::Rate(source, _) => format!("{} per second", source.title()),
            Self::Field(_, field) => field.clone(),
        }
    }

    pub fn series(&self, query: Query, bins: Bins) -> Result<Series> {
        match self {
            Self::Gauge(gauge) => gauge.series(query, bins),
            Self::Rate(source, part) => rates(query, source, part.as_ref(), bins),
            Self::Field(types, field) => of_field(query, types, field, bins),
        }
    }
}

fn rates(query: Query, source: &Source, part: Option<&EventSet>, bins: Bins) -> Result<Series> {
    let steps = Bins::covering(bins.range(), bins.count / BINS_IN_A_STEP);
    let (unit, per) = match source.unit() {
        Unit::Nanoseconds => (Unit::Plain, 1.0),
        Unit::Bytes => (Unit::BytesPerSecond, 1e9),
        _ => (Unit::Plain, 1e9),
    };
    let line = |(name, event_set): (&str, &EventSet)| {
        let selection = query.selection.narrowed(&event_set.filters);
        let density = density::density(query.with(&selection), &event_set.source, steps, None)?;
        let corners = |(step, weight): (i64, &f64)| {
            let time = |step: i64| steps.start.saturating_add(step.saturating_mul(steps.width));
            [step, step + 1].map(|it| (time(it), weight * per / steps.width as f64))
        };
        Ok(SeriesLine {
            name: name.to_owned(),
            points: (0..).zip(&density.weights).flat_map(corners).collect(),
        })
    };
    let whole = EventSet { source: source.clone(), filters: Vec::new() };
    let part =
        part.filter(|it| it.source.unit() == source.unit()).map(|it| ("the highlighted row", it));
    let lines = [("all", &whole)].into_iter().chain(part).map(line).collect::<Result<_>>()?;
    Ok(Series { unit, lines, omitted: 0 })
}

/// Types whose field has another unit than the first's are left out.
fn of_field(query: Query, types: &[String], field: &str, bins: Bins) -> Result<Series> {
    let having = types.iter().map(|name| query.recording.event_type(name));
    let having = having.filter(|ty| series::number_field(ty, field).is_ok()).collect_vec();
    let mut all = Series::default();
    for ty in &having {
        let mut own =
            series::series(query, &crate::query::Input::new(&ty.name), &[field], None, bins)?;
        if having.len() > 1 {
            own.lines
                .iter_mut()
                .for_each(|line| line.name = format!("{}: {}", ty.label, line.name));
        }
        if all.lines.is_empty() || own.unit == all.unit {
            all.unit = own.unit;
            all.lines.extend(own.lines);
        } else {
            all.omitted += own.lines.len();
        }
    }
    Ok(all.thinned())
}
