//! Rules about collections, and the other times that the JVM stops the program.

use itertools::Itertools;

use super::rule::Needs::{Enabled, Present};
use super::rule::{FINE, MILLISECOND, Rule, RuleResult, SECOND, found, grade, info_if, warn_if};
use crate::Result;
use crate::analysis::diagnosis::Severity;
use crate::analysis::diagnosis::evidence::{Evidence, EvidenceRow, most, total};
use crate::analysis::table::{TableDef, key};
use crate::analysis::{gc, runtime};
use crate::jvm::recorder;
use crate::jvm::settings::texts;
use crate::model::units::{count, counted, duration, percent, share};
use crate::model::{event, field};
use crate::query::{Cell, Query};

const PAUSES: &[&str] = &[event::GARBAGE_COLLECTION, event::GC_PHASE_PAUSE];
pub(super) const LONG_STOP: [i64; 2] = [200 * MILLISECOND, 500 * MILLISECOND];
/// Parts of the causes that mean that somebody asked for the collection.
const REQUESTS: [&str; 5] =
    ["System.gc()", "Heap Inspection", "Heap Dump", "Diagnostic Command", "JvmtiEnv"];
/// How the names of the collectors' own operations start.
const GC_OPERATIONS: [&str; 11] =
    ["G1", "Parallel", "Gen", "Serial", "CGC", "CMS", "Z", "X", "Shenandoah", "GC_", "CollectFor"];

pub const RULES: &[Rule] = &[
    Rule {
        name: "full-gc",
        title: "Full collections",
        needs: &[Enabled(&[event::GARBAGE_COLLECTION])],
        advice: "The collector could not keep up. Raise -Xmx, keep less alive, or allocate less.",
        check: full,
    },
    Rule {
        name: "gc-share",
        title: "Time paused for GC",
        needs: &[Enabled(PAUSES)],
        advice: "Allocate less at the top allocation sites, or give the heap more room.",
        check: paused,
    },
    Rule {
        name: "gc-stalls",
        title: "Allocation stalls",
        needs: &[Enabled(&[event::Z_ALLOCATION_STALL])],
        advice: "Raise -Xmx, or allocate less. With cores to spare, raise -XX:ConcGCThreads.",
        check: stalls,
    },
    Rule {
        name: "long-pause",
        title: "Long GC pauses",
        needs: &[Enabled(&[event::GARBAGE_COLLECTION])],
        advice: "See which phase is long. If latency matters, lower -XX:MaxGCPauseMillis. \
            For the shortest pauses, use -XX:+UseZGC in place of this collector.",
        check: long_pause,
    },
    Rule {
        name: "requested-gc",
        title: "Collections on request",
        needs: &[Enabled(&[event::GARBAGE_COLLECTION])],
        advice: "Remove the calls or the tool that asks. \
            -XX:+ExplicitGCInvokesConcurrent shortens the pauses of System.gc().",
        check: requested,
    },
    Rule {
        name: "humongous",
        title: "Collections for huge objects",
        needs: &[Enabled(&[event::GARBAGE_COLLECTION])],
        advice: "Reuse or split large arrays. Or raise -XX:G1HeapRegionSize.",
        check: |query| commonly_caused(query, "Humongous", "Huge objects set off collections"),
    },
    Rule {
        name: "gc-locker",
        title: "Collections held up by native code",
        needs: &[Enabled(&[event::GARBAGE_COLLECTION])],
        advice: "Shorten JNI critical sections, as in compression. From JDK 22, G1 does not wait.",
        check: |query| commonly_caused(query, "GCLocker", "Native code holds up collections"),
    },
    Rule {
        name: "gc-starved",
        title: "A collector short of CPU",
        needs: &[Present(&[event::GCCPU_TIME])],
        advice: "Look for CPU throttling, other processes and swapping.",
        check: starved,
    },
    Rule {
        name: "vm-operation",
        title: "Long stops other than GC",
        needs: &[Enabled(&[event::EXECUTE_VM_OPERATION])],
        advice: "Find what asks for it. It is often a monitoring tool, an agent or a heap dump.",
        check: vm_operation,
    },
];

/// A view without the collections that the recording itself asks for.
fn of_program(query: Query, view: &'static TableDef) -> Result<Evidence> {
    Evidence::of(query.with(&recorder::without_collections(query)?), view)
}

fn is_requested(row: &EvidenceRow) -> bool {
    REQUESTS.iter().any(|it| row.text(key::cause).contains(it))
}

/// Reports some collections, and leads to the longest.
fn summed_up(
    severity: Option<Severity>,
    title: &str,
    rows: &[EvidenceRow],
    all: &Evidence,
) -> RuleResult {
    let Some(longest) = most(rows.iter().copied(), key::pause_ns) else { return FINE };
    let explanation = format!(
        "{} of {} paused the program for {}. The longest took {}, with the cause '{}'.",
        count(rows.len() as i64),
        counted(all.rows().count() as i64, "collection"),
        duration(total(rows.iter().copied(), key::pause_ns)),
        longest.time(key::pause_ns),
        longest.text(key::cause)
    );
    found(severity, title, explanation, longest.drilldown())
}

