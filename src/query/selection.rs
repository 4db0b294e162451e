//! What the user has chosen to look at. It holds names, never ids, so it fits any recording.

use std::fmt;

use globset::{GlobBuilder, GlobSetBuilder};
use itertools::Itertools;

use super::condition::Condition;
use super::frames::{FramePattern, compile_regex};
use crate::model::{TimeRange, event};
use crate::store::{EventType, Jvm, Recording, Thread, pool_of, simple_name};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub range: TimeRange,
    /// JVMs combine with OR, as do threads and the values of one field. The rest combine with AND.
    pub filters: Vec<Filter>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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
    Waits(WaitClass),
    /// Overrules what is decided about the waits at a site, which is `package.Class.name`.
    Idle {
        site: String,
        is_idle: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ThreadPattern {
    Name(String),
    /// As [`Thread::pool`] names it.
    Pool(String),
    Glob(String),
}

/// The times that some events cover.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct During {
    pub event_types: Vec<String>,
    /// These pick the events, together with the selection's own conditions on fields.
    pub filters: Vec<Filter>,
    /// Otherwise each event covers only its own thread. A pause covers them all either way.
    pub on_all_threads: bool,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == self.cleared()
    }

    /// Verdicts on idle waits narrow nothing, so they stay.
    pub fn cleared(&self) -> Self {
        self.timeless(|filter| matches!(filter, Filter::Idle { .. }))
    }

    pub fn jvms_only(&self) -> Self {
        self.timeless(|filter| matches!(filter, Filter::Jvm { .. }))
    }

    pub fn add(&mut self, filter: Filter) {
        if !self.filters.contains(&filter) {
            self.filters.push(filter);
        }
    }

    /// Keeps only what the filters keep too. One that would widen the selection, as another thread
    /// does, replaces its alternatives.
    pub fn narrowed(&self, filters: &[Filter]) -> Self {
        let is_replaced = |known: &Filter| filters.iter().any(|new| new.replaces(known));
        let mut narrowed = self.without(is_replaced);
        narrowed.filters.extend_from_slice(filters);
        narrowed
    }

    pub fn without(&self, is_dropped: impl Fn(&Filter) -> bool) -> Self {
        Self { range: self.range, ..self.timeless(|filter| !is_dropped(filter)) }
    }

    /// The same at any time, and with only the filters that `keep` accepts.
    pub fn timeless(&self, keep: impl Fn(&Filter) -> bool) -> Self {
        let filters = self.filters.iter().filter(|filter| keep(filter)).cloned().collect();
        Self { range: TimeRange::ALL, filters }
    }

    /// Keeps its times the same instants in a snapshot that starts `later` nanoseconds later.
    pub fn rebase(&mut self, later: i64) {
        self.range = self.range.rebased(later);
        self.filters.iter_mut().for_each(|filter| filter.rebase(later));
    }

    /// Finds mistakes, such as an unknown field, that would otherwise just select nothing.
    pub fn check(&self, recording: &Recording) -> Result<()> {
        thread_matcher(&self.filters).map(drop)?;
        self.filters.iter().try_for_each(|filter| match filter {
            Filter::Frame { pattern: FramePattern::Regex(pattern), .. } => {
                compile_regex(pattern).map(drop)
            }
            Filter::Field(condition) => condition.check(recording),
            Filter::During(during) => during.event_types.iter().try_for_each(|name| {
                if recording.find_event_type(name)?.has_duration() {
                    return Ok(());
                }
                Err(Error::Usage(format!("{name} has no duration, so nothing is during it.")))
            }),
            _ => Ok(()),
        })
    }
}

impl Filter {
    /// What happened during the selected events of a type.
    pub fn during(event_type: String, on_all_threads: bool) -> Self {
        Self::During(During { event_types: vec![event_type], filters: Vec::new(), on_all_threads })
    }

    pub fn jvm(jvm: &Jvm) -> Self {
        Self::Jvm { pid: jvm.pid, start_ns: jvm.start_ns }
    }

    fn rebase(&mut self, later: i64) {
        match self {
            Self::During(during) => during.filters.iter_mut().for_each(|it| it.rebase(later)),
            Self::Field(condition) => condition.rebase(later),
            _ => {}
        }
    }

    fn replaces(&self, known: &Self) -> bool {
        match (self, known) {
            (Self::Jvm { .. }, Self::Jvm { .. }) | (Self::Thread(_), Self::Thread(_)) => true,
            (Self::Field(a), Self::Field(b)) => a.subject == b.subject && a.operator == b.operator,
            (Self::Idle { site: a, .. }, Self::Idle { site: b, .. }) => a == b,
            (a, b) => a == b,
        }
    }

    /// Whether it can narrow events of this type. Those that it cannot narrow all pass.
    pub fn applies_to(&self, ty: &EventType) -> bool {
        match self {
            Self::Jvm { .. } | Self::During(_) | Self::Idle { .. } => true,
            Self::Thread(_) => own_thread_field(ty).is_some(),
            Self::Frame { .. } => ty.has_stack(),
            Self::Waits(_) => event::MAY_BE_IDLE.contains(&&*ty.name),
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
                write!(f, "{verb} {pattern}")
            }
            Self::Field(condition) => write!(f, "{condition}"),
            Self::Waits(class) => {
                f.write_str(["for a lock", "idle", "not idle", "not idle"][*class as usize])
            }
            Self::During(During { event_types, filters, on_all_threads }) => {
                let types = match event_types.as_slice() {
                    [_] | [_, _] => event_types.iter().map(|name| simple_name(name)).join(" or "),
                    _ => "waits".to_owned(),
                };
                let which = if filters.is_empty() {
                    String::new()
                } else {
                    format!(" ({})", filters.iter().format(", "))
                };
                write!(
                    f,
                    "During {types}{which}{}",
                    if *on_all_threads { ", all threads" } else { "" }
                )
            }
            Self::Idle { site, is_idle } => {
                write!(
                    f,
                    "{} is {}idle",
                    FramePattern::Method(site.clone()),
                    if *is_idle { "" } else { "not " }
                )
            }
        }
    }
}

/// The thread whose work an event is. The collector's and the JVM's own events concern everyone.
pub(super) fn own_thread_field(ty: &EventType) -> Option<&'static str> {
    ty.thread_field().filter(|_| !ty.concerns_all_threads())
}

pub fn belongs_to_threads(ty: &EventType) -> bool {
    own_thread_field(ty).is_some()
}

/// Whether a thread matches any of the thread filters.
pub fn thread_matcher(filters: &[Filter]) -> Result<impl Fn(&Thread) -> bool> {
    thread_name_matcher(filters).map(|matches| move |thread: &Thread| matches(&thread.name))
}

pub fn thread_name_matcher(filters: &[Filter]) -> Result<impl Fn(&str) -> bool> {
    let invalid = |error| Error::Usage(format!("A thread pattern is not valid: {error}."));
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
    Ok(move |name: &str| {
        names.contains(name)
            || (!pools.is_empty() && pools.contains(&*pool_of(name)))
            || globs.is_match(name)
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WaitClass {
    /// For a lock or permit, rather than on a condition, queue, latch or future.
    Locking,
    Idle,
    /// Neither of those.
    Busy,
    NotIdle,
}
