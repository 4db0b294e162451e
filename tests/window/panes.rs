use egui::{Event, Key, Modifiers, PointerButton, vec2};
use egui_kittest::kittest::Queryable;

use crate::driver::{Window, testdata};
use crate::{command_line_total, expected};

const NONE: Modifiers = Modifiers::NONE;

fn pane(recording: &str, name: &str) -> Window {
    let mut window = Window::with(recording);
    window.click(&format!("{name} pane"));
    window
}

fn names(window: &Window) -> Vec<String> {
    window.rows().into_iter().map(|row| row[0].clone()).collect()
}

fn row(window: &Window, name: &str) -> Vec<String> {
    let rows = window.rows();
    rows.iter()
        .find(|row| row[0].starts_with(name))
        .unwrap_or_else(|| panic!("no {name} in {rows:#?}"))
        .clone()
}

/// The note under each pane, which starts with its total.
fn totals(window: &mut Window) -> Vec<String> {
    let panes = [Key::Num1, Key::Num2, Key::Num4, Key::Num5];
    let mut totals = Vec::new();
    for key in panes {
        window.key(NONE, key);
        let is_note = |text: &String| {
            text.contains("lower bounds")
                || text.contains("samples of threads")
                || text.contains("nothing matches")
        };
        totals.push(window.texts().into_iter().find(is_note).unwrap());
    }
    window.key(NONE, Key::Num3);
    totals.push(window.rows().len().to_string());
    for _ in 0..=panes.len() {
        window.key(Modifiers::ALT, Key::ArrowLeft);
    }
    totals
}

#[test]
fn what_happened_while_a_lock_was_waited_for_narrows_every_pane_until_we_go_back() {
    let mut window = pane("shop.jfr", "Locks");
    let before = totals(&mut window);
    window.click_row("ReentrantLock");
    window.click("What ran meanwhile");
    window.expect("Remove During JavaMonitorEnter or ThreadPark (lock = ReentrantLock, With site Shop$Ledger.post, for a lock), all threads");
    let lock = "lock=java.util.concurrent.locks.ReentrantLock";
    let samples = command_line_total("shop.jfr", &["--during-all", "ThreadPark", "--where", lock]);
    window.expect(&format!("{samples} samples of threads"));

    window.click("GC pane");
    window.click("Locks pane");
    let during = totals(&mut window);
    assert!(
        before.iter().zip(&during).all(|(before, during)| before != during),
        "{before:#?} {during:#?}"
    );
    for _ in 0..3 {
        window.click("Back");
    }
    window.expect("Threads on this lock");
    assert_eq!(totals(&mut window), before);
}

#[test]
fn a_gc_pause_leads_to_the_waits_that_it_prolonged() {
    let mut window = pane("shop.jfr", "GC");
    assert_eq!(window.rows().len() as u64, expected("counts", "jdk.GarbageCollection"));
    window.click_row("2 | ");
    window.expect("Pause phases");
    window.expect("Tenuring ages");
    let paused = row(&window, "2")[4].clone();
    window.click("What ran meanwhile");
    window.expect("Remove During GCPhasePause (gc = 2), all threads");
    window.click("GC pane");
    window.expect(&paused);
    window.click("Latencies pane");
    window.click("By site");
    window.click("By kind");
    let waits = command_line_total(
        "shop.jfr",
        &["--source", "lock", "--during-all", "GCPhasePause", "--where", "gc=2"],
    );
    assert_eq!(names(&window).contains(&"lock".to_owned()), waits > 0);
    window.click("Clear");
    assert_eq!(row(&window, "lock")[3], "8");
}

#[test]
fn timed_calls_stand_beside_the_samples() {
    let mut window = pane("shop-timing.jfr", "Methods");
    assert_eq!(row(&window, "Shop$Pricing.quote")[5], "20,000");
    window.click("Calls");
    assert_eq!(row(&window, "")[5], "2,000,000");
    window.click("Hot methods");
    window.click("Traced methods");
    assert_eq!(row(&window, "Shop$Inventory.recount")[2], "50");
    window.click_row("Shop$Inventory.recount");
    window.expect("Shop$Inventory.reserve 100%");
    window.expect("Histogram");
}

