//! Rules about how the JVM was started.

use itertools::Itertools;

use super::rule::Needs::{Enabled, Present};
use super::rule::{
    FINE, MEBIBYTE, Rule, RuleResult, SECOND, advising, finding, found, info_if, warn_if,
};
use crate::analysis::diagnosis::evidence::{Evidence, EvidenceRow, bytes};
use crate::analysis::diagnosis::finding::Severity::{Info, Warning};
use crate::analysis::diagnosis::{Drilldown, Finding, Severity};
use crate::analysis::table::{ColumnKey, key};
use crate::analysis::{gc, runtime};
use crate::jvm::advice::Jdk;
use crate::jvm::readings::{figure, limit};
use crate::jvm::settings::texts;
use crate::jvm::{processors, secrets};
use crate::model::units::counted;
use crate::model::{event, field};
use crate::query::{Aggregate, Query};
use crate::{Error, Result};

const GIBIBYTE: i64 = 1024 * MEBIBYTE;
const SOON_NS: i64 = 90 * 24 * 3600 * SECOND;

/// How an option starts, and what it does.
const UNWISE_OPTIONS: [(&str, Severity, &str); 9] = [
    ("-Xint", Warning, "turns the JIT off"),
    ("-Xcomp", Warning, "compiles every method before it has a profile"),
    ("-XX:TieredStopAtLevel=1", Info, "turns the optimising compiler off"),
    ("-XX:-UseTLAB", Warning, "makes threads compete for each allocation"),
    ("-Xcheck:jni", Info, "slows every native call"),
    ("-agentlib:jdwp", Info, "lets a debugger in, and turns some optimisations off"),
    ("-Xverify:none", Info, "turns bytecode verification off"),
    ("-XX:-BytecodeVerificationRemote", Info, "turns bytecode verification off"),
    (
        "-Dcom.sun.management.jmxremote.authenticate=false",
        Info,
        "lets JMX clients in without a password",
    ),
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "unwise-option",
        title: "Unwise JVM options",
        needs: &[Present(&[event::JVM_INFORMATION])],
        advice: "Remove it, unless that is meant.",
        check: unwise_options,
    },
    Rule {
        name: "conflicting-options",
        title: "Conflicting JVM options",
        needs: &[Present(&[event::JVM_INFORMATION])],
        advice: "The last one counts. Keep only the one that is meant.",
        check: conflicting_options,
    },
    Rule {
        name: "gc-setup",
        title: "A collector that does not suit the machine",
        needs: &[
            Present(&[event::GC_CONFIGURATION]),
            Present(&[event::GC_HEAP_CONFIGURATION]),
            Present(&[event::CPU_INFORMATION]),
        ],
        advice: "",
        check: collector,
    },
    Rule {
        name: "agents",
        title: "Several agents",
        needs: &[Enabled(&[event::JAVA_AGENT])],
        advice: "Each may rewrite classes and add its own cost. Measure without them to see how much.",
        check: agents,
    },
    Rule {
        name: "certificates",
        title: "Weak or expiring certificates",
        needs: &[Enabled(&[event::X509_CERTIFICATE])],
        advice: "Replace them.",
        check: certificates,
    },
    Rule {
        name: "secrets",
        title: "Secrets in the recording",
        needs: &[],
        advice: "Debrief masks them, but the file has them.",
        check: held_secrets,
    },
];

fn options(query: Query) -> Result<Vec<String>> {
    let evidence = Evidence::of(query, &runtime::JVM_INFORMATION)?;
    let text = evidence.rows().map(|row| row.text(key::jvm_arguments)).join(" ");
    Ok(text.split_whitespace().map(str::to_owned).collect())
}

fn unwise_options(query: Query) -> RuleResult {
    let options = options(query)?;
    let is_given = |start: &str| {
        let mut rests = options.iter().filter_map(|option| option.strip_prefix(start));
        rests.any(|rest| rest.is_empty() || rest.starts_with('='))
    };
    let given = UNWISE_OPTIONS.into_iter().filter(|it| is_given(it.0));
    let findings = given.filter_map(|(option, severity, effect)| {
        let title = format!("The JVM runs with {option}");
        finding(
            Some(severity),
            title,
            format!("It {effect}."),
            Drilldown::to(&runtime::JVM_INFORMATION),
        )
    });
    Ok(findings.collect())
}

/// Only numbers and switches, since options with text may be meant to repeat.
fn conflicting_options(query: Query) -> RuleResult {
    fn name(option: &str) -> Option<&str> {
        match option.strip_prefix("-XX:") {
            // Such a switch holds for the options after it, so a pair brackets them.
            Some(flag) if flag.get(1..).is_some_and(|it| it.starts_with("Unlock")) => None,
            Some(flag) => flag.strip_prefix(['+', '-']).or_else(|| {
                let (name, value) = flag.split_once('=')?;
                value.starts_with(|c: char| c.is_ascii_digit()).then_some(name)
            }),
            None => ["-Xmx", "-Xms", "-Xmn", "-Xss"].into_iter().find(|it| option.starts_with(it)),
        }
    }
    let options = options(query)?;
    let named = options.iter().unique().filter_map(|it| Some((name(it)?, it))).into_group_map();
    let conflicts = named.values().filter(|all| all.len() > 1).map(|all| all.iter().join(" and "));
    let conflicts = conflicts.sorted().join("; ");
    if conflicts.is_empty() {
        return FINE;
    }
    let (title, explanation) =
        ("JVM options contradict each other", format!("It was given {conflicts}."));
    found(info_if(true), title, explanation, Drilldown::to(&runtime::JVM_INFORMATION))
}

