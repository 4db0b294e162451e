//! A table of all the selected events of some types, however many they are.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::listing;
use super::types::key_among;
use crate::Result;
use crate::analysis::table::Lines;
use crate::analysis::table::explain::filter_for;
use crate::analysis::table::recipe::{link_to_event, source_of};
use crate::analysis::table::stacks::lines;
use crate::input::{FieldKind, Record};
use crate::jvm::secrets;
use crate::query::{
    Absence, By, Cell, Column, Condition, EventSet, FieldRef, Filter, Input, Listing, Query,
    SortOrder, Table, unit_of,
};
use crate::store::{DURATION, EventType, STACK, START, StackId};

const PAGE_ROWS: usize = 20_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct EventQuery {
    /// The full names of the event types.
    pub types: Vec<String>,
    pub order: SortOrder,
    pub reveals_secrets: bool,
}

/// A table of events, whose columns are keyed by field name. A stack is shown by its site.
pub struct EventTable {
    listing: Listing,
    columns: Vec<By>,
    reveals_secrets: bool,
    pub absence: Option<Absence>,
    pub notes: Vec<String>,
}

/// All that is known of one event.
pub struct EventDetails {
    /// The event with its nested values, but with no frames in its stack.
    pub record: Record,
    pub stack: Lines,
    pub is_stack_truncated: bool,
    pub event_set: Option<EventSet>,
}

impl EventTable {
    /// Decodes nothing unless the table is sorted, searched or filtered.
    pub fn new(query: Query, request: &EventQuery) -> Result<Self> {
        let query = Query { reveals_secrets: request.reveals_secrets, ..query };
        let types = request.types.iter().map(|name| query.recording.event_type(name)).collect_vec();
        let inputs = types.iter().map(|ty| Input::new(&ty.name)).collect_vec();
        let columns = columns(&types);
        let listing = Listing::new(query, &inputs, columns.clone(), &request.order)?;
        let (mut absence, mut notes) = (None, Vec::new());
        let search = request.order.search.trim();
        match &types[..] {
            [] => notes.push("Choose an event type.".to_owned()),
            _ if listing.found > 0 => {
                let ignored = query.selection.filters.iter();
                let ignored = ignored.filter(|it| !types.iter().any(|ty| it.applies_to(ty)));
                let ignored = ignored.map(secrets::withhold_filter);
                notes.extend(ignored.map(|it| format!("'{it}' does not apply to these events.")));
            }
            _ if !search.is_empty() => notes.push(format!("No selected event has '{search}'.")),
            _ => {
                let names = request.types.iter().map(String::as_str).collect_vec();
                let empty = match &types[..] {
                    [ty] if ty.is_custom() => Table::default().noting(query, &source_of(ty))?,
                    _ => Table::default().explained(query, &names)?,
                };
                (absence, notes) = (empty.absence, empty.notes);
            }
        }
        let columns = columns.into_iter().map(|(_, by)| by).collect();
        Ok(Self { listing, columns, reveals_secrets: request.reveals_secrets, absence, notes })
    }

    pub fn columns(&self) -> &[Column] {
        &self.listing.columns
    }

    pub fn len(&self) -> usize {
        self.listing.len()
    }

    pub fn is_empty(&self) -> bool {
        self.listing.is_empty()
    }

    /// How many events it would have without [`SortOrder::limit`].
    pub fn found(&self) -> usize {
        self.listing.found
    }

    /// The cells of some rows. A screenful decodes only its own events. The query's selection
    /// does not matter, but its recording must be the table's.
    pub fn rows(&self, query: Query, rows: Range<usize>) -> Result<Vec<Vec<Cell>>> {
        self.listing.rows(Query { reveals_secrets: self.reveals_secrets, ..query }, rows)
    }

    /// Every row, a page at a time, so that millions of them need little memory.
    pub fn all_rows(&self, query: Query) -> impl Iterator<Item = Result<Vec<Cell>>> {
        let pages = (0..self.len()).step_by(PAGE_ROWS);
        pages.map(move |at| self.rows(query, at..at + PAGE_ROWS)).flatten_ok()
    }

    /// Returns `None` beyond the end, or if the event is damaged.
    pub fn event(&self, query: Query, row: usize) -> Result<Option<EventDetails>> {
        let Some((ty, block)) = self.listing.event(row) else { return Ok(None) };
        let (recording, place) = (query.recording, [(&*ty.name, block.rows.start)]);
        let Some(Some(mut record)) = listing::records(query, block.segment, &place)?.pop() else {
            return Ok(None);
        };
        if !self.reveals_secrets {
            secrets::mask(&mut record);
        }
        let columns = recording.columns_of_blocks(ty, vec![block], &[START, STACK], query.task)?;
        let [start, stack] = [0, 1].map(|column| columns[column].0[0].get(0));
        let stack = StackId::from_cell(stack).map(|id| recording.symbols.stack(id));
        Ok(Some(EventDetails {
            record,
            stack: stack.map(|stack| lines(stack, &recording.symbols)).unwrap_or_default(),
            is_stack_truncated: stack.is_some_and(|stack| stack.is_truncated),
            event_set: link_to_event(ty, &start.into()).event_set,
        }))
    }

    /// The filter for the events that have the same `cell` as a row has in a column.
    pub fn filter_for(
        &self,
        query: Query,
        row: usize,
        column: usize,
        cell: &Cell,
    ) -> Option<Filter> {
        let (ty, by) = (self.listing.event(row)?.0, self.columns.get(column)?);
        // A filter is saved and reported, so it must not hold a secret.
        let field =
            by.field_in(ty).filter(|_| !(self.reveals_secrets && secrets::may_be_in(ty)))?;
        if field.kind == FieldKind::Stack || ty.thread_field() == Some(&field.name) {
            return filter_for(query, cell);
        }
        let subject = FieldRef::field(&ty.name, &field.name);
        Condition::holding(subject, cell, unit_of(field).unwrap_or_default()).map(Filter::Field)
    }
}

/// What all events have comes first, and then the fields that most of the types share.
fn columns(types: &[Arc<EventType>]) -> Vec<(Column, By)> {
    let column = |key: &str, title: &str, by| (Column::figure(key, title, Default::default()), by);
    let has = |name| types.iter().any(|ty| ty.field(name).is_some());
    let thread = types.iter().filter_map(|ty| ty.thread_field()).min();
    let is_mixed = types.len() > 1;
    let common = [
        has(START).then(|| column(START, "Start", START.into())),
        has(DURATION).then(|| column(DURATION, "Duration", DURATION.into())),
        is_mixed.then(|| column("type", "Event type", By::TYPE_NAME)),
        thread.map(|key| column(key, "Thread", By::Thread)),
    ];
    let own = types.iter().flat_map(|ty| {
        let is_common = |name: &str| [START, DURATION, STACK, ty.thread_column()].contains(&name);
        ty.fields.iter().filter(move |field| !is_common(&field.name))
    });
    let shared_by = own.clone().counts_by(|field| &field.name);
    let own = own.unique_by(|field| &field.name);
    let taken = [thread.unwrap_or_default(), if is_mixed { "type" } else { "" }];
    let own = own.sorted_by_key(|field| std::cmp::Reverse(shared_by[&field.name])).map(|field| {
        column(&key_among(&field.name, &taken), &field.label, By::Field(field.name.clone()))
    });
    let site = has(STACK).then(|| column(STACK, "Site", By::Site));
    common.into_iter().flatten().chain(own).chain(site).collect()
}

/// A table can have millions of rows, so it equals only itself.
impl PartialEq for EventTable {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