#[test]
fn a_table_is_searched_walked_and_copied_by_keys() {
    let mut window = pane("shop.jfr", "Methods");
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("shop$");
    assert!(names(&window).iter().all(|name| name.starts_with("Shop$")));
    window.key(NONE, Key::ArrowDown);
    window.expect("quote(int)");
    window.key(Modifiers::SHIFT, Key::ArrowDown);
    window.send([Event::Copy]);
    let lines: Vec<_> = window.clipboard.lines().collect();
    assert_eq!((lines.len(), lines[0]), (3, "Method\tSelf\tSelf %\tTotal\tTotal %"));
    assert!(lines[1].starts_with(&format!(
        "Shop$Pricing.quote(int)\t{}\t",
        expected("self_samples", "Shop$Pricing.quote")
    )));

    window.key(Modifiers::SHIFT, Key::T);
    assert!(
        window.clipboard.contains("jdk.MethodTiming#filter=Shop$Pricing::quote;Shop$"),
        "{}",
        window.clipboard
    );
    window.expect("Timing a tiny, hot method distorts it");
}

#[test]
fn columns_are_sorted_resized_and_hidden() {
    let mut window = pane("shop.jfr", "Methods");
    window.click("Total %");
    assert_eq!(names(&window)[0], "Thread.run()");
    let (edge, before) = (window.rect("Resize self").center(), window.rect("Self").width());
    window.drag(edge, edge + vec2(40.0, 0.0));
    assert!(window.rect("Self").width() > before + 15.0);
    window.click_at(window.rect("Method").center(), PointerButton::Secondary, 1);
    let item = window.harness.get_by_role_and_label(egui::Role::CheckBox, "Self %").rect();
    window.click_at(item.center(), PointerButton::Primary, 1);
    assert_eq!(window.rows()[0].len(), 4);
    window.key(NONE, Key::End);
    assert!(!names(&window).contains(&"Thread.run()".to_owned()));
}

#[test]
fn the_call_tree_expands_and_a_row_becomes_a_filter() {
    let mut window = pane("shop.jfr", "Methods");
    window.click("Hot methods");
    window.click("Call tree");
    for _ in 0..14 {
        if names(&window).contains(&"Shop$Pricing.quote(int)".to_owned()) {
            break;
        }
        window.key(NONE, Key::ArrowRight);
    }
    let total = command_line_total("shop.jfr", &["--frame", r"\.quote$"]);
    assert_eq!(row(&window, "Shop$Pricing.quote")[1], total.to_string());
    window.click_row("Shop$Pricing.quote");
    window.key(NONE, Key::Enter);
    window.expect(&format!("{total} samples of threads"));
}

#[test]
fn the_worst_lock_shows_its_holder_and_its_convoy() {
    let mut window = pane("shop.jfr", "Locks");
    assert_eq!(names(&window), ["Shop$Inventory", "ReentrantLock"]);
    assert_eq!(row(&window, "ReentrantLock")[1], "Shop$Ledger.post");
    window.click_row("Shop$Inventory");
    window.expect("Sleeping in Shop$Inventory.recount");
    window.expect("Shop$Inventory.recount:");
    window.expect("holding (inferred)");
    window.expect("Lane http-worker-8");
    window.key(NONE, Key::ArrowRight);
    assert!(names(&window)[1].starts_with("0x"));
    assert_eq!(row(&window, "http-worker-")[1], "Shop$Inventory.reserve");
}

#[test]
fn idle_waits_are_set_apart_until_the_user_says_otherwise() {
    let mut window = pane("shop.jfr", "Latencies");
    window.click("By kind");
    window.click("By site");
    assert_eq!(names(&window)[0], "Shop$Database.query");
    window.click("By site");
    window.click("Idle waits");
    assert_eq!(names(&window)[..2], ["Shop$Database.serve", "Shop.main"]);
    window.click_row("Shop$Database.serve");
    window.click("Count as waiting");
    window.click("Idle waits");
    window.click("By site");
    assert_eq!(names(&window)[0], "Shop$Database.serve");
}

