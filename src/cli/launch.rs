//! What the window is to open.

use std::path::PathBuf;

/// What the window is to open.
#[derive(Default)]
pub struct Launch {
    pub paths: Vec<PathBuf>,
    /// To compare the first with.
    pub baseline: Vec<PathBuf>,
    /// Further runs on its side.
    pub runs: Vec<PathBuf>,
    pub wants_new_window: bool,
}
