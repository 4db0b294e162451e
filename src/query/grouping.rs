//! The engine behind most tables: some events, what to group them by, and what to compute.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::aggregate::{Gathered, Gathering};
use super::distribution::{BUCKETS, bucket_of};
use super::{Aggregate, Cell, Dimension, Heading, Input, Nature, Query, Rows, Table};
use crate::Result;
use crate::store::{EventType, Kind, NULL, STACK, Stack, StackId, Symbols, ThreadId, Unit};

const MAX_KEYS: usize = 4;

type ByKey = HashMap<Vec<Cell>, Vec<Gathered>>;

type DescribeStack = dyn Fn(&Stack, &Symbols) -> Cell + Send + Sync;

/// What a key column holds.
#[derive(Clone)]
pub enum By {
    /// The same for all events of a type.
    Type(fn(&EventType) -> Cell),
    Field(String),
    Dimension(Dimension),
    Thread,
    Pool,
    Stack(Arc<DescribeStack>),
}

impl By {
    fn field<'a>(&'a self, ty: &'a EventType) -> &'a str {
        match self {
            Self::Type(_) => "",
            Self::Field(name) => name,
            Self::Dimension(dimension) => dimension.field_in(ty).map_or("", |field| &field.name),
            Self::Thread | Self::Pool => ty.thread_column(),
            Self::Stack(_) => {
                if ty.has_stack() {
                    STACK
                } else {
                    ""
                }
            }
        }
    }

    fn kind(&self, ty: &EventType) -> Option<Kind> {
        Some(ty.field(self.field(ty))?.kind)
    }

    fn cell(&self, value: i64, ty: &EventType, query: Query) -> Cell {
        let symbols = &query.recording.symbols;
        let is_pooled =
            matches!(self, Self::Pool) || (query.is_matched && self.kind(ty) == Some(Kind::Thread));
        let cell = match self {
            Self::Type(describe) => Some(describe(ty)),
            _ if is_pooled => ThreadId::from_cell(value).map(|id| symbols.thread(id).pool().into()),
            Self::Stack(describe) => {
                StackId::from_cell(value).map(|id| describe(symbols.stack(id), symbols))
            }
            Self::Dimension(dimension) => {
                self.kind(ty).map(|kind| dimension.rename(Cell::from_column(value, kind, symbols)))
            }
            _ => self.kind(ty).map(|kind| Cell::from_column(value, kind, symbols)),
        };
        match cell.unwrap_or_default() {
            Cell::Method(method) => Cell::Method(query.name_of(&method)),
            cell => cell,
        }
    }
}

/// A table's definition. Rows come heaviest first by the first aggregate. If that is an amount, a
/// [matched](Query::is_matched) query gets its [squares](Nature::Squares) as a last column.
#[derive(Clone)]
pub struct Grouping {
    inputs: Vec<Input>,
    keys: Vec<(Heading, By)>,
    aggregates: Vec<(Heading, Aggregate)>,
}

/// The groups of one worker, by their keys' values in the columns.
#[derive(Default)]
struct Groups {
    index_by_key: HashMap<[i64; MAX_KEYS], usize>,
    /// For each group, an item for each gathering.
    gathered: Vec<Vec<Gathered>>,
}

impl Grouping {
    pub fn of(inputs: impl IntoIterator<Item = Input>) -> Self {
        Self { inputs: inputs.into_iter().collect(), keys: Vec::new(), aggregates: Vec::new() }
    }

    pub fn by(mut self, key: &str, title: &str, by: By) -> Self {
        assert!(self.keys.len() < MAX_KEYS, "a grouping has at most {MAX_KEYS} keys");
        self.keys.push((Heading::key(key, title), by));
        self
    }

    pub fn with(mut self, key: &str, title: &str, aggregate: Aggregate) -> Self {
        let heading = Heading {
            has_bar: self.aggregates.is_empty(),
            nature: if aggregate.is_amount() { Nature::Amount } else { Nature::Level },
            ..Heading::figure(key, title, Unit::Plain)
        };
        self.aggregates.push((heading, aggregate));
        self
    }

    pub fn run(&self, query: Query) -> Result<Table> {
        let symbols = &query.recording.symbols;
        let gatherings = self.aggregates.iter().map(|(_, aggregate)| aggregate.gathering());
        let gatherings = gatherings.unique().collect_vec();
        let mut merged = self.gather_all(query, &gatherings, None)?;
        if !query.task.is_draft() {
            self.make_exact(query, &gatherings, &mut merged)?;
        }
        query.task.check()?;
        let rows = merged.into_par_iter().map(|(mut cells, mut gathered)| {
            cells.extend(self.aggregates.iter().map(|(_, aggregate)| {
                let index = gatherings.iter().position(|&known| known == aggregate.gathering());
                aggregate.read(&mut gathered[index.unwrap_or_default()], symbols)
            }));
            cells.extend(self.judged(query).map(|(_, first)| first.squares(&gathered[0]).into()));
            cells
        });
        let mut table = Table::new(self.headings(query), rows.collect());
        table.sort_heaviest_first(self.keys.len());
        Ok(table)
    }

    fn judged(&self, query: Query) -> Option<&(Heading, Aggregate)> {
        self.aggregates.first().filter(|(_, first)| query.is_matched && first.is_amount())
    }

