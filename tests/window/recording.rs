//! Recording a JVM, following one, and what is passed on of it. These tests attach only to JVMs
//! that they start.

use std::path::Path;

use egui::{Event, Key, Modifiers, Role};

use crate::driver::Window;
use crate::ticker::Ticker;

/// Through the form, which is open.
fn record(window: &mut Window, ticker: &Ticker, seconds: &str) {
    window.click(&format!("{}  ·  Ticker", ticker.process.id()));
    window.click_on(Role::SpinButton, "For");
    window.enter(seconds);
    window.click("Start recording");
}

fn save_in(window: &mut Window, folder: &Path) {
    window.click_on(Role::TextInput, "Save in");
    window.send([Event::Text(folder.display().to_string())]);
}

#[test]
#[ignore = "needs JAVA_HOME"]
fn a_method_is_found_in_one_recording_and_timed_in_the_next() {
    let (ticker, mut window) = (Ticker::start(&[]), Window::new());
    window.key(Modifiers::COMMAND, Key::R);
    save_in(&mut window, ticker.folder.path());
    record(&mut window, &ticker, "2");
    window.wait_for("Ticker-");

    window.press(Key::Num2);
    window.key(Modifiers::COMMAND, Key::F);
    window.enter("Ticker.tick");
    window.click_row("Ticker.tick");
    window.key(Modifiers::SHIFT, Key::T);
    window.click("Time it in a running JVM");
    record(&mut window, &ticker, "3");
    window.find("method-timing");
    let rows = window.rows();
    assert!(rows[0][0].starts_with("Ticker.tick"), "{rows:?}");
    // It sleeps for 20 ms after each call.
    assert!((2..=200).contains(&rows[0][1].parse::<u32>().unwrap()), "{rows:?}");
}

#[test]
#[ignore = "needs JAVA_HOME"]
fn a_growing_repository_is_followed() {
    let options = ["-XX:StartFlightRecording", "-XX:FlightRecorderOptions=repository=live"];
    let (ticker, mut window) = (Ticker::start(&options), Window::new());
    std::thread::sleep(std::time::Duration::from_secs(3));
    window.open(&ticker.folder.path().join("live"));
    window.expect("still being written");
    let headline = |window: &Window| window.texts().into_iter().find(|it| it.ends_with(" events"));
    let first = headline(&window).unwrap();
    let has_grown = (0..300).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        window.settle();
        headline(&window).unwrap() != first
    });
    assert!(has_grown, "it stays at {first}");
}

#[test]
fn a_jvm_elsewhere_gets_lines_to_copy() {
    let mut window = Window::new();
    window.key(Modifiers::COMMAND, Key::R);
    window.click("A JVM elsewhere");
    window.click("Locks");
    window.expect("jcmd PID JFR.start settings=profile jdk.JavaMonitorEnter#enabled=true");
    window.click("JDK 11");
    window.expect("settings=debrief.jfc");
}

#[test]
#[ignore = "needs JAVA_HOME"]
fn a_jvm_without_shared_counters_is_recorded_by_its_process_id() {
    let (ticker, mut window) = (Ticker::start(&["-XX:+PerfDisableSharedMem"]), Window::new());
    window.key(Modifiers::COMMAND, Key::R);
    window.expect(&format!("{}  ·  Ticker", ticker.process.id()));
    save_in(&mut window, ticker.folder.path());
    window.click_on(Role::TextInput, "Process id");
    window.enter(&ticker.process.id().to_string());
    window.expect("Ticker, on JDK");
    window.click_on(Role::SpinButton, "For");
    window.enter("2");
    window.click("Start recording");
    window.wait_for("Ticker-");
}

#[test]
fn an_empty_pane_gives_an_old_jvm_its_settings_as_a_file() {
    let mut window = Window::with("shop-jdk11.jfr");
    window.find("object-statistics");
    window.expect("settings=profile,settings=debrief.jfc");
    window.expect(r#"<event name="jdk.ObjectCount">"#);
    window.find("method-timing");
    window.expect("JDK 11 has no jdk.MethodTiming events");
}

#[test]
fn an_export_has_only_harmless_values() {
    let (mut window, folder) = (Window::with("fields.jfr"), tempfile::tempdir().unwrap());
    for table in ["jvm-information", "jdk.JVMInformation"] {
        let file = folder.path().join(format!("{table}.csv"));
        window.find(table);
        window.expect("-Dshop.region=north");
        window.key(Modifiers::COMMAND, Key::S);
        window.enter(&file.display().to_string());
        let text = std::fs::read_to_string(file).unwrap();
        assert!(text.contains("-Ddb.password=… -Dshop.region=…"), "{text}");
    }
}
