//! The diagnosis and the findings as tables.

use std::sync::LazyLock;

use itertools::Itertools;

use super::drilldown::Drilldown;
use super::finding::Growth;
use super::findings::findings;
use super::limit::ChainLink;
use super::site::Site;
use super::verdict::diagnosis;
use crate::Result;
use crate::analysis::table::TableDef;
use crate::analysis::table::definition::code;
use crate::analysis::table::log::text;
use crate::model::{Unit, event};
use crate::query::{Cell, Column, Link, Query, Table};

pub static DIAGNOSIS: LazyLock<TableDef> = LazyLock::new(|| {
    let names =
        ["diagnosis", "Diagnosis", "What limits the program, and what that waits for in turn"];
    code(names, |query, _| chain_table(query)).expecting(event::WAITS)
});

pub static FINDINGS: LazyLock<TableDef> = LazyLock::new(|| {
    let names = ["findings", "Findings", "What stands out, and what to try, worst first"];
    code(names, |query, _| findings_table(query)).expecting(event::WAITS)
});

fn site_cells(site: Option<Site>) -> [Cell; 2] {
    [
        site.as_ref().map(|it| Cell::Method(it.method.clone())).into(),
        site.and_then(|it| it.line).map(i64::from).into(),
    ]
}

fn chain_table(query: Query) -> Result<Table> {
    let diagnosis = diagnosis(query)?;
    let columns = vec![
        Column::key("limit", "Limit"),
        Column::key("method", "Method"),
        text("line", "Line"),
        Column::key("threads", "Threads"),
        Column::figure("share", "Share", Unit::Fraction),
        text("call", "Its call"),
        text("caller", "Its caller"),
        text("summary", "Summary"),
    ];
    let row = |link: ChainLink| {
        let (call, caller) = link.site.clone().map(|it| (it.call, it.caller)).unwrap_or_default();
        let ([method, line], [call, caller]) =
            (site_cells(link.site), [call, caller].map(|it| it.map(Cell::Method).into()));
        vec![
            link.limit.name().into(),
            method,
            line,
            link.threads.into(),
            link.share.into(),
            call,
            caller,
            link.summary.into(),
        ]
    };
    let notes = [&diagnosis.sentence]
        .into_iter()
        .chain(&diagnosis.load)
        .chain(&diagnosis.notes)
        .cloned()
        .collect();
    Ok(Table { notes, ..Table::new(columns, diagnosis.chain.iter().cloned().map(row).collect()) })
}

/// Its notes have the diagnosis, and what was not checked.
fn findings_table(query: Query) -> Result<Table> {
    let (findings, diagnosis) = (findings(query)?, diagnosis(query)?);

    let columns = vec![
        text("severity", "Severity"),
        Column::key("rule", "Rule"),
        Column::key("finding", "Finding"),
        text("view", "View"),
        text("evidence", "Evidence"),
        text("advice", "What to try"),
        text("method", "Method"),
        text("line", "Line"),
        text("grows", "Grows"),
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
        let cells = [severity, it.rule.into()]
            .into_iter()
            .chain(texts)
            .chain(site_cells(it.site))
            .chain([it.grows.map(Growth::name).into()])
            .collect_vec();
        (cells, Link::from(row))
    });
    let (rows, links) = rows.unzip();
    let mut notes = vec![format!("{} {}", diagnosis.sentence, diagnosis.explanation())];
    notes.extend(diagnosis.notes.clone());
    notes.push(format!("Checks that found nothing: {}.", findings.passed.len()));
    let unchecked = findings.unchecked.iter();
    notes.extend(unchecked.map(|it| format!("Not checked: {}. {}", it.title, it.reason)));
    Ok(Table { notes, links, ..Table::new(columns, rows) })
}
