//! Measured calls: the counters of timed methods, and traced calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use regex::regex;

use crate::Result;
use crate::analysis::threads::latencies;
use crate::input::FieldKind;
use crate::jvm::advice::{Jdk, RecordingNeed};
use crate::jvm::notes;
use crate::model::event::METHOD_TIMING;
use crate::model::{NULL, Source, TimeRange, Unit, event, field};
use crate::query::{
    Absence, Aggregate, By, Cell, Clock, Column, ColumnKind, EventSet, Filter, FramePattern,
    Grouping, Input, Link, Query, Remedy, Table, TimeMode,
};
use crate::store::{DURATION, Method, START, Stack, Symbols};

/// Timing a call costs some tens of nanoseconds, and stops it from being inlined as it was.
const TINY_CALL_NS: i64 = 1_000;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Timing {
    /// Whether its counters were read within the range.
    is_read: bool,
    calls: i64,
    total: Option<i64>,
    /// The shortest and longest call, which are known only if no call is left out.
    extremes: Option<(i64, i64)>,
    /// How far the total may be off, as it is a difference of counts times rounded averages.
    doubt: i64,
}

pub(crate) struct Timed {
    pub methods: BTreeMap<Arc<Method>, Timing>,
    pub notes: Vec<String>,
}

pub(crate) fn columns() -> [Column; 5] {
    let time = |key, title| Column::figure(key, title, Unit::Nanoseconds);
    let calls = Column::amount("invocations", "Calls", Unit::Plain);
    [
        calls,
        time("min_ns", "Minimum"),
        Column { kind: ColumnKind::Mean("invocations"), ..time("avg_ns", "Average") },
        time("max_ns", "Maximum"),
        Column::amount("total_ns", "Timed total", Unit::Nanoseconds),
    ]
}

pub(crate) fn cells(timing: Option<&Timing>) -> [Cell; 5] {
    let Some(&Timing { is_read: true, calls, total, extremes, doubt }) = timing else {
        return Default::default();
    };
    let total = total.filter(|&total| calls == 0 || total / 10 >= doubt);
    let (average, extremes) =
        (total.and_then(|total| total.checked_div(calls)), extremes.filter(|_| calls > 0));
    [Some(calls), extremes.map(|it| it.0), average, extremes.map(|it| it.1), total].map(Cell::from)
}

/// The counters are cumulative, so the calls between two readings belong to the range that holds
/// the time halfway between them. A fall in the count means that the method's timing began again.
pub(super) fn measure(query: Query) -> Result<Timed> {
    const FIELDS: [&str; 6] =
        [field::method, START, field::invocations, field::minimum, field::average, field::maximum];
    let (range, jvms) = (query.selection.range, query.selection.jvms_only());
    let scan = query.with(&jvms).scan(&Input::new(event::METHOD_TIMING), &FIELDS)?;
    let readings = scan.collect(|rows, row| {
        let [method, values @ ..] = FIELDS.map(|field| rows.column(field).get(row));
        // Each recorded class has its own counters, though two can share a name.
        (
            (
                rows.block.jvm,
                if rows.event_type().has(field::method, FieldKind::Method) { method } else { NULL },
            ),
            values,
        )
    });
    let (mut methods, mut counted) =
        (BTreeMap::<_, Timing>::new(), TimeRange { start: i64::MAX, end: i64::MIN });
    for ((_, method), mut readings) in readings.into_iter().into_group_map() {
        let Cell::Method(method) =
            Cell::from_column(method, FieldKind::Method, &query.recording.symbols)
        else {
            continue;
        };
        let timing = methods.entry(query.name_of(&method)).or_insert(Timing {
            is_read: false,
            calls: 0,
            total: Some(0),
            extremes: Some((i64::MAX, NULL)),
            doubt: 0,
        });
        readings.sort_unstable();
        let (mut since, mut calls_before, mut total_before) = (0, 0, 0);
        for [time, calls, minimum, average, maximum] in readings {
            let (calls, total) = (calls.max(0), calls.max(0).saturating_mul(average.max(0)));
            if calls < calls_before {
                (calls_before, total_before) = (0, 0);
            }
            let middle = i64::midpoint(since, time);
            if range.contains(middle) {
                counted = TimeRange { start: counted.start.min(since), end: counted.end.max(time) };
                timing.is_read = true;
                timing.calls = timing.calls.saturating_add(calls - calls_before);
                timing.total = timing
                    .total
                    .filter(|_| average != NULL || calls == 0)
                    .map(|sum| sum.saturating_add(total - total_before));
                timing.extremes = timing.extremes.map(|(low, high)| {
                    if calls == 0 { (low, high) } else { (low.min(minimum), high.max(maximum)) }
                });
            } else if calls > calls_before && middle < range.start {
                (timing.extremes, timing.doubt) = (None, calls);
            }
            (since, calls_before, total_before) = (time, calls, total);
        }
    }
    // The JVM counts at each of a method's own returns and throws, and adds no exception handler.
    let mut notes = vec![
        "Timed totals are wall time with callees. In JDK 25, a call counts once for each return or \
         throw in the method's own code: not at all if an exception from elsewhere ends it, and \
         twice if it catches what it throws."
            .to_owned(),
    ];
    if range != TimeRange::ALL {
        notes.push(match counted.is_empty() {
            true => format!("The counters were not read often enough to say anything of this range; {METHOD_TIMING}#period sets how often."),
            false => format!(
                "The counters were read only now and then, so timed figures are for {} after the start. \
                 A minimum and maximum cannot be had without the earlier calls.",
                Clock::new(query.recording, TimeMode::Elapsed).range(counted)
            ),
        });
    }
    if query.selection.filters.len() > jvms.filters.len() {
        notes.push("Only the range and the JVMs narrow timed figures.".to_owned());
    }
    if methods.values().any(|it| {
        it.calls > 100_000 && it.total.is_some_and(|total| total / it.calls < TINY_CALL_NS)
    }) {
        notes.push("Calls under 1 µs are distorted by being timed.".to_owned());
    }
    Ok(Timed { methods, notes })
}

