//! Where the time of an interval went, in parts that add up to it.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::starts::Lifetimes;
use super::tracks::{Stops, Track, Tracks};
use super::{latencies, tracks};
use crate::jvm::sources::cpu_time;
use crate::jvm::sources::cpu_time::{CpuInterval, LEAST_SAMPLES, MeasuredCpu};
use crate::jvm::{Settings, notes};
use crate::model::{Activity, IntervalSet, Source, TimeRange, Unit, units};
use crate::query::{
    Absence, Column, CoveredTimes, During, EventSet, Filter, Input, Link, Query, Rows, Selection,
    Sum, Table, spans_by, thread_matcher,
};
use crate::store::{DURATION, START, ThreadId, ThreadKey};
use crate::{Error, Result};

/// The slowest 1% of fewer events than this is not even one event.
const LEAST_CONTRASTED: usize = 100;
const MOST_CONTRASTED: usize = 5_000;
/// A draft looks at about this many blocks of events, evenly spread.
const DRAFT_BLOCKS: usize = 16;

type ThreadSpans = HashMap<ThreadKey, Vec<TimeRange>>;

#[derive(Clone, Copy, Default)]
struct Budget {
    /// By activity.
    times: [i64; Activity::Unaccounted as usize + 1],
    /// What samples and measurements add. It is also still in the unaccounted time.
    estimates: [i64; Activity::Unaccounted as usize + 1],
    /// These give the squares, which are of the times as they were first added.
    sums: [Sum; Activity::Unaccounted as usize + 1],
    samples: usize,
    is_measured: bool,
}

impl Budget {
    /// A thread's own wait comes first, then a pause, then running.
    fn add(&mut self, (track, cpu): (&Track, &[CpuInterval]), stops: &Stops, spans: &[TimeRange]) {
        let Some((first, last)) = spans.first().zip(spans.last()) else { return };
        let whole = TimeRange { start: first.start, end: last.end };
        let mut add = |activity: Activity, time: i64| {
            self.times[activity as usize] = self.times[activity as usize].saturating_add(time);
            self.sums[activity as usize] += Sum::of(time);
        };
        let (mut waits, mut samples) =
            (track.waits(whole).peekable(), track.samples(whole).peekable());
        let (mut stopped, mut gc_place, mut place) = (stops.all.overlapping(whole), 0, 0);
        let (mut estimated, mut unsampled) = (Vec::new(), 0.0);
        for &span in spans {
            stopped = &stopped[stopped.iter().take_while(|stop| stop.end <= span.start).count()..];
            let is_stopped = stopped.first().is_some_and(|stop| stop.start < span.end);
            let mut now = span.start;
            while now < span.end {
                while waits.next_if(|wait| wait.span.end <= now).is_some() {}
                let wait = waits
                    .peek()
                    .map(|wait| (wait.span.intersection(TimeRange { start: now, ..span }), *wait));
                let wait = wait.filter(|(part, _)| !part.is_empty());
                let gap =
                    TimeRange { start: now, end: wait.map_or(span.end, |(part, _)| part.start) };
                let (gc, all) = if is_stopped {
                    (stops.gc.meet(gap, &mut gc_place).1, stops.all.meet(gap, &mut place).1)
                } else {
                    (0, 0)
                };
                add(Activity::Gc, gc);
                add(Activity::Safepoint, all - gc);
                add(Activity::Unaccounted, gap.length() - all);
                now = wait.map_or(span.end, |(part, wait)| {
                    add(if wait.is_idle { Activity::Idle } else { wait.activity }, part.length());
                    part.end
                });
            }
            while let Some(sample) = samples.next_if(|sample| sample.span.start < span.end) {
                if sample.span.start >= span.start {
                    estimated.push((sample.activity, sample.span.length()));
                    self.samples += usize::from(sample.activity == Activity::Running);
                }
            }
            if let Some(time) = cpu_time::unsampled(cpu, span) {
                (unsampled, self.is_measured) = (unsampled + time, true);
            }
        }
        for (activity, time) in estimated.into_iter().chain([(Activity::Running, unsampled as i64)])
        {
            let at = activity as usize;
            self.estimates[at] = self.estimates[at].saturating_add(time);
            self.sums[at] += Sum::of(time);
        }
    }

    fn knows_running(&self) -> bool {
        self.is_measured || self.samples >= LEAST_SAMPLES
    }

