//! The diagnosis, the glances and the report, on programs whose troubles are known.

use debrief::analysis::diagnosis::{
    Drilldown, Finding, Limit, Severity, TOP_LISTS, diagnosis, findings, rule_names, warm_up,
};
use debrief::analysis::table::TableOptions;
use debrief::catalog;
use debrief::export::overview::overview_markdown;
use debrief::model::{Activity, TimeRange};
use debrief::query::{Filter, Query, Selection, ThreadPattern};
use debrief::store::Recording;
use itertools::Itertools;

use crate::builder::Folder;
use crate::script::recording_of;
use crate::support::{
    Run, assert_has, corpus, debrief, everything, folder_from_environment, notes, open, ours,
    profiled, query, row, testdata, view,
};

/// Follows a drilldown as the window does, and returns the text of its row.
#[track_caller]
pub fn assert_leads_somewhere(query: Query, drilldown: &Drilldown) -> String {
    let mut selection = query.selection.narrowed(&drilldown.filters);
    selection.range = drilldown.range.unwrap_or(selection.range);
    let Some(name) = drilldown.table.map(|it| it.name) else {
        return drilldown.source.as_ref().unwrap().title().to_owned();
    };
    let options = TableOptions { source: drilldown.source.clone(), ..TableOptions::default() };
    let sheet = catalog::find(name).unwrap().sheet(query.with(&selection), &options).unwrap();
    let Some(event_set) = &drilldown.row else { return String::new() };
    let row = sheet.links.iter().position(|link| link.event_set.as_ref() == Some(event_set));
    let row = &sheet.rows[row.unwrap_or_else(|| panic!("{name} lacks {event_set:?}"))];
    row.iter().cloned().filter_map(|cell| cell.into_text()).join(" ")
}

fn assert_all_drilldown_somewhere(recording: &Recording) {
    let query = everything(recording);
    let (diagnosis, findings) = (diagnosis(query).unwrap(), findings(query).unwrap());
    let items = TOP_LISTS.iter().flat_map(|top_list| {
        let top_list = top_list(query).unwrap();
        assert!(top_list.items.len() <= 5 && top_list.items.is_empty() != top_list.note.is_empty());
        top_list.items
    });
    assert!(findings.found.is_sorted_by_key(|it| it.severity));
    (items.map(|item| item.drilldown))
        .chain(diagnosis.chain.iter().filter_map(|link| link.drilldown.clone()))
        .chain(diagnosis.breakdown.iter().map(|it| it.2.clone()))
        .chain(findings.found.into_iter().filter_map(|it| it.drilldown))
        .for_each(|drilldown| drop(assert_leads_somewhere(query, &drilldown)));
}

fn found(query: Query, rule: &str) -> Option<Finding> {
    findings(query).unwrap().found.into_iter().find(|it| it.rule == rule)
}

fn scripted(script: &str) -> (Recording, Folder) {
    let folder = Folder::new();
    (open(folder.write("made.jfr", recording_of(script))), folder)
}

#[test]
fn the_shop_is_limited_by_locks_and_each_planted_cause_is_one_click_away() {
    let recording = open(testdata("shop.jfr"));
    let query = everything(&recording);
    let diagnosis = diagnosis(query).unwrap();
    assert_eq!(
        (diagnosis.limit(), diagnosis.chain[0].drilldown.clone().unwrap().table.map(|it| it.name)),
        (Limit::Lock, Some("locks"))
    );
    assert_eq!(diagnosis.sentence, "Threads queue for a lock in Shop$Inventory.reserve.");
    assert_has(&diagnosis.explanation(), "That is called from Shop$Inventory.recount.");
    let firsts = TOP_LISTS.iter().map(|top_list| top_list(query).unwrap().items.remove(0));
    let rows = firsts.map(|item| assert_leads_somewhere(query, &item.drilldown)).join("\n");
    for (rule, cause) in [
        ("hot-method", "Shop$Pricing.quote"),
        ("lock-contention", "Shop$Inventory"),
        ("slow-io", "Shop$Database.query"),
        ("leak", "Shop.handle"),
    ] {
        assert_has(&rows, cause);
        assert_has(
            &assert_leads_somewhere(query, &found(query, rule).unwrap().drilldown.unwrap()),
            cause,
        );
    }
    assert!(!rows.contains("Shop$Database.serve"), "waiting for clients is not slow I/O");
}

#[test]
fn each_kind_of_limit_is_told_apart() {
    let files = [
        ("shop-default.jfr", Limit::Lock),
        ("troubles.jfr", Limit::Hang),
        ("async-profiler/wall.jfr", Limit::Lock),
        ("runs/indexer-timed.jfr", Limit::Cpu),
        ("virtual.jfr", Limit::None),
        ("idle.jfr", Limit::None),
    ];
    for (file, limit) in files {
        assert_eq!(diagnosis(everything(&open(testdata(file)))).unwrap().limit(), limit, "{file}");
    }
    let scripts = [
        (
            "SocketRead x90 duration=900ms eventThread=main stackTrace=App.main;App.fetch;org/h2/Transfer.readInt",
            Limit::Io,
        ),
        (
            "SocketRead x90 duration=1s eventThread=rmi stackTrace=sun/rmi/Transport.serve\nExecutionSample\nThreadPark",
            Limit::None,
        ),
        ("GarbageCollection x20 gcId=1..20 duration=1s sumOfPauses=1s", Limit::Gc),
        ("ClassLoad", Limit::Unknown),
    ];
    for (script, limit) in scripts {
        assert_eq!(diagnosis(everything(&scripted(script).0)).unwrap().limit(), limit, "{script}");
    }
}

