//! How much of the processors the JVM used.

use super::proof::{Proof, limit};
use crate::Result;
use crate::analysis::processors;
use crate::query::{Query, units};

#[derive(Clone, Copy)]
pub struct Load {
    /// Mean shares of all the machine's processors.
    pub jvm: f64,
    pub machine: f64,
    pub cores_used: f64,
    /// A container, an affinity mask or an option may allow fewer than the machine has.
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
        let cores_used = jvm * present as f64;
        // `-XX:ActiveProcessorCount` only sizes the JVM's pools, so a program can use more.
        let allowed = processors::available(query)?.filter(|&it| cores_used <= 1.1 * it as f64);
        let (machine, cores_allowed) = (row.number("machine_mean"), allowed.unwrap_or(present));
        Ok(Some(Self { jvm, machine, cores_used, cores_allowed }))
    }

    pub fn is_saturated(self) -> bool {
        self.cores_used >= 0.85 * self.cores_allowed as f64
    }

    pub fn sentence(self) -> String {
        let allowed = units::counted(self.cores_allowed, "core");
        format!("The JVM used {:.2} of its {allowed}.", self.cores_used)
    }
}
