//! What can be believed of the first CPU loads of threads that are older than the recording.
//!
//! Such a reading is the mean of the thread's life. Where these agree in total with the process's
//! load since the recording began, the total holds for that time, and samples say whose it is.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use itertools::Itertools;

use crate::Result;
use crate::jvm::readings::{limit, readings};
use crate::jvm::thread_loads::ThreadLoad;
use crate::jvm::{corrections, processors};
use crate::model::{TimeRange, event, field};
use crate::query::Query;
use crate::store::{JvmId, Thread};

/// The threads' part of the process's load, which also has that of the collector's threads.
const AGREEING: RangeInclusive<f64> = 0.75..=1.1;

/// The `loads` in order of time, with the first ones shared out by `samples`, or else left out.
pub(super) fn believed<'a>(
    query: Query,
    loads: Vec<ThreadLoad<'a>>,
    samples: &[(&Thread, i64)],
) -> Result<Vec<ThreadLoad<'a>>> {
    let (firsts, mut loads): (Vec<_>, Vec<_>) =
        loads.into_iter().partition(|it| it.is_of_earlier_time);
    let rounds = firsts.into_iter().into_group_map_by(|it| (it.thread.key.jvm, it.span));
    let mut believed = Vec::new();
    for ((jvm, span), mut round) in rounds {
        let others = loads.iter().filter(|it| it.thread.key.jvm == jvm);
        let others = others.map(|it| it.total * it.span.intersection(span).length() as f64);
        let threads = others.sum::<f64>() / span.length() as f64
            + round.iter().map(|it| it.total).sum::<f64>();
        if !process_load(query, jvm, span)?.is_some_and(|it| AGREEING.contains(&(threads / it))) {
            continue;
        }
        let taken = samples.iter().filter(|it| span.contains(it.1)).map(|it| (it.0.key, 1.0));
        let counts: HashMap<_, f64> = taken.into_grouping_map().sum().into_iter().collect();
        round.retain(|it| counts.contains_key(&it.thread.key));
        let sum = |of: &dyn Fn(&ThreadLoad) -> f64| round.iter().map(of).sum::<f64>();
        let (user, total) = (sum(&|it| it.user), sum(&|it| it.total));
        let count = sum(&|it| counts[&it.thread.key]);
        believed.extend(round.into_iter().map(|load| {
            let part = counts[&load.thread.key] / count;
            ThreadLoad { user: user * part, total: total * part, ..load }
        }));
    }
    loads.append(&mut believed);
    loads.sort_by_key(|it| (it.span.end, it.thread.key));
    Ok(loads)
}

/// As a share of the processors that the JVM may use, like a thread's.
fn process_load(query: Query, jvm: JvmId, span: TimeRange) -> Result<Option<f64>> {
    let loads =
        readings(query, &corrections::input(event::CPU_LOAD), &[field::jvmUser, field::jvmSystem])?;
    let loads = loads.iter().filter(|it| it.0 == jvm && span.contains(it.1)).map(|it| it.2);
    let mean = loads.clone().sum::<f64>() / loads.count() as f64;
    let machine = limit(query, event::CPU_INFORMATION, field::hwThreads)?;
    let cores = machine.zip(processors::of_jvm(query, jvm)?);
    Ok(cores.map(|(machine, allowed)| mean * machine as f64 / allowed as f64))
}