#[test]
fn cpu_is_the_limit_only_if_the_cores_or_a_thread_are_saturated() {
    let load =
        |share| format!("CPUInformation hwThreads=16\nCPULoad x9 jvmUser={share} jvmSystem=0.0");
    for (share, limit) in [(0.035, Limit::Unknown), (0.06, Limit::Cpu), (0.9, Limit::Cpu)] {
        assert_eq!(
            diagnosis(everything(&scripted(&load(share)).0)).unwrap().limit(),
            limit,
            "{share}"
        );
    }
    let indexer = diagnosis(everything(&open(testdata("runs/indexer-timed.jfr")))).unwrap();
    assert_has(&indexer.explanation(), "The thread main is busy ");
    let locks_only = diagnosis(everything(&scripted("JavaMonitorEnter x0").0)).unwrap();
    assert_has(&locks_only.notes.join(" "), "I/O was not recorded");
}

#[test]
fn a_deadlock_comes_first() {
    for file in ["troubles.jfr", "shop-deadlock.jfr"] {
        let recording = open(testdata(file));
        let diagnosis = diagnosis(everything(&recording)).unwrap();
        assert!(diagnosis.sentence.starts_with("Threads are deadlocked"), "{file}");
        let first = TOP_LISTS[2](everything(&recording)).unwrap().items.remove(0);
        assert_eq!(
            [diagnosis.chain[0].drilldown.clone().unwrap().table, first.drilldown.table]
                .map(|it| Some(it?.name)),
            [Some("deadlocks"); 2]
        );
        assert_eq!(first.figure, "2 threads");
    }
}

#[test]
fn wall_samples_name_the_site_of_a_lock() {
    let diagnosis = diagnosis(everything(&open(testdata("async-profiler/wall.jfr")))).unwrap();
    assert_has(&diagnosis.explanation(), "is in Shop$Inventory.reserve:41");
    assert!(diagnosis.breakdown.iter().any(|it| it.0 == Activity::Lock));
}

#[test]
fn an_empty_view_says_what_async_profiler_can_record() {
    for (name, advice) in [
        ("contention-by-address", "asprof --lock"),
        ("allocation-by-class", "asprof --alloc"),
        ("io-by-site", "(-e wall)"),
        ("gc", "async-profiler does not record this"),
    ] {
        let notes = notes(&view(&format!("{name} async-profiler/wall.jfr")));
        assert!(notes.contains(advice) && !notes.contains("newer JDK"), "{notes}");
    }
    let locks = TOP_LISTS[2](everything(&open(testdata("async-profiler/wall.jfr")))).unwrap();
    assert_eq!(locks.items[0].name, "A lock in Shop$Inventory.reserve");
}

#[test]
fn thresholds_and_throttles_are_named_with_what_they_limit() {
    for name in ["exception-by-type", "socket-reads-by-host"] {
        let text = debrief(&format!("view {name} shop-default.jfr")).text();
        assert_has(&text, "Count, at least");
        assert!(text.trim_end().ends_with("#throttle=off"), "{text}");
    }
    assert_has(&notes(&view("latencies-by-type shop-default.jfr")), "20.0 ms (monitors, waits");
}

