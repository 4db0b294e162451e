//! Rules about the code that runs most, and how the JIT treats it.

use super::rule::Needs::{Enabled, Present};
use super::rule::{FINE, Rule, RuleResult, SECOND, finding, found, grade, info_if};
use crate::analysis::diagnosis::evidence::{
    Evidence, EvidenceRow, event_count, most, per_second, too_few_readings,
};
use crate::analysis::diagnosis::{Drilldown, Finding, warm_up};
use crate::analysis::runtime;
use crate::analysis::table::{ColumnKey, key};
use crate::analysis::threads::workload::Workload;
use crate::model::units::{count, counted, duration, percent, share};
use crate::model::{Source, event};
use crate::query::{Cell, Query};
use crate::{Error, Result};

pub(crate) const SAMPLES: &[&str] =
    &[event::EXECUTION_SAMPLE, event::CPU_TIME_SAMPLE, event::DATADOG_EXECUTION_SAMPLE];
pub(super) const LEAST_SAMPLES: i64 = 100;
/// With less than this part of one thread running, no method's cost matters.
const LEAST_RUNNING: f64 = 0.05;

struct Idiom {
    title: &'static str,
    /// How the names of its methods start.
    methods: &'static [&'static str],
    /// Methods that call back into the program count only their own time.
    share: ColumnKey,
    advice: &'static str,
}

const IDIOMS: &[Idiom] = &[
    Idiom {
        title: "Regular expressions are compiled again and again",
        methods: &["java.util.regex.Pattern.compile"],
        share: key::total_share,
        advice: "Keep the Pattern in a constant. String.matches and replaceAll compile each time.",
    },
    Idiom {
        title: "Building exceptions is costly",
        methods: &["java.lang.Throwable.<init>", "java.lang.Throwable.fillInStackTrace"],
        share: key::total_share,
        advice: "Return a value for expected outcomes, or leave out the stack trace.",
    },
    Idiom {
        title: "Reflective look-ups are costly",
        methods: &[
            "java.lang.Class.getMethod",
            "java.lang.Class.getDeclared",
            "java.lang.Class.getField",
        ],
        share: key::total_share,
        advice: "Look the member up once, and keep it.",
    },
    Idiom {
        title: "Logging is costly",
        methods: &[
            "java.util.logging.Logger.",
            "ch.qos.logback.classic.Logger.",
            "org.apache.logging.log4j.spi.AbstractLogger.",
            "org.apache.log4j.Category.",
            "org.jboss.logmanager.Logger.",
        ],
        share: key::total_share,
        advice: "Log less on this path, leave out caller locations, or log asynchronously.",
    },
    Idiom {
        title: "Formatting strings is costly",
        methods: &["java.util.Formatter.format"],
        share: key::total_share,
        advice: "String.format parses its pattern each time. Concatenate, or use a StringBuilder.",
    },
    Idiom {
        title: "Boxing is costly",
        methods: &[
            "java.lang.Integer.valueOf",
            "java.lang.Long.valueOf",
            "java.lang.Double.valueOf",
        ],
        share: key::self_share,
        advice: "Use primitive arrays, collections or streams.",
    },
    Idiom {
        title: "Growing collections is costly",
        methods: &[
            "java.util.HashMap.resize",
            "java.util.ArrayList.grow",
            "java.util.concurrent.ConcurrentHashMap.transfer",
        ],
        share: key::total_share,
        advice: "Create them with the capacity that they will need.",
    },
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "costly-idiom",
        title: "Costly idioms",
        needs: &[Present(SAMPLES)],
        advice: "",
        check: idioms,
    },
    Rule {
        name: "hot-method",
        title: "A dominant method",
        needs: &[Present(SAMPLES)],
        advice: "Look at its hottest lines, and at whether its callers could call it less.",
        check: hot_method,
    },
    Rule {
        name: "deoptimization",
        title: "Repeated deoptimisation",
        needs: &[Enabled(&[event::DEOPTIMIZATION])],
        advice: "The JIT's assumption keeps failing there. Look for types or branches that vary.",
        check: deoptimization,
    },
    Rule {
        name: "slow-class-loading",
        title: "Slow class loading",
        needs: &[Enabled(&[event::CLASS_LOAD])],
        advice: "Look at the loader, the length of the class path and the disk that it is on.",
        check: class_loading,
    },
    Rule {
        name: "warm-up",
        title: "Warm-up",
        needs: &[Present(&[event::COMPILER_STATISTICS])],
        advice: "Code is slower until it is compiled. To judge a steady state, leave this time out.",
        check: warming_up,
    },
];