fn collector(query: Query) -> RuleResult {
    let jvms = query.selection.jvms_only();
    let query = query.with(&jvms);
    let names = texts(query, event::GC_CONFIGURATION, field::oldCollector)?;
    let is_using = |start| names.iter().any(|name| name.starts_with(start));
    let Some(cores) = processors::available(query)? else {
        return Err(Error::NoEvidence("The number of cores is not known.".to_owned()));
    };
    let heap = limit(query, event::GC_HEAP_CONFIGURATION, field::maxSize)?.unwrap_or(0);
    let workers = limit(query, event::GC_CONFIGURATION, field::parallelGCThreads)?.unwrap_or(0);
    let compressed =
        figure(query, event::GC_HEAP_CONFIGURATION, Aggregate::Sum(field::usesCompressedOops))?;
    let address_bits = limit(query, event::GC_HEAP_CONFIGURATION, field::heapAddressBits)?;
    let problems = [
        (
            is_using("Serial") && cores >= 4 && heap > 4 * GIBIBYTE,
            "One thread collects a large heap",
            "Choose one with more threads. Use -XX:+UseG1GC or -XX:+UseParallelGC in its place.",
        ),
        (
            workers > cores,
            "The collector has more threads than cores",
            "Give it fewer. Lower -XX:ParallelGCThreads.",
        ),
        (
            compressed == Some(0.0)
                && address_bits == Some(64)
                && heap <= 32 * GIBIBYTE
                && !is_using("Z"),
            "References take twice the room that they need",
            "Keep -Xmx under 32 GiB. Do not turn off -XX:+UseCompressedOops.",
        ),
    ];
    let explanation = format!(
        "The heap may grow to {}, with {} on {}.",
        bytes(heap),
        counted(workers.max(1), "GC thread"),
        counted(cores, "core")
    );
    let jdk = Jdk::of(query)?;
    let findings = problems.into_iter().filter_map(|(is_so, title, advice)| {
        let found = finding(
            info_if(is_so),
            title,
            explanation.clone(),
            Drilldown::to(&gc::GC_CONFIGURATION),
        )?;
        Some(Finding { advice: jdk.fitting(advice), ..found })
    });
    Ok(findings.collect())
}

fn agents(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::JDK_AGENTS)?;
    let agents =
        evidence.rows().filter(|row| row.is(ColumnKey::TYPE, event::JAVA_AGENT)).count() as i64;
    let explanation = format!("It has {}.", counted(agents, "Java agent"));
    found(info_if(agents > 1), "Several agents run in the JVM", explanation, evidence.drilldown)
}

fn certificates(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::CERTIFICATES)?;
    // A trust store holds many old roots that nothing relies on.
    let issued = || evidence.rows().filter(|row| row.cell(key::subject) != row.cell(key::issuer));
    let expires =
        |row: &EvidenceRow| row.cell(key::valid_until).as_integer().is_some_and(|it| it < SOON_NS);
    let is_weak = |row: &EvidenceRow| {
        ["MD", "SHA1"].iter().any(|it| row.text(key::algorithm).starts_with(it))
            || (row.is(key::key_type, "RSA") && row.integer(key::key_bits) < 2048)
    };
    let (expiring, weak) = (issued().filter(expires).count(), issued().filter(is_weak).count());
    let explanation = format!(
        "Expired, or expiring within 90 days: {expiring}. With a weak key or signature: {weak}."
    );
    let severity = warn_if(expiring > 0).or(info_if(weak > 0));
    found(
        severity,
        "Certificates are weak or about to expire",
        explanation,
        evidence.drilldown.clone(),
    )
}

fn held_secrets(query: Query) -> RuleResult {
    // A secret that is not recognised may be in any of these types, so all are to be removed.
    let types = secrets::event_types().filter(|name| query.recording.count(name) > 0).join(",");
    if types.is_empty() {
        let reason = "The recording has no arguments, properties or environment to look in.";
        return Err(Error::NoEvidence(reason.to_owned()));
    }
    let mut held = Vec::new();
    for place in &secrets::PLACES {
        let counts = place.event_types.iter().map(|name| secrets::count(query, name));
        let count: usize = counts.sum::<Result<_>>()?;
        held.extend((count > 0).then_some((place, count)));
    }
    let Some((first, _)) = held.first() else { return FINE };
    let mut tables = [
        &runtime::JVM_INFORMATION,
        &runtime::JVM_FLAGS,
        &runtime::SYSTEM_PROPERTIES,
        &runtime::ENVIRONMENT_VARIABLES,
        &runtime::JDK_AGENTS,
        &runtime::SYSTEM_PROCESSES,
        &runtime::STARTED_PROCESSES,
        &runtime::SECURITY_PROPERTIES,
    ]
    .into_iter();
    let table =
        tables.find(|it| it.expected_types().iter().any(|it| first.event_types.contains(it)));
    let drilldown = table.map_or_else(Drilldown::default, |table| Drilldown::to(table));
    let places = held.iter().map(|(place, count)| format!("{count} in {}", place.title)).join(", ");
    let explanation = format!("Values that look like passwords or keys: {places}.");
    let found = found(info_if(true), "The recording may hold secrets", explanation, drilldown);
    advising(found, Some(Jdk::of(query)?.how_to_scrub(&types)))
}
