//! The fields of format 0.9 that do not hold what their metadata says.

use super::description::{LegacyMetadata, Quirk};
use super::names;
use crate::model::NULL;

const DAY_MS: i64 = 86_400_000;

impl Quirk {
    /// The value as today's JVMs would write it.
    pub fn correct(self, value: i64, description: &LegacyMetadata) -> i64 {
        let deadlines = description.start_ms..description.end_ms.saturating_add(DAY_MS);
        match self {
            Self::Kibibytes => value.saturating_mul(1024),
            Self::ParkTime if value == 0 || deadlines.contains(&value) => NULL,
            Self::ParkTime | Self::Hertz => value,
        }
    }
}

pub fn mark(description: &mut LegacyMetadata) {
    for event in &description.events {
        let name = names::of_event(event);
        let quirks: &[_] = match name.strip_prefix("jdk.").unwrap_or_default() {
            "CodeCacheStatistics" | "CodeCacheFull" => &[("unallocatedCapacity", Quirk::Kibibytes)],
            "ThreadPark" => &[("timeout", Quirk::ParkTime)],
            "ThreadContextSwitchRate" => &[("switchRate", Quirk::Hertz)],
            "CPUTimeStampCounter" => {
                &[("osFrequency", Quirk::Hertz), ("fastTimeFrequency", Quirk::Hertz)]
            }
            _ => continue,
        };
        for field in &mut description.structs[event.structure] {
            field.quirk = quirks.iter().find(|it| it.0 == field.name).map(|it| it.1);
        }
    }
}
