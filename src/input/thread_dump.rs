//! Reads the output of `jstack` or `jcmd Thread.print` as the events that a recording would hold.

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
    recognises: |start| String::from_utf8_lossy(start).lines().any(|it| it.starts_with(HEADING)),
    read: |bytes| Arc::new(DumpFile::parse(&String::from_utf8_lossy(bytes))),
};

struct DumpFile {
    type_name: Arc<str>,
    /// Each dump's time and text. There is at least one.
    dumps: Vec<(i64, String)>,
}

impl DumpFile {
    fn parse(text: &str) -> Self {
        let (mut dumps, mut time) = (Vec::<(i64, String)>::new(), 0);
        for (before, line) in [""].into_iter().chain(text.lines()).tuple_windows() {
            if line.starts_with(HEADING) {
                time = local_time(before).unwrap_or(time);
                dumps.push((time, String::new()));
            }
            dumps.last_mut().into_iter().for_each(|(_, text)| text.extend([line, "\n"]));
        }
        Self { type_name: event::THREAD_DUMP.into(), dumps }
    }
}

/// The JVM writes its local time above each dump, and names no zone.
fn local_time(line: &str) -> Option<i64> {
    let time = line.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?;
    i64::try_from(time.timestamp().as_nanosecond()).ok().filter(|&time| time >= 0)
}

impl Segment for DumpFile {
    fn span(&self) -> TimeRange {
        let (start, last) =
            self.dumps.iter().map(|it| it.0).minmax().into_option().unwrap_or_default();
        // The times are whole seconds.
        TimeRange { start, end: last.saturating_add(1_000_000_000) }
    }

    fn event_counts(&self) -> Box<dyn Iterator<Item = (&Arc<str>, usize)> + '_> {
        Box::new(std::iter::once((&self.type_name, self.dumps.len())))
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
        Ok(Box::new(&self.dumps[..]))
    }
}

impl SegmentReader for &[(i64, String)] {
    fn columns<'a>(
        &'a self,
        _: &'a str,
        blocks: Vec<Range<usize>>,
        wanted: &'a [&FieldInfo],
        origin_ns: i64,
        interning: &'a dyn Interning,
    ) -> Box<dyn Iterator<Item = BlockColumns> + 'a> {
        let column = move |name: &str, dumps: &[(i64, String)]| match name {
            field::startTime => Some(dumps.iter().map(|it| it.0 - origin_ns).collect()),
            field::result => Some(dumps.iter().map(|it| interning.text(&it.1).into()).collect()),
            _ => None,
        };
        Box::new(blocks.into_iter().map(move |rows| {
            Ok(wanted.iter().map(|it| column(&it.name, &self[rows.clone()])).collect())
        }))
    }

    fn records(&self, _: usize) -> RecordReader<'_> {
        Box::new(|type_name, row| {
            let (time, text) = self.get(row)?;
            let fields = vec![
                (field::startTime.into(), Value::Integer((*time).into(), Unit::Instant)),
                (field::result.into(), Value::Text(text.as_str().into())),
            ];
            Some(Record { type_name: type_name.into(), size: fields.len(), fields })
        })
    }

    fn sizes(&self, _: &str, rows: Range<usize>) -> Vec<usize> {
        self[rows].iter().map(|it| it.1.len()).collect()
    }
}
