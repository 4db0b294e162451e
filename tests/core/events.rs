//! Any event type as a table, and grouped by its fields.

use debrief::analysis::events;
use debrief::analysis::events::tables::EVENTS_BY_FIELD;
use debrief::analysis::events::{EventQuery, EventTable};
use debrief::analysis::table::{EventGrouping, TableOptions};
use debrief::catalog;
use debrief::query::{Cell, Query, Selection, SortOrder, nearest_rank};
use itertools::Itertools;
use serde_json::Value;

use crate::support::{
    Run, assert_has, bytes_of, column, debrief, everything, open, query, row, rows, sums, testdata,
    total, view,
};

const REQUEST: &str = "shop.Request";

fn table(query: Query, types: &[&str], order: SortOrder) -> EventTable {
    let types = types.iter().map(|&name| name.to_owned()).collect();
    EventTable::new(query, &EventQuery { types, order, reveals_secrets: false }).unwrap()
}

fn sorted(key: &str, is_descending: bool) -> SortOrder {
    SortOrder { sort: Some((key.to_owned(), is_descending)), ..SortOrder::default() }
}

fn searched(text: &str) -> SortOrder {
    SortOrder { search: text.to_owned(), ..SortOrder::default() }
}

fn cells(query: Query, table: &EventTable, key: &str) -> Vec<Cell> {
    let column = table.columns().iter().position(|heading| heading.key == key).unwrap();
    let rows = table.rows(query, 0..table.len()).unwrap();
    rows.into_iter().map(|mut row| row.swap_remove(column)).collect()
}

#[test]
fn the_planted_requests_come_out_by_any_field() {
    let by = |field| view(&format!("Request shop.jfr --group-by {field}"));
    assert_eq!(
        column(&by("endpoint"), "endpoint", "count"),
        sums([("/checkout", 19_960), ("/report", 40)])
    );
    assert_eq!(rows(&by("status"))[1]["status"], 409);
    assert_eq!(rows(&by("status"))[1]["count"], 400);
    let customers = ["Ada", "Zoë", "李明", "=1+1", "<b>&\"'</b>"].map(|name| (name, 4000));
    assert_eq!(column(&by("customer"), "customer", "count"), sums(customers));
    assert!(row(&by("endpoint"), "endpoint", "/report")["p50_ns"].as_i64() > Some(120_000_000));
}

