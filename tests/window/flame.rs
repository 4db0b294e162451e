use egui::{Event, Key, Modifiers, PointerButton};

use crate::driver::Window;
use crate::{command_line_total, expected};

/// Under `Thread.run`, three frames of the pool, a lambda and `Shop.handle`.
const QUOTE_DEPTH: usize = 7;
const NONE: Modifiers = Modifiers::NONE;

fn with_quote_highlighted() -> Window {
    let mut window = Window::with("shop.jfr");
    window.click_at(window.on_graph(0.4, QUOTE_DEPTH), PointerButton::Primary, 1);
    window
}

fn highlighted(window: &mut Window) -> String {
    window.send([Event::Copy]);
    std::mem::take(&mut window.clipboard)
}

fn name_at(window: &mut Window, part: f32, depth: usize) -> String {
    window.click_at(window.on_graph(part, depth), PointerButton::Primary, 1);
    highlighted(window)
}

#[test]
fn a_click_shows_details_and_filters_nothing() {
    let window = with_quote_highlighted();
    window.expect("quote(int)");
    window.expect(&format!("{} samples ·", expected("self_samples", "Shop$Pricing.quote")));
    window.expect(&format!(
        "{} samples ·",
        command_line_total("shop.jfr", &["--frame", r"\.quote$"])
    ));
    window.expect("Shop$Pricing.validateCoupon");
    window.expect(&format!("{} samples of threads", expected("counts", "jdk.ExecutionSample")));
}

#[test]
fn hovering_gives_figures() {
    let mut window = Window::with("shop.jfr");
    assert!(!window.shows("quote(int)"));
    window.send([Event::PointerMoved(window.on_graph(0.4, QUOTE_DEPTH))]);
    window.expect("quote(int)");
}

#[test]
fn names_stacks_and_method_filters_are_copied() {
    let mut window = with_quote_highlighted();
    assert_eq!(highlighted(&mut window), "Shop$Pricing.quote");
    window.key(Modifiers::SHIFT, Key::C);
    assert_eq!(window.clipboard, "Shop$Pricing::quote");
    window.click_at(window.on_graph(0.4, QUOTE_DEPTH), PointerButton::Secondary, 1);
    window.click("Copy stack trace");
    let lines: Vec<_> = window.clipboard.lines().collect();
    assert_eq!(lines.len(), QUOTE_DEPTH);
    assert!(lines[0].starts_with("\tat Shop$Pricing.quote(Shop.java:"), "{lines:?}");
    assert!(
        lines[QUOTE_DEPTH - 1].starts_with("\tat java.lang.Thread.run(Thread.java:"),
        "{lines:?}"
    );
}

#[test]
fn a_double_click_zooms_and_escape_zooms_out() {
    let mut window = Window::with("shop.jfr");
    let at_the_right = name_at(&mut window, 0.95, QUOTE_DEPTH);
    assert_ne!(at_the_right, "Shop$Pricing.quote");
    window.click_at(window.on_graph(0.4, QUOTE_DEPTH), PointerButton::Primary, 2);
    assert_eq!(name_at(&mut window, 0.95, QUOTE_DEPTH), "Shop$Pricing.quote");
    window.key(NONE, Key::Escape);
    assert_eq!(name_at(&mut window, 0.95, QUOTE_DEPTH), at_the_right);
}

#[test]
fn pinching_zooms_about_the_pointer() {
    let mut window = Window::with("shop.jfr");
    window.send([Event::PointerMoved(window.on_graph(0.4, QUOTE_DEPTH)), Event::Zoom(8.0)]);
    assert_eq!(name_at(&mut window, 0.99, QUOTE_DEPTH), "Shop$Pricing.quote");
}

#[test]
fn arrows_walk_the_graph() {
    let mut window = with_quote_highlighted();
    for (key, name) in [
        (Key::ArrowUp, "Shop.handle"),
        (Key::ArrowDown, "Shop$Pricing.quote"),
        (Key::ArrowRight, "Shop$Receipt.render"),
        (Key::ArrowLeft, "Shop$Pricing.quote"),
    ] {
        window.key(NONE, key);
        assert_eq!(highlighted(&mut window), name);
    }
}

#[test]
fn a_search_gives_the_matched_share_and_leads_to_the_match() {
    let mut window = Window::with("shop.jfr");
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("validate(coupon|nothing)");
    let matched = command_line_total("shop.jfr", &["--frame", "validateCoupon"]) as f64;
    window.expect(&format!(
        "{:.1}% matched",
        100.0 * matched / expected("counts", "jdk.ExecutionSample") as f64
    ));
    window.expect("validateCoupon(String)");
    window.key(NONE, Key::Escape);
    assert!(!window.shows("matched"));
    window.expect("validateCoupon(String)");
}

