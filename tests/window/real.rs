//! The real program in a real window, under Xvfb.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt as _, EventMask};
use x11rb::protocol::{Event, xproto};
use x11rb::wrapper::ConnectionExt as _;

use crate::driver::{Window, testdata};

/// Software rendering on a busy machine can be this slow to see a move before the click after it.
const PAUSE: Duration = Duration::from_millis(500);

pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A display and a home of its own, so that no test meets another's windows or settings.
pub struct Desktop {
    pub display: String,
    pub window: String,
    servers: Vec<Process>,
    pub home: tempfile::TempDir,
}

impl Desktop {
    pub fn start() -> Self {
        let arguments =
            ["-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"];
        let mut xvfb = Process(
            Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().expect("Xvfb"),
        );
        let number = BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (display, home) = (format!(":{number}"), tempfile::tempdir().unwrap());
        let mut desktop = Self { display, window: String::new(), servers: vec![xvfb], home };
        desktop.servers.push(Process(desktop.command("openbox").spawn().expect("openbox")));
        desktop
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("DISPLAY", &self.display).env("HOME", self.home.path());
        command.env("WINIT_X11_SCALE_FACTOR", "1").stderr(Stdio::null());
        command
    }

    /// The visible windows whose titles match.
    pub fn find(&self, title: &str) -> Option<String> {
        Some(self.output("xdotool", &["search", "--onlyvisible", "--name", title]))
            .filter(|id| !id.is_empty())
    }

    pub fn output(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().expect(program);
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn xdotool(&self, arguments: &str) {
        self.output("xdotool", &arguments.split(' ').collect::<Vec<_>>());
        std::thread::sleep(PAUSE);
    }

    pub fn point(&self, at: egui::Pos2) {
        self.xdotool(&format!("mousemove --window {} {:.0} {:.0}", self.window, at.x, at.y));
    }

    fn copy(&self) -> String {
        self.xdotool("key ctrl+c");
        self.output("xclip", &["-out", "-selection", "clipboard"])
    }

    fn name_at(&self, at: egui::Pos2) -> String {
        self.point(at);
        self.xdotool("click 1");
        self.copy()
    }

    /// Plays a file manager's part in the XDND protocol.
    fn drop_file(&self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let (x11, screen) = x11rb::connect(Some(&self.display))?;
        let (source, target, root) =
            (x11.generate_id()?, self.window.parse()?, x11.setup().roots[screen].root);
        x11.create_window(
            0,
            source,
            root,
            0,
            0,
            1,
            1,
            0,
            xproto::WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )?;
        let atom =
            |name: &str| x11.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        x11.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME)?;
        let send = |name, data: [u32; 5]| {
            x11.send_event(
                false,
                target,
                EventMask::NO_EVENT,
                xproto::ClientMessageEvent::new(32, target, atom(name), data),
            )?;
            x11.flush()
        };
        send("XdndEnter", [source, 5 << 24, atom("text/uri-list"), 0, 0])?;
        send("XdndPosition", [source, 0, 400 << 16 | 400, 0, atom("XdndActionCopy")])?;
        let Event::SelectionRequest(request) = wait_for("the window to ask for the file", || {
            x11.poll_for_event().ok()?.filter(|event| matches!(event, Event::SelectionRequest(_)))
        }) else {
            unreachable!()
        };
        let xproto::SelectionRequestEvent {
            requestor,
            selection,
            target: kind,
            property,
            time,
            ..
        } = request;
        let uri = format!("file://{}\r\n", path.display().to_string().replace(' ', "%20"));
        x11.change_property8(xproto::PropMode::REPLACE, requestor, property, kind, uri.as_bytes())?;
        let response_type = xproto::SELECTION_NOTIFY_EVENT;
        let ready = xproto::SelectionNotifyEvent {
            response_type,
            sequence: 0,
            time,
            requestor,
            selection,
            target: kind,
            property,
        };
        x11.send_event(false, requestor, EventMask::NO_EVENT, ready)?;
        send("XdndDrop", [source, 0, 0, 0, 0])?;
        x11.sync()?;
        Ok(())
    }
}

pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
#[ignore = "needs Xvfb, openbox, xdotool and xclip"]
fn a_file_is_dropped_a_range_is_dragged_and_a_frame_is_zoomed_into() {
    let mut desktop = Desktop::start();
    let _debrief = Process(desktop.command(env!("CARGO_BIN_EXE_debrief")).spawn().unwrap());
    desktop.window = wait_for("the window", || desktop.find("^Debrief$"));

    let path = desktop.home.path().join("my shop.jfr");
    std::fs::copy(testdata("shop.jfr"), &path).unwrap();
    desktop.drop_file(&path).unwrap();
    let title = || desktop.output("xdotool", &["getwindowname", &desktop.window]);
    wait_for("the title", || (title() == "my shop.jfr - Debrief").then_some(()));

    // A window of the same size without a display says where things are.
    let model = Window::with("shop.jfr");
    let (on_quote, at_the_right) = (model.on_graph(0.4, 7), model.on_graph(0.97, 7));
    wait_for("the graph", || {
        desktop.xdotool("key 1");
        (desktop.name_at(on_quote) == "Shop$Pricing.quote").then_some(())
    });

    desktop.point(model.on_timeline(0.1));
    desktop.xdotool("mousedown 1");
    desktop.point(model.on_timeline(0.4));
    desktop.point(model.on_timeline(0.7));
    desktop.xdotool("mouseup 1");
    desktop.xdotool("key g");
    let range = wait_for("the range", || Some(desktop.copy()).filter(|text| text.contains(" – ")));
    let ends: Vec<f64> =
        range.trim_end_matches(" s").split(" – ").map(|time| time.parse().unwrap()).collect();
    assert!((ends[1] / ends[0] - 7.0).abs() < 0.3, "{range} is not from 10% to 70%");
    desktop.xdotool("key Escape");

    wait_for("another frame at the right", || {
        Some(desktop.name_at(at_the_right)).filter(|name| name == "Shop$Receipt.render")
    });
    wait_for("the zoom", || {
        desktop.point(on_quote);
        desktop.xdotool("click --repeat 2 --delay 50 1");
        (desktop.name_at(at_the_right) == "Shop$Pricing.quote").then_some(())
    });
}

#[test]
#[ignore = "needs Xvfb, openbox and xdotool"]
fn the_last_window_to_close_keeps_the_preferences_of_the_other() {
    let desktop = Desktop::start();
    let open = |name: &str| {
        let mut command = desktop.command(env!("CARGO_BIN_EXE_debrief"));
        let process = Process(command.arg("--new-window").arg(testdata(name)).spawn().unwrap());
        (process, wait_for(name, || desktop.find(&format!("^{name} - Debrief$"))))
    };
    let windows = ["shop.jfr", "pools.jfr"].map(open);
    for ((mut process, window), keys) in windows.into_iter().zip(["ctrl+d", "1"]) {
        desktop.xdotool(&format!("windowactivate --sync {window} key {keys}"));
        desktop.xdotool("key ctrl+q");
        wait_for("the window to close", || process.0.try_wait().unwrap());
    }
    let file = desktop.home.path().join(".local/share/debrief/preferences-1.json");
    let stored: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(stored["shows_details"], false);
}
