//! Times Debrief on large recordings, beside the JDK's `jfr`. See `docs/performance.md`.

mod commands;
#[path = "../../tests/window/driver.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod driver;
mod verdicts;
mod window;

use std::path::{Path, PathBuf};
use std::process::Command;

const WORKLOADS: [&str; 2] = ["events", "stacks"];

fn main() {
    let java_home = std::env::var_os("JAVA_HOME").expect("set JAVA_HOME to a JDK 25");
    let jfr = Path::new(&java_home).join("bin/jfr");
    // Cargo passes `--bench`; any other argument picks a part, or names a recording of your own.
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let (own, parts): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| it.ends_with(".jfr"));
    if parts.first().is_some_and(|it| *it == "verdicts") {
        return verdicts::report(parts.get(1).map(|it| it.as_str()));
    }
    let recordings: Vec<_> = match own.as_slice() {
        [] => WORKLOADS.map(recording).into(),
        own => own.iter().map(PathBuf::from).collect(),
    };
    let runs = |part: &str| parts.is_empty() || parts.iter().any(|it| *it == part);
    if runs("commands") {
        commands::report(&recordings, &jfr);
    }
    if runs("window") {
        window::report(&recordings, parts.get(1).map(|it| it.as_str()));
    }
}

/// Makes the recording, unless an earlier run did.
fn recording(workload: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{workload}.jfr"));
    if !path.exists() {
        eprintln!("Recording {workload}, which takes a few minutes");
        record(workload, &path);
    }
    path
}

fn record(workload: &str, path: &Path) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/workloads/record");
    let output = Command::new(script).arg(workload).arg(path).output().expect("the script starts");
    assert!(output.status.success(), "could not record {workload}: {output:?}");
}

fn name_and_size(recording: &Path) -> String {
    let megabytes = recording.metadata().expect("the recording exists").len() / 1_000_000;
    format!("`{}`, {megabytes} MB", recording.file_stem().unwrap_or_default().display())
}

/// By nearest rank.
fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}