    fn merge(mut self, other: Self) -> Self {
        let sums = self.times.iter_mut().chain(&mut self.estimates);
        for (time, more) in izip!(sums, other.times.into_iter().chain(other.estimates)) {
            *time = time.saturating_add(more);
        }
        izip!(&mut self.sums, other.sums).for_each(|(sum, more)| *sum += more);
        let is_measured = self.is_measured || other.is_measured;
        Self { samples: self.samples + other.samples, is_measured, ..self }
    }

    /// Moves the estimates out of the unaccounted time, as far as there is any.
    fn settle(mut self) -> Self {
        if !self.knows_running() {
            self.estimates[Activity::Running as usize] = 0;
        }
        for (activity, estimate) in std::mem::take(&mut self.estimates).into_iter().enumerate() {
            let time = estimate.min(self.times[Activity::Unaccounted as usize]);
            self.times[Activity::Unaccounted as usize] -= time;
            self.times[activity] = self.times[activity].saturating_add(time);
        }
        self
    }
}

/// The last During filter names the events to explain.
pub fn subject(selection: &Selection) -> Option<&During> {
    selection
        .filters
        .iter()
        .rev()
        .find_map(|filter| if let Filter::During(during) = filter { Some(during) } else { None })
}

/// What picks the events to explain: their own filters, and the selection's JVMs, threads and range.
fn subjects(selection: &Selection, during: &During) -> Selection {
    let mut subjects = Selection { range: selection.range, ..during.subjects(selection) };
    let has_threads = during.filters.iter().any(|filter| matches!(filter, Filter::Thread(_)));
    let is_shared = |filter: &Filter| {
        matches!(filter, Filter::Jvm { .. })
            || (matches!(filter, Filter::Thread(_)) && !has_threads)
    };
    subjects.filters.extend(selection.timeless(is_shared).filters);
    subjects
}

pub(crate) fn slowest(query: Query) -> Result<Table> {
    let no_subject = || {
        Error::NoEvidence(
            "Choose the events to look at: Explain in the window, or --during TYPE.".to_owned(),
        )
    };
    let during = subject(query.selection).ok_or_else(no_subject)?;
    let name = during
        .event_types
        .iter()
        .max_by_key(|name| query.recording.count(name))
        .ok_or_else(no_subject)?;
    latencies::slowest(query.with(&subjects(query.selection, during)), name)
}

