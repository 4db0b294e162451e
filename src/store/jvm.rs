//! Works out which JVM wrote each chunk. No header says so.

use std::sync::Arc;

use rayon::prelude::*;

use crate::format::{Chunk, Record, ValueReader};

/// A profiler and the JVM itself disagree a little about when it started.
const SAME_START_NS: u64 = 1_000_000_000;
const SAME_CLOCK_NS: u64 = 5_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JvmId(pub u32);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Jvm {
    pub pid: Option<i64>,
    /// Such as `25.0.2+10`.
    pub version: Option<String>,
    /// Since the Unix epoch.
    pub start_ns: Option<i64>,
}

impl Jvm {
    fn of(chunk: &Chunk) -> Option<Self> {
        const TYPE: &str = "jdk.JVMInformation";
        chunk.event_counts().find(|&(name, count)| &**name == TYPE && count > 0)?;
        let loaded = chunk.load(&[TYPE], false).ok()?;
        let event: Record = ValueReader::new(&loaded, 0).event(TYPE, 0)?;
        // As in "OpenJDK 64-Bit Server VM (25.0.2+10) for linux-amd64 JRE (25.0.2+10), built on".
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

/// Whether a chunk that does not name its JVM belongs with `earlier`.
fn continues(chunk: &Chunk, earlier: &Chunk) -> bool {
    let (header, earlier_header) = (&chunk.header, &earlier.header);
    let overlaps = header.start_ns < earlier_header.end_ns().saturating_add(SAME_START_NS as i64);
    header.start_ns == earlier_header.end_ns()
        || header.clock_origin_ns().abs_diff(earlier_header.clock_origin_ns()) < SAME_CLOCK_NS
        || (overlaps && (chunk.is_from_profiler() || earlier.is_from_profiler()))
}

/// The JVMs, and that of each chunk. The chunks are in order of their start.
pub(super) fn identify(chunks: &[Arc<Chunk>]) -> (Vec<Jvm>, Vec<JvmId>) {
    let stated: Vec<_> = chunks.par_iter().map(|chunk| Jvm::of(chunk)).collect();
    // Each with its latest chunk.
    let mut jvms: Vec<(Jvm, &Chunk)> = Vec::new();
    let assign = |(chunk, stated): (_, Option<Jvm>)| {
        let found = jvms.iter().rposition(|(jvm, latest)| match &stated {
            Some(stated) if *jvm != Jvm::default() => {
                let has_profiler = Chunk::is_from_profiler(chunk) || latest.is_from_profiler();
                stated.is_same(jvm, if has_profiler { SAME_START_NS } else { 0 })
            }
            _ => continues(chunk, latest),
        });
        let index = found.unwrap_or_else(|| {
            jvms.push((Jvm::default(), chunk));
            jvms.len() - 1
        });
        if jvms[index].0 == Jvm::default() {
            jvms[index].0 = stated.unwrap_or_default();
        }
        jvms[index].1 = chunk;
        JvmId(index as u32)
    };
    let ids = chunks.iter().map(|chunk| &**chunk).zip(stated).map(assign).collect();
    (jvms.into_iter().map(|(jvm, _)| jvm).collect(), ids)
}
