//! Comparisons of recordings whose differences were planted.

use assert_cmd::prelude::*;
use debrief::catalog::TABLES;
use serde_json::Value;

use crate::support::*;

const REGRESSED: &str = "runs/shop-regressed.jfr --baseline shop.jfr";

/// Its exit status and its report.
fn check(line: &str) -> (i32, Value) {
    let output = debrief(&format!("check {line} --format json")).output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn indexer(current: &str, baseline: &str) -> String {
    format!("runs/indexer-{current}.jfr --baseline runs/indexer-{baseline}.jfr")
}

fn names(report: &Value) -> Vec<String> {
    let name = |row: &Value| {
        ["area", "subject", "place", "verdict"].map(|key| row[key].as_str().unwrap()).join("|")
    };
    rows(report).iter().map(name).collect()
}

/// Those that need no further option.
fn views() -> impl Iterator<Item = &'static str> {
    TABLES.iter().map(|view| view.name).filter(|&name| name != "slowest-events")
}

#[test]
fn the_check_names_the_frame_that_is_responsible() {
    let (status, report) = check(REGRESSED);
    let found = names(&report);
    assert_eq!((status, &report["passed"]), (1, &false.into()));
    for area in ["Methods", "Allocation"] {
        let own: Vec<_> = found.iter().filter(|name| name.starts_with(area)).collect();
        assert_eq!(own.len(), 1, "{found:?}");
        assert_has(own[0], "|Pattern.compile|under Shop$Pricing.validateCoupon|");
    }
    assert_has(&notes(&report), "run-to-run variation is unknown");
    assert_has(&notes(&report), "The hot spot");
    let markdown =
        debrief(&format!("check {REGRESSED}")).assert().code(1).get_output().stdout.clone();
    assert_has(
        &String::from_utf8(markdown).unwrap(),
        "| `Pattern.compile under Shop$Pricing.validateCoupon` |",
    );
}

#[test]
fn identical_runs_pass_and_so_do_a_fix_and_a_change_under_the_threshold() {
    for line in [
        "runs/shop-again.jfr --baseline shop.jfr",
        "shop.jfr --baseline runs/shop-regressed.jfr",
        &format!("{REGRESSED} --threshold 1000"),
        &indexer("paced-again", "paced"),
    ] {
        assert_eq!(check(line).0, 0, "{line}");
    }
}

#[test]
fn a_tenth_more_cpu_time_in_one_method_is_caught() {
    let (status, report) = check(&indexer("paced-regressed", "paced"));
    assert_eq!(
        (status, names(&report)),
        (1, vec!["Methods|Indexer.checksum|under Indexer.index|up".to_owned()])
    );
}

#[test]
fn a_slowdown_of_everything_is_caught_and_named_once() {
    let (status, report) = check(&indexer("paced-slowed", "paced"));
    assert_eq!((status, rows(&report).len()), (1, 1), "{report}");
    let [low, high] =
        ["change_low", "change_high"].map(|key| report["rows"][0][key].as_f64().unwrap());
    assert!(low < 1.0 && 1.0 < high, "{report}");
}

#[test]
fn sampling_periods_are_allowed_for() {
    let line = indexer("paced-coarse", "paced");
    let mix = row(&view(&format!("hot-methods {line}")), "method", "Indexer.mix").clone();
    assert!(mix["baseline"]["self"].as_i64() > mix["self"].as_i64().map(|it| it * 3));
    assert_eq!(mix["verdict"], "noise");
    assert_eq!(check(&line).1["differences"][0]["name"], "jdk.ExecutionSample#period");
}

#[test]
fn a_fix_in_a_benchmark_leads_with_the_allocation_and_only_shifts_the_samples() {
    let line = indexer("timed", "timed-boxed");
    let (status, report) = check(&line);
    assert_eq!(status, 0);
    assert!(
        names(&report)[0].starts_with("Allocation|") && names(&report)[0].contains("countWords"),
        "{report}"
    );
    assert_has(&notes(&report), "shifted");
    let mix = |options| {
        row(&view(&format!("hot-methods {line} {options}")), "method", "Indexer.mix").clone()
    };
    assert_eq!((&mix("")["verdict"], &mix("")["shifted"]), (&"up".into(), &true.into()));
    // Twice the samples for twice the work cost the same, and for half the work they cost more.
    assert_eq!(mix("--operations 2000 --baseline-operations 1000")["verdict"], "noise");
    let dearer = mix("--operations 2ms/op --baseline-operations 1000/s");
    assert_eq!((&dearer["verdict"], &dearer["shifted"]), (&"up".into(), &false.into()));
}

