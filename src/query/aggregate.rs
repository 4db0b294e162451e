//! What is computed for each group of events.

use foldhash::HashSet;
use itertools::Itertools;

use super::distribution::Distribution;
use super::{Cell, Rows, Sum};
use crate::store::{DURATION, EventType, Kind, NULL, Symbols, ThreadId, Unit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Count,
    /// The selected part of the events' durations.
    Time,
    Sum(&'static str),
    Min(&'static str),
    Max(&'static str),
    /// By nearest rank. Exact, except in a [draft](crate::Task::draft).
    Percentile(&'static str, u8),
    /// How many threads the events are on.
    Threads,
}

/// What is gathered from the events. Several aggregates can read one gathering.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Gathering {
    Count,
    Time,
    Totals(&'static str),
    Values(&'static str),
    /// The few values that make percentiles exact.
    SecondLook(&'static str),
    Threads,
}

#[derive(Clone)]
pub(super) struct Gathered {
    sum: i128,
    squares: f64,
    min: i64,
    max: i64,
    pub distribution: Distribution,
    pub values: Vec<i64>,
    threads: HashSet<ThreadId>,
}

impl Default for Gathered {
    fn default() -> Self {
        Self {
            sum: 0,
            squares: 0.0,
            min: i64::MAX,
            max: NULL,
            distribution: Distribution::default(),
            values: Vec::new(),
            threads: HashSet::default(),
        }
    }
}

impl Aggregate {
    pub(super) fn gathering(self) -> Gathering {
        match self {
            Self::Count => Gathering::Count,
            Self::Time => Gathering::Time,
            Self::Sum(field) | Self::Min(field) | Self::Max(field) => Gathering::Totals(field),
            Self::Percentile(field, _) => Gathering::Values(field),
            Self::Threads => Gathering::Threads,
        }
    }

    pub(super) fn is_amount(self) -> bool {
        matches!(self, Self::Count | Self::Time | Self::Sum(_))
    }

    /// See [`Sum::squares`](super::Sum).
    pub(super) fn squares(self, gathered: &Gathered) -> f64 {
        if self == Self::Count { gathered.sum as f64 } else { gathered.squares }
    }

    pub(super) fn unit(self, ty: &EventType) -> Option<Unit> {
        match self.gathering() {
            Gathering::Count | Gathering::Threads => Some(Unit::Plain),
            Gathering::Time => Some(Unit::Nanoseconds),
            Gathering::Totals(field) | Gathering::Values(field) | Gathering::SecondLook(field) => {
                match ty.field(field)?.kind {
                    Kind::Integer(unit) => Some(unit),
                    _ => None,
                }
            }
        }
    }

    pub(super) fn read(self, gathered: &mut Gathered, symbols: &Symbols) -> Cell {
        let Gathered { sum, min, max, distribution, threads, .. } = gathered;
        Cell::Integer(match self {
            Self::Count | Self::Time | Self::Sum(_) => {
                (*sum).clamp(i64::MIN.into(), i64::MAX.into()) as i64
            }
            Self::Min(_) | Self::Max(_) if *max == NULL => return Cell::Null,
            Self::Min(_) => *min,
            Self::Max(_) => *max,
            Self::Percentile(_, percent) => return distribution.percentile(percent).into(),
            Self::Threads => {
                threads.iter().map(|&id| symbols.thread(id).key).collect::<HashSet<_>>().len()
                    as i64
            }
        })
    }
}

impl Gathering {
    pub fn field(self, ty: &EventType) -> &'static str {
        match self {
            Self::Count => "",
            Self::Time => DURATION,
            Self::Totals(field) | Self::Values(field) | Self::SecondLook(field) => {
                if matches!(ty.field(field).map(|field| field.kind), Some(Kind::Integer(_))) {
                    field
                } else {
                    ""
                }
            }
            Self::Threads => ty.thread_column(),
        }
    }

    /// What each row contributes: [`NULL`] for nothing.
    pub fn contributions(self, ty: &EventType, rows: &Rows, counted: &[bool]) -> Vec<i64> {
        let mut values = match self {
            Self::Time => {
                let mut times = rows.clipped();
                times.iter_mut().for_each(|time| *time = if *time > 0 { *time } else { NULL });
                return times;
            }
            Self::Count => return counted.iter().map(|&it| if it { 1 } else { NULL }).collect(),
            Self::Threads
                if ty.has_duration() && rows.has(DURATION) && counted.contains(&false) =>
            {
                // A thread also counts if its event only lasts into the selection.
                let rows =
                    itertools::izip!(rows.column(self.field(ty)).values(), counted, rows.clipped());
                return rows
                    .map(
                        |(thread, &is_counted, time)| {
                            if is_counted | (time > 0) { thread } else { NULL }
                        },
                    )
                    .collect();
            }
            _ => rows.column(self.field(ty)).values(),
        };
        if counted.contains(&false) {
            for (value, &is_counted) in values.iter_mut().zip(counted) {
                *value = if is_counted { *value } else { NULL };
            }
        }
        values
    }

    /// Adds the contributions of consecutive rows of one group.
    #[inline]
    pub fn add(self, gathered: &mut Gathered, contributions: &[i64]) {
        let values = contributions.iter().copied().filter(|&value| value != NULL);
        if matches!(self, Self::Time | Self::Totals(_)) {
            gathered.squares += values.clone().map(|value| Sum::of(value).squares).sum::<f64>();
        }
        match self {
            Self::Count => gathered.sum += values.count() as i128,
            Self::Time => gathered.sum += values.map(i128::from).sum::<i128>(),
            Self::Totals(_) => {
                let add = |(sum, min, max): (i128, i64, i64), it| {
                    (sum + i128::from(it), min.min(it), max.max(it))
                };
                (gathered.sum, gathered.min, gathered.max) =
                    values.fold((gathered.sum, gathered.min, gathered.max), add);
            }
            Self::Values(_) => gathered.distribution.add(values),
            Self::SecondLook(_) => gathered.values.extend(values),
            Self::Threads => {
                gathered.threads.extend(values.dedup().filter_map(ThreadId::from_cell));
            }
        }
    }
}

impl Gathered {
    pub fn merge(&mut self, mut other: Self) {
        self.distribution.merge(other.distribution);
        self.sum += other.sum;
        self.squares += other.squares;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.values.append(&mut other.values);
        self.threads.extend(other.threads);
    }
}
