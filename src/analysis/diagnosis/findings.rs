//! Runs the rules, and ranks what they find.

use std::panic::resume_unwind;
use std::thread;

use itertools::Itertools;

use super::drilldown::Drilldown;
use super::finding::{Finding, Severity};
use super::rules::{cpu, failures, gc, heap, native, recording, setup, threads};
use super::site::Site;
use super::verdict::{diagnosis, jvm_filters};
use super::{causes, rules};
use crate::analysis::diagnosis::rules::{Needs, Rule, code, growth};
use crate::jvm::advice::Jdk;
use crate::jvm::origin::OwnCode;
use crate::jvm::{Settings, notes};
use crate::model::{event, field};
use crate::query::{Filter, FramePattern, Query, Remedy};
use crate::store::{DURATION, STACK, START};
use crate::{Error, Result};

/// A rule that has found nothing, with what it saw or why it could not look.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub title: &'static str,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// Warnings first, and otherwise in the order of the rules.
    pub found: Vec<Finding>,
    pub unchecked: Vec<Check>,
    pub passed: Vec<Check>,
}

/// Each rule's name and title.
pub fn rule_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    all_rules().map(|rule| (rule.name, rule.title))
}

/// Each JVM is judged alone, since it has its own heap and limits.
pub fn findings(query: Query) -> Result<Findings> {
    let query = Query { is_matched: false, reveals_secrets: false, ..query.for_others() };
    let jvms = jvm_filters(query);
    let jvms = if jvms.len() > 1 { jvms.into_iter().map(Some).collect() } else { vec![None] };
    let mut by_jvm = Vec::new();
    for jvm in &jvms {
        by_jvm.push(judge(query, jvm.as_ref())?);
    }
    let mut findings = Findings::default();
    for rule in all_rules() {
        let found = by_jvm.iter().flat_map(|it| &it.0).filter(|it| it.rule == rule.name).cloned();
        let (found, fine): (Vec<_>, Vec<_>) = found.partition(|it| it.severity != Severity::Fine);
        let check = |reason| Check { title: rule.title, reason };
        match by_jvm.iter().flat_map(|it| &it.1).find(|it| it.title == rule.title) {
            Some(unchecked) => findings.unchecked.push(unchecked.clone()),
            None if found.is_empty() => {
                findings.passed.extend(fine.into_iter().map(|it| check(it.explanation)).next())
            }
            None => {}
        }
        findings.found.extend(found);
    }
    findings.found.sort_by_key(|it| it.severity);
    Ok(findings)
}

/// What the rules find in one JVM, and the rules that cannot be checked there.
fn judge(query: Query, jvm: Option<&Filter>) -> Result<(Vec<Finding>, Vec<Check>)> {
    let filters = Vec::from_iter(jvm.cloned());
    let selection = query.selection.narrowed(&filters);
    let (query, mut found, mut unchecked) = (query.with(&selection), Vec::new(), Vec::new());
    read_ahead(query)?;
    let (checks, diagnosis) = thread::scope(|scope| {
        let diagnosing = scope.spawn(|| diagnosis(query));
        // The first rules wait for the diagnosis, so the last ones are checked meanwhile.
        let checks = all_rules()
            .rev()
            .map(|rule| (rule, query.task.check().and_then(|()| check(query, rule))));
        (checks.collect_vec(), diagnosing.join().unwrap_or_else(|panic| resume_unwind(panic)))
    });
    for (rule, checked) in checks.into_iter().rev() {
        let reason = match checked {
            Ok(more) => {
                found.extend(
                    more.into_iter()
                        .sorted_by_key(|it| it.severity)
                        .unique_by(|it| it.title.clone()),
                );
                continue;
            }
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            // A report must not give away the path of a file.
            Err(Error::Unreadable { cause, .. }) => cause,
            Err(error) => error.to_string(),
        };
        unchecked.push(Check { title: rule.title, reason: of_jvm(jvm, &reason) });
    }
    causes::relate(&mut found, &*diagnosis?);
    for finding in &mut found {
        finding.explanation = of_jvm(jvm, &finding.explanation);
        finding
            .drilldown
            .iter_mut()
            .for_each(|it| it.filters = [&filters[..], &it.filters].concat());
    }
    Ok((found, unchecked))
}

