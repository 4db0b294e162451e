//! The engine behind most tables: some events, what to group them by, and what to compute.

use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::aggregate::{Accumulation, Accumulator, Aggregate, InputAccumulation};
use super::by::By;
use super::context::{Input, Query};
use super::distribution::{BUCKETS, bucket_of};
use super::ids::stacks_by_site;
use super::rows::{Measure, Rows};
use super::runs::{better_order, reorder, runs};
use super::selection::Selection;
use super::table::{Cell, Column, ColumnKind, Table};
use super::weighing::Weighing;
use crate::model::{NULL, TimeRange, Unit, units};
use crate::store::{EventType, Footprint, START, Vectors};
use crate::{Error, Result};

const MAX_KEYS: usize = 5;

type ByKey = HashMap<Vec<Cell>, Vec<Accumulator>>;

/// A table's definition. Rows come heaviest first by the first aggregate. If that is an amount, a
/// [matched](Query::is_matched) query gets its [squares](ColumnKind::Squares) as a last column.
#[derive(Clone)]
pub struct Grouping<'a> {
    inputs: Vec<(Input, Weighing)>,
    keys: Vec<(Column, By)>,
    aggregates: Vec<(Column, Aggregate<'a>)>,
    meter: &'a str,
    keeps_last_batch: bool,
    most_groups: usize,
    sorted_rows: usize,
}

/// The groups of one worker, by their keys' values in the columns.
#[derive(Clone, Default)]
struct WorkerGroups {
    index_by_key: HashMap<[i64; MAX_KEYS], usize>,
    /// For each group, an item for each gathering.
    gathered: Vec<Vec<Accumulator>>,
}

impl Footprint for WorkerGroups {
    fn bytes(&self) -> usize {
        let all = self.gathered.iter().flatten();
        all.map(|it| size_of::<Accumulator>() * 2 + it.distribution.bytes()).sum()
    }
}

impl<'a> Grouping<'a> {
    pub fn of(inputs: impl IntoIterator<Item = Input>) -> Self {
        Self::weighing(inputs.into_iter().map(|input| (input, Measure::Count)))
    }

    /// Pairs each input with what [`Aggregate::Weight`] adds up in it.
    pub fn weighing(inputs: impl IntoIterator<Item = (Input, impl Into<Weighing>)>) -> Self {
        Self {
            inputs: inputs.into_iter().map(|(input, it)| (input, it.into())).collect(),
            keys: Vec::new(),
            aggregates: Vec::new(),
            meter: "",
            keeps_last_batch: false,
            most_groups: usize::MAX,
            sorted_rows: usize::MAX,
        }
    }

    pub fn by(mut self, key: &str, title: &str, by: By) -> Self {
        assert!(self.keys.len() < MAX_KEYS, "a grouping has at most {MAX_KEYS} keys");
        self.keys.push((Column::key(key, title), by));
        self
    }

    pub fn with(mut self, key: &str, title: &str, aggregate: Aggregate<'a>) -> Self {
        let is_amount = aggregate.is_sum() || matches!(aggregate, Aggregate::Growth(_));
        let column = Column {
            has_bar: self.aggregates.is_empty(),
            kind: if is_amount { ColumnKind::Amount } else { ColumnKind::Level },
            ..Column::figure(key, title, Unit::Plain)
        };
        self.aggregates.push((column, aggregate));
        self
    }

    /// Names the field that tells apart the gauges or counters within a group, such as the threads
    /// that share a name. Those of different JVMs are always apart.
    pub fn metered_by(self, field: &'a str) -> Self {
        Self { meter: field, ..self }
    }

    /// Keeps only what the last batch of readings, which share a time, still reports. The first
    /// aggregate must be a reading.
    pub fn in_last_batch(self, keeps_last_batch: bool) -> Self {
        Self { keeps_last_batch, ..self }
    }

    /// Fails rather than fill the memory, for keys that might differ in every event.
    pub fn at_most(self, most_groups: usize) -> Self {
        Self { most_groups, ..self }
    }

    /// Sorts only the first `sorted_rows` rows. The rest may come in any order.
    pub fn sorting_first(self, sorted_rows: usize) -> Self {
        Self { sorted_rows, ..self }
    }

    pub fn run(&self, query: Query) -> Result<Table> {
        let (symbols, types) = (&query.recording.symbols, self.types(query));
        let gatherings = self.aggregates.iter().map(|(_, aggregate)| aggregate.gathering());
        let gatherings = gatherings.unique().collect_vec();
        let mut merged = self.gather_all(query, &gatherings, None)?;
        self.make_exact(query, &gatherings, &mut merged)?;
        self.look_back(query, &gatherings, &mut merged)?;
        if self.keeps_last_batch {
            keep_last_batch(&mut merged);
        }
        query.task.check()?;
        let columns = self.columns(query, &types);
        let figures = izip!(&self.aggregates, &columns[self.keys.len()..]);
        let figures = figures.map(|(&(_, aggregate), column)| {
            let index = gatherings.iter().position(|&known| known == aggregate.gathering());
            let kind = (column.unit, aggregate.gathering().is_float(&types));
            (aggregate, index.unwrap_or_default(), kind)
        });
        let figures = figures.collect_vec();
        let rows = merged.into_par_iter().map(|(mut cells, mut gathered)| {
            for &(aggregate, index, kind) in &figures {
                cells.push(aggregate.read(&mut gathered[index], kind, symbols));
            }
            cells.extend(self.judged(query).map(|(_, first)| first.squares(&gathered[0]).into()));
            cells
        });
        let mut table = Table::new(columns, rows.collect());
        table.sort_first(self.sorted_rows, self.keys.len());
        Ok(table)
    }

