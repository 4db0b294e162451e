//! Any numeric field over time, thinned to fit a chart.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use ordered_float::OrderedFloat;

use crate::analysis::table::TableDef;
use crate::analysis::{Bins, Point, io, memory, runtime, threads};
use crate::input::{FieldInfo, FieldKind};
use crate::jvm::corrections;
use crate::model::{NULL, Unit, event, field};
use crate::query::{Cell, Input, Query, Rows, jvm_name, unit_of};
use crate::store::{EventType, JvmId, Recording, START};
use crate::{Error, Result};

/// More lines could not be told apart. Those that reach highest are kept.
const MOST_LINES: usize = 12;

#[derive(Debug, Clone, PartialEq)]
pub struct SeriesLine {
    pub name: String,
    /// In order of time: each bin's lowest and highest value, and a neighbour beyond each end.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Series {
    /// The unit of the first field.
    pub unit: Unit,
    /// The highest comes first. There are none if no such event is selected.
    pub lines: Vec<SeriesLine>,
    /// How many lower lines are left out.
    pub omitted: usize,
}

impl Series {
    pub(crate) fn thinned(mut self) -> Self {
        self.lines.sort_by_cached_key(|line| {
            (line.points.iter().map(|point| OrderedFloat(-point.1)).min(), line.name.clone())
        });
        self.omitted += self.lines.drain(MOST_LINES.min(self.lines.len())..).count();
        self
    }
}

/// A chart of periodic readings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gauge {
    pub title: &'static str,
    pub event_type: &'static str,
    fields: &'static [&'static str],
    split_by: Option<&'static str>,
}

impl Gauge {
    pub const HEAP: Self = Self::new(
        "Heap",
        event::GC_HEAP_SUMMARY,
        &[field::heapUsed, field::heapSpace_committedSize],
    );
    pub const RESIDENT_SIZE: Self =
        Self::new("Resident size", event::RESIDENT_SET_SIZE, &[field::size]);
    pub const NATIVE_MEMORY: Self =
        Self::new("Native memory", event::NATIVE_MEMORY_USAGE, &[field::committed]).by(field::TYPE);
    pub const CLASS_HISTOGRAM: Self =
        Self::new("Heap by class", event::OBJECT_COUNT, &[field::totalSize]).by(field::objectClass);
    pub const DIRECT_BUFFERS: Self =
        Self::new("Direct buffers", event::DIRECT_BUFFER_STATISTICS, &[field::memoryUsed]);
    pub const CONTAINER_MEMORY: Self =
        Self::new("Container memory", event::CONTAINER_MEMORY_USAGE, &[field::memoryUsage]);
    pub const CPU_LOAD: Self = Self::new(
        "CPU load",
        event::CPU_LOAD,
        &[field::jvmUser, field::jvmSystem, field::machineTotal],
    );
    pub const THREADS: Self = Self::new(
        "Threads",
        event::JAVA_THREAD_STATISTICS,
        &[field::activeCount, field::daemonCount],
    );
    pub const CLASSES: Self = Self::new(
        "Classes",
        event::CLASS_LOADING_STATISTICS,
        &[field::loadedClassCount, field::unloadedClassCount],
    );
    pub const CODE_CACHE: Self =
        Self::new("Free code cache", event::CODE_CACHE_STATISTICS, &[field::unallocatedCapacity])
            .by(field::codeBlobType);
    pub const NETWORK: Self =
        Self::new("Network", event::NETWORK_UTILIZATION, &[field::readRate, field::writeRate])
            .by(field::networkInterface);

    const fn new(title: &'static str, event_type: &'static str, fields: &'static [&str]) -> Self {
        Self { title, event_type, fields, split_by: None }
    }

    const fn by(self, field: &'static str) -> Self {
        Self { split_by: Some(field), ..self }
    }

