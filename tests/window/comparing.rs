use egui::{Event, Key, Modifiers, PointerButton, vec2};

use crate::driver::{Window, testdata};
use crate::expected;

const REGRESSED: &str = "runs/shop-regressed.jfr";

/// Both at once, the newer first.
pub fn compare(mut window: Window) -> Window {
    window.drop_file(&testdata(REGRESSED));
    window.open(&testdata("shop.jfr"));
    window
}

fn culprits(window: &Window) -> Vec<String> {
    let rows = window.rows().into_iter().filter(|row| row[1].starts_with("Pattern.compile under"));
    rows.map(|row| format!("{} {}", row[0], row[3].split(' ').next().unwrap())).collect()
}

#[test]
fn two_dropped_files_are_compared_and_one_key_swaps_them() {
    let mut window = compare(Window::new());
    window.expect("shop-regressed.jfr vs shop.jfr");
    window.expect("2 things got worse");
    window.expect("Shop 20000 shop  →  Shop 20000 regressed");
    assert!(culprits(&window).contains(&"Methods new".to_owned()), "{:?}", window.rows());
    window.click("Copy report");
    assert!(
        window
            .clipboard
            .starts_with("**Failed: 2 things got worse.** `shop-regressed.jfr` against `shop.jfr`")
    );

    window.key(Modifiers::NONE, Key::B);
    window.expect("shop.jfr vs shop-regressed.jfr");
    assert!(culprits(&window).contains(&"Methods gone".to_owned()));
    window.key(Modifiers::SHIFT, Key::B);
    assert!(!window.shows("Baseline timeline") && !window.shows("Changes pane"));
    window.key(Modifiers::ALT, Key::ArrowLeft);
    window.expect("2 things got better");
}

#[test]
fn a_second_file_is_compared_only_if_it_is_dropped_on_that_target() {
    for (x, title) in
        [(1100.0, "shop-regressed.jfr vs shop.jfr"), (200.0, "Remove shop-regressed.jfr")]
    {
        let mut window = Window::with("shop.jfr");
        window.harness.input_mut().hovered_files.push(Default::default());
        window.send([Event::PointerGone]);
        window.harness.input_mut().hovered_files.clear();
        window.drop_file(&testdata(REGRESSED));
        window.harness.step();
        window.send([Event::PointerMoved([x, 400.0].into())]);
        window.expect(title);
        assert_eq!(window.shows("Baseline timeline"), x > 680.0);
    }
}

#[test]
fn a_change_leads_to_its_frame_even_if_that_has_gone() {
    let mut window = compare(Window::new());
    window.key(Modifiers::NONE, Key::B);
    window.click_row("Methods | Pattern.compile");
    window.expect("Focus on Shop$Pricing.validateCoupon");
    window.click_at(window.on_graph(0.7, 2), PointerButton::Primary, 1);
    window.expect("compile(String)");
    window.expect("gone");
    window.expect("In the baseline only");
}

#[test]
fn graphs_side_by_side_zoom_and_search_together() {
    let mut window = compare(Window::new());
    window.key(Modifiers::NONE, Key::Num1);
    window.key(Modifiers::NONE, Key::V);
    let widths = |window: &Window| {
        ["Baseline flame graph", "Flame graph"].map(|name| window.rect(name).width())
    };
    assert!(widths(&window)[0] < widths(&window)[1]);
    window.key(Modifiers::COMMAND, Key::F);
    window.send([Event::Text("Pattern.compile".to_owned())]);
    window.expect("0% → ");
    window.key(Modifiers::NONE, Key::Enter);
    window.key(Modifiers::NONE, Key::Escape);
    window.key(Modifiers::NONE, Key::Space);
    window.expect("It has none of this.");
}

#[test]
fn ranges_are_linked_until_they_are_parted() {
    let mut window = compare(Window::new());
    window.key(Modifiers::NONE, Key::Num1);
    window.expect(&format!("Baseline: {} samples", expected("counts", "jdk.ExecutionSample")));
    window.send([Event::Paste("1-3s".to_owned())]);
    let linked = crate::command_line_total("shop.jfr", &["--from", "1s", "--to", "3s"]);
    window.expect(&format!("Baseline: {linked} samples"));

    window.click("Same range");
    let on = |window: &Window, part| window.rect("Baseline timeline").lerp_inside(vec2(part, 0.6));
    window.drag(on(&window, 0.02), on(&window, 0.1));
    window.expect("Current: 1.00 – 3.00 s");
    assert!(
        !window.shows(&format!("Baseline: {linked} samples")) && !window.shows("Baseline: 1.00")
    );
}

#[test]
fn every_area_is_compared_once_a_drag_comes_to_rest() {
    let mut window = compare(Window::new());
    window.begin_drag(window.on_timeline(0.02), window.on_timeline(0.98));
    window.settle();
    window.expect("2 things got worse");
    assert!(!window.shows("Looking at"));
}

#[test]
fn two_ranges_of_one_recording_are_compared() {
    let mut window = Window::with("shop.jfr");
    window.send([Event::Paste("2-4s".to_owned())]);
    window.click("Compare");
    window.click("Compare two ranges");
    window.expect("Baseline: start – 2");
    window.key(Modifiers::NONE, Key::Num1);
    window.expect(&format!(
        "Baseline: {} samples",
        crate::command_line_total("shop.jfr", &["--to", "2s"])
    ));
}

#[test]
fn every_table_has_the_baseline_and_follows_the_normalisation() {
    let mut window = compare(Window::new());
    for pane in ["Methods", "GC", "Locks", "Latencies"] {
        window.click(&format!("{pane} pane"));
        let is_judged = |row: &Vec<String>| row.iter().any(|cell| cell.starts_with("noise"));
        assert!(window.rows().iter().any(is_judged), "{pane}: {:?}", window.rows());
    }
    window.expect("The outline is the baseline.");
    window.click("Per second");
    window.click("Per Request");
    window.expect("Change per op");
    window.click("Per Request");
    for (field, text) in [("Baseline operations", "10"), ("Current operations", "soon")] {
        window.click(field);
        window.send([Event::Text(text.to_owned())]);
    }
    window.click("Apply");
    window.expect("'soon' is neither a count");
}
