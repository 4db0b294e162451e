//! Where the time of each pool of threads went.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::cost::{Cost, time_of};
use super::starts::Lifetimes;
use super::{pools, unrecorded};
use crate::Result;
use crate::analysis::cpu::Load;
use crate::jvm::origin::OwnCode;
use crate::jvm::readings::figure;
use crate::jvm::sources::cpu_time;
use crate::jvm::sources::cpu_time::MeasuredCpu;
use crate::jvm::waits::activity::Doing;
use crate::jvm::waits::wait::WaitKind;
use crate::jvm::{Settings, WeightedRows};
use crate::model::{Activity, NULL, Source, event, field, units};
use crate::query::{Aggregate, Filter, Input, Query, ThreadPattern};
use crate::store::{
    Footprint, JvmId, STACK, Symbols, Thread, ThreadId, ThreadKey, is_recorder_class, site_of,
};

/// Threads that are named alike, and so are taken to do the same job.
#[derive(Debug, Clone)]
pub(crate) struct PoolTime {
    /// It is a pattern such as `http-worker-*`, or the name of the only thread.
    pub name: String,
    pub jvm: JvmId,
    pub threads: usize,
    pub is_virtual: bool,
    /// The selected time for which its threads were alive, added up.
    pub life: i64,
    /// The selected time for which its JVM was recorded.
    pub elapsed: i64,
    /// The idle ones are among them.
    pub costs: Vec<Cost>,
    /// The greatest part of the elapsed time that one of its threads ran.
    pub busiest: f64,
}

pub(crate) struct Workload {
    /// The one with the most work comes first.
    pub pools: Vec<PoolTime>,
    pub elapsed: i64,
    /// It is the whole process's, so a choice of threads or events has none.
    pub load: Option<Load>,
    pub has_saturated_cores: bool,
    pub has_samples: bool,
}

impl Footprint for Workload {
    fn bytes(&self) -> usize {
        self.pools.iter().map(|pool| 128 + pool.costs.bytes()).sum()
    }
}

impl PoolTime {
    pub fn work(&self) -> impl Iterator<Item = &Cost> + Clone {
        self.costs.iter().filter(|cost| !cost.is_idle)
    }

    pub fn work_time(&self) -> i64 {
        time_of(self.work())
    }

    pub fn idle_time(&self) -> i64 {
        time_of(self.costs.iter().filter(|cost| cost.is_idle))
    }

    /// The part of its threads' lives in which they had work to do, as far as is known.
    pub fn busy_share(&self) -> f64 {
        units::share(self.work_time(), self.life).min(1.0)
    }

    /// How many threads, on average, an amount of its time stands for.
    pub fn threads_in(&self, time: i64) -> f64 {
        units::share(time, self.elapsed)
    }

    pub fn filter(&self) -> Filter {
        let pattern = if self.threads == 1 { ThreadPattern::Name } else { ThreadPattern::Pool };
        Filter::Thread(pattern(self.name.clone()))
    }

    pub fn unaccounted(&self) -> i64 {
        self.life.saturating_sub(time_of(&self.costs)).max(0)
    }
}

