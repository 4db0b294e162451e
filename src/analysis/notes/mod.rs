//! Says what a source measures, and how far to trust it.

mod absence;
pub mod advice;
mod measures;
mod stacks;

use itertools::Itertools;

pub use self::absence::Absence;
use self::absence::absence;
pub(super) use self::absence::{beyond_profiler, filtered_out, was_recording};
use self::advice::Jdk;
use self::measures::{caveats, lock_interval, measures};
pub use self::stacks::unjudged;
use self::stacks::{Tally, stack_notes, tally};
use super::Source;
use super::settings::Settings;
use super::source::{CPU_TIME_SAMPLE, EXCEPTION, EXECUTION_SAMPLE, MONITOR_ENTER};
use crate::Result;
use crate::query::{Filter, Input, Mask, Measure, Query, secrets, units};
use crate::store::{ThreadId, simple_name};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Notes {
    /// The first says what the source measures.
    pub sentences: Vec<String>,
    pub absence: Option<Absence>,
}

pub fn of_source(query: Query, source: &Source) -> Result<Notes> {
    of_table(query, source, true)
}

/// Cut and missing stacks are noted only where the table or a filter depends on stacks.
pub(super) fn of_table(query: Query, source: &Source, shows_stacks: bool) -> Result<Notes> {
    let has_frame_filter =
        query.selection.filters.iter().any(|it| matches!(it, Filter::Frame { .. }));
    let tally = tally(query, source, shows_stacks || has_frame_filter)?;
    let settings = Settings::of(query)?;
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
        notes.sentences.extend(stack_notes(query, tally)?);
        notes.sentences.extend(unjudged(query, source)?);
        notes.sentences.extend(virtual_threads(query, source)?);
    }
    notes.sentences.extend(left_alone(query, source));
    notes.sentences.extend(missing_jvms(query, source)?);
    if let Some(Absence::NotRecorded { .. }) = notes.absence {
        notes.sentences.extend(beyond_profiler(&*Jdk::of(query)?, &source.event_type_names()));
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
    let note = |filter: Filter| match filter {
        Filter::Field(_) => format!(
            "'{filter}' does not apply to {}; a During filter shows what happened in such events.",
            source.title()
        ),
        _ => format!("'{filter}' does not apply to {}.", source.title()),
    };
    let idle = filters.iter().filter(|it| !source.is_affected_by(it, query.selection, recording));
    idle.map(secrets::withhold_filter).map(note).collect()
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
    if *source == Source::Allocation && tally.heaviest > tally.weight / 5 {
        let share = units::percent(units::share(tally.heaviest, tally.weight));
        notes.push(format!("One sample has {share} of that, so the shares are not to be trusted."));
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
        let note = "Without -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints, time in \
            inlined methods may go to their callers.";
        notes.push(note.to_owned());
    }
    Ok(notes)
}

/// The flag is listed only once diagnostic options are unlocked.
pub(super) fn lacks_debug_info(query: Query) -> Result<bool> {
    let is_off = query.recording.cache.get_or_compute("DebugNonSafepoints", || {
        let flags = query.recording.event_type("jdk.BooleanFlag");
        let [_, values] = query.columns(&flags, ["name", "value"])?;
        let named = query.text_mask(&flags, "name", |name| name == "DebugNonSafepoints")?;
        Ok([flags.count > 0 && named.and(Mask::by_value(&values, |value| value == 1)).is_empty()])
    })?;
    Ok(is_off[0])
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
    let named = |limit: String, having: Vec<&String>| match having.len() == types.len() {
        true => limit,
        false => format!("{limit} ({})", kinds(&having, &types)),
    };
    let thresholds = types.iter().flat_map(|ty| {
        let values = settings.values(ty, "threshold").iter();
        values.filter_map(|text| units::parse_duration(text)).map(move |ns| (ns, ty))
    });
    let thresholds =
        thresholds.filter(|it| it.0 > 0).unique().into_group_map().into_iter().sorted();
    let thresholds = thresholds.map(|(ns, having)| named(units::duration(ns), having)).join(" or ");
    let throttles =
        types.iter().flat_map(|ty| settings.values(ty, "throttle").iter().map(move |it| (it, ty)));
    let throttles = throttles.filter(|it| it.0.contains('/') && !is_weighted).into_group_map();
    let throttles = throttles
        .into_iter()
        .sorted()
        .map(|(rate, having)| named(rate.to_string(), having))
        .join(" or ");
    let dropped = [
        (!thresholds.is_empty()).then(|| format!("shorter than {thresholds}")),
        (!throttles.is_empty()).then(|| format!("beyond {throttles}")),
    ];
    let dropped = dropped.into_iter().flatten().join(", or ");
    let note = format!("Events {dropped} were not recorded, so totals are lower bounds.");
    Vec::from_iter((!dropped.is_empty()).then_some(note))
}

/// Names `some` of `all` the types: by their kind, where that takes in none of the others.
fn kinds(some: &[&String], all: &[String]) -> String {
    let kind = |name: &str| match name {
        MONITOR_ENTER => Some("monitors"),
        EXCEPTION => Some("exceptions"),
        "jdk.SocketRead" | "jdk.SocketWrite" => Some("sockets"),
        "jdk.FileRead" | "jdk.FileWrite" | "jdk.FileForce" => Some("files"),
        "jdk.JavaMonitorWait" | "jdk.ThreadPark" | "jdk.ThreadSleep" => Some("waits"),
        _ => None,
    };
    let is_whole = |own: &&str| all.iter().all(|it| kind(it) != Some(own) || some.contains(&it));
    some.iter().map(|it| kind(it).filter(is_whole).unwrap_or(simple_name(it))).unique().join(", ")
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

/// The heading of a count of these types' events, which a throttle makes a lower bound.
pub(super) fn count_title(query: Query, types: &[String]) -> Result<&'static str> {
    let settings = Settings::of(query)?;
    let has_throttle = |name: &String| {
        query.recording.count(name) > 0
            && settings.values(name, "throttle").iter().any(|it| it.contains('/'))
    };
    let is_sampled = lock_interval(query, types.to_vec())?.is_some();
    Ok(if is_sampled || types.iter().any(has_throttle) { "Count, at least" } else { "Count" })
}

fn sum(query: Query, event_type: &str, field: &'static str) -> Result<i64> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    let weights =
        scan.blocks().flat_map(|rows| rows.weights(Measure::Field(field), &rows.counted()));
    Ok(weights.fold(0, i64::saturating_add))
}