/// Several rules read the waits, each for other fields. One pass for all of them costs far less.
fn read_ahead(query: Query) -> Result<()> {
    let wanted: [(_, &[_]); 3] = [
        (event::JAVA_MONITOR_ENTER, &[field::monitorClass]),
        (event::SOCKET_READ, &[START, field::port, field::bytesRead]),
        (event::SOCKET_WRITE, &[field::bytesWritten]),
    ];
    let types = wanted.map(|(name, fields)| (query.recording.event_type(name), fields));
    let types = types
        .iter()
        .map(|(ty, fields)| (&**ty, [&[STACK, DURATION, ty.thread_column()], *fields].concat()));
    query.recording.columns_of_types(&types.collect_vec(), query.task).map(drop)
}

fn check(query: Query, rule: &Rule) -> Result<Vec<Finding>> {
    has_events(query, rule)?;
    let (jdk, mut found) = (Jdk::of(query)?, (rule.check)(query)?);
    if found.is_empty() {
        found = rules::found(None, "", "None was found.".to_owned(), Drilldown::default())?;
    }
    for finding in &mut found {
        finding.rule = rule.name;
        finding.advice = [&*jdk.fitting(rule.advice), &finding.advice].join(" ").trim().to_owned();
        if finding.severity != Severity::Fine && finding.site.is_none() {
            blame(query, finding)?;
        }
    }
    Ok(found)
}

/// Finds the user's method behind the row that a finding leads to, which may be a library's.
fn blame(query: Query, finding: &mut Finding) -> Result<()> {
    let Some(events) = finding.drilldown.as_ref().and_then(|it| it.row.as_ref()) else {
        return Ok(());
    };
    let Some(named) = events.pattern().and_then(FramePattern::method) else { return Ok(()) };
    if OwnCode::of(query)?.has(named) {
        finding.site = Some(Site { method: named.clone(), line: None, call: None, caller: None });
        return Ok(());
    }
    let site = Site::of_events(query, events)?;
    finding.title.extend(
        site.iter()
            .filter(|it| it.method != *named)
            .map(|it| format!(" under {}", it.method.short_name())),
    );
    finding.site = site;
    Ok(())
}

fn of_jvm(jvm: Option<&Filter>, text: &str) -> String {
    jvm.map_or(text.to_owned(), |jvm| format!("{jvm}: {text}"))
}

/// Fails with the reason why the rule cannot be checked.
fn has_events(query: Query, rule: &Rule) -> Result<()> {
    let settings = Settings::of(query)?;
    let has = |name: &&str| {
        query.recording.event_type(name).blocks.iter().any(|block| query.has_jvm(block.jvm))
    };
    let is_on = |name: &&str| settings.is_on(name);
    for need in rule.needs {
        let (Needs::Enabled(types) | Needs::Present(types)) = need;
        let is_enabled = types.iter().any(is_on);
        if types.iter().any(has) || (is_enabled && matches!(need, Needs::Enabled(_))) {
            continue;
        }
        let jdk = Jdk::of(query)?;
        return Err(Error::NoEvidence(match jdk.remedy_for_any(types) {
            _ if settings.was_removed(types[0]) => {
                format!("{} was on, but its events are missing, as after jfr scrub.", types[0])
            }
            _ if types.iter().any(|name| notes::was_recording(&jdk, &settings, name)) => {
                format!("{} was on, but the JVM wrote no such event.", types[0])
            }
            Remedy::Impossible(reason) => reason,
            remedy => format!("Not recorded. {remedy}"),
        }));
    }
    Ok(())
}

/// In the order in which findings of one severity are ranked.
pub fn all_rules() -> impl DoubleEndedIterator<Item = &'static Rule> {
    let themes = [
        failures::RULES,
        threads::HANGS,
        growth::RULES,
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
