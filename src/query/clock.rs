//! Times within a recording, and how people write them.

use std::sync::OnceLock;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime, civil};

use crate::model::{TimeRange, units};
use crate::store::Recording;
use crate::{Error, Result};

const SECOND: i64 = 1_000_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum TimeMode {
    #[default]
    Elapsed,
    Local,
    Utc,
}

/// Reads and writes the times of one recording.
#[derive(Debug, Clone)]
pub struct Clock {
    pub mode: TimeMode,
    start_ns: i64,
    duration_ns: i64,
    /// The zone is found on first use: that takes a millisecond, and most commands show no date.
    zone: OnceLock<TimeZone>,
}

impl Clock {
    pub fn new(recording: &Recording, mode: TimeMode) -> Self {
        let zone = if mode == TimeMode::Utc { TimeZone::UTC.into() } else { OnceLock::new() };
        Self { mode, start_ns: recording.start_ns, duration_ns: recording.duration_ns, zone }
    }

    fn zone(&self) -> TimeZone {
        self.zone.get_or_init(TimeZone::system).clone()
    }

    pub fn timestamp(&self, time: i64) -> Timestamp {
        Self::timestamp_since_epoch(self.start_ns.saturating_add(time))
    }

    pub fn timestamp_since_epoch(nanoseconds: i64) -> Timestamp {
        Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
    }

    fn zoned(&self, time: i64) -> ZonedDateTime {
        self.timestamp(time).to_zoned_datetime(self.zone())
    }

    /// Formats a time since the Unix epoch in full.
    pub fn date_and_time(&self, epoch_ns: i64) -> String {
        let time = Self::timestamp_since_epoch(epoch_ns).to_zoned_datetime(self.zone());
        time.strftime("%F %T%.6f %Z").to_string()
    }

    /// Formats a time for a table, with its date if it is days from the recording, like an expiry.
    pub fn instant_or_date(&self, time: i64) -> String {
        const DAY: i64 = 24 * 3600 * SECOND;
        match (-DAY..self.duration_ns.saturating_add(DAY)).contains(&time) {
            true => self.instant(time, 1_000_000),
            false => self.zoned(time).strftime("%F %T").to_string(),
        }
    }

    /// The zone's abbreviation, such as `CET`.
    pub fn zone_name(&self) -> String {
        self.zoned(0).strftime("%Z").to_string()
    }

    /// What to add to a time so that round values of the sum read as round times.
    pub fn round_offset(&self) -> i64 {
        match self.mode {
            TimeMode::Elapsed => 0,
            _ => self.start_ns.saturating_add(i64::from(self.zoned(0).offset().seconds()) * SECOND),
        }
    }

    /// Formats a time with enough digits to tell it from one `step` away.
    pub fn instant(&self, time: i64, step: i64) -> String {
        let decimals = 9usize.saturating_sub(step.max(1).ilog10() as usize);
        match self.mode {
            TimeMode::Elapsed if step >= 60 * SECOND && time % (60 * SECOND) == 0 && time != 0 => {
                match (time / SECOND / 3600, time / SECOND / 60 % 60) {
                    (0, minutes) => format!("{minutes} min"),
                    (hours, 0) => format!("{hours} h"),
                    (hours, minutes) => format!("{hours} h {minutes} min"),
                }
            }
            TimeMode::Elapsed => format!("{:.decimals$} s", time as f64 / 1e9),
            _ => {
                let day = if self.duration_ns > 20 * 3600 * SECOND { "%F " } else { "" };
                let fraction = if decimals > 0 { format!("%.{decimals}f") } else { String::new() };
                self.zoned(time).strftime(&format!("{day}%T{fraction}")).to_string()
            }
        }
    }

    /// Formats a range so that [`Self::parse_range`] can read it.
    pub fn range(&self, range: TimeRange) -> String {
        let length = range.intersection(TimeRange::of(0, self.duration_ns)).length();
        let coarse = 10i64.pow((length / 100).clamp(1, SECOND).ilog10());
        let is_round = |time: i64, step| {
            matches!(time, i64::MIN | i64::MAX)
                || time.saturating_add(self.round_offset()) % step == 0
        };
        // A few more digits are worth it if they make the text exact.
        let mut steps = [1, 10, 100, 1000].into_iter().map(|divisor| (coarse / divisor).max(1));
        let step = steps.find(|&step| is_round(range.start, step) && is_round(range.end, step));
        let step = step.unwrap_or(coarse);
        let write = |time| self.instant(time, step);
        let zone = if self.mode == TimeMode::Elapsed {
            String::new()
        } else {
            format!(" {}", self.zone_name())
        };
        match (range.start, range.end) {
            (i64::MIN, i64::MAX) => "start – end".to_owned(),
            (i64::MIN, end) => format!("start – {}{zone}", write(end)),
            (start, i64::MAX) => format!("{}{zone} – end", write(start)),
            (start, end) => {
                format!("{} – {}{zone}", write(start).trim_end_matches(" s"), write(end))
            }
        }
    }

    /// Formats a range exactly and with dates, so that [`Self::parse_range`] can read it.
    pub fn range_in_utc(&self, range: TimeRange) -> String {
        let write = |time| match time {
            i64::MIN => "start".to_owned(),
            i64::MAX => "end".to_owned(),
            _ => self.timestamp(time).to_string(),
        };
        format!("{} – {}", write(range.start), write(range.end))
    }

