//! The JSON of speedscope, with a sampled profile for each side.

use std::cell::RefCell;
use std::io;
use std::io::{BufWriter, Write};

use itertools::Itertools;
use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::caption::Caption;
use super::sides::{Numbering, SideStacks, frame_name};
use crate::model::Unit;

pub fn write(out: &mut dyn Write, sides: &SideStacks, caption: &Caption) -> io::Result<()> {
    let frames = RefCell::new(Numbering::new(sides.graph()));
    let profile = |side| SpeedscopeProfile {
        r#type: "sampled",
        name: match (sides.count(), side) {
            (1, _) => caption.scope.clone(),
            (_, 0) => format!("Baseline: {}", caption.scope),
            _ => format!("Now: {}", caption.scope),
        },
        unit: match sides.graph().source.unit() {
            Unit::Nanoseconds => "nanoseconds",
            Unit::Bytes => "bytes",
            _ => "none",
        },
        samples: Samples { sides, side, frames: &frames },
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut serializer = serde_json::Serializer::new(&mut out);
    let mut file = serializer.serialize_map(None)?;
    file.serialize_entry("$schema", "https://www.speedscope.app/file-format-schema.json")?;
    file.serialize_entry("exporter", concat!("debrief@", env!("CARGO_PKG_VERSION")))?;
    file.serialize_entry("name", &caption.title)?;
    file.serialize_entry("activeProfileIndex", &(sides.count() - 1))?;
    file.serialize_entry("profiles", &(0..sides.count()).map(profile).collect_vec())?;
    let names =
        frames.borrow().met.iter().map(|it| json!({ "name": frame_name(it, "") })).collect_vec();
    file.serialize_entry("shared", &json!({ "frames": names }))?;
    SerializeMap::end(file)?;
    writeln!(out)?;
    out.flush()
}

#[derive(Serialize)]
struct SpeedscopeProfile<'a, 'graph> {
    r#type: &'static str,
    name: String,
    unit: &'static str,
    #[serde(flatten)]
    samples: Samples<'a, 'graph>,
}

/// Samples can take hundreds of megabytes, so they are written as they are visited.
struct Samples<'a, 'graph> {
    sides: &'a SideStacks,
    side: usize,
    frames: &'a RefCell<Numbering<'graph>>,
}

/// Notes the weight of each stack that it writes.
struct SpeedscopeStacks<'a, 'graph>(&'a Samples<'a, 'graph>, RefCell<Vec<i64>>);

impl Serialize for Samples<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut fields, stacks) =
            (serializer.serialize_map(None)?, SpeedscopeStacks(self, RefCell::default()));
        fields.serialize_entry("samples", &stacks)?;
        let weights = stacks.1.into_inner();
        fields.serialize_entry("weights", &weights)?;
        fields.serialize_entry("startValue", &0)?;
        fields.serialize_entry("endValue", &weights.into_iter().fold(0, i64::saturating_add))?;
        fields.end()
    }
}

impl Serialize for SpeedscopeStacks<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(Samples { sides, side, frames }, weights) = self;
        let mut stacks = serializer.serialize_seq(None)?;
        sides.try_for_each_stack(*side, &mut frames.borrow_mut(), |stack, weight| {
            weights.borrow_mut().push(weight);
            stacks.serialize_element(stack)
        })?;
        stacks.end()
    }
}
