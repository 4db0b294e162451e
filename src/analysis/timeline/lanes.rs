//! What each thread or pool was doing over time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};

use crate::Result;
use crate::analysis::Bins;
use crate::analysis::bins::Spread;
use crate::analysis::locks::holders;
use crate::analysis::table::{Lines, stacks};
use crate::analysis::threads::tracks;
use crate::jvm::WeightedRows;
use crate::jvm::sampling::Samplings;
use crate::jvm::waits::activity::Doing;
use crate::model::{Activity, IntervalSet, Source, TimeRange};
use crate::query::{Filter, FramePattern, Query, Selection, ThreadPattern};
use crate::store::{DURATION, Footprint, Method, STACK, START, StackId, ThreadId, pool_of};

/// Which lanes to draw.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LaneQuery {
    pub source: Source,
    /// Whether to also show who held the selected monitors.
    pub with_holders: bool,
    /// The pools whose members are shown. `None` for no pools, only threads.
    pub expanded: Option<BTreeSet<String>>,
    /// The lanes that are on screen.
    pub shown: std::ops::Range<usize>,
    pub bins: Bins,
}

#[derive(Clone)]
pub struct Lane {
    pub name: String,
    pub threads: Arc<[ThreadId]>,
    /// For a pool, whether its members follow it.
    pub is_expanded: Option<bool>,
    pub is_member: bool,
    pub filter: Filter,
    /// The time in each bin, for each activity and whether it is idle.
    pub layers: BTreeMap<(bool, Activity), Vec<f64>>,
}

pub struct Lanes {
    pub request: LaneQuery,
    /// The number of lanes, shown or not.
    pub count: usize,
    pub lanes: Vec<Lane>,
    /// When every thread stood still, and whether that was for GC. At most one in a bin.
    pub stops: Vec<(TimeRange, bool)>,
}

struct LaneGroup {
    name: String,
    filter: Filter,
    threads: Arc<[ThreadId]>,
}

/// The groups of threads, busiest first.
struct LaneGroups(Vec<LaneGroup>);

impl Footprint for LaneGroups {
    fn bytes(&self) -> usize {
        self.0.iter().map(|group| 128 + size_of_val(&*group.threads)).sum()
    }
}

/// The selection's range does not narrow lanes: it is drawn over them.
pub fn of(query: Query, request: &LaneQuery) -> Result<Lanes> {
    let visible =
        Selection { range: request.bins.range(), filters: query.selection.filters.clone() };
    let held = if request.with_holders { holders::held(query.with(&visible))? } else { Vec::new() };
    let groups = groups(query, request)?;
    let thread_lane = |thread: ThreadId, is_member| {
        let name = query.recording.symbols.thread(thread).name.to_string();
        let filter = Filter::Thread(ThreadPattern::Name(name.clone()));
        Lane {
            name,
            threads: [thread].into(),
            is_expanded: None,
            is_member,
            filter,
            layers: BTreeMap::new(),
        }
    };
    // Each lane as a group and perhaps one of its members, so that only those shown are made.
    let places = groups.0.iter().flat_map(|group| {
        let is_pool = group.threads.len() > 1 && request.expanded.is_some();
        let is_open =
            !is_pool || request.expanded.as_ref().is_some_and(|open| open.contains(&group.name));
        let members = group.threads[..if is_open { group.threads.len() } else { 0 }]
            .iter()
            .map(move |&thread| (group, Some(thread), is_pool));
        is_pool.then_some((group, None, is_open)).into_iter().chain(members)
    });
    let lanes =
        places.clone().skip(request.shown.start).take(request.shown.len()).map(
            |place| match place {
                (_, Some(thread), is_member) => thread_lane(thread, is_member),
                (LaneGroup { name, filter, threads }, None, is_open) => Lane {
                    name: name.clone(),
                    threads: threads.clone(),
                    is_expanded: Some(is_open),
                    is_member: false,
                    filter: filter.clone(),
                    layers: BTreeMap::new(),
                },
            },
        );
    let mut lanes = lanes.collect_vec();
    fill(query.with(&visible), request, &mut lanes, held)?;
    Ok(Lanes {
        request: request.clone(),
        count: places.count(),
        lanes,
        stops: stops(query, request.bins)?,
    })
}