#[test]
fn a_lane_tells_what_its_thread_was_doing() {
    let mut window = pane("shop.jfr", "Latencies");
    assert!(!window.shows("Lane http-worker-1"));
    let on_main = egui::pos2(window.rect("Lanes").center().x, window.rect("Lane main").center().y);
    window.click_at(on_main, PointerButton::Primary, 1);
    window.expect("Parked, idle");
    window.expect("FutureTask.get:");
    window.click("Lane http-worker-* (8)");
    window.expect("Lane http-worker-1");
}

#[test]
fn the_slowest_requests_are_explained_by_their_query() {
    let mut window = pane("shop.jfr", "Latencies");
    window.click("Explain");
    window.click("shop.Request");
    window.expect("of 20,000 events");
    window.expect("Each of the slowest 1%");
    window.click("Time budget");
    window.click("Slowest events");
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("/report");
    window.key(NONE, Key::End);
    window.key(Modifiers::SHIFT, Key::E);
    window.expect("of 1 event,");
    window.click_row("socket");
    assert_eq!(names(&window)[0], "socket");
    window.expect("Shop$Database.query 100%");
}

#[test]
fn bars_of_the_histogram_become_a_filter() {
    let mut window = pane("shop.jfr", "Locks");
    let histogram = window.rect("Histogram");
    window.drag(histogram.center(), histogram.right_center() - vec2(2.0, 0.0));
    let chips: Vec<_> = window
        .texts()
        .into_iter()
        .filter_map(|text| Some(text.strip_prefix("Remove wait")?.to_owned()))
        .collect();
    let conditions: Vec<_> = chips.iter().map(|chip| format!("--where=wait{chip}")).collect();
    let blocked =
        command_line_total("shop.jfr", &["--source=lock", &conditions[0], &conditions[1]]);
    assert!(blocked > 0 && blocked < command_line_total("shop.jfr", &["--source=lock"]));
    window.expect(&format!("{} blocked on", debrief::model::units::duration(blocked as i64)));
}

#[test]
fn an_empty_table_gives_the_option_or_names_the_filter() {
    let mut window = pane("shop.jfr", "Methods");
    window.click("Hot methods");
    window.click("Timed methods");
    window.expect("jdk.MethodTiming#filter=");
    window.send([Event::Paste("6.4 - 6.5 s".to_owned())]);
    for key in [Key::Num3, Key::Num4] {
        window.key(NONE, key);
        window.expect("nothing matches the time range");
    }
}

#[cfg(unix)]
#[test]
fn a_method_opens_in_the_editor_at_its_hottest_line() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = pane("shop.jfr", "Methods");
    window.click_row("Shop$Pricing.quote");
    window.click("Open in editor");
    window.click("Source folders");
    window.send([Event::Text(testdata("").display().to_string())]);
    window.click("Editor command");
    window.send([Event::Text(format!("cp {{file}} '{}/{{line}}'", folder.path().display()))]);
    window.click("Save");
    window.expect("Opened ");
    let source = std::fs::read_to_string(testdata("workloads/Shop.java")).unwrap();
    let line = source.lines().position(|line| line.contains("6364136223846793005L")).unwrap() + 1;
    let is_copied = (0..500).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        folder.path().join(line.to_string()).exists()
    });
    assert!(is_copied);
}

#[test]
fn a_search_of_the_call_tree_opens_the_way_to_the_method() {
    let mut window = pane("shop.jfr", "Methods");
    window.click("Hot methods");
    window.click("Call tree");
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("validatecoupon");
    let total = command_line_total("shop.jfr", &["--frame", "validateCoupon"]);
    assert_eq!(row(&window, "Shop$Pricing.validateCoupon")[1], total.to_string());
}

#[test]
fn without_pause_events_concurrent_time_is_still_not_a_pause() {
    let mut window = pane("gc-bare.jfr", "GC");
    window.expect("Histogram");
    window.expect("jdk.GCPhasePause#enabled=true");
    window.key(NONE, Key::ArrowDown);
    assert!(window.shows("Filter") && !window.shows("What ran meanwhile"));
}

#[test]
fn asking_about_real_waits_leaves_the_idle_ones_out() {
    let mut window = pane("shop.jfr", "Latencies");
    let total = row(&window, "socket")[1].clone();
    window.click_row("socket");
    window.key(NONE, Key::Enter);
    assert_eq!(row(&window, "socket")[1], total);
    window.click("By kind");
    window.click("Idle waits");
    window.expect("nothing matches");
}
