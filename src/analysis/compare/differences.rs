//! What differs between the sides besides the code: JVM, flags, machine and settings.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::comparison::Comparison;
use crate::Result;
use crate::input::FieldKind;
use crate::jvm::Settings;
use crate::jvm::secrets::withheld_options;
use crate::jvm::settings::{spelled, text, texts};
use crate::model::{event, field, units};
use crate::query::{Cell, Input, Query};

const JVM: &str = "JVM";
const FLAGS: &str = "Flags";
const MACHINE: &str = "Machine";
const SETTINGS: &str = "Recording settings";
const GROUPS: [&str; 4] = [JVM, FLAGS, MACHINE, SETTINGS];

/// A group, a name, an event type and its field.
const FIELDS: [(&str, &str, &str, &str); 8] = [
    (JVM, "Name", event::JVM_INFORMATION, field::jvmName),
    (JVM, "Program and arguments", event::JVM_INFORMATION, field::javaArguments),
    (MACHINE, "Processor", event::CPU_INFORMATION, field::description),
    (MACHINE, "Hardware threads", event::CPU_INFORMATION, field::hwThreads),
    (MACHINE, "Memory", event::PHYSICAL_MEMORY, field::totalSize),
    (MACHINE, "Container's cores", event::CONTAINER_CONFIGURATION, field::effectiveCpuCount),
    (MACHINE, "Container's memory", event::CONTAINER_CONFIGURATION, field::memoryLimit),
    (MACHINE, "System", event::OS_INFORMATION, field::osVersion),
];
const FLAG_KINDS: [&str; 7] =
    ["Boolean", "Int", "UnsignedInt", "Long", "UnsignedLong", "Double", "String"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub group: &'static str,
    pub name: String,
    /// The baseline's value and the current one.
    pub values: [String; 2],
    /// The values for a report, without what is not known to be harmless.
    pub for_others: [String; 2],
}

/// By group and name, a value and whether it is worth comparing.
type Facts = BTreeMap<(&'static str, String), (String, bool)>;

/// Finds the differences among the facts that both sides recorded.
pub fn differences(comparison: &Comparison) -> Result<Vec<Difference>> {
    // A value that is withheld can still be said to differ.
    let [facts, shown] = [false, true].map(|is_for_others| {
        comparison.each(|it| facts(Query { is_for_others, ..it }.with(&it.selection.jvms_only())))
    });
    let (facts, shown) = (facts?, shown?);
    let notable = facts.iter().flatten().filter(|(_, value)| value.1).map(|(key, _)| key);
    let mut found = Vec::from_iter(options(comparison)?);
    for key in notable.collect::<BTreeSet<_>>() {
        let [values, for_others] = [&facts, &shown].map(|facts| {
            comparison.sides(facts).map(|runs| {
                runs.iter().filter_map(|it| Some(&it.get(key)?.0)).sorted().dedup().join(" or ")
            })
        });
        if values[0] != values[1] && !values.contains(&String::new()) {
            found.push(Difference { group: key.0, name: key.1.clone(), values, for_others });
        }
    }
    found.sort_by_key(|it| GROUPS.iter().position(|&group| group == it.group));
    Ok(found)
}

/// The options that only one side was started with.
fn options(comparison: &Comparison) -> Result<Option<Difference>> {
    let lines = comparison.each(|query| {
        let query = Query { is_for_others: false, ..query.unfiltered() };
        texts(query, event::JVM_INFORMATION, field::jvmArguments)
    })?;
    let sides = comparison.sides(&lines).map(|runs| {
        let options = runs.iter().flatten().flat_map(|line| withheld_options(line));
        // This option names the file, so it always differs. What it sets is among the settings.
        let options = options.filter(|it| !it.0.starts_with("-XX:StartFlightRecording"));
        options.map(|(option, shown)| (option.to_owned(), shown)).unique().collect_vec()
    });
    let only = [0, 1]
        .map(|side| sides[side].iter().filter(|it| !sides[1 - side].contains(it)).collect_vec());
    let spelled = |pick: fn(&(String, String)) -> &String| {
        only.each_ref().map(|options| match options.is_empty() {
            true => "–".to_owned(),
            false => options.iter().map(|option| pick(option)).join(" "),
        })
    };
    let differ = only.iter().any(|options| !options.is_empty());
    let is_known =
        comparison.queries().all(|query| query.recording.count(event::JVM_INFORMATION) > 0);
    Ok((is_known && differ).then(|| Difference {
        group: FLAGS,
        name: "Options".to_owned(),
        values: spelled(|option| &option.0),
        for_others: spelled(|option| &option.1),
    }))
}

fn facts(query: Query) -> Result<Facts> {
    let (mut facts, recording) = (Facts::new(), query.recording);
    let versions = recording.jvms.iter().filter_map(|jvm| jvm.version.as_ref()).unique().join(", ");
    facts.insert((JVM, "Version".to_owned()), (versions, true));
    let value = |rows: &crate::query::Rows, field: &str, row: usize| {
        let info = rows.event_type().field(field)?;
        let kind = info.kind;
        match (Cell::from_column(rows.column(field).get(row), kind, &recording.symbols), kind) {
            (Cell::Integer(value @ ..0), _) if info.may_exceed_i64() => {
                Some(value.cast_unsigned().to_string())
            }
            (Cell::Integer(value), FieldKind::Integer(unit)) => Some(units::integer(value, unit)),
            (cell, _) => Some(cell.into_text()?.lines().next()?.trim().to_owned()),
        }
    };
    for (group, name, event_type, field) in FIELDS {
        let values = query
            .scan(&Input::new(event_type), &[field])?
            .collect(|rows, row| value(rows, field, row));
        facts.insert((group, name.to_owned()), (values.iter().flatten().unique().join(", "), true));
    }
    for kind in FLAG_KINDS {
        let scan = query.scan(
            &Input::new(&format!("jdk.{kind}Flag")),
            &[field::name, field::value, field::origin],
        )?;
        let flags = scan.collect(|rows, row| {
            let (name, origin) =
                (text(query, rows, field::name, row)?, text(query, rows, field::origin, row)?);
            let is_notable = &*origin != "Default"
                && !["Address", "CodeHeapSize"].iter().any(|it| name.ends_with(it))
                && !name.contains("FlightRecord");
            Some(((FLAGS, name.to_string()), (value(rows, field::value, row)?, is_notable)))
        });
        facts.extend(flags.into_iter().flatten());
    }
    for ((event_type, name), values) in Settings::of(query)?.iter() {
        let values = values.iter().map(|value| spelled(value)).join(", then ");
        facts.insert(
            (SETTINGS, format!("{event_type}#{name}")),
            (values, recording.count(event_type) > 0),
        );
    }
    Ok(facts)
}
