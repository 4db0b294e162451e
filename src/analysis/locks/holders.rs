//! Infers what the holder of a monitor was doing while others waited for it.
//!
//! The JVM records only the thread that a waiter got the monitor from. In a convoy that thread was
//! itself waiting for most of the time, so the chain of owners is followed back.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use crate::Result;
use crate::analysis::table::{Lines, stacks};
use crate::analysis::threads::tracks;
use crate::analysis::threads::tracks::{ENTRY_FIELDS, MonitorEntries, MonitorEntry, Tracks};
use crate::input::FieldKind;
use crate::jvm::corrections;
use crate::model::{Activity, Source, TimeRange, Unit, event, field, units};
use crate::query::{Aggregate, By, Cell, Column, Dimension, Grouping, Query, Sum, Table};
use crate::store::{Footprint, MethodId, STACK, StackId, Symbols, ThreadId};

/// With more selected waits than this, they are sampled in proportion to their length.
const MOST_FOLLOWED: usize = 20_000;

/// One thing that holders were doing.
#[derive(Debug, Clone, PartialEq)]
pub struct Holding {
    pub class: Cell,
    pub activity: Activity,
    pub stack: Lines,
    /// The time that others were blocked meanwhile.
    pub blocked: Sum,
}

pub struct Holders {
    /// Heaviest first. They add up to all the blocked time.
    pub holdings: Vec<Holding>,
    pub notes: Vec<String>,
}

/// A selected wait, the part of it that is selected, and the blocked time that this stands for.
type Followed = (MonitorEntry, TimeRange, i64);

/// For each class of monitor, the methods that were seen to enter one, and their callers.
struct Entrances(HashMap<i64, (HashSet<MethodId>, HashSet<MethodId>)>);

impl Footprint for Entrances {
    fn bytes(&self) -> usize {
        self.0.len() * 256
    }
}

impl Entrances {
    fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || {
            let ty = query.recording.event_type(event::JAVA_MONITOR_ENTER);
            let ([classes, stacks], symbols) =
                (query.columns(&ty, [field::monitorClass, STACK])?, &query.recording.symbols);
            let pairs = classes
                .0
                .iter()
                .zip(&stacks.0)
                .flat_map(|(a, b)| a.values().into_iter().zip(b.values()));
            let mut entrances = HashMap::<_, (HashSet<_>, HashSet<_>)>::default();
            for (class, stack) in pairs.dedup().collect::<HashSet<_>>() {
                let mut frames = StackId::from_cell(stack)
                    .into_iter()
                    .flat_map(|id| symbols.visible_frames(symbols.stack(id)));
                let (entering, callers) = entrances.entry(class).or_default();
                entering.extend(frames.next().map(|(frame, _)| frame.method));
                callers.extend(frames.next().map(|(frame, _)| frame.method));
            }
            Ok(Self(entrances))
        })
    }

    /// An owner may have taken the monitor later than we assume, without a recorded wait. A stack
    /// shows that when it is in the caller of an entering method, but in no such method itself and
    /// in none of the monitor's own class.
    fn is_outside(&self, class: i64, stack: Option<StackId>, symbols: &Symbols) -> bool {
        let Some(((entering, callers), stack)) = self.0.get(&class).zip(stack) else {
            return false;
        };
        let classes = || entering.iter().map(|&method| symbols.method(method).class());
        let frames = || symbols.visible_frames(symbols.stack(stack));
        let own_class = |name: &str| {
            classes().any(|class| class == name)
                && !callers.iter().any(|&it| symbols.method(it).class() == name)
        };
        frames().any(|(frame, _)| callers.contains(&frame.method))
            && !frames().any(|(frame, method)| {
                entering.contains(&frame.method) || own_class(method.class())
            })
    }
}

