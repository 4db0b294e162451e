//! I/O, exceptions, and the tables about the JVM itself.

use serde_json::Value;

use crate::support::{Run, assert_has, column, debrief, notes, row, rows, sums, total, view};

/// Each names a file and an exception's message in `troubles.jfr`.
const AWKWARD: [&str; 5] = ["=1+1", "<b>&\"'<b>", "a;b", "two\nlines", "\x1b[31mred"];

#[test]
fn the_planted_exceptions_are_counted_at_their_site() {
    let types = view("exception-by-type shop.jfr");
    assert_eq!(row(&types, "class", "Shop$OutOfStock")["count"], 400);
    assert_has(&notes(&types), "unthrottled counter rose by");
    let sites = view("exception-by-site shop.jfr");
    assert_eq!(row(&sites, "class", "Shop$OutOfStock")["method"], "Shop$Inventory.reserve");
}

#[test]
fn an_error_counts_once() {
    let sites = view("exception-by-site troubles.jfr");
    let fatal = row(&sites, "class", "Troubles$Fatal");
    assert_eq!((&fatal["method"], &fatal["count"]), (&"Troubles.fail".into(), &7.into()));
}

#[test]
fn default_settings_name_their_throttles_and_thresholds() {
    let notes_of = |name| notes(&view(&format!("{name} shop-default.jfr")));
    assert_has(&notes_of("exception-by-type"), "jdk.JavaExceptionThrow#throttle=off");
    assert_has(&notes_of("sockets"), "jdk.SocketRead#threshold=0ms,jdk.SocketRead#throttle=off");
}

#[test]
fn the_slow_query_shows_by_port_and_by_site() {
    let slow = "shop.jfr --during shop.Request --where shop.Request.endpoint=/report";
    let sockets = view(&format!("sockets {slow}"));
    let reads = row(&sockets, "operation", "socket read");
    assert_eq!([&reads["count"], &reads["bytes"]], [40, 40]);
    assert!(reads["port"].is_i64() && reads["p50_ns"].as_i64() > Some(120_000_000));
    assert_eq!(rows(&view(&format!("io-by-site {slow}")))[0]["method"], "Shop$Database.query");
}

#[test]
fn awkward_names_stay_text_in_every_format() {
    let files = view("files troubles.jfr --where jdk.FileWrite.bytesWritten=250");
    assert_eq!(column(&files, "path", "bytes"), sums(AWKWARD.map(|name| (name, 1000))));
    let messages =
        view("exception-by-message troubles.jfr --where class=java.lang.IllegalStateException");
    assert_eq!(column(&messages, "message", "count"), sums(AWKWARD.map(|name| (name, 1))));
    for name in [
        "files",
        "exception-by-message",
        "deadlocks",
        "thread-dumps",
        "thread-start",
        "jdk.FileWrite",
    ] {
        let output = |format| {
            debrief(&format!("view {name} troubles.jfr --limit 999 --format {format}")).text()
        };
        for text in ["table", "json", "csv"].map(output) {
            assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{name}: {text:?}");
        }
        assert_has(&output("table"), r"two\nlines");
        let csv = output("csv");
        assert_has(&csv, "=1+1");
        for record in csv::Reader::from_reader(csv.as_bytes()).records() {
            assert!(!record.unwrap().iter().any(|field| field.starts_with('=')), "{name}");
        }
    }
}

#[test]
fn context_is_looked_up_whatever_the_range() {
    for name in ["jvm-flags", "jvm-information", "heap-configuration", "active-settings"] {
        let (whole, part) = (
            view(&format!("{name} shop.jfr")),
            view(&format!("{name} shop.jfr --from 2s --to 2.1s --thread x")),
        );
        assert!(!rows(&whole).is_empty());
        assert_eq!(rows(&whole), rows(&part), "{name}");
    }
    let flags = view("jvm-flags shop.jfr");
    let heap = row(&flags, "name", "MaxHeapSize");
    assert_eq!([&heap["value"], &heap["origin"]], ["268435456", "Command line"]);
}

#[test]
fn a_form_is_raw_for_scripts_and_spelled_out_for_people() {
    assert_eq!(rows(&view("heap-configuration shop.jfr"))[0]["max_size_bytes"], 256 << 20);
    assert_has(&debrief("view heap-configuration shop.jfr").text(), "256 MiB");
    let both = view("heap-configuration shop.jfr gc-z.jfr");
    let sizes = rows(&both).iter().map(|row| (row["max_size_bytes"].as_i64().unwrap() >> 20, 1));
    assert_eq!(sums(sizes), sums([(256, 1), (40, 1)]));
}

#[test]
fn flags_are_compared_as_they_stand() {
    let flags = view("jvm-flags shop.jfr --baseline shop-truncated.jfr");
    let verdict = |name| &row(&flags, "name", name)["verdict"];
    assert_eq!([verdict("MaxHeapSize"), verdict("FlightRecorderOptions")], ["noise", "changed"]);
}

#[test]
fn safepoints_name_their_operation_and_last_as_long() {
    let calls = view("blocked-by-system-gc troubles.jfr");
    assert_eq!(
        rows(&calls).iter().map(|row| &row["method"]).collect::<Vec<_>>(),
        ["Troubles.main"; 3]
    );
    let safepoints = view("safepoints troubles.jfr");
    let is_full = |row: &&Value| row["operation"] == "G1CollectFull";
    let stopped =
        rows(&safepoints).iter().filter(is_full).map(|row| row["duration_ns"].as_i64().unwrap());
    let operations = view("vm-operations troubles.jfr");
    let full = row(&operations, "operation", "G1CollectFull");
    assert_eq!(full["count"], stopped.clone().count());
    assert!(full["total_ns"].as_i64() <= Some(stopped.sum()));
}

#[test]
fn short_lived_threads_have_their_lifetimes() {
    let threads = view("thread-start pools.jfr");
    let lifetimes = rows(&threads).iter().filter_map(|row| row["lifetime_ns"].as_i64());
    assert_eq!(lifetimes.filter(|ns| (50_000_000..150_000_000).contains(ns)).count(), 5);
}

#[test]
fn threads_that_share_a_name_add_up_their_counters() {
    let readings =
        debrief("print shop.jfr --events ThreadAllocationStatistics --format json").events();
    let last = readings
        .iter()
        .map(|it| (it["thread"]["javaThreadId"].as_i64(), it["allocated"].as_i64().unwrap()));
    let last: std::collections::BTreeMap<_, _> = last.collect();
    assert_eq!(total(&view("thread-allocation shop.jfr"), "bytes"), last.values().sum::<i64>());
}
