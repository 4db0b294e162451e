//! Idle waits are set apart, and a time budget accounts for all of its interval.

use debrief::analysis::histogram::Histogram;
use debrief::model::Source;
use debrief::query::Selection;
use itertools::Itertools;

use crate::model::{CHUNKS, covered};
use crate::support::{
    Run, Sums, assert_has, column, debrief, everything, notes, query, row, rows, sheet, sums,
    total, view,
};

const SERVE: &str = "Shop$Database.serve";
const QUERY: &str = "Shop$Database.query";
const REPORTS: &str = "--during shop.Request --where shop.Request.endpoint=/report";

fn times(line: &str, key: &str) -> Sums {
    let view = view(line);
    let name = |row: &serde_json::Value| row[key].as_str().unwrap_or_default().to_owned();
    sums(rows(&view).iter().map(|row| (name(row), row["total_ns"].as_i64().unwrap())))
}

#[test]
fn each_type_has_its_count_and_percentiles() {
    let types = view("latencies-by-type shop-chunks.jfr");
    for name in ["jdk.SocketRead", "jdk.JavaMonitorEnter", "jdk.ThreadPark", "jdk.ThreadSleep"] {
        let all = CHUNKS.of_type(name).map(|event| event.duration).sorted().collect_vec();
        let rank = |percent: usize| all[(all.len() * percent).div_ceil(100) - 1];
        let found = row(&types, "type", name);
        assert_eq!(
            ["count", "total_ns", "p50_ns", "p99_ns", "max_ns"].map(|key| &found[key]),
            [all.len() as i64, all.iter().sum(), rank(50), rank(99), rank(100)],
            "{name}"
        );
    }
}

#[test]
fn waiting_for_work_is_idle_and_waiting_for_an_answer_is_not() {
    for file in ["shop.jfr", "shop-default.jfr", "shop-jdk8.jfr", "shop-jdk21.jfr"] {
        let [idle, busy] = ["idle-waits", "latencies-by-site"]
            .map(|name| times(&format!("{name} {file}"), "method"));
        // Writing an answer is never idle.
        assert!(idle[SERVE] > 10 * busy.get(SERVE).unwrap_or(&0), "{file}");
        assert!(idle.contains_key("Shop.main") && !busy.contains_key("Shop.main"), "{file}");
        for site in [QUERY, "Shop$Inventory.reserve", "Shop$Ledger.post"] {
            assert!(busy.contains_key(site) && !idle.contains_key(site), "{file}: {site}");
        }
        let all = total(&view(&format!("latencies-by-type {file}")), "total_ns");
        assert_eq!(idle.values().chain(busy.values()).sum::<i64>(), all, "{file}");
    }
}

#[test]
fn the_user_overrules_the_judgement_of_a_site() {
    let reads = |site| {
        let reads = CHUNKS.of_type("jdk.SocketRead").filter(|event| event.has_frame(site));
        reads.map(|event| event.duration).sum::<i64>()
    };
    assert_eq!(times("idle-waits shop-chunks.jfr", "method")[SERVE], reads(SERVE));
    let swapped = format!("shop-chunks.jfr --idle {QUERY} --not-idle {SERVE}");
    let idle = times(&format!("idle-waits {swapped}"), "method");
    assert_eq!((idle.get(QUERY), idle.get(SERVE)), (Some(&reads(QUERY)), None));
    assert!(times(&format!("latencies-by-site {swapped}"), "method")[SERVE] >= reads(SERVE));
    let budget = view(&format!("time-budget {swapped} {REPORTS}"));
    assert_eq!(rows(&budget)[0]["activity"], "idle");
}

