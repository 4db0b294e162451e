//! Rules about whether the JVM gets the processors that it wants.

use super::Needs::Present;
use super::{Found, Needs, Rule, found, grade, info_if};
use crate::Result;
use crate::analysis::overview::Lead;
use crate::analysis::overview::load::Load;
use crate::analysis::overview::proof::{Proof, too_few_readings};
use crate::query::Query;
use crate::query::units::{count, percent};

const LOAD: &[Needs] = &[Present(&["jdk.CPULoad"]), Present(&["jdk.CPUInformation"])];

pub const RULES: &[Rule] = &[
    Rule {
        name: "cpu-throttling",
        title: "Container CPU throttling",
        needs: &[Present(&["jdk.ContainerCPUThrottling"])],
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

fn throttling(query: Query) -> Found {
    let proof = Proof::of(query, "container-cpu-throttling")?;
    let row = proof.highest("periods")?;
    let evidence = format!(
        "It used up its quota in {} of {} periods, and was stopped for {}.",
        percent(row.number("share")),
        count(row.integer("periods")),
        row.time("throttled_ns")
    );
    found(
        grade(row.number("share"), [0.05, 0.2]),
        "The container is throttled",
        evidence,
        row.lead(),
    )
}

fn saturated(query: Query) -> Found {
    let (load, title) = (load(query)?, "The JVM uses all its processors");
    found(info_if(load.is_saturated()), title, load.sentence(), Lead::to("cpu-load"))
}

fn competition(query: Query) -> Found {
    let Load { jvm, machine, .. } = load(query)?;
    let evidence = format!(
        "The machine's load was {}, and the JVM's only {}.",
        percent(machine),
        percent(jvm)
    );
    let severity = info_if(machine >= 0.75 && machine - jvm >= 0.25);
    found(severity, "Other processes compete for the processors", evidence, Lead::to("cpu-load"))
}