impl Workload {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.recent.get_or_compute(query.selection.clone(), || Self::build(query))
    }

    pub fn work(&self) -> impl Iterator<Item = &Cost> + Clone {
        self.pools.iter().flat_map(PoolTime::work)
    }

    pub fn time_in(&self, activity: Activity) -> i64 {
        match self.load.filter(|_| activity == Activity::Running && !self.has_samples) {
            Some(load) => (load.cores_used * self.elapsed as f64) as i64,
            None => time_of(self.work().filter(|cost| cost.activity == activity)),
        }
    }

    /// How many threads had work to do, on average.
    pub fn busy_threads(&self) -> f64 {
        units::share(time_of(self.work()), self.elapsed)
    }

    /// How many threads were running, on average.
    pub fn running(&self) -> f64 {
        units::share(self.time_in(Activity::Running), self.elapsed)
    }

    fn build(query: Query) -> Result<Self> {
        let is_whole = |it: &Filter| matches!(it, Filter::Jvm { .. } | Filter::Idle { .. });
        let (mut threads, load) = (recorded(query)?, Load::of(query)?);
        let has_samples =
            threads.values().flat_map(|it| &it.1).any(|it| it.activity == Activity::Running);
        let has_saturated_cores = load.is_some_and(|it| it.is_saturated() || it.fills_machine());
        add_unrecorded(query, load, &mut threads)?;
        let mut pools = pools(query, threads)?;
        let load = load.filter(|_| query.selection.filters.iter().all(is_whole));
        load.map_or(Ok(()), |load| add_unsampled_cpu(query, load, &mut pools))?;
        // With no core to spare, the time that is missing was spent waiting for one. Without native
        // samples, it may have been I/O.
        if !has_saturated_cores && query.recording.count(event::NATIVE_METHOD_SAMPLE) > 0 {
            add_short_waits(query, &mut pools)?;
        }
        let (symbols, own_code, mut known) =
            (&query.recording.symbols, OwnCode::of(query)?, HashMap::default());
        for cost in pools
            .iter_mut()
            .flat_map(|pool| &mut pool.costs)
            .filter(|it| it.activity != Activity::Running)
        {
            let Cost { kind, is_in_client, .. } = *known
                .entry((cost.stack, cost.activity))
                .or_insert_with(|| cost.classified(&cost.methods(symbols), &own_code));
            (cost.kind, cost.is_in_client) = (kind, is_in_client);
        }
        pools.iter_mut().for_each(|pool| excuse_followers(pool, symbols));
        pools.sort_by_cached_key(|pool| (Reverse(pool.work_time()), pool.name.clone(), pool.jvm));
        Ok(Self { pools, elapsed: query.elapsed(), load, has_saturated_cores, has_samples })
    }
}

/// Threads may take turns at waiting for work, under a lock. Then just one at a time is idle
/// in the method that locks, and those that queue behind it are idle too.
fn excuse_followers(pool: &mut PoolTime, symbols: &Symbols) {
    let site = |cost: &Cost| site_of(symbols.stack(cost.stack?), symbols).cloned();
    let leaders = pool.costs.iter().filter(|it| it.is_idle && it.activity != Activity::Sleep);
    let leaders = leaders.filter_map(|cost| Some((site(cost)?, cost.time))).into_grouping_map();
    let leaders = leaders.reduce(|a, _, b| a.saturating_add(b));
    for cost in pool.costs.iter_mut().filter(|it| it.kind == Some(WaitKind::Lock)) {
        let leading = site(cost).and_then(|site| leaders.get(&site));
        cost.is_idle |=
            leading.is_some_and(|&time| (0.85..1.01).contains(&units::share(time, pool.elapsed)));
    }
}

/// A thread that has been renamed goes by one of its names.
type ThreadCosts<'a> = HashMap<ThreadKey, (&'a Thread, Vec<Cost>)>;

/// The time and the count of events, by thread, stack and activity.
#[derive(Clone, Default)]
struct Sums(HashMap<(i64, i64, Doing), (i64, i64)>);

impl Footprint for Sums {
    fn bytes(&self) -> usize {
        48 * self.0.len()
    }
}

