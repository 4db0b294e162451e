use egui::{Event, Key, Modifiers, PointerButton, vec2};

use crate::command_line_total;
use crate::driver::{Window, testdata};

/// The ends of the range on its chip, as the command line takes them.
fn range(window: &Window) -> Option<[String; 2]> {
    let chip = window
        .texts()
        .into_iter()
        .find_map(|text| Some(text.strip_prefix("Remove ")?.strip_suffix(" s")?.to_owned()))?;
    chip.split_once(" – ").map(|(from, to)| [from, to].map(|time| format!("{time}s")))
}

fn seconds(window: &Window) -> [f64; 2] {
    range(window).unwrap().map(|time| time.trim_end_matches('s').parse().unwrap())
}

#[track_caller]
fn expect_samples(window: &Window, options: &[&str]) {
    let samples = command_line_total("shop.jfr", options);
    assert!(samples > 1);
    window.expect(&format!("{samples} samples of threads"));
    window.expect(&format!("{samples} samples · 100%"));
}

#[test]
fn the_graph_follows_a_drag_and_the_history_keeps_only_its_end() {
    let mut window = Window::with("shop.jfr");
    window.begin_drag(window.on_timeline(0.2), window.on_timeline(0.4));
    let [from, to] = range(&window).unwrap();
    expect_samples(&window, &["--from", &from, "--to", &to]);

    window.send([Event::PointerMoved(window.on_timeline(0.6))]);
    window.release(window.on_timeline(0.6));
    let [_, later] = range(&window).unwrap();
    assert_ne!(later, to);
    expect_samples(&window, &["--from", &from, "--to", &later]);

    window.click("Back");
    expect_samples(&window, &[]);
    window.key(Modifiers::ALT, Key::ArrowRight);
    assert_eq!(range(&window), Some([from, later]));
}

#[test]
fn edges_and_the_whole_range_can_be_moved_and_escape_calls_a_drag_off() {
    let mut window = Window::with("shop.jfr");
    window.drag(window.on_timeline(0.2), window.on_timeline(0.4));
    let [from, to] = seconds(&window);
    window.drag(window.on_timeline(0.4), window.on_timeline(0.6));
    let stretched = seconds(&window);
    assert!(stretched[0] == from && stretched[1] > to);

    let on_axis = |window: &Window, part| window.rect("Timeline").lerp_inside(vec2(part, 0.05));
    window.drag(on_axis(&window, 0.4), on_axis(&window, 0.5));
    let moved = seconds(&window);
    assert!(moved[0] > from && (moved[1] - moved[0] - (stretched[1] - from)).abs() < 1e-9);

    window.begin_drag(window.on_timeline(0.8), window.on_timeline(0.9));
    window.key(Modifiers::NONE, Key::Escape);
    window.release(window.on_timeline(0.9));
    assert_eq!(seconds(&window), moved);
}

#[test]
fn the_timeline_zooms_to_microseconds() {
    let mut window = Window::with("shop.jfr");
    window.key(Modifiers::NONE, Key::G);
    window.enter("2s - 2.00001s");
    window.key(Modifiers::NONE, Key::Z);
    window.drag(window.on_timeline(0.3), window.on_timeline(0.5));
    let [from, to] = seconds(&window);
    assert!(from > 2.0 && (1e-6..3e-6).contains(&(to - from)), "{from} to {to}");

    window.key(Modifiers::SHIFT, Key::Z);
    window.drag(window.on_timeline(0.6), window.on_timeline(0.9));
    assert!(seconds(&window)[1] > 3.0);
}

#[test]
fn a_range_that_makes_no_sense_is_explained() {
    let mut window = Window::with("shop.jfr");
    window.click("All time");
    window.enter("4 - 2 s");
    window.expect("The range must end after it starts.");
    assert_eq!(range(&window), None);
}

#[test]
fn times_can_be_read_as_utc_and_pasted_back() {
    let mut window = Window::with("shop.jfr");
    window.send([Event::Paste("1.5 – 3.25 s".to_owned())]);
    window.key(Modifiers::NONE, Key::G);
    window.click("Copy as UTC");
    assert!(window.clipboard.ends_with('Z'));
    window.click("Clear");
    window.send([Event::Paste(window.clipboard.clone())]);
    assert_eq!(seconds(&window), [1.5, 3.25]);

    window.click("Elapsed");
    window.click("UTC");
    assert!(window.texts().iter().any(|text| text.starts_with("Remove") && text.ends_with(" UTC")));
}

#[test]
fn the_picker_groups_a_pool_and_finds_its_members() {
    let mut window = Window::with("shop.jfr");
    window.key(Modifiers::NONE, Key::T);
    window.click("http-worker-*  (8 threads)");
    window.expect("Remove http-worker-*  (8 threads)");
    expect_samples(&window, &["--thread", "http-worker-*"]);

    window.click("Members of http-worker-*");
    window.click("http-worker-3");
    window.expect("and 6 more");
    expect_samples(&window, &["--thread", "http-worker-[!3]"]);

    window.key(Modifiers::NONE, Key::Escape);
    window.key(Modifiers::NONE, Key::X);
    window.key(Modifiers::NONE, Key::T);
    window.enter("ker-5");
    expect_samples(&window, &["--thread", "http-worker-5"]);
}

#[test]
fn slow_requests_can_be_picked_by_field_and_looked_into() {
    let mut window = Window::with("shop.jfr");
    for (kind, text) in [("Field", "shop.Request.endpoint = /report"), ("During", "shop.Request")] {
        window.click("Filter");
        window.click(kind);
        window.enter(text);
    }
    window.click("CPU samples");
    window.click("I/O time");
    window.click_at(window.on_graph(0.5, 7), PointerButton::Primary, 1);
    window.expect("Shop$Database");
    window.key(Modifiers::NONE, Key::I);
    window.expect("Shop$Database.query 100%");
}

#[test]
fn a_mistake_in_a_filter_names_the_nearest_field() {
    let mut window = Window::with("shop.jfr");
    window.click("Filter");
    window.click("Field");
    window.enter("shop.Request.stauts=409");
    window.expect("The nearest is 'status'");
}

#[test]
fn an_empty_pane_tells_filtered_out_from_not_recorded() {
    let mut window = Window::with("shop.jfr");
    window.click("Filter");
    window.enter("NoSuchClass");
    window.expect("nothing matches 'With /NoSuchClass/'");
    window.click("Clear the selection");
    window.click("CPU samples");
    window.click("CPU time");
    window.click("Copy");
    let start = "-XX:StartFlightRecording=filename=next.jfr,settings=profile";
    assert_eq!(window.clipboard, format!("{start},jdk.CPUTimeSample#enabled=true"));
}

#[test]
fn the_jvms_of_a_joined_file_can_be_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("joined.jfr");
    let [first, second] =
        ["shop.jfr", "shop-truncated.jfr"].map(|name| std::fs::read(testdata(name)).unwrap());
    std::fs::write(&path, [first, second].concat()).unwrap();
    let mut window = Window::new();
    window.open(&path);
    let [a, b] = ["shop.jfr", "shop-truncated.jfr"].map(|name| command_line_total(name, &[]));
    window.expect(&format!("{} samples of threads", a + b));
    window.click("JVMs");
    window.click("JVM ");
    assert!([a, b].iter().any(|samples| window.shows(&format!("{samples} samples of threads"))));
}
