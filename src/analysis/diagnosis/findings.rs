//! Runs the rules, and ranks what they find.

use std::sync::LazyLock;

use itertools::Itertools;

use super::bottleneck::diagnosis;
use super::drilldown::Drilldown;
use super::finding::Finding;
use super::rules::{code, cpu, failures, gc, heap, native, recording, setup, threads};
use crate::analysis::diagnosis::rules::{Needs, Rule};
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::code;
use crate::jvm::advice::Jdk;
use crate::jvm::{Settings, notes};
use crate::model::{Unit, event};
use crate::query::{Column, Filter, Link, Query, Remedy, Table};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct Unchecked {
    pub title: &'static str,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// Warnings first, and otherwise in the order of the rules.
    pub found: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// The titles of the rules that found nothing.
    pub passed: Vec<&'static str>,
}

/// Each rule's name and title.
pub fn rule_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    all_rules().map(|rule| (rule.name, rule.title))
}

/// Each JVM is judged alone, since it has its own heap and limits.
pub fn findings(query: Query) -> Result<Findings> {
    let query = Query { is_matched: false, reveals_secrets: false, ..query.for_others() };
    let jvms = query.jvms().map(|jvm| Filter::jvm(query.recording.jvm(jvm))).unique().collect_vec();
    let jvms = if jvms.len() > 1 { jvms.into_iter().map(Some).collect() } else { vec![None] };
    let mut findings = Findings::default();
    for rule in all_rules() {
        let (mut found, mut reasons) = (Vec::new(), Vec::new());
        for jvm in &jvms {
            query.task.check()?;
            match check(query, rule, jvm.as_ref()) {
                Ok(more) => {
                    let more = more.into_iter().sorted_by_key(|it| it.severity);
                    found.extend(more.unique_by(|it| it.title.clone()));
                }
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                // A report must not give away the path of a file.
                Err(Error::Unreadable { cause, .. }) => reasons.push(of_jvm(jvm.as_ref(), &cause)),
                Err(error) => reasons.push(of_jvm(jvm.as_ref(), &error.to_string())),
            }
        }
        findings.passed.extend((found.is_empty() && reasons.is_empty()).then_some(rule.title));
        let reason = reasons.into_iter().next();
        findings.unchecked.extend(reason.map(|reason| Unchecked { title: rule.title, reason }));
        findings.found.extend(found);
    }
    findings.found.sort_by_key(|it| it.severity);
    Ok(findings)
}

fn check(query: Query, rule: &Rule, jvm: Option<&Filter>) -> Result<Vec<Finding>> {
    let filters = Vec::from_iter(jvm.cloned());
    let selection = query.selection.narrowed(&filters);
    has_events(query.with(&selection), rule)?;
    let jdk = Jdk::of(query.with(&selection))?;
    let complete = |it: Finding| Finding {
        rule: rule.name,
        explanation: of_jvm(jvm, &it.explanation),
        advice: [jdk.fitting(rule.advice), it.advice].join(" ").trim().to_owned(),
        drilldown: it
            .drilldown
            .map(|it| Drilldown { filters: [&filters[..], &it.filters].concat(), ..it }),
        ..it
    };
    Ok((rule.check)(query.with(&selection))?.into_iter().map(complete).collect())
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

pub static FINDINGS: LazyLock<TableDef> = LazyLock::new(|| {
    let names = ["findings", "Findings", "What limits the program, and what to try, worst first"];
    code(names, |query, _| table(query)).expecting(event::WAITS)
});

/// Its notes have the diagnosis, and what was not checked.
pub fn table(query: Query) -> Result<Table> {
    let (diagnosis, findings) = (diagnosis(query)?, findings(query)?);
    let text = |key, title| Column::figure(key, title, Unit::Plain);
    let columns = vec![
        text("severity", "Severity"),
        Column::key("rule", "Rule"),
        Column::key("finding", "Finding"),
        text("view", "View"),
        text("evidence", "Evidence"),
        text("advice", "What to try"),
    ];
    let rows = findings.found.into_iter().map(|it| {
        let Drilldown { table, row, .. } = it.drilldown.unwrap_or_default();
        let severity = it.severity.title().to_lowercase().into();
        let texts = [
            it.title.into(),
            table.map(|it| it.name).into(),
            it.explanation.into(),
            it.advice.into(),
        ];
        let cells = [severity, it.rule.into()].into_iter().chain(texts).collect_vec();
        (cells, Link::from(row))
    });
    let (rows, links) = rows.unzip();
    let mut notes = vec![format!("{} {}", diagnosis.sentence, diagnosis.explanation)];
    notes.extend(diagnosis.notes);
    notes.push(format!("Checks that found nothing: {}.", findings.passed.len()));
    let unchecked = findings.unchecked.iter();
    notes.extend(unchecked.map(|it| format!("Not checked: {}. {}", it.title, it.reason)));
    Ok(Table { notes, links, ..Table::new(columns, rows) })
}

/// In the order in which findings of one severity are ranked.
pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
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