fn costs_of<'a, 'b>(threads: &'b mut ThreadCosts<'a>, thread: &'a Thread) -> &'b mut Vec<Cost> {
    let known = threads.entry(thread.key).or_insert((thread, Vec::new()));
    known.0 = std::cmp::max_by_key(known.0, thread, |it| &it.name);
    &mut known.1
}

fn recorded(query: Query<'_>) -> Result<ThreadCosts<'_>> {
    let (parts, symbols) = (Source::Activity.parts(), &query.recording.symbols);
    let add = |sums: &mut Sums, block: WeightedRows| {
        let [threads, stacks] = [block.rows.event_type().thread_column(), STACK]
            .map(|it| block.rows.column(it).values());
        let events = izip!(0.., threads, stacks, &block.weights).filter(|it| *it.3 > 0);
        let events = events.map(|(row, thread, stack, &time)| {
            ((thread, stack, block.doing(&parts[block.part], row)), time, 1)
        });
        // A thread writes its events in batches.
        for (key, time, count) in events.coalesce(|a, b| {
            if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1), a.2 + 1)) } else { Err((a, b)) }
        }) {
            let sum = sums.0.entry(key).or_default();
            *sum = (sum.0.saturating_add(time), sum.1 + count);
        }
    };
    let mut threads = ThreadCosts::default();
    for ((thread, stack, doing), (time, count)) in Source::Activity
        .fold_in_parts(query, "costs", (&[STACK], true), add)?
        .into_iter()
        .flat_map(|it| it.0)
    {
        let is_recorders_lock = doing.1 == Activity::Lock
            && symbols
                .innermost_methods(stack)
                .find(|it| it.is_java())
                .is_some_and(|it| is_recorder_class(it.class()));
        // Being pinned is a circumstance of another wait.
        if let Some(thread) = ThreadId::from_cell(thread)
            .filter(|_| doing.1 != Activity::Pinned && !is_recorders_lock)
        {
            costs_of(&mut threads, symbols.thread(thread))
                .push(Cost::new(doing, stack, time, count));
        }
    }
    Ok(threads)
}

/// Adds native calls and measured CPU time, as far as a thread's events leave room in its life.
fn add_unrecorded<'a>(
    query: Query<'a>,
    load: Option<Load>,
    threads: &mut ThreadCosts<'a>,
) -> Result<()> {
    let (symbols, measured, lives) =
        (&query.recording.symbols, MeasuredCpu::of(query)?, lives(query)?);
    let unsampled: HashMap<_, _> = measured
        .unsampled_by_thread(query)?
        .into_iter()
        .map(|(thread, time)| (thread.key, time))
        .collect();
    let mut native = HashMap::<_, Vec<_>>::default();
    for (id, cost) in unrecorded::native_calls(query)? {
        costs_of(threads, symbols.thread(id));
        native.entry(symbols.thread(id).key).or_default().push(cost);
    }
    for (key, (_, costs)) in threads {
        let mut calls = native.remove(key).unwrap_or_default();
        let is_io = |cost: &&Cost| matches!(cost.activity, Activity::Socket | Activity::File);
        let (left, recorded_io) = (
            lives(*key).saturating_sub(time_of(&*costs)).max(0),
            time_of(costs.iter().filter(is_io)),
        );
        let unrecorded_io =
            1.0 - units::share(recorded_io, time_of(calls.iter().filter(is_io))).min(1.0);
        // A thread that is never seen anywhere else sits in that call, whatever it may be for.
        let is_sitting = costs.is_empty() && !unsampled.contains_key(key) && calls.len() == 1;
        // Native code may just as well be blocked, so it runs no longer than the CPU time allows.
        let is_running = |cost: &Cost| cost.activity == Activity::Running;
        let most_cpu = match load {
            Some(load) => (load.cores_used * query.elapsed() as f64) as i64,
            None if query.recording.count(event::THREAD_CPU_LOAD) > 0 => {
                unsampled.get(key).copied().unwrap_or(0)
            }
            None => i64::MAX,
        };
        let on_cpu =
            units::share(most_cpu, time_of(calls.iter().filter(|it| is_running(it)))).min(1.0);
        for call in &mut calls {
            let part = if is_io(&&*call) {
                unrecorded_io
            } else if is_running(call) {
                on_cpu
            } else {
                1.0
            };
            call.time = (call.time as f64 * part) as i64;
            call.is_idle |= is_sitting && call.activity != Activity::Socket;
        }
        let in_calls = time_of(calls.iter().filter(|it| !it.is_idle));
        let running = unsampled.get(key).map_or(0, |time| time.saturating_sub(in_calls).max(0));
        calls.push(Cost::new((false, Activity::Running), NULL, running, 0));
        let scale = units::share(left, time_of(&calls)).min(1.0);
        costs.extend(
            calls
                .into_iter()
                .map(|it| Cost { time: (it.time as f64 * scale) as i64, ..it })
                .filter(|it| it.time > 0),
        );
    }
    Ok(())
}

