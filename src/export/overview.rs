//! The overview as a report: Markdown for a ticket, or text for a terminal.

use std::path::Path;

use itertools::Itertools;

use super::text::{markdown_code, markdown_text, printable};
use crate::Result;
use crate::analysis::diagnosis;
use crate::analysis::diagnosis::{Findings, TOP_LISTS};
use crate::analysis::runtime::summary;
use crate::jvm::secrets;
use crate::model::{TimeRange, units};
use crate::query::{Clock, Filter, Query, TimeMode};

const TERMINAL_COLUMNS: usize = 100;

/// These hold text as it came from the recording.
enum ReportBlock {
    Heading(String),
    Paragraph(String),
    /// A figure, and the name that it belongs to.
    Figure(String, String),
    /// A title, and what is said of it.
    Point(String, Vec<String>),
}

/// If `title` is a path, its folders are left out.
pub fn overview_markdown(query: Query, title: &str) -> Result<String> {
    let name = Path::new(title).file_name().map_or(title.into(), |name| name.to_string_lossy());
    let headline = markdown_text(&summary::headline(query)?.replace(" ·", ","));
    let blocks = blocks(query)?.into_iter().map(|block| match block {
        ReportBlock::Heading(text) => format!("\n### {text}\n"),
        ReportBlock::Paragraph(text) => format!("{}\n", markdown_text(&text)),
        ReportBlock::Figure(figure, name) => format!("- {}: {figure}", markdown_code(&name)),
        ReportBlock::Point(title, texts) => {
            format!("- **{}.** {}", markdown_text(&title), markdown_text(&texts.join(" ")))
        }
    });
    let text = format!("## {}\n\n{headline}\n\n{}", markdown_code(&name), blocks.format("\n"));
    Ok(tidied(&text))
}

pub fn overview_text(query: Query, title: &str) -> Result<String> {
    let wrapped = |text: &str, indent| {
        let options = textwrap::Options::new(TERMINAL_COLUMNS).break_words(false);
        let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::fill(&printable(text), options.initial_indent(indent).subsequent_indent(indent))
    };
    let blocks = blocks(query)?.into_iter().map(|block| match block {
        ReportBlock::Heading(text) => format!("\n{text}"),
        ReportBlock::Paragraph(text) => wrapped(&text, ""),
        ReportBlock::Figure(figure, name) => format!("  {figure:>24}  {}", printable(&name)),
        ReportBlock::Point(title, texts) => {
            let texts = texts.iter().map(|text| wrapped(text, "    "));
            format!("{}\n{}", wrapped(&title, "  "), texts.format("\n"))
        }
    });
    let column = format!("{title}: {}", summary::headline(query)?);
    Ok(tidied(&format!("{}\n\n{}", printable(&column), blocks.format("\n"))))
}

fn tidied(text: &str) -> String {
    text.replace("\n\n\n", "\n\n").trim_end().to_owned() + "\n"
}

fn blocks(query: Query) -> Result<Vec<ReportBlock>> {
    // The findings come first, as they work out the diagnosis alongside.
    let (findings, diagnosis) = (diagnosis::findings(query)?, diagnosis::diagnosis(query)?);
    let mut blocks = Vec::from_iter(selected(query).map(ReportBlock::Paragraph));
    let sentences = [diagnosis.sentence.clone(), diagnosis.explanation()];
    blocks.push(ReportBlock::Paragraph(sentences.iter().chain(&diagnosis.notes).join(" ")));

    let busy = diagnosis.breakdown.iter().map(|it| it.1).fold(0, i64::saturating_add);
    blocks.extend((busy > 0).then(|| ReportBlock::Heading("Time of busy threads".to_owned())));
    blocks.extend(diagnosis.breakdown.iter().map(|(activity, time, _)| {
        let share = units::percent(units::share(*time, busy));
        ReportBlock::Figure(
            format!("{} ({share})", units::duration(*time)),
            activity.doing().to_owned(),
        )
    }));

    let Findings { found, unchecked, passed } = findings;
    blocks.push(ReportBlock::Heading("Findings".to_owned()));
    let none = format!("None, from {}.", units::counted(passed.len() as i64, "check"));
    blocks.extend(found.is_empty().then_some(ReportBlock::Paragraph(none)));
    blocks.extend(found.into_iter().map(|it| {
        ReportBlock::Point(
            format!("{}: {}", it.severity.title(), it.title),
            vec![it.explanation, it.advice],
        )
    }));

    for top_list in TOP_LISTS {
        let top_list = top_list(query)?;
        blocks.extend(
            (!top_list.items.is_empty()).then(|| ReportBlock::Heading(top_list.title.to_owned())),
        );
        blocks.extend(top_list.items.into_iter().map(|item| {
            ReportBlock::Figure(
                format!("{} ({})", item.figure, units::percent(item.share)),
                item.name,
            )
        }));
    }

    blocks.extend((!unchecked.is_empty()).then(|| ReportBlock::Heading("Not checked".to_owned())));
    for reason in unchecked.iter().map(|it| &it.reason).unique() {
        let titles = unchecked.iter().filter(|it| it.reason == *reason).map(|it| it.title);
        blocks.push(ReportBlock::Point(titles.format("; ").to_string(), vec![reason.clone()]));
    }
    Ok(blocks)
}

fn selected(query: Query) -> Option<String> {
    let range = Some(query.selection.range).filter(|&range| range != TimeRange::ALL);
    let range = range.map(|range| Clock::new(query.recording, TimeMode::Elapsed).range(range));
    let filters = query.selection.filters.iter().map(secrets::withhold_filter);
    let filters = filters.map(|filter| match (&filter, filter.to_string()) {
        (Filter::Field(_) | Filter::During(_), text) if text.contains(['/', '\\']) => {
            "a filter on a path".to_owned()
        }
        (_, text) => secrets::mask_options(&text),
    });
    let parts = range.into_iter().chain(filters).join("; ");
    (!parts.is_empty()).then(|| format!("Selected: {parts}."))
}