#[test]
fn a_report_spends_its_time_on_a_socket() {
    for file in ["shop.jfr", "shop-default.jfr"] {
        let budget = times(&format!("time-budget {file} {REPORTS}"), "activity");
        let line = format!("print {file} --format json --events shop.Request --stack-depth 0");
        let reports = debrief(&format!("{line} --where shop.Request.endpoint=/report")).events();
        assert_eq!(reports.len(), 40);
        let lasted: i64 = reports.iter().map(|it| it["duration"].as_i64().unwrap()).sum();
        assert_eq!(budget.values().sum::<i64>(), lasted, "{file}");
        if file == "shop.jfr" {
            assert!(budget["socket"] >= 40 * 120_000_000, "{budget:?}");
        }
    }
}

#[test]
fn default_settings_are_named_where_they_hide_an_answer() {
    let default = |line: &str| view(&format!("{line} shop-default.jfr"));
    assert_eq!(rows(&default("hot-methods"))[0]["method"], "Shop$Pricing.quote");
    assert_has(&notes(&default("method-timing")), "jdk.MethodTiming#filter=");
    assert_has(&notes(&default("method-calls")), "jdk.MethodTrace#filter=");
    assert_has(&notes(&default("contention-by-class")), "shorter than 20.0 ms");
    assert_has(&notes(&default(&format!("time-budget {REPORTS}"))), "beyond 100/s");
    assert_has(&debrief("view latencies-by-type shop-default.jfr").text(), "Count, at least");
}

#[test]
fn a_budget_has_each_wait_of_its_events_once() {
    let budget = times("time-budget shop-chunks.jfr --during shop.Request", "activity");
    let requests = CHUNKS.of_type("shop.Request");
    assert_eq!(budget.values().sum::<i64>(), requests.clone().map(|it| it.duration).sum::<i64>());
    let sleeps = CHUNKS.of_type("jdk.ThreadSleep").map(|sleep| {
        let own = requests.clone().filter(|it| it.thread_id() == sleep.thread_id());
        covered(sleep.span(), own.map(|it| it.span()))
    });
    assert_eq!(budget["sleep"], sleeps.sum::<i64>());
    assert!(budget["running"] > 0);
}

#[test]
fn a_threads_budget_fills_the_range() {
    let line = "time-budget shop-chunks.jfr --thread http-worker-1 --from 500ms --to 1500ms";
    assert_eq!(total(&view(line), "total_ns"), 1_000_000_000);
}

#[test]
fn pinned_time_is_counted_once() {
    let kinds = view("latencies-by-kind virtual.jfr");
    assert_eq!(row(&kinds, "kind", "pinned")["count"], 1);
    assert_has(&notes(&kinds), "overlaps");
    let budget = view("time-budget virtual.jfr --during jdk.VirtualThreadPinned");
    assert_eq!(total(&budget, "total_ns"), column(&kinds, "kind", "total_ns")["pinned"]);
}

#[test]
fn the_slowest_events_come_slowest_first() {
    let slowest = view("slowest-events shop-chunks.jfr --during shop.Request");
    let wanted = CHUNKS.of_type("shop.Request").map(|it| it.duration).sorted().rev().take(1000);
    let found = rows(&slowest).iter().map(|row| row["duration_ns"].as_i64().unwrap());
    assert_eq!(found.collect_vec(), wanted.collect_vec());
}

#[test]
fn a_histograms_bars_count_and_select_their_events() {
    let all = everything(&CHUNKS.recording);
    for name in ["jdk.SocketRead", "shop.Request"] {
        let histogram = Histogram::of(all, &Source::Timed(name.to_owned())).unwrap().unwrap();
        let durations = CHUNKS.of_type(name).map(|event| event.duration).collect_vec();
        assert_eq!(histogram.bars.iter().map(|bar| bar.2).sum::<i64>(), durations.len() as i64);
        for &(from, to, count) in &histogram.bars {
            assert_eq!(durations.iter().filter(|it| (from..to).contains(it)).count() as i64, count);
        }
    }
    let histogram = Histogram::of(all, &Source::Latency).unwrap().unwrap();
    for (at, bar) in histogram.bars.iter().enumerate() {
        let selection = Selection { filters: histogram.filters(at..=at), ..Selection::default() };
        let rows = sheet(query(&CHUNKS.recording, &selection), "latencies-by-type");
        assert_eq!(rows.iter().map(|row| row.integer("count")).sum::<i64>(), bar.2, "{bar:?}");
    }
    assert_eq!(Histogram::of(all, &Source::Cpu).unwrap(), None);
}

