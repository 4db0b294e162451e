//! From the overview to each planted cause.

use std::path::Path;

use egui::{Key, Modifiers};

use crate::driver::{Window, testdata};

fn overview(path: &Path) -> Window {
    let mut window = Window::sized([1360.0, 1400.0], egui::Theme::Dark);
    window.drop_file(path);
    window.settle();
    window
}

#[test]
fn one_click_leads_to_each_cause() {
    let mut window = overview(&testdata("shop.jfr"));
    window.expect("Threads queue for a lock in Shop$Inventory.reserve");
    for (link, proofs) in [
        ("Shop$Pricing.quote(int)", &["Hot methods", "Callers"][..]),
        ("Shop$Inventory", &["Threads on this lock", "Sleeping in Shop$Inventory.recount"]),
        ("Shop$Database.query (socket read)", &["Durations", "Shop$Database.query:"]),
        ("byte[] in Shop.handle", &["Leaks by site", "Shop.SESSIONS"]),
    ] {
        window.click(link);
        proofs.iter().for_each(|evidence| window.expect(evidence));
        window.key(Modifiers::ALT, Key::ArrowLeft);
    }
}

#[test]
fn a_deadlock_is_a_warning_that_leads_to_its_cycle() {
    let mut window = overview(&testdata("shop-deadlock.jfr"));
    let warning = window.texts().into_iter().find(|it| it.starts_with("Warning: ")).unwrap();
    window.click(&warning);
    window.expect("Cycle: transfer-0");
}

#[test]
fn the_report_is_the_command_lines_and_has_no_secrets() {
    let mut window = overview(&testdata("troubles.jfr"));
    window.click("Copy report");
    assert!(window.clipboard.contains("troubles.jfr") && window.clipboard.contains("eadlock"));
    assert!(
        !window.clipboard.contains("testdata") && !window.clipboard.contains("not-a-real-secret")
    );
}
