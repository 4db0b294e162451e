//! The Events pane.

use debrief::model::units;
use debrief::model::units::parse_duration;
use egui::{Key, Modifiers, Role};

use crate::driver::Window;

fn requests() -> Window {
    let mut window = Window::with("shop.jfr");
    window.press(Key::Num9);
    window.expect("20,000 events.");
    window
}

#[test]
fn p99_by_endpoint_takes_two_clicks() {
    let mut window = requests();
    window.click("Group by");
    window.choose("Endpoint");
    window.expect("p99");
    assert!(window.rows().iter().any(|row| row[..2] == ["/report", "40"]), "{:?}", window.rows());
    window.click("Plot");
    window.choose("Duration");
    window.expect("Chart: duration");
}

#[test]
fn events_are_sorted_searched_and_reached_at_the_far_end() {
    let mut window = requests();
    let first = window.rows()[0].clone();
    window.press(Key::End);
    assert!(!window.rows().contains(&first) && window.rows().len() > 10);
    window.expect("As recorded");

    window.click_on(Role::ColumnHeader, "Duration");
    let times =
        window.rows().into_iter().map(|row| parse_duration(&row[1]).unwrap()).collect::<Vec<_>>();
    assert!(times.is_sorted_by(|a, b| a >= b) && times[10] > 120_000_000, "{times:?}");
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("/report");
    window.expect("40 events.");
}

#[test]
fn a_value_of_an_event_becomes_a_filter_and_a_slow_event_is_explained() {
    let mut window = requests();
    window.click("Duration");
    window.click_row("");
    window.click("/report");
    window.expect("40 events.");

    window.click_row("");
    window.click("Explain");
    assert!(
        window.rows().iter().any(|row| row[..2] == ["socket", "120 ms"]),
        "{:?}",
        window.rows()
    );
}

#[test]
fn another_type_is_chosen_in_the_tree() {
    let mut window = requests();
    window.click("Java Application");
    window.click("Java Monitor Blocked");
    let count = crate::expected("counts", "jdk.JavaMonitorEnter") as i64;
    window.expect(&format!("{} events.", units::count(count)));
}

#[test]
fn an_export_has_every_event_in_the_order_shown() {
    let (mut window, folder) = (requests(), tempfile::tempdir().unwrap());
    let file = folder.path().join("requests.csv");
    window.click_on(Role::ColumnHeader, "Status");
    window.key(Modifiers::COMMAND, Key::S);
    window.enter(&file.display().to_string());
    let text = std::fs::read_to_string(file).unwrap();
    assert_eq!(text.lines().count(), 1 + 20_000);
    assert_eq!(text.lines().skip(1).take_while(|line| line.contains(",409,")).count(), 400);
}
