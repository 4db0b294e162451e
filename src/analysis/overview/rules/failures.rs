//! Rules about crashes, errors and exceptions.

use super::Needs::{Enabled, Present};
use super::{FINE, Found, Rule, finding, found, grade, info_if, warn_if};
use crate::Error;
use crate::analysis::overview::Lead;
use crate::analysis::overview::proof::{Proof, Row, figure, most, per_second};
use crate::analysis::settings::texts;
use crate::analysis::source::EXCEPTION;
use crate::analysis::throwables::{self, Coverage, ERROR};
use crate::query::units::{count, counted, share};
use crate::query::{Aggregate, By, Dimension, Grouping, Input, Query};

const ENDINGS: &[&str] = &["jdk.DumpReason", "jdk.Shutdown"];
const METASPACE_FAILURE: &str = "jdk.MetaspaceOOM";
const EXHAUSTIONS: [&str; 2] = ["java.lang.OutOfMemoryError", "java.lang.StackOverflowError"];
/// The JDK and frameworks throw and catch these as they link lambdas and probe for classes.
const PROBES: [&str; 5] = [
    "java.lang.NoSuchMethodError",
    "java.lang.NoSuchFieldError",
    "java.lang.NoClassDefFoundError",
    "java.lang.IncompatibleClassChangeError",
    "java.lang.LinkageError",
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "crash",
        title: "Crashes",
        needs: &[Enabled(ENDINGS)],
        advice: "Read the JVM's hs_err file or its last output, and look at the last seconds here.",
        check: crash,
    },
    Rule {
        name: "metaspace-full",
        title: "Running out of metaspace",
        needs: &[Enabled(&[METASPACE_FAILURE])],
        advice: "Look for class loaders that pile up. Or raise -XX:MaxMetaspaceSize.",
        check: metaspace_full,
    },
    Rule {
        name: "errors",
        title: "Errors",
        needs: &[Enabled(&[ERROR, EXCEPTION])],
        advice: "See where they are created, and what catches them.",
        check: errors,
    },
    Rule {
        name: "exceptions",
        title: "Many exceptions",
        needs: &[Present(&["jdk.ExceptionStatistics"])],
        advice: "Each one walks the stack. Return a value for expected outcomes.",
        check: exceptions,
    },
];

fn crash(query: Query) -> Found {
    let jvms = query.selection.jvms_only();
    for event_type in ENDINGS {
        for reason in texts(query.with(&jvms), event_type, "reason")? {
            let lower = reason.to_lowercase();
            if ["crash", "out of memory", "vm error"].iter().any(|it| lower.contains(it)) {
                let evidence = format!("The recording ends with the reason '{reason}'.");
                return found(warn_if(true), "The JVM failed", evidence, Lead::to("recording"));
            }
        }
    }
    FINE
}

fn metaspace_full(query: Query) -> Found {
    let failures = figure(query, METASPACE_FAILURE, Aggregate::Count)?.unwrap_or(0.0) as i64;
    let evidence = format!("{} of class metadata failed.", counted(failures, "allocation"));
    found(warn_if(failures > 0), "Metaspace ran out", evidence, Lead::to("class-loaders"))
}

fn errors(query: Query) -> Found {
    let proof = Proof::of(query, "exception-by-type")?;
    let spares = [EXCEPTION, ERROR].map(|name| Input::new(name).only(&throwables::SPARES));
    let spares = Grouping::of(spares).by("", "", By::Dimension(Dimension::Class));
    let spares = spares.with("", "", Aggregate::Count).run(query)?.rows;
    let count_of = |row: &Row| {
        let spare = spares.iter().find(|it| it[0] == *row.cell("class"));
        row.integer("count") - spare.and_then(|it| it[1].as_integer()).unwrap_or(0)
    };
    let rows = || proof.rows().filter(|row| count_of(row) > 0);
    let is_error = |class: &str| class.ends_with("Error") && !PROBES.contains(&class);
    let fatal = rows().find(|row| EXHAUSTIONS.contains(&&*row.text("class")));
    let found = fatal.or_else(|| rows().find(|row| is_error(&row.text("class")))).and_then(|row| {
        let (class, errors) = (row.text("class"), count_of(&row));
        let rate = per_second(errors, query) * 60.0;
        // Libraries also use errors of their own for control flow.
        let severity = warn_if(fatal.is_some()).or(info_if(rate >= 30.0 && errors >= 10));
        let rate = count(rate.round() as i64);
        let evidence = format!("The program created {}, or {rate} a minute.", count(errors));
        finding(severity, format!("{class} is thrown"), evidence, row.lead())
    });
    let unseen = "The JVM records no OutOfMemoryError or StackOverflowError that it raises itself, \
        so look in the program's log. No other Error was common.";
    Ok(vec![found.ok_or_else(|| Error::Invalid(unseen.to_owned()))?])
}

fn exceptions(query: Query) -> Found {
    let total = Proof::of(query, "exception-count")?.highest("count")?.integer("count");
    let rate = per_second(total, query);
    let Some(severity) = grade(rate, [1_000.0, 10_000.0]) else { return FINE };
    let (sites, coverage) = (Proof::of(query, "exception-by-site")?, Coverage::of(query)?);
    // Every error is recorded, while the others may be a sample, or missing.
    let is_error = |row: &Row| coverage.errors.contains(row.cell("class"));
    let error = most(sites.rows().filter(is_error), "count");
    let other = most(sites.rows().filter(|row| !is_error(row)), "count");
    let part = other.map_or(1.0, |it| share(it.integer("count"), coverage.recorded));
    let rival = part * coverage.created as f64;
    let commonest = error.filter(|it| it.integer("count") as f64 > rival).or(other);
    let which = match commonest {
        Some(it) => format!("The commonest is {}{}.", it.text("class"), it.in_site()),
        None => format!("Which is commonest is not known, as {EXCEPTION} has no details of them."),
    };
    let evidence =
        format!("The JVM counted {}, or {} a second. {which}", count(total), count(rate as i64));
    let lead = commonest.map_or(Lead::to("exception-count"), |row| row.lead());
    found(Some(severity), "Exceptions are created at a high rate", evidence, lead)
}
