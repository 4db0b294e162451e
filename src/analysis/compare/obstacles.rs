//! Finds settings that make the figures of two runs mean different things.

use itertools::Itertools;

use super::comparison::Comparison;
use super::sides::side_name;
use crate::Result;
use crate::jvm::Settings;
use crate::jvm::settings::spelled;
use crate::jvm::sources::weighing::stack_weights;
use crate::model::{Source, event, field};
use crate::query::Query;
use crate::store::StackId;

/// Says why the source's figures can have no verdict, if they cannot.
pub(super) fn find(comparison: &Comparison, source: &Source) -> Result<Option<String>> {
    let queries = comparison.queries().collect_vec();
    let settings: Vec<_> = queries.iter().copied().map(Settings::of).try_collect()?;
    let mut types = source.event_type_names();
    types.retain(|name| queries.iter().any(|query| query.recording.count(name) > 0));
    let refuse = |why: String| Ok(Some(format!("{} cannot be compared: {why}.", source.title())));

    // These are estimates of one quantity, from whichever of their event types were recorded.
    let is_estimate =
        matches!(source, Source::Allocation | Source::CpuTime | Source::Cpu | Source::Wall);
    for (run, (query, settings)) in queries.iter().zip(&settings).enumerate() {
        let is_on = |name: &String| query.recording.count(name) > 0 || settings.is_on(name);
        let side = side_name(usize::from(run >= comparison.baseline_runs));
        if is_estimate && !types.is_empty() && source.jvms(*query)?.is_empty() {
            return refuse(format!("{side} has no such samples"));
        }
        if let Some(name) = types.iter().find(|name| !is_estimate && !is_on(name)) {
            return refuse(format!("{name} was not recorded in {side}"));
        }
    }
    let is_profiled = |query: &Query| {
        let blocks = |name: &String| query.recording.event_type(name).blocks.clone();
        types
            .iter()
            .flat_map(blocks)
            .map(|block| query.recording.is_from_profiler(block.segment))
            .max()
    };
    if !queries.iter().filter_map(is_profiled).all_equal() {
        return refuse("async-profiler recorded one side, and the JVM the other".to_owned());
    }

    let depths: Vec<_> = queries.iter().map(|&query| depths(query, source)).try_collect()?;
    let deepest = depths.iter().map(|it| it.deepest).max().unwrap_or(0);
    if let Some(cut) = depths.iter().filter_map(|it| it.often_cut_at).find(|&cut| cut < deepest) {
        return refuse(format!("one run's stacks are cut at {cut} frames, and another's are not"));
    }

    let names: &[&str] = match source {
        Source::Allocation | Source::CpuTime | Source::Wall => &[field::stackTrace],
        Source::Cpu | Source::Native => &[],
        _ => &["threshold", "throttle", "period", field::stackTrace],
    };
    let of_profiler = match source {
        Source::Cpu => Some((event::ACTIVE_RECORDING, "event")),
        Source::Lock => Some((event::JAVA_MONITOR_ENTER, "lock")),
        _ => None,
    };
    let of_types = types.iter().map(String::as_str).cartesian_product(names.iter().copied());
    for (event_type, name) in of_types.chain(of_profiler) {
        let values = settings.iter().map(|it| effective(it, event_type, name)).collect_vec();
        if !values.iter().flatten().all_equal() {
            let [was, now] =
                comparison.sides(&values).map(|side| side.iter().flatten().unique().join(" or "));
            return refuse(format!("{event_type}#{name} is {now}, and was {was} in the baseline"));
        }
    }
    Ok(None)
}

#[derive(Clone, Copy)]
struct Depths {
    deepest: usize,
    /// The depth at which stacks were cut, if those hold a tenth of the weight or more.
    often_cut_at: Option<usize>,
}

fn depths(query: Query, source: &Source) -> Result<Depths> {
    let measure = || {
        let (weights, whole) = stack_weights(query.unfiltered(), source)?;
        let stacks = (0..).map(StackId).zip(weights).filter(|it| it.1.total > 0);
        let (mut deepest, mut cut_at, mut cut) = (0, 0, 0.0);
        for (stack, sum) in stacks.map(|(id, sum)| (query.recording.symbols.stack(id), sum)) {
            deepest = deepest.max(stack.frames.len());
            if stack.is_truncated {
                (cut_at, cut) = (cut_at.max(stack.frames.len()), cut + sum.total as f64);
            }
        }
        Ok(vec![Depths {
            deepest,
            often_cut_at: (cut > whole.total as f64 / 10.0).then_some(cut_at),
        }])
    };
    Ok(query.recording.cache.get_or_compute(source.clone(), measure)?[0])
}

/// A setting, spelled so that equal ones are equal. `None` if the recording does not say.
fn effective(settings: &Settings, event_type: &str, name: &str) -> Option<String> {
    let is_described = !settings.values(event_type, "enabled").is_empty();
    match settings.values(event_type, name) {
        [] if name == "throttle" && is_described => Some("off".to_owned()),
        [] => None,
        _ if settings.values(event_type, "enabled").iter().all(|it| &**it == "false")
            && is_described =>
        {
            None
        }
        values => Some(values.iter().map(|value| spelled(value)).sorted().dedup().join(" or ")),
    }
}
