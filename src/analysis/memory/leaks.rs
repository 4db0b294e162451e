//! Leak candidates: sampled objects that were still alive when the recording was written.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::{Itertools, izip};

use crate::Result;
use crate::analysis::events::listing;
use crate::analysis::table::explain::filter_for;
use crate::analysis::table::stacks::heaviest_first;
use crate::input::{Record, Value};
use crate::jvm::advice::Jdk;
use crate::model::{NULL, Source, Unit, event, field, units};
use crate::query::{
    Absence, Cell, Column, EventSet, Input, Link, Query, Selection, Table, nearest_rank,
};
use crate::store::{Footprint, STACK, START, StackId, site_of, stable_class_name};

const UNKNOWN_ROOT: &str = "Unknown root";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LeakKey {
    Site,
    Class,
}

struct Candidate {
    site: Cell,
    class: Cell,
    age: Option<i64>,
    bytes: Option<i64>,
    /// The path from the root to the object, which is empty if paths were not recorded.
    path: Vec<Cell>,
}

struct Candidates(Vec<Candidate>);

impl Footprint for Candidates {
    fn bytes(&self) -> usize {
        self.0.iter().map(|it| size_of::<Candidate>() + it.path.len() * 100).sum()
    }
}

/// Each dump repeats what is still alive, so only each JVM's last one in the range counts.
fn candidates(query: Query) -> Result<Arc<Candidates>> {
    let (recording, symbols) = (query.recording, &query.recording.symbols);
    let find = || {
        let dumps = Selection { range: query.selection.range, ..query.selection.jvms_only() };
        let times = query.with(&dumps).scan(&Input::new(event::OLD_OBJECT_SAMPLE), &[START])?;
        let times = times.collect(|rows, row| (rows.block.jvm, rows.column(START).get(row)));
        let last_dumps = times.into_iter().into_grouping_map().max();
        let mut candidates = Vec::new();
        for rows in query
            .scan(&Input::new(event::OLD_OBJECT_SAMPLE), &[START, STACK, field::allocationTime])?
            .blocks()
        {
            let (starts, dumped) = (rows.column(START), last_dumps.get(&rows.block.jvm));
            let kept = rows.counted().into_iter().positions(|is_counted| is_counted);
            let kept = kept.filter(|&row| Some(&starts.get(row)) == dumped).collect_vec();
            if kept.is_empty() {
                continue;
            }
            let places = kept
                .iter()
                .map(|row| (event::OLD_OBJECT_SAMPLE, rows.block.rows.start + row))
                .collect_vec();
            for (row, record) in izip!(kept, listing::records(query, rows.block.segment, &places)?)
            {
                let stack = StackId::from_cell(rows.column(STACK).get(row));
                let site = stack.and_then(|id| site_of(symbols.stack(id), symbols));
                let born =
                    Some(rows.column(field::allocationTime).get(row)).filter(|&it| it != NULL);
                let field = |name| record.as_ref().map_or(&Value::Null, |it| it.get(name));
                candidates.push(Candidate {
                    site: site.map(|method| Cell::Method(query.name_of(method))).into(),
                    class: class_of(field(field::object)).into(),
                    age: born.map(|born| starts.get(row).saturating_sub(born)),
                    bytes: field(field::objectSize).as_integer(),
                    path: record.as_ref().map(path_of).unwrap_or_default(),
                });
            }
        }
        Ok(Candidates(candidates))
    };
    recording.recent.get_or_compute((query.selection.clone(), query.is_matched), find)
}

fn class_of(object: &Value) -> Option<String> {
    object.get(field::TYPE).get(field::name).as_text().map(stable_class_name)
}

/// Indexes and the length of a chain of like links are left out, so that like paths are equal.
fn path_of(sample: &Record) -> Vec<Cell> {
    let (mut object, root) = (sample.get(field::object), sample.get(field::root));
    if *root == Value::Null && *object.get(field::referrer) == Value::Null {
        return Vec::new();
    }
    let mut holders = Vec::new();
    while let reference @ Value::Record(_) = object.get(field::referrer) {
        object = reference.get(field::object);
        // A static field's holder is a `java.lang.Class`, whose description says which.
        let description = object.get(field::description).as_text().unwrap_or_default();
        let class = description.strip_prefix("Class Name: ").map(stable_class_name);
        let class = class.or_else(|| class_of(object)).unwrap_or_default();
        let holder = match reference.get(field::field).get(field::name).as_text() {
            Some(field) => format!("{class}.{field}"),
            None => class,
        };
        if reference.get(field::skip).as_integer() > Some(0) && holders.last() != Some(&holder) {
            holders.push("…".to_owned());
        }
        holders.push(holder);
    }
    let parts =
        [field::system, field::TYPE, field::description].map(|field| root.get(field).as_text());
    let root = parts.into_iter().flatten().filter(|&part| part != "<unknown>").join(", ");
    let root = if root.is_empty() { UNKNOWN_ROOT.to_owned() } else { root };
    let steps = [root].into_iter().chain(holders.into_iter().rev().dedup());
    steps.chain(class_of(sample.get(field::object))).map(Cell::from).collect()
}

