//! Says what a source measures, and how far to trust it.

mod absence;
mod measures;
mod stacks;

use itertools::Itertools;

pub use self::absence::Absence;
use self::absence::absence;
pub(super) use self::absence::filtered_out;
use self::measures::{caveats, measures};
pub use self::stacks::unjudged;
use self::stacks::{Tally, stack_notes, tally};
use super::Source;
use super::settings::{Settings, text};
use super::source::{CPU_TIME_SAMPLE, EXECUTION_SAMPLE};
use crate::Result;
use crate::query::{Filter, Input, Mask, Measure, Query, units};
use crate::store::ThreadId;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Notes {
    /// The first says what the source measures.
    pub sentences: Vec<String>,
    pub absence: Option<Absence>,
}

pub fn of_source(query: Query, source: &Source) -> Result<Notes> {
    let (tally, settings) = (tally(query, source)?, Settings::of(query)?);
    let mut notes = Notes::default();
    if tally.events == 0 && tally.weight == 0 {
        let absence = absence(query, source, &settings)?;
        notes.sentences.push(absence.explain(source.title()));
        notes.absence = Some(absence);
    } else {
        notes.sentences.push(measures(query, source, &settings, tally)?);
        notes.sentences.extend(caveats(query, source)?);
        notes.sentences.extend(sampling_notes(query, source, tally)?);
    }
    if !matches!(notes.absence, Some(Absence::NotRecorded { .. })) {
        notes.sentences.extend(limits(source, &settings));
        notes.sentences.extend(stack_notes(tally));
        notes.sentences.extend(unjudged(query, source)?);
        notes.sentences.extend(virtual_threads(query, source)?);
    }
    notes.sentences.extend(left_alone(query, source));
    notes.sentences.extend(missing_jvms(query, source)?);
    if let Some(Absence::NotRecorded { .. }) = notes.absence {
        let recorded = Source::recorded(query)?.iter().map(|it| it.name().to_owned()).join(", ");
        notes.sentences.extend(
            (!recorded.is_empty())
                .then(|| format!("(The recording has these sources: {recorded}.)")),
        );
    }
    if query.selection.range.start >= query.recording.duration_ns {
        notes
            .sentences
            .push(format!("The recording lasts {}.", units::duration(query.recording.duration_ns)));
    }
    let lost_bytes = sum(query, "jdk.DataLoss", "amount")?;
    if lost_bytes > 0 {
        let lost = units::integer(lost_bytes, crate::store::Unit::Bytes);
        notes.sentences.push(format!("The JVM dropped {lost} of events of unknown types."));
    }
    Ok(notes)
}

/// Names the filters that have no effect on the source.
pub fn left_alone(query: Query, source: &Source) -> Vec<String> {
    let (recording, filters) = (query.recording, &query.selection.filters);
    let note = |filter: &Filter| match filter {
        _ if source.is_affected_by(filter, query.selection, recording) => None,
        Filter::Field(_) => Some(format!(
            "'{filter}' does not apply to {}; a During filter shows what happened in such events.",
            source.title()
        )),
        _ => Some(format!("'{filter}' does not apply to {}.", source.title())),
    };
    filters.iter().filter_map(note).collect()
}

fn missing_jvms(query: Query, source: &Source) -> Result<Option<String>> {
    let selected = (0..query.recording.jvms.len() as u32)
        .filter(|&jvm| query.has_jvm(crate::store::JvmId(jvm)))
        .count();
    let found = if selected > 1 { source.jvms(query)?.len() } else { 0 };
    Ok((1..selected)
        .contains(&found)
        .then(|| format!("Only {found} of the {selected} JVMs recorded any.")))
}

fn sampling_notes(query: Query, source: &Source, tally: Tally) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if source.noun() == "sample" && *source != Source::Allocation {
        // The 95% interval of a share of one half, which is the widest.
        let points = 98.0 / (tally.events.max(1) as f64).sqrt();
        notes.push(match points {
            ..0.95 => format!("Shares are good to about ±{:.1} points.", points.max(0.1)),
            ..18.0 => format!("Shares are good to about ±{points:.0} points."),
            _ => "That is too few to trust the shares.".to_owned(),
        });
    }
    if *source == Source::CpuTime {
        let lost = sum(query, "jdk.CPUTimeSamplesLost", "lostSamples")?;
        if lost > 0 {
            notes.push(format!("Lost and not shown: {}.", units::counted(lost, "more sample")));
        }
        let biased = sum(query, CPU_TIME_SAMPLE, "biased")?;
        if biased > 0 {
            let share = units::percent(units::share(biased, tally.events));
            notes.push(format!("{share} were taken at a safepoint and may blame a nearby method."));
        }
    }
    if matches!(source, Source::Cpu | Source::CpuTime) && lacks_debug_info(query)? {
        notes.push(
            "Without -XX:+DebugNonSafepoints, time in inlined methods may go to their callers."
                .to_owned(),
        );
    }
    Ok(notes)
}

