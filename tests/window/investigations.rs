//! Saving what is on show, and coming back to it.

use std::fs;
use std::path::Path;

use egui::{Event, Key, Modifiers};
use itertools::Itertools;

use crate::driver::{Window, testdata};

fn opened(file: &Path) -> Window {
    let mut window = Window::new();
    window.open(file);
    window
}

fn save(window: &mut Window, file: &Path) {
    window.key(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    window.enter(&file.display().to_string());
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().flatten();
    entries.map(|entry| entry.file_name().into_string().unwrap()).sorted().collect()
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
    save(&mut window, &before.join("slow.debrief"));
    assert_eq!(names_in(&before), ["app.jfr", "slow.debrief"]);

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
    window.squeeze();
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

#[test]
fn saving_again_under_a_bare_name_asks_and_then_replaces_the_investigation() {
    let (folder, mut window) = (tempfile::tempdir().unwrap(), Window::with("shop.jfr"));
    let [bare, file] = ["i", "i.debrief"].map(|name| folder.path().join(name));
    save(&mut window, &bare);
    let first = fs::read(&file).unwrap();
    window.press(Key::K);
    window.enter("Later");
    save(&mut window, &bare);
    window.expect("i.debrief exists already");
    window.squeeze();
    window.choose("Cancel");
    assert_eq!(fs::read(&file).unwrap(), first);
    save(&mut window, &bare);
    window.choose("Replace");
    assert_eq!(names_in(folder.path()), ["i.debrief"]);
    opened(&file).expect("Bookmarks (1)");
}

/// Compares `app.jfr` in the folder with what it held before.
fn reloaded(folder: &Path) -> Window {
    let path = folder.join("app.jfr");
    fs::copy(testdata("shop.jfr"), &path).unwrap();
    let mut window = opened(&path);
    fs::copy(testdata("runs/shop-regressed.jfr"), &path).unwrap();
    window.wait_for("has been overwritten");
    window.click("Reload and compare");
    window
}

#[test]
fn an_overwritten_baseline_is_kept_once() {
    let folder = tempfile::tempdir().unwrap();
    let (mut window, file) = (reloaded(folder.path()), folder.path().join("i.debrief"));
    save(&mut window, &file);
    save(&mut window, &file);
    window.choose("Replace");
    let copies = folder.path().join("i.recordings");
    assert_eq!(names_in(&copies), ["app-1.jfr"]);
    assert!(fs::read(copies.join("app-1.jfr")).unwrap() == fs::read(testdata("shop.jfr")).unwrap());
    let again = opened(&file);
    again.expect("app.jfr vs app-1.jfr");
    again.expect("2 things got worse");
    assert!(!again.shows("has changed"));

    fs::remove_file(folder.path().join("app.jfr")).unwrap();
    save(&mut window, &file);
    window.choose("Replace");
    opened(&file).expect("app-2.jfr vs app-1.jfr");
}

#[test]
fn a_recording_that_cannot_be_kept_is_named_at_saving() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = reloaded(folder.path());
    fs::write(folder.path().join("i.recordings"), "in the way").unwrap();
    save(&mut window, &folder.path().join("i"));
    window.expect("app.jfr will not open as it is now");
    opened(&folder.path().join("i.debrief")).expect("app.jfr has changed");
}

#[test]
#[cfg(unix)]
fn a_piped_recording_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut window = std::thread::scope(|scope| {
        scope.spawn(|| fs::write(&pipe, fs::read(testdata("shop.jfr")).unwrap()).unwrap());
        opened(&pipe)
    });
    window.press(Key::Num2);
    save(&mut window, &folder.path().join("i"));
    assert_eq!(names_in(&folder.path().join("i.recordings")), ["pipe-1.jfr"]);
    assert_eq!(opened(&folder.path().join("i.debrief")).rows(), window.rows());
}
