//! Writes and reads quantities.

use itertools::Itertools;
use jiff::SignedDuration;

pub fn integer(value: i64, unit: Unit) -> String {
    match unit {
        Unit::Plain => count(value),
        Unit::Address => format!("{value:#x}"),
        Unit::Nanoseconds if value == i64::MAX => "for ever".to_owned(),
        _ => number(value as f64, unit),
    }
}

pub fn number(value: f64, unit: Unit) -> String {
    const TIME: &[(f64, &str)] =
        &[(1.0, "ns"), (1e3, "µs"), (1e6, "ms"), (1e9, "s"), (6e10, "min"), (3.6e12, "h")];
    let binary =
        |names: [&'static str; 5]| (0..).map(|power| 1024f64.powi(power)).zip(names).collect_vec();
    let decimal =
        |names: [&'static str; 4]| (0..).map(|power| 1e3f64.powi(power)).zip(names).collect_vec();
    match unit {
        _ if value.is_infinite() => if value < 0.0 { "-∞" } else { "∞" }.to_owned(),
        Unit::Plain | Unit::Address if value.abs() >= i64::MAX as f64 => format!("{value:.2e}"),
        Unit::Plain | Unit::Address if value.abs() >= 1000.0 => count(value.round() as i64),
        Unit::Plain | Unit::Address => three_digits(value),
        Unit::Fraction => percent(value),
        Unit::Nanoseconds | Unit::Instant if value == 0.0 => "0 s".to_owned(),
        Unit::Nanoseconds | Unit::Instant => scaled(value, TIME),
        Unit::Bytes => scaled(value, &binary(["B", "KiB", "MiB", "GiB", "TiB"])),
        Unit::BytesPerSecond => number(value, Unit::Bytes) + "/s",
        Unit::Bits => scaled(value, &decimal(["bit", "kbit", "Mbit", "Gbit"])),
        Unit::BitsPerSecond => number(value, Unit::Bits) + "/s",
        Unit::Hertz => scaled(value, &decimal(["Hz", "kHz", "MHz", "GHz"])),
    }
}

pub fn duration(nanoseconds: i64) -> String {
    integer(nanoseconds, Unit::Nanoseconds)
}

/// `31,204`
pub fn count(value: i64) -> String {
    let digits = value.unsigned_abs().to_string();
    let mut groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    format!("{}{}", if value < 0 { "-" } else { "" }, groups.join(","))
}

/// `1 sample` or `2,000 samples`
pub fn counted(value: i64, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// Never rounds something to nothing, or a part to the whole.
pub fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".to_owned(),
        percent if (99.95..100.0).contains(&percent) => ">99.9%".to_owned(),
        percent @ (0.0 | 100.0) => format!("{percent}%"),
        percent => format!("{percent:.1}%"),
    }
}

/// `part` of `whole`, or nothing of nothing.
pub fn share(part: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// Takes the largest unit that fits, but keeps to seconds until minutes are easier to read.
fn scaled(value: f64, units: &[(f64, &str)]) -> String {
    let fits = |&&(size, name): &&(f64, &str)| {
        value.abs() >= size * if matches!(name, "min" | "h") { 3.0 } else { 0.9995 }
    };
    match units.iter().rfind(fits).unwrap_or(&units[0]) {
        (1.0, name) if value.fract() == 0.0 => format!("{value} {name}"),
        (size, name) => format!("{} {name}", three_digits(value / size)),
    }
}

fn three_digits(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        99.95.. => format!("{value:.0}"),
        9.995.. => format!("{value:.1}"),
        0.0995.. => format!("{value:.2}"),
        small => format!("{value:.*}", (1.0 - small.log10().floor()).min(12.0) as usize),
    }
}

pub fn parse_duration(text: &str) -> Option<i64> {
    text.parse::<SignedDuration>().ok()?.as_nanos().try_into().ok()
}

/// What [`parse_cell`] expects, for an error message.
pub(crate) fn example(unit: Unit) -> &'static str {
    match unit {
        Unit::Nanoseconds => "a duration such as 100ms",
        Unit::Bytes | Unit::BytesPerSecond => "a size such as 16KiB",
        Unit::Fraction => "a share such as 80%",
        _ => "a number",
    }
}

/// What a number measures.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Unit {
    #[default]
    Plain,
    Nanoseconds,
    /// In nanoseconds: since the recording's start in columns, and since the Unix epoch in values.
    Instant,
    Bytes,
    BytesPerSecond,
    Bits,
    BitsPerSecond,
    Hertz,
    /// 1.0 is 100%.
    Fraction,
    Address,
}

/// A missing value in any column. It is also the format's own "not available".
pub const NULL: i64 = i64::MIN;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_have_three_digits_and_a_unit() {
        let times = [0, 7, 999_800, 30_123_456, 128_000_000_000, 600_000_000_000].map(duration);
        assert_eq!(times, ["0 s", "7 ns", "1.00 ms", "30.1 ms", "128 s", "10.0 min"]);
        assert_eq!([512, 16 << 10].map(|bytes| integer(bytes, Unit::Bytes)), ["512 B", "16.0 KiB"]);
        assert_eq!([-1_234_567, 999].map(count), ["-1,234,567", "999"]);
        assert_eq!(
            [0.0, 0.0001, 0.46, 0.9999, 1.0].map(percent),
            ["0%", "<0.1%", "46.0%", ">99.9%", "100%"]
        );
    }
}
