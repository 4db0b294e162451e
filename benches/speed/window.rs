//! The window's real code, driven by pointer and key events, without rasterising.

use std::process::Command;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, MouseWheelUnit, Role, TouchPhase, vec2};
use egui_kittest::kittest::Queryable;

use crate::driver::Window;
use crate::recordings::Recording;
use crate::{percentile, print_headings, private_memory, repeat};

/// Names the one recording whose memory this process is to measure.
pub const MEMORY_OF: &str = "DEBRIEF_BENCH_MEMORY_OF";
const DRAG_STEPS: usize = 30;
const LONGEST_OPENING: Duration = Duration::from_secs(120);

/// How a row's subject is brought up.
#[derive(Clone, Copy)]
enum Way {
    /// By opening the file, and pressing this at once.
    Opening(Key),
    /// The same, with another run as the baseline.
    Comparing(Key),
    Pane(Key),
    /// After the key, by the first of these labels that each menu has.
    Menus(Key, &'static [&'static [&'static str]]),
}

const ROWS: [(&str, Way); 18] = [
    ("Open to the overview", Way::Opening(Key::O)),
    ("Open to the flame graph", Way::Opening(Key::Num1)),
    ("Open two to their difference", Way::Comparing(Key::Num1)),
    ("Open two to their changes", Way::Comparing(Key::Num0)),
    ("Allocation graph", Way::Menus(Key::Num1, &[&["CPU samples"], &["Allocation"]])),
    ("Latency graph", Way::Menus(Key::Num1, &[&["CPU samples"], &["Latency"]])),
    ("Methods", Way::Pane(Key::Num2)),
    ("GC", Way::Pane(Key::Num3)),
    ("Locks", Way::Pane(Key::Num4)),
    ("Latencies", Way::Pane(Key::Num5)),
    (
        "Time budget",
        Way::Menus(Key::Num5, &[&["Explain"], &["shop.Request", "The selected threads"]]),
    ),
    ("Memory", Way::Pane(Key::Num6)),
    ("Allocation by site", Way::Menus(Key::Num6, &[&["By class"], &["By site"]])),
    ("I/O", Way::Pane(Key::Num7)),
    ("Exceptions", Way::Pane(Key::Num8)),
    ("Events", Way::Pane(Key::Num9)),
    ("Events by field", Way::Menus(Key::Num9, &[&["Group by"], &["Endpoint", "All in one row"]])),
    ("JVM", Way::Pane(Key::J)),
];

pub fn report(recordings: &[Recording], is_wanted: &dyn Fn(&str) -> bool) {
    // Each in a process of its own, as the allocator keeps what earlier windows have freed.
    if is_wanted("Private memory") {
        print_headings(&[
            "Recording",
            "Peak private memory: flame graph",
            "Every pane",
            "Panes that repaint when idle",
        ]);
        for recording in recordings {
            let mut own = Command::new(std::env::current_exe().expect("this program exists"));
            assert!(own.env(MEMORY_OF, &recording.path).status().is_ok_and(|it| it.success()));
        }
    }
    print_headings(&[
        "Recording",
        "What",
        "Content",
        "Complete",
        "Drag, p95",
        "Sort",
        "Filter",
        "UI frame, p99",
    ]);
    for recording in recordings {
        for (title, way) in ROWS.into_iter().filter(|row| is_wanted(row.0)) {
            let mut last = None;
            let runs = repeat(3, || {
                last.take().inspect(|_| std::thread::sleep(Duration::from_millis(300)));
                bring_up(recording, way).map(|(window, times)| (last = Some(window), times).1)
            });
            let Some(mut window) = last else { continue };
            let [content, complete] =
                [0, 1].map(|it| percentile(runs.iter().flatten().map(|run| run[it]).collect(), 50));
            let mut frames = Vec::new();
            let follows = percentile(drag(&mut window, &mut frames), 95);
            let (sort, filter) = (sort(&mut window), filter(&mut window));
            wander(&mut window, &mut frames);
            let times = [Some(content), Some(complete), Some(follows), sort, filter];
            let times = times.map(|it| it.map(|it| format!("{it:.0} ms")).unwrap_or_default());
            println!(
                "| {} | {title} | {} | {:.1} ms |",
                recording.title(),
                times.join(" | "),
                percentile(frames, 99)
            );
        }
    }
}

pub fn report_memory(recording: &Recording) {
    static PEAK: AtomicU64 = AtomicU64::new(0);
    std::thread::spawn(|| {
        loop {
            PEAK.fetch_max(private_memory(std::process::id()), Relaxed);
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    let Some((mut window, _)) = bring_up(recording, Way::Opening(Key::Num1)) else { return };
    let (first, mut restless) = (PEAK.load(Relaxed), 0);
    for (_, way) in ROWS {
        if let Way::Pane(key) | Way::Opening(key) = way {
            window.press(key);
            restless += usize::from(window.harness.ctx.has_requested_repaint());
        }
    }
    println!("| {} | {first} MB | {} MB | {restless} |", recording.title(), PEAK.load(Relaxed));
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Returns the times until its content is there, and until all of the pane is.
fn bring_up(recording: &Recording, way: Way) -> Option<(Window, [f64; 2])> {
    let (mut window, mut launch) = (Window::new(), debrief::cli::Launch::default());
    launch.paths.push(recording.path.clone());
    if let Way::Comparing(_) = way {
        launch.baseline.push(recording.again()?.path);
    }
    let mut start = Instant::now();
    window.harness.state_mut().open(&launch);
    while window.harness.query_by_label("Timeline").is_none()
        && window.harness.query_by_label("Swap").is_none()
    {
        next_frame(&mut window, &mut Vec::new());
        assert!(start.elapsed() < LONGEST_OPENING, "{} does not open", recording.name);
    }
    match way {
        Way::Opening(key) | Way::Comparing(key) => window.harness.key_press(key),
        Way::Pane(key) => {
            window.press(Key::Num1);
            start = Instant::now();
            window.harness.key_press(key);
        }
        Way::Menus(key, menus) => {
            window.press(key);
            for labels in menus {
                window.settle();
                let node = labels.iter().find_map(|label| window.item(label))?;
                start = Instant::now();
                node.click();
            }
        }
    }
    wait_for_content(&mut window, &mut Vec::new());
    let content = milliseconds_since(start);
    let complete = wait_for_answers(&mut window, start);
    window.settle();
    Some((window, [content, complete]))
}

/// The time from each move of the pointer to the frame that shows its result.
fn drag(window: &mut Window, frames: &mut Vec<f64>) -> Vec<f64> {
    let track = window
        .harness
        .get_all_by_label_contains("imeline")
        .last()
        .expect("there is a timeline")
        .rect();
    let mut follows = Vec::new();
    // A range is drawn out over the tracks, and then moved as a whole by the axis above them.
    for (height, from, to) in [(0.6, 0.02, 0.7), (0.05, 0.3, 0.58)] {
        let at = |step: usize| {
            track.lerp_inside(vec2(egui::lerp(from..=to, step as f32 / DRAG_STEPS as f32), height))
        };
        window.harness.drag_at(at(0));
        window.harness.step();
        for step in 1..=DRAG_STEPS {
            let start = Instant::now();
            window.harness.hover_at(at(step));
            wait_for_content(window, frames);
            follows.push(milliseconds_since(start));
        }
        window.release(at(DRAG_STEPS));
    }
    window.press(Key::X);
    follows
}

/// By the second column.
fn sort(window: &mut Window) -> Option<f64> {
    window.harness.query_all_by_role(Role::ColumnHeader).nth(1)?.click();
    Some(time_answer(window))
}

/// To the first row, or the first frame under the root.
fn filter(window: &mut Window) -> Option<f64> {
    window.harness.ctx.memory_mut(|memory| memory.stop_text_input());
    window.press(Key::ArrowDown);
    if window.harness.query_by_role(Role::Table).is_none() {
        window.press(Key::ArrowDown);
    }
    window.harness.key_press(Key::Enter);
    let time = time_answer(window);
    let has_filtered = window.item("Clear").is_some();
    window.press(Key::X);
    has_filtered.then_some(time)
}

fn time_answer(window: &mut Window) -> f64 {
    let start = Instant::now();
    wait_for_content(window, &mut Vec::new());
    (milliseconds_since(start), window.settle()).0
}

/// Hovers over the pane while scrolling and zooming it, and then over the timeline while zooming that.
fn wander(window: &mut Window, frames: &mut Vec<f64>) {
    let screen = window.harness.ctx.content_rect();
    for (height, modifiers, turn) in [
        (0.8, Modifiers::NONE, -20.0),
        (0.5, Modifiers::COMMAND, 8.0),
        (0.13, Modifiers::NONE, 8.0),
    ] {
        for step in 0..40 {
            let wheel = Event::MouseWheel {
                unit: MouseWheelUnit::Point,
                delta: vec2(0.0, turn),
                phase: TouchPhase::Move,
                source: egui::MouseWheelSource::Trackpad,
                modifiers,
            };
            let pointer =
                Event::PointerMoved(screen.lerp_inside(vec2(0.2 + step as f32 / 80.0, height)));
            window.harness.input_mut().events.extend([pointer, wheel]);
            frame(window, frames);
        }
    }
    window.settle();
}

fn wait_for_content(window: &mut Window, frames: &mut Vec<f64>) {
    // The first frame reads the input, and the second starts the job.
    frame(window, frames);
    frame(window, frames);
    while !window.harness.state().is_pane_fresh() {
        next_frame(window, frames);
    }
}

/// Returns when the last came. One may start another, so it takes some quiet frames to be sure.
fn wait_for_answers(window: &mut Window, start: Instant) -> f64 {
    let (mut last, mut quiet_frames) = (milliseconds_since(start), 0);
    while quiet_frames < 4 {
        let was_answering = window.harness.state().is_answering();
        next_frame(window, &mut Vec::new());
        quiet_frames += 1;
        if was_answering || window.harness.state().is_answering() {
            (last, quiet_frames) = (milliseconds_since(start), 0);
        }
    }
    last
}

/// As in the real window, it runs only when something has asked for one, and not at once.
fn next_frame(window: &mut Window, frames: &mut Vec<f64>) {
    std::thread::sleep(Duration::from_millis(1));
    while !window.harness.ctx.has_requested_repaint() && window.harness.state().is_answering() {
        std::thread::sleep(Duration::from_micros(200));
    }
    frame(window, frames);
}

fn frame(window: &mut Window, frames: &mut Vec<f64>) {
    let start = Instant::now();
    window.harness.step();
    frames.push(milliseconds_since(start));
}
