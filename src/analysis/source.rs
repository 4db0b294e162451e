//! The sources of stacks: which events each is made of, and what one of them weighs.

use serde::{Deserialize, Serialize};

use super::subsets;
use crate::query::{Filter, Input, Measure, Query, Rows, units};
use crate::store::{Recording, Unit};
use crate::{Error, Result};

pub(super) const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
pub(super) const CPU_TIME_SAMPLE: &str = "jdk.CPUTimeSample";
pub(super) const IN_NEW_TLAB: &str = "jdk.ObjectAllocationInNewTLAB";
pub(super) const ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";
pub(super) const EXCEPTION: &str = "jdk.JavaExceptionThrow";
const MONITOR_ENTER: &str = "jdk.JavaMonitorEnter";
const PARK: &str = "jdk.ThreadPark";
const IO: [&str; 5] =
    ["jdk.SocketRead", "jdk.SocketWrite", "jdk.FileRead", "jdk.FileWrite", "jdk.FileForce"];

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    CpuTime,
    Cpu,
    Wall,
    Native,
    Allocation,
    Lock,
    Latency,
    Io,
    Exceptions,
    /// Any event type with stacks, each event counting one.
    Events(String),
}

/// Events of one type that belong to a source.
#[derive(Debug, Clone)]
pub struct Part {
    pub input: Input,
    pub measure: Measure,
}

/// One block of a source's events. The vectors have an item for every row.
pub(super) struct Weighed<'a> {
    /// Its position in [`Source::parts`].
    pub part: usize,
    pub measure: Measure,
    pub rows: Rows<'a>,
    pub counted: Vec<bool>,
    /// Zero for events that are not selected.
    pub weights: Vec<i64>,
}

impl Source {
    /// In order of preference.
    pub const NAMED: [Self; 9] = [
        Self::CpuTime,
        Self::Cpu,
        Self::Wall,
        Self::Native,
        Self::Allocation,
        Self::Lock,
        Self::Latency,
        Self::Io,
        Self::Exceptions,
    ];

    /// Its name on the command line, and its title.
    fn names(&self) -> (&str, &str) {
        match self {
            Self::CpuTime => ("cpu-time", "CPU time"),
            Self::Cpu => ("cpu", "CPU samples"),
            Self::Wall => ("wall", "Wall samples"),
            Self::Native => ("native", "Native samples"),
            Self::Allocation => ("alloc", "Allocation"),
            Self::Lock => ("lock", "Lock time"),
            Self::Latency => ("latency", "Latency"),
            Self::Io => ("io", "I/O time"),
            Self::Exceptions => ("exceptions", "Exceptions"),
            Self::Events(name) => (name, name),
        }
    }

    pub fn name(&self) -> &str {
        self.names().0
    }

    pub fn title(&self) -> &str {
        self.names().1
    }

    /// An event type's is without its prefix.
    pub fn short_title(&self) -> &str {
        crate::store::simple_name(self.title())
    }

    pub fn parse(name: &str, recording: &Recording) -> Result<Self> {
        if let Some(source) = Self::NAMED.into_iter().find(|source| source.name() == name) {
            return Ok(source);
        }
        match recording.find_event_type(name) {
            Ok(ty) if ty.has_stack() => Ok(Self::Events(ty.name.to_string())),
            Ok(ty) => {
                Err(Error::Invalid(format!("{} has no stacks, so it is not a source.", ty.name)))
            }
            Err(_) => {
                let named = Self::NAMED;
                let types = recording.event_types().filter(|ty| ty.has_stack()).map(|ty| &*ty.name);
                Err(Error::unknown("source", name, named.iter().map(Self::name).chain(types)))
            }
        }
    }

    /// The first kind of sample that the recording has, or else CPU samples.
    pub fn default_for(query: Query) -> Result<Self> {
        for source in [Self::CpuTime, Self::Cpu, Self::Wall] {
            if source.is_recorded(query)? {
                return Ok(source);
            }
        }
        Ok(Self::Cpu)
    }

    /// The named sources that have events, in order of preference.
    pub fn recorded(query: Query) -> Result<Vec<Self>> {
        let recorded = |source: Self| Ok(source.is_recorded(query)?.then_some(source));
        Self::NAMED.into_iter().map(recorded).filter_map(Result::transpose).collect()
    }

    /// Whether a filter applies to any of its event types.
    pub fn is_narrowed_by(&self, filter: &Filter, recording: &Recording) -> bool {
        let applies =
            |part: &Part| filter.applies_to(&recording.event_type(&part.input.event_type));
        self.parts().iter().any(applies)
    }

