//! Times Debrief on large recordings, beside the JDK's `jfr`. See `docs/performance.md`.

mod commands;
#[path = "../../tests/window/driver.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod driver;
#[path = "../../tests/shared/incidents.rs"]
mod incidents;
mod recordings;
mod verdicts;
mod window;

use std::path::Path;
use std::time::{Duration, Instant};

use self::recordings::Recording;

const PARTS: [&str; 4] = ["views", "commands", "window", "verdicts"];

/// Arguments pick parts and recordings, by name or as files of your own. Any other word picks rows.
fn main() {
    if let Ok(path) = std::env::var(window::MEMORY_OF) {
        return window::report_memory(&Recording::named(&path));
    }
    if let [part, cases, folder, ..] = &std::env::args().skip(1).collect::<Vec<_>>()[..]
        && part == "incidents"
    {
        return verdicts::report_incidents(Path::new(cases), Path::new(folder));
    }
    let java_home = std::env::var_os("JAVA_HOME").expect("set JAVA_HOME to a JDK 25");
    let jfr = Path::new(&java_home).join("bin/jfr");
    // Cargo passes `--bench`.
    let mut words: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let parts: Vec<_> = words.extract_if(.., |word| PARTS.contains(&&**word)).collect();
    if parts == ["verdicts"] {
        return verdicts::report(words.first().map(String::as_str));
    }
    let named: Vec<_> = words.extract_if(.., |word| Recording::is_name(word)).collect();
    let chosen = |usual: &[&str]| match named.is_empty() {
        true => usual.iter().map(|name| Recording::named(name)).collect::<Vec<_>>(),
        false => named.iter().map(|name| Recording::named(name)).collect(),
    };
    let is_wanted = |row: &str| words.is_empty() || words.iter().any(|word| row.contains(word));
    let runs = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    if runs("views") {
        commands::report_views(&chosen(&recordings::ALL[..3]), &jfr, &is_wanted);
    }
    if runs("commands") {
        commands::report(&chosen(&recordings::ALL), &is_wanted);
    }
    if runs("window") {
        window::report(&chosen(&recordings::ALL[1..]), &is_wanted);
    }
}

/// By nearest rank.
fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

/// Up to `runs` results. It stops early once they have taken three seconds.
fn repeat<T>(runs: usize, mut run: impl FnMut() -> T) -> Vec<T> {
    let began = Instant::now();
    let is_due = |&count: &usize| count == 0 || began.elapsed() < Duration::from_secs(3);
    (0..runs).take_while(is_due).map(|_| run()).collect()
}

/// Linux's `RssAnon`, in megabytes. It keeps no peak of that, so callers sample it.
fn private_memory(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
    let kibibytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
    kibibytes.unwrap_or(0u64) * 1024 / 1_000_000
}

fn print_headings(titles: &[&str]) {
    println!("\n| {} |\n{}|", titles.join(" | "), "|---".repeat(titles.len()));
}
