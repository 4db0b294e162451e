//! Sampled, timed and traced methods, and the ways from one to its next recording and its source.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use debrief::Task;
use debrief::analysis::cpu::{source_files, timing};
use debrief::jvm::advice::Jdk;
use debrief::model::event;
use debrief::store::Method;
use itertools::Itertools;
use serde_json::Value;

use crate::builder::{Chunk, Folder, USUAL};
use crate::model::{CHUNKS, Frame, TIMING};
use crate::support::{
    Run, assert_has, column, debrief, everything, folder_from_environment, notes, row, rows, sheet,
    sums, testdata, view,
};

const QUOTE: &str = "Shop$Pricing.quote";

#[test]
fn timing_has_the_planted_calls() {
    for name in ["method-timing", "hot-methods"] {
        let timed = view(&format!("{name} shop-timing.jfr"));
        for (method, calls) in [
            (QUOTE, 20_000),
            ("Shop$Pricing.validateCoupon", 2_000_000),
            ("Shop$Ledger.post", 19_600),
            ("Shop.deadlock", 0),
        ] {
            let found = row(&timed, "method", method);
            assert_eq!(found["invocations"], calls, "{name}: {method}");
            assert_eq!(found["avg_ns"].is_null(), calls == 0, "{name}: {method}");
        }
    }
}

#[test]
fn a_range_has_the_difference_of_two_readings() {
    let readings = TIMING.of_type(event::METHOD_TIMING);
    let readings =
        readings.filter(|it| it.record.get("method").get("name").as_text() == Some("quote"));
    let readings = readings.sorted_by_key(|event| event.start).collect_vec();
    let mut pairs = readings.iter().tuple_windows();
    let (first, next) = pairs.find(|(first, _)| first.integer("invocations") > 0).unwrap();
    let times = |row: &Value| ["min_ns", "avg_ns", "max_ns"].map(|key| row[key].as_i64());
    let cut = first.start + 1;

    let before = view(&format!("method-timing shop-timing.jfr --to {cut}ns"));
    let wanted = ["minimum", "average", "maximum"].map(|field| Some(first.integer(field)));
    assert_eq!(times(row(&before, "method", QUOTE)), wanted);

    let after =
        view(&format!("method-timing shop-timing.jfr --from {cut}ns --to {}ns", next.start + 1));
    let quote = row(&after, "method", QUOTE);
    assert_eq!(quote["invocations"], next.integer("invocations") - first.integer("invocations"));
    assert_eq!(times(quote).map(|time| time.is_some()), [false, true, false]);
    assert_has(&notes(&after), "cannot be had without the earlier calls");

    let between = view(&format!("method-timing shop-timing.jfr --from {cut}ns --to {}ns", cut + 9));
    assert_has(&notes(&between), "not read often enough");
}

#[test]
fn traced_calls_have_percentiles_and_callers() {
    let calls =
        TIMING.of_type(event::METHOD_TRACE).map(|event| event.duration).sorted().collect_vec();
    let traced = view("method-calls shop-timing.jfr");
    let recount = row(&traced, "method", "Shop$Inventory.recount");
    assert_eq!(
        ["count", "total_ns", "p50_ns", "max_ns"].map(|key| &recount[key]),
        [50, calls.iter().sum(), calls[24], calls[49]]
    );
    let slowest = view("slowest-calls shop-timing.jfr");
    assert_eq!(rows(&slowest)[0]["duration_ns"], calls[49]);
    let by_caller = column(&slowest, "caller", "duration_ns");
    assert_eq!(by_caller, sums([("Shop$Inventory.reserve", calls.iter().sum())]));
}

