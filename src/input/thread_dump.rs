//! Reads the output of `jstack` or `jcmd Thread.print` as the events that a recording would hold.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::formats::Format;
use super::record::{Record, Value};
use super::segment::{
    BlockColumns, FieldInfo, FieldKind, RecordReader, Segment, SegmentReader, TypeInfo,
};
use super::symbols::Interning;
use crate::Result;
use crate::model::{TimeRange, Unit, event, field};

const HEADING: &str = "Full thread dump ";

pub const FORMAT: Format = Format {
    // An archive may have a dump in it, but no text has a zero byte.
    recognises: |start| {
        !start.contains(&0)
            && lines(&String::from_utf8_lossy(start)).any(|it| it.starts_with(HEADING))
    },
    read: |bytes, written_ns| parse(&String::from_utf8_lossy(bytes), written_ns),
};

struct DumpText {
    type_name: Arc<str>,
    time: i64,
    text: String,
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines()
}

fn parse(text: &str, written_ns: i64) -> Vec<Arc<dyn Segment>> {
    let (mut dumps, mut is_in_dump) = (Vec::<(Option<i64>, String)>::new(), false);
    for (before, line) in [""].into_iter().chain(lines(text)).tuple_windows() {
        if line.starts_with(HEADING) {
            dumps.push((local_time(before), String::new()));
        }
        // Between dumps is whatever the program printed, which may be private.
        is_in_dump |=
            line.starts_with(HEADING) || line.starts_with("Found one Java-level deadlock");
        if let Some((_, text)) = dumps.last_mut().filter(|_| is_in_dump) {
            text.extend([line, "\n"]);
        }
        let ends_report = line.starts_with("Found ") && line.ends_with('.');
        is_in_dump &= !line.starts_with("JNI global ref") && !ends_report;
    }
    let fallback = dumps.iter().find_map(|it| it.0).unwrap_or(written_ns);
    let segment = |(time, text): (Option<i64>, _)| -> Arc<dyn Segment> {
        Arc::new(DumpText {
            type_name: event::THREAD_DUMP.into(),
            time: time.unwrap_or(fallback),
            text,
        })
    };
    dumps.into_iter().map(segment).collect()
}

fn hash(value: impl std::hash::Hash) -> i64 {
    foldhash::quality::FixedState::default().hash_one(value) as i64
}

/// The JVM writes its local time above each dump, and names no zone.
fn local_time(line: &str) -> Option<i64> {
    let time = line.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?;
    i64::try_from(time.timestamp().as_nanosecond()).ok().filter(|&time| time >= 0)
}

impl Segment for DumpText {
    fn span(&self) -> TimeRange {
        // Segments that touch are taken to be of one JVM, and the times are whole seconds.
        TimeRange::of(self.time, 999_999_999)
    }

    fn lasting_id(&self) -> Option<[i64; 3]> {
        Some([self.time, hash(&self.text), 0])
    }

    /// A dump has no clock, but the address and id of its first thread tell its JVM as well.
    fn clock_origin_ns(&self) -> i64 {
        hash(self.text.split_once(" tid=").map(|(_, rest)| rest.split(' ').take(2).collect_vec()))
    }

    fn event_counts(&self) -> Box<dyn Iterator<Item = (&Arc<str>, usize)> + '_> {
        Box::new(std::iter::once((&self.type_name, 1)))
    }

    fn describe(&self, _: &str) -> TypeInfo {
        let fields = [
            (field::startTime, "Start Time", FieldKind::Integer(Unit::Instant)),
            (field::result, "Thread Dump", FieldKind::Text),
        ];
        let info = |(name, label, kind): (&str, &str, _)| FieldInfo {
            name: name.to_owned(),
            label: label.to_owned(),
            kind,
            is_unsigned: false,
        };
        TypeInfo {
            recorded_fields: fields.map(|it| it.0.to_owned()).into(),
            fields: fields.map(info).into(),
            ..TypeInfo::default()
        }
    }

    fn types_id(&self) -> usize {
        0
    }

    fn load(&self, _: &[&str], _: bool) -> Result<Box<dyn SegmentReader + '_>> {
        Ok(Box::new(self))
    }
}

impl SegmentReader for &DumpText {
    fn columns<'a>(
        &'a self,
        _: &'a str,
        blocks: Vec<Range<usize>>,
        wanted: &'a [&FieldInfo],
        origin_ns: i64,
        interning: &'a dyn Interning,
    ) -> Box<dyn Iterator<Item = BlockColumns> + 'a> {
        let column = move |field: &&FieldInfo| match &*field.name {
            field::startTime => Some(vec![self.time - origin_ns]),
            field::result => Some(vec![interning.text(&self.text).into()]),
            _ => None,
        };
        Box::new(blocks.into_iter().map(move |_| Ok(wanted.iter().map(column).collect())))
    }

    fn records(&self, _: usize) -> RecordReader<'_> {
        Box::new(|type_name, _| {
            let fields = vec![
                (field::startTime.into(), Value::Integer(self.time.into(), Unit::Instant)),
                (field::result.into(), Value::Text(self.text.as_str().into())),
            ];
            Some(Record { type_name: type_name.into(), size: fields.len(), fields })
        })
    }

    fn sizes(&self, _: &str, _: Range<usize>) -> Vec<usize> {
        vec![self.text.len()]
    }
}
