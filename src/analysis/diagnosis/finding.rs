//! What a rule reports.

use super::drilldown::Drilldown;
use super::site::Site;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Info,
    /// The rule has found nothing amiss, and says what it saw.
    Fine,
}

impl Severity {
    pub fn title(self) -> &'static str {
        match self {
            Self::Warning => "Warning",
            Self::Info => "Info",
            Self::Fine => "Fine",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    /// The rule's name, such as `full-gc`. A rule can find several things.
    pub rule: &'static str,
    pub severity: Severity,
    pub title: String,
    pub explanation: String,
    pub advice: String,
    pub drilldown: Option<Drilldown>,
    /// The method that is responsible, if one is.
    pub site: Option<Site>,
    pub grows: Option<Growth>,
}

/// What a program can leak.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    Heap,
    Threads,
    Classes,
    Native,
}

impl Growth {
    pub fn name(self) -> &'static str {
        ["heap", "threads", "classes", "native"][self as usize]
    }
}
