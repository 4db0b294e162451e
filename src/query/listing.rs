//! Selected events in a chosen order, from which any stretch of rows can be read.
//!
//! It keeps four bytes for each event. Only the fields that it sorts or searches are decoded whole.

use std::ops::Range;
use std::sync::Arc;

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::aggregate::ordered_bits;
use super::by::By;
use super::context::{Input, Query};
use super::ids::{by_slot, slot};
use super::table::{Cell, Column};
use crate::input::{FieldInfo, FieldKind};
use crate::model::{NULL, Unit};
use crate::store::{Block, EventType, Footprint, Vector, Vectors};
use crate::{Error, Result};

/// For more rows than this, or from a type with few events, it is quicker to decode whole columns.
const MOST_SINGLE_ROWS: usize = 1_000;
const FEW_EVENTS: usize = 50_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SortOrder {
    /// A column's key, and whether the largest come first. `None` keeps the file's order.
    pub sort: Option<(String, bool)>,
    /// Keeps the events that have this in a name or text, in any case, or as a whole number.
    pub search: String,
    /// Rows after this many are counted, but not ordered or kept.
    pub limit: Option<usize>,
}

pub struct Listing {
    pub columns: Vec<Column>,
    /// How many events were found, including those beyond the limit.
    pub found: usize,
    values: Vec<By>,
    types: Vec<Arc<EventType>>,
    stretches: Vec<ListedBlock>,
    /// Events are numbered through all the stretches.
    events: Vec<u32>,
}

/// A block that has selected events.
#[derive(Clone, Copy)]
struct ListedBlock {
    first_event: u32,
    input: usize,
    block: usize,
}

/// For each stretch, whether each of its events is listed.
type KeptRows = Vec<Vec<bool>>;

/// Gives a column's values keys that sort as their cells do. A missing value has none.
enum Ranking {
    Number {
        is_float: bool,
        is_unsigned: bool,
    },
    /// The rank of each id, indexed by [`slot`].
    Named(Vec<Option<u32>>),
}

