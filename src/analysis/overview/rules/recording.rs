//! Rules about how far the recording itself can be trusted.

use std::sync::Arc;

use super::Needs::{Enabled, Present};
use super::code::{LEAST_SAMPLES, SAMPLES, sample_count};
use super::gc::LONG_STOP;
use super::{FINE, Found, Rule, advising, finding, found, info_if, warn_if};
use crate::analysis::gc::COLLECTION;
use crate::analysis::notes::advice::{Jdk, Wish};
use crate::analysis::overview::diagnosis::Busy;
use crate::analysis::overview::proof::{
    Proof, bytes, elapsed, event_count, most, only_figure, per_second, total,
};
use crate::analysis::overview::{Finding, Lead};
use crate::analysis::source::{CPU_TIME_SAMPLE, EXECUTION_SAMPLE};
use crate::analysis::{Source, latencies, notes, recorder};
use crate::query::units::{count, counted, duration, percent, share};
use crate::query::{Aggregate, By, Cell, Query, WAIT_TYPES};
use crate::{Error, Result};

pub const RULES: &[Rule] = &[
    Rule {
        name: "lost-events",
        title: "Lost events",
        needs: &[Enabled(&["jdk.DataLoss"])],
        advice: "Raise thresholds. Or use -XX:FlightRecorderOptions=memorysize=100m.",
        check: lost_events,
    },
    Rule {
        name: "lost-samples",
        title: "Lost CPU-time samples",
        needs: &[Enabled(&[CPU_TIME_SAMPLE])],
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
        needs: &[Present(SAMPLES), Present(&["jdk.CPULoad"])],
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
        needs: &[Present(SAMPLES), Present(&["jdk.BooleanFlag"])],
        advice: "Start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
        check: bias,
    },
    Rule {
        name: "recording-overhead",
        title: "A costly recording",
        needs: &[Enabled(&WAIT_TYPES)],
        advice: "Each takes a stack trace, which slows the program. Set a threshold such as 1 ms.",
        check: overhead,
    },
    Rule {
        name: "recording-stops",
        title: "Stops that the recording causes",
        needs: &[Enabled(&[COLLECTION, "jdk.ExecuteVMOperation"])],
        advice: "The program has no such stops while it is not recorded.",
        check: stops,
    },
];

fn lost_events(query: Query) -> Found {
    let proof = Proof::of(query, "data-loss")?;
    let lost = proof.total("bytes");
    let evidence = format!("The JVM dropped {}, so any figure may be too low.", bytes(lost));
    found(warn_if(lost > 0), "Events were lost", evidence, proof.lead)
}

fn lost_samples(query: Query) -> Found {
    let proof = Proof::of(query, "cpu-time-statistics")?;
    let (lost, kept) = (proof.total("lost"), proof.total("samples"));
    let evidence = format!("{} were lost, and {} kept.", count(lost), count(kept));
    let found =
        found(info_if(lost > kept / 10), "CPU-time samples were lost", evidence, proof.lead);
    let wish = Wish::for_events(&[CPU_TIME_SAMPLE]).with(CPU_TIME_SAMPLE, "throttle", "20ms");
    advising(found, Jdk::of(query)?.remedy(wish).for_purpose("For one every 20 ms"))
}

fn to_samples(query: Query) -> Result<Lead> {
    Source::default_for(query).map(Lead::to_flame_graph)
}

fn few_samples(query: Query) -> Found {
    let (samples, busy) = (sample_count(query)?, Busy::of(query)?);
    // An idle program has few samples because there is nothing to see.
    let severity = info_if(samples < LEAST_SAMPLES && busy.running() >= 0.1);
    let evidence = format!("The selection has {}.", counted(samples, "sample"));
    let title = "There are too few samples to rank methods";
    let jdk = Jdk::of(query)?;
    let remedy = match jdk.is_profiled() {
        true => jdk.profiler("-e cpu -i 5ms"),
        false => jdk.remedy(Wish::default().with(EXECUTION_SAMPLE, "period", "5ms")),
    };
    let found = found(severity, title, evidence, to_samples(query)?);
    advising(found, remedy.for_purpose("For one every 5 ms"))
}