#[test]
fn missing_stacks_are_noted_only_where_stacks_matter() {
    let (recording, _folder) = scripted("JavaExceptionThrow x9 thrownClass=Oops");
    for (name, is_noted) in [("exception-by-type", false), ("exception-by-site", true)] {
        let sheet =
            catalog::find(name).unwrap().sheet(everything(&recording), &TableOptions::default());
        assert_eq!(sheet.unwrap().notes.join(" ").contains("no stack"), is_noted, "{name}");
    }
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn nothing_limits_the_quiet_programs_of_the_corpus() {
    let folder = folder_from_environment("DEBRIEF_CORPUS", "a folder of recordings");
    for (file, limit) in [
        ("kafka.jfr.gz", Limit::None),
        ("datadog-lz4.jfr", Limit::None),
        ("datadog.jfr.gz", Limit::None),
        ("oracle-7u76.jfr", Limit::None),
        ("oracle-8u40.jfr", Limit::None),
        ("oracle-8u60.jfr", Limit::None),
    ] {
        assert_eq!(
            diagnosis(everything(&open(folder.join(file)))).unwrap().limit(),
            limit,
            "{file}"
        );
    }
}

#[test]
fn a_healthy_program_and_an_idle_one_give_no_warnings() {
    for file in ["healthy.jfr", "idle.jfr"] {
        let findings = findings(everything(&open(testdata(file)))).unwrap();
        assert!(findings.found.iter().all(|it| it.severity == Severity::Info), "{findings:#?}");
        assert!(findings.passed.len() > 3 * findings.unchecked.len(), "{findings:#?}");
    }
}

#[test]
fn a_rule_without_its_events_is_not_checked() {
    let findings = findings(everything(&scripted("CPULoad x0").0)).unwrap();
    assert_eq!((findings.unchecked.len(), findings.passed.len()), (rule_names().count(), 0));
    let shop = view("findings shop-default.jfr");
    assert_has(&notes(&shop), "Not checked: Leaks. Not recorded.");
    assert_has(&notes(&shop), "jdk.OldObjectSample#enabled=true");
}

#[test]
fn findings_follow_the_selection() {
    let recording = open(testdata("shop.jfr"));
    let filters = vec![Filter::Thread(ThreadPattern::Glob("db-session*".to_owned()))];
    let late = TimeRange::of(6_300_000_000, i64::MAX);
    for selection in
        [Selection { range: TimeRange::ALL, filters }, Selection { range: late, filters: vec![] }]
    {
        let query = query(&recording, &selection);
        assert_eq!(found(query, "lock-contention"), None);
        assert_ne!(diagnosis(query).unwrap().limit(), Limit::Lock);
    }
}

#[test]
fn each_jvm_is_judged_alone() {
    let paths = ["healthy.jfr", "gc-z.jfr"].map(testdata);
    let recording =
        Recording::open(&paths, debrief::store::Access::Brief, &Default::default()).unwrap();
    let stalls = found(everything(&recording), "gc-stalls").unwrap();
    assert_eq!(stalls.severity, Severity::Warning, "the other JVM's time does not dilute it");
    assert!(matches!(stalls.drilldown.unwrap().filters[..], [Filter::Jvm { .. }]));
    assert_all_drilldown_somewhere(&recording);
}

#[test]
fn warm_up_ends_when_compilation_dies_down_whatever_is_selected() {
    let recording = open(testdata("shop.jfr"));
    let late = Selection { range: TimeRange::of(5_000_000_000, i64::MAX), filters: vec![] };
    let end = warm_up(query(&recording, &late)).unwrap().unwrap();
    assert!((2_000_000_000..4_000_000_000).contains(&end), "{end}");
    assert_eq!(found(query(&recording, &late), "warm-up"), None);
    for counts in ["9000..9100", "0..50000"] {
        let (steady, _folder) = scripted(&format!("CompilerStatistics x100 compileCount={counts}"));
        assert_eq!(warm_up(everything(&steady)).unwrap(), None);
    }
}

#[test]
fn the_view_the_summary_and_the_report_agree() {
    let table = view("findings shop-deadlock.jfr");
    let deadlock = row(&table, "rule", "deadlock");
    assert_eq!([&deadlock["severity"], &deadlock["view"]], ["warning", "deadlocks"]);
    for command in ["shop-deadlock.jfr", "report shop-deadlock.jfr"] {
        let text = debrief(command).text().replace('`', "");
        assert_has(&text, deadlock["finding"].as_str().unwrap());
        assert_has(&text, notes(&table).split('.').next().unwrap());
    }
}

#[test]
fn a_report_holds_no_markup_secret_or_folder() {
    let report = |file, selection: &Selection| {
        overview_markdown(query(&open(testdata(file)), selection), "/home/me/<b>.jfr").unwrap()
    };
    let troubles = report("troubles.jfr", &Selection::default());
    assert!(troubles.starts_with("## `<b>.jfr`\n"), "{troubles}");
    assert_has(&troubles, "Deadlock between `=1+1` and `two∖nlines`");
    let fields = report("fields.jfr", &Selection::default());
    assert_has(&fields, "may hold secrets");
    assert!(!fields.contains("not-a-real-secret"));
    let filtered = debrief("report troubles.jfr --where jdk.FileWrite.path=/home/me/a").text();
    assert!(filtered.contains("Selected: ") && !filtered.contains("/home"), "{filtered}");
}

#[test]
fn every_lead_has_its_row() {
    ours().iter().chain(&profiled()).for_each(|path| assert_all_drilldown_somewhere(&open(path)));
}

#[test]
#[ignore = "needs a folder of recordings in DEBRIEF_CORPUS"]
fn the_corpus_has_its_known_findings() {
    let folder = folder_from_environment("DEBRIEF_CORPUS", "a folder of recordings");
    let explanation =
        |file, rule| found(everything(&open(folder.join(file))), rule).map(|it| it.explanation);
    assert!(explanation("full-gc-g1.jfr", "full-gc").unwrap().starts_with("16 of "));
    assert!(explanation("full-gc-cms.jfr", "full-gc").unwrap().starts_with("4 of "));
    assert_has(&explanation("allocation-before.jfr", "boxing").unwrap(), "Integer");
    assert_eq!(explanation("allocation-fixed.jfr", "boxing"), None);
    corpus().iter().for_each(|path| assert_all_drilldown_somewhere(&open(path)));
}
