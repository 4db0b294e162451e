//! What is computed for each group of events.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::by::unit_of;
use super::distribution::Distribution;
use super::readings::Readings;
use super::rows::{Measure, Rows};
use super::sum::FloatSum;
use super::table::Cell;
use super::weighing::Weighing;
use crate::input::{FieldInfo, FieldKind};
use crate::model::{NULL, Unit};
use crate::store::{DURATION, EventType, Symbols, ThreadId};

/// A variant with a field name reads that field, and skips events that have no value in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aggregate<'a> {
    Count,
    /// The selected part of the events' durations.
    Time,
    /// The total weight, by each input's own measure.
    Weight,
    /// The total weight of only the events of this type.
    WeightOf(&'a str),
    /// How many events have a number in the field.
    Present(&'a str),
    /// A boolean counts 1 if it is true.
    Sum(&'a str),
    Mean(&'a str),
    Min(&'a str),
    Max(&'a str),
    /// The percentile by nearest rank. It is exact, except in a [draft](crate::Task::draft).
    Percentile(&'a str, u8),
    /// The reading that [`Self::Growth`] counts from: the last before the range, or else the first.
    First(&'a str),
    /// The last value of any field. Numbers from all [meters](super::Grouping::metered_by) add up.
    Last(&'a str),
    Growth(&'a str),
    /// How many threads the events are on.
    Threads,
}

/// What is gathered from the events. Several aggregates can read one gathering.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Accumulation<'a> {
    Count,
    Time,
    Weight {
        of_type: Option<&'a str>,
    },
    Totals(&'a str),
    Values(&'a str),
    /// The few values that make percentiles exact.
    SecondLook(&'a str),
    Readings(&'a str),
    Threads,
}

/// A gathering, as it applies to one input.
pub(super) struct InputAccumulation<'a> {
    pub gathering: Accumulation<'a>,
    /// This is empty if the input has nothing to give.
    pub field: &'a str,
    weighing: Weighing,
    is_float: bool,
    may_exceed_i64: bool,
}

#[derive(Clone)]
pub(super) struct Accumulator {
    count: i64,
    sum: i128,
    squares: u128,
    float_sum: FloatSum,
    float_squares: FloatSum,
    /// Floats are kept as [`ordered_bits`], here and in the distribution.
    min: i64,
    max: i64,
    /// Unsigned values of 2⁶³ or more, which the other fields leave out.
    huge: Vec<u64>,
    pub distribution: Distribution,
    pub values: Vec<i64>,
    pub readings: Readings,
    threads: HashSet<ThreadId>,
}

impl Default for Accumulator {
    fn default() -> Self {
        Self {
            count: 0,
            sum: 0,
            squares: 0,
            float_sum: FloatSum::default(),
            float_squares: FloatSum::default(),
            min: i64::MAX,
            max: NULL,
            huge: Vec::new(),
            distribution: Distribution::default(),
            values: Vec::new(),
            readings: Readings::default(),
            threads: HashSet::default(),
        }
    }
}

/// Makes the bits of floats sort as the floats do.
#[inline]
pub(super) fn ordered_bits(bits: i64) -> i64 {
    if bits == NULL { NULL } else { flip(bits) }
}

#[inline]
fn flip(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn float_of(ordered: i64) -> f64 {
    f64::from_bits(flip(ordered) as u64)
}

impl<'a> Aggregate<'a> {
    pub(super) fn gathering(self) -> Accumulation<'a> {
        match self {
            Self::Count => Accumulation::Count,
            Self::Time => Accumulation::Time,
            Self::Weight => Accumulation::Weight { of_type: None },
            Self::WeightOf(name) => Accumulation::Weight { of_type: Some(name) },
            Self::Present(field)
            | Self::Sum(field)
            | Self::Mean(field)
            | Self::Min(field)
            | Self::Max(field) => Accumulation::Totals(field),
            Self::Percentile(field, _) => Accumulation::Values(field),
            Self::First(field) | Self::Last(field) | Self::Growth(field) => {
                Accumulation::Readings(field)
            }
            Self::Threads => Accumulation::Threads,
        }
    }

    /// Whether it goes by the order of periodic readings, which only one JVM's events have.
    pub fn is_reading(self) -> bool {
        matches!(self.gathering(), Accumulation::Readings(_))
    }

    /// Whether it adds up events, and so has [squares](super::Sum).
    pub(super) fn is_sum(self) -> bool {
        matches!(self, Self::Count | Self::Time | Self::Weight | Self::WeightOf(_))
            || matches!(self, Self::Sum(_) | Self::Present(_))
    }

    pub(super) fn squares(self, gathered: &Accumulator) -> f64 {
        match self {
            Self::Count | Self::Present(_) => gathered.count as f64 + gathered.huge.len() as f64,
            _ => gathered.squares as f64 + gathered.float_squares.value(),
        }
    }

    pub(super) fn unit(self, ty: &EventType, measure: Measure) -> Option<Unit> {
        match self.gathering() {
            _ if matches!(self, Self::Present(_)) => Some(Unit::Plain),
            Accumulation::Count | Accumulation::Threads => Some(Unit::Plain),
            Accumulation::Time => Some(Unit::Nanoseconds),
            gathering => unit_of(ty.field(gathering.field(ty, measure))?),
        }
    }

    pub(super) fn read(
        self,
        gathered: &mut Accumulator,
        (unit, is_float): (Unit, bool),
        symbols: &Symbols,
    ) -> Cell {
        let Accumulator { float_sum, min, max, huge, readings, threads, .. } = &*gathered;
        let count = gathered.count + huge.len() as i64;
        let sum = gathered.sum + huge.iter().copied().map(i128::from).sum::<i128>();
        let float = |value: f64| Cell::Float(value.into());
        let number = |value: i128| match i64::try_from(value) {
            Ok(bits) if is_float => float(float_of(bits)),
            Ok(value) => Cell::Integer(value),
            Err(_) => float(value as f64),
        };
        let is_for_ever = unit == Unit::Nanoseconds && !is_float && *max == i64::MAX;
        match self {
            Self::Count | Self::Present(_) => Cell::Integer(count),
            Self::Sum(_) | Self::Mean(_) if is_for_ever => Cell::Integer(i64::MAX),
            Self::Sum(_) if is_float => float(float_sum.value()),
            Self::Sum(_) if unit != Unit::Nanoseconds => number(sum),
            Self::Time | Self::Weight | Self::WeightOf(_) | Self::Sum(_) => {
                Cell::Integer(sum.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
            }
            Self::Mean(_) | Self::Min(_) | Self::Max(_) if count == 0 => Cell::Null,
            Self::Mean(_) if is_float => float(float_sum.value() / count as f64),
            Self::Mean(_) if unit == Unit::Plain => float(sum as f64 / count as f64),
            Self::Mean(_) => number(sum / i128::from(count)),
            Self::Min(_) => {
                let least = huge.iter().min().filter(|_| gathered.count == 0);
                number(least.map_or((*min).into(), |&it| it.into()))
            }
            Self::Max(_) => number(huge.iter().max().map_or((*max).into(), |&it| it.into())),
            Self::Percentile(_, percent) => {
                gathered.distribution.percentile(percent).map(number).into()
            }
            Self::First(_) => readings.first(),
            Self::Last(_) => readings.last(),
            Self::Growth(_) => readings.growth(),
            Self::Threads => {
                let keys = threads.iter().map(|&id| symbols.thread(id).key);
                Cell::Integer(keys.collect::<HashSet<_>>().len() as i64)
            }
        }
    }
}

impl<'a> Accumulation<'a> {
    fn field(self, ty: &EventType, measure: Measure) -> &'a str {
        match self {
            Self::Count => "",
            Self::Time => DURATION,
            Self::Weight { .. } => measure.field(),
            Self::Totals(field)
            | Self::Values(field)
            | Self::SecondLook(field)
            | Self::Readings(field) => field,
            Self::Threads => ty.thread_column(),
        }
    }

    /// The first type that has its field decides whether that holds floats.
    pub fn is_float(self, types: &[Arc<EventType>]) -> bool {
        let field = types.iter().find_map(|ty| ty.field(self.field(ty, Measure::Count)));
        field.is_some_and(|field| matches!(field.kind, FieldKind::Float(_)))
    }

    pub fn step(self, ty: &EventType, weighing: Weighing, is_float: bool) -> InputAccumulation<'a> {
        let field = self.field(ty, weighing.measure);
        let fits = match (self, ty.field(field).map(|field| field.kind)) {
            (Self::Totals(_) | Self::Values(_) | Self::SecondLook(_), kind) => match kind {
                Some(FieldKind::Integer(_) | FieldKind::Boolean) => !is_float,
                kind => is_float && matches!(kind, Some(FieldKind::Float(_))),
            },
            _ => true,
        };
        let may_exceed_i64 = ty.field(field).is_some_and(FieldInfo::may_exceed_i64);
        InputAccumulation {
            gathering: self,
            field: if fits { field } else { "" },
            weighing,
            is_float,
            may_exceed_i64,
        }
    }
}

impl InputAccumulation<'_> {
    /// What each row contributes: [`NULL`] for nothing.
    pub fn contributions(&self, rows: &Rows, counted: &[bool]) -> Vec<i64> {
        let ty = rows.event_type();
        let positive = |mut weights: Vec<i64>| {
            weights.iter_mut().for_each(|it| *it = if *it > 0 { *it } else { NULL });
            weights
        };
        let mut values = match self.gathering {
            Accumulation::Time => return positive(rows.clipped()),
            _ if rows.are_samples() && self.gathering != Accumulation::Threads => {
                return vec![NULL; counted.len()];
            }
            Accumulation::Weight { of_type: Some(name) } if name != &*ty.name => {
                return vec![NULL; counted.len()];
            }
            Accumulation::Weight { .. } => return positive(self.weighing.weights(rows, counted)),
            Accumulation::Count => {
                return counted.iter().map(|&it| if it { 1 } else { NULL }).collect();
            }
            Accumulation::Threads
                if (ty.has_duration() || rows.are_samples())
                    && rows.has(DURATION)
                    && counted.contains(&false) =>
            {
                // A thread also counts if its event only lasts into the selection.
                let rows =
                    itertools::izip!(rows.column(self.field).values(), counted, rows.clipped());
                return rows
                    .map(
                        |(thread, &is_counted, time)| {
                            if is_counted | (time > 0) { thread } else { NULL }
                        },
                    )
                    .collect();
            }
            Accumulation::Readings(_) => rows.column(self.field).values(),
            _ if self.is_float => rows.column(self.field).map(ordered_bits),
            _ => rows.column(self.field).values(),
        };
        if counted.contains(&false) {
            for (value, &is_counted) in values.iter_mut().zip(counted) {
                *value = if is_counted { *value } else { NULL };
            }
        }
        values
    }

    /// Adds the contributions of some rows of one group.
    #[inline]
    pub fn add(&self, gathered: &mut Accumulator, contributions: &[i64]) {
        let least = if self.may_exceed_i64 { 0 } else { NULL + 1 };
        let values = contributions.iter().copied().filter(|&value| value >= least);
        if self.may_exceed_i64 {
            let huge = contributions.iter().filter(|&&value| value < 0 && value != NULL);
            gathered.add_huge(huge.map(|value| value.cast_unsigned()), self.gathering);
        }
        match self.gathering {
            Accumulation::Count => gathered.count += values.count() as i64,
            Accumulation::Time | Accumulation::Weight { .. } => gathered.add_integers(values),
            Accumulation::Totals(_) => {
                let add =
                    |(count, min, max): (i64, i64, i64), it| (count + 1, min.min(it), max.max(it));
                (gathered.count, gathered.min, gathered.max) =
                    values.clone().fold((gathered.count, gathered.min, gathered.max), add);
                if self.is_float {
                    for value in values.map(float_of) {
                        gathered.float_sum.add(value);
                        gathered.float_squares.add(value * value);
                    }
                } else {
                    gathered.add_integers(values);
                }
            }
            Accumulation::Values(_) => gathered.distribution.add(values),
            Accumulation::SecondLook(_) => gathered.values.extend(values),
            // These need their times too, so the grouping adds them one by one.
            Accumulation::Readings(_) => {}
            Accumulation::Threads => {
                gathered.threads.extend(values.dedup().filter_map(ThreadId::from_cell));
            }
        }
    }
}

impl Accumulator {
    #[inline]
    fn add_integers(&mut self, values: impl Iterator<Item = i64> + Clone) {
        let squares = values.clone().map(|value| u128::from(value.unsigned_abs()).pow(2));
        self.squares = squares.fold(self.squares, u128::saturating_add);
        self.sum += values.map(i128::from).sum::<i128>();
    }

    fn add_huge(&mut self, values: impl Iterator<Item = u64>, gathering: Accumulation) {
        match gathering {
            Accumulation::Totals(_) => self.huge.extend(values),
            Accumulation::Values(_) => self.distribution.add_huge(values),
            _ => {}
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        self.huge.append(&mut other.huge);
        self.distribution.merge(other.distribution);
        self.count += other.count;
        self.sum += other.sum;
        self.squares = self.squares.saturating_add(other.squares);
        self.float_sum.merge(other.float_sum);
        self.float_squares.merge(other.float_squares);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.values.append(&mut other.values);
        self.readings.merge(other.readings);
        self.threads.extend(other.threads);
    }
}
