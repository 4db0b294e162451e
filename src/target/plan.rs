//! What to record, and the ways of asking a JVM for it.

use std::sync::Arc;

use itertools::Itertools;

use super::processes::program_of;
use super::settings;
use crate::analysis::cpu::timing;
use crate::analysis::runtime::setup;
use crate::jvm::advice;
use crate::jvm::advice::{EventSettings, JFC_NAME, Jdk, RecordingNeed, enabling, quote};
use crate::model::{event, units};
use crate::query::Query;
use crate::store::Method;
use crate::{Error, Result};

/// How long the JVM may search for paths to GC roots.
const CUTOFF: &str = "cutoff";
/// A hang shows as the same stack in several dumps, so a recording gets about this many.
const THREAD_DUMPS: u32 = 6;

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
    Same(Arc<EventSettings>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct RecordingPlan {
    pub preset: Preset,
    pub seconds: u32,
    /// The JVM stands still while it finds the paths to GC roots.
    pub with_gc_roots: bool,
}

/// A text to paste, and where to paste it.
pub struct RecordingCommand {
    pub title: &'static str,
    pub text: String,
}

impl Default for RecordingPlan {
    fn default() -> Self {
        Self { preset: Preset::General, seconds: 30, with_gc_roots: false }
    }
}

impl Preset {
    /// The preset's title, and a description of what it records.
    pub fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::General => ("General", "The JDK's profile settings, and thread dumps"),
            Self::Cpu => ("CPU", "Samples every 5 ms, and CPU time on JDK 25 for Linux"),
            Self::Allocation => ("Allocation", "More allocation samples"),
            Self::Locks => ("Locks", "Waits from 1 ms, and thread dumps"),
            Self::Leaks => ("Leaks", "Objects that stay alive, and where they were allocated"),
            Self::Timing(_) => ("Timing", "Counts and times the calls of the highlighted methods"),
            Self::Same(_) => ("As before", "The settings of the open recording"),
        }
    }

    /// Why this JVM cannot record it, if it cannot.
    pub fn obstacle(&self, jdk: &Jdk) -> Option<String> {
        match self {
            Self::General => None,
            Self::Leaks => {
                jdk.obstacle(event::OLD_OBJECT_SAMPLE).or_else(|| jdk.obstacle_to_files())
            }
            Self::Timing(methods) => jdk.obstacle(event::METHOD_TIMING).or_else(|| {
                let how =
                    "First highlight a method that can be timed, in the flame graph or a table.";
                timing::filter(methods).is_none().then(|| how.to_owned())
            }),
            _ => jdk.obstacle_to_files(),
        }
    }

    pub fn wants_gc_roots(&self) -> bool {
        let Self::Same(settings) = self else { return *self == Self::Leaks };
        let setting =
            |name: &str| settings.get(&(event::OLD_OBJECT_SAMPLE.to_owned(), name.to_owned()));
        setting("enabled").is_some_and(|it| it == "true")
            && setting(CUTOFF).is_some_and(|it| it != "0" && units::parse_duration(it) != Some(0))
    }
}

impl RecordingPlan {
    /// Returns a plan that repeats a recording, with the recorded program and its JVM's version.
    pub fn like(query: Query) -> Result<(Self, Option<String>, u32)> {
        let mut settings = setup::first_settings(query)?;
        settings.retain(|_, value| !value.contains(char::is_control));
        let preset =
            if settings.is_empty() { Preset::General } else { Preset::Same(settings.into()) };
        let seconds = (query.recording.duration_ns as f64 / 1e9).round().clamp(5.0, 600.0) as u32;
        let program = setup::command(query)?.map(|command| program_of(&command).to_owned());
        let plan = Self { with_gc_roots: preset.wants_gc_roots(), preset, seconds };
        Ok((plan, program, Jdk::of(query)?.version))
    }