pub(crate) fn sample_count(query: Query) -> Result<i64> {
    event_count(query, &Source::default_for(query)?)
}

/// The hot methods and the number of samples, unless the program hardly ran.
fn profile(query: Query) -> Result<Option<(Evidence, i64)>> {
    if Workload::of(query)?.running() < LEAST_RUNNING {
        return Ok(None);
    }
    match sample_count(query)? {
        ..LEAST_SAMPLES => {
            Err(Error::NoEvidence(format!("It takes {LEAST_SAMPLES} samples to tell.")))
        }
        samples => Ok(Some((Evidence::of_methods(query)?, samples))),
    }
}

fn in_samples(row: EvidenceRow, key: ColumnKey, samples: i64) -> String {
    let (method, share) = (row.text(key::method), percent(row.number(key)));
    let place = if key == key::self_share { "on top of" } else { "in" };
    format!("{method} is {place} {share} of {}.", counted(samples, "sample"))
}

fn idioms(query: Query) -> RuleResult {
    let Some((evidence, samples)) = profile(query)? else { return FINE };
    let warning = if Workload::of(query)?.running() >= 0.25 { 0.25 } else { f64::INFINITY };
    let findings = IDIOMS.iter().filter_map(|idiom| {
        let is_part = |row: &EvidenceRow| {
            matches!(row.cell(key::method), Cell::Method(method)
                if idiom.methods.iter().any(|start| method.name.starts_with(start)))
        };
        let row = most(evidence.rows().filter(is_part), idiom.share)?;
        let severity = grade(row.number(idiom.share), [0.05, warning]);
        let found =
            finding(severity, idiom.title, in_samples(row, idiom.share, samples), row.drilldown())?;
        Some(Finding { advice: idiom.advice.to_owned(), ..found })
    });
    Ok(findings.collect())
}

fn hot_method(query: Query) -> RuleResult {
    let Some((evidence, samples)) = profile(query)? else { return FINE };
    let Some(row) = most(evidence.rows().filter(|it| !it.is_in_recorder()), key::self_share) else {
        return FINE;
    };
    let title = format!("{} takes much of the CPU time", row.text(key::method));
    let severity = info_if(row.number(key::self_share) >= 0.25);
    found(severity, title, in_samples(row, key::self_share, samples), row.drilldown())
}

fn deoptimization(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::DEOPTIMIZATIONS_BY_SITE)?;
    let Some(row) = most(evidence.rows().filter(|it| !it.is_in_recorder()), key::count) else {
        return FINE;
    };
    let times = row.integer(key::count);
    let explanation = format!(
        "Compiled code was left {} at line {}, for the reason '{}'.",
        counted(times, "time"),
        row.text(key::line),
        row.text(key::reason)
    );
    let severity = grade(per_second(times, query), [1.0, 100.0]).filter(|_| times >= 100);
    found(
        severity,
        format!("{} is deoptimised again and again", row.text(key::method)),
        explanation,
        row.drilldown(),
    )
}

fn class_loading(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::LONGEST_CLASS_LOADING)?;
    let Some(row) = evidence.most(key::duration_ns) else { return FINE };
    let explanation = format!("{} took {}.", row.text(key::class), row.time(key::duration_ns));
    let severity = info_if(row.integer(key::duration_ns) >= SECOND);
    found(severity, "A class is slow to load", explanation, row.drilldown())
}

fn warming_up(query: Query) -> RuleResult {
    if query.recording.count(event::COMPILER_STATISTICS) < 2 {
        return Err(too_few_readings());
    }
    let Some(warm_up) = warm_up::find(query)? else { return FINE };
    let selected = query.span();
    let overlap = warm_up.span.intersection(selected);
    let part = share(overlap.length(), selected.length());
    let explanation = format!(
        "The JIT compiled {} methods in the first {}, which is {} of the selected time.",
        count(warm_up.compilations),
        duration(warm_up.span.length()),
        percent(part)
    );
    let title =
        if warm_up.ends { "Much of the time is warm-up" } else { "The JVM is still warming up" };
    let drilldown =
        Drilldown { range: Some(overlap), ..Drilldown::to(&runtime::COMPILER_STATISTICS) };
    found(info_if(part >= 0.25), title, explanation, drilldown)
}
