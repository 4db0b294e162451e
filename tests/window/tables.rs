//! The Memory, I/O, Exceptions and JVM panes, thread dumps, and the palette.

use debrief::catalog::TABLES;
use egui::{Event, Key, Modifiers};

use crate::driver::Window;

#[test]
fn the_planted_leak_query_and_exceptions_are_each_one_key_away() {
    let mut window = Window::with("shop.jfr");
    window.press(Key::Num6);
    window.expect("Chart: Allocation per second");
    window.click("By class");
    window.click("Leaks by site");
    assert_eq!(window.rows()[0][0], "Shop.handle");

    window.press(Key::Num7);
    window.click("Sockets");
    window.click("By site");
    window.click_row("Shop$Database.query");
    window.expect("Durations");

    window.press(Key::Num8);
    assert!(window.rows().iter().any(|row| row[..2] == ["Shop$OutOfStock", "400"]));
}

#[test]
fn locks_point_to_a_deadlock_that_only_the_dumps_show() {
    let mut window = Window::with("shop-deadlock.jfr");
    window.press(Key::Num4);
    window.expect("2 threads deadlocked at the end");
    window.click("Show the dumps");
    window.expect("Cycle: transfer-0 → transfer-1 → transfer-0");
    window.press(Key::ArrowDown);
    window.expect("which transfer-1 holds");
}

#[test]
fn secrets_stay_masked_until_they_are_revealed() {
    let mut window = Window::with("fields.jfr");
    window.press(Key::J);
    window.expect("********");
    window.click("Reveal secrets");
    assert!(!window.shows("********"));
    window.click("Reveal secrets");
    window.expect("********");
}

#[test]
fn the_palette_reaches_actions_methods_and_threads() {
    let mut window = Window::with("shop.jfr");
    window.find("worker-3");
    window.expect("Remove http-worker-3");
    window.find("clear the sel");
    assert!(!window.shows("Remove http-worker"));
    window.press(Key::Num3);
    window.find("Pricing.quote");
    window.expect("Focus on Shop$Pricing.quote");

    window.key(Modifiers::COMMAND, Key::K);
    window.send([Event::Text("zzzzqqqq".to_owned())]);
    window.expect("Nothing has that name");
    window.press(Key::Escape);
    assert!(!window.shows("Nothing has that name"));
}

#[test]
fn the_palette_reaches_every_view_and_each_shows_in_a_comparison() {
    let mut window = Window::with("troubles.jfr");

    window.key(Modifiers::SHIFT, Key::R);
    for view in TABLES.iter().filter(|view| !matches!(view.name, "findings" | "diagnosis")) {
        window.find(view.name);
        window.press(Key::ArrowDown);
        assert!(
            window.harness.state().is_pane_fresh() && !window.shows("a bug in Debrief"),
            "{}",
            view.name
        );
        let title = if view.name == "events-by-field" { "All in one row" } else { view.title };
        assert!(window.texts().iter().any(|text| text == title), "{}", view.name);
    }
}

#[test]
fn a_revealed_secret_cannot_become_a_filter() {
    let mut window = Window::with("fields.jfr");
    window.find("jdk.JVMInformation");
    window.click("Reveal secrets");
    window.click_row("");
    let is_value = |text: &String| text.contains("not-a-real-secret") && text.starts_with('-');
    let value = window.texts().into_iter().find(is_value).unwrap();
    window.click(&value);
    assert!(window.item("Clear").is_none());
}