/// Under the serial and parallel collectors, a full collection is routine.
fn full(query: Query) -> RuleResult {
    let (evidence, jvms) = (of_program(query, &gc::GC)?, query.selection.jvms_only());
    let configured = texts(query.with(&jvms), event::GC_CONFIGURATION, field::oldCollector)?;
    let seen = evidence.rows().map(|row| row.text(key::collector));
    let is_concurrent = (seen.chain(configured.iter().map(|it| it.to_string())))
        .any(|name| name.starts_with("G1") || name == "ConcurrentMarkSweep");
    let is_full = |row: &EvidenceRow| match &*row.text(key::collector) {
        "G1Full" => true,
        "SerialOld" => is_concurrent,
        // A concurrent cycle can have the cause too, but is hardly paused.
        name if name.starts_with("Shenandoah") => {
            row.is(key::cause, "Allocation Failure")
                && row.integer(key::pause_ns) >= row.integer(key::duration_ns) / 2
        }
        _ => false,
    };
    let rows = evidence.rows().filter(|row| is_full(row) && !is_requested(row)).collect_vec();
    summed_up(warn_if(true), "The collector fell back to full collections", &rows, &evidence)
}

fn paused(query: Query) -> RuleResult {
    let evidence = of_program(query, &gc::GC_PAUSES)?;
    let Some(row) = evidence.most(key::share) else { return FINE };
    let explanation = format!(
        "{} took {}, {} of the time. In the worst second they took {}.",
        counted(row.integer(key::count), "pause"),
        row.time(key::total_ns),
        percent(row.number(key::share)),
        row.time(key::worst_second_ns)
    );
    let severity = grade(row.number(key::share), [0.05, 0.1]);
    found(severity, "GC pauses take much of the time", explanation, row.drilldown())
}

fn stalls(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &gc::GC_PAUSES)?;
    let (stalls, time) = (evidence.total(key::stalls), evidence.total(key::stall_ns));
    let explanation = format!("{} took {}.", counted(stalls, "stall"), duration(time));
    let severity = grade(share(time, query.elapsed()), [0.0, 0.01]).filter(|_| stalls > 0);
    found(severity, "Threads wait for ZGC to free memory", explanation, evidence.drilldown)
}

fn long_pause(query: Query) -> RuleResult {
    let (evidence, key) = (of_program(query, &gc::GC)?, key::longest_pause_ns);
    let Some(longest) = evidence.most(key) else { return FINE };
    let explanation = format!(
        "The longest took {}, with the cause '{}'. {} had a pause of {} or more.",
        longest.time(key),
        longest.text(key::cause),
        counted(
            evidence.rows().filter(|it| it.integer(key) >= LONG_STOP[0]).count() as i64,
            "collection"
        ),
        duration(LONG_STOP[0])
    );
    found(
        grade(longest.integer(key), LONG_STOP),
        "GC pauses are long",
        explanation,
        longest.drilldown(),
    )
}

fn requested(query: Query) -> RuleResult {
    let evidence = of_program(query, &gc::GC)?;
    let rows = evidence.rows().filter(is_requested).collect_vec();
    let time = total(rows.iter().copied(), key::pause_ns);
    let severity = grade(share(time, query.elapsed()), [0.002, 0.05]);
    summed_up(severity, "The program or a tool asks for collections", &rows, &evidence)
}

fn commonly_caused(query: Query, cause: &str, title: &str) -> RuleResult {
    let evidence = of_program(query, &gc::GC)?;
    let rows = evidence.rows().filter(|row| row.text(key::cause).contains(cause)).collect_vec();
    let is_common = rows.len() >= 5 && rows.len() * 5 >= evidence.rows().count();
    summed_up(info_if(is_common), title, &rows, &evidence)
}

fn starved(query: Query) -> RuleResult {
    let evidence = of_program(query, &gc::GC_CPU_TIME)?;
    let cpu = evidence.total(key::user_ns).saturating_add(evidence.total(key::system_ns));
    let real = evidence.total(key::real_ns);
    let severity = grade(share(real.saturating_sub(cpu), query.elapsed()), [0.01, 0.05]);
    let severity = severity.filter(|_| real >= SECOND / 5 && cpu < real / 2);
    let explanation = format!("Pauses of {} got {} of CPU time.", duration(real), duration(cpu));
    found(severity, "The collector waits for processors", explanation, evidence.drilldown)
}

fn vm_operation(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::VM_OPERATIONS)?;
    let own = recorder::stops(query)?;
    let stops = evidence.rows().filter(|row| {
        *row.cell(key::safepoint) == Cell::Boolean(true)
            && !own.iter().any(|it| {
                row.is(key::operation, &it.operation) && it.longest == row.integer(key::max_ns)
            })
            && !GC_OPERATIONS.iter().any(|it| row.text(key::operation).starts_with(it))
    });
    let Some(row) = most(stops, key::max_ns) else { return FINE };
    let name = row.text(key::operation);
    let explanation = format!(
        "It stopped all threads {}, for {} in all. The longest took {}.",
        counted(row.integer(key::count), "time"),
        row.time(key::total_ns),
        row.time(key::max_ns)
    );
    let severity = grade(row.integer(key::max_ns), LONG_STOP);
    found(severity, format!("The operation {name} stops the program"), explanation, row.drilldown())
}
