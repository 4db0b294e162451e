//! The exports, read back by the programs that they are for.

use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::prelude::*;
use debrief::model::units;
use itertools::Itertools;
use serde_json::json;

use crate::browser::Browser;
use crate::exports::{
    AWKWARD, AWKWARD_OPTIONS, COMPARISON, collapsed, markup_recording, weight_with,
};
use crate::support::{Run, Sums, assert_has, debrief, folder_from_environment, sums};

fn export(folder: &Path, format: &str, options: &str) -> PathBuf {
    let path = folder.join(format!("export.{format}"));
    debrief(&format!("export {format} {options} -o")).arg(&path).text();
    path
}

fn awkward_options(folder: &Path) -> String {
    format!("{} {AWKWARD_OPTIONS}", markup_recording(folder).display())
}

fn share_with(stacks: &Sums, frame: &str) -> String {
    units::percent(units::share(weight_with(stacks, frame), weight_with(stacks, "")))
}

/// A point in a row of the graph, given as a part of its width.
fn point(page: &mut Browser, part: f64, row: usize) -> [f64; 2] {
    let area = page.evaluate("document.querySelector('canvas').getBoundingClientRect().toJSON()");
    let [x, y, width] = ["x", "y", "width"].map(|key| area[key].as_f64().unwrap());
    [x + part * width, y + row as f64 * 20.0 + 10.0]
}

fn tooltip_at(page: &mut Browser, part: f64, row: usize) -> String {
    let at = point(page, part, row);
    page.hover(at);
    page.text("#tooltip")
}

fn search(page: &mut Browser, text: &str) -> String {
    page.press("Escape");
    page.press("/");
    page.enter(text);
    page.text("#matched")
}

fn pixels(page: &mut Browser) -> serde_json::Value {
    page.evaluate("document.querySelector('canvas').toDataURL()")
}

#[test]
#[ignore = "needs chromium-headless-shell"]
fn the_page_zooms_and_searches_in_chromium() {
    let (folder, options) = (tempfile::tempdir().unwrap(), "shop.jfr --threads --thread http-*");
    let stacks = collapsed(options).remove(0);
    let page = &mut Browser::open(&export(folder.path(), "html", options));
    let whole = pixels(page);
    let [first, last] = [0.01, 0.99].map(|part| tooltip_at(page, part, 1));
    let thread = last.lines().next().unwrap();
    assert_has(&last, &format!("{} samples", weight_with(&stacks, thread)));
    assert!(!first.contains(thread), "{first}");

    let at = point(page, 0.99, 1);
    page.click(at);
    assert!(pixels(page) != whole);
    assert_eq!(tooltip_at(page, 0.01, 1), last);
    page.press("Escape");
    assert!(pixels(page) == whole);
    for key in ["ArrowDown", "ArrowDown", "ArrowUp", "Enter"] {
        page.press(key);
    }
    assert_eq!(tooltip_at(page, 0.01, 1), tooltip_at(page, 0.99, 1));
    page.press("Escape");

    // The last is recursive, and must count once in each stack.
    for (text, frame) in
        [("Shop$Pricing", "Shop$Pricing"), (r"\.quo.e$", ".quote"), ("receipt", "Receipt")]
    {
        assert_eq!(search(page, text), format!("{} matched", share_with(&stacks, frame)));
        assert!(pixels(page) != whole);
        page.press("Enter");
        assert_has(&page.text("#status"), frame);
    }
    assert_eq!(search(page, "absent("), "No match");
    page.press("Escape");
    page.press("Escape");
    assert!(pixels(page) == whole);
    page.press("t");
    assert!(pixels(page) != whole);
    assert_has(&page.text("#notes"), "Shares are good to");
    assert_eq!((page.errors(), page.requests()), (Vec::new(), 1));
}

#[test]
#[ignore = "needs chromium-headless-shell"]
fn a_differential_page_gives_the_verdict_and_both_shares() {
    let folder = tempfile::tempdir().unwrap();
    let page = &mut Browser::open(&export(folder.path(), "html", COMPARISON));
    assert_has(&tooltip_at(page, 0.5, 0), "Change\nnoise");
    let frame = "Shop$Database.query";
    let shares = collapsed(COMPARISON).iter().map(|side| share_with(side, frame)).collect_vec();
    assert_eq!(
        search(page, frame),
        format!("{} matched, {} in the baseline", shares[1], shares[0])
    );
    assert!(page.errors().is_empty(), "{:?}", page.errors());
}

#[test]
#[ignore = "needs chromium-headless-shell"]
fn a_search_counts_the_frames_that_are_too_thin_to_show() {
    let (folder, options) =
        (tempfile::tempdir().unwrap(), "shop.jfr --source alloc --threads --boxes 1");
    let stacks = collapsed(options).remove(0);
    let page = &mut Browser::open(&export(folder.path(), "html", options));
    assert_has(&page.text("#notes"), "under 1/500 of the width are left out");
    let one = "java.util.Formatter.parse";
    let exact = share_with(
        &sums(stacks.iter().map(|(it, &weight)| (format!("{it};"), weight))),
        &format!("{one};"),
    );
    assert_eq!(search(page, &format!("{one}$")), format!("{exact} matched"));

    let number = |text: &str| text.split('%').next().unwrap().parse::<f64>().unwrap();
    let range = search(page, "StringBuilder");
    let (least, most) = range.split_once(" to ").unwrap();
    let exact = number(&share_with(&stacks, "StringBuilder"));
    assert!((number(least)..=number(most)).contains(&exact), "{exact} is not within {range}");
}

