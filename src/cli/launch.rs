//! What the window is to open.

use std::path::PathBuf;

#[derive(Default)]
pub struct Launch {
    pub paths: Vec<PathBuf>,
    /// The files that `paths` are compared with.
    pub baseline: Vec<PathBuf>,
    /// Further runs on the same side as `paths`.
    pub runs: Vec<PathBuf>,
    pub wants_new_window: bool,
}
