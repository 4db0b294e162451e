//! The rules, by theme. To add one, put it in its theme's `RULES` and in `docs/findings.md`.

mod code;
mod cpu;
mod failures;
mod gc;
mod heap;
mod native;
mod recording;
mod setup;
mod threads;

use super::{Finding, Lead, Severity};
use crate::Result;
use crate::query::Query;

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1000 * MILLISECOND;
const MEBIBYTE: i64 = 1 << 20;

/// An error says why the rule could not be checked.
type Found = Result<Vec<Finding>>;

const FINE: Found = Ok(Vec::new());

pub struct Rule {
    pub name: &'static str,
    /// What it looks for.
    pub title: &'static str,
    /// All must be met.
    pub needs: &'static [Needs],
    /// Only the sentences that fit the JVM are shown, before any advice of the finding's own.
    pub advice: &'static str,
    pub check: fn(Query) -> Found,
}

/// Any one of the event types will do. The first is the one to ask the user for.
pub enum Needs {
    /// If they were being recorded, having none is an answer.
    Enabled(&'static [&'static str]),
    Present(&'static [&'static str]),
}

/// In the order in which findings of one severity are ranked.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    let themes = [
        failures::RULES,
        threads::RULES,
        gc::RULES,
        heap::RULES,
        native::RULES,
        code::RULES,
        cpu::RULES,
        setup::RULES,
        recording::RULES,
    ];
    themes.into_iter().flatten()
}

/// By the least values that are worth information and a warning.
fn grade<T: PartialOrd>(value: T, [info, warning]: [T; 2]) -> Option<Severity> {
    (value >= info).then_some(if value >= warning { Severity::Warning } else { Severity::Info })
}

fn info_if(is_so: bool) -> Option<Severity> {
    is_so.then_some(Severity::Info)
}

fn warn_if(is_so: bool) -> Option<Severity> {
    is_so.then_some(Severity::Warning)
}

/// Nothing, without a severity.
fn finding(
    severity: Option<Severity>,
    title: impl Into<String>,
    evidence: String,
    lead: Lead,
) -> Option<Finding> {
    let (rule, advice, title) = ("", String::new(), title.into());
    Some(Finding { rule, severity: severity?, title, evidence, advice, lead: Some(lead) })
}

/// The same, as a rule's whole answer.
fn found(
    severity: Option<Severity>,
    title: impl Into<String>,
    evidence: String,
    lead: Lead,
) -> Found {
    Ok(Vec::from_iter(finding(severity, title, evidence, lead)))
}

/// Gives the findings advice of their own.
fn advising(found: Found, advice: Option<String>) -> Found {
    let advise = |it| Finding { advice: advice.clone().unwrap_or_default(), ..it };
    Ok(found?.into_iter().map(advise).collect())
}

#[cfg(test)]
mod tests {
    use crate::analysis::notes::advice::Jdk;

    #[test]
    fn every_advised_option_is_one_whose_jvms_are_known() {
        for rule in super::all() {
            assert_eq!(Jdk::unknown_option(rule.advice), None, "{}", rule.name);
        }
    }
}