fn link(source: Source, cell: &Cell, pattern: fn(Arc<Method>) -> FramePattern) -> Link {
    let Cell::Method(method) = cell else { return Link::default() };
    EventSet {
        source,
        filters: vec![Filter::Frame { pattern: pattern(method.clone()), is_excluded: false }],
    }
    .into()
}

pub(crate) fn timed(query: Query) -> Result<Table> {
    let Timed { methods, notes } = measure(query)?;
    let rows = methods.into_iter().map(|(method, timing)| {
        let cells = cells(Some(&timing));
        // The counters keep no variance, but the longest call bounds it. Otherwise it is a guess.
        let [calls, _, _, longest, total] = cells.each_ref().map(Cell::as_number);
        let squares =
            total.map(|total| total * longest.unwrap_or(total / calls.unwrap_or(1.0).sqrt()));
        [Cell::Method(method)]
            .into_iter()
            .chain(cells)
            .chain([squares.into(), calls.into()])
            .collect()
    });
    let mut columns = [Column::key("method", "Method")].into_iter().chain(columns()).collect_vec();
    columns[5].has_bar = true;
    columns.extend(["avg_ns", "invocations"].map(Column::squares));
    let mut table = Table { notes, ..Table::new(columns, rows.collect()) };
    table.sort_heaviest_first(5);
    let source = Source::default_for(query)?;
    let mut sheet = table.linked(|row| link(source.clone(), &row[0], FramePattern::Overload));
    if sheet.rows.is_empty() {
        let not_recorded =
            Absence::NotRecorded { remedy: Jdk::of(query)?.remedy_for(&[event::METHOD_TIMING]) };
        let filtered = notes::filtered_out(query, |it| matches!(it, Filter::Jvm { .. }))
            .filter(|_| query.recording.count(event::METHOD_TIMING) > 0);
        sheet.notes =
            vec![sheet.absence.insert(filtered.unwrap_or(not_recorded)).explain("Method timing")];
    }
    Ok(sheet)
}

/// Every producer's traced method is the top frame by now.
fn by_traced_method(grouping: Grouping) -> Grouping {
    let top = |stack: &Stack, symbols: &Symbols| {
        stack
            .frames
            .last()
            .map(|&id| Cell::Method(symbols.method(symbols.frame(id).method).clone()))
            .into()
    };
    grouping.by("method", "Method", By::Stack(Arc::new(top)))
}

pub(crate) fn traced(query: Query) -> Result<Table> {
    let source = Source::Timed(event::METHOD_TRACE.to_owned());
    let table =
        latencies::run(query, &source, by_traced_method(latencies::grouping(query, &source)))?;
    table
        .linked(|row| link(source.clone(), &row[0], FramePattern::Innermost))
        .noting(query, &source)
}

