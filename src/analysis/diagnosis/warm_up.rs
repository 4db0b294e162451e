//! Tells when the JIT compilers settled down.

use itertools::Itertools;

use crate::Result;
use crate::model::{TimeRange, event, field, units};
use crate::query::{Input, Query};
use crate::store::START;

/// Compilations a second. A warm program stays under this, or under a tenth of its peak.
const LEAST_RATE: f64 = 50.0;
/// A shorter lull does not end warm-up.
const LULL_READINGS: usize = 3;
/// A JVM that started this shortly before the recording is known to have begun with no code.
const JUST_STARTED_NS: i64 = 5_000_000_000;

pub(crate) struct WarmUp {
    pub span: TimeRange,
    pub compilations: i64,
    /// Otherwise it lasts for as long as there are readings.
    pub ends: bool,
}

/// When warm-up ends, if the recording starts with it. It ignores the selection's range.
pub fn warm_up(query: Query) -> Result<Option<i64>> {
    Ok(find(query)?.filter(|it| it.ends).map(|it| it.span.end))
}

/// That of the first selected JVM.
pub(super) fn find(query: Query) -> Result<Option<WarmUp>> {
    let (recording, Some(jvm)) = (query.recording, query.jvms().next()) else { return Ok(None) };
    let scan = query
        .unfiltered()
        .scan(&Input::new(event::COMPILER_STATISTICS), &[START, field::compileCount])?;
    let readings = scan.collect(|rows, row| {
        let reading = (rows.column(START).get(row), rows.column(field::compileCount).get(row));
        (rows.block.jvm == jvm).then_some(reading)
    });
    let started = recording.jvm(jvm).start_ns.map(|it| it.saturating_sub(recording.start_ns));
    let birth = started.filter(|&time| time > -JUST_STARTED_NS).map(|time| (time, 0));
    let readings = readings.into_iter().flatten().chain(birth).sorted().collect_vec();
    let rates = readings.iter().tuple_windows().map(|(was, now)| {
        units::share(now.1.saturating_sub(was.1), now.0.saturating_sub(was.0)) * 1e9
    });
    let rates = rates.collect_vec();
    let least = rates.iter().fold(LEAST_RATE, |least, rate| least.max(rate / 10.0));
    let is_lull = |rates: &[f64]| rates.iter().all(|&rate| rate < least);
    let lull = rates.windows(LULL_READINGS).position(is_lull);
    let last = lull.unwrap_or(rates.len());
    Ok((!is_lull(&rates[..last])).then(|| WarmUp {
        span: TimeRange { start: readings[0].0.max(0), end: readings[last].0 },
        compilations: readings[last].1.saturating_sub(readings[0].1),
        ends: lull.is_some(),
    }))
}
