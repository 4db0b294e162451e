//! Whole processes, from start to exit.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use debrief::catalog::TABLES;

use crate::recordings::Recording;
use crate::{percentile, print_headings, private_memory, recordings, repeat};

/// `AGAIN` stands for another run of the recording.
const COMMANDS: [&str; 14] = [
    "view hot-methods",
    "view contention-by-site",
    "view latencies-by-type",
    "view findings",
    "view events-by-count",
    "print --events jdk.GarbageCollection",
    "print --events jdk.ExecutionSample --stack-depth 5 --format json",
    "export collapsed",
    "export html",
    "export svg",
    "export speedscope",
    "export pprof",
    "export html --source alloc",
    "check --baseline AGAIN",
];

fn command(program: &Path, line: &str, recording: &Recording) -> Option<Command> {
    let mut command = Command::new(program);
    for word in line.split(' ') {
        if word == "AGAIN" {
            command.arg(recording.again()?.path)
        } else {
            command.arg(word)
        };
    }
    command.arg(&recording.path).stdout(Stdio::null()).stderr(Stdio::null());
    Some(command)
}

fn ours(line: &str, recording: &Recording) -> Option<Command> {
    command(Path::new(env!("CARGO_BIN_EXE_debrief")), line, recording)
}

pub fn report(recordings: &[Recording], is_wanted: &dyn Fn(&str) -> bool) {
    print_headings(&["Recording", "Command", "Two cores", "One core", "Private memory"]);
    for recording in recordings {
        for line in COMMANDS.into_iter().filter(|line| is_wanted(line)) {
            let Some(mut both) = ours(line, recording) else { continue };
            // This run also brings the file into the page cache.
            let (memory, time) = (peak_memory(&mut both), median_seconds(&mut both, 5));
            let mut single = Command::new("taskset");
            single.args(["-c", "0"]).arg(both.get_program()).args(both.get_args());
            let single = median_seconds(single.stdout(Stdio::null()).stderr(Stdio::null()), 1);
            println!(
                "| {} | `{line}` | {time:.3} s | {single:.3} s | {memory} MB |",
                recording.title()
            );
        }
    }
}

/// Every view, beside the JDK's where it has one of that name.
pub fn report_views(recordings: &[Recording], jfr: &Path, is_wanted: &dyn Fn(&str) -> bool) {
    let help = Command::new(jfr).args(["help", "view"]).output().expect("jfr starts").stdout;
    let help = String::from_utf8_lossy(&help);
    let listed = help.split("views:").skip(1).flat_map(|it| it.split("\n\n").next());
    let theirs: Vec<_> = listed.flat_map(str::split_whitespace).collect();
    if let Some(events) = recordings.iter().find(|it| it.name == "events" && is_wanted("summary")) {
        let mut summary = command(jfr, "summary", events).expect("it needs no other run");
        let seconds = percentile((0..5).map(|_| median_seconds(&mut summary, 1)).collect(), 50);
        println!("\n`jfr summary` takes {seconds:.2} s on `events`.");
    }
    print_headings(&["Recording", "View", "Debrief", "`jfr`", "Times faster", "Private memory"]);
    for recording in recordings {
        let mut ratios = Vec::new();
        for name in TABLES.iter().map(|view| view.name).filter(|name| is_wanted(name)) {
            let Some(mut own) = ours(&format!("view {name}"), recording) else { continue };
            // Some views have nothing to say without options.
            if timed(&mut own).1 == Some(2) {
                continue;
            }
            let (memory, time) = (peak_memory(&mut own), median_seconds(&mut own, 3));
            let jdk = theirs.contains(&name).then(|| seconds_of_jfr(jfr, name, recording));
            ratios.extend(jdk.map(|it| it / time));
            let jdk = jdk.map_or(" | ".to_owned(), |it| format!("{it:.2} s | {:.1}", it / time));
            println!("| {} | `{name}` | {time:.3} s | {jdk} | {memory} MB |", recording.title());
        }
        for (title, percent) in
            [("Least", 1), ("Median", 50)].into_iter().filter(|_| !ratios.is_empty())
        {
            let (count, ratio) = (ratios.len(), percentile(ratios.clone(), percent));
            println!(
                "| {} | {title} of {count} shared views | | | {ratio:.1} | |",
                recording.title()
            );
        }
    }
}

/// All of them take most of an hour, so each is kept until its recording is newer.
fn seconds_of_jfr(jfr: &Path, view: &str, recording: &Recording) -> f64 {
    let file = recordings::kept(&format!("jfr-{}-{view}.seconds", recording.name));
    let age = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let kept = std::fs::read_to_string(&file).ok().filter(|_| age(&file) > age(&recording.path));
    kept.and_then(|text| text.parse().ok()).unwrap_or_else(|| {
        let mut command =
            command(jfr, &format!("view {view}"), recording).expect("it needs no other run");
        // It fails if the recording lacks the view's events, and that counts as its answer.
        let seconds = percentile(repeat(3, || timed(&mut command).0), 50);
        std::fs::write(file, seconds.to_string()).expect("there is room");
        seconds
    })
}

fn timed(command: &mut Command) -> (f64, Option<i32>) {
    let (start, status) = (Instant::now(), command.status().expect("the command starts"));
    (start.elapsed().as_secs_f64(), status.code())
}

fn median_seconds(command: &mut Command, runs: usize) -> f64 {
    let (seconds, codes): (Vec<_>, Vec<_>) = repeat(runs, || timed(command)).into_iter().unzip();
    // With 1, `check` says that something got worse.
    assert!(codes.iter().all(|code| matches!(code, Some(0 | 1))), "{command:?} failed");
    percentile(seconds, 50)
}

fn peak_memory(command: &mut Command) -> u64 {
    let (mut child, mut peak) = (command.spawn().expect("the command starts"), 0);
    while child.try_wait().expect("the child can be waited for").is_none() {
        peak = peak.max(private_memory(child.id()));
        std::thread::sleep(Duration::from_micros(500));
    }
    child.wait().expect("the child has ended");
    peak
}