fn fill(
    query: Query,
    request: &LaneQuery,
    lanes: &mut [Lane],
    held: Vec<(ThreadId, TimeRange)>,
) -> Result<()> {
    let (bins, parts, symbols) =
        (request.bins, request.source.parts_in(query.recording), &query.recording.symbols);
    // A thread can be in two lanes: its pool's and its own.
    let mut lanes_of = HashMap::<_, Vec<usize>>::default();
    for (index, lane) in lanes.iter().enumerate() {
        lane.threads.iter().for_each(|&thread| {
            lanes_of.entry(symbols.thread(thread).key).or_default().push(index)
        });
    }
    let lanes_of = symbols
        .threads()
        .map(|thread| lanes_of.get(&thread.key).map_or(&[][..], Vec::as_slice))
        .collect_vec();
    let lanes_of = |thread: i64| lanes_of.get(thread as usize).copied().unwrap_or_default();
    let count = lanes.len();
    let add = |layers: &mut BTreeMap<Doing, Vec<Spread>>, block: WeightedRows| {
        let (rows, part) = (block.rows, &parts[block.part]);
        let threads = rows.column(rows.event_type().thread_column()).values();
        let blank = || std::iter::repeat_with(|| Spread::new(bins.count)).take(count).collect();
        let draw = |spreads: &mut [Spread], thread, span: TimeRange, weight: Option<i64>| {
            let (from, to) = (bins.position(span.start), bins.position(span.end));
            let weight = weight.map_or((to - from) * bins.width as f64, |weight| weight as f64);
            lanes_of(thread).iter().for_each(|&lane| spreads[lane].add(from, to, weight));
        };
        if part.is_sample() {
            for row in block.weights.iter().positions(|&weight| weight > 0) {
                let spreads = layers.entry(block.doing(part, row)).or_insert_with(blank);
                draw(spreads, threads[row], block.centred_sample_span(row), None);
            }
            return;
        }
        let spreads = layers.entry(block.doing(part, 0)).or_insert_with(blank);
        for (thread, span, weight) in
            izip!(threads, rows.spans(), block.weights).filter(|it| it.2 > 0)
        {
            draw(spreads, thread, span, Some(weight));
        }
    };
    let mut add_layer = |lane: usize, layer, spread: &Spread| {
        spread.add_to(lanes[lane].layers.entry(layer).or_insert_with(|| vec![0.0; bins.count]));
    };
    let layers = request.source.fold(query, (&[START], true), BTreeMap::new, add)?;
    for (layer, spreads) in layers.into_iter().flatten() {
        spreads.iter().enumerate().for_each(|(lane, spread)| add_layer(lane, layer, spread));
    }
    for (thread, spans) in held.into_iter().into_group_map() {
        let mut spread = Spread::new(bins.count);
        for span in IntervalSet::new(spans).ranges() {
            spread.add(bins.position(span.start), bins.position(span.end), span.length() as f64);
        }
        lanes_of(thread.0.into())
            .iter()
            .for_each(|&lane| add_layer(lane, (false, Activity::Holding), &spread));
    }
    lanes
        .iter_mut()
        .for_each(|lane| lane.layers.retain(|_, times| times.iter().any(|&time| time > 0.0)));
    Ok(())
}

fn stops(query: Query, bins: Bins) -> Result<Vec<(TimeRange, bool)>> {
    let all = tracks::stops(query)?;
    let jvms = (0..).map(crate::store::JvmId).zip(&all.0).filter(|&(jvm, _)| query.has_jvm(jvm));
    let stops = jvms.flat_map(|(_, stops)| {
        let spans = stops
            .all
            .overlapping(bins.range())
            .chunk_by(|a, b| bins.position(a.start) as usize == bins.position(b.start) as usize);
        spans
            .filter_map(|bin| bin.iter().max_by_key(|span| span.length()))
            .map(|&span| (span, stops.gc.covered(span) > 0))
    });
    Ok(stops.collect())
}