#[test]
fn a_group_s_figures_are_those_of_its_events() {
    for (line, field, suffix) in
        [("shop.Request", "size", "_bytes"), ("jdk.CPULoad", "jvmUser", "")]
    {
        let events = view(&format!("{line} shop.jfr"));
        let values = rows(&events).iter().map(|event| event[field].as_f64().unwrap());
        let values = values.sorted_by(f64::total_cmp).collect_vec();
        let summary = view(&format!("{line} shop.jfr --measure {field}"));
        let figure = |key| rows(&summary)[0][format!("{key}{suffix}")].as_f64().unwrap();
        for (key, percent) in [("min", 0), ("p50", 50), ("p99", 99), ("max", 100)] {
            assert_eq!(figure(key), values[nearest_rank(values.len(), percent)], "{field} {key}");
        }
        assert!((figure("total") / values.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}

#[test]
fn each_group_links_to_just_its_events() {
    let recording = open(testdata("shop.jfr"));
    for field in ["customer", "status", "eventThread", "stackTrace"] {
        let (types, by) = (vec![REQUEST.to_owned()], vec![field.to_owned()]);
        let options = TableOptions {
            breakdown: EventGrouping { types, by, measure: None },
            ..TableOptions::default()
        };
        let sheet = catalog::find(EVENTS_BY_FIELD.name)
            .unwrap()
            .sheet(everything(&recording), &options)
            .unwrap();
        for (row, link) in sheet.rows.iter().zip(&sheet.links) {
            let selection =
                Selection::default().narrowed(&link.event_set.as_ref().unwrap().filters);
            let events = table(query(&recording, &selection), &[REQUEST], SortOrder::default());
            assert_eq!(row[1], Cell::Integer(events.len() as i64), "{row:?}");
        }
    }
}

#[test]
fn any_column_sorts_either_way_with_missing_values_last() {
    let cases = [
        ("shop-jdk21.jfr", &[REQUEST, "jdk.ThreadPark", "jdk.CPULoad"][..]),
        ("fields.jfr", &["test.Text", "test.Primitives"]),
    ];
    for (file, types) in cases {
        let recording = open(testdata(file));
        let query = everything(&recording);
        let unsorted = table(query, types, SortOrder::default());
        assert_eq!(unsorted.len(), types.iter().map(|name| recording.count(name)).sum::<usize>());
        for (column, is_descending) in unsorted.columns().iter().cartesian_product([false, true]) {
            let (missing, mut expected): (Vec<_>, Vec<_>) = cells(query, &unsorted, &column.key)
                .into_iter()
                .sorted()
                .partition(|it| *it == Cell::Null);
            if is_descending {
                expected.reverse();
            }
            expected.extend(missing);
            let table = table(query, types, sorted(&column.key, is_descending));
            assert!(cells(query, &table, &column.key) == expected, "{} in {file}", column.key);
        }
    }
}

#[test]
fn a_search_looks_in_every_text_and_whole_number() {
    let recording = open(testdata("shop.jfr"));
    let found = |text| table(everything(&recording), &[REQUEST], searched(text)).len();
    assert_eq!(
        ["/REP", "李", "409", "Shop.handle", "nowhere"].map(found),
        [40, 4000, 400, 20_000, 0]
    );
}

#[test]
fn a_page_decoded_alone_equals_that_stretch_of_the_whole() {
    let files = ["shop.jfr", "shop-timing.jfr", "shop-default.jfr"].map(testdata);
    let recording =
        debrief::store::Recording::open(&files, debrief::store::Access::Brief, &Default::default())
            .unwrap();
    let query = everything(&recording);
    let table = table(query, &[REQUEST], sorted("duration", false));
    let last_page = table.rows(query, 59_950..60_050).unwrap();
    assert_eq!(last_page, table.rows(query, 0..60_000).unwrap()[59_950..]);

    let slowest = table.event(query, 59_999).unwrap().unwrap();
    assert_eq!(slowest.record.get("duration").as_integer(), last_page[49][1].as_integer());
    assert_eq!(slowest.stack[0].0.name, "Shop.handle");
    let itself = Selection::default().narrowed(&slowest.event_set.unwrap().filters);
    assert_eq!(self::table(query.with(&itself), &[REQUEST], SortOrder::default()).len(), 1);
    assert!(table.event(query, 60_000).unwrap().is_none());
}

#[test]
fn categories_add_up_to_all_events() {
    let recording = open(testdata("shop.jfr"));
    let tree = events::categories(everything(&recording)).unwrap();
    let all = total(&view("events-by-count shop.jfr"), "count");
    assert_eq!(tree.iter().map(|branch| branch.count).sum::<i64>(), all);
    let shop = tree.iter().find(|branch| branch.label == "Shop").unwrap();
    assert_eq!((&*shop.children[0].label, shop.children[0].count), ("Request", 20_000));
}

#[test]
fn sizes_are_of_the_selected_events() {
    let bytes = |range| total(&view(&format!("events-by-size shop.jfr {range}")), "bytes");
    assert_eq!(bytes("--to 2s") + bytes("--from 2s"), bytes(""));
    let file = bytes_of("shop.jfr").len() as i64;
    assert!((file / 2..file).contains(&bytes("")));
}

#[test]
fn secrets_cannot_be_sorted_searched_or_grouped_out() {
    const TYPE: &str = "jdk.SecurityPropertyModification";
    let recording = open(testdata("troubles.jfr"));
    let query = everything(&recording);
    assert_eq!(table(query, &[TYPE], searched("secret")).len(), 0);
    // Revealed, the second's value comes first.
    let by_value = table(query, &[TYPE], sorted("value", false));
    assert_eq!(
        cells(query, &by_value, "key"),
        ["a.password", "b.password", "c.region"].map(Cell::from)
    );
    assert_eq!(
        by_value.event(query, 0).unwrap().unwrap().record.get("value").as_text(),
        Some("********")
    );

    let grouped = |option| {
        column(&view(&format!("{TYPE} troubles.jfr --group-by value {option}")), "value", "count")
    };
    assert_eq!(grouped(""), sums([("********", 2), ("north", 1)]));
    assert_eq!(grouped("--reveal-secrets")["not-a-real-secret"], 1);
    for line in ["jvm-information fields.jfr", "JVMInformation fields.jfr"] {
        for baseline in
            ["", "--baseline fields.jfr"].into_iter().take(if line.contains('-') { 2 } else { 1 })
        {
            let text = |option| debrief(&format!("view {line} {baseline} {option}")).text();
            assert!(!text("").contains("not-a-real-secret"));
            assert_has(&text("--reveal-secrets"), "not-a-real-secret");
        }
    }
}

#[test]
fn a_type_is_listed_in_order_of_time_and_compared_by_its_summary() {
    let events = view("shop.Request shop.jfr --where shop.Request.status=409");
    assert_eq!(rows(&events).len(), 400);
    let starts = rows(&events).iter().map(|event| event["startTime"].as_str().unwrap());
    assert!(starts.map(|it| it.parse::<jiff::Timestamp>().unwrap()).is_sorted());
    assert_has(&debrief("view Request shop.jfr").text(), "The first 25 of 20,000 rows");
    let compared = view("Request shop.jfr --baseline shop-jdk21.jfr");
    let counts: [&Value; 2] =
        [&rows(&compared)[0]["count"], &rows(&compared)[0]["baseline"]["count"]];
    assert_eq!(counts, [20_000, 2000]);
}

#[test]
fn a_wrong_type_or_field_is_explained() {
    for (line, message) in [
        ("Requets shop.jfr", "The nearest is 'shop.Request'"),
        ("Request shop.jfr --group-by endpiont", "The nearest is 'endpoint'"),
        ("Request shop.jfr --measure customer", "shop.Request.customer is not a quantity"),
        ("gc shop.jfr --group-by cause", "gc is a view"),
        ("Request shop.jfr --group-by a,b,c,d,e", "at most 4 fields"),
    ] {
        assert_has(&debrief(&format!("view {line}")).failure(), message);
    }
}
