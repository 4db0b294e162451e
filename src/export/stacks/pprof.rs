//! Writes pprof's gzipped protocol buffer, with only the parts of `profile.proto` that we fill.

use std::io;
use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::caption::Caption;
use super::sides::{Numbering, SideStacks, line_of};
use crate::export::text::printable;
use crate::model::Unit;

const MAPPING_ID: u64 = 1;

/// A baseline is written as `pprof -diff_base` saves one: negated, and labelled `pprof::base`.
pub fn write(out: &mut dyn Write, sides: &SideStacks, caption: &Caption) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, GzEncoder::new(out, Compression::new(2)));
    let (mut profile, mut frames) = (describe(sides, caption), Numbering::new(sides.graph()));
    for side in 0..sides.count() {
        let is_base = side + 1 < sides.count();
        let label = is_base
            .then(|| SampleLabel { key: profile.text("pprof::base"), str: profile.text("true") });
        // Messages that follow one another are read as one, so the samples need not all be held.
        sides.try_for_each_stack(side, &mut frames, |stack, weight| {
            let sample = Sample {
                location_id: stack.iter().rev().map(|&frame| u64::from(frame) + 1).collect(),
                value: vec![if is_base { weight.saturating_neg() } else { weight }],
                label: Vec::from_iter(label.clone()),
            };
            out.write_all(&Profile { sample: vec![sample], ..Profile::default() }.encode_to_vec())
        })?;
    }
    for (label, id) in frames.met.into_iter().zip(1..) {
        // With no system name beside it, pprof does not take the name for C++ and shorten it.
        let name = profile.text(&printable(label.name()));
        profile.function.push(Function { id, name });
        let line = Line { function_id: id, line: line_of(label).unwrap_or(0).into() };
        profile.location.push(Location { id, mapping_id: MAPPING_ID, line: vec![line] });
    }
    out.write_all(&profile.encode_to_vec())?;
    out.into_inner()?.finish().map(drop)
}

fn describe(sides: &SideStacks, caption: &Caption) -> Profile {
    let source = &sides.graph().source;
    let unit = match source.unit() {
        Unit::Nanoseconds => "nanoseconds",
        Unit::Bytes => "bytes",
        _ => "count",
    };
    let mut profile = Profile {
        string_table: vec![String::new()],
        time_nanos: caption.start_ns,
        duration_nanos: caption.duration_ns,
        ..Profile::default()
    };
    let (r#type, unit) = (profile.text(&printable(source.name())), profile.text(unit));
    profile.sample_type.push(ValueType { r#type, unit });
    // Without a mapping that has its functions, pprof looks for a program to take them from.
    let filename = profile.text(&caption.title);
    profile.mapping.push(Mapping { id: MAPPING_ID, filename, has_functions: true });
    let comments = [&caption.scope].into_iter().chain(&caption.notes);
    profile.comment = comments.map(|comment| profile.text(comment)).collect();
    profile
}

/// Every text is a position in `string_table`.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(int64, repeated, tag = "13")]
    comment: Vec<i64>,
}

impl Profile {
    fn text(&mut self, text: &str) -> i64 {
        self.string_table.push(text.to_owned());
        self.string_table.len() as i64 - 1
    }
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    r#type: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// The locations run from the innermost frame outwards.
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    label: Vec<SampleLabel>,
}

#[derive(Clone, Message)]
struct SampleLabel {
    #[prost(int64, tag = "1")]
    key: i64,
    #[prost(int64, tag = "2")]
    str: i64,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "5")]
    filename: i64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping_id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
}
