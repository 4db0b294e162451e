//! `debrief check`: a gate that fails if something got significantly worse.

use std::io::Write;
use std::process::ExitCode;

use itertools::Itertools;

use super::arguments::ReportFormat;
use super::invocation::Invocation;
use super::outcome::Outcome;
use crate::Error;
use crate::analysis::compare;
use crate::analysis::compare::summary::Area;
use crate::analysis::compare::{Comparison, summary};
use crate::export::report::Report;
use crate::session::Sides;

pub fn run(
    invocation: &Invocation,
    threshold: f64,
    format: ReportFormat,
    out: &mut dyn Write,
) -> Outcome<ExitCode> {
    invocation.answer(Sides::Both, |query| {
        let comparison = Comparison::required(query)?;
        let sections: Vec<_> = Area::ALL
            .iter()
            .map(|&area| summary::section(&comparison, area, threshold))
            .try_collect()?;
        // Pauses pass every filter, so they alone would let a mistyped one turn the gate off.
        let is_filtered = !query.selection.timeless(|_| true).is_everything();
        if !sections.iter().any(|it| it.is_compared && !(is_filtered && it.area == Area::Gc)) {
            let why = sections.iter().flat_map(|section| &section.obstacles).unique().join(" ");
            let why = if why.is_empty() { "The selection has no samples or waits." } else { &why };
            return Err(Error::NoEvidence(format!("Nothing can be compared. {why}")).into());
        }
        let (current, against) = invocation.inputs.names();
        let report = Report {
            names: [against.unwrap_or_else(|| current.clone()), current],
            per: comparison.per,
            headline: summary::headline(
                &summary::ranked(&sections),
                threshold,
                comparison.only_shifts(),
            ),
            sections: sections.iter().collect(),
            differences: &compare::differences(&comparison)?,
            notes: [invocation.session.warnings(), comparison.notes()].concat(),
        };
        let written = match format {
            ReportFormat::Markdown => report.write_markdown(out),
            ReportFormat::Json => report.write_json(out),
        };
        // A closed pipe must not turn a failed check into a pass.
        match written.and_then(|()| out.flush()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(ExitCode::from(u8::from(report.is_worse()))),
        }
    })
}
