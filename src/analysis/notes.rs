//! Says what a source measures, and how far to trust it.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::Source;
use super::settings::{Settings, text};
use super::source::{CPU_TIME_SAMPLE, EXECUTION_SAMPLE, IN_NEW_TLAB, Weighed};
use crate::Result;
use crate::query::{Filter, Input, Mask, Measure, Query, TimeRange, units};
use crate::store::{Column, Columns, EventType, Footprint, NULL, STACK, StackId, ThreadId};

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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Notes {
    /// The first says what the source measures.
    pub sentences: Vec<String>,
    pub absence: Option<Absence>,
}

impl Absence {
    /// `title` names what is absent.
    pub fn explain(&self, title: &str) -> String {
        match self {
            Self::NotRecorded { option } => format!("{title}: not recorded. Record with {option}"),
            Self::NeverHappened => format!("{title}: recording was on, but it caught nothing."),
            Self::FilteredOut { filters, by_range } => {
                let filters = filters.iter().map(|filter| format!("'{filter}'"));
                let causes =
                    by_range.then(|| "the time range".to_owned()).into_iter().chain(filters);
                format!("{title}: nothing matches {}.", causes.format(" and "))
            }
        }
    }
}

#[derive(Default, Clone, Copy)]
struct Tally {
    events: i64,
    weight: i64,
    cut: i64,
    cut_depth: i64,
    without_stack: i64,
}

/// For each event, the depth at which its stack was cut: zero for no stack, and null for a whole one.
struct CutDepths(Columns);