#[test]
#[ignore = "needs DEBRIEF_CORPUS"]
fn the_corpus_fix_leads_with_the_boxing_that_is_gone() {
    let folder = folder_from_environment("DEBRIEF_CORPUS", "a folder of recordings");
    let [fixed, before] = ["fixed", "before"].map(|it| folder.join(format!("allocation-{it}.jfr")));
    let report = debrief("check --format json").arg(fixed).arg("--baseline").arg(before).json();
    assert_eq!(names(&report)[0], "Allocation|Integer.valueOf|under Allocator.go|gone");
}

#[test]
fn a_batch_that_takes_twice_as_long_fails() {
    let (status, report) = check(&indexer("batch-slowed", "batch"));
    assert_eq!(
        (status, names(&report)),
        (1, vec!["Timed calls|The run|until its exit|up".to_owned()])
    );
}

#[test]
fn a_method_is_not_improved_because_its_share_fell() {
    let quote = |per| {
        row(&view(&format!("hot-methods {REGRESSED} --per {per}")), "method", "Shop$Pricing.quote")
            .clone()
    };
    let raw = |row: &Value| (row["self"].clone(), row["baseline"]["self"].clone());
    for per in ["second", "total", "shop.Request"] {
        assert_eq!(quote(per)["verdict"], "noise");
        assert_eq!(raw(&quote(per)), raw(&quote("share")));
    }
    let change = |per| quote(per)["change"].as_f64().unwrap();
    assert!((change("total") - change("shop.Request")).abs() < 1e-9);
    assert!(change("share") < -0.25);
    assert!(quote("share")["verdict"] == "noise" || quote("share")["shifted"] == true);
}

#[test]
fn every_view_of_a_recording_equals_itself() {
    for name in views() {
        for row in rows(&view(&format!("{name} shop-timing.jfr --baseline shop-timing.jfr"))) {
            assert_eq!(row["verdict"], "noise", "{name}: {row}");
            let baseline = row["baseline"].as_object().unwrap();
            assert!(baseline.iter().all(|(key, value)| row[key] == *value), "{name}: {row}");
        }
    }
}

#[test]
fn swapping_the_sides_mirrors_every_verdict() {
    let verdicts = |name: &str, line: &str| {
        let view = view(&format!("{name} {line}"));
        sums(rows(&view).iter().filter_map(|row| Some((row["verdict"].as_str()?.to_owned(), 1))))
    };
    let mut changed = 0;
    for name in views() {
        let (forth, back) = (
            verdicts(name, REGRESSED),
            verdicts(name, "shop.jfr --baseline runs/shop-regressed.jfr"),
        );
        for (one, other) in [("up", "down"), ("down", "up"), ("new", "gone"), ("gone", "new")] {
            assert_eq!(forth.get(one), back.get(other), "{name}: {one}");
            changed += forth.get(one).unwrap_or(&0);
        }
    }
    assert!(changed > 3);
}

#[test]
fn each_side_keeps_its_own_figures() {
    let both = view(&format!("contention-by-class {REGRESSED}"));
    let baseline = sums(rows(&both).iter().map(|row| {
        (row["class"].as_str().unwrap(), row["baseline"]["total_ns"].as_i64().unwrap())
    }));
    assert_eq!(baseline, column(&view("contention-by-class shop.jfr"), "class", "total_ns"));
    assert_eq!(
        column(&both, "class", "total_ns"),
        column(&view("contention-by-class runs/shop-regressed.jfr"), "class", "total_ns")
    );

    let text = debrief(&format!("export collapsed {REGRESSED}")).text();
    let weights = |from_end| {
        text.lines()
            .map(|line| line.rsplit(' ').nth(from_end).unwrap().parse::<i64>().unwrap())
            .sum::<i64>()
    };
    let alone = |file| total(&view(&format!("hot-methods {file}")), "self");
    assert_eq!([weights(1), weights(0)], ["shop.jfr", "runs/shop-regressed.jfr"].map(alone));
}

#[test]
fn several_runs_give_means() {
    let count = |line: &str| {
        row(&view(&format!("events-by-count {line}")), "type", "jdk.ExecutionSample").clone()
    };
    let alone =
        ["shop.jfr", "runs/shop-again.jfr"].map(|file| count(file)["count"].as_f64().unwrap());
    let line = format!("{REGRESSED} --baseline runs/shop-again.jfr");
    assert_eq!(
        count(&line)["baseline"]["count"].as_f64(),
        Some(((alone[0] + alone[1]) / 2.0).round())
    );
    assert_has(&notes(&check(&line).1), "whose spread sets the intervals");
}

