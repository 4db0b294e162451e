//! The sources of stacks: which events each is made of, and what one of them weighs.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::settings::Settings;
use super::{Activity, subsets, waits};
use crate::query::{Filter, Input, Measure, Query, Rows, Selection, WAIT_TYPES, units};
use crate::store::{JvmId, Recording, Unit};
use crate::{Error, Result};

pub(super) const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
pub(super) const CPU_TIME_SAMPLE: &str = "jdk.CPUTimeSample";
pub(super) const IN_NEW_TLAB: &str = "jdk.ObjectAllocationInNewTLAB";
pub(super) const ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";
pub(super) const EXCEPTION: &str = "jdk.JavaExceptionThrow";
pub(super) const MONITOR_ENTER: &str = "jdk.JavaMonitorEnter";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    CpuTime,
    Cpu,
    Wall,
    /// Wall time, estimated from samples and from the waits that are not idle.
    Elapsed,
    Native,
    Allocation,
    Lock,
    Latency,
    Io,
    Exceptions,
    /// Any event type with stacks, each event counting one.
    Events(String),
    /// Any event type, by its duration.
    Timed(String),
    /// The waits that are idle, or those that are not; of one kind, or of all.
    Waits {
        activity: Option<Activity>,
        is_idle: bool,
    },
    /// Samples and every wait.
    Activity,
}

/// Events of one type that belong to a source.
#[derive(Debug, Clone)]
pub struct Part {
    pub input: Input,
    pub measure: Measure,
    /// What its thread is doing, in sources that say.
    pub activity: Option<Activity>,
    pub is_idle: bool,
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

impl Weighed<'_> {
    /// Whether each event is in the result: it starts in the selection, or lasts into it.
    pub fn involved(&self) -> Vec<bool> {
        self.counted
            .iter()
            .zip(&self.weights)
            .map(|(&is_counted, &weight)| is_counted | (weight > 0))
            .collect()
    }
}

