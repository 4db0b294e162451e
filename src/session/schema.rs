//! The form in which investigations and settings store the types of the other layers.
//!
//! Users keep these files, so no name here may change. If a type is renamed elsewhere, this file
//! stops compiling: follow it here, and keep the stored name with `#[serde(rename)]`.

use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::analysis::flame::{Label, Shape, SiblingOrder, Step, StepKind};
use crate::analysis::table::EventGrouping;
use crate::model::{Activity, Source, TimeRange};
use crate::query::{
    Condition, Dimension, During, FieldRef, Filter, FramePattern, Normalization, Operations,
    Operator, Selection, ThreadPattern, TimeMode, WaitClass,
};
use crate::store::{CallPath, Method, stable_class_name, stable_classes, stable_method_path};

/// Declares the stored form of each type, which the compiler holds to the same fields and variants.
/// The caller writes the `derive`, or macro hygiene would hide the variables that serde generates.
macro_rules! stored {
    (#[$derive:meta] $($(#[$attribute:meta])* $keyword:ident $name:ident $body:tt)*) => {$(
        const _: () = {
            type Internal = $name;

            #[$derive]
            #[serde(remote = "Internal")]
            $(#[$attribute])*
            $keyword Stored $body

            convert!($name, |it, to| Stored::serialize(it, to), |from| Stored::deserialize(from));
        };
    )*};
}

macro_rules! convert {
    ($name:ident, |$it:ident, $to:ident| $write:expr, |$from:ident| $read:expr) => {
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, $to: S) -> Result<S::Ok, S::Error> {
                let $it = self;
                $write
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>($from: D) -> Result<Self, D::Error> {
                $read
            }
        }
    };
}

stored! {
    #[derive(Serialize, Deserialize)]

    #[serde(default = "Internal::default")]
    struct TimeRange {
        #[serde(rename = "from_ns", skip_serializing_if = "is_unbounded")] start: i64,
        #[serde(rename = "to_ns", skip_serializing_if = "is_unbounded")] end: i64,
    }
    #[serde(default = "Internal::default")]
    struct Selection { range: TimeRange, filters: Vec<Filter> }
    enum Filter {
        Jvm { pid: Option<i64>, start_ns: Option<i64> },
        Thread(ThreadPattern),
        Frame { pattern: FramePattern, is_excluded: bool },
        Field(#[serde(deserialize_with = "condition")] Condition),
        During(During),
        Waits(WaitClass),
        Idle { #[serde(deserialize_with = "method")] site: String, is_idle: bool },
    }
    enum ThreadPattern { Name(String), Pool(String), Glob(String) }
    enum FramePattern {
        Method(#[serde(deserialize_with = "method")] String),
        Regex(String),
        Overload(Arc<Method>),
        Line(Arc<Method>, Option<u32>),
        Class(#[serde(deserialize_with = "class")] String),
        Package(#[serde(deserialize_with = "class")] String),
        Site(Arc<Method>),
        Innermost(Arc<Method>),
        NoStack,
        Path(CallPath),
    }
    struct Condition { subject: FieldRef, operator: Operator, value: String }
    enum FieldRef { Field { event_type: String, field: String }, Dimension(Dimension) }
    enum Dimension { Lock, Class, Host, Collection, Wait }
    enum Operator { NotEqual, AtMost, AtLeast, Equal, Less, Greater, Matches }
    struct During { event_types: Vec<String>, filters: Vec<Filter>, on_all_threads: bool }
    enum WaitClass { Locking, Idle, Busy, NotIdle }
    enum Source {
        CpuTime, Cpu, Wall, Elapsed, Native, Allocation, Live, NativeMemory, NativeAllocation,
        NativeLock, Trace, Lock, Latency, Waiting, Io, Exceptions, Events(String), Timed(String),
        Waits { activity: Option<Activity>, is_idle: bool }, Activity,
    }
    enum Activity {
        Running, Holding, Lock, Wait, Park, Sleep, Socket, File, Pinned, Stall, Gc, Safepoint, Idle,
        Unaccounted,
    }
    #[serde(default = "Internal::default")]
    struct Shape {
        is_inverted: bool, by_thread: bool, by_line: bool, by_class: bool,
        keeps_hidden_frames: bool, joins_overloads: bool, steps: Vec<Step>,
    }
    struct Step { kind: StepKind, method: Arc<Method> }
    enum StepKind { Focus, Callers, Merge, CollapseRecursion, Hide }
    enum Label {
        All,
        Method { method: Arc<Method>, line: Option<u32> },
        Thread(Arc<str>),
        Class(#[serde(deserialize_with = "class")] Arc<str>),
        Truncated,
        NoStack,
    }
    #[serde(default = "Internal::default")]
    struct EventGrouping { types: Vec<String>, by: Vec<String>, measure: Option<String> }
    enum Normalization { Total, Second, Share, Event(String), Operations([Operations; 2]) }
    enum TimeMode { Elapsed, Local, Utc }
    enum SiblingOrder { Alphabetical, HeaviestFirst }
}

#[derive(Serialize, Deserialize)]
struct StoredMethod {
    name: String,
    parameters: Option<String>,
    class_length: usize,
    is_jdk: bool,
}

convert!(
    Method,
    |it, to| {
        let (name, parameters) = (it.name.clone(), it.parameters().map(str::to_owned));
        StoredMethod { name, parameters, class_length: it.class().len(), is_jdk: it.is_jdk }
            .serialize(to)
    },
    |from| StoredMethod::deserialize(from)
        .map(|it| Method::renamed(&it.name, it.parameters.as_deref()))
);
convert!(CallPath, |it, to| Vec::from(it.clone()).serialize(to), |from| {
    Vec::deserialize(from).map(CallPath::from)
});
convert!(Operations, |it, to| it.text.serialize(to), |from| {
    String::deserialize(from)?.parse().map_err(D::Error::custom)
});

fn is_unbounded(time: &i64) -> bool {
    matches!(*time, i64::MIN | i64::MAX)
}

// Names are spelled anew as they are read, since a later release may know more generated code.

fn method<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(stable_method_path(&String::deserialize(from)?))
}

fn class<'de, D: Deserializer<'de>, T: From<String>>(from: D) -> Result<T, D::Error> {
    Ok(stable_classes(&String::deserialize(from)?).into_owned().into())
}

fn condition<'de, D: Deserializer<'de>>(from: D) -> Result<Condition, D::Error> {
    let mut condition = Condition::deserialize(from)?;
    let is_class = match &condition.subject {
        FieldRef::Field { event_type, field } => {
            event_type.starts_with("jdk.") && field.ends_with("Class")
        }
        FieldRef::Dimension(it) => matches!(it, Dimension::Class | Dimension::Lock),
    };
    if is_class && condition.operator != Operator::Matches {
        condition.value = stable_class_name(&condition.value);
    }
    Ok(condition)
}
