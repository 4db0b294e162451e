//! Tells what was not recorded from what never happened and what is filtered out.

use itertools::Itertools;

use super::stacks::tally;
use crate::Result;
use crate::jvm::Settings;
use crate::jvm::advice::{Jdk, RecordingNeed};
use crate::jvm::sampling::Samplings;
use crate::jvm::secrets::withhold_filter;
use crate::jvm::settings::spelled;
use crate::model::{Source, TimeRange, event};
use crate::query::{Absence, Filter, Query};

impl Absence {
    /// `title` names what is absent.
    pub fn explain(&self, title: &str) -> String {
        match self {
            Self::NotRecorded { remedy } => format!("{title}: not recorded. {remedy}"),
            Self::NeverHappened => format!("{title}: recording was on, but it caught nothing."),
            Self::FilteredOut { filters, by_range } => {
                let filters = filters.iter().map(|it| format!("'{}'", withhold_filter(it)));
                let causes =
                    by_range.then(|| "the time range".to_owned()).into_iter().chain(filters);
                format!("{title}: nothing matches {}.", causes.format(" and "))
            }
        }
    }
}

/// Blames the range and the filters that apply, if there are any.
pub fn filtered_out(query: Query, applies: impl Fn(&Filter) -> bool) -> Option<Absence> {
    let (filters, by_range) =
        (query.selection.timeless(applies).filters, query.selection.range != TimeRange::ALL);
    (by_range || !filters.is_empty()).then_some(Absence::FilteredOut { filters, by_range })
}

/// Says so if async-profiler made the recording, and only the JVM records these types.
pub fn beyond_profiler(jdk: &Jdk, types: &[impl AsRef<str>]) -> Option<String> {
    let mut names = types.iter().map(AsRef::as_ref);
    let is_beyond = jdk.is_profiled()
        && jdk.profiler_remedy(types).is_none()
        && names.clone().any(|name| name.starts_with("jdk.") && jdk.can_write(name))
        && names.clone().all(|name| !name.starts_with("profiler.") && name != event::METHOD_TRACE);
    let instead = match names.any(|name| event::WAITS.contains(&name)) {
        true => " Its wall-clock samples (-e wall) show where threads wait.",
        false => "",
    };
    is_beyond.then(|| format!("async-profiler does not record this, but the JVM can.{instead}"))
}

pub fn absence(query: Query, source: &Source, settings: &Settings) -> Result<Absence> {
    let types = source.event_type_names();
    let filtered = filtered_out(query, |filter| source.is_narrowed_by(filter, query.recording));
    if let Some(absence) = filtered
        && tally(query.unfiltered(), source, false)?.events > 0
    {
        return Ok(absence);
    }
    let jdk = Jdk::of(query)?;
    // async-profiler enables the type of CPU samples in order to write wall-clock samples.
    let is_wall_only = Samplings::of(query)?.0.iter().any(|sampling| sampling.is_wall_only);
    let is_off = *source == Source::Wall || (*source == Source::Cpu && is_wall_only);
    if !is_off && types.iter().any(|name| was_recording(&jdk, settings, name)) {
        return Ok(Absence::NeverHappened);
    }
    let names = types.iter().map(String::as_str).collect_vec();
    let remedy = match source {
        Source::Wall => jdk.profiler("-e wall"),
        Source::NativeMemory | Source::NativeAllocation => jdk.profiler("--nativemem 0"),
        Source::NativeLock => jdk.profiler("--nativelock 1ms"),
        Source::Events(_) | Source::Timed(_) => jdk.remedy_for(&names),
        Source::Allocation => jdk.remedy_for_any(&[
            event::OBJECT_ALLOCATION_SAMPLE,
            event::OBJECT_ALLOCATION_IN_NEW_TLAB,
        ]),
        Source::Elapsed | Source::Activity => jdk.remedy(RecordingNeed::default()),
        _ => {
            let own = names.iter().filter(|name| name.starts_with("jdk.")).collect_vec();
            jdk.profiler_remedy(&names).unwrap_or_else(|| jdk.remedy_for(&own))
        }
    };
    Ok(Absence::NotRecorded { remedy })
}

/// Whether such an event would have been written, had it happened.
pub fn was_recording(jdk: &Jdk, settings: &Settings, event_type: &str) -> bool {
    let is_on = settings.is_on(event_type) && jdk.can_write(event_type);
    let is_as_advised = || {
        RecordingNeed::for_events(&[event_type]).settings.iter().all(|((event, name), value)| {
            settings.values(event, name).iter().any(|it| spelled(it) == spelled(value))
        })
    };
    // Without an option of the JVM, no setting makes it track its native memory.
    let is_enough = !event_type.starts_with(event::NATIVE_MEMORY_USAGE) && is_as_advised();
    is_on && (!RecordingNeed::takes_more_than_enabling(event_type) || is_enough)
}
