//! What to record, and the ways of asking a JVM for it.

use std::sync::Arc;

use itertools::Itertools;

use super::jcmd::{major_version, program_of};
use super::settings::{self, Settings, enabling};
use crate::analysis::{setup, timing};
use crate::query::Query;
use crate::store::Method;
use crate::{Error, Result};

/// From this version on, event settings can be given as options, and need no file.
const INLINE_SETTINGS: u32 = 17;
pub(super) const JFC_NAME: &str = "debrief.jfc";

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Preset {
    #[default]
    General,
    Cpu,
    Allocation,
    Locks,
    Leaks,
    Timing(Vec<Arc<Method>>),
    /// The settings of an earlier recording, so that the two can be compared.
    Same(Arc<Settings>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub preset: Preset,
    pub seconds: u32,
    /// The JVM stands still while it finds them.
    pub with_gc_roots: bool,
}

/// A text to paste, and where.
pub struct Recipe {
    pub title: &'static str,
    pub text: String,
}

impl Default for Plan {
    fn default() -> Self {
        Self { preset: Preset::General, seconds: 30, with_gc_roots: false }
    }
}

impl Preset {
    /// Its title, and what it records.
    pub fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::General => ("General", "A little of everything, as the JDK's profile settings"),
            Self::Cpu => ("CPU", "Samples every 5 ms, and CPU time on JDK 25 for Linux"),
            Self::Allocation => ("Allocation", "More allocation samples"),
            Self::Locks => ("Locks", "Waits from 1 ms, and a thread dump every 10 s"),
            Self::Leaks => ("Leaks", "Objects that stay alive, and where they were allocated"),
            Self::Timing(_) => ("Timing", "Counts and times the calls of the highlighted methods"),
            Self::Same(_) => ("As before", "The settings of the open recording"),
        }
    }

    /// Why a JVM of this version cannot record it, if it cannot.
    pub fn obstacle(&self, version: u32) -> Option<&'static str> {
        match self {
            Self::Timing(_) if version < 25 => Some("Timing methods needs JDK 25."),
            Self::Timing(methods) if timing::filter(methods).is_none() => {
                Some("First highlight a method that can be timed, in the flame graph or a table.")
            }
            _ => None,
        }
    }

    /// What it changes in the JDK's `profile`.
    fn changes(&self, version: u32) -> Settings {
        let parts: &[(&str, &str)] = match self {
            Self::General => &[],
            Self::Cpu if version >= 25 => &[
                ("period=5ms", "ExecutionSample"),
                ("throttle=10ms stackTrace=true", "CPUTimeSample"),
            ],
            Self::Cpu => &[("period=5ms", "ExecutionSample")],
            Self::Allocation if version >= 16 => &[("throttle=2000/s", "ObjectAllocationSample")],
            Self::Allocation => {
                &[("stackTrace=true", "ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB")]
            }
            Self::Locks => &[
                ("threshold=1ms", "JavaMonitorEnter JavaMonitorWait ThreadPark"),
                ("period=10s", "ThreadDump"),
            ],
            Self::Leaks => &[("stackTrace=true", "OldObjectSample")],
            Self::Timing(methods) => {
                let filter = timing::filter(methods).unwrap_or_default();
                return enabling(&format!("filter={filter} period=1s"), "MethodTiming").collect();
            }
            Self::Same(settings) => return Settings::clone(settings),
        };
        parts.iter().flat_map(|(values, types)| enabling(values, types)).collect()
    }
}

impl Plan {
    /// One that repeats a recording, with the program that it was of and that JVM's version.
    pub fn like(query: Query) -> Result<(Self, Option<String>, Option<u32>)> {
        let recording = query.recording;
        let mut settings = setup::last_settings(query)?;
        // Finding paths to GC roots pauses the JVM, so it is never done unasked.
        settings.retain(|(_, name), value| name != "cutoff" && !value.contains(char::is_control));
        let preset =
            if settings.is_empty() { Preset::General } else { Preset::Same(settings.into()) };
        let seconds = (recording.duration_ns as f64 / 1e9).round().clamp(5.0, 600.0) as u32;
        let program = setup::command(query)?.map(|command| program_of(&command).to_owned());
        let version = recording.jvms.iter().find_map(|jvm| major_version(jvm.version.as_ref()?));
        Ok((Self { preset, seconds, with_gc_roots: false }, program, version))
    }

    /// Whether the settings are too many, or the JVM too old, to give them as options.
    pub fn needs_file(&self, version: u32) -> bool {
        matches!(self.preset, Preset::Same(_))
            || (version < INLINE_SETTINGS && self.preset != Preset::General)
    }

    /// Complete in itself. It leaves out the environment and other processes, unless it repeats a recording.
    pub fn jfc(&self, version: u32) -> String {
        let mut all =
            if let Preset::Same(_) = self.preset { Settings::new() } else { settings::usual() };
        all.extend(self.preset.changes(version));
        settings::jfc(&all)
    }

    /// Those of `JFR.start`. `jfc` is where the settings are, if they [need a file](Self::needs_file).
    pub(super) fn options(&self, version: u32, jfc: &str) -> Result<Vec<String>> {
        if let Some(obstacle) = self.preset.obstacle(version) {
            return Err(Error::Invalid(obstacle.to_owned()));
        }
        let mut options =
            vec![format!("settings={}", if self.needs_file(version) { jfc } else { "profile" })];
        let changes =
            self.preset.changes(version).into_iter().filter(|_| !self.needs_file(version));
        options.extend(changes.map(|((event, name), value)| format!("{event}#{name}={value}")));
        options.extend(self.with_gc_roots.then(|| "path-to-gc-roots=true".to_owned()));
        Ok(options)
    }

    /// For a JVM that is out of reach, quoted for a POSIX shell.
    pub fn recipes(&self, version: u32) -> Result<[Recipe; 3]> {
        let mut options = self.options(version, JFC_NAME)?;
        let for_jmh =
            format!("-XX:StartFlightRecording={},filename=benchmark.jfr", options.join(","));
        options.extend([format!("duration={}s", self.seconds), "filename=app.jfr".to_owned()]);
        let words =
            ["jcmd", "PID", "JFR.start"].into_iter().chain(options.iter().map(String::as_str));
        let recipes = [
            ("For a running JVM", words.map(quote).join(" ")),
            ("As a JVM option", quote(&format!("-XX:StartFlightRecording={}", options.join(",")))),
            ("For one JMH benchmark", format!("-f 1 -jvmArgsAppend {}", quote(&for_jmh))),
        ];
        Ok(recipes.map(|(title, text)| Recipe { title, text }))
    }
}

/// An option needs no quotes for its `=` alone.
fn quote(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "=.,:/-".contains(c));
    if is_plain { word.to_owned() } else { shell_words::quote(word).into_owned() }
}
