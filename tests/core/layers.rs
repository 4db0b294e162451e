//! The layers of `src` use each other as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use regex::regex;

use crate::support::files_under;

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