pub(crate) fn table(query: Query) -> Result<Table> {
    let (tracks, stops, measured) =
        (Tracks::of(query)?, tracks::stops(query)?, MeasuredCpu::of(query)?);
    let has_threads =
        |name: &String| crate::query::belongs_to_threads(&query.recording.event_type(name));
    let during = query.selection.filters.iter().rev().find_map(|filter| match filter {
        Filter::During(it) if !it.on_all_threads && it.event_types.iter().all(has_threads) => {
            Some(it)
        }
        _ => None,
    });
    let (spans, scale) = match during {
        Some(during) => event_spans(query, during)?,
        None => (thread_spans(query, &tracks)?, 1.0),
    };
    let scaled = |value: i64| if scale > 1.0 { (value as f64 * scale) as i64 } else { value };
    let others =
        query.selection.without(|it| matches!(it, Filter::During(it) if Some(it) == during));
    let other_times = CoveredTimes::new(query.with(&others), true)?;
    let ids: HashMap<_, _> = query
        .recording
        .symbols
        .threads()
        .map(|it| it.key)
        .zip((0..).map(ThreadId))
        .take_while(|_| other_times.is_some())
        .collect();
    let of_spans = |thread: ThreadKey, spans: &[TimeRange]| {
        let mut budget = Budget::default();
        budget.add(
            (tracks.of_thread(thread), measured.of_thread(thread)),
            &stops.0[thread.jvm.0 as usize],
            spans,
        );
        budget
    };
    let events: usize = spans.values().map(Vec::len).sum();
    let contrasted = if during.is_some() && other_times.is_none() && events >= LEAST_CONTRASTED {
        slow_and_typical(&spans, events)
    } else {
        Vec::new()
    };
    let means = contrasted.iter().map(|events| {
        let sum = events
            .par_iter()
            .map(|&(thread, span)| of_spans(thread, &[span]))
            .reduce(Budget::default, Budget::merge);
        let mut means = sum.settle().times.map(|time| Some(time / events.len().max(1) as i64));
        means[Activity::Running as usize].take_if(|_| !sum.knows_running());
        means
    });
    let means = means.collect_vec();
    // Nested and overlapping events count once.
    let budget = spans.into_par_iter().map(|(thread, mut spans)| {
        spans.iter_mut().for_each(|span| *span = span.intersection(query.selection.range));
        let Some(times) = &other_times else {
            return of_spans(thread, &IntervalSet::merged(spans));
        };
        let times = times.of(thread.jvm, ids.get(&thread).copied());
        of_spans(thread, IntervalSet::new(spans).intersection(times).ranges())
    });
    let mut budget = budget.reduce(Budget::default, Budget::merge).settle();
    budget.times = budget.times.map(scaled);
    let total = budget.times.iter().copied().fold(0, i64::saturating_add);

    let others = [
        Activity::Running,
        Activity::Gc,
        Activity::Safepoint,
        Activity::Idle,
        Activity::Unaccounted,
    ];
    let activities =
        Activity::WAITS.into_iter().chain(others).filter(|&it| budget.times[it as usize] > 0);
    let (rows, links) = activities
        .sorted_by_key(|&it| Reverse(budget.times[it as usize]))
        .map(|activity| {
            let time = budget.times[activity as usize];
            let mut row =
                vec![activity.name().into(), time.into(), units::share(time, total).into()];
            row.extend(means.iter().map(|times| times[activity as usize].into()));
            row.push((budget.sums[activity as usize].squares() * scale * scale).into());
            (row, link(query, activity))
        })
        .unzip();
    let mut columns = vec![
        Column::key("activity", "Activity"),
        Column::amount("total_ns", "Total", Unit::Nanoseconds),
        Column::figure("share", "Share", Unit::Fraction).with_bar(),
    ];
    let contrast = [("slowest_ns", "Each of the slowest 1%"), ("typical_ns", "Each typical one")];
    columns.extend(
        contrast
            .iter()
            .take(means.len())
            .map(|(key, title)| Column::figure(key, title, Unit::Nanoseconds)),
    );
    columns.push(Column::squares("total_ns"));
    let what = during.map_or("the selected threads".to_owned(), |_| {
        units::counted(scaled(events as i64), "event")
    });
    let notes = explain(
        query,
        &format!(
            "{}{} of {what}",
            if scale > 1.0 { "Estimated while dragging: " } else { "" },
            units::duration(total)
        ),
        &budget,
        !means.is_empty(),
    )?;
    let absence = (total == 0)
        .then(|| notes::filtered_out(query, |_| true).unwrap_or(Absence::NeverHappened));
    let notes = absence.as_ref().map_or(notes, |absence| vec![absence.explain("Time budget")]);
    Ok(Table { columns, rows, notes, links, absence, source: None })
}

fn link(query: Query, activity: Activity) -> Link {
    let source = match activity {
        Activity::Running => Source::default_for(query).ok(),
        Activity::Idle => Some(latencies::IDLE),
        Activity::Gc | Activity::Safepoint | Activity::Unaccounted => None,
        _ => Some(Source::Waits { activity: Some(activity), is_idle: false }),
    };
    Link {
        event_set: source.map(|source| EventSet { source, filters: Vec::new() }),
        is_expandable: false,
    }
}

fn explain(
    query: Query,
    subject: &str,
    budget: &Budget,
    has_contrast: bool,
) -> Result<Vec<String>> {
    let samples = units::counted(budget.samples as i64, "sample");
    let running = match (budget.is_measured, budget.knows_running()) {
        (true, _) => format!(
            "Running time is each thread's CPU time as the JVM measured it, placed by {samples}."
        ),
        (_, true) => format!("Running time is estimated from {samples}."),
        _ => format!("With {samples}, running time cannot be estimated."),
    };
    let mut notes = vec![format!("{subject}, with nested events counted once."), running];
    notes
        .extend(has_contrast.then(|| "Typical events are the middle half by duration.".to_owned()));
    notes.push("Unaccounted time may be running that was not sampled, waiting for a core, or waits that were not recorded.".to_owned());
    notes.extend(notes::limits(&Source::Latency, &*Settings::of(query)?));
    notes.extend(notes::virtual_threads(query, &Source::Latency)?);
    // The parts must fill the interval, so a filter can only choose which interval that is.
    let picks_events = |filter: &Filter| {
        query.selection.filters.iter().any(|other| {
            matches!(other, Filter::During(during) if during.event_types.iter()
                .any(|name| filter.applies_to(&query.recording.event_type(name))))
        })
    };
    let unused = query.selection.filters.iter().filter(|filter| match filter {
        Filter::Field(_) => !picks_events(filter),
        filter => matches!(filter, Filter::Frame { .. }),
    });
    notes.extend(unused.map(|filter| format!("'{filter}' does not apply to a time budget.")));
    Ok(notes)
}

