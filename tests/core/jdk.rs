//! Compares every field of every event with what JDK 25's `jfr print` shows.

use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::{Run, debrief, folder_from_environment, testdata};

macro_rules! comparisons {
    ($($test:ident: $file:literal, $events:literal;)*) => {$(
        #[test]
        #[ignore = "needs JDK 25 in JAVA_HOME"]
        fn $test() {
            compare($file, $events);
        }
    )*};
}

comparisons! {
    jdk_8_reads_as_the_jdk_reads_it: "shop-jdk8.jfr", "*";
    jdk_11_reads_as_the_jdk_reads_it: "shop-jdk11.jfr", "*";
    jdk_17_reads_as_the_jdk_reads_it: "shop-jdk17.jfr", "*";
    jdk_21_reads_as_the_jdk_reads_it: "shop-jdk21.jfr", "*";
    jdk_25_reads_as_the_jdk_reads_it: "shop-truncated.jfr", "*";
    // All of this file would come to half a gigabyte of JSON.
    deep_stacks_and_timing_read_as_the_jdk_reads_them:
        "shop-timing.jfr", "jdk.CPUTime*,jdk.Method*,jdk.ExecutionSample";
    custom_fields_read_as_the_jdk_reads_them: "fields.jfr", "*";
}

fn compare(file: &str, events: &str) {
    let jfr = folder_from_environment("JAVA_HOME", "the home of JDK 25").join("bin/jfr");
    let options = ["print", "--json", "--stack-depth", "2048", "--events", events];
    let mut theirs = Command::new(jfr).args(options).arg(testdata(file)).env("TZ", "UTC").json();
    let Value::Array(mut theirs) = theirs["recording"]["events"].take() else {
        panic!("jfr printed no events");
    };
    let ours = debrief(&format!("print {file} --format json --reveal-secrets --events {events}"));
    let ours = { ours }.text();
    let mut ours: Vec<Value> = ours.lines().map(|it| serde_json::from_str(it).unwrap()).collect();

    // Both sorts are stable, so events that tie stay in file order.
    for events in [&mut ours, &mut theirs] {
        events.sort_by_cached_key(|event| {
            let values = &event["values"];
            let start = instant(values["startTime"].as_str().unwrap());
            let duration = &values["duration"];
            let duration = duration.as_i64().map(i128::from).or_else(|| span(duration.as_str()?));
            (event["type"].to_string(), start, duration)
        });
    }
    assert!(!ours.is_empty());
    assert_eq!(ours.len(), theirs.len());
    let mut differences: Vec<_> = std::iter::zip(&ours, &theirs)
        .filter_map(|(ours, theirs)| Some(format!("{}{}", ours["type"], difference(ours, theirs)?)))
        .collect();
    differences.dedup();
    assert!(differences.is_empty(), "{file}: {:#?}", &differences[..differences.len().min(20)]);
}

fn instant(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}

fn span(text: &str) -> Option<i128> {
    // Java puts the sign after the `PT`.
    let sign = if text.contains('-') { -1 } else { 1 };
    text.replace('-', "").parse::<SignedDuration>().ok().map(|span| sign * span.as_nanos())
}

/// The path to the first value that differs.
fn difference(ours: &Value, theirs: &Value) -> Option<String> {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) if ours.keys().eq(theirs.keys()) => {
            let mut fields = ours.iter().zip(theirs.values());
            fields.find_map(|((key, a), b)| Some(format!(".{key}{}", difference(a, b)?)))
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).find_map(|(a, b)| difference(a, b))
        }
        _ if ours == theirs || is_spelled_otherwise(ours, theirs) => None,
        _ => Some(format!(": {:.200} against {:.200}", ours.to_string(), theirs.to_string())),
    }
}

fn is_spelled_otherwise(ours: &Value, theirs: &Value) -> bool {
    // `Duration.ofSeconds(Long.MIN_VALUE)`, `OffsetDateTime.MIN` and `ChronoUnit.FOREVER`.
    const NO_SPAN: &str = "PT-2562047788015215H-30M-8S";
    const NO_INSTANT: &str = "-999999999-01-01T00:00+18:00";
    const FOREVER: &str = "PT2562047788015215H30M7.999999999S";
    match (ours, theirs) {
        (Value::Null, Value::String(theirs)) => theirs == NO_SPAN || theirs == NO_INSTANT,
        (Value::Null, Value::Number(theirs)) => {
            theirs.as_i128().is_some_and(|it| it.abs() == 1 << 63 || it == i32::MIN.into())
        }
        // Java writes at least two digits, which matters only for the least float.
        (Value::Number(ours), Value::Number(theirs)) => [ours, theirs]
            .iter()
            .all(|number| number.as_f64().is_some_and(|it| (it as f32).to_bits() == 1)),
        (Value::Number(ours), Value::String(theirs)) if theirs == FOREVER => {
            ours.as_i64() == Some(i64::MAX)
        }
        (Value::Number(ours), Value::String(theirs)) => {
            ours.as_i128().is_some_and(|ours| span(theirs) == Some(ours))
        }
        (Value::String(ours), Value::String(theirs)) => {
            // The JVM writes thread names in modified UTF-8, which the JDK reads as plain UTF-8.
            let misread = ours.replace(|c| c == '\0' || c > '\u{ffff}', "\u{fffd}\u{fffd}");
            misread == *theirs || instant(ours).is_some_and(|ours| instant(theirs) == Some(ours))
        }
        _ => false,
    }
}
