//! What is computed for each group of events.

use foldhash::HashSet;
use itertools::Itertools;

use super::{Cell, Rows};
use crate::store::{DURATION, EventType, Kind, NULL, Symbols, ThreadId, Unit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Count,
    /// The selected part of the events' durations.
    Time,
    Sum(&'static str),
    Min(&'static str),
    Max(&'static str),
    /// Exact, by nearest rank.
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
    Threads,
}

#[derive(Clone)]
pub(super) struct Gathered {
    sum: i128,
    min: i64,
    max: i64,
    values: Vec<i64>,
    threads: HashSet<ThreadId>,
}

impl Default for Gathered {
    fn default() -> Self {
        Self { sum: 0, min: i64::MAX, max: NULL, values: Vec::new(), threads: HashSet::default() }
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

    pub(super) fn unit(self, ty: &EventType) -> Option<Unit> {
        match self.gathering() {
            Gathering::Count | Gathering::Threads => Some(Unit::Plain),
            Gathering::Time => Some(Unit::Nanoseconds),
            Gathering::Totals(field) | Gathering::Values(field) => match ty.field(field)?.kind {
                Kind::Integer(unit) => Some(unit),
                _ => None,
            },
        }
    }

    pub(super) fn read(self, gathered: &mut Gathered, symbols: &Symbols) -> Cell {
        let Gathered { sum, min, max, values, threads } = gathered;
        Cell::Integer(match self {
            Self::Count | Self::Time | Self::Sum(_) => {
                (*sum).clamp(i64::MIN.into(), i64::MAX.into()) as i64
            }
            Self::Min(_) | Self::Max(_) if *max == NULL => return Cell::Null,
            Self::Min(_) => *min,
            Self::Max(_) => *max,
            Self::Percentile(..) if values.is_empty() => return Cell::Null,
            Self::Percentile(_, percent) => {
                let rank = (values.len() * usize::from(percent)).div_ceil(100).max(1);
                *values.select_nth_unstable(rank - 1).1
            }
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
            Self::Totals(field) | Self::Values(field) => {
                if matches!(ty.field(field).map(|field| field.kind), Some(Kind::Integer(_))) {
                    field
                } else {
                    ""
                }
            }
            Self::Threads => ty.thread_field().unwrap_or(""),
        }
    }

    /// What each row contributes: [`NULL`] for nothing.
    pub fn contributions(self, ty: &EventType, rows: &Rows, counted: &[bool]) -> Vec<i64> {
        let mut values = match self {
            Self::Time => {
                return rows
                    .clipped()
                    .into_iter()
                    .map(|time| if time > 0 { time } else { NULL })
                    .collect();
            }
            Self::Count => vec![1; counted.len()],
            _ => rows.column(self.field(ty)).values(),
        };
        for (value, &is_counted) in values.iter_mut().zip(counted) {
            *value = if is_counted { *value } else { NULL };
        }
        values
    }

    /// Adds the contributions of consecutive rows of one group.
    #[inline]
    pub fn add(self, gathered: &mut Gathered, contributions: &[i64]) {
        let values = contributions.iter().copied().filter(|&value| value != NULL);
        match self {
            Self::Count => gathered.sum += values.count() as i128,
            Self::Time | Self::Totals(_) => values.for_each(|value| {
                gathered.sum += i128::from(value);
                gathered.min = gathered.min.min(value);
                gathered.max = gathered.max.max(value);
            }),
            Self::Values(_) => gathered.values.extend(values),
            Self::Threads => {
                gathered.threads.extend(values.dedup().filter_map(ThreadId::from_cell));
            }
        }
    }
}

impl Gathered {
    pub fn merge(&mut self, mut other: Self) {
        if self.values.len() < other.values.len() {
            std::mem::swap(&mut self.values, &mut other.values);
        }
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.values.append(&mut other.values);
        self.threads.extend(other.threads);
    }
}
