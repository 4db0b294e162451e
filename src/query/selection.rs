//! What the user has chosen to look at. It holds names, never ids, so it fits any recording.

use std::fmt;

use globset::{GlobBuilder, GlobSetBuilder};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Condition, TimeRange};
use crate::store::{EventType, Jvm, Recording, Thread, simple_name};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    pub range: TimeRange,
    /// JVMs combine with OR, as do threads and the values of one field. The rest combine with AND.
    pub filters: Vec<Filter>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    /// The start time tells apart JVMs with one process id, as those in containers have.
    Jvm {
        pid: Option<i64>,
        start_ns: Option<i64>,
    },
    Thread(ThreadPattern),
    Frame {
        pattern: FramePattern,
        is_excluded: bool,
    },
    Field(Condition),
    During(During),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ThreadPattern {
    Name(String),
    /// As [`Thread::pool`] names it.
    Pool(String),
    Glob(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FramePattern {
    /// `package.Class.name`, with all its overloads.
    Method(String),
    /// Searched for anywhere in that name.
    Regex(String),
}

/// The times that some events cover.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct During {
    pub event_types: Vec<String>,
    /// These pick the events, together with the selection's own conditions on fields.
    pub conditions: Vec<Condition>,
    /// Otherwise each event covers only its own thread. A pause covers them all either way.
    pub on_all_threads: bool,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, filter: Filter) {
        if !self.filters.contains(&filter) {
            self.filters.push(filter);
        }
    }

    /// The same at any time, and with only the filters that `keep` accepts.
    pub fn timeless(&self, keep: impl Fn(&Filter) -> bool) -> Self {
        let filters = self.filters.iter().filter(|filter| keep(filter)).cloned().collect();
        Self { range: TimeRange::ALL, filters }
    }

    /// Finds mistakes, such as an unknown field, that would otherwise just select nothing.
    pub fn check(&self, recording: &Recording) -> Result<()> {
        thread_matcher(&self.filters).map(drop)?;
        self.filters.iter().try_for_each(|filter| match filter {
            Filter::Frame { pattern, .. } => pattern.compile().map(drop),
            Filter::Field(condition) => condition.check(recording),
            Filter::During(during) => during.event_types.iter().try_for_each(|name| {
                if recording.find_event_type(name)?.has_duration() {
                    return Ok(());
                }
                Err(Error::Invalid(format!("{name} has no duration, so nothing is during it.")))
            }),
            Filter::Jvm { .. } | Filter::Thread(_) => Ok(()),
        })
    }
}

impl Filter {
    pub fn jvm(jvm: &Jvm) -> Self {
        Self::Jvm { pid: jvm.pid, start_ns: jvm.start_ns }
    }

    /// Whether it can narrow events of this type. Those that it cannot narrow all pass.
    pub fn applies_to(&self, ty: &EventType) -> bool {
        match self {
            Self::Jvm { .. } | Self::During(_) => true,
            Self::Thread(_) => own_thread_field(ty).is_some(),
            Self::Frame { .. } => ty.has_stack(),
            Self::Field(condition) => condition.subject.field_in(ty).is_some(),
        }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Jvm { pid: Some(pid), .. } => write!(f, "JVM {pid}"),
            Self::Jvm { pid: None, .. } => write!(f, "Unidentified JVM"),
            Self::Thread(
                ThreadPattern::Name(name) | ThreadPattern::Pool(name) | ThreadPattern::Glob(name),
            ) => write!(f, "{name}"),
            Self::Frame { pattern, is_excluded } => {
                let verb = if *is_excluded { "Without" } else { "With" };
                match pattern {
                    FramePattern::Regex(regex) => write!(f, "{verb} /{regex}/"),
                    FramePattern::Method(name) => {
                        let class_start =
                            name.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
                        write!(f, "{verb} {}", &name[class_start..])
                    }
                }
            }
            Self::Field(condition) => write!(f, "{condition}"),
            Self::During(During { event_types, conditions, on_all_threads }) => {
                let subjects: Vec<_> = match conditions.as_slice() {
                    [] => event_types.iter().map(|name| simple_name(name).to_owned()).collect(),
                    _ => conditions.iter().map(Condition::to_string).collect(),
                };
                let threads = if *on_all_threads { ", all threads" } else { "" };
                write!(f, "During {}{threads}", subjects.join(", "))
            }
        }
    }
}

impl FramePattern {
    pub fn compile(&self) -> Result<Regex> {
        match self {
            Self::Method(name) => compile_regex(&format!("^{}$", regex::escape(name))),
            Self::Regex(pattern) => {
                // A pasted name such as `Outer$Inner.run` is also meant as it stands.
                compile_regex(pattern)?;
                compile_regex(&format!("(?:{pattern})|{}", regex::escape(pattern)))
            }
        }
    }
}

pub(super) fn compile_regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error.rsplit("error: ").next().unwrap_or_default();
        Error::Invalid(format!("'{pattern}' is not a valid regular expression: {cause}."))
    })
}

/// Whether an event of this type stops every Java thread while it lasts.
pub(super) fn is_pause(type_name: &str) -> bool {
    ["jdk.GCPhasePause", "jdk.Safepoint"].iter().any(|prefix| type_name.starts_with(prefix))
}

/// The thread whose work an event is. The collector's and the JVM's own events concern everyone.
pub(super) fn own_thread_field(ty: &EventType) -> Option<&'static str> {
    let is_collectors =
        ty.categories.get(1).is_some_and(|category| category == "GC") && !ty.has_stack();
    let is_shared = is_collectors || is_pause(&ty.name) || &*ty.name == "jdk.ExecuteVMOperation";
    ty.thread_field().filter(|_| !is_shared)
}

/// Whether a thread matches any of the thread filters.
pub(super) fn thread_matcher(filters: &[Filter]) -> Result<impl Fn(&Thread) -> bool> {
    let invalid = |error| Error::Invalid(format!("A thread pattern is not valid: {error}."));
    let (mut names, mut pools) = (foldhash::HashSet::default(), foldhash::HashSet::default());
    let mut globs = GlobSetBuilder::new();
    for filter in filters {
        match filter {
            Filter::Thread(ThreadPattern::Name(name)) => names.extend([&**name]),
            Filter::Thread(ThreadPattern::Pool(pool)) => pools.extend([&**pool]),
            Filter::Thread(ThreadPattern::Glob(glob)) => {
                // Names have brackets, as in `worker[1]`, so a pattern also stands for itself.
                names.insert(&**glob);
                // Those of `search[node-1]*` make no valid class, so only its wildcards are special.
                let wildcards_only =
                    || globset::escape(glob).replace("[*]", "*").replace("[?]", "?");
                let built = GlobBuilder::new(glob).backslash_escape(true).build();
                let built = built.or_else(|_| {
                    GlobBuilder::new(&wildcards_only()).backslash_escape(false).build()
                });
                globs.add(built.map_err(invalid)?);
            }
            _ => {}
        }
    }
    let globs = globs.build().map_err(invalid)?;
    Ok(move |thread: &Thread| {
        names.contains(&*thread.name)
            || (!pools.is_empty() && pools.contains(&*thread.pool()))
            || globs.is_match(&*thread.name)
    })
}
