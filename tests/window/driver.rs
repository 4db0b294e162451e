//! Drives the window's real code without a display, as a user would.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief::app::App;
use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Rect, Role, Theme, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};

const ROW_HEIGHT: f32 = 20.0;

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("a recording must be opened by its path".to_owned())
    }
}

pub fn testdata(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(name)
}

pub struct Window {
    pub harness: Harness<'static, App>,
    /// What was last copied.
    pub clipboard: String,
}

impl Window {
    pub fn new() -> Self {
        Self::sized([1360.0, 840.0], Theme::Dark)
    }

    pub fn sized(size: [f32; 2], theme: Theme) -> Self {
        let builder =
            Harness::builder().with_size(size).with_step_dt(1.0 / 60.0).allow_missing_glyphs();
        let mut harness = builder
            .with_render_cursor(false)
            .build_eframe(|creation| App::new(&creation.egui_ctx, None));
        harness.ctx.set_theme(theme);
        harness.run_steps(2);
        Self { harness, clipboard: String::new() }
    }

    pub fn with(recording: &str) -> Self {
        let mut window = Self::new();
        window.open(&testdata(recording));
        window
    }

    pub fn drop_file(&mut self, path: &Path) {
        self.harness.input_mut().dropped_files.push(Arc::new(Dropped(path.to_owned())));
    }

    /// And turns from the overview to the flame graph.
    pub fn open(&mut self, path: &Path) {
        self.drop_file(path);
        self.settle();
        if self.harness.query_by_label("Findings").is_some() {
            self.press(Key::Num1);
        }
    }

    /// Runs frames until no job is left, and for long enough that two clicks are not a double one.
    pub fn settle(&mut self) {
        let (deadline, mut quiet_frames) = (Instant::now() + Duration::from_secs(120), 0);
        while quiet_frames < 8 {
            let was_busy = self.harness.state().is_busy();
            self.step();
            quiet_frames += 1;
            if was_busy || self.harness.state().is_busy() {
                quiet_frames = 0;
                std::thread::sleep(Duration::from_millis(5));
            }
            assert!(Instant::now() < deadline, "the window stays busy");
        }
        self.harness.input_mut().time = Some(self.harness.ctx.input(|input| input.time) + 1.0);
        self.step();
        self.step();
    }

    fn step(&mut self) {
        self.harness.step();
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }

    pub fn send(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.harness.event(event);
            self.step();
        }
        self.settle();
    }

    /// The last is the topmost, as in an open menu.
    pub fn node<'a>(&'a self, label: &'a str) -> Node<'a> {
        let starts = |node: &Node| text_of(node).is_some_and(|text| text.starts_with(label));
        let exact = self.harness.query_all_by_label(label).last();
        let node = exact.or_else(|| self.harness.query_all_by_label_contains(label).rfind(starts));
        node.unwrap_or_else(|| panic!("no '{label}' among {:#?}", self.texts()))
    }

    /// A button or a menu's item that starts with this.
    pub fn item<'a>(&'a self, label: &'a str) -> Option<Node<'a>> {
        self.harness.query_all_by_label_contains(label).rfind(|node| {
            matches!(node.accesskit_node().role(), Role::Button | Role::CheckBox)
                && text_of(node).is_some_and(|text| text.starts_with(label))
        })
    }

    pub fn rect(&self, label: &str) -> Rect {
        self.node(label).rect()
    }

    pub fn click(&mut self, label: &str) {
        self.click_at(self.rect(label).center(), PointerButton::Primary, 1);
    }

    pub fn choose(&mut self, item: &str) {
        let centre = self.item(item).unwrap_or_else(|| panic!("no '{item}'")).rect().center();
        self.click_at(centre, PointerButton::Primary, 1);
    }

    /// For a label that several things have.
    pub fn click_on(&mut self, role: Role, label: &str) {
        let centre = self.harness.get_by_role_and_label(role, label).rect().center();
        self.click_at(centre, PointerButton::Primary, 1);
    }

    /// The first row that starts with this.
    pub fn click_row(&mut self, start: &str) {
        let is_wanted = |node: &Node| text_of(node).is_some_and(|text| text.starts_with(start));
        let row = self.harness.query_all_by_role(Role::Row).find(is_wanted).map(|row| row.rect());
        let row = row.unwrap_or_else(|| panic!("no '{start}' among {:#?}", self.rows()));
        self.click_at(row.left_center() + vec2(120.0, 0.0), PointerButton::Primary, 1);
    }

    pub fn click_at(&mut self, pos: Pos2, button: PointerButton, times: usize) {
        let click = [true, false].map(|pressed| Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.send(
            std::iter::once(Event::PointerMoved(pos))
                .chain(std::iter::repeat_n(click, times).flatten()),
        );
    }

    /// Leaves the button down.
    pub fn begin_drag(&mut self, from: Pos2, to: Pos2) {
        let moves = [0.5, 1.0].map(|part| Event::PointerMoved(from.lerp(to, part)));
        self.send([Event::PointerMoved(from), primary(from, true)].into_iter().chain(moves));
        // More is computed once the pointer has come to rest.
        self.settle();
    }

    pub fn release(&mut self, at: Pos2) {
        self.send([primary(at, false)]);
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.begin_drag(from, to);
        self.release(to);
    }

    pub fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.send([true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        }));
    }

    pub fn enter(&mut self, text: &str) {
        self.send([Event::Text(text.to_owned())]);
        self.key(Modifiers::NONE, Key::Enter);
    }

    pub fn press(&mut self, key: Key) {
        self.key(Modifiers::NONE, key);
    }

    /// Goes to the best match in the palette.
    pub fn find(&mut self, text: &str) {
        self.key(Modifiers::COMMAND, Key::K);
        self.enter(text);
    }

    /// For what the window learns by watching, or from another process.
    #[track_caller]
    pub fn wait_for(&mut self, part: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.shows(part) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(50));
            self.settle();
        }
        self.expect(part);
    }

    /// `part` of the way along it.
    pub fn on_timeline(&self, part: f32) -> Pos2 {
        self.rect("Timeline").lerp_inside(vec2(part, 0.6))
    }

    /// `part` of the way along a row of an icicle graph.
    pub fn on_graph(&self, part: f32, depth: usize) -> Pos2 {
        self.rect("Flame graph").lerp_inside(vec2(part, 0.0))
            + vec2(0.0, (depth as f32 + 0.5) * ROW_HEIGHT)
    }

    /// All that a screen reader would be told.
    pub fn texts(&self) -> Vec<String> {
        self.harness.root().children_recursive().filter_map(|node| text_of(&node)).collect()
    }

    /// The cells of the table's rows that are on screen.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let rows = self.harness.query_all_by_role(Role::Row).filter_map(|node| text_of(&node));
        rows.map(|row| row.split(" | ").map(str::to_owned).collect()).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    #[track_caller]
    pub fn expect(&self, part: &str) {
        assert!(self.shows(part), "no '{part}' among {:#?}", self.texts());
    }
}

fn primary(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    }
}

fn text_of(node: &Node) -> Option<String> {
    node.accesskit_node().label().or_else(|| node.value())
}
