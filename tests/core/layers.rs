//! The layers of `src` use each other as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

use debrief::model::field;
use itertools::Itertools;
use regex::regex;

use crate::support::{files_under, open, ours};

#[test]
fn a_layer_uses_only_those_listed_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let doc = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let names = regex!(r"(?m)^\| (`.*?) \|").captures_iter(&doc).map(|row| row.extract::<1>().1[0]);
    let layers = names.flat_map(|it| it.split(", ")).map(|it| it.trim_matches('`')).collect_vec();
    assert_eq!(layers.len(), 13, "{layers:?}");
    for (index, layer) in layers.iter().enumerate() {
        for file in files_under(&root.join("src").join(layer)) {
            let source = fs::read_to_string(&file).unwrap();
            let code = source.lines().take_while(|line| *line != "mod tests {");
            let code = code.filter(|line| !line.trim_start().starts_with("//")).join("\n");
            for later in &layers[index + 1..] {
                assert!(!code.contains(&format!("crate::{later}")), "{file:?} uses {later}");
            }
        }
    }
}

#[test]
fn every_declared_field_is_one_that_a_jvm_records() {
    // Those of nested constants are no columns, and the others are from JDK 11 and async-profiler.
    let others = [
        field::referrer,
        field::skip,
        field::field,
        field::anonymousChunkSize,
        field::anonymousClassCount,
        field::timeSpan,
    ];
    let recordings = ours().into_iter().map(open).collect_vec();
    let types = recordings.iter().flat_map(|it| it.event_types());
    let known =
        types.flat_map(|ty| &ty.recorded_fields).map(String::as_str).chain(others).collect_vec();
    assert_eq!(field::ALL.iter().filter(|name| !known.contains(name)).collect_vec(), [&""; 0]);
}
