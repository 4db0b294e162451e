//! Finds `jcmd`, runs it, and reads its answers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;
use process_control::{ChildExt, Control};

use crate::query::secrets::mask_options;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Jcmd(PathBuf);

/// A JVM of the same user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    /// Its main class or jar and its arguments, with secrets masked.
    pub command: String,
}

/// A recording that is under way in a JVM.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Running {
    pub id: u32,
    pub name: String,
}

impl Process {
    /// Its main class or jar, without a package or folder.
    pub fn program(&self) -> &str {
        program_of(&self.command)
    }
}

pub(super) fn program_of(command: &str) -> &str {
    // A source file is run by the compiler's launcher.
    let main =
        command.split(' ').find(|word| !word.contains("javac.launcher.")).unwrap_or_default();
    let main = main.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = [".jar", ".war", ".java"].iter().find_map(|ending| main.strip_suffix(ending));
    stem.unwrap_or_else(|| crate::store::simple_name(main))
}

impl Jcmd {
    /// `chosen` is a JDK's folder or the program itself. If it is empty, `JAVA_HOME` and then `PATH` say.
    pub fn find(chosen: &Path) -> Result<Self> {
        let in_jdk = |home: &Path| which::which(home.join("bin").join("jcmd")).ok();
        if !chosen.as_os_str().is_empty() {
            let program = || {
                which::which(chosen).ok().filter(|it| it.file_stem().is_some_and(|it| it == "jcmd"))
            };
            let missing = || Error::Invalid(format!("There is no jcmd at {}.", chosen.display()));
            return in_jdk(chosen).or_else(program).map(Self).ok_or_else(missing);
        }
        let found = std::env::var_os("JAVA_HOME").and_then(|home| in_jdk(home.as_ref()));
        found.or_else(|| which::which("jcmd").ok()).map(Self).ok_or_else(|| {
            Error::Invalid(
                "Recording needs jcmd, which comes with a JDK but not with a JRE. It is neither under \
                 JAVA_HOME nor on the PATH. Name a JDK's folder below."
                    .to_owned(),
            )
        })
    }

    /// This attaches to none of them.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let read = |line: &str| {
            let (pid, command) = line.split_once(' ').unwrap_or((line, ""));
            Some(Process { pid: pid.parse().ok()?, command: mask_options(command.trim()) })
        };
        let processes = self.run(&["-l"])?.lines().filter_map(read).collect_vec();
        Ok(processes
            .into_iter()
            .filter(|it| it.program() != "JCmd")
            .sorted_by_key(|it| it.pid)
            .collect())
    }

    /// The JVM's major version, such as 8 or 25.
    pub fn version(&self, pid: u32) -> Result<u32> {
        let answer = self.ask(pid, &["VM.version"])?;
        let version = answer.lines().find_map(|line| major_version(line.strip_prefix("JDK ")?));
        version.ok_or_else(|| refusal(&answer))
    }

    pub fn running(&self, pid: u32) -> Result<Vec<Running>> {
        // As in "Recording 1: name=main maxsize=250.0MB (running)".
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

    pub(super) fn ask(&self, pid: u32, words: &[&str]) -> Result<String> {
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
            Error::Invalid(format!("Cannot start {}: {error}.", self.0.display()))
        })?;
        let silent = || Error::Invalid("The JVM does not answer. It may be suspended.".to_owned());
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

/// Of `25.0.2`, `8.0_402` or `1.8.0`.
pub(super) fn major_version(version: &str) -> Option<u32> {
    version
        .strip_prefix("1.")
        .unwrap_or(version)
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// `jcmd` also ends with success when the JVM has refused, so its words are all there is.
pub(super) fn refusal(answer: &str) -> Error {
    let words =
        answer.lines().filter(|line| !line.starts_with(char::is_whitespace) && !line.is_empty());
    Error::Invalid(format!("The JVM answered: {}", words.take(3).join(" ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_and_versions_are_read() {
        let commands =
            ["com.acme.Main -p 80", "/srv/shop-1.2.jar", "jdk.jcmd/sun.tools.jcmd.JCmd -l", ""];
        assert_eq!(
            program_of("jdk.compiler/com.sun.tools.javac.launcher.Main a/Tool.java"),
            "Tool"
        );
        assert_eq!(commands.map(program_of), ["Main", "shop-1.2", "JCmd", ""]);
        assert_eq!(
            ["25.0.2", "8.0_402", "1.8.0_292-b10", "26-ea"].map(major_version),
            [25, 8, 8, 26].map(Some)
        );
    }
}