impl Footprint for CutDepths {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

pub fn of_source(query: Query, source: &Source) -> Result<Notes> {
    let (tally, settings) = (tally(query, source)?, Settings::of(query)?);
    let mut notes = Notes::default();
    if tally.events == 0 && tally.weight == 0 {
        let absence = absence(query, source, &settings)?;
        notes.sentences.push(absence.explain(source.title()));
        notes.absence = Some(absence);
    } else {
        notes.sentences.push(measures(query, source, &settings, tally));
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

fn tally(query: Query, source: &Source) -> Result<Tally> {
    let types =
        source.parts().into_iter().map(|part| query.recording.event_type(&part.input.event_type));
    let depths: Vec<_> = types.map(|ty| cut_depths(query, &ty)).try_collect()?;
    let parts = source.fold(query, (&[], false), Tally::default, |tally, block| {
        let involved = block.involved();
        tally.events += involved.iter().filter(|&&is_counted| is_counted).count() as i64;
        tally.weight =
            block.weights.iter().fold(tally.weight, |sum, &weight| sum.wrapping_add(weight));
        let depths = &depths[block.part].0.0[block.rows.index];
        if depths.bounds().is_some() {
            for (depth, is_counted) in izip!(depths.values(), involved) {
                tally.cut += i64::from(is_counted & (depth > 0));
                tally.without_stack += i64::from(is_counted & (depth == 0));
                tally.cut_depth = tally.cut_depth.max(if is_counted { depth } else { 0 });
            }
        }
    })?;
    Ok(parts.into_iter().fold(Tally::default(), |a, b| Tally {
        events: a.events + b.events,
        weight: a.weight.wrapping_add(b.weight),
        cut: a.cut + b.cut,
        cut_depth: a.cut_depth.max(b.cut_depth),
        without_stack: a.without_stack + b.without_stack,
    }))
}

fn cut_depths(query: Query, ty: &EventType) -> Result<Arc<CutDepths>> {
    query.recording.cache.get_or_compute(ty.name.clone(), || {
        let depth =
            |cell| match StackId::from_cell(cell).map(|id| query.recording.symbols.stack(id)) {
                Some(stack) if !stack.is_truncated && !stack.frames.is_empty() => NULL,
                stack => stack.map_or(0, |stack| stack.frames.len() as i64),
            };
        let stacks = query.column(ty, STACK)?;
        Ok(CutDepths(Columns(
            stacks.0.par_iter().map(|stacks| Column::new(stacks.map(depth))).collect(),
        )))
    })
}

/// Blames the range and the filters that apply, if there are any.
pub(super) fn filtered_out(query: Query, applies: impl Fn(&Filter) -> bool) -> Option<Absence> {
    let (filters, by_range) =
        (query.selection.timeless(applies).filters, query.selection.range != TimeRange::ALL);
    (by_range || !filters.is_empty()).then_some(Absence::FilteredOut { filters, by_range })
}

fn absence(query: Query, source: &Source, settings: &Settings) -> Result<Absence> {
    let types =
        source.parts().into_iter().map(|part| query.recording.event_type(&part.input.event_type));
    let types = types.collect_vec();
    let filtered = filtered_out(query, |filter| source.is_narrowed_by(filter, query.recording));
    if let Some(absence) = filtered
        && tally(query.unfiltered(), source)?.events > 0
    {
        return Ok(absence);
    }
    let is_on = |ty: &Arc<EventType>| settings.has(&ty.name, "enabled", "true");
    // Tracing is on by default, with a filter that picks no method.
    if !matches!(source.name(), "wall" | super::timing::TRACE) && types.iter().any(is_on) {
        return Ok(Absence::NeverHappened);
    }
    let option = match source {
        Source::Wall => "asprof -e wall -f wall.jfr PID".to_owned(),
        Source::CpuTime => format!("-XX:StartFlightRecording:{CPU_TIME_SAMPLE}#enabled=true"),
        Source::Timed(name) if name == "jdk.MethodTrace" => {
            super::timing::option("jdk.MethodTrace", "com.acme.Class::method")
        }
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

fn measures(query: Query, source: &Source, settings: &Settings, tally: Tally) -> String {
    let (total, events) =
        (source.describe(tally.weight), units::counted(tally.events, source.noun()));
    let every = |event_type| match settings.values(event_type, "period") {
        [] => String::new(),
        periods => format!(", taken every {}", periods.iter().format(" or ")),
    };

    match source {
        Source::CpuTime => format!("{total} of CPU time in Java and native code, from {events}."),
        Source::Cpu if query.recording.has_profiler_chunks() => {
            let event = settings.values("jdk.ActiveRecording", "event").iter().format(" and ");
            format!("{total} of running threads, by async-profiler's event '{event}'.")
        }
        Source::Cpu => format!("{total} of threads running Java code{}.", every(EXECUTION_SAMPLE)),
        Source::Wall => format!("{total} of threads, whether running or waiting."),
        Source::Native => format!(
            "{total} of threads in native methods, busy or blocked{}. This is not CPU time.",
            every("jdk.NativeMethodSample")
        ),
        Source::Allocation if query.recording.count(IN_NEW_TLAB) > 0 => {
            format!("About {total} allocated, estimated from {events}, with TLAB events preferred.")
        }
        Source::Allocation => format!(
            "About {total} allocated, estimated from {events}. The first sample of a thread older \
             than the recording is left out, as it counts earlier bytes."
        ),
        Source::Lock => format!("{total} blocked on monitors and locks, in {events}."),
        Source::Latency => {
            format!("{total} on locks, sleeps and I/O, in {events}. Idle waiting counts too.")
        }
        Source::Io => {
            format!("{total} on sockets and files, in {events}. Waiting for a peer counts too.")
        }
        Source::Exceptions => {
            format!("{total}, counted where they were created. An Error counts once.")
        }
        Source::Events(name) => format!("{total} of {name}, each counting 1."),
        Source::Timed(name) => format!("{total} in {events} of {name}. Nested ones overlap."),
        Source::Waits { is_idle: false, .. } => {
            format!("{total} in {events}, leaving out idle ones.")
        }
        Source::Waits { .. } => format!("{total} in {events} that are judged to be idle."),
        Source::Elapsed | Source::Activity => format!(
            "About {total} of wall time: samples times their period, and waits that are not idle. \
             Time spent waiting for a core is missing."
        ),
    }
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
fn lacks_debug_info(query: Query) -> Result<bool> {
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
    let types = source.parts().into_iter().map(|part| part.input.event_type);
    let types = types.filter(|name| settings.has(name, "enabled", "true")).collect_vec();
    let values = |name| types.iter().flat_map(move |ty| settings.values(ty, name)).unique();
    let thresholds =
        values("threshold").filter_map(|text| units::parse_duration(text)).filter(|&ns| ns > 0);
    let thresholds = thresholds.sorted().dedup().map(units::duration).join(" or ");
    // These samples are weighted to make up for their throttle.
    let is_weighted = matches!(source, Source::Allocation | Source::CpuTime);
    let throttles =
        values("throttle").filter(|text| text.contains('/') && !is_weighted).join(" or ");
    let dropped = [
        (!thresholds.is_empty()).then(|| format!("shorter than {thresholds}")),
        (!throttles.is_empty()).then(|| format!("beyond {throttles}")),
    ];
    let dropped = dropped.into_iter().flatten().join(", or ");
    let note = format!("Events {dropped} were not recorded, so totals are lower bounds.");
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
                || !Mask::by_value(
                    &*query.column(&ty, ty.thread_field().unwrap_or(""))?,
                    is_virtual,
                )
                .is_empty();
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

fn stack_notes(tally: Tally) -> Vec<String> {
    let share = |count| units::percent(units::share(count, tally.events));
    let mut notes = Vec::new();
    if tally.cut > 0 {
        let remedy = match tally.cut * 10 > tally.events {
            true => "; record with -XX:FlightRecorderOptions:stackdepth=2048 to see their roots",
            false => "",
        };
        notes.push(format!(
            "{} of stacks are cut at {} frames{remedy}.",
            share(tally.cut),
            tally.cut_depth
        ));
    }
    if tally.without_stack > 0 {
        notes.push(format!("{} have no stack.", share(tally.without_stack)));
    }
    notes
}

/// Counts the events that a frame filter might have judged otherwise, had their stacks been whole.
pub fn unjudged(query: Query, source: &Source) -> Result<Option<String>> {
    let Some(verdicts) = query.frame_verdicts()? else { return Ok(None) };
    let others = query.selection.without(|filter| matches!(filter, Filter::Frame { .. }));
    let count = |[kept, dropped]: &mut [i64; 2], block: Weighed| {
        let verdicts = block.rows.column(STACK).map(|cell| verdicts.of(StackId::from_cell(cell)));
        for (verdict, _) in
            izip!(verdicts, block.involved()).filter(|(it, counted)| it.is_in_doubt && *counted)
        {
            *(if verdict.is_kept { &mut *kept } else { &mut *dropped }) += 1;
        }
    };
    let counts = source.fold(query.with(&others), (&[STACK], false), Default::default, count)?;
    let [kept, dropped] = [0, 1].map(|which| counts.iter().map(|count| count[which]).sum::<i64>());
    let fate = match (kept, dropped) {
        (0, 0) => return Ok(None),
        (0, _) => "left out".to_owned(),
        (_, 0) => "kept".to_owned(),
        _ => format!("{} of them kept", units::count(kept)),
    };
    let stacks = units::counted(kept + dropped, "cut or missing stack");
    Ok(Some(format!("The frame filter could not judge {stacks} ({fate}).")))
}

fn sum(query: Query, event_type: &str, field: &'static str) -> Result<i64> {
    let scan = query.scan(&Input::new(event_type), &[field])?;
    let weights =
        scan.blocks().flat_map(|rows| rows.weights(Measure::Field(field), &rows.counted()));
    Ok(weights.fold(0, i64::saturating_add))
}