    fn need(&self, jdk: &Jdk) -> RecordingNeed {
        let dumps = format!("period={}s", (self.seconds / THREAD_DUMPS).clamp(1, 60));
        let parts: &[(&str, &str)] = match &self.preset {
            Preset::General if jdk.obstacle_to_files().is_some() => &[],
            Preset::General => &[(&dumps, "ThreadDump")],
            Preset::Cpu => &[
                ("period=5ms", "ExecutionSample"),
                ("throttle=10ms stackTrace=true", "CPUTimeSample"),
            ],
            Preset::Allocation if jdk.can_write(event::OBJECT_ALLOCATION_SAMPLE) => {
                &[("throttle=2000/s", "ObjectAllocationSample")]
            }
            Preset::Allocation => {
                &[("stackTrace=true", "ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB")]
            }
            Preset::Locks => &[
                ("threshold=1ms", "JavaMonitorEnter JavaMonitorWait ThreadPark"),
                (&dumps, "ThreadDump"),
            ],
            Preset::Leaks => &[("stackTrace=true", "OldObjectSample")],
            Preset::Timing(methods) => {
                let filter = timing::filter(methods).unwrap_or_default();
                let need = RecordingNeed::for_events(&[event::METHOD_TIMING])
                    .measuring(event::METHOD_TIMING, &filter);
                return RecordingNeed { with_gc_roots: self.with_gc_roots, ..need };
            }
            Preset::Same(settings) => {
                // The option for paths would lift a cutoff, so it is used only if there is none.
                let with_gc_roots = self.with_gc_roots && !self.preset.wants_gc_roots();
                let need =
                    RecordingNeed { settings: EventSettings::clone(settings), with_gc_roots };
                let is_declined = !self.with_gc_roots && self.preset.wants_gc_roots();
                return if is_declined {
                    need.with(event::OLD_OBJECT_SAMPLE, CUTOFF, "0ns")
                } else {
                    need
                };
            }
        };
        let settings = parts.iter().flat_map(|(values, types)| enabling(values, types));
        let settings = settings.filter(|((event_type, _), _)| jdk.can_write(event_type)).collect();
        RecordingNeed { settings, with_gc_roots: self.with_gc_roots }
    }

    /// Whether the settings are too many, or the JVM too old, to give them as options.
    pub fn needs_file(&self, jdk: &Jdk) -> bool {
        matches!(self.preset, Preset::Same(_)) || jdk.needs_file(&self.need(jdk))
    }

    /// A standalone `.jfc`. Unless repeating a recording, it omits the environment and processes.
    pub fn jfc(&self, jdk: &Jdk) -> String {
        let mut all = if let Preset::Same(_) = self.preset {
            EventSettings::new()
        } else {
            settings::usual()
        };
        all.extend(self.need(jdk).settings);
        advice::jfc(&all).join("\n") + "\n"
    }

    /// The parameters of `JFR.start`. `jfc` is the settings file, [if needed](Self::needs_file).
    pub(crate) fn parameters(&self, jdk: &Jdk, jfc: &str) -> Result<Vec<String>> {
        if let Some(obstacle) = self.preset.obstacle(jdk) {
            return Err(Error::Usage(obstacle));
        }
        Ok(match self.preset {
            Preset::Same(_) => Jdk::parameters_of_file(&self.need(jdk), jfc),
            _ => jdk.parameters(&self.need(jdk), jfc),
        })
    }

    /// Commands for recording a JVM that is out of reach, quoted for a POSIX shell.
    pub fn recipes(&self, jdk: &Jdk) -> Result<[RecordingCommand; 3]> {
        let mut parameters = self.parameters(jdk, JFC_NAME)?;
        let for_jmh = jdk.start_option("benchmark.jfr", &parameters);
        parameters.push(format!("duration={}s", self.seconds));
        let words = parameters.iter().map(|it| quote(it)).join(" ");
        let recipes = [
            ("For a running JVM", format!("jcmd PID JFR.start {words} filename=app.jfr")),
            ("As a JVM option", jdk.start_option("app.jfr", &parameters)),
            ("For one JMH benchmark", format!("-f 1 -jvmArgsAppend {for_jmh}")),
        ];
        Ok(recipes.map(|(title, text)| RecordingCommand { title, text }))
    }
}
