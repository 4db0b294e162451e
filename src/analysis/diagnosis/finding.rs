//! What a rule reports.

use super::drilldown::Drilldown;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Info,
}

impl Severity {
    pub fn title(self) -> &'static str {
        match self {
            Self::Warning => "Warning",
            Self::Info => "Info",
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
}
