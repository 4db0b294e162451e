//! `UPDATE_SNAPSHOTS=1` rewrites the images.

use egui::{Event, Key, Modifiers, PointerButton, Theme};
use egui_kittest::SnapshotOptions;

use crate::driver::{Window, testdata};

fn snapshot(window: &mut Window, name: &str) {
    window.send([Event::PointerGone]);
    window.harness.run_steps(30);
    window
        .harness
        .snapshot_options(name, &SnapshotOptions::new().output_path("tests/window/snapshots"));
}

#[test]
#[ignore = "needs a renderer"]
fn empty() {
    snapshot(&mut Window::sized([900.0, 600.0], Theme::Light), "empty");
}

#[test]
#[ignore = "needs a renderer"]
fn dark_with_a_range_and_a_highlight() {
    let mut window = Window::with("shop.jfr");
    window.send([Event::Paste("1-4s".to_owned())]);
    window.click_at(window.on_graph(0.4, 7), PointerButton::Primary, 1);
    snapshot(&mut window, "dark");
}

#[test]
#[ignore = "needs a renderer"]
fn small_and_light_with_a_search_in_flames() {
    let mut window = Window::sized([900.0, 600.0], Theme::Light);
    window.open(&testdata("shop.jfr"));
    for label in ["CPU samples", "Allocation", "Style", "Flame:"] {
        window.click(label);
    }
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("regex");
    window.send([Event::PointerGone]);
    window.click("Total");
    snapshot(&mut window, "small");
}

#[test]
#[ignore = "needs a renderer"]
fn truncated_stacks_by_frame_type() {
    let mut window = Window::sized([1200.0, 700.0], Theme::Light);
    window.open(&testdata("shop-truncated.jfr"));
    for label in ["Style", "Colour by frame type", "Elapsed", "UTC"] {
        window.click(label);
    }
    snapshot(&mut window, "truncated");
}

#[test]
#[ignore = "needs a renderer"]
fn panes_with_a_row_highlighted() {
    let mut results = egui_kittest::SnapshotResults::new();
    for (name, row, size, theme) in [
        ("Methods", "Shop$Pricing.quote", [1360.0, 840.0], Theme::Light),
        ("GC", "3 | ", [1360.0, 840.0], Theme::Light),
        ("Locks", "Shop$Inventory", [1360.0, 840.0], Theme::Dark),
        ("Latencies", "lock | ", [900.0, 600.0], Theme::Dark),
    ] {
        let mut window = Window::sized(size, theme);
        window.open(&testdata("shop-timing.jfr"));
        window.click(&format!("{name} pane"));
        window.click_row(row);
        snapshot(&mut window, &name.to_lowercase());
        results.extend_harness(&mut window.harness);
    }
}

#[test]
#[ignore = "needs a renderer"]
fn a_comparison() {
    let mut results = egui_kittest::SnapshotResults::new();
    for (name, keys, size, theme) in [
        ("changes", &[][..], [900.0, 600.0], Theme::Light),
        ("difference", &[Key::Num1], [1360.0, 840.0], Theme::Light),
        ("side-by-side", &[Key::Num1, Key::V], [900.0, 600.0], Theme::Dark),
        ("gc-compared", &[Key::Num3], [1360.0, 840.0], Theme::Dark),
        ("locks-compared", &[Key::Num4, Key::ArrowDown], [1360.0, 840.0], Theme::Light),
    ] {
        let mut window = crate::comparing::compare(Window::sized(size, theme));
        keys.iter().for_each(|&key| window.key(Modifiers::NONE, key));
        snapshot(&mut window, name);
        results.extend_harness(&mut window.harness);
    }
}

#[test]
#[ignore = "needs a renderer"]
fn the_overview_and_the_further_panes() {
    let mut results = egui_kittest::SnapshotResults::new();
    for (name, recording, find, size, theme) in [
        ("overview", "shop.jfr", "Overview", [1360.0, 840.0], Theme::Light),
        ("overview-small", "troubles.jfr", "Overview", [900.0, 600.0], Theme::Dark),
        ("leaks", "shop.jfr", "leak-paths", [900.0, 600.0], Theme::Light),
        ("deadlock", "troubles.jfr", "deadlocks", [900.0, 600.0], Theme::Light),
        ("events", "shop.jfr", "Events", [900.0, 600.0], Theme::Dark),
        ("jvm", "troubles.jfr", "jvm-information", [900.0, 600.0], Theme::Light),
    ] {
        let mut window = Window::sized(size, theme);
        window.open(&testdata(recording));
        window.find(find);
        window.press(Key::ArrowDown);
        snapshot(&mut window, name);
        results.extend_harness(&mut window.harness);
    }
}
