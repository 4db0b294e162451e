//! Saving what is on show, and coming back to it.

use std::fs;
use std::path::Path;

use egui::{Event, Key, Modifiers};

use crate::driver::{Window, testdata};

fn opened(file: &Path) -> Window {
    let mut window = Window::new();
    window.open(file);
    window
}

/// A copy of the stored investigation with its recordings.
fn stored() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("runs")).unwrap();
    for name in ["version-1.debrief", "shop.jfr", "runs/shop-regressed.jfr"] {
        fs::copy(testdata(name), folder.path().join(name)).unwrap();
    }
    folder
}

#[test]
fn a_saved_investigation_shows_the_same_after_its_folder_has_moved() {
    let root = tempfile::tempdir().unwrap();
    let [before, after] = ["before", "after"].map(|name| root.path().join(name));
    fs::create_dir(&before).unwrap();
    fs::copy(testdata("shop.jfr"), before.join("app.jfr")).unwrap();
    let mut window = opened(&before.join("app.jfr"));
    window.find("contention-by-site");
    window.press(Key::K);
    window.enter("The lock");
    window.send([Event::Paste("1-2s".to_owned())]);
    window.press(Key::Num9);
    window.click("Group by");
    window.choose("Endpoint");
    window.click("Plot");
    window.choose("Duration");
    let rows = window.rows();
    window.key(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    window.enter(&before.join("slow.debrief").display().to_string());

    fs::rename(&before, &after).unwrap();
    let mut window = opened(&after.join("slow.debrief"));
    assert_eq!(window.rows(), rows);
    window.expect("Chart: duration");
    window.click("Bookmarks (1)");
    window.click("The lock");
    assert_eq!(window.rows()[0][0], "Shop$Inventory.reserve");
}

#[test]
fn version_1_opens_whole() {
    let mut window = opened(&testdata("version-1.debrief"));
    for part in ["shop-regressed.jfr", "shop.jfr", "http-worker-*", "0.50", "Focus on Shop.handle"]
    {
        window.expect(part);
    }
    assert!(!window.shows("has changed"));
    window.click("Bookmarks (1)");
    window.click("Reports");
    assert!(window.rows().iter().any(|row| row[0] == "/report"), "{:?}", window.rows());
}

#[test]
fn a_moved_recording_is_asked_for_and_a_changed_one_is_noticed() {
    let folder = stored();
    fs::remove_file(folder.path().join("shop.jfr")).unwrap();
    let mut window = opened(&folder.path().join("version-1.debrief"));
    window.expect("A recording has moved");
    window.enter(&testdata("runs/shop-again.jfr").display().to_string());
    window.expect("shop-again.jfr has changed since the investigation was saved");
}

#[test]
fn a_damaged_or_later_investigation_is_refused_with_its_cause() {
    let folder = stored();
    let file = folder.path().join("version-1.debrief");
    let whole = fs::read_to_string(&file).unwrap();
    for (text, cause) in [
        (whole[..whole.len() / 2].to_owned(), "not a whole investigation"),
        (whole.replace("\"debrief\": 1", "\"debrief\": 2"), "needs a later Debrief"),
    ] {
        fs::write(&file, text).unwrap();
        opened(&file).expect(cause);
    }
}

#[test]
fn the_command_line_takes_one_in_place_of_a_recording() {
    let saved = crate::command_line_total("version-1.debrief", &[]);
    let options = ["--thread", "http-worker-*", "--from", "0.5s"];
    assert_eq!(saved, crate::command_line_total("runs/shop-regressed.jfr", &options));
}
