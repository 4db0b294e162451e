//! Sets our views beside those of JDK 25's `jfr view`. `docs/reference/views.md` says where they differ.

use std::collections::BTreeMap;
use std::process::Command;

use debrief::catalog;
use itertools::Itertools;
use serde_json::Value;

use crate::support::{Run, folder_from_environment, rows, testdata, view};

fn jfr(arguments: &[&str]) -> Command {
    let jfr = folder_from_environment("JAVA_HOME", "the home of JDK 25").join("bin/jfr");
    let mut command = Command::new(jfr);
    command.args(["-J-Duser.language=en", "-J-Duser.country=US"]).args(arguments);
    command
}

/// The rows of a table, cut where its rule has gaps, or the names and values of a form.
fn theirs(name: &str, file: &str) -> Vec<Vec<String>> {
    let text = jfr(&["view", "--width", "400", name]).arg(testdata(file)).text();
    let lines = text.lines().skip_while(|line| !line.starts_with("--")).collect_vec();
    let widths = lines[0].split(' ').map(str::len).collect_vec();
    let cut = |line: &&str| match line.split_once(": ") {
        Some((name, value)) if widths.len() == 1 => vec![name.to_owned(), value.trim().to_owned()],
        _ => {
            let mut chars = line.chars();
            let cell = |width: &usize| chars.by_ref().take(width + 1).collect::<String>();
            widths.iter().map(cell).map(|cell| cell.trim().to_owned()).collect()
        }
    };
    // A stack goes on over further lines, whose first cell is empty.
    lines[1..].iter().map(cut).filter(|row: &Vec<String>| !row[0].is_empty()).collect()
}

/// Whether a figure such as `1,200`, `3.4 MB` or `12.5%` is ours, to the digits that it has.
fn agrees(theirs: &str, ours: &Value) -> bool {
    let Some(ours) = ours.as_f64() else { return ours.as_str().unwrap_or("N/A") == theirs };
    let text = theirs.replace(',', "").replace('%', " %");
    let (digits, unit) = text.split_once(' ').unwrap_or((&text, ""));
    let scale = match unit {
        "" | "byte" | "bytes" => 1.0,
        "%" => 0.01,
        "kB" => 1024.0,
        "MB" => 1024f64.powi(2),
        "GB" => 1024f64.powi(3),
        "ms" => 1e6,
        "s" => 1e9,
        _ => panic!("{theirs} has an unknown unit"),
    };
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    (digits.parse::<f64>().unwrap() - ours / scale).abs() <= 0.51 / 10f64.powi(decimals as i32)
}

#[test]
#[ignore = "needs JDK 25 in JAVA_HOME"]
fn every_view_of_the_jdk_exists() {
    let help = jfr(&["help", "view"]).text();
    let (_, lists) = help.split_once("Java virtual machine views:").unwrap();
    let lists = lists.split_once("The <view> parameter").unwrap().0;
    let names = lists.lines().filter(|line| line.starts_with(' ')).flat_map(str::split_whitespace);
    let names = names.collect_vec();
    assert!(names.len() > 70);
    assert_eq!(
        names.into_iter().filter(|name| catalog::find(name).is_err()).collect_vec(),
        [""; 0]
    );
}

/// A view, a recording, and our key for each of their columns. The first names the row.
const TABLES: &[(&str, &str, &[&str])] = &[
    ("events-by-name", "shop.jfr", &["label", "count"]),
    ("deoptimizations-by-reason", "shop.jfr", &["reason", "count"]),
    ("socket-reads-by-host", "shop.jfr", &["host", "count", "bytes"]),
    ("socket-writes-by-host", "shop.jfr", &["host", "count", "bytes"]),
    ("vm-operations", "shop.jfr", &["operation", "", "max_ns", "count", "total_ns"]),
    ("gc-parallel-phases", "shop.jfr", &["phase", "", "", "max_ns", "count", "total_ns"]),
    ("contention-by-class", "shop.jfr", &["class", "count", "", "", "max_ns"]),
    (
        "native-memory-committed",
        "troubles.jfr",
        &["category", "first_bytes", "mean_bytes", "bytes", "max_bytes"],
    ),
    (
        "native-memory-reserved",
        "troubles.jfr",
        &["category", "first_bytes", "mean_bytes", "bytes", "max_bytes"],
    ),
    ("thread-allocation", "troubles.jfr", &["thread", "bytes"]),
    ("modules", "shop.jfr", &["module"]),
];

