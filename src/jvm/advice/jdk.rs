//! What is known of a JVM.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use regex::regex;

use crate::Result;
use crate::jvm::settings::texts;
use crate::model::{event, field};
use crate::query::Query;
use crate::store::Footprint;

/// Types that came with these versions and were not ported back.
const LANDMARKS: [(&str, u32); 4] = [
    (event::CPU_TIME_SAMPLE, 25),
    (event::JAVA_AGENT, 21),
    (event::SYSTEM_GC, 17),
    (event::MODULE_REQUIRE, 11),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Build {
    Open,
    /// Oracle's JDK before 11, whose recorder must be unlocked and has other names for its events.
    Commercial,
    NativeImage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Collector {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    Shenandoah,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Jdk {
    /// The major version, such as 8 or 25.
    pub version: u32,
    pub(crate) build: Build,
    pub(crate) collector: Option<Collector>,
    /// The operating system, as HotSpot names it: `linux`, `bsd` or `windows`.
    pub(crate) system: Option<String>,
    /// A recording lists every type that its JVM has, with events or without.
    pub(crate) event_types: Option<BTreeSet<Arc<str>>>,
    pub(crate) has_sampled_old_objects: bool,
    /// Whether async-profiler wrote the whole recording.
    pub(crate) is_profiled: bool,
}

impl Footprint for Jdk {
    fn bytes(&self) -> usize {
        self.event_types.as_ref().map_or(0, |types| types.len() * 32)
    }
}

impl Jdk {
    /// An OpenJDK of which nothing more is known.
    pub fn new(version: u32) -> Self {
        Self {
            version,
            build: Build::Open,
            collector: None,
            system: None,
            event_types: None,
            has_sampled_old_objects: false,
            is_profiled: false,
        }
    }

    /// The oldest of the selected JVMs, since later ones take its spelling too.
    pub fn of(query: Query) -> Result<Arc<Self>> {
        let (recording, jvms) = (query.recording, query.selection.jvms_only());
        let query = query.with(&jvms);
        recording.cache.get_or_compute(jvms.clone(), || {
            let is_profiled =
                (0..recording.segment_jvms().len()).all(|chunk| recording.is_from_profiler(chunk));
            let names = recording.event_types().map(|ty| ty.name.clone());
            let event_types = (!is_profiled).then(|| names.collect::<BTreeSet<_>>());
            let name = texts(query, event::JVM_INFORMATION, field::jvmName)?.iter().join(" ");
            let versions = texts(query, event::JVM_INFORMATION, field::jvmVersion)?;
            let stated = versions.iter().filter_map(|it| Self::described(&name, it));
            // A scrubbed recording no longer states its version.
            let implied = || {
                let is_there = |name| event_types.as_ref().is_some_and(|it| it.contains(name));
                Self::new(LANDMARKS.iter().find(|it| is_there(it.0)).map_or(8, |it| it.1))
            };
            let jdk = stated.min_by_key(|it| it.version).unwrap_or_else(implied);
            let collectors = texts(query, event::GC_CONFIGURATION, field::oldCollector)?;
            let collector = collectors.iter().map(|it| Collector::named(it)).all_equal_value();
            Ok(Self {
                collector: collector.ok().flatten(),
                event_types,
                has_sampled_old_objects: recording.count(event::OLD_OBJECT_SAMPLE) > 0,
                is_profiled,
                ..jdk
            })
        })
    }

    /// Reads a running JVM's answers to `VM.version` and `VM.flags`.
    pub fn answering(version: &str, flags: &str) -> Option<Self> {
        let mut chosen = regex!(r"-XX:\+Use(\w+)GC\b").captures_iter(flags);
        let collector = chosen.find_map(|it| Collector::named(&it[1]));
        Some(Self { collector, ..Self::described(version, version)? })
    }

    /// Up to JDK 8, HotSpot has a number of its own, as in `25.472-b08`.
    fn described(name: &str, version_text: &str) -> Option<Self> {
        let found = regex!(r"(?:^|VM \(|VM version )(\d+)(\.\d+-b\d+)?").captures(version_text)?;
        let version = match (found[1].parse().ok()?, found.get(2)) {
            (25, Some(_)) => 8,
            (24, Some(_)) => 7,
            (version, _) => version,
        };
        let build = match name {
            _ if name.contains("Substrate") => Build::NativeImage,
            _ if name.contains("HotSpot(TM)") && version < 11 => Build::Commercial,
            _ => Build::Open,
        };
        let system = regex!(r" for (\w+)-").captures(version_text).map(|it| it[1].to_owned());
        Some(Self { build, system, ..Self::new(version) })
    }

    pub fn is_profiled(&self) -> bool {
        self.is_profiled
    }

    /// Whether the JVM uses one of these collectors, or its collector is not known.
    pub(crate) fn may_use(&self, collectors: &[Collector]) -> bool {
        self.collector.is_none_or(|it| collectors.contains(&it))
    }
}

impl fmt::Display for Jdk {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.build {
            Build::Open => write!(out, "JDK {}", self.version),
            Build::Commercial => write!(out, "Oracle JDK {}", self.version),
            Build::NativeImage => write!(out, "A native image"),
        }
    }
}

impl Collector {
    /// Recognises a collector by how its name starts, in a flag or in an event.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let starts = [
            ("Serial", Self::Serial),
            ("Parallel", Self::Parallel),
            ("ConcMark", Self::Cms),
            ("ConcurrentMark", Self::Cms),
            ("G1", Self::G1),
            ("Z", Self::Z),
            ("Shenandoah", Self::Shenandoah),
        ];
        starts.into_iter().find(|it| name.starts_with(it.0)).map(|it| it.1)
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Serial => "the serial collector",
            Self::Parallel => "the parallel collector",
            Self::Cms => "CMS",
            Self::G1 => "G1",
            Self::Z => "ZGC",
            Self::Shenandoah => "Shenandoah",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jvm_is_known_by_what_it_says_of_itself() {
        let (open, oracle) = ("OpenJDK 64-Bit Server VM", "Java HotSpot(TM) 64-Bit Server VM");
        for (name, version, expected) in [
            (open, "VM (25.472-b08) for linux-amd64 JRE (Zulu 8.90.0.19) (1.8.0_472-b08)", "JDK 8"),
            (open, "VM (25.0.2+10) for linux-amd64 JRE (25.0.2+10)", "JDK 25"),
            (open, "25.292-b10", "JDK 8"),
            (open, "17.0.9+9-b1087", "JDK 17"),
            (open, "VM version 26-ea+3", "JDK 26"),
            (oracle, "VM (24.76-b04) for bsd-amd64 JRE (1.7.0_76-b13)", "Oracle JDK 7"),
            (oracle, "VM (9+181) for windows-amd64 JRE (9+181)", "Oracle JDK 9"),
            (oracle, "VM (21.0.1+12-LTS) for linux-amd64", "JDK 21"),
            ("Substrate VM", "25.0.1+8", "A native image"),
        ] {
            assert_eq!(Jdk::described(name, version).unwrap().to_string(), expected);
        }
    }
}