#[test]
fn enter_filters_to_the_method_and_its_chip_removes_that() {
    let mut window = with_quote_highlighted();
    window.key(NONE, Key::Enter);
    window.expect(&format!(
        "{} samples of threads",
        command_line_total("shop.jfr", &["--frame", r"\.quote$"])
    ));
    window.click("Remove With Shop$Pricing.quote");
    window.expect(&format!("{} samples of threads", expected("counts", "jdk.ExecutionSample")));
}

#[test]
fn steps_reshape_the_graph_and_can_be_undone() {
    for (key, depth, name) in [
        (Key::F, 1, "Shop$Pricing.quote"),
        (Key::C, 2, "Shop.handle"),
        (Key::H, QUOTE_DEPTH, "Shop$Receipt.render"),
    ] {
        let mut window = with_quote_highlighted();
        window.key(NONE, key);
        assert_eq!(name_at(&mut window, 0.7, depth), name);
        window.key(Modifiers::COMMAND, Key::Z);
        assert_eq!(name_at(&mut window, 0.4, QUOTE_DEPTH), "Shop$Pricing.quote");
    }
    let mut window = Window::with("shop.jfr");
    assert_eq!(name_at(&mut window, 0.4, QUOTE_DEPTH - 1), "Shop.handle");
    window.key(NONE, Key::M);
    assert_eq!(name_at(&mut window, 0.4, QUOTE_DEPTH - 1), "Shop$Pricing.quote");
    window.click("Remove Merged Shop.handle");
    assert_eq!(name_at(&mut window, 0.4, QUOTE_DEPTH - 1), "Shop.handle");
}

#[test]
fn the_graph_can_be_inverted_ordered_and_split() {
    let mut window = Window::with("shop.jfr");
    window.key(NONE, Key::I);
    window.click("Style");
    window.click("Heaviest first");
    assert_eq!(name_at(&mut window, 0.01, 1), "Shop$Pricing.quote");

    window.click("CPU samples");
    window.click("Exceptions");
    window.click("Split by");
    window.click("Class allocated");
    assert_eq!(name_at(&mut window, 0.01, 1), "Shop$OutOfStock");
    window.key(NONE, Key::Enter);
    window.expect("400 exceptions, counted");
}

#[test]
fn a_class_filter_applies_to_the_lock_that_was_clicked() {
    let mut window = Window::with("shop.jfr");
    window.key(NONE, Key::I);
    window.click("CPU samples");
    window.click("Lock time");
    window.click("Split by");
    window.click("Class allocated");
    assert_eq!(name_at(&mut window, 0.01, 1), "Shop$Inventory");
    window.key(NONE, Key::Enter);
    window
        .expect(&format!("{:.2} s blocked", expected("monitor_ns", "Shop$Inventory") as f64 / 1e9));
}

#[test]
fn truncated_stacks_gather_and_a_frame_filter_owns_up_to_them() {
    let mut window = Window::with("shop-truncated.jfr");
    assert_eq!(name_at(&mut window, 0.9, 1), "[truncated]");
    window.expect("of stacks are cut at");
    window.click("Filter");
    window.enter(r"Thread\.run$");
    window.expect("The frame filter could not judge");
}

#[test]
fn your_packages_are_guessed_and_can_be_edited() {
    let mut window = Window::with("shop.jfr");
    window.click("Your code");
    window.expect("This is a guess");
    window.send([Event::Text(" java.util.regex".to_owned())]);
    window.key(NONE, Key::Escape);
    window.send([Event::PointerMoved(window.rect("Your code").center())]);
    window.settle();
    window.expect("(default), java.util.regex");
}

#[test]
fn self_weight_is_the_same_in_an_inverted_graph() {
    let mut window = Window::with("shop.jfr");
    window.key(NONE, Key::I);
    window.key(NONE, Key::ArrowDown);
    window.expect("quote(int)");
    let own = format!("{} samples ·", expected("self_samples", "Shop$Pricing.quote"));
    // Its total, and its self weight.
    assert_eq!(window.texts().iter().filter(|text| text.starts_with(&own)).count(), 2);
    window.key(NONE, Key::ArrowDown);
    window.expect("0 samples · 0%");
}
