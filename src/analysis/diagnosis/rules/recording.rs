//! Rules about how far the recording itself can be trusted.

use std::sync::Arc;

use super::code::{LEAST_SAMPLES, SAMPLES, sample_count};
use super::gc::LONG_STOP;
use super::rule::Needs::{Enabled, Present};
use super::rule::{FINE, Rule, RuleResult, advising, finding, found, info_if, warn_if};
use crate::analysis::diagnosis::evidence::{Evidence, bytes, event_count, most, per_second, total};
use crate::analysis::diagnosis::{Drilldown, Finding};
use crate::analysis::table::key;
use crate::analysis::threads::latencies;
use crate::analysis::threads::workload::Workload;
use crate::analysis::{cpu, gc, runtime, threads};
use crate::jvm::advice::{Jdk, RecordingNeed};
use crate::jvm::readings::only_figure;
use crate::jvm::{notes, recorder};
use crate::model::units::{count, counted, duration, percent, share};
use crate::model::{Source, event};
use crate::query::{Aggregate, By, Cell, Query};
use crate::{Error, Result};

pub const RULES: &[Rule] = &[
    Rule {
        name: "lost-events",
        title: "Lost events",
        needs: &[Enabled(&[event::DATA_LOSS])],
        advice: "Raise thresholds. Or use -XX:FlightRecorderOptions=memorysize=100m.",
        check: lost_events,
    },
    Rule {
        name: "lost-samples",
        title: "Lost CPU-time samples",
        needs: &[Enabled(&[event::CPU_TIME_SAMPLE])],
        advice: "Sample less often.",
        check: lost_samples,
    },
    Rule {
        name: "few-samples",
        title: "Too few samples",
        needs: &[Enabled(SAMPLES)],
        advice: "Select or record a longer time.",
        check: few_samples,
    },
    Rule {
        name: "unsampled-cpu",
        title: "CPU time that samples miss",
        needs: &[Present(SAMPLES), Present(&[event::CPU_LOAD])],
        advice: "The rest is native code, GC, the JIT, or threads that the sampler skipped. \
            CPU-time samples (jdk.CPUTimeSample) see more of it.",
        check: unsampled,
    },
    Rule {
        name: "truncated-stacks",
        title: "Truncated stacks",
        needs: &[Present(SAMPLES)],
        advice: "The inverted flame graph needs no outer frames. \
            To have them, record with -XX:FlightRecorderOptions=stackdepth=2048.",
        check: truncated,
    },
    Rule {
        name: "safepoint-bias",
        title: "Imprecise samples",
        needs: &[Present(SAMPLES), Present(&[event::BOOLEAN_FLAG])],
        advice: "Start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
        check: bias,
    },
    Rule {
        name: "recording-overhead",
        title: "A costly recording",
        needs: &[Enabled(&event::WAITS)],
        advice: "Each takes a stack trace, which slows the program. Set a threshold such as 1 ms.",
        check: overhead,
    },
    Rule {
        name: "recording-stops",
        title: "Stops that the recording causes",
        needs: &[Enabled(&[event::GARBAGE_COLLECTION, event::EXECUTE_VM_OPERATION])],
        advice: "The program has no such stops while it is not recorded.",
        check: stops,
    },
];

fn lost_events(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &runtime::DATA_LOSS)?;
    let lost = evidence.total(key::bytes);
    if lost == 0 {
        return FINE;
    }
    let explanation = format!("The JVM dropped {}, so any figure may be too low.", bytes(lost));
    found(warn_if(true), "Events were lost", explanation, evidence.drilldown)
}

fn lost_samples(query: Query) -> RuleResult {
    let evidence = Evidence::of(query, &cpu::CPU_TIME_STATISTICS)?;
    let (lost, kept) = (evidence.total(key::lost), evidence.total(key::samples));
    let explanation = format!("{} were lost, and {} kept.", count(lost), count(kept));
    let found = found(
        info_if(lost > kept / 10),
        "CPU-time samples were lost",
        explanation,
        evidence.drilldown,
    );
    let need = RecordingNeed::for_events(&[event::CPU_TIME_SAMPLE]).with(
        event::CPU_TIME_SAMPLE,
        "throttle",
        "20ms",
    );
    advising(found, Jdk::of(query)?.remedy(need).for_purpose("For one every 20 ms"))
}

fn to_samples(query: Query) -> Result<Drilldown> {
    Source::default_for(query).map(Drilldown::to_flame_graph)
}