pub fn infer(query: Query) -> Result<Holders> {
    let (waits, is_sampled) = waits_to_follow(query)?;
    let (symbols, mut times) = (&query.recording.symbols, HashMap::<_, Sum>::default());
    if !waits.is_empty() {
        let (tracks, entries, stops) =
            (Tracks::of(query)?, tracks::entries(query)?, tracks::stops(query)?);
        let entrances = Entrances::of(query)?;
        let explain = |mut times: HashMap<_, Sum>, &(wait, span, weight): &Followed| {
            let (scale, mut left) = (weight as f64 / span.length() as f64, weight);
            let mut add = |activity, stack, time: i64| {
                if entrances.is_outside(wait.class, stack, symbols) {
                    return;
                }
                let time = ((time as f64 * scale) as i64).min(left);
                left -= time;
                *times.entry((wait.class, activity, stack)).or_default() += Sum::of(time);
            };
            for (holder, held) in owners(&entries, symbols, wait, span) {
                let key = symbols.thread(holder).key;
                let (track, paused) = (tracks.of_thread(key), &stops.0[key.jvm.0 as usize].gc);
                let (mut free, mut paused_time) = (held.length(), paused.covered(held));
                for event in track.waits(held) {
                    let part = event.span.intersection(held);
                    add(event.activity, event.stack(), part.length());
                    (free, paused_time) =
                        (free - part.length(), paused_time - paused.covered(part));
                }
                add(Activity::Gc, None, paused_time);
                // A sample is evidence for no more than its period.
                let samples = track.samples(held).count() as i64;
                for sample in track.samples(held) {
                    add(
                        sample.activity,
                        sample.stack(),
                        ((free - paused_time) / samples).min(sample.span.length()),
                    );
                }
            }
            *times.entry((wait.class, Activity::Unaccounted, None)).or_default() += Sum::of(left);
            times
        };
        for part in waits.par_iter().fold(HashMap::default, explain).collect::<Vec<_>>() {
            part.into_iter().for_each(|(key, time)| *times.entry(key).or_default() += time);
        }
    }
    let is_text = query
        .recording
        .event_type(event::JAVA_MONITOR_ENTER)
        .has(field::monitorClass, FieldKind::Text);
    let holdings = times.into_iter().map(|((class, activity, stack), blocked)| {
        let class =
            if is_text { Cell::from_column(class, FieldKind::Text, symbols) } else { Cell::Null };
        let stack = stack.map(|id| stacks::lines(symbols.stack(id), symbols)).unwrap_or_default();
        Holding { class, activity, stack, blocked }
    });
    // Stacks that differ only in their frame types are one to the reader.
    let lines = |it: &Holding| (it.class.clone(), it.activity, it.stack.clone());
    let merged = holdings
        .chain(parks(query)?)
        .into_grouping_map_by(lines)
        .reduce(|a, _, b| Holding { blocked: a.blocked + b.blocked, ..a });
    let holdings = merged
        .into_iter()
        .filter(|(_, it)| it.blocked.total > 0)
        .sorted_by_key(|(key, it)| (Reverse(it.blocked.total), key.clone()));
    let mut notes = vec!["Holders are inferred: the JVM records only a monitor's last owner, and no owner of other locks.".to_owned()];
    notes.extend(is_sampled.then(|| {
        format!("They are estimated from {} of the waits.", units::count(waits.len() as i64))
    }));
    Ok(Holders { holdings: holdings.map(|(_, holding)| holding).collect(), notes })
}

pub(crate) fn table(query: Query) -> Result<Table> {
    let Holders { holdings, notes } = infer(query)?;
    let total = holdings.iter().map(|holding| holding.blocked.total).sum();
    let row = |holding: Holding| {
        let stack = Cell::List(
            holding.stack.iter().map(|(it, _)| Cell::Method(query.name_of(it))).collect(),
        );
        let activity = if holding.activity == Activity::Unaccounted {
            "unknown"
        } else {
            holding.activity.name()
        };
        vec![
            holding.class,
            activity.into(),
            stack,
            holding.blocked.total.into(),
            units::share(holding.blocked.total, total).into(),
            holding.blocked.squares_cell(),
        ]
    };
    let columns = vec![
        Column::key("class", "Lock"),
        Column::key("activity", "Holder"),
        Column::key("stack", "Stack"),
        Column::amount("blocked_ns", "Blocked", Unit::Nanoseconds).with_bar(),
        Column::figure("share", "Share", Unit::Fraction),
        Column::squares("blocked_ns"),
    ];
    Table { notes, ..Table::new(columns, holdings.into_iter().map(row).collect()) }
        .noting(query, &Source::Lock)
}

/// Who held the selected monitors, and when. Spans can repeat, once for each waiter.
pub(crate) fn held(query: Query) -> Result<Vec<(ThreadId, TimeRange)>> {
    let ((waits, _), entries) = (waits_to_follow(query)?, tracks::entries(query)?);
    let symbols = &query.recording.symbols;
    Ok(waits
        .par_iter()
        .flat_map_iter(|&(wait, span, _)| owners(&entries, symbols, wait, span))
        .collect())
}