/// Gives the selected time for which a thread was alive.
fn lives(query: Query) -> Result<impl Fn(ThreadKey) -> i64> {
    let (lifetimes, recorded, range) =
        (Lifetimes::of(query)?, query.recorded_times(), query.selection.range);
    Ok(move |thread: ThreadKey| {
        recorded[thread.jvm.0 as usize].covered(lifetimes.of_thread(thread).intersection(range))
    })
}

fn pools<'a>(query: Query<'a>, mut threads: ThreadCosts<'a>) -> Result<Vec<PoolTime>> {
    // A thread that waits from start to end has no event, but the JVM lists it here.
    let (symbols, lives, recorded) =
        (&query.recording.symbols, lives(query)?, query.recorded_times());
    let whole = query.selection.timeless(|it| matches!(it, Filter::Jvm { .. } | Filter::Thread(_)));
    let column = query.recording.event_type(event::THREAD_ALLOCATION_STATISTICS).thread_column();
    let census =
        query.with(&whole).scan(&Input::new(event::THREAD_ALLOCATION_STATISTICS), &[column])?;
    for id in census
        .collect(|rows, row| ThreadId::from_cell(rows.column(column).get(row)))
        .into_iter()
        .flatten()
    {
        threads.entry(symbols.thread(id).key).or_insert((symbols.thread(id), Vec::new()));
    }
    let mut pools = HashMap::<_, PoolTime>::default();
    for (thread, costs) in threads
        .into_values()
        .filter(|it| !it.0.is_recorders() && (lives(it.0.key) > 0 || !it.1.is_empty()))
    {
        let (jvm, is_virtual) = (thread.key.jvm, thread.is_virtual);
        let elapsed = recorded[jvm.0 as usize].covered(query.selection.range);
        let blank = || PoolTime {
            name: thread.name.to_string(),
            jvm,
            threads: 0,
            is_virtual,
            life: 0,
            elapsed,
            costs: Vec::new(),
            busiest: 0.0,
        };
        let pool = pools.entry((jvm, thread.pool(), is_virtual)).or_insert_with(blank);
        let running =
            time_of(costs.iter().filter(|it| it.activity == Activity::Running && !it.is_idle));
        pool.busiest = pool.busiest.max(units::share(running, elapsed).min(1.0));
        // Nothing records when a virtual thread starts or ends.
        pool.life =
            pool.life.saturating_add(if is_virtual { time_of(&costs) } else { lives(thread.key) });
        pool.threads += 1;
        pool.costs.extend(costs);
    }
    let in_operations = pools
        .values()
        .any(|it| it.is_virtual)
        .then(|| operation_times(query))
        .transpose()?
        .unwrap_or_default();
    let finish = |((jvm, name, is_virtual), pool): ((_, String, _), PoolTime)| {
        let key = |cost: &Cost| (cost.stack, cost.is_idle, cost.activity, cost.count == 0);
        let costs = pool.costs.into_iter().into_grouping_map_by(key).reduce(|a, _, b| Cost {
            time: a.time.saturating_add(b.time),
            count: a.count + b.count,
            ..a
        });
        let operations = in_operations.get(&(jvm, name.clone())).filter(|_| is_virtual);
        PoolTime {
            life: pool.life.max(operations.copied().unwrap_or(0)),
            name: if pool.threads == 1 { pool.name } else { name },
            costs: costs.into_values().sorted_by_key(key).collect(),
            ..pool
        }
    };
    Ok(pools.into_iter().map(finish).collect())
}

