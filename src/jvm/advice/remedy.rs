//! Spells a need for one JVM.

use std::fmt;

use itertools::Itertools;
use regex::regex;

use super::jdk::{Build, Jdk};
use super::need::{EventSettings, RecordingNeed, jfc};
use crate::model::event;
use crate::query::Remedy;

/// From this version on, event settings can be given as options, and need no file.
const INLINE_SETTINGS: u32 = 17;
const WITH_GC_ROOTS: &str = "path-to-gc-roots=true";
pub const JFC_NAME: &str = "debrief.jfc";
/// The manual's name for a recording would overwrite the one that is being read.
const NEXT_RECORDING: &str = "next.jfr";

impl Remedy {
    /// A sentence that starts with `purpose` and ends with what to paste, if there is anything.
    pub fn for_purpose(&self, purpose: &str) -> Option<String> {
        self.text().ok().map(|means| format!("{purpose}, record with {means}"))
    }

    fn text(&self) -> Result<String, &str> {
        match self {
            Self::Record { option, jfc: None } => Ok(option.clone()),
            Self::Record { option, jfc: Some(jfc) } => {
                Ok(format!("{option} and this in {JFC_NAME}: {jfc}"))
            }
            Self::Impossible(reason) => Err(reason),
        }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.text() {
            Ok(means) => write!(out, "Record with {means}"),
            Err(reason) => out.write_str(reason),
        }
    }
}

impl Jdk {
    /// Says how to record all of these types that this JVM can write.
    pub fn remedy_for(&self, event_types: &[impl AsRef<str>]) -> Remedy {
        self.profiler_remedy(event_types)
            .unwrap_or_else(|| self.remedy(RecordingNeed::for_events(event_types)))
    }

    /// Says how to record the first of these types that this JVM can write.
    pub fn remedy_for_any(&self, event_types: &[&str]) -> Remedy {
        let first = event_types.iter().find(|it| it.starts_with("jdk.") && self.can_write(it));
        self.profiler_remedy(event_types)
            .unwrap_or_else(|| self.remedy_for(first.or(event_types.first()).copied().as_slice()))
    }

    /// The JVM options that record as much of the need as this JVM can.
    pub fn remedy(&self, mut need: RecordingNeed) -> Remedy {
        let obstacle = need.event_types().find_map(|it| self.obstacle(it));
        need.settings.retain(|(event_type, _), _| self.can_write(event_type));
        if let Some(reason) = obstacle.filter(|_| need.settings.is_empty()) {
            return Remedy::Impossible(reason);
        }
        let needs_file = self.needs_file(&need);
        if let Some(reason) = self.obstacle_to_files().filter(|_| needs_file) {
            return Remedy::Impossible(reason);
        }
        let parameters = self.parameters(&need, JFC_NAME);
        let start = self.start_option(NEXT_RECORDING, &parameters);
        let option = need.jvm_option().into_iter().chain([&*start]).join(" ");
        let jfc = needs_file.then(|| jfc(&need.settings).iter().map(|it| it.trim()).collect());
        Remedy::Record { option, jfc }
    }

    /// Why this JVM cannot read a `.jfc` file of ours, if it cannot.
    pub fn obstacle_to_files(&self) -> Option<String> {
        (self.build != Build::Open)
            .then(|| format!("{self} needs settings for that in a .jfc file of its own kind."))
    }

    pub fn needs_file(&self, need: &RecordingNeed) -> bool {
        let mut settings = need.settings.iter();
        !self.takes_inline(&need.settings)
            && !settings.all(|((event, name), value)| self.profile_has(event, name, value))
    }

    /// An option has no escapes, and the name of a program's own type could hold a comma.
    fn takes_inline(&self, settings: &EventSettings) -> bool {
        self.build == Build::Open
            && self.version >= INLINE_SETTINGS
            && settings.keys().all(|(event_type, _)| regex!(r"^[\w.$]+$").is_match(event_type))
    }

