//! Threads, and the pools that their names suggest.

use std::sync::Arc;

use foldhash::HashMap;

use super::jvm::JvmId;
use crate::input::RecordedThread;

/// Tells threads apart within a recording. A thread keeps its key when it is renamed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadKey {
    pub jvm: JvmId,
    /// The Java id, or the negated id of the operating system for a thread of the JVM itself.
    id: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Thread {
    pub key: ThreadKey,
    /// The name is never empty: an unnamed thread is named after its id.
    pub name: Arc<str>,
    pub is_virtual: bool,
}

impl ThreadKey {
    pub fn of_java_thread(jvm: JvmId, id: i64) -> Self {
        Self { jvm, id }
    }
}

impl Thread {
    pub(super) fn new(recorded: &RecordedThread, jvm: JvmId) -> Self {
        let id =
            if recorded.java_id > 0 { recorded.java_id } else { recorded.os_id.wrapping_neg() };
        let name = match (&*recorded.java_name, &*recorded.os_name) {
            ("", _) if recorded.is_virtual => format!("Virtual thread #{id}").into(),
            ("", "") => format!("Unnamed thread #{}", id.unsigned_abs()).into(),
            ("", name) | (name, _) => name.into(),
        };
        Self { key: ThreadKey { jvm, id }, name, is_virtual: recorded.is_virtual }
    }

    /// Whether it is one of Flight Recorder's own.
    pub fn is_recorders(&self) -> bool {
        self.name.starts_with("JFR ") || self.name.starts_with("VM JFR ")
    }

    /// The name with its counter replaced, as in `http-worker-*`.
    pub fn pool(&self) -> String {
        pool_of(&self.name)
    }
}

/// A thread's name with its counter replaced by `*`.
/// The counter is the last number that ends the name or stands apart, which spares the one in `G1`.
pub fn pool_of(name: &str) -> String {
    let mut searched = name;
    while let Some(last_digit) = searched.rfind(|c: char| c.is_ascii_digit()) {
        let before = name[..last_digit].trim_end_matches(|c: char| c.is_ascii_digit());
        let after = &name[last_digit + 1..];
        let stands_apart =
            !before.ends_with(char::is_alphabetic) && !after.starts_with(char::is_alphabetic);
        if after.is_empty() || stands_apart {
            return format!("{before}*{after}");
        }
        searched = before;
    }
    name.to_owned()
}

/// For each JVM and thread of the system, the Java threads that ended on it, in order of time.
#[derive(Default)]
pub(super) struct Successions(
    pub(super) HashMap<(JvmId, i64), Vec<(i64, RecordedThread<'static>)>>,
);

#[cfg(test)]
mod tests {
    use super::pool_of;

    #[test]
    fn the_last_counter_names_the_pool() {
        for (name, pool) in [
            ("http-nio-8080-exec-12", "http-nio-8080-exec-*"),
            ("C2 CompilerThread0", "C2 CompilerThread*"),
            ("RMI TCP Connection(3)-localhost", "RMI TCP Connection(*)-localhost"),
            ("G1 Main Marker", "G1 Main Marker"),
            ("main", "main"),
        ] {
            assert_eq!(pool_of(name), pool);
        }
    }
}
