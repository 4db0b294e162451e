//! Rules about crashes, errors and exceptions.

use super::rule::Needs::{Enabled, Present};
use super::rule::{FINE, Rule, RuleResult, finding, found, grade, info_if, warn_if};
use crate::Error;
use crate::analysis::diagnosis::Drilldown;
use crate::analysis::diagnosis::evidence::{Evidence, EvidenceRow, most, per_second};
use crate::analysis::table::key;
use crate::analysis::{exceptions, runtime};
use crate::jvm::readings::figure;
use crate::jvm::settings::texts;
use crate::jvm::sources::throwables;
use crate::jvm::sources::throwables::Coverage;
use crate::model::event::JAVA_EXCEPTION_THROW;
use crate::model::units::{count, counted, share};
use crate::model::{event, field};
use crate::query::{Aggregate, By, Dimension, Grouping, Query};

const ENDINGS: &[&str] = &[event::DUMP_REASON, event::SHUTDOWN];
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
        needs: &[Enabled(&[event::METASPACE_OOM])],
        advice: "Look for class loaders that pile up. Or raise -XX:MaxMetaspaceSize.",
        check: metaspace_full,
    },
    Rule {
        name: "errors",
        title: "Errors",
        needs: &[Enabled(&[event::JAVA_ERROR_THROW, event::JAVA_EXCEPTION_THROW])],
        advice: "See where they are created, and what catches them.",
        check: errors,
    },
    Rule {
        name: "exceptions",
        title: "Many exceptions",
        needs: &[Present(&[event::EXCEPTION_STATISTICS])],
        advice: "Each one walks the stack. Return a value for expected outcomes.",
        check: exceptions,
    },
];

fn crash(query: Query) -> RuleResult {
    let jvms = query.selection.jvms_only();
    for event_type in ENDINGS {
        for reason in texts(query.with(&jvms), event_type, field::reason)? {
            let lower = reason.to_lowercase();
            if ["crash", "out of memory", "vm error"].iter().any(|it| lower.contains(it)) {
                let explanation = format!("The recording ends with the reason '{reason}'.");
                return found(
                    warn_if(true),
                    "The JVM failed",
                    explanation,
                    Drilldown::to(&runtime::RECORDING),
                );
            }
        }
    }
    FINE
}

fn metaspace_full(query: Query) -> RuleResult {
    let failures = figure(query, event::METASPACE_OOM, Aggregate::Count)?.unwrap_or(0.0) as i64;
    let explanation = format!("{} of class metadata failed.", counted(failures, "allocation"));
    found(
        warn_if(failures > 0),
        "Metaspace ran out",
        explanation,
        Drilldown::to(&runtime::CLASS_LOADERS),
    )
}

fn errors(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &exceptions::EXCEPTION_BY_TYPE)?;
    let spares = Grouping::of(throwables::spares()).by("", "", By::Dimension(Dimension::Class));
    let spares = spares.with("", "", Aggregate::Count).run(query)?.rows;
    let count_of = |row: &EvidenceRow| {
        let spare = spares.iter().find(|it| it[0] == *row.cell(key::class));
        row.integer(key::count) - spare.and_then(|it| it[1].as_integer()).unwrap_or(0)
    };
    let rows = || evidence.rows().filter(|row| count_of(row) > 0);
    let known_errors = texts(query, event::JAVA_ERROR_THROW, field::thrownClass)?;
    let is_error = |class: &str| {
        (class.ends_with("Error") || known_errors.iter().any(|it| &**it == class))
            && !PROBES.contains(&class)
    };
    let fatal = rows().find(|row| EXHAUSTIONS.contains(&&*row.text(key::class)));
    let found =
        fatal.or_else(|| rows().find(|row| is_error(&row.text(key::class)))).and_then(|row| {
            let (class, errors) = (row.text(key::class), count_of(&row));
            let rate = per_second(errors, query) * 60.0;
            // Libraries also use errors of their own for control flow.
            let severity = warn_if(fatal.is_some()).or(info_if(rate >= 30.0 && errors >= 10));
            let rate = count(rate.round() as i64);
            let explanation = format!("The program created {}, or {rate} a minute.", count(errors));
            finding(severity, format!("{class} is thrown"), explanation, row.drilldown())
        });
    let unseen = "The JVM records no OutOfMemoryError or StackOverflowError that it raises itself, \
        so look in the program's log. No other Error was common.";
    Ok(vec![found.ok_or_else(|| Error::NoEvidence(unseen.to_owned()))?])
}

fn exceptions(query: Query) -> RuleResult {
    let total =
        Evidence::of(query, &exceptions::EXCEPTION_COUNT)?.highest(key::count)?.integer(key::count);
    let rate = per_second(total, query);
    let Some(severity) = grade(rate, [1_000.0, 10_000.0]) else {
        let explanation = format!("The program creates {rate:.0} a second.");
        return found(None, "", explanation, Drilldown::to(&exceptions::EXCEPTION_COUNT));
    };
    let (sites, coverage) =
        (Evidence::of(query, &exceptions::EXCEPTION_BY_SITE)?, Coverage::of(query)?);
    // Every error is recorded, while the others may be a sample, or missing.
    let is_error = |row: &EvidenceRow| coverage.errors.contains(row.cell(key::class));
    let error = most(sites.rows().filter(is_error), key::count);
    let other = most(sites.rows().filter(|row| !is_error(row)), key::count);
    let part = other.map_or(1.0, |it| share(it.integer(key::count), coverage.recorded));
    let rival = part * coverage.created as f64;
    let commonest = error.filter(|it| it.integer(key::count) as f64 > rival).or(other);
    let which = match commonest {
        Some(it) => format!("The commonest is {}{}.", it.text(key::class), it.in_site()),
        None => format!(
            "Which is commonest is not known, as {JAVA_EXCEPTION_THROW} has no details of them."
        ),
    };
    let explanation =
        format!("The JVM counted {}, or {} a second. {which}", count(total), count(rate as i64));
    let drilldown =
        commonest.map_or(Drilldown::to(&exceptions::EXCEPTION_COUNT), |row| row.drilldown());
    found(Some(severity), "Exceptions are created at a high rate", explanation, drilldown)
}