/// With how many events each stands for, which is more than one only in a draft.
fn event_spans(query: Query, during: &During) -> Result<(ThreadSpans, f64)> {
    let (selection, mut scans) = (subjects(query.selection, during), Vec::new());
    for name in &during.event_types {
        let thread = query.recording.event_type(name).thread_column();
        let fields = [START, DURATION, thread];
        scans.push((query.with(&selection).scan(&Input::new(name), &fields)?, thread));
    }
    let all = scans.iter().flat_map(|(scan, thread)| scan.blocks().map(|rows| (rows, *thread)));
    let all = all.collect_vec();
    let is_sampled = query.task.is_draft() && scans.len() == 1;
    let stride = if is_sampled { all.len() / DRAFT_BLOCKS + 1 } else { 1 };
    let seen = all.iter().copied().step_by(stride).collect_vec();
    let spans = spans_by(&seen, Rows::lasting, |_, thread| {
        Some(query.recording.symbols.thread(thread?).key)
    })?;
    let [all, seen] =
        [all, seen].map(|it| it.iter().map(|it| it.0.block.rows.len()).sum::<usize>());
    Ok((spans, all.max(1) as f64 / seen.max(1) as f64))
}

/// Of the threads that live in the range.
fn thread_spans(query: Query, tracks: &Tracks) -> Result<ThreadSpans> {
    let key = (query.selection.filters.clone(), query.recording.symbols.threads().len());
    let lives = query.recording.cache.get_or_compute(key, || lives(query, tracks))?;
    let mut spans = ThreadSpans::with_capacity(lives.len());
    for &(thread, span) in
        lives.iter().filter(|it| !it.1.intersection(query.selection.range).is_empty())
    {
        spans.entry(thread).or_default().push(span);
    }
    Ok(spans)
}

/// When each selected thread was being recorded. A virtual thread is taken to live from its first
/// event to its last, since its start and end are seldom recorded.
fn lives(query: Query, tracks: &Tracks) -> Result<Vec<(ThreadKey, TimeRange)>> {
    let (filters, symbols) = (&query.selection.filters, &query.recording.symbols);
    let (matches, is_filtered) =
        (thread_matcher(filters)?, filters.iter().any(|it| matches!(it, Filter::Thread(_))));
    let (lifetimes, recorded) = (Lifetimes::of(query)?, query.recorded_times());
    let measured = MeasuredCpu::of(query)?;
    let spans =
        symbols.threads().filter(|thread| !is_filtered || matches(thread)).filter_map(|thread| {
            let observed = Some(tracks.of_thread(thread.key).extent()).filter(|it| !it.is_empty());
            let observed = observed.or_else(|| measured.first_span(thread))?;
            let stated = lifetimes.of_thread(thread.key);
            let stated = TimeRange { start: stated.start.min(observed.start), ..stated };
            let life = if thread.is_virtual { observed } else { stated };
            let parts = recorded[thread.key.jvm.0 as usize]
                .overlapping(life)
                .iter()
                .map(move |it| (thread.key, it.intersection(life)));
            Some((thread.key, parts))
        });
    // A thread that was renamed has several entries.
    Ok(HashMap::from_iter(spans).into_values().flatten().collect())
}

/// Even samples of the slowest 1% of the events, and of the middle half.
fn slow_and_typical(spans: &ThreadSpans, count: usize) -> Vec<Vec<(ThreadKey, TimeRange)>> {
    let events = || {
        spans
            .iter()
            .sorted_by_key(|(thread, _)| **thread)
            .flat_map(|(&thread, spans)| spans.iter().map(move |&span| (thread, span)))
    };
    let mut lengths =
        events().step_by(count / 200_000 + 1).map(|(_, span)| span.length()).collect_vec();
    let ranks = lengths.len();
    let [low, high, slow] = [ranks / 4, ranks * 3 / 4, ranks - ranks / 100]
        .map(|rank| *lengths.select_nth_unstable(rank).1);
    let sample = |lengths: std::ops::RangeInclusive<i64>, expected: usize| {
        events()
            .filter(|(_, span)| lengths.contains(&span.length()))
            .step_by(expected / MOST_CONTRASTED + 1)
            .collect_vec()
    };
    let (slowest, typical) =
        rayon::join(|| sample(slow..=i64::MAX, count / 100), || sample(low..=high, count / 2));
    vec![slowest, typical]
}