/// The owners of a monitor during `span`, a part of `wait`, from the last back to the first.
fn owners<'a>(
    entries: &'a MonitorEntries,
    symbols: &'a Symbols,
    wait: MonitorEntry,
    span: TimeRange,
) -> impl Iterator<Item = (ThreadId, TimeRange)> + 'a {
    let (mut owner, mut until) = (wait.previous_owner, wait.span.end);
    let owners = std::iter::from_fn(move || {
        let holder = owner.take().filter(|_| until > span.start)?;
        let own = entries.0.get(&symbols.thread(holder).key).map_or(&[][..], Vec::as_slice);
        let earlier = own[..own.partition_point(|entry| entry.span.end < until)].iter().rev();
        let acquired = earlier
            .take_while(|entry| entry.span.end > span.start)
            .find(|it| (it.class, it.address) == (wait.class, wait.address));
        owner = acquired.and_then(|entry| entry.previous_owner);
        let start = acquired.map_or(span.start, |entry| entry.span.end);
        Some((
            holder,
            TimeRange { start, end: std::mem::replace(&mut until, start) }.intersection(span),
        ))
    });
    owners.filter(|(_, held)| !held.is_empty())
}

fn waits_to_follow(query: Query) -> Result<(Vec<Followed>, bool)> {
    let scan = query.scan(&corrections::input(event::JAVA_MONITOR_ENTER), &ENTRY_FIELDS)?;
    let blocks = scan.blocks().collect_vec();
    let sum = |times: Vec<i64>| {
        (
            times.iter().filter(|&&time| time > 0).count(),
            times.into_iter().fold(0, i64::saturating_add),
        )
    };
    let sums: Vec<_> = blocks.par_iter().map(|rows| sum(rows.clipped())).collect();
    let total = sums.iter().fold(0, |total: i64, sum| total.saturating_add(sum.1));
    let is_sampled = sums.iter().map(|sum| sum.0).sum::<usize>() > MOST_FOLLOWED;
    // One is taken at every multiple of the step in their running total, and stands for that step.
    let step = if is_sampled { total / MOST_FOLLOWED as i64 + 1 } else { 1 };
    let starts = sums.iter().scan(0, |before: &mut i64, sum| {
        Some(std::mem::replace(before, before.saturating_add(sum.1)))
    });
    let pick = |(rows, mut before): (&crate::query::Rows, i64)| {
        let (mut picked, mut next) =
            (Vec::new(), (before / step).saturating_add(1).saturating_mul(step));
        for (row, time) in rows.clipped().into_iter().enumerate() {
            before = before.saturating_add(time);
            if before >= next && time > 0 {
                let (entry, weight) =
                    (MonitorEntry::at(rows, row), ((before - next) / step + 1) * step);
                // A During filter can leave several parts, which share the weight by their length.
                let parts = rows.selected_parts(row);
                let mut time_left: i128 = parts.iter().map(|it| i128::from(it.length())).sum();
                let mut weight_left = i128::from(weight);
                for part in parts.into_iter().filter(|it| !it.is_empty()) {
                    let length = i128::from(part.length());
                    let share = weight_left * length / time_left.max(length);
                    picked.push((entry, part, share as i64));
                    (weight_left, time_left) = (weight_left - share, time_left - length);
                }
                next = next.saturating_add(weight);
            }
        }
        picked
    };
    Ok((
        blocks.iter().zip(starts).collect_vec().into_par_iter().flat_map_iter(pick).collect(),
        is_sampled,
    ))
}

/// Neither a park nor a wall-clock sample records an owner.
fn parks(query: Query) -> Result<Vec<Holding>> {
    let inputs = Source::Lock.parts_in(query.recording).into_iter().map(|part| part.input);
    let inputs = inputs.filter(|input| &*input.event_type != event::JAVA_MONITOR_ENTER);
    let table = Grouping::of(inputs)
        .by("class", "", By::Dimension(Dimension::Lock))
        .with("time", "", Aggregate::Time)
        .run(query)?;
    let unknown = |row: Vec<Cell>| Holding {
        blocked: Sum::new(
            row[1].as_integer().unwrap_or(0),
            row.get(2).and_then(Cell::as_number).unwrap_or(0.0),
        ),
        class: row[0].clone(),
        activity: Activity::Unaccounted,
        stack: Lines::new(),
    };
    Ok(table.rows.into_iter().map(unknown).collect())
}
