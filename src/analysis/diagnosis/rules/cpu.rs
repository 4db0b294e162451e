//! Rules about whether the JVM gets the processors that it wants.

use super::rule::Needs::Present;
use super::rule::{Needs, Rule, RuleResult, found, grade, info_if};
use crate::Result;
use crate::analysis::cpu::Load;
use crate::analysis::diagnosis::Drilldown;
use crate::analysis::diagnosis::evidence::{Evidence, too_few_readings};
use crate::analysis::runtime;
use crate::analysis::table::key;
use crate::model::event;
use crate::model::units::{count, percent};
use crate::query::Query;

const LOAD: &[Needs] = &[Present(&[event::CPU_LOAD]), Present(&[event::CPU_INFORMATION])];

pub const RULES: &[Rule] = &[
    Rule {
        name: "cpu-throttling",
        title: "Container CPU throttling",
        needs: &[Present(&[event::CONTAINER_CPU_THROTTLING])],
        advice: "Raise or remove the CPU limit, or run fewer threads at once.",
        check: throttling,
    },
    Rule {
        name: "cpu-saturated",
        title: "Saturated processors",
        needs: LOAD,
        advice: "Make the hot methods cheaper, or add cores. More threads will not help.",
        check: saturated,
    },
    Rule {
        name: "other-processes",
        title: "Competing processes",
        needs: LOAD,
        advice: "Waits and pauses here may be longer for it. Measure on a quieter machine.",
        check: competition,
    },
];

fn load(query: Query) -> Result<Load> {
    Load::of(query)?.ok_or_else(too_few_readings)
}

fn throttling(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::CONTAINER_CPU_THROTTLING)?;
    let row = evidence.highest(key::periods)?;
    let explanation = format!(
        "It used up its quota in {} of {} periods, and was stopped for {}.",
        percent(row.number(key::share)),
        count(row.integer(key::periods)),
        row.time(key::throttled_ns)
    );
    found(
        grade(row.number(key::share), [0.05, 0.2]),
        "The container is throttled",
        explanation,
        row.drilldown(),
    )
}

fn saturated(query: Query) -> RuleResult {
    let (load, title) = (load(query)?, "The JVM uses all its processors");
    found(info_if(load.is_saturated()), title, load.sentence(), Drilldown::to(&runtime::CPU_LOAD))
}

fn competition(query: Query) -> RuleResult {
    let Load { jvm, machine, cores_used, .. } = load(query)?;
    let explanation = format!(
        "The machine's load was {}, and the JVM's only {}.",
        percent(machine),
        percent(jvm)
    );
    let severity = info_if(machine >= 0.75 && machine - jvm >= 0.25 && cores_used >= 0.1);
    found(
        severity,
        "Other processes compete for the processors",
        explanation,
        Drilldown::to(&runtime::CPU_LOAD),
    )
}
