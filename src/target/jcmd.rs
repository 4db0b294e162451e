//! Finds `jcmd`, runs it, and reads its answers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;
use process_control::{ChildExt, Control};

use super::processes;
use super::processes::Process;
use crate::jvm::advice::Jdk;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Jcmd(PathBuf);

/// A recording that is under way in a JVM.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Running {
    pub id: u32,
    pub name: String,
}

impl Jcmd {
    /// `chosen` is a JDK's folder or `jcmd` itself. If it is empty, tries `JAVA_HOME`, then `PATH`.
    pub fn find(chosen: &Path) -> Result<Self> {
        let in_jdk = |home: &Path| which::which(home.join("bin").join("jcmd")).ok();
        if !chosen.as_os_str().is_empty() {
            let program = || {
                which::which(chosen).ok().filter(|it| it.file_stem().is_some_and(|it| it == "jcmd"))
            };
            let missing = || Error::External(format!("There is no jcmd at {}.", chosen.display()));
            return in_jdk(chosen).or_else(program).map(Self).ok_or_else(missing);
        }
        let found = std::env::var_os("JAVA_HOME").and_then(|home| in_jdk(home.as_ref()));
        found.or_else(|| which::which("jcmd").ok()).map(Self).ok_or_else(|| {
            Error::External(
                "Recording needs jcmd, which comes with a JDK but not with a JRE. It is neither under \
                 JAVA_HOME nor on the PATH. Name a JDK's folder below."
                    .to_owned(),
            )
        })
    }

    /// The user's JVMs. This attaches to none of them.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let read = |line: &str| {
            let (pid, command) = line.split_once(' ').unwrap_or((line, ""));
            Some(Process::new(pid.parse().ok()?, command))
        };
        // jcmd lists only the JVMs that keep their counters in a file.
        let listed = self.run(&["-l"])?;
        let all = listed.lines().filter_map(read).chain(processes::launched()?);
        let all = all.unique_by(|it| it.pid).filter(|it| it.program() != "JCmd");
        Ok(all.sorted_by_key(|it| it.pid).collect())
    }

    /// Fails unless `pid` is a JVM, since attaching sends a signal that ends most other programs.
    pub fn process(&self, pid: u32) -> Result<Process> {
        let listed = self.processes()?.into_iter().find(|it| it.pid == pid);
        listed.map_or_else(|| processes::embedding(pid), Ok)
    }

    pub fn jdk(&self, pid: u32) -> Result<Jdk> {
        let version = self.ask(pid, &["VM.version"])?;
        Jdk::answering(&version, &self.ask(pid, &["VM.flags"])?).ok_or_else(|| refusal(&version))
    }

    pub fn running(&self, pid: u32) -> Result<Vec<Running>> {
        // A line reads "Recording 1: name=main maxsize=250.0MB (running)".
        let read = |line: &str| {
            let (id, rest) = line
                .strip_prefix("Recording ")?
                .strip_suffix("(running)")?
                .split_once(": name=")?;
            let ends = [" duration=", " maxsize=", " maxage="]
                .map(|it| rest.find(it).unwrap_or(rest.len()));
            Some(Running {
                id: id.parse().ok()?,
                name: rest[..ends.into_iter().min()?].trim().to_owned(),
            })
        };
        Ok(self.ask(pid, &["JFR.check"])?.lines().filter_map(|line| read(line.trim())).collect())
    }

    pub(crate) fn ask(&self, pid: u32, words: &[&str]) -> Result<String> {
        // The number 0 would address every JVM.
        let pid =
            std::num::NonZero::new(pid).ok_or_else(|| refusal("0 is no process"))?.to_string();
        let answer = self.run(&[&[&*pid], words].concat())?;
        Ok(answer.strip_prefix(&format!("{pid}:")).unwrap_or(&answer).trim().to_owned())
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.0);
        // These are meant for the user's program, and could start an agent or a recording in jcmd.
        command
            .args(arguments)
            .stdin(Stdio::null())
            .env_remove("JAVA_TOOL_OPTIONS")
            .env_remove("_JAVA_OPTIONS");
        crate::platform::without_console(&mut command);
        // Writing a recording, with paths to GC roots, can take minutes.
        let writes = arguments.iter().any(|word| ["JFR.dump", "JFR.stop"].contains(word));
        let patience = Duration::from_secs(if writes { 600 } else { 30 });
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let output = child.and_then(|child| {
            child.controlled_with_output().time_limit(patience).terminate_for_timeout().wait()
        });
        let output = output.map_err(|error| {
            Error::External(format!("Cannot start {}: {error}.", self.0.display()))
        })?;
        let silent = || Error::External("The JVM does not answer. It may be suspended.".to_owned());
        let output = output.ok_or_else(silent)?;
        let [text, complaint] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        if output.status.success() {
            Ok(text.into_owned())
        } else {
            Err(refusal(&format!("{complaint}{text}")))
        }
    }
}

/// `jcmd` also ends with success when the JVM has refused, so its words are all there is.
pub(super) fn refusal(answer: &str) -> Error {
    let words =
        answer.lines().filter(|line| !line.starts_with(char::is_whitespace) && !line.is_empty());
    Error::External(format!("The JVM answered: {}", words.take(3).join(" ")))
}
