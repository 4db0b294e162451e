//! Rules about what keeps growing, and who creates it.

use itertools::Itertools;

use super::heap::HEAP_SIZES;
use super::rule::Needs::{Enabled, Present};
use super::rule::{FINE, MEBIBYTE, Rule, RuleResult, SECOND, blaming, found, info_if, warn_if};
use crate::analysis::diagnosis::evidence::{Evidence, EvidenceRow, bytes, most, too_few_readings};
use crate::analysis::diagnosis::trend::Trend;
use crate::analysis::diagnosis::{Drilldown, Growth, Site};
use crate::analysis::table::key;
use crate::analysis::threads::starts::Lifetimes;
use crate::analysis::{gc, memory, runtime, threads};
use crate::input::FieldKind;
use crate::jvm::advice::Jdk;
use crate::jvm::origin::OwnCode;
use crate::jvm::readings::{limit, readings};
use crate::jvm::settings::text;
use crate::model::units::{count, counted, percent};
use crate::model::{Source, TimeRange, event, field};
use crate::query::{Cell, Input, Query, Selection};
use crate::store::{STACK, START, StackId, ThreadId, is_jdk_class, simple_name};
use crate::{Error, Result};

/// A younger JVM is expected to load classes.
const SETTLED_NS: i64 = 300 * SECOND;

const LEAST_HEAP_RISE: i64 = 4 * MEBIBYTE;

pub const RULES: &[Rule] = &[
    Rule {
        name: "leak",
        title: "Leaks",
        needs: &[Enabled(&[event::OLD_OBJECT_SAMPLE])],
        advice: "See what holds them under the paths from GC roots, and bound or clear it.",
        check: leak,
    },
    Rule {
        name: "thread-growth",
        title: "Threads that pile up",
        needs: &[Present(&[event::JAVA_THREAD_STATISTICS])],
        advice: "Share one bounded pool, or shut each executor down when it is done.",
        check: threads,
    },
    Rule {
        name: "class-growth",
        title: "Classes that pile up",
        needs: &[Present(&[event::CLASS_LOADING_STATISTICS])],
        advice: "Look for class loaders, proxies or scripts that are made again for each use.",
        check: classes,
    },
    Rule {
        name: "direct-buffer-growth",
        title: "Direct buffers that pile up",
        needs: &[Present(&[event::DIRECT_BUFFER_STATISTICS])],
        advice: "Their memory is freed only when they are collected. Let go of them, or pool them.",
        check: direct_buffers,
    },
    Rule {
        name: "off-heap-growth",
        title: "Off-heap memory that piles up",
        needs: &[Present(&[event::NATIVE_MEMORY_USAGE])],
        advice: "Close each arena, and free what Unsafe or a library's allocator hands out.",
        check: off_heap,
    },
    Rule {
        name: "heap-growth",
        title: "A growing heap",
        needs: HEAP_SIZES,
        advice: "It may be garbage that awaits an old collection. If it lasts, look for a leak.",
        check: heap,
    },
];

/// The trend of a periodic event's field, less another if one is given.
fn trend(query: Query, event_type: &str, gained: &str, lost: Option<&str>) -> Result<Trend> {
    let read = |field| readings(query, &Input::new(event_type), &[field]);
    let lost = lost
        .map(read)
        .transpose()?
        .unwrap_or_default()
        .into_iter()
        .map(|it| it.2)
        .chain(std::iter::repeat(0.0));
    let levels = read(gained)?
        .into_iter()
        .zip(lost)
        .map(|((_, time, gained), lost)| (time, (gained - lost) as i64));
    Trend::of(levels, query.span()).ok_or_else(too_few_readings)
}

/// The trend of what collections leave on the heap.
fn heap_trend(query: Query) -> Result<Option<Trend>> {
    let collections = Evidence::of(query, &gc::GC)?;
    let levels = collections.rows().filter_map(|row| {
        Some((row.integer(key::start), row.cell(key::heap_after_bytes).as_integer()?))
    });
    Ok(Trend::of(levels, query.span()))
}