/// The flag is listed only once diagnostic options are unlocked.
pub(super) fn lacks_debug_info(query: Query) -> Result<bool> {
    let is_on = query.recording.cache.get_or_compute("DebugNonSafepoints", || {
        let scan = query.unfiltered().scan(&Input::new("jdk.BooleanFlag"), &["name", "value"])?;
        Ok(scan.collect(|rows, row| {
            rows.column("value").get(row) == 1
                && text(query, rows, "name", row).is_some_and(|name| &*name == "DebugNonSafepoints")
        }))
    })?;
    Ok(!is_on.is_empty() && !is_on.contains(&true))
}

/// Thresholds and throttles, which drop events and leave no trace of them.
pub(super) fn limits(source: &Source, settings: &Settings) -> Vec<String> {
    // These samples are weighted to make up for their throttle.
    let is_weighted = matches!(source, Source::Allocation | Source::CpuTime);
    limits_of_types(source.event_type_names(), is_weighted, settings)
}

pub(super) fn limits_of_types(
    types: Vec<String>,
    is_weighted: bool,
    settings: &Settings,
) -> Vec<String> {
    let types = types.into_iter();
    let types = types.filter(|name| settings.has(name, "enabled", "true")).collect_vec();
    let values = |name| types.iter().flat_map(move |ty| settings.values(ty, name)).unique();
    let thresholds =
        values("threshold").filter_map(|text| units::parse_duration(text)).filter(|&ns| ns > 0);
    let thresholds = thresholds.sorted().dedup().map(units::duration).join(" or ");
    let throttles =
        values("throttle").filter(|text| text.contains('/') && !is_weighted).join(" or ");
    let dropped = [
        (!thresholds.is_empty()).then(|| format!("shorter than {thresholds}")),
        (!throttles.is_empty()).then(|| format!("beyond {throttles}")),
    ];
    let dropped = dropped.into_iter().flatten().join(", or ");
    let is_uniform = types
        .iter()
        .map(|ty| ["threshold", "throttle"].map(|name| settings.values(ty, name)))
        .all_equal();
    let which = if is_uniform { "" } else { ", depending on their type" };
    let note = format!("Events {dropped} were not recorded{which}, so totals are lower bounds.");
    Vec::from_iter((!dropped.is_empty()).then_some(note))
}

/// Whether the JVM ran virtual threads, whose parks it does not record.
pub(super) fn virtual_threads(query: Query, source: &Source) -> Result<Option<String>> {
    if !source.event_type_names().iter().any(|name| name == crate::query::waits::PARK) {
        return Ok(None);
    }
    let is_seen = query.recording.cache.get_or_compute("virtual threads", || {
        let mut is_seen = query.recording.count(super::waits::PINNED) > 0;
        for name in
            [EXECUTION_SAMPLE, CPU_TIME_SAMPLE, "jdk.ObjectAllocationSample", "jdk.ThreadSleep"]
        {
            let ty = query.recording.event_type(name);
            let is_virtual = |cell| {
                ThreadId::from_cell(cell)
                    .is_some_and(|id| query.recording.symbols.thread(id).is_virtual)
            };
            is_seen = is_seen
                || !Mask::by_value(&*query.column(&ty, ty.thread_column())?, is_virtual).is_empty();
        }
        Ok(vec![is_seen])
    })?;
    let note = "Virtual threads ran, and their waits on locks and queues may be unrecorded, so there may be more contention than shows.";
    Ok(is_seen[0].then(|| note.to_owned()))
}

/// Whether a throttle has dropped some of the source's events, so that counts are lower bounds.
pub(super) fn is_throttled(query: Query, source: &Source) -> Result<bool> {
    let settings = Settings::of(query)?;
    let has_throttle = |name: &String| {
        query.recording.count(name) > 0
            && settings.values(name, "throttle").iter().any(|it| it.contains('/'))
    };
    Ok(source.event_type_names().iter().any(has_throttle))
}

fn sum(query: Query, event_type: &str, field: &'static str) -> Result<i64> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    let weights =
        scan.blocks().flat_map(|rows| rows.weights(Measure::Field(field), &rows.counted()));
    Ok(weights.fold(0, i64::saturating_add))
}
