//! Whether something other than the code set how much work the runs did.

use super::comparison::{Comparison, Pace};
use super::sides::mean;
use crate::Result;
use crate::analysis::cpu::Load;
use crate::analysis::threads::pools;
use crate::jvm::processors;
use crate::model::{Source, event};
use crate::query::{Filter, Normalization, Query};

/// Runs of a fixed time differ in length by less than this, start-up included.
const SAME_LENGTH: f64 = 1.03;
/// A recording that starts with the JVM is under way by this uptime.
const START_UP_NS: i64 = 5_000_000_000;
/// The part of their cores that flat-out threads use. Sampling misses some of it.
const LEAST_LOAD: f64 = 0.85;
const LEAST_SAMPLED: f64 = 0.7;

impl Pace {
    pub fn of(comparison: &Comparison) -> Result<Self> {
        for (query, run) in comparison.queries().zip(&comparison.runs) {
            let selection = query.selection.without(|it| !matches!(it, Filter::Jvm { .. }));
            let judge = || Ok(vec![is_flat_out(query.with(&selection), run.seconds)?]);
            if !query.recording.recent.get_or_compute(("flat out", selection.clone()), judge)?[0] {
                return Ok(Self::Set);
            }
        }
        let lengths =
            comparison.sides(&comparison.runs).map(|runs| mean(runs.iter().map(|it| it.seconds)));
        let differ = lengths[0].max(lengths[1]) > lengths[0].min(lengths[1]) * SAME_LENGTH;
        Ok(if differ && comparison.queries().all(is_whole_life) {
            Self::Batch
        } else {
            Self::FlatOut
        })
    }

    /// Whether a change can only say where weight moved.
    pub fn only_shifts(self, per: &Normalization) -> bool {
        *per == Normalization::Share
            || (self == Self::FlatOut
                && matches!(per, Normalization::Second | Normalization::Total))
    }

    pub fn note(self, per: &Normalization) -> Option<&'static str> {
        match (self, per) {
            (_, Normalization::Share) => Some("A share can be shifted by a change anywhere else."),
            _ if self.only_shifts(per) => Some(
                "Both sides ran flat out, so these show where time shifted, not whether things got \
                 worse. An operation count or a score for each side settles that.",
            ),
            (Self::Batch, Normalization::Second) => Some(
                "Both sides ran flat out from start to exit, so a change must show in the totals too.",
            ),
            _ => None,
        }
    }
}

fn is_flat_out(query: Query, seconds: f64) -> Result<bool> {
    let source = Source::default_for(query)?;
    let threads = pools::by_name(query, &source, |_| {})?;
    let total: f64 = threads.iter().map(|thread| thread.weight as f64).sum();
    // The workers are the fewest threads that have nine tenths of the samples.
    let (mut workers, mut covered) = (0.0, 0.0);
    for thread in &threads {
        if covered < 0.9 * total {
            (workers, covered) = (workers + thread.count as f64, covered + thread.weight as f64);
        }
    }
    let cores = processors::available(query)?.map_or(workers, |cores| cores as f64);
    let used = Load::of(query)?.map_or(0.0, |load| load.cores_used);
    let sampled = source.sampled_time(query, total)?.map_or(0.0, |time| time / 1e9 / seconds);
    let capacity = workers.min(cores);
    Ok(workers > 0.0 && (used >= LEAST_LOAD * capacity || sampled >= LEAST_SAMPLED * capacity))
}

fn is_whole_life(query: Query) -> bool {
    let recording = query.recording;
    let starts_with_it = match &recording.jvms[..] {
        [jvm] => {
            jvm.start_ns.is_some_and(|start| recording.start_ns.saturating_sub(start) < START_UP_NS)
        }
        _ => false,
    };
    starts_with_it
        && recording.count(event::SHUTDOWN) > 0
        && query.selection.range.end >= recording.duration_ns
}