fn is_rising(trend: &Trend) -> bool {
    trend.rise() >= LEAST_HEAP_RISE.max(trend.levels[0] / 10)
}

fn left_by_collections(trend: &Trend) -> String {
    format!("What collections left on the heap {}.", trend.described(bytes))
}

/// The selection from the time when the program had started.
fn during(query: Query, trend: &Trend) -> Selection {
    Selection {
        range: TimeRange { start: trend.span.start, ..query.selection.range },
        ..query.selection.clone()
    }
}

fn heap(query: Query) -> RuleResult {
    let trend = heap_trend(query)?.ok_or_else(|| {
        Error::NoEvidence("It takes collections in three stretches of the time to tell.".to_owned())
    })?;
    let (severity, mut explanation) = (info_if(is_rising(&trend)), left_by_collections(&trend));
    let site = severity
        .map(|_| Site::of_source(query.with(&during(query, &trend)), &Source::Allocation))
        .transpose()?
        .flatten();
    explanation.extend(
        site.iter()
            .map(|(site, share)| format!(" {} of the allocation is in {site}.", percent(*share))),
    );
    blaming(
        found(severity, "The heap keeps growing", explanation, Drilldown::to(&gc::GC)),
        site.map(|it| it.0),
        Some(Growth::Heap),
    )
}

/// What is built at start-up is all old, and what is in use is all young. A leak has every age. So
/// has garbage that awaits an old collection, which is why the heap's level must rise too.
fn leak(query: Query) -> RuleResult {
    let (evidence, trend) =
        (Evidence::of(query, &memory::MEMORY_LEAKS_BY_SITE)?, heap_trend(query)?);
    if let Some(trend) = trend.as_ref().filter(|it| !is_rising(it)) {
        return found(None, "", left_by_collections(trend), evidence.drilldown);
    }
    if evidence.rows().next().is_none() {
        let reason =
            "The selection has no surviving objects. They are noted at the recording's end.";
        let obstacle = Jdk::of(query)?.obstacle(event::OLD_OBJECT_SAMPLE);
        return Err(Error::NoEvidence(obstacle.unwrap_or(reason.to_owned())));
    }
    let least_gap = (query.span().length() / 10).max(SECOND / 2);
    let has_every_age = |row: &EvidenceRow| {
        let [young, middle, old] =
            [key::min_age_ns, key::p50_age_ns, key::max_age_ns].map(|it| row.integer(it));
        middle.saturating_sub(young).min(old.saturating_sub(middle)) >= least_gap
            && young <= old / 2
    };
    let suspects = evidence.rows().filter(|it| {
        has_every_age(it)
            && !it.is_in_recorder()
            && !it.text(key::class).starts_with("jdk.internal.event.")
    });
    let least = if trend.is_some() { 3 } else { 15 };
    let Some(row) = most(suspects, key::count).filter(|it| it.integer(key::count) >= least) else {
        return FINE;
    };
    let level = trend.as_ref().map_or(
        "There were too few collections to tell whether the heap grows.".to_owned(),
        left_by_collections,
    );
    let mut explanation = format!(
        "{level} {} of {} still alive are these, aged from {} to {}.",
        count(row.integer(key::count)),
        counted(evidence.total(key::count), "sampled object"),
        row.time(key::min_age_ns),
        row.time(key::max_age_ns)
    );
    if let Cell::List(path) = row.cell(key::path) {
        let steps = path.iter().skip(1).rev().skip(1).filter_map(|it| it.clone().into_text());
        let mut own = steps.filter(|step| step.contains('.') && !is_jdk_class(step));
        explanation.extend(own.next().map(|holder| format!(" They are held through {holder}.")));
    }
    let size = limit(query, event::GC_HEAP_CONFIGURATION, field::maxSize)?.unwrap_or(i64::MAX);
    let has_site = *row.cell(key::method) != Cell::Null;
    // Without a site, the objects of one class may have nothing to do with each other.
    if !has_site && trend.is_some() {
        return FINE;
    }
    let is_sure = trend.is_some_and(|it| it.rise() >= size / 10);
    let title = format!(
        "{} of {}{}",
        if is_sure { "A leak" } else { "Possible leak" },
        simple_name(&row.text(key::class)),
        row.in_site()
    );
    blaming(
        found(warn_if(is_sure).or(info_if(true)), title, explanation, row.drilldown()),
        None,
        Some(Growth::Heap),
    )
}

