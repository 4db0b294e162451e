//! How much of the processors the JVM used.

use crate::Result;
use crate::jvm::readings::limit;
use crate::jvm::{corrections, processors};
use crate::model::{event, field, units};
use crate::query::{Aggregate, Grouping, Query};

const SATURATED: f64 = 0.85;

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
        let mean = |loads: Grouping<'static>, field| loads.with("", "", Aggregate::Mean(field));
        let loads = Grouping::of([corrections::input(event::CPU_LOAD)]);
        let loads =
            [field::jvmUser, field::jvmSystem, field::machineTotal].into_iter().fold(loads, mean);
        let loads = loads.run(query)?.rows;
        let present = limit(query, event::CPU_INFORMATION, field::hwThreads)?;
        let (Some(row), Some(present)) = (loads.first(), present) else {
            return Ok(None);
        };
        let [user, system, machine] = [0, 1, 2].map(|at| row[at].as_number().unwrap_or(0.0));
        let jvm = user + system;
        let cores_used = jvm * present as f64;
        // `-XX:ActiveProcessorCount` only sizes the JVM's pools, so a program can use more.
        let allowed = processors::available(query)?.filter(|&it| cores_used <= 1.1 * it as f64);
        let cores_allowed = allowed.unwrap_or(present);
        Ok(Some(Self { jvm, machine, cores_used, cores_allowed }))
    }

    pub fn is_saturated(self) -> bool {
        self.cores_used >= SATURATED * self.cores_allowed as f64
    }

    /// Whether the machine has no processor to spare.
    pub fn is_machine_full(self) -> bool {
        self.machine >= SATURATED
    }

    /// Whether the JVM takes most of a full machine.
    pub fn fills_machine(self) -> bool {
        self.is_machine_full() && self.jvm >= self.machine * 2.0 / 3.0
    }

    pub fn sentence(self) -> String {
        let allowed = units::counted(self.cores_allowed, "core");
        format!("The JVM used {:.2} of its {allowed}.", self.cores_used)
    }
}
