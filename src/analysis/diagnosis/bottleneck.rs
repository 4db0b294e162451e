//! What limits the program, from where its busy threads spent their time.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::drilldown::Drilldown;
use super::evidence::{Evidence, elapsed};
use crate::Result;
use crate::analysis::cpu::Load;
use crate::analysis::table::key;
use crate::analysis::threads::{dumps, pools, unsampled};
use crate::analysis::{gc, locks, runtime, threads};
use crate::jvm::readings::only_figure;
use crate::jvm::sources::part::SourcePart;
use crate::jvm::{Settings, WeightedRows, notes, recorder};
use crate::model::{Activity, Source, units};
use crate::query::{Aggregate, Filter, FramePattern, Grouping, Query};
use crate::store::{Method, STACK, StackId, site_of};

/// Of the elapsed time.
const LIMITING_PAUSES: f64 = 0.1;
/// Of the busy time. It is less than a majority, as more threads overlap I/O but only queue for a lock.
const LIMITING_LOCKS: f64 = 0.2;
/// With fewer threads than this at work on average, nothing is a limit.
const LEAST_BUSY_THREADS: f64 = 0.2;
/// Of a thread's time. Samplers miss some of it, even in a thread that never waits.
const SATURATED_THREAD: f64 = 0.7;

type ActivityTimes = [i64; Activity::Unaccounted as usize + 1];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Cpu,
    Locks,
    Io,
    Gc,
    Waiting,
    /// Threads mostly run, but neither the cores nor any one thread is saturated.
    Unsaturated,
    Idle,
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnosis {
    pub limit: Limit,
    /// One plain sentence, such as "Locks limit this program."
    pub sentence: String,
    /// The figures behind it, in a sentence or two.
    pub explanation: String,
    pub drilldown: Option<Drilldown>,
    /// Where its busy threads spent their time, in nanoseconds, largest first.
    pub breakdown: Vec<(Activity, i64, Drilldown)>,
    pub notes: Vec<String>,
}

impl Limit {
    fn activities(self) -> &'static [Activity] {
        match self {
            Self::Cpu | Self::Unsaturated => &[Activity::Running],
            Self::Locks => &[Activity::Lock],
            Self::Io => &[Activity::Socket, Activity::File],
            Self::Gc => &[Activity::Gc, Activity::Stall],
            Self::Waiting => &[Activity::Wait, Activity::Park, Activity::Sleep],
            Self::Idle | Self::Unknown => &[],
        }
    }

    /// Follows "Busy threads spent half of their time".
    fn doing(self) -> &'static str {
        match self {
            Self::Locks => "blocked on locks",
            Self::Io => "on sockets and files",
            Self::Gc => "waiting for GC",
            Self::Waiting => "sleeping or waiting for other threads",
            _ => "running",
        }
    }

    fn sentence(self) -> &'static str {
        match self {
            Self::Cpu => "CPU limits this program",
            Self::Locks => "Locks limit this program",
            Self::Io => "I/O limits this program",
            Self::Gc => "Garbage collection limits this program",
            Self::Waiting => "This program mostly sleeps or waits for other threads",
            Self::Unsaturated => "Nothing that was recorded limits this program",
            Self::Idle => "This program is mostly idle",
            Self::Unknown => "There is too little here to say what limits this program",
        }
    }
}

/// Where the selected threads spent the time in which they were not idle.
pub(super) struct BusyTime {
    times: ActivityTimes,
    elapsed: i64,
    /// It is the whole process's, so a choice of threads or events has none.
    pub load: Option<Load>,
    has_samples: bool,
    has_saturated_cores: bool,
}

