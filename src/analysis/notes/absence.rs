//! Tells what was not recorded from what never happened and what is filtered out.

use std::sync::Arc;

use itertools::Itertools;

use super::stacks::tally;
use crate::Result;
use crate::analysis::parts::LIVE_OBJECT;
use crate::analysis::sampling::Samplings;
use crate::analysis::settings::Settings;
use crate::analysis::source::{CPU_TIME_SAMPLE, EXECUTION_SAMPLE};
use crate::analysis::source::{IN_NEW_TLAB, MONITOR_ENTER};
use crate::analysis::{Source, timing};
use crate::query::secrets::withhold_filter;
use crate::query::{Filter, Query, TimeRange, WAIT_TYPES};
use crate::store::EventType;

/// Why a source shows nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Absence {
    /// With the JVM option that records it.
    NotRecorded {
        option: String,
    },
    NeverHappened,
    /// With the filters that apply to it, and whether a range is set.
    FilteredOut {
        filters: Vec<Filter>,
        by_range: bool,
    },
}

impl Absence {
    /// `title` names what is absent.
    pub fn explain(&self, title: &str) -> String {
        match self {
            Self::NotRecorded { option } => format!("{title}: not recorded. Record with {option}"),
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

fn is_by_profiler_alone(query: Query) -> bool {
    (0..query.recording.chunk_jvms().len()).all(|chunk| query.recording.is_from_profiler(chunk))
}

/// The command that records some of these types, if async-profiler made the recording and can.
pub fn profiler_option(query: Query, types: &[impl AsRef<str>]) -> Option<String> {
    let option = types.iter().find_map(|name| match name.as_ref() {
        EXECUTION_SAMPLE => Some("-e cpu"),
        MONITOR_ENTER => Some("--lock 1ms"),
        IN_NEW_TLAB => Some("--alloc 512k"),
        LIVE_OBJECT => Some("--alloc 512k --live"),
        _ => None,
    })?;
    is_by_profiler_alone(query).then(|| format!("asprof {option} -f app.jfr PID"))
}

/// Says so if async-profiler made the recording, and only the JVM records these types.
pub fn beyond_profiler(query: Query, types: &[impl AsRef<str>]) -> Option<String> {
    let mut names = types.iter().map(AsRef::as_ref);
    let is_beyond = is_by_profiler_alone(query)
        && profiler_option(query, types).is_none()
        && names.clone().all(|name| !name.starts_with("profiler.") && name != timing::TRACE);
    let instead = match names.any(|name| WAIT_TYPES.contains(&name)) {
        true => " Its wall-clock samples (-e wall) show where threads wait.",
        false => "",
    };
    is_beyond.then(|| format!("async-profiler does not record this, but the JVM can.{instead}"))
}

pub fn absence(query: Query, source: &Source, settings: &Settings) -> Result<Absence> {
    let types =
        source.parts().into_iter().map(|part| query.recording.event_type(&part.input.event_type));
    let types = types.collect_vec();
    let filtered = filtered_out(query, |filter| source.is_narrowed_by(filter, query.recording));
    if let Some(absence) = filtered
        && tally(query.unfiltered(), source, false)?.events > 0
    {
        return Ok(absence);
    }
    let is_on = |ty: &Arc<EventType>| settings.has(&ty.name, "enabled", "true");
    // Tracing is on by default, with a filter that picks no method.
    let is_trace = *source == Source::Trace || source.name() == timing::TRACE;
    // async-profiler enables the type of CPU samples in order to write wall-clock samples.
    let is_wall_only = Samplings::of(query)?.0.iter().any(|sampling| sampling.is_wall_only);
    let is_off = is_trace || *source == Source::Wall || (*source == Source::Cpu && is_wall_only);
    if !is_off && types.iter().any(is_on) {
        return Ok(Absence::NeverHappened);
    }
    if *source != Source::Wall
        && let Some(option) = profiler_option(query, &source.event_type_names())
    {
        return Ok(Absence::NotRecorded { option });
    }
    let option = match source {
        Source::Wall => "asprof -e wall -f wall.jfr PID".to_owned(),
        Source::CpuTime => format!("-XX:StartFlightRecording:{CPU_TIME_SAMPLE}#enabled=true"),
        Source::NativeMemory | Source::NativeAllocation => {
            "asprof --nativemem 0 -f native.jfr PID".to_owned()
        }
        Source::NativeLock => "asprof --nativelock 1ms -f locks.jfr PID".to_owned(),
        _ if is_trace => timing::option(timing::TRACE, "com.acme.Class::method"),
        Source::Lock => {
            "-XX:StartFlightRecording:jdk.JavaMonitorEnter#enabled=true,jdk.ThreadPark#enabled=true"
                .to_owned()
        }
        Source::Exceptions => {
            "-XX:StartFlightRecording:jdk.JavaExceptionThrow#enabled=true".to_owned()
        }
        Source::Events(name) | Source::Timed(name) => {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '_'));
            let option = format!("-XX:StartFlightRecording:+{name}#enabled=true");
            if is_plain { option } else { format!("'{}'", option.replace('\'', r"'\''")) }
        }
        _ => "-XX:StartFlightRecording:settings=profile".to_owned(),
    };
    Ok(Absence::NotRecorded { option })
}
