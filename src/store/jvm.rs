//! Works out which JVM wrote each segment. No header says so.

use std::sync::Arc;

use rayon::prelude::*;

use crate::input::{Record, Segment};
use crate::model::event;
use crate::{Error, Result};

/// A profiler and the JVM itself disagree a little about when it started.
const SAME_START_NS: u64 = 1_000_000_000;
const SAME_CLOCK_NS: u64 = 5_000_000;
const MAX_JVMS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JvmId(pub u32);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Jvm {
    pub pid: Option<i64>,
    /// The version, such as `25.0.2+10`.
    pub version: Option<String>,
    /// The JVM's start, since the Unix epoch.
    pub start_ns: Option<i64>,
}

impl Jvm {
    fn of(segment: &dyn Segment) -> Option<Self> {
        const TYPE: &str = event::JVM_INFORMATION;
        segment.event_counts().find(|&(name, count)| &**name == TYPE && count > 0)?;
        let loaded = segment.load(&[TYPE], false).ok()?;
        let event: Record = loaded.records(0)(TYPE, 0)?;
        // The text reads "OpenJDK 64-Bit Server VM (25.0.2+10) for linux-amd64 JRE (25.0.2+10), …".
        let version =
            event.get("jvmVersion").as_text().map(|text| match text.split_once("JRE (") {
                Some((_, rest)) => rest.split(')').next().unwrap_or(rest).to_owned(),
                None => text.to_owned(),
            });
        let (pid, start_ns) =
            (event.get("pid").as_integer(), event.get("jvmStartTime").as_integer());
        Some(Self { pid, version, start_ns })
    }

    /// Containers reuse process ids, so the start time counts too.
    fn is_same(&self, other: &Self, tolerance_ns: u64) -> bool {
        let starts = self.start_ns.zip(other.start_ns);
        self.pid == other.pid && starts.is_none_or(|(a, b)| a.abs_diff(b) <= tolerance_ns)
    }
}

/// Rates how surely a segment that names no JVM belongs with `earlier`; `None` if it cannot.
fn kinship(segment: &dyn Segment, earlier: &dyn Segment) -> Option<u8> {
    let (start, earlier_end) = (segment.span().start, earlier.span().end);
    let overlaps = start < earlier_end.saturating_add(SAME_START_NS as i64);
    if start == earlier_end {
        Some(2)
    } else if segment.clock_origin_ns().abs_diff(earlier.clock_origin_ns()) < SAME_CLOCK_NS {
        Some(1)
    } else {
        (overlaps && (segment.is_from_profiler() || earlier.is_from_profiler())).then_some(0)
    }
}

/// Returns the JVMs, and each segment's JVM. The segments must be in order of their start.
pub(super) fn identify(segments: &[Arc<dyn Segment>]) -> Result<(Vec<Jvm>, Vec<JvmId>)> {
    let stated: Vec<_> = segments.par_iter().map(|segment| Jvm::of(&**segment)).collect();
    // Each JVM is paired with the latest segment that it wrote, and the latest from a profiler.
    let mut jvms: Vec<(Jvm, [Option<&dyn Segment>; 2])> = Vec::new();
    let mut ids = Vec::new();
    for (segment, stated) in segments.iter().map(|it| &**it).zip(stated) {
        let likeness = |(jvm, latest): &(Jvm, [Option<&dyn Segment>; 2])| match &stated {
            Some(stated) if *jvm != Jvm::default() => {
                let has_profiler = segment.is_from_profiler() || latest[1].is_some();
                stated.is_same(jvm, if has_profiler { SAME_START_NS } else { 0 }).then_some(u8::MAX)
            }
            _ => latest.iter().flatten().filter_map(|earlier| kinship(segment, *earlier)).max(),
        };
        let found =
            jvms.iter().enumerate().filter_map(|(at, jvm)| Some((likeness(jvm)?, at))).max();
        let index = found.map_or(jvms.len(), |(_, index)| index);
        if index == MAX_JVMS {
            return Err(Error::TooLarge(
                "The files are from more than the limit of 4,096 JVMs.".into(),
            ));
        }
        jvms.resize_with(jvms.len().max(index + 1), Default::default);
        if jvms[index].0 == Jvm::default() {
            jvms[index].0 = stated.unwrap_or_default();
        }
        jvms[index].1[usize::from(segment.is_from_profiler())] = Some(segment);
        ids.push(JvmId(index as u32));
    }
    Ok((jvms.into_iter().map(|(jvm, _)| jvm).collect(), ids))
}
