//! How much of the processors the JVM used.

use super::proof::{Proof, limit};
use crate::Result;
use crate::analysis::summary;
use crate::query::{Query, units};

#[derive(Clone, Copy)]
pub struct Load {
    /// Mean shares of all the machine's processors.
    pub jvm: f64,
    pub machine: f64,
    pub cores_used: f64,
    /// A container may allow fewer than the machine has.
    pub cores_allowed: i64,
}

impl Load {
    pub fn of(query: Query) -> Result<Option<Self>> {
        let loads = Proof::of(query, "cpu-load")?;
        let present = limit(query, "jdk.CPUInformation", "hwThreads")?;
        let (Some(row), Some(present)) = (loads.most("jvm_user_mean"), present) else {
            return Ok(None);
        };
        let jvm = row.number("jvm_user_mean") + row.number("jvm_system_mean");
        Ok(Some(Self {
            jvm,
            machine: row.number("machine_mean"),
            cores_used: jvm * present as f64,
            cores_allowed: summary::cores(query)?.unwrap_or(present),
        }))
    }

    pub fn is_saturated(self) -> bool {
        self.cores_used >= 0.85 * self.cores_allowed as f64
    }

    pub fn sentence(self) -> String {
        let allowed = units::counted(self.cores_allowed, "core");
        format!("The JVM used {:.2} of its {allowed}.", self.cores_used)
    }
}
