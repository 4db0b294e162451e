//! A hidden file that takes another's place once it is whole, and is otherwise removed.
//!
//! A signal that would end the process is put off until the last draft is gone. Writing fails in
//! the meantime, so that takes a moment.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};
use tempfile::NamedTempFile;

use crate::platform;

pub struct Draft {
    /// This field comes first, so that the file is removed before the signal takes effect.
    file: NamedTempFile,
    reprieve: Reprieve,
}

impl Draft {
    pub fn beside(path: &Path) -> io::Result<Self> {
        let (reprieve, folder) = (Reprieve::begin(), path.parent().unwrap_or(path));
        // It is made as any new file is, since the usual temporary file is private to its owner.
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(replaced) = path.metadata() {
            file.as_file().set_permissions(replaced.permissions())?;
        }
        Ok(Self { file, reprieve })
    }

    pub fn replace(self, path: &Path) -> io::Result<()> {
        self.reprieve.check()?;
        self.file.persist(path).map(drop).map_err(|error| error.error)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.reprieve.check()?;
        self.file.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Signals {
    reprieves: Mutex<usize>,
    end_the_process: Arc<AtomicBool>,
    /// This is zero until a signal arrives.
    caught: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let (end_the_process, caught) =
        (Arc::new(AtomicBool::new(true)), Arc::<AtomicUsize>::default());
    for signal in platform::ending_signals(TERM_SIGNALS) {
        flag::register_usize(signal, caught.clone(), signal as usize)
            .and_then(|_| flag::register_conditional_default(signal, end_the_process.clone()))
            .expect("these signals can be caught");
    }
    Signals { reprieves: Mutex::new(0), end_the_process, caught }
});

/// While a reprieve exists, signals are only noted.
struct Reprieve(&'static Signals);

impl Reprieve {
    fn begin() -> Self {
        let mut reprieves = SIGNALS.reprieves.lock();
        *reprieves += 1;
        SIGNALS.end_the_process.store(false, SeqCst);
        Self(&SIGNALS)
    }

    fn check(&self) -> io::Result<()> {
        match self.0.caught.load(SeqCst) {
            0 => Ok(()),
            _ => Err(io::Error::other("it was interrupted")),
        }
    }
}

impl Drop for Reprieve {
    fn drop(&mut self) {
        let mut reprieves = self.0.reprieves.lock();
        *reprieves -= 1;
        if *reprieves == 0 {
            self.0.end_the_process.store(true, SeqCst);
            // A shell stops a loop only if the signal itself ended the command.
            if let signal @ 1.. = self.0.caught.load(SeqCst) {
                let _ = low_level::emulate_default_handler(signal as c_int);
            }
        }
    }
}
