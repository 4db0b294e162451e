//! Contention on monitors and on the locks of `java.util.concurrent`.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::Result;
use crate::analysis::table::TableOptions;
use crate::analysis::table::explain::filter_for;
use crate::analysis::threads::{WaitKey, latencies};
use crate::model::{Source, Unit, event, field, units};
use crate::query::{
    Aggregate, By, Cell, Column, Condition, Dimension, EventSet, FieldRef, Filter, Grouping, Link,
    Query, Table,
};
use crate::store::EventType;

/// Gives a grouped row its lock, site and kind, and its link.
type Describe<'a> = &'a dyn Fn(&[Cell]) -> ([Cell; 3], Link);

fn kind(ty: &EventType) -> Cell {
    match &*ty.name {
        event::JAVA_MONITOR_ENTER => "monitor",
        event::THREAD_PARK => "park",
        _ => "sampled",
    }
    .into()
}

fn by_lock(grouping: Grouping) -> Grouping {
    grouping.by("class", "Lock", By::Dimension(Dimension::Lock)).by("kind", "Kind", By::Type(kind))
}

fn class_filter(class: &Cell) -> Option<Filter> {
    Some(Filter::Field(Condition::equals(
        FieldRef::Dimension(Dimension::Lock),
        class.clone().into_text()?,
    )))
}

pub(crate) fn by_class(query: Query) -> Result<Table> {
    let table =
        latencies::run(query, &Source::Lock, by_lock(latencies::grouping(query, &Source::Lock)))?;
    let event_set = |row: &[Cell]| {
        Some(EventSet { source: Source::Lock, filters: vec![class_filter(&row[0])?] })
    };
    table.linked(event_set).noting(query, &Source::Lock)
}

/// What names a lock in any run.
pub(crate) fn by_class_and_site(query: Query) -> Result<Table> {
    let grouping = latencies::grouping(query, &Source::Lock).by(
        "class",
        "Lock",
        By::Dimension(Dimension::Lock),
    );
    let table =
        WaitKey::Site.add_to(grouping).with("total_ns", "Total", Aggregate::Time).run(query)?;
    let filters = |row: &[Cell]| {
        class_filter(&row[0]).into_iter().chain(filter_for(query, &row[1])).collect()
    };
    let link = |row: &[Cell]| EventSet { source: Source::Lock, filters: filters(row) };
    Ok(table.linked(link).of_source(&Source::Lock))
}

/// A monitor's class has its instances under it. A lock that parks threads moves with the heap, so
/// its site stands for the instance. Under each instance are its waiters.
pub(super) fn outline(query: Query, options: &TableOptions) -> Result<Table> {
    let parent = options.parent.as_ref();
    let inherited = parent.map_or(&[][..], |parent| &parent.filters);
    let selection = query.selection.narrowed(inherited);
    let run = |source: &Source, keys: &dyn Fn(Grouping) -> Grouping| {
        latencies::run(query.with(&selection), source, keys(latencies::grouping(query, source)))
    };
    let link = |source: &Source, own: Vec<Option<Filter>>, is_expandable| {
        let event_set = own
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map(|own| EventSet { source: source.clone(), filters: [inherited, &own].concat() });
        Link { is_expandable: is_expandable && event_set.is_some(), event_set }
    };
    let monitors = Source::Timed(event::JAVA_MONITOR_ENTER.to_owned());
    // An address means nothing in another run.
    let is_instance = query.is_matched || parent.is_some_and(|parent| parent.filters.len() > 1);
    let mut rows = Vec::new();
    let mut add = |table: Table, keys: usize, describe: Describe| {
        for row in &table.rows {
            let (names, link) = describe(row);
            rows.push((names.into_iter().chain(row[keys..].iter().cloned()).collect_vec(), link));
        }
        table.columns[keys..].to_vec()
    };
    let figures = match parent {
        None => {
            let parks = Source::Lock.parts_in(query.recording).into_iter().map(|part| part.input);
            let parks = parks.filter(|input| &*input.event_type != event::JAVA_MONITOR_ENTER);
            let parks = latencies::run(
                query,
                &Source::Lock,
                WaitKey::Site.add_to(by_lock(Grouping::of(parks))),
            )?;
            add(parks, 3, &|row| {
                // A wall-clock sample has a site, but names no lock.
                let filters = match [class_filter(&row[0]), filter_for(query, &row[2])] {
                    [only, None] | [None, only] => vec![only],
                    both => both.into(),
                };
                (
                    [row[0].clone(), row[2].clone(), row[1].clone()],
                    link(&Source::Lock, filters, row[2] != Cell::Null),
                )
            });
            add(run(&monitors, &by_lock)?, 2, &|row| {
                (
                    [row[0].clone(), Cell::Null, row[1].clone()],
                    link(&monitors, vec![class_filter(&row[0])], true),
                )
            })
        }
        Some(_) if !is_instance => {
            let addresses = run(&monitors, &|grouping| {
                grouping.by("address", "Address", By::Field(field::address.to_owned()))
            })?;
            add(addresses, 1, &|row| {
                let address =
                    row[0].as_integer().map(|address| units::integer(address, Unit::Address));
                let filter = address.clone().map(|it| {
                    Filter::Field(Condition::equals(
                        FieldRef::field(event::JAVA_MONITOR_ENTER, field::address),
                        it,
                    ))
                });
                (
                    [address.into(), Cell::Null, "instance".into()],
                    link(&monitors, vec![filter], true),
                )
            })
        }
        Some(EventSet { source, .. }) => add(
            run(source, &|grouping| WaitKey::Site.add_to(WaitKey::Thread.add_to(grouping)))?,
            2,
            &|row| {
                let filters = row[..2]
                    .iter()
                    .map(|cell| filter_for(query, cell))
                    .filter(|it| it.as_ref().is_some_and(|it| !inherited.contains(it)));
                (
                    [row[0].clone(), row[1].clone(), "waiter".into()],
                    link(source, filters.collect(), false),
                )
            },
        ),
    };
    let (rows, links) = rows.into_iter().sorted_by_key(|(row, _)| Reverse(row[3].clone())).unzip();
    let names =
        [Column::key("lock", "Lock"), Column::key("method", "Site"), Column::key("kind", "Kind")];
    let timed = |column: Column| Column {
        unit: if column.key.ends_with("_ns") { Unit::Nanoseconds } else { column.unit },
        ..column
    };
    let columns = names.into_iter().chain(figures.into_iter().map(timed)).collect();
    let sheet = Table { links, ..Table::new(columns, rows) };
    if parent.is_some() {
        Ok(sheet.of_source(&Source::Lock))
    } else {
        sheet.noting(query, &Source::Lock)
    }
}