fn unsampled(query: Query) -> Found {
    let busy = Busy::of(query)?;
    let Some(load) = busy.load else {
        return Err(Error::Invalid("It takes the CPU load of the whole process.".to_owned()));
    };
    let source = Source::default_for(query)?;
    let weight = only_figure(query, latencies::weighing(&source), Aggregate::Weight)?;
    let sampled = source.sampled_time(query, weight.unwrap_or(0.0))?;
    let seen =
        sampled.map_or(busy.running(), |it| it / elapsed(query).max(1) as f64) / load.cores_used;
    let evidence = format!("{} Samples account for {} of that.", load.sentence(), percent(seen));
    let severity = info_if(load.cores_used >= 0.5 && seen < 1.0 / 3.0);
    let title = "Samples miss most of the CPU time";
    let found = found(severity, title, evidence, Lead::to("thread-cpu-load"));
    advising(found, Jdk::of(query)?.profiler("-e cpu").for_purpose("To see all of it"))
}

fn truncated(query: Query) -> Found {
    let is_cut = By::Stack(Arc::new(|stack, _| Cell::Boolean(stack.is_truncated)));
    let samples = latencies::grouping(query, &Source::default_for(query)?).by("", "", is_cut);
    let table = samples.with("", "", Aggregate::Count).run(query)?;
    let cut = table.rows.iter().find(|row| row[0] == Cell::Boolean(true));
    let Some(cut) = cut.and_then(|row| row[1].as_integer()) else { return FINE };
    let part = share(cut, sample_count(query)?);
    let evidence = format!("{} of the samples lack their outer frames.", percent(part));
    found(info_if(part >= 0.1 && cut >= 10), "Stacks are cut short", evidence, to_samples(query)?)
}

fn bias(query: Query) -> Found {
    // async-profiler turns the flag on by itself.
    let is_biased = notes::lacks_debug_info(query)? && !query.recording.has_profiler_chunks();
    let samples = sample_count(query)?;
    let evidence = format!(
        "In {}, time in inlined methods may go to their callers.",
        counted(samples, "sample")
    );
    let severity = info_if(is_biased && samples >= LEAST_SAMPLES);
    found(severity, "Samples may blame a nearby method", evidence, to_samples(query)?)
}

fn overhead(query: Query) -> Found {
    let rate = per_second(event_count(query, &Source::Latency)?, query) as i64;
    let evidence = format!("It has {} waits and I/O calls a second.", count(rate));
    found(
        info_if(rate >= 10_000),
        "The recording itself is costly",
        evidence,
        Lead::to("active-settings"),
    )
}

fn stops(query: Query) -> Found {
    let (ids, proof) = (recorder::collections(query)?, Proof::of(query, "gc")?);
    let own = proof.rows().filter(|row| ids.contains(&row.integer("id")));
    let counting = most(own.clone(), "pause_ns").and_then(|longest| {
        let (count, time) = (own.clone().count() as i64, total(own, "pause_ns"));
        let evidence =
            format!("{} paused the program for {}.", counted(count, "collection"), duration(time));
        let severity = info_if(share(time, elapsed(query)) >= 0.002);
        let title = "The recording collects the heap to count its objects";
        let advice = "Turn jdk.ObjectCount off, unless you need the class histogram.".to_owned();
        Some(Finding { advice, ..finding(severity, title, evidence, longest.lead())? })
    });
    let operation = recorder::stops(query)?.into_iter().next().and_then(|stop| {
        let evidence = format!("Its operation {} took {}.", stop.operation, duration(stop.longest));
        let title = "Flight Recorder stops the program";
        finding(info_if(stop.longest >= LONG_STOP[0]), title, evidence, Lead::to("vm-operations"))
    });
    Ok(counting.into_iter().chain(operation).collect())
}
