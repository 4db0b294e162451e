//! A recording in one line.

use itertools::Itertools;

use crate::Result;
use crate::jvm::processors;
use crate::jvm::settings::texts;
use crate::model::{event, field, units};
use crate::query::Query;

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
    let collectors = texts(query, event::GC_CONFIGURATION, field::oldCollector)?;
    let collectors = collectors.iter().map(|name| collector(name)).unique().join(", ");
    let events = recording.event_types().map(|ty| ty.count as i64).sum();
    let parts = [
        jvm,
        Some(collectors).filter(|names| !names.is_empty()),
        processors::available(query)?.map(|cores| units::counted(cores, "core")),
        Some(units::duration(recording.duration_ns)),
        Some(units::counted(events, "event")),
    ];
    Ok(parts.into_iter().flatten().join(" · "))
}

fn collector(old_generation: &str) -> &str {
    match old_generation {
        "G1Old" | "G1Full" => "G1",
        "SerialOld" => "Serial",
        "ParallelOld" => "Parallel",
        "ConcurrentMarkSweep" => "CMS",
        "Z" | "ZGC Major" => "ZGC",
        "Shenandoah Old" => "Shenandoah",
        other => other,
    }
}