/// The average duration of each traced method's calls, and of each of the program's event types.
pub(crate) fn averages(query: Query) -> Result<Table> {
    let own = query.recording.event_types().filter(|ty| ty.is_custom() && ty.has_duration());
    let by_type = By::Type(|ty| Cell::Text(ty.name.clone()));
    let groupings = [
        Grouping::of(own.map(|ty| Input::new(&ty.name))).by("", "", by_type),
        by_traced_method(Grouping::of([Input::new(event::METHOD_TRACE)])),
    ];
    let mut rows = Vec::new();
    for grouping in groupings {
        let grouping =
            grouping.with("", "", Aggregate::Sum(DURATION)).with("", "", Aggregate::Count);
        for mut row in grouping.run(query)?.rows {
            row[1] = row[1]
                .as_integer()
                .zip(row[2].as_integer())
                .and_then(|(sum, n)| sum.checked_div(n))
                .into();
            rows.push(row);
        }
    }
    let columns = vec![
        Column::key("name", "Name"),
        Column {
            kind: ColumnKind::Mean("count"),
            ..Column::figure("avg_ns", "Average", Unit::Nanoseconds)
        },
        Column::amount("count", "Count", Unit::Plain),
        Column::squares("avg_ns"),
    ];
    Ok(Table::new(columns, rows).linked(|row| match &row[0] {
        Cell::Text(name) => {
            EventSet { source: Source::Timed(name.to_string()), filters: Vec::new() }.into()
        }
        method => {
            link(Source::Timed(event::METHOD_TRACE.to_owned()), method, FramePattern::Innermost)
        }
    }))
}

/// How to measure some methods next time.
pub struct TimingPlan {
    /// There is no option if none of the methods can be measured.
    pub option: Option<String>,
    pub warnings: Vec<String>,
}

/// The JDK 25 filter for those of the methods that it can measure, if there are any.
pub fn filter(methods: &[Arc<Method>]) -> Option<String> {
    let possible = methods.iter().filter(|method| obstacle(method).is_none());
    let filter =
        possible.map(|it| format!("{}::{}", it.class(), it.bare_name())).unique().join(";");
    Some(filter).filter(|filter| !filter.is_empty())
}

pub fn plan(jdk: &Jdk, event_type: &str, methods: &[Arc<Method>]) -> TimingPlan {
    let left_out =
        |it: &Arc<Method>| Some(format!("{} is left out: {}.", it.short_name(), obstacle(it)?));
    let mut plan =
        TimingPlan { option: None, warnings: methods.iter().filter_map(left_out).collect() };
    match filter(methods).map(|it| jdk.remedy(RecordingNeed::default().measuring(event_type, &it)))
    {
        Some(Remedy::Record { option, .. }) => {
            let limits = "Overloads are measured too, but native, abstract and synthetic methods \
                are not. Timing a tiny, hot method distorts it.";
            plan.option = Some(option);
            plan.warnings.push(limits.to_owned());
        }
        Some(Remedy::Impossible(reason)) => plan.warnings = vec![reason],
        None => {}
    }
    plan
}

/// Why JDK 25 would not instrument a method.
fn obstacle(method: &Method) -> Option<&'static str> {
    const RECORDER_NEEDS: &str = "jdk.jfr. jdk.internal. java.lang.classfile. sun.misc.Unsafe. \
        java.util.concurrent.ConcurrentHashMap java.util.concurrent.atomic.AtomicLong. java.lang.StringLatin1. \
        java.lang.StringUTF16. java.lang.Long.<init> java.lang.Long.valueOf java.lang.Number.<init> \
        java.lang.String.charAt java.lang.String.length java.lang.String.coder java.lang.String.checkIndex \
        java.lang.String.isLatin1 java.lang.String.equals java.lang.String.hashCode";
    let is_needed = |entry: &str| {
        method.name == entry
            || ((entry.ends_with('.') || entry.ends_with("Map")) && method.name.starts_with(entry))
    };
    // A filter takes only Java's identifiers, and other languages allow more.
    const KEYWORDS: &str = "_ abstract assert boolean break byte case catch char class const \
        continue default do double else enum extends false final finally float for goto if \
        implements import instanceof int interface long native new null package private protected \
        public return short static strictfp super switch synchronized this throw throws transient \
        true try void volatile while";
    let is_identifier = |word: &str| {
        regex!(r"^(?:[\p{L}_$][\w$]*|<init>|<clinit>)$").is_match(word)
            && !KEYWORDS.split(' ').contains(&word)
    };
    // Scala and Kotlin have two dollars in the names of ordinary classes.
    let is_generated = |class: &str| {
        regex!(r"\$\$|\$Proxy|LambdaForm\$").is_match(class)
            && (class.contains("$$Lambda") || !regex!(r"\$\$(?:anon|inlined)").is_match(class))
    };
    // Lambda bodies of Java and Scala, accessors, and Kotlin's default arguments.
    let is_synthetic = ["lambda$", "$anonfun$", "access$"]
        .iter()
        .any(|start| method.bare_name().starts_with(start))
        || method.bare_name().ends_with("$default");
    match method.class() {
        _ if !method.is_java() => Some("it is not Java code"),
        class if is_generated(class) => Some("its class is generated at run time"),
        _ if is_synthetic => Some("the compiler generated it, so time what it calls instead"),
        _ if RECORDER_NEEDS.split(' ').any(is_needed) => Some("the recorder itself uses it"),
        _ if !method.name.split('.').all(is_identifier) => Some("a filter cannot spell its name"),
        _ => None,
    }
}