fn columns(keys: Vec<Column>) -> Vec<Column> {
    let figures = [
        Column::amount("count", "Objects", Unit::Plain).with_bar(),
        Column::amount("bytes", "Their size", Unit::Bytes),
        Column::figure("max_age_ns", "Oldest", Unit::Nanoseconds),
        Column::figure("p50_age_ns", "Median age", Unit::Nanoseconds),
        Column::figure("min_age_ns", "Youngest", Unit::Nanoseconds),
        Column::squares("count"),
    ];
    keys.into_iter().chain(figures).collect()
}

fn figures(group: &[&Candidate]) -> [Cell; 6] {
    let ages = group.iter().filter_map(|it| it.age).sorted().collect_vec();
    let age = |percent| ages.get(nearest_rank(ages.len(), percent)).copied().into();
    let bytes = group.iter().filter_map(|it| it.bytes).reduce(i64::saturating_add);
    let count = group.len();
    [(count as i64).into(), bytes.into(), age(100), age(50), age(0), (count as f64).into()]
}

/// No filter can pick a class or a path, so an event set goes by the site, if the objects share it.
fn event_set(query: Query, group: &[&Candidate]) -> EventSet {
    let site = group.iter().map(|it| &it.site).all_equal_value().ok();
    let filters = Vec::from_iter(site.and_then(|site| filter_for(query, site)));
    EventSet { source: Source::Events(event::OLD_OBJECT_SAMPLE.to_owned()), filters }
}

pub(crate) fn table(query: Query, split: LeakKey) -> Result<Table> {
    let (candidates, by_site) = (candidates(query)?, split == LeakKey::Site);
    let groups =
        candidates.0.iter().into_group_map_by(|it| (by_site.then_some(&it.site), &it.class));
    let rows = groups.into_iter().map(|((site, class), group)| {
        let paths = group.iter().filter(|it| !it.path.is_empty()).map(|it| (&it.path, 1));
        let path = heaviest_first(paths).first().map(|it| it.0.clone()).unwrap_or_default();
        let cells = site.into_iter().chain([class]).cloned().chain(figures(&group));
        let event_set =
            Some(event_set(query, &group)).filter(|event_set| !event_set.filters.is_empty());
        (cells.chain([Cell::List(path)]).collect(), Link { event_set, is_expandable: false })
    });
    let site = by_site.then(|| Column::key("method", "Site"));
    let mut columns = columns(site.into_iter().chain([Column::key("class", "Class")]).collect());
    columns.push(Column::figure("path", "Commonest path from a root", Unit::Plain));
    sheet(query, &candidates.0, columns, rows.collect())
}

/// The steps that follow `parents` on the way from the roots to the candidates.
pub(super) fn paths(query: Query, parents: &[Cell]) -> Result<Table> {
    let (candidates, depth) = (candidates(query)?, parents.len());
    let below = candidates.0.iter().filter(|it| it.path.starts_with(parents));
    let groups = below.filter_map(|it| Some((it.path.get(depth)?, it))).into_group_map();
    let rows = groups.into_iter().map(|(step, group)| {
        let is_expandable = group.iter().any(|it| it.path.len() > depth + 1);
        let cells = [step.clone()].into_iter().chain(figures(&group)).collect();
        (cells, Link { event_set: Some(event_set(query, &group)), is_expandable })
    });
    sheet(query, &candidates.0, columns(vec![Column::key("holder", "Held by")]), rows.collect())
}

fn sheet(
    query: Query,
    candidates: &[Candidate],
    columns: Vec<Column>,
    mut rows: Vec<(Vec<Cell>, Link)>,
) -> Result<Table> {
    let count = columns.iter().take_while(|column| column.is_key).count();
    rows.sort_by(|(a, _), (b, _)| (Reverse(&a[count]), a).cmp(&(Reverse(&b[count]), b)));
    let (rows, links) = rows.into_iter().unzip();
    let mut sheet = Table { links, ..Table::new(columns, rows) };
    if candidates.is_empty() {
        let mut sheet = sheet.explained(query, &[event::OLD_OBJECT_SAMPLE])?;
        let when =
            "Leak candidates are noted when a recording is written, so mostly at its very end.";
        sheet
            .notes
            .extend((query.recording.count(event::OLD_OBJECT_SAMPLE) > 0).then(|| when.to_owned()));
        return Ok(sheet);
    }
    sheet.notes.push(format!(
        "{} still alive at the last dump. They are a sample, and not all are leaks: \
         suspect a site with many objects of all ages.",
        units::counted(candidates.len() as i64, "object")
    ));
    let has_sites = candidates.iter().any(|it| it.site != Cell::Null);
    let has_paths = candidates.iter().any(|it| !it.path.is_empty());
    let missing = match (has_sites, has_paths) {
        (true, true) => return Ok(sheet),
        (true, false) => "Paths from GC roots",
        (false, true) => "Stacks",
        (false, false) => "Stacks and paths from GC roots",
    };
    let absence =
        Absence::NotRecorded { remedy: Jdk::of(query)?.remedy_for(&[event::OLD_OBJECT_SAMPLE]) };
    sheet.notes.push(absence.explain(missing));
    sheet.absence = sheet.rows.is_empty().then_some(absence);
    Ok(sheet)
}