/// For each pool, its time in the kind of the program's own events that takes the most.
fn operation_times(query: Query) -> Result<HashMap<(JvmId, String), i64>> {
    let mut longest = HashMap::<_, i64>::default();
    for ty in query.recording.event_types().filter(|ty| ty.is_operation()) {
        let source = Source::Timed(ty.name.to_string());
        let threads = pools::by_thread(query, &source, |_| {})?;
        let threads = threads.map(|(id, time)| (query.recording.symbols.thread(id), time));
        let times = threads
            .map(|(thread, time)| ((thread.key.jvm, thread.pool()), time))
            .into_grouping_map();
        for (pool, time) in times.reduce(|a, _, b| a.saturating_add(b)) {
            longest.entry(pool).and_modify(|it| *it = time.max(*it)).or_insert(time);
        }
    }
    Ok(longest)
}

/// The sampler misses time in the JVM's runtime, and threads are measured only every ten seconds.
/// What the process used beyond its samples, compilers and collector goes to the pools that ran.
fn add_unsampled_cpu(query: Query, load: Load, pools: &mut [PoolTime]) -> Result<()> {
    let is_running = |cost: &&Cost| cost.activity == Activity::Running && !cost.is_idle;
    let running = time_of(pools.iter().flat_map(|pool| &pool.costs).filter(is_running)) as f64;
    let compiling =
        figure(query, event::COMPILER_STATISTICS, Aggregate::Growth(field::totalTimeSpent))?;
    let paused = figure(query, event::GARBAGE_COLLECTION, Aggregate::Sum(field::sumOfPauses))?;
    let jvms_own = compiling.unwrap_or(0.0) + paused.unwrap_or(0.0) * load.cores_allowed as f64;
    let factor = (load.cores_used * query.elapsed() as f64 - jvms_own) / running;
    // A smaller gap is within what the sampler and the readings are off by.
    if !factor.is_finite()
        || factor < 1.5
        || query.recording.count(event::CPU_TIME_SAMPLE) > 0
        || query.recording.has_profiler_chunks()
    {
        return Ok(());
    }
    for pool in pools {
        let (own, samples) = pool
            .costs
            .iter()
            .filter(is_running)
            .fold((0.0, 0), |sum, it| (sum.0 + it.time as f64, sum.1 + it.count));
        if samples >= cpu_time::LEAST_SAMPLES as i64 {
            let factor = factor.min(1.0 + pool.unaccounted() as f64 / own);
            pool.busiest = (pool.busiest * factor).min(1.0);
            pool.costs
                .iter_mut()
                .filter(|it| is_running(&&**it))
                .for_each(|it| it.time = (it.time as f64 * factor) as i64);
        }
    }
    Ok(())
}

fn add_short_waits(query: Query, pools: &mut [PoolTime]) -> Result<()> {
    let settings = Settings::of(query)?;
    let thresholds = settings.values(event::THREAD_PARK, "threshold").iter();
    let threshold = thresholds.filter_map(|it| units::parse_duration(it)).max().unwrap_or(0);
    let has_gaps = |pool: &&mut PoolTime| {
        pool.threads > 1 && pool.unaccounted() > pool.life / 3 && pool.work().next().is_some()
    };
    let pools = pools.iter_mut().filter(has_gaps).collect_vec();
    let traces = if pools.is_empty() { Vec::new() } else { unrecorded::traces(query)? };
    let traces = traces.into_iter().map(|(id, cost)| (query.recording.symbols.thread(id), cost));
    let mut traces =
        traces.map(|(thread, cost)| ((thread.key.jvm, thread.pool()), cost)).into_group_map();
    for pool in pools {
        let traces = traces.remove(&(pool.jvm, pool.name.clone())).unwrap_or_default();
        let mut waits =
            unrecorded::short_waits(&pool.costs, &traces, threshold, pool.unaccounted());
        // The JVM records no park of a virtual thread, and little else can be missing from its events.
        if waits.is_empty() && pool.is_virtual {
            waits.push(Cost::new((false, Activity::Park), NULL, pool.unaccounted(), 0));
        }
        pool.costs.extend(waits);
    }
    Ok(())
}
