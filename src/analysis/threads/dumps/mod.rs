//! Thread dumps: the only trace of a thread that stays blocked, as a wait is recorded at its end.

mod classes;
mod parse;
mod read;
mod rows;
mod stuck;
mod thread;

pub(crate) use self::read::thread_test;
pub use self::read::{Dump, ThreadInDump, dumps};
pub use self::rows::{
    behind, by_stack, deadlock_table, still_blocked, stuck_table, unseen_by_lock_events,
};
pub use self::stuck::{Deadlock, Stuck, StuckKind, deadlocks};
pub use self::thread::{DumpFrame, DumpedThread, Lock};