    /// The parameters of `JFR.start`, with settings in `file` if they [need one](Self::needs_file).
    pub fn parameters(&self, need: &RecordingNeed, file: &str) -> Vec<String> {
        let mut parameters = vec!["settings=profile".to_owned()];
        parameters.extend(self.needs_file(need).then(|| format!("settings={file}")));
        parameters.extend(need.with_gc_roots.then(|| WITH_GC_ROOTS.to_owned()));
        if self.takes_inline(&need.settings) {
            parameters.extend(need.settings.iter().map(|((event, name), value)| {
                // A plus adds a type that `profile` does not list.
                let plus = if regex!(r"^jdk\.\w+$").is_match(event) { "" } else { "+" };
                format!("{plus}{event}#{name}={value}")
            }));
        }
        parameters
    }

    /// The parameters of `JFR.start` for a file that takes the place of `profile`.
    pub fn parameters_of_file(need: &RecordingNeed, file: &str) -> Vec<String> {
        let roots = need.with_gc_roots.then(|| WITH_GC_ROOTS.to_owned());
        [format!("settings={file}")].into_iter().chain(roots).collect()
    }

    /// Records from the JVM's start, quoted for a shell. Every JDK takes `=` after the option.
    pub fn start_option(&self, file: &str, parameters: &[String]) -> String {
        let parameters = format!("filename={file},{}", parameters.join(","));
        match self.build {
            Build::Commercial => format!(
                "-XX:+UnlockCommercialFeatures -XX:+FlightRecorder {}",
                quote(&format!("-XX:StartFlightRecording=dumponexit=true,{parameters}"))
            ),
            _ => quote(&format!("-XX:StartFlightRecording={parameters}")),
        }
    }

    /// Says how to record these types, if async-profiler made the recording and has some of them.
    pub fn profiler_remedy(&self, event_types: &[impl AsRef<str>]) -> Option<Remedy> {
        let options = event_types.iter().find_map(|name| match name.as_ref() {
            event::EXECUTION_SAMPLE => Some("-e cpu"),
            event::JAVA_MONITOR_ENTER => Some("--lock 1ms"),
            event::OBJECT_ALLOCATION_IN_NEW_TLAB => Some("--alloc 512k"),
            event::PROFILER_LIVE_OBJECT if self.version >= 11 => Some("--alloc 512k --live"),
            _ => None,
        })?;
        self.is_profiled.then(|| self.profiler(options))
    }

    /// The command that runs async-profiler with these options.
    pub fn profiler(&self, options: &str) -> Remedy {
        let cannot = |why| Remedy::Impossible(format!("It takes async-profiler, which {why}."));
        match (self.build, self.system.as_deref()) {
            (Build::NativeImage, _) => cannot("does not attach to a native image"),
            (_, Some("windows")) => cannot("does not run on Windows"),
            _ => {
                let option = format!("asprof {options} -f {NEXT_RECORDING} PID");
                Remedy::Record { option, jfc: None }
            }
        }
    }

    /// How to pass on this JVM's recording without the events of these types.
    pub fn how_to_scrub(&self, event_types: &str) -> String {
        match self.build {
            Build::Commercial => {
                format!("{self} is too old for jfr scrub to be relied on, so do not share it.")
            }
            _ => format!(
                "Share only a copy without them. It still has the names of threads and files, and \
                 exceptions' messages. The jfr of JDK 19 or later makes one, also of older files: \
                 jfr scrub --exclude-events {event_types} app.jfr clean.jfr"
            ),
        }
    }
}

/// A word that needs no quotes gets none, and so also works in a shell that has other ones.
pub fn quote(word: &str) -> String {
    let is_plain = regex!(r"^[A-Za-z0-9+-][A-Za-z0-9_=.,:/+#-]*$").is_match(word);
    if is_plain { word.to_owned() } else { shell_words::quote(word).into_owned() }
}