impl BusyTime {
    pub fn of(query: Query) -> Result<Self> {
        // This comes first, as it reads the same events with one field more.
        let unsampled = unsampled::by_thread(query)?;
        let parts = Source::Activity.parts();
        let add = |times: &mut ActivityTimes, block: WeightedRows| {
            let part = &parts[block.part];
            for ((is_idle, activity), weight) in block.weights_by_doing(part) {
                let time = &mut times[activity as usize];
                *time = time.saturating_add(if is_idle { 0 } else { weight });
            }
        };
        let sum = || {
            let sums = Source::Activity.fold_in_parts(query, ("busy times", false), add)?;
            let total = |at: usize| sums.iter().map(|it| it[at]).fold(0, i64::saturating_add);
            Ok(vec![std::array::from_fn(total) as ActivityTimes])
        };
        let key = ("busy times", query.selection.clone());
        let mut times: ActivityTimes = query.recording.recent.get_or_compute(key, sum)?[0];
        // Being pinned is a circumstance of another wait.
        times[Activity::Pinned as usize] = 0;
        let pauses =
            Evidence::of(query.with(&recorder::without_collections(query)?), &gc::GC_PAUSES)?;
        times[Activity::Gc as usize] = pauses.total(key::total_ns);
        let own_locks = Grouping::of([recorder::lock_waits()]);
        let own_locks = only_figure(query, own_locks, Aggregate::Time)?.unwrap_or(0.0) as i64;
        times[Activity::Lock as usize] = (times[Activity::Lock as usize] - own_locks).max(0);

        let is_whole = |it: &Filter| matches!(it, Filter::Jvm { .. } | Filter::Idle { .. });
        let load = Load::of(query)?;
        let has_saturated_cores = load.is_some_and(Load::is_saturated);
        let load = load.filter(|_| query.selection.filters.iter().all(is_whole));
        let (elapsed, has_samples) = (elapsed(query), times[Activity::Running as usize] > 0);
        let running = &mut times[Activity::Running as usize];
        *running = match load.filter(|_| !has_samples) {
            Some(load) => (load.cores_used * elapsed as f64) as i64,
            None => unsampled.iter().map(|it| it.1).fold(*running, i64::saturating_add),
        };
        Ok(Self { times, elapsed, load, has_samples, has_saturated_cores })
    }

    fn time(&self, limit: Limit) -> i64 {
        limit.activities().iter().map(|&it| self.times[it as usize]).fold(0, i64::saturating_add)
    }

    pub fn total(&self) -> i64 {
        self.times.into_iter().fold(0, i64::saturating_add)
    }

    fn share(&self, limit: Limit) -> f64 {
        units::share(self.time(limit), self.total())
    }

    /// On average.
    fn threads(&self) -> f64 {
        units::share(self.total(), self.elapsed)
    }

    /// How many threads were running, on average.
    pub fn running(&self) -> f64 {
        units::share(self.time(Limit::Cpu), self.elapsed)
    }

    fn paused(&self) -> f64 {
        units::share(self.times[Activity::Gc as usize], self.elapsed)
    }

    /// Whether threads spent more time stalled by a concurrent collector than on anything else.
    fn is_stalled(&self) -> bool {
        let stalled = self.times[Activity::Stall as usize];
        let others = self.ranked().first().map_or(0, |&it| self.time(it));
        stalled > others && self.threads() >= LEAST_BUSY_THREADS
    }

    /// Largest first.
    fn ranked(&self) -> Vec<Limit> {
        let all = [Limit::Cpu, Limit::Locks, Limit::Io, Limit::Waiting].into_iter();
        all.filter(|&it| self.time(it) > 0).sorted_by_key(|&it| Reverse(self.time(it))).collect()
    }

    /// The part of its time that the busiest thread ran, if there are enough samples to say.
    fn busiest_thread(&self, query: Query) -> Result<Option<f64>> {
        if !self.has_samples || self.running() < LEAST_BUSY_THREADS {
            return Ok(None);
        }
        let parts = Source::Activity.parts();
        let running = |block: &mut WeightedRows| keep_only(Activity::Running, &parts, block);
        let sampled = pools::by_thread(query, &Source::Activity, running)?
            .map(|(thread, time)| (query.recording.symbols.thread(thread).key, time));
        let times = sampled
            .chain(unsampled::by_thread(query)?.iter().copied())
            .into_grouping_map()
            .reduce(|a, _, b| a.saturating_add(b));
        let most = times.into_values().max();
        Ok(most.map(|time| units::share(time, self.elapsed) * query.jvms().count() as f64))
    }

    fn cores(&self) -> f64 {
        self.load.map_or(0.0, |load| load.cores_used)
    }