#[test]
fn two_ranges_of_one_recording_compare() {
    let both = view("hot-methods shop.jfr --from 2s --baseline-to 2s");
    let baseline: i64 =
        rows(&both).iter().map(|row| row["baseline"]["self"].as_i64().unwrap()).sum();
    assert_eq!(baseline, total(&view("hot-methods shop.jfr --to 2s"), "self"));
    assert_eq!(baseline + total(&both, "self"), total(&view("hot-methods shop.jfr"), "self"));
}

#[test]
fn names_match_across_runs_and_jdks() {
    let line = "shop-jdk21.jfr --baseline shop-jdk8.jfr";
    let lambda = row(&view(&format!("hot-methods {line}")), "method", "Shop.lambda$main$*").clone();
    assert!(lambda["total"].as_i64() > Some(0) && lambda["baseline"]["total"].as_i64() > Some(0));
    let threads = view(&format!("contention-by-thread {line}"));
    assert_eq!(row(&threads, "thread", "http-worker-*")["baseline"]["threads"], 8);
    assert!(rows(&view(&format!("locks {line}"))).iter().all(|row| row["kind"] != "instance"));
    assert!(
        check(line).1["differences"].as_array().unwrap().iter().any(|it| it["name"] == "Version")
    );
}

#[test]
fn figures_under_different_thresholds_get_no_verdict() {
    let locks = view("contention-by-class shop-default.jfr --baseline shop.jfr");
    assert!(!rows(&locks).is_empty() && rows(&locks).iter().all(|row| row["verdict"].is_null()));
    assert_has(&notes(&locks), "#threshold is 20.0 ms, and was 10.0 ms in the baseline");
}

#[test]
fn a_check_that_can_compare_nothing_says_why() {
    assert_has(
        &debrief("check shop.jfr --baseline shop.jfr --thread nobody").failure(),
        "Nothing can be compared",
    );
    assert_has(&debrief("check shop.jfr").failure(), "--baseline");
    assert_has(
        &debrief("check shop.jfr --baseline shop.jfr --from 1h").failure(),
        "outside the baseline",
    );
    assert_has(
        &debrief("check shop.jfr --baseline virtual.jfr --per shop.Request").failure(),
        "no shop.Request",
    );
}

#[test]
fn a_score_settles_it_and_cutting_off_warm_up_hides_nothing() {
    let scored = |score| {
        check(&format!(
            "{} --operations {score} --baseline-operations 1000/s",
            indexer("timed", "timed")
        ))
    };
    assert_eq!(["700/s", "990/s", "1400/s"].map(|score| scored(score).0), [1, 0, 0]);
    assert!(names(&scored("700/s").1).iter().any(|name| name.contains("Each operation")));
    assert_eq!(check(&format!("{} --from 1s", indexer("batch-slowed", "batch"))).0, 1);
}

#[test]
fn a_file_that_is_given_twice_is_one_run() {
    let twice = format!("{REGRESSED} --baseline shop.jfr --run runs/shop-regressed.jfr");
    assert_eq!(check(&twice).1["rows"], check(REGRESSED).1["rows"]);
}

#[test]
fn stacks_of_different_depths_get_no_verdict() {
    let methods = view("hot-methods shop-truncated.jfr --baseline shop.jfr");
    assert!(rows(&methods).iter().all(|row| row["verdict"].is_null()));
    assert_has(&notes(&methods), "cut at 4 frames");
}

#[test]
fn what_was_not_timed_is_not_zero_and_a_setting_just_differs() {
    let quote = row(
        &view("method-timing shop-timing.jfr --baseline shop.jfr"),
        "method",
        "Shop$Pricing.quote",
    )
    .clone();
    assert!(quote["verdict"].is_null() && quote["baseline"]["invocations"].is_null());
    let settings = view("gc-configuration gc-z.jfr --baseline gc-serial.jfr");
    assert!(rows(&settings).iter().any(|row| row["verdict"] == "changed"));
}

#[test]
fn a_report_gives_away_no_property() {
    let output = debrief("check fields.jfr --baseline shop.jfr --per total").output().unwrap();
    let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_has(&report, "-Dshop.region=…");
    assert!(!report.contains("north") && !report.contains("not-a-real-secret"));
}