#[test]
#[ignore = "needs JDK 25 in JAVA_HOME"]
fn tables_have_the_jdk_s_figures() {
    for &(name, file, keys) in TABLES {
        let (theirs, ours) = (theirs(name, file), view(&format!("{name} {file}")));
        // A line break in a name cuts a row of theirs in two.
        let theirs =
            theirs.iter().filter(|row| !row[0].starts_with("two") && !row[0].starts_with("lines"));
        assert!(theirs.clone().count() > 0, "{name}");
        for row in theirs {
            let is_same = |ours: &Value| {
                let mut figures = keys.iter().zip(row).filter(|(key, _)| !key.is_empty());
                figures.all(|(key, theirs)| agrees(theirs, &ours[key]))
            };
            assert!(rows(&ours).iter().any(is_same), "{name}: {row:?} is not in {ours}");
        }
    }
}

/// A view with no names, a recording, and our key for each of their values in turn.
const SEQUENCES: &[(&str, &str, &[&str])] = &[
    ("cpu-load-samples", "shop.jfr", &["", "jvm_user", "jvm_system", "machine"]),
    ("thread-count", "shop.jfr", &["", "active", "daemon", "started", "peak"]),
    (
        "gc",
        "shop.jfr",
        &["", "id", "", "heap_before_bytes", "heap_after_bytes", "longest_pause_ns"],
    ),
    ("safepoints", "troubles.jfr", &["", "", "", "jni_critical_threads", "threads"]),
    ("blocked-by-system-gc", "troubles.jfr", &["", "duration_ns"]),
    ("longest-compilations", "shop.jfr", &["", "duration_ns", "", "level"]),
    // The JDK's least and mean include the first reading, which is zero.
    ("cpu-load", "shop.jfr", &["", "", "jvm_user_max", "", "", "jvm_system_max"]),
    ("gc-cpu-time", "shop.jfr", &["user_ns", "system_ns", "real_ns", "", "count"]),
    ("heap-configuration", "shop.jfr", &["initial_size_bytes", "min_size_bytes", "max_size_bytes"]),
    (
        "compiler-statistics",
        "shop.jfr",
        &["compile_count", "peak_time_spent_ns", "total_time_spent_ns"],
    ),
    ("cpu-time-statistics", "shop-timing.jfr", &["", "failed", "biased", "samples"]),
    ("exception-count", "shop.jfr", &["count"]),
    ("recording", "shop.jfr", &["events"]),
];

#[test]
#[ignore = "needs JDK 25 in JAVA_HOME"]
fn logs_and_forms_have_the_jdk_s_figures() {
    for &(name, file, keys) in SEQUENCES {
        let (mut theirs, ours) = (theirs(name, file), view(&format!("{name} {file}")));
        if catalog::find(name).unwrap().is_form {
            theirs = vec![theirs.into_iter().filter_map(|line| line.get(1).cloned()).collect()];
        }
        if name == "cpu-load-samples" {
            assert_eq!(theirs.remove(0)[1], "0.00%");
        }
        assert_eq!(theirs.len(), rows(&ours).len(), "{name}");
        for (theirs, ours) in theirs.iter().zip(rows(&ours)) {
            for (key, theirs) in keys.iter().zip(theirs).filter(|(key, _)| !key.is_empty()) {
                assert!(agrees(theirs, &ours[key]), "{name}: {key} is {theirs}, not as in {ours}");
            }
        }
    }
}

#[test]
#[ignore = "needs JDK 25 in JAVA_HOME"]
fn the_jdk_counts_an_error_three_times_and_other_exceptions_as_we_do() {
    let counts = theirs("exception-by-type", "troubles.jfr").into_iter();
    let counts: BTreeMap<_, i64> =
        counts.map(|row| (row[0].clone(), row[1].parse().unwrap())).collect();
    let ours = view("exception-by-type troubles.jfr");
    assert_eq!(counts.len(), rows(&ours).len());
    for row in rows(&ours) {
        let class = row["class"].as_str().unwrap();
        let times = if class.ends_with("Exception") { 1 } else { 3 };
        assert_eq!(counts[class], row["count"].as_i64().unwrap() * times, "{class}");
    }
}