    /// The event types that could be sources, apart from the named ones.
    pub fn event_types(recording: &Recording) -> impl Iterator<Item = Self> {
        let types = recording.event_types().filter(|ty| ty.count > 0 && ty.has_stack());
        types.map(|ty| Self::Events(ty.name.to_string()))
    }

    fn is_recorded(&self, query: Query) -> Result<bool> {
        for Part { input, .. } in self.parts() {
            // Only samples can all belong to another source; judging parks would decode them.
            let is_recorded = match &*input.event_type {
                EXECUTION_SAMPLE => query.unfiltered().scan(&input, &[])?.blocks().next().is_some(),
                other => query.recording.count(other) > 0,
            };
            if is_recorded {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn unit(&self) -> Unit {
        match self {
            Self::CpuTime | Self::Lock | Self::Latency | Self::Io => Unit::Nanoseconds,
            Self::Allocation => Unit::Bytes,
            _ => Unit::Plain,
        }
    }

    /// What one of its events is called.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::CpuTime | Self::Cpu | Self::Wall | Self::Native | Self::Allocation => "sample",
            Self::Lock | Self::Latency => "wait",
            Self::Io => "operation",
            Self::Exceptions => "exception",
            Self::Events(_) => "event",
        }
    }

    /// `171 samples`, or `30.1 ms`
    pub fn describe(&self, weight: i64) -> String {
        match self.unit() {
            Unit::Plain => units::counted(weight, self.noun()),
            unit => units::integer(weight, unit),
        }
    }

    pub fn parts(&self) -> Vec<Part> {
        let part = |input, measure| Part { input, measure };
        let all = Input::new;
        let timed = |name: &str| part(Input::new(name), Measure::Time);
        match self {
            Self::CpuTime => vec![part(all(CPU_TIME_SAMPLE), Measure::Field("samplingPeriod"))],
            Self::Cpu => {
                vec![part(all(EXECUTION_SAMPLE).only(&subsets::CPU_SAMPLES), Measure::Count)]
            }
            Self::Wall => vec![
                part(all(EXECUTION_SAMPLE).only(&subsets::WALL_SAMPLES), Measure::Count),
                part(all("profiler.WallClockSample"), Measure::Field("samples")),
            ],
            Self::Native => vec![part(all("jdk.NativeMethodSample"), Measure::Count)],
            Self::Allocation => vec![
                part(all(IN_NEW_TLAB), Measure::Field("tlabSize")),
                part(
                    all("jdk.ObjectAllocationOutsideTLAB").only(&subsets::UNSAMPLED_ALLOCATIONS),
                    Measure::Field("allocationSize"),
                ),
                part(
                    all(ALLOCATION_SAMPLE).only(&subsets::ALLOCATION_SAMPLES),
                    Measure::Field("weight"),
                ),
            ],
            Self::Lock => vec![
                timed(MONITOR_ENTER),
                part(all(PARK).only(&subsets::LOCK_PARKS), Measure::Time),
            ],
            Self::Latency => {
                let waits = [MONITOR_ENTER, "jdk.JavaMonitorWait", PARK, "jdk.ThreadSleep"];
                waits.into_iter().chain(IO).map(timed).collect()
            }
            Self::Io => IO.map(timed).into(),
            Self::Exceptions => vec![
                part(all(EXCEPTION).only(&subsets::THROWABLES_ONCE), Measure::Count),
                part(
                    all("jdk.JavaErrorThrow").only(&subsets::OTHERWISE_UNSEEN_ERRORS),
                    Measure::Count,
                ),
            ],
            Self::Events(name) => vec![part(all(name), Measure::Count)],
        }
    }

    /// Visits the selected events in parallel, and returns the workers' states.
    /// Besides `fields`, the rows have the field of their thread if `with_threads` is set.
    pub(super) fn fold<T: Send>(
        &self,
        query: Query,
        (fields, with_threads): (&[&str], bool),
        init: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Weighed) + Sync,
    ) -> Result<Vec<T>> {
        let mut states = Vec::new();
        for (part, Part { input, measure }) in self.parts().into_iter().enumerate() {
            let ty = query.recording.event_type(&input.event_type);
            if ty.count == 0 {
                continue;
            }
            let thread = with_threads.then(|| ty.thread_field().unwrap_or(""));
            let fields: Vec<_> =
                fields.iter().copied().chain([measure.field()]).chain(thread).collect();
            states.extend(query.scan(&input, &fields)?.fold(&init, |state, rows| {
                let counted = rows.counted();
                let weights = rows.weights(measure, &counted);
                visit(state, Weighed { part, measure, rows, counted, weights });
            })?);
        }
        Ok(states)
    }
}
