//! A recording in one line.

use itertools::Itertools;

use super::settings::texts;
use crate::Result;
use crate::query::{Input, Query, units};

/// `JDK 25.0.2 · G1 · 2 cores · 6.80 s · 31,204 events`, without what was not recorded.
pub fn headline(query: Query) -> Result<String> {
    let (recording, query) = (query.recording, query.unfiltered());
    let jvm = match recording.jvms.as_slice() {
        [jvm] => jvm
            .version
            .as_ref()
            .and_then(|it| Some(format!("JDK {}", it.split(['+', '-']).next()?))),
        jvms => Some(format!("{} JVMs", jvms.len())),
    };
    let collectors = texts(query, "jdk.GCConfiguration", "oldCollector")?;
    let collectors = collectors.iter().map(|name| collector(name)).unique().join(", ");
    let events = recording.event_types().map(|ty| ty.count as i64).sum();
    let parts = [
        jvm,
        Some(collectors).filter(|names| !names.is_empty()),
        cores(query)?.map(|cores| units::counted(cores, "core")),
        Some(units::duration(recording.duration_ns)),
        Some(units::counted(events, "event")),
    ];
    Ok(parts.into_iter().flatten().join(" · "))
}

/// A container's limit, where there is one, is what the JVM may use.
pub(super) fn cores(query: Query) -> Result<Option<i64>> {
    let (mut cores, jvms) = (None, query.selection.jvms_only());
    for (event_type, field) in
        [("jdk.ContainerConfiguration", "effectiveCpuCount"), ("jdk.CPUInformation", "hwThreads")]
    {
        let scan = query.with(&jvms).scan(&Input::new(event_type), &[field])?;
        let counts = scan.collect(|rows, row| rows.column(field).get(row));
        cores = cores.or(counts.into_iter().all_equal_value().ok().filter(|&count| count > 0));
    }
    Ok(cores)
}

fn collector(old_generation: &str) -> &str {
    match old_generation {
        "G1Old" | "G1Full" => "G1",
        "SerialOld" => "Serial",
        "ParallelOld" => "Parallel",
        "ConcurrentMarkSweep" => "CMS",
        "Z" | "ZGC Major" => "ZGC",
        other => other,
    }
}