#[test]
fn a_table_that_a_filter_empties_names_it() {
    for name in
        ["time-budget", "latencies-by-kind", "idle-waits", "locks", "lock-holders", "call-tree"]
    {
        let empty = view(&format!("{name} shop-jdk21.jfr --thread nobody"));
        assert!(rows(&empty).is_empty(), "{name}");
        assert_has(&notes(&empty), "nothing matches 'nobody'");
    }
}

#[test]
fn any_pool_without_work_is_idle_and_a_task_that_waits_is_not() {
    let [idle, busy] = ["idle-waits", "latencies-by-site"]
        .map(|name| times(&format!("{name} pools.jfr"), "method"));
    assert!(idle.contains_key("Pools.getTask") && !busy.contains_key("Pools.getTask"));
    assert!(busy.contains_key("Pools$Join.run") && !idle.contains_key("Pools$Join.run"));
}

#[test]
fn a_threads_budget_covers_only_its_life() {
    let budget = times("time-budget pools.jfr --thread brief-*", "activity");
    assert!(
        budget["sleep"] >= 250_000_000 && budget["sleep"] * 10 > budget.values().sum::<i64>() * 8,
        "{budget:?}"
    );
}

#[test]
fn a_budget_obeys_every_during_filter() {
    let in_pauses = "shop.jfr --during shop.Request --during-all GCPhasePause";
    let waits = times(&format!("latencies-by-kind {in_pauses}"), "kind");
    let budget = times(&format!("time-budget {in_pauses}"), "activity");
    assert!(!waits.is_empty() && waits.iter().all(|(kind, time)| budget[kind] == *time));
    assert!(budget.values().sum::<i64>() <= 8 * total(&view("gc shop.jfr"), "pause_ns") + 1_000);
    assert!(!budget.contains_key("idle"));
}

#[test]
fn elapsed_time_is_running_time_and_the_waits_that_are_not_idle() {
    let waits = total(&view("latencies-by-kind shop.jfr"), "total_ns");
    let sampled = total(&view("hot-methods shop.jfr --source elapsed"), "self") - waits;
    let running = times("time-budget shop.jfr", "activity")["running"];
    let samples = total(&view("hot-methods shop.jfr"), "self");
    assert!((samples * 10_000_000..=running).contains(&sampled), "{sampled} of {running}");
}

#[test]
fn a_draft_of_a_large_budget_is_close_and_says_that_it_is_one() {
    use debrief::query::During;
    use debrief::query::Filter;
    use debrief::query::Query;
    let (_folder, path) = crate::overwriting::write_large_file();
    let recording = crate::support::open(path);
    let during = During {
        event_types: vec!["shop.Request".to_owned()],
        filters: Vec::new(),
        on_all_threads: false,
    };
    let selection = Selection { filters: vec![Filter::During(during)], ..Selection::default() };
    let [exact, draft] = [debrief::Task::default(), debrief::Task::draft()].map(|task| {
        let query = Query::new(&recording, &selection, &task);
        let sheet = debrief::catalog::find("time-budget")
            .unwrap()
            .sheet(query, &Default::default())
            .unwrap();
        let total: f64 = sheet.rows.iter().filter_map(|row| row[1].as_number()).sum();
        (total, sheet.notes[0].starts_with("Estimated"))
    });
    assert!(!exact.1 && draft.1 && (draft.0 / exact.0 - 1.0).abs() < 0.05, "{exact:?} {draft:?}");
}
