//! A chunk's header, and its clock.

use crate::input::foreign::MAGIC;

pub(super) const HEADER_BYTES: usize = 68;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Header {
    /// The chunk's start, since the Unix epoch.
    pub start_ns: i64,
    pub duration_ns: i64,
    /// Until the chunk is finished, this and the offsets lag behind or are placeholders.
    pub(crate) size: usize,
    pub(crate) checkpoint_offset: usize,
    pub(crate) metadata_offset: usize,
    pub(crate) start_ticks: i64,
    pub(crate) ticks_per_second: i64,
    pub(crate) is_finished: bool,
}

impl Header {
    /// Parses a header of format 1 or 2.
    pub(crate) fn parse(bytes: &[u8; HEADER_BYTES]) -> Self {
        let long = |at: usize| i64::from_be_bytes(std::array::from_fn(|i| bytes[at + i]));
        Self {
            size: long(8) as usize,
            checkpoint_offset: long(16) as usize,
            metadata_offset: long(24) as usize,
            start_ns: long(32),
            duration_ns: long(40),
            start_ticks: long(48),
            ticks_per_second: long(56),
            // JDK 11 and async-profiler call a chunk finished from the start.
            is_finished: bytes[64] == 0 && long(24) != 0,
        }
    }

    /// Encodes the header as that of a finished chunk of format 2.0.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let offsets = [self.size, self.checkpoint_offset, self.metadata_offset].map(|it| it as i64);
        let times = [self.start_ns, self.duration_ns, self.start_ticks, self.ticks_per_second];
        let longs = offsets.into_iter().chain(times).flat_map(i64::to_be_bytes);
        [MAGIC, &[0, 2, 0, 0]].concat().into_iter().chain(longs).chain([0, 0, 0, 1]).collect()
    }

    pub(crate) fn has_clock(&self) -> bool {
        self.ticks_per_second > 0 && self.start_ns >= 0 && self.duration_ns >= 0
    }

    /// Returns a value that all copies of a chunk share, however much of it each one holds.
    pub fn identity(&self) -> [i64; 3] {
        [self.start_ns, self.start_ticks, self.ticks_per_second]
    }

    pub fn end_ns(&self) -> i64 {
        self.start_ns.saturating_add(self.duration_ns)
    }

    /// When the chunk's tick counter read zero. HotSpot starts it with the JVM.
    pub fn clock_origin_ns(&self) -> i64 {
        self.clock().instant(0)
    }

    pub(crate) fn clock(&self) -> TickClock {
        TickClock {
            start_ns: self.start_ns,
            start_ticks: self.start_ticks,
            ticks_per_ns: self.ticks_per_second as f64 / 1e9,
        }
    }
}

/// Converts with the JDK's own arithmetic, so that results agree to the nanosecond.
#[derive(Clone, Copy)]
pub(crate) struct TickClock {
    start_ns: i64,
    start_ticks: i64,
    ticks_per_ns: f64,
}

impl TickClock {
    #[inline]
    pub fn span(self, ticks: i64) -> i64 {
        (ticks as f64 / self.ticks_per_ns) as i64
    }

    #[inline]
    pub fn instant(self, ticks: i64) -> i64 {
        self.start_ns.saturating_add(self.span(ticks.wrapping_sub(self.start_ticks)))
    }
}
