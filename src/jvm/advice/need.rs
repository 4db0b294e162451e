//! What should be recorded next time, before it is spelled for any JVM.

use std::collections::BTreeMap;

use html_escape::{encode_double_quoted_attribute as attribute, encode_text};
use itertools::Itertools;

use crate::model::{event, field};

/// Values, keyed by event type and setting.
pub type EventSettings = BTreeMap<(String, String), String>;

/// What to record in addition to the JDK's `profile`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RecordingNeed {
    pub settings: EventSettings,
    pub with_gc_roots: bool,
}

impl RecordingNeed {
    /// Asks for events of these types, with whatever they take besides being turned on.
    pub fn for_events(event_types: &[impl AsRef<str>]) -> Self {
        event_types.iter().map(AsRef::as_ref).fold(Self::default(), |need, name| {
            let need = need.with(name, "enabled", "true");
            match name {
                // The JDK's period is longer than most recordings.
                event::THREAD_DUMP => need.with(name, "period", "10s"),
                event::OLD_OBJECT_SAMPLE => {
                    Self { with_gc_roots: true, ..need.with(name, field::stackTrace, "true") }
                }
                event::OBJECT_ALLOCATION_IN_NEW_TLAB => {
                    need.with(event::OBJECT_ALLOCATION_OUTSIDE_TLAB, "enabled", "true")
                }
                event::METHOD_TIMING | event::METHOD_TRACE => {
                    need.measuring(name, "com.acme.Class::method")
                }
                _ => need,
            }
        })
    }

    /// `event_type` is that of timing or of tracing, and `filter` picks the methods.
    pub fn measuring(self, event_type: &str, filter: &str) -> Self {
        let need = self.with(event_type, "filter", filter);
        if event_type == event::METHOD_TIMING {
            need.with(event::METHOD_TIMING, "period", "1s")
        } else {
            need
        }
    }

    pub fn with(mut self, event_type: &str, name: &str, value: &str) -> Self {
        self.settings.insert((event_type.to_owned(), name.to_owned()), value.to_owned());
        self
    }

    pub(crate) fn event_types(&self) -> impl Iterator<Item = &str> + Clone {
        self.settings.keys().map(|(event_type, _)| event_type.as_str()).dedup()
    }

    /// What the JVM itself must be started with.
    pub(crate) fn jvm_option(&self) -> Option<&'static str> {
        let is_tracked = self.event_types().any(|it| it.starts_with(event::NATIVE_MEMORY_USAGE));
        is_tracked.then_some("-XX:NativeMemoryTracking=summary")
    }

    /// The JDK turns these types on, and yet writes none of them unasked, or none for a minute.
    pub(crate) fn takes_more_than_enabling(event_type: &str) -> bool {
        [event::METHOD_TIMING, event::METHOD_TRACE, event::THREAD_DUMP].contains(&event_type)
            || event_type.starts_with(event::NATIVE_MEMORY_USAGE)
    }
}

/// Turns on each of the JDK's `types`, with `values` such as `period=1s`. Both are lists of words.
pub fn enabling(values: &str, types: &str) -> impl Iterator<Item = ((String, String), String)> {
    let values = values.split_whitespace().filter_map(|it| it.split_once('='));
    let pairs =
        types.split_whitespace().cartesian_product([("enabled", "true")].into_iter().chain(values));
    pairs.map(|(ty, (name, value))| ((format!("jdk.{ty}"), name.to_owned()), value.to_owned()))
}

/// The lines of a `.jfc` file, which may also be joined into one.
pub fn jfc(settings: &EventSettings) -> Vec<String> {
    let mut lines = vec![r#"<configuration version="2.0">"#.to_owned()];
    for (event, settings) in &settings.iter().chunk_by(|((event, _), _)| event) {
        lines.push(format!(r#"  <event name="{}">"#, attribute(event)));
        lines.extend(settings.map(|((_, name), value)| {
            let (name, value) = (attribute(name), spaced(name, value));
            format!(r#"    <setting name="{name}">{}</setting>"#, encode_text(&value))
        }));
        lines.push("  </event>".to_owned());
    }
    lines.push("</configuration>".to_owned());
    lines
}

/// JDK 8 and 11 want a space before a unit of time.
fn spaced(name: &str, value: &str) -> String {
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit());
    match name {
        "period" | "threshold" | "cutoff" if matches!(unit, "ns" | "ms" | "s") => {
            format!("{} {unit}", &value[..value.len() - unit.len()])
        }
        _ => value.to_owned(),
    }
}
