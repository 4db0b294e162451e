//! Rules about how the JVM was started.

use itertools::Itertools;

use super::Needs::{Enabled, Present};
use super::heap::HEAP_CONFIGURATION;
use super::{FINE, Found, MEBIBYTE, Rule, SECOND, advising, finding, found, info_if, warn_if};
use crate::analysis::notes::advice::Jdk;
use crate::analysis::overview::Severity::{self, Info, Warning};
use crate::analysis::overview::proof::{Proof, Row, bytes, figure, limit};
use crate::analysis::overview::{Finding, Lead};
use crate::analysis::processors;
use crate::analysis::settings::texts;
use crate::analysis::views::{VIEWS, View};
use crate::query::units::counted;
use crate::query::{Aggregate, Query, secrets};
use crate::{Error, Result};

const INFORMATION: &str = "jdk.JVMInformation";
const COLLECTOR: &str = "jdk.GCConfiguration";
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
        needs: &[Present(&[INFORMATION])],
        advice: "Remove it, unless that is meant.",
        check: unwise_options,
    },
    Rule {
        name: "conflicting-options",
        title: "Conflicting JVM options",
        needs: &[Present(&[INFORMATION])],
        advice: "The last one counts. Keep only the one that is meant.",
        check: conflicting_options,
    },
    Rule {
        name: "gc-setup",
        title: "A collector that does not suit the machine",
        needs: &[
            Present(&[COLLECTOR]),
            Present(&[HEAP_CONFIGURATION]),
            Present(&["jdk.CPUInformation"]),
        ],
        advice: "",
        check: collector,
    },
    Rule {
        name: "agents",
        title: "Several agents",
        needs: &[Enabled(&["jdk.JavaAgent"])],
        advice: "Each may rewrite classes and add its own cost. Measure without them to see how much.",
        check: agents,
    },
    Rule {
        name: "certificates",
        title: "Weak or expiring certificates",
        needs: &[Enabled(&["jdk.X509Certificate"])],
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
    let proof = Proof::of(query, "jvm-information")?;
    let text = proof.rows().map(|row| row.text("jvm_arguments")).join(" ");
    Ok(text.split_whitespace().map(str::to_owned).collect())
}

fn unwise_options(query: Query) -> Found {
    let options = options(query)?;
    let is_given = |start: &str| {
        let mut rests = options.iter().filter_map(|option| option.strip_prefix(start));
        rests.any(|rest| rest.is_empty() || rest.starts_with('='))
    };
    let given = UNWISE_OPTIONS.into_iter().filter(|it| is_given(it.0));
    let findings = given.filter_map(|(option, severity, effect)| {
        let title = format!("The JVM runs with {option}");
        finding(Some(severity), title, format!("It {effect}."), Lead::to("jvm-information"))
    });
    Ok(findings.collect())
}

/// Only numbers and switches, since options with text may be meant to repeat.
fn conflicting_options(query: Query) -> Found {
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
    let (title, evidence) =
        ("JVM options contradict each other", format!("It was given {conflicts}."));
    found(info_if(!conflicts.is_empty()), title, evidence, Lead::to("jvm-information"))
}

fn collector(query: Query) -> Found {
    let jvms = query.selection.jvms_only();
    let query = query.with(&jvms);
    let names = texts(query, COLLECTOR, "oldCollector")?;
    let is_using = |start| names.iter().any(|name| name.starts_with(start));
    let Some(cores) = processors::available(query)? else {
        return Err(Error::Invalid("The number of cores is not known.".to_owned()));
    };
    let heap = limit(query, HEAP_CONFIGURATION, "maxSize")?.unwrap_or(0);
    let workers = limit(query, COLLECTOR, "parallelGCThreads")?.unwrap_or(0);
    let compressed = figure(query, HEAP_CONFIGURATION, Aggregate::Sum("usesCompressedOops"))?;
    let address_bits = limit(query, HEAP_CONFIGURATION, "heapAddressBits")?;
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
    let evidence = format!(
        "The heap may grow to {}, with {} on {}.",
        bytes(heap),
        counted(workers.max(1), "GC thread"),
        counted(cores, "core")
    );
    let jdk = Jdk::of(query)?;
    let findings = problems.into_iter().filter_map(|(is_so, title, advice)| {
        let found = finding(info_if(is_so), title, evidence.clone(), Lead::to("gc-configuration"))?;
        Some(Finding { advice: jdk.fitting(advice), ..found })
    });
    Ok(findings.collect())
}

fn agents(query: Query) -> Found {
    let proof = Proof::of(query, "jdk-agents")?;
    let agents = proof.rows().filter(|row| row.is("type", "jdk.JavaAgent")).count() as i64;
    let evidence = format!("It has {}.", counted(agents, "Java agent"));
    found(info_if(agents > 1), "Several agents run in the JVM", evidence, proof.lead)
}

fn certificates(query: Query) -> Found {
    let proof = Proof::of(query, "certificates")?;
    // A trust store holds many old roots that nothing relies on.
    let issued = || proof.rows().filter(|row| row.cell("subject") != row.cell("issuer"));
    let expires = |row: &Row| row.cell("valid_until").as_integer().is_some_and(|it| it < SOON_NS);
    let is_weak = |row: &Row| {
        ["MD", "SHA1"].iter().any(|it| row.text("algorithm").starts_with(it))
            || (row.is("key_type", "RSA") && row.integer("key_bits") < 2048)
    };
    let (expiring, weak) = (issued().filter(expires).count(), issued().filter(is_weak).count());
    let evidence = format!(
        "Expired, or expiring within 90 days: {expiring}. With a weak key or signature: {weak}."
    );
    let severity = warn_if(expiring > 0).or(info_if(weak > 0));
    found(severity, "Certificates are weak or about to expire", evidence, proof.lead.clone())
}

fn held_secrets(query: Query) -> Found {
    // A secret that is not recognised may be in any of these types, so all are to be removed.
    let types = secrets::event_types().filter(|name| query.recording.count(name) > 0).join(",");
    if types.is_empty() {
        let reason = "The recording has no arguments, properties or environment to look in.";
        return Err(Error::Invalid(reason.to_owned()));
    }
    let mut held = Vec::new();
    for place in &secrets::PLACES {
        let counts = place.event_types.iter().map(|name| secrets::count(query, name));
        let count: usize = counts.sum::<Result<_>>()?;
        held.extend((count > 0).then_some((place, count)));
    }
    let Some((first, _)) = held.first() else { return FINE };
    let shows_it =
        |view: &&View| view.expected_types().iter().any(|it| first.event_types.contains(it));
    let lead = Lead { view: VIEWS.iter().find(shows_it).map(|view| view.name), ..Lead::default() };
    let places = held.iter().map(|(place, count)| format!("{count} in {}", place.title)).join(", ");
    let evidence = format!("Values that look like passwords or keys: {places}.");
    let found = found(info_if(true), "The recording may hold secrets", evidence, lead);
    advising(found, Some(Jdk::of(query)?.how_to_scrub(&types)))
}
