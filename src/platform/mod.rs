//! All the code that is particular to Windows or macOS.
//!
//! `.ci/other-systems` type-checks this module alone, with Rust 1.96. It can therefore use nothing
//! else in the crate, and each function has one signature for all systems.

#[cfg(all(feature = "gui", target_os = "macos"))]
mod finder;

use std::ffi::c_int;
use std::fs::Metadata;
#[cfg(all(feature = "gui", unix))]
pub use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
#[cfg(feature = "gui")]
use std::{io, path::Path, path::PathBuf};

#[cfg(all(feature = "gui", windows))]
pub use uds_windows::{UnixListener, UnixStream};

/// This is zero on Windows, where an open file cannot be replaced.
#[cfg_attr(windows, expect(unused_variables))]
pub fn inode(metadata: &Metadata) -> u64 {
    cfg_select! {
        unix => std::os::unix::fs::MetadataExt::ino(metadata),
        _ => 0,
    }
}

/// Keeps other users out. On Windows a folder inherits the privacy of the user's profile.
#[cfg(feature = "gui")]
#[cfg_attr(windows, expect(unused_variables))]
pub fn make_private(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Windows would otherwise open a console for a program that the window starts.
pub fn without_console(command: &mut Command) -> &mut Command {
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
    }
    command
}

/// Passes on the files that macOS opens by an event. Call it after winit has built its event loop,
/// and before that runs.
#[cfg(feature = "gui")]
#[cfg_attr(not(target_os = "macos"), expect(unused_variables))]
pub fn on_open_event(open: fn(Vec<PathBuf>)) {
    #[cfg(target_os = "macos")]
    finder::listen(open);
}

/// Which of the `usual` signals would end this process, and the hang-up of a closed terminal where
/// there is one. A signal that is ignored, as under `nohup`, is left out.
pub fn ending_signals(usual: &[c_int]) -> Vec<c_int> {
    #[cfg(unix)]
    {
        // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only reads.
        let is_heeded = |&signal: &c_int| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        };
        usual.iter().copied().chain([libc::SIGHUP]).filter(is_heeded).collect()
    }
    #[cfg(not(unix))]
    usual.to_vec()
}

/// Reading a mapped file that has been cut short raises SIGBUS, which this makes an ordinary
/// failure. Windows does not let a mapped file be cut short.
pub fn explain_bus_errors() {
    #[cfg(unix)]
    {
        use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

        extern "C" fn explain(_: libc::c_int) {
            static IS_EXPLAINED: AtomicBool = AtomicBool::new(false);
            const MESSAGE: &str = "debrief: A recording was changed while it was being read; \
                run the command again.\n";
            // Any other thread returns to its fault, and so waits here for the exit.
            if !IS_EXPLAINED.swap(true, Relaxed) {
                // SAFETY: both may be called in a signal handler, and the text is static.
                unsafe {
                    libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
                    libc::_exit(2);
                }
            }
        }
        // SAFETY: the handler has the signature that `signal` expects, and is safe at any moment.
        unsafe { libc::signal(libc::SIGBUS, explain as *const () as libc::sighandler_t) };
    }
}
