//! The words that let an export be understood away from its recording.

use itertools::Itertools;

use super::request::StackExport;
use crate::Result;
use crate::analysis::compare::Comparison;
use crate::export::text::printable;
use crate::jvm::notes;
use crate::jvm::secrets::withhold_filter;
use crate::model::TimeRange;
use crate::query::{Clock, Query, TimeMode};

/// Its title, scope and notes are [`printable`].
pub struct Caption {
    pub title: String,
    /// The source, the selection and the steps.
    pub scope: String,
    pub notes: Vec<String>,
    /// The notes that say why the result is not what was asked for.
    pub warnings: Vec<String>,
    /// The start of the selected part of the recording, since the Unix epoch.
    pub start_ns: i64,
    pub duration_ns: i64,
}

impl Caption {
    pub fn of(query: Query, request: &StackExport) -> Result<Self> {
        let (recording, source) = (query.recording, &request.source);
        let of_source = notes::of_source(query, source)?;
        let warnings = match of_source.absence {
            Some(_) => vec![of_source.sentences.join(" ")],
            None => {
                let unjudged = notes::unjudged(query, source)?;
                notes::left_alone(query, source).into_iter().chain(unjudged).collect()
            }
        };
        let mut notes = of_source.sentences;
        match query.baseline {
            Some(baseline) => {
                let comparison = Comparison::new(query, baseline)?;
                if request.format.is_picture() {
                    let theirs = notes::of_source(comparison.firsts()[0], source)?.sentences;
                    notes = comparison.notes_with(Some(source), &theirs, &notes)?;
                } else {
                    notes.push("Each side's weights are as recorded, not normalised.".to_owned());
                }
                notes.extend(comparison.queries().flat_map(|run| run.recording.warnings()));
            }
            None => notes.extend(recording.warnings()),
        }
        let range = query.selection.range.intersection(TimeRange::of(0, recording.duration_ns));
        Ok(Self {
            title: printable(&request.title).into_owned(),
            scope: printable(&scope(query, request)).into_owned(),
            notes: notes.iter().unique().map(|note| printable(note).into_owned()).collect(),
            warnings,
            start_ns: recording.start_ns.saturating_add(range.start),
            duration_ns: range.length().max(0),
        })
    }
}

fn scope(query: Query, StackExport { format, source, shape, .. }: &StackExport) -> String {
    let (clock, selection) = (Clock::new(query.recording, TimeMode::Elapsed), query.selection);
    let mut parts = vec![source.title().to_owned()];
    parts.extend((selection.range != TimeRange::ALL).then(|| clock.range(selection.range)));
    if let Some((baseline, range)) = query.baseline.and_then(|it| Some((it, it.range?))) {
        let first = baseline.runs.first().map_or(query.recording, |run| run);
        parts.push(format!("Baseline {}", Clock::new(first, TimeMode::Elapsed).range(range)));
    }
    parts.extend(selection.filters.iter().map(|it| withhold_filter(it).to_string()));
    parts.extend(shape.steps.iter().map(ToString::to_string));
    parts.extend((shape.is_inverted && format.is_picture()).then(|| "Inverted".to_owned()));
    parts.join(" · ")
}