fn threads(query: Query) -> RuleResult {
    let trend = trend(query, event::JAVA_THREAD_STATISTICS, field::activeCount, None)?;
    let (mut explanation, mut site) =
        (format!("The number of threads {}.", trend.described(count)), None);
    let is_rising = trend.rise() >= 15.max(trend.levels[0] / 5);
    if is_rising {
        let (lifetimes, later) = (Lifetimes::of(query)?, during(query, &trend));
        let starts =
            query.with(&later).scan(&Input::new(event::THREAD_START), &[field::thread, STACK])?;
        let survivors = starts.collect(|rows, row| {
            let thread = ThreadId::from_cell(rows.column(field::thread).get(row))
                .filter(|_| rows.event_type().has(field::thread, FieldKind::Thread));
            let lives_on = thread.is_some_and(|id| {
                lifetimes.of_thread(query.recording.symbols.thread(id).key).end == i64::MAX
            });
            (StackId::from_cell(rows.column(STACK).get(row)), i64::from(lives_on))
        });
        site = Site::responsible(query, survivors)?.map(|it| it.0);
        explanation.extend(
            site.iter().map(|it| format!(" Those that stay are started in {}.", it.described())),
        );
    }
    // A library's pool grows with its load, up to its own bound.
    let own_code = OwnCode::of(query)?;
    let severity =
        warn_if(site.as_ref().is_some_and(|it| own_code.has(&it.method))).or(info_if(is_rising));
    blaming(
        found(
            severity,
            format!("Threads pile up{}", Site::place(&site)),
            explanation,
            Drilldown::to(&threads::THREAD_START),
        ),
        site,
        Some(Growth::Threads),
    )
}

/// The user's method beneath which samples show the JDK's methods with these parts in their names.
fn creator(query: Query, trend: &Trend, parts: &[&str]) -> Result<Option<Site>> {
    let (symbols, later, mut stacks) = (&query.recording.symbols, during(query, trend), Vec::new());
    let creates = |cell| {
        symbols
            .innermost_methods(cell)
            .any(|it| it.is_jdk && parts.iter().any(|part| it.name.contains(part)))
    };
    for name in [
        event::OBJECT_ALLOCATION_SAMPLE,
        event::EXECUTION_SAMPLE,
        event::NATIVE_METHOD_SAMPLE,
        event::CLASS_LOAD,
    ] {
        let cells = query
            .with(&later)
            .scan(&Input::new(name), &[STACK])?
            .collect(|rows, row| rows.column(STACK).get(row));
        stacks.extend(
            cells
                .into_iter()
                .counts()
                .into_iter()
                .filter(|it| creates(it.0))
                .map(|(cell, count)| (StackId::from_cell(cell), count as i64)),
        );
    }
    Ok(Site::responsible(query, stacks)?.filter(|it| it.1 >= 0.5).map(|it| it.0))
}