    /// Reads a time since the start (`1.5s`), a time of day (`03:00:15`), or a date and time.
    pub fn parse(&self, text: &str) -> Result<i64> {
        self.try_parse(text.trim()).ok_or_else(|| {
            Error::Usage(format!(
                "'{text}' is not a time. Give the time since the start (1.5s, 2m), \
                 a time of day (03:00:15) or a timestamp (2026-01-31T03:00:15Z)."
            ))
        })
    }

    /// Reads two times joined by a dash, `..` or `to`. The first may share the second's unit.
    pub fn parse_range(&self, text: &str) -> Result<TimeRange> {
        let splits = ["–", "—", "..", " to ", "/", " - ", "-"].into_iter().flat_map(|separator| {
            text.match_indices(separator)
                .map(|(at, found)| (text[..at].trim(), text[at + found.len()..].trim()))
        });
        let read = |(from, to): (&str, &str)| {
            let zone = to.strip_suffix(" UTC").map_or("", |_| " UTC");
            let unit = to.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            let start = match from {
                "" | "start" => i64::MIN,
                _ if from.parse::<f64>().is_ok() => self.try_parse(&format!("{from}{unit}"))?,
                _ => self.try_parse(&format!("{}{zone}", from.trim_end_matches(zone)))?,
            };
            let end = if matches!(to, "" | "end") { i64::MAX } else { self.try_parse(to)? };
            Some(TimeRange { start, end })
        };
        let example = "Give two times, as in 1.5 – 4.6 s or 03:00:15 – 03:00:20.";
        splits.filter_map(read).next().ok_or(Error::Usage(example.to_owned()))?.checked()
    }

    fn try_parse(&self, text: &str) -> Option<i64> {
        let since_start =
            |at: Timestamp| (at.as_nanosecond() - i128::from(self.start_ns)).try_into().ok();
        let (text, zone) = match text.strip_suffix(" UTC") {
            Some(text) => (text, TimeZone::UTC),
            None => (text.trim_end_matches(&format!(" {}", self.zone_name())), self.zone()),
        };
        if !text.contains(':') {
            return units::parse_duration(text)
                .or_else(|| units::parse_duration(&format!("{text}s")));
        }
        if let Ok(timestamp) = text.parse() {
            return since_start(timestamp);
        }
        if let Ok(local) = text.parse::<civil::DateTime>() {
            return since_start(zone.to_timestamp(local).ok()?);
        }
        // The day is whichever brings the time nearest to the recording, which may cross midnight.
        let text = format!("{}{text}", if text.find(':') == Some(1) { "0" } else { "" });
        let today = self.timestamp(0).to_zoned_datetime(zone.clone()).date();
        let on = |day: civil::Date| {
            let text = format!("{day}T{text}");
            since_start(text.parse().ok().or_else(|| zone.to_timestamp(text.parse().ok()?).ok())?)
        };
        let times =
            [today.yesterday().ok()?, today, today.tomorrow().ok()?].into_iter().filter_map(on);
        times.min_by_key(|&time: &i64| time.abs_diff(time.clamp(0, self.duration_ns)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A minute that starts at 23:59:30 in a zone an hour ahead of UTC.
    fn clock(mode: TimeMode) -> Clock {
        let start: Timestamp = "2026-01-31T22:59:30Z".parse().unwrap();
        let zone = TimeZone::posix("CET-1").unwrap().into();
        Clock { mode, start_ns: start.as_nanosecond() as i64, duration_ns: 60 * SECOND, zone }
    }

    #[test]
    fn every_way_to_write_a_range_means_the_same() {
        for text in [
            "1.5 – 40 s",
            "1.5-40",
            "1500ms..40s",
            "1500 to 40000 ms",
            "23:59:31.5 - 0:00:10",
            "23:59:31.5 – 00:00:10 CET",
            "22:59:31.5 – 23:00:10 UTC",
            "22:59:31.5Z to 01:00:10+02:00",
            "2026-01-31 23:59:31,500 - 2026-02-01 00:00:10,000",
            "2026-01-31T22:59:31.5Z/2026-01-31T18:00:10-05:00",
        ] {
            let expected = TimeRange { start: 1_500_000_000, end: 40 * SECOND };
            assert_eq!(clock(TimeMode::Elapsed).parse_range(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn a_written_range_reads_back() {
        let bounded = TimeRange { start: 1_500_000_000, end: 4_600_000_000 };
        assert_eq!(clock(TimeMode::Elapsed).range(bounded), "1.50 – 4.60 s");
        assert_eq!(clock(TimeMode::Local).range(bounded), "23:59:31.50 – 23:59:34.60 CET");
        for clock in [TimeMode::Elapsed, TimeMode::Local].map(clock) {
            for range in [
                bounded,
                TimeRange { end: i64::MAX, ..bounded },
                TimeRange { start: i64::MIN, ..bounded },
            ] {
                assert_eq!(clock.parse_range(&clock.range(range)), Ok(range));
            }
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "soon", "4 - 2 s", "25:00:00 - 26:00:00"] {
            assert!(clock(TimeMode::Elapsed).parse_range(text).is_err(), "{text}");
        }
    }
}
