//! Reports: what changed between two sides, as Markdown or JSON, and the overview of one.

use std::io;
use std::io::Write;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::table::change_fields;
use super::text::{json_line, markdown_code, printable};
use crate::analysis::compare::summary::{ChangeItem, Section};
use crate::analysis::compare::{Difference, summary};
use crate::model::Unit;
use crate::query::Normalization;

/// A report lists only the top rows, so that it stays quick to read.
const MOST_ROWS: usize = 10;

pub struct Report<'a> {
    /// The names of the baseline's files, and of the others.
    pub names: [String; 2],
    pub per: &'a Normalization,
    pub headline: String,
    pub sections: Vec<&'a Section>,
    pub differences: &'a [Difference],
    pub notes: Vec<String>,
}

impl Report<'_> {
    pub fn is_worse(&self) -> bool {
        self.items().iter().any(|item| item.is_worse(self.per))
    }

    fn items(&self) -> Vec<&ChangeItem> {
        summary::ranked(self.sections.iter().copied())
    }

    fn wholes(&self) -> impl Iterator<Item = &ChangeItem> {
        self.sections.iter().filter_map(|section| section.whole.as_ref())
    }

    fn obstacles(&self) -> impl Iterator<Item = &String> {
        self.sections.iter().flat_map(|section| &section.obstacles).unique()
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let (items, [baseline, current]) =
            (self.items(), self.names.each_ref().map(|it| markdown_code(it)));
        let outcome = if self.is_worse() { "Failed" } else { "Passed" };
        writeln!(out, "**{outcome}: {}** {current} against {baseline}", self.headline)?;
        // An item that fails the check is never left out in favour of one that passes.
        let shown = items
            .iter()
            .enumerate()
            .filter(|(rank, it)| *rank < MOST_ROWS || it.is_worse(self.per));
        let rows = shown.map(|(_, item)| {
            let ([was, now], change) = (item.figures.clone(), item.change);
            vec![
                item.area.title().to_owned(),
                markdown_code(&item.name()),
                was,
                now,
                change.text(),
                change.interval_text(),
            ]
        });
        write_table(
            out,
            &["Area", "What", "Baseline", "Now", "Change", "Interval"],
            rows.collect(),
            items.len(),
        )?;
        for remark in self.sections.iter().filter_map(|section| section.remark.as_ref()) {
            writeln!(out, "\n{}", super::text::markdown_text(remark))?;
        }
        let rows = self.wholes().map(|item| {
            [
                vec![item.subject.clone()],
                item.figures.to_vec(),
                vec![item.change.text(), item.change.interval_text()],
            ]
            .concat()
        });
        write_table(
            out,
            &["As a whole", "Baseline", "Now", "Change", "Interval"],
            rows.collect(),
            0,
        )?;
        let rows = self.differences.iter().take(MOST_ROWS).map(|it| {
            [&it.name, &it.for_others[0], &it.for_others[1]]
                .map(|text| markdown_code(text))
                .to_vec()
        });
        write_table(
            out,
            &["Also differs", "Baseline", "Now"],
            rows.collect(),
            self.differences.len(),
        )?;
        let compared =
            self.sections.iter().filter(|it| it.is_compared).map(|it| it.area.title()).join(", ");
        let notes =
            self.notes.iter().chain(self.obstacles()).map(|note| super::text::markdown_text(note));
        writeln!(out, "\nCompared: {}. {}", printable(&compared), notes.format(" "))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let row = |item: &&ChangeItem| {
            let [baseline, value] = item.change.values();
            let unit = match item.unit {
                Unit::Nanoseconds => "ns",
                Unit::Bytes => "bytes",
                _ => "samples",
            };
            let mut row = Map::from_iter(
                [
                    ("area", item.area.title()),
                    ("subject", &item.subject),
                    ("place", &item.place),
                    ("unit", unit),
                ]
                .map(|(key, text)| (key.to_owned(), Value::from(text))),
            );
            row.extend([
                ("value".to_owned(), value.into()),
                ("baseline".to_owned(), json!({ "value": baseline })),
            ]);
            row.extend(change_fields("", Some(&item.change)));
            row
        };
        let difference = |it: &Difference| json!({ "group": it.group, "name": it.name, "value": it.for_others[1], "baseline": it.for_others[0] });
        let remarks = self.sections.iter().filter_map(|section| section.remark.as_ref());
        let report = json!({
            "passed": !self.is_worse(),
            "rows": self.items().iter().map(row).collect_vec(),
            "wholes": self.wholes().collect_vec().iter().map(row).collect_vec(),
            "differences": self.differences.iter().map(difference).collect_vec(),
            "notes": remarks.chain(&self.notes).chain(self.obstacles()).collect_vec(),
        });
        json_line(out, &report)
    }
}

/// Pads the cells, so that the table reads well in a terminal. `all` counts omitted rows too.
fn write_table(
    out: &mut dyn Write,
    titles: &[&str],
    rows: Vec<Vec<String>>,
    all: usize,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).fold(titles[column].len(), usize::max)
    };
    let widths = (0..titles.len()).map(|column| width(column).min(64)).collect_vec();
    let head = [
        titles.iter().map(|&it| it.to_owned()).collect(),
        widths.iter().map(|&it| "-".repeat(it)).collect(),
    ];
    writeln!(out)?;
    for row in head.iter().chain(&rows) {
        writeln!(
            out,
            "| {} |",
            row.iter().zip(&widths).map(|(text, width)| format!("{text:width$}")).format(" | ")
        )?;
    }
    if all > rows.len() {
        writeln!(out, "\nAnd {} more.", all - rows.len())?;
    }
    Ok(())
}
