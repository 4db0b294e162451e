//! A recording as a plain list of whole events, from which tests work out answers the slow way.
//!
//! It reads events as `print` does, which `jdk` holds to the JDK's reading. It uses none of the
//! columns, interned stacks, filters or trees that it checks.

use std::path::Path;
use std::sync::LazyLock;

use debrief::analysis::events::listing;
use debrief::analysis::events::listing::RecordOptions;
use debrief::model::TimeRange;
use debrief::store::{Record, Recording, Value};

use crate::support::{Sums, everything, open, sums, testdata};

pub const IO: [&str; 5] =
    ["jdk.SocketRead", "jdk.SocketWrite", "jdk.FileRead", "jdk.FileWrite", "jdk.FileForce"];

/// Has three chunks, so everything must be merged by content.
pub static CHUNKS: LazyLock<Model> = LazyLock::new(|| Model::of(testdata("shop-chunks.jfr")));
pub static TIMING: LazyLock<Model> = LazyLock::new(|| Model::of(testdata("shop-timing.jfr")));
pub static TRUNCATED: LazyLock<Model> = LazyLock::new(|| Model::of(testdata("shop-truncated.jfr")));

pub struct Model {
    pub recording: Recording,
    pub events: Vec<Event>,
}

pub struct Event {
    pub record: Record,
    /// Since the recording's start.
    pub start: i64,
    pub duration: i64,
}

pub struct Frame {
    pub name: String,
    pub line: i64,
    pub is_hidden: bool,
}

impl Model {
    pub fn of(path: impl AsRef<Path>) -> Self {
        let recording = open(path);
        let types: Vec<_> = recording.event_types().cloned().collect();
        let listing =
            RecordOptions { limit: usize::MAX, stack_depth: usize::MAX, reveals_secrets: true };
        let mut events = Vec::new();
        listing::list::<debrief::Error>(everything(&recording), &types, &listing, |record| {
            let start = record.get("startTime").as_integer().unwrap() - recording.start_ns;
            let duration = record.get("duration").as_integer().unwrap_or(0);
            events.push(Event { record, start, duration });
            Ok(())
        })
        .unwrap();
        Self { recording, events }
    }

    pub fn of_type<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Event> + Clone {
        self.events.iter().filter(move |event| event.type_name() == name)
    }
}

impl Event {
    pub fn type_name(&self) -> &str {
        &self.record.type_name
    }

    pub fn integer(&self, field: &str) -> i64 {
        self.record.get(field).as_integer().unwrap()
    }

    pub fn text(&self, field: &str) -> &str {
        self.record.get(field).as_text().unwrap_or_default()
    }

    pub fn class(&self, field: &str) -> String {
        self.record.get(field).get("name").as_text().unwrap_or_default().replace('/', ".")
    }

    pub fn span(&self) -> TimeRange {
        TimeRange { start: self.start, end: self.start + self.duration }
    }

    fn thread(&self) -> &Value {
        match self.record.get("sampledThread") {
            Value::Null => self.record.get("eventThread"),
            sampled => sampled,
        }
    }

    pub fn thread_name(&self) -> &str {
        self.thread().get("javaName").as_text().unwrap_or_default()
    }

    pub fn thread_id(&self) -> Option<i64> {
        self.thread().get("javaThreadId").as_integer()
    }

    pub fn is_truncated(&self) -> bool {
        *self.record.get("stackTrace").get("truncated") == Value::Boolean(true)
    }

    /// Outermost first.
    pub fn frames(&self) -> Vec<Frame> {
        let Value::List(frames) = self.record.get("stackTrace").get("frames") else {
            return Vec::new();
        };
        let frame = |frame: &Value| {
            let method = frame.get("method");
            let class = method.get("type").get("name").as_text().unwrap_or_default();
            let class = class.replace('/', ".");
            let class = class.split(".0x").next().unwrap();
            Frame {
                name: format!("{class}.{}", method.get("name").as_text().unwrap_or_default()),
                line: frame.get("lineNumber").as_integer().unwrap_or(0),
                is_hidden: *method.get("hidden") == Value::Boolean(true),
            }
        };
        frames.iter().rev().map(frame).collect()
    }

    pub fn has_frame(&self, part: &str) -> bool {
        self.frames().iter().any(|frame| frame.name.contains(part))
    }

    /// Its path in a flame graph, with a name for each frame that `name` keeps.
    pub fn path_by(&self, name: impl Fn(Frame) -> Option<String>) -> Vec<String> {
        let frames = self.frames();
        if frames.is_empty() {
            return vec!["[no stack]".to_owned()];
        }
        let marker = self.is_truncated().then(|| "[truncated]".to_owned());
        marker.into_iter().chain(frames.into_iter().filter_map(name)).collect()
    }

    pub fn path(&self) -> Vec<String> {
        self.path_by(|frame| (!frame.is_hidden).then_some(frame.name))
    }
}

pub fn collapse<'a>(weighed: impl IntoIterator<Item = (&'a Event, i64)>) -> Sums {
    sums(weighed.into_iter().map(|(event, weight)| (event.path().join(";"), weight)))
}

/// How much of `span` any of `others` covers.
pub fn covered(span: TimeRange, others: impl Iterator<Item = TimeRange>) -> i64 {
    let mut others: Vec<_> = others.collect();
    others.sort_by_key(|other| other.start);
    let (mut time, mut reached) = (0, span.start);
    for other in others {
        let (start, end) = (other.start.max(reached), other.end.min(span.end));
        if start < end {
            (time, reached) = (time + end - start, end);
        }
    }
    time
}
