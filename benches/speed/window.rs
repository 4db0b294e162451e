//! The window's real code, driven by pointer events, without rasterising.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::driver::Window;
use crate::{name_and_size, percentile};

const OPENINGS: usize = 3;
const BUDGET: &str = "Time budget";
const DRAG_STEPS: usize = 60;
/// Sources of the flame graph, and then the other panes.
const SOURCES: [&str; 8] = [
    "CPU samples",
    "Allocation",
    "Latency",
    "Methods pane",
    "GC pane",
    "Locks pane",
    "Latencies pane",
    BUDGET,
];

pub fn report(recordings: &[PathBuf], only: Option<&str>) {
    println!(
        "\n| Recording | Source or pane | Content | Complete | Drag, median | Drag, p95 | UI frame, p99 |"
    );
    println!("|---|---|---|---|---|---|---|");
    for recording in recordings {
        for source in SOURCES.into_iter().filter(|it| only.is_none_or(|only| it.contains(only))) {
            let (mut firsts, mut wholes, mut window) = (Vec::new(), Vec::new(), None);
            for _ in 0..OPENINGS {
                // Let the last recording be freed first.
                window.take().inspect(|_| std::thread::sleep(Duration::from_millis(300)));
                let (opened, [first, whole]) = first_graph(recording, source);
                firsts.push(first * 1e3);
                wholes.push(whole * 1e3);
                window = Some(opened);
            }
            let (follows, frames) = drag(&mut window.expect("it was opened"));
            println!(
                "| {} | {source} | {:.0} ms | {:.0} ms | {:.0} ms | {:.0} ms | {:.1} ms |",
                name_and_size(recording),
                percentile(firsts, 50),
                percentile(wholes, 50),
                percentile(follows.clone(), 50),
                percentile(follows, 95),
                percentile(frames, 99),
            );
        }
    }
}

/// From opening the file for the first source, and from choosing it for the others.
fn first_graph(recording: &Path, source: &str) -> (Window, [f64; 2]) {
    let mut window = Window::new();
    let mut start = Instant::now();
    window.drop_file(recording);
    if source != SOURCES[0] {
        window.settle();
        let mut label = source;
        if source == BUDGET {
            window.click("Latencies pane");
            window.click("Explain");
            label = if window.shows("shop.Request") {
                "shop.Request"
            } else {
                "The selected threads and range"
            };
        } else if !source.ends_with("pane") {
            window.click(SOURCES[0]);
        }
        start = Instant::now();
        window.node(label).click();
    }
    wait_for_graph(&mut window, &mut Vec::new());
    let seconds = start.elapsed().as_secs_f64();
    window.settle();
    (window, [seconds, start.elapsed().as_secs_f64()])
}

/// Milliseconds from each move of the pointer to the frame that shows its graph, and of each frame.
fn drag(window: &mut Window) -> (Vec<f64>, Vec<f64>) {
    let (mut follows, mut frames) = (Vec::new(), Vec::new());
    window.harness.drag_at(window.on_timeline(0.02));
    window.harness.step();
    for step in 1..=DRAG_STEPS {
        let start = Instant::now();
        window.harness.hover_at(window.on_timeline(0.04 + 0.94 * step as f32 / DRAG_STEPS as f32));
        wait_for_graph(window, &mut frames);
        follows.push(start.elapsed().as_secs_f64() * 1e3);
    }
    (follows, frames)
}

/// As in the real window, a frame runs only when something has asked for one.
fn wait_for_graph(window: &mut Window, frames: &mut Vec<f64>) {
    // The first frame reads the input, and the second starts the job.
    for frame in 0.. {
        if frame >= 2 && window.harness.state().is_pane_fresh() {
            return;
        }
        while frame >= 2 && !window.harness.ctx.has_requested_repaint() {
            std::thread::sleep(Duration::from_micros(200));
        }
        let start = Instant::now();
        window.harness.step();
        frames.push(start.elapsed().as_secs_f64() * 1e3);
        if frame >= 2 && !window.harness.state().is_pane_fresh() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
