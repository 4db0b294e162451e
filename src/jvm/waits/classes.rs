//! Divides waits into those for a lock, idle ones, and the rest.

use foldhash::HashMap;
use itertools::izip;

use super::idle;
use crate::Result;
use crate::input::FieldKind;
use crate::model::{IntervalSet, NULL, TimeRange, event, field};
use crate::query::{Input, Mask, Query, Rows, Subset, WaitClass};
use crate::store::{DURATION, EventType, Method, STACK, START, ThreadId};

impl WaitClass {
    pub fn subset(self) -> &'static Subset {
        const IDLE_FIELDS: &[&str] =
            &[field::parkedClass, STACK, DURATION, START, field::eventThread, field::port];
        static SUBSETS: [Subset; 4] = [
            Subset {
                name: "locking",
                fields: &[field::parkedClass, STACK],
                mask: |query, ty| {
                    if &*ty.name == event::THREAD_PARK {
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
                    let own = query.mask_of(&OUTERMOST, ty)?;
                    Ok(idle::mask(query, ty)?.and(WaitClass::Locking.others(query, ty)?).and(own))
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
        Ok((!query.mask_of(self.subset(), ty)?).and(query.mask_of(&OUTERMOST, ty)?))
    }
}

/// A pinned virtual thread sleeps or waits for a socket by parking its carrier, and the JVM records
/// both. This leaves out the park, so that the time counts once.
pub static OUTERMOST: Subset = Subset { name: "outermost waits", fields: &[], mask: outermost };

fn outermost(query: Query, ty: &EventType) -> Result<Mask> {
    let (all, symbols) = (Mask::whole_blocks(ty, |_| true), &query.recording.symbols);
    if &*ty.name != event::THREAD_PARK {
        return Ok(all);
    }
    let virtual_thread =
        |cell| ThreadId::from_cell(cell).map(|id| symbols.thread(id)).filter(|it| it.is_virtual);
    let threads = query.column(ty, ty.thread_column())?;
    if !symbols.threads().any(|thread| thread.is_virtual)
        || Mask::by_distinct_value(&threads, |cell| virtual_thread(cell).is_some()).is_empty()
    {
        return Ok(all);
    }
    let mut outer = HashMap::<_, Vec<_>>::default();
    for name in [event::THREAD_SLEEP, event::SOCKET_READ, event::SOCKET_WRITE] {
        let scan = query.scan(&Input::new(name), &[START, DURATION, field::eventThread])?;
        let has_threads =
            |rows: &Rows| rows.event_type().has(field::eventThread, FieldKind::Thread);
        for rows in scan.blocks().filter(has_threads) {
            for (thread, span) in izip!(rows.column(field::eventThread).values(), rows.spans()) {
                virtual_thread(thread).inspect(|it| outer.entry(it.key).or_default().push(span));
            }
        }
    }
    let outer: HashMap<_, _> =
        outer.into_iter().map(|(thread, spans)| (thread, IntervalSet::new(spans))).collect();
    let [starts, durations, blockers] = query.columns(ty, [START, DURATION, field::parkedClass])?;
    Ok(Mask::by_block(ty.blocks.len(), |block| {
        let [threads, starts, durations, blockers] =
            [&threads, &starts, &durations, &blockers].map(|it| it.0[block].values());
        let is_outermost = |(thread, start, duration, blocker)| {
            let around = virtual_thread(thread).and_then(|it| outer.get(&it.key));
            blocker != NULL
                || around.is_none_or(|it| it.covered(TimeRange::of(start, duration)) == 0)
        };
        izip!(threads, starts, durations, blockers).map(is_outermost).collect()
    }))
}

fn lock_parks(query: Query, ty: &EventType) -> Result<Mask> {
    const LOCKS: [&str; 4] =
        ["locks.ReentrantLock", "locks.ReentrantReadWriteLock", "locks.StampedLock", "Semaphore"];
    let [_, stacks] = query.columns(ty, [field::parkedClass, STACK])?;
    let known_lock = query.text_mask(ty, field::parkedClass, |class| {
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
    let locks = known_lock.or(custom_lock);
    // A semaphore can also be what a thread waits on for its next job.
    let semaphores =
        query.text_mask(ty, field::parkedClass, |class| class.contains("Semaphore"))?;
    Ok(if semaphores.is_empty() {
        locks
    } else {
        locks.and(!semaphores.and(idle::mask(query, ty)?))
    })
}
