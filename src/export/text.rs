//! Keeps text from a recording as text, in terminals, spreadsheets and JSON.

use std::borrow::Cow;
use std::io;
use std::io::Write;

use serde::Serialize;

/// Control characters can command a terminal, and direction overrides can disguise a name.
fn is_dangerous(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, is_escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_escaped) {
        return text.into();
    }
    let spell =
        |c: char| if is_escaped(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

/// Puts text on one line, with dangerous characters spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, is_dangerous)
}

/// Like [`printable`], but keeps line breaks and tabs.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_dangerous(c) && !matches!(c, '\n' | '\t'))
}

/// Puts an apostrophe before anything that a spreadsheet would run as a formula.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    match printable_lines(text) {
        text if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}").into(),
        text => text,
    }
}

/// Makes a code span, in which nothing is markup, a link or a mention, and which fits in a table.
pub fn markdown_code(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'").replace('\\', "∖").replace('|', r"\|"))
}

/// A sentence in which only the words that could be taken for markup are code spans.
pub fn markdown_text(text: &str) -> String {
    let is_plain = |word: &str| {
        let word = word.trim_start_matches('(').trim_end_matches([')', '.', ',', ':', ';']);
        word.chars().all(|c| c.is_alphanumeric() || "-'%,/".contains(c))
            || word.trim_end_matches('%').parse::<f64>().is_ok()
    };
    let spell = |word: &str| {
        let core = word.trim_end_matches(['.', ',', ':', ';']);
        if is_plain(word) { word.to_owned() } else { markdown_code(core) + &word[core.len()..] }
    };
    // Neighbours share a span, so that what they spell can be copied from a terminal.
    text.split(' ').map(spell).collect::<Vec<_>>().join(" ").replace("` `", " ")
}

/// Writes JSON and a line break.
pub fn json_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    json_text(out, value)?;
    out.write_all(b"\n")
}

pub(super) fn json_text(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut text = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut text, TerminalSafe))?;
    out.write_all(&text)
}

/// JSON itself asks only for the first 32 control characters to be escaped.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| match is_dangerous(c) {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => write!(out, "{c}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(printable("a\x1b[2J\n李"), "a\\u{1b}[2J\\n李");
        assert_eq!(["=1+1", " @x", "a=b"].map(csv_text), ["'=1+1", "' @x", "a=b"]);
        assert_eq!(markdown_code("a|`b`"), r"`a\|'b'`");
        assert_eq!(markdown_text("Use <a b=1> now"), "Use `<a b=1>` now");
        assert_eq!(markdown_text("To <b>@x</b>, (4.5%)."), "To `<b>@x</b>`, (4.5%).");
        let mut json = Vec::new();
        json_line(&mut json, &"\u{9b}\x1bë").unwrap();
        assert_eq!(String::from_utf8(json).unwrap(), "\"\\u009b\\u001bë\"\n");
    }
}
