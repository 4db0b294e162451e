//! Files that change while they are open, and folders.

use std::fs;

use egui::{Event, Key};

use crate::driver::{Window, testdata};
use crate::expected;

fn samples() -> String {
    format!("{} samples of threads running Java", expected("counts", "jdk.ExecutionSample"))
}

#[test]
fn an_overwritten_file_is_reloaded_with_its_selection_and_its_past_as_the_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.jfr");
    fs::copy(testdata("shop.jfr"), &path).unwrap();
    let mut window = Window::new();
    window.open(&path);
    fs::write(&path, fs::read(testdata("runs/shop-regressed.jfr")).unwrap()).unwrap();
    window.wait_for("app.jfr has been overwritten");
    window.expect(&samples());

    window.send([Event::Paste("0.5-60s".to_owned())]);
    window.click("Reload and compare");
    window.expect("app.jfr (earlier)");
    window.expect("validateCoupon");
    window.expect("0.50");
    assert!(!window.shows("has been overwritten"));
}

#[test]
fn a_deleted_file_keeps_its_numbers_and_a_failed_reload_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.jfr");
    fs::copy(testdata("shop.jfr"), &path).unwrap();
    let mut window = Window::new();
    window.open(&path);
    fs::remove_file(&path).unwrap();
    window.wait_for("app.jfr has been deleted");
    window.press(Key::F5);
    window.expect("Could not reload");
    window.click("Close");
    window.expect(&samples());
}

#[test]
fn a_folder_of_jmh_results_is_a_list_of_benchmarks() {
    let folder = tempfile::tempdir().unwrap();
    for (benchmark, recording) in [("a.Parse.fast", "shop.jfr"), ("a.Parse.slow", "pools.jfr")] {
        fs::create_dir(folder.path().join(benchmark)).unwrap();
        fs::copy(testdata(recording), folder.path().join(benchmark).join("profile.jfr")).unwrap();
    }
    let mut window = Window::new();
    window.open(folder.path());
    window.expect("a.Parse.slow");
    window.click("a.Parse.fast");
    window.press(Key::Num1);
    window.expect(&samples());
}

#[test]
fn a_reload_that_ends_after_a_swap_replaces_its_own_side() {
    let mut window = crate::comparing::compare(Window::new());
    window.harness.key_press(Key::F5);
    window.harness.key_press(Key::B);
    window.settle();
    window.expect("shop.jfr vs shop-regressed.jfr");
}

#[test]
fn a_swap_in_the_very_frame_in_which_a_reload_ends_is_kept() {
    let mut window = crate::comparing::compare(Window::new());
    window.harness.key_down(Key::F5);
    window.harness.run_steps(2);
    while window.harness.state().is_busy() {
        std::thread::yield_now();
    }
    window.press(Key::B);
    window.expect("shop.jfr vs shop-regressed.jfr");
}