    /// The gauge that goes with a table.
    pub fn beside(view: &str) -> Option<Self> {
        let is_any = |tables: &[&TableDef]| tables.iter().any(|table| table.name == view);
        Some(match view {
            _ if is_any(&[
                &memory::MEMORY_LEAKS_BY_SITE,
                &memory::MEMORY_LEAKS_BY_CLASS,
                &memory::LEAK_PATHS,
            ]) =>
            {
                Self::HEAP
            }
            _ if is_any(&[&memory::OBJECT_STATISTICS]) => Self::CLASS_HISTOGRAM,
            _ if is_any(&[&memory::NATIVE_MEMORY_COMMITTED, &memory::NATIVE_MEMORY_RESERVED]) => {
                Self::NATIVE_MEMORY
            }
            _ if is_any(&[&memory::RESIDENT_SIZE]) => Self::RESIDENT_SIZE,
            _ if is_any(&[&memory::DIRECT_BUFFERS]) => Self::DIRECT_BUFFERS,
            _ if is_any(&[&runtime::CONTAINER_MEMORY_USAGE]) => Self::CONTAINER_MEMORY,
            _ if is_any(&[&runtime::CPU_LOAD, &runtime::CPU_LOAD_SAMPLES]) => Self::CPU_LOAD,
            _ if is_any(&[&threads::THREAD_COUNT, &threads::THREAD_START]) => Self::THREADS,
            _ if is_any(&[&runtime::CLASS_LOADING, &runtime::CLASS_LOADERS]) => Self::CLASSES,
            _ if is_any(&[&runtime::CODE_CACHE]) => Self::CODE_CACHE,
            _ if is_any(&[&io::NETWORK_UTILIZATION]) => Self::NETWORK,
            _ => return None,
        })
    }

    pub fn is_recorded(self, recording: &Recording) -> bool {
        recording.count(self.event_type) > 0
    }

    pub fn series(self, query: Query, bins: Bins) -> Result<Series> {
        let ty = query.recording.event_type(self.event_type);
        let known = self.fields.iter().copied().filter(|name| number_field(&ty, name).is_ok());
        let split_by = self.split_by.filter(|name| ty.field(name).is_some());
        series(query, &corrections::input(self.event_type), &known.collect_vec(), split_by, bins)
    }
}

/// The field of this name, if it holds quantities.
pub(crate) fn number_field<'t>(ty: &'t EventType, name: &str) -> Result<&'t FieldInfo> {
    let field = ty.field(name).ok_or_else(|| unknown_field(ty, name))?;
    let invalid = || Error::Usage(format!("{}.{name} is not a quantity.", ty.name));
    is_quantity(field).then_some(field).ok_or_else(invalid)
}

pub(crate) fn is_quantity(field: &FieldInfo) -> bool {
    unit_of(field).is_some_and(|unit| !matches!(unit, Unit::Instant | Unit::Address))
}

pub(crate) fn unknown_field(ty: &EventType, name: &str) -> Error {
    let names = ty.fields.iter().map(|field| &*field.name);
    Error::unknown(&format!("field of {} called", ty.name), name, names)
}

/// The lowest and highest point, by JVM, the value that splits the lines, and bin. The bins are
/// numbered from 1, so that all before and after them is one more at each end.
type Extremes = HashMap<(JvmId, i64, usize), [Point; 2]>;