    /// It is [`Limit::Cpu`] whenever threads mostly run, saturated or not.
    fn limit(&self) -> Limit {
        let cores = self.cores();
        match self.ranked().first() {
            _ if self.paused() >= LIMITING_PAUSES || self.is_stalled() => Limit::Gc,
            _ if self.load.is_some_and(Load::is_saturated) => Limit::Cpu,
            None if self.load.is_none() => Limit::Unknown,
            // Compilers and collectors use CPU time too, so the load is given more room.
            _ if self.threads() < LEAST_BUSY_THREADS && cores < 0.5 => Limit::Idle,
            _ if self.threads() < LEAST_BUSY_THREADS => Limit::Cpu,
            _ if self.share(Limit::Locks) >= LIMITING_LOCKS => Limit::Locks,
            largest => largest.copied().unwrap_or(Limit::Unknown),
        }
    }

    fn explanation(&self, limit: Limit) -> String {
        let ranked = self.ranked().into_iter().sorted_by_key(|&it| it != limit);
        let shares = ranked.filter(|&it| it == limit || self.share(it) >= 0.05);
        let shares = shares.map(|it| format!("{} {}", units::percent(self.share(it)), it.doing()));
        let shares = shares.collect_vec();
        let threads = format!("On average {:.2} threads were busy", self.threads());
        let sentences = [
            self.is_stalled().then(|| {
                let stalled = self.times[Activity::Stall as usize];
                let (time, share) = (units::duration(stalled), units::share(stalled, self.total()));
                format!(
                    "Threads stalled for memory for {time}, {} of the busy time.",
                    units::percent(share)
                )
            }),
            (self.paused() >= LIMITING_PAUSES).then(|| {
                let paused = units::duration(self.times[Activity::Gc as usize]);
                format!("Pauses took {paused}, {} of the time.", units::percent(self.paused()))
            }),
            match limit {
                Limit::Unknown => Some("The selection has no samples, waits or CPU load.".into()),
                Limit::Gc => None,
                _ if limit == Limit::Idle || shares.is_empty() => Some(threads + "."),
                _ => Some(format!("{threads}: {}.", shares.join(", "))),
            },
            self.load.map(Load::sentence),
        ];
        sentences.into_iter().flatten().join(" ")
    }
}

pub fn diagnosis(query: Query) -> Result<Diagnosis> {
    let busy = BusyTime::of(query)?;
    let others = [Activity::Running, Activity::Gc, Activity::Safepoint];
    let activities = Activity::WAITS.into_iter().chain(others);
    let activities = activities.map(|it| (it, busy.times[it as usize])).filter(|it| it.1 > 0);
    let breakdown: Vec<_> = (activities.sorted_by_key(|it| Reverse(it.1)))
        .map(|(activity, time)| {
            Ok::<_, crate::Error>((activity, time, drilldown(query, &busy, activity)?))
        })
        .try_collect()?;
    let (mut limit, largest) = (busy.limit(), busy.ranked().first().copied());
    let mut explanation = vec![busy.explanation(limit)];
    let runs_most = limit == Limit::Cpu || (limit, largest) == (Limit::Locks, Some(Limit::Cpu));
    let mut is_cpu_saturated = busy.has_saturated_cores;
    if runs_most && !is_cpu_saturated {
        let busiest = busy.busiest_thread(query)?;
        // Without samples, all the CPU time may be one thread's.
        is_cpu_saturated = busiest.unwrap_or(busy.cores()) >= SATURATED_THREAD;
        let share = busiest.map(|share| units::percent(share.min(1.0)));
        explanation
            .extend(share.map(|share| format!("The busiest thread ran {share} of the time.")));
    }
    if limit == Limit::Cpu && !is_cpu_saturated {
        limit = Limit::Unsaturated;
    }
    let also = match (limit, largest) {
        (Limit::Locks, Some(Limit::Io)) => Some("I/O"),
        (Limit::Locks, Some(Limit::Cpu)) if is_cpu_saturated => Some("CPU"),
        _ => None,
    };
    if (limit, largest) == (Limit::Locks, Some(Limit::Io)) {
        let why = "Locks come first: more threads can overlap I/O, but only queue for a lock.";
        explanation.push(why.to_owned());
    }
    let also = also.map(|other| format!(", and so does {other}")).unwrap_or_default();
    let mut sentence = format!("{}{also}.", limit.sentence());
    let main = breakdown.iter().find(|it| limit.activities().contains(&it.0));
    if let Some((activity, _, drilldown)) = main
        && let [Filter::Frame { pattern: FramePattern::Site(site), .. }] = &drilldown.filters[..]
    {
        let doing = activity.doing().to_lowercase();
        explanation.push(format!("Threads were most often {doing} in {}.", site.short_name()));
    }
    let mut drilldown = main.map(|it| it.2.clone());
    // A wait is recorded when it ends, so deadlocked threads add nothing to the busy time.
    if !dumps::deadlocks(query)?.is_empty() {
        sentence = match limit {
            Limit::Idle | Limit::Unknown | Limit::Unsaturated => {
                "Threads are deadlocked, and little else holds this program up.".to_owned()
            }
            _ => format!("Threads are deadlocked. {sentence}"),
        };
        (limit, drilldown) = (Limit::Locks, Some(Drilldown::to(&threads::DEADLOCKS)));
    }
    let explanation = explanation.join(" ");
    Ok(Diagnosis {
        limit,
        sentence,
        explanation,
        drilldown,
        notes: caveats(query, &busy)?,
        breakdown,
    })
}

