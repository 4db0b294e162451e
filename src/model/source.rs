//! The kinds of evidence that a stack can be weighed by. `jvm::sources` gives them their events.

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    CpuTime,
    Cpu,
    Wall,
    /// Wall time, estimated from samples and from the waits that are not idle.
    Elapsed,
    Native,
    Allocation,
    /// Sampled objects that were still on the heap at the end.
    Live,
    /// Native memory that was never freed.
    NativeMemory,
    NativeAllocation,
    NativeLock,
    Trace,
    Lock,
    Latency,
    /// The waits that are neither idle, nor for a lock, nor for I/O.
    Waiting,
    Io,
    Exceptions,
    /// Any event type with stacks, each event counting one.
    Events(String),
    /// Any event type, by its duration.
    Timed(String),
    /// The waits that are idle, or those that are not; of one kind, or of all.
    Waits {
        activity: Option<Activity>,
        is_idle: bool,
    },
    /// Samples and every wait. Wall-clock samples stand in for the waits that were not recorded.
    Activity,
}

/// What a thread can be doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activity {
    Running,
    /// A lock that others want, as far as that can be inferred.
    Holding,
    Lock,
    Wait,
    Park,
    Sleep,
    Socket,
    File,
    Pinned,
    /// A thread waits for ZGC to free memory, while others may run.
    Stall,
    Gc,
    Safepoint,
    Idle,
    Unaccounted,
}
