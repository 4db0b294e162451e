//! The grouping engine's keys and aggregates, against groups made one event at a time.

use std::sync::Arc;

use debrief::model::{TimeRange, Unit};
use debrief::query::{Aggregate, By, Cell, Dimension, Grouping, Input, Selection};
use itertools::Itertools;

use crate::model::{CHUNKS, Event, covered};
use crate::support::{everything, open, query, testdata};

const AGGREGATES: [Aggregate; 10] = [
    Aggregate::Count,
    Aggregate::Time,
    Aggregate::Sum("duration"),
    Aggregate::Min("duration"),
    Aggregate::Max("duration"),
    Aggregate::Percentile("duration", 0),
    Aggregate::Percentile("duration", 50),
    Aggregate::Percentile("duration", 99),
    Aggregate::Percentile("duration", 100),
    Aggregate::Threads,
];

/// The [`AGGREGATES`] of a group, or `None` if it has nothing in the range.
fn figures(group: &[&Event], range: TimeRange) -> Option<[Cell; 10]> {
    let time: i64 = group.iter().map(|event| covered(event.span(), [range].into_iter())).sum();
    let counted = group.iter().filter(|event| range.contains(event.start)).collect_vec();
    let durations = counted.iter().map(|event| event.duration).sorted().collect_vec();
    let is_involved = |event: &&&Event| {
        range.contains(event.start) || covered(event.span(), [range].into_iter()) > 0
    };
    // The least value that at least so many percent do not exceed.
    let percentile = |percent| {
        (1..)
            .zip(&durations)
            .find(|(rank, _)| rank * 100 >= percent * durations.len())
            .map(|it| *it.1)
    };
    (time > 0 || !counted.is_empty()).then(|| {
        [
            Some(counted.len() as i64),
            Some(time),
            Some(durations.iter().sum()),
            durations.first().copied(),
            durations.last().copied(),
            percentile(0),
            percentile(50),
            percentile(99),
            percentile(100),
            Some(
                group
                    .iter()
                    .filter(is_involved)
                    .filter_map(|event| event.thread_id())
                    .unique()
                    .count() as i64,
            ),
        ]
        .map(Cell::from)
    })
}

#[track_caller]
fn assert_groups(types: &[&str], keys: &[By], key_of: impl Fn(&Event) -> Vec<Cell>) {
    let grouping = Grouping::of(types.iter().map(|name| Input::new(name)));
    let grouping = keys.iter().fold(grouping, |grouping, by| grouping.by("", "", by.clone()));
    let grouping = AGGREGATES.into_iter().fold(grouping, |grouping, it| grouping.with("", "", it));
    let events = CHUNKS.events.iter().filter(|event| types.contains(&event.type_name()));
    let starts = events.clone().map(|event| event.start).sorted().collect_vec();
    let middle = TimeRange { start: starts[starts.len() / 3], end: starts[starts.len() * 2 / 3] };
    let groups = events.into_group_map_by(|event| key_of(event));
    for range in [TimeRange::ALL, middle] {
        let row = |(key, group): (&Vec<Cell>, &Vec<&Event>)| {
            Some([&key[..], &figures(group, range)?].concat())
        };
        let mut wanted = groups.iter().filter_map(row).sorted().collect_vec();
        wanted.sort_by_key(|row| std::cmp::Reverse(row[keys.len()].clone()));
        let selection = Selection { range, filters: Vec::new() };
        let table = grouping.run(query(&CHUNKS.recording, &selection)).unwrap();
        assert!(!wanted.is_empty());
        assert_eq!(table.rows, wanted, "{range:?}");
    }
}

fn field(name: &str) -> By {
    By::Field(name.to_owned())
}

#[test]
fn no_key_makes_one_group() {
    assert_groups(&["shop.Request"], &[], |_| Vec::new());
}

#[test]
fn fields_and_threads_make_keys() {
    let keys = [field("endpoint"), field("customer"), field("status"), By::Thread];
    assert_groups(&["shop.Request"], &keys, |event| {
        let (endpoint, customer) = (event.text("endpoint").into(), event.text("customer").into());
        vec![endpoint, customer, event.integer("status").into(), event.thread_name().into()]
    });
}

#[test]
fn the_threads_of_a_pool_share_a_row() {
    assert_groups(&["jdk.SocketRead"], &[By::Pool], |event| match event.thread_name() {
        name if name.starts_with("http-worker-") => vec!["http-worker-*".into()],
        name => vec![name.into()],
    });
}

#[test]
fn a_dimension_spans_types_and_a_missing_field_is_null() {
    let types = ["jdk.JavaMonitorEnter", "jdk.ThreadPark", "jdk.ThreadSleep"];
    let keys = [By::Type(|ty| Cell::Text(ty.name.clone())), By::Dimension(Dimension::Lock)];
    assert_groups(&types, &keys, |event| {
        let class = event.class("monitorClass") + &event.class("parkedClass");
        let class = class.replace("$NonfairSync", "");
        vec![event.type_name().into(), Some(class).filter(|class| !class.is_empty()).into()]
    });
}

#[test]
fn stacks_make_keys() {
    let depth = By::Stack(Arc::new(|stack, _| Cell::Integer(stack.frames.len() as i64)));
    let types = ["jdk.SocketRead", "jdk.SocketWrite"];
    assert_groups(&types, &[depth], |event| vec![(event.frames().len() as i64).into()]);
}

#[test]
fn figures_skip_missing_values_and_know_their_units() {
    let recording = open(testdata("fields.jfr"));
    let table = Grouping::of([Input::new("test.Units")])
        .with("", "", Aggregate::Sum("bytes"))
        .with("", "", Aggregate::Min("micros"))
        .with("", "", Aggregate::Percentile("millis", 75))
        .with("", "", Aggregate::Max("absent"))
        .run(everything(&recording))
        .unwrap();
    let total = (i128::from(i64::MAX) + 1499) as f64;
    assert_eq!(table.rows, [[total.into(), (-1000).into(), 1_500_000_000.into(), Cell::Null]]);
    let units = table.columns.iter().map(|column| column.unit).collect_vec();
    assert_eq!(units, [Unit::Bytes, Unit::Nanoseconds, Unit::Nanoseconds, Unit::Plain]);
}