    fn types(&self, query: Query) -> Vec<Arc<EventType>> {
        self.inputs.iter().map(|(it, _)| query.recording.event_type(&it.event_type)).collect()
    }

    fn judged(&self, query: Query) -> Option<&(Column, Aggregate<'a>)> {
        self.aggregates.first().filter(|(_, first)| query.is_matched && first.is_sum())
    }

    fn make_exact(
        &self,
        query: Query,
        gatherings: &[Accumulation],
        merged: &mut ByKey,
    ) -> Result<()> {
        for (index, gathering) in gatherings.iter().enumerate() {
            let Accumulation::Values(field) = *gathering else { continue };
            // The buckets of a float's bits are too wide even for a draft.
            if query.task.is_draft() && !gathering.is_float(&self.types(query)) {
                continue;
            }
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
                    self.gather_all(query, &[Accumulation::SecondLook(field)], Some(&is_needed))?
                {
                    merged.entry(key).and_modify(|it| {
                        it[index].distribution.look_again(found.swap_remove(0).values)
                    });
                }
            }
        }
        Ok(())
    }

    /// A counter's earlier value is context, which the range must not hide.
    fn look_back(
        &self,
        query: Query,
        gatherings: &[Accumulation],
        merged: &mut ByKey,
    ) -> Result<()> {
        let range = TimeRange { end: query.selection.range.start, ..TimeRange::ALL };
        let looks_back =
            |(_, it): &(_, _)| matches!(it, Aggregate::First(_) | Aggregate::Growth(_));
        if range.is_empty() || !self.aggregates.iter().any(looks_back) {
            return Ok(());
        }
        let before = Selection { range, ..query.selection.clone() };
        for (key, earlier) in self.gather_all(query.with(&before), gatherings, None)? {
            for (own, earlier) in merged.get_mut(&key).into_iter().flatten().zip(earlier) {
                own.readings.continue_from(earlier.readings);
            }
        }
        Ok(())
    }

    /// `buckets` says which values a second look keeps.
    fn gather_all(
        &self,
        query: Query,
        gatherings: &[Accumulation],
        buckets: Option<&[bool]>,
    ) -> Result<ByKey> {
        let types = self.types(query);
        let has_readings = gatherings.iter().any(|it| matches!(it, Accumulation::Readings(_)));
        // Different ids can give one key, as the threads of a pool do.
        let mut merged = ByKey::default();
        let inputs = izip!(&self.inputs, &types).filter(|(_, ty)| ty.count > 0).collect_vec();
        let steps = inputs.iter().map(|&(&(_, weighing), ty)| {
            gatherings.iter().map(|it| it.step(ty, weighing, it.is_float(&types))).collect_vec()
        });
        let steps = steps.collect_vec();
        let wanted = izip!(&inputs, &steps).map(|(&((input, weighing), ty), steps)| {
            let fields = (self.keys.iter().map(|(_, by)| by.field(ty)))
                .chain(steps.iter().map(|step| step.field))
                .chain(weighing.fields())
                .chain([START, self.meter].into_iter().filter(|_| has_readings));
            (input, fields.collect())
        });
        let wanted = wanted.collect_vec();
        query.decode(&wanted)?;
        for ((input, fields), &((_, weighing), ty), steps) in izip!(&wanted, &inputs, &steps) {
            let scan = query.scan(input, fields)?;
            let has_site = self.keys.iter().any(|(_, by)| matches!(by, By::Site));
            let sites = has_site.then(|| stacks_by_site(query, ty)).transpose()?;
            let gather = |groups: &mut WorkerGroups, rows: Rows| {
                if groups.gathered.len() <= self.most_groups {
                    self.gather(query, groups, &rows, (steps, sites.as_deref()), buckets);
                }
            };
            let found = match buckets.is_none() && !has_readings {
                true => {
                    let keys = self
                        .keys
                        .iter()
                        .map(|(_, by)| (discriminant(by), by.field(ty)))
                        .collect_vec();
                    let floats = gatherings.iter().map(|it| it.is_float(&types)).collect_vec();
                    let what = format!(
                        "{keys:?} {gatherings:?} {floats:?} {weighing:?} {}",
                        self.most_groups
                    );
                    scan.fold_in_parts(what, WorkerGroups::default, gather)?
                }
                false => scan.fold(WorkerGroups::default, gather)?,
            };
            for mut groups in found {
                self.check_size(groups.gathered.len())?;
                // Keys are visited in the order they were met, where their texts lie side by side.
                let mut keys = Vec::from_iter(groups.index_by_key);
                keys.sort_unstable_by_key(|&(_, index)| index);
                let named = keys.into_par_iter().map(|(values, index)| {
                    // This vector becomes the row, which may get a share and its squares too.
                    let mut cells = Vec::with_capacity(self.keys.len() + self.aggregates.len() + 2);
                    cells.extend(
                        izip!(&self.keys, values).map(|(it, value)| it.1.cell(value, ty, query)),
                    );
                    (cells, index)
                });
                let named: Vec<_> = named.collect();
                merged.reserve(named.len());
                for (key, index) in named {
                    let found = std::mem::take(&mut groups.gathered[index]);
                    match merged.entry(key) {
                        Occupied(known) => {
                            izip!(known.into_mut(), found).for_each(|(a, b)| a.merge(b))
                        }
                        Vacant(new) => drop(new.insert(found)),
                    }
                }
            }
        }
        self.check_size(merged.len()).map(|()| merged)
    }

    fn check_size(&self, groups: usize) -> Result<()> {
        if groups <= self.most_groups {
            return Ok(());
        }
        Err(Error::TooLarge(format!(
            "That makes more than {} groups. Group by another field, or select fewer events.",
            units::count(self.most_groups as i64)
        )))
    }

    fn gather(
        &self,
        query: Query,
        groups: &mut WorkerGroups,
        rows: &Rows,
        (steps, sites): (&[InputAccumulation], Option<&Vectors>),
        buckets: Option<&[bool]>,
    ) {
        let (ty, mut counted) = (rows.event_type(), rows.counted());
        let mut contributions =
            steps.iter().map(|step| step.contributions(rows, &counted)).collect_vec();
        if let Some(is_needed) = buckets {
            for (value, is_counted) in izip!(&mut contributions[0], &mut counted) {
                *is_counted = *value != NULL && is_needed[bucket_of(*value)];
                *value = if *is_counted { *value } else { NULL };
            }
        }
        let columns = self.keys.iter().map(|(_, by)| match (by, sites) {
            (By::Site, Some(sites)) => &sites.0[rows.index],
            _ => rows.column(by.field(ty)),
        });
        // A column of nulls is left empty.
        let mut keys =
            columns.map(|it| it.bounds().map_or(Vec::new(), |_| it.values())).collect_vec();
        let jvm = self.keys.iter().position(|(_, by)| matches!(by, By::Jvm));
        let has_readings =
            steps.iter().any(|step| matches!(step.gathering, Accumulation::Readings(_)));
        if !has_readings && let Some(order) = better_order(&keys, counted.len()) {
            let columns = keys.iter_mut().chain(&mut contributions).filter(|it| !it.is_empty());
            columns.for_each(|values| reorder(values, &order));
            reorder(&mut counted, &order);
        }
        for run in runs(&keys, counted.len()) {
            let contributes =
                |values: &Vec<i64>| values[run.clone()].iter().any(|&value| value != NULL);
            if !counted[run.clone()].contains(&true) && !contributions.iter().any(contributes) {
                continue;
            }
            let key = std::array::from_fn(|at| {
                match keys.get(at).and_then(|values| values.get(run.start)) {
                    _ if jvm == Some(at) => rows.block.jvm.0.into(),
                    value => value.copied().unwrap_or(NULL),
                }
            });
            let index = *groups.index_by_key.entry(key).or_insert_with(|| {
                groups.gathered.push(vec![Accumulator::default(); steps.len()]);
                groups.gathered.len() - 1
            });
            for (step, gathered, values) in
                izip!(steps, &mut groups.gathered[index], &contributions)
            {
                step.add(gathered, &values[run.clone()]);
                if let Accumulation::Readings(name) = step.gathering
                    && let Some(field) = ty.field(name)
                {
                    for row in run.clone().filter(|&row| values[row] != NULL) {
                        let meter = (rows.block.jvm, rows.column(self.meter).get(row));
                        let value = Cell::of_field(values[row], field, &query.recording.symbols);
                        gathered.readings.add(meter, (rows.column(START).get(row), value));
                    }
                }
            }
        }
    }

    fn columns(&self, query: Query, types: &[Arc<EventType>]) -> Vec<Column> {
        let keys = self.keys.iter().map(|(it, by)| Column { unit: by.unit(types), ..it.clone() });
        let figures = self.aggregates.iter().map(|(column, aggregate)| {
            let unit =
                izip!(types, &self.inputs).find_map(|(ty, it)| aggregate.unit(ty, it.1.measure));
            Column { unit: unit.unwrap_or_default(), ..column.clone() }
        });
        keys.chain(figures)
            .chain(self.judged(query).map(|(it, _)| Column::squares(&it.key)))
            .collect()
    }
}

fn keep_last_batch(merged: &mut ByKey) {
    let times = merged.values().flatten().flat_map(|gathered| gathered.readings.last_times());
    let times = times.into_grouping_map().max().into_iter().collect();
    merged.retain(|_, gathered| {
        gathered.iter_mut().for_each(|it| it.readings.retain_read_at(&times));
        gathered.first().is_some_and(|first| !first.readings.is_empty())
    });
}