fn drilldown(query: Query, busy: &BusyTime, activity: Activity) -> Result<Drilldown> {
    let waits = Source::Waits { activity: Some(activity), is_idle: false };
    Ok(match activity {
        Activity::Running if busy.has_samples => {
            Drilldown::to_flame_graph(Source::default_for(query)?)
        }
        Activity::Running => Drilldown::to(&runtime::CPU_LOAD),
        Activity::Gc => Drilldown::to(&gc::GC),
        _ if !waits.event_type_names().iter().any(|name| query.recording.count(name) > 0) => {
            let site = main_site(query, activity)?.map(FramePattern::Site);
            let filter = site.map(|pattern| Filter::Frame { pattern, is_excluded: false });
            Drilldown { filters: Vec::from_iter(filter), ..Drilldown::to_flame_graph(Source::Wall) }
        }
        Activity::Lock => Drilldown::to(&locks::LOCKS),
        _ => Drilldown::to(&threads::LATENCIES_BY_SITE),
    })
}

/// Clears the weights of the events of [`Source::Activity`] that are idle, or of another activity.
fn keep_only(activity: Activity, parts: &[SourcePart], block: &mut WeightedRows) {
    for row in 0..block.weights.len() {
        if block.doing(&parts[block.part], row) != (false, activity) {
            block.weights[row] = 0;
        }
    }
}

/// Where threads spent the most time on an activity.
fn main_site(query: Query, activity: Activity) -> Result<Option<Arc<Method>>> {
    let (parts, symbols) = (Source::Activity.parts(), &query.recording.symbols);
    let add = |times: &mut HashMap<i64, i64>, mut block: WeightedRows| {
        keep_only(activity, &parts, &mut block);
        let stacks = block.rows.column(STACK).values().into_iter();
        for (stack, weight) in stacks.zip(block.weights).filter(|it| it.1 > 0) {
            let time = times.entry(stack).or_default();
            *time = time.saturating_add(weight);
        }
    };
    let stacks = Source::Activity.fold(query, (&[STACK], false), HashMap::default, add)?;
    let sites = stacks.into_iter().flatten().filter_map(|(stack, time)| {
        Some((site_of(symbols.stack(StackId::from_cell(stack)?), symbols)?, time))
    });
    let sites = sites.into_grouping_map().reduce(|a, _, b| a.saturating_add(b));
    Ok(sites.into_iter().max_by_key(|&(site, time)| (time, site)).map(|it| it.0.clone()))
}

fn caveats(query: Query, busy: &BusyTime) -> Result<Vec<String>> {
    let settings = Settings::of(query)?;
    let has_wall_samples = !Source::Wall.jvms(query)?.is_empty();
    let sees = |source: Source| -> Result<bool> {
        let is_on = source.event_type_names().iter().any(|it| settings.is_on(it));
        Ok(has_wall_samples || is_on || !source.jvms(query)?.is_empty())
    };
    let (sees_waits, sees_io) = (sees(Source::Latency)?, sees(Source::Io)?);
    let is_from_load = !busy.has_samples && busy.time(Limit::Cpu) > 0;
    let own = [
        (!sees_waits, "Waits were not recorded, so locks and I/O may matter more than shows."),
        (sees_waits && !sees_io, "I/O was not recorded, so it may matter more than shows."),
        (is_from_load, "There are no samples, so running time is the whole process's CPU time."),
    ];
    let mut notes = own.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect_vec();
    notes.extend(notes::limits(&Source::Latency, &settings));
    notes.extend(notes::virtual_threads(query, &Source::Latency)?);
    Ok(notes)
}
