//! Divides waits into those for a lock, idle ones, and the rest.

use serde::{Deserialize, Serialize};

use super::{Mask, Query, Subset, idle};
use crate::Result;
use crate::store::{DURATION, EventType, Method, STACK};

pub const PARK: &str = "jdk.ThreadPark";
pub const SLEEP: &str = "jdk.ThreadSleep";
pub const SOCKET_READ: &str = "jdk.SocketRead";
/// The types whose events can be idle.
const JUDGED: [&str; 4] = ["jdk.JavaMonitorWait", PARK, SLEEP, SOCKET_READ];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WaitClass {
    /// For a lock or permit, rather than on a condition, queue, latch or future.
    Locking,
    Idle,
    /// Neither of those.
    Busy,
    NotIdle,
}

impl WaitClass {
    pub fn applies_to(ty: &EventType) -> bool {
        JUDGED.contains(&&*ty.name)
    }

    pub fn subset(self) -> &'static Subset {
        const IDLE_FIELDS: &[&str] = &["parkedClass", STACK, DURATION, "eventThread", "port"];
        static SUBSETS: [Subset; 4] = [
            Subset {
                name: "locking",
                fields: &["parkedClass", STACK],
                mask: |query, ty| {
                    if &*ty.name == PARK {
                        lock_parks(query, ty)
                    } else {
                        Ok(Mask::whole_blocks(ty, |_| false))
                    }
                },
            },
            Subset {
                name: "idle",
                fields: IDLE_FIELDS,
                mask: |query, ty| {
                    Ok(idle::mask(query, ty)?.and(WaitClass::Locking.others(query, ty)?))
                },
            },
            Subset {
                name: "busy",
                fields: IDLE_FIELDS,
                mask: |query, ty| {
                    Ok(WaitClass::Idle
                        .others(query, ty)?
                        .and(WaitClass::Locking.others(query, ty)?))
                },
            },
            Subset {
                name: "not idle",
                fields: IDLE_FIELDS,
                mask: |query, ty| WaitClass::Idle.others(query, ty),
            },
        ];
        &SUBSETS[self as usize]
    }

    fn others(self, query: Query, ty: &EventType) -> Result<Mask> {
        Ok(!query.mask_of(self.subset(), ty)?)
    }
}

fn lock_parks(query: Query, ty: &EventType) -> Result<Mask> {
    const LOCKS: [&str; 4] =
        ["locks.ReentrantLock", "locks.ReentrantReadWriteLock", "locks.StampedLock", "Semaphore"];
    let [_, stacks] = query.columns(ty, ["parkedClass", STACK])?;
    let known_lock = query.text_mask(ty, "parkedClass", |class| {
        let class = class.strip_prefix("java.util.concurrent.").unwrap_or_default();
        LOCKS.iter().any(|lock| class.starts_with(lock))
    })?;
    // Other locks are built on the JDK's synchroniser, in its exclusive mode. Latches share it.
    let custom_lock = Mask::by_distinct_value(&stacks, |stack| {
        let in_locks = query
            .recording
            .symbols
            .innermost_methods(stack)
            .skip_while(|method| method.bare_name().starts_with("park"))
            .take_while(|method| {
                method.class().starts_with("java.util.concurrent.locks.AbstractQueued")
            });
        let entry = in_locks.last().map(Method::bare_name);
        matches!(entry, Some("acquire" | "acquireInterruptibly" | "tryAcquireNanos"))
    });
    Ok(known_lock.or(custom_lock))
}
