//! Writes single events with all their fields, under their recorded names.

use std::io;
use std::io::Write;

use itertools::Itertools;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::table::CsvWriter;
use super::text::{json_line, printable, printable_lines};
use crate::input::{Record, Value};
use crate::model::{Unit, units};
use crate::query::Clock;
use crate::store::{Method, java_class_name};

pub fn write_json(out: &mut dyn Write, event: &Record) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        r#type: &'a str,
        values: Json<&'a Record>,
    }
    json_line(out, &Line { r#type: &event.type_name, values: Json(event) })
}

struct Json<T>(T);

impl Serialize for Json<&Record> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.fields.len()))?;
        self.0
            .fields
            .iter()
            .try_for_each(|(name, value)| map.serialize_entry(&**name, &Json(value)))?;
        map.end()
    }
}

impl Serialize for Json<&Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Boolean(value) => serializer.serialize_bool(*value),
            Value::Integer(time, Unit::Instant) => {
                serializer.collect_str(&Clock::timestamp_since_epoch(*time as i64))
            }
            Value::Integer(value, _) => match i64::try_from(*value) {
                Ok(value) => serializer.serialize_i64(value),
                Err(_) => serializer.serialize_u64(*value as u64),
            },
            Value::Float(value, _) => serializer.serialize_f32(*value),
            Value::Double(value, _) => serializer.serialize_f64(*value),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter().map(Json)),
            Value::Record(record) => Json(&**record).serialize(serializer),
        }
    }
}

/// A column for each field of any of the types. Numbers are raw, and constants are brief text.
pub struct Csv<'a> {
    writer: CsvWriter<'a>,
    fields: Vec<String>,
}

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write, fields: Vec<String>) -> io::Result<Self> {
        let mut writer = CsvWriter::new(out);
        // No field can have this name, while some are called `type`.
        let names = std::iter::once("event type").chain(fields.iter().map(String::as_str));
        writer.row(&names.map_into().collect_vec())?;
        Ok(Self { writer, fields })
    }

    pub fn write(&mut self, event: &Record, clock: &Clock) -> io::Result<()> {
        let values = self.fields.iter().map(|field| match event.get(field) {
            value @ (Value::Record(_) | Value::List(_)) => brief(value, clock).into(),
            value => serde_json::to_value(Json(value)).unwrap_or_default(),
        });
        self.writer.row(&std::iter::once((*event.type_name).into()).chain(values).collect_vec())
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finish()
    }
}

/// Writes an event as a block of lines for people to read.
pub fn write_text(out: &mut dyn Write, event: &Record, clock: &Clock) -> io::Result<()> {
    writeln!(out, "{}", printable(&event.type_name))?;
    let width = event.fields.iter().map(|(name, _)| name.len()).max().unwrap_or(0).min(40);
    for (name, value) in &event.fields {
        // Later lines are indented, so that a text cannot pass for another event.
        let text =
            printable_lines(&brief(value, clock)).replace('\n', &format!("\n  {:width$}  ", ""));
        writeln!(out, "  {:width$}  {text}", printable(name))?;
    }
    writeln!(out)
}

/// Formats a value on one line, unless it is a stack.
pub fn brief(value: &Value, clock: &Clock) -> String {
    match value {
        Value::Null => "–".to_owned(),
        Value::Boolean(value) => value.to_string(),
        Value::Integer(time, Unit::Instant) => clock.date_and_time(*time as i64),
        Value::Integer(value, Unit::Plain) => value.to_string(),
        Value::Integer(value, unit) if *value > i64::MAX.into() && *unit != Unit::Address => {
            units::number(*value as f64, *unit)
        }
        Value::Integer(value, unit) => units::integer(*value as i64, *unit),
        Value::Float(value, Unit::Plain) => value.to_string(),
        Value::Double(value, Unit::Plain) => value.to_string(),
        Value::Float(value, unit) => units::number((*value).into(), *unit),
        Value::Double(value, unit) => units::number(*value, *unit),
        Value::Text(text) => text.to_string(),
        Value::List(items) => {
            format!("[{}]", items.iter().map(|item| brief(item, clock)).join(", "))
        }
        Value::Record(record) => brief_record(record, clock),
    }
}

fn brief_record(record: &Record, clock: &Clock) -> String {
    let text = |name| record.get(name).as_text().filter(|text| !text.is_empty());
    match (&*record.type_name, record.get("frames")) {
        ("java.lang.Class", _) => java_class_name(text("name").unwrap_or_default()),
        ("java.lang.Thread", _) => match text("javaName").or(text("osName")) {
            Some(name) => name.to_owned(),
            None => format!("#{}", brief(record.get("javaThreadId"), clock)),
        },
        ("jdk.types.Method", _) => {
            let signature = Method::signature_of(text("descriptor").unwrap_or_default());
            format!(
                "{}.{}{signature}",
                brief(record.get("type"), clock),
                text("name").unwrap_or_default()
            )
        }
        ("jdk.types.StackFrame", _) => match record.get("lineNumber").as_integer() {
            Some(line @ 1..) => format!("{} line {line}", brief(record.get("method"), clock)),
            _ => brief(record.get("method"), clock),
        },
        ("jdk.types.StackTrace", Value::List(frames)) => {
            let cut = (*record.get("truncated") == Value::Boolean(true))
                .then(|| "[truncated]".to_owned());
            frames.iter().map(|frame| brief(frame, clock)).chain(cut).join("\n")
        }
        _ => {
            let mut fields = record
                .fields
                .iter()
                .map(|(name, value)| format!("{name}: {}", brief(value, clock)));
            format!("{{{}}}", fields.join(", "))
        }
    }
}
