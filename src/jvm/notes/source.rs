//! Puts together the notes on a source.

use itertools::Itertools;

use super::absence::{absence, beyond_profiler};
use super::limits::{limits, virtual_threads};
use super::measures::{caveats, measures};
use super::stacks::{Tally, stack_notes, tally, unjudged};
use crate::Result;
use crate::jvm::advice::Jdk;
use crate::jvm::flags::Flags;
use crate::jvm::{Settings, secrets};
use crate::model::{Source, event, field, units};
use crate::query::{Absence, Filter, Input, Measure, Query};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Notes {
    /// The first sentence says what the source measures.
    pub sentences: Vec<String>,
    pub absence: Option<Absence>,
}

pub fn of_source(query: Query, source: &Source) -> Result<Notes> {
    of_table(query, source, true)
}

/// Cut and missing stacks are noted only where the table or a filter depends on stacks.
pub(crate) fn of_table(query: Query, source: &Source, shows_stacks: bool) -> Result<Notes> {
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
    let lost_bytes = sum(query, event::DATA_LOSS, field::amount)?;
    if lost_bytes > 0 {
        let lost = units::integer(lost_bytes, crate::model::Unit::Bytes);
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
        let lost = sum(query, event::CPU_TIME_SAMPLES_LOST, field::lostSamples)?;
        if lost > 0 {
            notes.push(format!("Lost and not shown: {}.", units::counted(lost, "more sample")));
        }
        let biased = sum(query, event::CPU_TIME_SAMPLE, field::biased)?;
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
pub(crate) fn lacks_debug_info(query: Query) -> Result<bool> {
    let flags: Vec<_> = query.jvms().map(|jvm| Flags::of(query, jvm)).try_collect()?;
    let is_recorded = query.recording.count(event::BOOLEAN_FLAG) > 0;
    Ok(is_recorded && flags.iter().any(|flags| !flags.is_on("DebugNonSafepoints")))
}

fn sum(query: Query, event_type: &str, field: &'static str) -> Result<i64> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    let weights =
        scan.blocks().flat_map(|rows| rows.weights(Measure::Field(field), &rows.counted()));
    Ok(weights.fold(0, i64::saturating_add))
}
