//! A flame graph as a picture with tooltips. It has no script, so it can be embedded anywhere.

use std::io;
use std::io::Write;

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::caption::Caption;
use super::picture::{ExportedGraph, Limits, PlacedBox};
use crate::analysis::flame::Label;
use crate::export::colours::PALETTE;
use crate::export::text::printable;
use crate::model::units;

/// These limits keep boxes down to about half a pixel wide.
pub const LIMITS: Limits = Limits { boxes: 20_000, detail: 2_000 };

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 14.0;
const INNER_WIDTH: f64 = WIDTH - 2.0 * MARGIN;
const ROW_HEIGHT: f64 = 20.0;
const LINE_HEIGHT: f64 = 17.0;
const PADDING: f64 = 5.0;
/// The reader's font is unknown, so this is a generous mean.
const LETTER_WIDTH: f64 = 6.6;
const FEWEST_LETTERS: usize = 5;

pub fn write(out: &mut dyn Write, picture: &ExportedGraph, caption: &Caption) -> io::Result<()> {
    let mut column = Vec::new();
    let top = write_column(&mut column, picture, caption)?;
    let boxes = picture.boxes.iter().filter(|placed| placed.figures.width > 0);
    let rows = boxes.clone().map(|placed| placed.depth + 1).max().unwrap_or(0);
    let height = top + rows as f64 * ROW_HEIGHT + MARGIN;
    let fills = |theme: usize| {
        PALETTE
            .iter()
            .map(|(name, values)| format!(".{name}{{fill:#{:06x}}}", values[theme]))
            .join("")
    };
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="Inter, system-ui, sans-serif" font-size="12">
<title>{}</title>
<style>{}
@media (prefers-color-scheme: dark){{{}}}</style>
<rect class="canvas" width="100%" height="100%"/>"#,
        xml(&caption.title),
        fills(0),
        fills(1)
    )?;
    out.write_all(&column)?;
    boxes.into_iter().try_for_each(|placed| write_box(out, picture, placed, top))?;
    writeln!(out, "</svg>")
}

/// Returns where the graph starts. The notes are above it, since it may be many screens deep.
fn write_column(
    out: &mut dyn Write,
    picture: &ExportedGraph,
    caption: &Caption,
) -> io::Result<f64> {
    let notes = caption.notes.iter().chain(&picture.notes).join(" ");
    let mut y = MARGIN - 4.0;
    for (text, scale, style) in [
        (&caption.title, 1.3, r#"class="text" font-size="15" font-weight="600""#),
        (&caption.scope, 1.0, r#"class="text""#),
        (&notes, 1.0, r#"class="weak""#),
    ] {
        for line in textwrap::wrap(text, (INNER_WIDTH / LETTER_WIDTH / scale) as usize) {
            y += LINE_HEIGHT;
            writeln!(out, r#"<text x="{MARGIN}" y="{y}" {style}>{}</text>"#, xml(&line))?;
        }
        y += 4.0;
    }
    let mut x = MARGIN;
    for tone in picture.legend() {
        writeln!(
            out,
            r#"<rect class="{}" x="{x:.0}" y="{}" width="10" height="10" rx="2"/><text class="weak" x="{:.0}" y="{}">{}</text>"#,
            tone.colour,
            y + 8.0,
            x + 15.0,
            y + LINE_HEIGHT,
            tone.meaning
        )?;
        x += 32.0 + tone.meaning.len() as f64 * LETTER_WIDTH;
    }
    Ok(y + LINE_HEIGHT + 12.0)
}

/// Each box is an `svg` of its own, which clips its label.
fn write_box(
    out: &mut dyn Write,
    picture: &ExportedGraph,
    placed: &PlacedBox,
    top: f64,
) -> io::Result<()> {
    let pixels = |width| units::share(width, picture.boxes[0].figures.width) * INNER_WIDTH;
    let (label, width) = (picture.label(placed), pixels(placed.figures.width));
    let rows = placed.figures.rows.iter().map(|(term, value)| format!("\n{term}: {value}"));
    write!(
        out,
        r#"<svg x="{:.1}" y="{}" width="{:.1}" height="{}"><title>{}</title><rect class="{}" width="100%" height="100%" fill-opacity="{}"{}/>"#,
        MARGIN + pixels(placed.offset),
        top + placed.depth as f64 * ROW_HEIGHT,
        if width >= 3.0 { width - 1.0 } else { width },
        ROW_HEIGHT - 1.0,
        xml(&format!("{}{}", picture.full_name(label), rows.format(""))),
        placed.figures.tone.colour,
        picture.opacity_percent(label) as f64 / 100.0,
        if width >= 12.0 { r#" rx="2""# } else { "" },
    )?;
    if let veil @ 1.. = placed.figures.veil_percent {
        let opacity = f64::from(veil) / 100.0;
        write!(
            out,
            r#"<rect class="noise" width="100%" height="100%" fill-opacity="{opacity}" rx="2"/>"#
        )?;
    }
    let letters = ((width - PADDING - 2.0) / LETTER_WIDTH) as usize;
    if letters >= FEWEST_LETTERS {
        let name = xml(&fitted(label, letters));
        write!(out, r#"<text class="box-text" x="{PADDING}" y="14">{name}</text>"#)?;
    }
    writeln!(out, "</svg>")
}

/// The label includes the class if there is room.
fn fitted(label: &Label, letters: usize) -> String {
    let names = label.short_names().map(|name| printable(&name).into_owned());
    let cut = || {
        // The ellipsis is as wide as two letters.
        let mut used = 2;
        let fits = |letter: &char| {
            used += letter.width().unwrap_or(0);
            used <= letters
        };
        names[1].chars().take_while(fits).chain(['…']).collect()
    };
    names.iter().find(|name| name.width() <= letters).cloned().unwrap_or_else(cut)
}

/// XML cannot hold these two characters in any form.
fn xml(text: &str) -> String {
    html_escape::encode_text(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
