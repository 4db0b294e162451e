//! Describes a table by its events, columns and shape.

use crate::Result;
use crate::model::{Source, Unit};
use crate::query::{Aggregate, By, Column, Query, Table};
use crate::store::{DURATION, START};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum RowShape {
    #[default]
    Heaviest,
    ByName,
    /// A row for each event, in order of time.
    Log,
    /// A row for each of the longest events.
    Longest,
}

/// Changes a recipe's finished table. Unless that is context, it must neither drop nor reorder
/// rows, since only the first may have been sorted.
type Finish = fn(Query, &mut Table) -> Result<()>;

#[derive(Clone, Default)]
pub(crate) struct Recipe<'a> {
    pub(super) types: Vec<String>,
    pub(super) source: Option<Source>,
    pub(super) weights: &'static [&'static str],
    /// Fields, and the values that they must have.
    pub(super) conditions: Vec<(&'static str, &'static str)>,
    /// A grouping's keys, or a list's columns.
    pub(super) columns: Vec<(Column, By)>,
    pub(super) figures: Vec<(String, String, Aggregate<'a>)>,
    pub(super) shape: RowShape,
    pub(super) is_context: bool,
    pub(super) is_as_recorded: bool,
    pub(super) skips_idle: bool,
    pub(super) has_all_fields: bool,
    pub(super) has_share: bool,
    pub(super) meter: &'static str,
    pub(super) is_last_batch: bool,
    pub(super) most_groups: Option<usize>,
    pub(super) note: Option<&'static str>,
    pub(super) finish: Option<Finish>,
}

impl<'a> Recipe<'a> {
    pub fn of(types: &[&str]) -> Self {
        Self { types: types.iter().map(|&name| name.to_owned()).collect(), ..Self::default() }
    }

    /// Starts from a source's events, so that [`Aggregate::Weight`] is the source's weight.
    pub fn of_source(source: Source) -> Self {
        Self { types: source.event_type_names(), source: Some(source), ..Self::default() }
    }

    /// The last value of each of a type's fields, under the recording's own labels.
    pub fn fields_of(event_type: &str) -> Self {
        Self { has_all_fields: true, ..Self::of(&[event_type]) }
    }

    /// A row for each event, in order of time.
    pub fn log_of(types: &[&str]) -> Self {
        Self { shape: RowShape::Log, ..Self::of(types) }.by("start", "Start", START)
    }

    /// A row for each of the longest events.
    pub fn longest_of(types: &[&str]) -> Self {
        let mut recipe = Self { shape: RowShape::Longest, ..Self::log_of(types) };
        let duration = Column::figure("duration_ns", "Duration", Unit::Nanoseconds).with_bar();
        recipe.columns.push((duration, DURATION.into()));
        recipe
    }

    pub fn types(&self) -> &[String] {
        &self.types
    }

    pub fn when(mut self, field: &'static str, value: &'static str) -> Self {
        self.conditions.push((field, value));
        self
    }

    /// [`Aggregate::Weight`] adds up the first of these fields that each type has.
    pub fn weighing(self, weights: &'static [&'static str]) -> Self {
        Self { weights, ..self }
    }

    pub fn by(mut self, key: &str, title: &str, by: impl Into<By>) -> Self {
        self.columns.push((Column::key(key, title), by.into()));
        self
    }

    pub fn by_site(self) -> Self {
        self.by("method", "Site", By::Site)
    }

    pub fn by_thread(self) -> Self {
        self.by("thread", "Thread", By::Thread)
    }

    /// Adds a column to a list of events.
    pub fn showing(mut self, key: &str, title: &str, by: impl Into<By>) -> Self {
        self.columns.push((Column::figure(key, title, Unit::Plain), by.into()));
        self
    }

    pub fn with(mut self, key: &str, title: &str, aggregate: Aggregate<'a>) -> Self {
        self.figures.push((key.to_owned(), title.to_owned(), aggregate));
        self
    }

    pub fn with_count(self) -> Self {
        self.with("count", "Count", Aggregate::Count)
    }

    pub fn with_last(self, key: &str, title: &str, field: &'a str) -> Self {
        self.with(key, title, Aggregate::Last(field))
    }

    pub fn with_time(self) -> Self {
        self.with("total_ns", "Total", Aggregate::Time).with_count()
    }

    pub fn with_percentiles(self) -> Self {
        self.with("p50_ns", "Median", Aggregate::Percentile(DURATION, 50))
            .with("p99_ns", "p99", Aggregate::Percentile(DURATION, 99))
            .with("max_ns", "Longest", Aggregate::Max(DURATION))
    }

    pub fn with_durations(self) -> Self {
        self.with_time().with_percentiles()
    }

    /// Adds each row's share of the first figure.
    pub fn with_share(self) -> Self {
        Self { has_share: true, ..self }
    }

    /// Marks the table as describing the JVM rather than a time, so that only JVMs and field values
    /// narrow it. Rows come in order of name.
    pub fn context(self) -> Self {
        Self { is_context: true, shape: RowShape::ByName, ..self }
    }

    /// Keeps any [correction](crate::jvm::corrections) from applying to the events.
    pub fn uncorrected(self) -> Self {
        Self { is_as_recorded: true, ..self }
    }

    /// See [`Grouping::metered_by`](crate::query::Grouping::metered_by).
    pub fn metered_by(self, meter: &'static str) -> Self {
        Self { meter, ..self }
    }

    /// See [`Grouping::in_last_batch`](crate::query::Grouping::in_last_batch).
    pub fn in_last_batch(self) -> Self {
        Self { is_last_batch: true, ..self }
    }

    /// Leaves out the events in which a thread has nothing to do.
    pub fn without_idle(self) -> Self {
        Self { skips_idle: true, ..self }
    }

    pub fn at_most(self, groups: usize) -> Self {
        Self { most_groups: Some(groups), ..self }
    }

    pub fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }

    pub fn finishing(self, finish: Finish) -> Self {
        Self { finish: Some(finish), ..self }
    }
}

/// What a JSON key ends with, for a number with this unit.
pub(crate) fn key_suffix(unit: Unit) -> &'static str {
    match unit {
        Unit::Nanoseconds => "_ns",
        Unit::Bytes => "_bytes",
        Unit::BytesPerSecond => "_bytes_per_second",
        Unit::Bits => "_bits",
        Unit::BitsPerSecond => "_bits_per_second",
        Unit::Hertz => "_hz",
        Unit::Plain | Unit::Instant | Unit::Fraction | Unit::Address => "",
    }
}