impl Source {
    /// In order of preference.
    pub const NAMED: [Self; 10] = [
        Self::CpuTime,
        Self::Cpu,
        Self::Wall,
        Self::Native,
        Self::Elapsed,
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
            Self::Elapsed | Self::Activity => ("elapsed", "Elapsed time"),
            Self::Waits { is_idle: true, .. } => ("idle", "Idle waiting"),
            Self::Waits { .. } => ("waiting", "Waiting"),
            Self::Timed(name) if [super::gc::PAUSE, super::gc::COLLECTION].contains(&&**name) => {
                (name, "GC pauses")
            }
            Self::Timed(name) if name == super::timing::TRACE => (name, "Traced calls"),
            Self::Events(name) | Self::Timed(name) => (name, name),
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
        if let Some(source) = Self::NAMED
            .into_iter()
            .find(|it| it.name() == name || it.title().eq_ignore_ascii_case(name))
        {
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

    /// The first kind of sample that as many of the selected JVMs have as any, or else CPU samples.
    pub fn default_for(query: Query) -> Result<Self> {
        let mut best = (0, Self::Cpu);
        for source in [Self::CpuTime, Self::Cpu, Self::Wall] {
            let jvms = source.jvms(query)?.len();
            if jvms > best.0 {
                best = (jvms, source);
            }
        }
        Ok(best.1)
    }

    /// The default or, if nothing was sampled, whatever else has stacks.
    pub fn first_to_show(query: Query) -> Result<Self> {
        let (default, recorded) = (Self::default_for(query)?, Self::recorded(query)?);
        let mut others =
            recorded.iter().filter(|it| **it != Self::Elapsed).cloned().chain(
                Self::event_types(query.recording).filter(|it| !it.name().starts_with("jdk.")),
            );
        Ok(if recorded.contains(&default) { default } else { others.next().unwrap_or(default) })
    }

    /// The named sources that have events, in order of preference.
    pub fn recorded(query: Query) -> Result<Vec<Self>> {
        let recorded = |source: Self| Ok((!source.jvms(query)?.is_empty()).then_some(source));
        Self::NAMED.into_iter().map(recorded).filter_map(Result::transpose).collect()
    }

    /// Whether a filter applies to any of its event types.
    pub fn is_narrowed_by(&self, filter: &Filter, recording: &Recording) -> bool {
        let applies =
            |part: &Part| filter.applies_to(&recording.event_type(&part.input.event_type));
        self.parts().iter().any(applies)
    }

    /// The same, or whether it picks the events of one of the selection's During filters.
    pub fn is_affected_by(
        &self,
        filter: &Filter,
        selection: &Selection,
        recording: &Recording,
    ) -> bool {
        let picks = |during: &Filter| match (during, filter) {
            (Filter::During(during), Filter::Field(_)) => {
                during.event_types.iter().any(|name| filter.applies_to(&recording.event_type(name)))
            }
            _ => false,
        };
        self.is_narrowed_by(filter, recording) || selection.filters.iter().any(picks)
    }

    /// The event types that could be sources, apart from the named ones.
    pub fn event_types(recording: &Recording) -> impl Iterator<Item = Self> {
        let types = recording.event_types().filter(|ty| ty.count > 0 && ty.has_stack());
        types.map(|ty| Self::Events(ty.name.to_string()))
    }

    /// The selected JVMs that have any of its events.
    pub(super) fn jvms(&self, query: Query) -> Result<BTreeSet<JvmId>> {
        let mut jvms = BTreeSet::new();
        for Part { input, .. } in self.parts() {
            // Only samples can all belong to another source; judging parks would decode them.
            let input = if &*input.event_type == EXECUTION_SAMPLE {
                input
            } else {
                Input::new(&input.event_type)
            };
            jvms.extend(query.unfiltered().scan(&input, &[])?.blocks().map(|rows| rows.block.jvm));
        }
        jvms.retain(|&jvm| query.has_jvm(jvm));
        Ok(jvms)
    }

    pub fn unit(&self) -> Unit {
        match self {
            Self::Cpu | Self::Wall | Self::Native | Self::Exceptions | Self::Events(_) => {
                Unit::Plain
            }
            Self::Allocation => Unit::Bytes,
            _ => Unit::Nanoseconds,
        }
    }

    /// What one of its events is called.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::CpuTime | Self::Cpu | Self::Wall | Self::Native | Self::Allocation => "sample",
            Self::Lock | Self::Latency | Self::Waits { .. } => "wait",
            Self::Io => "operation",
            Self::Exceptions => "exception",
            Self::Events(_) | Self::Timed(_) | Self::Elapsed | Self::Activity => "event",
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
        let part = |input, measure| Part { input, measure, activity: None, is_idle: false };
        let all = Input::new;
        let timed = |name: &str| part(Input::new(name), Measure::Time);
        let running =
            |input, measure| Part { activity: Some(Activity::Running), ..part(input, measure) };
        let samples = || {
            let ticks =
                running(all(EXECUTION_SAMPLE).only(&subsets::UNTIMED_SAMPLES), Measure::Count);
            [running(all(CPU_TIME_SAMPLE), Measure::Field("samplingPeriod")), ticks].into_iter()
        };
        // Being pinned is a circumstance of another wait, so it adds no time.
        let unpinned = |part: &Part| part.activity != Some(Activity::Pinned);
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
            Self::Lock => Self::Waits { activity: Some(Activity::Lock), is_idle: false }.parts(),
            Self::Latency => {
                WAIT_TYPES.into_iter().filter(|&name| name != waits::PINNED).map(timed).collect()
            }
            Self::Io => WAIT_TYPES
                .into_iter()
                .filter(|name| name.contains("Socket") || name.contains("File"))
                .map(timed)
                .collect(),
            // Its duration would count concurrent work as a pause.
            Self::Timed(name) if name == super::gc::COLLECTION => {
                vec![part(all(name), Measure::Field("sumOfPauses"))]
            }
            Self::Timed(name) => vec![timed(name)],
            Self::Waits { activity: None, is_idle } => {
                waits::parts().filter(|part| part.is_idle == *is_idle).filter(unpinned).collect()
            }
            Self::Waits { activity, is_idle } => waits::parts()
                .filter(|part| (part.activity, part.is_idle) == (*activity, *is_idle))
                .collect(),
            Self::Elapsed => samples()
                .chain(waits::parts().filter(|part| !part.is_idle).filter(unpinned))
                .collect(),
            Self::Activity => samples().chain(waits::parts()).collect(),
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

    /// The names of its event types.
    pub fn event_type_names(&self) -> Vec<String> {
        self.parts().iter().map(|part| part.input.event_type.to_string()).unique().collect()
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
        for (part, Part { input, measure, .. }) in self.parts().into_iter().enumerate() {
            let ty = query.recording.event_type(&input.event_type);
            if ty.count == 0 {
                continue;
            }
            let thread = with_threads.then(|| ty.thread_column());
            let fields: Vec<_> =
                fields.iter().copied().chain([measure.field()]).chain(thread).collect();
            // Where samples are added to waits, each stands for its period.
            let is_tick = measure == Measure::Count && self.unit() == Unit::Nanoseconds;
            let scale = if is_tick { Settings::of(query)?.sampling_period() } else { 1 };
            states.extend(query.scan(&input, &fields)?.fold(&init, |state, rows| {
                let counted = rows.counted();
                let mut weights = rows.weights(measure, &counted);
                if is_tick {
                    weights.iter_mut().for_each(|weight| *weight *= scale);
                }
                visit(state, Weighed { part, measure, rows, counted, weights });
            })?);
        }
        Ok(states)
    }
}
