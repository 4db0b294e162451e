//! What a rule is, and how it words its findings.

use crate::Result;
use crate::analysis::diagnosis::{Drilldown, Finding, Growth, Severity, Site};
use crate::query::Query;

pub(super) const MILLISECOND: i64 = 1_000_000;

pub(super) const SECOND: i64 = 1000 * MILLISECOND;

pub(super) const MEBIBYTE: i64 = 1 << 20;

/// An error says why the rule could not be checked.
pub(super) type RuleResult = Result<Vec<Finding>>;

pub(super) const FINE: RuleResult = Ok(Vec::new());

pub struct Rule {
    pub name: &'static str,
    /// What it looks for.
    pub title: &'static str,
    /// All must be met.
    pub needs: &'static [Needs],
    /// Only the sentences that fit the JVM are shown, before any advice of the finding's own.
    pub advice: &'static str,
    pub check: fn(Query) -> RuleResult,
}

/// Any one of the event types will do. The first is the one to ask the user for.
pub enum Needs {
    /// If they were being recorded, having none is an answer.
    Enabled(&'static [&'static str]),
    Present(&'static [&'static str]),
}

/// By the least values that are worth information and a warning.
pub(super) fn grade<T: PartialOrd>(value: T, [info, warning]: [T; 2]) -> Option<Severity> {
    (value >= info).then_some(if value >= warning { Severity::Warning } else { Severity::Info })
}

pub(super) fn info_if(is_so: bool) -> Option<Severity> {
    is_so.then_some(Severity::Info)
}

pub(super) fn warn_if(is_so: bool) -> Option<Severity> {
    is_so.then_some(Severity::Warning)
}

/// Nothing, without a severity.
pub(super) fn finding(
    severity: Option<Severity>,
    title: impl Into<String>,
    explanation: String,
    drilldown: Drilldown,
) -> Option<Finding> {
    let (rule, advice, title) = ("", String::new(), title.into());
    Some(Finding {
        rule,
        severity: severity?,
        title,
        explanation,
        advice,
        drilldown: Some(drilldown),
        site: None,
        grows: None,
    })
}

/// The same, as a rule's whole answer. Without a severity, the explanation says what was checked.
pub(crate) fn found(
    severity: Option<Severity>,
    title: impl Into<String>,
    explanation: String,
    drilldown: Drilldown,
) -> RuleResult {
    Ok(Vec::from_iter(finding(severity.or(Some(Severity::Fine)), title, explanation, drilldown)))
}

/// Names the method that is responsible for the findings, and what they make grow.
pub(super) fn blaming(found: RuleResult, site: Option<Site>, grows: Option<Growth>) -> RuleResult {
    Ok(found?.into_iter().map(|it| Finding { site: site.clone(), grows, ..it }).collect())
}

/// Gives the findings advice of their own.
pub(super) fn advising(found: RuleResult, advice: Option<String>) -> RuleResult {
    let advise = |it| Finding { advice: advice.clone().unwrap_or_default(), ..it };
    Ok(found?.into_iter().map(advise).collect())
}

#[cfg(test)]
mod tests {
    use crate::jvm::advice::Jdk;

    #[test]
    fn every_advised_option_is_one_whose_jvms_are_known() {
        for rule in crate::analysis::diagnosis::findings::all_rules() {
            assert_eq!(Jdk::unknown_option(rule.advice), None, "{}", rule.name);
        }
    }
}