fn few_samples(query: Query) -> RuleResult {
    let (samples, busy) = (sample_count(query)?, Workload::of(query)?);
    // An idle program has few samples because there is nothing to see.
    let severity = info_if(samples < LEAST_SAMPLES && busy.running() >= 0.1);
    let explanation = format!("The selection has {}.", counted(samples, "sample"));
    let title = "There are too few samples to rank methods";
    let jdk = Jdk::of(query)?;
    let remedy = match jdk.is_profiled() {
        true => jdk.profiler("-e cpu -i 5ms"),
        false => {
            jdk.remedy(RecordingNeed::default().with(event::EXECUTION_SAMPLE, "period", "5ms"))
        }
    };
    let found = found(severity, title, explanation, to_samples(query)?);
    advising(found, remedy.for_purpose("For one every 5 ms"))
}

fn unsampled(query: Query) -> RuleResult {
    let busy = Workload::of(query)?;
    let Some(load) = busy.load else {
        return Err(Error::NoEvidence("It takes the CPU load of the whole process.".to_owned()));
    };
    let source = Source::default_for(query)?;
    let weight = only_figure(query, latencies::weighing(&source), Aggregate::Weight)?;
    let sampled = source.sampled_time(query, weight.unwrap_or(0.0))?;
    let seen =
        sampled.map_or(busy.running(), |it| it / query.elapsed().max(1) as f64) / load.cores_used;
    let explanation = format!("{} Samples account for {} of that.", load.sentence(), percent(seen));
    let severity = info_if(load.cores_used >= 0.5 && seen < 1.0 / 3.0);
    let title = "Samples miss most of the CPU time";
    let found = found(severity, title, explanation, Drilldown::to(&threads::THREAD_CPU_LOAD));
    advising(found, Jdk::of(query)?.profiler("-e cpu").for_purpose("To see all of it"))
}

fn truncated(query: Query) -> RuleResult {
    let is_cut = By::Stack(Arc::new(|stack, _| Cell::Boolean(stack.is_truncated)));
    let samples = latencies::grouping(query, &Source::default_for(query)?).by("", "", is_cut);
    let table = samples.with("", "", Aggregate::Count).run(query)?;
    let cut = table.rows.iter().find(|row| row[0] == Cell::Boolean(true));
    let Some(cut) = cut.and_then(|row| row[1].as_integer()) else { return FINE };
    let part = share(cut, sample_count(query)?);
    let explanation = format!("{} of the samples lack their outer frames.", percent(part));
    found(
        info_if(part >= 0.1 && cut >= 10),
        "Stacks are cut short",
        explanation,
        to_samples(query)?,
    )
}

fn bias(query: Query) -> RuleResult {
    // async-profiler turns the flag on by itself.
    let is_biased = notes::lacks_debug_info(query)? && !query.recording.has_profiler_chunks();
    let samples = sample_count(query)?;
    if !is_biased || samples < LEAST_SAMPLES {
        return FINE;
    }
    let explanation = format!(
        "In {}, time in inlined methods may go to their callers.",
        counted(samples, "sample")
    );
    let severity = info_if(true);
    found(severity, "Samples may blame a nearby method", explanation, to_samples(query)?)
}

fn overhead(query: Query) -> RuleResult {
    let rate = per_second(event_count(query, &Source::Latency)?, query) as i64;
    let explanation = format!("It has {} waits and I/O calls a second.", count(rate));
    found(
        info_if(rate >= 10_000),
        "The recording itself is costly",
        explanation,
        Drilldown::to(&runtime::ACTIVE_SETTINGS),
    )
}

fn stops(query: Query) -> RuleResult {
    let (ids, evidence) = (recorder::collections(query)?, Evidence::of(query, &gc::GC)?);
    let own = evidence.rows().filter(|row| ids.contains(&row.integer(key::id)));
    let counting = most(own.clone(), key::pause_ns).and_then(|longest| {
        let (count, time) = (own.clone().count() as i64, total(own, key::pause_ns));
        let explanation =
            format!("{} paused the program for {}.", counted(count, "collection"), duration(time));
        let severity = info_if(share(time, query.elapsed()) >= 0.002);
        let title = "The recording collects the heap to count its objects";
        let advice = "Turn jdk.ObjectCount off, unless you need the class histogram.".to_owned();
        Some(Finding { advice, ..finding(severity, title, explanation, longest.drilldown())? })
    });
    let operation = recorder::stops(query)?.into_iter().next().and_then(|stop| {
        let explanation =
            format!("Its operation {} took {}.", stop.operation, duration(stop.longest));
        let title = "Flight Recorder stops the program";
        finding(
            info_if(stop.longest >= LONG_STOP[0]),
            title,
            explanation,
            Drilldown::to(&runtime::VM_OPERATIONS),
        )
    });
    Ok(counting.into_iter().chain(operation).collect())
}