/// Named threads are grouped by pool, and unnamed ones by the outermost frame of their own code.
fn groups(query: Query, request: &LaneQuery) -> Result<Arc<LaneGroups>> {
    let (filters, symbols) = (query.selection.timeless(|_| true), &query.recording.symbols);
    let (source, with_holders) = (&request.source, request.with_holders);
    query.recording.cache.get_or_compute((filters.clone(), source.clone(), with_holders), || {
        let parts = source.parts_in(query.recording);
        // Each thread's busy time, and the stack of its first event.
        let gather = |found: &mut HashMap<i64, (i64, (i64, i64))>, block: WeightedRows| {
            let (rows, part) = (block.rows, &parts[block.part]);
            let threads = rows.column(rows.event_type().thread_column()).values();
            let events = izip!(threads, &block.weights, 0..).filter(|it| *it.1 > 0);
            let events = events.map(|(thread, &weight, row)| {
                (thread, if block.doing(part, row).0 { 0 } else { weight }, row)
            });
            for (thread, weight, row) in events.coalesce(|a, b| {
                if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1), a.2)) } else { Err((a, b)) }
            }) {
                let first = (rows.column(START).get(row), rows.column(STACK).get(row));
                let known = found.entry(thread).or_insert((0, first));
                *known = (known.0.saturating_add(weight), known.1.min(first));
            }
        };
        let found =
            source.fold(query.with(&filters), (&[START, STACK], true), HashMap::default, gather)?;
        let found = found
            .into_iter()
            .flatten()
            .filter_map(|(thread, found)| Some((ThreadId::from_cell(thread)?, found)));
        let holders = if with_holders { holders::held(query.with(&filters))? } else { Vec::new() };
        let found =
            found.chain(holders.into_iter().map(|(thread, _)| (thread, (0, (i64::MAX, -1)))));
        let by_thread = found
            .into_grouping_map_by(|&(thread, _)| symbols.thread(thread).key)
            .reduce(|(a, x), _, (b, y)| {
                (if x.1 <= y.1 { a } else { b }, (x.0.saturating_add(y.0), x.1.min(y.1)))
            });
        let mut groups = HashMap::<_, (i64, Vec<_>)>::default();
        for (thread, (busy, (_, stack))) in by_thread.into_values() {
            let pool = pool_of(&symbols.thread(thread).name);
            let methods =
                StackId::from_cell(stack).map(|id| symbols.visible_frames(symbols.stack(id)));
            let entry: Option<&Arc<Method>> = methods
                .filter(|_| pool.ends_with(" thread #*"))
                .and_then(|methods| methods.map(|it| it.1).rfind(|it| !it.is_jdk));
            let group = groups.entry((pool, entry)).or_default();
            group.0 = group.0.saturating_add(busy);
            group.1.push(thread);
        }
        let groups =
            groups.into_iter().sorted_by(|a, b| b.1.0.cmp(&a.1.0).then_with(|| a.0.cmp(&b.0)));
        let groups = groups.map(|((pool, entry), (_, mut threads))| {
            threads.sort_by_key(|&id| {
                (symbols.thread(id).name.len(), &symbols.thread(id).name, symbols.thread(id).key)
            });
            let (name, filter) = match entry {
                Some(entry) => (
                    entry.short_name().to_owned(),
                    Filter::Frame {
                        pattern: FramePattern::Overload(entry.clone()),
                        is_excluded: false,
                    },
                ),
                None => (pool.clone(), Filter::Thread(ThreadPattern::Pool(pool))),
            };
            LaneGroup { name, filter, threads: threads.into() }
        });
        Ok(LaneGroups(groups.collect()))
    })
}

/// One event in a lane.
#[derive(Debug, Clone, PartialEq)]
pub struct LaneEvent {
    pub thread: Arc<str>,
    pub activity: Activity,
    pub is_idle: bool,
    /// A sample's span is its time and its period.
    pub span: TimeRange,
    pub stack: Lines,
}

/// The event of these threads that fills most of a short range. Idle waits give way to any other.
pub fn moment(
    query: Query,
    source: &Source,
    threads: &[ThreadId],
    around: TimeRange,
) -> Result<Option<LaneEvent>> {
    let (parts, symbols) = (source.parts_in(query.recording), &query.recording.symbols);
    let wanted: foldhash::HashSet<_> =
        threads.iter().map(|&thread| symbols.thread(thread).key).collect();
    let reach = Samplings::of(query)?.longest_period() / 2;
    let range = TimeRange {
        start: around.start.saturating_sub(reach),
        end: around.end.saturating_add(reach),
    };
    let find = |found: &mut Vec<_>, block: WeightedRows| {
        let (rows, part) = (block.rows, &parts[block.part]);
        let threads = rows.column(rows.event_type().thread_column());
        let events = block
            .weights
            .iter()
            .enumerate()
            .filter(|&(_, &weight)| weight > 0)
            .filter_map(|(row, _)| {
                let thread = ThreadId::from_cell(threads.get(row))
                    .filter(|&id| wanted.contains(&symbols.thread(id).key))?;
                let (is_sample, (is_idle, activity)) = (part.is_sample(), block.doing(part, row));
                let (span, drawn) = if is_sample {
                    (block.sample_span(row), block.centred_sample_span(row))
                } else {
                    let [start, length] = [START, DURATION].map(|it| rows.column(it).get(row));
                    (TimeRange::of(start, length), TimeRange::of(start, length))
                };
                let rank = (
                    !is_idle,
                    drawn.intersection(around).length(),
                    !is_sample,
                    -span.length(),
                    span.start,
                );
                (rank.1 > 0).then(|| (rank, thread, activity, span, rows.column(STACK).get(row)))
            });
        found.extend(events.max_by_key(|event| event.0));
    };
    let selection = Selection { range, filters: query.selection.filters.clone() };
    let found = source.fold(query.with(&selection), (&[START, STACK], true), Vec::new, find)?;
    Ok(found.into_iter().flatten().max_by_key(|event| event.0).map(
        |(rank, thread, activity, span, stack)| LaneEvent {
            thread: symbols.thread(thread).name.clone(),
            is_idle: !rank.0,
            stack: StackId::from_cell(stack)
                .map(|id| stacks::lines(symbols.stack(id), symbols))
                .unwrap_or_default(),
            activity,
            span,
        },
    ))
}
