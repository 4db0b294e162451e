use egui::{Key, Modifiers};

use crate::driver::{Window, testdata};
use crate::expected;

#[test]
fn the_empty_window_says_how_to_open_and_make_a_recording() {
    let mut window = Window::new();
    window.expect("Drop a .jfr file");
    window.click("Copy");
    assert!(window.clipboard.contains("-XX:StartFlightRecording"));
}

#[test]
fn a_typed_path_opens_and_is_remembered() {
    let mut window = Window::new();
    window.key(Modifiers::COMMAND, Key::L);
    window.enter(&format!(" \"{}\" ", testdata("shop.jfr").display()));
    window.press(Key::Num1);
    let samples =
        format!("{} samples of threads running Java", expected("counts", "jdk.ExecutionSample"));
    window.expect(&samples);

    window.key(Modifiers::COMMAND, Key::W);
    window.expect("Recent");
    window.click("shop.jfr");
    window.press(Key::Num1);
    window.expect(&samples);
}

#[test]
fn each_recording_keeps_its_own_selection() {
    let mut window = Window::with("shop.jfr");
    window.send([egui::Event::Paste("1-2s".to_owned())]);
    window.open(&testdata("shop-timing.jfr"));
    window.expect("of CPU time in Java and native code");
    assert!(!window.shows("1.00 – 2.00 s"));

    window.open(&testdata("shop.jfr"));
    window.expect("1.00 – 2.00 s");
    assert_eq!(window.texts().iter().filter(|text| text.starts_with("Remove shop")).count(), 2);
}

#[test]
fn a_bad_file_is_named_and_loses_nothing_that_is_open() {
    let mut window = Window::with("shop.jfr");
    window.open(&testdata("README.md"));
    window.expect("README.md: it is not a flight recording");
    window.click("Close");
    assert!(!window.shows("README.md"));
    window.expect("samples of threads running Java");
}

#[test]
fn a_file_that_is_cut_short_is_never_shown_as_whole() {
    let (folder, bytes) =
        (tempfile::tempdir().unwrap(), std::fs::read(testdata("shop.jfr")).unwrap());
    let other = std::fs::read(testdata("shop-timing.jfr")).unwrap();
    let path = folder.path().join("cut.jfr");
    std::fs::write(&path, [&bytes, &other[..5000]].concat()).unwrap();
    let mut window = Window::new();
    window.open(&path);
    window.expect("cut.jfr is incomplete: the chunk at byte");
}

#[test]
fn an_overwritten_file_keeps_its_numbers_and_can_be_opened_beside_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.jfr");
    std::fs::copy(testdata("shop.jfr"), &path).unwrap();
    let mut window = Window::new();
    window.open(&path);
    std::fs::write(&path, std::fs::read(testdata("shop-timing.jfr")).unwrap()).unwrap();
    window.wait_for("has been overwritten");
    window.click("CPU samples");
    window.click("Native samples");
    window.expect(&format!(
        "{} samples of threads in native",
        expected("counts", "jdk.NativeMethodSample")
    ));

    window.open(&path);
    window.expect("app.jfr (2)");
    window.expect("of CPU time");
}

#[cfg(unix)]
#[test]
fn loading_leaves_the_window_alive_and_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slow.jfr");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut window = Window::new();
    window.drop_file(&path);
    window.harness.run_steps(3);
    window.expect("Reading the recording");
    window.node("Cancel").click();
    window.harness.run_steps(3);
    // Only now does the file end, which lets the abandoned job end too.
    std::fs::write(&path, "").unwrap();
    window.settle();
    assert!(window.shows("Drop a .jfr file") && !window.shows("slow.jfr"));
}