    fn make_exact(&self, query: Query, gatherings: &[Gathering], merged: &mut ByKey) -> Result<()> {
        for (index, gathering) in gatherings.iter().enumerate() {
            let Gathering::Values(field) = *gathering else { continue };
            let mut is_needed = vec![false; BUCKETS];
            for (_, aggregate) in &self.aggregates {
                if let Aggregate::Percentile(_, percent) = *aggregate {
                    let buckets = merged
                        .values()
                        .filter_map(|it| it[index].distribution.needed_bucket(percent));
                    buckets.for_each(|bucket| is_needed[bucket] = true);
                }
            }
            if is_needed.contains(&true) {
                for (key, mut found) in
                    self.gather_all(query, &[Gathering::SecondLook(field)], Some(&is_needed))?
                {
                    merged.entry(key).and_modify(|it| {
                        it[index].distribution.look_again(found.swap_remove(0).values)
                    });
                }
            }
        }
        Ok(())
    }

    /// `buckets` says which values a second look keeps.
    fn gather_all(
        &self,
        query: Query,
        gatherings: &[Gathering],
        buckets: Option<&[bool]>,
    ) -> Result<ByKey> {
        // Different ids can give one key, as the threads of a pool do.
        let mut merged = ByKey::default();
        for input in self.inputs.iter().filter(|input| query.recording.count(&input.event_type) > 0)
        {
            let ty = query.recording.event_type(&input.event_type);
            let keys = self.keys.iter().map(|(_, by)| by.field(&ty));
            let fields = keys.chain(gatherings.iter().map(|gathering| gathering.field(&ty)));
            let scan = query.scan(input, &fields.collect_vec())?;
            let gather =
                |groups: &mut Groups, rows: Rows| self.gather(groups, &rows, gatherings, buckets);
            for mut groups in scan.fold(Groups::default, gather)? {
                for (values, index) in groups.index_by_key {
                    let cells = self
                        .keys
                        .iter()
                        .zip(values)
                        .map(|((_, by), value)| by.cell(value, &ty, query));
                    let empty = || vec![Gathered::default(); gatherings.len()];
                    let known = merged.entry(cells.collect()).or_insert_with(empty);
                    known
                        .iter_mut()
                        .zip(groups.gathered[index].drain(..))
                        .for_each(|(a, b)| a.merge(b));
                }
            }
        }
        Ok(merged)
    }

    fn gather(
        &self,
        groups: &mut Groups,
        rows: &Rows,
        gatherings: &[Gathering],
        buckets: Option<&[bool]>,
    ) {
        let (ty, counted) = (rows.event_type(), rows.counted());
        let contributions =
            gatherings.iter().map(|gathering| gathering.contributions(ty, rows, &counted));
        let mut contributions = contributions.collect_vec();
        if let Some(is_needed) = buckets {
            contributions[0]
                .iter_mut()
                .for_each(|it| *it = if is_needed[bucket_of(*it)] { *it } else { NULL });
        }
        let columns = self.keys.iter().map(|(_, by)| rows.column(by.field(ty))).collect_vec();
        // Neighbours often share their keys, so rows are added a run at a time.
        let mut ends_run = vec![false; counted.len()];
        for values in
            columns.iter().filter(|column| column.bounds().is_some()).map(|column| column.values())
        {
            ends_run
                .iter_mut()
                .zip(values.windows(2))
                .for_each(|(ends, pair)| *ends |= pair[0] != pair[1]);
        }
        let mut start = 0;
        for end in ends_run.iter().positions(|&ends| ends).map(|row| row + 1).chain([counted.len()])
        {
            let run = std::mem::replace(&mut start, end)..end;
            let contributes =
                |values: &Vec<i64>| values[run.clone()].iter().any(|&value| value != NULL);
            if !counted[run.clone()].contains(&true) && !contributions.iter().any(contributes) {
                continue;
            }
            let key = std::array::from_fn(|at| {
                columns.get(at).map_or(NULL, |column| column.get(run.start))
            });
            let index = *groups.index_by_key.entry(key).or_insert_with(|| {
                groups.gathered.push(vec![Gathered::default(); gatherings.len()]);
                groups.gathered.len() - 1
            });
            for (gathering, gathered, values) in
                itertools::izip!(gatherings, &mut groups.gathered[index], &contributions)
            {
                gathering.add(gathered, &values[run.clone()]);
            }
        }
    }

    fn headings(&self, query: Query) -> Vec<Heading> {
        let types = self.inputs.iter().map(|input| query.recording.event_type(&input.event_type));
        let types = types.collect_vec();
        let with_unit = |heading: &Heading, unit: &dyn Fn(&EventType) -> Option<Unit>| Heading {
            unit: types.iter().find_map(|ty| unit(ty)).unwrap_or_default(),
            ..heading.clone()
        };
        let keys = self.keys.iter().map(|(heading, by)| {
            with_unit(heading, &|ty| match by.kind(ty)? {
                Kind::Integer(unit) | Kind::Float(unit) => Some(unit),
                _ => None,
            })
        });
        let figures = self
            .aggregates
            .iter()
            .map(|(heading, aggregate)| with_unit(heading, &|ty| aggregate.unit(ty)));
        keys.chain(figures)
            .chain(self.judged(query).map(|(it, _)| Heading::squares(&it.key)))
            .collect()
    }
}