#[test]
fn every_grain_counts_recursion_once() {
    fn outer(name: &str) -> &str {
        name.rsplit_once('.').map_or("", |parts| parts.0)
    }
    type Name = fn(&Frame) -> String;
    let grains: [(&str, Name); _] = [
        ("method", |frame| frame.name.clone()),
        ("line", |frame| format!("{}:{}", frame.name, frame.line.max(0))),
        ("class", |frame| outer(&frame.name).to_owned()),
        ("package", |frame| outer(outer(&frame.name)).to_owned()),
    ];
    for (granularity, name) in grains {
        let stacks = CHUNKS.of_type("jdk.ExecutionSample").map(|event| {
            event.frames().iter().filter(|frame| !frame.is_hidden).map(name).collect_vec()
        });
        let stacks = stacks.collect_vec();
        let hot = view(&format!("hot-methods shop-chunks.jfr --by {granularity}"));
        let found = |figure: &str| {
            let key = |row: &Value| match granularity {
                "line" => {
                    format!(
                        "{}:{}",
                        row["method"].as_str().unwrap(),
                        row["line"].as_i64().unwrap_or(0)
                    )
                }
                _ => row[granularity].as_str().unwrap().to_owned(),
            };
            sums(rows(&hot).iter().map(|row| (key(row), row[figure].as_i64().unwrap())))
        };
        assert_eq!(
            found("self"),
            sums(stacks.iter().map(|it| (it.last().unwrap(), 1))),
            "{granularity}"
        );
        let mut totals = sums(stacks.iter().flat_map(|it| it.iter().unique()).map(|it| (it, 1)));
        let mut found = found("total");
        if granularity == "method" {
            // Overloads have a row each, and the model does not tell them apart.
            totals.retain(|name, _| name.starts_with("Shop"));
            found.retain(|name, _| name.starts_with("Shop"));
        }
        assert_eq!(found, totals, "{granularity}");
    }
}

#[test]
fn the_call_tree_has_every_path() {
    let (tree, mut path) = (view("call-tree shop-chunks.jfr"), Vec::new());
    let paths = rows(&tree).iter().map(|row| {
        path.truncate(row["depth"].as_u64().unwrap() as usize);
        path.push(row["method"].as_str().unwrap());
        (path.join(";"), row)
    });
    let samples = CHUNKS.of_type("jdk.ExecutionSample").map(|event| event.path()).collect_vec();
    let prefixes =
        samples.iter().flat_map(|path| (1..=path.len()).map(|end| path[..end].join(";")));
    let (totals, own) =
        (sums(prefixes.map(|it| (it, 1))), sums(samples.iter().map(|it| (it.join(";"), 1))));
    let paths = paths.collect_vec();
    let found =
        |key: &str| sums(paths.iter().map(|(path, row)| (path, row[key].as_i64().unwrap())));
    assert_eq!(found("total"), totals);
    assert_eq!(found("self"), own);
}

fn method(name: &str) -> Arc<Method> {
    // Stacks are read when a view first needs them.
    sheet(everything(&TIMING.recording), "hot-methods");
    let mut methods = TIMING.recording.symbols.methods();
    methods.find(|method| method.name.starts_with(name)).unwrap_or_else(|| panic!("{name}")).clone()
}

#[test]
fn a_plan_leaves_out_what_the_jvm_cannot_time() {
    let [quote, lambda] = [QUOTE, "Shop$$Lambda"].map(method);
    let plan =
        timing::plan(&Jdk::new(25), event::METHOD_TIMING, &[quote.clone(), lambda.clone(), quote]);
    assert_has(&plan.option.unwrap(), "jdk.MethodTiming#filter=Shop$Pricing::quote,");
    assert_has(&plan.warnings.join(" "), "generated at run time");
    assert_has(&plan.warnings.join(" "), "distorts");
    assert_eq!(
        timing::plan(&Jdk::new(25), event::METHOD_TRACE, &[lambda, method("Shop.lambda$")]).option,
        None
    );
}

