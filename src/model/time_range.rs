//! A stretch of a recording's time.

use super::error::{Error, Result};

/// Nanoseconds since the recording's start. It holds `start` but not `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TimeRange {
    pub start: i64,
    pub end: i64,
}

impl Default for TimeRange {
    fn default() -> Self {
        Self::ALL
    }
}

impl TimeRange {
    pub const ALL: Self = Self { start: i64::MIN, end: i64::MAX };

    /// That of an event, whose duration may be null.
    #[inline]
    pub fn of(start: i64, duration: i64) -> Self {
        Self { start, end: start.saturating_add(duration.max(0)) }
    }

    pub fn checked(self) -> Result<Self> {
        if self.is_empty() {
            return Err(Error::Usage("The range must end after it starts.".to_owned()));
        }
        Ok(self)
    }

    #[inline]
    pub fn contains(self, time: i64) -> bool {
        (self.start <= time) & (time < self.end)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    #[inline]
    pub fn length(self) -> i64 {
        self.end.saturating_sub(self.start).max(0)
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// The same stretch, counted from an origin that is `later` by some time.
    pub fn rebased(self, later: i64) -> Self {
        let shift = |time| {
            if matches!(time, i64::MIN | i64::MAX) { time } else { time.saturating_sub(later) }
        };
        Self { start: shift(self.start), end: shift(self.end) }
    }

    /// The shortest range that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_end_stays_open_under_a_new_origin() {
        let from = |start| TimeRange { start, ..TimeRange::ALL };
        assert_eq!([from(30).rebased(10), TimeRange::ALL.rebased(10)], [from(20), TimeRange::ALL]);
    }
}
