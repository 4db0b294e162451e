//! Whole processes, from start to exit.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{name_and_size, percentile};

/// Each with whether `jfr` has the same command.
const COMMANDS: [(&str, bool); 7] = [
    ("view contention-by-site", true),
    ("view latencies-by-type", true),
    ("view gc", true),
    ("view hot-methods", true),
    ("view events-by-count", true),
    ("export collapsed", false),
    ("view hot-methods --source alloc", false),
];

pub fn report(recordings: &[PathBuf], jfr: &Path) {
    println!("\n| Recording | Command | Debrief | `jfr` | Times faster | Private memory |");
    println!("|---|---|---|---|---|---|");
    for recording in recordings {
        for (arguments, is_shared) in COMMANDS {
            let command = |program: &Path| {
                let mut command = Command::new(program);
                command.args(arguments.split(' ')).arg(recording).stdout(Stdio::null());
                command
            };
            let mut ours = command(Path::new(env!("CARGO_BIN_EXE_debrief")));
            // This run also brings the file into the page cache.
            let memory = peak_private_bytes(&mut ours);
            let our_time = median_seconds(&mut ours, 7);
            let theirs = match is_shared.then(|| median_seconds(&mut command(jfr), 3)) {
                Some(time) => format!("{time:.2} s | {:.1}", time / our_time),
                None => " | ".to_owned(),
            };
            let (name, megabytes) = (name_and_size(recording), memory / 1_000_000);
            println!("| {name} | `{arguments}` | {our_time:.3} s | {theirs} | {megabytes} MB |");
        }
    }
}

/// Stops early once the runs have taken ten seconds.
fn median_seconds(command: &mut Command, runs: usize) -> f64 {
    let began = Instant::now();
    let time = |_| {
        let start = Instant::now();
        assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
        start.elapsed().as_secs_f64()
    };
    percentile((0..runs).take_while(|_| began.elapsed().as_secs() < 10).map(time).collect(), 50)
}

/// Linux keeps no peak of `RssAnon`, so it is sampled.
fn peak_private_bytes(command: &mut Command) -> u64 {
    let (mut child, mut peak) = (command.spawn().expect("the command starts"), 0);
    while child.try_wait().expect("the child can be waited for").is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        let kibibytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
        peak = peak.max(kibibytes.unwrap_or(0) * 1024);
        std::thread::sleep(Duration::from_micros(500));
    }
    child.wait().expect("the child has ended");
    peak
}