impl Listing {
    pub fn new(
        query: Query,
        inputs: &[Input],
        columns: Vec<(Column, By)>,
        order: &SortOrder,
    ) -> Result<Self> {
        let types = inputs.iter().map(|it| query.recording.event_type(&it.event_type));
        let types = types.collect_vec();
        let (columns, values) = columns
            .into_iter()
            .map(|(column, by)| (Column { unit: by.unit(&types), ..column }, by))
            .unzip();
        let mut listing =
            Self { columns, found: 0, values, types, stretches: Vec::new(), events: Vec::new() };
        let mut kept = listing.select(query, inputs)?;
        if !order.search.trim().is_empty() {
            listing.search(query, order.search.trim(), &mut kept)?;
        }
        listing.found = kept.iter().flatten().filter(|&&is_kept| is_kept).count();
        let limit = order.limit.unwrap_or(usize::MAX).min(listing.found);
        let sort = order.sort.as_ref().and_then(|(key, is_descending)| {
            Some((listing.columns.iter().position(|it| it.key == *key)?, *is_descending))
        });
        listing.events = match sort {
            Some(sort) => listing.sorted(query, sort, &kept, limit)?,
            None => {
                let mut events = Vec::with_capacity(listing.found);
                for (stretch, kept) in izip!(&listing.stretches, kept) {
                    events.extend(
                        izip!(stretch.first_event.., kept).filter(|it| it.1).map(|it| it.0),
                    );
                }
                events.truncate(limit);
                events
            }
        };
        Ok(listing)
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// The event in a row: its type, and a block of just itself.
    pub fn event(&self, row: usize) -> Option<(&Arc<EventType>, Block)> {
        let (stretch, row) = self.locate(*self.events.get(row)?);
        Some((&self.types[stretch.input], self.single(stretch, row)))
    }

    /// The cells of the given rows. Rows past the end are left out.
    pub fn rows(&self, query: Query, rows: Range<usize>) -> Result<Vec<Vec<Cell>>> {
        let events = self.events.get(rows.start..rows.end.min(self.len())).unwrap_or_default();
        let places = events.iter().map(|&event| self.locate(event)).enumerate();
        let mut rows = vec![Vec::new(); events.len()];
        for (input, mut places) in places.into_group_map_by(|(_, (stretch, _))| stretch.input) {
            let ty = &self.types[input];
            let fields = self.values.iter().map(|by| by.field(ty)).collect_vec();
            let is_singly = events.len() <= MOST_SINGLE_ROWS
                && ty.count > FEW_EVENTS
                && !(query.semantics.may_hold_secrets)(ty);
            let columns = if is_singly {
                places.sort_by_key(|(_, (stretch, _))| stretch.block);
                let blocks = places.iter().map(|&(_, (stretch, row))| self.single(stretch, row));
                query.recording.columns_of_blocks(ty, blocks.collect(), &fields, query.task)?
            } else {
                query.named_columns(ty, &fields)?
            };
            let cells = places.par_iter().enumerate().map(|(index, &(_, (stretch, row)))| {
                let (block, row) = if is_singly { (index, 0) } else { (stretch.block, row) };
                let value = |by: &By, values: &Vectors| match by {
                    By::Jvm => ty.blocks[stretch.block].jvm.0.into(),
                    _ => values.0[block].get(row),
                };
                let columns = izip!(&self.values, &columns);
                columns.map(|(by, values)| by.cell(value(by, values), ty, query)).collect_vec()
            });
            izip!(&places, cells.collect::<Vec<_>>()).for_each(|(&(at, _), it)| rows[at] = it);
        }
        Ok(rows)
    }

    fn locate(&self, event: u32) -> (ListedBlock, usize) {
        let after = self.stretches.partition_point(|stretch| stretch.first_event <= event);
        let stretch = self.stretches[after - 1];
        (stretch, (event - stretch.first_event) as usize)
    }

    fn single(&self, stretch: ListedBlock, row: usize) -> Block {
        let block = &self.types[stretch.input].blocks[stretch.block];
        Block { rows: block.rows.start + row..block.rows.start + row + 1, ..*block }
    }

    fn select(&mut self, query: Query, inputs: &[Input]) -> Result<KeptRows> {
        let scans: Vec<_> = inputs.iter().map(|input| query.scan(input, &[])).try_collect()?;
        let blocks = scans.iter().enumerate();
        let blocks = blocks.flat_map(|(input, scan)| scan.blocks().map(move |it| (input, it)));
        let blocks = blocks.sorted_by_key(|(_, rows)| rows.block.segment).collect_vec();
        let mut first_event = 0u32;
        for &(input, rows) in &blocks {
            self.stretches.push(ListedBlock { first_event, input, block: rows.index });
            let too_many = || Error::TooLarge("A table holds at most 4 billion events.".to_owned());
            first_event =
                first_event.checked_add(rows.block.rows.len() as u32).ok_or_else(too_many)?;
        }
        Ok(blocks.par_iter().map(|(_, rows)| rows.counted()).collect())
    }

    fn search(&self, query: Query, text: &str, kept: &mut KeptRows) -> Result<()> {
        let (text, number) = (text.to_lowercase(), text.parse::<i64>().ok());
        let has_text =
            |cell: Cell| cell.into_text().is_some_and(|it| it.to_lowercase().contains(&text));
        for (input, ty) in self.types.iter().enumerate() {
            let is_searched = |by: &&By| match by.field_in(ty).map(|field| field.kind) {
                Some(FieldKind::Integer(unit)) => {
                    number.is_some() && matches!(unit, Unit::Plain | Unit::Bytes)
                }
                Some(FieldKind::Float(_) | FieldKind::Boolean) => false,
                Some(_) => true,
                None => matches!(by, By::Type(_)),
            };
            let searched = self.values.iter().filter(is_searched).collect_vec();
            let fields = searched.iter().map(|by| by.field(ty)).collect_vec();
            let columns = query.named_columns(ty, &fields)?;
            let tests = izip!(searched, &columns).map(|(by, values)| {
                let is_named = !by.field_in(ty).is_some_and(is_number);
                is_named.then(|| by_slot(values, |value| has_text(by.cell(value, ty, query))))
            });
            let tests = tests.collect_vec();
            query.task.check()?;
            let own = self.stretches.par_iter().zip(&mut *kept).filter(|it| it.0.input == input);
            own.for_each(|(stretch, kept)| {
                let mut is_found = vec![false; kept.len()];
                for (test, values) in izip!(&tests, &columns) {
                    let matches = values.0[stretch.block].map(|value| match test {
                        Some(by_slot) => by_slot[slot(value)],
                        None => Some(value) == number,
                    });
                    izip!(&mut is_found, matches).for_each(|(any, this)| *any |= this);
                }
                izip!(kept, is_found).for_each(|(is_kept, is_found)| *is_kept &= is_found);
            });
        }
        Ok(())
    }

    /// Missing values come last either way, and ties keep the file's order.
    fn sorted(
        &self,
        query: Query,
        (column, is_descending): (usize, bool),
        kept: &KeptRows,
        limit: usize,
    ) -> Result<Vec<u32>> {
        let by = &self.values[column];
        let values: Vec<_> =
            self.types.iter().map(|ty| query.column(ty, by.field(ty))).try_collect()?;
        let rankings = self.rankings(query, by, &values);
        let keys = |it: &ListedBlock| rankings[it.input].keys(&values[it.input].0[it.block]);
        let bounds = self.stretches.par_iter().filter_map(|stretch| {
            keys(stretch).into_iter().flatten().map(|key| (key, key)).reduce(widen)
        });
        let (least, most) = bounds.reduce_with(widen).unwrap_or_default();
        let missing = u128::from(most - least) + 1;
        let last_event = izip!(&self.stretches, kept).next_back();
        let events = last_event.map_or(1, |(it, kept)| it.first_event as usize + kept.len());
        let event_bits = events.ilog2() + 1;
        // A key and its event in one integer sort quickest, and mostly fit in eight bytes.
        let packed = izip!(&self.stretches, kept).flat_map(|(stretch, kept)| {
            let events = izip!(stretch.first_event.., keys(stretch), kept);
            events.filter(|(_, _, is_kept)| **is_kept).map(|(event, key, _)| {
                let place = |key| if is_descending { most - key } else { key - least };
                key.map_or(missing, |key| place(key).into()) << event_bits | u128::from(event)
            })
        });
        query.task.check()?;
        let sizes = (self.found, limit, event_bits);
        Ok(match missing.ilog2() + event_bits {
            ..64 => least_first(packed.map(|it| it as u64), sizes),
            _ => least_first(packed, sizes),
        })
    }

    /// Returns a ranking for each type.
    fn rankings(&self, query: Query, by: &By, values: &[Arc<Vectors>]) -> Vec<Ranking> {
        let number = |ty| by.field_in(ty).filter(|field| is_number(field));
        let cells = izip!(&self.types, values).map(|(ty, values)| match number(ty) {
            Some(_) => Vec::new(),
            None => by_slot(values, |value| by.cell(value, ty, query)),
        });
        let cells = cells.collect_vec();
        let mut names = cells.iter().flatten().filter(|it| **it != Cell::Null).collect_vec();
        names.par_sort_unstable();
        names.dedup();
        let rank = |cell: &Cell| names.binary_search(&cell).ok().map(|rank| rank as u32);
        let ranking = |(ty, cells): (_, &Vec<Cell>)| match number(ty) {
            Some(field) => Ranking::Number {
                is_float: matches!(field.kind, FieldKind::Float(_)),
                is_unsigned: field.is_unsigned
                    && super::by::unit_of(field) != Some(Unit::Nanoseconds),
            },
            None => Ranking::Named(cells.par_iter().map(rank).collect()),
        };
        izip!(self.types.iter().map(|ty| &**ty), &cells).map(ranking).collect()
    }
}

impl Ranking {
    fn keys(&self, values: &Vector) -> Vec<Option<u64>> {
        match *self {
            Self::Named(ref ranks) => values.map(|value| ranks[slot(value)].map(u64::from)),
            Self::Number { is_float, is_unsigned } => values.map(|value| {
                let ordered = if is_float { ordered_bits(value) } else { value };
                let sign = if is_unsigned { 0 } else { 1 << 63 };
                (ordered != NULL).then_some(ordered as u64 ^ sign)
            }),
        }
    }
}

fn is_number(field: &FieldInfo) -> bool {
    matches!(field.kind, FieldKind::Integer(_) | FieldKind::Float(_) | FieldKind::Boolean)
}

fn widen(a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
    (a.0.min(b.0), a.1.max(b.1))
}

/// The events in the low bits of the `limit` least of `count` numbers.
fn least_first<T: Ord + Send + Copy + Into<u128>>(
    numbers: impl Iterator<Item = T>,
    (count, limit, event_bits): (usize, usize, u32),
) -> Vec<u32> {
    let mut all = Vec::with_capacity(count);
    numbers.for_each(|number| all.push(number));
    if limit < all.len() {
        all.select_nth_unstable(limit);
        all.truncate(limit);
    }
    all.par_sort_unstable();
    all.iter().map(|&number| (number.into() & ((1 << event_bits) - 1)) as u32).collect()
}

impl Footprint for Listing {
    fn bytes(&self) -> usize {
        self.events.bytes() + self.stretches.bytes()
    }
}
