//! Whatever is on show survives a window of any size. Zooming in makes one far below the minimum.

use egui::{Event, Key, Modifiers, PointerButton, pos2, vec2};

use crate::comparing::compare;
use crate::driver::{Window, testdata};

const FULL: [f32; 2] = [1360.0, 840.0];
const WIDTHS: [f32; 10] = [720.0, 480.0, 330.0, 280.0, 248.0, 180.0, 120.0, 60.0, 10.0, 0.0];
const HEIGHTS: [f32; 7] = [480.0, 340.0, 280.0, 220.0, 130.0, 40.0, 0.0];
const PANES: [Key; 12] = {
    use Key::*;
    [Num0, O, Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9, J]
};

impl Window {
    /// Makes it narrow, then low, then both, and at last as it was.
    pub fn squeeze(&mut self) {
        self.squeeze_with(&[]);
    }

    /// With the same input at each size.
    fn squeeze_with(&mut self, events: &[Event]) {
        let narrow = WIDTHS.map(|width| [width, FULL[1]]);
        let low = HEIGHTS.map(|height| [FULL[0], height]);
        let small = [[720.0, 480.0], [248.0, 165.0], [144.0, 96.0], [1.0, 1.0], [0.0, 0.0]];
        for [width, height] in narrow.into_iter().chain(low).chain(small).chain([FULL]) {
            self.harness.set_size(vec2(width, height));
            self.harness.hover_at(pos2(width * 0.6, height * 0.7));
            self.harness.step();
            // Much is computed for the size, and only then drawn.
            while self.harness.state().is_answering() {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            self.harness.input_mut().events.extend_from_slice(events);
            self.harness.step();
        }
        self.settle();
    }

    fn squeeze_panes(&mut self, panes: &[Key]) {
        // A range and a zoomed timeline have marks of their own.
        self.send([Event::Paste("0.5-1.5s".to_owned())]);
        self.press(Key::Z);
        for &pane in panes {
            self.press(pane);
            // A chosen row or frame has details.
            self.press(Key::ArrowDown);
            self.squeeze_with(&[Event::Zoom(1.05)]);
        }
    }
}

#[test]
fn every_pane_of_one_recording() {
    let mut window = Window::with("shop.jfr");
    window.squeeze_panes(&PANES[1..]);
    window.expect("JVM pane");
}

#[test]
fn every_pane_of_a_comparison() {
    let mut window = compare(Window::new());
    window.squeeze_panes(&PANES);
    window.press(Key::V);
    window.squeeze();
    window.expect("shop-regressed.jfr vs shop.jfr");
}

#[test]
fn the_tables_that_have_charts_or_lists_of_their_own() {
    let mut window = Window::with("shop.jfr");
    for table in ["time-budget", "thread-dumps", "call-tree", "leak-paths"] {
        window.find(table);
        assert!(!window.shows("Nothing has that name"), "{table}");
        window.press(Key::ArrowDown);
        window.squeeze();
    }
    window.press(Key::Num9);
    window.click("Plot");
    window.choose("Duration");
    window.squeeze();
    window.expect("Chart: duration");
}

#[test]
fn the_welcome_and_every_dialog() {
    let mut window = Window::new();
    window.squeeze();
    window.open(&testdata("absent.jfr"));
    window.squeeze();
    window.expect("Could not open");
    window.press(Key::Escape);
    window.open(&testdata("shop.jfr"));
    window.click_at(window.on_graph(0.4, 7), PointerButton::Primary, 1);
    let [none, shift, command] = [Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND];
    for (modifiers, key) in [
        (shift, Key::T),
        (none, Key::Questionmark),
        (none, Key::G),
        (none, Key::T),
        (none, Key::K),
        (command, Key::K),
        (command, Key::L),
        (command, Key::R),
        (command, Key::Comma),
    ] {
        let before = window.texts();
        window.key(modifiers, key);
        assert_ne!(window.texts(), before, "{key:?} opens nothing");
        window.squeeze();
        window.press(Key::Escape);
    }
    window.harness.input_mut().hovered_files.push(Default::default());
    window.squeeze();
}

#[test]
fn the_menus() {
    let mut window = compare(Window::new());
    for menu in ["File", "View", "Filter", "Per second"] {
        window.choose(menu);
        window.squeeze();
        window.press(Key::Escape);
    }
    window.press(Key::Num1);
    window.click_at(window.on_graph(0.4, 3), PointerButton::Secondary, 1);
    window.expect("Zoom to the frame");
    window.squeeze();
}

#[test]
fn zooming_in_all_the_way_keeps_the_tabs() {
    let mut window = compare(Window::sized([720.0, 480.0], egui::Theme::Light));
    for _ in 0..40 {
        window.harness.key_press_modifiers(Modifiers::COMMAND, Key::Equals);
        window.harness.run_steps(2);
    }
    assert!(window.harness.ctx.zoom_factor() > 4.0);
    window.key(Modifiers::COMMAND, Key::Num0);
    window.expect("shop-regressed.jfr vs shop.jfr");
}
