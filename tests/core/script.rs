//! Makes a recording of 100 seconds from a few lines of text.
//!
//! A line is a JDK event type and its fields, as in `CPULoad x5 jvmUser=0.9`. `x5` spreads five
//! events evenly over the time, and `1MiB..9MiB` rises from the first of them to the last.
//! `x0` only turns the type on, and `@5s` puts the events off. In text, `~` stands for a space.

use debrief::model::Unit;
use debrief::query::{Cell, table};
use itertools::Itertools;

use crate::builder::{Chunk, text, var};

const LENGTH_NS: i64 = 100_000_000_000;

struct Line<'a> {
    event_type: String,
    count: i64,
    delay: i64,
    fields: Vec<(&'a str, &'a str)>,
}

fn line(text: &str) -> Line<'_> {
    let mut words = text.split_whitespace().peekable();
    let event_type = format!("jdk.{}", words.next().unwrap());
    let delay =
        words.next_if(|word| word.starts_with('@')).map_or(0, |it| integer(&it[1..]).unwrap());
    let count = words.next_if(|word| !word.contains('=')).map_or(1, |it| it[1..].parse().unwrap());
    Line {
        event_type,
        count,
        delay,
        fields: words.map(|word| word.split_once('=').unwrap()).collect(),
    }
}

fn integer(value: &str) -> Option<i64> {
    let unit = if value.ends_with('B') { Unit::Bytes } else { Unit::Nanoseconds };
    table::parse_cell(value, unit).as_ref().and_then(Cell::as_integer)
}

/// A field's type, and its bytes in an event that is `progress` of the way to the last.
fn encoded(
    chunk: &mut Chunk,
    (field, value): (&str, &str),
    progress: f64,
) -> (&'static str, Vec<u8>) {
    let (first, last) = value.split_once("..").unwrap_or((value, value));
    if let Some((first, last)) = integer(first).zip(integer(last)) {
        return ("long", var(first + ((last - first) as f64 * progress).round() as i64));
    }
    match (field, value.parse::<f32>(), value.parse::<bool>()) {
        ("stackTrace", ..) => ("*jdk.types.StackTrace", var(chunk.stack(value))),
        ("thread" | "sampledThread" | "eventThread" | "parentThread", ..) => {
            ("*java.lang.Thread", var(chunk.thread_called(value)))
        }
        (_, Ok(number), _) => ("float", number.to_be_bytes().into()),
        (_, _, Ok(is_so)) => ("boolean", vec![is_so.into()]),
        _ if field.ends_with("Class") => ("*java.lang.Class", var(chunk.class(value))),
        _ => ("java.lang.String", text(&value.replace('~', " "))),
    }
}

pub fn recording_of(script: &str) -> Vec<u8> {
    let lines = script.lines().map(line).collect_vec();
    let declared = lines.iter().unique_by(|it| &it.event_type).map(|line| {
        let field =
            |&it: &(&str, &str)| format!("{}:{}", it.0, encoded(&mut Chunk::new(&[]), it, 0.0).0);
        (&*line.event_type, format!("startTime {}", line.fields.iter().map(field).format(" ")))
    });
    let declared = declared.collect_vec();
    let types = declared.iter().map(|(name, fields)| (*name, &**fields)).chain([("boolean", "")]);
    let mut chunk = Chunk::new(&types.collect_vec());
    chunk.duration_ns = LENGTH_NS;
    for Line { event_type, count, delay, fields } in &lines {
        chunk.setting(event_type, "enabled", "true");
        for index in 0..*count {
            let progress = index as f64 / (count - 1).max(1) as f64;
            let bytes =
                fields.iter().flat_map(|&it| encoded(&mut chunk, it, progress).1).collect_vec();
            chunk.event(event_type, &[delay + LENGTH_NS / count * index], &bytes);
        }
    }
    chunk.finish()
}