fn classes(query: Query) -> RuleResult {
    const DEFINERS: [&str; 5] = [
        ".defineClass",
        ".defineHiddenClass",
        "ClassLoader.loadClass",
        "ProxyGenerator.",
        "ClassLoader.<init>",
    ];
    let trend = trend(
        query,
        event::CLASS_LOADING_STATISTICS,
        field::loadedClassCount,
        Some(field::unloadedClassCount),
    )?;
    let mut explanation = format!("The number of classes {}.", trend.described(count));
    let is_rising = trend.rise() >= 100.max(trend.levels[0] / 25);
    let site = if is_rising { creator(query, &trend, &DEFINERS)? } else { None };
    explanation.extend(site.iter().map(|it| format!(" They are loaded in {}.", it.described())));
    let started = query.jvms().find_map(|jvm| query.recording.jvm(jvm).start_ns);
    let now = query.recording.start_ns.saturating_add(trend.span.end);
    let is_settled = started.is_none_or(|start| now.saturating_sub(start) >= SETTLED_NS);
    // A program that is starting loads classes all over, or else from its main method.
    let own_code = OwnCode::of(query)?;
    let is_one_site =
        site.as_ref().is_some_and(|it| own_code.has(&it.method) && it.method.bare_name() != "main");
    let severity = warn_if(is_one_site || (is_settled && trend.rise() >= 5_000))
        .or(info_if(is_settled && is_rising));
    blaming(
        found(
            severity,
            format!("Classes pile up{}", Site::place(&site)),
            explanation,
            Drilldown::to(&runtime::CLASS_LOADERS),
        ),
        site,
        Some(Growth::Classes),
    )
}

fn direct_buffers(query: Query) -> RuleResult {
    const ALLOCATORS: [&str; 3] =
        ["ByteBuffer.allocateDirect", "DirectByteBuffer.<init>", "Bits.reserveMemory"];
    let trend = trend(query, event::DIRECT_BUFFER_STATISTICS, field::memoryUsed, None)?;
    let mut explanation = format!("The memory of direct buffers {}.", trend.described(bytes));
    let is_rising = trend.rise() >= (8 * MEBIBYTE).max(trend.levels[0] / 10);
    let site = if is_rising { creator(query, &trend, &ALLOCATORS)? } else { None };
    explanation.extend(site.iter().map(|it| format!(" They are allocated in {}.", it.described())));
    // Until there is a collection, garbage holds its memory too.
    let collections = Evidence::of(query.with(&during(query, &trend)), &gc::GC)?.rows().count();
    let severity = warn_if(is_rising && collections > 0).or(info_if(is_rising));
    blaming(
        found(
            severity,
            format!("Direct buffers pile up{}", Site::place(&site)),
            explanation,
            Drilldown::to(&memory::DIRECT_BUFFERS),
        ),
        site,
        Some(Growth::Native),
    )
}

/// Native memory tracking counts what Java code allocates outside the heap as "Other".
fn off_heap(query: Query) -> RuleResult {
    const ALLOCATORS: [&str; 3] =
        ["Unsafe.allocateMemory", "SegmentFactories.allocate", "ArenaImpl.allocate"];
    let scan = query
        .scan(&Input::new(event::NATIVE_MEMORY_USAGE), &[START, field::TYPE, field::committed])?;
    let levels = scan.collect(|rows, row| {
        let is_other = text(query, rows, field::TYPE, row).as_deref() == Some("Other");
        is_other.then(|| (rows.column(START).get(row), rows.column(field::committed).get(row)))
    });
    let trend =
        Trend::of(levels.into_iter().flatten(), query.span()).ok_or_else(too_few_readings)?;
    let mut explanation =
        format!("What Java code holds outside the heap {}.", trend.described(bytes));
    let is_rising = trend.rise() >= (32 * MEBIBYTE).max(trend.levels[0] / 10);
    let site = if is_rising { creator(query, &trend, &ALLOCATORS)? } else { None };
    explanation.extend(site.iter().map(|it| format!(" It is allocated in {}.", it.described())));
    let title = format!("Off-heap memory piles up{}", Site::place(&site));
    let drilldown = Drilldown::to(&memory::NATIVE_MEMORY_COMMITTED);
    blaming(found(warn_if(is_rising), title, explanation, drilldown), site, Some(Growth::Native))
}
