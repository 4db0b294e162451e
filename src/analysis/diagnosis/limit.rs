//! What can limit a program, and one step in the chain that leads to its cause.

use super::drilldown::Drilldown;
use super::site::Site;
use crate::analysis::threads::Cost;
use crate::jvm::waits::wait::WaitKind;
use crate::model::Activity;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Limit {
    Lock,
    /// Threads wait for other threads, or for something that those hold.
    Wait,
    Sleep,
    Io,
    Cpu,
    Gc,
    Hang,
    None,
    Unknown,
}

/// Some threads, and what their time goes to.
#[derive(Debug, Clone, PartialEq)]
pub struct ChainLink {
    pub limit: Limit,
    /// The name of a pool or a thread. It is `None` for the whole JVM.
    pub threads: Option<String>,
    pub site: Option<Site>,
    /// The part of those threads' working time that this takes.
    pub share: Option<f64>,
    /// A few words for what they do, such as "wait for a lock".
    pub doing: &'static str,
    pub summary: String,
    pub drilldown: Option<Drilldown>,
}

impl Limit {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        ["lock", "wait", "sleep", "io", "cpu", "gc", "hang", "none", "unknown"][self as usize]
    }

    pub(super) fn of(cost: &Cost) -> Self {
        match cost.kind {
            None if cost.activity == Activity::Running => Self::Cpu,
            None => Self::Gc,
            Some(WaitKind::Lock) => Self::Lock,
            Some(WaitKind::Sleep) => Self::Sleep,
            Some(
                WaitKind::Read
                | WaitKind::Send
                | WaitKind::File
                | WaitKind::Listen
                | WaitKind::Process,
            ) => Self::Io,
            // An asynchronous client parks its caller until the peer has answered.
            Some(WaitKind::Future | WaitKind::Latch | WaitKind::Take) if cost.is_in_client => {
                Self::Io
            }
            Some(_) => Self::Wait,
        }
    }

    /// The activity whose colour stands for it.
    pub fn activity(self) -> Activity {
        match self {
            Self::Lock | Self::Hang => Activity::Lock,
            Self::Wait => Activity::Park,
            Self::Sleep => Activity::Sleep,
            Self::Io => Activity::Socket,
            Self::Cpu => Activity::Running,
            Self::Gc => Activity::Gc,
            Self::None | Self::Unknown => Activity::Idle,
        }
    }
}

impl ChainLink {
    /// What they do, as in "waiting for a lock".
    pub fn gerund(&self) -> String {
        gerund(self.doing)
    }

    /// One that is about the whole JVM.
    pub(super) fn new(limit: Limit, doing: &'static str, summary: String) -> Self {
        Self { limit, doing, summary, threads: None, site: None, share: None, drilldown: None }
    }
}

/// Completes "Threads…".
pub(super) fn doing(limit: Limit, kind: Option<WaitKind>) -> &'static str {
    match (limit, kind) {
        (Limit::Io, Some(WaitKind::File)) => "wait for file I/O",
        (Limit::Io, Some(WaitKind::Process)) => "wait for another process",
        (Limit::Io, _) => "wait for the network",
        (Limit::Gc, _) => "wait for the collector or a safepoint",
        (_, None) => "run",
        (_, Some(WaitKind::Lock)) => "queue for a lock",
        (_, Some(WaitKind::Permit)) => "queue for a permit or a pooled object",
        (_, Some(WaitKind::Room)) => "wait for room in a queue",
        (_, Some(WaitKind::Future)) => "wait for a result",
        (_, Some(WaitKind::Sleep)) => "sleep",
        (_, Some(WaitKind::Take)) => "wait their turn",
        (_, Some(_)) => "wait for other threads",
    }
}

/// Turns "wait for a result" into "waiting for a result".
pub(super) fn gerund(doing: &str) -> String {
    let (verb, rest) = doing.split_at(doing.find(' ').unwrap_or(doing.len()));
    match verb {
        "" => String::new(),
        "are" => rest.trim_start().to_owned(),
        "run" => format!("running{rest}"),
        "allocate" => format!("allocating{rest}"),
        _ => format!("{verb}ing{rest}"),
    }
}