#[test]
#[ignore = "needs JDK 25 in JAVA_HOME"]
fn the_jdk_records_the_calls_of_a_plan() {
    let bin = folder_from_environment("JAVA_HOME", "the home of JDK 25").join("bin");
    let folder = tempfile::tempdir().unwrap();
    let source = testdata("workloads/Shop.java");
    Command::new(bin.join("javac")).arg("-d").arg(folder.path()).arg(source).text();
    let methods = [QUOTE, "Shop$Ledger.post", "Shop.lambda$main$1"].map(method);
    for (event_type, name, key) in [
        (event::METHOD_TIMING, "method-timing", "invocations"),
        (event::METHOD_TRACE, "method-calls", "count"),
    ] {
        let option = timing::plan(&Jdk::new(25), event_type, &methods).option.unwrap();
        let script = format!("\"$0\" {option} -cp . Shop 100");
        Command::new("sh").args(["-c", &script]).arg(bin.join("java")).current_dir(&folder).text();
        let line = format!("view {name} --format json");
        let calls =
            column(&debrief(&line).arg(folder.path().join("next.jfr")).json(), "method", key);
        let mut wanted = sums([(QUOTE, 100), ("Shop$Ledger.post", 98)]);
        // The plan must not promise a method that then goes unmeasured.
        wanted.extend(option.contains("lambda").then(|| ("Shop.lambda$main$1".to_owned(), 8)));
        assert_eq!(calls, wanted, "{option}");
    }
}

#[test]
fn a_source_file_is_found_by_its_outer_class_and_its_package() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        ["a/Shop.java", "a/regex/Pattern.java", "b/java/util/regex/Pattern.java", ".git/Shop.java"];
    for file in files.map(|file| folder.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    let find =
        |name| source_files::find(&method(name), &[folder.path().to_owned()], &Task::default());
    assert_eq!(find(QUOTE).unwrap(), folder.path().join(files[0]));
    assert_eq!(find("java.util.regex.Pattern$").unwrap(), folder.path().join(files[2]));
    assert_has(&find("java.lang.Thread.run").unwrap_err().to_string(), "java.lang.Thread");
}

#[test]
fn a_files_name_stays_one_word_of_the_editors_command() {
    let file = Path::new("/my code/$(x) {line};/Shop.java");
    let command = source_files::editor_command("'my editor' --goto {file}:{line}", file, 67);
    assert_eq!(command.unwrap(), ["my editor", "--goto", "/my code/$(x) {line};/Shop.java:67"]);
    for template in ["", "{file}", "editor", "editor '{file}"] {
        assert!(source_files::editor_command(template, file, 1).is_err(), "{template}");
    }
}

#[test]
fn a_deep_recursion_is_unfolded_only_as_far_as_it_is_printed() {
    const DEPTH: usize = 2000;
    let mut chunk = Chunk::new(&[("jdk.ExecutionSample", USUAL)]);
    let thread = chunk.thread("main");
    for leaf in ["Tree.left", "Tree.left", "Tree.right"] {
        let stack = chunk.stack(&("Tree.walk;".repeat(DEPTH) + leaf));
        chunk.event("jdk.ExecutionSample", &[0, thread, stack], &[]);
    }
    let folder = Folder::new();
    let path = folder.write("deep.jfr", chunk.finish());
    let tree = |options: &str| {
        let mut command = debrief("view call-tree --format json");
        command.arg(&path).args(options.split_whitespace()).json()
    };
    for baseline in [String::new(), format!("--baseline {}", path.display())] {
        let whole = tree(&baseline);
        let leaves = rows(&whole)[DEPTH..].iter().map(|row| (&row["total"], &row["depth"]));
        assert_eq!(
            leaves.map(|(total, depth)| (total.as_u64(), depth.as_u64())).collect_vec(),
            [2, 1].map(|total| (Some(total), Some(DEPTH as u64)))
        );
        let first = tree(&format!("{baseline} --limit 3"));
        assert_eq!(rows(&first), &rows(&whole)[..3]);
        assert_has(&notes(&first), "The first 3 rows of the tree");
    }
}
