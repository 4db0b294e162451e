//! Files that reach the window from outside while it runs. A process has one window, so one inbox.

use std::sync::OnceLock;

use egui::{Context, ViewportCommand};
use parking_lot::Mutex;

use crate::cli::Launch;

static WAITING: Mutex<Vec<Launch>> = Mutex::new(Vec::new());
static WINDOW: OnceLock<Context> = OnceLock::new();

pub fn attach(window: &Context) {
    WINDOW.get_or_init(|| window.clone());
}

/// What comes before there is a window waits for its first frame.
pub fn post(launch: Launch) {
    WAITING.lock().push(launch);
    if let Some(window) = WINDOW.get() {
        window.request_repaint();
    }
}

/// Raises the window if anything has come.
pub fn take(window: &Context) -> Vec<Launch> {
    let arrived = std::mem::take(&mut *WAITING.lock());
    if !arrived.is_empty() {
        window.send_viewport_cmd(ViewportCommand::Minimized(false));
        window.send_viewport_cmd(ViewportCommand::Focus);
    }
    arrived
}