/// A line for each of the `fields`, JVM, and value of `split_by`. The selection's filters apply,
/// but not its range: `bins` say which times are wanted.
pub fn series(
    query: Query,
    input: &Input,
    fields: &[&str],
    split_by: Option<&str>,
    bins: Bins,
) -> Result<Series> {
    let ty = query.recording.event_type(&input.event_type);
    let numbers: Vec<_> = fields.iter().map(|name| number_field(&ty, name)).try_collect()?;
    let split = split_by.map(|name| ty.field(name).ok_or_else(|| unknown_field(&ty, name)));
    let (split, split_by) = (split.transpose()?, split_by.unwrap_or_default());
    let always = query.selection.timeless(|_| true);
    let wanted = [&[START, split_by], fields].concat();
    let scan = query.with(&always).scan(input, &wanted)?;
    let has_several_jvms = query.jvms().count() > 1;
    let mut lines = Vec::new();
    for field in &numbers {
        let visit = |all: &mut Extremes, rows: Rows| add_block(all, &rows, field, split_by, bins);
        let mut all = Extremes::default();
        for (key, points) in scan.fold(Extremes::default, visit)?.into_iter().flatten() {
            add(&mut all, key, points, bins);
        }
        let by_line = all.into_iter().map(|((jvm, value, _), points)| ((jvm, value), points));
        lines.extend(by_line.into_group_map().into_iter().map(|((jvm, value), points)| {
            let value = split.map(|split| Cell::of_field(value, split, &query.recording.symbols));
            let names = [
                value.map(|value| value.into_text().unwrap_or(Arc::from("–")).to_string()),
                (split.is_none() || numbers.len() > 1).then(|| field.label.clone()),
                has_several_jvms.then(|| format!("JVM {}", jvm_name(query.recording, jvm))),
            ];
            let points = points.into_iter().flatten().sorted_by_key(|&it| by_time(it)).dedup();
            SeriesLine { name: names.into_iter().flatten().join(", "), points: points.collect() }
        }));
    }
    let unit = numbers.first().and_then(|field| unit_of(field)).unwrap_or_default();
    Ok(Series { unit, lines, omitted: 0 }.thinned())
}

fn by_time((time, value): Point) -> (i64, OrderedFloat<f64>) {
    (time, OrderedFloat(value))
}

fn add_block(all: &mut Extremes, rows: &Rows, field: &FieldInfo, split_by: &str, bins: Bins) {
    let is_float = matches!(field.kind, FieldKind::Float(_));
    let [starts, values, splits] =
        [START, &field.name, split_by].map(|it| rows.column(it).values());
    let points = izip!(rows.counted(), starts, values, splits)
        .filter(|&(is_counted, _, value, _)| is_counted && value != NULL)
        .map(|(_, start, value, split)| {
            let bin = if start < bins.start { 0 } else { bins.position(start) as usize + 1 };
            let value = match (
                is_float,
                field.is_unsigned && field.kind != FieldKind::Integer(Unit::Nanoseconds),
            ) {
                (true, _) => f64::from_bits(value as u64),
                (_, true) => value as u64 as f64,
                _ => value as f64,
            };
            ((rows.block.jvm, split, bin), [(start, value); 2])
        })
        .filter(|(_, [point, _])| point.1.is_finite());
    // Neighbours mostly share their bin, which spares looking it up.
    let runs = points.coalesce(|a, b| match a.0 == b.0 {
        true => Ok((a.0, merged(a.0.2, a.1, b.1, bins))),
        false => Err((a, b)),
    });
    runs.for_each(|(key, points)| add(all, key, points, bins));
}

fn add(all: &mut Extremes, key: (JvmId, i64, usize), points: [Point; 2], bins: Bins) {
    all.entry(key).and_modify(|it| *it = merged(key.2, *it, points, bins)).or_insert(points);
}

/// Beyond the ends, only the point that is nearest in time is kept. Ties go to the earlier point.
#[inline]
fn merged(bin: usize, a: [Point; 2], b: [Point; 2], bins: Bins) -> [Point; 2] {
    let pick = |a: Point, b: Point, prefers_a: bool| if prefers_a { a } else { b };
    match bin {
        0 => [pick(a[0], b[0], a[0] > b[0]); 2],
        _ if bin > bins.count => [pick(a[0], b[0], a[0] < b[0]); 2],
        _ => [
            pick(a[0], b[0], (a[0].1, a[0].0) < (b[0].1, b[0].0)),
            pick(a[1], b[1], (-a[1].1, a[1].0) < (-b[1].1, b[1].0)),
        ],
    }
}