#[test]
#[ignore = "needs chromium-headless-shell"]
fn names_stay_text_in_chromium() {
    let folder = tempfile::tempdir().unwrap();
    let options = awkward_options(folder.path());
    let page = &mut Browser::open(&export(folder.path(), "html", &options));
    let tooltips = (0..26).map(|step| tooltip_at(page, (f64::from(step) + 0.5) / 26.0, 1));
    let names = tooltips.map(|tooltip| tooltip.lines().next().unwrap().to_owned());
    assert_eq!(names.sorted().dedup().collect_vec(), AWKWARD.into_iter().sorted().collect_vec());
    assert_eq!(page.text("h1"), "</title><i>&amp;");
    assert!(page.errors().is_empty(), "{:?}", page.errors());

    let picture = &mut Browser::open(&export(folder.path(), "svg", &options));
    assert_eq!(picture.evaluate("document.title"), "</title><i>&amp;");
    assert_eq!(picture.evaluate("document.querySelectorAll('parsererror, b, i').length"), 0);
}

fn go_pprof(profile: &Path, options: &str) -> String {
    let mut command = Command::new("go");
    let (report, errors) =
        command.args(["tool", "pprof"]).args(options.split(' ')).arg(profile).both();
    assert_eq!(errors, "");
    report
}

/// What `-traces` lists, with the suffix of each value.
fn traces(report: &str, suffix: &str) -> Sums {
    let trace = |text: &str| {
        let mut lines = text.lines().skip(1).map(str::trim).filter(|it| !it.starts_with("pprof::"));
        let (value, innermost) = lines.next()?.split_once("   ").unwrap();
        let stack = lines.collect_vec().into_iter().rev().chain([innermost]).join(";");
        Some((stack, value.strip_suffix(suffix).unwrap().parse().unwrap()))
    };
    sums(report.split("-----------+").skip(1).filter_map(trace))
}

#[test]
#[ignore = "needs Go"]
fn go_tool_pprof_reads_the_stacks_and_their_unit() {
    let folder = tempfile::tempdir().unwrap();
    for (options, unit, suffix) in [
        ("shop.jfr", "minimum", ""),
        ("shop.jfr --source alloc --classes", "bytes", "B"),
        ("shop.jfr --source lock --threads", "nanoseconds", "ns"),
        (&awkward_options(folder.path()), "minimum", ""),
    ] {
        let report =
            go_pprof(&export(folder.path(), "pprof", options), &format!("-traces -unit={unit}"));
        let stacks = traces(&report.replace("a;b", "a:b"), suffix);
        assert_eq!(stacks, collapsed(options)[0], "{options}");
    }
}

#[test]
#[ignore = "needs Go"]
fn go_tool_pprof_takes_a_baseline_as_its_diff_base() {
    let (folder, options) = (tempfile::tempdir().unwrap(), "shop.jfr --baseline shop-jdk21.jfr");
    let (profile, sides) = (export(folder.path(), "pprof", options), collapsed(options));
    let negated = sides[0].iter().map(|(stack, weight)| (stack, -weight));
    let difference = sums(sums(negated.chain(sides[1].iter().map(|(stack, &it)| (stack, it)))));
    assert_eq!(sums(traces(&go_pprof(&profile, "-traces"), "")), difference);
    // Shares are then of the baseline's total.
    assert_has(&go_pprof(&profile, "-top"), &format!("of {} total", weight_with(&sides[0], "")));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn pprof_is_not_written_to_a_terminal() {
    let command = debrief("");
    let line = format!("'{}' export pprof shop.jfr", command.get_program().display());
    let mut terminal = Command::new("script");
    terminal.args(["-qec", &line, "/dev/null"]).current_dir(command.get_current_dir().unwrap());
    let shown = terminal.assert().code(2).get_output().stdout.clone();
    assert_has(&String::from_utf8(shown).unwrap(), "Add -o profile.pb.gz");
}

fn speedscope_file(name: &str) -> PathBuf {
    folder_from_environment("SPEEDSCOPE", "the speedscope npm package")
        .join("dist/release")
        .join(name)
}

#[test]
#[ignore = "needs speedscope and jsonschema"]
fn speedscope_files_follow_the_published_schema() {
    let folder = tempfile::tempdir().unwrap();
    let validate = |file: &Path| {
        let mut command = Command::new("jsonschema");
        command.arg("-i").arg(file).arg(speedscope_file("file-format-schema.json")).assert()
    };
    let awkward = awkward_options(folder.path());
    for options in ["shop.jfr --source wall", "shop-jdk21.jfr --source alloc", &awkward, COMPARISON]
    {
        validate(&export(folder.path(), "speedscope", options)).success();
    }
    let file = export(folder.path(), "speedscope", COMPARISON);
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("nanoseconds", "ns"))
        .unwrap();
    validate(&file).failure();
}

#[test]
#[ignore = "needs speedscope and chromium-headless-shell"]
fn speedscope_opens_both_sides_of_a_comparison() {
    let folder = tempfile::tempdir().unwrap();
    let file = export(folder.path(), "speedscope", COMPARISON);
    let page = &mut Browser::open(&speedscope_file("index.html"));
    page.wait_for("document.querySelector('input[type=file]') != null");
    let find = json!({ "expression": "document.querySelector('input[type=file]')" });
    let input = page.call("Runtime.evaluate", find)["result"]["objectId"].take();
    page.call("DOM.setFileInputFiles", json!({ "objectId": input, "files": [file] }));
    page.wait_for("document.title.startsWith('shop.jfr against shop-chunks.jfr')");
    page.wait_for("/Now: I.O time\\s*\\(2.2\\)/.test(document.body.innerText)");
}
