//! Text from a recording stays text wherever it goes, and secrets stay hidden.

use itertools::Itertools;

use crate::support::{Run, assert_has, debrief};

/// Each is the text of an event, and the name of its thread.
const AWKWARD: [&str; 7] =
    ["=1+1", "a;b", "two\nlines", "\x1b[31mred", "😀 smile", "nul\0byte", "say \"hi\", twice"];

#[test]
fn json_keeps_text_exactly() {
    let events = debrief("print fields.jfr --events Text --format json").events();
    let texts = events.iter().map(|event| event["text"].as_str()).collect_vec();
    let (pooled, long) = (Some("a string that is long enough to be pooled"), "long ".repeat(1000));
    assert_eq!(texts[..6], [None, Some(""), pooled, pooled, pooled, Some(&long)]);
    assert_eq!(texts[6..], AWKWARD.map(Some));
    let threads = events[6..].iter().map(|event| &event["eventThread"]["javaName"]);
    assert_eq!(threads.collect_vec(), AWKWARD);
}

#[test]
fn csv_has_no_formulas_and_keeps_its_rows() {
    let text = debrief("print fields.jfr --events Text --format csv").text();
    let mut csv = csv::Reader::from_reader(text.as_bytes());
    let headers = csv.headers().unwrap().clone();
    let records: Vec<_> = csv.records().try_collect().unwrap();
    for field in ["text", "eventThread"] {
        let at = headers.iter().position(|name| name == field).unwrap();
        assert_eq!(
            records[6..].iter().map(|record| &record[at]).collect_vec(),
            [
                "'=1+1",
                "a;b",
                "two\nlines",
                r"\u{1b}[31mred",
                "😀 smile",
                r"nul\u{0}byte",
                AWKWARD[6]
            ]
        );
    }
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let mut outputs = ["table", "json", "csv"]
        .map(|format| {
            debrief(&format!("print fields.jfr --events test.* --format {format}")).text()
        })
        .to_vec();
    outputs.push(debrief("view hot-methods shop.jfr --thread").arg("\x1bc").text());
    outputs.push(debrief("view hot-methods").arg("\x1b[31m.jfr").failure());
    for output in outputs {
        assert!(!output.contains(|c: char| c.is_control() && c != '\n'), "{output:?}");
    }
}

#[test]
fn a_line_break_cannot_pass_for_another_event() {
    let text = debrief("print fields.jfr --events Text").text();
    let unindented = text.lines().filter(|line| !line.is_empty() && !line.starts_with(' '));
    assert_eq!(unindented.collect_vec(), ["test.Text"; 13]);
}

#[test]
fn a_thread_is_found_by_its_awkward_name() {
    // No argument can hold a NUL.
    for name in AWKWARD.into_iter().filter(|name| !name.contains('\0')) {
        let events =
            debrief("print fields.jfr --events Text --format json --thread").arg(name).events();
        assert_eq!(events.iter().map(|event| &event["text"]).collect_vec(), [name]);
    }
}

#[test]
fn wildcards_work_beside_brackets_that_make_no_class() {
    let mut command = debrief("print fields.jfr --events Text --format json --thread ?[31*");
    assert_eq!(command.events().iter().map(|event| &event["text"]).collect_vec(), [AWKWARD[3]]);
    let (_, errors) = debrief("export collapsed shop.jfr --thread search[node-1]").both();
    assert_has(&errors, "nothing matches 'search[node-1]'");
}

#[test]
fn secrets_are_masked_unless_asked_for() {
    for format in ["table", "json", "csv"] {
        let line = format!("print fields.jfr --limit 100000 --format {format}");
        let masked = debrief(&line).text();
        assert!(!masked.contains("not-a-real-secret"), "{format}");
        assert_has(&masked, "-Ddb.password=******** -Dshop.region=north");
        let revealed =
            debrief(&line).args(["--events", "JVMInformation", "--reveal-secrets"]).text();
        assert_has(&revealed, "-Ddb.password=not-a-real-secret");
    }
}
