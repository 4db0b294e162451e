//! Says which events a recording cannot have seen.

use itertools::Itertools;

use super::measures::lock_interval;
use crate::Result;
use crate::jvm::Settings;
use crate::model::{Source, event, units};
use crate::query::{Mask, Query};
use crate::store::{ThreadId, simple_name};

/// Thresholds and throttles, which drop events and leave no trace of them.
pub(crate) fn limits(source: &Source, settings: &Settings) -> Vec<String> {
    // These samples are weighted to make up for their throttle.
    let is_weighted = matches!(source, Source::Allocation | Source::CpuTime);
    limits_of_types(source.event_type_names(), is_weighted, settings)
}

pub(crate) fn limits_of_types(
    types: Vec<String>,
    is_weighted: bool,
    settings: &Settings,
) -> Vec<String> {
    let types = types.into_iter();
    let types = types.filter(|name| settings.is_on(name)).collect_vec();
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
        event::JAVA_MONITOR_ENTER => Some("monitors"),
        event::JAVA_EXCEPTION_THROW => Some("exceptions"),
        event::SOCKET_READ | event::SOCKET_WRITE => Some("sockets"),
        event::FILE_READ | event::FILE_WRITE | event::FILE_FORCE => Some("files"),
        event::JAVA_MONITOR_WAIT | event::THREAD_PARK | event::THREAD_SLEEP => Some("waits"),
        _ => None,
    };
    let is_whole = |own: &&str| all.iter().all(|it| kind(it) != Some(own) || some.contains(&it));
    some.iter().map(|it| kind(it).filter(is_whole).unwrap_or(simple_name(it))).unique().join(", ")
}

/// Whether the JVM ran virtual threads, whose parks it does not record.
pub(crate) fn virtual_threads(query: Query, source: &Source) -> Result<Option<String>> {
    if !source.event_type_names().iter().any(|name| name == event::THREAD_PARK) {
        return Ok(None);
    }
    let is_seen = query.recording.cache.get_or_compute("virtual threads", || {
        let mut is_seen = query.recording.count(event::VIRTUAL_THREAD_PINNED) > 0;
        for name in [
            event::EXECUTION_SAMPLE,
            event::CPU_TIME_SAMPLE,
            event::OBJECT_ALLOCATION_SAMPLE,
            event::THREAD_SLEEP,
        ] {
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
pub(crate) fn count_title(query: Query, types: &[String]) -> Result<&'static str> {
    let settings = Settings::of(query)?;
    let has_throttle = |name: &String| {
        query.recording.count(name) > 0
            && settings.values(name, "throttle").iter().any(|it| it.contains('/'))
    };
    let is_sampled = lock_interval(query, types.to_vec())?.is_some();
    Ok(if is_sampled || types.iter().any(has_throttle) { "Count, at least" } else { "Count" })
}
