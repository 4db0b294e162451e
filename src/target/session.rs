//! A recording that Debrief has started. The JVM ends it by itself, even if Debrief has gone.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::jcmd::{Jcmd, Running, refusal};
use super::plan::RecordingPlan;
use super::processes;
use super::processes::Process;
use crate::{Error, Result, Task};

/// Each check starts another JVM, which would disturb the recording, so checks begin after it.
const CHECK_PERIOD: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(50);

pub struct StartedRecording {
    jcmd: Jcmd,
    pub process: Process,
    pub file: PathBuf,
    running: Running,
    pub plan: RecordingPlan,
    began: Instant,
}

impl StartedRecording {
    pub fn start(jcmd: Jcmd, process: Process, plan: RecordingPlan, folder: &Path) -> Result<Self> {
        let (jdk, file) = (jcmd.jdk(process.pid)?, new_file(folder, &process)?);
        let cannot_write =
            |error| Error::External(format!("Cannot write in {}: {error}.", folder.display()));
        let jfc =
            tempfile::Builder::new().suffix(".jfc").tempfile_in(folder).map_err(cannot_write)?;
        std::fs::write(&jfc, plan.jfc(&jdk)).map_err(cannot_write)?;
        let mut options = plan.parameters(&jdk, &quoted(jfc.path())?)?;
        let name = format!("debrief-{}", jiff::Timestamp::now().as_millisecond());
        options.extend([format!("name={name}"), format!("duration={}s", plan.seconds)]);
        options.extend([format!("filename={}", quoted(&file)?), "dumponexit=true".to_owned()]);
        let words: Vec<_> =
            ["JFR.start"].into_iter().chain(options.iter().map(String::as_str)).collect();
        let answer = jcmd.ask(process.pid, &words)?;
        let id = answer
            .split_once("Started recording ")
            .and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let running = Running { id: id.ok_or_else(|| refusal(&answer))?, name };
        Ok(Self { jcmd, process, file, running, plan, began: Instant::now() })
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Ends the recording early. [`Self::wait`] then returns.
    pub fn stop(&self) -> Result<()> {
        let answer = self
            .jcmd
            .ask(self.process.pid, &["JFR.stop", &format!("name={}", self.running.name)])?;
        if answer.contains("Stopped") || self.is_written() { Ok(()) } else { Err(refusal(&answer)) }
    }

    /// Copies what the recording holds so far to a new file.
    pub fn dump(&self) -> Result<PathBuf> {
        dump(
            &self.jcmd,
            &self.process,
            &self.running,
            self.file.parent().unwrap_or(&self.file),
            false,
        )
    }

    /// Waits until the recording has ended and its file is whole.
    pub fn wait(&self, task: &Task) -> Result<PathBuf> {
        let mut checked = Instant::now();
        loop {
            task.check()?;
            std::thread::sleep(TICK);
            let is_due = self.elapsed().as_secs() > self.plan.seconds.into()
                && checked.elapsed() > CHECK_PERIOD;
            if !self.is_written() && !is_due {
                continue;
            }
            // The JVM forgets a recording once it has written it.
            let is_known = processes::is_alive(self.process.pid)?
                && self
                    .jcmd
                    .ask(self.process.pid, &["JFR.check"])
                    .ok()
                    .is_none_or(|it| it.contains(&self.running.name));
            match (is_known, self.is_written()) {
                (false, true) => return Ok(self.file.clone()),
                (false, false) => {
                    let program = self.process.program();
                    return Err(Error::External(format!(
                        "{program} ended without writing its recording."
                    )));
                }
                _ => checked = Instant::now(),
            }
        }
    }

    fn is_written(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.len() > 0)
    }
}

/// Copies what a recording holds so far, and leaves it running.
pub fn dump(
    jcmd: &Jcmd,
    process: &Process,
    running: &Running,
    folder: &Path,
    with_gc_roots: bool,
) -> Result<PathBuf> {
    let file = new_file(folder, process)?;
    let options = [
        format!("name={}", running.id),
        format!("filename={}", quoted(&file)?),
        format!("path-to-gc-roots={with_gc_roots}"),
    ];
    let answer = jcmd.ask(process.pid, &["JFR.dump", &options[0], &options[1], &options[2]])?;
    if answer.contains("Dumped") { Ok(file) } else { Err(refusal(&answer)) }
}

/// A name that no file in the folder has yet.
fn new_file(folder: &Path, process: &Process) -> Result<PathBuf> {
    let cannot =
        |error| Error::External(format!("Cannot make the folder {}: {error}.", folder.display()));
    let folder = std::fs::create_dir_all(folder)
        .and_then(|()| std::path::absolute(folder))
        .map_err(cannot)?;
    let program: String =
        process.program().chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    let time = jiff::Timestamp::now()
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%F-%H%M%S")
        .to_string();
    let numbered = (2..).map(|number| format!("-{number}"));
    let mut files = [String::new()]
        .into_iter()
        .chain(numbered)
        .map(|it| folder.join(format!("{program}-{time}{it}.jfr")));
    Ok(files.find(|file| file.symlink_metadata().is_err()).unwrap_or(folder))
}

/// The JVM reads quotes itself, knows no escapes, and fills in `%p` and `%t`.
fn quoted(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['"', '\'', '%', '\n', ',']));
    let awkward = || {
        Error::External(format!(
            "jcmd cannot spell {}. Choose a folder with no quotes, commas or %.",
            path.display()
        ))
    };
    text.map(|text| format!("'{text}'")).ok_or_else(awkward)
}
