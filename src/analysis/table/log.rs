//! Tables with one row for each event, in order of time.

use crate::Result;
use crate::analysis::table::recipe::link_to_event;
use crate::model::Unit;
use crate::query::{By, Column, Input, Listing, Query, SortOrder, Table};
use crate::store::{JvmId, START};

pub(crate) fn text(key: &str, title: &str) -> Column {
    Column::figure(key, title, Unit::Plain)
}

pub(crate) fn time(key: &str, title: &str) -> Column {
    Column::figure(key, title, Unit::Nanoseconds)
}

/// The selected events of a type in order of time, with each one's JVM. The start comes first.
pub(crate) fn log(
    query: Query,
    event_type: &str,
    columns: Vec<(Column, By)>,
) -> Result<(Table, Vec<JvmId>)> {
    let order = SortOrder { sort: Some(("start".to_owned(), false)), ..SortOrder::default() };
    let columns = [(Column::key("start", "Start"), START.into())].into_iter().chain(columns);
    let listing = Listing::new(query, &[Input::new(event_type)], columns.collect(), &order)?;
    let jvms = (0..).map_while(|row| Some(listing.event(row)?.1.jvm)).collect();
    Ok((Table::new(listing.columns.clone(), listing.rows(query, 0..usize::MAX)?), jvms))
}

pub(crate) fn linked_log(query: Query, event_type: &str, table: Table) -> Result<Table> {
    let ty = query.recording.event_type(event_type);
    table.linked(|row| link_to_event(&ty, &row[0])).explained(query, &[event_type])
}
