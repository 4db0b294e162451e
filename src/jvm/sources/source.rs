//! The sources of stacks, their names, and which of them a recording has.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::part::SourcePart;
use crate::model::{Source, Unit, event, units};
use crate::query::{Filter, Input, Query, Selection};
use crate::store::{JvmId, Recording};
use crate::{Error, Result};

impl Source {
    /// In order of preference.
    pub const NAMED: [Self; 16] = [
        Self::CpuTime,
        Self::Cpu,
        Self::Wall,
        Self::Native,
        Self::Elapsed,
        Self::Allocation,
        Self::Lock,
        Self::Latency,
        Self::Waiting,
        Self::Io,
        Self::Exceptions,
        Self::Live,
        Self::NativeMemory,
        Self::NativeAllocation,
        Self::NativeLock,
        Self::Trace,
    ];

    /// Its name on the command line, and its title.
    fn names(&self) -> (&str, &str) {
        match self {
            Self::CpuTime => ("cpu-time", "CPU time"),
            Self::Cpu => ("cpu", "CPU samples"),
            Self::Wall => ("wall", "Wall samples"),
            Self::Native => ("native", "Native samples"),
            Self::Allocation => ("alloc", "Allocation"),
            Self::Live => ("live", "Live objects"),
            Self::NativeMemory => ("native-memory", "Native leaks"),
            Self::NativeAllocation => ("native-alloc", "Native allocation"),
            Self::NativeLock => ("native-lock", "Native lock time"),
            Self::Trace => ("trace", "Traced calls"),
            Self::Lock => ("lock", "Lock time"),
            Self::Latency => ("latency", "Latency"),
            Self::Waiting => ("wait", "Waits and sleeps"),
            Self::Io => ("io", "I/O time"),
            Self::Exceptions => ("exceptions", "Exceptions"),
            Self::Elapsed | Self::Activity => ("elapsed", "Elapsed time"),
            Self::Waits { is_idle: true, .. } => ("idle", "Idle waiting"),
            Self::Waits { .. } => ("waiting", "Waiting"),
            Self::Timed(name)
                if [event::GC_PHASE_PAUSE, event::GARBAGE_COLLECTION].contains(&&**name) =>
            {
                (name, "GC pauses")
            }
            Self::Timed(name) if name == event::METHOD_TRACE => (name, "Traced calls"),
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
                Err(Error::Usage(format!("{} has no stacks, so it is not a source.", ty.name)))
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
            |part: &SourcePart| filter.applies_to(&recording.event_type(&part.input.event_type));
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
    pub(crate) fn jvms(&self, query: Query) -> Result<BTreeSet<JvmId>> {
        let mut jvms = BTreeSet::new();
        for SourcePart { input, .. } in self.parts_in(query.recording) {
            // Only samples can all belong to another source; judging parks would decode them.
            let are_samples = input.correction.is_some_and(|it| it.is_of_samples);
            let input = if are_samples || &*input.event_type == event::EXECUTION_SAMPLE {
                Input { correction: None, ..input }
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
            Self::Allocation | Self::Live | Self::NativeMemory | Self::NativeAllocation => {
                Unit::Bytes
            }
            _ => Unit::Nanoseconds,
        }
    }

    /// What one of its events is called.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::CpuTime | Self::Cpu | Self::Wall | Self::Native | Self::Allocation => "sample",
            Self::Lock | Self::NativeLock | Self::Latency | Self::Waiting | Self::Waits { .. } => {
                "wait"
            }
            Self::Live => "object",
            Self::NativeMemory | Self::NativeAllocation => "block",
            Self::Trace => "call",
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

    /// The names of its event types.
    pub fn event_type_names(&self) -> Vec<String> {
        self.parts().iter().map(|part| part.input.event_type.to_string()).unique().collect()
    }
}
