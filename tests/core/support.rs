//! Finds the test data, and runs the program and the library on it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use assert_cmd::prelude::*;
use debrief::analysis::flame::{Graph, Label, Shape};
use debrief::analysis::table::TableOptions;
use debrief::model::Source;
use debrief::query::{Cell, Query, Selection};
use debrief::store::{Access, Recording};
use debrief::{Task, catalog};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// Weights by name.
pub type Sums = BTreeMap<String, i64>;

/// Leaves out the names that come to nothing.
pub fn sums<K: ToString>(items: impl IntoIterator<Item = (K, i64)>) -> Sums {
    let mut sums = Sums::new();
    for (key, weight) in items.into_iter().filter(|&(_, weight)| weight != 0) {
        *sums.entry(key.to_string()).or_default() += weight;
    }
    sums
}

pub fn testdata(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(name)
}

pub fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(testdata(name)).unwrap()
}

pub fn folder_from_environment(variable: &str, what: &str) -> PathBuf {
    let folder = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_dir());
    folder.unwrap_or_else(|| panic!("set {variable} to {what}"))
}

/// Those with expected figures beside them.
fn recordings_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let recording = |path: PathBuf| Some(path.to_str()?.strip_suffix(".expected.json")?.into());
    let mut paths: Vec<PathBuf> = paths.filter_map(recording).collect();
    assert!(!paths.is_empty(), "{} has no recording", folder.display());
    paths.sort();
    paths
}

pub fn ours() -> Vec<PathBuf> {
    recordings_in(&testdata(""))
}

pub fn profiled() -> Vec<PathBuf> {
    recordings_in(&testdata("async-profiler"))
}

pub fn corpus() -> Vec<PathBuf> {
    recordings_in(&folder_from_environment("DEBRIEF_CORPUS", "a folder of recordings"))
}

/// What the JDK's reader finds in a recording.
pub fn expected_of(path: &Path) -> Value {
    let json = std::fs::read(format!("{}.expected.json", path.display())).unwrap();
    serde_json::from_slice(&json).unwrap()
}

pub fn open(path: impl AsRef<Path>) -> Recording {
    Recording::open(&[path], Access::Brief, &Task::default()).unwrap()
}

pub fn query<'a>(recording: &'a Recording, selection: &'a Selection) -> Query<'a> {
    static TASK: LazyLock<Task> = LazyLock::new(Task::default);
    Query::new(recording, selection, &TASK)
}

pub fn everything(recording: &Recording) -> Query<'_> {
    static EVERYTHING: LazyLock<Selection> = LazyLock::new(Selection::default);
    query(recording, &EVERYTHING)
}

/// Cells by the keys of their columns.
#[derive(Debug)]
pub struct Row(pub BTreeMap<String, Cell>);

impl Row {
    pub fn text(&self, key: &str) -> String {
        self.0[key].clone().into_text().unwrap_or_default().to_string()
    }

    pub fn integer(&self, key: &str) -> i64 {
        self.0[key].as_integer().unwrap()
    }
}

pub trait Rows {
    fn total(&self, key: &str) -> i64;
}

impl Rows for [Row] {
    fn total(&self, key: &str) -> i64 {
        self.iter().map(|row| row.integer(key)).sum()
    }
}

/// The rows of a view, through the library.
pub fn sheet(query: Query, name: &str) -> Vec<Row> {
    let sheet = catalog::find(name).unwrap().sheet(query, &TableOptions::default()).unwrap();
    let keys = || sheet.columns.iter().map(|column| column.key.to_string());
    sheet.rows.iter().map(|row| Row(keys().zip(row.iter().cloned()).collect())).collect()
}

/// The weight of each path of a flame graph, as `root;caller;leaf`.
pub fn stacks(query: Query, source: &Source, shape: &Shape) -> debrief::Result<Sums> {
    let (graph, mut stacks) = (Graph::of(query, source, shape)?, Vec::new());
    graph.try_for_each_stack(|labels, weight| {
        let names =
            labels.iter().map(|&label| &graph.labels()[label as usize]).map(|label| match label {
                Label::Method { method, line: Some(line) } => {
                    format!("{}:{line}", method.name)
                }
                label => label.name().to_owned(),
            });
        stacks.push((names.collect::<Vec<_>>().join(";"), weight));
        Ok(())
    })?;
    Ok(sums(stacks))
}

/// The same cases on every run, unless `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let asked = std::env::var("PROPTEST_CASES").ok().and_then(|text| text.parse().ok());
    Config {
        cases: asked.unwrap_or(cases),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    }
}

/// The program, in the folder of test data and with no display. `line` is split at spaces.
pub fn debrief(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_debrief"));
    command.current_dir(testdata("")).env("TZ", "UTC").args(line.split_whitespace());
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

pub trait Run {
    /// Standard output and standard error of a run that succeeds.
    fn both(&mut self) -> (String, String);
    /// The message of a run that fails with status 2 and prints nothing else.
    fn failure(&mut self) -> String;

    fn text(&mut self) -> String {
        self.both().0
    }

    fn json(&mut self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// The `values` of each event that `print --format json` writes.
    fn events(&mut self) -> Vec<Value> {
        let values = |line| serde_json::from_str::<Value>(line).unwrap()["values"].take();
        self.text().lines().map(values).collect()
    }

    fn collapsed(&mut self) -> Sums {
        let text = self.text();
        let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
        let stacks = sums(lines.map(|(stack, weight)| (stack, weight.parse().unwrap())));
        assert_eq!(stacks.len(), text.lines().count(), "a stack is repeated or weighs nothing");
        stacks
    }
}

impl Run for Command {
    fn both(&mut self) -> (String, String) {
        let output = self.assert().success().get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn failure(&mut self) -> String {
        String::from_utf8(self.assert().code(2).stdout("").get_output().stderr.clone()).unwrap()
    }
}

/// The JSON of `debrief view`.
pub fn view(line: &str) -> Value {
    debrief(&format!("view {line} --format json")).json()
}

pub fn rows(view: &Value) -> &[Value] {
    view["rows"].as_array().unwrap()
}

/// The only row with this text in a column.
#[track_caller]
pub fn row<'a>(view: &'a Value, key: &str, text: &str) -> &'a Value {
    let found: Vec<_> = rows(view).iter().filter(|row| row[key] == text).collect();
    assert_eq!(found.len(), 1, "rows with {text} in {view}");
    found[0]
}

pub fn total(view: &Value, figure: &str) -> i64 {
    rows(view).iter().map(|row| row[figure].as_i64().unwrap()).sum()
}

/// One column of a view's JSON, added up by another.
pub fn column(view: &Value, key: &str, figure: &str) -> Sums {
    let rows = view["rows"].as_array().unwrap().iter();
    sums(rows.map(|row| (row[key].as_str().unwrap(), row[figure].as_i64().unwrap())))
}

pub fn notes(view: &Value) -> String {
    let notes = view["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    notes.collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
