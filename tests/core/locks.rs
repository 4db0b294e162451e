//! Who waited for which lock, and what its holder was doing.

use serde_json::{Value, json};

use crate::model::CHUNKS;
use crate::support::{assert_has, column, notes, row, rows, sums, total, view};

const INVENTORY: &str = "Shop$Inventory";
const REENTRANT: &str = "java.util.concurrent.locks.ReentrantLock";

#[test]
fn the_planted_locks_come_first_on_every_jdk() {
    for file in ["shop", "shop-default", "shop-jdk8", "shop-jdk11", "shop-jdk17", "shop-jdk21"] {
        let classes = view(&format!("contention-by-class {file}.jfr"));
        assert_eq!(rows(&classes)[0]["class"], INVENTORY, "{file}");
        assert_eq!(row(&classes, "class", REENTRANT)["kind"], "park", "{file}");
        assert!(!classes["rows"].to_string().contains("FutureTask"), "{file}");
        let sites = view(&format!("contention-by-site {file}.jfr"));
        assert_eq!(rows(&sites)[0]["method"], "Shop$Inventory.reserve", "{file}");
        assert_eq!(total(&sites, "total_ns"), total(&classes, "total_ns"), "{file}");
    }
}

#[test]
fn each_thread_has_its_own_waits() {
    let waits = CHUNKS.events.iter().filter(|event| match event.type_name() {
        "jdk.ThreadPark" => event.class("parkedClass").starts_with(REENTRANT),
        name => name == "jdk.JavaMonitorEnter",
    });
    assert_eq!(
        column(&view("contention-by-thread shop-chunks.jfr"), "thread", "total_ns"),
        sums(waits.map(|event| (event.thread_name(), event.duration)))
    );
}

/// The rows just below the one at `at`.
fn children(rows: &[Value], at: usize) -> Vec<&Value> {
    let depth = |row: &Value| row["depth"].as_i64().unwrap();
    let below = rows[at + 1..].iter().take_while(|row| depth(row) > depth(&rows[at]));
    below.filter(|row| depth(row) == depth(&rows[at]) + 1).collect()
}

#[test]
fn a_lock_that_the_collector_moves_is_one_row() {
    let locks = view("locks shop.jfr");
    let (all, lock) = (rows(&locks), row(&locks, "lock", REENTRANT));
    assert_eq!(lock["method"], "Shop$Ledger.post");
    assert_eq!(children(all, all.iter().position(|row| row == lock).unwrap()).len(), 8);
    for (at, row) in all.iter().enumerate().filter(|(_, row)| row["kind"] != "waiter") {
        for key in ["total_ns", "count"] {
            let below = children(all, at).into_iter().map(|row| row[key].as_i64().unwrap());
            assert_eq!(row[key], below.sum::<i64>(), "{row}");
        }
    }
}

#[test]
fn the_holder_is_asleep_under_recount() {
    for file in ["shop.jfr", "shop-default.jfr", "shop-chunks.jfr", "shop-jdk11.jfr"] {
        let holders = view(&format!("lock-holders {file}"));
        let blocked = column(&view(&format!("contention-by-class {file}")), "class", "total_ns");
        assert_eq!(column(&holders, "class", "blocked_ns"), blocked, "{file}");
        assert_has(&notes(&holders), "inferred");

        let first = &rows(&holders)[0];
        assert_eq!([&first["class"], &first["activity"]], [INVENTORY, "sleep"], "{file}");
        assert_has(&first["stack"].to_string(), "Shop$Inventory.recount");
        // The last owner alone explains less than a quarter; the rest needs the chain of owners.
        assert!(first["blocked_ns"].as_i64().unwrap() * 2 > blocked[INVENTORY], "{file}: {first}");

        let parks = row(&holders, "class", REENTRANT);
        assert_eq!((&parks["activity"], &parks["stack"]), (&json!("unknown"), &json!([])));
    }
}

#[test]
fn virtual_threads_are_never_said_to_be_free_of_contention() {
    for name in ["locks", "contention-by-class", "lock-holders", "latencies-by-kind", "time-budget"]
    {
        assert_has(&notes(&view(&format!("{name} virtual.jfr"))), "may be unrecorded");
        assert!(!notes(&view(&format!("{name} shop-jdk21.jfr"))).contains("Virtual"), "{name}");
    }
}
